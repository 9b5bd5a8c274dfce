"""Ontologies. Each syntax becomes the same statements, and one query makes the terms and edges of those."""
