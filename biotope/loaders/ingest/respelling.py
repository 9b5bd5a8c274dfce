"""Read a column that a spreadsheet saved in a local spelling, such as `1.234,5` or `31.12.2024`, if that is certain."""

from __future__ import annotations

from biotope.engine.base import Engine
from biotope.loaders.ingest.casts import ColumnType
from biotope.values.notation import Notation, date_notations

_NUMBERS = [Notation(".", grouped=True), Notation(",", grouped=True)]


def respelled(engine: Engine, relation: str, text: str, type_: ColumnType) -> tuple[str, str] | None:
    """SQL for a column's text in the standard spelling, and an example; None unless one other reading fits it all."""
    kind = "float" if type_.kind == "integer" else type_.kind  # or `2,000` would not be seen to have two readings
    filled = f"{relation} WHERE trim({text}) <> ''"
    if not kind:
        return None
    (example,) = engine.row("misfit", f"SELECT arg_min({text}, _row) FROM {filled} AND {type_.cast(text)} IS NULL")
    if example is None:
        return None
    dates = [way for found, way in date_notations(example) if way.date_format and found in ("date", kind)]
    candidates = _NUMBERS if kind == "float" else dates
    if not candidates:
        return None
    fit = engine.row(
        "spellings", f"SELECT {', '.join(f'bool_and({c.fits(kind, text)})' for c in candidates)} FROM {filled}"
    )
    readings = [
        f"CASE WHEN trim({text}) <> '' THEN CAST({way.read(kind, text)} AS VARCHAR) ELSE {text} END"
        for way, fits in zip(candidates, fit, strict=True)
        if fits
    ]
    differ = " OR ".join(f"{other} <> {readings[0]}" for other in readings[1:]) or "FALSE"
    if not readings or engine.rows("ambiguous", f"SELECT 1 FROM {relation} WHERE {differ} LIMIT 1"):
        return None
    old, new = type_.cast(text), type_.cast(readings[0])
    # A value that the standard spelling would have read as another makes the most telling example.
    changed = f"SELECT {text}, CAST({new} AS VARCHAR) FROM {relation} WHERE {new} IS DISTINCT FROM {old}"
    examples = engine.rows("example", f"{changed} ORDER BY {old} IS NULL, _row LIMIT 1")
    return next(((readings[0], f"'{written}' is read as {value}") for written, value in examples), None)
