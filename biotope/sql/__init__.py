"""Build SQL: quoting, relations and named steps. All SQL is written in DuckDB's dialect."""
