"""Read a stored graph: its tables, provenance and queries."""
