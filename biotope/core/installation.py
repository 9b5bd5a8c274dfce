"""Tell one installation from another, so that none uses what another has cached."""

from __future__ import annotations

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from biotope.core.files import stamp_of
from biotope.core.plugins import plugin_versions


@cache
def installation() -> str:
    """A hash of the state of biotope's own files, and of the versions of DuckDB and the plug-ins."""
    sources = [(path, stamp_of(path)) for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return hashlib.sha256(repr((sources, version("duckdb"), plugin_versions())).encode()).hexdigest()
