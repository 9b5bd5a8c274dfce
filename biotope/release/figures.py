"""Measure what expectations limit. Most counts come from the catalog, and read no row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from biotope.core.errors import counted
from biotope.graph.claimed import followed_claims, is_claim_on
from biotope.graph.classes import elements, slots_of
from biotope.graph.diff.matching import Matching, match_nodes
from biotope.graph.provenance import slot_of_claim
from biotope.graph.store import Store
from biotope.graph.tables import ElementType
from biotope.model.claim_tables import from_slots
from biotope.model.claims import Claims
from biotope.model.schema import WILDCARD, EdgeType, NodeType
from biotope.release.expect_file import CHANGE_MEASURES, Entry, Measure
from biotope.sql.query import select, subquery
from biotope.sql.quoting import one_of, quote, union_all

_EXAMPLES = 3
_OF_NODES, _OF_EDGES = ("nodes", "filled", "ids_per_node", *CHANGE_MEASURES), ("edges", "filled", "orphans")


@dataclass(frozen=True)
class Subject:
    """What one figure is about. An entry with "*" has several, and in those a label stands without its subclasses."""

    measure: Measure
    label: str
    with_subclasses: bool = True
    source: str | None = None
    property: str = ""


@dataclass(frozen=True)
class Figure:
    count: int
    whole: int = 0  # of which a share is taken: all edges for `orphans`, and all elements for `filled`


class Figures:
    """The figures of one graph. Each is measured once, however many entries ask for it.

    Merges and splits are those since `baseline`. Without one, there are none.
    """

    def __init__(self, store: Store, baseline: Store | None = None) -> None:
        self._store, self._engine, self._catalog, self._baseline = store, store.engine, store.catalog, baseline
        self.of = cache(self._measure)

    def subjects(self, entry: Entry) -> list[Subject]:
        """What an entry limits in this graph, with each "*" spelled out."""
        measure, (label, name) = entry.measure, entry.subject
        assert measure
        wide = [Subject(measure, label)]
        if label == WILDCARD:
            parents = {parent for kind in self._types(measure) for parent in kind.ancestors}
            own = (kind.label for kind in self._types(measure) if kind.count or kind.label not in parents)
            wide = [Subject(measure, each, with_subclasses=False) for each in own]
        subjects = []
        for each in wide:
            sources = dict.fromkeys(claims.source for claims in self._slots(each))
            names = dict.fromkeys(prop.name for kind in self.types(each) for prop in kind.properties)
            subjects += [
                Subject(measure, each.label, each.with_subclasses, source, prop)
                for source in (sources if entry.source == WILDCARD else [entry.source])
                for prop in (names if name == WILDCARD else [name])
                if label != WILDCARD or (source in (None, *sources) and prop in ("", *names))
            ]
        return subjects

    def types(self, subject: Subject) -> list[ElementType]:
        return [
            kind
            for kind in self._types(subject.measure)
            if kind.label == subject.label or (subject.with_subclasses and subject.label in kind.ancestors)
        ]

    def has(self, subject: Subject) -> bool:
        """Whether the graph has the subject's label, source and property at all."""
        names = [prop.name for kind in self.types(subject) for prop in kind.properties]
        is_given = self._slots(subject) if subject.source else self.types(subject)
        return bool(is_given) and subject.property in ("", *names)

    def rows_by_source(self, subject: Subject) -> Counter[str]:
        """How many claims each source made on the subject's label, before any merging."""
        rows = Counter[str]()
        for claims in self._slots(subject):
            rows[claims.source] += claims.count
        return rows

    def examples(self, subject: Subject) -> list[str]:
        """The first orphans, elements without a value, merges or splits; or the largest nodes."""
        if subject.measure in CHANGE_MEASURES:
            word = "was" if subject.measure == "merged" else "now"
            return [
                f"{node!r:.80} ({word} {', '.join(f'{part!r:.80}' for part in parts)}{' and more' * has_more})"
                for _, node, parts, has_more in self._regrouped(subject)
            ]
        if subject.measure == "ids_per_node":
            return [f"{node!r:.80} ({counted(ids, 'id')})" for node, ids in self._largest(subject)]
        examples = []
        for kind in self.types(subject):
            if subject.measure == "filled":
                examples += self._unfilled(kind, subject)
            elif subject.measure == "orphans" and isinstance(kind, EdgeType) and kind.orphans:
                examples += self._first_orphans(kind, subject)
        return examples[:_EXAMPLES]

    def _types(self, measure: Measure) -> list[ElementType]:
        return [*self._catalog.nodes * (measure in _OF_NODES), *self._catalog.edges * (measure in _OF_EDGES)]

    def _slots(self, subject: Subject) -> list[Claims]:
        slots = {claims.slot: claims for kind in self.types(subject) for claims in slots_of(self._catalog, kind)}
        return [claims for claims in slots.values() if subject.source in (None, claims.source)]

    def _measure(self, subject: Subject) -> Figure:
        types = self.types(subject)
        if subject.measure == "ids_per_node":
            return Figure(max((ids for _, ids in self._largest(subject)), default=int(any(k.count for k in types))))
        if subject.measure in CHANGE_MEASURES:
            return Figure(next((count for count, *_ in self._regrouped(subject)), 0))
        total = sum(self._count(kind, subject.source) for kind in types)
        if subject.measure == "filled":
            return Figure(sum(self._filled(kind, subject.property) for kind in types), total)
        if subject.measure == "orphans":
            orphans = sum(self._orphans(kind, subject) for kind in types if isinstance(kind, EdgeType))
            return Figure(orphans, total + (0 if self._catalog.orphans == "keep" else orphans))
        return Figure(total)

    def _count(self, kind: ElementType, source: str | None) -> int:
        """The nodes or edges of a label or, with a source, those on which it has a claim."""
        slots = slots_of(self._catalog, kind)
        own = [claims for claims in slots if claims.source == source]
        if not source:
            return kind.count
        if not own or len(own) == len(slots):
            return kind.count - self._catalog.stubs.get(kind.label, 0) if own else 0
        claimed = subquery(union_all(followed_claims(self._store, kind, claims) for claims in own))
        join = f"SEMI JOIN {claimed} claim ON {is_claim_on(kind, 'claim', 'element')}"
        return self._number(
            f"{kind.label}_of_source", select(["count(*)"], f"{elements(self._store, kind)} element", joins=[join])
        )

    def _filled(self, kind: ElementType, name: str) -> int:
        column = _column(kind, name)
        return self._number(f"{kind.label}_filled", select([f"count({column})"], elements(self._store, kind)))

    def _orphans(self, edge: EdgeType, subject: Subject) -> int:
        if not (subject.source and edge.orphans):
            return edge.orphans
        query = select(["count(*)"], self._store.orphans(edge), where=from_slots("_claim", self._slots(subject)))
        return self._number(f"{edge.label}_orphans", query)

    def _largest(self, subject: Subject) -> list[tuple[str, int]]:
        nodes = union_all(f"SELECT id FROM {elements(self._store, kind)}" for kind in self.types(subject))
        sizes = select(["node", "count(*) + 1 AS ids"], self._store.aliases(), group_by="node")
        query = select(["node", "ids"], subquery(sizes), where=f"node IN ({nodes})", order_by="ids DESC, node")
        return self._engine.rows("expect_largest_nodes", f"{query}\nLIMIT {_EXAMPLES}") if nodes else []

    @cached_property
    def _matching(self) -> Matching | None:
        return match_nodes(self._baseline, self._store) if self._baseline else None

    def _regrouped(self, subject: Subject) -> list[tuple[int, str, list[str], bool]]:
        """The first merges or splits: how many there are in all, the node, its first parts, and whether it has more."""
        if not self._matching:
            return []
        whole, part = ("new", "old") if subject.measure == "merged" else ("old", "new")
        has_label = one_of("new_label", [kind.label for kind in self.types(subject)])
        query = select(
            ["count(*) OVER ()", whole, f"min({part}, {_EXAMPLES})", f"count(*) > {_EXAMPLES}"],
            self._matching.pairs,
            where=f"{whole} IN (SELECT {whole} FROM {self._matching.pairs} WHERE is_{subject.measure} AND {has_label})",
            group_by=whole,
            order_by=whole,
        )
        return self._engine.rows(f"expect_{subject.measure}", f"{query}\nLIMIT {_EXAMPLES}")

    def _unfilled(self, kind: ElementType, subject: Subject) -> list[str]:
        """Each with the first row that names it."""
        where = f"{_column(kind, subject.property)} IS NULL"
        first = f"{select(['*'], elements(self._store, kind), where=where, order_by='_n')}\nLIMIT {_EXAMPLES}"
        element = "element.id" if isinstance(kind, NodeType) else "element.source || ' -> ' || element.target"
        slots = slots_of(self._catalog, kind)
        claimed = union_all(followed_claims(self._store, kind, claims, ["_claim"]) for claims in slots)
        joins = [f"LEFT JOIN {subquery(claimed)} claim ON {is_claim_on(kind, 'claim', 'element')}"] if slots else []
        columns = [f"any_value({element})", "min(claim._claim)" if slots else "NULL"]
        query = select(columns, f"{subquery(first)} element", joins=joins, group_by="element._n", order_by="element._n")
        return self._with_origins(self._engine.rows(f"expect_{kind.label}_unfilled", query))

    def _first_orphans(self, edge: EdgeType, subject: Subject) -> list[str]:
        where = from_slots("_claim", self._slots(subject))
        query = select(
            ["source || ' -> ' || target", "_claim"], self._store.orphans(edge), where=where, order_by="_claim"
        )
        return self._with_origins(
            self._engine.rows(f"expect_{edge.label}_first_orphans", f"{query}\nLIMIT {_EXAMPLES}")
        )

    def _with_origins(self, claimed: Sequence[tuple[str, int | None]]) -> list[str]:
        examples = []
        for element, claim in claimed:
            origin = ""
            if claim is not None:
                claims = slot_of_claim(self._catalog, claim)
                query = select(["_file", "_row"], self._store.claims(claims), where=f"_claim = {claim}")
                file, row = self._engine.row("expect_origin", query)
                origin = f" ({claims.files[file] if claims.files else claims.source} {claims.numbering} {row})"
            examples.append(f"{element!r:.80}{origin}")
        return examples

    def _number(self, name: str, query: str) -> int:
        return int(self._engine.row(f"expect_{name}", query)[0])


def _column(kind: ElementType, name: str) -> str:
    return next((quote(prop.column) for prop in kind.properties if prop.name == name), "NULL")
