"""Warn of the nodes with most ids, each with the link or key match that most likely bridged two things."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from biotope.core.errors import Findings, Place
from biotope.merge.checks.bridges import bridges
from biotope.merge.identity.identify import Identity
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import POSITION_BITS
from biotope.model.identity import accepted_links
from biotope.model.schema import Key
from biotope.rules.curation import joined_ids
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

_MANY_RECORDS = 10  # ids of one source in one node, from which a key value is more likely a placeholder than a name
_MANY_IDS = 100  # ids of any origin in one node
_MOST_WARNINGS = 5
_MOST_IDS = 100_000  # in a larger node no bridge is sought, since its links would all have to be in memory

_Vertex = str | tuple[int, int]  # an id, or a key's number and one of its values


@dataclass(frozen=True)
class _Bridge:
    ids: tuple[str, str]  # one on each side
    sizes: tuple[int, int]
    claim: int
    key: Key | None


class LargeClusters:
    """`duplicates` and `refused` are the stored tables of those names, if they have rows."""

    def __init__(
        self, tables: ClaimTables, identity: Identity, duplicates: Relation | None, refused: Relation | None
    ) -> None:
        self._tables, self._engine, self._identity = tables, tables.engine, identity
        self._duplicates, self._refused = duplicates, refused

    def report(self, findings: Findings) -> None:
        for node, (source, size) in self._largest().items():
            facts: dict[str, Any] = {"node": node, "source": source, "count": size}
            told = f"the node {node} " + (f"swallows {size:,} records of {source}." if source else f"has {size:,} ids.")
            place, bridge = Place(), self._bridge(node)
            if source and (match := self._commonest_match(node, source)):
                key, claim, joined = match
                facts |= {"key": key.name, "joined": joined, "values": self._key_values(key, claim)}
                if not bridge or min(bridge.sizes) == 1:
                    place, bridge = key.places[0], None
                    told += (
                        f" {key.name} joins {joined:,} of them on {_listed(facts['values'])}. If that value is a"
                        " placeholder, make it null with `add --null-value` or `expr: nullif(...)`."
                    )
            if bridge:
                place, sentence, facts["bridge"] = self._described(bridge)
                told += f" {sentence}"
            findings.warn(told, place, code="large_cluster", **facts)

    def _largest(self) -> dict[str, tuple[str | None, int]]:
        """The nodes to warn of, each with a source that has many ids in it, if one has. Retired ids do not count."""
        identity, largest = self._identity, dict[str, tuple[str | None, int]]()
        retired = identity.clusters.retired
        in_use = [f"ANTI JOIN {retired} USING (vertex)"] if retired else []
        if self._duplicates:
            joins = [f"JOIN {identity.table} USING (id, node)", *in_use] if retired else []
            query = select(
                ["node", "source", "count(*) AS size"],
                self._duplicates,
                joins=joins,
                group_by="node, source",
                having=f"size >= {_MANY_RECORDS}",
                order_by="size DESC, node, source",
            )
            for node, source, size in self._engine.rows("duplicates_largest", f"{query}\nLIMIT {_MOST_WARNINGS}"):
                largest.setdefault(node, (source, size))
        if self._tables.of_links and identity.has_merges:
            sizes = select(
                ["element AS vertex", "count(*) AS size"],
                identity.table,
                joins=in_use,
                group_by="element",
                having=f"size >= {_MANY_IDS}",
            )
            joins = [f"JOIN {subquery(sizes)} sizes USING (vertex)"]
            query = select(["node", "size"], identity.table, joins=joins, order_by="size DESC, node")
            for node, size in self._engine.rows("nodes_largest", f"{query}\nLIMIT {_MOST_WARNINGS}"):
                largest.setdefault(node, (None, size))
        return dict(list(largest.items())[:_MOST_WARNINGS])

    def _bridge(self, node: str) -> _Bridge | None:
        """The link or key match whose removal splits the node's ids most evenly, if any does split them."""
        members = select(["id", "vertex"], self._identity.table, where=f"node = {literal(node)}")
        (size,) = self._engine.row("cluster_size", select(["count(*)"], subquery(members)))
        if size > _MOST_IDS:
            return None
        claims = self._joins(members)
        curated = [(group[0], other) for group, _ in joined_ids(self._identity.rules.decisions) for other in group[1:]]
        in_node = {own for (own,) in self._engine.rows("cluster_ids", select(["id"], subquery(members)))}
        edges = [*claims, *(pair for pair in curated if pair[0] in in_node)]
        sides: dict[tuple[_Vertex, _Vertex], int] = {}  # by bridge, how many ids are on the side of its first end
        for near, far, far_ids in bridges(edges, lambda vertex: isinstance(vertex, str)):
            sides[far, near], sides[near, far] = far_ids, size - far_ids
        splitting = [pair for pair in claims if pair in sides]
        if not splitting:
            return None
        a, b = max(splitting, key=lambda pair: min(sides[pair], sides[pair[::-1]]))
        sizes = sides[a, b], sides[b, a]
        if isinstance(b, str):
            return _Bridge((str(a), b), sizes, claims[a, b], None)
        # A veto also takes its other id off the value, so that should be an id which stays joined, or loses least.
        holder = min((own for own, value in claims if value == b and own != a), key=lambda own: sides.get((own, b), 0))
        return _Bridge((str(a), str(holder)), sizes, claims[a, b], self._identity.rules.keys[b[0]])

    def _joins(self, members: str) -> dict[tuple[_Vertex, _Vertex], int]:
        """The node's accepted links and key matches, each as a pair of vertices, with its first claim."""
        tables, claims = self._tables, dict[tuple[_Vertex, _Vertex], int]()
        steps = {"members": members}
        columns, joins = ["id", "key", "key_value_id", "claim"], ["JOIN members USING (vertex)"]
        query = select(columns, self._identity.clusters.matches, joins=joins, order_by="claim, key")
        for own, key, value, claim in self._engine.rows("cluster_matches", with_steps(steps, query)):
            claims.setdefault((own, (key, value)), claim)
        if tables.of_links:
            steps["links"] = accepted_links(map(tables.view, tables.of_links), self._refused)
            query = select(["a", "b", "_claim"], "links", joins=["SEMI JOIN members ON id = a"], order_by="_claim")
            for a, b, claim in self._engine.rows("cluster_links", with_steps(steps, query)):
                claims.setdefault((a, b), claim)
        return claims

    def _described(self, bridge: _Bridge) -> tuple[Place, str, dict[str, Any]]:
        """Where the bridge's rule stands, a sentence on it, and its facts."""
        tables, (a, b) = self._tables, bridge.ids
        claims = next(c for c in (*tables.of_nodes, *tables.of_links) if c.slot == bridge.claim >> POSITION_BITS)
        query = select(["_file", "_row"], tables.view(claims), where=f"_claim = {bridge.claim}")
        index, row = self._engine.row("bridge_origin", query)
        file = claims.files[index] if claims.files else claims.record_set
        what = f"the link between {a} and {b}"
        if bridge.key:
            what = f"the match of {a} by {bridge.key.name} on {_listed(self._key_values(bridge.key, bridge.claim))}"
        line = f"- {{different: {json.dumps([a, b], ensure_ascii=False)}, reason: two things}}"
        sentence = (
            f"Without {what} ({file} {claims.numbering} {row}), it would be two, of {bridge.sizes[0]:,} and"
            f" {bridge.sizes[1]:,} ids. If that is wrong, add to schemas/curation.yaml:\n    {line}"
        )
        facts = {"a": a, "b": b, "key": bridge.key and bridge.key.name, "source": claims.source, "file": file}
        facts |= {"row": row, "sizes": list(bridge.sizes), "curation": line}
        return bridge.key.places[0] if bridge.key else claims.place, sentence, facts

    def _commonest_match(self, node: str, source: str) -> tuple[Key, int, int] | None:
        """The key value that joins most of a source's ids in a node: its key, a claim that holds it, and how many."""
        is_own = f"node = {literal(node)} AND source = {literal(source)}"
        steps = {
            "own_ids": select(["id"], str(self._duplicates), where=is_own),
            "own_vertices": select(["vertex"], self._identity.table, joins=["SEMI JOIN own_ids USING (id)"]),
        }
        query = select(
            ["key", "key_value_id", "count(*)"],
            self._identity.clusters.matches,
            joins=["SEMI JOIN own_vertices USING (vertex)"],
            group_by="key, key_value_id",
            order_by="count(*) DESC, key, key_value_id",
        )
        rows = self._engine.rows("duplicates_cause", with_steps(steps, f"{query}\nLIMIT 1"))
        return next(((self._identity.rules.keys[number], claim, count) for number, claim, count in rows), None)

    def _key_values(self, key: Key, claim: int) -> dict[str, str | None]:
        """What one claim holds in a key's fields, as text."""
        claims = self._tables.slots[claim >> POSITION_BITS]
        names = next(member.properties for member in key.members if member.slot == claims.slot)
        mapped = [claimed for name in names if name and (claimed := claims.property(name))]
        texts = [f"CAST({quote(claimed.column)} AS VARCHAR)" for claimed in mapped]
        query = select(texts, self._tables.view(claims), where=f"_n = {claim % (1 << POSITION_BITS)}")
        return dict(zip((claimed.name for claimed in mapped), self._engine.row("duplicates_value", query), strict=True))


def _listed(values: dict[str, str | None]) -> str:
    return ", ".join(f"{name} = {text!r:.80}" for name, text in values.items())
