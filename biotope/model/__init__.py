"""What the stages hand to each other: claims, node and edge types, and the catalog of a stored graph."""
