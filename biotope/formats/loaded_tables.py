"""The marks of the DuckDB file that `load` and `ingest` write and mappings read."""

DATABASE_FORMAT = "application/vnd.duckdb"  # its media type in a manifest
LOADED_FORMAT = 1  # the version of its tables
