"""The SQL for `merge: count`, `sum`, `min` and `max`."""

from __future__ import annotations

from dataclasses import replace

from biotope.model.claim_tables import value_as
from biotope.model.claims import ClaimedProperty
from biotope.model.schema import Property
from biotope.sql.quoting import literal, quote


def contribution(claimed: ClaimedProperty | None, prop: Property) -> str:
    """What one claim adds to an aggregate: 1 or 0 to a count, and else its value, with a list's items combined."""
    if not claimed:
        return value_as(None, prop.type)
    if prop.aggregate == "count":
        return f"CAST({quote(claimed.column)} IS NOT NULL AS BIGINT)"
    if not claimed.type.is_list:
        return value_as(claimed, prop.type)
    items = value_as(claimed, replace(prop.type, is_list=True))
    if prop.aggregate != "sum":
        return f"list_{prop.aggregate}({items})"
    return _float_sum(items) if prop.type.scalar == "float" else _within_range(f"list_sum({items})", prop)


def aggregated(value: str, prop: Property) -> str:
    """The aggregate over the contributions of one element's claims."""
    if prop.aggregate in ("min", "max"):  # -0.0 equals 0.0, so either might come out; adding 0.0 leaves only one
        return f"{prop.aggregate}({value} + 0.0)" if prop.type.scalar == "float" else f"{prop.aggregate}({value})"
    if prop.type.scalar == "float":
        return _float_sum(f"list({value}) FILTER (WHERE {value} IS NOT NULL)")
    return _within_range(f"sum({value})", prop)


def _float_sum(items: str) -> str:
    """Floats are added in sorted order, since each order rounds otherwise. Kahan's method fails on an infinity."""
    exact = f"list_aggregate(list_sort({items}), 'kahan_sum')"
    return f"CASE WHEN isfinite({exact}) THEN {exact} ELSE list_sum(list_sort({items})) END"


def _within_range(total: str, prop: Property) -> str:
    message = f"the sum of {prop.name} is too large for an integer. Add it as `expr: CAST(FIELD AS DOUBLE)`."
    fitted = f"TRY_CAST({total} AS BIGINT)"
    return f"CASE WHEN {fitted} IS NULL AND {total} IS NOT NULL THEN error({literal(message)}) ELSE {fitted} END"
