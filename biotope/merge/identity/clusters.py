"""Join ids into clusters, in the order of the ranks: curation, retired ids, keys, then each rank of links."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from biotope.core.errors import Findings
from biotope.merge.identity.curated import CuratedIds, ids_in, refuse_stale_ids
from biotope.merge.identity.groups import Groups, has_rows
from biotope.merge.identity.ids import Ids
from biotope.merge.identity.key_links import KeyLinks
from biotope.merge.identity.key_rounds import KeyRounds
from biotope.merge.identity.links import Links
from biotope.merge.identity.vertices import entity_of, number_vertices
from biotope.model.claim_tables import ClaimTables
from biotope.rules.keys import check_key_types
from biotope.rules.read import Rules
from biotope.sql.query import select
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class Clusters:
    roots: Relation | None  # vertex, root: only the vertices that joined another. None if there are none.
    matches: Relation  # claim, vertex, key (an index into the rules' keys), key_value_id
    vertices: Relation | None = None  # see `number_vertices`. None where keys alone decide.
    retired: Relation | None = None  # vertex, successor
    refused: Relation | None = None  # in the shape of `refusals`


def cluster_ids(tables: ClaimTables, ids: Ids, rules: Rules) -> Clusters:
    engine, families, faults = tables.engine, class_families(tables, rules), Findings()
    refuse_stale_ids(tables, ids.table, rules.decisions, faults)
    ids = replace(ids, entities=list(dict.fromkeys([*ids.entities, *map(entity_of, tables.of_links)])))
    curated = ids_in(rules.decisions, "same", "different")
    vertices = None
    if tables.of_links or curated or rules.identity.all_unique:
        vertices = number_vertices(tables, ids, rules, curated)
    all_ids = replace(ids, table=vertices) if vertices else ids  # a reference may hold an id that only a link has
    keys = [KeyLinks(tables, all_ids, families, number, key) for number, key in enumerate(rules.keys)]
    for key in keys:
        check_key_types(key.key.name, key.key.places[0], [field.mapped for field in key.fields], faults)

    with engine.scope() as scope:
        groups = Groups(engine)
        links = Links(tables, vertices, ids.entities, rules) if vertices and tables.of_links else None
        if vertices:
            _join_before_keys(tables, groups, vertices, links, ids, rules, faults)
        faults.stop_on_errors()
        rounds = KeyRounds(groups)
        _join_keys_and_links(groups, rounds, keys, links, families)
        matches, inputs = rounds.matches()
        scope.keep(matches, *inputs)
        refusals = union_all([*rounds.refused(matches), *(links.refused if links else ())])
        refused = scope.keep(engine.table("refusals", refusals)) if refusals else None
        retired = None
        if links and links.retired:
            retired = scope.keep(engine.table("retired_ids", f"SELECT vertex, successor FROM {links.retired}"))
        if groups.roots:
            scope.keep(groups.roots)
    return Clusters(
        groups.roots, matches, vertices, retired, refused if refused and has_rows(engine, refused) else None
    )


def _join_before_keys(
    tables: ClaimTables,
    groups: Groups,
    vertices: Relation,
    links: Links | None,
    ids: Ids,
    rules: Rules,
    faults: Findings,
) -> None:
    """Join what curation joins, give the groups their marks, and join retired ids to their successors."""
    if links:
        links.find_retired()
    retired = links.retired if links else None
    curated = CuratedIds(tables, vertices, retired, rules)
    curated.check(ids.entities, faults)
    faults.stop_on_errors()
    curated.join(groups)
    in_use = [f"ANTI JOIN {retired} USING (vertex)"] if retired else []
    of_prefixes = select(["vertex", "mark"], vertices, joins=in_use, where="mark IS NOT NULL")
    vetoes = [*curated.veto_marks(), *(links.veto_marks(groups) if links else ())]
    marks = tables.engine.table("marks", union_all([of_prefixes, *vetoes]))
    groups.marks = marks if has_rows(tables.engine, marks) else None
    if links:
        links.join_retired(groups)


def _join_keys_and_links(
    groups: Groups, rounds: KeyRounds, keys: Sequence[KeyLinks], links: Links | None, families: Mapping[str, str]
) -> None:
    """Apply the keys of each family of classes, then its links.

    A key with a reference waits for the keys and links of the class that it points at. Where they wait for each
    other, the key runs again until nothing changes.
    """
    unlinked = links.slots("same") if links else []
    pending, number = list(keys), 0
    while pending or unlinked:
        keyed, linked = {key.family for key in pending}, {families[entity_of(claims)] for claims in unlinked}
        ready = [key for key in pending if not key.awaited & (keyed | linked)]
        if links and not ready and (changed := linked - keyed):
            due = [claims for claims in unlinked if families[entity_of(claims)] in changed]
            links.join_ranks(groups, f"round_{number}", due)
            unlinked = [claims for claims in unlinked if claims not in due]
        else:
            ready = ready or pending
            changed = {key.family for key in ready} if rounds.join(f"round_{number}", ready) else set()
        pending = [key for key in keys if (key in pending and key not in ready) or key.awaited & changed]
        number += 1


def class_families(tables: ClaimTables, rules: Rules) -> dict[str, str]:
    """For each class, a name that it shares with all classes whose nodes may merge with its own."""
    keyed = [[tables.slots[member.slot].label for member in key.members] for key in rules.keys]
    entities = sorted({claims.label for claims in tables.of_nodes} | set(map(entity_of, tables.of_links)))
    lineages = [[ancestor.label for ancestor in rules.model.lineage(entity)] for entity in entities]
    families: dict[str, str] = {}
    for related in (*keyed, *lineages):
        names = {families.setdefault(label, label) for label in related}
        families = {label: min(names) if name in names else name for label, name in families.items()}
    return families
