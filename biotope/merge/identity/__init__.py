"""Decide which ids are one node.

ids          number the distinct ids: these are the vertices
key_links    link the vertices that share a key's value
clusters     join linked vertices, round by round, with `components`
kinds        give each cluster its label
naming       choose the id that each cluster keeps
identify     run these in order
"""
