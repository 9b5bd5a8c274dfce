"""From the claims on some nodes or edges: their records, the keys that joined them, and each value's origin.

Nothing is decided again here: key matches and losing values are read from the stored graph. Every list is cut to
`limit` entries in the engine, and comes with its full count.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from biotope.core.errors import Place
from biotope.graph.answers import lookup_answers
from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.model.claim_tables import slot_of, value_as
from biotope.model.claims import POSITION_BITS, Claims
from biotope.model.ranking import BY_FIRST_VALUE, BY_PRIORITY, ClaimOrder, lost_by_priority
from biotope.model.schema import Key, Property, Ranking
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, one_of, union_all
from biotope.sql.relation import Relation

Json = dict[str, Any]


def parsed(text: str | None) -> Any:
    """A value that the engine wrote as JSON. NaN and infinity, which JSON lacks, become text."""
    return None if text is None else json.loads(text, parse_constant=str)


def as_json(value: str) -> str:
    """SQL for a value as JSON text. Null stays null."""
    return f"CAST(to_json({value}) AS VARCHAR)"


def place_json(place: Place) -> Json:
    return {"file": place.file, "line": place.line}


def slot_of_claim(catalog: Catalog, claim: int) -> Claims:
    return catalog.slots[claim >> POSITION_BITS]


def origin_json(catalog: Catalog, claim: int, file: int, row: int) -> Json:
    """A claim's `source`, `file` and `row`; and `line` too, where rows are numbered by the file's lines."""
    claims = slot_of_claim(catalog, claim)
    origin = {"source": claims.source, "file": claims.files[file] if claims.files else None, "row": row}
    return origin | {claims.numbering: row}


def rule_json(ranking: Ranking | None) -> Json | None:
    return {"text": str(ranking), **place_json(ranking.place)} if ranking else None


def value_column(number: int) -> str:
    return f"value_{number}"


def claimed_values(claims: Claims, properties: Sequence[Property]) -> list[str]:
    """What a slot says of each property, as the merge read it, in JSON: a `value_column` for each."""
    values = []
    for number, prop in enumerate(properties):
        claimed = claims.property(prop.name)
        wanted = claimed.type if claimed and prop.aggregate else prop.type  # a count is not of its values' type
        values.append(f"{as_json(value_as(claimed, wanted))} AS {value_column(number)}")
    return values


def _answers_for(prop: Property, answers: list[Json]) -> Json:
    """Those of a claim's lookups that the property's own selector made."""
    own = [answer for answer in answers if answer["selector"] == f"properties.{prop.name}"]
    return {"lookups": own} if own else {}


class Provenance:
    """Explains the claims of one query: `element`, `id`, `_claim`, `_file`, `_row`, then the `claimed_values`.

    Use it inside a scope of the engine, which frees the tables that it makes.
    """

    def __init__(self, store: Store, claims: str, properties: Sequence[Property], limit: int) -> None:
        self._store, self._engine = store, store.engine
        self._properties, self._limit = properties, limit
        self._claims = self._with_references_followed(self._engine.table("explained_claims", claims))

    def _with_references_followed(self, claims: Relation) -> Relation:
        """Replace each reference by the id that its target keeps."""
        columns = [value_column(number) for number, prop in enumerate(self._properties) if prop.reference]
        if not columns:
            return claims
        targets = union_all(f"SELECT {column} ->> '$' FROM {claims}" for column in columns)
        renames = [f"{as_json('id')} AS old", f"{as_json('node')} AS new"]
        moved = self._engine.table("moved_targets", select(renames, self._store.aliases(), where=f"id IN ({targets})"))
        replaced = ", ".join(f"coalesce(of_{column}.new, {column}) AS {column}" for column in columns)
        joins = [f"LEFT JOIN {moved} of_{column} ON of_{column}.old = {column}" for column in columns]
        return self._engine.table("followed_claims", select([f"c.* REPLACE ({replaced})"], f"{claims} c", joins=joins))

    def records(self, *, has_merges: bool) -> dict[int, Json]:
        """For each element, its `record_count`, their `sources`, and a few `records` of each slot."""
        matches = None
        if has_merges:
            own = f"SEMI JOIN {self._claims} ON claim = _claim"
            query = select(["claim", "key", "hub AS key_value_id"], self._store.matches(), joins=[own])
            matches = self._engine.table("explained_matches", query)
        rows = self._engine.rows("records", self._first_records(matches))
        joined_by = self._joined_by(matches, [first[0] for *_, firsts in rows for first in firsts]) if matches else {}
        answers = lookup_answers(self._store, (first[0] for *_, firsts in rows for first in firsts), self._limit)
        by_element: dict[int, Json] = defaultdict(lambda: {"record_count": 0, "sources": {}, "records": []})
        for element, count, firsts in rows:
            claims, entry = slot_of_claim(self._store.catalog, firsts[0][0]), by_element[element]
            entry["record_count"] += count
            entry["sources"][claims.source] = entry["sources"].get(claims.source, 0) + count
            entry["records"] += [
                {"id": parsed(own_id) if claims.ends else own_id, **origin_json(self._store.catalog, claim, file, row)}
                | {"mapping": place_json(claims.place), "joined_by": joined_by.get(claim, [])}
                | ({"lookups": answers[claim]} if claim in answers else {})
                for claim, file, row, own_id in sorted(firsts)
            ]
        return by_element

    def _first_records(self, matches: Relation | None) -> str:
        """For each element and slot: how many claims it has, and the first. Those that a key matched are preferred."""
        is_unmatched = f"_claim NOT IN (SELECT claim FROM {matches})" if matches else "FALSE"
        order = f"(CAST({is_unmatched} AS BIGINT) << 62) + _claim"  # claim numbers leave that bit free
        firsts = f"min_by(_claim, {order}, {self._limit}) AS firsts"
        steps = {
            "slots": select(["count(*) AS size", firsts], self._claims, group_by=f"element, {slot_of('_claim')}"),
            "shown": select(["size", "unnest(firsts) AS _claim"], "slots"),
        }
        query = select(
            ["element", "size", "list((_claim, _file, _row, id))"],
            self._claims,
            joins=["JOIN shown USING (_claim)"],
            group_by=f"element, size, {slot_of('_claim')}",
            order_by="min(_claim)",
        )
        return with_steps(steps, query)

    def _joined_by(self, matches: Relation, claims: Sequence[int]) -> dict[int, list[Json]]:
        """The key values that each of these claims shares with another id."""
        keys, same_value = self._store.catalog.keys, "USING (key, key_value_id)"
        shown = self._engine.table("shown_matches", select(["*"], matches, where=one_of("claim", claims)))
        sizes = select(
            ["key", "key_value_id", "count(*) AS ids"],
            matches,
            joins=[f"SEMI JOIN {shown} {same_value}"],
            group_by="ALL",
        )
        query = select(
            ["claim", "key", "key_value_id", "ids"], shown, joins=[f"JOIN sizes {same_value}"], order_by="claim, key"
        )
        rows = self._engine.rows("joined_by", with_steps({"sizes": sizes}, query))
        values = {number: self._key_values(keys[number], number, shown) for number in {row[1] for row in rows}}
        by_claim = defaultdict(list)
        for claim, number, key_value_id, ids in rows:
            key = keys[number]
            places = [place_json(place) for place in key.places]
            by_claim[claim].append(
                {"key": key.name, "values": values[number][key_value_id], "ids": ids, "rules": places}
            )
        return by_claim

    def _key_values(self, key: Key, number: int, shown: Relation) -> dict[int, Json]:
        """The fields of each shown value of one key, by `key_value_id`, which is the first claim that holds the value.

        If that claim's slot lacks a field, the field comes from the next claim on the same id that has it.
        """
        columns = {prop.name: value_column(n) for n, prop in enumerate(self._properties)}
        fields = []
        for index in range(len(key.fields)):
            cases = " ".join(
                f"WHEN {member.slot} THEN {columns[name]}"
                for member in key.members
                if (name := member.properties[index]) in columns
            )
            value = f"CASE {slot_of('_claim')} {cases} END" if cases else "NULL"
            fields.append(f"arg_min({value}, _claim) FILTER (WHERE {value} IS NOT NULL)")
        is_first = f"_claim IN (SELECT key_value_id FROM {shown} WHERE key = {number})"
        firsts = select(["_claim AS key_value_id", "id"], self._claims, where=is_first)
        join = f"JOIN {self._claims} later ON later.id = firsts.id AND _claim >= key_value_id"
        query = select(["key_value_id", *fields], "firsts", joins=[join], group_by="key_value_id")
        rows = self._engine.rows("key_values", with_steps({"firsts": firsts}, query))
        return {first: dict(zip(key.fields, map(parsed, values), strict=True)) for first, *values in rows}

    def values(self) -> dict[int, list[Json]]:
        """For each element, the properties that have a value: the winner, who agrees with it, and the losers."""
        by_element: dict[int, list[Json]] = defaultdict(list)
        rows = self._engine.rows("values", self._outcomes()) if self._properties else ()
        answers = lookup_answers(self._store, (first[1] for *_, firsts in rows for first in firsts), self._limit)
        for element, number, has_lost, count, firsts in rows:
            prop = self._properties[number]
            given = [
                {"value": parsed(value), **origin_json(self._store.catalog, claim, file, row), "records": records}
                | ({"reason": BY_PRIORITY if by_priority else BY_FIRST_VALUE} if has_lost else {})
                | _answers_for(prop, answers.get(claim, []))
                for value, claim, file, row, records, by_priority in firsts
            ]
            if has_lost:
                by_element[element][-1] |= {"losers": given[: self._limit], "loser_count": count}
                continue
            winner = given.pop(0) if prop.is_ranked else None
            by_element[element].append(
                {"name": prop.name, "value": winner and winner.pop("value"), "winner": winner}
                | {"rule": rule_json(prop.ranking), "agreeing": given[: self._limit]}
                | {"agreeing_count": count - bool(winner), "losers": [], "loser_count": 0}
            )
        return by_element

    def _outcomes(self) -> str:
        """For each element and property, a row of the values that stand, the winner first, then a row of the losers.

        Each value counts once for each slot that gives it. It has lost if the stored conflicts list its first claim.
        They name the winner too; where nothing lost, all values agree, and the first in the order of claims won.
        """
        numbered = ", ".join(f'{value_column(number)} AS "{number}"' for number in range(len(self._properties)))
        names = literal([prop.name for prop in self._properties])
        given = select(
            [
                "element, CAST(name AS INTEGER) AS number, value",
                "min(_claim) AS claim, arg_min(_file, _claim) AS file, arg_min(_row, _claim) AS row",
                "count(*) AS records",
            ],
            f"{self._claims} UNPIVOT (value FOR name IN ({numbered}))",
            group_by=f"element, name, value, {slot_of('_claim')}",
        )
        steps = {
            "lost": select(
                ["property", "claim", "winner"],
                self._store.conflicts(),
                joins=[f"SEMI JOIN {self._claims} ON _claim = claim"],
            ),
            "given": given,
            "judged": select(
                ["given.*", "winner IS NOT NULL AS has_lost", "max(winner) OVER (PARTITION BY element, number) AS won"],
                "given",
                joins=[f"LEFT JOIN lost ON lost.claim = given.claim AND lost.property = {names}[number + 1]"],
            ),
        }
        precedence = self._by_ranking(
            lambda ranking: ClaimOrder.of(self._store.catalog.claims, ranking).precedence("claim")
        )
        by_priority = self._by_ranking(
            lambda ranking: lost_by_priority("claim", "won", self._store.catalog.claims, ranking)
        )
        winner_first = f"CASE WHEN claim = won THEN -1 ELSE {precedence} END"
        firsts = f"min_by((value, claim, file, row, records, {by_priority}), {winner_first}, {self._limit + 1})"
        groups = "element, number, has_lost"
        return with_steps(steps, select([groups, "count(*)", firsts], "judged", group_by=groups, order_by=groups))

    def _by_ranking(self, expression: Callable[[Ranking | None], str]) -> str:
        """The expression that goes with the entry of the priorities for the property `number`."""
        numbers = defaultdict(list)
        for number, prop in enumerate(self._properties):
            numbers[prop.ranking].append(number)
        cases = (f"WHEN {one_of('number', own)} THEN {expression(ranking)}" for ranking, own in numbers.items())
        return f"CASE {' '.join(cases)} END"
