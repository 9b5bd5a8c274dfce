"""Check a mapping's lookups against their manifests, and compile their keys and values."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from biotope.core.errors import BiotopeError, Findings
from biotope.croissant.manifest import Manifest, RecordSet
from biotope.engine.duckdb import DuckDB
from biotope.mapping.checks import check_selector
from biotope.mapping.model import ListSelector, LookupSpec
from biotope.mapping.read import KeyPath, Mapping
from biotope.mapping.row import RowFields, declared_fields
from biotope.mapping.selector import SelectorCompiler, constant
from biotope.mapping.steps import Filter, LookUp, Step
from biotope.mapping.transforms import SlotInputs
from biotope.values.shape import TEXT, Column, Shape

_TABLE_KEYS = ("record_set", "key", "value")


@dataclass(frozen=True)
class BoundLookup:
    """A lookup, checked against its manifest. One with `values` has no manifest or record set."""

    mapping: Mapping
    name: str
    shape: Shape  # of its values, which are kept as text
    table: tuple[Manifest, RecordSet] | None = None
    fields: tuple[str, ...] = ()
    typed: tuple[str, ...] = ()
    uses: tuple[BoundLookup, ...] = ()  # the lookups of its keys and value, and theirs
    is_sound: bool = True  # if not, its fault has been reported, and no slot that uses it is bound

    @property
    def spec(self) -> LookupSpec:
        return self.mapping.content.lookups[self.name]

    @property
    def inputs(self) -> SlotInputs:
        return SlotInputs(record_sets=(self.table,) if self.table else ())

    @cached_property
    def lines(self) -> dict[str, int | None]:
        """The line of each of its `values`, which claims give as the row that answered."""
        return {key: self.mapping.place("lookups", self.name, "values", key).line for key in self.spec.values or {}}


@dataclass(frozen=True)
class LookupQuery:
    """What a lookup takes from the rows of its record set. Each key, and the value, is a scalar or a list."""

    steps: tuple[Step, ...]
    keys: tuple[Column, ...]
    value: Column

    @property
    def shape(self) -> Shape:
        return _read_from_text(self.value.shape.item or self.value.shape)


def compile_lookup(compiler: SelectorCompiler, name: str) -> LookupQuery:
    spec, at = compiler.mapping.content.lookups[name], ("lookups", name)
    if spec.where and spec.where.strip():
        with compiler.findings.catching(compiler.mapping.place(*at, "where")):
            compiler.steps.append(Filter("filtered", compiler.condition(spec.where)))
    keys = tuple(compiler.scalars(key, keys, typed=False) for keys, key in _key_selectors(spec, at))
    value = compiler.scalars(spec.value or ListSelector(), (*at, "value"), typed=True)
    return LookupQuery(tuple(compiler.steps), keys, value)


class LookupBinder:
    """Binds the lookups of one mapping, each once. `manifest` is the mapping's own, and `manifest_at` reads another."""

    def __init__(
        self,
        mapping: Mapping,
        manifest: Manifest | None,
        manifest_at: Callable[[str], Manifest],
        checker: DuckDB,
        findings: Findings,
    ) -> None:
        self._mapping, self._manifest, self._manifest_at = mapping, manifest, manifest_at
        self._checker, self._findings = checker, findings
        self._bound: dict[str, BoundLookup] = {}
        self._begun: list[str] = []
        for name in mapping.content.lookups:
            self._shape(name)

    def compiler(self, row: RowFields, findings: Findings) -> SelectorCompiler:
        """A compiler for selectors that may use these lookups."""
        return SelectorCompiler(self._mapping, row, self._checker, findings, self._shape)

    def used_by(self, steps: Iterable[Step]) -> tuple[BoundLookup, ...]:
        """The lookups that these steps need, directly or not."""
        names = (step.lookup for step in steps if isinstance(step, LookUp))
        direct = (self._bound.get(name) or self._faulty(name) for name in names)
        return tuple({each.name: each for lookup in direct for each in (*lookup.uses, lookup)}.values())

    def _shape(self, name: str) -> Shape:
        if name in self._begun:
            circle = self._begun[self._begun.index(name) :]
            raise BiotopeError(
                f"the lookups use each other in a circle: {' -> '.join([*circle, name])}. Remove one `lookup`.",
                code="circular_lookups",
                lookups=circle,
            )
        if name not in self._bound:
            self._begun.append(name)
            faults, bound = Findings(), None
            with faults.catching(self._mapping.place("lookups", name)):
                bound = self._bind(name, faults)
            self._bound[self._begun.pop()] = bound if bound and not faults.errors else self._faulty(name)
            self._findings.extend(faults)
        return self._bound[name].shape

    def _faulty(self, name: str) -> BoundLookup:
        return BoundLookup(self._mapping, name, Shape("unknown"), is_sound=False)

    def _bind(self, name: str, faults: Findings) -> BoundLookup | None:
        mapping, at = self._mapping, ("lookups", name)
        spec = mapping.content.lookups[name]
        if mapping.is_damaged(mapping.place(*at)):
            return None
        _check_keys(spec)
        if spec.values is not None:
            return BoundLookup(mapping, name, _shape_of_values(spec.values.values()))
        for keys, selector in (*_key_selectors(spec, at), ((*at, "value"), spec.value or ListSelector())):
            check_selector(mapping, selector, keys, faults)
        manifest = record_set = None
        with faults.catching(mapping.place(*at, "croissant")):
            manifest = self._manifest_at(spec.croissant) if spec.croissant else self._manifest
        with faults.catching(mapping.place(*at, "record_set")):
            record_set = manifest.record_set(spec.record_set or "") if manifest else None
        if not manifest or not record_set:
            return None
        row = declared_fields(record_set)
        query = compile_lookup(self.compiler(row, faults), name)
        fields, typed, uses = tuple(row.used), tuple(row.typed), self.used_by(query.steps)
        return BoundLookup(mapping, name, query.shape, (manifest, record_set), fields, typed, uses)


def _check_keys(spec: LookupSpec) -> None:
    given = [key for key in ("croissant", "where", *_TABLE_KEYS) if getattr(spec, key)]
    if spec.values is not None and given:
        raise BiotopeError(
            f"a lookup has values or a record set, not both. Remove values, or {' and '.join(given)}.",
            code="invalid_lookup",
            given=given,
        )
    if spec.values is None and (missing := [key for key in _TABLE_KEYS if key not in given]):
        raise BiotopeError(
            f"the lookup lacks {' and '.join(missing)}. Give it record_set, key and value, or `values: {{OLD: NEW}}`.",
            code="missing_key",
            key=missing[0],
        )


def _key_selectors(spec: LookupSpec, at: KeyPath) -> list[tuple[KeyPath, ListSelector]]:
    if isinstance(spec.key, list):
        return [((*at, "key", index), key) for index, key in enumerate(spec.key)]
    return [((*at, "key"), spec.key)] if spec.key else []


def _shape_of_values(values: Iterable[object]) -> Shape:
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    shape = constant(items).shape
    return _read_from_text(shape.item or shape)


def _read_from_text(shape: Shape) -> Shape:
    """The shape of a scalar's text. Values are kept so, since an id needs the text and a property the value."""
    return shape if shape.kind == "unknown" else replace(shape, stored=TEXT)
