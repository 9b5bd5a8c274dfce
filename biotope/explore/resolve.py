"""Turn a list of names or ids into nodes.

A name matches whole terms only. Its strongest kind of match decides, and within that kind the exact spelling goes
before another letter case. If that leaves several nodes, the name is ambiguous, and none is picked.
"""

from __future__ import annotations

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from biotope.core.errors import BiotopeError, UsageError, nearest
from biotope.explore.nodes import Node, named_nodes
from biotope.explore.terms import folded
from biotope.graph.store import Store
from biotope.model.prefixes import PrefixMap
from biotope.sql.query import constant_rows, select, subquery, with_steps
from biotope.sql.quoting import literal

MOST_CANDIDATES = 20
_SEPARATORS = "\t,;"


@dataclass(frozen=True)
class Candidate(Node):
    field: str  # what matched, such as `symbol` or `other id`


@dataclass(frozen=True)
class Resolution:
    input: str
    status: Literal["resolved", "ambiguous", "unknown"]
    id: str | None  # of the node, if there is exactly one
    count: int
    candidates: list[Candidate]  # the first MOST_CANDIDATES


@dataclass(frozen=True)
class Resolutions:
    resolved: int
    ambiguous: int
    unknown: int
    results: list[Resolution]  # one for each distinct name, in the list's order

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(each.id for each in self.results if each.id is not None))


def resolve(store: Store, terms: str, text: str, label: str | None = None, column: str | None = None) -> Resolutions:
    """Resolve a name on each line, one line of names, or the `column` of a table. `terms` is the query of terms."""
    if label and label not in (known := [node.label for node in store.catalog.nodes]):
        message = f"the graph has no node label '{label}'. {nearest(label, known)}"
        raise UsageError(message, code="unknown_label", label=label, known=known)
    lines = _cleaned(_cells(text, column) if column else text.splitlines())
    results = _resolve_names(store, terms, lines, label)
    if not column and not any(each.count for each in results):
        if len(lines) == 1:  # only now, since one name may hold commas and spaces
            separator = next((mark for mark in _SEPARATORS if mark in lines[0]), None)
            results = _resolve_names(store, terms, _cleaned(lines[0].split(separator)), label)
        elif any(2 * sum(mark in line for line in lines) > len(lines) for mark in _SEPARATORS):
            raise BiotopeError(
                "the list looks like a table. Give one name on each line or, on the command line, pass --column.",
                code="list_is_a_table",
                first_line=lines[0],
            )
    statuses = [each.status for each in results]
    return Resolutions(statuses.count("resolved"), statuses.count("ambiguous"), statuses.count("unknown"), results)


def _cleaned(names: Sequence[str]) -> list[str]:
    """The distinct names, without the space, quotes and separators around them."""
    bare = (name.strip().strip(_SEPARATORS + "\ufeff ") for name in names)
    unquoted = (name[1:-1].strip() if name[:1] in ('"', "'") and name[0] == name[-1] else name for name in bare)
    return list(dict.fromkeys(filter(None, unquoted)))


def _cells(text: str, column: str) -> list[str]:
    """The cells below the first one that holds the column's name."""
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        for row in rows:
            if column.casefold() in (names := [cell.strip().casefold() for cell in row]):
                position = names.index(column.casefold())
                return [cell for below in rows for cell in below[position : position + 1]]
    headers = _cleaned([cell for line in text.splitlines()[:3] for cell in re.split(f"[{_SEPARATORS}]", line)])
    message = f"the table has no column '{column}'. {nearest(column, headers)}"
    raise UsageError(message, code="unknown_field", field=column, known=headers)


def _resolve_names(store: Store, terms: str, names: list[str], label: str | None) -> list[Resolution]:
    engine = store.engine
    with engine.scope():
        prefixes = PrefixMap(store.catalog.prefixes)
        pairs = [[name, spelled] for name in names for spelled in {name, prefixes.respelled(name)}]
        listed = subquery(constant_rows(pairs, input="VARCHAR", spelled="VARCHAR"))
        given = engine.table("given_names", select(["input", f"{folded('spelled')} AS term"], listed))
        steps = {
            "matches": select(
                ["input", "node", "field", "2 * rank + CAST(text <> input AS INTEGER) AS weakness"],
                subquery(terms),
                joins=[f"JOIN {given} USING (term)"],
                where=f"label = {literal(label)}" if label else "",
            )
            + "\nQUALIFY weakness = min(weakness) OVER (PARTITION BY input)",
        }
        of_name = ["input", "node AS id", "min(field) AS field", "count(*) OVER (PARTITION BY input) AS count"]
        firsts = f"QUALIFY row_number() OVER (PARTITION BY input ORDER BY node) <= {MOST_CANDIDATES}"
        best = engine.table(
            "candidates", with_steps(steps, f"{select(of_name, 'matches', group_by='input, node')}\n{firsts}")
        )
        named = select(
            ["input, count, id, label, name, field"],
            best,
            joins=[f"JOIN {named_nodes(store)} USING (id)"],
            order_by="id",
        )
        rows = engine.rows("named_candidates", named)
    counts, candidates = {row[0]: row[1] for row in rows}, defaultdict(list)
    for name, _, *node in rows:
        candidates[name].append(Candidate(*node))
    return [_resolution(name, counts.get(name, 0), candidates[name]) for name in names]


def _resolution(name: str, count: int, candidates: list[Candidate]) -> Resolution:
    if count == 1:
        return Resolution(name, "resolved", candidates[0].id, count, candidates)
    return Resolution(name, "ambiguous" if count else "unknown", None, count, candidates)
