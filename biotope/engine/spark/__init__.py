"""Run the steps on Spark: each is cut into tasks, and each task runs DuckDB on a partition of the rows."""
