"""Merge claims into a graph: decide identity, resolve each property, and make edges follow their nodes."""
