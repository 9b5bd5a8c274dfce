"""What both loaders need to reach the files and the database that a user names."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Place
from biotope.core.project import Project
from biotope.engine.base import EngineError


def allowing(project: Project, named: Iterable[Path]) -> Project:
    """The project, with access to the paths outside it that the user typed. A link that leads out is still refused."""
    outside = [path.resolve() for path in named if Path(project.shown(path)).is_absolute()]
    return replace(project, allowed=(*project.allowed, *outside))


def failure_text(error: BiotopeError) -> str:
    """What went wrong: in the database's own words if the data is to blame, as with a broken constraint."""
    return (
        error.cause if isinstance(error, EngineError) and error.of_data and error.code == "step_failed" else str(error)
    )


def cannot_open(error: EngineError, shown: str) -> BiotopeError:
    """The error for a DuckDB file that could not be attached."""
    message = f"cannot open the database: {failure_text(error)}"
    if error.code == "step_failed":
        return BiotopeError(message, Place(shown), code="unreadable_database", database=shown)
    return BiotopeError(message, Place(shown), code=error.code, database=shown)
