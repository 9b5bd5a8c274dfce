import duckdb

from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB


def test_joins_and_a_sort_that_do_not_fit_together_are_run_again_with_less(tmp_path):
    rows = 560_000
    with DuckDB(tmp_path, Settings(threads=2, memory_limit="250MB")) as engine:
        texts = ", ".join(f"'{text}' || i AS v{n}" for n, text in enumerate(["x" * 12, "a", "y" * 24, "b", "c"]))
        engine.table("texts", f"SELECT i * 7919 % {rows} AS e, {texts} FROM range({rows}) t(i)")
        engine.table(
            "lists", f"SELECT i * 31 % {rows} AS e, ['abcdef' || i, 'ghijklmno' || i] AS l FROM range({rows}) t(i)"
        )
        engine.table("ids", f"SELECT i AS e, repeat('z', 18) || i AS id FROM range({rows}) t(i)")
        joined = "SELECT * FROM ids LEFT JOIN texts USING (e) LEFT JOIN lists USING (e) ORDER BY e"
        assert engine.store("joined", joined, tmp_path / "out.parquet") == rows
        assert engine.row("after", "SELECT current_setting('threads'), current_setting('operator_memory_limit')") == (
            2,
            None,
        )
    in_place = "SELECT count(l) FROM read_parquet(?) WHERE e = file_row_number"
    assert duckdb.execute(in_place, [str(tmp_path / "out.parquet")]).fetchall() == [(rows,)]
