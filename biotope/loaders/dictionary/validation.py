"""The fourth phase: stage every entity, and check rows against each other."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence

from biotope.core.errors import Findings, Place, counted
from biotope.core.project import Project
from biotope.engine.base import Engine
from biotope.engine.duckdb import DuckDB
from biotope.loaders.dictionary.data_files import EntityText
from biotope.loaders.dictionary.database import Tables, from_python, hand_over, table_with
from biotope.loaders.dictionary.model import SQL_TYPES, EntityField, FieldType, Reference
from biotope.loaders.dictionary.plan import EntityPlan, LoadPlan
from biotope.loaders.dictionary.request import LoadRequest
from biotope.loaders.dictionary.spellings import Speller
from biotope.loaders.dictionary.staging import (
    SHORT_CODING,
    StagedEntity,
    StagedTable,
    allowed_codes,
    complaint,
    quoted_value,
    stage,
)
from biotope.loaders.jobs import LoaderJob
from biotope.sql.quoting import literal, quote, union_all

_EMPTY_WORD = re.compile(r"\w+: '(#?N/?A|NULL|None|\\N|[.?-])' (is not|is neither|refers)", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class RowValidator:
    """`engine` stages and checks; `db` has the database attached, and may be the same engine."""

    project: Project
    request: LoadRequest
    plan: LoadPlan
    job: LoaderJob
    engine: Engine
    db: DuckDB
    findings: Findings
    _code_lists: dict[FieldType, str] = dataclasses.field(default_factory=dict)

    def stage(self, sources: Mapping[str, EntityText]) -> dict[str, StagedEntity]:
        staged = {}
        for name, source in sources.items():
            target = self.plan.targets[name]
            speller = Speller(self.engine, self.request, target.entity, source, self.findings)
            staged[name] = stage(self.engine, target, self.plan.codes, speller)
            self.job.log(f"staged {counted(staged[name].count, 'row')} of {name} from {source.shown}")
        for rows in staged.values():
            faults = [query for part in rows.parts for query in self._cell_faults(rows, part)]
            if self.request.validate:
                faults += [query for part in rows.parts for query in self._code_faults(rows, part)]
                faults += self._row_faults(rows, staged)
            if faults:
                self._report(rows, faults)
        if self.request.validate and not self.request.stage_only:
            for target in self.plan.targets.values():
                self._check_kept_rows(target, staged)
        self.findings.stop_on_errors()
        return staged

    # A query for faults gives `_row`, a `kind` that is the same for faults of one cause, and a `message`.

    def _cell_faults(self, rows: StagedEntity, part: StagedTable) -> Iterator[str]:
        found = [
            f"{{'kind': {literal(f'{part.relation} {index}')},"
            f" 'message': CASE WHEN {check.failing} THEN {check.message} END}}"
            for index, check in enumerate(part.failed)
            if self.request.validate or check.lossy
        ]
        if found:
            bad = f"_row IN (SELECT _row FROM {quote(part.relation)} WHERE _bad = 1)"
            each = f"SELECT _row, unnest([{', '.join(found)}]) AS f FROM {part.cells} WHERE {bad}"
            yield f"SELECT _row, f.kind AS kind, f.message AS message FROM ({each}) AS t WHERE f.message IS NOT NULL"

    def _code_faults(self, rows: StagedEntity, part: StagedTable) -> Iterator[str]:
        """Values outside a long coding. A wide table has thousands of such fields, so those of a type share a join."""
        cells: dict[FieldType, list[str]] = {}
        for field in part.fields:
            if len(allowed_codes(field, self.plan.codes)) > SHORT_CODING:
                value = "x" if field.multi_select else rows.value(field)
                cell = f"{{'field': {literal(field.name)}, 'coding': {literal(field.coding)}, 'v': {value}}}"
                cells.setdefault(field.type, []).append(
                    f"list_transform(coalesce({rows.value(field)}, []), lambda x: {cell})"
                    if field.multi_select
                    else f"[{cell}]"
                )
        for kind, lists in cells.items():
            each = f"SELECT _row, unnest(flatten([{', '.join(lists)}])) AS c FROM {quote(part.relation)}"
            mine = f"SELECT _row, c.field AS field, c.coding AS coding, c.v AS v FROM ({each}) AS t"
            message = f"field || ': ' || {quoted_value('v')} || ' is not a code of ' || coding"
            yield (
                f"SELECT _row, field AS kind, {message} AS message FROM ({mine}) AS t"
                f" ANTI JOIN {quote(self._codes(kind))} AS codes USING (coding, v) WHERE v IS NOT NULL"
            )

    def _row_faults(self, rows: StagedEntity, staged: Mapping[str, StagedEntity]) -> Iterator[str]:
        def faults(field: EntityField, found: str, fault: str) -> str:
            kind = literal(f"{field.name} {fault}")
            return f"SELECT _row, {kind} AS kind, {complaint(field, 'v', fault)} AS message FROM ({found}) AS t"

        target = rows.target
        for field in target.entity.fields:
            mine = rows.values_of(field)
            if field.key or (field.reference and field.reference.one_to_one):
                rule = "a primary key is unique" if field.key else "the relationship is one_to_one"
                yield faults(field, _repeated(mine), f"is in an earlier row too, but {rule}")
                earlier = {"loaded": target.kept, "staged": target.waiting if self.request.stage_only else {}}
                for state, tables in earlier.items():
                    if tables:
                        taken = self._stored(f"{target.entity.name}_{state}", tables, field.name)
                        found = f"SELECT _row, v FROM ({mine}) AS t WHERE v IN ({taken})"
                        yield faults(field, found, f"is {state} already, but {rule}")
            if (link := field.reference) and not self.request.stage_only:
                fault = f"refers to no row of {link.entity} (by {link.field})"
                yield faults(field, _absent(mine, self._keys(link, staged)), fault)

    def _keys(self, link: Reference, staged: Mapping[str, StagedEntity]) -> str:
        """A query for the keys that an entity will have. Its bad rows count, so their children get no false errors."""
        parent = self.plan.targets[link.entity]
        queries = [self._stored(f"{link.entity}_loaded", parent.kept, link.field)] if parent.kept else []
        if link.entity in staged and parent.entity.key:
            queries.append(f"SELECT v FROM ({staged[link.entity].values_of(parent.entity.key)}) AS t")
        return union_all(queries)

    def _stored(self, name: str, tables: Tables, column: str) -> str:
        """A query for `v`, one column of the database."""
        query = f"SELECT {quote(column)} AS v FROM {table_with(tables, column)}"
        return f"SELECT v FROM {quote(hand_over(f'{name}_{len(self.db.steps)}', query, self.db, self.engine))}"

    def _codes(self, kind: FieldType) -> str:
        """A relation with each `coding` of fields of this type, and each of its codes `v`."""
        if kind not in self._code_lists:
            typed = (item for item in self.plan.codes.items() if item[0][1] == kind)
            codes = ((coding, value) for (coding, _), values in typed for value in values.values())
            query = from_python(self.db, f"codes_{kind}", {"coding": "VARCHAR", "v": SQL_TYPES[kind]}, codes)
            self._code_lists[kind] = hand_over(f"codes_{kind}", query, self.db, self.engine)
        return self._code_lists[kind]

    def _check_kept_rows(self, target: EntityPlan, staged: Mapping[str, StagedEntity]) -> None:
        """Rows that stay must still find their parents in a table that is replaced."""
        name = target.entity.name
        for field, link in target.entity.links if target.kept else ():
            if not self.plan.targets[link.entity].kept:
                mine = f"SELECT 0 AS _row, v FROM ({self._stored(f'{name}_loaded', target.kept, field.name)}) AS t"
                orphans = f"SELECT count(*), min(v) FROM ({_absent(mine, self._keys(link, staged))}) AS t"
                count, example = self.engine.row(f"{name}_orphans", orphans)
                if count:
                    self.findings.error(
                        f"{counted(count, 'loaded row')} of '{name}' would lose the {link.entity} that '{field.name}'"
                        f" refers to, such as '{example}'. Keep those rows in this file, or overwrite '{name}' too.",
                        Place(staged[link.entity].source.shown),
                    )

    def _report(self, rows: StagedEntity, queries: Sequence[str]) -> None:
        """Say each cause once, and write all the rows to a file."""
        name, source, strict = rows.target.entity.name, rows.source, self.request.validate
        faults = quote(self.engine.table(f"{name}_faults", union_all(queries)))
        first = f"SELECT *, row_number() OVER (PARTITION BY kind ORDER BY _row, message) AS n FROM {faults}"
        totals = f"SELECT kind, count(DISTINCT _row) AS total FROM {faults} GROUP BY kind"
        firsts = f"SELECT _row, message, total FROM ({first}) AS f JOIN ({totals}) AS t USING (kind) WHERE n = 1"
        causes = sorted(self.engine.rows(f"{name}_causes", firsts))
        if not causes:
            return
        say = self.findings.error if strict else self.findings.warn
        lines = source.lines([row for row, _, _ in causes])
        for row, message, total in causes:
            others = f", and likewise in {counted(total - 1, 'more row')}" if total > 1 else ""
            empty = _EMPTY_WORD.match(message)
            fix = f" If it stands for no value, pass --null-value '{empty[1]}'." if empty else ""
            say(f"{message}{others}.{fix}", Place(source.shown, lines.get(row)))
        details = f"SELECT _row, array_to_string(list_sort(list(DISTINCT message)), '; ') AS details FROM {faults}"
        columns = ", ".join(["_row", *source.columns, "details"])
        query = f"SELECT {columns} FROM {quote(source.relation)} JOIN ({details} GROUP BY _row) AS d USING (_row)"
        bad = f"SELECT {columns} FROM {quote(hand_over(f'{name}_bad', query, self.engine, self.db))}"
        path = self.job.write_bad_rows(self.db, name, bad, source.header, "error_files" if strict else "emptied")
        count = counted(self.engine.row(f"{name}_bad_rows", f"SELECT count(DISTINCT _row) FROM {faults}")[0], "row")
        outcome = (
            f"{count} to mend. Nothing was loaded" if strict else f"{count} loaded without the values that do not fit"
        )
        say(f"{outcome}; see {self.project.shown(path)}", Place(source.shown))


def _absent(mine: str, known: str) -> str:
    return f"SELECT _row, v FROM ({mine}) AS t ANTI JOIN ({known}) AS known USING (v) WHERE v IS NOT NULL"


def _repeated(mine: str) -> str:
    firsts = f"SELECT v, min(_row) AS first_row FROM ({mine}) AS t GROUP BY v HAVING count(*) > 1"
    return f"SELECT _row, v FROM ({mine}) AS t JOIN ({firsts}) AS firsts USING (v) WHERE _row > first_row"
