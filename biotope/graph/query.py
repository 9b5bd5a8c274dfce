"""Run a user's SQL over the stored graph, so that it can neither write nor read anything else.

Two guards stand apart: the statement's tree may hold only queries and pure table functions, and the engine may open
only the graph's own tables. DuckDB's kind of statement is no guard, as a SELECT can hold a COPY in its WITH.
"""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import duckdb

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.engine.failures import failure
from biotope.graph.provenance import as_json, parsed
from biotope.graph.store import parts_of, stored_path
from biotope.model.catalog import Catalog, table_of
from biotope.sql.csv import csv_field, csv_line
from biotope.sql.query import no_rows
from biotope.sql.quoting import distinct_names, file_literal, literal, quote, union_all

if TYPE_CHECKING:
    import pyarrow as pa

_QUERY_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "unnest")
_Result = TypeVar("_Result")
_BATCH = 10_000
_READ_ONLY = "a query is one SELECT, FROM, DESCRIBE, SUMMARIZE or SHOW, and it only reads the graph."


class Query:
    """One statement, checked and bound. Its rows come in batches, while the engine is still at work.

    Each call of the engine runs inside `unchanged()`, which refuses if a build replaced the graph meanwhile.
    """

    def __init__(
        self, folder: Path, catalog: Catalog, sql: str, unchanged: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._unchanged = unchanged
        self._engine = DuckDB(Path(tempfile.gettempdir()))
        self._result = f"query({literal(sql)})"
        try:
            with unchanged():
                self._views = _expose(self._engine, folder, catalog)
            _check(self._engine, sql)
            relation = self._call(self._engine.connection.sql, f"FROM {self._result}")
        except BaseException:
            self.__exit__()
            raise
        self.columns, self._types = relation.columns, relation.types

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def arrow(self) -> pa.Table:
        return self._call(lambda: self._engine.connection.sql(f"FROM {self._result}").to_arrow_table())

    def first(self, count: int) -> list[tuple[Any, ...]]:
        """Rows to show: everything but null is text."""
        query = f"SELECT {', '.join(self._texts())} FROM {self._result} LIMIT {count}"
        return [row for rows in self._batches(query) for row in rows]

    def csv(self) -> Iterator[list[str]]:
        """The header, then a record for each row. Null is empty, empty text is `""`, and a list is JSON."""
        header = self._engine.row("header", f"SELECT {csv_line(csv_field(literal(name)) for name in self.columns)}")
        waiting = list(header)  # until the first rows have come, so that a query that fails prints nothing
        for rows in self._batches(f"SELECT {csv_line(map(csv_field, self._texts()))} FROM {self._result}"):
            yield waiting + [row[0] for row in rows]
            waiting = []
        if waiting:
            yield waiting

    def json(self) -> Iterator[list[str]]:
        """A JSON object for each row."""
        members = ", ".join(f"{literal(name)}, #{n}" for n, name in enumerate(self.columns, 1))
        for rows in self._batches(f"SELECT CAST(json_object({members}) AS VARCHAR) FROM {self._result}"):
            yield [
                json.dumps(parsed(text), ensure_ascii=False) if "NaN" in text or "Infinity" in text else text
                for (text,) in rows
            ]

    def _texts(self) -> list[str]:
        nested = ("list", "array", "struct", "map")
        return [
            f"CASE WHEN #{n} IS NOT NULL THEN {as_json(f'#{n}')} END" if kind.id in nested else f"CAST(#{n} AS VARCHAR)"
            for n, kind in enumerate(self._types, 1)
        ]

    def _batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        result = self._call(self._engine.connection.execute, query)
        while rows := self._call(result.fetchmany, _BATCH):
            yield rows

    def _call(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        """Put the engine's errors in the user's terms."""
        with self._unchanged():
            try:
                return self._engine.interruptibly(work, *arguments)
            except duckdb.PermissionException as error:
                raise BiotopeError(_READ_ONLY, code="query_not_read_only") from error
            except duckdb.Error as error:
                problem = failure("query", error)
                raise (self._reworded(problem.cause) if problem.code == "step_failed" else problem) from error

    def _reworded(self, cause: str) -> BiotopeError:
        """The error for a fault in the user's own SQL, which quotes the engine."""
        if cause.startswith("Table with name"):
            message = f"{cause.splitlines()[0].rstrip('!')}. The views are {', '.join(self._views)}."
            return BiotopeError(message, code="unknown_view", known=self._views)
        if (column := re.match(r'Referenced column ("(.*)") not found', cause)) and column[1] in self._result:
            cause += f"\nIf you mean text, it takes single quotes: '{column[2]}'."
        return BiotopeError(cause, code="invalid_query")


def _expose(engine: DuckDB, folder: Path, catalog: Catalog) -> list[str]:
    """Make the views, and let the engine open no files but theirs. A name that is taken gets a `_`."""
    stored = [table_of("nodes", node.label) for node in catalog.nodes]
    stored += [table_of("edges", edge.label) for edge in catalog.edges]
    tables = [parts_of(stored_path(folder, table)) for table in stored]
    files = [file for table in tables for file in table]
    labels = [node.label for node in catalog.nodes] + [edge.label for edge in catalog.edges]
    names = distinct_names([*labels, "nodes", "edges"])
    queries = [f"FROM read_parquet([{', '.join(map(file_literal, t))}], hive_partitioning = false)" for t in tables]
    labelled = [f"{literal(label)} AS label FROM {quote(name)}" for label, name in zip(labels, names, strict=False)]
    for ends, parts in (
        (["id"], labelled[: len(catalog.nodes)]),
        (["source", "target"], labelled[len(catalog.nodes) :]),
    ):
        every = union_all(f"SELECT {', '.join(ends)}, {part}" for part in parts)
        queries.append(every or no_rows(**dict.fromkeys([*ends, "label"], "VARCHAR")))
    for name, query in zip(names, queries, strict=True):
        engine.run("view", f"CREATE VIEW {quote(name)} AS {query}")
    allowed = ", ".join(f"{literal(file)}, {file_literal(file)}" for file in files)
    engine.run(
        "confine", f"SET allowed_paths = [{allowed}]; SET enable_external_access = false; SET lock_configuration = true"
    )
    return names


def _check(engine: DuckDB, sql: str) -> None:
    """Refuse anything but one statement that only reads."""
    try:
        tree = json.loads(engine.row("parse", f"SELECT json_serialize_sql({literal(sql)})")[0])
    except RecursionError:
        raise BiotopeError("the query is nested too deeply.", code="invalid_query") from None
    if tree["error"] and tree["error_type"] == "parser":
        cypher = ". For Cypher, build with --target ladybug or neo4j." if re.match(r"(?i)\s*match\b", sql) else ""
        raise BiotopeError(f"the query is no valid SQL: {tree['error_message']}{cypher}", code="invalid_query")
    if tree["error"] or len(tree["statements"]) != 1:
        pivot = " A PIVOT must list its values: ON column IN (...)." if "pivot" in sql.lower() else ""
        raise BiotopeError(_READ_ONLY + pivot, code="query_not_read_only")
    pending = [tree]
    while pending:
        part = pending.pop()
        kind = str(part.get("type")) if isinstance(part, dict) else ""
        if kind.endswith("_NODE") and kind not in _QUERY_NODES:
            raise BiotopeError(_READ_ONLY, code="query_not_read_only")
        if (
            kind == "TABLE_FUNCTION"
            and (name := part["function"].get("function_name", "")).lower() not in _TABLE_FUNCTIONS
        ):
            raise BiotopeError(
                f"a query only reads the graph, so it cannot call {name}. It may call {', '.join(_TABLE_FUNCTIONS)}.",
                code="query_not_read_only",
                function=name,
            )
        pending += [
            each for each in (part.values() if isinstance(part, dict) else part) if isinstance(each, dict | list)
        ]
