"""Decide which ids are one node.

ids          number the distinct ids of records: these are vertices
vertices     number the ids that only links or curation name
groups       join groups of vertices along one rank of links, with `components`; what is contested joins no one
curated      the ranks: what a person joins and parts,
links        retired ids, vetoes and the links of mappings,
key_links    and the vertices that share a key's value, which `key_rounds` joins
refusals     what the ranks refused
clusters     apply the ranks in order
kinds        give each cluster its label
naming       choose the id that each cluster keeps
identify     run these in order
"""
