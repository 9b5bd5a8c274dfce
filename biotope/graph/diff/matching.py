"""Match the nodes of two graphs by the ids that they hold.

Nearly all nodes match the node of the same id, and need no row here. The work is in the ids that moved, so it starts
from the aliases that the two graphs do not share.
"""

from __future__ import annotations

from dataclasses import dataclass

from biotope.core.errors import Finding, Place, counted
from biotope.graph.classes import all_nodes
from biotope.graph.store import Store, have_same_bytes
from biotope.model.catalog import ALIASES
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class Matching:
    """The nodes that share an id with a node of another name in the other graph."""

    pairs: Relation  # old, old_label, new, new_label, is_merged, is_split: each such node with all that it matches
    successors: Relation  # old, new: where the edges of an old node go. If it was split, they follow its own id
    moves: Relation  # id, old, new: the ids that a merge or a split took to another node

    @property
    def moved_ids(self) -> str:
        """A query of `old` and `new`, for the ids that stayed in the old graph and now give way to another."""
        return select(["old", "new"], self.successors, where="old <> new", order_by="old")


def match_nodes(old: Store, new: Store) -> Matching | None:
    """None if each node matches only the node of its own id, or none. Both stores are in one engine."""
    engine = new.engine
    if have_same_bytes(old.folder / ALIASES, new.folder / ALIASES):
        return None
    moved = select(
        ["id", "was.node AS old", "now.node AS new"],
        f"{old.aliases()} was",
        joins=[f"FULL JOIN {new.aliases()} now USING (id)"],
        where="was.node IS DISTINCT FROM now.node",
    )
    # An id that is no alias in one graph is a node's own id there, or is absent.
    crossed = select(["id", "coalesce(old, id) AS old", "coalesce(new, id) AS new"], "moved")
    candidates = engine.table("diff_moved_ids", with_steps({"moved": moved}, crossed))
    if not engine.rows("diff_has_moved_ids", f"SELECT 1 FROM {candidates} LIMIT 1"):
        return None
    pairs = engine.table("diff_pairs", _pairs(old, new, candidates))
    if not engine.rows("diff_has_pairs", f"SELECT 1 FROM {pairs} WHERE old <> new LIMIT 1"):
        return None
    holder = f"LEFT JOIN {new.aliases()} holder ON holder.id = old"
    successor = "coalesce(any_value(holder.node), min(new) FILTER (WHERE new = old), min(new)) AS new"
    successors = engine.table("diff_successors", select(["old", successor], pairs, joins=[holder], group_by="old"))
    is_regrouped = "old <> new AND (is_merged OR is_split)"
    moves = select(["id, old, new"], candidates, joins=[f"JOIN {pairs} USING (old, new)"], where=is_regrouped)
    return Matching(pairs, successors, engine.view("diff_moves", moves))


def warn_of_moved_ids(old: Store, new: Store, old_name: str) -> list[Finding]:
    """Warn if ids that stayed in the old graph give way to others: whoever has stored them must follow."""
    if not (matching := match_nodes(old, new)):
        return []
    query = select(["count(*)", "min(old)", "arg_min(new, old)"], subquery(matching.moved_ids))
    count, was, now = new.engine.row("diff_first_moved_id", query)
    message = (
        f"{counted(count, 'id')} that stayed in {old_name} no longer {'does' if count == 1 else 'do'}, such as"
        f" {was!r:.80}, whose node is now {now!r:.80}. `biotope diff OLD NEW --out DIR` lists them in ids.csv."
    )
    facts = {"count": count, "example": {"old": was, "new": now}}
    return [Finding(message, Place(), "warning", code="ids_changed", facts=facts)] if count else []


def _pairs(old: Store, new: Store, candidates: Relation) -> str:
    """The candidates whose two sides are nodes. An id among them that is a node in both graphs pairs those as well."""
    unmoved = (f"SELECT {side} AS old, {side} AS new FROM {candidates}" for side in ("old", "new"))
    both = union_all([f"SELECT old, new FROM {candidates}", *unmoved])
    steps = {"candidates": select(["DISTINCT old, new"], subquery(both)), "was": all_nodes(old), "now": all_nodes(new)}
    columns = [
        "old, was.label AS old_label, new, now.label AS new_label",
        "count(*) OVER (PARTITION BY new) > 1 AS is_merged",
        "count(*) OVER (PARTITION BY old) > 1 AS is_split",
    ]
    return with_steps(
        steps, select(columns, "candidates", joins=["JOIN was ON was.id = old", "JOIN now ON now.id = new"])
    )
