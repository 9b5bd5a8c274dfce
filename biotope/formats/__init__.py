"""File formats: what knows how one kind of file becomes rows.

The names in ``__all__`` are what a plug-in imports (see docs/extending.md). They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biotope.formats.arrow import ArrowFormat
    from biotope.formats.base import Format, TableSpec
    from biotope.formats.file import DataFile

__all__ = ["ArrowFormat", "DataFile", "Format", "TableSpec"]

_HOMES = {"ArrowFormat": "arrow", "DataFile": "file", "Format": "base", "TableSpec": "base"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
