"""What people call a node."""

from __future__ import annotations

import re

from biotope.model.schema import NodeType, Property
from biotope.sql.quoting import quote

_LONGEST = 300
# Patterns of property names, the best first.
_NAMES = ("symbol", "name", "label", "title", "(display|preferred|pref|full|approved)_?(symbol|name|label)")
_PERSONAL_NAMES = ("(first|given)(_?name)?", "(last|family)(_?name)?|surname")
_LAST_RESORTS = (".*_(symbol|name|title)", "display|description")


def caption_properties(node: NodeType) -> list[Property]:
    """The properties that name a label's nodes, such as `symbol` and `name`. Without those, one like `description`."""
    return _named(node, *_NAMES) or _personal_name(node) or _named(node, *_LAST_RESORTS)[:1]


def name_column(node: NodeType) -> str:
    """SQL for a node's caption: the first of its `caption_properties` that has a value, or a person's two names."""
    properties = caption_properties(node)
    columns = ", ".join(f"nullif({quote(prop.column)}, '')" for prop in properties)
    if not properties:
        return "CAST(NULL AS VARCHAR)"
    if is_named_as_a_person(node):
        return f"nullif(concat_ws(' ', {columns}), '')"
    return f"left(coalesce({columns}), {_LONGEST})"


def is_named_as_a_person(node: NodeType) -> bool:
    """Whether the caption joins a first and a last name, and so is no value of the node."""
    return not _named(node, *_NAMES) and bool(_personal_name(node))


def _personal_name(node: NodeType) -> list[Property]:
    parts = [_named(node, pattern)[:1] for pattern in _PERSONAL_NAMES]
    return parts[0] + parts[1] if all(parts) else []


def _named(node: NodeType, *patterns: str) -> list[Property]:
    texts = [prop for prop in node.properties if prop.type.sql == "VARCHAR"]
    return [prop for pattern in patterns for prop in texts if re.fullmatch(pattern, prop.name, re.IGNORECASE)]
