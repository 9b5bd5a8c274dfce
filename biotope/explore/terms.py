"""The texts by which a node can be found, and how much a match with each is worth."""

from __future__ import annotations

import re
from enum import IntEnum

from biotope.graph.captions import caption_properties, is_named_as_a_person, name_column
from biotope.graph.classes import all_nodes, mapped_properties
from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.model.schema import NodeType
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, quote, union_all

LONGEST_VALUE = 300  # a longer value that is no name, such as a sequence, is not searched
MOST_VALUES = 20_000_000  # in a graph with more, only ids, names, synonyms and losing values are searched
_SYNONYM = re.compile(r"synonym|alias|acronym|abbreviation|symbol|name|^(prev|former|alt_ids?$)", re.IGNORECASE)
_NUMERIC_ID = re.compile(r"(^|_)(id|code)s?$|entrez|accession|xref|identifier", re.IGNORECASE)


class Rank(IntEnum):
    """The kinds of term, the strongest first."""

    ID = 0
    OTHER_ID = 1  # one that the node gave up in a merge
    NAME = 2
    SYNONYM = 3
    LOSING_NAME = 4  # a name or synonym that lost to another source's
    VALUE = 5  # any other value, winning or losing, and an id without its prefix


def folded(text: str) -> str:
    """SQL for a text without regard to letter case, accents and the space around it."""
    return f"lower(strip_accents(trim({text})))"


def ranks_of(catalog: Catalog, node: NodeType) -> dict[str, Rank]:
    """The rank of each of a label's properties that can be searched: texts, and integers that are named like ids."""
    names = caption_properties(node)
    ranks = {}
    for prop in mapped_properties(catalog, node):
        if prop.type.scalar == "text":
            ranks[prop.name] = (
                Rank.NAME if prop in names else Rank.SYNONYM if _SYNONYM.search(prop.name) else Rank.VALUE
            )
        elif prop.type.scalar == "integer" and _NUMERIC_ID.search(prop.name):
            ranks[prop.name] = Rank.VALUE
    return ranks


def searches_all_values(catalog: Catalog) -> bool:
    return (
        sum(node.count * [*ranks_of(catalog, node).values()].count(Rank.VALUE) for node in catalog.nodes) <= MOST_VALUES
    )


def terms(store: Store) -> str:
    """A query of every `term`, with its `rank`, its `node` and `label`, and the `field` and `text` behind it."""
    nodes = subquery(all_nodes(store))
    local = f"regexp_extract(id, {literal('[^:/#_]*$')})"
    others = subquery(
        select(["alias.id", "node", "label"], f"{store.aliases()} alias", joins=[f"JOIN {nodes} own ON own.id = node"])
    )
    parts = [
        _part("id", Rank.ID, "id", "label", "id", nodes),
        _part("id", Rank.OTHER_ID, "node", "label", "other id", others),
        _part(local, Rank.VALUE, "id", "label", "id without prefix", nodes, f"{local} <> id"),
        _part(local, Rank.VALUE, "node", "label", "other id without prefix", others, f"{local} <> id"),
    ]
    for node in store.catalog.nodes:
        parts += _values(store, node)
    wanted = f"term <> '' AND (rank < {Rank.VALUE} OR strlen(text) <= {LONGEST_VALUE})"
    return select([f"{folded('text')} AS term", "*"], subquery(union_all(parts)), where=wanted)


def _values(store: Store, node: NodeType) -> list[str]:
    """The terms of one label's values, and of those that lost."""
    ranks, label = ranks_of(store.catalog, node), literal(node.label)
    weakest = Rank.VALUE if searches_all_values(store.catalog) else Rank.SYNONYM
    parts = []
    if is_named_as_a_person(node):
        parts.append(_part(name_column(node), Rank.NAME, "id", label, "name", store.nodes(node)))
    for prop in mapped_properties(store.catalog, node):
        if (rank := ranks.get(prop.name)) is not None and rank <= weakest:
            text = f"unnest({quote(prop.column)})" if prop.type.is_list else quote(prop.column)
            parts.append(_part(text, rank, "id", label, prop.name, store.nodes(node)))
    if ranks and store.catalog.conflicts:
        names = literal([name for name, rank in ranks.items() if rank < Rank.VALUE])
        lists = literal([prop.name for prop in node.properties if prop.type.is_list])
        items = f"CASE WHEN list_contains({lists}, property) THEN TRY_CAST(TRY_CAST(value AS JSON) AS VARCHAR[]) END"
        columns = [
            f"unnest(coalesce({items}, [value]))",
            f"CAST(if(list_contains({names}, property), {Rank.LOSING_NAME}, {Rank.VALUE}) AS UTINYINT)",
            "id, label, property || ' (not kept)'",
        ]
        is_own = f"label = {label} AND target IS NULL AND list_contains({literal(list(ranks))}, property)"
        parts.append(select(columns, store.conflicts(), where=is_own))
    return parts


def _part(text: str, rank: Rank, node: str, label: str, field: str, source: object, where: str = "") -> str:
    columns = [f"CAST({text} AS VARCHAR)", f"CAST({rank} AS UTINYINT)", node, label, literal(field)]
    return f"FROM {subquery(select(columns, str(source), where=where))} AS part(text, rank, node, label, field)"
