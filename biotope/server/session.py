"""The build that the server answers from, and its replacement when a new one arrives."""

from __future__ import annotations

import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import duckdb

from biotope.core.errors import BiotopeError, Finding
from biotope.core.files import temporary_folder
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.explore.index import IndexedStore, kept_index, much_claimed, write_index
from biotope.graph.explain import explain_node, kept_id
from biotope.graph.graph import PREVIOUS, Graph, reader_of
from biotope.graph.provenance import Json
from biotope.graph.stats.summary import summary
from biotope.graph.store import Store
from biotope.report.diagrams import graph_types

USUAL_LIMIT = 10  # of `explain`
_ENGINES, _MOST_THREADS = 3, 4
_MEMORY_TO_ANSWER, _MEMORY_TO_PREPARE = "300MB", "600MB"
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Resources:
    """What the server may use of the machine."""

    memory_limit: str | None = None  # of each engine
    index_dir: Path | None = None  # where the index is kept from one start to the next


class Session:
    """One build, with its index and a few engines. Requests beyond these wait, which bounds the memory."""

    def __init__(self, build_dir: Path, resources: Resources) -> None:
        self.graph, self._resources = Graph(build_dir), resources
        self.reader = reader_of(self.graph)
        self.token = uuid.uuid4().hex  # tells a page that the build has changed
        self._held = ExitStack()
        self.scratch = self._held.enter_context(temporary_folder(Path(tempfile.gettempdir())))
        self._index = self.scratch
        self._measuring, self._preparing = threading.Lock(), threading.Lock()
        self._turns = threading.Semaphore(_ENGINES)
        self._idle: list[IndexedStore] = []
        self._busy: set[DuckDB] = set()
        self._is_indexed = self._is_closed = False
        self._overview: Json | None = None
        self._hubs: dict[str, Json] = {}

    def overview(self) -> Json:
        """What `view --json` prints, and a diagram of the types. It is measured once."""
        if self._overview is None:
            with self._measuring, self._large_engine() as engine:
                if self._overview is None:
                    store = Store(engine, self.reader.folder, self.reader.catalog)
                    measured = summary(store, self.graph.build_dir / PREVIOUS, full=False)
                    self._overview = measured | {"diagram": asdict(graph_types(store.catalog))}
        return self._overview

    def prepare(self) -> None:
        """Write the index, and explain ahead the few nodes that have too many records to explain on request."""
        if self._is_indexed:
            return
        with self._preparing, self._large_engine() as engine:
            if not self._is_indexed:
                stored = Store(engine, self.reader.folder, self.reader.catalog)
                if parent := self._resources.index_dir:
                    self._index = kept_index(stored, self.reader.version, parent)
                else:
                    write_index(stored, self._index)
                store = self._indexed_store(engine)
                self._hubs = {hub: explain_node(store, hub, USUAL_LIMIT) for hub in much_claimed(store)}
                self._is_indexed = True

    def explain(self, given: str, limit: int) -> Json:
        with self.store() as store:
            ready = self._hubs.get(kept_id(store, given)) if limit == USUAL_LIMIT else None
            return ready or explain_node(store, given, limit)

    @contextmanager
    def store(self) -> Iterator[IndexedStore]:
        """Lend the indexed tables. What the block makes in the engine is freed."""
        self.prepare()
        with self._turns:
            try:
                store = self._idle.pop()
            except IndexError:
                store = self._indexed_store(self._engine(_MEMORY_TO_ANSWER))
            try:
                with self._using(store.engine), store.engine.scope():
                    yield store
            finally:
                store.engine.steps.clear()
                self._idle.append(store)

    def close(self) -> None:
        """Stop what is running, and remove the temporary files."""
        self._is_closed = True
        for engine in list(self._busy):
            with suppress(duckdb.ConnectionException):  # it has just finished
                engine.connection.interrupt()
        with self._measuring, self._preparing, ExitStack() as all_turns:
            for _ in range(_ENGINES):
                all_turns.enter_context(self._turns)
            while self._idle:
                self._idle.pop().engine.close()
            self._held.close()

    def _indexed_store(self, engine: DuckDB) -> IndexedStore:
        return IndexedStore(engine, self.reader.folder, self.reader.catalog, self._index)

    @contextmanager
    def _large_engine(self) -> Iterator[DuckDB]:
        with self._engine(_MEMORY_TO_PREPARE) as engine, self._using(engine):
            yield engine

    @contextmanager
    def _using(self, engine: DuckDB) -> Iterator[None]:
        self._busy.add(engine)
        try:
            with self.reader.unchanged():
                yield
        finally:
            self._busy.remove(engine)

    def _engine(self, usual_memory: str) -> DuckDB:
        self._refuse_if_closed()
        threads, memory = min(_MOST_THREADS, os.cpu_count() or 1), self._resources.memory_limit or usual_memory
        engine = DuckDB(self.scratch, Settings(threads, memory, on_step=lambda _: self._refuse_if_closed()))
        engine.run("caches", "SET parquet_metadata_cache = true; SET enable_external_file_cache = false")
        return engine

    def _refuse_if_closed(self) -> None:
        if self._is_closed:
            raise BiotopeError("the server is stopping.", code="interrupted")


class Sessions:
    """The session of the latest build. `warnings` says what a page should warn of, such as a changed mapping."""

    def __init__(
        self, build_dir: Path, warnings: Callable[[], list[Finding]] = list, resources: Resources | None = None
    ) -> None:
        self.warnings, self._lock = warnings, threading.Lock()
        self._open = partial(Session, build_dir, resources or Resources())
        self._session = self._open()

    def current(self) -> Session:
        with self._lock:
            if not self._session.reader.is_current():
                old, self._session = self._session, self._open()
                old.close()
            return self._session

    def answer(self, work: Callable[[Session], _Answer]) -> tuple[_Answer, Session]:
        """Do some work on one build. If a new one replaces it meanwhile, do the work again on that."""
        while True:
            session = self.current()
            try:
                with session.reader.unchanged():
                    return work(session), session
            except BiotopeError:
                if session.reader.is_current():
                    raise

    def prepare(self) -> None:
        """Do ahead what the first requests would wait for. A failure is left for those to report."""
        with suppress(BiotopeError):
            self.answer(Session.overview)
            self.answer(Session.prepare)

    def close(self) -> None:
        self._session.close()
