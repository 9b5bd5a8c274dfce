"""Compare two graphs, and sum the differences up: for `biotope diff`, and for `view`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from biotope.graph.diff.elements import PARTS, Part, Version, changed_edges, changed_nodes, versions
from biotope.graph.diff.matching import Matching, match_nodes
from biotope.graph.diff.tables import write_tables
from biotope.graph.diff.values import changed_values
from biotope.graph.provenance import Json
from biotope.graph.record import BuildRecord
from biotope.graph.store import Store
from biotope.model.catalog import ALIASES, CATALOG, Catalog
from biotope.sql.query import select, with_steps
from biotope.sql.relation import Relation

CHANGES = {
    "nodes": ("added", "removed", "renamed", "merged", "split", "changed"),
    "edges": ("added", "removed", "changed"),
}
_OF_PROPERTIES = ("properties_added", "properties_removed", "properties_retyped")
_EXAMPLES = 3
_MOVES_SHOWN = 10


def compare(was: Store, now: Store, out: Path | None) -> Json:
    """All differences of two graphs in one engine. With `out`, every change is also written to CSV files there."""
    engine = now.engine
    was.verify()
    now.verify()
    matching = match_nodes(was, now)
    changes = _changes(was, now, matching)
    labels = {part: _by_label(was, now, part, changes[part]) for part in PARTS}
    values = {}
    for part in PARTS:
        traced = "change IN ('added', 'removed', 'changed')" if out else "change = 'changed'"
        wanted = engine.view(f"diff_traced_{part}", select(["*"], changes[part], where=traced))
        values[part] = changed_values(was, now, part, wanted)
    if out:
        write_tables(engine, out, changes["nodes"], values, matching)
    return {
        **{part: {name: sum(entry[name] for entry in labels[part]) for name in CHANGES[part]} for part in PARTS},
        "labels": labels,
        "values": [entry for part in PARTS for entry in _by_property(now, part, values[part])],
        "moves": _moves(now, matching),
        "inputs": _inputs(was.folder, now.folder),
        **_metrics(was.catalog, now.catalog),
    }


def since_previous(store: Store, folder: Path, most: float) -> Json | None:
    """How each label differs from the previous graph, which is in `folder`. None if there is no such graph.

    Single nodes and edges are compared only if the two graphs together have at most `most` of them.
    """
    if not (folder / CATALOG).is_file():
        return None
    previous = Store(store.engine, folder, Catalog.read(folder), "previous")
    size = sum(own.type.count for each in (previous, store) for part in PARTS for own in versions(each, part).values())
    compared = size <= most or (folder / CATALOG).samefile(store.folder / CATALOG)
    has_aliases = (folder / ALIASES).exists()  # release 1.0 kept none of the previous graph's
    with store.engine.scope():
        changes = _changes(previous, store, match_nodes(previous, store) if has_aliases else None) if compared else {}
        labels = {part: _by_label(previous, store, part, changes.get(part)) for part in PARTS}
    return {"compared": compared, **{part: labels[part] for part in PARTS}, **_metrics(previous.catalog, store.catalog)}


def _changes(old: Store, new: Store, matching: Matching | None) -> dict[Part, Relation]:
    return {"nodes": changed_nodes(old, new, matching), "edges": changed_edges(old, new, matching)}


def _metrics(old: Catalog, new: Catalog) -> Json:
    names = {"orphans": "orphaned_count", "conflicts": "conflicts"}
    return {name: {"before": old.metrics[metric], "now": new.metrics[metric]} for name, metric in names.items()}


def _by_label(old: Store, new: Store, part: Part, changes: Relation | None) -> list[Json]:
    """An entry for each label that differs. Without `changes`, it has only what the catalogs tell."""
    olds, news = versions(old, part), versions(new, part)
    entries = {label: _from_catalogs(label, olds.get(label), news.get(label)) for label in news | olds}
    for entry in entries.values():
        entry |= {name: 0 if changes else entry.get(name) for name in CHANGES[part]}
    for label, change, count, examples in new.engine.rows("diff_counts", _counts(changes)) if changes else ():
        entries[label][change] = count
        if label in olds and label in news:
            entries[label]["examples"][change] = examples
    differences = (*CHANGES[part], *_OF_PROPERTIES)
    return [e for e in entries.values() if e["before"] != e["now"] or any(e[name] for name in differences)]


def _from_catalogs(label: str, old: Version | None, new: Version | None) -> Json:
    before, now = (own.type.count if own else 0 for own in (old, new))
    was, types = ({prop.name: prop.type for prop in own.type.properties} if own else {} for own in (old, new))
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


def _counts(changes: Relation) -> str:
    """A merge counts once, under the label of the new node, and a split once, under that of the old."""
    steps = {
        "counted": select(
            [
                "CASE WHEN change IN ('removed', 'split') THEN old_label ELSE new_label END AS label, change",
                "CASE WHEN change = 'renamed' THEN old_id || ' -> ' || new_id"
                " WHEN change IN ('removed', 'split') THEN concat_ws(' -> ', old_id, old_target)"
                " ELSE concat_ws(' -> ', new_id, new_target) END AS element",
            ],
            changes,
        ),
        "once": "FROM counted WHERE change NOT IN ('merged', 'split')\nUNION ALL\n"
        "SELECT DISTINCT * FROM counted WHERE change IN ('merged', 'split')",
    }
    columns = ["label", "change", "count(*)", f"min(element, {_EXAMPLES})"]
    return with_steps(steps, select(columns, "once", group_by="label, change", order_by="label, change"))


def _by_property(store: Store, part: Part, values: Relation) -> list[Json]:
    """For each property and pair of sources: how many values changed, and the first of them."""
    example = "min({'id': new_id, 'target': new_target, 'old': old_value, 'new': new_value})"
    groups = "new_label, property, old_source, new_source"
    is_changed = "change = 'changed' AND property IS NOT NULL"
    query = select([groups, "count(*)", example], values, where=is_changed, group_by=groups, order_by=groups)
    names = ("label", "property", "old_source", "new_source", "count", "example")
    entries = [dict(zip(names, row, strict=True)) for row in store.engine.rows("diff_properties", query)]
    lists = {
        (label, name)
        for label, own in versions(store, part).items()
        for name, prop in own.properties.items()
        if prop.type.is_list
    }
    return [entry | {"is_list": (entry["label"], entry["property"]) in lists} for entry in entries]


def _moves(store: Store, matching: Matching | None) -> Json:
    """How many ids a merge or a split took to another node, and the first of them."""
    if not matching:
        return {"count": 0, "examples": []}
    examples = f"min({{'id': id, 'old': old, 'new': new}}, {_MOVES_SHOWN})"
    count, first = store.engine.row("diff_first_moves", select(["count(*)", examples], matching.moves))
    return {"count": count, "examples": first or []}


def _inputs(old: Path, new: Path) -> list[Json] | None:
    """The datasets whose entries in the two records differ. None if a build has no record."""
    before, now = BuildRecord.read(old), BuildRecord.read(new)
    if not before or not now:
        return None
    olds, news = ({each.manifest: asdict(each) for each in record.inputs} for record in (before, now))
    return [{"old": olds.get(name), "new": news.get(name)} for name in news | olds if olds.get(name) != news.get(name)]
