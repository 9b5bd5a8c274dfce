"""Translate a query of DuckDB's. Every name is resolved here, so Spark's own rules of scope and case play no part."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from duckdb.sqltypes import BIGINT
from duckdb.sqltypes import DuckDBPyType as Type
from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError
from sqlglot.parsers.duckdb import DuckDBParser

from biotope.engine.spark.expressions import Expressions, function_of
from biotope.engine.spark.functions import AGGREGATES
from biotope.engine.spark.oracle import Oracle
from biotope.engine.spark.terms import Refusal, Term, item_of, kinds_in, name
from biotope.sql.quoting import distinct_names

Columns = tuple[tuple[str, Type], ...]

_CLAUSES = {"expressions", "from_", "joins", "where", "group", "having", "qualify", "distinct"}
_AROUND = {"with_", "order", "limit", "offset"}


class _Parser(DuckDBParser):
    """Leaves calls as they are written: sqlglot's own nodes stand for several dialects' functions at once."""

    FUNCTIONS = {}
    FUNCTION_PARSERS = {
        function: DuckDBParser.FUNCTION_PARSERS[function]
        for function in ("CAST", "TRY_CAST", "EXTRACT", "TRIM", "SUBSTRING")
    }


@dataclass(frozen=True)
class Relation:
    """`sql` is a query of Spark's, or the name of one of its views. `tables` are the views that it reads."""

    sql: str
    columns: Columns
    tables: frozenset[str] = frozenset()
    is_sorted: bool = False


@dataclass(frozen=True)
class _Column:
    table: str
    name: str
    term: Term
    hidden: bool = False  # the right one of a pair in USING, which only its table's name reaches


@dataclass
class _Scope:
    columns: list[_Column] = field(default_factory=list)
    aliases: dict[str, Term] = field(default_factory=dict)
    _index: dict[tuple[str, ...], Term] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for column in reversed(self.columns):
            self._index[column.table, column.name.lower()] = column.term
            if not column.hidden:
                self._index[column.name.lower(),] = column.term

    def find(self, path: Sequence[str]) -> tuple[Term, Sequence[str]]:
        for length in (2, 1):
            if term := self._index.get(key := tuple(part.lower() for part in path[:length])):
                return term, path[len(key) :]
        if term := self.aliases.get(path[0].lower()):
            return term, path[1:]
        raise Refusal("it names no column of its own query")


def translate(query: str, relations: Mapping[str, Relation], oracle: Oracle) -> Relation:
    """`relations` are those that the query may name, in lower case."""
    dialect = Dialect.get_or_raise("duckdb")
    try:
        (tree,) = _Parser(dialect=dialect).parse(dialect.tokenize(query), query)
        assert tree
        translator = _Translator(relations, oracle)
        return replace(translator.query(tree), tables=frozenset(translator.tables))
    except (SqlglotError, RecursionError) as error:
        raise Refusal(f"it cannot be parsed: {str(error).splitlines()[0]}") from error


@dataclass(frozen=True)
class _Translator:
    relations: Mapping[str, Relation]
    oracle: Oracle
    tables: set[str] = field(default_factory=set)
    numbers: itertools.count[int] = field(default_factory=itertools.count)

    def query(self, node: exp.Expr) -> Relation:
        while isinstance(node, exp.Subquery) and not any(map(node.args.get, _AROUND)):
            node = node.this
        inner = self
        for table in node.args["with_"].expressions if node.args.get("with_") else ():
            _only(table.args["alias"], {"this"})
            inner = replace(inner, relations={**inner.relations, table.alias.lower(): inner.query(table.this)})
        if isinstance(node, exp.Select):
            _only(node, _CLAUSES | _AROUND)
            return inner._select(node)
        if not isinstance(node, exp.SetOperation):
            raise _refusal(node, "there is no translation for it")
        _only(node, {"this", "expression", "distinct"} | _AROUND)
        united = inner._united(node)
        if not any(map(node.args.get, ("order", "limit"))):
            return united
        source, columns = self._aliased(united, "")
        return self._finished(node, [(c.name, c.term) for c in columns], f" FROM {source}", _Scope(columns))

    def _expressions(self, scope: _Scope) -> Expressions:
        def subquery(node: exp.Expr) -> tuple[str, Type]:
            relation = self.query(node)
            return relation.sql, relation.columns[0][1]

        return Expressions(self.oracle, scope.find, subquery)

    def _united(self, node: exp.SetOperation) -> Relation:
        operator = f"{node.key.upper()}{'' if node.args.get('distinct') else ' ALL'}"
        nodes, first = [node.expression], node.this
        while type(first) is type(node) and first.args.get("distinct") == node.args.get("distinct"):
            _only(first, {"this", "expression", "distinct"})
            nodes.append(first.expression)
            first = first.this
        parts = [self.query(part) for part in reversed([*nodes, first])]
        types = [
            self.oracle.common_type([Term("", type_) for _, type_ in column])
            for column in zip(*(part.columns for part in parts), strict=True)
        ]
        queries = []
        for part in parts:
            source, columns = self._aliased(part, "")
            cast = self._expressions(_Scope()).cast
            listed = [f"{cast(c.term, type_).sql} AS {name(c.name)}" for c, type_ in zip(columns, types, strict=True)]
            is_same = [str(type_) for _, type_ in part.columns] == list(map(str, types))
            queries.append(f"({part.sql})" if is_same else f"(SELECT {', '.join(listed)} FROM {source})")
        names = [column for column, _ in parts[0].columns]
        return Relation(f"\n{operator}\n".join(queries), tuple(zip(names, types, strict=True)))

    def _aliased(self, relation: Relation, alias: str, names: Sequence[str] = ()) -> tuple[str, list[_Column]]:
        own = f"t{next(self.numbers)}"
        columns = [
            _Column(alias.lower(), new or old, Term(f"{own}.{name(old)}", type_))
            for new, (old, type_) in zip(itertools.chain(names, itertools.repeat("")), relation.columns, strict=False)
        ]
        return f"{relation.sql if relation.sql.isidentifier() else f'({relation.sql})'} AS {own}", columns

    def _source(self, node: exp.Expr) -> tuple[str, list[_Column]]:
        _only(node, {"this", "alias"})
        if isinstance(node, exp.Subquery):
            relation = self.query(node.this)
        elif function_of(node.this) == "range":
            ends = ", ".join(self._expressions(_Scope())(end).fixed("a range's end") for end in node.this.expressions)
            relation = Relation(f"SELECT id AS range FROM range({ends})", (("range", BIGINT),))
        elif isinstance(node, exp.Table) and node.name.lower() in self.relations:
            relation = self.relations[node.name.lower()]
            self.tables.update(relation.tables)
        else:
            raise _refusal(node, "it is no step of this run")
        alias = node.alias or (node.name if isinstance(node, exp.Table) else "")
        return self._aliased(relation, alias, node.alias_column_names)

    def _joined(self, join: exp.Join, left: list[_Column]) -> tuple[str, list[_Column]]:
        _only(join, {"this", "on", "using", "side", "kind"})
        source, right = self._source(join.this)
        expressions = self._expressions(_Scope([*left, *right]))
        tests = [expressions.condition(join.args["on"])] if join.args.get("on") else []
        for shared in (key.name.lower() for key in join.args.get("using") or ()):
            if join.side in ("RIGHT", "FULL"):
                raise _refusal(join, "an outer join of this kind needs ON")
            ends = [_Scope(side).find([shared])[0] for side in (left, right)]
            tests.append(expressions.compared("{} = {}", ends).sql)
            right = [replace(column, hidden=column.hidden or column.name.lower() == shared) for column in right]
        filters = join.kind in ("SEMI", "ANTI")
        kind = f"LEFT {join.kind}" if filters else join.side or ("INNER" if tests else "CROSS")
        condition = f" ON {' AND '.join(tests)}" if tests else ""
        return f"\n{kind} JOIN {source}{condition}", left if filters else [*left, *right]

    def _select(self, node: exp.Select) -> Relation:
        rest, columns = "", list[_Column]()
        if source := node.args.get("from_"):
            rest, columns = self._source(source.this)
            rest = f"\nFROM {rest}"
        for join in node.args.get("joins") or ():
            joined, columns = self._joined(join, columns)
            rest += joined
        scope = _Scope(columns)
        expressions = self._expressions(scope)
        picked, plain = list[tuple[str, Term]](), list[tuple[str, Term]]()
        for item in node.expressions:
            found = _starred(item, columns) if item.is_star else [(item.output_name, _item(item, expressions))]
            picked += found
            plain += [] if any(function_of(inner) in AGGREGATES for inner in item.walk()) else found
            scope.aliases |= {item.alias.lower(): found[0][1]} if item.alias else {}
        keys = []
        if group := node.args.get("group"):
            _only(group, {"expressions", "all"})
            keys = [term for _, term in plain] if group.args.get("all") else []
            keys += [picked[int(key.name) - 1][1] if key.is_int else expressions(key) for key in group.expressions]
        for clause in ("where", "group", "having", "qualify"):
            if clause == "group":
                rest += f"\nGROUP BY {', '.join(key.sql for key in keys)}" if keys else ""
            elif condition := node.args.get(clause):
                rest += f"\n{clause.upper()} {expressions.condition(condition.this)}"
        # Spark would give 0.0 for a group of -0.0.
        signed = {key.sql for key in keys if "float" in kinds_in(key.type)}
        picked = [(n, Term(f"first({term.sql})", term.type) if term.sql in signed else term) for n, term in picked]
        return self._finished(node, picked, rest, scope)

    def _finished(self, node: exp.Expr, picked: Sequence[tuple[str, Term]], rest: str, scope: _Scope) -> Relation:
        """Put the select list before `rest`, and ORDER BY and LIMIT after it."""
        expressions = self._expressions(scope)
        names = distinct_names(column or f"_c{at}" for at, (column, _) in enumerate(picked))
        by_name = {column.lower(): column for column in names}
        by_sql = {term.sql: column for column, (_, term) in zip(names, picked, strict=True)}

        def key(part: exp.Expr) -> str:
            if part.is_int:
                return name(names[int(part.name) - 1])
            if isinstance(part, exp.Column) and not part.table and part.name.lower() in by_name:
                return name(by_name[part.name.lower()])
            sql = expressions(part).sql
            return name(by_sql[sql]) if sql in by_sql else sql

        if distinct := node.args.get("distinct") if isinstance(node, exp.Select) else None:
            _only(distinct, set())
        listed = ", ".join(f"{term.sql} AS {name(column)}" for column, (_, term) in zip(names, picked, strict=True))
        sql = f"SELECT {'DISTINCT ' * bool(distinct)}{listed}{rest}"
        if order := node.args.get("order"):
            sql += f"\n{expressions.order(order.expressions, key)}"
        for clause in ("limit", "offset"):
            if count := node.args.get(clause):
                sql += f" {clause.upper()} {expressions(count.expression).fixed(clause.upper())}"
        return Relation(sql, tuple(zip(names, (term.type for _, term in picked), strict=True)), is_sorted=bool(order))


def _item(item: exp.Expr, expressions: Expressions) -> Term:
    if function_of(node := item.unalias()) != "unnest":
        return expressions(node)
    items = expressions(node.expressions[0])
    unnested = [other for other in (item.parent or item).expressions if function_of(other.unalias()) == "unnest"]
    if items.kind != "list" or len(node.expressions) > 1 or len(unnested) > 1:
        raise _refusal(node, "a query can unnest one list")
    return Term(f"explode({items.sql})", item_of(items.type))


def _starred(item: exp.Expr, columns: Sequence[_Column]) -> list[tuple[str, Term]]:
    table, star = (item.table.lower(), item.this) if isinstance(item, exp.Column) else ("", item)
    _only(star, {"except_"})
    excluded = {column.name.lower() for column in star.args.get("except_") or ()}
    shown = (column for column in columns if (column.table == table if table else not column.hidden))
    return [(column.name, column.term) for column in shown if column.name.lower() not in excluded]


def _only(node: exp.Expr, known: set[str]) -> None:
    """A clause that is not translated must not be dropped in silence."""
    if unknown := [clause for clause, value in node.args.items() if value and clause not in known]:
        raise _refusal(node, f"there is no translation for its {unknown[0].strip('_').upper()}")


def _refusal(node: exp.Expr, reason: str) -> Refusal:
    refusal = Refusal(reason)
    refusal.expression = node.sql("duckdb")
    return refusal
