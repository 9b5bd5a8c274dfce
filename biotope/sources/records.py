"""Turn a record set into a relation: read its files, join its parts and check its types."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, nearest
from biotope.core.project import Project
from biotope.croissant.model import Field, Manifest, RecordSet, Resource, chosen_dialect
from biotope.engine.base import Engine
from biotope.engine.scans import column_names
from biotope.formats.base import Numbering, ReadRequest, aliased
from biotope.formats.dialect import Dialect
from biotope.sources import extract
from biotope.sources.constants import constant_column
from biotope.sources.declared import check_types, declare
from biotope.sources.drift import Drift, column_changes
from biotope.sources.locate import Locator
from biotope.sources.origins import (
    SourcedField,
    at_field,
    inline_file,
    read_inline,
    read_resource,
    resource_files,
    sourced,
)
from biotope.sql.expressions import struct_of
from biotope.sql.joins import lookup_join
from biotope.sql.query import select
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation
from biotope.values.probe import TypeProbe
from biotope.values.shape import Column, Shape

MAX_JOINED = 50  # files and record sets read for one record set

Origin = tuple[str, str]  # the id of a resource or of a record set, or neither for inline data
Links = dict[Origin, list[tuple[SourcedField, SourcedField]]]  # the pairs of fields by which each origin is joined


@dataclass(frozen=True)
class Records:
    """The rows of a record set.

    `relation` has a column for each field, named by `column_names`, then `_file` (an index into `files`) and `_row`.
    """

    relation: Relation
    columns: dict[str, Column]
    files: tuple[str, ...]
    numbering: Numbering
    _warnings: Callable[[], list[Finding]]
    row_number: str = "_row"  # the SQL of `$row`

    @property
    def warnings(self) -> tuple[Finding, ...]:
        """What was odd in the files. Ask late: this waits for their checksums, which are computed in the background."""
        return tuple(dict.fromkeys(self._warnings()))


def record_files(project: Project, manifest: Manifest, record_set: RecordSet) -> list[Path]:
    """The files on disk that the rows depend on. None is read."""
    locator, waiting, seen = Locator(project, manifest), [record_set], {record_set}
    while waiting:
        fields = waiting.pop().fields
        for resource, other in dict.fromkeys(s.origin for _, s in sourced([f for f in fields if not f.unsupported])):
            if resource:
                locator.find_outer(locator.resource(resource))
            elif other and (joined := _by_id(manifest, other)) not in seen:
                seen.add(joined)
                waiting.append(joined)
    return list(dict.fromkeys(file.path for files in locator.outer.values() for file in files if file.path.is_file()))


def open_records(
    engine: Engine,
    project: Project,
    manifest: Manifest,
    record_set: RecordSet,
    name: str,
    fields: Collection[str],
    *,
    typed: Collection[str] | None = None,
    members: Mapping[str, Collection[str]] | None = None,
    limit: int | None = None,
) -> Records:
    """Read `fields` into relations of the caller's scope, whose names begin with `name`.

    Those in `typed`, or all, are checked against their declared types. Only for these is `Shape.value` safe.
    Of a struct that `members` lists, only those members are sure to be read.
    """
    wanted = list(dict.fromkeys(_usable(record_set, field) for field in fields))
    wanted = [_with_members(field, (members or {}).get(field.name, ())) for field in wanted]
    reader = _RecordSetReader(engine, Locator(project, manifest), name, limit)
    part = reader.record_set(record_set, wanted, limit)
    columns = {field.name: declare(column, field) for field, column in zip(wanted, part.columns, strict=True)}
    checked = columns.keys() if typed is None else {_usable(record_set, field).name for field in typed}
    probe = TypeProbe(engine, part.relation)
    to_check = {name: column for name, column in columns.items() if name in checked}
    true, misfits = check_types(probe, to_check, part.files, part.dialect, part.numbering)
    return Records(
        part.relation,
        columns | true,
        part.files,
        part.numbering,
        lambda: [*reader.warnings(), *misfits],
        part.row_number,
    )


def _with_members(field: Field, names: Collection[str]) -> Field:
    """A struct with only some of its members, which spares a format such as VCF from parsing the others."""
    if not names or not field.source or field.shape.kind != "struct":
        return field
    shape = replace(field.shape, members=tuple(member for member in field.shape.members if member[0] in names))
    return replace(field, shape=shape, sub_fields=tuple(sub for sub in field.sub_fields if sub.name in names))


def _by_id(manifest: Manifest, record_set: str) -> RecordSet:
    return next(candidate for candidate in manifest.record_sets if candidate.id == record_set)


def _usable(record_set: RecordSet, name: str) -> Field:
    field = record_set.field(name)
    if not field:
        known = [field.name for field in record_set.fields]
        message = f"'{record_set.name}' has no field '{name}'. {nearest(name, known)}"
        raise BiotopeError(message, record_set.node.place, code="unknown_field", field=name, known=known)
    if field.unsupported:
        message = f"the field '{field.name}' cannot be used: {field.unsupported}."
        raise BiotopeError(message, field.node.place, code="unsupported_field", field=field.name)
    return field


@dataclass(frozen=True)
class _OriginRows:
    """The wanted fields of one origin, or of several once they are joined."""

    relation: Relation
    columns: list[Column]
    files: tuple[str, ...]
    dialect: Dialect
    numbering: Numbering
    row_number: str


class _RecordSetReader:
    """Reads one record set, and those that its fields come from."""

    def __init__(self, engine: Engine, locator: Locator, name: str, limit: int | None) -> None:
        self.engine, self.locator, self.name, self.is_preview = engine, locator, name, limit is not None
        self._counts = Counter[str]()
        self._warnings: list[Finding] = []
        self._drifts: dict[str, Drift] = {}
        self._column_changes: dict[str, str] = {}

    def warnings(self) -> list[Finding]:
        drifted = (drift.warnings(self._column_changes.get(name, "")) for name, drift in self._drifts.items())
        return [*(warning for warnings in drifted for warning in warnings), *self._warnings]

    def _step(self, record_set: RecordSet, suffix: str) -> str:
        """A name for a new step: `genes_fields`, then `genes_fields_part2`."""
        self._counts[suffix] += 1
        if self._counts.total() > 3 * MAX_JOINED:
            message = f"the sources of '{record_set.name}' form a loop, or pass the limit of {MAX_JOINED} joins."
            raise BiotopeError(message, record_set.node.place, code="too_many_joins", limit=MAX_JOINED)
        return f"{self.name}{suffix}" + (f"_part{self._counts[suffix]}" if self._counts[suffix] > 1 else "")

    def record_set(self, record_set: RecordSet, fields: Sequence[Field], limit: int | None) -> _OriginRows:
        """The fields as they are stored, each in a column of its own name."""
        step, leaves = self._step(record_set, "_fields"), list(sourced(fields))
        first, links = _joins(record_set, leaves)
        needed = dict.fromkeys([*leaves, *(end for pairs in links.values() for pair in pairs for end in pair)])
        parts, sources, by_leaf = list[_OriginRows](), list[str](), dict[SourcedField, Column]()
        aliases = ["_main", *(f"_joined{number}" for number in range(1, len(links) + 1))]
        for origin, alias in zip((first, *links), aliases, strict=True):
            own = [leaf for leaf in needed if leaf[1].origin == origin]
            parts.append(part := self._origin(record_set, origin, own, limit if origin == first else None))
            source, columns = _subquery(part, own, alias) if links else (str(part.relation), part.columns)
            sources.append(source)
            by_leaf |= dict(zip(own, columns, strict=True))
        composed = [_composed(field, by_leaf) for field in fields]
        names = [quote(name) for name in column_names(field.name for field in fields)]
        values = [aliased(column.raw, name) for column, name in zip(composed, names, strict=True)]
        relation = parts[0].relation
        if links:
            joins = [
                lookup_join(source, ((_text(by_leaf[a]), _text(by_leaf[b])) for a, b in pairs))
                for source, pairs in zip(sources[1:], links.values(), strict=True)
            ]
            order = ", ".join(f"{alias}._file, {alias}._row" for alias in aliases)
            query = select([*values, "_main._file", "_main._row"], sources[0], joins=joins, order_by=order)
            relation = self.engine.table(step, query)
        elif values != names:
            relation = self.engine.view(step, select([*values, "_file", "_row"], relation))
        columns = [Column(name, column.shape) for name, column in zip(names, composed, strict=True)]
        return replace(parts[0], relation=relation, columns=columns)

    def _origin(
        self, record_set: RecordSet, origin: Origin, fields: Sequence[SourcedField], limit: int | None
    ) -> _OriginRows:
        """The fields from one origin, with their transforms applied."""
        resource, other = origin
        if other:
            joined = _by_id(self.locator.manifest, other)
            names = [
                source.column if joined.field(source.column) else source.column.partition("/")[2]
                for _, source in fields
            ]
            part = self.record_set(joined, [_usable(joined, name) for name in names], limit)
        else:
            part = self._read(record_set, resource, fields, limit)
        columns = []
        for (field, source), column in zip(fields, part.columns, strict=True):
            with at_field(field):
                columns.append(extract.with_sub_fields(extract.transformed(column, source.transforms), field))
        return replace(part, columns=columns)

    def _read(self, record_set: RecordSet, name: str, fields: Sequence[SourcedField], limit: int | None) -> _OriginRows:
        """The fields from the resource called `name` or, if that is empty, from the inline data."""
        engine, project, step = self.engine, self.locator.project, self._step(record_set, "")
        if name:
            resource = self.locator.resource(name)
            self._watch_for_drift(resource)
            is_saved_anew = name in self._drifts and self._drifts[name].resized
            stored = record_set.dialect.over(resource.dialect)
            dialect = chosen_dialect(resource, record_set) if is_saved_anew else stored
            files = resource_files(self.locator, record_set, resource, fields, engine.scratch)
            request = ReadRequest(engine, project, step, files, dialect, limit=limit)
            rows = read_resource(request, record_set, resource, fields)
            described = (s.column for _, s in sourced(record_set.fields) if s.resource == name and s.column)
            self._column_changes[name] = column_changes(list(dict.fromkeys(described)), rows.known)
        else:
            manifest = project.shown(self.locator.manifest.path)
            files = [inline_file(record_set, engine.scratch / f"{step}.inline.jsonl", manifest)]
            rows = read_inline(ReadRequest(engine, project, step, files, limit=limit), record_set, fields)
        self._warnings += rows.warnings
        paths = rows.origins or tuple(file.display_path for file in files)
        columns = [column for _, column in rows.columns]
        return _OriginRows(rows.relation, columns, paths, rows.dialect, rows.numbering, rows.row_number)

    def _watch_for_drift(self, resource: Resource) -> None:
        self.locator.find_outer(resource)
        for outer, files in self.locator.outer.items():
            if outer.id not in self._drifts:
                self._drifts[outer.id] = Drift(outer, files, sizes_only=self.is_preview)


def _subquery(part: _OriginRows, fields: Sequence[SourcedField], alias: str) -> tuple[str, list[Column]]:
    """One side of a join, and its columns as the join sees them."""
    names = [quote(name) for name in column_names(field.name for field, _ in fields)]
    named = list(zip(part.columns, names, strict=True))
    query = select([*(aliased(column.raw, name) for column, name in named), "_file", "_row"], part.relation)
    return f"({query}) AS {alias}", [Column(f"{alias}.{name}", column.shape) for column, name in named]


def _text(column: Column) -> str:
    return column.shape.text(column.raw)


def _composed(field: Field, by_leaf: dict[SourcedField, Column]) -> Column:
    """A field's own column, its constant or, if it is only made of sub-fields, the struct of theirs."""
    if field.source:
        return by_leaf[field, field.source]
    if "value" in field.node.terms:
        return constant_column(field)
    members = {sub.name: _composed(sub, by_leaf) for sub in field.sub_fields}
    shape = Shape("struct", members=tuple((name, member.shape) for name, member in members.items()))
    raw = struct_of((name, member.raw) for name, member in members.items())
    return Column(f"[{raw}]", Shape("list", shape)) if field.shape.item else Column(raw, shape)


def _joins(record_set: RecordSet, wanted: Sequence[SourcedField]) -> tuple[Origin, Links]:
    """The origin that gives the rows, and the pairs of fields by which each other one is joined to those before it.

    All origins are joined, wanted or not, since a join may repeat rows.
    """
    every = list(sourced(record_set.fields))
    if not every:
        message = f"'{record_set.name}' has no field that can be read."
        raise BiotopeError(message, record_set.node.place, code="no_readable_field", record_set=record_set.name)
    origins = list(dict.fromkeys(source.origin for _, source in every))
    pairs = [
        ((field, source), (replace(field, shape=Shape("text"), sub_fields=()), target))
        for field, source in every
        if (target := field.references) and target.origin in origins and target.origin != source.origin
    ]
    targets = {target.origin for _, (_, target) in pairs}
    first = min(origins, key=lambda origin: (origin in targets, bool(origin[1])))
    links: Links = {}
    for _ in origins:
        for origin in (origin for origin in origins if origin != first and origin not in links):
            ends = [{origin, joined} for joined in (first, *links)]
            if linking := [pair for pair in pairs if {source.origin for _, source in pair} in ends]:
                links[origin] = linking
                if len({target for _, (_, target) in linking}) < len(linking):
                    names = [field.name for (field, _), _ in linking]
                    message = f"{' and '.join(map(repr, names))} refer to one field, so the join is ambiguous."
                    raise BiotopeError(message, record_set.node.place, code="ambiguous_join", fields=names)
    for field, source in wanted:
        if source.origin != first and source.origin not in links:
            message = (
                f"'{field.name}' comes from '{''.join(source.origin)}', but no field `references` that to join it."
            )
            raise BiotopeError(message, field.node.place, code="missing_join", field=field.name)
    return first, links
