"""Find the nodes and edges that differ between two graphs.

One join for each label sets aside the rows that are equal in both. What remains is usually small, and is paired up to
tell what was added, removed or changed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from biotope.graph.classes import elements, id_columns, mapped_properties
from biotope.graph.diff.matching import Matching
from biotope.graph.store import Store, have_same_bytes
from biotope.graph.tables import ElementType
from biotope.model.catalog import table_of
from biotope.model.schema import EdgeType, NodeType, Property
from biotope.sql.query import no_rows, select, with_steps
from biotope.sql.quoting import literal, quote, union_all
from biotope.sql.relation import Relation

Part = Literal["nodes", "edges"]
Side = Literal["old", "new"]
PARTS: tuple[Part, Part] = ("nodes", "edges")

# `id` is a node's id or an edge's source. `position` is the `_n` of its row. One side is null if it has no element.
_ELEMENT = {"label": "VARCHAR", "id": "VARCHAR", "target": "VARCHAR", "key": "VARCHAR", "position": "BIGINT"}
CHANGE_COLUMNS = {"change": "VARCHAR"} | {
    f"{s}_{name}": kind for s in ("old", "new") for name, kind in _ELEMENT.items()
}


@dataclass(frozen=True)
class Version:
    """One label in one graph."""

    store: Store
    type: ElementType

    @property
    def part(self) -> Part:
        return "nodes" if isinstance(self.type, NodeType) else "edges"

    @property
    def ends(self) -> tuple[str, ...]:
        return id_columns(self.type)

    @property
    def path(self) -> Path:
        return self.store.folder / table_of(self.part, self.type.label)

    @property
    def table(self) -> Relation:
        return elements(self.store, self.type)

    @property
    def properties(self) -> dict[str, Property]:
        """By name, without `same_as`: a node's ids are for matching."""
        kind = self.type
        own = mapped_properties(self.store.catalog, kind) if isinstance(kind, NodeType) else kind.properties
        return {prop.name: prop for prop in own}

    @property
    def key(self) -> tuple[str, ...]:
        return self.type.key if isinstance(self.type, EdgeType) else ()


def versions(store: Store, part: Part) -> dict[str, Version]:
    return {kind.label: Version(store, kind) for kind in getattr(store.catalog, part)}


def comparable(prop: Property | None, other: Property | None, table: str) -> str:
    """A property's value in a type that it shares with the other graph's property of that name."""
    if not prop:
        return f"CAST(NULL AS {other.type.sql if other else 'VARCHAR'})"
    value = f"{table}.{quote(prop.column)}"
    if not other or other.type == prop.type:
        return value
    are_numbers = {prop.type.scalar, other.type.scalar} == {"integer", "float"}
    if prop.type.is_list != other.type.is_list:
        return f"CAST({value} AS VARCHAR)"
    return f"CAST({value} AS {'DOUBLE' if are_numbers else 'VARCHAR'}{'[]' * prop.type.is_list})"


def changed_nodes(old: Store, new: Store, matching: Matching | None) -> Relation:
    """A row of `CHANGE_COLUMNS` for each node that was added, removed or changed, and for each pair that was renamed,
    merged or split."""
    unequal = [_unequal_rows(was, now, matching) for was, now in _by_label(old, new, "nodes")]
    rows = [f"FROM {table}" for table in unequal] or [_no_unequal_rows()]
    steps = {"unequal": union_all(rows)}
    for side in ("old", "new"):
        regrouped = f"ANTI JOIN (FROM {matching.pairs} WHERE is_merged OR is_split) ON id = {side}" if matching else ""
        steps[f"only_{side}"] = select(["*"], "unequal", joins=[regrouped], where=f"side = '{side}'")
    queries = [_paired("only_old.followed_id = only_new.id")]
    if matching:
        named = {f"{s}_{name}": value for s in ("old", "new") for name, value in (("id", s), ("label", f"{s}_label"))}
        tests = {"renamed": "old <> new AND NOT (is_merged OR is_split)", "merged": "is_merged", "split": "is_split"}
        for change, test in tests.items():
            columns = [(named | {"change": literal(change)}).get(name, "NULL") for name in CHANGE_COLUMNS]
            queries.append(select(columns, matching.pairs, where=test))
    return new.engine.table("diff_nodes", with_steps(steps, union_all(queries)))


def changed_edges(old: Store, new: Store, matching: Matching | None) -> Relation:
    """A row of `CHANGE_COLUMNS` for each edge that was added, removed or changed. Its ends follow their nodes."""
    engine, tables = new.engine, []
    for was, now in _by_label(old, new, "edges"):
        unequal = _unequal_rows(was, now, matching)
        turn = "row_number() OVER (PARTITION BY followed_id, followed_target, shared_key ORDER BY position) AS turn"
        steps = {f"only_{side}": select(["*", turn], unequal, where=f"side = '{side}'") for side in ("old", "new")}
        same = " AND ".join(
            f"only_old.{c} = only_new.{c}" for c in ("followed_id", "followed_target", "shared_key", "turn")
        )
        query = _paired(same)
        if matching and was and now and set(was.key) == set(now.key):
            # Edges of nodes that merged may have become one edge. None of them is removed then.
            steps["remaining"] = _rows(now, was, None)
            is_gone = " AND ".join(
                f"remaining.{c} = only_old.{c}" for c in ("followed_id", "followed_target", "shared_key")
            )
            query += f"\nWHERE only_new.id IS NOT NULL OR NOT EXISTS (FROM remaining WHERE {is_gone})"
        tables.append(engine.table(f"{unequal.name}_paired", with_steps(steps, query)))
        engine.drop(unequal)
    return engine.view("diff_edges", union_all(f"FROM {table}" for table in tables) or no_rows(**CHANGE_COLUMNS))


def _by_label(old: Store, new: Store, part: Part) -> Iterator[tuple[Version | None, Version | None]]:
    olds, news = versions(old, part), versions(new, part)
    return ((olds.get(label), news.get(label)) for label in news | olds)


def _paired(same: str) -> str:
    change = "CASE WHEN only_old.id IS NULL THEN 'added' WHEN only_new.id IS NULL THEN 'removed' ELSE 'changed' END"
    columns = [f"only_{side}.{name} AS {side}_{name}" for side in ("old", "new") for name in _ELEMENT]
    return select([f"{change} AS change", *columns], "only_old", joins=[f"FULL JOIN only_new ON {same}"])


def _no_unequal_rows() -> str:
    return no_rows(side="VARCHAR", **_ELEMENT, followed_id="VARCHAR", followed_target="VARCHAR", shared_key="VARCHAR")


def _unequal_rows(was: Version | None, now: Version | None, matching: Matching | None) -> Relation:
    """The rows of one label that only one graph has, in the columns of `_no_unequal_rows`."""
    either = now or was
    assert either
    engine, label = either.store.engine, either.type.label
    name = f"diff_{either.part}_of_{label}"
    if was and now and not matching and have_same_bytes(was.path, now.path):
        return engine.view(name, _no_unequal_rows())
    columns = [f"{literal(label)} AS label", "id, target, key, position, followed_id, followed_target, shared_key"]
    sides = {"old": was and _rows(was, now, matching), "new": now and _rows(now, was, None)}
    steps = {f"{side}_rows": rows for side, rows in sides.items() if rows}
    picked = {side: select([f"'{side}' AS side", *columns], f"{side}_rows") for side, rows in sides.items() if rows}
    if not (was and now):
        return engine.table(name, with_steps(steps, union_all(picked.values())))
    same = [f"old_rows.{end} = new_rows.{end}" for end in ("followed_id", "followed_target")[: len(now.ends)]]
    same += [f"old_rows.value_{n} IS NOT DISTINCT FROM new_rows.value_{n}" for n in range(len(_names(was, now)))]
    unmatched = select(
        ["old_rows.position AS old", "new_rows.position AS new"],
        "old_rows",
        joins=[f"FULL JOIN new_rows ON {' AND '.join(same)}"],
        where="old_rows.position IS NULL OR new_rows.position IS NULL",
    )
    with engine.scope() as scope:  # only the rows that differ get their keys written out
        positions = engine.table(f"{name}_positions", with_steps(steps, unmatched))
        queries = (f"{query}\nSEMI JOIN {positions} ON position = {side}" for side, query in picked.items())
        return scope.keep(engine.table(name, with_steps(steps, union_all(queries))))


def _names(one: Version, other: Version | None) -> list[str]:
    return sorted(one.properties | (other.properties if other else {}))


def _rows(own: Version, other: Version | None, matching: Matching | None) -> str:
    """One graph's rows, ready to be compared with the other's. With a `matching`, ids become those of the new graph."""
    mine, others = own.properties, other.properties if other else {}
    ends = [f"stored.{end}" for end in own.ends]
    followed, joins = list(ends), []
    if matching:
        joins = [f"LEFT JOIN {matching.successors} moved_{n} ON moved_{n}.old = {end}" for n, end in enumerate(ends)]
        followed = [f"coalesce(moved_{n}.new, {end})" for n, end in enumerate(ends)]
    if other and any(isinstance(each.type, EdgeType) and each.type.symmetric for each in (own, other)):
        followed = [f"{pick}({', '.join(followed)})" for pick in ("least", "greatest")]
    nothing = "CAST(NULL AS VARCHAR)"
    values = {name: comparable(mine.get(name), others.get(name), "stored") for name in _names(own, other)}
    shared = [values[name] for name in sorted(own.key) if other and name in other.key]
    columns = [
        *(f"{value} AS {name}" for name, value in zip(("id", "target"), [*ends, nothing], strict=False)),
        *(f"{value} AS followed_{name}" for name, value in zip(("id", "target"), [*followed, nothing], strict=False)),
        f"{_key_text([mine[name] for name in own.key]) or nothing} AS key",
        f"CAST(json_array({', '.join(shared)}) AS VARCHAR) AS shared_key",
        "stored._n AS position",
        *(f"{value} AS value_{number}" for number, value in enumerate(values.values())),
    ]
    return select(columns, f"{own.table} stored", joins=joins)


def _key_text(key: Sequence[Property]) -> str:
    """The values that tell an edge from others with its ends, as a JSON object."""
    members = ", ".join(f"{literal(prop.name)}, stored.{quote(prop.column)}" for prop in key)
    return members and f"CAST(json_object({members}) AS VARCHAR)"
