"""The names that a slot can use: the fields of its row, their members, and its exploded axes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from biotope.core.errors import BiotopeError, nearest
from biotope.values.shape import Column, Shape, fold, member_of

ROW_NUMBER = "$row"
UNKNOWN = Column("NULL", Shape("unknown"))


class RowFields:
    """Looks names up, and notes which fields were used, so that only those are read."""

    def __init__(self, record_set: str, columns: Mapping[str, Column], unsupported: Mapping[str, str]) -> None:
        self._record_set, self._columns, self._unsupported = record_set, columns, unsupported
        self._folded = {fold(name): name for name in reversed(list(columns))}
        self._axes: dict[str, tuple[Column, str | None]] = {ROW_NUMBER: (Column("_row", Shape("integer")), None)}
        self.used: dict[str, None] = {}
        self.typed: dict[str, None] = {}  # fields whose declared type matters, not only their text

    def add_axis(self, name: str, column: Column, exploded: str | None) -> None:
        self._axes[f"${name}"] = column, exploded and self._start(exploded.split("."))[1]

    def find(self, path: Sequence[str], *, typed: bool) -> Column:
        """The field at a dotted path. A field whose own name holds the dots comes before a member."""
        column, field, steps = self._start(path)
        if field is not None:
            if reason := self._unsupported.get(field):
                raise BiotopeError(f"the field '{field}' cannot be used: {reason}")
            self.used[field] = None
            self.typed.update({field: None} if typed else {})
        for index, step in enumerate(steps):
            column = _member(column, step, ".".join(path[: len(path) - len(steps) + index]))
        return column

    def _start(self, path: Sequence[str]) -> tuple[Column, str | None, Sequence[str]]:
        if path[0] in self._axes:
            return *self._axes[path[0]], path[1:]
        for length in range(len(path), 0, -1):
            name = ".".join(path[:length])
            field = name if name in self._columns else self._folded.get(fold(name))
            if field is not None:
                return self._columns[field], field, path[length:]
        name = ".".join(path)
        if f"${path[0]}" in self._axes:
            raise BiotopeError(f"'{self._record_set}' has no field '{name}'. Did you mean '${name}'?")
        if not name.startswith("$"):
            hint = nearest(name, self._columns)
            hint += "" if "mean" in hint else " If the file has it, describe it again with `biotope add --rebake`."
            raise BiotopeError(f"'{self._record_set}' has no field '{name}'. {hint}")
        if axes := [axis for axis in self._axes if axis != ROW_NUMBER]:
            raise BiotopeError(f"the scan has no axis '{path[0]}'. {nearest(path[0], axes)}")
        raise BiotopeError(f"'{path[0]}' is an exploded item, but this slot has no `scan: {{explode: FIELD}}`.")


def _member(column: Column, name: str, of: str) -> Column:
    shape = column.shape
    if shape.kind == "unknown":
        return UNKNOWN
    if shape.kind == "list":
        raise BiotopeError(f"'{of}' is a list. Use `scan: {{explode: {of}}}`, then $item.{name}.")
    if shape.kind != "struct":
        raise BiotopeError(f"'{of}' is {shape.kind}, so it has no member '{name}'.")
    if found := shape.member(name):
        return Column(member_of(column.raw, found[0]), found[1])
    raise BiotopeError(f"'{of}' has no member '{name}'. {nearest(name, dict(shape.members))}")
