"""Run named SQL steps on DuckDB or Spark."""
