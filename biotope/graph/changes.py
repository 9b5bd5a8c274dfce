"""What changed between the previous build's graph and this one."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.model.catalog import CATALOG, Catalog, table_of
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.quoting import quote

_EXAMPLES = 3
_DIFFERENCES = ("added", "removed", "changed", "properties_added", "properties_removed", "properties_retyped")
_Kind = NodeType | EdgeType


def changes(store: Store, folder: Path, most: float) -> Json | None:
    """The labels that differ. Elements are compared if both graphs together have at most `most`.

    None if no graph came before, as kept in `folder`.
    """
    if not (folder / CATALOG).is_file():
        return None
    before, now = Catalog.read(folder), store.catalog
    same = (folder / CATALOG).samefile(store.folder / CATALOG)  # a build with nothing to do links its files
    compared = same or _size(before) + _size(now) <= most
    found: Json = {"compared": compared, "nodes": [], "edges": []}
    found |= {
        name: {"before": before.metrics[metric], "now": now.metrics[metric]}
        for name, metric in (("orphans", "orphaned_count"), ("conflicts", "conflicts"))
    }
    parts: tuple[Literal["nodes", "edges"], ...] = () if same else ("nodes", "edges")
    for part in parts:
        olds, news = ({kind.label: kind for kind in getattr(catalog, part)} for catalog in (before, now))
        for label in news | olds:
            old, new = olds.get(label), news.get(label)
            entry = _by_catalog(label, old, new)
            if compared and old and new:
                table = store.engine.stored("previous", folder / table_of(part, label))
                entry |= _by_element(store, table, old, new)
            if entry["before"] != entry["now"] or any(entry[name] for name in _DIFFERENCES):
                found[part].append(entry)
    return found


def _size(catalog: Catalog) -> int:
    return sum(node.count for node in catalog.nodes) + sum(edge.count for edge in catalog.edges)


def _by_catalog(label: str, old: _Kind | None, new: _Kind | None) -> Json:
    before, now = (kind.count if kind else 0 for kind in (old, new))
    was, types = ({found.name: found.type for found in kind.properties} if kind else {} for kind in (old, new))
    both = bool(old and new)
    return {
        "label": label,
        "before": before,
        "now": now,
        **dict(zip(("added", "removed", "changed"), (None,) * 3 if both else (now, before, 0), strict=True)),
        "examples": {},
        "properties_added": [name for name in types if both and name not in was],
        "properties_removed": [name for name in was if both and name not in types],
        "properties_retyped": [name for name in types if was.get(name, types[name]) != types[name]],
    }


def _by_element(store: Store, previous: str, old: _Kind, new: _Kind) -> Json:
    """A node is its id, and an edge its ends and key. It has changed if any other property differs, as text."""
    names = list(dict.fromkeys(found.name for found in (*new.properties, *old.properties)))
    if isinstance(new, NodeType):
        current, ends, key = store.nodes(new), ["id"], []
    else:
        current, ends = store.edges(new), ["source", "target"]
        key = [f"v{n}" for n, name in enumerate(names) if name in new.key and name in getattr(old, "key", ())]

    def side(table: str, kind: _Kind, sign: int) -> str:
        columns = {found.name: quote(found.column) for found in kind.properties}
        values = [f"CAST({columns.get(name, 'NULL')} AS VARCHAR) AS v{n}" for n, name in enumerate(names)]
        return f"SELECT {', '.join([*ends, *values])}, {sign} AS sign FROM {table}"

    shown = " || ' -> ' || ".join(ends)
    outcomes = {"added": "come - changed", "removed": "gone - changed", "changed": "changed"}
    figures = ", ".join(
        f"coalesce(sum({n}), 0), min(name, {_EXAMPLES}) FILTER (WHERE {n} > 0)" for n in outcomes.values()
    )
    row = store.engine.row(
        "changes",
        f"SELECT {figures} FROM (\n"
        f"  SELECT {shown} AS name, count_if(net > 0) AS come, count_if(net < 0) AS gone,"
        " least(come, gone) AS changed\n"
        f"  FROM (SELECT * EXCLUDE (sign), sum(sign) AS net FROM ({side(current, new, 1)} UNION ALL"
        f" {side(previous, old, -1)}) GROUP BY ALL) WHERE net <> 0 GROUP BY {', '.join(ends + key)}\n)",
    )
    examples = {name: ids for name, ids in zip(outcomes, row[1::2], strict=True) if ids}
    return dict(zip(outcomes, row[::2], strict=True)) | {"examples": examples}
