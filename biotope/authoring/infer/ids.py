"""The selectors that make ids of fields."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlglot.dialects.duckdb import DuckDB

from biotope.authoring.infer.draft import Selector
from biotope.sources.structure.overlaps import WITH_COLON, WITH_UNDERSCORE
from biotope.sql.quoting import literal, quote

_KEYWORDS = {*DuckDB.tokenizer_class.KEYWORDS, *DuckDB.parser_class.NO_PAREN_FUNCTION_PARSERS}
_SWAPS = {WITH_COLON: "replace({}, '_', ':')", WITH_UNDERSCORE: "replace({}, ':', '_')"}


@dataclass(frozen=True)
class Pick:
    """A value of a row, as an expression. `field` is its shorter form, if it has one."""

    expr: str
    field: str = ""

    @property
    def selector(self) -> Selector:
        return {"field": self.field} if self.field else {"expr": self.expr}

    def without(self, nulls: Iterable[str], *, is_number: bool = False) -> Pick:
        """The value, or null for each of these texts."""
        pick = self
        for text in nulls:
            pick = Pick(f"nullif({pick.expr}, {text if is_number else literal(text)})")
        return pick


ITEM = Pick("$item", "$item")
ROW = Pick("$row", "$row")


def field_pick(*path: str) -> Pick:
    """A field, or a member of one. Its name is quoted only where SQL needs that."""
    parts = (
        name if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name.upper() not in _KEYWORDS else quote(name)
        for name in path
    )
    return Pick(".".join(parts), ".".join(path))


@dataclass(frozen=True)
class IdScheme:
    """How values become the ids of an entity: by the `spellings` of `Overlap`, in order."""

    entity: str
    spellings: Sequence[str] = ()

    def after(self, spelling: str) -> IdScheme:
        """The scheme for values that take one more step first."""
        if {spelling, *self.spellings[:1]} == _SWAPS.keys():  # each undoes the other
            return replace(self, spellings=self.spellings[1:])
        return replace(self, spellings=(spelling, *self.spellings))

    def id(self, pick: Pick) -> Selector:
        prefix = ""
        for spelling in self.spellings:
            if spelling in _SWAPS:
                pick = Pick(_SWAPS[spelling].format(f"{literal(prefix)} || {pick.expr}" if prefix else pick.expr))
            prefix = "" if spelling in _SWAPS else spelling + prefix
        if not prefix:
            return pick.selector
        name = prefix.rstrip(":") if prefix.endswith(":") else prefix[:-1]
        separator = {} if prefix == f"{name}:" else {"separator": prefix.removeprefix(name)}
        return pick.selector | {"transform": "as_curie", "args": {"prefix": name, **separator}}

    def end(self, pick: Pick) -> Selector:
        return {"entity": self.entity, **self.id(pick)}
