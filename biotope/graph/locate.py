"""Find the stored graph that a user names, such as a baseline."""

from __future__ import annotations

from pathlib import Path

from biotope.core.errors import BiotopeError
from biotope.graph.graph import BUILD, GRAPH
from biotope.model.catalog import CATALOG


def find_stored_graph(path: Path) -> Path:
    """The graph's folder, given that folder itself, a build folder, or a project's root.

    No folder above `path` is tried: a mistyped baseline must not become the project's own build.
    """
    for folder in (path / GRAPH, path, path / BUILD / GRAPH):
        if (folder / CATALOG).is_file():
            return folder.resolve()
    cause = f"there is no graph in {path}" if path.exists() else f"{path} does not exist"
    message = f"{cause}. Name a folder that `biotope build` wrote, or a copy of one."
    raise BiotopeError(message, code="no_graph", build_dir=str(path))
