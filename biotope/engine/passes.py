"""Cut a grouping into passes over its input, so that the groups of each fit in memory."""

from __future__ import annotations

from collections.abc import Callable

from biotope.engine.base import Engine
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation


def in_passes(engine: Engine, name: str, size: int, element: str, query: Callable[[str], str]) -> Relation:
    """Run an aggregate whose state takes `size` bytes, on as many elements at a time as fit in memory.

    `query` is given the condition that selects the elements of one pass, which is empty if one pass will do.
    """
    passes = engine.passes(size)
    if passes == 1:
        return engine.table(name, query(""))
    parts = [engine.table(f"{name}_{n}", query(f"abs(hash({element}) % {passes}) = {n}")) for n in range(passes)]
    return engine.view(name, union_all(f"SELECT * FROM {part}" for part in parts))
