"""The join by which lookups, name maps and a manifest's references bring another table's columns to some rows."""

from __future__ import annotations

from collections.abc import Iterable

from biotope.sql.relation import Relation


def lookup_join(table: Relation | str, pairs: Iterable[tuple[str, str]]) -> str:
    """A join that keeps every row, and repeats it for each row of `table` in which all pairs are equal.

    Null matches nothing. The rows lose their order, so the caller sorts them again by `_file` and `_row`.
    """
    return f"LEFT JOIN {table} ON {' AND '.join(f'{ours} = {theirs}' for ours, theirs in pairs)}"
