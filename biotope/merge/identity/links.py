"""Apply the links of the mappings: vetoes, retired ids, and each rank of sources."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.merge.identity.components import components
from biotope.merge.identity.groups import Groups
from biotope.merge.identity.refusals import refused_because, refused_by_rule
from biotope.merge.identity.vertices import entity_of
from biotope.model.claim_tables import ClaimTables, from_slots, subject_of
from biotope.model.claims import Claims, LinkKind
from biotope.rules.read import Rules
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import one_of, union_all
from biotope.sql.relation import Relation


class Links:
    """The links between vertices. `refused` gathers queries in the shape of `refusals`."""

    def __init__(self, tables: ClaimTables, vertices: Relation, entities: Sequence[str], rules: Rules) -> None:
        self._tables, self._engine, self._entities, self._rules = tables, tables.engine, entities, rules
        self.table = self._engine.table("links", self._between(vertices))  # claim, a, b, is_veto, misfit
        self.refused = [refused_because("other_class", self.table, "misfit IS NOT NULL", rival="misfit")]
        self.retired: Relation | None = None  # vertex, successor
        self._successions: Relation | None = None

    def slots(self, kind: LinkKind) -> list[Claims]:
        return [claims for claims in self._tables.of_links if claims.link and kind in claims.link.kinds]

    def _between(self, vertices: Relation) -> str:
        """The links with vertices for ids. `misfit` is an end that names a thing of another class than the link's."""
        links = union_all(f"SELECT _claim, a, b, kind FROM {self._tables.view(c)}" for c in self._tables.of_links)
        misfits = []
        for entity in dict.fromkeys(map(entity_of, self._tables.of_links)):
            others = [n for n, other in enumerate(self._entities) if not self._rules.model.are_related(entity, other)]
            in_slots = from_slots("_claim", (claims for claims in self._tables.of_links if entity_of(claims) == entity))
            for end in ("of_a", "of_b") if others else ():
                is_other = f"{one_of(f'{end}.kind', others)} OR {one_of(f'{end}.last_kind', others)}"
                misfits.append(f"\n    WHEN {in_slots} AND ({is_other}) THEN {end}.vertex")
        misfit = f"CASE WHEN link.kind = 'different' THEN NULL{''.join(misfits)}\n  END" if misfits else "NULL"
        columns = ["_claim AS claim", "of_a.vertex AS a", "of_b.vertex AS b", "link.kind = 'different' AS is_veto"]
        return select(
            [*columns, f"CAST({misfit} AS BIGINT) AS misfit"],
            f"{subquery(links)} link",
            joins=[f"JOIN {vertices} of_{end} ON of_{end}.id = link.{end}" for end in "ab"],
        )

    def _of(self, slots: Sequence[Claims]) -> str:
        where = f"{from_slots('claim', slots)} AND NOT is_veto AND misfit IS NULL"
        return select(["claim", "a", "b"], self.table, where=where)

    def veto_marks(self, curated: Groups) -> list[str]:
        """Queries of the `vertex` and `mark` of each veto's ids. A veto between ids that curation joined is refused."""
        if not self.slots("different"):
            return []
        stated = select(["claim", "a", "b"], self.table, where="is_veto AND a <> b")
        vetoes = self._engine.table("vetoes", curated.between(stated))
        self.refused.append(refused_because("overruled", vetoes, "low = high"))
        columns = ["least(a, b) AS one", "greatest(a, b) AS other", "min(claim) AS mark"]
        distinct = select(columns, vetoes, where="low <> high", group_by="least(a, b), greatest(a, b)")
        return [select([f"{end} AS vertex", "mark"], subquery(distinct)) for end in ("one", "other")]

    def find_retired(self) -> None:
        """Set `retired`, and refuse the links of ids that have several successors or whose successors form a cycle."""
        engine, slots = self._engine, self.slots("replaced_by")
        if not slots:
            return
        stated = engine.view("replacements", self._of(slots))
        successors = ["a AS vertex", "min(b) AS successor", "max(b) AS last_successor"]
        retired = engine.table("successors", select(successors, stated, where="a <> b", group_by="a"))
        with_successors = subquery(select(["*"], stated, joins=[f"JOIN {retired} ON vertex = a"], where="a <> b"))
        rival = "CASE WHEN b = successor THEN last_successor ELSE successor END"
        self.refused += [
            refused_because("several_successors", with_successors, "successor <> last_successor", rival),
            refused_because("cycle", stated, "a = b"),
        ]
        single = select(["claim", "a", "b"], with_successors, where="successor = last_successor")
        if chains := components(engine, "successions", single):
            in_cycles = engine.table("retired_in_cycles", _without_end(chains, retired))
            circular = select(["claim"], f"{subquery(single)} link", joins=[f"SEMI JOIN {in_cycles} ON vertex = a"])
            self.refused.append(refused_because("cycle", subquery(circular)))
            sound = select(
                ["claim", "a", "b"], f"{subquery(single)} link", joins=[f"ANTI JOIN {in_cycles} ON vertex = a"]
            )
            self._successions = engine.view("sound_successions", sound)
            retired = engine.view("retired", select(["*"], retired, joins=[f"ANTI JOIN {in_cycles} USING (vertex)"]))
        self.retired = retired

    def join_retired(self, groups: Groups) -> None:
        if self._successions:
            self._join(groups, "retired", f"SELECT * FROM {self._successions}")

    def join_ranks(self, groups: Groups, name: str, slots: Sequence[Claims]) -> None:
        """Join along the slots' links, the most trusted sources first, then all that are not listed."""
        listed: dict[int, list[Claims]] = {}
        others: list[Claims] = []
        for claims in slots:
            sources = self._rules.identity.link_sources(entity_of(claims))
            is_listed = claims.source in sources and groups.marks  # without marks, ranks make no difference
            (listed.setdefault(sources.index(claims.source), []) if is_listed else others).append(claims)
        for number, rank in enumerate(filter(None, [*(listed[rank] for rank in sorted(listed)), others]), 1):
            with self._engine.about(subject_of(f"links of rank {number}", rank)):
                self._join(groups, f"{name}_rank_{number}", self._of(rank))

    def _join(self, groups: Groups, name: str, links: str) -> None:
        if refused := groups.join_uncontested(name, links):
            self.refused.append(refused_by_rule(refused))


def _without_end(chains: Relation, retired: Relation) -> str:
    """The vertices of the chains in which every id has a successor. Such a chain must run in a circle."""
    replaced = select(["vertex"], retired, where="successor = last_successor")
    steps = {"replaced": replaced, "ends": select(["root"], chains, joins=["ANTI JOIN replaced USING (vertex)"])}
    return with_steps(steps, select(["vertex"], chains, joins=["ANTI JOIN ends USING (root)"]))
