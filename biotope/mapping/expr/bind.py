"""Bind a user's SQL expression to the fields of a row, and find its type."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from biotope.core.errors import BiotopeError, Findings
from biotope.engine.base import EngineError
from biotope.engine.duckdb import DuckDB
from biotope.mapping.expr.allowlist import parse_expression
from biotope.sql.quoting import literal
from biotope.values.grammar import ValueKind
from biotope.values.shape import Column, Shape

if TYPE_CHECKING:
    from duckdb.sqltypes import DuckDBPyType

_TEXT = Shape("text")
_MAY_BE_TEXT = ("integer", "float", "boolean", "date", "datetime")
_COMPARES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between)
_PASSES_ON = (exp.Paren, exp.Coalesce, exp.Nullif)


@dataclass
class _Use:
    """One mention of a field."""

    node: exp.Expr
    column: Column
    as_text: bool = False

    @property
    def sql_type(self) -> str:
        return "VARCHAR" if self.as_text else self.column.shape.sql_type

    @property
    def sql(self) -> str:
        shape, raw = self.column.shape, self.column.raw
        return shape.text(raw) if self.as_text else shape.value(raw)


def keeping_nulls(condition: str) -> exp.Expr | None:
    """The condition with each negation true for null, as people expect of `a != 'x'`. None if it has no negation."""
    tree = exp.Paren(this=parse_expression(condition))
    tests = tree.walk(prune=lambda node: not isinstance(node, exp.Paren | exp.And | exp.Or))
    negations = [node for node in tests if _is_negation(node)]
    for node in negations:
        node.replace(exp.Coalesce(this=node.copy(), expressions=[exp.true()]))
    return tree if negations else None


def _is_negation(node: exp.Expr) -> bool:
    """Whether a test is a negation that loses nulls by accident: not `IS NOT`, and not `x <> ''`, which means to."""
    test = node.this.unnest() if isinstance(node, exp.Not) else node
    if isinstance(test, exp.Is) or any(part.is_string and not part.name for part in test.iter_expressions()):
        return False
    return isinstance(node, exp.NEQ | exp.Not) or bool(node.args.get("negate"))


def bind_expression(given: str | exp.Expr, lookup: Callable[[Sequence[str]], Column], checker: DuckDB) -> Column:
    """The expression as typed SQL. `lookup` finds a field by its path; `checker` is asked for types, and reads nothing.

    A field has its declared type, except where only text makes sense, as in `year LIKE '19%'` or `score <> 'NA'`.
    """
    tree = exp.Paren(this=parse_expression(given) if isinstance(given, str) else given)
    for test in reversed(list(tree.find_all(exp.In))):  # a field may get brackets, and `x IN (list)` is equality
        if isinstance(container := test.args.get("field"), exp.Column):
            test.replace(exp.Anonymous(this="contains", expressions=[container, test.this]))
    uses = _find_uses(tree, lookup)
    if any("unknown" in _kinds(use.column.shape) for use in uses):
        return Column("NULL", Shape("unknown"))
    try:
        types = _TypeChecker(uses, checker)
        for use in uses:
            use.as_text = use.column.shape.kind in _MAY_BE_TEXT and types.meets_other_text(use)
        result = types.type_of(tree) if types.binds(tree) else types.type_with_text(tree)
        _rename_loop_variables(tree, uses)
        for use in uses:
            field = exp.Var(this=use.sql)
            use.node.replace(field if re.fullmatch(r'"[^"]*"', use.sql) else exp.Paren(this=field))
        return _as_column(_sql(tree), result)
    except EngineError as error:
        kinds = ", ".join(dict.fromkeys(f"{use.node.meta['path']} is {use.column.shape.kind}" for use in uses))
        cause = error.cause.splitlines()[0].split(" You might need")[0].rstrip(".")
        hint = f" Here {kinds}; TRY_CAST(x AS DOUBLE) or CAST(x AS TEXT) changes a type." if uses else ""
        raise BiotopeError(f"{cause}.{hint}", code="invalid_expression", cause=cause) from error
    except (SqlglotError, RecursionError) as error:
        raise BiotopeError(f"the expression cannot be compiled: {error}", code="invalid_expression") from error


def _find_uses(tree: exp.Expr, lookup: Callable[[Sequence[str]], Column]) -> list[_Use]:
    """Look up each field that the expression mentions, and put a numbered stand-in in its place."""
    uses: list[_Use] = []
    faults = Findings()
    for mention in list(tree.find_all(exp.Column, bfs=False)):
        path = [part.name for part in mention.parts]
        comprehension = mention.find_ancestor(exp.Comprehension)
        if comprehension and comprehension.expression.name == path[0]:
            continue
        with faults.catching():
            stand_in = exp.column(f"_use{len(uses)}")
            stand_in.meta["path"] = ".".join(path)
            uses.append(_Use(stand_in, _field(mention, path, lookup)))
            mention.replace(stand_in)
    faults.stop_on_errors()
    return uses


def _field(mention: exp.Column, path: list[str], lookup: Callable[[Sequence[str]], Column]) -> Column:
    try:
        return lookup(path)
    except BiotopeError as error:
        is_value = isinstance(mention.parent, (*_COMPARES, exp.Like, exp.ILike)) and mention.arg_key != "this"
        if not is_value or path[0].startswith("$"):
            raise
        hint = f"If you mean text, it takes single quotes: '{'.'.join(path)}'."
        raise BiotopeError(replace(fault, message=f"{fault.message} {hint}") for fault in error.findings) from error


def _rename_loop_variables(tree: exp.Expr, uses: list[_Use]) -> None:
    """Rename each loop variable that would hide a field's column, as `ref` would in `lambda ref: ref <> REF`."""
    variables = [variable for loop in tree.find_all(exp.Lambda) for variable in loop.expressions]
    for comprehension in tree.find_all(exp.Comprehension):
        variables.append(comprehension.expression)
    words = {word for use in uses for word in re.findall(r'"([^"]*)"', use.sql.lower()) or [use.sql.lower()]}
    hiding = {variable.name for variable in variables if variable.name.lower() in words}
    for name in tree.find_all(exp.Identifier):
        parent = name.parent
        is_member = isinstance(parent, exp.Dot) and name.arg_key == "expression"
        is_member |= isinstance(parent, exp.Column) and name is not parent.parts[0]
        is_key = isinstance(parent, exp.PropertyEQ | exp.ColumnDef) and name.arg_key == "this"
        if name.name in hiding and not is_member and not is_key:
            name.set("this", f"_each_{name.name}")


class _TypeChecker:
    """Asks DuckDB for the types of parts of an expression, on a row of nulls that stand in for the fields."""

    def __init__(self, uses: list[_Use], checker: DuckDB) -> None:
        self.uses, self.checker = uses, checker

    def type_of(self, node: exp.Expr) -> DuckDBPyType:
        row = ", ".join(f"CAST(NULL AS {use.sql_type}) AS {use.node.name}" for use in self.uses) or "1"
        return self.checker.columns(f"SELECT {_sql(node)} FROM (SELECT {row})")[0][1]

    def binds(self, node: exp.Expr) -> bool:
        try:
            self.type_of(node)
        except EngineError:
            return False
        return True

    def meets_other_text(self, use: _Use) -> bool:
        """Whether the field is compared with a text constant that is no value of its type."""
        node, texts = use.node, []
        while isinstance(node.parent, _COMPARES + _PASSES_ON):
            node = node.parent
            texts += [child.name for child in node.iter_expressions() if child.is_string]
            if isinstance(node, _COMPARES):
                break
        if not texts:
            return False
        misfit = f"SELECT bool_or(TRY_CAST(t AS {use.sql_type}) IS NULL) FROM unnest({literal(texts)}) AS _(t)"
        return bool(self.checker.row("constants", misfit)[0])

    def type_with_text(self, tree: exp.Expr) -> DuckDBPyType:
        """Take a field as text wherever the operation around it fails on its type and works on text."""
        operands: dict[int, tuple[exp.Expr, list[_Use]]] = {}
        for use in self.uses:
            around = use.node.parent
            while isinstance(around, _PASSES_ON) and around.parent:
                around = around.parent
            if around and use.column.shape.kind in _MAY_BE_TEXT and not use.as_text:
                operands.setdefault(id(around), (around, []))[1].append(use)
        for around, typed in sorted(operands.values(), key=lambda entry: -entry[0].depth):
            if not self.binds(around):
                any(self._binds_as_text(around, choice) for choice in [*([use] for use in typed), typed])
        return self.type_of(tree)

    def _binds_as_text(self, node: exp.Expr, uses: list[_Use]) -> bool:
        for use in uses:
            use.as_text = True
        works = self.binds(node)
        for use in uses:
            use.as_text = works
        return works


def _sql(node: exp.Expr) -> str:
    return node.sql("duckdb", comments=False, unsupported_level=ErrorLevel.RAISE)


def _kinds(shape: Shape) -> set[ValueKind]:
    parts = [shape.item] if shape.item else [member for _, member in shape.members]
    return {shape.kind}.union(*map(_kinds, parts))


def _as_column(sql: str, result: DuckDBPyType) -> Column:
    shape = _shape_of(result)
    return Column(sql if str(result) == shape.sql_type else f"CAST({sql} AS {shape.sql_type})", shape)


def _shape_of(result: DuckDBPyType) -> Shape:
    if result.id in ("list", "array"):
        return Shape("list", item=_shape_of(result.children[0][1]))  # type: ignore[arg-type]
    if result.id == "struct":
        return Shape("struct", members=tuple((name, _shape_of(part)) for name, part in result.children))  # type: ignore[arg-type]
    if result.id.endswith(("int", "integer")):
        return Shape("integer")
    if result.id.startswith("timestamp"):
        return Shape("datetime")
    kinds: dict[str, ValueKind] = {
        "double": "float",
        "float": "float",
        "decimal": "float",
        "boolean": "boolean",
        "date": "date",
    }
    return Shape(kinds[result.id]) if result.id in kinds else _TEXT
