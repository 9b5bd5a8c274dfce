"""From the claims on some nodes or edges: their records, the keys that joined them, and each value's origin.

Every list is cut to `limit` entries in the engine, and comes with its full count.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from biotope.core.errors import Place
from biotope.graph.store import Store
from biotope.model.claim_tables import slot_of
from biotope.model.claims import POSITION_BITS, Claims
from biotope.model.schema import Key, Property, Ranking
from biotope.sql.quoting import literal, one_of, quote, union_all

Json = dict[str, Any]


def parsed(text: str | None) -> Any:
    """A value that the engine wrote as JSON. NaN and infinity, which JSON lacks, become text."""
    return None if text is None else json.loads(text, parse_constant=str)


def as_json(value: str) -> str:
    return f"CAST(to_json({value}) AS VARCHAR)"


def place_json(place: Place) -> Json:
    return {"file": place.file, "line": place.line}


def rule_json(ranking: Ranking | None) -> Json | None:
    return {"text": str(ranking), **place_json(ranking.place)} if ranking else None


def claimed_values(claims: Claims, properties: Sequence[Property]) -> list[str]:
    """What a slot says of each property, in the type that the graph gives it, as JSON in v0, v1 and so on."""
    values = []
    for number, wanted in enumerate(properties):
        value = "NULL"
        if (given := claims.property(wanted.name)) and given.type.is_list <= wanted.type.is_list:
            column = quote(given.column)
            shaped = column if given.type.is_list == wanted.type.is_list else f"[{column}]"
            value = f"CASE WHEN {column} IS NOT NULL THEN to_json(CAST({shaped} AS {wanted.type.sql})) END"
        values.append(f"CAST({value} AS VARCHAR) AS v{number}")
    return values


class Provenance:
    """`held` is a table of claims: `element`, `id`, `_claim`, `_file`, `_row`, then the `claimed_values`."""

    def __init__(self, store: Store, held: str, properties: Sequence[Property], limit: int) -> None:
        self.store, self.held, self.properties, self.limit = store, held, properties, limit
        self._rows, self._slots = store.engine.rows, store.catalog.claims

    def _origin(self, claim: int, file: int, row: int) -> Json:
        claims = self._slots[claim >> POSITION_BITS]
        return {"source": claims.source, "file": claims.files[file] if claims.files else None, "row": row}

    def records(self, *, keyed: bool) -> dict[int, Json]:
        """For each element, its `record_count` and the first `records` of each slot, those that a key joined first."""
        later, joins = "0", ""
        if keyed:
            matches = f"SELECT claim, key, hub FROM {self.store.matches()} SEMI JOIN {self.held} ON claim = _claim"
            self.store.engine.table("matched", matches)
            later, joins = "m.claim IS NULL", "LEFT JOIN (SELECT DISTINCT claim FROM matched) m ON m.claim = _claim"
        groups = (
            f"SELECT element, count(*) AS size, min(_claim + (CAST({later} AS BIGINT) << 62), {self.limit}) AS firsts"
            f" FROM {self.held} {joins} GROUP BY element, {slot_of('_claim')}"
        )
        rows = self._rows(
            "records",
            f"SELECT element, size, list((_claim, _file, _row, id)) FROM {self.held}\n"
            f"JOIN (SELECT size, unnest(firsts) % {1 << 62} AS _claim FROM ({groups})) USING (_claim)\n"
            f"GROUP BY element, size, {slot_of('_claim')} ORDER BY min(_claim)",
        )
        joined = self._joined([first[0] for *_, firsts in rows for first in firsts]) if keyed else {}
        found: dict[int, Json] = defaultdict(lambda: {"record_count": 0, "sources": {}, "records": []})
        for element, count, firsts in rows:
            claims, entry = self._slots[firsts[0][0] >> POSITION_BITS], found[element]
            entry["record_count"] += count
            entry["sources"][claims.source] = entry["sources"].get(claims.source, 0) + count
            entry["records"] += [
                {"id": parsed(own) if claims.ends else own, **self._origin(claim, file, row)}
                | {"mapping": place_json(claims.place), "joined_by": joined.get(claim, [])}
                for claim, file, row, own in sorted(firsts)
            ]
        return found

    def _joined(self, claims: Sequence[int]) -> dict[int, list[Json]]:
        """The key values that each of these claims shares with another id."""
        engine, keys = self.store.engine, self.store.catalog.keys
        shown = engine.table("shown_matches", f"SELECT * FROM matched WHERE {one_of('claim', claims)}")
        rows = self._rows(
            "joins",
            f"SELECT claim, key, hub, holders FROM {shown} JOIN (SELECT key, hub, count(*) AS holders FROM matched"
            f" SEMI JOIN {shown} USING (key, hub) GROUP BY key, hub) USING (key, hub) ORDER BY claim, key",
        )
        values = {number: self._key_values(keys[number], number, shown) for number in {row[1] for row in rows}}
        found = defaultdict(list)
        for claim, number, hub, holders in rows:
            key = keys[number]
            places = [place_json(place) for place in key.places]
            found[claim].append({"key": key.name, "values": values[number][hub], "ids": holders, "rules": places})
        return found

    def _key_values(self, key: Key, number: int, shown: str) -> dict[int, Json]:
        """By hub. A field that the hub's slot lacks comes from the first other slot that gives it for that id."""
        columns = {found.name: f"h.v{n}" for n, found in enumerate(self.properties)}
        picks = []
        for index in range(len(key.fields)):
            cases = "".join(
                f" WHEN {member.slot} THEN {columns[name]}"
                for member in key.members
                if (name := member.properties[index]) in columns
            )
            value = f"CASE {slot_of('h._claim')} WHEN -1 THEN NULL{cases} END"
            picks.append(f"arg_min({value}, h._claim) FILTER (WHERE {value} IS NOT NULL)")
        hubs = (
            f"SELECT _claim AS hub, id FROM {self.held} WHERE _claim IN (SELECT hub FROM {shown} WHERE key = {number})"
        )
        rows = self._rows(
            "key_values",
            f"SELECT hub, {', '.join(picks)} FROM ({hubs}) k JOIN {self.held} h ON h.id = k.id AND h._claim >= hub"
            " GROUP BY hub",
        )
        return {hub: dict(zip(key.fields, map(parsed, values), strict=True)) for hub, *values in rows}

    def values(self) -> dict[int, list[Json]]:
        """For each element, the properties that have a value: the winner, who agrees with it, and the losers."""
        found: dict[int, list[Json]] = defaultdict(list)
        for element, number, loses, count, firsts in self._rows("values", self._contests()) if self.properties else ():
            wanted = self.properties[number]
            given = [
                {"value": parsed(value), **self._origin(claim, file, row), "records": records}
                for value, claim, file, row, records in firsts
            ]
            if not loses:
                winner = None if wanted.collect else given.pop(0)
                found[element].append(
                    {"name": wanted.name, "value": winner and winner.pop("value"), "winner": winner}
                    | {"rule": rule_json(wanted.ranking), "agreeing": given[: self.limit]}
                    | {"agreeing_count": count - bool(winner), "losers": [], "loser_count": 0}
                )
                continue
            entry, ranking = found[element][-1], wanted.ranking
            for loser in given:
                by_rank = ranking and ranking.rank(loser["source"]) != ranking.rank(entry["winner"]["source"])
                loser["reason"] = "priority" if by_rank else "first value"
            entry |= {"losers": given[: self.limit], "loser_count": count}
        return found

    def _contests(self) -> str:
        """Each value that a slot gives, once, ranked as the build ranks it: by source, then by claim."""
        standings = [
            (number, claims.slot, standing, found.collect)
            for number, found in enumerate(self.properties)
            for standing, claims in enumerate(
                sorted(self._slots, key=lambda claims: found.ranking.rank(claims.source) if found.ranking else 0)
            )
            if claims.property(found.name)
        ]
        listed = ", ".join(f"({', '.join(map(literal, row))})" for row in standings)
        columns = ", ".join(f'v{number} AS "{number}"' for number in range(len(self.properties)))
        given = self.store.engine.table(
            "given",
            f"SELECT *, (CAST(standing AS BIGINT) << {POSITION_BITS}) + claim % {1 << POSITION_BITS} AS place FROM (\n"
            f"  SELECT element, CAST(name AS INTEGER) AS number, value, {slot_of('_claim')} AS slot,"
            " min(_claim) AS claim, arg_min(_file, _claim) AS file, arg_min(_row, _claim) AS row, count(*) AS records\n"
            f"  FROM {self.held} UNPIVOT (value FOR name IN ({columns})) GROUP BY ALL\n"
            f") JOIN (VALUES {listed}) s(number, slot, standing, collects) USING (number, slot)",
        )
        return (
            "SELECT element, number, value <> best AND NOT collects AS loses, count(*),"
            f" min_by((value, claim, file, row, records), place, {self.limit + 1})\n"
            f"FROM {given} JOIN (SELECT element, number, arg_min(value, place) AS best FROM {given} GROUP BY ALL)"
            " USING (element, number) GROUP BY ALL ORDER BY ALL"
        )


def hold(store: Store, selects: Sequence[str], properties: Sequence[Property]) -> str:
    """Keep the claims that `selects` give as the table that `Provenance` reads. A reference follows its target."""
    engine = store.engine
    held = engine.table("claims_held", union_all(selects))
    references = [f"v{number}" for number, found in enumerate(properties) if found.reference]
    if not references:
        return held
    targets = union_all(f"SELECT {column} ->> '$' FROM {held}" for column in references)
    moved = f"SELECT {as_json('id')} AS old, {as_json('node')} AS new FROM {store.aliases()} WHERE id IN ({targets})"
    engine.table("moved", moved)
    replaced = ", ".join(f"coalesce(m{column}.new, {column}) AS {column}" for column in references)
    joins = " ".join(f"LEFT JOIN moved m{column} ON m{column}.old = {column}" for column in references)
    return engine.table("claims_followed", f"SELECT h.* REPLACE ({replaced}) FROM {held} h {joins}")
