"""Measure how many of each column's values are among the ids of others, for all pairs in one join."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import counted
from biotope.sources.structure.measure import Measurements
from biotope.sources.structure.tables import TableColumn
from biotope.sql.expressions import count_where, matches
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, union_all

AS_WRITTEN = ""
WITH_COLON = ":"  # the ids have a colon where the column has an underscore
WITH_UNDERSCORE = "_"  # the reverse
PREFIX = r"^(\w+://.*[/#]|[A-Za-z][\w.-]*::?)"


@dataclass(frozen=True)
class Overlap:
    """The distinct values of `column` that are ids in `target`.

    `spelling` says what makes an id of a value: one of the three constants, or else a prefix to put before it.
    """

    column: TableColumn
    target: TableColumn
    spelling: str
    shared: int
    crowded: int  # shared whole numbers whose successor is an id too
    shared_suspects: Sequence[str]

    @property
    def nulls(self) -> tuple[str, ...]:
        """The possible placeholders that are no id, such as `0`."""
        return tuple(text for text in self.column.suspects if text not in self.shared_suspects)

    @property
    def values(self) -> int:
        return self.column.distinct - len(self.nulls)

    @property
    def share(self) -> float:
        return self.shared / self.values

    @property
    def evidence(self) -> str:
        return f"{self.shared:,} of {counted(self.values, 'value')} in {self.target}"

    @property
    def prefix(self) -> str:
        return "" if self.spelling in (WITH_COLON, WITH_UNDERSCORE) else self.spelling

    @property
    def is_beyond_chance(self) -> bool:
        """Whether the values alone show that both columns name the same things.

        Any small numbers lie in a run of ids. So numbers count only if their neighbours would have missed.
        """
        spread = self.column.spread
        if self.column.is_digits:
            isolated, missed = self.shared - self.crowded, self.values - self.shared
            return spread.longest >= 4 and isolated >= (8 if self.crowded else 5) and isolated > 5 * missed
        is_long_code = spread.longest >= 8 and spread.codes == spread.distinct
        is_curie = spread.global_ids or self.spelling == WITH_COLON
        return self.shared >= (1 if is_long_code or is_curie else 3 if spread.longest > 2 else 10)


def find_overlaps(
    measured: Measurements, columns: Sequence[TableColumn], targets: Sequence[TableColumn], *, respell: bool
) -> list[Overlap]:
    """Every pair that shares a value. With `respell`, `1` also meets `gene:1`, and `HP_1` meets `HP:1`."""
    ids = measured.of(targets)

    def spelled(spelling: str, value: str, where: str = "") -> str:
        return select(["column_number AS target", f"{spelling} AS spelling", f"{value} AS value"], ids, where=where)

    forms = [spelled(literal(AS_WRITTEN), "value")]
    if respell:
        prefix = f"regexp_extract(value, {literal(PREFIX)}, 1)"
        forms.append(spelled(prefix, f"value[length({prefix}) + 1:]", f"contains(value, ':') AND {prefix} <> ''"))
        for own, other in ((WITH_COLON, WITH_UNDERSCORE), (WITH_UNDERSCORE, WITH_COLON)):
            is_curie = matches("value", f"[A-Za-z]+{own}[A-Za-z0-9]+")
            forms.append(spelled(literal(own), f"replace(value, '{own}', '{other}')", is_curie))
    number = "CASE WHEN strlen(value) < 19 AND ascii(value) < 58 THEN TRY_CAST(value AS BIGINT) END AS whole"
    numbered = measured.engine.table("id_forms", select(["*", number], subquery(union_all(forms))))
    before = select(["DISTINCT target", "spelling", "whole - 1 AS whole", "TRUE AS has_next"], numbered)
    counts = ["count(*)", count_where("has_next"), "coalesce(list(value) FILTER (is_suspect), [])"]
    joins = [f"JOIN {numbered} USING (value)", f"LEFT JOIN {subquery(before)} USING (target, spelling, whole)"]
    query = select(
        ["column_number", "target", "spelling", *counts],
        measured.of(columns),
        joins=joins,
        where="column_number <> target",
        group_by="1, 2, 3",
        order_by="1, 2, 3",
    )
    rows = measured.engine.rows("overlaps", query)
    measured.engine.drop(numbered)
    return [Overlap(measured.columns[column], measured.columns[target], *rest) for column, target, *rest in rows]
