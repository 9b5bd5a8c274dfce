"""Run a user's SQL over the stored graph, confined, and give its rows as Arrow, text, CSV or JSON."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import duckdb

from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.graph.confinement import check_statement, expose, query_error
from biotope.graph.parameters import with_values
from biotope.graph.provenance import as_json, parsed
from biotope.model.catalog import Catalog
from biotope.sql.csv import csv_field, csv_line
from biotope.sql.quoting import literal, spreadsheet_text

if TYPE_CHECKING:
    import pyarrow as pa

_Result = TypeVar("_Result")
_BATCH = 10_000


class Query:
    """One statement, checked and bound. Its rows come in batches, while the engine is still at work.

    Each call of the engine runs inside `unchanged()`, which refuses if a build replaced the graph meanwhile.
    """

    def __init__(
        self,
        folder: Path,
        catalog: Catalog,
        sql: str,
        parameters: Mapping[str, object],
        unchanged: Callable[[], AbstractContextManager[None]],
        settings: Settings,
    ) -> None:
        self._sql, self._unchanged = sql, unchanged
        self._engine = DuckDB(Path(tempfile.gettempdir()), settings)
        try:
            sql = with_values(self._engine, sql, parameters)
            self._result = f"query({literal(sql)})"
            with unchanged():
                self._views = expose(self._engine, folder, catalog)
            check_statement(self._engine, sql)
            relation = self._call(self._engine.connection.sql, f"FROM {self._result}")
        except BaseException:
            self.__exit__()
            raise
        self.columns, self._types = relation.columns, relation.types

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.close()

    def arrow(self) -> pa.Table:
        return self._call(lambda: self._engine.connection.sql(f"FROM {self._result}").to_arrow_table())

    def first(self, count: int) -> list[tuple[Any, ...]]:
        """Rows to show: everything but null is text."""
        query = f"SELECT {', '.join(self._texts())} FROM {self._result} LIMIT {count}"
        return [row for rows in self._batches(query) for row in rows]

    def csv(self, *, for_spreadsheets: bool = False) -> Iterator[list[str]]:
        """The header, then a record for each row. Null is empty, empty text is `""`, and a list is JSON.

        `for_spreadsheets` puts a `'` before text that would run as a formula.
        """

        def line(texts: Iterable[str]) -> str:
            return csv_line(csv_field(spreadsheet_text(text) if for_spreadsheets else text) for text in texts)

        header = self._engine.row("header", f"SELECT {line(map(literal, self.columns))}")
        waiting = list(header)  # until the first rows have come, so that a query that fails prints nothing
        for rows in self._batches(f"SELECT {line(self._texts())} FROM {self._result}"):
            yield waiting + [row[0] for row in rows]
            waiting = []
        if waiting:
            yield waiting

    def json(self) -> Iterator[list[str]]:
        """A JSON object for each row."""
        members = ", ".join(f"{literal(name)}, #{n}" for n, name in enumerate(self.columns, 1))
        for rows in self._batches(f"SELECT CAST(json_object({members}) AS VARCHAR) FROM {self._result}"):
            yield [
                json.dumps(parsed(text), ensure_ascii=False) if "NaN" in text or "Infinity" in text else text
                for (text,) in rows
            ]

    def _texts(self) -> list[str]:
        nested = ("list", "array", "struct", "map")
        return [
            as_json(f"#{n}") if kind.id in nested else f"CAST(#{n} AS VARCHAR)" for n, kind in enumerate(self._types, 1)
        ]

    def _batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        result = self._call(self._engine.connection.execute, query)
        while rows := self._call(result.fetchmany, _BATCH):
            yield rows

    def _call(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        """Put the engine's errors in the user's terms."""
        with self._unchanged():
            try:
                return self._engine.interruptibly(work, *arguments)
            except duckdb.Error as error:
                raise query_error(error, self._sql, self._views) from error
