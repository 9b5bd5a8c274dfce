"""Read the codings file, and tie each coded field to its coding."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from biotope.core.errors import Findings, Place, counted, nearest
from biotope.engine.base import Engine
from biotope.loaders.dictionary import cells
from biotope.loaders.dictionary.model import Code, Coding, DataModel, Entity, EntityField, FieldType
from biotope.loaders.dictionary.sheets import SheetColumns, SheetRow
from biotope.sql.query import constant_rows, select, subquery

CODINGS = SheetColumns("codings file", ("coding_name", "code", "meaning"), ("parent_code", "display_order", "concept"))
STANDARD = ("icd9cm:2015", "icd9pcs:2015", "icd10cm:2024", "icd10pcs:2024")
MAX_DEPTH = 100

Places = Mapping[tuple[str, str], Place]
TypedCodes = dict[tuple[str, FieldType], dict[str, object]]  # for a coding and a type, the value of each code


def read_codings(
    rows: Sequence[SheetRow], earlier: Mapping[str, Coding], findings: Findings
) -> tuple[dict[str, Coding], Places]:
    """The codings of `rows`, added to those that loaded rows use already, and where each (coding, code) is written."""
    codings = {name: dict(coding) for name, coding in earlier.items()}
    places: dict[tuple[str, str], Place] = {}
    for row in rows:
        name, code, order = row["coding_name"], row["code"], re.fullmatch(r"([0-9]{1,9})(\.0)?", row["display_order"])
        if not name or not code:
            findings.error(
                f"the row has no {'code' if name else 'coding_name'}. Fill it in, or remove the row.",
                row.place,
                code="missing_value",
                column="code" if name else "coding_name",
            )
            continue
        if row["display_order"] and not order:
            findings.error(
                f"display_order must be a whole number, not '{row['display_order']}'.",
                row.place,
                code="invalid_value",
                column="display_order",
                value=row["display_order"],
            )
        if (first := places.setdefault((name, code), row.place)) is not row.place:
            findings.error(
                f"the code '{code}' is in '{name}' twice, first on line {first.line}. Keep one.",
                row.place,
                code="repeated_entry",
                coding=name,
                value=code,
                first_line=first.line,
            )
            continue
        new = Code(row["meaning"], row["parent_code"] or None, int(order[1]) if order else None, row["concept"])
        old = earlier.get(name, {}).get(code, new)
        if (old.meaning, old.parent) != (new.meaning, new.parent):
            findings.error(
                f"the code '{code}' of '{name}' is loaded with another meaning or parent. While rows stay,"
                " codes can only be added; to change one, load with --mode overwrite.",
                row.place,
                code="stored_code_changed",
                coding=name,
                value=code,
            )
        codings.setdefault(name, {})[code] = new
    for name, coding in codings.items():
        _check_hierarchy(name, coding, places, findings)
    return codings, places


def _check_hierarchy(name: str, coding: Coding, places: Places, findings: Findings) -> None:
    depths: dict[str, int] = {}
    for start, entry in coding.items():
        if entry.parent is not None and entry.parent not in coding:
            findings.error(
                f"the parent_code '{entry.parent}' of '{start}' is no code of '{name}'. Add it, or clear the cell.",
                places.get((name, start)),
                code="unknown_code",
                coding=name,
                value=entry.parent,
            )
        path: dict[str, None] = {}
        code: str | None = start
        while code in coding and code not in depths and code not in path:
            path[code] = None
            code = coding[code].parent
        if code in path:
            findings.error(
                f"the code '{code}' of '{name}' is its own ancestor. Break the cycle of parent codes.",
                places.get((name, code)),
                code="hierarchy_cycle",
                coding=name,
                value=code,
            )
        for depth, step in enumerate(reversed(path), depths.get(code or "", 0) + 1):
            depths[step] = depth
    if max(depths.values(), default=0) > MAX_DEPTH:
        deepest = max(depths, key=depths.__getitem__)
        findings.error(
            f"'{name}' is deeper than the limit of {MAX_DEPTH} levels.",
            places.get((name, deepest)),
            code="hierarchy_too_deep",
            coding=name,
            limit=MAX_DEPTH,
        )


def link_codings(
    entities: Sequence[Entity], codings: Mapping[str, Coding], places: Places, findings: Findings
) -> tuple[Entity, ...]:
    """Mark the fields whose coding is a hierarchy. A coding that is missing is reported once, at its first field."""
    trees = {name for name, coding in codings.items() if any(code.parent for code in coding.values())}
    missing: dict[str, list[Place]] = {}
    linked = []
    for entity in entities:
        fields = tuple(replace(f, hierarchical=f.coding in trees and not f.flat) for f in entity.fields)
        taken = {field.name.lower() for field in fields}
        for field in fields:
            place = places.get((entity.name, field.name), Place())
            if field.coding and field.coding not in codings:
                missing.setdefault(field.coding, []).append(place)
            if field.hierarchical and field.ancestors_column.lower() in taken:
                findings.error(
                    f"'{field.name}' needs the name '{field.ancestors_column}' for the ancestors of its codes."
                    " Rename the field that has it.",
                    place,
                    code="reserved_name",
                    entity=entity.name,
                    name=field.ancestors_column,
                )
        linked.append(replace(entity, fields=fields))
    for name, uses in missing.items():
        users = counted(len(uses), "field")
        if name in STANDARD:
            findings.warn(
                f"biotope has no copy of '{name}', so the values of {users} are not checked and get no ancestors."
                " To have both, list its codes in the codings file.",
                uses[0],
                code="coding_not_checked",
                coding=name,
                count=len(uses),
            )
        else:
            fix = nearest(name, codings) if codings else "Pass the codings file with --codings."
            findings.error(
                f"the coding '{name}', of {users}, has no codes. {fix}",
                uses[0],
                code="unknown_coding",
                coding=name,
                known=list(codings),
            )
    return tuple(linked)


def type_codes(engine: Engine, model: DataModel, places: Places, findings: Findings) -> TypedCodes:
    """Read codes just as cells are read, so that the code `1` of a float field is the value `1.0`."""
    users: dict[tuple[str, FieldType], EntityField] = {}
    for entity in model.entities:
        for field in entity.fields:
            if field.coding in model.codings:
                users.setdefault((field.coding, field.type), field)
    read = {
        kind: _values_of(engine, kind, {code for name, other in users if other == kind for code in model.codings[name]})
        for kind in {kind for _, kind in users}
    }
    typed: TypedCodes = {}
    for (name, kind), field in users.items():
        typed[name, kind] = {code: read[kind][code] for code in model.codings[name]}
        first: dict[object, str] = {}
        for code, value in typed[name, kind].items():
            if value is None:
                fault = f"is not {cells.EXPECTED[kind]}, as the field '{field.name}' needs."
            elif first.setdefault(value, code) != code:
                fault = f"is the same {kind} as '{first[value]}'. Keep one."
            else:
                continue
            findings.error(
                f"the code '{code}' of '{name}' {fault}",
                places.get((name, code)),
                code="invalid_code",
                coding=name,
                value=code,
                field=field.name,
                type=kind,
            )
    return typed


def _values_of(engine: Engine, kind: FieldType, codes: set[str]) -> dict[str, object]:
    if kind == "string":
        return {code: code for code in codes}
    texts = subquery(constant_rows([[code] for code in sorted(codes)], spelled="VARCHAR"))
    parsed = subquery(select(["spelled", f"{cells.parsed(kind, 'spelled')} AS value"], texts))
    return dict(engine.rows("type_codes", select(["spelled", cells.clamped(kind, "value")], parsed)))
