"""The texts that files commonly have where there is no value. None is null unless the user says so."""

from __future__ import annotations

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from biotope.formats.dialect import Dialect
from biotope.sql.expressions import count_where
from biotope.sql.quoting import literal
from biotope.values.probe import TypeProbe

# Those that say so even in a column of words, where `none` or `unknown` may well be meant.
PLAIN_PLACEHOLDERS = ("-", "--", ".", "n/a", "\\N", "NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "<NA>")

_PLACEHOLDER = re.compile(
    r"[-\u2013\u2014._?*/x]+|\\n|<na>|#[a-z/0]+[!?]?|n[./ ]?[acdrst]\.?|nan|nat|null|none|nil|missing|unk(nown)?|empty"
    r"|blank|undefined|(not|no)[ _]\w+|0000-00-00.*",
    re.IGNORECASE,
)


def is_placeholder(text: str) -> bool:
    """Whether a text among numbers or dates is likely to stand for no value."""
    return bool(_PLACEHOLDER.fullmatch(text.strip()))


def null_advice(text: str) -> str:
    return f"If it stands for no value, pass --null-value {shlex.quote(text.strip())}"


def null_notes(tables: Sequence[tuple[TypeProbe, Mapping[str, str]]], dialect: Dialect) -> list[str]:
    """How often each of the dialect's nulls stands in each column. A table comes with its columns' SQL, by name."""
    counts = defaultdict[str, Counter[str]](Counter, {text.strip(): Counter() for text in dialect.null_values})
    for probe, columns in tables:
        pairs = [(name, text) for name in columns for text in dict.fromkeys(dialect.nulls_of(name))]
        aggregates = [count_where(f"trim({columns[name]}, ' ' || chr(9)) = {literal(text)}") for name, text in pairs]
        for (name, text), count in zip(pairs, probe.aggregate(aggregates), strict=True):
            counts[text] += Counter({name: count})
    notes = []
    for text, by_column in counts.items():
        listed = ", ".join(f"{count:,} in '{name}'" for name, count in by_column.most_common(10))
        more = f" and in {len(by_column) - 10:,} more columns" if len(by_column) > 10 else ""
        notes.append(f"{text!r} read as null: {listed or 'nowhere'}{more}")
    return notes
