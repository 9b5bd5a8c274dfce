"""The tables that this user has asked `add` for, kept outside any project.

A manifest may be a stranger's. If `fetch` obeyed it, libpq would offer the user's password to any host that it names,
and the tables of the user's own servers could be copied into the stranger's project.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path


def known_tables_file() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "biotope" / "known_tables.jsonl"


def unknown_tables(url: str, tables: Iterable[str]) -> list[str]:
    path = known_tables_file()
    lines = set(path.read_text("utf-8").splitlines()) if path.is_file() else set()
    return [table for table in tables if json.dumps([url, table]) not in lines]


def remember_tables(url: str, tables: Iterable[str]) -> None:
    new, path = unknown_tables(url, tables), known_tables_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps([url, table]) + "\n" for table in new)
