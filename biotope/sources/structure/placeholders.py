"""Tell the placeholders that mean null from values that only look like them."""

from __future__ import annotations

import re
from typing import Literal

from biotope.formats.placeholders import PLAIN_PLACEHOLDERS
from biotope.sources.structure.tables import TableColumn
from biotope.sql.expressions import matches

_PLAIN = {text.lower() for text in PLAIN_PLACEHOLDERS}
_WORDS = ("--", "?", "n.a.", "nd", "n.d.", "none", "nil", "missing", "unknown", "unk", "not available", "0000-00-00")
_NUMBER = r"(0|-1|-9|-?9{2,6})(\.0{1,3})?"
_PATTERN = f"(?i){_NUMBER}|" + "|".join(re.escape(text).replace("\\ ", " ") for text in (*sorted(_PLAIN), *_WORDS))

Verdict = Literal["null", "doubtful", "value"]


def is_suspect(text: str) -> str:
    """SQL for whether a text could be a placeholder."""
    return f"(strlen({text}) < 14 AND {matches(text, _PATTERN)})"


def classify_placeholders(column: TableColumn) -> None:
    """Move the suspects that surely mean null to `nulls`, and note those that may."""
    judged = {text: (_number if re.fullmatch(_NUMBER, text) else _word)(column, text) for text in column.suspects}
    column.doubtful_nulls = tuple(text for text, verdict in judged.items() if verdict == "doubtful")
    column.nulls = {text: column.suspects.pop(text) for text, verdict in judged.items() if verdict == "null"}


def _word(column: TableColumn, text: str) -> Verdict:
    """A word among numbers or dates is null. Among words, `NA` may be Namibia, and `-` a strand."""
    spread = column.spread
    if spread.distinct and spread.distinct in (spread.numbers, spread.dates):
        return "null"
    if text.lower() not in _PLAIN:
        return "value"
    has_lookalikes = 0 < spread.longest <= len(text) <= 2
    may_be_an_id = column.is_unique and text.isalpha()
    return "doubtful" if has_lookalikes or may_be_an_id or text not in PLAIN_PLACEHOLDERS else "null"


def _number(column: TableColumn, text: str) -> Verdict:
    """A number is null only if it lies far from all others."""
    spread, number = column.spread, float(text)
    if spread.least is None or spread.greatest is None:
        return "null" if number <= 0 and spread.distinct and spread.global_ids == spread.distinct else "value"
    if spread.numbers < spread.distinct:
        return "value"
    if number <= -99:
        return "null" if number < 10 * min(spread.least, 0) else "value"
    is_apart = spread.least >= 0 if number < 0 else number > 3 * spread.greatest > 0 and column.suspects[text] > 1
    return "doubtful" if is_apart and spread.distinct >= 3 else "value"
