"""Join a lookup's answers to rows, by its policies."""

from __future__ import annotations

from biotope.engine.base import Engine
from biotope.mapping.lookups.answers import Answers
from biotope.mapping.steps import LookUp
from biotope.sql.expressions import each, member_of, struct_of
from biotope.sql.joins import lookup_join
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.relation import Relation


def look_up(engine: Engine, name: str, rows: str, step: LookUp, answers: Answers) -> tuple[Relation, Relation]:
    """The query `rows` with the step's columns, in any order; and a view of each value that was asked for.

    The view has `key`, `_file`, `_row`, and `choices`, which is null for a miss.
    """
    key = step.column("key")
    asking = select(["*", f"{step.asked} AS {key}"], subquery(rows))
    if step.is_list:
        return _look_up_items(engine, name, engine.table(f"{name}_asking", asking), step, answers)
    added = {"value": _value(key, answers), "file": _origin("file", answers), "row": _origin("row", answers)}
    added |= {"choice": "answer.choice", "choices": "answer.choices"}
    columns = ["asking.*", *(f"{sql} AS {step.column(role)}" for role, sql in added.items())]
    joined = select(columns, "asking", joins=[_join(f"asking.{key}", answers)])
    table = engine.table(name, with_steps({"asking": asking}, joined))
    asked = select(
        [f"{key} AS key", "_file, _row", f"{step.column('choices')} AS choices"],
        table,
        where=f"{key} IS NOT NULL AND coalesce({step.column('choice')}, 1) = 1",
    )
    return table, engine.view(f"{name}_asked", asked)


def _look_up_items(
    engine: Engine, name: str, asking: Relation, step: LookUp, answers: Answers
) -> tuple[Relation, Relation]:
    """Each distinct list is answered once, and joined back as a whole, so the rows need no number of their own."""
    key = step.column("key")
    item = ["list", "unnest(list) AS item", "unnest(range(len(list))) AS position"]
    found = [
        "list, item, position",
        f"{_value('item', answers)} AS value",
        *(f"{_origin(part, answers)} AS {part}" for part in ("file", "row")),
        "answer.choice",
    ]
    in_order = "ORDER BY position, choice"
    lists = [
        "list",
        f"{_values(answers)} AS value",
        *(f"list({part} {in_order}) FILTER (WHERE row IS NOT NULL) AS {part}" for part in ("item", "file", "row")),
    ]
    steps = {
        "lists": select([f"DISTINCT {key} AS list"], asking),
        "items": select(item, "lists"),
        "found": select(found, "items", joins=[_join("item", answers)]),
        "answered": select(lists, "found", group_by="list"),
    }
    value = f"CASE WHEN {key} IS NOT NULL THEN coalesce(answered.value, []) END"
    added = {"key": "answered.item", "value": value, "file": "answered.file", "row": "answered.row"}
    columns = [f"asking.* EXCLUDE ({key})", *(f"{sql} AS {step.column(role)}" for role, sql in added.items())]
    joined = select(columns, f"{asking} AS asking", joins=[lookup_join("answered", [(key, "answered.list")])])
    table = engine.table(name, with_steps(steps, joined))
    asked = select(
        ["item AS key", "_file, _row", "answer.choices"],
        subquery(select([f"unnest({key}) AS item", "_file, _row"], asking)),
        joins=[_join("item", answers)],
        where="item IS NOT NULL AND coalesce(answer.choice, 1) = 1",
    )
    return table, engine.view(f"{name}_asked", asked)


def _join(key: str, answers: Answers) -> str:
    """Only `ambiguous: all` joins more than a key's first value."""
    table = str(answers.table)
    if answers.spec.ambiguous != "all":
        table = f"(SELECT * FROM {table} WHERE choice = 1)"
    return lookup_join(f"{table} AS answer", [(key, "answer.key")])


def _origin(column: str, answers: Answers) -> str:
    """A column of the answer, or null where that is not taken."""
    is_all = answers.spec.ambiguous == "all"
    return f"answer.{column}" if is_all else f"CASE WHEN answer.choices = 1 THEN answer.{column} END"


def _value(key: str, answers: Answers) -> str:
    value = _origin("value", answers)
    return f"CASE WHEN answer.choices IS NULL THEN {key} ELSE {value} END" if answers.spec.missing == "keep" else value


def _values(answers: Answers) -> str:
    """The aggregate for one list's values: in the order of its items or, with `ambiguous: all`, distinct and sorted."""
    if answers.spec.ambiguous != "all":
        return "list(value ORDER BY position) FILTER (WHERE value IS NOT NULL OR item IS NULL)"
    sortable = struct_of([("value", f"TRY({answers.shape.value('value')})"), ("text", "value")])
    distinct = f"list_sort(list(DISTINCT {sortable}) FILTER (WHERE value IS NOT NULL))"
    return each(distinct, lambda pair: member_of(pair, "text"))
