"""Lay queries out as a person would write them, so that `build --show-sql` can be read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from biotope.sql.quoting import literal
from biotope.sql.relation import Relation

_LINE = 100
_QUOTED_OR_BREAK = re.compile(r"""'[^']*'|"[^"]*"|\n""")


def select(
    columns: Iterable[str],
    source: Relation | str,
    *,
    joins: Iterable[str] = (),
    where: str = "",
    group_by: str = "",
    having: str = "",
    order_by: str = "",
) -> str:
    """A SELECT with one clause on each line, and with one column on each line if they are long."""
    listed = list(columns)
    short = "SELECT " + ", ".join(listed)
    head = short if len(short) <= _LINE else "SELECT\n" + ",\n".join(f"  {column}" for column in listed)
    clauses = {"WHERE": where, "GROUP BY": group_by, "HAVING": having, "ORDER BY": order_by}
    return "\n".join([head, f"FROM {source}", *joins, *(f"{word} {text}" for word, text in clauses.items() if text)])


def with_steps(steps: Mapping[str, str], result: str) -> str:
    """`WITH name AS (query), ... result`. Each step may read those before it. None is stored, so all of them stream."""
    named = ",\n".join(f"{name} AS NOT MATERIALIZED (\n{_indented(query)}\n)" for name, query in steps.items())
    return f"WITH {named}\n{result}" if steps else result


def subquery(query: str) -> str:
    """A query in brackets and indented, ready to follow FROM or JOIN."""
    return f"(\n{_indented(query)}\n)"


def no_rows(**columns: str) -> str:
    """An empty query with these columns and SQL types."""
    return f"SELECT {', '.join(f'CAST(NULL AS {kind}) AS {name}' for name, kind in columns.items())} WHERE FALSE"


def constant_rows(rows: Sequence[Sequence[object]], **columns: str) -> str:
    """A query of a few rows that Python holds, with these columns and SQL types."""
    lists = (f"CAST({literal([row[n] for row in rows])} AS {kind}[])" for n, kind in enumerate(columns.values()))
    return "SELECT " + ", ".join(f"unnest({values}) AS {name}" for values, name in zip(lists, columns, strict=True))


def name_part(text: str) -> str:
    """A user's name in a form that is safe in the name of a step or a file: `HGNC genes.tsv` is `hgnc_genes_tsv`."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:60]


def _indented(query: str) -> str:
    """The query, two spaces further in. A line break in a quoted text or name is data, and stays as it is."""
    return "  " + _QUOTED_OR_BREAK.sub(lambda match: "\n  " if match[0] == "\n" else match[0], query)
