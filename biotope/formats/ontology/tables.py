"""Make an ontology's two tables, of terms and of edges, from its statements.

A statement is a line number, a subject, a field, a value and a detail. Ids are CURIEs. The fields are:

- `term`: the subject is a term.
- A column of the terms. Of several values for a column that holds one, that with the least detail is chosen.
- `edge`: the value is the relation, and the detail is the object.
- `annotation`: the same, but an edge only if the relation `is_metadata_tag`, as it then is in OBO.
- `name`, `shorthand`, `is_metadata_tag` and `relation_id` describe a relation, if that is the subject.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from biotope.core.errors import counted
from biotope.engine.duckdb import DuckDB
from biotope.formats.base import TableSpec
from biotope.formats.file import DataFile
from biotope.formats.ontology.vocabulary import OWL, SCOPES
from biotope.formats.parse_cache import LINE, Parsed
from biotope.formats.spool import TextSpool
from biotope.sql.query import select
from biotope.sql.quoting import literal

Statement: TypeAlias = tuple[int | None, str, str, str | None, str | None]

IS_A = "rdfs:subClassOf"
TERMS = TableSpec("terms", key=("id",))
EDGES = TableSpec("edges", references={"subject": ("terms", "id"), "object": ("terms", "id")})

_SINGLE = ("name", "definition", "namespace")
_SYNONYMS = tuple(f"{scope}_synonyms" for scope in SCOPES)
_LISTS = (*_SYNONYMS, "xrefs", "alt_ids", "replaced_by", "subsets")
_IS_TRUE = "lower(value) IN ('true', '1')"


def statement_spool(engine: DuckDB) -> TextSpool:
    return TextSpool(engine.scratch / "statements.csv", ("subject", "field", "value", "detail"))


def ontology_tables(engine: DuckDB, file: DataFile, statements: TextSpool) -> Iterator[Parsed]:
    """The terms and the edges, in the order of the file. Lists are sorted, since RDF gives them no order."""
    engine.table(
        "statements",
        f"SELECT DISTINCT ON (subject, field, value, detail) *\nFROM ({statements.query})\nORDER BY position",
    )
    yield TERMS, store_in_order(engine, "terms", _terms())
    yield EDGES, store_in_order(engine, "edges", _edges())
    for field, count, example in engine.rows("repeated", _repeated()):
        message = (
            f"more than one {field} in {counted(count, 'term')}, such as {example}. The first by alphabet is read."
        )
        yield file.warning(message, code="several_values", field=field, count=count, example=example)


def store_in_order(engine: DuckDB, name: str, query: str) -> Path:
    """Write rows that have a `position` and a `line`. They are numbered by line if each has a line of its own."""
    rows, path = engine.table(name, query), engine.scratch / f"{name}.parquet"
    (has_lines,) = engine.row(f"{name}_lines", select(["count(DISTINCT line) = count(*)"], rows))
    columns = ["* EXCLUDE (position, line)", *[f"line AS {LINE}"] * has_lines]
    engine.store(name, select(columns, rows, order_by="position"), path)
    engine.drop(rows)
    return path


def _chosen(field: str) -> str:
    return f"min((coalesce(detail, ''), value)) FILTER (field = '{field}' AND value IS NOT NULL)[2]"


def _listed(*fields: str) -> str:
    return f"list_sort(list(value) FILTER (field IN ({', '.join(map(literal, fields))}) AND value IS NOT NULL))"


def _terms() -> str:
    columns = [
        *(f"min({column}) FILTER (field = 'term') AS {column}" for column in ("position", "line")),
        "subject AS id",
        *(f"{_chosen(field)} AS {field}" for field in _SINGLE),
        f"count(*) FILTER (field = 'is_obsolete' AND {_IS_TRUE}) > 0 AS is_obsolete",
        f"{_listed(*_SYNONYMS)} AS synonyms",
        *(f"{_listed(field)} AS {field}" for field in _LISTS),
    ]
    is_term = f"bool_or(field = 'term') AND subject NOT IN ('{OWL}Thing', '{OWL}Nothing')"
    return select(columns, "statements", group_by="subject", having=is_term)


def _edges() -> str:
    relations = select(
        [
            "subject AS id",
            f"coalesce({_chosen('name')}, {_chosen('shorthand')}) AS name",
            f"{_chosen('relation_id')} AS full_id",
            f"bool_or(field = 'is_metadata_tag' AND {_IS_TRUE}) AS is_metadata_tag",
        ],
        "statements",
        where="subject IN (SELECT value FROM statements WHERE field IN ('edge', 'annotation'))",
        group_by="subject",
    )
    name = r"regexp_replace(coalesce(relations.name, value), '\s+', '_', 'g')"
    columns = [
        "min(position) AS position",
        "min(line) AS line",
        "subject",
        f"CASE WHEN value = '{IS_A}' THEN 'is_a' ELSE {name} END AS predicate",
        "coalesce(relations.full_id, value) AS predicate_id",
        "detail AS object",
    ]
    return select(
        columns,
        "statements",
        joins=[f"LEFT JOIN ({relations}) AS relations ON relations.id = value"],
        where=f"(field = 'edge' OR field = 'annotation' AND is_metadata_tag) AND detail <> '{OWL}Thing'",
        group_by="ALL",
    )


def _repeated() -> str:
    """For each column that holds one value, the terms that have several of one rank and language."""
    is_single = f"field IN {_SINGLE} AND subject IN (SELECT subject FROM statements WHERE field = 'term')"
    groups = select(
        ["subject", "field"],
        "statements",
        where=is_single,
        group_by="subject, field, detail",
        having="count(value) > 1",
    )
    return select(
        ["field", "count(DISTINCT subject)", "min(subject)"], f"({groups})", group_by="field", order_by="field"
    )
