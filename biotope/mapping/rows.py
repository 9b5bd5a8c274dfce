"""Pass a record set's rows through the steps that its selectors need: filters, explodes and lookups."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from biotope.core.errors import BiotopeError, Finding, Findings
from biotope.core.project import Project
from biotope.croissant.manifest import RecordSet
from biotope.engine.base import Engine, EngineError
from biotope.engine.duckdb import DuckDB
from biotope.mapping.lookups.answers import Answers, answer_table, listed_pairs, table_pairs
from biotope.mapping.lookups.bind import BoundLookup, compile_lookup
from biotope.mapping.lookups.join import look_up
from biotope.mapping.lookups.misses import Outcome, measure
from biotope.mapping.row import RowFields
from biotope.mapping.selector import SelectorCompiler
from biotope.mapping.steps import Axis, Filter, LookUp, Step
from biotope.sources.origins import sourced
from biotope.sources.records import Records, open_records
from biotope.sql.query import name_part, select, with_steps
from biotope.sql.quoting import quote


@dataclass
class Rows:
    """The rows after some steps: `source` is a relation, or the last of the named queries in `steps`."""

    source: str
    steps: dict[str, str] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)  # the columns that restore the order, if a lookup's join loses it
    outcomes: list[Outcome] = field(default_factory=list)

    def add(self, name: str, columns: Iterable[str], where: str = "") -> None:
        self.steps[name], self.source = select(columns, self.source, where=where), name

    @property
    def query(self) -> str:
        return with_steps(self.steps, select(["*"], self.source))


@dataclass(frozen=True)
class OpenLookup:
    """A lookup that has been read, with the outcomes of the lookups in its own selectors, and its files' warnings."""

    answers: Answers
    outcomes: tuple[Outcome, ...] = ()
    warnings: tuple[Finding, ...] = ()


class StepRunner:
    """Runs steps. It reads each lookup once, however many slots use it, and holds it until `close`."""

    def __init__(self, engine: Engine, checker: DuckDB, project: Project) -> None:
        self._engine, self._checker, self._project = engine, checker, project
        self._opened: dict[tuple[str, str], OpenLookup] = {}

    def close(self) -> None:
        for opened in self._opened.values():
            self._engine.drop(opened.answers.table, *(each.misses for each in opened.outcomes if each.misses))
        self._opened.clear()

    def open(self, lookups: Iterable[BoundLookup]) -> dict[str, OpenLookup]:
        """The lookups by name, read in full."""
        opened = {}
        for lookup in lookups:
            place = lookup.mapping.place("lookups", lookup.name)
            if (place.file, lookup.name) not in self._opened:
                uses, faults = self.open(lookup.uses), Findings()
                with faults.catching(place), self._engine.about(f"{place} {place.path}"), self._engine.lasting():
                    self._opened[place.file, lookup.name] = self._read(lookup, uses)
                faults.stop_on_errors()
            opened[lookup.name] = self._opened[place.file, lookup.name]
        return opened

    def run(
        self,
        name: str,
        steps: Sequence[Step],
        record_set: RecordSet,
        records: Records,
        fields: Iterable[str],
        lookups: dict[str, OpenLookup],
    ) -> Rows:
        """Apply the steps to the `fields` of the records. Without a lookup this runs nothing, and only lays out SQL."""
        rows = Rows(str(records.relation))
        if any(isinstance(step, LookUp) for step in steps):
            columns = list(dict.fromkeys([*(records.columns[name].raw for name in fields), "_file", "_row"]))
            rows.order = ["_file", "_row"]
            if len({source.origin for _, source in sourced(record_set.fields)}) > 1:  # a join may repeat a `_row`
                columns, rows.order = [*columns, 'row_number() OVER () AS "$0"'], ['"$0"']
            rows.add("fields", columns)
        for number, step in enumerate(steps):
            position = quote(f"${number}_position")
            match step:
                case Filter():
                    rows.add(step.name, ["*"], step.condition)
                case Axis():
                    numbered = [f"unnest(range(len({step.items}))) AS {position}"] if rows.order else []
                    rows.add(f"each_{step.name}", ["*", f"unnest({step.items}) AS {step.column}", *numbered])
                    rows.order += [position] if rows.order else []
                case LookUp():
                    self._look_up(f"{name}_{step.lookup}_{number}", rows, step, lookups[step.lookup].answers, records)
        return rows

    def _look_up(self, name: str, rows: Rows, step: LookUp, answers: Answers, records: Records) -> None:
        table, asked = look_up(self._engine, name, rows.query, step, answers)
        rows.outcomes.append(measure(self._engine, name, asked, step, answers, records.files, records.numbering))
        rows.source, rows.steps = str(table), {}
        if answers.spec.ambiguous == "all" and not step.is_list:
            rows.order.append(step.column("choice"))

    def _read(self, lookup: BoundLookup, uses: dict[str, OpenLookup]) -> OpenLookup:
        engine, mapping = self._engine, lookup.mapping
        name = f"lookup_{len(self._opened)}_{name_part(lookup.name)}"
        if not lookup.table:
            table = answer_table(engine, name, listed_pairs(lookup), lookup.shape)
            return OpenLookup(Answers(table, lookup.spec, lookup.shape, (mapping.document.file,), "line"))
        manifest, record_set = lookup.table
        with engine.scope() as scope:
            records = open_records(
                engine, self._project, manifest, record_set, f"{name}_records", lookup.fields, typed=lookup.typed
            )
            faults, row = Findings(), RowFields(record_set.name, records.columns, {}, records.row_number)
            compiler = SelectorCompiler(mapping, row, self._checker, faults, lambda used: uses[used].answers.shape)
            query = compile_lookup(compiler, lookup.name)
            faults.stop_on_errors()
            with failing_expressions(records, record_set):
                rows = self.run(name, query.steps, record_set, records, row.used, uses)
                pairs = table_pairs(query, engine.view(f"{name}_rows", rows.query))
                table = scope.keep(answer_table(engine, name, pairs, query.shape))
            outcomes = tuple(
                Outcome(replace(each.use, column=None), each.misses and scope.keep(each.misses))
                for each in rows.outcomes
            )
        answers = Answers(table, lookup.spec, query.shape, records.files, records.numbering)
        return OpenLookup(answers, outcomes, records.warnings)


@contextmanager
def failing_expressions(records: Records, record_set: RecordSet) -> Iterator[None]:
    """Turn the engine's failure on a value into an error about the user's expression."""
    try:
        yield
    except EngineError as error:
        if not error.of_data:
            raise
        data = records.files[0] if len(records.files) == 1 else record_set.name
        cause = error.cause.splitlines()[0]
        raise BiotopeError(
            f"an expression fails on a value of {data}: {cause}. TRY_CAST and TRY(...) give null in place of an error.",
            code="expression_failed",
            data=data,
            cause=cause,
        ) from error
