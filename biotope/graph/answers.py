"""Say which row of a lookup answered for a claim."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from biotope.graph.store import Store
from biotope.model.claims import ANSWER_PARTS, POSITION_BITS, Claims, LookupUse
from biotope.sql.query import select
from biotope.sql.quoting import one_of


def lookup_answers(store: Store, numbers: Iterable[int], limit: int) -> dict[int, list[dict[str, Any]]]:
    """For each of these claims whose slot has lookups: the values that were looked up, with the rows that answered."""
    by_slot = defaultdict(set)
    for number in numbers:
        by_slot[number >> POSITION_BITS].add(number)
    answers = {}
    for slot, own in by_slot.items():
        claims = store.catalog.slots[slot]
        if uses := [use for use in claims.lookups if use.column]:
            parts = (f"({', '.join(f'{use.column}_{part}' for part in ANSWER_PARTS)})" for use in uses)
            query = select(["_claim", *parts], store.claims(claims), where=one_of("_claim", sorted(own)))
            for number, *given in store.engine.rows("lookup_answers", query):
                of_uses = (_answers(claims, use, *each)[:limit] for use, each in zip(uses, given, strict=True))
                answers[number] = [answer for of_use in of_uses for answer in of_use]
    return answers


def _answers(claims: Claims, use: LookupUse, keys: Any, files: Any, rows: Any) -> list[dict[str, Any]]:
    hits = zip(keys, files, rows, strict=True) if isinstance(rows, list) else [(keys, files, rows)]
    selector = use.selector.removeprefix(f"{claims.place.path}.")
    return [
        {"lookup": use.lookup, "selector": selector, "value": key, "file": use.files[file], "row": row}
        | {use.numbering: row}
        for key, file, row in hits
        if row is not None
    ]
