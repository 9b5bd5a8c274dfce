"""What follows from a catalog: which labels stand for which entities, and which slots feed which label."""

from __future__ import annotations

from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.model.claims import ClaimedProperty, Claims
from biotope.model.schema import SAME_AS, EdgeType, NodeType, Property
from biotope.sql.query import no_rows
from biotope.sql.quoting import literal, union_all
from biotope.sql.relation import Relation


def entities_of(catalog: Catalog, node: NodeType) -> set[str]:
    """The entities that a node of this label may be: its own, their ancestors, and those aligned to any of these."""
    ancestors = {each.label: each.ancestors for each in catalog.nodes}
    entities: set[str] = set()
    pending = [node.label]
    while pending:
        if (entity := pending.pop()) not in entities:
            entities.add(entity)
            pending += ancestors.get(entity, ())
            pending += [key.aligns[1] for key in catalog.keys if key.aligns and key.aligns[0] == entity]
    return entities


def labels_of(catalog: Catalog, entity: str) -> list[str]:
    """The labels of the nodes that may stand at an end which is declared as `entity`."""
    return [node.label for node in catalog.nodes if entity in entities_of(catalog, node)]


def slots_of(catalog: Catalog, kind: NodeType | EdgeType) -> list[Claims]:
    """The slots whose claims may be part of this label's nodes or edges."""
    if isinstance(kind, NodeType):
        entities = entities_of(catalog, kind)
        return [claims for claims in catalog.claims if not claims.ends and claims.label in entities]
    if not kind.reference:
        return [claims for claims in catalog.claims if claims.ends and claims.label == kind.label]
    return [claims for claims in catalog.claims if reference_for(claims, kind)]


def reference_for(claims: Claims, edge: EdgeType) -> ClaimedProperty | None:
    """The slot's reference that is written as edges of this label."""
    from biotope.rules.labels import reference_label  # slow to load, and most graphs have no reference

    references = (prop for prop in claims.properties if prop.entity)
    return next((prop for prop in references if reference_label(claims.label, prop.name) == edge.label), None)


def has_same_as(catalog: Catalog, node: NodeType) -> bool:
    """Whether the label's last property is the list of merged ids, which no mapping gives."""
    mapped = any(claims.property(SAME_AS) for claims in slots_of(catalog, node))
    return sum(prop.name == SAME_AS for prop in node.properties + node.references) > mapped


def mapped_properties(catalog: Catalog, node: NodeType) -> tuple[Property, ...]:
    """A label's properties, without the list of merged ids."""
    return node.properties[:-1] if has_same_as(catalog, node) else node.properties


def lineage(kind: NodeType | EdgeType) -> tuple[str, ...]:
    """The names by which a user may ask for a label's elements: its own, then those of its ancestors."""
    return (kind.label, *kind.ancestors)


def id_columns(kind: NodeType | EdgeType) -> tuple[str, ...]:
    """The stored columns that hold ids: a node's own, or an edge's ends."""
    return ("id",) if isinstance(kind, NodeType) else ("source", "target")


def elements(store: Store, kind: NodeType | EdgeType) -> Relation:
    """A label's nodes or edges."""
    return store.nodes(kind) if isinstance(kind, NodeType) else store.edges(kind)


def all_nodes(store: Store) -> str:
    """A query of every node's `id` and `label`."""
    selects = (f"SELECT id, {literal(node.label)} AS label FROM {store.nodes(node)}" for node in store.catalog.nodes)
    return union_all(selects) or no_rows(id="VARCHAR", label="VARCHAR")


def all_edges(store: Store) -> str:
    """A query of every written edge's `source`, `target` and `label`."""
    selects = (
        f"SELECT source, target, {literal(edge.label)} AS label FROM {store.edges(edge)}"
        for edge in store.catalog.edges
    )
    return union_all(selects) or no_rows(source="VARCHAR", target="VARCHAR", label="VARCHAR")
