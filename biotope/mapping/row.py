"""The names that a slot can use: the fields of its row, their members, and the items of its axes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from biotope.core.errors import BiotopeError, nearest
from biotope.croissant.manifest import RecordSet
from biotope.sql.expressions import member_of
from biotope.sql.quoting import quote
from biotope.values.shape import Column, Shape, name_key

ROW_NUMBER = "$row"
UNKNOWN = Column("NULL", Shape("unknown"))


class RowFields:
    """Finds the SQL for a name, and notes which fields were used, so that only those are read.

    `unsupported` gives, for each field that cannot be read, the reason. `row_number` is the SQL of `$row`.
    """

    def __init__(
        self, record_set: str, columns: Mapping[str, Column], unsupported: Mapping[str, str], row_number: str = "_row"
    ) -> None:
        self._record_set, self._columns, self._unsupported = record_set, columns, unsupported
        self._folded = {name_key(name): name for name in reversed(list(columns))}
        # Each axis has the column of its item, and the field that its list lies in.
        self._axes: dict[str, tuple[Column, str | None]] = {ROW_NUMBER: (Column(row_number, Shape("integer")), None)}
        self.used: dict[str, None] = {}  # an ordered set
        self.typed: dict[str, None] = {}  # those of them whose declared type matters, not only their text
        self._members: dict[str, set[str]] = {}  # of each used field; "" stands for the field as a whole

    def used_members(self) -> list[tuple[str, str]]:
        """Each field and member that was used, for the structs that were not also used as a whole."""
        return [(field, name) for field, names in self._members.items() if "" not in names for name in sorted(names)]

    def unused(self) -> dict[str, Shape]:
        """The readable fields that nothing has asked for yet."""
        taken = self.used.keys() | self._unsupported.keys()
        return {name: column.shape for name, column in self._columns.items() if name not in taken}

    def add_axis(self, name: str, item: Column, exploded: str | None) -> None:
        """Make `$name` known. `exploded` is the path of its list, as the mapping writes it."""
        self._axes[f"${name}"] = item, exploded and self._start(exploded.split("."))[1]

    def find(self, path: Sequence[str], *, typed: bool) -> Column:
        """The field at a dotted path. A field whose own name holds the dots comes before a member."""
        column, field, members = self._start(path)
        if field is not None:
            if reason := self._unsupported.get(field):
                raise BiotopeError(
                    f"the field '{field}' cannot be used: {reason}",
                    code="unsupported_field",
                    field=field,
                    reason=reason,
                )
            self.used[field] = None
            if typed:
                self.typed[field] = None
            if path[0] not in self._axes:
                first = column.shape.member(members[0]) if members else None
                self._members.setdefault(field, set()).add(first[0] if first else "")
        for index, member in enumerate(members):
            column = _member(column, member, ".".join(path[: len(path) - len(members) + index]))
        return column

    def _start(self, path: Sequence[str]) -> tuple[Column, str | None, Sequence[str]]:
        """The column at which a path starts, the field that this comes from, and the members that follow."""
        if path[0] in self._axes:
            return *self._axes[path[0]], path[1:]
        for length in range(len(path), 0, -1):
            name = ".".join(path[:length])
            field = name if name in self._columns else self._folded.get(name_key(name))
            if field is not None:
                return self._columns[field], field, path[length:]
        raise self._unknown_axis(path[0]) if path[0].startswith("$") else self._unknown_field(path)

    def _unknown_field(self, path: Sequence[str]) -> BiotopeError:
        name = ".".join(path)
        hint = f"Did you mean '${name}'?" if f"${path[0]}" in self._axes else nearest(name, self._columns)
        if "mean" not in hint:
            hint += " If the file has it, describe it again with `biotope add --rebake`."
        return BiotopeError(
            f"'{self._record_set}' has no field '{name}'. {hint}",
            code="unknown_field",
            field=name,
            record_set=self._record_set,
            known=list(self._columns),
        )

    def _unknown_axis(self, name: str) -> BiotopeError:
        if axes := [axis for axis in self._axes if axis != ROW_NUMBER]:
            message = f"the scan has no axis '{name}'. {nearest(name, axes)}"
        else:
            message = f"'{name}' is an exploded item, but this slot has no `scan: {{explode: FIELD}}`."
        return BiotopeError(message, code="unknown_axis", axis=name, known=axes)


def declared_fields(record_set: RecordSet, shapes: Mapping[str, Shape] | None = None) -> RowFields:
    """A record set's fields as its manifest declares them, or with the `shapes` that its transforms give."""
    shapes = shapes or {declared.name: declared.shape for declared in record_set.fields}
    unsupported = {declared.name: declared.unsupported for declared in record_set.fields if declared.unsupported}
    return RowFields(record_set.name, {name: Column(quote(name), shape) for name, shape in shapes.items()}, unsupported)


def _member(column: Column, name: str, owner: str) -> Column:
    """The member `name` of the struct that the mapping calls `owner`."""
    shape = column.shape
    if shape.kind == "unknown":
        return UNKNOWN
    if member := shape.member(name):
        real_name, member_shape = member
        return Column(member_of(column.raw, real_name), member_shape)
    known = [known_name for known_name, _ in shape.members]
    if shape.kind == "list":
        message = f"'{owner}' is a list. Use `scan: {{explode: {owner}}}`, then $item.{name}."
    elif shape.kind != "struct":
        message = f"'{owner}' is {shape.kind}, so it has no member '{name}'."
    else:
        message = f"'{owner}' has no member '{name}'. {nearest(name, known)}"
    raise BiotopeError(message, code="unknown_member", field=owner, member=name, type=shape.kind, known=known)
