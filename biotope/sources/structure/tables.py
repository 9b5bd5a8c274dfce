"""The tables to examine, and what is found out about their columns."""

from __future__ import annotations

from dataclasses import dataclass, field

from biotope.sql.relation import Relation
from biotope.values.grammar import ValueKind


@dataclass(frozen=True)
class Spread:
    """What a column's values are like, apart from those that could be placeholders. Counts are of distinct values."""

    distinct: int = 0
    cells: int = 0  # how often they occur, in all
    digits: int = 0  # those of digits alone
    numbers: int = 0
    dates: int = 0
    codes: int = 0  # those with a digit and no space
    spaced: int = 0
    global_ids: int = 0  # CURIEs, URLs and UUIDs
    longest: int = 0
    least: float | None = None  # of the numbers
    greatest: float | None = None
    example: str = ""


@dataclass(eq=False)
class Table:
    """Rows to examine. One that `is_outside` holds the ids of nodes that exist already, and can only be referred to."""

    name: str
    relation: Relation
    columns: list[TableColumn] = field(default_factory=list)
    declared_key: tuple[TableColumn, ...] = ()
    is_outside: bool = False
    id_space: str = ""  # names the tables among which no id occurs twice, as those of one Items file
    rows: int = 0
    key: TableColumn | None = None
    key_evidence: str = ""

    def add(self, name: str, text: str, kind: ValueKind = "text", *, is_list: bool = False) -> TableColumn:
        self.columns.append(TableColumn(self, name, text, kind, is_list))
        return self.columns[-1]


@dataclass(eq=False)
class TableColumn:
    """A column and its measurements. `text` is the SQL of its text or, if it `is_list`, of a list of texts."""

    table: Table = field(repr=False)
    name: str
    text: str
    kind: ValueKind
    is_list: bool
    declared_target: TableColumn | None = field(default=None, repr=False)
    number: int = 0  # among the columns of all tables
    spread: Spread = field(default_factory=Spread)  # of the items, if it has several
    suspects: dict[str, int] = field(default_factory=dict)  # how often each possible placeholder occurs
    nulls: dict[str, int] = field(default_factory=dict)  # the same for those that surely are; they are no suspects
    doubtful_nulls: tuple[str, ...] = ()
    separator: str = ""  # at which its texts are lists
    doubtful_separator: str = ""
    list_evidence: str = ""

    def __str__(self) -> str:
        return self.table.name if self.table.is_outside else f"{self.table.name}.{self.name}"

    @property
    def distinct(self) -> int:
        return self.spread.distinct + len(self.suspects)

    @property
    def filled(self) -> int:
        return self.spread.cells + sum(self.suspects.values())

    @property
    def has_several(self) -> bool:
        return self.is_list or bool(self.separator)

    @property
    def is_full(self) -> bool:
        return not self.has_several and self.filled == self.table.rows

    @property
    def is_unique(self) -> bool:
        return self.is_full and self.distinct == self.filled

    @property
    def is_digits(self) -> bool:
        return self.spread.digits == self.spread.distinct

    @property
    def can_identify(self) -> bool:
        """Whether its values could be ids. Fractions, dates, booleans and prose cannot."""
        spread = self.spread
        is_measure = spread.distinct > 0 and spread.distinct in (spread.numbers, spread.dates) and not self.is_digits
        return self.kind in ("text", "integer") and self.distinct > 0 and not is_measure and spread.longest <= 300

    @property
    def null_evidence(self) -> str:
        return ", ".join(f"{text!r} in {count:,} of {self.table.rows:,} rows" for text, count in self.nulls.items())
