"""The usual mappings of ontologies, GFF3, KGX, GAF and SSSOM, whose formats say what their fields mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from biotope.authoring.infer.dataset import OpenRecordSet
from biotope.authoring.infer.draft import LOOSE_XREFS, Draft, Property, SlotDraft
from biotope.authoring.infer.ids import ITEM, IdScheme, Pick, field_pick
from biotope.authoring.infer.labels import Labels
from biotope.authoring.infer.nodes import KnownNodes
from biotope.authoring.infer.properties import plain_properties
from biotope.core.errors import counted
from biotope.engine.base import Engine
from biotope.sql.query import select, subquery
from biotope.sql.quoting import union_all

_ONTOLOGIES = ("obo", "obograph", "rdf")
_SUBJECT, _OBJECT, _ID = field_pick("subject"), field_pick("object"), field_pick("id")
_PRODUCT_FIELDS = {"symbol": "db_object_symbol", "name": "db_object_name", "type": "db_object_type", "taxon": "taxon"}
_EVIDENCE_FIELDS = ("evidence_code", "references", "assigned_by")
_SSSOM_FIELDS = ("subject_id", "predicate_id", "object_id", "mapping_justification")
_LOCATION = ("seqid", "type", "start", "end", "strand")


@dataclass(frozen=True)
class UsualMappings:
    """Each method drafts one format, and adds its nodes to the `known` ones, to which later drafts may refer."""

    engine: Engine
    draft: Draft
    labels: Labels
    known: KnownNodes

    def write(self, dataset: Sequence[OpenRecordSet]) -> list[OpenRecordSet]:
        """Draft the record sets that have a usual mapping, and return the others."""
        rest = list(dataset)

        def take(*formats: str, having: str) -> list[OpenRecordSet]:
            taken = [each for each in rest if each.format_name in formats and each.column(having)]
            rest[:] = [each for each in rest if each not in taken]
            return taken

        for terms in take(*_ONTOLOGIES, having="is_obsolete"):
            others = [each for each in rest if each.file == terms.file]
            rest[:] = [each for each in rest if each not in others]
            self._ontology(terms, next((each for each in others if each.column("predicate_id")), None))
        for features in take("gff3", having="seqid"):
            self._features(features)
        edges, nodes = take("kgx", having="subject"), take("kgx", having="id")
        if edges or nodes:
            self._kgx(nodes, edges)
        for rows in take("gaf", "gpad", having="go_id"):
            self._annotations(rows)
        parsed_twice = {each.file for each in rest if each.format_name == "vcf" and each.name.endswith("_variants")}
        rest[:] = [each for each in rest if each.file not in parsed_twice or each.name.endswith("_variants")]
        links = self._sssom([each for each in rest if all(map(each.column, _SSSOM_FIELDS))])
        return [each for each in rest if each not in links]

    def _ontology(self, terms: OpenRecordSet, edges: OpenRecordSet | None) -> None:
        live = _ids(terms, terms.text("id"), f"{terms.text('is_obsolete')} <> 'True'")
        scheme, evidence = self.known.scheme_for("term", union_all([live, *(_ends(edges) if edges else ())]))
        keys = {"record_set": terms.name, "where": "NOT is_obsolete", "id": scheme.id(_ID)}
        names = ("name", "definition", "namespace", "synonyms", "xrefs", "subsets")
        properties = [each for each in plain_properties(terms) if each.name in names]
        self.draft.add(SlotDraft("entities", scheme.entity, keys, properties, {"id": evidence}, "An ontology's terms."))
        if edges:
            self._stubs(scheme, edges, live)
            self._relation("term_relation", edges, scheme.end(_SUBJECT), scheme.end(_OBJECT), label="predicate")
        retired = self._link("retired_id", terms, scheme, "alt_ids", kind="replaced_by")
        retired.comment = "An edge that names a term by a former id ends at the term."
        same = self._link("xref", terms, scheme, "xrefs")
        same.is_doubtful, same.comment = True, LOOSE_XREFS

    def _link(self, name: str, terms: OpenRecordSet, scheme: IdScheme, field: str, **more: str) -> SlotDraft:
        keys = {"entity": scheme.entity, "record_set": terms.name, "where": "NOT is_obsolete"}
        ids = {"scan": {"explode": field}, "a": scheme.id(ITEM), "b": scheme.id(_ID)}
        return self.draft.add(SlotDraft("links", self.labels.new_label(name), keys | ids | more))

    def _features(self, features: OpenRecordSet) -> None:
        """A feature without an ID is named by its place. One of several lines spans them all."""
        has_ids, parts = features.column("attributes.ID"), ", ".join(field_pick(name).expr for name in _LOCATION)
        place = f"concat_ws(':', {', '.join(map(features.text, _LOCATION))})"
        ids = _ids(features, f"coalesce({features.text('attributes.ID')}, {place})")
        scheme, evidence = self.known.scheme_for("feature", ids, are_global=False)
        pick = Pick(f"coalesce(attributes.ID, concat_ws(':', {parts}))" if has_ids else f"concat_ws(':', {parts})")
        merges = {"start": "min", "end": "max", "phase": "collect", "score": "max"}
        properties = [each for each in plain_properties(features) if each.name not in ("type", "ID", "Parent")]
        for each in properties:
            each.selector |= {"merge": merges[each.name]} if each.selector["field"] in merges else {}
        keys = {"record_set": features.name, "label": "type", "id": scheme.id(pick)}
        comment = "GFF3's features. One without an ID is named by its place, and one of several lines spans them all."
        self.draft.add(SlotDraft("entities", scheme.entity, keys, properties, {"id": evidence}, comment))
        for name, tag in (("part_of", "attributes.Parent"), ("derives_from", "attributes.Derives_from")):
            if column := features.column(tag):
                scan = {"explode": tag} | ({} if column.is_list else {"split": ","})
                self._relation(name, features, scheme.end(pick), scheme.end(ITEM), scan=scan)

    def _kgx(self, nodes: Sequence[OpenRecordSet], edges: Sequence[OpenRecordSet]) -> None:
        listed = [_ids(each, each.text("id")) for each in nodes]
        ends = [query for each in edges for query in _ends(each)]
        scheme, evidence = self.known.scheme_for("named_thing", union_all([*listed, *ends]))
        for each in nodes:
            keys: dict[str, Any] = {"record_set": each.name, "id": scheme.id(_ID)}
            properties = [given for given in plain_properties(each) if given.name != "id"]
            if each.column("category"):  # KGX may list a node's ancestors too, in any order
                specific = "list_filter(category, lambda c: c <> 'biolink:NamedThing')[1]"
                keys["label"] = {"expr": specific}
            slot = SlotDraft("entities", scheme.entity, keys, properties, {"id": evidence}, "KGX's nodes.")
            self.draft.add(slot).other_fields = True
            for given in properties:
                given.evidence = "all of them; the first gives the label" if given.name == "category" else ""
        name = self.labels.new_label("association") if edges else ""
        for each in edges:
            self._stubs(scheme, each, union_all(listed) if listed else "")
            keys = {"record_set": each.name} | ({"label": "predicate"} if each.column("predicate") else {})
            keys |= {"source": scheme.end(_SUBJECT), "target": scheme.end(_OBJECT)}
            properties = [p for p in plain_properties(each) if p.name not in ("subject", "predicate", "object")]
            self.draft.add(SlotDraft("relations", name, keys, properties, comment="KGX's edges.", other_fields=True))

    def _annotations(self, rows: OpenRecordSet) -> None:
        product = Pick("db || ':' || db_object_id")
        products, of_products = self.known.scheme_for(
            "gene_product", _ids(rows, f"{rows.text('db')} || ':' || {rows.text('db_object_id')}")
        )
        fields = {name: field for name, field in _PRODUCT_FIELDS.items() if rows.column(field)}
        properties = [Property(name, {"field": field}) for name, field in fields.items()]
        keys = {"record_set": rows.name, "id": products.id(product)}
        self.draft.add(SlotDraft("entities", products.entity, keys, properties, {"id": of_products}))
        terms, of_terms = self.known.scheme_for("term", _ids(rows, rows.text("go_id")))
        keys = {"record_set": rows.name, "id": terms.id(field_pick("go_id"))}
        self.draft.add(SlotDraft("entities", terms.entity, keys, evidence={"id": of_terms}))
        ends = products.end(product), terms.end(field_pick("go_id"))
        slot = self._relation("annotation", rows, *ends, where="NOT negated", label="relation")
        slot.comment = "One edge for each product, relation and term. A negated row denies its link, and is left out."
        slot.properties = [Property(name, {"field": name, "merge": "collect"}) for name in _EVIDENCE_FIELDS]

    def _sssom(self, tables: Sequence[OpenRecordSet]) -> list[OpenRecordSet]:
        """Draft SSSOM tables as links, and return those that were.

        A table's entity is the one whose nodes have its ids or, failing that, the one whose links have most of them.
        """
        linked, drafted = KnownNodes(self.engine, self.labels), []
        for ids_of, where in ((self.known, "are its nodes"), (linked, "are in its other links")):
            for rows in [each for each in tables if each not in drafted]:
                ids = union_all(_ids(rows, rows.text(field)) for field in ("subject_id", "object_id"))
                count, shared = ids_of.shared(ids)
                if len(shared) == 1 or (shared and ids_of is linked):
                    entity = max(shared, key=shared.__getitem__)
                    keys = {"entity": entity, "record_set": rows.name, "sssom": True}
                    evidence = {"entity": f"{shared[entity]:,} of {counted(count, 'id')} {where}"}
                    slot = self.draft.add(SlotDraft("links", self.labels.new_label("mapping"), keys, evidence=evidence))
                    if rivals := " and ".join(sorted(linked.shared(ids)[1].keys() - {entity})):
                        slot.comment = (
                            f"Some of its ids are linked as {rivals} too, and a build refuses such links. If these"
                            " entities are one kind of thing, give them one name in all mappings."
                        )
                    linked.add(entity, ids)
                    drafted.append(rows)
        return drafted

    def _stubs(self, scheme: IdScheme, edges: OpenRecordSet, described: str) -> None:
        """Make nodes of the ends that no row describes, so that their edges are no orphans."""
        for pick, ends in zip((_SUBJECT, _OBJECT), _ends(edges), strict=True):
            joins = [f"ANTI JOIN {subquery(described)} AS described USING (id)"] if described else []
            query = select(["count(DISTINCT id)"], f"{subquery(ends)} AS ends", joins=joins)
            if missing := self.engine.row("undescribed_ends", query)[0]:
                evidence = {"id": f"for {counted(missing, 'end')} that no row here describes"}
                keys = {"record_set": edges.name, "id": scheme.id(pick)}
                self.draft.add(SlotDraft("entities", scheme.entity, keys, evidence=evidence))

    def _relation(self, name: str, rows: OpenRecordSet, source: object, target: object, **more: object) -> SlotDraft:
        keys = {"record_set": rows.name, **more, "source": source, "target": target}
        return self.draft.add(SlotDraft("relations", self.labels.new_label(name), keys))


def _ids(rows: OpenRecordSet, text: str, where: str = "") -> str:
    return select([f"{text} AS id"], rows.table.relation, where=where)


def _ends(edges: OpenRecordSet) -> list[str]:
    return [_ids(edges, edges.text(end)) for end in ("subject", "object")]
