"""Join ids along the matches of keys, a round at a time, and remember which matches held."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.merge.identity.groups import Groups
from biotope.merge.identity.key_links import KeyLinks
from biotope.merge.identity.refusals import refused_by_rule
from biotope.sql.query import no_rows, select, subquery, with_steps
from biotope.sql.quoting import one_of, union_all
from biotope.sql.relation import Relation

_VALUE = "key, key_value_id"


class KeyRounds:
    """A key with a reference may run in several rounds. What an earlier round joined stays."""

    def __init__(self, groups: Groups) -> None:
        self._groups, self._engine = groups, groups.engine
        self._matches: dict[int, Relation] = {}  # by key, from its last round
        self._accepted: list[Relation] = []  # by round, where the rule applies
        self._refused: dict[int, Relation | None] = {}  # by key, from its last round

    def join(self, name: str, keys: Sequence[KeyLinks]) -> bool:
        """Run the keys as one rank. Returns whether any two groups became one."""
        groups = self._groups
        self._matches |= {key.number: key.match(groups.roots) for key in keys}
        if not groups.marks:
            pairs = (f"SELECT vertex AS a, link_to AS b FROM {self._matches[key.number]}" for key in keys)
            return groups.join(name, union_all(pairs))
        before = groups.count_joins(f"{name}_joins_before")
        matches = self._latest([key.number for key in keys])
        links = self._engine.table(f"{name}_links", _links_to_values(matches))
        refused = groups.join_uncontested(name, f"SELECT * FROM {links}")
        groups.forget(f"{name}_without_values", "vertex < 0")
        self._accepted.append(self._engine.table(f"{name}_accepted", _accepted(links, refused)))
        if refused:
            refused = self._engine.table(f"{name}_all_refused", _not_accepted(links, refused, self._accepted[-1]))
        self._refused |= dict.fromkeys((key.number for key in keys), refused)
        return groups.count_joins(f"{name}_joins") > before

    def _latest(self, numbers: Sequence[int]) -> str:
        return union_all(f"SELECT claim, vertex, {n} AS key, key_value_id FROM {self._matches[n]}" for n in numbers)

    def matches(self) -> tuple[Relation, list[Relation]]:
        """The matches that joined ids, as in `Clusters.matches`, and the tables that this view reads."""
        if not self._accepted:
            empty = no_rows(claim="BIGINT", vertex="BIGINT", key="INTEGER", key_value_id="BIGINT")
            query = self._latest(sorted(self._matches)) or empty
            return self._engine.view("key_matches", query), list(self._matches.values())
        rounds = [
            select(["*"], table, joins=[f"ANTI JOIN {later} USING (claim, key)" for later in self._accepted[number:]])
            for number, table in enumerate(self._accepted, 1)
        ]
        return self._engine.view("key_matches", union_all(rounds)), self._accepted

    def refused(self, matches: Relation) -> list[str]:
        """Queries in the shape of `refusals`, of the matches that no round accepted."""
        queries = []
        for table in filter(None, dict.fromkeys(self._refused.values())):
            is_last = one_of("key", (key for key, last in self._refused.items() if last is table))
            own = select(["*"], table, joins=[f"ANTI JOIN {matches} USING (claim, key)"], where=is_last)
            queries.append(refused_by_rule(subquery(own), "key"))
        return queries


def _links_to_values(matches: str) -> str:
    """Each match as a link from its id, `a`, to its value, `b`, which is a vertex with a negative number."""
    number = f"-1 - row_number() OVER (ORDER BY {_VALUE}) AS b"
    steps = {"matches": matches, "key_values": select([_VALUE, number], "matches", group_by=_VALUE)}
    columns = ["claim", _VALUE, "vertex AS a", "b"]
    return with_steps(steps, select(columns, "matches", joins=[f"JOIN key_values USING ({_VALUE})"]))


def _accepted(links: Relation, refused: Relation | None) -> str:
    """The matches that are left, where a value still has two ids. A value is numbered anew by its first claim."""
    steps = {"left_over": select(["*"], links, joins=[f"ANTI JOIN {refused} USING (a, b)"] if refused else [])}
    steps["shared"] = select(["b", "min(claim) AS first_claim"], "left_over", group_by="b", having="min(a) <> max(a)")
    columns = ["claim", "a AS vertex", "key", "first_claim AS key_value_id"]
    return with_steps(steps, select(columns, "left_over", joins=["JOIN shared USING (b)"]))


def _not_accepted(links: Relation, refused: Relation, accepted: Relation) -> str:
    """The refused matches, and those that they left alone with their value, which share their reason."""
    causes = [f"arg_min({column}, claim) AS {column}" for column in ("step", "mark", "held", "rival")]
    joins = [f"ANTI JOIN {refused} USING (a, b)", f"ANTI JOIN {accepted} USING (claim, key)"]
    steps = {"causes": select(["b", *causes], refused, group_by="b"), "alone": select(["*"], links, joins=joins)}
    columns = ["claim", "key", "a", "b", "step", "mark", "held", "rival"]
    both = [select(columns, refused), select(columns, "alone", joins=["JOIN causes USING (b)"])]
    return with_steps(steps, union_all(both))
