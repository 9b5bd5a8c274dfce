"""The tables and views of a SQLite file. It is opened so that nothing can be written, and no other file is read."""

from __future__ import annotations

import marshal
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biotope.engine.duckdb import DuckDB
from biotope.formats.base import Description, ReadRequest, TableSpec
from biotope.formats.database import Budget, DatabaseFormat, left_out, require_closed, with_known_references
from biotope.formats.file import MAX_LINE, DataFile
from biotope.formats.inference import infer
from biotope.formats.parse_cache import LINE, Parsed
from biotope.formats.spool import Spool
from biotope.sql.quoting import distinct_names, quote
from biotope.values.probe import TypeProbe

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS, _BATCH_BYTES = 20_000, 16 << 20
_EXACT_IN_FLOAT = 1 << 53
_STEPS_BETWEEN_CHECKS = 1_000
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
# The tables in which full-text and spatial indexes keep their data, after the index's own name.
_SHADOWS = ("config", "content", "data", "docsize", "idx", "node", "parent", "rowid", "segdir", "segments", "stat")
_SCHEMA = r"""SELECT name, CASE WHEN type = 'table' AND NOT coalesce(rootpage, 0) THEN 'virtual' ELSE type END
FROM sqlite_master
WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
ORDER BY name"""


class Sqlite(DatabaseFormat):
    name = "sqlite"
    suffixes = (".sqlite", ".sqlite3")
    media_type = "application/vnd.sqlite3"
    mark = 0, b"SQLite format 3\0"

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        with _opened(request.files[0], request.engine.scratch) as database:
            kinds = _kinds(database)
            specs = [_spec(database, name) if kind == "table" else TableSpec(name) for name, kind in kinds.items()]
            columns = {name: _columns(database, name) for name, kind in kinds.items() if kind == "table"}
            return with_known_references(specs, columns)

    def describe(self, request: ReadRequest) -> Description | None:
        """Describe a table. SQLite keeps dates as text: a column declared so has their type, if all values fit."""
        if not (description := super().describe(request)):
            return None
        with _opened(request.files[0], request.engine.scratch) as database:
            declared = _columns(database, request.table)
        timed = [name for name, kind in declared.items() if "DATE" in kind or "TIMESTAMP" in kind]
        if texts := [
            name for name in timed if name in description.columns and description.columns[name].kind == "text"
        ]:
            rows = self.read(request)
            columns, probe = dict(rows.columns), TypeProbe(request.engine, rows.relation)
            guesses = infer(probe, [columns[name].shape.text(columns[name].raw) for name in texts], request.dialect)
            dated = zip(texts, (guess.shape for guess in guesses), strict=True)
            description.columns |= {name: shape for name, shape in dated if shape.kind in ("date", "datetime")}
        return description

    def parse_with(self, engine: DuckDB, file: DataFile, request: ReadRequest) -> Iterator[Parsed]:
        """Yield a table's rows. Any cell may have any type, so they wait on disk until the columns' types are known."""
        import pyarrow as pa

        table, spool = request.table, Spool(engine.scratch / "rows")
        with _opened(file, engine.scratch) as database:
            cursor_names, batches = _select(database, file, table)
            names, seen = distinct_names(cursor_names, [LINE]), [_Seen() for _ in cursor_names]
            for rows in batches:
                spool.add(columns := list(zip(*rows, strict=True)))
                for of_column, values in zip(seen, columns, strict=True):
                    of_column.add(values)
            database.set_authorizer(None)
            declared = _columns(database, table)
        types = [of_column.arrow_type(declared.get(name, "")) for of_column, name in zip(seen, names, strict=True)]
        schema = pa.schema(list(zip(names, types, strict=True)))
        yield TableSpec(table), pa.RecordBatch.from_pylist([], schema)
        for columns in spool:
            yield TableSpec(table), pa.record_batch(list(map(_array, columns, types)), schema=schema)


@contextmanager
def _opened(file: DataFile, scratch: Path) -> Iterator[sqlite3.Connection]:
    require_closed(file, "-wal")
    path = file.unpacked(scratch / "unpacked.sqlite").path
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_LINE)
            database.execute("PRAGMA cell_size_check = ON")
            yield database
    except (sqlite3.Error, UnicodeDecodeError) as error:
        message = f"not readable as a SQLite database: {str(error)[:200]}. If the file is cut, get a whole copy."
        raise file.error(message, code="malformed_file", format="a SQLite database") from None


def _kinds(database: sqlite3.Connection) -> dict[str, str]:
    """Whether each of the user's own relations is a `table`, a `view` or `virtual`."""
    kinds = {str(name): kind for name, kind in database.execute(_SCHEMA)}
    shadows = {f"{name}_{end}" for name, kind in kinds.items() if kind == "virtual" for end in _SHADOWS}
    return {name: kind for name, kind in kinds.items() if name not in shadows}


def _columns(database: sqlite3.Connection, table: str) -> dict[str, str]:
    """Each column's declared type."""
    return dict(database.execute("SELECT name, upper(type) FROM pragma_table_xinfo(?)", [table]))


def _key(database: sqlite3.Connection, table: str) -> tuple[str, ...]:
    return tuple(
        name for (name,) in database.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
    )


def _spec(database: sqlite3.Connection, table: str) -> TableSpec:
    """A table's key and references. A foreign key that names no column refers to the other table's key."""
    query = 'SELECT seq, "from", "table", "to" FROM pragma_foreign_key_list(?)'
    references = {}
    for position, column, other, target in database.execute(query, [table]).fetchall():
        is_virtual = _kinds(database).get(other) == "virtual"
        for name in [target] if target or is_virtual else _key(database, other)[position : position + 1]:
            references[column] = (other, name or "")
    return TableSpec(table, _key(database, table), references)


def _select(database: sqlite3.Connection, file: DataFile, table: str) -> tuple[list[str], Iterator[list[Any]]]:
    """The names of the columns, and batches of rows. A table's rows come in the order of its rowid."""
    kinds = _kinds(database)
    if table not in kinds:
        raise file.missing_table(table, kinds)
    if kinds[table] == "virtual":
        raise left_out(file, table, "it is a virtual table, whose module could read other files")
    barred = {name.lower() for name, kind in kinds.items() if kind == "virtual"}

    def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
        reads_virtual = action == sqlite3.SQLITE_READ and (first or "").lower() in barred
        is_unsafe = action == sqlite3.SQLITE_FUNCTION and (second or "").lower() in _UNSAFE_FUNCTIONS
        return (
            sqlite3.SQLITE_DENY if reads_virtual or is_unsafe or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
        )

    budget = Budget(file, table)
    database.set_authorizer(authorize)
    database.set_progress_handler(budget.is_spent, _STEPS_BETWEEN_CHECKS)

    @contextmanager
    def computing() -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if budget.is_spent():
                raise budget.refusal() from None
            if kinds[table] == "view" and getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_CORRUPT:
                raise left_out(file, table, f"it cannot be computed from this file alone ({error})") from None
            raise

    def batches() -> Iterator[list[Any]]:
        size = 1  # grows while the rows are small
        with computing():
            while rows := cursor.fetchmany(size):
                yield rows
                weight = len(marshal.dumps(rows))
                budget.spend(weight)
                size = max(1, min(2 * size, _BATCH_ROWS, size * _BATCH_BYTES // weight))
        database.set_progress_handler(None, 0)

    with computing():
        cursor = database.execute(f"SELECT * FROM {quote(table)}" + " NOT INDEXED" * (kinds[table] == "table"))
    return [column[0] for column in cursor.description], batches()


class _Seen:
    """What the cells of one column hold."""

    def __init__(self) -> None:
        self._types, self._least, self._greatest = set[type](), 0, 0

    def add(self, values: Sequence[Any]) -> None:
        self._types.update(types := set(map(type, values)) - {type(None)})
        if int in types:
            integers = [value for value in values if value.__class__ is int]
            self._least, self._greatest = min(self._least, min(integers)), max(self._greatest, max(integers))

    def arrow_type(self, declared: str) -> pa.DataType:
        """The type that holds every value exactly. Without values, the declared one counts."""
        import pyarrow as pa

        is_real = any(word in declared for word in ("REAL", "FLOA", "DOUB"))
        types = self._types or {int if "INT" in declared or "BOOL" in declared else float if is_real else str}
        if types == {int}:
            return pa.bool_() if "BOOL" in declared and self._least == 0 and self._greatest <= 1 else pa.int64()
        if types <= {int, float} and max(-self._least, self._greatest) <= _EXACT_IN_FLOAT:
            return pa.float64()
        return pa.string()


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """A column's values as an Arrow array. Among text, numbers are written out, and a blob is hexadecimal."""
    import pyarrow as pa

    if kind == pa.bool_():
        return pa.array(values, pa.int64()).cast(kind)
    if kind == pa.string() and set(map(type, values)) - {str, type(None)}:
        values = [
            None if value is None else value.hex() if isinstance(value, bytes) else str(value) for value in values
        ]
    return pa.array(values, kind)
