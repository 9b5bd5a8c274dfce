"""The queries that a project keeps in `queries/*.sql`.

The comments that open a file describe it. Among them, `-- $name: text` describes a parameter, and `-- $name = value`
gives its default.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place, UsageError, nearest
from biotope.core.project import Project
from biotope.engine.duckdb import DuckDB
from biotope.formats.file import DataFile
from biotope.graph.graph import Graph
from biotope.graph.parameters import parameter_names

FOLDER = "queries"
_PARAMETER_LINE = re.compile(r"\$(\w+)\s*([:=])\s*(.*)")


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    default: str | None


@dataclass(frozen=True)
class SavedQuery:
    name: str
    file: str
    description: str
    sql: str
    parameters: list[Parameter]

    @property
    def defaults(self) -> dict[str, str]:
        return {each.name: each.default for each in self.parameters if each.default is not None}

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this file in the block's errors."""
        try:
            yield
        except BiotopeError as error:
            error.findings = [replace(finding, place=Place(self.file)) for finding in error.findings]
            raise


def project_of(graph: Graph) -> Project | None:
    """The project whose queries go with a graph: the one that holds its build folder, or else the working folder."""
    for folder in (graph.build_dir.parent, Path()):
        with suppress(BiotopeError):
            return Project.find(folder)
    return None


def saved_queries(project: Project | None, findings: Findings) -> list[SavedQuery]:
    """All that can be read, by name. The faults of the others go to `findings`."""
    queries = []
    for path in _files(project):
        with findings.catching():
            queries += [_read(project, path)] if project else []
    return queries


def saved_query(project: Project | None, argument: str) -> SavedQuery | None:
    """The query that an argument names, as `name`, `name.sql` or `queries/name.sql`. None if the argument is SQL."""
    by_name = {path.stem: path for path in _files(project)}
    name = re.sub(rf"^(.*/)?{FOLDER}/|\.sql$", "", argument, flags=re.IGNORECASE)
    if project and name in by_name:
        return _read(project, by_name[name])
    if re.fullmatch(r"[\w./-]+", argument):
        message = f"'{argument}' is neither SQL nor a query in {FOLDER}/. {nearest(name, by_name)}"
        raise BiotopeError(message, code="unknown_query", query=argument, known=list(by_name))
    return None


def _files(project: Project | None) -> list[Path]:
    paths = sorted((project.root / FOLDER).glob("[!.]*")) if project else []
    return [path for path in paths if path.suffix.lower() == ".sql" and path.is_file()]


def _read(project: Project, path: Path) -> SavedQuery:
    file = project.shown(path)
    sql = DataFile(project.permit(path), file).read_text()
    with DuckDB(Path(tempfile.gettempdir())) as engine:
        names = parameter_names(engine, sql)
    description, notes = [], {}
    for number, line in enumerate(takewhile(lambda line: line.strip()[:2] in ("--", ""), sql.splitlines()), 1):
        comment = line.strip().lstrip("-").strip()
        if not (match := _PARAMETER_LINE.fullmatch(comment)):
            description.append(comment)
            continue
        name, mark, text = match[1].lower(), match[2], match[3]
        if names and name not in names:
            message = f"the query has no parameter ${name}. {nearest(name, names)}"
            raise UsageError(message, Place(file, number), code="unknown_parameter", parameter=name, known=names)
        notes[name, mark] = re.sub(r"""^(['"])(.*)\1$""", r"\2", text)
    parameters = [Parameter(name, notes.get((name, ":"), ""), notes.get((name, "="))) for name in names]
    return SavedQuery(path.stem, file, " ".join(filter(None, description)), sql, parameters)
