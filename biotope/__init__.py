"""Join published datasets into one knowledge graph.

The public API is the names in ``__all__`` and, for plug-ins, those of ``biotope.formats``: ``Format``, ``ArrowFormat``,
``TableSpec`` and ``DataFile``. They load on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biotope.authoring.add import add
    from biotope.core.errors import BiotopeError
    from biotope.export.target import Target
    from biotope.graph.graph import Graph
    from biotope.pipeline.build import build
    from biotope.pipeline.check import check
    from biotope.release.diff import diff

__version__ = "1.1.0"
__all__ = ["BiotopeError", "Graph", "Target", "__version__", "add", "build", "check", "diff"]

_HOMES = {
    "BiotopeError": "biotope.core.errors",
    "Graph": "biotope.graph.graph",
    "Target": "biotope.export.target",
    "add": "biotope.authoring.add",
    "build": "biotope.pipeline.build",
    "check": "biotope.pipeline.check",
    "diff": "biotope.release.diff",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'biotope' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
