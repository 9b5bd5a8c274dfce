"""Read one record set, once, and store the claims of every slot on it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, counted
from biotope.core.files import remove
from biotope.core.project import Project
from biotope.engine.base import Engine, EngineError
from biotope.engine.duckdb import DuckDB
from biotope.mapping.bind import BoundSlot
from biotope.mapping.row import RowFields
from biotope.mapping.slot import SlotQuery, compile_slot
from biotope.model.claims import Claims, RecordSetOutput, SlotOutput
from biotope.sources.records import Records, open_records
from biotope.sql.quoting import literal

MAX_PRODUCT_PER_ROW = 10_000_000
MAX_PRODUCT = 2_000_000_000
_LINE_BREAKS = ("chr(10)", "chr(13)", "chr(0)")


def claims_of(bound: BoundSlot, emitted: SlotOutput) -> Claims:
    slot = bound.slot
    return Claims(
        bound.number, slot.label, slot.ends, slot.mapping.source, slot.place(), bound.record_set.name,
        emitted.files, emitted.properties, emitted.table, emitted.count, emitted.dropped,
    )  # fmt: skip


def warn_of_slot(bound: BoundSlot, emitted: SlotOutput, findings: Findings) -> None:
    place, element = bound.slot.place(), "edge" if bound.slot.ends else "node"
    if emitted.dropped:
        cause = "an end is null or blank" if bound.slot.ends else "the id is null or blank"
        findings.warn(f"{counted(emitted.dropped, element)} dropped, since {cause}.", place)
    if emitted.with_line_breaks:
        findings.warn(
            f"in {counted(emitted.with_line_breaks, element)}, a line break or NUL in an id became a space.", place
        )
    if emitted.lost_to_null:
        findings.warn(
            f"this also leaves out {counted(emitted.lost_to_null, 'row')} in which the field is empty, since null"
            " passes neither != nor NOT. Add `OR FIELD IS NULL` to keep them, or `AND FIELD IS NOT NULL` if they go.",
            bound.slot.place("where"),
        )
    if emitted.doubled_prefix:
        findings.warn(
            f"as_curie adds a prefix that the value has already, as in {emitted.doubled_prefix!r:.80}."
            " Remove the transform.",
            place,
        )
    if not emitted.count and not emitted.dropped:
        which = "that passes its `where`" if bound.slot.content.where else "for it"
        findings.warn(f"the slot gives no {element}: '{bound.record_set.name}' has no row or item {which}.", place)


def _doubled(query: SlotQuery) -> str:
    """The id or end that begins with its prefix twice, or null."""
    cases = [
        f"WHEN starts_with({column}, {literal(prefix + again)}) THEN {column}"
        for column, prefix in query.prefixes.items()
        for again in dict.fromkeys((prefix, prefix.upper(), prefix.lower()))
    ]
    return f"CASE {' '.join(cases)} END" if cases else "CAST(NULL AS VARCHAR)"


class ClaimWriter:
    """Writes tables of claims under `folder`. `limit` reads only that many rows of each record set."""

    def __init__(
        self, engine: Engine, checker: DuckDB, project: Project, folder: Path, limit: int | None = None
    ) -> None:
        self.engine, self.checker, self.project, self.folder, self.limit = engine, checker, project, folder, limit

    def write(self, slots: Sequence[BoundSlot], stem: str) -> RecordSetOutput:
        """`slots` share a record set. Their tables are `<stem>-<n>.parquet`."""
        first, findings = slots[0], Findings()
        records = open_records(
            self.engine,
            self.project,
            first.manifest,
            first.record_set,
            f"records_{first.number}",
            list(dict.fromkeys(name for bound in slots for name in bound.fields)),
            typed=list(dict.fromkeys(name for bound in slots for name in bound.typed)),
            limit=self.limit,
        )
        emitted = []
        for index, bound in enumerate(slots):
            with findings.catching(bound.slot.place()):
                rows = records
                if bound.maps:
                    rows = bound.maps.apply(self.engine, self.project, records, f"mapped_{bound.number}")
                emitted.append(self._emit(bound, rows, f"{stem}-{index}.parquet"))
                findings.extend(rows.warnings if bound.maps else ())
                self.engine.drop(*(step for step in rows.steps if step not in records.steps))
        findings.extend(records.warnings)
        self.engine.drop(*records.steps)
        findings.stop_on_errors()
        return RecordSetOutput(tuple(emitted), tuple(findings))

    def _emit(self, bound: BoundSlot, records: Records, table: str) -> SlotOutput:
        faults = Findings()
        row = RowFields(bound.record_set.name, records.columns, {})
        query = compile_slot(bound.slot, row, self.checker, faults, bound.keep_text)
        faults.stop_on_errors()
        name = f"claims_{bound.number}_{bound.slot.label}"
        try:
            self._limit_product(f"{name}_product", query, records)
            total = self.engine.store(name, query.sql(records.relation), self.folder / table)
            lost = self._count_lost(f"{name}_nulls", query, records)
        except EngineError as error:
            if not error.of_data:
                raise
            data = records.files[0] if len(records.files) == 1 else bound.record_set.name
            raise BiotopeError(
                f"an expression fails on a value of {data}: {error.cause.splitlines()[0]}."
                " TRY_CAST and TRY(...) give null in place of an error."
            ) from error
        stored = self.engine.stored(f"{name}_stored", self.folder / table)
        missing = " OR ".join(f"{column} IS NULL" for column in query.identity)
        broken = " OR ".join(f"contains({column}, {letter})" for column in query.id_columns for letter in _LINE_BREAKS)
        dropped, mended, doubled = self.engine.row(
            f"{name}_count",
            f"SELECT count(CASE WHEN {missing} THEN 1 END), count(CASE WHEN {broken} THEN 1 END),"
            f" min({_doubled(query)}) FROM {stored}",
        )
        if mended:
            table = self._mend(f"{name}_mended", query, stored, table)
        return SlotOutput(
            table, records.files, tuple(query.properties), total - dropped, dropped, mended, lost, doubled
        )

    def _count_lost(self, name: str, query: SlotQuery, records: Records) -> int:
        if not query.lost_to_null:
            return 0
        return int(self.engine.row(name, f"SELECT count(*) FROM {records.relation} WHERE {query.lost_to_null}")[0])

    def _mend(self, name: str, query: SlotQuery, stored: str, table: str) -> str:
        """Store the claims again, with a space for each line break in an id, and return the new table."""
        spaced = {c: f"translate({c}, {' || '.join(_LINE_BREAKS)}, '   ') AS {c}" for c in query.id_columns}
        columns = ", ".join(spaced.get(column, column) for column in query.columns)
        mended = table.replace(".parquet", "-mended.parquet")
        self.engine.store(name, f"SELECT {columns} FROM {stored} ORDER BY _n", self.folder / mended)
        self.engine.drop(stored)
        remove(self.folder / table)
        return mended

    def _limit_product(self, name: str, query: SlotQuery, records: Records) -> None:
        if not query.product:
            return
        sizes = f"SELECT _file, _row, coalesce({query.product}, 0) AS size FROM {query.filtered(records.relation)}"
        total, largest, file, row = self.engine.row(
            name, f"SELECT sum(size), max(size), arg_max(_file, size), arg_max(_row, size) FROM ({sizes})"
        )
        if total and (largest > MAX_PRODUCT_PER_ROW or total > MAX_PRODUCT):
            raise BiotopeError(
                f"the explode's cross product is {total:,.0f} claims, {largest:,.0f} of them from row {row} of"
                f" {records.files[file]}. The limit is {MAX_PRODUCT_PER_ROW:,} a row and {MAX_PRODUCT:,} in all."
                " Explode fewer fields together."
            )
