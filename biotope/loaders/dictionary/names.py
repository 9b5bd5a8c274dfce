"""Which names a dictionary may give to entities and fields."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence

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


def permitted_names(kind: str, titles: Sequence[str], allow_reserved: bool) -> list[str]:
    """The name that a drafted dictionary gives to each file or column. Titles that would share one get a checksum."""
    names = [title if not name_fault(kind, title, allow_reserved) else stand_ins(kind, title)[-1] for title in titles]
    counts = Counter(name.lower() for name in names)
    return [
        stand_ins(kind, title)[0] if counts[name.lower()] > 1 and name != title else name
        for title, name in zip(titles, names, strict=True)
    ]


def stand_ins(kind: str, title: str) -> list[str]:
    """The names that stand for a title which the rules refuse: one with its checksum, then the plain one.

    `Weight (kg)` is `Weight_kg`, `START` is `START_`, and `1st dose` is `x_1st_dose`. A title in another script has
    only the first. Neither depends on the other titles, so a later delivery may have its columns in any order.
    """
    letters = "".join(each for each in unicodedata.normalize("NFKD", title) if not unicodedata.combining(each))
    name = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")[:240]
    if not name[:1].isalpha() or (kind == "field" and name.lower().startswith("current_")):
        name = f"x_{name}".rstrip("_")
    checked = f"{name}_{zlib.crc32(title.lower().encode()):08x}"
    if not re.search("[A-Za-z0-9]", letters):
        return [checked]
    return [checked, f"{name}_" if name_fault(kind, name, allow_reserved=False) else name]
