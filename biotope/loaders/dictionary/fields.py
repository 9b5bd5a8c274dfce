"""Read the data dictionary, and the entity dictionary that describes its entities."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from biotope.core.errors import Findings, Place, nearest
from biotope.loaders.dictionary.model import FLAT, SQL_TYPES, Entity, EntityField, Reference
from biotope.loaders.dictionary.names import name_fault
from biotope.loaders.dictionary.sheets import SheetColumns, SheetRow

_ATTRIBUTES = ("concept", "linkout", "longitudinal_axis_type")
DATA_DICTIONARY = SheetColumns(
    "data dictionary",
    ("entity", "name", "type", "primary_key_type"),
    (
        *("coding_name", "is_sparse_coding", "is_multi_select", "referenced_entity_field", "relationship"),
        *("null_values", "folder_path", "title", "description", "units", *_ATTRIBUTES),
    ),
)
ENTITY_DICTIONARY = SheetColumns(
    "entity dictionary",
    ("entity",),
    ("entity_title", "entity_description", "entity_label_singular", "entity_label_plural"),
)
_KEYS: dict[str, Literal["global", "local"]] = {"global": "global", "local": "local"}
_YES_NO = {"yes": True, "no": False, "true": True, "false": False, "y": True, "n": False, "1": True, "0": False}
_ONE_TO_ONE = {"many_to_one": False, "one_to_one": True}

Declared = dict[str, dict[str, tuple[EntityField, SheetRow]]]  # by the names of entity and field, in lower case


def read_entities(
    rows: Sequence[SheetRow], file: str, allow_reserved: bool, findings: Findings
) -> tuple[list[Entity], dict[tuple[str, str], Place]]:
    """The entities of a data dictionary, and where each (entity, field) is declared."""
    declared: Declared = {}
    spellings = Counter(row["entity"] for row in rows).most_common()
    names = {name.lower(): name for name, _ in reversed(spellings)}  # each in its most common letter case
    for row in rows:
        entity = row["entity"].lower()
        if entity not in declared and (fault := name_fault("entity", row["entity"], allow_reserved)):
            findings.error(fault, row.place, code="invalid_name", name=row["entity"])
        if fault := name_fault("field", row["name"], allow_reserved):
            findings.error(fault, row.place, code="invalid_name", name=row["name"])
        field = _field(row, findings)
        first = declared.setdefault(entity, {}).setdefault(field.name.lower(), (field, row))[1]
        if first is not row:
            findings.error(
                f"the field '{row['entity']}:{field.name}' is declared twice, first on line {first.place.line}."
                " Remove or rename one.",
                row.place,
                code="repeated_entry",
                entity=row["entity"],
                field=field.name,
                first_line=first.place.line,
            )
    _check_keys(declared, file, findings)
    entities = []
    places: dict[tuple[str, str], Place] = {}
    for entity, fields in declared.items():
        linked = [replace(f, reference=_reference(f, row, declared, names, findings)) for f, row in fields.values()]
        entities.append(Entity(names[entity], tuple(linked)))
        places |= {(names[entity], field.name): row.place for field, row in fields.values()}
    return entities, places


def _field(row: SheetRow, findings: Findings) -> EntityField:
    kind = row.choice("type", {name: name for name in SQL_TYPES}, findings)
    if not row["type"]:
        findings.error(
            f"the field '{row['name']}' has no type. Give one of {', '.join(SQL_TYPES)}.",
            row.place,
            code="missing_value",
            field=row["name"],
            column="type",
        )
    field = EntityField(
        name=row["name"],
        type=kind or "string",
        key=row.choice("primary_key_type", _KEYS, findings),
        coding=row["coding_name"].removesuffix(FLAT) or None,
        sparse=bool(row.choice("is_sparse_coding", _YES_NO, findings)),
        multi_select=bool(row.choice("is_multi_select", _YES_NO, findings)),
        flat=row["coding_name"].endswith(FLAT),
        null_values=tuple(text.strip() for text in row["null_values"].split("|") if text.strip()),
        title=row["title"],
        description=row["description"],
        units=row["units"],
        folder=tuple(level.strip() for level in row["folder_path"].split(">") if level.strip()),
        attributes={name: text for name, text in row.cells.items() if name in _ATTRIBUTES or name in row.extra},
    )
    if re.search(r";|,(?![0-9])", row["null_values"]) and len(field.null_values) == 1:
        findings.warn(
            f"null_values has the one text '{field.null_values[0]}'. If it means several, separate them with '|'.",
            row.place,
            code="invalid_value",
            column="null_values",
            value=row["null_values"],
        )
    if field.sparse and not field.coding:
        findings.error(
            f"the field '{field.name}' is marked is_sparse_coding, but has no coding_name.",
            row.place,
            code="missing_value",
            field=field.name,
            column="coding_name",
        )
    if field.multi_select and (field.key or row["referenced_entity_field"]):
        findings.error(
            f"the field '{field.name}' is multi-select, but a key or a reference holds one value."
            " Put the list in an entity of its own.",
            row.place,
            code="multi_select_key",
            field=field.name,
        )
    return field


def _check_keys(declared: Declared, file: str, findings: Findings) -> None:
    main = None
    for fields in declared.values():
        keys = [(field, row) for field, row in fields.values() if field.key]
        for field, row in keys[1:]:
            findings.error(
                f"'{field.name}' is a second primary key of '{row['entity']}', after '{keys[0][0].name}'. Keep one.",
                row.place,
                code="second_primary_key",
                entity=row["entity"],
                field=field.name,
            )
        if keys and keys[0][0].key == "global":
            row = keys[0][1]
            if main:
                findings.error(
                    f"'{row['entity']}' has a global key, as '{main}' does, but a dataset has one. Make it local.",
                    row.place,
                    code="second_global_key",
                    entity=row["entity"],
                    first=main,
                )
            main = main or row["entity"]
    marks = {row["primary_key_type"].lower() for fields in declared.values() for _, row in fields.values()}
    if marks <= {"", "local"}:  # any other word may be a misspelt 'global', which is reported already
        findings.error(
            "no field is the global key. Give the main entity's key primary_key_type 'global'.",
            Place(file),
            code="no_global_key",
        )


def _reference(
    field: EntityField, row: SheetRow, declared: Declared, names: Mapping[str, str], findings: Findings
) -> Reference | None:
    one_to_one = row.choice("relationship", _ONE_TO_ONE, findings)
    text = row["referenced_entity_field"]
    if not text:
        if row["relationship"]:
            findings.error(
                f"the field '{field.name}' has a relationship, but no referenced_entity_field.",
                row.place,
                code="missing_value",
                field=field.name,
                column="referenced_entity_field",
            )
        return None
    entity, _, name = (part.strip() for part in text.partition(":"))
    fields = declared.get(entity.lower(), {})
    if not name:
        fault = "must read entity:field."
    elif not fields:
        fault = f"names an unknown entity. {nearest(entity, names.values())}"
    elif name.lower() not in fields:
        fault = f"names an unknown field. {nearest(name, (known.name for known, _ in fields.values()))}"
    else:
        target, its_row = fields[name.lower()]
        if its_row is row and field.key:  # exports mark the main key as a reference to itself
            return None
        if not its_row["primary_key_type"]:
            fault = f"must point at the primary key of '{entity}'."
        elif target.type != field.type and {row["type"].lower(), its_row["type"].lower()} <= set(SQL_TYPES):
            fault = f"has the type {target.type}, but '{field.name}' has the type {field.type}. Make them equal."
        else:
            return Reference(names[entity.lower()], target.name, bool(one_to_one))
    findings.error(
        f"the reference '{text}' {fault}", row.place, code="invalid_reference", field=field.name, reference=text
    )
    return None


def describe_entities(entities: Sequence[Entity], rows: Sequence[SheetRow], findings: Findings) -> list[Entity]:
    """Give the entities their words from the entity dictionary."""
    by_name = {entity.name.lower(): entity for entity in entities}
    seen: dict[str, SheetRow] = {}
    for row in rows:
        name = row["entity"]
        if name.lower() not in by_name:
            hint = nearest(name, (entity.name for entity in entities))
            findings.error(
                f"the entity '{name}' is not in the data dictionary. {hint}",
                row.place,
                code="unknown_entity",
                entity=name,
                known=[entity.name for entity in entities],
            )
        elif (first := seen.setdefault(name.lower(), row)) is not row:
            findings.error(
                f"the entity '{name}' is described twice, first on line {first.place.line}.",
                row.place,
                code="repeated_entry",
                entity=name,
                first_line=first.place.line,
            )
        else:
            by_name[name.lower()] = replace(
                by_name[name.lower()],
                title=row["entity_title"],
                description=row["entity_description"],
                singular=row["entity_label_singular"],
                plural=row["entity_label_plural"],
            )
    return list(by_name.values())
