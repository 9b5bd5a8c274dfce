"""Which sources state each node or edge, and by which ids, for a target that writes provenance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from biotope.export.job import ExportJob
from biotope.graph.claimed import followed_claims, is_claim_on
from biotope.graph.classes import slots_of
from biotope.graph.tables import ElementType
from biotope.model.schema import EdgeType
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import distinct_names, literal, quote, union_all
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class Origins:
    """A type's table, and SQL for the origins of its rows."""

    table: Relation
    source_count: int  # of the whole type
    sources: str  # a list of names, in the order of the mapping files; null for a stub
    first_ends: tuple[str, str] | None = None  # as the edge's first claim has them; None if no id was replaced


def origins(job: ExportJob, kind: ElementType, names: Mapping[str, str]) -> Origins:
    """`names` replace those of sources. The claims are read only if the answer can differ from row to row."""
    store, engine, slots = job.store, job.store.engine, slots_of(job.store.catalog, kind)
    sources = list(dict.fromkeys(names.get(slot.source, slot.source) for slot in slots))
    has_ends = isinstance(kind, EdgeType) and not kind.reference and bool(slots) and job.has_aliases
    if not slots or (len(sources) == 1 and not has_ends and kind.label not in store.catalog.stubs):
        return Origins(job.table(kind), len(sources), literal(sources))

    ends = ["source AS _source", "target AS _target"] if has_ends else []
    claims = union_all(
        followed_claims(
            store, kind, slot, ["_claim", f"{sources.index(names.get(slot.source, slot.source)) + 1} AS _from", *ends]
        )
        for slot in slots
    )
    facts = ["element._n", "list_sort(list(DISTINCT claim._from)) AS sources"]
    facts += [f"arg_min(claim._{end}, claim._claim) AS {end}" for end in ("source", "target") if has_ends]
    join = f"JOIN claims AS claim ON {is_claim_on(kind, 'claim', 'element')}"
    stated = select(facts, f"{job.table(kind)} AS element", joins=[join], group_by="element._n")
    taken = [prop.column for prop in kind.properties]
    listed, first_source, first_target = map(quote, distinct_names(["_sources", "_source", "_target"], taken))
    columns = ["element.*", f"list_select({literal(sources)}, stated.sources) AS {listed}"]
    joins = ["LEFT JOIN stated ON stated._n = element._n"]
    if has_ends:  # a claim on a symmetric edge may have its ends the other way round
        joins.append(f"LEFT JOIN {store.aliases()} AS alias ON alias.id = stated.source")
        is_turned = "coalesce(alias.node, stated.source) <> element.source"
        columns.append(f"if({is_turned}, stated.target, stated.source) AS {first_source}")
        columns.append(f"if({is_turned}, stated.source, stated.target) AS {first_target}")
    rows = select(columns, f"{job.table(kind)} AS element", joins=joins, order_by="element._n")
    table = engine.table(job.step(f"{kind.label}_origins"), with_steps({"claims": claims, "stated": stated}, rows))
    return Origins(table, len(sources), listed, (first_source, first_target) if has_ends else None)
