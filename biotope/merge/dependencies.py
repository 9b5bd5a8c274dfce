"""Digest all that the merge of each label depends on. A label with the digest of the last build need not be merged.

Identity is decided afresh in every build, so keys and links count only through what they did to a label's nodes.
Whatever else comes to shape a label's tables or warnings must enter its digest here.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from biotope.merge.corrections import CuratedNode
from biotope.merge.edge_claims import EdgeClaims
from biotope.merge.identity.clusters import class_families
from biotope.merge.identity.identify import Identity
from biotope.merge.identity.vertices import NO_RECORD_SQL
from biotope.merge.stubs import Stubs
from biotope.model.claim_tables import ClaimTables
from biotope.model.claims import Claims
from biotope.rules.labels import Labels
from biotope.sql.query import select


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class Dependencies:
    """`identity` must still have the nodes that curation drops. `options` are the flags that shape the graph."""

    def __init__(
        self,
        tables: ClaimTables,
        identity: Identity,
        labels: Labels,
        curated: Mapping[str, CuratedNode],
        options: object,
    ) -> None:
        rules = identity.rules
        self._tables, self._labels, self._rules = tables, labels, rules
        self.has_drops = any(decision.action == "drop" for decision in rules.decisions)
        named = sorted((own, node.id, node.label) for own, node in curated.items())
        self._shared = _digest(options, rules.decisions, named, rules.priorities.file, identity.has_merges)
        self._slots = defaultdict[str, list[Claims]](list)  # by entity
        for claims in tables.of_nodes:
            self._slots[claims.label].append(claims)
        self._of_label = defaultdict[str, list[str]](list)  # the digests of the kinds of nodes that have a label
        self._at_end = defaultdict[str, list[str]](list)  # and of those that may stand for an entity
        self._entities = defaultdict[str, set[str]](set)  # by label
        self._stubs: dict[str, str] = {}  # by label
        checksums, with_aliases = self._checksums(identity), []
        for number, kind in enumerate(identity.kinds):
            checksum, has_aliases, has_linked_ids = checksums.get(number, (None, False, False))
            entities = sorted(kind.entities)
            slots = [self._slots[entity] for entity in entities]
            digest = _digest(kind.label, entities, slots, has_linked_ids and tables.of_links, checksum)
            self._of_label[kind.label].append(digest)
            self._entities[kind.label].update(entities)
            for entity in {each.label for own in entities for each in rules.model.lineage(own)}:
                self._at_end[entity].append(digest)
            with_aliases += [digest] * has_aliases
        self.aliases = _digest(with_aliases)

    def _checksums(self, identity: Identity) -> dict[int, tuple[str, bool, bool]]:
        """For each kind: a checksum of which ids form which nodes, and whether it has aliases, and ids of no record.

        A vertex stands for its id, since the claims that give it are in the digest. Where nothing merged, so is all.
        """
        if not identity.has_merges and not identity.ids.has_mixed_entities:
            return {}
        row = "hash(xor(hash(vertex), CAST(element * 2 + CAST(id = node AS BIGINT) AS UBIGINT)))"
        columns = ["kind", f"CAST(bit_xor({row}) AS VARCHAR)", "bool_or(id <> node)", f"max(vertex) >= {NO_RECORD_SQL}"]
        rows = self._tables.engine.rows("identity_checksums", select(columns, identity.table, group_by="kind"))
        return {kind: (checksum, aliases, linked) for kind, checksum, aliases, linked in rows}

    def count_in(self, stubs: Stubs) -> None:
        """Add the stubs to the digests of the edges that may end at them."""
        checksum = "CAST(bit_xor(md5_number_lower(concat(element, ' ', id))) AS VARCHAR)"
        query = select(["kind", checksum], stubs.table, group_by="kind", order_by="kind")
        for kind, digest in self._tables.engine.rows("stubs_checksums", query):
            label = stubs.identity.kinds[kind].label
            self._stubs[label] = digest
            for each in self._rules.model.lineage(label):
                self._at_end[each.label].append(digest)

    def of_stubs(self, label: str) -> str:
        return self._stubs.get(label, "")

    def of_nodes(self, label: str) -> str:
        """The digest of a label's nodes, less their stubs, and of the edges that their references make."""
        labels, priorities = self._labels, self._rules.priorities
        claimed = [each for slot in self._slots_of(label) for each in slot.properties]
        rankings = [priorities.ranking(label, name) for name in ("", *dict.fromkeys(each.name for each in claimed))]
        lineage = [each.label for each in self._rules.model.lineage(label)]
        own = labels.term(label), labels.namespaces.get(label), label in labels.keyed, lineage, rankings
        references = None
        if targets := [each.entity for each in claimed if each.entity]:
            terms = [labels.term(edge) for edge in labels.references]
            references = self._ends(targets), self.aliases, terms, self.with_references(label)
        return _digest(self._shared, self._of_label[label], own, references)

    def of_edges(self, edges: EdgeClaims) -> str:
        """The digest of a relation. If it has orphans, it also depends on `aliases`."""
        model, ends = self._rules.model, edges.type.ends
        related = [model.are_related(*pair) for pair in ends]
        at_ends = self._ends(entity for pair in ends for entity in pair)
        return _digest(self._shared, edges.type, edges.slots, at_ends, related, self.has_drops and self.aliases)

    def with_references(self, label: str) -> list[str]:
        """The labels whose references may make edges of the same labels as this one's. Empty if it has none."""
        return self._holders.get(label, [])

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = [
            label
            for label in self._labels.entities
            if any(each.entity for slot in self._slots_of(label) for each in slot.properties)
        ]
        families = class_families(self._tables, self._rules) if holders else {}
        return {label: [other for other in holders if families.get(other) == families.get(label)] for label in holders}

    def _slots_of(self, label: str) -> list[Claims]:
        return [claims for entity in sorted(self._entities[label]) for claims in self._slots[entity]]

    def _ends(self, entities: Iterable[str]) -> list[list[str]]:
        return [self._at_end[entity] for entity in dict.fromkeys(entities)]
