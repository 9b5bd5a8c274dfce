"""Make labels of the values that a slot's `label` picks, and sort its claims by them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from biotope.core.errors import Findings
from biotope.engine.base import Engine
from biotope.mapping.query import SlotQuery
from biotope.mapping.slot import Slot
from biotope.sql.joins import lookup_join
from biotope.sql.query import constant_rows, select, subquery
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation

MAX_LABELS = 1_000
_MOST_SPELLINGS = 20 * MAX_LABELS
_LONGEST = 100
_PREFIX = re.compile(r"^\w+://.*[/#]|^[^\s:]+:")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def label_of(text: str) -> str:
    """The text less its prefix, in snake case: `biolink:SmallMolecule` gives `small_molecule`."""
    plain = "".join(
        each for each in unicodedata.normalize("NFKD", _local_name(text)) if not unicodedata.combining(each)
    )
    return re.sub(r"[\W_]+", "_", _WORD_BREAK.sub("_", plain)).strip("_").lower()


def _local_name(text: str) -> str:
    return _PREFIX.sub("", text.strip(), count=1)


def store_by_label(
    engine: Engine,
    name: str,
    slot: Slot,
    query: SlotQuery,
    claims: Relation,
    files: Sequence[str],
    path: Path,
    findings: Findings,
) -> tuple[tuple[str, int], ...]:
    """Store the claims again, sorted by label, and count those of each label other than the slot's own name.

    Each label's claims then lie together, so reading one label skips the rest of the file.
    """
    has_ids = " AND ".join(f"{column} IS NOT NULL" for column in query.ids)
    first = "min(struct_pack(file := _file, row := _row))"
    spellings = select(["_label", "count(*)", first], claims, where=has_ids, group_by="_label", order_by="_label")
    rows = engine.rows(f"{name}_labels", f"{spellings}\nLIMIT {_MOST_SPELLINGS}")
    rows = [(text, count, origin) for text, count, origin in rows if text and text.strip()]
    labels = {text: label_of(text) for text, _, _ in rows}
    _check_labels(slot, labels, {text: (files[at["file"]], at["row"]) for text, _, at in rows}, findings)
    findings.stop_on_errors()

    counts = Counter[str]()
    for text, count, _ in rows:
        counts[labels[text]] += count
    order = {label: number for number, label in enumerate(sorted({*counts, slot.label}))}
    numbers = [(text, order[label]) for text, label in labels.items()]
    named = subquery(constant_rows(numbers, _spelling="VARCHAR", _number="SMALLINT")) + " AS named"
    number = f"coalesce(CASE WHEN {has_ids} THEN _number END, {order[slot.label]})"
    columns = [column for column in query.columns if column != '"_label"']
    columns += [f"{literal(list(order))}[{number} + 1] AS _label", "_n AS _position"]
    join = lookup_join(named, [("claimed._label", "_spelling")])
    engine.store(
        f"{name}_by_label", select(columns, f"{claims} AS claimed", joins=[join], order_by=f"{number}, _n"), path
    )
    return tuple((label, counts[label]) for label in order if label != slot.label)


def _check_labels(slot: Slot, labels: dict[str, str], origins: dict[str, tuple[str, int]], findings: Findings) -> None:
    place, distinct = slot.place("label"), set(labels.values())
    if len(distinct) > MAX_LABELS or len(labels) >= _MOST_SPELLINGS - 1:
        findings.error(
            f"the column gives more than the limit of {MAX_LABELS:,} labels, such as"
            f" {', '.join(f'{text!r:.60}' for text in list(labels)[:3])}. Make it a property, or group its values"
            " with a lookup.",
            place,
            code="too_many_labels",
            limit=MAX_LABELS,
        )
        return
    unfit = [text for text, label in labels.items() if not _is_fit(label)]
    if unfit:
        file, row = origins[unfit[0]]
        findings.error(
            f"{unfit[0]!r:.120} ({file} row {row}) gives no label. Less its prefix, it needs a letter, and may have up"
            f" to {_LONGEST} characters, with only Latin letters. Give such values a name with a lookup.",
            place,
            code="invalid_label",
            values=unfit[:20],
            file=file,
            row=row,
        )
    alike = defaultdict[str, dict[str, str]](dict)
    for text, label in labels.items():
        alike[label].setdefault(re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", _local_name(text)).lower(), text)
    for label, texts in ((label, list(own.values())) for label, own in alike.items() if len(own) > 1 and not unfit):
        findings.warn(
            f"{' and '.join(f'{text!r:.60}' for text in texts[:3])} give one label, {label}."
            " To keep them apart, give them names with a lookup.",
            place,
            code="labels_joined",
            label=label,
            values=texts,
        )


def _is_fit(label: str) -> bool:
    return label.isascii() and len(label) <= _LONGEST and any(map(str.isalpha, label))
