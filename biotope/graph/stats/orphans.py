"""Group a graph's orphans by relation, slot and missing end, and word the likely causes of each group."""

from __future__ import annotations

import re
from dataclasses import asdict, replace

from biotope.core.errors import Place, counted
from biotope.core.yaml_edit import flow_text
from biotope.graph.claimed import orphans_as_claimed
from biotope.graph.classes import labels_of, reference_for
from biotope.graph.provenance import Json, place_json
from biotope.graph.stats.orphan_causes import PREFIX_PATTERN, Cause, OrphanGroup, measure_causes
from biotope.graph.store import Store
from biotope.model.claim_tables import slot_of
from biotope.model.claims import Claims
from biotope.model.prefixes import Prefix
from biotope.model.schema import EdgeType
from biotope.sql.query import select
from biotope.sql.quoting import literal, union_all

_EXAMPLES = 3
_CURIE_PREFIX = re.compile(r"[^\s:*]+:")
_EDGES_SAMPLED = 60  # for the examples: many edges may share one missing id
_HOLD_WITHOUT_NODES = ("swapped", "class")  # the causes that say more than "the class has no node"
_SPELLINGS = {
    "whitespace": "without white space",
    "accents": "with accents in the same Unicode form",
    "case": "in another letter case",
    "padding": "with other zero padding",
    "version": "without regard to a version suffix",
    "decimal": "without the `.0` of a decimal number",
}


def orphan_groups(store: Store) -> list[OrphanGroup]:
    """One group for each relation, slot and missing end. An edge that lacks both ends is in two groups."""
    groups = []
    for edge in (edge for edge in store.catalog.edges if edge.orphans):
        by_end = union_all(
            select(
                [f"{slot_of('_claim')} AS slot", f"{literal(end)} AS missing_end", "count(*)", _first_ids(end)],
                orphans_as_claimed(store, edge),
                where=f"_no_{end}",
                group_by="1",
            )
            for end in ("source", "target")
        )
        for slot, end, count, ids in store.engine.rows("orphan_groups", f"{by_end}\nORDER BY slot, missing_end"):
            claims, examples = store.catalog.slots[slot], tuple(dict.fromkeys(ids))[:_EXAMPLES]
            groups.append(OrphanGroup(edge, claims, end, _declared_ends(edge, claims), count, examples))
    return groups


def orphans_json(store: Store, groups: list[OrphanGroup], *, with_causes: bool) -> list[Json]:
    """The groups as `view --json` has them. Their `causes` come largest first, or are null if not measured."""
    causes = measure_causes(store, groups) if with_causes else None
    return [
        {
            "relation": group.edge.label,
            "source": group.claims.source,
            "mapping": place_json(_place_of_end(group)),
            "end": group.end,
            "entity": group.entity,
            "edges": group.count,
            "examples": list(group.examples),
            "causes": None if causes is None else [_cause_json(store, group, cause) for cause in causes[number]],
        }
        for number, group in enumerate(groups)
    ]


def _place_of_end(group: OrphanGroup) -> Place:
    """Where the selector of the missing end is written. A graph of release 1.0 knows only the slot's place."""
    reference = None if group.claims.ends else reference_for(group.claims, group.edge)
    return dict(group.claims.end_places).get(reference.name if reference else group.end, group.claims.place)


def _first_ids(end: str) -> str:
    return f"min_by({end}, _n, {_EDGES_SAMPLED})"


def _declared_ends(edge: EdgeType, claims: Claims) -> tuple[str, str]:
    """The entities that a slot gives as an edge's source and target, in a relation or in a reference."""
    if claims.ends:
        return claims.ends
    reference = reference_for(claims, edge)
    return (claims.label, reference.entity) if reference and reference.entity else edge.ends[0]


def _cause_json(store: Store, group: OrphanGroup, cause: Cause) -> Json:
    kinds, text = _worded(store, group, cause)
    counts = {"ids": cause.ids, "edges": cause.edges}
    examples = {"example": cause.example, "match": cause.match}
    return {"kinds": kinds, "text": text, **counts, **examples, "suggested_line": _prefix_line(store, cause)}


def _prefix_line(store: Store, cause: Cause) -> str | None:
    """The entry of the prefix map that would give the example and its match one spelling, if one can."""
    heads = (re.match(PREFIX_PATTERN, each) for each in (cause.match or "", cause.example))
    known, missing = (head[0] if head else "" for head in heads)
    same_local_id = cause.match and cause.match.removeprefix(known) == cause.example.removeprefix(missing)
    if not (known and missing and same_local_id):
        return None
    kept, other = (known, missing) if _CURIE_PREFIX.fullmatch(known) else (missing, known)
    if not _CURIE_PREFIX.fullmatch(kept):
        return None
    entries = {entry.prefix: entry for entry in store.catalog.prefixes}
    if other[:-1] in entries and _CURIE_PREFIX.fullmatch(other):
        kept, other = other, kept
    entry = entries.get(kept[:-1], Prefix(kept[:-1]))
    if not _CURIE_PREFIX.fullmatch(other):
        entry = replace(entry, uri_prefix_synonyms=(*entry.uri_prefix_synonyms, other))
        if "://" in other and not entry.uri_prefix:
            entry = replace(entry, uri_prefix=other, uri_prefix_synonyms=entry.uri_prefix_synonyms[:-1])
    elif other.lower() != kept.lower():
        entry = replace(entry, prefix_synonyms=(*entry.prefix_synonyms, other[:-1]))
    return f"- {flow_text({key: value for key, value in asdict(entry).items() if value})}"


def _worded(store: Store, group: OrphanGroup, cause: Cause) -> tuple[list[str], str]:
    """A cause's names for programs, and its sentence for people."""
    catalog, entity, source = store.catalog, group.entity, group.claims.source
    subject = counted(cause.ids, "target" if group.end == "target" else "source id")
    is_, has = ("is", "has") if cause.ids == 1 else ("are", "have")
    labels = labels_of(catalog, entity)
    if cause.kind not in _HOLD_WITHOUT_NODES and not any(node.count for node in catalog.nodes if node.label in labels):
        return ["no_nodes"], f"{subject} cannot match, as no source gives any {entity} node"
    if cause.kind in ("prefix", "spelling"):
        changes = {"prefix": _prefix_change(cause.prefix, cause.matching_prefix)} if cause.kind == "prefix" else {}
        changes |= {name: _SPELLINGS[name] for name in cause.differences}
        return list(changes), f"{subject} would match {' and '.join(changes.values())}"
    maps_entity = any(not slot.ends and (slot.source, slot.label) == (source, entity) for slot in catalog.claims)
    absent = f"{subject} {is_} in no source of {entity} nodes"
    texts = {
        "swapped": f"{counted(cause.edges, 'edge')} would match with source and target swapped",
        "class": f"{subject} {is_} of the class {cause.label}, not {entity}",
        "namespace": f"{subject} {has} the prefix `{cause.prefix}`, which no {entity} node has",
        "absent": absent if maps_entity else f"{absent}, and {source} maps none itself",
    }
    return [cause.kind], texts[cause.kind]


def _prefix_change(old: str | None, new: str | None) -> str:
    if not new:
        return f"without the prefix `{old}`"
    return f"with prefix `{new}` in place of `{old}`" if old else f"with the prefix `{new}` added"
