"""Read one build's graph, from any number of threads, while newer builds may replace it."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from biotope.core.errors import BiotopeError
from biotope.engine.base import Settings
from biotope.model.catalog import CATALOG, Catalog

if TYPE_CHECKING:
    from biotope.graph.query import Query
    from biotope.graph.store import Store

_Item = TypeVar("_Item")
_BATCH = 10_000


class GraphReader:
    """The graph that was in `folder` when this was made. Once a build has replaced it, reading is refused.

    Every read is checked when it ends, so no answer holds rows of two builds.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = Settings()  # of the engines that start from now on
        self._idle: list[Store] = []
        while True:
            self.version = self._version_on_disk()  # differs from build to build
            self.catalog = Catalog.read(folder)
            if self.is_current():
                break

    def is_current(self) -> bool:
        """Whether the folder still holds this graph, at the cost of one `stat`. A build with nothing to do keeps it."""
        return self._version_on_disk() == self.version

    def _version_on_disk(self) -> tuple[int, int, int] | None:
        try:
            status = (self.folder / CATALOG).stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Refuse the block's result, or its error, unless the graph was the same from its start to its end."""
        self._refuse_if_replaced()
        try:
            yield
        except Exception:
            self._refuse_if_replaced()
            raise
        self._refuse_if_replaced()

    def _refuse_if_replaced(self) -> None:
        if not self.is_current():
            raise BiotopeError(
                f"the graph in {self.folder.parent} was rebuilt or removed after it was opened. Open it again.",
                code="graph_replaced",
                build_dir=str(self.folder.parent),
            )

    @contextmanager
    def store(self) -> Iterator[Store]:
        """Lend the tables, in an engine that no other thread uses meanwhile. What the block makes in it is freed."""
        from biotope.engine.duckdb import DuckDB
        from biotope.graph.store import Store

        with self.unchanged():
            try:
                store = self._idle.pop()
            except IndexError:
                store = Store(DuckDB(Path(tempfile.gettempdir()), self.settings), self.folder, self.catalog)
            try:
                with store.engine.scope():
                    yield store
            finally:
                self._idle.append(store)

    def stream(self, read: Callable[[Path, Catalog], Iterator[_Item]]) -> Iterator[_Item]:
        """What `read` gives for the folder and the catalog, checked a batch at a time."""
        items = read(self.folder, self.catalog)
        while True:
            with self.unchanged():
                batch = list(islice(items, _BATCH))
            if not batch:
                return
            yield from batch

    def query(self, sql: str, parameters: Mapping[str, object] | None = None) -> Query:
        """A user's statement, in an engine of its own. Use it in a `with` block."""
        from biotope.graph.query import Query

        return Query(self.folder, self.catalog, sql, parameters or {}, self.unchanged, self.settings)

    def close(self) -> None:
        """Free the engines that are not in use. One starts again if the graph is read afterwards."""
        with suppress(IndexError):
            while True:
                self._idle.pop().engine.close()
