"""The stored graph: its format, metrics, provenance and queries."""
