"""The transitive closure of some edges, in bounded memory."""

from __future__ import annotations

from biotope.engine.duckdb import DuckDB
from biotope.sql.query import select
from biotope.sql.relation import Relation

_BATCH_PAIRS = 4_000_000  # the search keeps a batch's pairs in memory


def closure(engine: DuckDB, name: str, edges: str, max_pairs: int) -> Relation | None:
    """`source` and `target` of every pair of different nodes that a path joins; None if they exceed `max_pairs`.

    `edges` is a query of `source` and `target`. The paths are followed from a batch of nodes at a time. Nodes are
    numbered by a hash, so that the batches so far tell how many pairs the next will give.
    """
    with engine.scope() as scope:
        given = engine.view(f"{name}_given", edges)
        ids = f"(SELECT source AS id FROM {given} UNION SELECT target FROM {given})"
        number = "CAST(row_number() OVER (ORDER BY hash(id), id) - 1 AS INTEGER) AS number"
        nodes = engine.table(f"{name}_nodes", select(["id", number], ids))
        joins = [f"JOIN {nodes} AS {end}_node ON {end}_node.id = edge.{end}" for end in ("source", "target")]
        numbered = ["DISTINCT source_node.number AS source", "target_node.number AS target"]
        steps = engine.table(f"{name}_steps", select(numbered, f"{given} AS edge", joins=joins))
        pairs = engine.table(f"{name}_pairs", select(["source", "target"], steps, where="FALSE"))
        (node_count,) = engine.row(f"{name}_node_count", f"SELECT count(*) FROM {nodes}")
        done, pair_count, batch = 0, 0, _BATCH_PAIRS // max(node_count, 1)
        while done < node_count:
            first, done = done, done + max(batch, 1)
            pair_count += engine.run(f"{name}_paths", f"INSERT INTO {pairs}\n{_paths(steps, first, done)}")[0][0]
            if pair_count > max_pairs:
                return None
            batch = min(8 * done, _BATCH_PAIRS * done // max(pair_count, 1))
        joins = [f"JOIN {nodes} AS {end}_node ON {end}_node.number = pair.{end}" for end in ("source", "target")]
        named = select(["source_node.id AS source", "target_node.id AS target"], f"{pairs} AS pair", joins=joins)
        return scope.keep(engine.view(name, named), pairs, nodes)


def _paths(steps: Relation, first: int, end: int) -> str:
    """The pairs that begin at the nodes numbered from `first` up to `end`. UNION drops repeats, which ends a cycle."""
    return f"""WITH RECURSIVE reached AS (
  SELECT source, target FROM {steps} WHERE source >= {first} AND source < {end}
  UNION
  SELECT reached.source, step.target FROM reached JOIN {steps} AS step ON step.source = reached.target
)
SELECT source, target FROM reached WHERE source <> target"""
