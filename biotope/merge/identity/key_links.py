"""Find the ids that keys join.

An id is a vertex, numbered by its first claim. Claims that hold one value of a key are linked to one of their
number, never to each other, so a value that a million claims share costs a million links.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Findings
from biotope.merge.identity.components import components, relabelled
from biotope.merge.identity.ids import Ids
from biotope.model.claim_tables import ClaimTables, no_rows, slot_of
from biotope.model.claims import ClaimedProperty, Claims
from biotope.model.schema import Key, KeyMember
from biotope.rules.keys import check_key_types
from biotope.rules.read import Rules
from biotope.sql.quoting import literal, one_of, quote, union_all


@dataclass(frozen=True)
class Matching:
    roots: str | None  # vertex, root: only the vertices that matched another
    matches: str  # a query: claim, vertex, key, hub
    steps: tuple[str, ...]  # the tables that the query reads


def match(claimed: ClaimTables, ids: Ids, rules: Rules) -> Matching:
    """Apply the keys until nothing changes. A key with a reference waits for the keys of the class it points at."""
    engine, faults = claimed.engine, Findings()
    keyed = [[claimed.slots[member.slot].label for member in key.members] for key in rules.keys]
    family = _families(rules, keyed, {claims.label for claims in claimed.of_nodes})
    matchers = [_Matcher(claimed, ids, family, number, key) for number, key in enumerate(rules.keys)]
    for matcher in matchers:
        check_key_types(matcher.key.name, matcher.key.places[0], matcher.columns, faults)
    faults.stop_on_errors()

    def waits_for(matcher: _Matcher, others: Sequence[_Matcher]) -> bool:
        changing = {family[other.entities[0]] for other in others}
        return any(family.get(entity) in changing for entity in matcher.referenced)

    roots, pending, turn = None, matchers, 0
    while pending:
        ready = [matcher for matcher in pending if not waits_for(matcher, pending)] or pending
        links = union_all(f"SELECT vertex AS a, anchor AS b FROM {matcher.run(roots)}" for matcher in ready)
        if roots:
            links = (
                f"SELECT coalesce(x.root, a) AS a, coalesce(y.root, b) AS b FROM ({links})\n"
                f"LEFT JOIN {roots} x ON x.vertex = a LEFT JOIN {roots} y ON y.vertex = b"
            )
        joined, turn = components(engine, f"match_{turn}", links), turn + 1
        pending = [m for m in matchers if (m in pending and m not in ready) or (joined and waits_for(m, ready))]
        if joined and roots:
            newcomers = f"SELECT j.vertex, j.root FROM {joined} j ANTI JOIN {roots} r ON r.vertex = j.vertex"
            earlier, roots = roots, engine.table(f"roots_{turn}", union_all([relabelled(roots, joined), newcomers]))
            engine.drop(earlier, joined)
        roots = roots or joined
    engine.drop(*(matcher.values for matcher in matchers))
    found = [f"SELECT claim, vertex, {m.number} AS key, hub FROM {m.matches}" for m in matchers]
    query = union_all(found) or no_rows(claim="BIGINT", vertex="BIGINT", key="INTEGER", hub="BIGINT")
    return Matching(roots, query, tuple(matcher.matches for matcher in matchers))


def _families(rules: Rules, keyed: Sequence[Sequence[str]], entities: set[str]) -> dict[str, str]:
    """For each class, a name that it shares with all classes whose nodes may merge with its own."""
    family: dict[str, str] = {}
    for related in (*keyed, *([found.label for found in rules.model.lineage(entity)] for entity in sorted(entities))):
        names = {family.setdefault(label, label) for label in related}
        family = {label: min(names) if name in names else name for label, name in family.items()}
    return family


class _Matcher:
    """One key. `values` has each claim's key value; `matches` has those that another id shares."""

    def __init__(self, claimed: ClaimTables, ids: Ids, family: dict[str, str], number: int, key: Key) -> None:
        self.claimed, self.ids, self.family, self.number, self.key = claimed, ids, family, number, key
        self.values, self.matches = f"key_{number}_values", f"key_{number}_matches"
        self.members = [(member, claimed.slots[member.slot]) for member in key.members]
        self.entities = [claims.label for _, claims in self.members]
        held = [_held(member, claims) for member, claims in self.members]
        self.columns = [[found for found in column if found] for column in zip(*held, strict=True)]
        self.referenced = {found.entity for column in self.columns for found in column if found.entity}
        self._references = [index for index, column in enumerate(self.columns) if column[0].entity]
        self._names = [f"v{index}" for index in range(len(self.columns))]
        self._has_values = False

    def run(self, roots: str | None) -> str:
        engine = self.claimed.engine
        if not self._has_values:
            self._read_values()
            self._has_values = True
        compared = [name for index, name in enumerate(self._names) if index not in self._references]
        rows, joins = [f"k.{name}" for name in ("claim", "vertex", "listed", *compared)], ""
        for index in self._references:
            joins += f" LEFT JOIN {roots} r{index} ON r{index}.vertex = k.t{index}" if roots else ""
            rows += [f"k.v{index}", f"coalesce(r{index}.root, k.t{index}) AS t{index}" if roots else f"k.t{index}"]
            compared += [f"v{index}", f"t{index}"]
        source = f"(SELECT {', '.join(rows)} FROM {self.values} k{joins})"
        both_sides = " AND bool_or(NOT listed)" if self.key.aligns else ""
        listed = ", ".join(compared)
        return engine.table(
            self.matches,
            f"SELECT claim, vertex, hub, anchor FROM {source} JOIN (\n"
            f"  SELECT {listed}, min(claim) AS hub, min(vertex) AS anchor FROM {source} GROUP BY {listed}\n"
            f"  HAVING min(vertex) <> max(vertex) AND bool_or(listed){both_sides}\n"
            f") USING ({listed})",
        )

    def _read_values(self) -> None:
        """A reference is its target's vertex, `t`, with an empty `v`; or, if the target is no node, -1 and its id."""
        engine, listed = self.claimed.engine, ", ".join(self._names)
        complete = " AND ".join(f"{name} IS NOT NULL" for name in self._names)
        whole = [(member, claims) for member, claims in self.members if all(member.properties)]
        parts = [
            f"SELECT _claim AS claim, _claim AS vertex, listed, {listed}"
            f" FROM ({self._select(member, claims)}) WHERE {complete}"
            for member, claims in whole
            if self.ids.are_first(claims)
        ]
        repeating = [self._select(member, claims) for member, claims in whole if not self.ids.are_first(claims)]
        repeating += self._united()
        if repeating or not parts:
            parts.append(
                f"SELECT k.claim, i.claim AS vertex, listed, {listed} FROM (\n"
                f"  SELECT id, min(_claim) AS claim, bool_or(listed) AS listed, {listed}\n"
                f"  FROM ({union_all(repeating or [self._select(*self.members[0])])})\n"
                f"  WHERE {complete} GROUP BY id, {slot_of('_claim')}, {listed}\n"
                f") k JOIN {self.ids.table} i ON i.id = k.id"
            )
        columns, joins = ["k.claim", "k.vertex", "k.listed"], ""
        for index, name in enumerate(self._names):
            if index in self._references:
                joins += f" LEFT JOIN ({self._targets(index)}) t{index} ON t{index}.id = k.{name}"
                columns.append(f"CASE WHEN t{index}.id IS NULL THEN k.{name} ELSE '' END AS {name}")
                columns.append(f"coalesce(t{index}.claim, -1) AS t{index}")
            else:
                columns.append(f"k.{name}")
        define = engine.table if joins or repeating else engine.view
        define(self.values, f"SELECT {', '.join(columns)}\nFROM ({union_all(parts)}) k{joins}")

    def _targets(self, index: int) -> str:
        """The ids that a reference can point at, or that can merge with one of those."""
        families = {self.family.get(found.entity) for found in self.columns[index] if found.entity}
        kinds = (number for number, entity in enumerate(self.ids.entities) if self.family.get(entity) in families)
        return f"SELECT id, claim FROM {self.ids.table} WHERE {one_of('kind', kinds)}"

    def _united(self) -> list[str]:
        """A source that spreads a key's fields over several slots has each id's first values united."""
        queries = []
        for source in dict.fromkeys(claims.source for member, claims in self.members if not all(member.properties)):
            slots = [self._select(member, claims) for member, claims in self.members if claims.source == source]
            firsts = ", ".join(f"arg_min({v}, CASE WHEN {v} IS NOT NULL THEN _claim END) AS {v}" for v in self._names)
            if len(slots) > 1:
                queries.append(
                    f"SELECT id, min(_claim) AS _claim, bool_or(listed) AS listed, {firsts}"
                    f" FROM ({union_all(slots)}) GROUP BY id"
                )
        return queries

    def _select(self, member: KeyMember, claims: Claims) -> str:
        values = ", ".join(
            f"{_comparable(found, column)} AS {name}"
            for found, column, name in zip(_held(member, claims), self.columns, self._names, strict=True)
        )
        return f"SELECT id, _claim, {literal(member.lists_key)} AS listed, {values} FROM {self.claimed.view(claims)}"


def _held(member: KeyMember, claims: Claims) -> list[ClaimedProperty | None]:
    return [claims.property(name) if name else None for name in member.properties]


def _comparable(found: ClaimedProperty | None, column: Sequence[ClaimedProperty]) -> str:
    """Values of different types are compared as text, in which 7157, 7157.0 and '7157' are equal."""
    is_mixed = len({other.type for other in column}) > 1
    if not found:
        return f"CAST(NULL AS {'VARCHAR' if is_mixed else column[0].type.sql})"
    if not is_mixed or found.type.scalar == "text":
        return quote(found.column)
    text = f"CAST({quote(found.column)} AS VARCHAR)"
    if found.type.scalar != "float":
        return text
    if found.written and any(other.type.scalar == "text" for other in column):  # codes, where 250.10 is not 250.1
        return rf"regexp_replace({quote(found.written)}, '^(-?[0-9]+)\.0$', '\1')"
    whole = f"TRY_CAST({quote(found.column)} AS BIGINT)"
    return f"CASE WHEN {whole} = {quote(found.column)} THEN CAST({whole} AS VARCHAR) ELSE {text} END"
