"""Draft the slots of plain tables: nodes with their references, or edges."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from biotope.authoring.infer.dataset import OpenRecordSet
from biotope.authoring.infer.draft import LOOSE_XREFS, Draft, Property, Selector, SlotDraft
from biotope.authoring.infer.entities import Entities
from biotope.authoring.infer.ids import ROW, IdScheme, Pick
from biotope.authoring.infer.implied import describing_columns, implied_entities, implied_name
from biotope.authoring.infer.labels import Labels, label_of
from biotope.authoring.infer.properties import measured_properties, nested_properties, property_names, without_nulls
from biotope.core.errors import counted
from biotope.sources.structure import names
from biotope.sources.structure.keys import Structure
from biotope.sources.structure.overlaps import AS_WRITTEN, Overlap
from biotope.sources.structure.references import Reference, Support
from biotope.sources.structure.tables import Table, TableColumn
from biotope.sql.quoting import distinct_names, literal

_RARELY = 0.05  # a third reference that is filled less often than this does not keep a table from being edges
_KIND_NAMES = ("kind", "type", "category", "class")


class TableSlots:
    def __init__(
        self,
        draft: Draft,
        labels: Labels,
        structure: Structure,
        sets: Sequence[OpenRecordSet],
        declared: Collection[str],
    ) -> None:
        self._draft, self._labels, self._structure = draft, labels, structure
        self._engine, self._sets = structure.measured.engine, {opened.table: opened for opened in sets}
        self._references = {column: list(each) for column, each in structure.references.items()}
        self._targets = {each.target.table for own in self._references.values() for each in own if not each.doubt}
        for table in self._sets:
            if self._is_join_table(table):
                table.key = None
        self._groups, overlaps = implied_entities(structure, list(self._sets))
        self._entities = Entities(structure, labels, declared, overlaps)
        self._moved: set[TableColumn] = set()  # the columns that describe an implied entity, and not their row
        self._listings: set[Table] = set()  # the tables that only list such an entity's values

    def write(self) -> None:
        keys = [table.key for table in self._sets if table.key]
        all_ids = {*keys, *(column for group in self._groups for column in group)}
        for key in keys:
            self._entities.add(key.table.name, [key], all_ids)
        for group in self._groups:
            self._entities.add(implied_name(group), group, all_ids)
            for column in group:
                self._implied_nodes(column)
        for opened in self._sets.values():
            if ends := self._ends(opened.table):
                self._edges(opened, *ends)
            elif opened.table not in self._listings:
                self._nodes(opened)

    def _sure(self, table: Table) -> dict[TableColumn, Reference]:
        own = ((column, self._references.get(column, ())) for column in table.columns)
        return {column: each[0] for column, each in own if len(each) == 1 and not each[0].doubt}

    def _is_join_table(self, table: Table) -> bool:
        """Whether a table has nothing but two references, and a key to which nothing refers."""
        others = [column for column in table.columns if column is not table.key]
        is_pair = len(others) == 2 and all(column.is_full and column in self._sure(table) for column in others)
        return is_pair and table not in self._targets and not table.id_space

    def _ends(self, table: Table) -> tuple[TableColumn, TableColumn] | None:
        """The source and the target, if each row of a table only joins two things."""
        sure = self._sure(table)
        ends = [column for column in sure if not column.has_several and column.filled >= 0.95 * table.rows]
        is_rare = (
            column.filled < _RARELY * table.rows and reference.support < Support.DECLARED
            for column, reference in sure.items()
            if column not in ends
        )
        if table.key or table in self._targets or len(ends) != 2 or not all(is_rare):
            return None
        for own, other in (ends, ends[::-1]):  # a lab value names its visit, and that visit's patient: it joins nothing
            parent, grandparent = sure[own].target.table, sure[other].target.table
            is_chain = any(each.target.table is grandparent for each in self._sure(parent).values())
            is_record = is_chain and parent is not grandparent and table not in (parent, grandparent)
            if is_record and len(table.columns) > 2 and not self._structure.measured.varying(own, [other])[other]:
                return None
        return ends[0], ends[1]

    def _implied_nodes(self, column: TableColumn) -> None:
        opened, scheme = self._sets[column.table], self._entities.schemes[column]
        describing = describing_columns(self._structure, column)
        describing = {other: count for other, count in describing.items() if other not in self._moved}
        if listed := self._listed_by(column, describing):
            describing |= self._structure.measured.varying(column, [listed])
            self._listings.add(column.table)
            if "xref" in listed.name.lower() and not listed.separator:
                self._xrefs(opened, column, listed)
        self._moved |= describing.keys()
        joined = self._entities.joined.get(column)
        evidence = joined.overlap.evidence if joined else f"{counted(column.distinct, 'id')} that no table lists"
        keys = {"record_set": opened.name, "id": scheme.id(without_nulls(opened, column))}
        properties = self._collected(opened, list(describing), describing)
        self._draft.add(SlotDraft("entities", scheme.entity, keys, properties, {"id": evidence}))
        own = Overlap(column, column, AS_WRITTEN, column.distinct, 0, tuple(column.suspects))
        self._references[column] = [Reference(own, Support.NAME)]

    def _listed_by(self, ids: TableColumn, describing: Collection[TableColumn]) -> TableColumn | None:
        """The one text column that a table has beside ids and their names, as in a table of synonyms."""
        others = [column for column in ids.table.columns if column is not ids and column not in describing]
        if len(others) != 1 or ids.table in self._targets:
            return None
        (column,) = others
        is_id = self._references.get(column) or any(column in group for group in self._groups)
        return column if column.kind == "text" and not column.is_list and not is_id else None

    def _xrefs(self, opened: OpenRecordSet, ids: TableColumn, xrefs: TableColumn) -> None:
        scheme = self._entities.schemes[ids]
        keys = {"entity": scheme.entity, "record_set": opened.name, "a": scheme.id(without_nulls(opened, ids))}
        keys["b"] = without_nulls(opened, xrefs).selector
        self._draft.add(SlotDraft("links", self._labels.new_label("xref"), keys, comment=LOOSE_XREFS, is_doubtful=True))

    def _edges(self, opened: OpenRecordSet, source: TableColumn, target: TableColumn) -> None:
        sure, table = self._sure(opened.table), opened.table
        keys = {"record_set": opened.name, "source": self._end(sure[source]), "target": self._end(sure[target])}
        evidence = {"source": _evidence(sure[source]), "target": _evidence(sure[target])}
        columns = [column for column in table.columns if column not in (source, target, *self._moved)]
        properties = [*measured_properties(self._engine, opened, columns), *nested_properties(opened)]
        for column, each in ((c, p) for c in columns if c in sure for p in properties if p.name == c.name):
            each.evidence = each.evidence or f"{sure[column].overlap.evidence}, but an edge has only two ends"
        comment = f"Edges: its {counted(table.rows, 'row')} join two things, and nothing refers to them."
        name = self._labels.new_label(label_of(names.noun(table.name), "table"))
        slot = self._draft.add(SlotDraft("relations", name, keys, properties, evidence, comment, other_fields=True))
        slot.left_out = any(column in self._moved for column in table.columns)

    def _nodes(self, opened: OpenRecordSet) -> None:
        table, key = opened.table, opened.table.key
        scheme = self._entities.schemes[key] if key else self._entities.prefixed(self._entities.new_label(table.name))
        own_id, evidence = self._id(opened, scheme)
        slot = SlotDraft(
            "entities", scheme.entity, {"record_set": opened.name, "id": own_id}, evidence={"id": evidence}
        )
        self._draft.add(slot).other_fields = True
        columns = [column for column in table.columns if column not in self._moved]
        scalars = [column for column in columns if column is not key and not column.is_list]
        varying = self._structure.measured.varying(key, scalars) if key and not key.is_unique else {}
        values, references = [], []
        for column in columns:
            own = [] if column in self._entities.joined and column is key else self._references.get(column, [])
            own = [each for each in own if self._can_reach(each)]
            if column is not key and all(each.doubt for each in own):
                values.append(column)
            if column.has_several or varying.get(column) or len(own) > 1:
                self._relations(opened, {"entity": scheme.entity, **own_id}, own)
                slot.left_out |= any(not each.doubt for each in own)
            else:
                references += own
        slot.left_out |= len(columns) < len(table.columns)
        properties = [*self._collected(opened, values, varying), *nested_properties(opened)]
        if own_id.get("transform") == "hash_id":  # `other_fields` would pass over the fields that the id names
            slot.other_fields = False
        taken = [each.name for each in properties]
        for reference, name in zip(references, distinct_names(map(_role, references), taken), strict=True):
            doubt = bool(reference.doubt)
            slot.properties.append(Property(name, self._end(reference), _evidence(reference), is_doubtful=doubt))
        slot.properties += properties
        kinds = (c for c in values if c.name.lower() in _KIND_NAMES and c.is_full and c.kind == "text")
        if key and (kind := next((column for column in kinds if 2 <= column.distinct <= 20), None)):
            slot.comment = f"`label: {kind.name}` would give these nodes {kind.distinct} labels."

    def _id(self, opened: OpenRecordSet, scheme: IdScheme) -> tuple[Selector, str]:
        """The selector of a row's id, and its evidence. `$row` alone repeats where a record set has several files."""
        table, picks = opened.table, {column: access.pick for column, access in opened.access.items()}
        if key := table.key:
            joined = self._entities.joined.get(key)
            return scheme.id(picks[key]), table.key_evidence + (f"; {joined.overlap.evidence}" if joined else "")
        prefix = scheme.spellings[0].removesuffix(":")
        if table.declared_key and all(column.is_full for column in table.declared_key):
            args = {"fields": [picks[column].field for column in table.declared_key], "prefix": prefix}
            return {"transform": "hash_id", "args": args}, "the declared key"
        evidence = f"no column identifies the {counted(table.rows, 'row')}, so their numbers do"
        if len(opened.records.files) == 1:
            return scheme.id(ROW), evidence
        cells = ", ".join(picks[column].expr for column in table.columns[:50] if not column.is_list)
        hashed = {
            "expr": f"concat_ws('|', $row, {cells or 'NULL'})",
            "transform": "hash_id",
            "args": {"prefix": prefix},
        }
        return hashed, f"{evidence}, with their content"

    def _collected(
        self, opened: OpenRecordSet, columns: Sequence[TableColumn], varying: dict[TableColumn, int]
    ) -> list[Property]:
        """The columns' properties. One on which the rows of an id disagree keeps all its values."""
        properties, named = list(measured_properties(self._engine, opened, columns)), property_names(opened)
        counts = {named[column]: count for column, count in varying.items() if count}
        for each in properties:
            if each.name in counts:
                each.selector |= {"merge": "collect"}
                several = f"several values for {counted(counts[each.name], 'id')}"
                each.evidence = "; ".join(filter(None, (each.evidence, several)))
        return properties

    def _relations(self, opened: OpenRecordSet, source: Selector, references: Sequence[Reference]) -> None:
        """Edges for a column that points at several nodes from one, or at the nodes of several tables."""
        name = references and self._labels.new_label(f"{source['entity']}_{_role(references[0])}"[:90])
        for reference in references:
            column = reference.overlap.column
            access, keys = opened.access[column], dict[str, Any](record_set=opened.name)
            nulls = [*column.nulls, *reference.overlap.nulls]
            if column.has_several:
                keys["scan"] = {"explode": access.pick.field} | (
                    {"split": column.separator} if column.separator else {}
                )
                if nulls:
                    listed = ", ".join(text if column.kind == "integer" else literal(text) for text in nulls)
                    keys["scan"]["where"] = f"{access.item.expr} NOT IN ({listed})"
            elif not column.is_full or nulls:
                keys["where"] = f"{without_nulls(opened, column, reference.overlap.nulls).expr} IS NOT NULL"
            item = access.item if column.has_several else access.pick
            keys |= {"source": source, "target": self._end(reference, item, by_lookup=len(references) > 1)}
            evidence = {"target": _evidence(reference), "scan": column.list_evidence}
            slot = SlotDraft("relations", str(name), keys, evidence=evidence, is_doubtful=bool(reference.doubt))
            self._draft.add(slot)

    def _can_reach(self, reference: Reference) -> bool:
        """Whether the target's values lead to nodes: as their ids or, if there is no doubt, through a lookup."""
        target = reference.target
        return target in self._entities.schemes or (not reference.doubt and target.table.key is not None)

    def _end(self, reference: Reference, pick: Pick | None = None, *, by_lookup: bool = False) -> Selector:
        column, target = reference.overlap.column, reference.target
        pick = pick or without_nulls(self._sets[column.table], column, reference.overlap.nulls)
        if (target in self._entities.schemes and not by_lookup) or not target.table.key:
            return self._entities.schemes[target].after(reference.overlap.spelling).end(pick)
        opened, key = self._sets[target.table], target.table.key
        scheme = self._entities.schemes[key]
        name = f"{scheme.entity}_by_{label_of(target.name, 'field')}"[:100]
        value = scheme.id(opened.access[key].pick)
        self._draft.lookups[name] = {"record_set": opened.name, "key": target.name, "value": value}
        return {"entity": scheme.entity, **pick.selector, "lookup": name}


def _role(reference: Reference) -> str:
    """What a reference is called: `payer` for `PAYER_ID`, and `parent_2` for `parent2`."""
    name = reference.overlap.column.name
    side = [word for word in names.words(name)[-1:] if len(word) == 1 and word not in names.stem(name)]
    return label_of("_".join([*(names.stem(name) or [names.noun(reference.target.table.name)]), *side]), "reference")


def _evidence(reference: Reference) -> str:
    return "" if reference.target is reference.overlap.column else reference.evidence
