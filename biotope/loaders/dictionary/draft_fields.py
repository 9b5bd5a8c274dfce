"""Draft the fields of a dictionary from measured tables, such that a load of those tables finds no fault."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from biotope.core.errors import Findings, Place
from biotope.formats.dialect import Dialect
from biotope.formats.inference import infer
from biotope.loaders.dictionary.cells import KINDS, cleaned, items
from biotope.loaders.dictionary.data_files import EntityText
from biotope.loaders.dictionary.model import Entity, EntityField, FieldType, Reference
from biotope.loaders.dictionary.notations import NotationChooser
from biotope.loaders.dictionary.request import LoadRequest
from biotope.sources.structure.keys import Structure, is_own_id
from biotope.sources.structure.tables import Table, TableColumn
from biotope.sql.expressions import count_where
from biotope.values.policies import LOAD
from biotope.values.probe import TypeProbe

_DAY_OR_MONTH = "could have the day or the month first. Pass --date-order dmy or mdy"
_FIELD_TYPES = {kind: field_type for field_type, kind in KINDS.items()}


@dataclass
class DraftedField:
    field: EntityField
    evidence: list[str]

    def change(self, why: str = "", **changes: Any) -> None:
        self.field = replace(self.field, **changes)
        self.evidence += [why] if why else []


Fields = Mapping[TableColumn, DraftedField]


def text_of(column: TableColumn, fields: Fields) -> str:
    """The SQL of a column's text as a load sees it: trimmed, and null for the field's null texts."""
    return Dialect(null_values=fields[column].field.null_values).without_nulls(column.text)


def draft_nulls_and_lists(probe: TypeProbe, table: Table, fields: Fields) -> None:
    """Give fields their null texts, and mark as multi-select those with lists between bars and no empty item."""
    for column in table.columns:
        drafted = fields[column]
        if column.nulls:
            drafted.change(f"null for {column.null_evidence}", null_values=tuple(column.nulls))
        drafted.evidence += [f"{text!r} may mean null" for text in column.doubtful_nulls]
        drafted.evidence += [column.list_evidence] if column.list_evidence else []
    lists = [column for column in table.columns if column.separator == "|"]
    gaps = (f"len(list_filter({items(text_of(column, fields))}, lambda item: item IS NULL)) > 0" for column in lists)
    for column, count in zip(lists, probe.aggregate(list(map(count_where, gaps))), strict=True):
        fields[column].change("but some items are empty" if count else "", multi_select=not count)


def draft_keys(structure: Structure, fields: Fields, findings: Findings) -> None:
    """Mark keys and references. The main entity is the one that most others refer to."""
    tables = structure.measured.tables
    referring = {table: set[Table]() for table in tables}
    for column, (reference, *_) in ((column, own) for column, own in structure.references.items() if own):
        target, overlap = reference.target, reference.overlap
        if reference.doubt or column.has_several or overlap.share < 1 or target is not target.table.key:
            fields[column].evidence.append(f"may refer to another entity: {reference.evidence}")
            continue
        link, nulls = Reference(target.table.name, fields[target].field.name), (*column.nulls, *overlap.nulls)
        fields[column].evidence.clear()
        fields[column].change(reference.evidence, reference=link, null_values=nulls)
        referring[target.table].add(column.table)
    keys = {table.key: table.key_evidence for table in tables if table.key}
    if not keys and (unique := next((column for column in structure.measured.columns if column.is_unique), None)):
        keys = {unique: "the first column in which no value is empty or repeats"}
    if not keys:
        message = "no file has a column that is filled and unique, and a load needs one. Add an id to the main table."
        findings.warn(message, code="no_global_key")
        return
    main = max(keys, key=lambda key: (len(referring[key.table]), is_own_id(key), key.table.rows))
    for key, evidence in keys.items():
        fields[key].change(evidence, key="global" if key is main else "local")


def draft_types(
    probe: TypeProbe, table: Table, fields: Fields, request: LoadRequest, source: EntityText, findings: Findings
) -> None:
    """Give each field the type that `add` would, if the load can read all its values so."""
    columns = [column for column in table.columns if not fields[column].field.multi_select]
    dialect = Dialect(decimal=request.decimal, date_order=request.date_order)
    guesses = infer(probe, [text_of(column, fields) for column in columns], dialect, [each.name for each in columns])
    for column, guess in zip(columns, guesses, strict=True):
        remark = _DAY_OR_MONTH if guess.ambiguous else guess.doubt
        doubt = f"{guess.example.text!r:.60} {remark}".rstrip(".") if guess.example else ""
        fields[column].change(doubt, type=_FIELD_TYPES.get(guess.shape.kind, "string"))
        if guess.ambiguous:
            message = f"'{column.name}' is drafted as a string: {doubt}."
            findings.warn(message, Place(source.shown), code="ambiguous_date_order", field=column.name)
    cells = {fields[column].field.name: text_of(column, fields) for column in columns}
    while unread := _unreadable(probe, columns, fields, request, replace(source, cells=cells)):
        for column in unread:
            fields[column].change(f"a load would not read it as {fields[column].field.type}", type="string")


def match_reference_types(structure: Structure, fields: Fields) -> None:
    """Give each reference the type of its key. Keys that are numbers in a local notation are left as strings."""
    targets = {
        column: reference.target
        for column in structure.references
        if fields[column].field.reference and (reference := structure.sure(column))
    }
    for column, target in targets.items():
        passed = {column}
        while target in targets and target not in passed:
            passed.add(target)
            target = targets[target]
        kind: FieldType = "integer" if fields[target].field.type == "integer" and target.is_digits else "string"
        for each in (*passed, target):
            fields[each].change(type=kind)


def _unreadable(
    probe: TypeProbe, columns: Sequence[TableColumn], fields: Fields, request: LoadRequest, source: EntityText
) -> list[TableColumn]:
    """The columns with values that a load cannot read, in the notations that it would choose."""
    typed = {column: fields[column].field for column in columns if fields[column].field.type != "string"}
    chooser = NotationChooser(probe, request, Entity("", tuple(typed.values())), source, Findings())
    notations = chooser.given()

    def unfit() -> list[TableColumn]:
        texts = {each: cleaned(source.cells[each.name]) for each in typed.values()}
        tests = (
            f"{text} IS NOT NULL AND NOT {LOAD.fits(KINDS[each.type], text, notations.get(each.name, ()))}"
            for each, text in texts.items()
        )
        counts = probe.aggregate(list(map(count_where, tests)))
        return [column for column, count in zip(typed, counts, strict=True) if count]

    if not (at_first := unfit()):
        return []
    notations |= chooser.detected([typed[column] for column in at_first])
    return unfit()
