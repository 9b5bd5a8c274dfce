"""A table or view that an engine holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from biotope.sql.quoting import quote


class Relation:
    """A table or view with named columns. In an f-string it is its name, ready to follow FROM.

    It lives until the scope in which it was made ends: see `Engine.scope`.
    """

    def __init__(self, name: str, describe: Callable[[], Sequence[str]]) -> None:
        self.name, self._describe = name, describe

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns. The engine is asked on first use, since most steps never need them."""
        return tuple(self._describe())

    def __str__(self) -> str:
        return self.name if re.fullmatch(r"[a-z_][a-z0-9_]*", self.name) else quote(self.name)
