"""One reader for each format: from files and the columns that are wanted, to a relation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from biotope.core.errors import BiotopeError, Finding, Place, nearest
from biotope.croissant.model import DATABASE_FORMAT
from biotope.engine.base import Engine
from biotope.engine.duckdb import DuckDB
from biotope.engine.scans import ROWS, DatabaseScan, JsonScan, ParquetScan, Scan, TextScan
from biotope.formats import xlsx
from biotope.formats.delimited.dialect import Dialect
from biotope.formats.delimited.layout import Layout
from biotope.formats.delimited.table import open_table, without_nulls
from biotope.formats.file import copy_as_utf8, find_encoding, plain_name
from biotope.formats.json import structure as json_files
from biotope.sources.locate import DataFile
from biotope.formats.typed import blaming, database_types, local_engine, native_column, parquet_types
from biotope.sql.quoting import literal, quote, union_all
from biotope.values.notation import Notation
from biotope.values.shape import JSON, TEXT, Column, Shape, name_key

JSON_SAMPLE = 2_000

_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys(xlsx.SUFFIXES, "workbook"),
}
_BY_MEDIA_TYPE = {"parquet": "parquet", "json": "json", "spreadsheetml": "workbook", DATABASE_FORMAT: "database"}


def _as_declared(wanted: Sequence[Wanted]) -> dict[str, Shape]:
    blank = Shape("unknown", stored=JSON)
    return {want.names[0]: (want.declared or blank).with_leaves(lambda route, leaf: blank) for want in wanted}


def format_of(name: str, media_types: Sequence[str] = ()) -> str | None:
    """By the extension, which is more often right, and else by the media type."""
    by_media = (found for part, found in _BY_MEDIA_TYPE.items() if any(part in each for each in media_types))
    return _BY_SUFFIX.get(plain_name(name).suffix.lower()) or next(by_media, None)


@dataclass(frozen=True)
class Wanted:
    """A column, by the names that it may have. `known_from` says whether a sample's shape holds all that is needed."""

    names: tuple[str, ...]
    known_from: Callable[[Shape], bool] = lambda shape: True
    declared: Shape | None = None  # stands in where a JSON file has no record to show the shape


@dataclass
class Reading:
    """Reads `files` into `relation`. Each method returns the wanted columns with the names that they were found by."""

    engine: Engine
    relation: str
    files: Sequence[DataFile]
    dialect: Dialect = field(default_factory=Dialect)
    limit: int | None = None
    steps: list[str] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    known: list[str] = field(default_factory=list)  # all columns of the files

    def delimited(self, wanted: Sequence[Wanted], sheet: str | None = None) -> list[tuple[str, Column]]:
        parts, names = [], list[str]()
        for index, file in enumerate(self.files):

            def pick(layout: Layout, file: DataFile = file) -> list[int]:
                positions = layout.positions
                names[:] = self._choose(wanted, positions, file)
                self.known = layout.names
                return [positions[name] for name in names]

            step = f"{self.relation}_{index}"
            table = open_table(
                self.engine, file.path, step, file.shown, self.dialect, sheet=sheet, pick=pick, limit=self.limit
            )
            self.steps += table.steps
            self.warnings += table.warnings
            parts.append((step, table.columns))
            if self.limit is not None and self.engine.row(step, f"SELECT count(*) FROM {step}")[0] >= self.limit:
                break
        self.dialect = table.dialect
        self._unite(parts)
        shape = Shape("text", stored=TEXT, spelling=Notation(self.dialect.decimal or "."))
        return [(name, Column(f"c{index}", shape)) for index, name in enumerate(names)]

    def json(self, wanted: Sequence[Wanted]) -> list[tuple[str, Column]]:
        """The first records tell the structure, unless they lack something or later ones turn out to differ."""
        scans = self.json_scans(whole=False)
        try:
            found = json_files.structure(scans, self.files, self.engine, JSON_SAMPLE).columns
            by_name = {name_key(name): shape for name, shape in found.items()}
            shapes = [next((by_name[n] for n in map(name_key, want.names) if n in by_name), None) for want in wanted]
            if all(shape and want.known_from(shape) for want, shape in zip(wanted, shapes, strict=True)):
                return self.json_columns(wanted, scans, found)
        except BiotopeError:
            scans = self.json_scans(whole=True)
        whole = json_files.structure(scans, self.files, self.engine, None)
        return self.json_columns(wanted, scans, _as_declared(wanted) if whole.is_empty else whole.columns)

    def json_scans(self, *, whole: bool) -> list[JsonScan]:
        copies = (self.engine.scratch / f"{self.relation}_{index}.json" for index in range(len(self.files)))
        sample = self.limit is not None and not whole
        return [
            json_files.prepare(file, self.dialect.encoding, next(copies), whole=whole, sample=sample)
            for file in self.files
        ]

    def json_columns(
        self, wanted: Sequence[Wanted], scans: Sequence[JsonScan], found: dict[str, Shape]
    ) -> list[tuple[str, Column]]:
        names = self._choose(wanted, found, self.files[0])
        raws = {name: f"c{index}" for index, name in enumerate(dict.fromkeys(names))}
        types = tuple((name, json_files.scan_type(found[name])) for name in raws)
        values = [without_nulls(raws[n], self.dialect) if found[n].stored == JSON else raws[n] for n in names]
        parts = []
        for index, (scan, file) in enumerate(zip(scans, self.files, strict=True)):
            step = self._scan(f"{self.relation}_{index}", replace(scan, columns=types, limit=self.limit), file, "JSON")
            parts.append((step, values))
        self._unite(parts)
        return [(name, Column(f"c{index}", found[name])) for index, name in enumerate(names)]

    def parquet(self, wanted: Sequence[Wanted]) -> list[tuple[str, Column]]:
        paths = tuple(file.path for file in self.files)
        with local_engine(self.engine, self.files[0].shown, "Parquet") as local:
            types = parquet_types(local, paths)
        partitions = {key: values for key, values in partition_values(self.files).items() if key not in types}
        names = self._choose(wanted, [*types, *partitions], self.files[0])
        raws = {name: f"c{index}" for index, name in enumerate(n for n in dict.fromkeys(names) if n in types)}
        self._scan_all(ParquetScan(paths, tuple(raws)), "Parquet")
        return [
            (name, native_column(raws[name], types[name]) if name in raws else of_file(partitions[name]))
            for name in names
        ]

    def database(self, wanted: Sequence[Wanted], schema: str, tables: Sequence[str]) -> list[tuple[str, Column]]:
        file = self.files[0]
        with DuckDB(self.engine.scratch) as private, blaming(file.shown, "a DuckDB database"):
            types = database_types(private, file, schema, tables)
        names = self._choose(wanted, types, file)
        columns = tuple((types[name][0], name) for name in names)
        used = tuple(dict.fromkeys(table for table, _ in columns)) or tuple(tables[:1])
        self._scan_all(DatabaseScan(file.path, schema, used, columns), "a DuckDB database")
        return [(name, native_column(f"c{index}", types[name][1])) for index, name in enumerate(names)]

    def text(self, *, by_line: bool) -> Column:
        paths = []
        for index, file in enumerate(self.files):
            encoding = self.dialect.encoding or find_encoding(file.path, file.shown, whole=True)
            marked = "utf-8-sig" if encoding == "utf-8" else encoding  # decoding drops a byte-order mark
            paths.append(
                copy_as_utf8(file.path, file.shown, marked, self.engine.scratch / f"{self.relation}_{index}.txt")
            )
        self._scan_all(TextScan(tuple(paths), by_line), "text")
        return Column("c0", Shape("text", stored=TEXT))

    def listing(self) -> None:
        """One row for each file."""
        rows = f"SELECT CAST(n AS INTEGER) AS _file, CAST(1 AS BIGINT) AS _row FROM range({len(self.files)}) AS t(n)"
        self.steps.append(self.engine.view(self.relation, rows))

    def _scan(self, name: str, scan: Scan, file: DataFile, what: str) -> str:
        self.steps += name, name + ROWS
        with blaming(file.shown, what):
            return self.engine.scan(name, scan)

    def _scan_all(self, scan: Scan, what: str) -> None:
        if self.limit is None:
            self._scan(self.relation, scan, self.files[0], what)
        else:
            whole = self._scan(f"{self.relation}_all", scan, self.files[0], what)
            self.steps.append(self.engine.table(self.relation, f"SELECT * FROM {quote(whole)} LIMIT {self.limit}"))

    def _unite(self, parts: Sequence[tuple[str, Sequence[str]]]) -> None:
        queries = [
            f"SELECT {aliased(raws)}{index} AS _file, _row FROM {quote(step)}"
            for index, (step, raws) in enumerate(parts)
        ]
        if len(queries) == 1:
            self.steps.append(self.engine.view(self.relation, queries[0]))
        else:
            limit = "" if self.limit is None else f" LIMIT {self.limit}"
            query = f"SELECT * FROM ({union_all(queries)}) AS parts ORDER BY _file, _row{limit}"
            self.steps.append(self.engine.table(self.relation, query))

    def _choose(self, wanted: Sequence[Wanted], known: Collection[str], file: DataFile) -> list[str]:
        self.known = list(known)
        loosely = {_loose(name): name for name in reversed(self.known)} | {name_key(n): n for n in reversed(self.known)}
        exact, chosen, gone = set(known), [], []
        for want in wanted:
            matches = (
                name if name in exact else loosely.get(name_key(name)) or loosely.get(_loose(name))
                for name in want.names
            )
            if match := next(filter(None, matches), None):
                chosen.append(match)
            else:
                message = f"the column '{want.names[0]}' of the manifest is gone. {nearest(want.names[0], known)}"
                mend = "If the file has changed, run `biotope add --rebake` and mend the mapping."
                gone.append(Finding(f"{message} {mend}", Place(file.shown)))
        if gone:
            raise BiotopeError(dict.fromkeys(gone))
        return chosen


def aliased(raws: Iterable[str], prefix: str = "c") -> str:
    """The start of a select list: `x AS c0, y AS c1, `."""
    return "".join(f"{raw} AS {prefix}{index}, " for index, raw in enumerate(raws))


def _loose(name: str) -> str:
    return name_key(name.lstrip("\ufeff#"))


def of_file(values: Sequence[str | None]) -> Column:
    """A text that each file has one of."""
    raw = literal(values[0]) if len(set(values)) == 1 else f"{literal(list(values))}[_file + 1]"
    return Column(f"CAST({raw} AS VARCHAR)", Shape("text", stored=TEXT))


def partition_values(files: Sequence[DataFile]) -> dict[str, list[str | None]]:
    """The columns that folders such as `year=2020` stand for, with each file's value."""
    found = [dict(unquote(part).split("=", 1) for part in Path(f.name).parent.parts if "=" in part[1:]) for f in files]
    nulls = (None, "", "__HIVE_DEFAULT_PARTITION__", "NULL")
    keys = dict.fromkeys(key for values in found for key in values)
    return {key: [None if values.get(key) in nulls else values[key] for values in found] for key in keys}
