"""Choose each table's key, and each column's references."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from biotope.core.errors import counted
from biotope.sources.structure import names
from biotope.sources.structure.measure import Measurements
from biotope.sources.structure.overlaps import AS_WRITTEN, Overlap, find_overlaps
from biotope.sources.structure.references import Reference, Support, choose_reference, declared_reference
from biotope.sources.structure.tables import Table, TableColumn

_ENOUGH_ROWS = 20  # with fewer, a column is often unique by chance
_NEARLY_UNIQUE = 0.9


@dataclass(frozen=True)
class Structure:
    """The references of all columns: one each at most or, in an id space, one for each table that has its values."""

    measured: Measurements
    overlaps: Mapping[TableColumn, Sequence[Overlap]]
    references: Mapping[TableColumn, Sequence[Reference]]

    def sure(self, column: TableColumn) -> Reference | None:
        """The column's reference, if it has just one and that is beyond doubt."""
        references = self.references.get(column, ())
        return references[0] if len(references) == 1 and not references[0].doubt else None


def find_structure(measured: Measurements, *, exact: bool) -> Structure:
    """Set each table's `key`, and find the references. If `exact`, no key repeats, and no value is respelled."""
    for table in measured.tables:
        _choose_key(table, exact=exact)
    declared = {column.declared_target for column in measured.columns}
    targets = [
        column
        for column in measured.columns
        if column is column.table.key or column in declared or (column.is_unique and column.can_identify)
    ]
    columns = [
        column
        for column in measured.columns
        if not column.table.is_outside and (column.can_identify or column.declared_target)
    ]
    overlaps = defaultdict[TableColumn, list[Overlap]](list)
    for overlap in find_overlaps(measured, columns, targets, respell=not exact):
        overlaps[overlap.column].append(overlap)
    # Of two unique columns with the same values, only the lesser may refer to the other.
    upward = {
        column: [each for each in overlaps[column] if not column.is_unique or _rank(each.target) > _rank(column)]
        for column in columns
    }
    first_round = {column: _references(column, upward[column], set()) for column in targets if column in upward}
    subordinate = {column for column, chosen in first_round.items() if chosen and not chosen[0].doubt}
    references = {column: _references(column, upward[column], subordinate) for column in columns}
    structure = Structure(measured, overlaps, references)
    for table in measured.tables:
        _drop_copies(table, structure, references)
        _give_up_borrowed_key(table, structure)
    for reference in filter(None, map(structure.sure, columns)):
        if not (table := reference.target.table).key and reference.target.is_unique:
            table.key = reference.target
            table.key_evidence = f"{_uniqueness(table.key)}, and {reference.overlap.column} refers to it"
    return structure


def is_own_id(column: TableColumn) -> bool:
    """Whether a column is named as its table's id: `id`, or `patient_id` in `patients`."""
    stem = names.stem(column.name)
    is_called_id = names.is_id_name(column.name) and len(names.words(column.name)) == 1 and not stem
    return is_called_id or (bool(stem) and names.noun("_".join(stem)) == names.noun(column.table.name))


def _choose_key(table: Table, *, exact: bool) -> None:
    """The declared key, or else a unique column that is named as an id or comes first."""
    if table.declared_key:
        first, *others = table.declared_key
        if not others and first.is_full:
            table.key, table.key_evidence = first, f"the declared key; {_uniqueness(first)}"
        return
    usable = [column for column in table.columns if column.is_full and column.can_identify]
    unique = [column for column in usable if column.is_unique]
    own = [column for column in usable if is_own_id(column) and names.is_id_name(column.name)]
    first_one = [column for column in unique if column is table.columns[0]]
    choices = [
        *(column for column in own if column.is_unique),
        *(column for column in own if not exact and column.distinct >= _NEARLY_UNIQUE * table.rows),
        *(column for column in first_one if names.is_id_name(column.name) or is_own_id(column)),
        *(column for column in first_one if not column.is_digits or table.rows >= _ENOUGH_ROWS),
        *(column for column in unique if is_own_id(column)),
        *(column for column in unique if names.is_id_name(column.name) and table.rows >= _ENOUGH_ROWS),
    ]
    if choices:
        table.key, table.key_evidence = choices[0], _uniqueness(choices[0])


def _uniqueness(column: TableColumn) -> str:
    rows = counted(column.table.rows, "row")
    return f"unique in {rows}" if column.is_unique else f"{counted(column.distinct, 'value')} in {rows}"


def _rank(column: TableColumn) -> tuple[bool, bool, bool, int, int]:
    table, is_key = column.table, column is column.table.key
    is_own = is_key and (is_own_id(column) or (column in table.declared_key and not column.declared_target))
    return table.is_outside, is_own, is_key, column.distinct, -column.number


def _references(column: TableColumn, overlaps: Sequence[Overlap], subordinate: set[TableColumn]) -> list[Reference]:
    if column.declared_target:
        return [declared_reference(column, column.declared_target, overlaps)]
    space = column.table.id_space
    if space and column is not column.table.key and (column.is_list or not column.is_digits):
        keys = (each for each in overlaps if each.target is each.target.table.key and each.spelling == AS_WRITTEN)
        within = [each for each in keys if each.target.table.id_space == space]
        if sum(each.shared for each in within) == column.distinct:
            return [Reference(each, Support.HINT) for each in within]
    chosen = choose_reference(overlaps, subordinate)
    return [chosen] if chosen else []


def _drop_copies(table: Table, structure: Structure, references: dict[TableColumn, list[Reference]]) -> None:
    """Drop a reference to another table's unique column, if it only repeats one to that table's key."""
    sure = {column: each for column in table.columns if (each := structure.sure(column))}
    by_key = {each.target.table: column for column, each in sure.items() if each.target is each.target.table.key}
    for column, reference in sure.items():
        other = by_key.get(reference.target.table)
        is_guessed = reference.support < Support.DECLARED and reference.target is not reference.target.table.key
        if other and is_guessed and not structure.measured.varying(other, [column])[column]:
            references[column] = []


def _give_up_borrowed_key(table: Table, structure: Structure) -> None:
    """Unset a key that is a reference which happens to be unique, unless the table plainly extends the other one."""
    key = table.key
    if not key or table.declared_key or is_own_id(key) or not structure.sure(key):
        return
    is_only_reference = sum(bool(structure.sure(column)) for column in table.columns) == 1
    if not (is_only_reference and key is table.columns[0] and table.rows >= _ENOUGH_ROWS):
        table.key, table.key_evidence = None, ""
