"""DuckDB's own syntax trees. DuckDB parses and prints them, so an expression means the same after the round trip."""

from __future__ import annotations

import json
import string
from collections.abc import Iterator
from typing import Any

from biotope.engine.duckdb import DuckDB

Node = dict[str, Any]  # a query, a table or an expression, as `json_serialize_sql` gives it

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class CannotSplitError(Exception):
    """No way is known to run a query on partitions. One task then runs it."""


class Parser:
    """Turns SQL into trees, and back."""

    def __init__(self, duckdb: DuckDB) -> None:
        self._connection = duckdb.connection
        self._select = self.query("SELECT 1")
        self.constant = self.expression("TRUE AS _present")  # for a query that needs no column

    def query(self, sql: str) -> Node:
        parsed = json.loads(self._call("json_serialize_sql", sql), object_hook=_without_positions)
        if parsed["error"]:
            raise CannotSplitError
        node: Node = parsed["statements"][0]["node"]
        return node

    def expression(self, sql: str) -> Node:
        node: Node = self.query(f"SELECT {sql}")["select_list"][0]
        return node

    def table(self, sql: str) -> Node:
        """What follows FROM."""
        node: Node = self.query(f"FROM {sql}")["from_table"]
        return node

    def select(self, expressions: list[Node], table: Node, where: Node | None = None) -> Node:
        return self._select | {"select_list": expressions, "from_table": table, "where_clause": where}

    def sql(self, query: Node) -> str:
        return self._call("json_deserialize_sql", json.dumps({"error": False, "statements": [{"node": query}]}))

    def expression_sql(self, expression: Node) -> str:
        return self.sql(self._select | {"select_list": [expression | {"alias": ""}]}).removeprefix("SELECT ")

    def _call(self, function: str, argument: str) -> str:
        return str(self._connection.execute(f"SELECT {function}(?)", [argument]).fetchall()[0][0])


def _without_positions(node: Node) -> Node:
    """Trees can then be compared."""
    return {key: value for key, value in node.items() if not key.startswith("query_location")}


def folded(name: str) -> str:
    """A name as DuckDB compares it: only ASCII letters lose their case."""
    return name.translate(_ASCII_LOWER)


def column(*path: str, alias: str = "") -> Node:
    """A reference to a column, such as `column("gene", "id")` for `gene.id`."""
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": alias, "column_names": list(path)}


def conjuncts(condition: Node | None) -> list[Node]:
    """The conditions that AND joins."""
    if condition and condition["type"] == "CONJUNCTION_AND":
        return [each for child in condition["children"] for each in conjuncts(child)]
    return [condition] if condition else []


def conjunction(conditions: list[Node]) -> Node | None:
    if len(conditions) > 1:
        return {"class": "CONJUNCTION", "type": "CONJUNCTION_AND", "alias": "", "children": conditions}
    return conditions[0] if conditions else None


def ordinal(expression: Node) -> int | None:
    """The position, from 0, that a number in GROUP BY or ORDER BY stands for."""
    is_number = expression["class"] == "CONSTANT" and expression["literal"]["kind"] == "INTEGER"
    return int(expression["literal"]["text"]) - 1 if is_number else None


def bare_name(expression: Node) -> str | None:
    """The folded name, if the expression is one unqualified name."""
    path = expression.get("column_names", ())
    return folded(path[0]) if len(path) == 1 else None


def _children(tree: Any) -> list[Any]:
    return [child for child in (tree.values() if isinstance(tree, dict) else tree) if isinstance(child, dict | list)]


def expressions_in(tree: Any, kind: str) -> Iterator[Node]:
    """The expressions of one class, such as WINDOW, that are not inside a subquery."""
    if isinstance(tree, dict) and tree.get("class") == kind:
        yield tree
    for child in _children(tree):
        if "cte_map" not in child:
            yield from expressions_in(child, kind)


def depends_on_layout(tree: Any) -> bool:
    """Whether the names or the order of columns matter, as they do to `COLUMNS(*)`, `#2` and `struct_pack(id)`."""
    structs = (call for call in expressions_in(tree, "FUNCTION") if call["function_name"] == "struct_pack")
    has_unnamed_member = any(not argument["name"] for call in structs for argument in call["arguments"])
    return has_unnamed_member or any(expressions_in(tree, "STAR")) or any(expressions_in(tree, "POSITIONAL_REFERENCE"))


def tables_read(tree: Any, defined: frozenset[str] = frozenset()) -> set[str]:
    """The folded names of the tables that a tree reads and does not itself define by WITH."""
    names: set[str] = set()
    if isinstance(tree, dict):
        if tree.get("type") == "BASE_TABLE":
            return {folded(tree["table_name"])} - defined
        if tree.get("type") == "RECURSIVE_CTE_NODE":
            defined |= {folded(tree["cte_name"])}
        for step in tree["cte_map"]["map"] if "cte_map" in tree else ():
            names |= tables_read(step["value"], defined)
            defined |= {folded(step["key"])}
        tree = [child for key, child in tree.items() if key != "cte_map"]
    return names.union(*(tables_read(child, defined) for child in _children(tree)))


def alias_of(table: Node) -> str:
    """The name that qualifies the columns of a table in FROM. A subquery may have none."""
    return str(table["alias"] or table.get("table_name") or table.get("function", {}).get("function_name", ""))


def references(tree: Any, hidden: frozenset[str] = frozenset()) -> Iterator[tuple[Node, bool]]:
    """Each reference to a column, and whether a lambda or a subquery around it has taken over its first name."""
    if isinstance(tree, dict):
        if tree.get("class") == "COLUMN_REF":
            yield tree, folded(tree["column_names"][0]) in hidden
        elif tree.get("class") == "LAMBDA":
            hidden |= {name for each in expressions_in(tree["lhs"], "COLUMN_REF") if (name := bare_name(each))}
        elif tree.get("type") == "SELECT_NODE":
            hidden |= _aliases(tree["from_table"])
    for child in _children(tree):
        yield from references(child, hidden)


def _aliases(table: Node) -> set[str]:
    return _aliases(table["left"]) | _aliases(table["right"]) if table["type"] == "JOIN" else {folded(alias_of(table))}
