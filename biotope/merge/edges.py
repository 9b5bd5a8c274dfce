"""Make edges follow their nodes, drop repeats, and tell the orphans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from biotope.engine.base import Engine
from biotope.merge.checks.unranked_conflicts import Judge
from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.by_aggregate import Contest, resolve
from biotope.merge.resolve.columns import claim_rows, unite_properties
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import Claims
from biotope.model.schema import EdgeType
from biotope.rules.labels import Labels
from biotope.sql.quoting import quote, union_all

# An edge is numbered by its least `_order`: a claim's number, plus these for each end that is missing. So one claim
# with both ends in place keeps an edge from being an orphan.
_NO_SOURCE, _NO_TARGET = 1 << 61, 1 << 62
_IS_ORPHAN = f"(_order >= {_NO_SOURCE})"
_ORPHAN_COLUMNS = ("_claim", "_no_source", "_no_target")


@dataclass(frozen=True)
class Feed:
    """Claims on edges whose ends are declared alike: source, target, _claim, then any other columns."""

    ends: tuple[str, str]
    query: str


@dataclass(frozen=True)
class EdgeClaims:
    type: EdgeType
    slots: Sequence[Claims]
    feeds: list[Feed]


@dataclass(frozen=True)
class Edges:
    """One label's distinct edges, as queries of source, target, _order and the properties v0, v1 and so on."""

    type: EdgeType
    sound: str
    orphaned: str
    table: str  # what the queries read
    conflicts: str | None = None

    @staticmethod
    def of(kind: EdgeType, table: str, conflicts: str | None = None) -> Edges:
        sound, orphaned = (f"SELECT * FROM {table} WHERE {test}" for test in (f"NOT {_IS_ORPHAN}", _IS_ORPHAN))
        return Edges(kind, sound, orphaned, table, conflicts)

    def _select(self, rows: str, *more: str) -> str:
        properties = [f"v{n} AS {quote(found.column)}" for n, found in enumerate(self.type.properties)]
        return f"SELECT {', '.join(['source', 'target', *properties, *more])} FROM ({rows}) e"

    def written(self, *, with_orphans: bool) -> str:
        rows = union_all([self.sound, self.orphaned]) if with_orphans else self.sound
        return f"{self._select(rows)} ORDER BY e._order"

    def orphans(self) -> str:
        facts = (f"e._order % {_NO_SOURCE}", f"(e._order & {_NO_SOURCE}) > 0", f"e._order >= {_NO_TARGET}")
        more = (f"{fact} AS {name}" for fact, name in zip(facts, _ORPHAN_COLUMNS, strict=True))
        return f"{self._select(self.orphaned, *more)} ORDER BY e._order % {_NO_SOURCE}"


def relation_claims(claimed: ClaimTables, label: str, labels: Labels, judge: Judge) -> EdgeClaims:
    slots = [claims for claims in claimed.of_edges if claims.label == label]
    properties = unite_properties(
        claimed, label, slots, judge.priorities, ("source", "target", *_ORPHAN_COLUMNS), judge.findings
    )
    named = labels.edge_keys.get(label)
    key = tuple(found.name for found in properties if (not found.collect if named is None else found.name in named))
    ends = tuple(dict.fromkeys(claims.ends for claims in slots if claims.ends))
    feeds = [
        Feed(
            pair, claim_rows(claimed, [claims for claims in slots if claims.ends == pair], "source, target", properties)
        )
        for pair in ends
    ]
    return EdgeClaims(EdgeType(label, labels.term(label), ends, tuple(properties), key), slots, feeds)


def add_stubs(engine: Engine, identity: Identity, wanted: Sequence[EdgeClaims]) -> tuple[Identity, dict[str, int]]:
    """Make a node of each end whose id is no node at all, with the most specific entity that its edges declare."""
    kinds = [kind.label for kind in identity.kinds]
    lineage = identity.rules.model.lineage
    ends = [
        f"SELECT {end} AS id, _claim * 2 + {side} AS position, {kinds.index(feed.ends[side])} AS kind,"
        f" {len(lineage(feed.ends[side]))} AS depth FROM ({feed.query})"
        for edges in wanted
        for feed in edges.feeds
        for side, end in enumerate(("source", "target"))
    ]
    if not ends:
        return identity, {}
    deepest = "CASE WHEN depth = deepest THEN position END"
    missing = f"({union_all(ends)}) ANTI JOIN {identity.table} USING (id)"
    stubs = engine.table(
        "stubs",
        f"SELECT id, CAST(NULL AS BIGINT) AS claim, id AS node, min(position) + {_NO_TARGET} AS element,\n"
        f"  arg_min(kind, {deepest}) AS kind\n"
        f"FROM (SELECT *, max(depth) OVER (PARTITION BY id) AS deepest FROM {missing}) GROUP BY id",
    )
    counts = engine.rows("stubs_count", f"SELECT kind, count(*) FROM {stubs} GROUP BY kind ORDER BY kind")
    table = engine.view("identity_with_stubs", union_all(f"SELECT * FROM {part}" for part in (identity.table, stubs)))
    return replace(identity, table=table, stubs=stubs), {kinds[kind]: count for kind, count in counts}


def merge_edges(engine: Engine, identity: Identity, edges: EdgeClaims, judge: Judge) -> Edges:
    kind, name = edges.type, f"edges_{edges.type.label}"
    rows = union_all(_located(feed, identity, kind) for feed in edges.feeds)
    if kind.reference:
        return Edges.of(kind, engine.table(name, f"SELECT source, target, _order FROM ({rows})"))
    settled = {n: found for n, found in enumerate(kind.properties) if found.name not in kind.key}
    key = ", ".join(["source", "target", *(f"v{n}" for n in range(len(kind.properties)) if n not in settled)])
    if not settled and not identity.holders and len(edges.feeds) == 1:
        # The ends stay as they are, so only the orphans need a table, and the rest go straight to their file.
        lacking = engine.table(f"{name}_lacking", f"SELECT {key}, _claim, _order FROM ({rows}) WHERE {_IS_ORPHAN}")
        sound = f"({edges.feeds[0].query}) ANTI JOIN {lacking} USING (_claim)"
        return Edges(kind, _distinct(sound, key, "_claim"), _distinct(lacking, key, "_order"), lacking)
    if not settled:
        return Edges.of(kind, engine.table(name, _distinct(f"({rows})", key, "_order")))

    claims = engine.table(f"{name}_rows", f"SELECT *, min(_order) OVER (PARTITION BY {key}) AS _element FROM ({rows})")
    firsts = f"(SELECT _element, {key} FROM {claims} WHERE _order = _element)"
    contest = Contest(
        kind.label, edges.slots, settled, claims, f"(SELECT _element, source AS id, target FROM {firsts})"
    )
    outcome = resolve(engine, contest)
    judge.check(contest, outcome, f"SELECT _element, _claim FROM {claims}", "edge")
    table = engine.table(
        name,
        f"SELECT {key}, {', '.join(f'v{n}' for n in settled)}, _element AS _order\n"
        f"FROM {firsts} JOIN {outcome.winners} USING (_element)",
    )
    engine.drop(outcome.winners, claims)
    return Edges.of(kind, table, outcome.conflicts)


def _distinct(rows: str, key: str, order: str) -> str:
    return f"SELECT {key}, min({order}) AS _order FROM {rows} GROUP BY {key}"


def _located(feed: Feed, identity: Identity, kind: EdgeType) -> str:
    """The claims with their ends replaced by the nodes' ids, and with `_order`."""
    columns, joins, order = [], "", "c._claim"
    for end, entity, missing in zip(("source", "target"), feed.ends, (_NO_SOURCE, _NO_TARGET), strict=True):
        if kind.reference and end == "source":
            columns.append("c.source")
        elif identity.holders:
            joins += f"\nLEFT JOIN {identity.table} {end}s ON {end}s.id = c.{end}"
            columns.append(f"coalesce({end}s.node, c.{end}) AS {end}")
            order += f" + CASE WHEN {identity.is_a(f'{end}s.kind', entity)} THEN 0 ELSE {missing} END"
        else:
            nodes = f"SELECT id FROM {identity.table} WHERE {identity.is_a('kind', entity)}"
            joins += f"\nLEFT JOIN ({nodes}) {end}s ON {end}s.id = c.{end}"
            columns.append(f"c.{end}")
            order += f" + CASE WHEN {end}s.id IS NULL THEN {missing} ELSE 0 END"
    if not kind.reference:
        columns += ["c._claim", "c._file", "c._row", *(f"c.v{n}" for n in range(len(kind.properties)))]
    return f"SELECT {', '.join(columns)},\n  {order} AS _order\nFROM ({feed.query}) c{joins}"
