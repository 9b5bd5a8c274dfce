"""Decide which ids are one node, which id it keeps, and its label."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Findings
from biotope.merge.identity.clusters import Clusters, cluster_ids
from biotope.merge.identity.ids import Ids, number_ids
from biotope.merge.identity.kinds import NodeKind, assign_kinds, single_kinds
from biotope.merge.identity.naming import name_clusters
from biotope.merge.identity.vertices import NO_RECORD_SQL
from biotope.model.claim_tables import ClaimTables, slot_of
from biotope.rules.read import Rules
from biotope.sql.query import no_rows, select
from biotope.sql.quoting import one_of, union_all
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class Identity:
    """The node that each id belongs to.

    `table` has a row for each id: `id`; `vertex`, the first claim on the id, if it has a record; `node`, the id that
    its node keeps; `element`, the first claim on the node, which is the node's number; and the node's `kind`.
    """

    table: Relation
    inputs: tuple[Relation, ...]  # what `table` reads, if it is a view
    ids: Ids
    kinds: tuple[NodeKind, ...]
    rules: Rules
    has_merges: bool  # some node may have several ids. If not, joins to follow ids can be left out.
    clusters: Clusters  # why ids merged, and what was refused
    merged_ids: Relation  # root, id, claim: each slot's first claim on each id of a node with several ids or entities
    most_ids: int  # a bound on the rows of `table`

    def labelled(self, label: str) -> str:
        """SQL: whether `kind` is that of a node with this label."""
        return _kind_among("kind", [n for n, kind in enumerate(self.kinds) if kind.label == label], label)

    def is_a(self, kind: str, entity: str) -> str:
        """SQL: whether a node of the kind in that column may stand at an end that is declared as `entity`."""
        lineage = self.rules.model.lineage
        classes = ({ancestor.label for own in each.entities for ancestor in lineage(own)} for each in self.kinds)
        return _kind_among(kind, [n for n, labels in enumerate(classes) if entity in labels], entity)


def _kind_among(column: str, numbers: list[int], meaning: str) -> str:
    comment = re.sub(r"\W", "_", meaning)
    return f"{one_of(column, numbers)} /* {comment} */"


def identify(tables: ClaimTables, entities: Sequence[str], rules: Rules, findings: Findings) -> Identity:
    engine = tables.engine
    with engine.about("identity: which ids are one node"):
        ids = number_ids(tables, entities)
        clusters = cluster_ids(tables, ids, rules)
        most_ids = sum(ids.new_ids.values()) + sum(2 * links.count for links in tables.of_links)
        if not clusters.roots and not ids.has_mixed_entities:
            alone = select(["id", "vertex", "id AS node", "vertex AS element", "kind"], ids.table)
            table = engine.view("identity", alone)
            merged_ids = engine.view("merged_ids", no_rows(root="BIGINT", id="VARCHAR", claim="BIGINT"))
            kinds = single_kinds(entities)
            return Identity(table, (ids.table,), ids, tuple(kinds), rules, False, clusters, merged_ids, most_ids)

        with engine.scope() as scope:
            rooted = engine.table("ids_with_roots", _with_roots(ids, clusters.roots))
            merged_ids = scope.keep(engine.table("merged_ids", _merged_ids(ids, rooted)))
            with_kinds, kinds = assign_kinds(tables, ids, rules, merged_ids, findings)
            naming = name_clusters(tables.of_nodes, ids, rules, with_kinds, clusters, kinds)
            nodes = engine.table("clusters", naming)
            all_ids = [_with_nodes(rooted, nodes)]
            if clusters.vertices and clusters.roots:
                all_ids.append(_without_records(clusters.vertices, clusters.roots, nodes))
            table = scope.keep(engine.table("identity", union_all(all_ids)))
    return Identity(table, (), ids, tuple(kinds), rules, clusters.roots is not None, clusters, merged_ids, most_ids)


def _with_roots(ids: Ids, roots: Relation | None) -> str:
    """Each id with its cluster's `root`. An id of several entities needs a label too, so it is a cluster of its own."""
    own = "CASE WHEN has_several_entities THEN vertex END"
    return select(
        ["id", "vertex", "kind", "has_several_slots", f"coalesce(root, {own}) AS root" if roots else f"{own} AS root"],
        ids.table,
        joins=[f"LEFT JOIN {roots} USING (vertex)"] if roots else [],
    )


def _merged_ids(ids: Ids, rooted: Relation) -> str:
    in_one_slot = select(["root", "id", "vertex AS claim"], rooted, where="root IS NOT NULL AND NOT has_several_slots")
    in_several = select(
        ["root", "id", "min(_claim)"],
        ids.claims,
        joins=[f"JOIN {rooted} USING (id)"],
        where="root IS NOT NULL AND has_several_slots",
        group_by=f"root, id, {slot_of('_claim')}",
    )
    return union_all([in_one_slot, in_several])


def _without_records(vertices: Relation, roots: Relation, nodes: Relation) -> str:
    """The ids that links brought to a node. Those of a cluster without any record belong to none."""
    return select(
        ["id", "vertex", "node", "element", "merged.kind"],
        vertices,
        joins=[f"JOIN {roots} USING (vertex)", f"JOIN {nodes} merged USING (root)"],
        where=f"vertex >= {NO_RECORD_SQL}",
    )


def _with_nodes(rooted: Relation, clusters: Relation) -> str:
    return select(
        [
            "own.id",
            "own.vertex",
            "coalesce(merged.node, own.id) AS node",
            "coalesce(merged.element, own.vertex) AS element",
            "coalesce(merged.kind, own.kind) AS kind",
        ],
        f"{rooted} own",
        joins=[f"LEFT JOIN {clusters} merged ON merged.root = own.root"],
    )
