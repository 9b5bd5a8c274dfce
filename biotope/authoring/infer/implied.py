"""Find the things that have no table of their own: the genes and diseases of a table of associations."""

from __future__ import annotations

from collections.abc import Sequence

from biotope.sources.structure import names
from biotope.sources.structure.keys import Structure
from biotope.sources.structure.overlaps import Overlap, find_overlaps
from biotope.sources.structure.tables import Table, TableColumn

_NAME_WORDS = ("name", "symbol", "label", "title", "description")
_VAGUE_STEMS: tuple[list[str], ...] = ([], ["database"], ["db"])


def implied_entities(structure: Structure, tables: Sequence[Table]) -> tuple[list[list[TableColumn]], list[Overlap]]:
    """The id columns of tables without a key that refer to nothing, in groups that name one kind of thing.

    The overlaps are those among these columns and the tables' keys.
    """
    columns = [column for table in tables if not table.key for column in _loose_ids(table, structure)]
    if not columns:
        return [], []
    ids = [*columns, *(table.key for table in tables if table.key)]
    overlaps = find_overlaps(structure.measured, ids, columns, respell=False)
    between = {(each.column, each.target): each for each in overlaps}
    groups: list[list[TableColumn]] = []
    for column in sorted(columns, key=lambda each: -each.distinct):
        alike = [g for g in groups if any(_are_alike(column, other, between.get((column, other))) for other in g)]
        joined = [*(other for group in alike for other in group), column]
        groups = [*(group for group in groups if group not in alike), joined]
    return sorted(groups, key=lambda group: min(column.number for column in group)), overlaps


def implied_name(group: Sequence[TableColumn]) -> str:
    """What the columns' names say that they name, or else the prefix of their ids."""
    stems = [names.without_end(_stem(column)) for column in group]
    best = max(stems, key=lambda stem: (stem not in _VAGUE_STEMS, stems.count(stem)))
    if best in _VAGUE_STEMS:  # `database_id, disease_name` names diseases
        beside = [names.words(other.name) for column in group for other in _following(column)]
        best = next((words[:-1] for words in beside if words[1:] and words[-1] in _NAME_WORDS), best)
    prefix, colon, _ = group[0].spread.example.partition(":")
    return names.noun("_".join(best) or (prefix if colon else "node"))


def describing_columns(structure: Structure, column: TableColumn) -> dict[TableColumn, int]:
    """The columns that describe what an id column names, each with the number of ids that have several values.

    One must share a word with the id's name, or be a name that follows it, and have one value for nearly every id.
    """
    columns, own = column.table.columns, set(_stem(column))
    twins = [other for other in columns if names.are_ends(column.name, other.name)]
    candidates = [
        other
        for other in columns
        if other is not column and not other.is_list and not names.is_id_name(other.name) and not structure.sure(other)
        if (own & set(names.words(other.name)) and not twins)
        or (other in _following(column) and set(names.words(other.name)) & set(_NAME_WORDS))
    ]
    varying = structure.measured.varying(column, candidates)
    return {other: count for other, count in varying.items() if count <= column.distinct / 20}


def _following(column: TableColumn) -> list[TableColumn]:
    """The next column, if there is one."""
    columns = column.table.columns
    return columns[columns.index(column) + 1 :][:1]


def _stem(column: TableColumn) -> list[str]:
    """`gene` for both `attributes.gene_id` and `gene.id`."""
    return names.stem(column.name.rpartition(".")[2]) or names.stem(column.name)


def _loose_ids(table: Table, structure: Structure) -> list[TableColumn]:
    usable = [each for each in table.columns if each.is_full and each.can_identify and not each.spread.spaced]
    first_two = table.columns[:2]
    is_pair = len(first_two) == 2 and all(each in usable for each in first_two)
    ends = first_two if is_pair and names.are_ends(*(each.name for each in first_two)) else []
    return [
        column
        for column in usable
        if not structure.sure(column) and not column.declared_target
        if column in ends or (names.is_id_name(column.name) and column.distinct >= 2 and not _is_a_kind(column))
    ]


def _is_a_kind(column: TableColumn) -> bool:
    """Whether a column has so few values that it sorts the rows into kinds, as `predicate_id` does."""
    return column.distinct < 10 and column.table.rows > 10 * column.distinct and column not in column.table.columns[:2]


def _are_alike(column: TableColumn, other: TableColumn, overlap: Overlap | None) -> bool:
    stems = [names.without_end(_stem(each)) for each in (column, other)]
    if column.table is other.table and names.are_ends(column.name, other.name):
        return bool(stems[0] or overlap)
    is_named_alike = bool(stems[0]) and stems[0] == stems[1]
    return bool(overlap and (is_named_alike or (overlap.is_beyond_chance and overlap.share >= 0.5)))
