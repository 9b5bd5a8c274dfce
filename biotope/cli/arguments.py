"""Find the dataset, the mappings or the graph that an argument names."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import biotope
from biotope.core.errors import BiotopeError, Finding, UsageError, nearest
from biotope.core.project import HIDDEN, Project


def check_one_output(out: Path | None, printed: bool) -> None:
    if out and printed:
        raise UsageError(
            "give --out or print the result, not both.", code="conflicting_flags", flags=["--out", "--stdout"]
        )


def listed(values: Sequence[str] | None) -> list[str]:
    """The names that a repeatable flag gave, each of which may be a list with commas."""
    return [name.strip() for names in values or () for name in names.split(",")]


def _with_named(project: Project, paths: Sequence[Path]) -> Project:
    """Let the project read the outside files that the user named. Files that those name still need --allow-outside."""
    named = (path.resolve() for path in paths if not path.is_relative_to(project.root))
    return replace(project, allowed=(*project.allowed, *named))


def find_dataset(argument: str, allow_outside: list[Path] | None, *, anywhere: bool = False) -> tuple[Project, Path]:
    """The project and the manifest that an argument names.

    With `anywhere`, the manifest needs no project around it, and the data in its folder may be read.
    """
    from biotope.croissant.manifest import find_manifest

    try:
        project = Project.find(".", allow_outside or ())
    except BiotopeError:
        if not anywhere:
            raise
        allowed = (Path(argument).resolve().parent, *(path.resolve() for path in allow_outside or ()))
        project = Project(Path.cwd().resolve(), allowed)
    path = find_manifest(project, argument)
    return _with_named(project, [path]), path


def find_mappings(names: Sequence[str], allow_outside: list[Path] | None) -> tuple[Project, list[Path]]:
    """The project and its mappings of these names or paths."""
    project = Project.find(".", allow_outside or ())
    files = project.mapping_files()
    known = {name: path for path in reversed(files) for name in (path.name, path.stem.removesuffix(".mapping"))}
    paths = []
    for name in names:
        given = (Path(os.path.abspath(folder / name)) for folder in (Path(), project.root))  # noqa: PTH100
        if not (path := next(filter(Path.is_file, given), known.get(name))):
            shown = [project.shown(file) for file in files]
            message = f"there is no mapping {name}. {nearest(name, shown)}"
            raise UsageError(message, code="unknown_mapping", mapping=name, known=shown)
        paths.append(next((own for own in files if own.is_file() and own.samefile(path)), path))
    return _with_named(project, paths), list(dict.fromkeys(paths))


@contextmanager
def open_graph(
    build_dir: Path | None, memory_limit: str | None = None
) -> Iterator[tuple[biotope.Graph, list[Finding]]]:
    """Yield the graph in `build_dir`, or else the project's, with a warning if the project has changed since."""
    from biotope.engine.base import Settings
    from biotope.graph.graph import GRAPH, reader_of
    from biotope.model.catalog import CATALOG
    from biotope.pipeline.staleness import staleness

    if build_dir and not (build_dir / GRAPH / CATALOG).is_file():
        message = f"there is no graph in {build_dir}. Run `biotope build --out {build_dir}` first."
        raise BiotopeError(message, code="no_graph", build_dir=str(build_dir))
    with biotope.Graph(build_dir or ".") as graph:
        reader_of(graph).settings = Settings(memory_limit=memory_limit)
        in_project = not build_dir and (graph.build_dir.parent / HIDDEN).is_dir()
        warnings = staleness(Project(graph.build_dir.parent), graph.build_dir) if in_project else []
        try:
            yield graph, warnings
        except BiotopeError as error:  # that the graph is old may be why an id or a label is unknown
            error.findings += warnings
            raise


def read_list(file: Path, argument: str) -> str:
    """The text of a list of names, in whatever encoding. It is copied first, since a pipe can be read only once."""
    from biotope.formats.file import DataFile

    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        message = f"{file} is a workbook. Save the sheet as CSV."
        raise UsageError(message, code="invalid_argument", argument=argument)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "list")
        copy.write_bytes(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
        return DataFile(copy, str(file)).read_text()
