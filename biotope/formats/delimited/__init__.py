"""Read CSV, TSV and other delimited text, as people save it."""
