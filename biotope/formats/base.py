"""What a format is: how it knows its files, lists their tables, describes them and reads them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from biotope.core.errors import BiotopeError, Finding, Findings, Place, nearest
from biotope.core.plugins import plugin_failure
from biotope.core.project import Project
from biotope.engine.base import Engine
from biotope.engine.scans import column_names
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile
from biotope.formats.typed import exact_shapes
from biotope.sql.query import select
from biotope.sql.quoting import quote, union_all
from biotope.sql.relation import Relation
from biotope.values.probe import TypeProbe
from biotope.values.shape import Column, Shape, name_key

Numbering = Literal["row", "line"]  # what `_row` counts: the table's rows, or the file's lines


@dataclass(frozen=True)
class TableSpec:
    """One table of a file, which becomes a record set.

    For example, `TableSpec("edges", references={"subject": ("terms", "id")})` in `hp.obo` is the record set `hp_edges`,
    whose `subject` refers to the `id` of the same file's table `terms`.
    """

    name: str = ""  # empty for a file's only or main table
    key: tuple[str, ...] = ()  # the columns that identify a row
    references: Mapping[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class WantedColumn:
    """A column that a manifest asks for, by the names that it may have."""

    names: tuple[str, ...]
    is_covered_by: Callable[[Shape], bool] = lambda shape: True  # whether a sample's shape has all that is needed
    declared: Shape | None = None  # stands in where a file has no record to show the shape
    has_plain_members: bool = False  # whether those of `declared` are the file's own: not renamed, and not transformed


@dataclass(frozen=True)
class FileRows:
    """The rows that a format has read. Besides `columns`, `relation` has `_file` (from 0) and `_row` (from 1)."""

    relation: Relation
    columns: Sequence[tuple[str, Column]]  # for each wanted column, its name in the file and its SQL
    known: Sequence[str] = ()  # all columns of the files
    dialect: Dialect = field(default_factory=Dialect)  # what was given, and what the format then found out
    warnings: Sequence[Finding] = ()
    numbering: Numbering = "row"
    origins: tuple[str, ...] = ()  # the files that `_file` counts, if the rows were copied from others than were read
    row_number: str = "_row"  # the SQL of `$row`


@dataclass
class Description:
    """What `add` learned of one table. `notes` say in words whatever is not the plain default."""

    columns: dict[str, Shape]
    rows: int
    dialect: Dialect = field(default_factory=Dialect)
    chosen: Dialect = field(default_factory=Dialect)  # the part of `dialect` that was given, not found
    valueless: set[str] = field(default_factory=set)  # columns that say nothing of their type
    notes: list[str] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    table: TableSpec = field(default_factory=TableSpec)


@dataclass(frozen=True)
class ReadRequest:
    """What to read: one table of one or more files. The relations that are made belong to the caller's scope."""

    engine: Engine
    project: Project
    step: str  # the name for the relation; further steps add to it
    files: Sequence[DataFile]
    dialect: Dialect = field(default_factory=Dialect)
    options: Mapping[str, str] = field(default_factory=dict)
    table: str = ""
    wanted: Sequence[WantedColumn] | None = None  # None for all columns
    limit: int | None = None  # the number of rows, for a preview
    terms: Callable[[str], list[str]] = lambda term: []  # the values of a term of the manifest's record set

    def __post_init__(self) -> None:
        object.__setattr__(self, "files", [file.with_encoding(self.dialect.encoding) for file in self.files])

    def choose(self, known: Collection[str], file: DataFile | None = None) -> list[str]:
        """For each wanted column, its name among those that the file has. Case, spaces and a first `#` may differ."""
        if self.wanted is None:
            return list(known)
        last_first = list(known)[::-1]
        similar = {_loose(name): name for name in last_first} | {name_key(name): name for name in last_first}
        exact, chosen, findings = set(known), [], Findings()
        for wanted in self.wanted:
            matches = (n if n in exact else similar.get(name_key(n)) or similar.get(_loose(n)) for n in wanted.names)
            if match := next(filter(None, matches), None):
                chosen.append(match)
            else:
                findings.error(
                    f"the column '{wanted.names[0]}' of the manifest is gone. {nearest(wanted.names[0], known)}"
                    " If the file has changed, run `biotope add --rebake` and fix the mapping.",
                    Place((file or self.files[0]).display_path),
                    code="missing_column",
                    column=wanted.names[0],
                    known=list(known),
                )
        findings.stop_on_errors()
        return chosen

    def rows(self, relation: Relation, columns: Mapping[str, Column], known: Sequence[str] = ()) -> FileRows:
        """The result of a read: the wanted ones of `columns`, in no more rows than the limit.

        `known` are all columns of the files, in case that `columns` has only the wanted ones.
        """
        if self.limit is not None:
            relation = self.engine.table(f"{relation.name}_first", f"{select(['*'], relation)}\nLIMIT {self.limit}")
        known = list(known or columns)
        return FileRows(relation, [(name, columns[name]) for name in self.choose(known)], known, self.dialect)

    def unite(
        self, parts: Sequence[tuple[Relation, Sequence[str]]], names: Sequence[str], indexes: Sequence[int] = ()
    ) -> tuple[Relation, Sequence[str]]:
        """One relation, and its columns, from a relation for each file and the SQL of the `names` in it.

        If some files have no part, `indexes` are the positions of those that do.
        """
        by_file = dict(zip(indexes or range(len(parts)), parts, strict=True))
        if list(by_file) == [0]:
            return parts[0]
        columns = [quote(name) for name in column_names(names)]
        files = union_all(
            select([*map(aliased, values, columns), f"{index} AS _file", "_row"], relation)
            for index, (relation, values) in by_file.items()
        )
        query = select(["*"], f"(\n{files}\n) AS files", order_by="_file, _row")
        limit = "" if self.limit is None else f"\nLIMIT {self.limit}"
        return self.engine.table(self.step, query + limit), columns

    def step_of(self, index: int) -> str:
        """The name for the relation of one of the files."""
        return self.step if len(self.files) == 1 else f"{self.step}_file{index + 1}"


def aliased(value: str, column: str) -> str:
    """An item of a select list, with `AS` only where it is needed."""
    return value if value == column else f"{value} AS {column}"


def _loose(name: str) -> str:
    return name_key(name.lstrip("\ufeff#"))


class Format(ABC):
    """One kind of file. A subclass gives its rows as SQL over a scan, in `read`; see also `ArrowFormat`."""

    name = ""  # for `--format` and manifests. A plug-in's is the name of its entry point
    package = ""  # the package and version of a plug-in
    suffixes: ClassVar[tuple[str, ...]] = ()  # in lower case, with the point, without `.gz`
    media_type: ClassVar[str] = ""  # the manifest's `encodingFormat`
    options: ClassVar[Mapping[str, str]] = {}  # what `--option NAME=VALUE` may set, each with a line of help

    media_type_part: ClassVar[str] = ""  # by which it is known in the `encodingFormat` of another program's manifest
    table_term: ClassVar[str] = "table"  # a record set names its table under `biotope:<table_term>`
    has_dialect_per_table: ClassVar[bool] = False
    spans_files: ClassVar[bool] = False  # whether the files of a folder may be one table: see `is_one_table`

    def recognises(self, file: DataFile) -> bool:
        """Whether `add` should read the file in this format. Override it to look at `file.start(n)` too."""
        return file.suffix in self.suffixes

    def tables(self, request: ReadRequest) -> Sequence[TableSpec]:
        """The tables that the request's first file holds."""
        return [TableSpec()]

    @abstractmethod
    def read(self, request: ReadRequest) -> FileRows:
        """Make a relation of the table's rows, in the order of the files. It must work on any engine."""

    def describe(self, request: ReadRequest) -> Description | None:
        """Read the whole table, and tell its columns. None if it turns out to be no table."""
        rows = self.read(request)
        probe = TypeProbe(request.engine, rows.relation)
        shapes, (count,) = exact_shapes(probe, dict(rows.columns)), probe.aggregate(["count(*)"])
        given = Dialect(encoding=request.dialect.encoding)
        return Description(shapes, count, given, given, warnings=list(rows.warnings))

    def record_set_names(self, stem: str, table: Description, tables: Sequence[Description]) -> list[str]:
        """What mappings call one of a file's `tables`: its name, then any other names."""
        return [f"{stem}_{table.table.name}" if table.table.name else stem]

    def media_type_of(self, file: DataFile, tables: Sequence[Description]) -> str:
        """The file's `encodingFormat`. If it is empty, the file's extension tells."""
        return self.media_type

    def is_one_table(self, engine: Engine, files: Sequence[DataFile], *, numbered: bool) -> bool:
        """Whether a folder's files are parts of one table. `numbered` ones have names such as `part-0001`."""
        return False

    @contextmanager
    def guarded(self, file: DataFile) -> Iterator[None]:
        """Report an exception in a plug-in's code as a finding about the file that it was reading."""
        try:
            yield
        except (BiotopeError, MemoryError):
            raise
        except Exception as error:
            if not self.package or (isinstance(error, OSError) and error.errno):
                raise
            failure = plugin_failure(self.name, self.package, "failed on this file", error)
            raise BiotopeError([replace(failure, place=Place(file.display_path))]) from error
