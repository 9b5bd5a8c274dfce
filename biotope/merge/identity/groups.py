"""Join groups of ids along one rank of links, by the rule that what is contested joins no one.

A *mark* is what no node may hold twice: a unique prefix, or a veto, which only its own ids hold. Each step works on
all of a rank's links at once, so the order of rows cannot matter:

1. Refuse a link between two groups that hold the same mark.
2. If a group is linked to several groups that hold one mark, refuse all of those links.
3. If a connected component of the remaining links would still hold a mark twice, refuse its links.

The steps run on the pairs of groups that three or more distinct links support, then two, then one.
"""

from __future__ import annotations

from biotope.engine.base import Engine
from biotope.merge.identity.components import components, with_later_roots
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import union_all
from biotope.sql.relation import Relation

CLASH, CONTESTED, CONTESTED_CHAIN = 1, 2, 3  # the step that refused a link
_SUPPORTS = (3, 2, 1)


def has_rows(engine: Engine, relation: Relation) -> bool:
    return bool(engine.row(f"{relation.name}_count", f"SELECT count(*) FROM {relation}")[0])


class Groups:
    """The vertices that have been joined so far. Its tables belong to the scope that is open when they are made."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.roots: Relation | None = None  # vertex, root: only the vertices that joined another
        self.marks: Relation | None = None  # vertex, mark

    def join(self, name: str, links: str) -> bool:
        """Join along a query of `a` and `b`, whatever the marks. Returns whether any two groups became one."""
        if self.roots:
            ends = ["coalesce(of_a.root, a) AS a", "coalesce(of_b.root, b) AS b"]
            links = with_steps({"links": links}, select(ends, "links", joins=self._roots_of_ends()))
        joined = components(self.engine, name, links)
        if joined:
            self._adopt(name, joined)
        return bool(joined)

    def join_uncontested(self, name: str, links: str) -> Relation | None:
        """Join along one rank's query of `a` and `b`, by the rule.

        Returns the refused rows, if any, with their `step`, the `mark`, and two vertices that hold it: `held` and
        `rival`. A link that one pass refuses is tried again in the next, so the last pass has the say.
        """
        engine, pairs, best_support, refused_links = self.engine, None, 0, None
        if not self.marks:
            self.join(name, links)
            return None
        for support in _SUPPORTS:
            step = f"{name}_support_{support}"
            if not pairs:
                pairs = engine.table(f"{step}_pairs", self._pairs(links))
                best_support = engine.row(f"{step}_best", f"SELECT max(support) FROM {pairs}")[0] or 0
            if best_support < support:
                continue
            with engine.scope() as scope:
                joined, refused = self._three_steps(step, select(["a", "b"], pairs, where=f"support >= {support}"))
                if refused and support == 1:
                    refused_links = scope.keep(engine.table(f"{name}_refused", self._links_of(links, refused)))
                if joined:
                    scope.keep(joined)
            if joined:
                self._adopt(step, joined)
                engine.drop(pairs)
                pairs = None
        if pairs:
            engine.drop(pairs)
        return refused_links

    def forget(self, name: str, condition: str) -> None:
        """Take the vertices that meet a condition out of their groups."""
        if not (earlier := self.roots):
            return
        steps = {"kept": select(["*"], earlier, where=f"NOT ({condition})")}
        steps["groups"] = select(["root", "min(vertex) AS least"], "kept", group_by="root", having="count(*) > 1")
        query = select(["vertex", "least AS root"], "kept", joins=["JOIN groups USING (root)"])
        roots = self.engine.table(name, with_steps(steps, query))
        self.engine.drop(earlier)
        self.roots = roots if has_rows(self.engine, roots) else None

    def count_joins(self, name: str) -> int:
        """How many times two groups have become one."""
        return (
            self.engine.row(name, f"SELECT count(*) - count(DISTINCT root) FROM {self.roots}")[0] if self.roots else 0
        )

    def between(self, links: str) -> str:
        """The rows of a query of `a` and `b`, with the groups of the two as `low` and `high`."""
        a, b = (f"coalesce(of_{end}.root, {end})" if self.roots else end for end in "ab")
        columns = ["link.*", f"least({a}, {b}) AS low", f"greatest({a}, {b}) AS high"]
        return select(columns, f"{subquery(links)} link", joins=self._roots_of_ends())

    def _roots_of_ends(self) -> list[str]:
        return [f"LEFT JOIN {self.roots} of_{end} ON of_{end}.vertex = {end}" for end in "ab" if self.roots]

    def _adopt(self, name: str, joined: Relation) -> None:
        """Take over the roots that `joined` gives to groups."""
        earlier, self.roots = self.roots, joined
        if earlier:
            newcomers = select(["vertex", "root"], joined, joins=[f"ANTI JOIN {earlier} USING (vertex)"])
            all_roots = union_all([with_later_roots(earlier, joined), newcomers])
            self.roots = self.engine.table(f"{name}_all_roots", all_roots)
            self.engine.drop(earlier, joined)

    def _pairs(self, links: str) -> str:
        """The linked pairs of groups, and how many links `support` each. A link counts once, however it is given."""
        distinct = select(["DISTINCT least(a, b) AS a", "greatest(a, b) AS b"], subquery(links), where="a <> b")
        if not self.roots:
            return select(["a", "b", "CAST(1 AS BIGINT) AS support"], subquery(distinct))
        columns = ["low AS a", "high AS b", "count(*) AS support"]
        return select(columns, subquery(self.between(distinct)), where="low <> high", group_by="low, high")

    def _links_of(self, links: str, refused: Relation) -> str:
        return select(
            ["linked.* EXCLUDE (low, high)", "step", "mark", "held", "rival"],
            f"{subquery(self.between(links))} linked",
            joins=[f"JOIN {refused} pair ON pair.a = low AND pair.b = high"],
        )

    def _three_steps(self, name: str, pairs: str) -> tuple[Relation | None, Relation | None]:
        """The roots that a query of pairs gives to groups, and the pairs that were refused."""
        engine, marks = self.engine, self._marks_of_groups(name)
        refused = []
        for step, refusals in ((CLASH, _clashes), (CONTESTED, _contested)):
            found = engine.table(f"{name}_step_{step}", _one_per_pair(step, refusals(pairs, marks)))
            if has_rows(engine, found):
                refused.append(found)
                pairs = select(["a", "b"], f"{subquery(pairs)} pair", joins=[f"ANTI JOIN {found} USING (a, b)"])
        if joined := components(engine, name, pairs):
            overfull = engine.table(f"{name}_overfull", _overfull(joined, marks))
            if has_rows(engine, overfull):
                joins = [f"JOIN {joined} ON vertex = a", f"JOIN {overfull} USING (root)"]
                columns = ["a", "b", f"{CONTESTED_CHAIN} AS step", "mark", "held", "rival"]
                refused.append(engine.table(f"{name}_step_3", select(columns, f"{subquery(pairs)} pair", joins=joins)))
                sound = select(["vertex", "root"], joined, joins=[f"ANTI JOIN {overfull} USING (root)"])
                joined = engine.table(f"{name}_sound_roots", sound)
                joined = joined if has_rows(engine, joined) else None
        all_refused = union_all(f"SELECT * FROM {table}" for table in refused)
        return joined, engine.view(f"{name}_refused_pairs", all_refused) if refused else None

    def _marks_of_groups(self, name: str) -> Relation:
        """Each `mark` of each group, its `owner`, with the vertex that is its `holder`."""
        if not self.roots:
            return self.engine.view(
                f"{name}_marks", f"SELECT vertex AS owner, mark, vertex AS holder FROM {self.marks}"
            )
        columns = ["coalesce(root, vertex) AS owner", "mark", "vertex AS holder"]
        query = select(columns, str(self.marks), joins=[f"LEFT JOIN {self.roots} USING (vertex)"])
        return self.engine.table(f"{name}_marks", query)


def _clashes(pairs: str, marks: Relation) -> str:
    return select(
        ["a", "b", "of_a.mark", "of_a.holder AS held", "of_b.holder AS rival"],
        f"{subquery(pairs)} pair",
        joins=[
            f"JOIN {marks} of_a ON of_a.owner = a",
            f"JOIN {marks} of_b ON of_b.owner = b AND of_b.mark = of_a.mark",
        ],
    )


def _contested(pairs: str, marks: Relation) -> str:
    reached = union_all(
        select(["a", "b", f"{own} AS centre", "mark", "holder"], "pairs", joins=[f"JOIN {marks} ON owner = {other}"])
        for own, other in ("ab", "ba")
    )
    holders = ["centre", "mark", "min(holder) AS first_holder", "max(holder) AS last_holder"]
    steps = {
        "pairs": pairs,
        "reached": reached,
        "contested": select(holders, "reached", group_by="centre, mark", having="count(*) > 1"),
    }
    rival = "CASE WHEN holder = first_holder THEN last_holder ELSE first_holder END AS rival"
    columns = ["a", "b", "mark", "holder AS held", rival]
    return with_steps(steps, select(columns, "reached", joins=["JOIN contested USING (centre, mark)"]))


def _overfull(joined: Relation, marks: Relation) -> str:
    """The components that hold a mark twice, each with one such mark."""
    twice = select(
        ["root", "mark", "min(holder) AS held", "max(holder) AS rival"],
        marks,
        joins=[f"JOIN {joined} ON vertex = owner"],
        group_by="root, mark",
        having="count(*) > 1",
    )
    return select(["root", *_FIRST_MARK], subquery(twice), group_by="root")


def _one_per_pair(step: int, refusals: str) -> str:
    return select(["a", "b", f"{step} AS step", *_FIRST_MARK], subquery(refusals), group_by="a, b")


_FIRST_MARK = ("min(mark) AS mark", "arg_min(held, mark) AS held", "arg_min(rival, mark) AS rival")
