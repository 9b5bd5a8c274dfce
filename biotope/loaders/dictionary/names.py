"""Which names a dictionary may give to entities and fields."""

from __future__ import annotations

import re

from biotope.loaders.dictionary.model import CODINGS_TABLE, INGESTED_AT

RESERVED = frozenset(
    re.findall(
        r"\w+",
        """all alter and anti any array as at authorization between both builtin by case cast check collate column
        commit constraint create cross cube current current_date current_time current_timestamp current_user default
        delete describe distinct drop else end escape except exists external extract false fetch filter for foreign
        from full function global grant group grouping having in information_schema inner insert intersect interval
        into is join lateral leading left like local minus natural no not null of on only or order out outer overlaps
        partition position primary range references revoke right rollback rollup row rows select semi session
        session_user set some start table tablesample then time to trailing true truncate union unique unknown update
        user using values when where window with""",
    )
)


def name_fault(kind: str, name: str, allow_reserved: bool) -> str | None:
    """What is wrong with the name of an `entity` or a `field`, if anything."""
    lowered = name.lower()
    if not name:
        return f"the {kind} has no name."
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,254}", name):
        return (
            f"the {kind} name '{name:.300}' must start with a letter, go on with letters, digits or underscores,"
            " and have at most 255 characters."
        )
    if lowered == (CODINGS_TABLE if kind == "entity" else INGESTED_AT):
        return f"the {kind} name '{name}' is taken by the loader. Rename it."
    if allow_reserved:
        return None
    if lowered in RESERVED:
        return f"the {kind} name '{name}' is a reserved word. Rename it, or pass --allow-reserved-names."
    if kind == "field" and lowered.startswith("current_"):
        return f"the field name '{name}' has the reserved start 'current_'. Rename it, or pass --allow-reserved-names."
    return None
