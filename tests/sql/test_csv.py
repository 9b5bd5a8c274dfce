import csv
import io

import duckdb

from biotope.sql.csv import csv_field, csv_line
from biotope.sql.quoting import literal


def test_a_line_reads_back_and_tells_null_from_the_empty_text():
    texts = ["plain", "a,b", 'say "hi"', "two\nlines", "cr\r", "", None]
    fields = [csv_field(f"CAST({literal(text)} AS VARCHAR)") for text in texts]
    [(line,)] = duckdb.sql(f"SELECT {csv_line(fields)}").fetchall()
    assert list(csv.reader(io.StringIO(line, newline=""))) == [[text or "" for text in texts]]
    assert line.startswith("plain,") and line.endswith(',"",')
