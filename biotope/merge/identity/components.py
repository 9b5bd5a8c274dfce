"""Connected components in SQL, in a number of rounds that grows with the logarithm of the graph's size."""

from __future__ import annotations

from biotope.engine.base import Engine
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation


def components(engine: Engine, name: str, links: str) -> Relation | None:
    """Give each `vertex` of the `links` query (a, b) a `root` that its whole component shares. None if nothing links.

    Each round, every vertex takes the least of itself and its neighbours as its label, and vertices with one label
    contract into one. "Least" alternates between the numbers themselves, which ends a star in one round, and their
    hashes, which shrink a chain by a constant factor however its vertices are numbered.
    """
    rounds: list[Relation] = []
    left = engine.table(f"{name}_links_0", select(["a", "b"], subquery(links), where="a <> b"))
    while engine.row(f"{left.name}_count", f"SELECT count(*) FROM {left}")[0]:
        number = len(rounds)
        labels = engine.table(f"{name}_labels_{number}", _least_neighbours(left, number))
        previous, left = left, engine.table(f"{name}_links_{number + 1}", _contracted(left, labels))
        engine.drop(previous)
        rounds.append(labels)
    engine.drop(left)
    roots = rounds.pop() if rounds else None
    while roots and rounds:
        labels, later = rounds.pop(), roots
        roots = engine.table(f"{name}_roots_{len(rounds)}", with_later_roots(labels, later))
        engine.drop(labels, later)
    return roots


def _least_neighbours(links: Relation, round_number: int) -> str:
    least = "least(a, min(b))"
    if round_number % 2:
        own, other = f"hash(a, {round_number})", f"hash(b, {round_number})"
        least = f"CASE WHEN {own} < min({other}) THEN a ELSE arg_min(b, {other}) END"
    both_ways = union_all([f"SELECT a, b FROM {links}", f"SELECT b, a FROM {links}"])
    return with_steps({"both_ways": both_ways}, select(["a AS vertex", f"{least} AS root"], "both_ways", group_by="a"))


def _contracted(links: Relation, labels: Relation) -> str:
    return (
        "SELECT DISTINCT least(of_a.root, of_b.root) AS a, greatest(of_a.root, of_b.root) AS b\n"
        f"FROM {links} link\n"
        f"JOIN {labels} of_a ON of_a.vertex = link.a\n"
        f"JOIN {labels} of_b ON of_b.vertex = link.b\n"
        "WHERE of_a.root <> of_b.root"
    )


def with_later_roots(earlier: Relation, later: Relation) -> str:
    """The vertices of `earlier`, each with the root that its own root got in `later`."""
    return select(
        ["earlier.vertex", "coalesce(later.root, earlier.root) AS root"],
        f"{earlier} earlier",
        joins=[f"LEFT JOIN {later} later ON later.vertex = earlier.root"],
    )
