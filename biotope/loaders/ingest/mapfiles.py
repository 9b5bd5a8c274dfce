"""Read the three kinds of map file. Their names are only ever looked up, never written into SQL."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place, counted, nearest
from biotope.core.project import Project
from biotope.formats.file import DataFile
from biotope.loaders.ingest.casts import TYPE_NAMES, ColumnType, type_named

_NMAP = ("file columns", "output column", "lookup table", "lookup columns", "id column")
_DUPMAP = ("file column", "table column", "type")
_KVP = ("name", "key column", "value column", "table", "id column", "JSON column")


@dataclass(frozen=True)
class Lookup:
    """A line of an `.nmap`: `output` is the `id_column` of the row of `table` that meets all the conditions."""

    conditions: tuple[tuple[str, str], ...]  # a file's column, and the table's column that it must equal
    output: str
    table: str
    id_column: str
    place: Place

    @property
    def name_column(self) -> str:
        return self.conditions[0][0]


@dataclass(frozen=True)
class Criterion:
    """A line of a `.dupmap`. All lines together are one key."""

    file_column: str
    table_column: str
    type: ColumnType
    place: Place


@dataclass(frozen=True)
class PairTarget:
    """A line of `kvp.map`: the rows of `name` are keys and values for a JSON column of `table`."""

    name: str
    key_column: str
    value_column: str
    table: str
    id_column: str
    json_column: str
    place: Place


def read_nmap(project: Project, path: Path, findings: Findings) -> list[Lookup]:
    """The lookups of an `.nmap`. A sixth field, the table's alias, is ignored: each line has its own join."""
    lookups = []
    for place, (in_file, output, table, in_table, id_column) in _lines(project, path, findings, _NMAP, optional=1):
        ours, theirs = ([name.strip() for name in names.split(",")] for names in (in_file, in_table))
        conditions = tuple(zip(ours, theirs, strict=False))
        if not all(name for condition in conditions for name in condition):
            findings.error(
                "a list of columns has an empty name. Remove the spare comma.", place, code="invalid_map_line"
            )
            continue
        if surplus := ", ".join(f"'{name}'" for name in (ours[len(theirs) :] + theirs[len(ours) :]) if name):
            findings.warn(
                f"the two lists of columns differ in length, so there is no condition on {surplus}.",
                place,
                code="unpaired_columns",
                file_columns=ours,
                table_columns=theirs,
            )
        lookups.append(Lookup(conditions, output, table, id_column, place))
    return lookups


def read_dupmap(project: Project, path: Path, findings: Findings) -> list[Criterion]:
    criteria = []
    for place, (file_column, table_column, type_name) in _lines(project, path, findings, _DUPMAP):
        if known := type_named(type_name):
            criteria.append(Criterion(file_column, table_column, known, place))
        else:
            findings.error(
                f"unknown type '{type_name}'. {nearest(type_name, TYPE_NAMES)}",
                place,
                code="unknown_type",
                type=type_name,
                known=list(TYPE_NAMES),
            )
    return criteria


def read_kvp_map(project: Project, path: Path, findings: Findings) -> dict[str, PairTarget]:
    targets: dict[str, PairTarget] = {}
    for place, (name, key, value, table, id_column, json_column) in _lines(project, path, findings, _KVP):
        if first := targets.get(name):
            findings.error(
                f"'{name}' is already listed on line {first.place.line}. Remove one of the two.",
                place,
                code="repeated_entry",
                name=name,
                first_line=first.place.line,
            )
        else:
            targets[name] = PairTarget(name, key, value, table, id_column, json_column, place)
    return targets


def find_name(name: str, known: Iterable[str]) -> str | None:
    """`name` as `known` spells it: the exact one, or else the only one that differs in case alone."""
    alike = [choice for choice in known if choice.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def _lines(
    project: Project, path: Path, findings: Findings, fields: Sequence[str], optional: int = 0
) -> Iterator[tuple[Place, list[str]]]:
    """The required fields of each line that is no comment. Spreadsheets pad lines with tabs and quote commas."""
    lines = []
    with findings.catching(Place(project.shown(path))):
        if not project.permit(path).is_file():
            raise BiotopeError("this is not a readable file. Remove or rename it.", code="not_a_file")
        lines = DataFile(path, project.shown(path)).read_text().splitlines()
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().lstrip('"').startswith("#"):
            continue
        place = Place(project.shown(path), number)
        try:
            cells = [cell.strip() for cell in next(csv.reader([line.rstrip()], delimiter="\t"))]
        except csv.Error as error:
            findings.error(f"cannot read this line: {error}.", place, code="invalid_map_line")
            continue
        if not len(fields) <= len(cells) <= len(fields) + optional:
            expected = ", ".join(fields) + (", and perhaps an alias" if optional else "")
            findings.error(
                f"found {counted(len(cells), 'field')}. Give these, with tabs between: {expected}.",
                place,
                code="invalid_map_line",
                count=len(cells),
                expected=list(fields),
            )
        elif empty := [field for field, cell in zip(fields, cells, strict=False) if not cell]:
            findings.error(
                f"the field '{empty[0]}' is empty. Fill it in.", place, code="missing_value", column=empty[0]
            )
        else:
            yield place, cells[: len(fields)]
