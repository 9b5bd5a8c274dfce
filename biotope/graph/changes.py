"""What changed between the previous build's graph and this one."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.graph.tables import ElementType
from biotope.model.catalog import CATALOG, Catalog, table_of
from biotope.model.schema import NodeType
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import distinct_names, quote, union_all
from biotope.sql.relation import Relation

_EXAMPLES = 3
_DIFFERENCES = ("added", "removed", "changed", "properties_added", "properties_removed", "properties_retyped")
_OWN_COLUMNS = ("sign", "net", "only_new", "only_old", "changed", "element")


def changes(store: Store, folder: Path, most: float) -> Json | None:
    """How each label differs from the previous graph, which is in `folder`. None if there is no such graph.

    Single nodes and edges are compared only if the two graphs together have at most `most` of them.
    """
    if not (folder / CATALOG).is_file():
        return None
    before, now = Catalog.read(folder), store.catalog
    same = (folder / CATALOG).samefile(store.folder / CATALOG)  # a build with nothing to do links its files
    compared = same or _size(before) + _size(now) <= most
    result: Json = {"compared": compared, "nodes": [], "edges": []}
    result |= {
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
                with store.engine.scope():
                    table = store.engine.stored("previous", folder / table_of(part, label))
                    entry |= _by_element(store, table, old, new)
            if entry["before"] != entry["now"] or any(entry[name] for name in _DIFFERENCES):
                result[part].append(entry)
    return result


def _size(catalog: Catalog) -> int:
    return sum(node.count for node in catalog.nodes) + sum(edge.count for edge in catalog.edges)


def _by_catalog(label: str, old: ElementType | None, new: ElementType | None) -> Json:
    before, now = (kind.count if kind else 0 for kind in (old, new))
    was, types = ({prop.name: prop.type for prop in kind.properties} if kind else {} for kind in (old, new))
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


def _by_element(store: Store, previous: Relation, old: ElementType, new: ElementType) -> Json:
    """Count the elements that were added, removed and changed, with examples.

    A node is known by its id, and an edge by its ends and key. It has changed if another property differs, as text.
    """
    if isinstance(new, NodeType):
        current, ends, key = store.nodes(new), ["id"], []
    else:
        current, ends = store.edges(new), ["source", "target"]
        key = [name for name in new.key if name in getattr(old, "key", ())]
    names = list(dict.fromkeys(prop.name for prop in (*new.properties, *old.properties)))
    columns = dict(zip(names, map(quote, distinct_names(names, [*ends, *_OWN_COLUMNS])), strict=True))

    def rows_of(table: Relation, kind: ElementType, sign: int) -> str:
        stored = {prop.name: f"{table}.{quote(prop.column)}" for prop in kind.properties}
        values = [f"CAST({stored.get(name, 'NULL')} AS VARCHAR) AS {column}" for name, column in columns.items()]
        return select([*ends, *values, f"{sign} AS sign"], table)

    counts = ["count_if(net > 0) AS only_new", "count_if(net < 0) AS only_old", "least(only_new, only_old) AS changed"]
    steps = {
        "both_builds": union_all([rows_of(current, new, 1), rows_of(previous, old, -1)]),
        "netted": select(["* EXCLUDE (sign)", "sum(sign) AS net"], "both_builds", group_by="ALL"),  # equal rows cancel
        "differing": select(
            [" || ' -> ' || ".join(ends) + " AS element", *counts],
            "netted",
            where="net <> 0",
            group_by=", ".join([*ends, *(columns[name] for name in key if name in columns)]),
        ),
    }
    outcomes = {"added": "only_new - changed", "removed": "only_old - changed", "changed": "changed"}
    figures = [f"coalesce(sum({n}), 0), min(element, {_EXAMPLES}) FILTER (WHERE {n} > 0)" for n in outcomes.values()]
    row = store.engine.row("changes", with_steps(steps, select(figures, "differing")))
    examples = {name: ids for name, ids in zip(outcomes, row[1::2], strict=True) if ids}
    return dict(zip(outcomes, row[::2], strict=True)) | {"examples": examples}
