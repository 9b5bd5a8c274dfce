"""The targets that BioCypher's own writers produce."""
