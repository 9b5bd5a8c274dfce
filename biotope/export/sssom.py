"""`identities.sssom.tsv`: each id that a node took in, as an exact match of the id that it keeps."""

from __future__ import annotations

from urllib.parse import quote as percent_encoded

from biotope.core.yamlfile import yaml_text
from biotope.export.job import ExportJob
from biotope.model.prefixes import PREFIXES_FILE, PrefixMap
from biotope.sql.expressions import matches
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, union_all

_COLUMNS = ("subject_id", "predicate_id", "object_id", "mapping_justification")
_CURIE = r'[A-Za-z_][A-Za-z0-9_.\-]*:[^\s/"|][^\s"|]*'
_LOCAL = "biotope.id"  # the prefix that an id gets if it is no CURIE
_BUILT_IN = {  # SSSOM fixes these
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}


def write(job: ExportJob) -> None:
    catalog, aliases = job.store.catalog, job.store.aliases()
    ids = subquery(union_all(select([f"{column} AS id"], aliases) for column in ("node", "id")))
    query = select([f"split_part({_curie('id')}, ':', 1)", "min(id)"], ids, group_by="1", order_by="1")
    examples = dict[str, str](job.store.engine.rows(job.step("prefixes"), query))
    uris = PrefixMap(catalog.prefixes).uris | _BUILT_IN
    if example := examples.get(_LOCAL):
        message = f"ids that are no CURIEs, such as {example!r:.80}, are percent-encoded under the prefix {_LOCAL}."
        job.warn(message, code="id_not_curie", example=example)
    if unknown := [prefix for prefix in examples if prefix not in uris and prefix != _LOCAL]:
        listed = ", ".join(unknown[:10]) + (", ..." if unknown[10:] else "")
        message = f"these prefixes expand to urn:biotope:PREFIX: for want of a uri_prefix in {PREFIXES_FILE}: {listed}."
        job.warn(message, code="prefix_without_uri", prefixes=unknown)
    metadata = {
        "curie_map": {prefix: uris.get(prefix, f"urn:biotope:{prefix}:") for prefix in (*examples, "semapv", "skos")},
        "mapping_set_id": f"urn:biotope:{percent_encoded(catalog.name, safe='')}:identities",
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "biotope",
    }
    head = "".join(f"#{line}\n" for line in yaml_text(metadata).splitlines()) + "\t".join(_COLUMNS)
    cells = [_curie("node"), literal("skos:exactMatch"), _curie("id"), literal("semapv:MappingChaining")]
    job.lines(
        "identities.sssom.tsv", [select([f"concat_ws(chr(9), {', '.join(cells)})"], aliases, order_by="node, id")], head
    )


def _curie(id: str) -> str:
    return f"CASE WHEN {matches(id, _CURIE)} THEN {id} ELSE '{_LOCAL}:' || url_encode({id}) END"
