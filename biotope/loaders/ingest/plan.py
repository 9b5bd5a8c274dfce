"""Fit one file's header to its maps and to the database's tables, before any row is looked at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Finding, Findings, Place, nearest
from biotope.loaders.ingest.casts import ColumnType
from biotope.loaders.ingest.database import StoredTable, TableColumn, TargetDatabase
from biotope.loaders.ingest.mapfiles import Criterion, Lookup, PairTarget, find_name
from biotope.loaders.ingest.matching import applicable_lookups, bind_lookup, column_of

PAIR_LIST = "props"


@dataclass(frozen=True)
class Maps:
    """All that the map files say about one table."""

    lookups: Sequence[Lookup]
    criteria: Sequence[Criterion]
    pairs: PairTarget | None


@dataclass(frozen=True)
class KeyColumn:
    """A column of the duplicate key, the type that it is compared in, and the table's column that it is compared to."""

    column: str
    type: ColumnType
    field: TableColumn | None


@dataclass(frozen=True)
class Pairs:
    """Where keys and values come from and go. Without `key`, `value` is a list such as `a:1,b:2`."""

    parent: str
    key: str | None
    value: str
    id_field: TableColumn
    json_field: TableColumn


@dataclass(frozen=True)
class PartialLookup:
    """A lookup without its conditions on the `unused` columns of its table. The `warning` lacks its count of rows."""

    line: Lookup
    table: StoredTable
    unused: list[str]
    warning: Finding


@dataclass(frozen=True)
class FilePlan:
    """How one file is loaded. Every name is spelled as the file, its lookups or the database spell it."""

    table: StoredTable
    lookups: list[tuple[Lookup, StoredTable]]
    keys: list[KeyColumn]
    stored: dict[str, TableColumn]  # a column, and the field that it fills
    pairs: Pairs | None
    partial_lookups: list[PartialLookup]

    @property
    def needs(self) -> frozenset[str]:
        """The tables to fill before this file."""
        read = {table.sql for _, table in self.lookups}
        return frozenset(read | {self.table.sql} if self.pairs else (read | self.table.parents) - {self.table.sql})

    @property
    def types(self) -> dict[str, ColumnType]:
        """The type that each column is read as."""
        looked_up = {
            ours: table.fields[theirs].type for line, table in self.lookups for ours, theirs in line.conditions
        }
        return looked_up | {column: field.type for column, field in self.stored.items()}

    @property
    def counters(self) -> list[TableColumn]:
        """The fields to number: those with a sequence, and a `<table>_id` that has no default."""
        return [field for field in self.table.fields.values() if _is_counter(self.table, field)]


def _is_counter(table: StoredTable, field: TableColumn) -> bool:
    own_id = field.name.casefold() == f"{table.name}_id".casefold() and not field.has_default
    return field.type.kind == "integer" and bool(field.sequence or own_id)


def make_plan(
    database: TargetDatabase, table: StoredTable, maps: Maps, header: Sequence[str], file: str, findings: Findings
) -> FilePlan:
    """Match a file's header to its maps and its table. Raises with all that does not fit."""
    _check_header(header, file, findings)
    of_lookups = Findings()
    lines = applicable_lookups(maps.lookups, header, file, of_lookups)
    dropped = {finding.place: finding for finding in of_lookups if finding.code == "lookup_condition_dropped"}
    findings.extend(finding for finding in of_lookups if finding not in dropped.values())
    lookups = []
    for line in lines:
        with findings.catching():
            other = database.table(line.table, line.place)
            lookups.append((bind_lookup(line, f"the table {other.name}", other.fields, findings), other))
    columns = list(dict.fromkeys([*header, *(line.output for line in lines)]))
    pairs = _pairs(table, maps.pairs, columns, file, findings) if maps.pairs else None
    keys = _keys(table, maps, columns, file, findings)
    stored = {} if maps.pairs else _stored(table, columns, maps.lookups, file, findings)
    findings.stop_on_errors()

    used = {*stored, *(key.column for key in keys), *(ours for line in lines for ours, _ in line.conditions)}
    used |= {pairs.parent, pairs.key or "", pairs.value} if pairs else set()
    _warn_of_unused(table, maps, columns, used, file, findings)
    partial = [
        PartialLookup(line, other, _unused_conditions(line, other, maps.lookups, header), dropped[line.place])
        for line, other in lookups
        if line.place in dropped
    ]
    return FilePlan(table, lookups, keys, stored, pairs, partial)


def _check_header(header: Sequence[str], file: str, findings: Findings) -> None:
    counts = Counter(name.casefold() for name in header)
    for name in header:
        if name and counts[name.casefold()] > 1:
            message = f"the header has '{name}' more than once. Keep one."
            findings.error(message, Place(file), code="repeated_column", column=name)


def _keys(table: StoredTable, maps: Maps, columns: Sequence[str], file: str, findings: Findings) -> list[KeyColumn]:
    """The columns of the duplicate key."""
    # The rows of a `*_prop` file are many to a parent, although their dupmaps name only the parent.
    criteria = [] if maps.pairs and maps.pairs.name.casefold().endswith("_prop") else maps.criteria
    for criterion in criteria:
        if not find_name(criterion.file_column, columns):
            options = _options(criterion.file_column, maps.lookups)
            message = f"{file} has no column {options}, which the duplicate key needs."
            findings.error(message, criterion.place, code="missing_column", column=criterion.file_column)
    return [_key(None if maps.pairs else table, criterion, columns, findings) for criterion in criteria]


def _warn_of_unused(
    table: StoredTable, maps: Maps, columns: Sequence[str], used: set[str], file: str, findings: Findings
) -> None:
    wanted = [*table.fields, *(line.name_column for line in maps.lookups)]
    for column in columns:
        if column not in used:
            hint = nearest(column, [name for name in wanted if not find_name(name, columns)])
            hint = f" {hint}" if hint.startswith("Did") else ""
            which = f"the column '{column}'" if column else "a column without a title"
            message = f"{which} is not loaded: {table.name} has no place for it.{hint}"
            findings.warn(message, Place(file), code="unused_column", table=table.name, column=column)


def _unused_conditions(line: Lookup, table: StoredTable, written: Sequence[Lookup], header: Sequence[str]) -> list[str]:
    """The columns of a lookup's table that its line compares to columns which the file lacks."""
    conditions = next(each.conditions for each in written if each.place == line.place)
    unused = (find_name(theirs, table.fields) for ours, theirs in conditions if not find_name(ours, header))
    return [column for column in unused if column]


def _key(table: StoredTable | None, criterion: Criterion, columns: Sequence[str], findings: Findings) -> KeyColumn:
    column = find_name(criterion.file_column, columns) or ""
    name = table and column_of(
        f"the table {table.name}", table.fields, criterion.table_column, criterion.place, findings
    )
    if not table or not name:
        return KeyColumn(column, criterion.type, None)
    # A typed column holds `007` as 7 whatever the dupmap says, and a second run must find it again.
    field = table.fields[name]
    return KeyColumn(column, criterion.type if field.type.is_text else field.type, field)


def _stored(
    table: StoredTable, columns: Sequence[str], lookups: Sequence[Lookup], file: str, findings: Findings
) -> dict[str, TableColumn]:
    stored = {column: table.fields[name] for column in columns if (name := find_name(column, table.fields))}
    if not stored:
        findings.error(
            f"no column belongs to the table {table.name}. Is the header missing?",
            Place(file),
            code="no_matching_columns",
            table=table.name,
            known=list(table.fields),
        )
        return stored
    for field in table.fields.values():
        if field.required and not (field.has_default or field in stored.values() or _is_counter(table, field)):
            options = _options(field.name, lookups)
            findings.error(
                f"{table.name}.{field.name} needs a value. Add a column {options}.",
                Place(file),
                code="missing_column",
                table=table.name,
                column=field.name,
            )
    return stored


def _options(column: str, lookups: Sequence[Lookup]) -> str:
    """The columns that a file could give for this one: itself, or a name that it is looked up from."""
    names = [column, *(line.name_column for line in lookups if find_name(line.output, [column]))]
    return " or ".join(f"'{name}'" for name in dict.fromkeys(names))


def _pairs(
    table: StoredTable, target: PairTarget, columns: Sequence[str], file: str, findings: Findings
) -> Pairs | None:
    def in_file(name: str) -> str | None:
        return column_of(file, columns, name, target.place, findings)

    def in_table(name: str) -> str | None:
        return column_of(f"the table {table.name}", table.fields, name, target.place, findings)

    parent, id_name, json_name = in_file(target.id_column), in_table(target.id_column), in_table(target.json_column)
    if json_name and table.fields[json_name].type.sql not in ("JSON", "VARCHAR"):
        findings.error(
            f"{table.name}.{json_name} is not a JSON column.",
            target.place,
            code="not_a_json_column",
            table=table.name,
            column=json_name,
        )
    key, value = None, find_name(PAIR_LIST, columns)
    if not value or find_name(target.key_column, columns):
        key, value = in_file(target.key_column), in_file(target.value_column)
    if not (parent and value and id_name and json_name):
        return None
    return Pairs(parent, key, value, table.fields[id_name], table.fields[json_name])
