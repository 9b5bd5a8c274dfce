"""What the pipeline asks of an engine.

All SQL is DuckDB's; on Spark, DuckDB runs it on each partition. Each call is a named step, which is what
`build --show-sql` and `build --profile` print.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from biotope.core.errors import BiotopeError
from biotope.engine.scans import Scan
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class Step:
    name: str
    sql: str
    seconds: float
    about: str = ""  # what of the user's it is for, such as `mappings/hgnc.mapping.yaml:4 entities.gene`


@dataclass(frozen=True)
class Settings:
    """How much of the machine an engine may use, and whom it tells when a step begins."""

    threads: int | None = None
    memory_limit: str | None = None
    temp_dir: Path | None = None
    on_step: Callable[[str], None] | None = None


class EngineError(BiotopeError):
    """A step failed. `of_data` says that the values or a user's SQL did it, and not the machine.

    `message` is for users, and defaults to the first line of `cause`. That is the engine's own text, for code to read.
    """

    def __init__(
        self, step: str, cause: str, *, of_data: bool, message: str = "", code: str = "step_failed", **facts: Any
    ) -> None:
        told = message or cause.partition("\n")[0]
        super().__init__(f"{told} (in step {step})", code=code, step=step, **facts)
        self.cause, self.of_data, self.code = cause, of_data, code


class Scope:
    """The relations that were made in one `with engine.scope()` block."""

    def __init__(self) -> None:
        self.made: dict[str, Relation] = {}
        self.kept: set[str] = set()

    def keep(self, relation: Relation, *inputs: Relation) -> Relation:
        """Hand a relation to the enclosing scope. A view needs the `inputs` that it reads to be kept with it."""
        self.kept.update(each.name for each in (relation, *inputs))
        return relation


class Engine(ABC):
    """Runs named steps. Their names are plain identifiers that the pipeline makes."""

    def __init__(self, scratch: Path, settings: Settings | None = None) -> None:
        self.scratch = scratch  # for transcoded and unpacked copies of files; the caller removes it
        self.settings = settings or Settings()
        self.steps: list[Step] = []
        self._scopes = [Scope()]
        self._about = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def step(self, name: str, sql: str) -> Iterator[None]:
        """Announce, time and record the block as one step."""
        if self.settings.on_step:
            self.settings.on_step(name)
        start = time.perf_counter()
        try:
            yield
        finally:
            self.steps.append(Step(name, sql, time.perf_counter() - start, self._about))

    @contextmanager
    def about(self, subject: str) -> Iterator[None]:
        """Say what the block's steps are for. `build --show-sql` prints it above them."""
        outer, self._about = self._about, subject
        try:
            yield
        finally:
            self._about = outer

    @contextmanager
    def scope(self) -> Iterator[Scope]:
        """Free the relations that the block makes when it ends, except those given to `Scope.keep`."""
        scope = Scope()
        self._scopes.append(scope)
        try:
            yield scope
        except BaseException:
            self._scopes.pop()
            with suppress(BiotopeError):  # the failure may have left the engine unable to drop
                self.drop(*reversed(scope.made.values()))
            raise
        self._scopes.pop()
        self._scopes[-1].made.update({name: each for name, each in scope.made.items() if name in scope.kept})
        self.drop(*(each for name, each in reversed(scope.made.items()) if name not in scope.kept))

    @contextmanager
    def lasting(self) -> Iterator[None]:
        """Let the relations that the block makes live as long as the engine, whatever scopes are open."""
        self._scopes.append(self._scopes[0])
        try:
            yield
        finally:
            self._scopes.pop()

    def _made(self, name: str) -> Relation:
        """Register a new relation with the innermost scope."""
        relation = self._scopes[-1].made[name] = Relation(name, lambda: self._column_names(name))
        return relation

    @abstractmethod
    def _column_names(self, name: str) -> list[str]: ...

    @abstractmethod
    def scan(self, name: str, scan: Scan) -> Relation:
        """Read files into a relation with the scan's columns, then `_file` and `_row`, in the order of the files."""

    @abstractmethod
    def table(self, name: str, query: str) -> Relation:
        """Run a query now and keep its rows."""

    @abstractmethod
    def view(self, name: str, query: str) -> Relation:
        """Name a query, which runs wherever the name is used."""

    @abstractmethod
    def store(self, name: str, query: str, path: Path) -> int:
        """Write a query's rows as Parquet, to a file or a folder of parts, and count them.

        The order is kept if the query sorts, or only filters, projects and unnests a scan. That of a UNION ALL is
        not: on one thread, DuckDB writes the last rows of each branch at the end of the file.
        """

    @abstractmethod
    def stored(self, name: str, path: Path) -> Relation:
        """What `store` wrote, with one more column `_n`, which grows with the position and stays below 2**48."""

    @abstractmethod
    def rows(self, name: str, query: str) -> list[tuple[Any, ...]]:
        """A small result, brought to Python: counts and examples, never data."""

    @abstractmethod
    def drop(self, *relations: Relation) -> None:
        """Free relations before their scope ends, as a loop does with the last round's. Prefer a scope."""

    @abstractmethod
    def passes(self, size: int) -> int:
        """Into how many parts to cut work that holds `size` bytes in memory at once."""

    @abstractmethod
    def close(self) -> None: ...

    def row(self, name: str, query: str) -> tuple[Any, ...]:
        """The one row of an aggregate."""
        return self.rows(name, query)[0]
