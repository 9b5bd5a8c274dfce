"""Give columns the types that their manifest declares, where every value fits."""

from __future__ import annotations

from dataclasses import replace

from biotope.core.errors import Finding, Place
from biotope.croissant.model import Field
from biotope.formats.base import Numbering
from biotope.formats.dialect import Dialect
from biotope.formats.inference import infer
from biotope.values.probe import TypeProbe, misfit
from biotope.values.shape import JSON, TEXT, Column, Route, Shape, name_key, native_kind

_TIMES = ("date", "datetime")
_WIDER = {("integer", "float"), ("date", "datetime")}


def _names(route: Route) -> tuple[str, ...]:
    return tuple(name_key(step) for step in route if step is not None)


def declare(column: Column, field: Field) -> Column:
    """The column with the field's types, still unchecked. Where it declares none, the file's own count."""
    declared = {_names(route): leaf for route, leaf in field.shape.leaves()}

    def typed(route: Route, leaf: Shape) -> Shape:
        wanted = declared.get(_names(route), Shape("unknown"))
        if wanted.kind == "unknown" or (wanted.kind in _TIMES and native_kind(leaf.stored) in _TIMES):
            return replace(leaf, kind="text") if leaf.kind == "unknown" else leaf
        return replace(leaf, kind=wanted.kind, notation=replace(leaf.notation, date_format=wanted.notation.date_format))

    return Column(column.raw, column.shape.with_leaves(typed))


def check_types(
    probe: TypeProbe, columns: dict[str, Column], files: tuple[str, ...], dialect: Dialect, numbering: Numbering
) -> tuple[dict[str, Column], list[Finding]]:
    """The columns with their true shapes, and a warning for each type that a value does not fit."""
    leaves = [
        (name, route, leaf) for name, column in columns.items() for route, leaf in column.shape.leaves() if leaf.parsed
    ]
    fits = probe.fit([(columns[name], route) for name, route, _ in leaves])
    failed = {(name, route): leaf for (name, route, leaf), fit in zip(leaves, fits, strict=True) if not fit}
    settled = _in_other_notations(
        probe, {key: leaf for key, leaf in failed.items() if not key[1] and leaf.stored == TEXT}, columns, dialect
    )
    settled |= _as_declared(probe, {key: leaf for key, leaf in failed.items() if key not in settled}, columns)
    failed = {key: leaf for key, leaf in failed.items() if key not in settled}
    warnings = []
    examples = probe.first([misfit(columns[name], route) for name, route in failed])
    for ((name, route), leaf), example in zip(failed.items(), examples, strict=True):
        kind = "text" if leaf.stored == JSON else native_kind(leaf.stored)
        settled[name, route] = replace(leaf, kind=kind)
        if example:
            label = ".".join([name, *filter(None, route)])
            message = (
                f"'{label}' is declared {leaf.kind}, but {example.text[:80]!r} in {numbering} {example.row:,} does not"
                f" fit that exactly, so it stays {kind}. Fix the value or the manifest, or run `biotope add --rebake`."
            )
            facts = {"field": label, "declared": leaf.kind, "example": example.text[:80], "row": example.row}
            warnings.append(Finding(message, Place(files[example.file]), "warning", code="type_mismatch", facts=facts))

    def corrected(name: str, column: Column) -> Column:
        return Column(column.raw, column.shape.with_leaves(lambda route, leaf: settled.get((name, route), leaf)))

    return {name: corrected(name, column) for name, column in columns.items()}, warnings


def _as_declared(
    probe: TypeProbe, failed: dict[tuple[str, Route], Shape], columns: dict[str, Column]
) -> dict[tuple[str, Route], Shape]:
    """The failed values that fit once their type is taken as given, as `0` and `1` fit a Boolean."""

    def declared(route: Route, leaf: Shape) -> Shape:
        return replace(leaf, notation=replace(leaf.notation, declared=True))

    keys = [key for key, leaf in failed.items() if leaf.kind not in _TIMES]
    trials = [(Column(columns[name].raw, columns[name].shape.with_leaves(declared)), route) for name, route in keys]
    return {key: declared(key[1], failed[key]) for key, fits in zip(keys, probe.fit(trials), strict=True) if fits}


def _in_other_notations(
    probe: TypeProbe, failed: dict[tuple[str, Route], Shape], columns: dict[str, Column], dialect: Dialect
) -> dict[tuple[str, Route], Shape]:
    """The failed columns that do fit in a notation which the manifest does not state, such as decimal commas.

    The notation is detected as `add` would, from all typed columns.
    """
    if not failed:
        return {}
    typed = [name for name, column in columns.items() if column.shape.stored == TEXT and column.shape.parsed]
    guesses = dict(zip(typed, infer(probe, [columns[name].raw for name in typed], dialect), strict=True))
    fitting = {}
    for key, leaf in failed.items():
        guess = guesses[key[0]]
        kinds = guess.shape.kind, leaf.kind
        if kinds in _WIDER or kinds[0] == kinds[1]:
            fitting[key] = replace(guess.shape, kind=leaf.kind)
        elif kinds == ("datetime", "date"):  # Croissant's Date takes times too
            fitting[key] = guess.shape
    return fitting
