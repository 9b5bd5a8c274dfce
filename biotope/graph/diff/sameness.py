"""Tell quickly whether a build gave the same nodes and edges as the last."""

from __future__ import annotations

from biotope.graph.diff.elements import PARTS, Version, versions
from biotope.graph.store import Store, have_same_bytes
from biotope.sql.quoting import quote


def is_same_graph(old: Store, new: Store) -> bool:
    """The order of rows does not count. No table is read unless all labels have the same counts and properties."""
    olds, news = (
        {(part, label): own for part in PARTS for label, own in versions(store, part).items()} for store in (old, new)
    )
    if olds.keys() != news.keys() or any(_shape(olds[name]) != _shape(news[name]) for name in news):
        return False
    return all(
        have_same_bytes(olds[name].path, now.path) or _checksum(olds[name]) == _checksum(now)
        for name, now in news.items()
    )


def _shape(own: Version) -> tuple[int, set[tuple[str, str]]]:
    return own.type.count, {(prop.name, prop.type.sql) for prop in own.type.properties}


def _checksum(own: Version) -> object:
    columns = [*own.ends, *(quote(prop.column) for prop in sorted(own.type.properties, key=lambda prop: prop.name))]
    return own.store.engine.row(
        f"{own.type.label}_checksum", f"SELECT sum(hash({', '.join(columns)})) FROM {own.table}"
    )
