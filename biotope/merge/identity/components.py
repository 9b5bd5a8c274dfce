"""Connected components in SQL, in a number of rounds that grows with the logarithm of the graph's size."""

from __future__ import annotations

from biotope.engine.base import Engine


def components(engine: Engine, name: str, links: str) -> str | None:
    """Give each vertex of the `links` query (a, b) a `root` that its whole component shares. None if nothing links.

    Each round, every vertex takes the least of itself and its neighbours as its label, and vertices with one label
    contract into one. "Least" alternates between the numbers themselves, which ends a star in one round, and their
    hashes, which shrink a chain by a constant factor however its vertices are numbered.
    """
    rounds: list[str] = []
    edges = engine.table(f"{name}_links_0", f"SELECT a, b FROM ({links}) WHERE a <> b")
    while engine.row(f"{edges}_count", f"SELECT count(*) FROM {edges}")[0]:
        number = len(rounds)
        least = "least(a, min(b))"
        if number % 2:
            least = (
                f"CASE WHEN hash(a, {number}) < min(hash(b, {number})) THEN a ELSE arg_min(b, hash(b, {number})) END"
            )
        labels = engine.table(
            f"{name}_labels_{number}",
            f"SELECT a AS vertex, {least} AS root\n"
            f"FROM (SELECT a, b FROM {edges} UNION ALL SELECT b, a FROM {edges}) GROUP BY a",
        )
        contracted = engine.table(
            f"{name}_links_{number + 1}",
            f"SELECT DISTINCT least(x.root, y.root) AS a, greatest(x.root, y.root) AS b\n"
            f"FROM {edges} e JOIN {labels} x ON x.vertex = e.a JOIN {labels} y ON y.vertex = e.b\n"
            "WHERE x.root <> y.root",
        )
        engine.drop(edges)
        edges = contracted
        rounds.append(labels)
    engine.drop(edges)
    roots = rounds.pop() if rounds else None
    while roots and rounds:
        labels, later = rounds.pop(), roots
        roots = engine.table(f"{name}_roots_{len(rounds)}", relabelled(labels, later))
        engine.drop(labels, later)
    return roots


def relabelled(labels: str, later: str) -> str:
    """`labels`, after their roots were given roots of their own in `later`."""
    return f"SELECT x.vertex, coalesce(y.root, x.root) AS root FROM {labels} x LEFT JOIN {later} y ON y.vertex = x.root"
