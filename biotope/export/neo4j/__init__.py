"""The Neo4j target: files for `neo4j-admin database import`, and the script that loads them."""
