"""Measure what would make the missing ends of orphans match a node.

Each missing id gets the first cause that holds: the ends are swapped; it is a node of another class; it is a known id
in another spelling; no node of the class has its prefix; it is simply absent.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from biotope.graph.claimed import orphans_as_claimed
from biotope.graph.classes import all_nodes, labels_of
from biotope.graph.store import Store
from biotope.model.claim_tables import from_slots
from biotope.model.claims import Claims
from biotope.model.schema import EdgeType
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, one_of, union_all
from biotope.sql.relation import Relation

_MOST_CAUSES = 12
_PREFIXES_TRIED = 20  # the most common prefixes of a class, which are tried in place of a missing id's own
PREFIX_PATTERN = r"^.*[:/#_=]"
_SPACE, _VERSION = r"[\s\pZ\x{200B}\x{FEFF}]", r"\.[0-9]+$"
# In what a missing id differs from a known one that has the same core, apart from the prefix.
_DIFFERENCES = """list_filter([
    CASE WHEN missing.composed <> missing.unspaced OR known.composed <> known.unspaced THEN 'whitespace' END,
    CASE WHEN (missing.id = missing.composed) <> (known.id = known.composed) THEN 'accents' END,
    CASE WHEN (missing.prefix <> known.prefix AND missing.lower_prefix = known.lower_prefix)
      OR replace(missing.local_id, '0', '') <> replace(known.local_id, '0', '') THEN 'case' END,
    CASE WHEN lower(missing.local_id) <> lower(known.local_id) THEN 'padding' END,
    CASE WHEN missing.version || known.version = '.0' THEN 'decimal'
      WHEN missing.version <> known.version THEN 'version' END
  ], lambda name: name IS NOT NULL)"""
_KIND = """CASE WHEN missing.swapped THEN 'swapped'
    WHEN node.id IS NOT NULL THEN 'class'
    WHEN NOT best.same_prefix THEN 'prefix'
    WHEN best.same_prefix THEN 'spelling'
    WHEN missing.prefix <> '' AND used.lower_prefix IS NULL THEN 'namespace'
    ELSE 'absent' END"""


@dataclass(frozen=True)
class OrphanGroup:
    """The edges of one slot whose `end` is no node of the entity that the slot declares for it."""

    edge: EdgeType
    claims: Claims
    end: Literal["source", "target"]
    declared_ends: tuple[str, str]
    count: int
    examples: tuple[str, ...]

    @property
    def entity(self) -> str:
        return self.declared_ends[self.end == "target"]


class Cause(NamedTuple):
    """Why some of a group's missing ids match no node."""

    kind: Literal["swapped", "class", "prefix", "spelling", "namespace", "absent"]
    differences: list[str]  # from the ids that they would match, such as `case`
    prefix: str | None  # their own, for the kinds `prefix` and `namespace`
    matching_prefix: str | None  # that of the ids that they would match, for `prefix`
    label: str | None  # of the nodes that they are, for `class`
    ids: int
    edges: int
    example: str
    match: str | None  # the id that the example would match


def measure_causes(store: Store, groups: Sequence[OrphanGroup]) -> list[list[Cause]]:
    """The largest causes of each group."""
    engine = store.engine
    causes: list[list[Cause]] = [[] for _ in groups]
    for entity in dict.fromkeys(group.entity for group in groups):
        nodes = _ids_of(store, entity)
        merged_ids = select(["id"], store.aliases(), where=f"node IN ({nodes})")
        missing_ids = [_missing_ids(store, n, group) for n, group in enumerate(groups) if group.entity == entity]
        with engine.scope():
            known = engine.table("known_ids", _with_parts(union_all([nodes, merged_ids])))
            missing = engine.table("missing_ids", _with_parts(union_all(missing_ids)))
            is_common = f"row_number() OVER (ORDER BY count(*) DESC, lower_prefix) <= {_PREFIXES_TRIED} AS is_common"
            prefixes = engine.table(
                "known_prefixes", select(["lower_prefix", is_common], known, group_by="lower_prefix")
            )
            matches = engine.table("best_matches", _best_matches(missing, known, prefixes))
            for number, *cause in engine.rows("orphan_causes", _causes(store, missing, matches, prefixes)):
                causes[number].append(Cause(*cause))
    return causes


def _ids_of(store: Store, entity: str) -> str:
    return select(["id"], subquery(all_nodes(store)), where=one_of("label", labels_of(store.catalog, entity)))


def _missing_ids(store: Store, number: int, group: OrphanGroup) -> str:
    """A group's missing ids. `swapped` says that each end is a node of the class that the other end declares."""
    sources, targets = (subquery(_ids_of(store, entity)) for entity in group.declared_ends)
    columns = [
        f"{number} AS group_number",
        f"{group.end} AS id",
        f"source IN {targets} AND target IN {sources} AS swapped",
        "count(*) AS edges",
        "min(_n) AS first_edge",
    ]
    is_in_group = f"_no_{group.end} AND {from_slots('_claim', [group.claims])}"
    return select(columns, orphans_as_claimed(store, group.edge), where=is_in_group, group_by="ALL")


def _with_parts(ids: str) -> str:
    """A query of ids, with their parts. Ids that differ only in spelling or prefix have the same `core`.

    ` HP:A007.2` has the `prefix` `HP:`, the `local_id` `A007`, the `version` `.2` and the `core` `a7`.
    """
    parts = [
        "*",
        f"regexp_extract(unspaced, {literal(PREFIX_PATTERN)}) AS prefix",
        f"regexp_extract(unspaced, {literal(_VERSION)}) AS version",
        "substr(unspaced, len(prefix) + 1, len(unspaced) - len(prefix) - len(version)) AS local_id",
    ]
    unspaced = f"regexp_replace(composed, {literal(_SPACE)}, '', 'g') AS unspaced"
    steps = {
        "ids": select(["*", "nfc_normalize(id) AS composed", unspaced], subquery(ids)),
        "parts": select(parts, "ids"),
    }
    core = r"regexp_replace(lower(local_id), '(^|[^0-9])0+([0-9])', '\1\2', 'g') AS core"
    return with_steps(steps, select(["*", "lower(prefix) AS lower_prefix", core], "parts"))


def _best_matches(missing: Relation, known: Relation, prefixes: Relation) -> str:
    """For each missing id, the known id that it is most likely a spelling of.

    Numbers coincide between namespaces: EFO_0011052 is not HP_0011052. So another prefix is tried only in place of
    one that the class does not use, and is accepted only if:

    - the two differ in punctuation alone;
    - one holds the other, and half of the ids with the unused prefix would match; or
    - nine in ten would match, and there are ten or more, or no other unused prefix.
    """
    has_unused_prefix = f"missing.lower_prefix NOT IN (SELECT lower_prefix FROM {prefixes})"
    has_common_prefix = f"known.lower_prefix IN (SELECT lower_prefix FROM {prefixes} WHERE is_common)"
    pair = [
        "missing.group_number",
        "missing.first_edge",
        "missing.prefix",
        "known.prefix AS matching_prefix",
        "known.id AS match",
        f"{_DIFFERENCES} AS differences",
        "missing.lower_prefix = known.lower_prefix AS same_prefix",
    ]
    unused = ["group_number", "prefix", "count(*) AS with_prefix"]
    unused.append("sum(count(*)) OVER (PARTITION BY group_number) AS with_any_unused_prefix")
    steps = {
        "candidates": select(
            ["DISTINCT ON (lower_prefix, core) *"], known, joins=[f"SEMI JOIN {missing} USING (core)"], order_by="id"
        ),
        "pairs": union_all(
            select(pair, f"{missing} AS missing", joins=["JOIN candidates AS known USING (core)"], where=condition)
            for condition in (
                "known.lower_prefix = missing.lower_prefix",
                f"{has_unused_prefix} AND {has_common_prefix}",
            )
        ),
        "counted": select(
            ["*", "count(*) OVER (PARTITION BY group_number, prefix, matching_prefix) AS matching"], "pairs"
        ),
        "unused": select(unused, f"{missing} AS missing", where=has_unused_prefix, group_by="group_number, prefix"),
    }
    old, new = (f"regexp_replace(lower({prefix}), '[^a-z0-9]', '', 'g')" for prefix in ("prefix", "matching_prefix"))
    accepted = [
        "same_prefix",
        f"{old} = {new}",
        f"(matching * 2 >= with_prefix AND (contains({old}, {new}) OR contains({new}, {old})))",
        "(matching * 10 >= with_prefix * 9 AND (with_prefix >= 10 OR with_prefix = with_any_unused_prefix))",
    ]
    best = select(
        ["DISTINCT ON (group_number, first_edge) *"],
        "counted",
        joins=["LEFT JOIN unused USING (group_number, prefix)"],
        where="\n  OR ".join(accepted),
        order_by=f"{old} <> {new}, matching DESC, len(differences), matching_prefix",
    )
    return with_steps(steps, best)


def _causes(store: Store, missing: Relation, matches: Relation, prefixes: Relation) -> str:
    """A query for a group's number and the fields of a Cause, the largest causes of each group first."""
    would_match = "kind IN ('prefix', 'spelling')"
    columns = [
        "missing.group_number, missing.id, missing.edges, missing.first_edge",
        f"{_KIND} AS kind",
        f"CASE WHEN {would_match} THEN best.differences ELSE [] END AS differences",
        "CASE WHEN kind IN ('prefix', 'namespace') THEN missing.prefix END AS prefix",
        "CASE WHEN kind = 'prefix' THEN best.matching_prefix END AS matching_prefix",
        "CASE WHEN kind = 'class' THEN node.label END AS label",
        f"CASE WHEN {would_match} THEN best.match END AS match",
    ]
    joins = [
        f"LEFT JOIN {subquery(all_nodes(store))} AS node ON node.id = missing.id",
        f"LEFT JOIN {matches} AS best USING (group_number, first_edge)",
        f"LEFT JOIN {prefixes} AS used ON used.lower_prefix = missing.lower_prefix",
    ]
    cause = "group_number, kind, differences, prefix, matching_prefix, label"
    figures = ["count(*)", "sum(edges)", "arg_min(id, first_edge)", "arg_min(match, first_edge)"]
    largest_first = "sum(edges) DESC, min(first_edge)"
    largest = (
        f"{select([cause, *figures], 'diagnosed', group_by=cause)}\n"
        f"QUALIFY row_number() OVER (PARTITION BY group_number ORDER BY {largest_first}) <= {_MOST_CAUSES}\n"
        f"ORDER BY group_number, {largest_first}"
    )
    return with_steps({"diagnosed": select(columns, f"{missing} AS missing", joins=joins)}, largest)
