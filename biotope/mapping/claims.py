"""Read one record set, once, and store the claims of every slot on it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from biotope.core.errors import BiotopeError, Findings, Place
from biotope.core.files import remove
from biotope.core.project import Project
from biotope.engine.base import Engine
from biotope.engine.duckdb import DuckDB
from biotope.mapping.axes import are_crossed, claim_count
from biotope.mapping.bind import BoundSlot
from biotope.mapping.claimed_ends import Compiled, claimed_ends
from biotope.mapping.column_labels import store_by_label
from biotope.mapping.lookups.misses import Outcome
from biotope.mapping.negation import count_negated, ignored_negation
from biotope.mapping.prefixes import narrowed
from biotope.mapping.query import SlotQuery, compile_slot
from biotope.mapping.row import RowFields
from biotope.mapping.rows import StepRunner, failing_expressions
from biotope.mapping.selector import SelectorCompiler
from biotope.mapping.shared_table import end_of, is_plain, is_worth_splitting, split_rows, with_shared
from biotope.model.claims import Claims, RecordSetOutput, SlotOutput
from biotope.model.prefixes import PrefixMap
from biotope.sources.records import Records, open_records
from biotope.sql.expressions import count_where
from biotope.sql.query import name_part, select, subquery, with_steps
from biotope.sql.quoting import literal, union_all

MAX_PRODUCT_PER_ROW = 10_000_000
MAX_PRODUCT = 2_000_000_000
_LINE_BREAKS = ("chr(10)", "chr(13)", "chr(0)")  # a NUL is treated as one


class ClaimWriter:
    """Writes tables of claims under `folder`. `limit` reads only that many rows of each record set."""

    def __init__(
        self, engine: Engine, checker: DuckDB, project: Project, folder: Path, limit: int | None = None
    ) -> None:
        self.engine, self.checker, self.project, self.folder, self.limit = engine, checker, project, folder, limit
        self._runner = StepRunner(engine, checker, project)

    def close(self) -> None:
        """Free the lookups that were read."""
        self._runner.close()

    def write(self, slots: Sequence[BoundSlot], stem: str, unmerged: Collection[str] = ()) -> RecordSetOutput:
        """Store the claims of slots that share a record set.

        `stem` gives the folder and makes the names unique: with `claims/3ac0`, the first slot's table may be
        `claims/gene-from-hgnc-3ac0-0.parquet`. `unmerged` are the relations whose distinct claims may be their edges.
        """
        findings, tables = Findings(), [_table_name(stem, index, bound) for index, bound in enumerate(slots)]
        outputs, compiled = list[SlotOutput](), list[Compiled]()
        with self.engine.scope():
            records = self._open(slots)
            with_shared_table = self._store_shared(slots, tables, records, unmerged)
            for bound, table in zip(slots, tables, strict=True):
                place = bound.slot.place()
                with findings.catching(place), self.engine.about(_subject(place)), self.engine.scope():
                    query, output = with_shared_table.get(table) or self._store(
                        bound, self._transformed(bound, records, findings), table, findings
                    )
                    compiled.append((bound, query))
                    outputs.append(output)
                    for lookup in self._runner.open(bound.lookups).values():
                        findings.extend(lookup.warnings)
            findings.extend(records.warnings)
        findings.stop_on_errors()
        outputs = [
            replace(output, claimed_ends=claimed_ends(slot, compiled))
            for output, slot in zip(outputs, compiled, strict=True)
        ]
        return RecordSetOutput(tuple(outputs), tuple(findings))

    def _open(self, slots: Sequence[BoundSlot]) -> Records:
        """The record set, with the fields that any of the slots needs."""
        first = slots[0]
        name = f"records_{name_part(first.slot.mapping.source)}_{name_part(first.record_set.name)}"
        fields = list(dict.fromkeys(field for bound in slots for field in bound.fields))
        fields += {field for bound in slots if (field := ignored_negation(bound))} - set(fields)
        typed = list(dict.fromkeys(field for bound in slots for field in bound.typed))
        with self.engine.about(_subject(first.slot.place("record_set"))):
            return open_records(
                self.engine, self.project, first.manifest, first.record_set, name, fields,
                typed=typed, members=_needed_members(slots), limit=self.limit,
            )  # fmt: skip

    def _transformed(self, bound: BoundSlot, records: Records, findings: Findings) -> Records:
        own = Findings()  # so that only this slot's errors stop it
        for transform in bound.transforms:
            records = transform.apply(self.engine, self.project, records, _step_name("rows", bound), own)
            own.stop_on_errors()
        findings.extend(own)
        return records

    def _store_shared(
        self, slots: Sequence[BoundSlot], tables: Sequence[str], records: Records, unmerged: Collection[str]
    ) -> dict[str, tuple[SlotQuery, SlotOutput]]:
        """Store the slots that can read one `SharedTable`. Returns what `_store` would, by each slot's own table."""
        engine = self.engine
        plain = {table: bound for table, bound in zip(tables, slots, strict=True) if is_plain(bound)}
        relations = [table for table, bound in plain.items() if bound.slot.ends and bound.slot.label in unmerged]
        if not relations or not isinstance(engine, DuckDB) or not is_worth_splitting(engine, records):
            return {}
        own_table = max(relations, key=lambda table: len(plain[table].properties))
        relation, findings = plain[own_table], Findings()
        shared_table = own_table.removesuffix(".parquet") + "-shared.parquet"
        with findings.catching(), engine.about(_subject(relation.slot.place())), engine.scope():
            queries = {table: self._compile(bound, records)[0] for table, bound in plain.items()}
            split = split_rows(engine, _step_name("claims", relation), records, queries[own_table])
            if not split:
                return {}
            _, firsts = self._store(relation, split.firsts, shared_table, findings)
            if not (firsts.with_line_breaks or firsts.doubled_prefix):  # these are counted for each slot
                ends = {table: end for table, nodes in queries.items() if (end := end_of(nodes, queries[own_table]))}
                rests = {each: self._store(plain[each], split.rest, each, findings)[1] for each in (own_table, *ends)}
                if not rests[own_table].with_line_breaks:  # mended, such an id might repeat a later one
                    return {each: (queries[each], with_shared(rests[each], firsts, ends.get(each))) for each in rests}
        for table in (shared_table, *plain):  # each slot is now stored whole, and reports its own faults
            remove(self.folder / table)
            remove(self.folder / _cleaned(table))
        return {}

    def _compile(self, bound: BoundSlot, records: Records) -> tuple[SlotQuery, RowFields]:
        """The slot's query on the opened records, and the fields that it uses."""
        faults, lookups = Findings(), self._runner.open(bound.lookups)
        row = RowFields(bound.record_set.name, records.columns, {}, records.row_number)
        compiler = SelectorCompiler(
            bound.slot.mapping, row, self.checker, faults, lambda lookup: lookups[lookup].answers.shape
        )
        query = compile_slot(bound.slot, compiler, bound.keep_text)
        faults.stop_on_errors()
        return query, row

    def _store(
        self, bound: BoundSlot, records: Records, table: str, findings: Findings
    ) -> tuple[SlotQuery, SlotOutput]:
        query, row = self._compile(bound, records)
        name, lookups = _step_name("claims", bound), self._runner.open(bound.lookups)
        with failing_expressions(records, bound.record_set):
            self._limit_product(f"{name}_product", query, records)
            rows = self._runner.run(name, query.steps, bound.record_set, records, row.used, lookups)
            prefixes = narrowed(bound.prefixes, self.engine, f"{name}_prefixes", query.sql(rows), query.id_columns)
            total = self.engine.store(name, query.sql(rows, prefixes), self.folder / table)
            lost_to_null = self._count_lost(f"{name}_lost_to_null", query, records)
        outcomes = [*(outcome for lookup in lookups.values() for outcome in lookup.outcomes), *rows.outcomes]
        misses = self._store_misses(f"{name}_misses", outcomes, table)
        with self.engine.scope():
            stored = self.engine.stored(f"{name}_stored", self.folder / table)
            checks = select(_id_checks(query, prefixes), stored)
            dropped, with_line_breaks, doubled = self.engine.row(f"{name}_checks", checks)
            negated = count_negated(self.engine, f"{name}_negated", bound, records, stored)
            if with_line_breaks:
                faulty, table = table, _cleaned(table)
                cleaned = select(_without_line_breaks(query), stored, order_by="_n")
                self.engine.store(f"{name}_cleaned", cleaned, self.folder / table)
        if with_line_breaks:
            remove(self.folder / faulty)
        labels: tuple[tuple[str, int], ...] = ()
        if bound.slot.label_from_column:
            table, labels = self._sorted_by_label(name, bound, query, records, table, findings)
        count = total - dropped
        return query, SlotOutput(
            table, records.files, query.properties, count, dropped, with_line_breaks, lost_to_null, doubled,
            records.numbering, negated, tuple(outcome.use for outcome in outcomes), misses, labels,
        )  # fmt: skip

    def _sorted_by_label(
        self, name: str, bound: BoundSlot, query: SlotQuery, records: Records, unsorted: str, findings: Findings
    ) -> tuple[str, tuple[tuple[str, int], ...]]:
        """Replace a table of claims by one that is sorted by label. Returns its name, and the labels' counts."""
        table, own = unsorted.removesuffix(".parquet") + "-by-label.parquet", Findings()
        with self.engine.scope():
            claims = self.engine.stored(f"{name}_unsorted", self.folder / unsorted)
            labels = store_by_label(
                self.engine, name, bound.slot, query, claims, records.files, self.folder / table, own
            )
        remove(self.folder / unsorted)
        findings.extend(own)
        return table, labels

    def _store_misses(self, name: str, outcomes: Sequence[Outcome], claims_table: str) -> str | None:
        """Store the values that the slot's lookups missed or found ambiguous, if there are any."""
        parts = [f"SELECT *, {n} AS part FROM {each.misses}" for n, each in enumerate(outcomes) if each.misses]
        if not parts:
            return None
        table = claims_table.removesuffix(".parquet") + "-misses.parquet"
        query = select(["* EXCLUDE (part, number)"], subquery(union_all(parts)), order_by="part, number")
        self.engine.store(name, query, self.folder / table)
        return table

    def _count_lost(self, name: str, query: SlotQuery, records: Records) -> int:
        if not query.lost_to_null:
            return 0
        return int(self.engine.row(name, select(["count(*)"], records.relation, where=query.lost_to_null))[0])

    def _limit_product(self, name: str, query: SlotQuery, records: Records) -> None:
        """Refuse a cross product that is too large, before it is made."""
        if not are_crossed(query.axes):
            return
        size = f"coalesce({claim_count(query.axes)}, 0) AS claims"
        sizes = select(["_file", "_row", size], records.relation, where=query.where)
        summary = select(["sum(claims)", "max(claims)", "arg_max(_file, claims)", "arg_max(_row, claims)"], "sizes")
        total, largest, file, row = self.engine.row(name, with_steps({"sizes": sizes}, summary))
        if total and (largest > MAX_PRODUCT_PER_ROW or total > MAX_PRODUCT):
            raise BiotopeError(
                f"the explode's cross product is {total:,.0f} claims, {largest:,.0f} of them from {records.numbering}"
                f" {row} of {records.files[file]}. The limit is {MAX_PRODUCT_PER_ROW:,} a row and {MAX_PRODUCT:,} in"
                " all. Explode fewer fields together.",
                code="cross_product_too_large",
                claims=total,
                largest=largest,
                file=records.files[file],
                row=row,
            )


def claims_of(bound: BoundSlot, output: SlotOutput) -> Claims:
    """A slot's stored table, with the number and the place that the slot has in this build."""
    slot = bound.slot
    end_places = {end: slot.place(end) for end in ("source", "target") if slot.ends}
    end_places |= {each.name: slot.place("properties", each.name) for each in output.properties if each.entity}
    return Claims(
        bound.number, slot.label, slot.ends, slot.mapping.source, slot.place(), bound.record_set.name,
        output.files, output.properties, output.table, output.count, output.dropped, slot.link, slot.list_index,
        tuple(end_places.items()), output.numbering, output.lookups, output.misses, output.labels,
        claimed_ends=output.claimed_ends, shared=output.shared,
    )  # fmt: skip


def _needed_members(slots: Sequence[BoundSlot]) -> dict[str, set[str]]:
    """The members that the slots use, of each struct that none of them needs as a whole."""
    whole = {field for bound in slots for field in bound.fields if field not in dict(bound.members)}
    needed: dict[str, set[str]] = {}
    for field, member in (pair for bound in slots for pair in bound.members if pair[0] not in whole):
        needed.setdefault(field, set()).add(member)
    return needed


def _table_name(stem: str, index: int, bound: BoundSlot) -> str:
    path, content = PurePosixPath(stem), f"{name_part(bound.slot.label)}-from-{name_part(bound.record_set.name)}"
    return str(path.with_name(f"{content}-{path.name}-{index}.parquet"))


def _cleaned(table: str) -> str:
    return table.removesuffix(".parquet") + "-cleaned.parquet"


def _subject(place: Place) -> str:
    """What `--show-sql` prints above a step: `mappings/hgnc.mapping.yaml:4 entities.gene`."""
    return f"{place} {place.path}"


def _step_name(holds: str, bound: BoundSlot) -> str:
    return f"{holds}_{bound.number}_{name_part(bound.slot.label)}"


def _id_checks(query: SlotQuery, prefixes: PrefixMap) -> list[str]:
    """Aggregates over the claims: how many lack an id, how many have a line break in one, and a doubled prefix."""
    missing = " OR ".join(f"{column} IS NULL" for column in query.ids)
    broken = " OR ".join(f"contains({column}, {letter})" for column in query.id_columns for letter in _LINE_BREAKS)
    cases = " ".join(
        f"WHEN starts_with({column}, {literal(prefixes.respelled(selected.prefix + again))}) THEN {column}"
        for column, selected in query.ids.items()
        for again in dict.fromkeys((selected.prefix, selected.prefix.upper(), selected.prefix.lower()))
        if again
    )
    return [
        f"{count_where(missing)} AS dropped",
        f"{count_where(broken)} AS with_line_breaks",
        (f"min(CASE {cases} END)" if cases else "CAST(NULL AS VARCHAR)") + " AS doubled_prefix",
    ]


def _without_line_breaks(query: SlotQuery) -> list[str]:
    """The columns of the claims, with a space for each line break in an id."""
    breaks = " || ".join(_LINE_BREAKS)
    return [
        f"translate({column}, {breaks}, '   ') AS {column}" if column in query.id_columns else column
        for column in query.columns
    ]
