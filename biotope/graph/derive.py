"""Add the relations of `schemas/derived.yaml` to a stored graph.

A rule's rows are stored as the claims of one more slot, whose source is `derived` and whose row is the rule's line.
So reports, statistics and `explain` treat a derived edge as any other.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import duckdb
from duckdb.sqltypes import DuckDBPyType

from biotope.core.errors import BiotopeError, Findings, counted, nearest
from biotope.engine.duckdb import DuckDB
from biotope.graph.classes import all_nodes, lineage
from biotope.graph.closure import closure
from biotope.graph.confinement import check_statement, expose, query_error
from biotope.graph.store import Store
from biotope.mapping.prefixes import narrowed, respelling
from biotope.mapping.query import property_columns
from biotope.merge.orphans import report_orphans
from biotope.model.catalog import Catalog, table_of
from biotope.model.claims import SQL_TYPES, ClaimedProperty, Claims, ValueType
from biotope.model.prefixes import PrefixMap
from biotope.model.schema import EdgeType, Property
from biotope.rules.derived import DerivedRule, check_closure, check_label_is_free
from biotope.sql.expressions import each
from biotope.sql.query import no_rows, select, with_steps
from biotope.sql.quoting import distinct_names, literal, quote, union_all
from biotope.sql.relation import Relation
from biotope.values.shape import Shape, native_kind

SOURCE = "derived"
_ENDS = ("source", "target")


def check_rules(
    checker: DuckDB, rules: list[DerivedRule], nodes: list[str], edges: list[str], findings: Findings
) -> None:
    """Find what is wrong with the rules before a row is read, given the labels that the mappings make."""
    edges = list(edges)
    for rule in rules:
        check_label_is_free(rule, [*nodes, *edges], findings)
        check_closure(rule, edges, findings)
        with findings.catching(rule.place("sql")):
            views = distinct_names([*nodes, *edges, "nodes", "edges"])
            named = check_statement(checker, rule.spec.sql) if rule.spec.sql is not None else set()
            for name in sorted(named - {view.lower() for view in views}):
                hint = "A rule can use only the rules above it." if name in rule.document.data else nearest(name, views)
                findings.error(f"no view '{name}'. {hint}", rule.place("sql"), code="unknown_view", known=views)
        edges.append(rule.label)


def derive(engine: DuckDB, folder: Path, catalog: Catalog, rules: list[DerivedRule], findings: Findings) -> Catalog:
    """Apply the rules in order, and return the catalog with their relations. The first rule that fails ends it."""
    for rule in rules:
        place = rule.place("closure" if rule.spec.closure else "sql")
        with findings.catching(place), engine.scope(), engine.about(f"{place} {rule.label}"):
            catalog = _Derivation(Store(engine, folder, catalog), rule, findings).apply()
        findings.stop_on_errors()
    return catalog


@dataclass(frozen=True)
class _Derivation:
    store: Store
    rule: DerivedRule
    findings: Findings

    def apply(self) -> Catalog:
        rule, catalog = self.rule, self.store.catalog
        check_label_is_free(rule, [kind.label for kind in catalog.types], self.findings)
        self.findings.stop_on_errors()
        rows, properties = (self._closure(), ()) if rule.spec.closure else self._query()
        claims = self._store_claims(rows, properties)
        edge = self._store_edges(claims, properties)
        claims = replace(claims, ends=edge.ends[0] if edge.ends else claims.ends)
        return replace(catalog, edges=(*catalog.edges, edge), claims=(*catalog.claims, claims))

    def _closure(self) -> str:
        rule, store = self.rule, self.store
        names = rule.spec.closure or []
        check_closure(rule, [name for edge in store.catalog.edges for name in lineage(edge)], self.findings)
        self.findings.stop_on_errors()
        followed = [edge for edge in store.catalog.edges if set(lineage(edge)) & set(names)]
        parts = [select(_ENDS, store.edges(edge)) for edge in followed]
        parts += [select(_ENDS[::-1], store.edges(edge)) for edge in followed if edge.symmetric]
        edges = union_all(parts) or no_rows(source="VARCHAR", target="VARCHAR")
        pairs = closure(store.engine, f"{rule.label}_closure", edges, rule.spec.max_edges)
        if pairs is None:
            raise self._too_large()
        return select(_ENDS, pairs)

    def _query(self) -> tuple[str, tuple[Property, ...]]:
        """A query of the distinct edges that the user's SQL gives, and their properties."""
        given, properties = self._run_sql()
        self._warn_of_null_ends(given)
        return self._with_ends_followed(given, properties), properties

    def _run_sql(self) -> tuple[Relation, tuple[Property, ...]]:
        rule, store, engine = self.rule, self.store, self.store.engine
        sql, result = str(rule.spec.sql), engine.scratch / f"derived-{rule.label}.parquet"
        # With one thread, even a query that leaves an order open (LIMIT, list, first) gives the same rows every time.
        with DuckDB(engine.scratch, replace(engine.settings, threads=1, on_step=None)) as confined:
            views = expose(confined, store.folder, store.catalog, result)
            check_statement(confined, sql)
            try:
                bound = confined.connection.sql(f"FROM query({literal(sql)})")
                columns, properties = _edge_columns(list(zip(bound.columns, bound.types, strict=True)))
                rows = f"{select(columns, f'query({literal(sql)})')}\nLIMIT {rule.spec.max_edges + 1}"
                statement = f"COPY (\n{rows}\n) TO {literal(result)} (FORMAT parquet, USE_TMP_FILE false)"
                with engine.step(f"{rule.label}_query", statement):
                    (count,) = confined.interruptibly(lambda: confined.connection.execute(statement).fetchall()[0])
            except duckdb.Error as error:
                raise query_error(error, sql, views) from error
        if count > rule.spec.max_edges:
            raise self._too_large()
        return engine.stored(f"{rule.label}_result", result), properties

    def _with_ends_followed(self, given: Relation, properties: tuple[Property, ...]) -> str:
        """The distinct rows, with each end respelled as a mapping's is, and replaced by the id that its node keeps."""
        rule, store, engine = self.rule, self.store, self.store.engine
        values = [quote(prop.column) for prop in properties]
        steps = {"edge": select([*_ENDS, *values], given, where="source IS NOT NULL AND target IS NOT NULL")}
        prefixes = narrowed(PrefixMap(store.catalog.prefixes), engine, f"{rule.label}_prefixes", steps["edge"], _ENDS)
        if prefixes:
            steps = {"given": steps["edge"]}
            steps["prefixed"], steps["edge"] = respelling(prefixes, [*_ENDS, *values], _ENDS, "given")
        ends = [f"coalesce({end}_alias.node, edge.{end}) AS {end}" for end in _ENDS]
        followed = select(
            [f"DISTINCT {ends[0]}", ends[1], *(f"edge.{value}" for value in values)],
            "edge",
            joins=[f"LEFT JOIN {store.aliases()} AS {end}_alias ON {end}_alias.id = edge.{end}" for end in _ENDS],
        )
        return with_steps(steps, followed)

    def _warn_of_null_ends(self, rows: Relation) -> None:
        query = select(["count(*)"], rows, where="source IS NULL OR target IS NULL")
        if count := self.store.engine.row(f"{self.rule.label}_null_ends", query)[0]:
            self.findings.warn(
                f"no edge is made of {counted(count, 'row')} with a null source or target. Leave them out with WHERE.",
                self.rule.place("sql"),
                code="derived_null_ends",
                label=self.rule.label,
                count=count,
            )

    def _too_large(self) -> BiotopeError:
        rule = self.rule
        return BiotopeError(
            f"{rule.label} would have more than the limit of {rule.spec.max_edges:,} edges."
            " Narrow the rule, or raise its max_edges if the disk has room.",
            code="derived_too_large",
            label=rule.label,
            limit=rule.spec.max_edges,
        )

    def _store_claims(self, rows: str, properties: tuple[Property, ...]) -> Claims:
        rule, store, place = self.rule, self.store, self.rule.place()
        table, values = f"claims/{rule.label}-derived.parquet", [quote(prop.column) for prop in properties]
        columns = [*_ENDS, "0 AS _file", f"CAST({place.line} AS BIGINT) AS _row", *values]
        query = select(columns, f"(\n{rows}\n)", order_by=", ".join([*_ENDS, *values]))
        count = store.engine.store(f"claims_{rule.label}", query, store.folder / table)
        claimed = tuple(ClaimedProperty(prop.name, prop.column, prop.type) for prop in properties)
        unknown_ends = (store.catalog.nodes[0].label,) * 2
        return Claims(
            len(store.catalog.slots), rule.label, unknown_ends, SOURCE, place, rule.label, (place.file,), claimed,
            table, count, dropped=0, numbering="line",
        )  # fmt: skip

    def _store_edges(self, claims: Claims, properties: tuple[Property, ...]) -> EdgeType:
        """Part the claims into edges and orphans. The labels at the ends are measured, since no rule declares them."""
        label, store, engine = self.rule.label, self.store, self.store.engine
        nodes = engine.table(f"{label}_nodes", all_nodes(store))
        labels = [f"{end}_node.label AS _{end}_label, {end}_node.id IS NULL AS _no_{end}" for end in _ENDS]
        joins = [f"LEFT JOIN {nodes} AS {end}_node ON {end}_node.id = edge.{end}" for end in _ENDS]
        edges = engine.view(
            f"{label}_edges", select(["edge.*", *labels], f"{store.claims(claims)} AS edge", joins=joins)
        )
        pairs = "_source_label, _target_label"
        counts = engine.rows(
            f"{label}_ends", select([pairs, "count(*) AS size"], edges, group_by=pairs, order_by=f"size DESC, {pairs}")
        )
        ends = tuple((source, target) for source, target, _ in counts if source and target)
        orphans = sum(size for source, target, size in counts if not (source and target))

        columns, is_orphan = [*_ENDS, *(quote(prop.column) for prop in properties)], "(_no_source OR _no_target)"
        if orphans and store.catalog.orphans != "keep":
            written = select(columns, edges, where=f"NOT {is_orphan}", order_by="_claim")
        else:
            written = select(columns, store.claims(claims))
        count = engine.store(f"store_{label}", written, store.folder / table_of("edges", label))
        set_aside = select(
            [*columns, "_claim, _no_source, _no_target"],
            edges,
            where=is_orphan if orphans else "FALSE",
            order_by="_claim",
        )
        path = store.folder / table_of("orphans", label)
        if engine.store(f"store_{label}_orphans", set_aside, path):
            report_orphans(engine, label, path, orphans, store.catalog.orphans, self.findings)
        key = tuple(prop.name for prop in properties)
        own, asked = label.replace("_", " "), self.rule.spec.schema_term
        edge = EdgeType(label, asked or own, ends, properties, key, count=count, orphans=orphans, rule=self.rule.text)
        if asked and asked in (kind.term for kind in store.catalog.types):
            return replace(edge, term=own, shared_term=asked)  # targets name files and types by the term
        return edge


def _edge_columns(columns: list[tuple[str, DuckDBPyType]]) -> tuple[list[str], tuple[Property, ...]]:
    """The SQL that gives a result's columns the types of a graph, and the properties among them."""
    names = [name for name, _ in columns]
    if missing := [end for end in _ENDS if end not in map(str.lower, names)]:
        raise BiotopeError(
            f"the query gives no column {' or '.join(missing)}, only {', '.join(names)}. Name its ends with AS.",
            code="missing_column",
            column=missing[0],
            known=names,
        )
    values = [(name, kind) for name, kind in columns if name.lower() not in _ENDS]
    stored = property_columns(name for name, _ in values)
    selected, properties = [f"CAST({end} AS VARCHAR) AS {end}" for end in _ENDS], []
    for (name, kind), column in zip(values, stored, strict=True):
        value, value_type = _as_property(name, kind)
        selected.append(f"{value} AS {quote(column)}")
        properties.append(Property(name, column, value_type))
    return selected, tuple(properties)


def _as_property(name: str, kind: DuckDBPyType) -> tuple[str, ValueType]:
    """A column as a property's value: a scalar or a list of scalars, with a time as text, as in a mapping."""
    is_list = kind.id in ("list", "array")
    item = cast("DuckDBPyType", kind.children[0][1]) if is_list else kind
    if item.id in ("list", "array", "struct", "map", "union"):
        raise BiotopeError(
            f"the column '{name}' is a {kind}, but a property is a scalar or a list of scalars.",
            code="nested_property",
            property=name,
        )
    wide = {"hugeint": "integer", "uhugeint": "integer", "ubigint": "integer", "decimal": "float"}
    scalar = wide.get(item.id) or native_kind(str(item))
    if scalar == "datetime":
        times = f"CAST({quote(name)} AS TIMESTAMP{'[]' if is_list else ''})"
        as_text = Shape("datetime").iso_text
        return each(times, as_text) if is_list else as_text(times), ValueType("text", is_list)
    value_type = ValueType(next(known for known in SQL_TYPES if known == scalar), is_list)
    return f"CAST({quote(name)} AS {value_type.sql})", value_type
