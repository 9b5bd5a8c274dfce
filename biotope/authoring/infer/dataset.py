"""Open a dataset's record sets as tables to measure, with the keys and references that its manifest declares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from biotope.authoring.infer.ids import ITEM, Pick, field_pick
from biotope.authoring.inspect import mapping_name
from biotope.core.errors import Findings
from biotope.core.project import Project
from biotope.croissant.model import Manifest, RecordSet, Source
from biotope.engine.base import Engine
from biotope.sources.records import Records, open_records
from biotope.sources.structure.tables import Table, TableColumn
from biotope.sql.expressions import each, member_of
from biotope.values.shape import Column

_NESTED = ("list", "struct")


@dataclass(frozen=True)
class Access:
    """How a mapping reaches a column: by `pick` and, if that is a list, by `item` once it is exploded."""

    pick: Pick
    item: Pick = ITEM
    is_member: bool = False

    @property
    def can_be_property(self) -> bool:
        return self.item is ITEM


@dataclass
class OpenRecordSet:
    """`name` is what a mapping calls it. `nested` are the fields that no property can hold."""

    name: str
    record_set: RecordSet
    format_name: str
    file: str  # the id of its resource
    records: Records
    table: Table
    access: dict[TableColumn, Access] = field(default_factory=dict)
    nested: list[Pick] = field(default_factory=list)

    def column(self, name: str) -> TableColumn | None:
        return next((column for column in self.table.columns if column.name == name), None)

    def text(self, name: str) -> str:
        """The SQL of a column's text, which is null if there is no such column."""
        column = self.column(name)
        return column.text if column else "CAST(NULL AS VARCHAR)"


def open_dataset(engine: Engine, project: Project, manifest: Manifest, findings: Findings) -> list[OpenRecordSet]:
    """Every record set that can be read. Each of the others gives a warning."""
    opened: list[OpenRecordSet] = []
    for number, record_set in enumerate(manifest.record_sets):
        faults, name = Findings(), mapping_name(manifest, record_set)
        usable = [declared for declared in record_set.fields if not declared.unsupported]
        resource = next((each.source.resource for each in usable if each.source), "")
        with faults.catching(record_set.node.place):
            records = open_records(engine, project, manifest, record_set, f"set_{number}", [f.name for f in usable])
            format_name = manifest.resources[resource].format_name if resource in manifest.resources else ""
            table = Table(record_set.name, records.relation)
            opened.append(OpenRecordSet(name, record_set, format_name, resource, records, table))
            for field_name, column in records.columns.items():
                _add_columns(opened[-1], column, (field_name,))
        findings.extend(
            replace(fault, severity="warning", message=f"'{name}' is left out: {fault.message}")
            for fault in faults.errors[:1]
        )
    for each_set in opened:
        _declare(each_set, opened)
    return opened


def _add_columns(opened: OpenRecordSet, column: Column, path: tuple[str, ...]) -> None:
    """Add a scalar or a list as one column, and a struct as one for each member."""
    shape, item, pick, table = column.shape, column.shape.item, field_pick(*path), opened.table
    if shape.kind == "struct":
        for name, member in shape.members:
            if "." not in name:
                _add_columns(opened, Column(member_of(column.raw, name), member), (*path, name))
    elif not item:
        opened.access[table.add(pick.field, shape.text(column.raw), shape.kind)] = Access(pick, ITEM, len(path) > 1)
    elif item.kind not in _NESTED:
        added = table.add(pick.field, each(column.raw, item.text), item.kind, is_list=True)
        opened.access[added] = Access(pick, ITEM, len(path) > 1)
    else:
        opened.nested.append(pick)
        for name, member in item.members:
            if member.kind not in _NESTED and "." not in name:
                texts = each(each(column.raw, partial(member_of, name=name)), member.text)
                added = table.add(f"{pick.field}.{name}", texts, member.kind, is_list=True)
                opened.access[added] = Access(pick, Pick(f"$item.{field_pick(name).expr}", f"$item.{name}"), True)


def _declare(opened: OpenRecordSet, dataset: Sequence[OpenRecordSet]) -> None:
    record_set = opened.record_set
    fields = [record_set.field(name) for name in record_set.node.texts("key")]
    key = [opened.column(declared.name) if declared else None for declared in fields]
    if all(key):
        opened.table.declared_key = tuple(filter(None, key))
    for declared in record_set.fields:
        if declared.references and (column := opened.column(declared.name)):
            targets = (each for each in _columns_at(declared.references, dataset) if each is not column)
            column.declared_target = next(targets, None)


def _columns_at(target: Source, dataset: Sequence[OpenRecordSet]) -> Iterator[TableColumn]:
    """The columns that `references` names: as a field, or as a column of a file."""
    for opened in dataset:
        if opened.record_set.id == target.record_set:
            named = [opened.record_set.field(name) for name in (target.column, target.column.partition("/")[2])]
        else:
            named = [each for each in opened.record_set.fields if target.resource and each.source == target]
        yield from filter(None, (opened.column(declared.name) for declared in named if declared))
