"""Turn a record set into a relation: read its files, join its parts and check its types."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, nearest
from biotope.core.project import Project
from biotope.croissant.model import Field, Manifest, RecordSet, chosen_dialect
from biotope.engine.base import Engine
from biotope.formats.delimited.dialect import Dialect
from biotope.sources import extract
from biotope.sources.declared import check_types, declare
from biotope.sources.drift import Drift, column_changes
from biotope.sources.inference import TypeProbe
from biotope.sources.locate import Locator
from biotope.sources.origins import Sourced, about, read_inline, read_resource, sourced
from biotope.formats.base import Reading, aliased
from biotope.sql.expressions import struct_of
from biotope.sql.quoting import quote
from biotope.values.shape import Column, Shape

MAX_JOINED = 50  # files and record sets read for one record set

Origin = tuple[str, str]


@dataclass(frozen=True)
class Records:
    """`relation` has the columns' raw SQL, `_file` (an index into `files`) and `_row`. Drop `steps` when done."""

    relation: str
    columns: dict[str, Column]
    files: tuple[str, ...]
    steps: tuple[str, ...]
    _warnings: Callable[[], list[Finding]]

    @property
    def warnings(self) -> tuple[Finding, ...]:
        """Ask late: this waits for the checksums, which are computed in the background."""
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
    limit: int | None = None,
) -> Records:
    """Read `fields`. Only those in `typed`, or all, are checked against their types, so that `value()` is safe."""
    wanted = list(dict.fromkeys(_usable(record_set, field) for field in fields))
    opener = _Opener(engine, Locator(project, manifest), name, limit)
    part = opener.record_set(record_set, wanted, limit)
    columns = {field.name: declare(column, field) for field, column in zip(wanted, part.columns, strict=True)}
    checked = columns.keys() if typed is None else {_usable(record_set, field).name for field in typed}
    rows = TypeProbe(engine, part.relation)
    true, misfits = check_types(rows, {n: c for n, c in columns.items() if n in checked}, part.files, part.dialect)
    steps = tuple(dict.fromkeys(reversed(opener.steps)))
    return Records(part.relation, columns | true, part.files, steps, lambda: [*opener.warnings(), *misfits])


def _by_id(manifest: Manifest, record_set: str) -> RecordSet:
    return next(candidate for candidate in manifest.record_sets if candidate.id == record_set)


def _usable(record_set: RecordSet, name: str) -> Field:
    field = record_set.field(name)
    if not field:
        known = nearest(name, [field.name for field in record_set.fields])
        raise BiotopeError(f"'{record_set.name}' has no field '{name}'. {known}", record_set.node.place)
    if field.unsupported:
        raise BiotopeError(f"the field '{field.name}' cannot be used: {field.unsupported}.", field.node.place)
    return field


@dataclass(frozen=True)
class _Part:
    relation: str
    columns: list[Column]
    files: tuple[str, ...]
    dialect: Dialect


class _Opener:
    def __init__(self, engine: Engine, locator: Locator, name: str, limit: int | None) -> None:
        self.engine, self.locator, self.name, self.sampling = engine, locator, name, limit is not None
        self.steps: list[str] = []
        self._parts = 0
        self._noted: list[Finding] = []
        self._drifts: dict[str, Drift] = {}
        self._changes: dict[str, str] = {}

    def warnings(self) -> list[Finding]:
        drifted = (drift.warnings(self._changes.get(name, "")) for name, drift in self._drifts.items())
        return [*(warning for warnings in drifted for warning in warnings), *self._noted]

    def _step(self, record_set: RecordSet) -> str:
        self._parts += 1
        if self._parts > 3 * MAX_JOINED:
            message = f"the sources of '{record_set.name}' form a loop, or pass the limit of {MAX_JOINED} joins."
            raise BiotopeError(message, record_set.node.place)
        return f"{self.name}_{self._parts}"

    def record_set(self, record_set: RecordSet, fields: Sequence[Field], limit: int | None) -> _Part:
        """The fields as they are stored, in columns called c0, c1..."""
        step, leaves = self._step(record_set), list(sourced(fields))
        first, links = _joins(record_set, leaves)
        needed = dict.fromkeys([*leaves, *(end for pairs in links.values() for pair in pairs for end in pair)])
        parts, found = list[_Part](), dict[Sourced, Column]()
        for origin in (first, *links):
            own = [pair for pair in needed if pair[1].origin == origin]
            part = self._origin(record_set, origin, own, limit if origin == first else None)
            if links:
                part = self._renamed(part, f"{step}_t{len(parts)}", f"t{len(parts)}_", numbered=origin != first)
            parts.append(part)
            found |= dict(zip(own, part.columns, strict=True))
        columns = [_composed(field, found) for field in fields]
        query = f"SELECT {_aliased(columns, 'c')}_file, _row FROM {quote(parts[0].relation)}"
        for part, pairs in zip(parts[1:], links.values(), strict=True):
            equal = (" = ".join(found[end].shape.text(found[end].raw) for end in pair) for pair in pairs)
            query += f"\nLEFT JOIN {quote(part.relation)} ON {' AND '.join(equal)}"
        if links:
            order = "".join(f", t{index}_file, t{index}_row" for index in range(1, len(parts)))
            self.steps.append(self.engine.table(step, f"{query}\nORDER BY _file, _row{order}"))
        else:
            self.steps.append(self.engine.view(step, query))
        return replace(parts[0], relation=step, columns=_renumbered(columns, "c"))

    def _renamed(self, part: _Part, name: str, prefix: str, *, numbered: bool) -> _Part:
        position = f"_file AS {prefix}file, _row AS {prefix}row" if numbered else "_file, _row"
        query = f"SELECT {_aliased(part.columns, prefix)}{position} FROM {quote(part.relation)}"
        self.steps.append(self.engine.view(name, query))
        return replace(part, relation=name, columns=_renumbered(part.columns, prefix))

    def _origin(self, record_set: RecordSet, origin: Origin, fields: Sequence[Sourced], limit: int | None) -> _Part:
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
            with about(field):
                columns.append(extract.with_sub_fields(extract.transformed(column, source.transforms), field))
        return replace(part, columns=columns)

    def _read(self, record_set: RecordSet, name: str, fields: Sequence[Sourced], limit: int | None) -> _Part:
        reading = Reading(self.engine, self._step(record_set), [], limit=limit, steps=self.steps, warnings=self._noted)
        if name:
            resource = self.locator.resource(name)
            self.locator.find_outer(resource)
            for outer, files in self.locator.outer.items():
                if outer.id not in self._drifts:
                    self._drifts[outer.id] = Drift(outer, files, sizes_only=self.sampling)
            saved_anew = name in self._drifts and self._drifts[name].resized
            stored = record_set.dialect.over(resource.dialect)
            reading.dialect = chosen_dialect(resource, record_set) if saved_anew else stored
            columns = read_resource(reading, self.locator, record_set, resource, fields)
            described = (s.column for _, s in sourced(record_set.fields) if s.resource == name and s.column)
            self._changes[name] = column_changes(list(dict.fromkeys(described)), reading.known)
        else:
            columns = read_inline(reading, record_set, fields, self.locator.project.shown(self.locator.manifest.path))
        return _Part(reading.relation, columns, tuple(file.shown for file in reading.files), reading.dialect)


def _aliased(columns: Sequence[Column], prefix: str) -> str:
    return aliased((column.raw for column in columns), prefix)


def _renumbered(columns: Sequence[Column], prefix: str) -> list[Column]:
    return [Column(f"{prefix}{index}", column.shape) for index, column in enumerate(columns)]


def _composed(field: Field, found: dict[Sourced, Column]) -> Column:
    if field.source:
        return found[field, field.source]
    members = {sub.name: _composed(sub, found) for sub in field.sub_fields}
    shape = Shape("struct", members=tuple((name, member.shape) for name, member in members.items()))
    raw = struct_of((name, member.raw) for name, member in members.items())
    return Column(f"[{raw}]", Shape("list", shape)) if field.shape.item else Column(raw, shape)


def _joins(
    record_set: RecordSet, wanted: Sequence[Sourced]
) -> tuple[Origin, dict[Origin, list[tuple[Sourced, Sourced]]]]:
    """The origin that gives the rows, and the pairs of fields by which each other one is joined to those before it.

    All origins are joined, wanted or not, since a join may repeat rows.
    """
    every = list(sourced(record_set.fields))
    if not every:
        raise BiotopeError(f"'{record_set.name}' has no field that can be read.", record_set.node.place)
    origins = list(dict.fromkeys(source.origin for _, source in every))
    pairs = [
        ((field, source), (replace(field, shape=Shape("text"), sub_fields=()), target))
        for field, source in every
        if (target := field.references) and target.origin in origins and target.origin != source.origin
    ]
    targets = {target.origin for _, (_, target) in pairs}
    first = min(origins, key=lambda origin: (origin in targets, bool(origin[1])))
    links: dict[Origin, list[tuple[Sourced, Sourced]]] = {}
    for _ in origins:
        for origin in (origin for origin in origins if origin != first and origin not in links):
            ends = [{origin, joined} for joined in (first, *links)]
            if linking := [pair for pair in pairs if {source.origin for _, source in pair} in ends]:
                links[origin] = linking
                if len({target for _, (_, target) in linking}) < len(linking):
                    names = " and ".join(f"'{field.name}'" for (field, _), _ in linking)
                    raise BiotopeError(f"{names} refer to one field, so the join is ambiguous.", record_set.node.place)
    for field, source in wanted:
        if source.origin != first and source.origin not in links:
            message = (
                f"'{field.name}' comes from '{''.join(source.origin)}', but no field `references` that to join it."
            )
            raise BiotopeError(message, field.node.place)
    return first, links
