"""Translate one expression of DuckDB's, with each cast that DuckDB would add written out."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import duckdb
from duckdb.sqltypes import BIGINT, BOOLEAN, DOUBLE, TIMESTAMP, VARCHAR
from duckdb.sqltypes import DuckDBPyType as Type
from sqlglot import exp

from biotope.engine.spark.casts import converted
from biotope.engine.spark.functions import AGGREGATES, RULES, Rule
from biotope.engine.spark.oracle import Oracle, escaped
from biotope.engine.spark.terms import (
    NUMBERS,
    Refusal,
    Term,
    item_of,
    kind_of,
    kinds_in,
    let,
    spark_type,
    text,
    variable,
)
from biotope.sql.quoting import literal, quote

_COMPARISONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "IS NOT DISTINCT FROM",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
}
_ARITHMETIC: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.IntDiv: "//",
    exp.Mod: "%",
    exp.BitwiseAnd: "&",
    exp.BitwiseOr: "|",
    exp.BitwiseRightShift: ">>",
    exp.BitwiseLeftShift: "<<",
}
_OPERATIONS = {  # of doubles, which DuckDB divides by zero as IEEE 754 says; and of integers
    ("float", "/"): "if({1} = 0, {0} * pow({1}, -1), {0} / {1})",
    ("float", "//"): "({0} / {1})",
    ("float", "%"): "if({1} = 0, {0} * double('NaN'), {0} % {1})",
    ("integer", "//"): "({0} div {1})",
    ("integer", ">>"): "if({1} BETWEEN 0 AND 63, shiftright({0}, {1}), {0} * {1} * 0)",
    ("integer", "<<"): "({0} * shiftleft(1L, {1}))",
}
_AS_CALLS: dict[type, str] = {
    exp.RegexpLike: "regexp_matches",
    exp.RegexpFullMatch: "regexp_full_match",
    exp.SimilarTo: "regexp_full_match",
    exp.StartsWith: "starts_with",
    exp.ArrayOverlaps: "list_has_any",
    exp.ArrayContainsAll: "list_has_all",
}
_LAMBDAS = {
    **dict.fromkeys(("list_transform", "list_apply", "array_transform"), "transform"),
    **dict.fromkeys(("list_filter", "array_filter"), "filter"),
}
_TAKES = {  # the kinds that a rule's argument may have, and the type that it is cast to
    "double": (NUMBERS, DOUBLE),
    "number": (NUMBERS, None),
    "moment": (("date", "moment", "text"), TIMESTAMP),
    "written": ((*NUMBERS, "text", "boolean", "date", "moment", "other"), VARCHAR),
    "items": (("list",), None),
}
_UNORDERED = ("list_distinct", "array_distinct")
_IGNORE_ORDER = ("list_sort", "array_sort", "list_reverse_sort", "len", "length", "array_length", "list_count")


def function_of(node: exp.Expr | None) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


@dataclass(frozen=True)
class Expressions:
    """`column` resolves the start of a dotted name, and returns the rest. `query` translates a subquery."""

    oracle: Oracle
    column: Callable[[Sequence[str]], tuple[Term, Sequence[str]]]
    query: Callable[[exp.Expr], tuple[str, Type]]
    variables: dict[str, Term] = field(default_factory=dict)

    def __call__(self, node: exp.Expr) -> Term:
        try:
            return self._operator(node) or self._construct(node)
        except Refusal as refusal:
            refusal.expression = refusal.expression or node.sql("duckdb", normalize_functions="lower")
            raise

    def cast(self, term: Term, target: Type, *, lenient: bool = False) -> Term:
        if str(term.type) == str(target):
            return term
        form = f"{'TRY_' * lenient}CAST({{}} AS {escaped(str(target))})"
        return self.oracle.folded(form, [term]) or Term(converted(term, target, lenient=lenient), target)

    def unified(self, terms: Sequence[Term]) -> list[Term]:
        common = self.oracle.common_type(terms)
        return [self.cast(term, common) for term in terms]

    def condition(self, node: exp.Expr) -> str:
        return self.cast(self(node), BOOLEAN).sql

    def compared(self, form: str, terms: Sequence[Term]) -> Term:
        """`form` means the same in both dialects once its operands have one type."""
        if folded := self.oracle.folded(form, terms):
            return folded
        terms = self.unified(terms)
        if "other" in kinds_in(terms[0].type) or (
            terms[0].kind in ("list", "struct") and re.search("[<>] ", form.replace("<>", ""))
        ):
            raise Refusal(f"it compares {terms[0].type}")
        return Term(f"({form.format(*(term.sql for term in terms))})", BOOLEAN)

    def order(self, keys: Sequence[exp.Expr], sql_of: Callable[[exp.Expr], str] | None = None) -> str:
        return "ORDER BY " + ", ".join(
            f"{sql_of(key.this) if sql_of else self(key.this).sql}{' DESC' * bool(key.args.get('desc'))}"
            f" NULLS {'FIRST' if key.args.get('nulls_first') else 'LAST'}"
            for key in keys
        )

    def _made(self, form: str, terms: Sequence[Term], build: Callable[[Type], str]) -> Term:
        """A constant, or else what `build` writes for the type of the result."""
        if folded := self.oracle.folded(form, terms):
            return folded
        type_ = self.oracle.type_of(form, terms)
        if kind_of(type_) == "null":
            return Term("NULL", type_)
        sql = build(type_)
        is_loose = kind_of(type_) in (*NUMBERS, "date", "moment")  # Spark has other widths and zones for these
        return Term(f"CAST({sql} AS {spark_type(type_)})" if is_loose else sql, type_)

    def _operator(self, node: exp.Expr) -> Term | None:
        if sign := _COMPARISONS.get(type(node)):
            return self.compared(f"{{}} {sign} {{}}", [self(node.this), self(node.expression)])
        if sign := _ARITHMETIC.get(type(node)):
            return self._arithmetic(sign, self(node.this), self(node.expression))
        match node:
            case exp.And() | exp.Or():
                return Term(f"({f' {node.key.upper()} '.join(map(self.condition, node.flatten()))})", BOOLEAN)
            case exp.Not():
                return Term(f"(NOT {self.condition(node.this)})", BOOLEAN)
            case exp.Neg():
                operand = self(node.this)
                form = f"-{node.this.name}" if node.this.is_number else "-{}"
                return self._made(form, [operand], lambda _: f"-({operand.sql})")
            case exp.DPipe():
                return self._concatenated([self(part) for part in node.flatten()])
            case exp.Is() if isinstance(node.expression, exp.Null | exp.Boolean):
                operand_sql = (
                    self(node.this).sql if isinstance(node.expression, exp.Null) else self.condition(node.this)
                )
                negation = "NOT " * bool(node.args.get("negate"))
                return Term(f"({operand_sql} IS {negation}{node.expression.sql()})", BOOLEAN)
            case exp.Between() if not node.args.get("symmetric"):
                return self.compared("{} BETWEEN {} AND {}", [self(node.args[k]) for k in ("this", "low", "high")])
            case exp.In():
                return self._among(node)
            case exp.Like() | exp.ILike():
                return self._like(node, "")
            case exp.Escape() if isinstance(node.this, exp.Like | exp.ILike):
                return self._like(node.this, self(node.expression).fixed("the escape"))
        return None

    def _construct(self, node: exp.Expr) -> Term:
        match node:
            case exp.Paren():
                return self(node.this)
            case exp.Literal() | exp.Null() | exp.Boolean() | exp.Interval() | exp.ByteString():
                sql = literal(node.name) if node.is_string else node.sql("duckdb")
                if not node.find(exp.Column) and (term := self.oracle.folded(escaped(sql))):
                    return term
            case exp.Column() | exp.Identifier():
                return self._named([part.name for part in node.parts] if isinstance(node, exp.Column) else [node.name])
            case exp.Dot() if isinstance(node.expression, exp.Identifier):
                return self.call("struct_extract", [self(node.this), self._constant(node.expression.name)])
            case exp.Cast():
                return self._cast(node, lenient=isinstance(node, exp.TryCast))
            case exp.Case() | exp.If():
                return self._case(node)
            case exp.Array():
                return self.call("list_value", [self(item) for item in node.expressions])
            case exp.Struct():
                return self._struct(node)
            case exp.Bracket():
                return self._subscript(self(node.this), node.expressions[0])
            case exp.Extract():
                return self.call("date_part", [self._constant(node.this.name), self(node.expression)])
            case exp.Subquery() | exp.Select():
                sql, type_ = self.query(node)
                return Term(f"({sql})", type_)
            case exp.Exists():
                return Term(f"EXISTS ({self.query(node.this)[0]})", BOOLEAN)
            case exp.Anonymous() | exp.Filter() | exp.Window():
                return self._function(node)
            case exp.Trim() if not node.args.get("position"):
                return self.call("trim", [self(part) for part in (node.this, node.expression) if part])
            case exp.Substring():
                return self.call("substr", [self(p) for k in ("this", "start", "length") if (p := node.args.get(k))])
            case _ if function := _AS_CALLS.get(type(node)):
                return self.call(function, [self(node.this), self(node.expression)])
        raise Refusal("there is no translation for it")

    def _constant(self, value: object) -> Term:
        term = self.oracle.folded(escaped(literal(value)))
        assert term
        return term

    def _named(self, path: Sequence[str]) -> Term:
        own = self.variables.get(path[0].lower())
        term, members = (own, path[1:]) if own else self.column(path)
        for member in members:
            term = self.call("struct_extract", [term, self._constant(member)])
        return term

    def _cast(self, node: exp.Cast, *, lenient: bool) -> Term:
        target = self.oracle.type_of(f"CAST(NULL AS {escaped(node.to.sql('duckdb'))})")
        term = self.cast(self(node.this), target, lenient=lenient)
        # A constant that was cast no longer adapts to its neighbours, as '1' and 1 do.
        return replace(term, constant=f"CAST({term.constant} AS {target})") if term.constant else term

    def _arithmetic(self, sign: str, left: Term, right: Term) -> Term:
        def build(type_: Type) -> str:
            kind, kinds = kind_of(type_), {left.kind, right.kind}
            if kinds & {"date", "moment"}:
                return self._shifted(sign, left, right, type_)
            if kind not in NUMBERS or (kind == "decimal" and sign == "//"):
                raise Refusal(f"it computes with {left.type} and {right.type}")
            operands = [term if kind == "decimal" else self.cast(term, type_) for term in (left, right)]
            return Rule((), _OPERATIONS.get((kind, sign), f"({{0}} {sign} {{1}})")).apply(operands)

        return self._made(f"{{}} {sign} {{}}", [left, right], build)

    def _shifted(self, sign: str, left: Term, right: Term, result: Type) -> str:
        if left.kind == right.kind == "date":
            return f"datediff({left.sql}, {right.sql})"
        if left.kind == "date" and right.kind == "integer":
            return f"date_add({left.sql}, {sign}int({right.sql}))"
        if right.type.id == "interval" and right.constant:
            return f"({self.cast(left, result).sql} {sign} {right.sql})"
        raise Refusal(f"it computes with {left.type} and {right.type}")

    def _concatenated(self, terms: Sequence[Term]) -> Term:
        return self._made(
            " || ".join(["{}"] * len(terms)),
            terms,
            lambda type_: f"concat({', '.join(self.cast(term, type_).sql for term in terms)})",
        )

    def _among(self, node: exp.In) -> Term:
        value = self(node.this)
        if query := node.args.get("query"):
            sql, type_ = self.query(query)
            value, item = self.unified([value, Term("_item", type_)])
            return Term(f"({value.sql} IN (SELECT {item.sql} FROM ({sql}) AS _items(_item)))", BOOLEAN)
        if container := node.args.get("field"):
            return self.call("contains", [self(container), value])
        return self.compared(
            f"{{}} IN ({', '.join(['{}'] * len(node.expressions))})", [value, *map(self, node.expressions)]
        )

    def _like(self, node: exp.Like | exp.ILike, escape: str) -> Term:
        value, pattern = (self.cast(self(part), VARCHAR) for part in (node.this, node.expression))
        if isinstance(node, exp.ILike):
            value, pattern = (self.call("lower", [term]) for term in (value, pattern))
        # Spark has an escape even where none is asked for.
        wanted = f"{pattern.sql} ESCAPE {text(escape)}" if escape else rf"replace({pattern.sql}, '\\', '\\\\')"
        return Term(f"({value.sql} {'NOT ' * bool(node.args.get('negate'))}LIKE {wanted})", BOOLEAN)

    def _case(self, node: exp.Case | exp.If) -> Term:
        branches = node.args["ifs"] if isinstance(node, exp.Case) else [node]
        default = node.args.get("default") or node.args.get("false") or exp.Null()
        *results, otherwise = self.unified([*(self(branch.args["true"]) for branch in branches), self(default)])

        def written(tests: Sequence[str]) -> str:
            cases = " ".join(f"WHEN {test} THEN {result.sql}" for test, result in zip(tests, results, strict=True))
            return f"CASE {cases} ELSE {otherwise.sql} END"

        if isinstance(node, exp.If) or not node.this:
            return Term(f"({written([self.condition(branch.this) for branch in branches])})", otherwise.type)
        subject = self(node.this)

        def switched(value: str) -> str:
            own = replace(subject, sql=value)
            return f"({written([self.compared('{} = {}', [own, self(branch.this)]).sql for branch in branches])})"

        return Term(let(subject.sql, switched), otherwise.type)

    def _struct(self, node: exp.Expr) -> Term:
        if not all(isinstance(pair, exp.PropertyEQ) for pair in node.expressions):
            raise Refusal("a member has no name")
        members = {pair.name: self(pair.expression) for pair in node.expressions}
        form = f"struct_pack({', '.join(escaped(quote(member)) + ' := {}' for member in members)})"
        sql = f"named_struct({', '.join(f'{text(member)}, {term.sql}' for member, term in members.items())})"
        return self._made(form, list(members.values()), lambda _: sql)

    def _subscript(self, whole: Term, index: exp.Expr) -> Term:
        if not isinstance(index, exp.Slice):
            return self.call("struct_extract" if whole.kind == "struct" else "array_extract", [whole, self(index)])
        if index.args.get("step"):
            raise Refusal("the slice has a step")
        ends = [self(end) if end else self._constant(n) for end, n in ((index.this, 1), (index.expression, -1))]
        return self.call("array_slice", [whole, *ends])

    def _function(self, node: exp.Expr) -> Term:
        function, arguments = function_of(node), node.expressions
        if not function or function in AGGREGATES:
            return self._aggregate(node)
        if function == "date_add":
            return self._arithmetic("+", *map(self, arguments))
        if function == "struct_pack":
            return self._struct(node)
        if function == "try" and isinstance(inner := arguments[0].unnest(), exp.Cast):
            return self._cast(inner, lenient=True)
        if function in _LAMBDAS and isinstance(arguments[-1], exp.Lambda):
            return self._over_items(_LAMBDAS[function], self(arguments[0]), arguments[-1])
        if function in _UNORDERED and _shows_order(node):
            raise Refusal("the order of its items differs: put list_sort around it")
        return self.call(function, [self(argument) for argument in arguments])

    def call(self, function: str, arguments: Sequence[Term]) -> Term:
        def build(_: Type) -> str:
            for rule in RULES.get(function, ()):
                if (fitted := self._fitted(rule, arguments)) is not None:
                    return rule.apply(fitted)
            known = f" on {', '.join(str(term.type) for term in arguments)}" if function in RULES else ""
            raise Refusal(f"Spark has no {function}{known} that gives the same values")

        return self._made(f"{escaped(function)}({', '.join(['{}'] * len(arguments))})", arguments, build)

    def _fitted(self, rule: Rule, arguments: Sequence[Term]) -> list[Term] | None:
        """The arguments, cast as the rule needs them. None if it is not for them."""
        takes = [kind.rstrip("*") for kind in rule.takes]
        if rule.takes[-1].endswith("*"):
            takes += takes[-1:] * (len(arguments) - len(takes))
        if len(takes) != len(arguments):
            return None
        fitted = []
        for wanted, term in zip(takes, arguments, strict=True):
            kinds, target = _TAKES.get(wanted, ((wanted,), VARCHAR if wanted == "text" else None))
            if wanted not in ("any", "same", "item") and term.kind not in (*kinds, "null"):
                return None
            fitted.append(self.cast(term, target) if target else term)
        if "items" in takes:
            items, item = takes.index("items"), takes.index("item")
            common = self.oracle.common_type([Term("", item_of(fitted[items].type)), fitted[item]])
            fitted[items], fitted[item] = (
                self.cast(fitted[items], duckdb.list_type(common)),
                self.cast(fitted[item], common),
            )
        return self.unified(fitted) if takes[0] == "same" else fitted

    def _over_items(self, function: str, items: Term, change: exp.Lambda) -> Term:
        if items.kind != "list":
            raise Refusal(f"{items.type} is no list")
        item, index = variable(), variable()
        terms = Term(item, item_of(items.type)), Term(f"({index} + 1L)", BIGINT)
        own = {parameter.name.lower(): term for parameter, term in zip(change.expressions, terms, strict=False)}
        body = replace(self, variables=self.variables | own)(change.this)
        if function == "filter":
            return Term(f"filter({items.sql}, ({item}, {index}) -> {self.cast(body, BOOLEAN).sql})", items.type)
        return Term(f"transform({items.sql}, ({item}, {index}) -> {body.sql})", duckdb.list_type(body.type))

    def _aggregate(self, node: exp.Expr) -> Term:
        tail = ""
        if isinstance(node, exp.Window):
            tail, node = f" OVER ({self._window(node)})", node.this
        if isinstance(node, exp.Filter):
            tail, node = f" FILTER (WHERE {self.condition(node.expression.this)}){tail}", node.this
        if (function := function_of(node)) not in AGGREGATES:
            raise Refusal("there is no translation for it")
        distinct = bool(node.expressions) and isinstance(node.expressions[0], exp.Distinct)
        nodes = node.expressions[0].expressions if distinct else node.expressions
        terms = [self._constant(1) if isinstance(argument, exp.Star) else self(argument) for argument in nodes]
        type_ = self.oracle.type_of(f"{function}({', '.join(['{}'] * len(terms))}) OVER ()", terms)
        if function == "sum":
            terms = [self.cast(term, type_) for term in terms]
        sql = AGGREGATES[function].format(*(term.sql for term in terms), distinct="DISTINCT " * distinct, tail=tail)
        return Term(f"CAST({sql} AS {spark_type(type_)})" if kind_of(type_) in NUMBERS else sql, type_)

    def _window(self, node: exp.Window) -> str:
        keys, order, frame = (node.args.get(part) for part in ("partition_by", "order", "spec"))
        parts = [f"PARTITION BY {', '.join(self(key).sql for key in keys)}"] if keys else []
        parts += [self.order(order.expressions)] if order else []
        return " ".join([*parts, frame.sql("spark")] if frame else parts)


def _shows_order(node: exp.Expr) -> bool:
    """Whether the order of a list's items can reach the result. That of an aggregate's list means nothing anyway."""
    is_gathered = any(function_of(inner) in AGGREGATES for inner in node.walk())
    parent = node.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    return not is_gathered and function_of(parent) not in _IGNORE_ORDER
