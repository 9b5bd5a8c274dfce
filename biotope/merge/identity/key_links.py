"""Link the ids that hold the same value of a key.

All ids with one value are linked to the least of them, never in pairs, so a value that a million claims share costs
a million links.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from biotope.mapping.selector import Selected
from biotope.merge.columns import column_stems, renamed
from biotope.merge.identity.groups import has_rows
from biotope.merge.identity.ids import Ids
from biotope.model.claim_tables import ClaimTables, slot_of
from biotope.model.claims import ClaimedProperty, Claims
from biotope.model.ranking import ClaimOrder
from biotope.model.schema import Key, KeyMember
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, one_of, quote, union_all
from biotope.sql.relation import Relation

_NO_VERTEX = -1


@dataclass(frozen=True)
class _KeyField:
    """One field of a key.

    A plain field is compared by its `value`. A reference takes two columns, so that ids which merged compare equal:
    ('', vertex) if its target is a node, and (the target's id, -1) if it is not.
    """

    stem: str
    mapped: list[ClaimedProperty]  # the properties that it stands for, in the slots that have one

    @property
    def value(self) -> str:
        return quote(self.stem)

    @property
    def vertex(self) -> str:
        return quote(f"{self.stem}__vertex")

    @property
    def target_alias(self) -> str:
        return quote(f"{self.stem}__target")

    @property
    def is_reference(self) -> bool:
        return bool(self.mapped[0].entity)


class KeyLinks:
    """Finds the links that one key makes. `families` is from `clusters.class_families`."""

    def __init__(self, tables: ClaimTables, ids: Ids, families: Mapping[str, str], number: int, key: Key) -> None:
        self.number, self.key = number, key
        self._tables, self._ids, self._families = tables, ids, families
        self._members = [(member, tables.slots[member.slot]) for member in key.members]
        by_field = zip(*(_mapped(member, claims) for member, claims in self._members), strict=True)
        self.fields = [
            _KeyField(stem, [claimed for claimed in mapped if claimed])
            for stem, mapped in zip(column_stems(key.fields), by_field, strict=True)
        ]
        self._references = [field for field in self.fields if field.is_reference]
        self._value_columns = [field.value for field in self.fields]

    @property
    def family(self) -> str:
        """The family of classes whose nodes the key merges."""
        return self._families[self._members[0][1].label]

    @property
    def awaited(self) -> set[str]:
        """The families that the key's references point at. When their nodes merge, it may match more."""
        return {family for field in self._references for family in self._target_families(field)}

    def match(self, roots: Relation | None) -> Relation:
        """The claims whose value another id holds too, with references compared by the `roots` found so far.

        Its columns are `claim`, `vertex`, `key_value_id` (the first claim with that value) and `link_to` (the least
        vertex with that value).
        """
        engine, name = self._tables.engine, f"key_{self.number}"
        compared = ", ".join([*self._value_columns, *(field.vertex for field in self._references)])
        vertex = "_vertex" if self._has_repeated_ids else "_claim"
        with engine.about(f"{', '.join(map(str, self.key.places))} {self.key.name}"):
            own_values = self._values  # they outlive the round
            with engine.scope() as scope:
                values = subquery(self._with_references_followed(own_values, roots))
                shared = engine.table(f"{name}_shared", self._shared_values(values, compared, vertex))
                pairs = [
                    select(_match(claim, claim), shared, where="_is_pair") for claim in ("_first_claim", "_last_claim")
                ]
                parts = [] if self._has_repeated_ids else pairs
                others = (
                    engine.table(f"{name}_others", select(["*"], shared, where="NOT _is_pair")) if parts else shared
                )
                if not parts or has_rows(engine, others):
                    parts.append(select(_match("_claim", vertex), values, joins=[f"JOIN {others} USING ({compared})"]))
                return scope.keep(engine.table(f"{name}_matches", union_all(parts)))

    def _shared_values(self, values: str, compared: str, vertex: str) -> str:
        """The values that several ids hold. Of one that `_is_pair`, the claims need not be looked up again."""
        is_pair = "FALSE" if self._has_repeated_ids else "count(*) = 2"
        columns = ["min(_claim) AS _first_claim", "max(_claim) AS _last_claim", f"min({vertex}) AS _first_vertex"]
        on_both_sides = " AND bool_or(NOT _lists_key)" if self.key.aligns else ""
        is_shared = f"min({vertex}) <> max({vertex}) AND bool_or(_lists_key){on_both_sides}"
        return select([compared, *columns, f"{is_pair} AS _is_pair"], values, group_by=compared, having=is_shared)

    def _with_references_followed(self, values: Relation, roots: Relation | None) -> str:
        """The key's values, with each reference as `_KeyField` describes. Its vertex is the root of its cluster."""
        columns, joins = ["k._claim", "k._vertex", "k._lists_key"], []
        for number, field in enumerate(self.fields):
            if not field.is_reference:
                columns.append(f"k.{field.value}")
                continue
            target, targets = field.target_alias, self._targets(f"key_{self.number}_targets_{number}", field, roots)
            joins.append(f"LEFT JOIN {targets} {target} ON {target}.id = k.{field.value}")
            columns.append(f"CASE WHEN {target}.id IS NULL THEN k.{field.value} ELSE '' END AS {field.value}")
            columns.append(f"coalesce({target}.root, {_NO_VERTEX} /* no node */) AS {field.vertex}")
        return select(columns, f"{values} k", joins=joins)

    def _targets(self, name: str, field: _KeyField, roots: Relation | None) -> Relation:
        """Each `id` that a reference may hold, with the `root` of its cluster."""
        families = self._target_families(field)
        kinds = (n for n, entity in enumerate(self._ids.entities) if self._families.get(entity) in families)
        root, joins = ("coalesce(root, vertex)", [f"LEFT JOIN {roots} USING (vertex)"]) if roots else ("vertex", [])
        query = select(["id", f"{root} AS root"], self._ids.table, joins=joins, where=one_of("kind", kinds))
        return self._tables.engine.table(name, query)

    @property
    def _has_repeated_ids(self) -> bool:
        """Whether some claim on the key is not the first on its id. If none is, each claim's number is its vertex."""
        return bool(self._repeating)

    @cached_property
    def _whole(self) -> list[tuple[KeyMember, Claims]]:
        """The slots that map all of the key's fields."""
        return [(member, claims) for member, claims in self._members if all(member.properties)]

    @cached_property
    def _repeating(self) -> list[str]:
        """Queries of the key's values in claims that may not be the first on their id."""
        slots = [self._of_slot(member, claims) for member, claims in self._whole if not self._ids.are_all_new(claims)]
        return slots + self._of_split_sources()

    @cached_property
    def _values(self) -> Relation:
        """Each complete value of the key, once for each id and slot: `_claim`, `_vertex`, `_lists_key`, the fields."""
        engine, name = self._tables.engine, f"key_{self.number}_values"
        is_complete = " AND ".join(f"{column} IS NOT NULL" for column in self._value_columns)
        parts = [
            select(
                ["_claim", "_claim AS _vertex", "_lists_key", *self._value_columns],
                subquery(self._of_slot(member, claims)),
                where=is_complete,
            )
            for member, claims in self._whole
            if self._ids.are_all_new(claims)
        ]
        if self._repeating or not parts:
            parts.append(self._once_per_id(self._repeating or [self._of_slot(*self._members[0])], is_complete))
        return (engine.table if self._repeating else engine.view)(name, union_all(parts))

    def _once_per_id(self, queries: Sequence[str], is_complete: str) -> str:
        distinct = select(
            ["id", "min(_claim) AS _claim", "bool_or(_lists_key) AS _lists_key", *self._value_columns],
            subquery(union_all(queries)),
            where=is_complete,
            group_by=", ".join(["id", slot_of("_claim"), *self._value_columns]),
        )
        return select(
            ["k._claim", "i.vertex AS _vertex", "k._lists_key", *(f"k.{column}" for column in self._value_columns)],
            f"{subquery(distinct)} k",
            joins=[f"JOIN {self._ids.table} i ON i.id = k.id"],
        )

    def _target_families(self, field: _KeyField) -> set[str]:
        entities = {claimed.entity for claimed in field.mapped}
        return {family for entity, family in self._families.items() if entity in entities}

    def _of_split_sources(self) -> list[str]:
        """For each source that maps the key's fields in different slots, the first value of each field for each id."""
        queries = []
        split = dict.fromkeys(claims.source for member, claims in self._members if not all(member.properties))
        order = ClaimOrder.of((claims for _, claims in self._members), None).precedence("_claim")
        firsts = [f"arg_min({v}, CASE WHEN {v} IS NOT NULL THEN {order} END) AS {v}" for v in self._value_columns]
        for source in split:
            slots = [self._of_slot(member, claims) for member, claims in self._members if claims.source == source]
            if len(slots) > 1:
                columns = ["id", "min(_claim) AS _claim", "bool_or(_lists_key) AS _lists_key", *firsts]
                queries.append(select(columns, subquery(union_all(slots)), group_by="id"))
        return queries

    def _of_slot(self, member: KeyMember, claims: Claims) -> str:
        values = [
            renamed(_comparable(claimed, field.mapped), field.value)
            for claimed, field in zip(_mapped(member, claims), self.fields, strict=True)
        ]
        return select(
            ["id", "_claim", f"{literal(member.lists_key)} AS _lists_key", *values], self._tables.view(claims)
        )


def _match(claim: str, vertex: str) -> list[str]:
    return [f"{claim} AS claim", f"{vertex} AS vertex", "_first_claim AS key_value_id", "_first_vertex AS link_to"]


def _mapped(member: KeyMember, claims: Claims) -> list[ClaimedProperty | None]:
    """The slot's property for each field of the key."""
    return [claims.property(name) if name else None for name in member.properties]


def _comparable(claimed: ClaimedProperty | None, compared_with: Sequence[ClaimedProperty]) -> str:
    """A slot's value in a type that all slots share. Mixed types become text, in which 7157 and 7157.0 are '7157'."""
    is_mixed = len({other.type for other in compared_with}) > 1
    if not claimed:
        return f"CAST(NULL AS {'VARCHAR' if is_mixed else compared_with[0].type.sql})"
    column = quote(claimed.column)
    if claimed.type.scalar == "text" and not claimed.entity:
        return Selected(column, claimed.type, blank_is_null=True).finished(column)  # a blank matches nothing
    if not is_mixed or claimed.entity:
        return column
    text = f"CAST({column} AS VARCHAR)"
    if claimed.type.scalar != "float":
        return text
    if claimed.written and any(other.type.scalar == "text" for other in compared_with):  # the code 250.10 is not 250.1
        return rf"regexp_replace({quote(claimed.written)}, '^(-?[0-9]+)\.0$', '\1')"
    whole = f"TRY_CAST({column} AS BIGINT)"
    return f"CASE WHEN {whole} = {column} THEN CAST({whole} AS VARCHAR) ELSE {text} END"
