"""Unite the properties that several slots give one label, each under one type."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from biotope.core.errors import Findings
from biotope.mapping.bind import BoundSlot
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import ClaimedProperty, Claims, Scalar, ValueType
from biotope.model.schema import Key, Property
from biotope.rules.classes import fold
from biotope.rules.priorities import Priorities
from biotope.sql.quoting import distinct_names, quote, union_all

_EXACT_IN_A_FLOAT = 2**53

Given = tuple[Claims, ClaimedProperty]


def with_kept_texts(slots: Sequence[BoundSlot], keys: Sequence[Key]) -> list[BoundSlot]:
    """Mark the decimal numbers and booleans that meet another type, under one name or in an alignment."""
    aligned = [{fold(member.properties[0] or "") for member in key.members} for key in keys if key.aligns]
    types: dict[tuple[str | None, str], set[Scalar]] = defaultdict(set)
    for bound in slots:
        for found in bound.properties:
            types[_relation(bound), fold(found.name)].add(found.type.scalar)

    def may_become_text(bound: BoundSlot, found: ClaimedProperty) -> bool:
        names = {fold(found.name)}.union(*(pair for pair in aligned if fold(found.name) in pair))
        met = set[Scalar]().union(*(types[_relation(bound), name] for name in names))
        return found.type.scalar in ("float", "boolean") and len(met) > 1 and met != {"integer", "float"}

    return [
        replace(bound, keep_text=tuple(found.name for found in bound.properties if may_become_text(bound, found)))
        for bound in slots
    ]


def _relation(bound: BoundSlot) -> str | None:
    return bound.slot.label if bound.slot.ends else None


def unite_properties(
    claimed: ClaimTables,
    label: str,
    slots: Sequence[Claims],
    priorities: Priorities,
    reserved: Sequence[str],
    findings: Findings,
) -> list[Property]:
    """The label's properties in the order of their first mention. `reserved` are the table's other columns."""
    given: dict[str, list[Given]] = {}
    for claims in slots:
        for found in claims.properties:
            given.setdefault(found.name, []).append((claims, found))
    united = []
    for (name, mentions), column in zip(
        given.items(), distinct_names(given, [*reserved, "_n", "file_row_number"]), strict=True
    ):
        collect = any(found.collect for _, found in mentions)
        value_type = _common_type(claimed, f"{label}.{name}", mentions, findings)
        if collect:
            value_type = ValueType(value_type.scalar, is_list=True)
        ranking = None if collect else priorities.ranking(label, name)
        is_reference = any(found.entity for _, found in mentions)
        united.append(Property(name, column, value_type, collect, is_reference, ranking))
    return united


def claim_rows(claimed: ClaimTables, slots: Sequence[Claims], ends: str, properties: Sequence[Property]) -> str:
    """The slots' claims as one query: `ends`, `_claim`, `_file`, `_row`, then the properties as v0, v1 and so on."""
    queries = []
    for claims in slots:
        held = {found.name: found for found in claims.properties}
        values = [f"{_converted(held.get(wanted.name), wanted.type)} AS v{n}" for n, wanted in enumerate(properties)]
        queries.append(f"SELECT {', '.join([ends, '_claim', '_file', '_row', *values])} FROM {claimed.view(claims)}")
    return union_all(queries)


def _converted(found: ClaimedProperty | None, wanted: ValueType) -> str:
    if not found:
        return f"CAST(NULL AS {wanted.sql})"
    if found.type == wanted:
        return quote(found.column)
    column = quote(found.written if found.written and wanted.scalar == "text" else found.column)
    if wanted.is_list == found.type.is_list:
        return f"CAST({column} AS {wanted.sql})"
    if wanted.is_list:
        return f"CASE WHEN {column} IS NOT NULL THEN CAST([{column}] AS {wanted.sql}) END"
    return f"CAST(NULL AS {wanted.sql})"  # a list gives way to a scalar only if it has no value at all


def _common_type(claimed: ClaimTables, title: str, mentions: Sequence[Given], findings: Findings) -> ValueType:
    """The narrowest type that holds every value. A slot without any value has no say."""
    if len({found.type for _, found in mentions}) == 1:
        return mentions[0][1].type
    filled = [mention for mention in mentions if _any(claimed, mention, "{} IS NOT NULL")] or list(mentions)
    scalars = {found.type.scalar for _, found in filled}
    scalar: Scalar = next(iter(scalars)) if len(scalars) == 1 else "text"
    if scalars == {"integer", "float"} and not any(_has_long_integer(claimed, mention) for mention in filled):
        scalar, scalars = "float", {"float"}
    common = ValueType(scalar, any(found.type.is_list for _, found in filled))
    shapes = {found.type.is_list for _, found in filled}
    if len(scalars) > 1 or (len(shapes) > 1 and not any(found.collect for _, found in mentions)):
        types = ", ".join(f"{found.type} at {claims.place}" for claims, found in filled)
        findings.warn(f"{title} is {types}, so all its values are written as {common}.")
    return common


def _has_long_integer(claimed: ClaimTables, mention: Given) -> bool:
    value_type = mention[1].type
    low, high = ("list_min({0})", "list_max({0})") if value_type.is_list else ("{0}", "{0}")
    test = f"{low} < -{_EXACT_IN_A_FLOAT} OR {high} > {_EXACT_IN_A_FLOAT}"
    return value_type.scalar == "integer" and _any(claimed, mention, test)


def _any(claimed: ClaimTables, mention: Given, test: str) -> bool:
    claims, found = mention
    query = f"SELECT 1 FROM {claimed.view(claims)} WHERE {test.format(quote(found.column))} LIMIT 1"
    return bool(claimed.engine.rows(f"probe_{claims.slot}", query))


unite, keeping_texts = unite_properties, with_kept_texts
