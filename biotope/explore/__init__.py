"""The questions that a person asks of a stored graph: search, neighbours, paths, lists of names, saved queries."""
