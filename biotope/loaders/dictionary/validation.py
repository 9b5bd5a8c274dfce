"""The fourth phase: stage every entity, and check rows against each other."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping

from biotope.core.errors import Findings, Place, counted
from biotope.core.project import Project
from biotope.engine.bad_rows import DETAILS, BadRows, faults
from biotope.engine.base import Engine
from biotope.engine.checks import Check, FailedCheck, run_checks
from biotope.engine.duckdb import DuckDB
from biotope.loaders.dictionary.cells import EXPECTED
from biotope.loaders.dictionary.data_files import EntityText
from biotope.loaders.dictionary.database import Tables, from_python, hand_over, table_with
from biotope.loaders.dictionary.model import SQL_TYPES, EntityField, FieldType, Reference
from biotope.loaders.dictionary.notations import NotationChooser
from biotope.loaders.dictionary.plan import EntityPlan, LoadPlan
from biotope.loaders.dictionary.request import LoadRequest
from biotope.loaders.dictionary.staging import (
    SHORT_CODING,
    StagedEntity,
    StagedTable,
    allowed_codes,
    check_name,
    complaint,
    quoted_value,
    stage,
)
from biotope.loaders.dictionary.stored_fields import column_types
from biotope.loaders.jobs import LoaderJob
from biotope.sql.expressions import each, struct_of
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote, union_all
from biotope.sql.relation import Relation
from biotope.values.probe import TypeProbe

_EMPTY_WORD = re.compile(r"\w+: '(#?N/?A|NULL|None|\\N|[.?-])' (is not|is neither|refers)", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class RowValidator:
    """Stages and checks rows on `engine`. `db` has the database attached, and may be the same engine."""

    project: Project
    request: LoadRequest
    plan: LoadPlan
    job: LoaderJob
    engine: Engine
    db: DuckDB
    findings: Findings
    _code_lists: dict[FieldType, Relation] = dataclasses.field(default_factory=dict)

    def stage(self, sources: Mapping[str, EntityText]) -> dict[str, StagedEntity]:
        staged = {}
        for name, source in sources.items():
            target = self.plan.targets[name]
            probe = TypeProbe(self.engine, source.relation)
            chooser = NotationChooser(probe, self.request, target.entity, source, self.findings)
            staged[name] = stage(self.engine, target, self.plan.codes, chooser)
            self.job.log(f"staged {counted(staged[name].count, 'row')} of {name} from {source.shown}")
        for rows in staged.values():
            queries = [query for part in rows.parts for query in self._cell_faults(part)]
            if self.request.validate:
                queries += [query for part in rows.parts for query in self._code_faults(rows, part)]
                queries += self._key_faults(rows, staged)
            upsert_faults = list(self._upsert_faults(rows)) if rows.target.mode == "upsert" else []
            if self.request.validate:
                self._report(rows, queries + upsert_faults, strict=True)
            else:
                self._report(rows, queries, strict=False)
                self._report(rows, upsert_faults, strict=True)
        if self.request.validate and not self.request.stage_only:
            for target in self.plan.targets.values():
                self._check_kept_rows(target, staged)
        self.findings.stop_on_errors()
        return staged

    def _cell_faults(self, part: StagedTable) -> Iterator[str]:
        """A query for the cells that are wrong by themselves, if there are any."""
        if checks := [failed.check for failed in part.failed if self.request.validate or failed.lossy]:
            bad = select(["*"], part.cells, where=f"_row IN (SELECT _row FROM {part.relation} WHERE _bad = 1)")
            yield faults(f"({bad}) AS bad", checks)

    def _code_faults(self, rows: StagedEntity, part: StagedTable) -> Iterator[str]:
        """Queries for values outside a long coding. Fields of one type share a join, as there may be thousands."""
        cells: dict[FieldType, list[str]] = {}
        for field in part.fields:
            if len(allowed_codes(field, self.plan.codes)) > SHORT_CODING:
                cells.setdefault(field.type, []).append(_coded_cells(field, rows.value(field)))
        for kind, lists in cells.items():
            stacked = select(["_row", f"unnest(flatten([{', '.join(lists)}])) AS cell"], part.relation)
            members = [f"cell.{member} AS {member}" for member in ("field", "coding", "value")]
            name = f"{literal(check_name('unknown_code', ''))} || field"
            cause = f"field || ': ' || {quoted_value('value')} || ' is not a code of ' || coding"
            yield select(
                ["_row", f"{name} AS check_name", f"{cause} AS cause"],
                f"({select(['_row', *members], f'({stacked}) AS stacked')}) AS cells",
                joins=[f"ANTI JOIN {self._codes(kind)} AS codes USING (coding, value)"],
                where="value IS NOT NULL",
            )

    def _upsert_faults(self, rows: StagedEntity) -> Iterator[str]:
        """Queries for the rows that an upsert cannot match by their key. Not even --no-validate lets them pass."""
        name, key = rows.target.entity.name, rows.target.entity.key
        if not key:
            config = json.dumps({name: "append"})
            cause = f"'{name}' has no primary key to upsert by. Pass --mode-config '{config}', or \"overwrite\" there"
            yield faults(rows.parts[0].relation, [Check("upsert_without_key", cause=literal(cause))])
        elif not self.request.validate:
            cause = literal(f"{key.name}: the primary key is empty, or is not {EXPECTED[key.type]}")
            check = Check(check_name("empty_key", key.name), "value IS NULL", cause)
            yield faults(f"({rows.values_of(key)}) AS ours", [check])
            yield from self._unique_faults(rows, key)

    def _key_faults(self, rows: StagedEntity, staged: Mapping[str, StagedEntity]) -> Iterator[str]:
        """Queries for repeated keys, and for references to no row."""
        for field in rows.target.entity.fields:
            if field.key or (field.reference and field.reference.one_to_one):
                yield from self._unique_faults(rows, field)
            if (link := field.reference) and not self.request.stage_only:
                dangling = _absent(rows.values_of(field), self._keys(link, staged))
                fault = f"refers to no row of {link.entity} (by {link.field})"
                yield _as_faults(dangling, field, fault, code="dangling_reference")

    def _unique_faults(self, rows: StagedEntity, field: EntityField) -> Iterator[str]:
        """Queries for the values of a unique field that an earlier row has too: in the file, loaded or staged."""
        target, values = rows.target, rows.values_of(field)
        rule = "a primary key is unique" if field.key else "the relationship is one_to_one"
        yield _as_faults(_repeated(values), field, f"is in an earlier row too, but {rule}", code="repeated_key")
        earlier = {"loaded": self._staying(rows, field)}
        if self.request.stage_only and target.waiting:
            earlier["staged"] = self._stored(f"{target.entity.name}_staged", target.waiting, field.name)
        for state, stored in earlier.items():
            if stored:
                taken = select(["_row", "value"], f"({values}) AS ours", where=f"value IN ({stored})")
                fix = ". To replace that row, pass --mode upsert" if field.key and state == "loaded" else ""
                yield _as_faults(taken, field, f"is {state} already, but {rule}{fix}", code="key_already_stored")

    def _staying(self, rows: StagedEntity, field: EntityField) -> str | None:
        """A query for a field's `value` in the loaded rows that stay, if there can be any."""
        target, key, name = rows.target, rows.target.entity.key, f"{rows.target.entity.name}_loaded"
        if field.name not in column_types(target.kept):
            return None
        if target.mode != "upsert" or not key:
            return self._stored(name, target.kept, field.name)
        if field.key or self.request.stage_only:  # rows that are staged later may replace more
            return None
        columns = [f"{quote(key.name)} AS value", f"{quote(field.name)} AS held"]
        stored = self._hand_over(name, select(columns, table_with(target.kept, field.name)))
        return select(["held AS value"], f"({_absent(select(['*'], stored), rows.values_of(key))}) AS staying")

    def _keys(self, link: Reference, staged: Mapping[str, StagedEntity]) -> str:
        """A query for the keys that an entity will have. Its bad rows count, so their children get no false errors."""
        parent = self.plan.targets[link.entity]
        queries = [self._stored(f"{link.entity}_loaded", parent.kept, link.field)] if parent.kept else []
        if link.entity in staged and parent.entity.key:
            queries.append(select(["value"], f"({staged[link.entity].values_of(parent.entity.key)}) AS parents"))
        return union_all(queries)

    def _stored(self, name: str, tables: Tables, column: str) -> str:
        """A query for one column of the database, as `value`."""
        query = select([f"{quote(column)} AS value"], table_with(tables, column))
        return select(["value"], self._hand_over(name, query))

    def _hand_over(self, name: str, query: str) -> Relation:
        return hand_over(f"{name}_{len(self.db.steps)}", query, self.db, self.engine)

    def _codes(self, kind: FieldType) -> Relation:
        """A relation with each `coding` of fields of this type, and the `value` of each of its codes."""
        if kind not in self._code_lists:
            typed = (item for item in self.plan.codes.items() if item[0][1] == kind)
            codes = ((coding, value) for (coding, _), values in typed for value in values.values())
            query = from_python(self.db, f"codes_{kind}", {"coding": "VARCHAR", "value": SQL_TYPES[kind]}, codes)
            self._code_lists[kind] = hand_over(f"codes_{kind}", query, self.db, self.engine)
        return self._code_lists[kind]

    def _check_kept_rows(self, target: EntityPlan, staged: Mapping[str, StagedEntity]) -> None:
        """Check that the loaded rows which stay still find their parents in a table that is replaced."""
        name = target.entity.name
        for field, link in target.entity.links if target.kept else ():
            if self.plan.targets[link.entity].kept or field.name not in column_types(target.kept):
                continue
            staying = self._staying(staged[name], field) if name in staged else None
            stored = staying or self._stored(f"{name}_loaded", target.kept, field.name)
            orphans = _absent(stored, self._keys(link, staged))
            for failed in run_checks(
                self.engine, f"{name}_orphans", f"({orphans}) AS orphans", [Check(field.name)], key=["value"]
            ):
                example = str(failed.examples[0].key[0])
                self.findings.error(
                    f"{counted(failed.count, 'loaded row')} of '{name}' would lose the {link.entity} that"
                    f" '{field.name}' refers to, such as '{example}'."
                    f" Keep those rows in this file, or overwrite '{name}' too.",
                    Place(staged[link.entity].source.shown),
                    code="referenced_rows_removed",
                    entity=name,
                    field=field.name,
                    count=failed.count,
                    example=example,
                )

    def _report(self, rows: StagedEntity, queries: list[str], *, strict: bool) -> None:
        if queries:
            with self.engine.scope():
                self._report_bad_rows(rows, BadRows(self.engine, rows.target.entity.name, queries), strict=strict)

    def _report_bad_rows(self, rows: StagedEntity, bad: BadRows, *, strict: bool) -> None:
        """Report each failed check once, and write all the bad rows to a file."""
        name, source = rows.target.entity.name, rows.source
        failed_checks = bad.failed_checks()
        if not failed_checks:
            return
        say = self.findings.error if strict else self.findings.warn
        lines = source.lines([failed.examples[0].key[0] for failed in failed_checks])
        for failed in failed_checks:
            (row,), field = failed.examples[0].key, failed.name.partition(" ")[2]
            place = Place(source.shown, lines.get(row))
            say(_message(failed), place, code=failed.code, entity=name, field=field, count=failed.count, row=row)
        listing = hand_over(f"{name}_bad", bad.listing(source.relation, source.columns), self.engine, self.db)
        query = select(["_row", *source.columns, DETAILS], listing)
        path = self.job.write_bad_rows(self.db, name, query, source.header, "error_files" if strict else "emptied")
        count, shown = bad.count(), self.project.shown(path)
        outcome = "to fix. Nothing was loaded" if strict else "loaded without the values that do not fit"
        message = f"{counted(count, 'row')} {outcome}; see {shown}"
        say(message, Place(source.shown), code="bad_rows", entity=name, count=count, error_file=shown)


def _as_faults(bad_values: str, field: EntityField, fault: str, *, code: str) -> str:
    """A query for `BadRows`, from one for the `_row` and `value` of a field's bad cells."""
    name, cause = literal(check_name(code, field.name)), complaint(field, "value", fault)
    return select(["_row", f"{name} AS check_name", f"{cause} AS cause"], f"({bad_values}) AS bad")


def _message(failed: FailedCheck) -> str:
    cause = failed.examples[0].cause
    others = f", and likewise in {counted(failed.count - 1, 'more row')}" if failed.count > 1 else ""
    empty = _EMPTY_WORD.match(cause)
    fix = (
        f" If it stands for no value, pass --null-value '{empty[1]}', or add it to the field's null_values."
        if empty
        else ""
    )
    return f"{cause}{others}.{fix}"


def _coded_cells(field: EntityField, column: str) -> str:
    """SQL for a list with a struct for each value in a cell: its `field`, its `coding`, and the `value`."""

    def cell(value: str) -> str:
        return struct_of([("field", literal(field.name)), ("coding", literal(field.coding)), ("value", value)])

    return each(f"coalesce({column}, [])", cell) if field.multi_select else f"[{cell(column)}]"


def _absent(values: str, known: str) -> str:
    """The rows of one query whose `value` is not in another."""
    join = f"ANTI JOIN ({known}) AS known USING (value)"
    return select(["*"], f"({values}) AS ours", joins=[join], where="value IS NOT NULL")


def _repeated(values: str) -> str:
    """The rows of a query whose `value` an earlier row has too."""
    ours = f"({values}) AS ours"
    firsts = select(["value", "min(_row) AS first_row"], ours, group_by="value", having="count(*) > 1")
    return select(["_row", "value"], ours, joins=[f"JOIN ({firsts}) AS firsts USING (value)"], where="_row > first_row")
