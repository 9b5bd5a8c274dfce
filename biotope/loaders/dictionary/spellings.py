"""Find out how a file spells its numbers and dates, when it does not follow the format."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from biotope.core.errors import Findings, Place
from biotope.engine.base import Engine
from biotope.loaders.dictionary import values
from biotope.loaders.dictionary.data_files import EntityText
from biotope.loaders.dictionary.model import Entity, EntityField
from biotope.loaders.dictionary.request import LoadRequest
from biotope.sql.quoting import quote
from biotope.values.notation import Notation, date_notations, date_order

Reading = tuple[Notation, ...]

_EXAMPLES = 20
_BATCH = 200  # fields to a query


@dataclass(frozen=True)
class Speller:
    """A reading is taken only if it fits more of the values than any other. A tie is never settled by a guess."""

    engine: Engine
    request: LoadRequest
    entity: Entity
    source: EntityText
    findings: Findings

    def given(self) -> dict[str, Reading]:
        decimal = None if self.request.finalize else self.request.decimal  # staged rows are spelled by the engine
        return {field.name: (Notation(decimal, grouped=True),) for field in self._numbers} if decimal else {}

    def found(self, unfit: Sequence[EntityField]) -> dict[str, Reading]:
        """Readings for the fields that have values which the format's own spelling cannot read."""
        readings = {}
        if not self.request.decimal and (reading := self._number_reading(set(unfit))):
            readings = {field.name: reading for field in self._numbers}
        for field in unfit:
            if field.type in ("date", "datetime") and not field.multi_select and (reading := self._date_reading(field)):
                readings[field.name] = reading
        return readings

    @property
    def _numbers(self) -> list[EntityField]:
        return [field for field in self.entity.fields if field.type in ("integer", "float") and not field.multi_select]

    def _text(self, field: EntityField) -> str:
        return values.cleaned(self.source.cells[field.name])

    def _count(self, expressions: Sequence[str]) -> int:
        """How many values the expressions give, over all rows."""
        counts = [f"count({expression})" for expression in expressions]
        batches = (", ".join(counts[at : at + _BATCH]) for at in range(0, len(counts), _BATCH))
        rows = quote(self.source.relation)
        return sum(sum(self.engine.row("try_spelling", f"SELECT {batch} FROM {rows}")) for batch in batches)

    def _fitting(self, fields: Sequence[EntityField], reading: Reading) -> int:
        return self._count([values.parsed(field.type, self._text(field), reading) for field in fields])

    def _number_reading(self, unfit: Collection[EntityField]) -> Reading | None:
        """One for the whole file: `1.250` is a thousand and more where other columns have decimal commas."""
        fields = self._numbers
        points, commas = (Notation(".", grouped=True),), (Notation(",", grouped=True),)
        mended = (
            f"CASE WHEN {values.parsed(field.type, self._text(field))} IS NULL"
            f" THEN {values.parsed(field.type, self._text(field), reading)} END"
            for field in fields
            if field in unfit
            for reading in (points, commas)
        )
        if not self._count(list(mended)):  # plain mistakes: the file's other columns need not be read
            return None
        has_commas = self._count([f"nullif(contains({self._text(field)}, ','), FALSE)" for field in fields])
        by_points, by_commas = self._fitting(fields, points), self._fitting(fields, commas) if has_commas else 0
        if max(by_points, by_commas) <= self._fitting(fields, ()):
            return None
        if by_points == by_commas:
            self._tell(
                "a comma in its numbers may mark decimals or thousands. Pass --decimal-mark , or --decimal-mark ."
            )
            return None
        self._tell(f"its numbers are read as in {'1.234,5' if by_commas > by_points else '1,234.5'}.")
        return commas if by_commas > by_points else points

    def _date_reading(self, field: EntityField) -> Reading | None:
        text = self._text(field)
        odd = f"{values.parsed(field.type, text)} IS NULL AND regexp_matches({text}, '[0-9]{{4}}')"
        query = (
            f"SELECT DISTINCT {text} AS t FROM {quote(self.source.relation)} WHERE {odd} ORDER BY t LIMIT {_EXAMPLES}"
        )
        spellings = dict.fromkeys(
            spelling
            for (example,) in self.engine.rows("date_examples", query)
            for kind, spelling in date_notations(example)
            if spelling.date_format and kind in ("date", field.type)
        )
        orders = [self.request.date_order] if self.request.date_order else ["dmy", "mdy"]
        readings = {tuple(way for way in spellings if date_order(way) in (None, order)) for order in orders} - {()}
        plain = self._fitting([field], ())
        scores = {reading: self._fitting([field], reading) - plain for reading in readings}
        best = [reading for reading, score in scores.items() if score == max(scores.values())]
        # A few odd dates among proper ones are mistakes, unless the user has said how to read them.
        if not best or scores[best[0]] <= (0 if self.request.date_order else plain):
            return None
        if len(best) > 1:
            self._tell(
                f"the dates of '{field.name}' may begin with the day or the month. Pass --date-order dmy or mdy."
            )
            return None
        self._tell(f"the dates of '{field.name}' are read as {' or '.join(way.date_format for way in best[0])}.")
        return best[0]

    def _tell(self, message: str) -> None:
        self.findings.warn(message, Place(self.source.shown))
