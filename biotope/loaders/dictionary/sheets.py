"""Read one of the three dictionaries into rows that know their lines."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from biotope.core.errors import BiotopeError, Findings, Place, nearest
from biotope.engine.base import Engine
from biotope.formats.file import DataFile
from biotope.formats.single_table import read_table

MAX_ROWS = 2_000_000

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class SheetColumns:
    """The columns of a kind of dictionary."""

    kind: str
    required: tuple[str, ...]
    optional: tuple[str, ...]


@dataclass(frozen=True)
class SheetRow:
    """The filled cells of a row, trimmed. `extra` names the file's columns that its layout does not."""

    cells: Mapping[str, str]
    extra: frozenset[str]
    place: Place

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def choice(self, column: str, choices: Mapping[str, Choice], findings: Findings) -> Choice | None:
        """What a cell that holds one of a few words stands for. None if it is empty, or wrong."""
        word = self[column].lower()
        if word and word not in choices:
            findings.error(
                f"{column} cannot be '{self[column]}'. {nearest(word, choices)}",
                self.place,
                code="invalid_value",
                column=column,
                value=self[column],
                known=list(choices),
            )
        return choices.get(word)


def read_rows(
    engine: Engine, path: Path, shown: str, layout: SheetColumns, encoding: str | None, findings: Findings
) -> list[SheetRow] | None:
    """The rows of a dictionary. None if the file cannot be used; `findings` then says why."""
    with findings.catching(Place(shown)), engine.scope():
        table = read_table(engine, DataFile(path, shown, given_encoding=encoding), layout.kind.replace(" ", "_"))
        findings.extend(table.warnings)
        header = [plain_title(title) for title in table.header]
        _check_header(header, layout, Place(shown, table.layout.first.line), findings)
        query = f"SELECT {', '.join(table.columns)} FROM {table.relation} ORDER BY _row LIMIT {MAX_ROWS + 1}"
        rows = engine.rows("read_dictionary", query)
        if len(rows) > MAX_ROWS:
            raise BiotopeError(
                f"the {layout.kind} has more than the limit of {MAX_ROWS:,} rows.",
                code="file_too_large",
                limit=MAX_ROWS,
            )
        extra = frozenset(header) - {"", *layout.required, *layout.optional}
        lines = table.lines(range(1, len(rows) + 1))
        return [
            SheetRow(
                {column: text for column, cell in zip(header, row, strict=True) if cell and (text := cell.strip())},
                extra,
                Place(shown, lines.get(number)),
            )
            for number, row in enumerate(rows, 1)
        ]
    return None


def plain_title(title: str) -> str:
    """A column called `Patient ID` is `patient_id`."""
    return re.sub(r"[\s-]+", "_", title.lower())


def _check_header(header: list[str], layout: SheetColumns, place: Place, findings: Findings) -> None:
    faults = Findings()
    unknown = [title for title in header if title not in (*layout.required, *layout.optional)]
    for column in (*layout.required, *layout.optional):
        if column in header:
            continue
        close = difflib.get_close_matches(column, unknown, n=1, cutoff=0.8)
        if column in layout.required:
            fix = f"Rename '{close[0]}'." if close else f"It needs {', '.join(layout.required)}."
            faults.error(
                f"the {layout.kind} has no column '{column}'. {fix}", place, code="missing_column", column=column
            )
        elif close:
            findings.warn(
                f"the column '{close[0]}' has no effect. Did you mean '{column}'?",
                place,
                code="unused_column",
                column=close[0],
                nearest=column,
            )
    for title, count in Counter(header).items():
        if title and count > 1:
            faults.error(
                f"the column '{title}' is there {count} times. Keep one.",
                place,
                code="repeated_column",
                column=title,
                count=count,
            )
    faults.stop_on_errors()
