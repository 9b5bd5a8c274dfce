"""Give each node or edge one value for each property, and keep the values that lost."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from biotope.engine.base import Engine
from biotope.model.claim_tables import by_slot, slot_of
from biotope.model.claims import POSITION_BITS, Claims
from biotope.model.schema import Property
from biotope.sql.quoting import literal, union_all

_BYTES_PER_VALUE = 64  # what an aggregate holds for one short text, in memory that cannot spill


@dataclass(frozen=True)
class Contest:
    """The claims on one label's elements, which are numbered by their first claim."""

    label: str
    slots: Sequence[Claims]
    properties: dict[int, Property]  # those to settle, by their number in `rows`
    rows: str  # _element, _claim, _file, _row, v<number>
    elements: str  # _element, id, target


@dataclass(frozen=True)
class Outcome:
    winners: str  # _element; v<number>, the value; w<number>, its claim
    disputed: tuple[int, ...] = ()  # the properties that had a losing value
    conflicts: str | None = None  # a table with the columns of the stored conflicts, and _element
    reads_rows: bool = False  # the winners are a view of the contest's rows, as no element has two claims


def in_passes(engine: Engine, name: str, size: int, query: Callable[[str], str], element: str = "_element") -> str:
    """Run an aggregate whose state cannot spill on as few elements at a time as fit. `query` takes a condition."""
    passes = engine.passes(size)
    if passes == 1:
        return engine.table(name, query("TRUE"))
    parts = [engine.table(f"{name}_{n}", query(f"abs(hash({element}) % {passes}) = {n}")) for n in range(passes)]
    return engine.view(name, union_all(f"SELECT * FROM {part}" for part in parts))


def resolve(engine: Engine, contest: Contest) -> Outcome:
    name, rows, properties = contest.label, contest.rows, contest.properties
    claims, elements = engine.row(f"{name}_claims", f"SELECT count(*), count(DISTINCT _element) FROM {rows}")
    if claims == elements:
        own = [
            f"{_distinct(f'v{n}') if found.collect else f'v{n}'} AS v{n}, _claim AS w{n}"
            for n, found in properties.items()
        ]
        return Outcome(
            engine.view(f"{name}_winners", f"SELECT _element, {', '.join(own)} FROM {rows}"), reads_rows=True
        )

    orders = {n: _Order(best_first(contest.slots, found)) for n, found in properties.items()}
    names = {order: f"_order{index}" for index, order in enumerate(dict.fromkeys(orders.values()))}
    ordered = f"SELECT *, {', '.join(f'{order.key} AS {column}' for order, column in names.items())} FROM {rows}"
    picks = ",\n  ".join(_pick(n, found, orders[n], names[orders[n]]) for n, found in properties.items())
    winners = in_passes(
        engine,
        f"{name}_winners",
        claims * len(properties) * _BYTES_PER_VALUE,
        lambda part: f"SELECT _element,\n  {picks}\nFROM ({ordered} WHERE {part}) GROUP BY _element",
    )
    return _with_conflicts(engine, contest, winners)


@dataclass(frozen=True)
class _Order:
    """Claims by rank, then by number: a claim's key is its number with the slot replaced by the slot's standing."""

    slots: tuple[int, ...]  # best first

    @property
    def key(self) -> str:
        return _shifted("_claim", dict(zip(self.slots, sorted(self.slots), strict=True)))

    def claim(self, key: str) -> str:
        return _shifted(key, dict(zip(sorted(self.slots), self.slots, strict=True)))


def _shifted(number: str, moves: dict[int, int]) -> str:
    shifts = {old: (new - old) << POSITION_BITS for old, new in moves.items()}
    return f"{number} + {by_slot(number, shifts)}" if any(shifts.values()) else number


def best_first(slots: Sequence[Claims], found: Property) -> tuple[int, ...]:
    ranked = sorted(slots, key=lambda claims: (found.ranking.rank(claims.source) if found.ranking else 0, claims.slot))
    return tuple(claims.slot for claims in ranked)


def _pick(n: int, found: Property, order: _Order, key: str) -> str:
    if found.collect:
        gathered = _distinct(f"flatten(list(v{n}) FILTER (WHERE v{n} IS NOT NULL))")
        return f"CASE WHEN count(v{n}) > 0 THEN {gathered} END AS v{n}"
    present = f"CASE WHEN v{n} IS NOT NULL THEN {key} END"
    return f"arg_min(v{n}, {present}) AS v{n}, {order.claim(f'min({present})')} AS w{n}"


def _distinct(items: str) -> str:
    return f"list_sort(list_distinct({items}))"


def _with_conflicts(engine: Engine, contest: Contest, winners: str) -> Outcome:
    name = contest.label
    ranked = {n: found for n, found in contest.properties.items() if not found.collect}
    if not ranked:
        return Outcome(winners)
    differs = {n: f"r.v{n} <> w.v{n}" for n in ranked}
    columns = ",\n  ".join(
        f"CASE WHEN {test} THEN r.v{n} END AS v{n}, CASE WHEN {test} THEN w.v{n} END AS b{n}, w.w{n}"
        for n, test in differs.items()
    )
    losers = engine.table(
        f"{name}_losers",
        f"SELECT r._element, r._claim, r._file, r._row,\n  {columns}\n"
        f"FROM {contest.rows} r JOIN {winners} w ON w._element = r._element WHERE {_any_of(list(differs.values()))}",
    )
    counts = engine.row(f"{losers}_count", f"SELECT {', '.join(f'count(v{n})' for n in ranked)} FROM {losers}")
    disputed = tuple(n for n, count in zip(ranked, counts, strict=True) if count)
    conflicts = None
    if disputed:
        each = union_all(
            f"SELECT _element, _claim, _file, _row, {literal(ranked[n].name)} AS property, w{n} AS winner,"
            f" {as_text(f'v{n}', ranked[n])} AS value, {as_text(f'b{n}', ranked[n])} AS winning_value"
            f" FROM {losers} WHERE v{n} IS NOT NULL"
            for n in disputed
        )
        conflicts = engine.table(
            f"{name}_conflicts",
            f"SELECT {literal(name)} AS label, id, target, property, claim, value, winner, winning_value,\n"
            "  _file, _row, _element\n"
            "FROM (\n"
            "  SELECT _element, property, value, winner, winning_value, min(_claim) AS claim,\n"
            "    arg_min(_file, _claim) AS _file, arg_min(_row, _claim) AS _row\n"
            f"  FROM ({each}) GROUP BY _element, property, value, winner, winning_value, {slot_of('_claim')}\n"
            f") JOIN {contest.elements} USING (_element)",
        )
    engine.drop(losers)
    return Outcome(winners, disputed, conflicts)


def _any_of(tests: Sequence[str]) -> str:
    """OR as a balanced tree, which stays shallow for thousands of properties."""
    half = len(tests) // 2
    return f"({_any_of(tests[:half])} OR {_any_of(tests[half:])})" if half else tests[0]


def as_text(value: str, found: Property) -> str:
    return f"CAST({f'to_json({value})' if found.type.is_list else value} AS VARCHAR)"
