"""`graph.graphml`, for NetworkX, Gephi, Cytoscape and yEd."""

from __future__ import annotations

from collections.abc import Sequence
from xml.sax.saxutils import quoteattr

from biotope.export.job import ExportJob
from biotope.export.limitations import Limitation
from biotope.export.values import as_text, concat, containing, json_limitations, json_value, replaced
from biotope.graph.captions import name_column
from biotope.graph.provenance import as_json
from biotope.graph.tables import ElementType, edges_with_ids
from biotope.model.schema import NodeType, Property
from biotope.sql.query import select
from biotope.sql.quoting import literal, quote
from biotope.sql.relation import Relation

_TYPES = {"text": "string", "integer": "long", "float": "double", "boolean": "boolean", "date": "string"}
_NODE_LABEL = "node_label"
_NOT_XML = "[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\ufffe\uffff]"
_IN_TEXT = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_IN_ATTRIBUTE = _IN_TEXT | {'"': "&quot;", "\n": "&#10;", "\t": "&#9;"}

_KeyIds = dict[tuple[str, str, str], str]  # the id of each (element, name, type)


def write(job: ExportJob) -> None:
    keys: _KeyIds = {}
    nodes = _all_elements(job, job.nodes, ["id", "label", _NODE_LABEL], keys)
    edges = _all_elements(job, job.edges, ["id", "label", "source", "target"], keys)
    # An edge must join two nodes of the file, so the missing ends of orphans are nodes without a label.
    bare_node = f"""'<node id="' || {replaced("id", _IN_ATTRIBUTE)} || '"/>'"""
    ends = select([bare_node], job.missing_ends(), order_by="id")
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(
            f'<key id="{key}" for="{element}" attr.name={quoteattr(name)} attr.type="{type_name}"/>'
            for (element, name, type_name), key in keys.items()
        ),
        '<graph edgedefault="directed">',
    ]
    job.lines("graph.graphml", [*nodes, ends, *edges], head="\n".join(head), tail="</graph>\n</graphml>")


def _all_elements(job: ExportJob, types: Sequence[ElementType], reserved: list[str], keys: _KeyIds) -> list[str]:
    """A query for each type. A name has one type among nodes, and one among edges, since Cytoscape keeps only one."""
    properties = [job.properties(element_type, reserved, _NOT_XML) for element_type in types]
    declared: dict[str, set[str]] = {}
    for name, prop in (item for named in properties for item in named.items()):
        declared.setdefault(name, set()).add("string" if prop.type.is_list else _TYPES[prop.type.scalar])
    for name in (name for name, kinds in declared.items() if len(kinds) > 1):
        message = f"{name!r} has different types on different labels, so all of its values are written as text."
        job.warn(message, code="exported_as_text", property=name)
    type_names = {name: min(kinds) if len(kinds) == 1 else "string" for name, kinds in declared.items()}
    return [_elements(job, *pair, type_names, keys) for pair in zip(types, properties, strict=True)]


def _elements(
    job: ExportJob, element_type: ElementType, properties: dict[str, Property], types: dict[str, str], keys: _KeyIds
) -> str:
    table: Relation | str
    if isinstance(element_type, NodeType):
        element, attributes, table = "node", {"id": "id"}, job.table(element_type)
        caption = _escaped(f"coalesce({name_column(element_type)}, id)")  # Gephi shows `label` beside a node
        labels = {"label": caption, _NODE_LABEL: literal(element_type.label)}
    else:
        element, attributes = "edge", {"id": "_n", "source": "source", "target": "target"}
        table, labels = edges_with_ids(job.store, element_type), {"label": literal(element_type.label)}
    _check(job, element_type, properties)

    def data(name: str, type_name: str, text: str) -> str:
        key = keys.setdefault((element, name, type_name), f"d{len(keys)}")
        return f"""'<data key="{key}">' || {text} || '</data>'"""

    parts = [
        f"'<{element}'",
        *(f"""' {name}="' || {replaced(column, _IN_ATTRIBUTE)} || '"'""" for name, column in attributes.items()),
        "'>'",
        *(data(name, "string", text) for name, text in labels.items()),
        *(data(name, types[name], _content(prop)) for name, prop in properties.items()),
        f"'</{element}>'",
    ]
    return select([concat(parts)], table)


def _text(prop: Property) -> str:
    """A property as text. GraphML has no lists, so a list is JSON text."""
    if prop.type.is_list:
        return as_json(json_value(prop))
    return as_text(quote(prop.column), prop.type.scalar)


def _content(prop: Property) -> str:
    return _escaped(_text(prop)) if prop.type.scalar == "text" else _text(prop)


def _escaped(text: str) -> str:
    return replaced(f"regexp_replace({text}, {literal(_NOT_XML)}, '\ufffd', 'g')", _IN_TEXT)


def _check(job: ExportJob, element_type: ElementType, properties: dict[str, Property]) -> None:
    not_xml, cause = containing(_NOT_XML), "has a control character, which XML cannot hold."
    ids = " || ".join(job.id_columns(element_type))
    refusal = f"an id {cause} Remove it with an `expr`, or use another target."
    limitations = [Limitation(refusal, not_xml(ids), code="id_not_exportable", severity="error")]
    for name, prop in properties.items():
        if prop.type.scalar == "text":
            message = f"{name!r} {cause} It is written as U+FFFD."
            limitations.append(Limitation(message, not_xml(_text(prop)), code="character_replaced", property=name))
    lists = {name: prop for name, prop in properties.items() if prop.type.is_list}
    job.check(element_type, limitations + json_limitations(lists))
