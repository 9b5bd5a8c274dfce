"""Copy one table of the server into a Parquet file, without changing a value."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import Findings, Place
from biotope.engine.base import EngineError
from biotope.engine.duckdb import DuckDB
from biotope.sources.postgres.catalog import ServerTable
from biotope.sources.postgres.connection import Connection, copy_out
from biotope.sql.expressions import each, has_any
from biotope.sql.query import select
from biotope.sql.quoting import distinct_names, quote

_TEXT = "VARCHAR"
_TYPES = {
    **dict.fromkeys(("smallint", "integer", "bigint"), "BIGINT"),
    **dict.fromkeys(("real", "double precision"), "DOUBLE"),
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp without time zone": "TIMESTAMP",
    "timestamp with time zone": "TIMESTAMPTZ",
}
_SAMPLE = 10_000  # rows from which to guess the type of a `numeric`. A later one that does not fit costs another pass
_PARQUET = "FORMAT parquet, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000, USE_TMP_FILE false"


@dataclass(frozen=True)
class _Column:
    """A column of the server, and the type that it gets in Parquet. Any type without a counterpart is text."""

    name: str  # in SQL, as the copy has it
    server_type: str
    type: str
    is_list: bool

    @property
    def is_unsized_numeric(self) -> bool:
        return self.server_type.startswith("numeric") and not self.is_list and not _decimal(self.server_type)

    def sent(self, column: str) -> str:
        """What the server is asked for. A cast to text takes the padding off `character(n)`."""
        if self.is_list:
            return f"to_json({quote(column)}::text[])"
        return quote(column) + ("::text" if self.server_type.startswith("character(") else "")

    @property
    def value(self) -> str:
        """SQL for the typed value, which fails where the type would not hold it."""
        if not self.is_list:
            return self._cast(self.name)
        return each(f"CAST(CAST({self.name} AS JSON) AS VARCHAR[])", self._cast)

    def _cast(self, text: str) -> str:
        if self.type.startswith(("DATE", "TIMESTAMP")):  # DuckDB overlooks the era; Parquet has no infinity
            text = f"CASE WHEN suffix({text}, 'BC') OR suffix({text}, 'infinity') THEN 'out of range' ELSE {text} END"
        elif self.is_unsized_numeric and self.type != _TEXT:
            text = f"CASE WHEN NOT {_holds(self.type, text)} THEN 'too precise' ELSE {text} END"
        return text if self.type == _TEXT else f"CAST({text} AS {self.type})"


def copy_table(
    connection: Connection, engine: DuckDB, table: ServerTable, path: Path, shown: str, findings: Findings
) -> dict[str, str]:
    """Write a table to `path`. Returns each column's name there: of two that differ only in case, one gets a `_`."""
    names = dict(zip(table.columns, distinct_names(table.columns, ["_present"]), strict=True))
    columns = {column: _column(quote(names[column]), kind) for column, kind in table.columns.items()}
    sent, spool = [column.sent(name) for name, column in columns.items()], engine.scratch / "snapshot.csv"
    rows = copy_out(connection, sent, f"{quote(table.schema)}.{quote(table.table)}", spool, list(names.values()))
    columns |= _typed_numerics(engine, f"(FROM {rows} LIMIT {_SAMPLE})", columns)

    def write() -> None:
        query = select([f"{column.value} AS {column.name}" for column in columns.values()], rows)
        engine.copy(f"snapshot_{table.name}", query, path, _PARQUET)

    try:
        write()
    except EngineError as error:
        if not error.of_data:
            raise
        columns |= _typed_numerics(engine, rows, columns)
        for name, example in _misfits(engine, rows, columns).items():
            columns[name] = replace(columns[name], type=_TEXT)
            message = f"'{name}' is kept as text, since Parquet has no {table.columns[name]} such as '{example:.80}'."
            findings.warn(message, Place(shown), code="kept_as_text", column=name, example=example)
        write()
    spool.unlink()
    return names


def _column(name: str, server_type: str) -> _Column:
    item = server_type.removesuffix("[]")
    type_ = _decimal(item) or _TYPES.get(re.sub(r"\(.*\)", "", item), _TEXT)
    return _Column(name, item, type_, is_list=item != server_type)


def _decimal(server_type: str) -> str | None:
    size = re.fullmatch(r"numeric\(([0-9]+),([0-9]+)\)", server_type)
    return f"DECIMAL({size[1]},{size[2]})" if size and int(size[2]) <= int(size[1]) <= 38 else None


def _typed_numerics(engine: DuckDB, rows: str, columns: dict[str, _Column]) -> dict[str, _Column]:
    """Make each `numeric` of any size an integer or a float, if that holds all its values in `rows` exactly."""
    numerics = {name: column for name, column in columns.items() if column.is_unsized_numeric}
    choices = [
        f"CASE WHEN NOT coalesce(bool_or(NOT {_holds('BIGINT', column.name)}), FALSE) THEN 'BIGINT'"
        f" WHEN bool_and({_holds('DOUBLE', column.name)}) THEN 'DOUBLE' ELSE '{_TEXT}' END"
        for column in numerics.values()
    ]
    types = engine.row("numeric_types", select(choices, rows)) if numerics else ()
    return {name: replace(column, type=type_) for (name, column), type_ in zip(numerics.items(), types, strict=True)}


def _holds(type_: str, text: str) -> str:
    """Whether BIGINT or DOUBLE holds a `numeric` exactly, given as the server writes it."""
    if type_ == "BIGINT":
        return f"(strlen({text}) <= 18 AND NOT {has_any(text, '.NI')})"
    digits = f"strlen(trim(translate({text}, '-.', ''), '0'))"
    return f"CASE WHEN strlen({text}) <= 15 THEN TRUE ELSE {digits} <= 15 AND strlen({text}) < 300 END"


def _misfits(engine: DuckDB, rows: str, columns: dict[str, _Column]) -> dict[str, str]:
    """An example from each column that has a value which its type does not hold."""
    typed = {name: column for name, column in columns.items() if column.type != _TEXT}
    examples = [f"min(CASE WHEN TRY({column.value}) IS NULL THEN {column.name} END)" for column in typed.values()]
    found = engine.row("misfits", select(examples, rows)) if typed else ()
    return {name: example for name, example in zip(typed, found, strict=True) if example is not None}
