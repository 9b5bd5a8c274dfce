"""Refuse an expression that would make a huge value. The engine's memory limit does not cover the making of one.

A size is an upper estimate in characters, for a row whose fields hold `_FIELD` characters or items each.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from sqlglot import exp

from biotope.core.errors import BiotopeError

MAX_SIZE = 1_000_000
MAX_LOOPS = 4
MAX_COPYING = 8

_FIELD = 20
_COMPUTED_COUNT = 2**15  # a count that is no constant is cast to SMALLINT, so a larger one fails on its row
_PICKS_ONE = (exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least)
# Text grows as it is encoded or escaped, and the text of a list or a struct escapes its items.
_DOUBLES = (exp.Hex, exp.Cast, exp.Array, exp.Struct, exp.TimeToStr)
_DOUBLES_BY_NAME = ("base64", "regexp_escape", "to_json", "url_encode", "list_append", "list_prepend")
# The engine writes an argument of these twice, so their nesting doubles the expression itself.
_COPYING = (exp.Nullif, exp.SplitPart, exp.Between, exp.ArrayToString)

Sizes = Mapping[str, float]  # of the variables of the loops around a node


def limit_size(tree: exp.Expr) -> None:
    """Raise if the value may be too large. The tree is changed so that `repeat` and `lpad` fail on a huge count."""
    for node in list(tree.walk()):
        if _nesting(node, (exp.Lambda, exp.Comprehension)) > MAX_LOOPS:
            raise BiotopeError(
                f"loops over lists are nested deeper than the limit of {MAX_LOOPS}.",
                code="expression_too_large",
                limit=MAX_LOOPS,
            )
        if _nesting(node, _COPYING) > MAX_COPYING:
            raise BiotopeError(
                f"nullif, split_part, array_to_string and BETWEEN are nested deeper than the limit of {MAX_COPYING}.",
                code="expression_too_large",
                limit=MAX_COPYING,
            )
        if isinstance(node, exp.DataType) and node.args.get("values"):
            raise BiotopeError(
                "an array of a fixed size is not allowed. Write the type with [].", code="expression_not_allowed"
            )
    _size(tree, {})
    for node in list(tree.find_all(exp.Repeat, exp.Pad)):
        key = "times" if isinstance(node, exp.Repeat) else "expression"
        if not node.args[key].is_int:
            node.set(key, exp.Cast(this=node.args[key], to=exp.DataType.build("SMALLINT")))


def _nesting(node: exp.Expr, kinds: tuple[type[exp.Expr], ...]) -> int:
    """How deeply the node is nested in nodes of these kinds, itself included. 0 if it is of another kind."""
    depth, around = 0, node if isinstance(node, kinds) else None
    while around:
        depth, around = depth + 1, around.find_ancestor(*kinds)
    return depth


def _size(node: exp.Expr, variables: Sizes) -> float:
    size = _estimate(node, variables)
    if size > MAX_SIZE:
        raise BiotopeError(
            f"`{node.sql('duckdb')[:80]}` could make a value beyond the limit of {MAX_SIZE:,} characters."
            " Use smaller counts, or fewer steps that lengthen the text.",
            code="expression_too_large",
            limit=MAX_SIZE,
        )
    return size


def _estimate(node: exp.Expr, variables: Sizes) -> float:
    match node:
        case exp.Literal() | exp.RawString() | exp.ByteString():
            return max(1, len(node.name))
        case exp.Column() | exp.Identifier():
            return variables.get((node.parts[0] if isinstance(node, exp.Column) else node).name.lower(), _FIELD)
        case exp.Dot():
            return _size(node.this, variables)
        case exp.And() | exp.Or() | exp.DPipe() | exp.Add():  # chains of these can be too long to recurse into
            return sum(_size(part, variables) for part in node.flatten())
        case exp.Replace():
            return _replaced(node, variables)
        case exp.Comprehension():
            items, names = _size(node.args["iterator"], variables), [node.expression.name]
            if condition := node.args.get("condition"):
                _mapped(items, names, condition, variables)
            return _mapped(items, names, node.this, variables)
    if loop := next((part for part in node.iter_expressions() if isinstance(part, exp.Lambda)), None):
        return _looped(node, loop, variables)
    return _of_call(node, [_size(part, variables) for part in node.iter_expressions()])


def _of_call(node: exp.Expr, arguments: list[float]) -> float:
    """The size of a function's result, given the sizes of its arguments."""
    total, name = max(1, sum(arguments)), node.name.lower() if isinstance(node, exp.Anonymous) else ""
    match node:
        case exp.Repeat():
            return arguments[0] * _count(node.args["times"])
        case exp.Pad():
            return total + _count(node.expression)
        case exp.Format():
            return _formatted(node, total)
        case exp.RegexpReplace():
            return arguments[0] * (1 + sum(arguments[2:3]))
        case exp.ArrayToString():
            return arguments[0] * (1 + sum(arguments[1:]))
        case exp.ConcatWs():
            return total + arguments[0] * len(arguments)
    if isinstance(node, exp.JSONExtract | exp.JSONExtractScalar | exp.RegexpExtract) or name == "json_value":
        paths = list(zip(node.iter_expressions(), arguments, strict=True))[1:]  # a list of them gives a list of values
        listed = [size for path, size in paths if not isinstance(path, exp.Literal | exp.JSONPath)]
        return sum(arguments[:1]) * max(listed, default=1)
    if isinstance(node, _PICKS_ONE):
        return max(arguments, default=1)
    return total * 2 if isinstance(node, _DOUBLES) or name in _DOUBLES_BY_NAME else total


def _count(node: exp.Expr) -> float:
    return min(max(1.0, float(node.sql())), MAX_SIZE + 1) if node.is_int else _COMPUTED_COUNT


def _formatted(node: exp.Format, total: float) -> float:
    template = node.this.name
    if not node.this.is_string or re.search(r"%[^a-zA-Z%]*\*|\{[^{}]*:[^{}]*\{", template):
        raise BiotopeError(
            "printf and format need a constant template, with constant widths. To pad, use lpad.",
            code="expression_not_allowed",
        )
    places = re.findall(r"%[^a-zA-Z%]*|\{[^{}]*", template)
    return total * max(1, len(places)) + sum(float(n) for place in places for n in re.findall("[0-9]+", place))


def _replaced(node: exp.Expr, variables: Sizes) -> float:
    """The size after nested calls of `replace`.

    Each call can multiply the size. Among constants it only adds, unless it can match what earlier calls put in.
    """
    steps = []
    while isinstance(node, exp.Replace):
        steps.append((node.expression, node.args.get("replacement") or exp.Literal.string("")))
        node = node.this
    factor, put_in, all_constant = 1.0, set[str](), True
    for old, new in reversed(steps):
        _size(old, variables)
        ratio = max(1, _size(new, variables) / (max(1, len(old.name)) if old.is_string else 1))
        all_constant &= old.is_string and new.is_string
        if ratio > 1:
            factor = factor + len(new.name) if all_constant and not put_in.issuperset(old.name) else factor * ratio
        put_in.update(new.name)
    return _size(node, variables) * factor


def _looped(node: exp.Expr, loop: exp.Lambda, variables: Sizes) -> float:
    """The size of a call that takes a lambda, such as `list_transform`."""
    items = sum(_size(part, variables) for part in node.iter_expressions() if part is not loop)
    names = [variable.name for variable in loop.expressions]
    size = _mapped(items, names, loop.this, variables)
    if isinstance(node, exp.Anonymous) and node.name.lower() == "list_reduce":
        small = {**variables, **{name.lower(): 1 for name in names}}
        once, twice = (_estimate(loop.this, small | {names[0].lower(): n}) for n in (_FIELD * 100, _FIELD * 200))
        if twice - once > _FIELD * 100:
            raise BiotopeError(
                f"list_reduce could make a value beyond any limit: each step multiplies '{names[0]}'.",
                code="expression_too_large",
            )
    return items if isinstance(node, exp.ArrayFilter) else size


def _mapped(items: float, names: list[str], body: exp.Expr, variables: Sizes) -> float:
    """The size of a list after `body` is applied to each item.

    A list of size `items` may be many items of one character, or one long item. The larger result counts.
    """
    many, one = (_size(body, {**variables, **{name.lower(): size for name in names}}) for size in (1, items))
    return max(items * many, one)
