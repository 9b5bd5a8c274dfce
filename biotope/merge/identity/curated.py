"""Apply what curation says of identity, and refuse decisions that the data has outdated or contradicts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations

from biotope.core.errors import Findings
from biotope.merge.identity.groups import Groups
from biotope.merge.identity.vertices import NO_RECORD, prefix_marks
from biotope.model.claim_tables import ClaimTables
from biotope.model.identity import Decision
from biotope.rules.curation import check_unique, joined_ids
from biotope.rules.read import Rules
from biotope.sql.query import constant_rows, select
from biotope.sql.quoting import one_of, quote, union_all
from biotope.sql.relation import Relation

CURATED_VETO = 1 << 62  # plus a decision's index, its mark. The mark of a link's veto is its claim, which is less.


def ids_in(decisions: Iterable[Decision], *actions: str) -> list[str]:
    return sorted({own for decision in decisions if decision.action in actions for own in decision.ids})


def refuse_stale_ids(tables: ClaimTables, ids: Relation, decisions: Sequence[Decision], findings: Findings) -> None:
    """Refuse each id that no record, link, edge or reference has."""
    if not decisions:
        return
    columns = [(tables.view(claims), end) for claims in tables.of_links for end in "ab"]
    columns += [(tables.view(claims), end) for claims in tables.of_edges for end in ("source", "target")]
    columns += [(tables.view(c), quote(p.column)) for c in tables.of_nodes for p in c.properties if p.entity]
    stale = {own for decision in decisions for own in decision.ids}
    for places in ([(ids, "id")], columns):
        if stale and places:
            query = union_all(select([f"DISTINCT {c}"], table, where=one_of(c, sorted(stale))) for table, c in places)
            stale -= {own for (own,) in tables.engine.rows("curated_ids", query)}
    for decision in decisions:
        for own in (own for own in decision.ids if own in stale):
            findings.error(
                f"no source has the id {own!r}. Correct it, or remove the entry if it is outdated.",
                decision.place,
                code="stale_curation",
                id=own,
            )


class CuratedIds:
    """The vertices that `same` and `different` entries name."""

    def __init__(self, tables: ClaimTables, vertices: Relation, retired: Relation | None, rules: Rules) -> None:
        self._rules, self._decisions = rules, rules.decisions
        mark, joins = "mark", []
        if retired:
            mark, joins = "CASE WHEN successor IS NULL THEN mark END", [f"LEFT JOIN {retired} USING (vertex)"]
        named = ids_in(self._decisions, "same", "different")
        query = select(["id", "vertex", "kind", mark], vertices, joins=joins, where=one_of("id", named))
        rows = tables.engine.rows("curated_vertices", query) if named else []
        self._vertices = {own: vertex for own, vertex, _, _ in rows}
        self._kinds = {own: kind for own, vertex, kind, _ in rows if vertex < NO_RECORD}
        prefixes = {mark: prefix for prefix, mark in prefix_marks(rules).items()}
        self._unique_prefixes = {own: prefixes.get(mark) for own, _, _, mark in rows}

    def check(self, entities: Sequence[str], findings: Findings) -> None:
        check_unique(self._decisions, self._unique_prefixes.get, self._rules.identity.all_unique, findings)
        for ids, places in joined_ids(self._decisions):
            by_entity = {entities[self._kinds[own]]: own for own in ids if own in self._kinds}
            for one, other in combinations(by_entity, 2):
                if not self._rules.model.are_related(one, other):
                    findings.error(
                        f"{by_entity[one]} is a {one} and {by_entity[other]} is a {other}, but a node has one label."
                        " Remove the entry, or make one a subclass of the other in schemas/model.yaml.",
                        places[-1],
                        code="node_with_two_labels",
                        labels=[one, other],
                        count=1,
                        example_ids=[by_entity[one], by_entity[other]],
                    )

    def join(self, groups: Groups) -> None:
        joined = [[self._vertices[own] for own in ids] for ids, _ in joined_ids(self._decisions)]
        if pairs := [(first, other) for first, *others in joined for other in others]:
            groups.join("curation", constant_rows(pairs, a="BIGINT", b="BIGINT"))

    def veto_marks(self) -> list[str]:
        """A query of the `vertex` and `mark` of the ids of each `different` entry, if there is one."""
        vetoes = [(number, each) for number, each in enumerate(self._decisions) if each.action == "different"]
        marks = [(self._vertices[own], CURATED_VETO + number) for number, veto in vetoes for own in veto.ids]
        return [constant_rows(marks, vertex="BIGINT", mark="BIGINT")] if marks else []
