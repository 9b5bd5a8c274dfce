"""Give each property of a label one type across its slots, and a name in the merge's SQL."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from biotope.core.errors import Findings
from biotope.mapping.bind import BoundSlot
from biotope.merge.aggregates import contribution
from biotope.model.claim_tables import ClaimTables, slot_name, value_as
from biotope.model.claims import ClaimedProperty, Claims, Scalar, ValueType
from biotope.model.schema import SAME_AS, Key, Property
from biotope.rules.classes import fold
from biotope.rules.merges import refuse_different_merges
from biotope.rules.priorities import Priorities
from biotope.sql.query import select
from biotope.sql.quoting import distinct_names, quote, union_all

_EXACT_IN_A_FLOAT = 2**53

_Mention = tuple[Claims, ClaimedProperty]  # a slot, and its mapping of one property


@dataclass(frozen=True)
class PropertyColumn:
    """A property's columns in the merge's steps: "name" for its value, "name__claim" for the claim that won."""

    prop: Property
    stem: str

    @property
    def value(self) -> str:
        return quote(self.stem)

    @property
    def winner(self) -> str:
        return self.companion("claim")

    def companion(self, role: str) -> str:
        """The name of a further column about this property."""
        return quote(f"{self.stem}__{role}")

    def as_stored(self, table: str) -> str:
        """The value in `table`, under the name that the stored graph has for it."""
        return f"{table}.{renamed(self.value, quote(self.prop.column))}"


def column_stems(names: Iterable[str]) -> list[str]:
    """A column name for each of the user's names: `gene name` gives `gene_name`.

    None begins with `_`, as the merge's own columns do, or has `__` before a letter, as companions do.
    """
    plain = (re.sub(r"[\W_]+", "_", name).strip("_") or "value" for name in names)
    return distinct_names(plain, ("id", SAME_AS, "source", "target"))


def property_columns(properties: Sequence[Property]) -> list[PropertyColumn]:
    return list(map(PropertyColumn, properties, column_stems(prop.name for prop in properties)))


def renamed(expression: str, name: str) -> str:
    """`expression AS name`, unless the expression is just that name."""
    return name if expression == name else f"{expression} AS {name}"


def claim_rows(tables: ClaimTables, slots: Sequence[Claims], ids: str, columns: Sequence[PropertyColumn]) -> str:
    """The slots' claims as one query: the columns `ids`, `_claim`, `_file`, `_row`, then the properties."""
    queries = []
    for claims in slots:
        mapped = {claimed.name: claimed for claimed in claims.properties}
        values = [renamed(_claimed_value(mapped.get(each.prop.name), each.prop), each.value) for each in columns]
        queries.append(select([f"{ids}, _claim, _file, _row", *values], tables.view(claims)))
    return union_all(queries)


def _claimed_value(claimed: ClaimedProperty | None, prop: Property) -> str:
    return contribution(claimed, prop) if prop.aggregate else value_as(claimed, prop.type)


def with_kept_texts(slots: Sequence[BoundSlot], keys: Sequence[Key]) -> list[BoundSlot]:
    """Mark the decimal numbers and booleans that may have to become text, so that claims keep the file's spelling.

    They are those that meet another type, under one name or in an alignment.
    """
    aligned = [{fold(member.properties[0] or "") for member in key.members} for key in keys if key.aligns]
    types: dict[tuple[str | None, str], set[Scalar]] = defaultdict(set)
    for bound in slots:
        for claimed in bound.properties:
            types[_relation_label(bound), fold(claimed.name)].add(claimed.type.scalar)

    def may_become_text(bound: BoundSlot, claimed: ClaimedProperty) -> bool:
        names = {fold(claimed.name)}.union(*(pair for pair in aligned if fold(claimed.name) in pair))
        met = set[Scalar]().union(*(types[_relation_label(bound), name] for name in names))
        return claimed.type.scalar in ("float", "boolean") and len(met) > 1 and met != {"integer", "float"}

    return [
        replace(bound, keep_text=tuple(each.name for each in bound.properties if may_become_text(bound, each)))
        for bound in slots
    ]


def _relation_label(bound: BoundSlot) -> str | None:
    """None for every entity, since claims of different entities can end up on one node."""
    return bound.slot.label if bound.slot.ends else None


def unite_properties(
    tables: ClaimTables,
    label: str,
    slots: Sequence[Claims],
    priorities: Priorities,
    reserved: Sequence[str],
    findings: Findings,
) -> list[Property]:
    """The label's properties in the order of their first mention. `reserved` are the stored table's other columns."""
    by_name: dict[str, list[_Mention]] = {}
    for claims in slots:
        for claimed in claims.properties:
            by_name.setdefault(claimed.name, []).append((claims, claimed))
    columns = distinct_names(by_name, [*reserved, "_n", "file_row_number"])
    united = []
    for (name, mentions), column in zip(by_name.items(), columns, strict=True):
        if any(claimed.aggregate for _, claimed in mentions):
            united.append(_aggregate(tables, label, mentions, column, findings))
            continue
        collect = any(claimed.collect for _, claimed in mentions)
        value_type = _common_type(tables, label, mentions, findings)
        if collect:
            value_type = ValueType(value_type.scalar, is_list=True)
        ranking = None if collect else priorities.ranking(label, name)
        is_reference = any(claimed.entity for _, claimed in mentions)
        united.append(Property(name, column, value_type, collect, is_reference, ranking))
    return united


def _aggregate(
    tables: ClaimTables, label: str, mentions: Sequence[_Mention], column: str, findings: Findings
) -> Property:
    """A property that some slot counts, adds or takes the extreme of. That holds for the values of all slots."""
    claims, first = next((claims, claimed) for claims, claimed in mentions if claimed.aggregate)
    merges = ((each.aggregate or "collect", of.place) for of, each in mentions if each.aggregate or each.collect)
    faults = Findings()
    refuse_different_merges(first.name, merges, faults)
    scalar = "integer" if first.aggregate == "count" else _common_type(tables, label, mentions, faults).scalar
    if first.aggregate == "sum" and scalar not in ("integer", "float"):
        types = ", ".join(f"{each.type} at {of.place}" for of, each in mentions)
        faults.error(
            f"sum adds numbers of one type, and {label}.{first.name} is {types}. Cast it, or rename one.",
            claims.place,
            code="sum_of_text",
            type=scalar,
        )
    faults.stop_on_errors()
    findings.extend(faults)
    return Property(first.name, column, ValueType(scalar), aggregate=first.aggregate)


def _common_type(tables: ClaimTables, label: str, mentions: Sequence[_Mention], findings: Findings) -> ValueType:
    """The narrowest type that holds every value. A slot without any value does not count."""
    first = mentions[0][1]
    if all(claimed.type == first.type for _, claimed in mentions):
        return first.type
    filled = [mention for mention in mentions if _has_value(tables, mention, "{} IS NOT NULL")] or list(mentions)
    scalars = {claimed.type.scalar for _, claimed in filled}
    scalar: Scalar = next(iter(scalars)) if len(scalars) == 1 else "text"
    if scalars == {"integer", "float"} and not any(_has_long_integer(tables, mention) for mention in filled):
        scalar, scalars = "float", {"float"}
    shapes = {claimed.type.is_list for _, claimed in filled}
    common = ValueType(scalar, any(shapes))
    if len(scalars) > 1 or (len(shapes) > 1 and not any(each.collect or each.aggregate for _, each in mentions)):
        types = ", ".join(f"{claimed.type} at {claims.place}" for claims, claimed in filled)
        findings.warn(
            f"{label}.{first.name} is {types}, so all its values are written as {common}.",
            code="mixed_property_types",
            label=label,
            property=first.name,
            types=[{"type": str(claimed.type), "at": str(claims.place)} for claims, claimed in filled],
            written_as=str(common),
        )
    return common


def _has_long_integer(tables: ClaimTables, mention: _Mention) -> bool:
    """Whether a slot has an integer that a float would round."""
    value_type = mention[1].type
    low, high = ("list_min({0})", "list_max({0})") if value_type.is_list else ("{0}", "{0}")
    test = f"{low} < -{_EXACT_IN_A_FLOAT} OR {high} > {_EXACT_IN_A_FLOAT}"
    return value_type.scalar == "integer" and _has_value(tables, mention, test)


def _has_value(tables: ClaimTables, mention: _Mention, test: str) -> bool:
    """Whether any value passes `test`, in which `{}` stands for the column."""
    claims, claimed = mention
    query = select(["1"], tables.view(claims), where=test.format(quote(claimed.column)))
    return bool(tables.engine.rows(f"{slot_name(claims)}_type_check", f"{query}\nLIMIT 1"))
