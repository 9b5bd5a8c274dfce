"""Bind a stub in a mapping's text, from a few answers."""

from __future__ import annotations

from collections.abc import Mapping

from biotope.core.errors import BiotopeError
from biotope.core.yaml_edit import find, flow_text, with_entry, with_value


def id_selector(field: str, prefix: str) -> dict[str, object]:
    return {"field": field, **({"transform": "as_curie", "args": {"prefix": prefix}} if prefix else {})}


def with_keys(text: str, section: str, label: str, values: Mapping[str, object]) -> str:
    """The text with these keys set in one slot, which is added if the mapping lacks it."""
    for name, value in values.items():
        text = _with_key(text, (section, label, name), flow_text(value))
    return text


def _with_key(text: str, keys: tuple[str, ...], value: str) -> str:
    if span := find(text, *keys):
        return with_value(text, span, value)
    if not (parent := find(text, *keys[:-1])):
        return _with_key(_with_key(text, keys[:-1], ""), keys, value)
    if text[parent.start : parent.start + 1] == "*":
        raise BiotopeError(
            f"{'.'.join(keys[:-1])} is a YAML alias. Fill it in by hand.", code="cannot_edit_mapping", slot=keys[1]
        )
    if parent.entries == [] and parent.key and not parent.in_flow:  # `{}` becomes a block
        return _with_key(f"{text[: parent.key.end]}:{text[parent.end :]}", keys, value)
    return with_entry(text, parent, f"{flow_text(keys[-1])}: {value or '{}'}")
