"""Lookups, which replace a value by what a table or a list of pairs has for it.

`bind` checks them against the manifests, `answers` reads one into a table, `join` applies that to a slot's rows, and
`misses` reports what found no answer, or several.
"""
