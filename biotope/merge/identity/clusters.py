"""Join linked ids into clusters. Keys propose the links, and `join_links` is the one place that applies them."""

from __future__ import annotations

from dataclasses import dataclass

from biotope.core.errors import Findings
from biotope.engine.base import Engine
from biotope.merge.identity.components import components, with_later_roots
from biotope.merge.identity.ids import Ids
from biotope.merge.identity.key_links import KeyLinks
from biotope.model.claim_tables import ClaimTables
from biotope.rules.keys import check_key_types
from biotope.rules.read import Rules
from biotope.sql.query import no_rows, select, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class Clusters:
    roots: Relation | None  # vertex, root: only the vertices that joined another. None if there are none.
    matches: Relation  # claim, vertex, key (an index into the rules' keys), key_value_id


def cluster_ids(tables: ClaimTables, ids: Ids, rules: Rules) -> Clusters:
    """Apply the keys until nothing changes. A key with a reference waits for the keys of the class it points at."""
    engine, families, faults = tables.engine, class_families(tables, rules), Findings()
    keys = [KeyLinks(tables, ids, families, number, key) for number, key in enumerate(rules.keys)]
    for links in keys:
        check_key_types(links.key.name, links.key.places[0], [field.mapped for field in links.fields], faults)
    faults.stop_on_errors()

    roots, pending, round_number = None, keys, 0
    matches: dict[int, Relation] = {}
    with engine.scope() as scope:
        while pending:
            ready = [key for key in pending if not key.waits_for(pending)] or pending
            matches |= {key.number: scope.keep(key.match(roots)) for key in ready}
            pairs = union_all(f"SELECT vertex AS a, link_to AS b FROM {matches[key.number]}" for key in ready)
            joined = join_links(engine, f"round_{round_number}", pairs, roots)
            pending = [
                key for key in keys if (key in pending and key not in ready) or (joined and key.waits_for(ready))
            ]
            roots, round_number = joined or roots, round_number + 1
        if roots:
            scope.keep(roots)
    of_keys = union_all(f"SELECT claim, vertex, {n} AS key, key_value_id FROM {matches[n]}" for n in sorted(matches))
    empty = no_rows(claim="BIGINT", vertex="BIGINT", key="INTEGER", key_value_id="BIGINT")
    return Clusters(roots, engine.view("key_matches", of_keys or empty))


def join_links(engine: Engine, name: str, links: str, roots: Relation | None) -> Relation | None:
    """Join the clusters of `roots` along the `links` query (a, b), and return the roots that replace them.

    None if no link joins two clusters; then `roots` still holds.
    """
    if not roots:
        return components(engine, name, links)
    between_clusters = select(
        ["coalesce(of_a.root, a) AS a", "coalesce(of_b.root, b) AS b"],
        "links",
        joins=[f"LEFT JOIN {roots} of_{end} ON of_{end}.vertex = {end}" for end in "ab"],
    )
    joined = components(engine, name, with_steps({"links": links}, between_clusters))
    if not joined:
        return None
    newcomers = select(["vertex", "root"], joined, joins=[f"ANTI JOIN {roots} USING (vertex)"])
    all_roots = engine.table(f"{name}_all_roots", union_all([with_later_roots(roots, joined), newcomers]))
    engine.drop(roots, joined)
    return all_roots


def class_families(tables: ClaimTables, rules: Rules) -> dict[str, str]:
    """For each class, a name that it shares with all classes whose nodes may merge with its own."""
    keyed = [[tables.slots[member.slot].label for member in key.members] for key in rules.keys]
    entities = sorted({claims.label for claims in tables.of_nodes})
    lineages = [[ancestor.label for ancestor in rules.model.lineage(entity)] for entity in entities]
    families: dict[str, str] = {}
    for related in (*keyed, *lineages):
        names = {families.setdefault(label, label) for label in related}
        families = {label: min(names) if name in names else name for label, name in families.items()}
    return families
