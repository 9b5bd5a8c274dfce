"""Draft the properties of a slot: with their placeholders made null, their lists split and their types restored."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from biotope.authoring.infer.dataset import OpenRecordSet
from biotope.authoring.infer.draft import Property
from biotope.authoring.infer.ids import Pick
from biotope.engine.base import Engine
from biotope.formats.dialect import Dialect
from biotope.formats.inference import infer
from biotope.sources.structure.tables import TableColumn
from biotope.values.notation import STANDARD
from biotope.values.probe import TypeProbe


def plain_properties(opened: OpenRecordSet) -> list[Property]:
    """Each column as it is. A struct's member goes by its own name, unless another column has that too."""
    names = property_names(opened)
    return [
        Property(names[column], access.pick.selector, is_list=column.is_list)
        for column, access in opened.access.items()
        if access.can_be_property
    ]


def property_names(opened: OpenRecordSet) -> dict[TableColumn, str]:
    short = {c: c.name.rpartition(".")[2] if access.is_member else c.name for c, access in opened.access.items()}
    counts = Counter(name.lower() for column, name in short.items() if opened.access[column].can_be_property)
    return {column: name if counts[name.lower()] == 1 else column.name for column, name in short.items()}


def without_nulls(opened: OpenRecordSet, column: TableColumn, more: Sequence[str] = ()) -> Pick:
    return opened.access[column].pick.without([*column.nulls, *more], is_number=column.kind in ("integer", "float"))


def measured_properties(engine: Engine, opened: OpenRecordSet, columns: Sequence[TableColumn]) -> Iterator[Property]:
    """A property for each column, and after it a doubtful one if the column may mean something else."""
    names = property_names(opened)
    types = _types_without_nulls(engine, opened, columns)
    for column in columns:
        if not opened.access[column].can_be_property:
            continue
        pick, evidence = without_nulls(opened, column), [f"null for {column.null_evidence}"] * bool(column.nulls)
        selector = Pick(f"CAST({pick.expr} AS {types[column]})").selector if column in types else pick.selector
        if column.separator:
            selector, evidence = selector | {"split": column.separator}, [*evidence, column.list_evidence]
        yield Property(names[column], selector, "; ".join(evidence), is_list=column.has_several)
        if column.doubtful_separator:
            split = pick.selector | {"split": column.doubtful_separator}
            yield Property(names[column], split, column.list_evidence, is_doubtful=True)
        elif doubtful := [text for text in column.doubtful_nulls if text in column.suspects]:
            counts = ", ".join(f"{text!r} in {column.suspects[text]:,}" for text in doubtful)
            why = f"may mean null: {counts} of {column.table.rows:,} rows"
            yield Property(names[column], without_nulls(opened, column, doubtful).selector, why, is_doubtful=True)


def nested_properties(opened: OpenRecordSet) -> Iterator[Property]:
    for pick in opened.nested:
        why = "nested, so left out; this keeps it as text"
        yield Property(pick.field, {"expr": f"to_json({pick.expr})"}, why, is_doubtful=True)


def _types_without_nulls(
    engine: Engine, opened: OpenRecordSet, columns: Sequence[TableColumn]
) -> dict[TableColumn, str]:
    """The SQL type of each column that is text only because of its placeholders."""
    texts = [column for column in columns if column.kind == "text" and column.nulls and not column.has_several]
    cleaned = [Dialect(null_values=tuple(column.nulls)).without_nulls(column.text) for column in texts]
    guesses = infer(TypeProbe(engine, opened.table.relation), cleaned, Dialect(), [column.name for column in texts])
    return {
        column: guess.shape.sql_type
        for column, guess in zip(texts, guesses, strict=True)
        if guess.shape.kind in ("integer", "float", "boolean", "date") and guess.shape.notation == STANDARD
    }
