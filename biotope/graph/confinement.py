"""Confine a user's SQL to the stored graph, so that it can neither write nor read anything else.

Two guards stand apart: the statement's tree may hold only queries and pure table functions, and the engine may open
only the graph's own tables. DuckDB's kind of statement is no guard, as a SELECT can hold a COPY in its WITH.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.engine.failures import failure
from biotope.graph.store import parts_of, stored_path
from biotope.model.catalog import Catalog, columns_of, table_of
from biotope.model.schema import EdgeType, NodeType
from biotope.sql.query import no_rows, select
from biotope.sql.quoting import distinct_names, file_literal, literal, quote, union_all

_Type = NodeType | EdgeType
_QUERY_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "unnest")
_READ_ONLY = "a query is one SELECT, FROM, DESCRIBE, SUMMARIZE or SHOW, and it only reads the graph."


def view_names(catalog: Catalog) -> list[str]:
    """The view of each node label, of each edge label, of all nodes and of all edges. A taken name gets a `_`."""
    labels = [node.label for node in catalog.nodes] + [edge.label for edge in catalog.edges]
    return distinct_names([*labels, "nodes", "edges"])


def expose(engine: DuckDB, folder: Path, catalog: Catalog, output: Path | None = None) -> list[str]:
    """Make the views, and let the engine open no files but theirs and `output`. Returns the views' names."""
    stored = [table_of("nodes", node.label) for node in catalog.nodes]
    stored += [table_of("edges", edge.label) for edge in catalog.edges]
    tables = [parts_of(stored_path(folder, table)) for table in stored]
    files = [file for table in tables for file in table]
    own_rows = {
        kind: f"read_parquet([{', '.join(map(file_literal, table))}], hive_partitioning = false)"
        for kind, table in zip(catalog.types, tables, strict=True)
    }
    names = view_names(catalog)
    queries = [_with_subclasses(kind, kinds, own_rows) for kinds in (catalog.nodes, catalog.edges) for kind in kinds]
    for ids, kinds in ((["id"], catalog.nodes), (["source", "target"], catalog.edges)):
        every = union_all(select([*ids, f"{literal(kind.label)} AS label"], own_rows[kind]) for kind in kinds)
        queries.append(every or no_rows(**dict.fromkeys([*ids, "label"], "VARCHAR")))
    for name, query in zip(names, queries, strict=True):
        engine.run("view", f"CREATE VIEW {quote(name)} AS {query}")
    allowed = ", ".join(f"{literal(file)}, {file_literal(file)}" for file in [*files, *filter(None, [output])])
    engine.run(
        "confine", f"SET allowed_paths = [{allowed}]; SET enable_external_access = false; SET lock_configuration = true"
    )
    return names


def _with_subclasses(kind: _Type, kinds: Sequence[_Type], own_rows: Mapping[_Type, str]) -> str:
    """A label's rows and those of its subclasses, with the properties of all. One of two types becomes text."""
    members = [kind, *(other for other in kinds if kind.label in other.ancestors)]
    types: dict[str, set[str]] = {}
    for prop in (prop for member in members for prop in member.properties):
        types.setdefault(prop.column.lower(), set()).add(prop.type.sql)
    parts = []
    for member in members:
        mixed = [quote(prop.column) for prop in member.properties if len(types[prop.column.lower()]) > 1]
        columns = (f"CAST({each} AS VARCHAR) AS {each}" if each in mixed else each for each in columns_of(member))
        parts.append(select(columns, own_rows[member]))
    return "\nUNION ALL BY NAME\n".join(parts)


def check_statement(engine: DuckDB, sql: str) -> set[str]:
    """Refuse anything but one statement that only reads. Returns the views that it names, in lower case."""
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
    pending, tables, own = [tree], set(), set()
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
        if kind == "BASE_TABLE" and not part["schema_name"]:
            tables.add(part["table_name"].lower())
        if isinstance(part, dict) and "cte_map" in part:
            own |= {step["key"].lower() for step in part["cte_map"]["map"]}
        pending += [
            each for each in (part.values() if isinstance(part, dict) else part) if isinstance(each, dict | list)
        ]
    return tables - own


def query_error(error: duckdb.Error, sql: str, views: list[str]) -> BiotopeError:
    """An engine's error in the user's terms. For a fault in the user's own SQL, it quotes the engine."""
    if isinstance(error, duckdb.PermissionException):
        return BiotopeError(_READ_ONLY, code="query_not_read_only")
    problem = failure("query", error)
    if problem.code != "step_failed":
        return problem
    cause = problem.cause
    if cause.startswith("Table with name"):
        message = f"{cause.splitlines()[0].rstrip('!')}. The views are {', '.join(views)}."
        return BiotopeError(message, code="unknown_view", known=views)
    if (column := re.match(r'Referenced column ("(.*)") not found', cause)) and column[1] in sql:
        cause += f"\nIf you mean text, it takes single quotes: '{column[2]}'."
    return BiotopeError(cause, code="invalid_query")
