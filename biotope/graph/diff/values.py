"""The old and new values of the elements that differ, and the source, file and row of each."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from biotope.graph.claimed import followed_claims, is_claim_on
from biotope.graph.classes import slots_of
from biotope.graph.diff.elements import Part, Side, Version, comparable, versions
from biotope.graph.provenance import as_json
from biotope.graph.store import Store
from biotope.model.claim_tables import value_as
from biotope.model.claims import Claims
from biotope.model.ranking import ClaimOrder
from biotope.model.schema import Property
from biotope.sql.query import constant_rows, no_rows, select, subquery, with_steps
from biotope.sql.quoting import literal, quote, union_all
from biotope.sql.relation import Relation

_ORIGIN = {"source": "VARCHAR", "file": "VARCHAR", "row": "BIGINT"}
_SIDES: tuple[Side, Side] = ("old", "new")


def changed_values(old: Store, new: Store, part: Part, changes: Relation) -> Relation:
    """The rows of `changes`, once for each `property` whose `old_value` and `new_value` differ.

    Each side has the `source`, `file` and `row` that gave its value. A value that several claims make up, such as a
    collected list, has all their sources and no row. One more row, without a property, is for the element itself.
    """
    engine, stores = new.engine, {"old": old, "new": new}
    olds, news = versions(old, part), versions(new, part)
    with engine.scope() as scope:
        labels = engine.rows("diff_labels", select(["DISTINCT old_label, new_label"], changes, order_by="ALL"))
        itself = select(
            ["*", *(f"CAST(NULL AS VARCHAR) AS {c}" for c in ("property", "old_value", "new_value"))], changes
        )
        differing = (_differing(changes, olds.get(was), news.get(now)) for was, now in labels)
        values = engine.table("diff_values", union_all([itself, *filter(None, differing)]))
        columns, joins = ["changed.*"], []
        for side in _SIDES:
            origins = engine.table(f"diff_{side}_origins", _origins(stores[side], part, side, values))
            columns += [f"of_{side}.{name} AS {side}_{name}" for name in _ORIGIN]
            joins.append(
                f"LEFT JOIN {origins} of_{side} ON of_{side}.label = {side}_label"
                f" AND of_{side}.position = {side}_position"
                f" AND of_{side}.property IS NOT DISTINCT FROM changed.property"
            )
        return scope.keep(engine.table(f"diff_{part}_values", select(columns, f"{values} changed", joins=joins)))


def _differing(changes: Relation, was: Version | None, now: Version | None) -> str | None:
    """The differing values of the elements that had one label and now have another, or the same."""
    olds, news = was.properties if was else {}, now.properties if now else {}
    items = [
        f"CASE WHEN {comparable(olds.get(name), news.get(name), 'was')}"
        f" IS DISTINCT FROM {comparable(news.get(name), olds.get(name), 'now')} THEN"
        f" {{'property': {literal(name)}, 'old_value': {_text(olds.get(name), 'was')},"
        f" 'new_value': {_text(news.get(name), 'now')}}} END"
        for name in news | olds
    ]
    if not items:
        return None
    sides = (("old", "was", was), ("new", "now", now))
    rows = select(
        ["changes.*", f"unnest([{', '.join(items)}]) AS item"],
        f"{changes} changes",
        joins=[f"JOIN {own.table} {name} ON {name}._n = changes.{side}_position" for side, name, own in sides if own],
        where=" AND ".join(
            f"changes.{side}_label IS NOT DISTINCT FROM {literal(own and own.type.label)}" for side, _, own in sides
        ),
    )
    return select(["* EXCLUDE (item)", "unnest(item)"], subquery(rows), where="item IS NOT NULL")


def _text(prop: Property | None, table: str) -> str:
    if not prop:
        return "CAST(NULL AS VARCHAR)"
    value = f"{table}.{quote(prop.column)}"
    return as_json(value) if prop.type.is_list else f"CAST({value} AS VARCHAR)"


def _origins(store: Store, part: Part, side: Side, values: Relation) -> str:
    """A query of `label`, `position`, `property` and `_ORIGIN`, for the elements in `values` that one graph has."""
    wanted = select(
        [f"{side}_label", "list(DISTINCT property)"], values, where=f"{side}_position IS NOT NULL", group_by="ALL"
    )
    by_label = versions(store, part)
    queries = [
        _origins_of(by_label[label], names, side, values) for label, names in store.engine.rows("diff_wanted", wanted)
    ]
    empty = no_rows(label="VARCHAR", position="BIGINT", property="VARCHAR", **_ORIGIN)
    return union_all([empty, *map(subquery, filter(None, queries))])


def _origins_of(own: Version, names: Collection[str | None], side: Side, values: Relation) -> str | None:
    label, slots = own.type.label, slots_of(own.store.catalog, own.type)
    if not slots:
        return None
    properties = [prop for prop in own.properties.values() if prop.name in names]
    positions = select([f"{side}_position AS _n"], values, where=f"{side}_label = {literal(label)}")
    steps = {
        "elements": select(["*"], own.table, joins=[f"SEMI JOIN {subquery(positions)} USING (_n)"]),
        "claimed": union_all(_claimed(own, claims, properties, slots) for claims in slots),
    }
    is_combined = literal([prop.name for prop in properties if not prop.is_ranked])
    of_many = f"property IS NULL OR list_contains(CAST({is_combined} AS VARCHAR[]), property)"
    columns = [
        f"{literal(label)} AS label, position, property",
        f"CASE WHEN {of_many} THEN array_to_string(list_sort(list(DISTINCT source)), ', ')"
        " ELSE arg_min(source, precedence) END",
        *(
            f"CASE WHEN count(*) = 1 OR NOT ({of_many}) THEN arg_min({name}, precedence) END"
            for name in ("file", "row")
        ),
    ]
    query = select(columns, "claimed", where="is_given", group_by="position, property")
    if corrections := _corrections(own):
        steps |= {"given": query, "corrections": corrections}
        curated = [literal(label), "elements._n AS position", "fix.property", "'curation'", "fix.file", "fix.line"]
        steps["curated"] = select(curated, "corrections fix", joins=["JOIN elements USING (id)"])
        query = "FROM given ANTI JOIN curated USING (position, property)\nUNION ALL\nFROM curated"
    return with_steps(steps, query)


def _corrections(own: Version) -> str | None:
    """A query of the values that curation sets, which are above those of every source. None if it sets none."""
    places = {
        (decision.nodes[0], name): decision.place
        for decision in reversed(own.store.catalog.identity.decisions)
        for name in decision.values
    }
    if own.part == "edges" or not places:
        return None
    rows = [(*value, place.file, place.line) for value, place in places.items()]
    return constant_rows(rows, id="VARCHAR", property="VARCHAR", file="VARCHAR", line="BIGINT")


def _claimed(own: Version, claims: Claims, properties: Sequence[Property], slots: Sequence[Claims]) -> str:
    """One slot's claims on the `elements`: a row for the element, and one for each property."""
    given = [f"{value_as(claims.property(prop.name), prop.type)} IS NOT NULL" for prop in properties]
    precedences = [ClaimOrder.of(slots, prop.ranking).precedence("_claim") for prop in properties]
    said = [
        f"CAST({literal(claims.files)} AS VARCHAR[])[_file + 1] AS _file, _row",
        f"[{', '.join(['TRUE', *given])}] AS _given, [{', '.join(['_claim', *precedences])}] AS _precedences",
    ]
    rows = followed_claims(own.store, own.type, claims, said)
    columns = [
        f"elements._n AS position, {literal(claims.source)} AS source, claim._file AS file, claim._row AS row",
        f"unnest(CAST({literal([None, *(prop.name for prop in properties)])} AS VARCHAR[])) AS property",
        "unnest(claim._given) AS is_given, unnest(claim._precedences) AS precedence",
    ]
    return select(
        columns, f"{subquery(rows)} claim", joins=[f"JOIN elements ON {is_claim_on(own.type, 'claim', 'elements')}"]
    )
