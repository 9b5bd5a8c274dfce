"""Choose one value for each property of a node or an edge, in the order that `model.ranking` gives.

`by_aggregate` can resolve anything. `by_join` gives the same result sooner, for the usual nodes that keys merge.
"""
