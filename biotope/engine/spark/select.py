"""Plan one SELECT: bring together the rows that its joins, groups and windows compare, then run it in each task."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from duckdb.sqltypes import DuckDBPyType

from biotope.engine.spark import syntax
from biotope.engine.spark.exchange import Exchange
from biotope.engine.spark.modifiers import Modifiers
from biotope.engine.spark.partitions import Columns, Dataset, Partition, bound
from biotope.engine.spark.syntax import CannotSplitError, Node, Parser, alias_of, column, conjuncts, folded
from biotope.engine.spark.totals import Totals
from biotope.sql.quoting import quote

_KEEP_NO_LONE_RIGHT_ROW = ("INNER", "LEFT", "SEMI", "ANTI")
_FILTERS = ("SEMI", "ANTI")  # they add no columns
_INTEGERS = {f"{sign}{size}" for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")}
_numbers = itertools.count()


class Subqueries(Protocol):
    """What a SELECT needs of the planner of whole queries."""

    exchange: Exchange
    parser: Parser

    def plan(self, query: Node) -> Dataset: ...
    def inputs(self, tree: Node) -> dict[str, Dataset]: ...
    def columns(self, query: Node, tables: Mapping[str, Partition] | None = None) -> Columns: ...


class SelectPlanner:
    """Works through FROM from left to right, and changes the tree as it goes.

    `source` is what has been joined so far, and `joins` what is still to come. Each item of `tasks` says what the names
    in `source` stand for in one task. Before a shuffle, `source` is collapsed into one table.
    """

    def __init__(self, planner: Subqueries, query: Node, columns: Columns) -> None:
        self.planner, self.query, self.width = planner, query, len(columns)
        self.exchange, self.parser, self.sizes = planner.exchange, planner.parser, planner.exchange.sizes
        self.modifiers = Modifiers(self.parser, query, columns)
        self.datasets: dict[str, Dataset] = {}  # the tables and subqueries that have been planned, under new names
        self.joins: list[Node] = []
        self.source: Node = query.pop("from_table")
        while self.source["type"] == "JOIN" and not self.source["alias"]:
            self.joins.insert(0, self.source)
            self.source = self.source.pop("left")
        self.tasks: list[dict[str, Partition]] = []

    def plan(self) -> Dataset:
        tables = [self.source, *(join["right"] for join in self.joins)]
        if any(each["sample"] for each in (self.query, *tables, *self.joins)):
            raise CannotSplitError
        for table in tables:
            self._plan_table(table)
        if self.source.get("table_name") not in self.datasets:
            raise CannotSplitError
        self._expand_stars()
        self.query["select_list"] += self.modifiers.hidden
        self._join_subqueries()
        is_grouped = self._is_grouped()
        self._start(self.source, self.datasets[self.source["table_name"]])
        while self.joins:
            self._join()
        if is_grouped and (totals := self._totals()):
            return self.modifiers.applied(self.exchange, totals)
        if is_grouped or self._windows():
            self._filter()
            grouping_sets = self._grouping_sets() if is_grouped else []
            self._shuffle([*grouping_sets, *(window["partitions"] for window in self._windows())])
        return self.modifiers.applied(self.exchange, self._on_each_task(self.query | {"from_table": self.source}))

    def _named(self, dataset: Dataset, alias: str = "") -> Node:
        """A table for FROM that stands for a dataset."""
        name = f"_input_{next(_numbers)}"
        self.datasets[name] = dataset
        return self.parser.table(name) | {"alias": alias or name}

    def _plan_table(self, table: Node) -> None:
        """Make a table in FROM stand for a dataset. A function or a lateral subquery is left for each task to run."""
        if table["type"] == "JOIN":
            raise CannotSplitError
        alias = table["alias"] = alias_of(table) or f"_table_{next(_numbers)}"
        if table["type"] == "BASE_TABLE" and (inputs := self.planner.inputs(table)):
            (dataset,) = inputs.values()
        elif table["type"] == "SUBQUERY" and self._is_independent(table["subquery"]["node"]):
            dataset = self.planner.plan(table["subquery"]["node"])
        else:
            return
        named = self._named(dataset, alias) | {"column_name_alias": table["column_name_alias"]}
        table.clear()
        table.update(named)

    def _is_independent(self, subquery: Node) -> bool:
        with suppress(CannotSplitError):
            return bool(self.planner.columns(subquery))
        return False

    def _columns(self, query: Node) -> Columns:
        names = syntax.tables_read(query) & self.datasets.keys()
        return self.planner.columns(query, {name: self.datasets[name].partitions[0] for name in names})

    def _is_valid(self, query: Node) -> bool:
        with suppress(CannotSplitError):
            return bool(self._columns(query))
        return False

    def _names(self, star: str, source: Node) -> list[str]:
        return [name for name, _ in self._columns(self.parser.select([self.parser.expression(star)], source))]

    def _joined(self, joins: Sequence[Node]) -> Node:
        source = self.source
        for join in joins:
            source = join | {"left": source}
        return source

    def _table_columns(self, source: Node) -> dict[str, list[str]]:
        """The columns of each table in a tree of joins, by its alias."""
        is_join = source["type"] == "JOIN"
        before = self._table_columns(source["left"]) if is_join else {}
        if is_join and source["join_type"] in _FILTERS:
            return before
        alias = (source["right"] if is_join else source)["alias"]
        return before | {folded(alias): self._names(f"{quote(alias)}.*", source)}

    def _expand_stars(self) -> None:
        """Spell out `*` and `table.*`, and name each selected column, so that collapsing changes neither."""
        tables = self._table_columns(self._joined(self.joins))
        everything = [[self.source["alias"], name] for name in tables[folded(self.source["alias"])]]
        for join in self.joins:
            if join["ref_type"] not in ("REGULAR", "CROSS", "ASOF"):
                raise CannotSplitError
            shared, alias = set(map(folded, join["using_columns"])), join["right"]["alias"]
            if join["join_type"] not in _KEEP_NO_LONE_RIGHT_ROW:  # a column in USING comes from either side
                everything = [path[-1:] if folded(path[-1]) in shared else path for path in everything]
            if join["join_type"] not in _FILTERS:
                everything += [[alias, name] for name in tables[folded(alias)] if folded(name) not in shared]
        selected = []
        for item in self.query["select_list"]:
            table = folded(item.get("relation_name", ""))
            is_star = item["class"] == "STAR" and (not table or table in tables)
            if is_star and not (item["columns"] or item["rename_list"] or item["qualified_exclude_list"]):
                selected += _expanded(item, [[table, name] for name in tables[table]] if table else everything)
            elif len(item.get("column_names", ())) > 1:
                selected.append(item | {"alias": item["alias"] or item["column_names"][-1]})
            else:
                selected.append(item)
        self.query["select_list"] = selected

    def _join_subqueries(self) -> None:
        """Turn IN and EXISTS in WHERE into joins, and compute any other subquery that needs no outer row once."""
        conditions = []
        for condition in conjuncts(self.query["where_clause"]):
            join = self._as_join(condition)
            if join and self._is_valid(self.parser.select([self.parser.constant], self._joined([*self.joins, join]))):
                self._plan_table(join["right"])
                self.joins.append(join)
            else:
                conditions.append(condition)
        self.query["where_clause"] = syntax.conjunction(conditions)
        for expression in syntax.expressions_in([self.joins, *self.query.values()], "SUBQUERY"):
            if self._is_independent(subquery := expression["subquery"]["node"]):
                table = self._named(self.planner.plan(subquery))
                expression["subquery"]["node"] = self.parser.query(f"FROM {table['table_name']}")

    def _as_join(self, condition: Node) -> Node | None:
        is_negated = condition["type"] == "OPERATOR_NOT"
        test = condition["children"][0] if is_negated else condition
        if test["class"] != "SUBQUERY":
            return None
        subquery, alias = test["subquery"]["node"], f"_values_{next(_numbers)}"
        join = self.parser.table(f"a {'ANTI' if is_negated else 'SEMI'} JOIN (FROM b) AS {alias}(_value) ON a = b")
        del join["left"]
        if test["subquery_type"] == "ANY" and test["comparison_type"] == "COMPARE_EQUAL" and not is_negated:
            if not self._is_independent(subquery) or len(self.planner.columns(subquery)) > 1:
                return None
            join["right"]["subquery"]["node"] = subquery
            join["condition"] |= {"left": test["child"], "right": column(alias, "_value")}
            return join
        if test["subquery_type"] != "EXISTS" or subquery["type"] != "SELECT_NODE":
            return None
        items, table, where = subquery["select_list"], subquery["from_table"], subquery["where_clause"]
        only_filters = where and subquery == self.parser.select(items, table, where)
        if only_filters and table["type"] == "BASE_TABLE" and all(i["class"] in ("CONSTANT", "STAR") for i in items):
            return join | {"right": table, "condition": where}
        return None

    def _is_grouped(self) -> bool:
        query = self.query
        if query["group_sets"] or query["having"] or query["aggregate_handling"] == "FORCE_AGGREGATES":
            return True
        first = self.source["alias"]
        plain = column(first, self._names(f"{quote(first)}.*", self.source)[0])  # not allowed beside an aggregate
        probe = query | {"select_list": [*query["select_list"], plain], "from_table": self._joined(self.joins)}
        return not self._is_valid(probe)

    def _windows(self) -> list[Node]:
        return list(syntax.expressions_in([self.query["select_list"], self.query["qualify"]], "WINDOW"))

    def _start(self, table: Node, rows: Dataset) -> None:
        self.source, self.datasets[table["table_name"]] = table, rows
        self.tasks = [{table["table_name"]: partition} for partition in rows.partitions]

    def _on_each_task(self, query: Node) -> Dataset:
        """The query's partitions. Every task reads the whole of any table that `tasks` does not divide."""
        sql, names = self.parser.sql(query), syntax.tables_read(query) - self.tasks[0].keys()
        undivided = self.planner.inputs(query) | {
            name: self.datasets[name] for name in sorted(names & self.datasets.keys())
        }
        gathered = {name: self.exchange.gathered(rows) for name, rows in undivided.items()}
        result = Dataset([bound(sql, task | gathered) for task in self.tasks])
        self._columns(query)
        return result

    def _join(self) -> None:
        """Take in the next join: by giving every task the smaller side if it is small, or else by shuffling both."""
        join = self.joins[0]
        name = join["right"].get("table_name", "")
        right, left_size = self.datasets.get(name), sum(each.size for task in self.tasks for each in task.values())
        may_broadcast = join["join_type"] in _KEEP_NO_LONE_RIGHT_ROW
        if right and not (may_broadcast and right.size <= self.sizes.broadcast):
            left = self._collapse()
            if join["join_type"] == "INNER" and join["ref_type"] != "ASOF" and left_size <= self.sizes.broadcast:
                self.tasks = [{name: partition} for partition in right.partitions]
            elif keys := self._join_keys(join):
                count = self.sizes.tasks(left_size + right.size)
                left_keys, right_keys = zip(*keys, strict=True)
                if renamed := join["right"]["column_name_alias"]:
                    right = right.renamed(renamed)
                self._start(self.source, self.exchange.hashed(left, left_keys, count, self.source["alias"]))
                right = self.exchange.hashed(right, right_keys, count, join["right"]["alias"])
                self.tasks = [task | {name: each} for task, each in zip(self.tasks, right.partitions, strict=True)]
            elif not may_broadcast:
                raise CannotSplitError
        elif not may_broadcast:
            raise CannotSplitError
        self.source = self.joins.pop(0) | {"left": self.source}

    def _join_keys(self, join: Node) -> list[tuple[str, str]]:
        """The pairs of a left and a right expression that must be equal, as SQL that hashes alike on both sides."""
        using = join["using_columns"][:-1] if join["ref_type"] == "ASOF" else join["using_columns"]
        pairs = [(column(name), column(name)) for name in using]
        equalities = [
            c for c in conjuncts(join["condition"]) if c["type"] in ("COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM")
        ]
        if join["ref_type"] == "CROSS":
            equalities += [c for c in conjuncts(self.query["where_clause"]) if c["type"] == "COMPARE_EQUAL"]
        for equality in equalities:
            pairs += [(equality["left"], equality["right"]), (equality["right"], equality["left"])]
        keys = []
        for left_side, right_side in pairs:
            if (left := self._key(left_side, self.source)) and (right := self._key(right_side, join["right"])):
                if left[1] == right[1]:
                    keys.append((left[0], right[0]))
                elif {left[1].id, right[1].id} <= _INTEGERS:
                    keys.append((f"CAST({left[0]} AS HUGEINT)", f"CAST({right[0]} AS HUGEINT)"))
        return keys

    def _key(self, expression: Node, table: Node) -> tuple[str, DuckDBPyType] | None:
        """An expression's SQL and type, if one row of the table settles its value.

        TRY refuses aggregates and volatile functions. It also leaves an error to the query, which may skip that row.
        """
        if not any(syntax.references(expression)):
            return None
        sql = self.parser.expression_sql(expression)
        sql = sql if expression["class"] == "COLUMN_REF" else f"TRY({sql})"
        key, test = self.parser.expression(sql), self.parser.expression(f"{sql} IS NULL")
        with suppress(CannotSplitError):
            return sql, self._columns(self.parser.select([key], table, test))[0][1]
        return None

    def _totals(self) -> Dataset | None:
        """The result, if it is one row of counts, sums and extremes. Only DISTINCT in them needs a shuffle."""
        query = self.query
        has_groups = query["group_sets"] or query["aggregate_handling"] == "FORCE_AGGREGATES"
        if has_groups or query["having"] or query["qualify"]:
            return None
        with suppress(CannotSplitError):
            if Totals.of(query["select_list"]).distinct:
                self._filter()
                self._shuffle(Totals.of(query["select_list"]).distinct)  # `_filter` has renamed the columns
            totals = Totals.of(query["select_list"])
            partial = self._on_each_task(self.parser.select(totals.aggregates, self.source, query["where_clause"]))
            combined = totals.combined(self.exchange.columns(partial))
            # A plain column is not valid beside an aggregate, so this finds any that is left.
            probe = self.parser.select([*totals.selected, column("_total_0")], self._named(partial))
            if not syntax.tables_read(totals.selected) and self._is_valid(probe):
                row = Dataset([self.exchange.gathered(partial)]).map(lambda rows: f"SELECT {combined} FROM {rows}")
                selected = ", ".join(map(self.parser.expression_sql, totals.selected))
                return row.map(lambda rows: f"SELECT {selected} FROM {rows}")
        return None

    def _filter(self) -> None:
        """Collapse `source`, and apply WHERE meanwhile unless it needs an alias from the select list."""
        where = self.query["where_clause"]
        is_early = self._is_valid(self.parser.select([self.parser.constant], self.source, where))
        self.query["where_clause"] = None if is_early else where
        self._collapse(where if is_early else None)

    def _shuffle(self, key_lists: Sequence[Sequence[Node]]) -> None:
        """Shuffle the collapsed `source` by the keys that all the lists share. With none, one task gets all rows."""
        rows = self.datasets[self.source["table_name"]]
        shared = set.intersection(*(self._keys(each) for each in key_lists))
        count = self.sizes.tasks(rows.size) if shared else 1
        self._start(self.source, self.exchange.hashed(rows, sorted(shared), count, self.source["alias"]))

    def _grouping_sets(self) -> list[list[Node]]:
        selected, keys = self.query["select_list"], self.query["group_expressions"]
        if self.query["aggregate_handling"] == "FORCE_AGGREGATES":  # GROUP BY ALL
            return [selected]
        if len(selected) != self.width + len(self.modifiers.hidden):  # an item gives several columns
            raise CannotSplitError
        keys = [key if (position := syntax.ordinal(key)) is None else selected[position] for key in keys]
        return [[keys[index] for index in each] for each in self.query["group_sets"]] or [[]]

    def _keys(self, expressions: Sequence[Node]) -> set[str]:
        """The SQL of those that can be keys. A name means a column or, failing that, a selected expression."""
        aliased: dict[str | None, Node] = {folded(item["alias"]): item for item in self.query["select_list"]}
        keys = (
            self._key(each, self.source) or self._key(aliased.get(syntax.bare_name(each), each), self.source)
            for each in expressions
        )
        return {key[0].removeprefix(f"{self.source['alias']}.") for key in keys if key}

    def _collapse(self, where: Node | None = None) -> Dataset:
        """Make `source` one table, with only the columns that the rest of the query mentions, and point those at it.

        A column keeps its name, unless two tables have it: `gene.id` then becomes the column called "gene.id".
        """
        rest: list[Any] = [self.joins, *self.query.values()]
        if syntax.depends_on_layout(rest):
            raise CannotSplitError
        tables = {alias: set(map(folded, names)) for alias, names in self._table_columns(self.source).items()}
        owners = Counter(name for names in tables.values() for name in names)
        unqualified = {
            name
            for name in owners
            if owners[name] == 1 or self._is_valid(self.parser.select([column(name)], self.source))
        }
        alias, kept = f"_joined_{next(_numbers)}", dict[str, Node]()
        using = [column(name) for join in self.joins for name in join["using_columns"]]
        for reference, is_shadowed in syntax.references([rest, using]):
            first, *others = reference["column_names"]
            if others and not is_shadowed and folded(others[0]) in tables.get(folded(first), ()):
                name = others[0] if owners[folded(others[0])] == 1 else f"{first}.{others[0]}"
                kept[folded(name)] = column(first, others[0], alias=name)
                reference["column_names"] = [alias, name, *others[1:]]
            elif folded(first) in unqualified:
                kept[folded(first)] = column(first, alias=first)
        rows = self._on_each_task(self.parser.select([*kept.values()] or [self.parser.constant], self.source, where))
        self._start(self._named(rows, alias), rows)
        return rows


def _expanded(star: Node, paths: Sequence[Sequence[str]]) -> list[Node]:
    """The columns of a star, after its EXCLUDE and REPLACE."""
    excluded = set(map(folded, star["exclude_list"]))
    replaced = {folded(entry["key"]): entry["value"] for entry in star["replace_list"]}
    return [
        replaced.get(folded(path[-1]), column(*path)) | {"alias": path[-1]}
        for path in paths
        if folded(path[-1]) not in excluded
    ]
