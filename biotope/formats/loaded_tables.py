"""The marks of the DuckDB file that `load` and `ingest` write and mappings read."""

DATABASE_FORMAT = "application/vnd.duckdb"  # its media type in a manifest
LOADED_FORMAT = 2  # the version of its tables. Version 1 has no ledger and no `null_values`, and is read as it is
