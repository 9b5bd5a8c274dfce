from pathlib import Path

import duckdb

from biotope.sql.quoting import literal
from biotope.values.policies import ADD, INGEST, LOAD

PAGE = Path(__file__).parents[2] / "docs" / "values.md"


def test_each_policy_reads_what_the_docs_say():
    table = PAGE.read_text(encoding="utf-8").split("\n\n")[2].splitlines()[2:]
    assert len(table) > 10
    for line in table:
        text, kind, *documented = (cell.strip(" `") for cell in line.strip("|").split("|"))
        for policy, expected in zip((ADD, LOAD, INGEST), documented, strict=True):
            if expected:
                value, fits = policy.parse(kind, literal(text)), policy.fits(kind, literal(text))
                read = duckdb.sql(f"SELECT coalesce(CAST({value} AS VARCHAR), 'no'), {fits}").fetchall()
                assert read == [(expected, expected != "no")], line
