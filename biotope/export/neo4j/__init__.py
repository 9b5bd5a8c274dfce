"""The Neo4j target: files for `neo4j-admin database import`, and the script that loads them."""

from biotope.export.neo4j.files import write

__all__ = ["write"]
