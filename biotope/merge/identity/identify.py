"""Decide which ids are one node, which id it keeps, and its label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Findings, counted
from biotope.merge.identity.ids import Ids, number_ids
from biotope.merge.identity.key_links import match
from biotope.model.claim_tables import ClaimTables, by_slot, no_rows, slot_of
from biotope.model.claims import Claims
from biotope.rules.read import Rules
from biotope.sql.quoting import literal, one_of


@dataclass(frozen=True)
class Kind:
    """The entities that a node's claims have, and the label that follows from them."""

    label: str
    entities: frozenset[str]


@dataclass(frozen=True)
class Identity:
    """`table` has each `id`, its first `claim`, and its node's id (`node`), first claim (`element`) and `kind`."""

    table: str
    ids: Ids
    kinds: tuple[Kind, ...]  # what `kind` counts; it begins with one for each entity alone
    rules: Rules
    matches: str  # a query: claim, vertex (the first claim of its id), key, hub
    holders: str | None = None  # root, id, claim: the first claim of each slot on each id that keys merged
    steps: tuple[str, ...] = ()  # tables that only `matches` and `holders` need
    stubs: str | None = None  # the rows of `table` that `--orphans stub` added

    def labelled(self, label: str) -> str:
        return one_of("kind", (number for number, kind in enumerate(self.kinds) if kind.label == label))

    def is_a(self, kind: str, entity: str) -> str:
        """Whether a node of the kind in that column may stand at an end that is declared as `entity`."""
        lineage = self.rules.model.lineage
        classes = ({found.label for own in each.entities for found in lineage(own)} for each in self.kinds)
        return one_of(kind, (number for number, labels in enumerate(classes) if entity in labels))


def identify(claimed: ClaimTables, entities: Sequence[str], rules: Rules, findings: Findings) -> Identity:
    engine = claimed.engine
    kinds = [Kind(entity, frozenset([entity])) for entity in entities]
    ids = number_ids(claimed, entities)
    matching = match(claimed, ids, rules)
    matches = matching.matches
    if not matching.roots and not ids.has_mixed:
        table = engine.view("identity", f"SELECT id, claim, id AS node, claim AS element, kind FROM {ids.table}")
        return Identity(table, ids, tuple(kinds), rules, matches)

    roots = matching.roots or f"({no_rows(vertex='BIGINT', root='BIGINT')})"
    rooted = engine.table(
        "rooted",
        "SELECT i.id, i.claim, i.kind, i.several, coalesce(r.root, CASE WHEN i.mixed THEN i.claim END) AS root\n"
        f"FROM {ids.table} i LEFT JOIN {roots} r ON r.vertex = i.claim",
    )
    holders = engine.table(
        "holders",
        f"SELECT root, id, claim FROM {rooted} WHERE root IS NOT NULL AND NOT several\nUNION ALL\n"
        f"SELECT r.root, r.id, min(c._claim) FROM ({ids.claims}) c JOIN {rooted} r ON r.id = c.id\n"
        f"WHERE r.root IS NOT NULL AND r.several GROUP BY r.root, r.id, {slot_of('c._claim')}",
    )
    entity = by_slot("claim", {claims.slot: entities.index(claims.label) for claims in claimed.of_nodes})
    with_kinds = f"SELECT root, id, claim, {entity} AS kind FROM {holders}"
    keyed = ({claimed.slots[member.slot].label for member in key.members} for key in rules.keys)
    if ids.has_mixed or any(len(labels) > 1 for labels in keyed):
        with_kinds = _with_mixed_kinds(claimed, rules, with_kinds, kinds, findings)
    matched = f"SELECT m.claim, i.id, m.key FROM ({matches}) m JOIN {ids.table} i ON i.claim = m.vertex"
    with_leads = _with_leads(rules, with_kinds, matched)
    named = engine.table("named", _naming(claimed.of_nodes, rules, with_leads, kinds))
    table = engine.table(
        "identity",
        "SELECT r.id, r.claim, coalesce(n.node, r.id) AS node, coalesce(n.element, r.claim) AS element,\n"
        f"  coalesce(n.kind, r.kind) AS kind\nFROM {rooted} r LEFT JOIN {named} n ON n.root = r.root",
    )
    engine.drop(rooted, named, roots)
    steps = (ids.table, holders, *matching.steps)
    return Identity(table, ids, tuple(kinds), rules, matches, holders if matching.roots else None, steps)


def _with_mixed_kinds(claimed: ClaimTables, rules: Rules, holders: str, kinds: list[Kind], findings: Findings) -> str:
    """Add to `kinds` each set of entities that occurs on one node, and give the holders their node's kind."""
    engine = claimed.engine
    mixed = engine.table(
        "mixed",
        "SELECT root, array_to_string(list_sort(list(DISTINCT kind)), ',') AS entities,\n"
        "  min(id) AS low, max(id) AS high\n"
        f"FROM ({holders}) SEMI JOIN (SELECT root FROM ({holders}) GROUP BY root HAVING min(kind) <> max(kind))"
        " USING (root) GROUP BY root",
    )
    numbers = {}
    for listed, count, low, high in engine.rows(
        "mixed_kinds", f"SELECT entities, count(*), min(low), arg_min(high, low) FROM {mixed} GROUP BY 1 ORDER BY 1"
    ):
        entities = [kinds[int(number)].label for number in listed.split(",")]
        labels = _most_specific(entities, rules)
        if len(labels) > 1:
            _refuse_classes(claimed, labels, count, low, high, findings)
        numbers[listed] = len(kinds)
        kinds.append(Kind(labels[0], frozenset(entities)))
    if not numbers:
        return holders
    cases = " ".join(f"WHEN {literal(listed)} THEN {number}" for listed, number in numbers.items())
    return (
        f"SELECT h.root, h.id, h.claim, CASE m.entities {cases} ELSE h.kind END AS kind\n"
        f"FROM ({holders}) h LEFT JOIN {mixed} m ON m.root = h.root"
    )


def _most_specific(entities: list[str], rules: Rules) -> list[str]:
    """The entities left when each gives way to its subclasses, and to the `a` side of its alignments."""
    left = list(entities)
    inherited = {ancestor.label for entity in entities for ancestor in rules.model.lineage(entity)[1:]}
    aligned = [key.aligns for key in rules.keys if key.aligns and key.aligns[0] != key.aligns[1]]
    for entity in reversed(entities):
        if len(left) > 1 and any(b == entity and a in entities for a, b in aligned):
            left.remove(entity)
    specific = [entity for entity in left if entity not in inherited]
    return specific or left[:1]


def _refuse_classes(
    claimed: ClaimTables, labels: list[str], count: int, low: str, high: str, findings: Findings
) -> None:
    places = {label: next(claims.place for claims in claimed.of_nodes if claims.label == label) for label in labels}
    classes = " and ".join(f"{label} ({place})" for label, place in places.items())
    if low == high:
        cause = f"{counted(count, 'id')}, such as {low!r}, would be both {classes}"
        mend = "Give each its own prefix with as_curie"
    else:
        cause = f"keys make {counted(count, 'node')}, such as the one of {low!r} and {high!r}, both {classes}"
        mend = "Put the key on the classes that it tells apart"
    findings.error(
        f"{cause}, but a node has one label. {mend}, or make one a subclass of the other in schemas/model.yaml.",
        places[labels[-1]],
    )


def _with_leads(rules: Rules, holders: str, matches: str) -> str:
    """Add `lead`, four digits that sort first for a record that an alignment joined as its `a`."""
    sides = {number: [member.slot for member in key.members] for number, key in enumerate(rules.keys) if key.aligns}
    if not sides:
        return f"SELECT *, '9999' AS lead FROM ({holders})"
    behind = {slot: 0 for pair in sides.values() for slot in pair}
    for a, b in list(sides.values()) * len(sides):
        behind[b] = max(behind[b], behind[a] + 1)
    is_a = " OR ".join(f"(key = {number} AND {slot_of('claim')} = {a})" for number, (a, _) in sides.items())
    lead = by_slot("h.claim", {slot: f"{depth:04}" for slot, depth in behind.items()})
    return (
        f"SELECT h.*, CASE WHEN a.id IS NULL THEN '9999' ELSE {lead} END AS lead FROM ({holders}) h\n"
        f"LEFT JOIN (SELECT DISTINCT id, {slot_of('claim')} AS slot FROM ({matches}) WHERE {is_a}) a\n"
        f"ON a.id = h.id AND a.slot = {slot_of('h.claim')}"
    )


def _naming(slots: Sequence[Claims], rules: Rules, holders: str, kinds: Sequence[Kind]) -> str:
    """The id comes from an alignment's `a`, then the best source for the class, then the first file; then the least."""
    files = list(dict.fromkeys(claims.place.file for claims in slots))
    cases = []
    for number, kind in enumerate(kinds):
        ranking = rules.priorities.ranking(kind.label)
        standing = {
            claims.slot: (ranking.rank(claims.source) if ranking else 0, files.index(claims.place.file))
            for claims in slots
            if claims.label in kind.entities
        }
        order = sorted(set(standing.values()))
        prefix = by_slot("claim", {slot: f"{order.index(place):04}" for slot, place in standing.items()})
        cases += [f"WHEN {number} THEN {prefix}"] if standing else []
    return (
        f"SELECT root, min(kind) AS kind, min(claim) AS element,\n"
        f"  substr(min(lead || CASE kind {' '.join(cases)} END || id), 9) AS node\n"
        f"FROM ({holders}) GROUP BY root"
    )
