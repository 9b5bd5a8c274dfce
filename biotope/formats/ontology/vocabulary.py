"""The IRIs by which OWL and OBO Graph JSON say what OBO says with tags, and the OBO id of an IRI."""

from __future__ import annotations

import re

OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"

SCOPES = ("exact", "broad", "narrow", "related")

# The field of a statement, for each annotation property.
FIELDS = {
    f"{RDFS}label": "name",
    f"{SKOS}prefLabel": "name",
    f"{OBO}IAO_0000115": "definition",
    f"{SKOS}definition": "definition",
    f"{OBO_IN_OWL}hasOBONamespace": "namespace",
    f"{OWL}deprecated": "is_obsolete",
    **{f"{OBO_IN_OWL}has{scope.title()}Synonym": f"{scope}_synonyms" for scope in SCOPES},
    f"{OBO_IN_OWL}hasDbXref": "xrefs",
    f"{OBO_IN_OWL}hasAlternativeId": "alt_ids",
    f"{OBO}IAO_0100001": "replaced_by",
    f"{OBO_IN_OWL}inSubset": "subsets",
    f"{OBO_IN_OWL}shorthand": "shorthand",
    f"{OBO_IN_OWL}is_metadata_tag": "is_metadata_tag",
}

_OBO_STYLE_ID = re.compile(
    r"https?://(?:purl\.obolibrary\.org/obo|www\.ebi\.ac\.uk/efo|www\.orpha\.net/ORDO)/"
    r"(?:([A-Za-z][\w.-]*)_([0-9]+)|([A-Za-z][A-Za-z0-9.-]*)_(?:#_)?([^/#]+)|[^#]+#([^/#]+))"
)


def curie(iri: str) -> str:
    """The id that OBO writes for an IRI: `GO:0005634` for `.../obo/GO_0005634`, and `part_of` for `.../obo/go#part_of`.

    Any other IRI stays whole.
    """
    match = "/" in iri and _OBO_STYLE_ID.fullmatch(iri)
    return ":".join(filter(None, match.groups())) if match else iri


def field_value(field: str, text: str) -> str:
    """An annotation's value as OBO writes it."""
    if field == "subsets":
        return text.rpartition("#")[2]
    return curie(text) if field in ("replaced_by", "alt_ids") else text
