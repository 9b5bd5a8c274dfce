"""Choose the notations in which to read an entity's numbers and dates, and tell the user of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Findings, Place
from biotope.loaders.dictionary.cells import KINDS, cleaned
from biotope.loaders.dictionary.data_files import EntityText
from biotope.loaders.dictionary.model import Entity, EntityField
from biotope.loaders.dictionary.request import LoadRequest
from biotope.values.detect import DECIMAL_COMMA, TypedText, best_date_notations, best_number_notation
from biotope.values.notation import Notation
from biotope.values.policies import LOAD
from biotope.values.probe import TypeProbe

FieldNotations = dict[str, tuple[Notation, ...]]  # by the field's name; the others are in the standard notation


@dataclass(frozen=True)
class NotationChooser:
    probe: TypeProbe
    request: LoadRequest
    entity: Entity
    source: EntityText
    findings: Findings

    def given(self) -> FieldNotations:
        """The notations that the options give."""
        decimal = None if self.request.finalize else self.request.decimal  # the engine wrote the text of staged rows
        return {field.name: (Notation(decimal, grouped=True),) for field in self._numbers} if decimal else {}

    def detected(self, unfit: Sequence[EntityField]) -> FieldNotations:
        """The notations that the data shows, given the fields with values that could not be read."""
        chosen = {}
        if not self.request.decimal and (notations := self._of_numbers(set(unfit))):
            chosen = {field.name: notations for field in self._numbers}
        for field in unfit:
            if field.type in ("date", "datetime") and not field.multi_select and (notations := self._of_dates(field)):
                chosen[field.name] = notations
        return chosen

    @property
    def _numbers(self) -> list[EntityField]:
        return [field for field in self.entity.fields if field.type in ("integer", "float") and not field.multi_select]

    def _column(self, field: EntityField) -> TypedText:
        return TypedText(cleaned(self.source.cells[field.name]), KINDS[field.type])

    def _of_numbers(self, unfit: set[EntityField]) -> tuple[Notation, ...]:
        columns = [self._column(field) for field in self._numbers]
        unfit_columns = [self._column(field) for field in self._numbers if field in unfit]
        detection, place = best_number_notation(self.probe, LOAD, columns, unfit_columns), Place(self.source.shown)
        if detection.ambiguous:
            self.findings.warn(
                "a comma in its numbers may mark decimals or thousands. Pass --decimal-mark , or --decimal-mark .",
                place,
                code="ambiguous_decimal_mark",
            )
        for notation in detection.notations:
            self.findings.warn(
                f"its numbers are read as in {'1.234,5' if notation == DECIMAL_COMMA else '1,234.5'}.",
                place,
                code="local_notation",
                decimal_mark=notation.decimal,
            )
        return detection.notations

    def _of_dates(self, field: EntityField) -> tuple[Notation, ...]:
        detection = best_date_notations(self.probe, LOAD, self._column(field), self.request.date_order)
        dates, place = f"the dates of '{field.name}'", Place(self.source.shown)
        if detection.ambiguous:
            self.findings.warn(
                f"{dates} may begin with the day or the month. Pass --date-order dmy or mdy.",
                place,
                code="ambiguous_date_order",
                field=field.name,
            )
        if formats := [notation.date_format for notation in detection.notations]:
            message = f"{dates} are read as {' or '.join(formats)}."
            self.findings.warn(message, place, code="local_notation", field=field.name, date_formats=formats)
        return detection.notations
