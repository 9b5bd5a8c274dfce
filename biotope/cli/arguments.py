"""Find the dataset, the mappings or the graph that an argument names."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import biotope
from biotope.cli.render.findings import say_findings
from biotope.core.errors import BiotopeError, UsageError, nearest
from biotope.core.project import HIDDEN, Project


def check_one_output(out: Path | None, printed: bool) -> None:
    if out and printed:
        raise UsageError("give --out or print the result, not both.")


def _with_named(project: Project, paths: Sequence[Path]) -> Project:
    """A file outside the project that the user names may be read; what it names in turn needs --allow-outside."""
    named = (path.resolve() for path in paths if not path.is_relative_to(project.root))
    return replace(project, allowed=(*project.allowed, *named))


def find_dataset(argument: str, allow_outside: list[Path] | None, *, anywhere: bool = False) -> tuple[Project, Path]:
    """With `anywhere`, a manifest needs no project, and the data in its folder may be read."""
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
    project = Project.find(".", allow_outside or ())
    files = project.mapping_files()
    known = {name: path for path in reversed(files) for name in (path.name, path.stem.removesuffix(".mapping"))}
    paths = []
    for name in names:
        given = (Path(os.path.abspath(folder / name)) for folder in (Path(), project.root))  # noqa: PTH100
        if not (path := next(filter(Path.is_file, given), known.get(name))):
            raise UsageError(f"there is no mapping {name}. {nearest(name, map(project.shown, files))}")
        paths.append(next((own for own in files if own.is_file() and own.samefile(path)), path))
    return _with_named(project, paths), list(dict.fromkeys(paths))


def open_graph(build_dir: Path | None) -> biotope.Graph:
    """A folder that the user names is never passed over for the project around it."""
    from biotope.graph.graph import GRAPH
    from biotope.model.catalog import CATALOG
    from biotope.pipeline.stale import staleness

    if build_dir and not (build_dir / GRAPH / CATALOG).is_file():
        raise BiotopeError(f"there is no graph in {build_dir}. Run `biotope build --out {build_dir}` first.")
    graph = biotope.Graph(build_dir or ".")
    if not build_dir and (graph.build_dir.parent / HIDDEN).is_dir():
        say_findings(staleness(Project(graph.build_dir.parent), graph.build_dir))
    return graph
