"""SQL that spells a property's values for a text format."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from biotope.export.limitations import Limitation
from biotope.model.claims import Scalar
from biotope.model.schema import Property
from biotope.sql.expressions import each, has_match
from biotope.sql.quoting import literal, quote


def aliased(columns: Iterable[tuple[str, str]]) -> list[str]:
    """The columns of a SELECT, from pairs of a name and an expression."""
    return [value if value in (name, quote(name)) else f"{value} AS {quote(name)}" for name, value in columns]


def replaced(text: str, replacements: Mapping[str, str]) -> str:
    """`text` after each replacement, in their order."""
    for old, new in replacements.items():
        text = f"replace({text}, {literal(old)}, {literal(new)})"
    return text


def each_value(prop: Property, change: Callable[[str], str]) -> str:
    """The property with `change` applied to its value, or to each item of a list."""
    column = quote(prop.column)
    return each(column, change) if prop.type.is_list else change(column)


def any_value(prop: Property, test: Callable[[str], str]) -> str:
    """Whether the property's value, or any item of a list, passes `test`."""
    return f"list_contains({each_value(prop, test)}, TRUE)" if prop.type.is_list else each_value(prop, test)


def containing(pattern: str) -> Callable[[str], str]:
    """A test for `any_value`: whether a text has a match of `pattern`."""
    return lambda text: has_match(text, pattern)


def as_text(value: str, scalar: Scalar) -> str:
    return value if scalar == "text" else float_text(value) if scalar == "float" else f"CAST({value} AS VARCHAR)"


def float_text(number: str, infinity: str = "Infinity") -> str:
    """The shortest text that reads back as the same number, with NaN and infinity as most parsers spell them."""
    return (
        f"CASE WHEN isnan({number}) THEN 'NaN' WHEN isinf({number})"
        f" THEN if({number} > 0, '{infinity}', '-{infinity}') ELSE CAST({number} AS VARCHAR) END"
    )


def json_value(prop: Property) -> str:
    """The property, ready for `json_object` or `to_json`. JSON has no NaN or infinity, so these become text."""
    if prop.type.scalar != "float":
        return quote(prop.column)
    return each_value(prop, lambda number: f"if(isfinite({number}), to_json({number}), to_json({float_text(number)}))")


def json_limitations(properties: Mapping[str, Property]) -> list[Limitation]:
    """The values that `json_value` changes."""
    return [
        Limitation(
            f"{name!r} is NaN or infinite. JSON has no such number, so it is written as text.",
            any_value(prop, lambda number: f"NOT isfinite({number})"),
            code="exported_as_text",
            property=name,
        )
        for name, prop in properties.items()
        if prop.type.scalar == "float"
    ]


def concat(parts: Iterable[str], function: str = "concat") -> str:
    """A call that joins texts, with one argument on each line."""
    return f"{function}(\n" + ",\n".join(f"    {part}" for part in parts) + "\n  )"


def json_object(members: Mapping[str, str]) -> str:
    return f"json_object({', '.join(f'{literal(name)}, {value}' for name, value in members.items())})"
