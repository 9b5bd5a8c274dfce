"""The Spark engine. sqlglot parses each step, DuckDB gives its types, and only what has a rule here is translated."""
