"""Choose one value for each property of a node or an edge."""
