"""What is particular to a slot under `links`: its keys, and the rows and kinds that it takes from an SSSOM table."""

from __future__ import annotations

from contextlib import suppress

from biotope.core.errors import BiotopeError, Findings
from biotope.mapping.model import LinkSpec
from biotope.mapping.row import RowFields
from biotope.mapping.selector import Selected
from biotope.mapping.slot import Slot
from biotope.model.claims import ValueType
from biotope.sql.quoting import literal, one_of

_EXACT_MATCHES = (
    "skos:exactMatch",
    "owl:equivalentClass",
    "owl:sameAs",
    "http://www.w3.org/2004/02/skos/core#exactMatch",
    "http://www.w3.org/2002/07/owl#equivalentClass",
    "http://www.w3.org/2002/07/owl#sameAs",
)
_NO_TERM = ("sssom:NoTermFound", "https://w3id.org/sssom/NoTermFound")
_KEYS = {"entity", "record_set", "scan", "where", "nmap", "dupmap", "a", "b", "kind", "sssom"}


def check_link(slot: Slot, link: LinkSpec, findings: Findings) -> None:
    for key in sorted(link.model_fields_set - _KEYS):
        findings.error(
            f"a link makes no node or edge, so it has no {key}. Remove the key.",
            slot.place(key),
            code="invalid_link",
            key=key,
        )
    for key in sorted(link.model_fields_set & {"a", "b", "kind"}) if link.sssom else ():
        findings.error(
            f"`sssom: true` takes {key} from the table. Remove one of the two.",
            slot.place(key),
            code="invalid_link",
            key=key,
        )


def compile_link(slot: Slot, link: LinkSpec, row: RowFields, findings: Findings) -> tuple[Selected, str]:
    """The `kind` of each link, and a condition for the rows that are links at all, which is empty if all are."""
    kind, condition = literal(link.kind), ""
    if link.sssom:
        with findings.catching(slot.place("sssom")):
            tests = [_is_among(row, "predicate_id", _EXACT_MATCHES)]
            tests += [f"NOT {_is_among(row, side, _NO_TERM)}" for side in ("subject_id", "object_id")]
            condition = "\n  AND ".join(tests)
        with suppress(BiotopeError):  # the column is optional
            kind = f"CASE WHEN {_is_among(row, 'predicate_modifier', ('Not',))} THEN 'different' ELSE 'same' END"
    return Selected(kind, ValueType("text")), condition


def _is_among(row: RowFields, field: str, words: tuple[str, ...]) -> str:
    column = row.find([field], typed=False)
    text = "NULL" if column.shape.kind == "unknown" else column.shape.text(column.raw)
    return one_of(f"lower(trim(coalesce({text}, '')))", map(str.lower, words))
