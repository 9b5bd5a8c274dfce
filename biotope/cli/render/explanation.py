"""Print the result of `Graph.explain`."""

from __future__ import annotations

from biotope.cli.render.identity import say_links
from biotope.cli.render.output import say
from biotope.cli.render.wording import Json, at, heading, name, position, section, shown, some, source_and_row
from biotope.core.errors import counted


def say_node(node: Json) -> None:
    say(f"{name(node['id'])} ({node['label']})", bold=True)
    if node["same_as"]:
        say(f"Same as {some([name(other) for other in node['same_as']], node['id_count'] - 1)}.")
        rule = _rule(node["id_rule"]) if node["id_rule"] else "the order of the mapping files"
        say(f"It keeps this id {'as a successor' if node['id_reason'] == 'successor' else f'by {rule}'}.")
    if not node["record_count"]:
        say("A stub: no record gives this node, and `--orphans stub` added it for its edges.")
    joined = {own: "a link" for link in node["links"] for own in (link["a"], link["b"])}
    joined |= {own: "curation" for each in node["curation"] if each["action"] == "same" for own in each["ids"]}
    _say_provenance(node, joined)
    say_links(node)
    section(
        "Edges",
        ("label", "direction", "edges", "other end"),
        (
            (e["label"], e["direction"], e["count"], some([name(other) for other in e["nodes"][:3]], e["count"]))
            for e in node["edges"]
        ),
    )


def say_edges(link: Json) -> None:
    say(f"{name(link['source'])} -[{link['label']}]-> {name(link['target'])}", bold=True)
    if rule := link.get("rule"):
        say(f"Derived by the rule {link['label']} ({at(rule)}): {rule['text']}")
    if link["count"] > 1:
        say(f"{link['count']:,} edges, which differ in {' or '.join(link['key'])}.")
    for number, edge in enumerate(link["edges"], 1):
        if link["count"] > 1:
            heading(f"Edge {number} of {link['count']:,}")
        if edge["missing"]:
            fate = "written" if edge["written"] else "set aside"
            say(f"An orphan, {fate}: no node of the declared entity is its {' or its '.join(edge['missing'])}.")
        _say_provenance(edge, {})


def _say_provenance(element: Json, joined: dict[str, str]) -> None:
    """`joined` says what brought an id, where that was no key."""
    records, total = element["records"], element["record_count"]
    sources = ", ".join(f"{count:,} from {source}" for source, count in element["sources"].items())
    is_by_line = all("line" in record for record in records)
    section(
        f"{counted(total, 'record')}: {sources}",
        ("source", "id", "file", "line" if is_by_line else "row", "joined by"),
        (
            (
                r["source"],
                _own_id(r["id"]),
                r["file"],
                position(r) if "line" in r and not is_by_line else r["row"],
                "\n".join(map(_join, r["joined_by"])) or joined.get(str(r["id"]), "its id"),
            )
            for r in records
        ),
    )
    if total > len(records):
        say(f"... and {total - len(records):,} more. --limit lists more of them.")
    section(
        "Lookups",
        ("record", "selector", "value", "lookup", "answered by"),
        (
            (position(r), each["selector"], shown(each["value"]), each["lookup"], _answerer(each))
            for r in records
            for each in r.get("lookups", ())
        ),
    )
    joins = [join for record in records for join in record["joined_by"]]
    if keys := {f"{join['key']} = {', '.join(join['values'])}": join["rules"] for join in joins}:
        heading("Keys")
        for key, places in keys.items():
            say(f"  {key} ({', '.join(map(at, places))})")
    if element["properties"]:
        heading("Properties")
    for prop in element["properties"]:
        _say_property(prop)


def _answerer(answer: Json) -> str:
    return f"{answer['file']} {position(answer)}"


def _own_id(given: str | list[str]) -> str:
    return name(given) if isinstance(given, str) else " -> ".join(map(name, given))


def _join(join: Json) -> str:
    return f"{join['key']}: {', '.join(f'{field} = {shown(value)}' for field, value in join['values'].items())}"


def _say_property(prop: Json) -> None:
    cut = prop["item_count"] > len(prop["value"]) if prop.get("item_count") else False
    say(f"  {name(prop['name'])} = {shown(prop['value'])}" + (f" ({prop['item_count']:,} items)" if cut else ""))
    if "merge" in prop:
        say(f"    by      merge: {prop['merge']}")
    if prop["winner"]:
        say(f"    from    {_origin(prop['winner'])}")
        for answer in prop["winner"].get("lookups", ()):
            say(f"    via     {shown(answer['value'])} in the lookup {answer['lookup']}, {_answerer(answer)}")
    for other in prop["agreeing"]:
        say(
            f"    also    {_origin(other)}"
            if prop["winner"]
            else f"    {'over' if 'merge' in prop else 'adds'}    {shown(other['value'])} from {_origin(other)}"
        )
    _say_rest(prop["agreeing_count"] - len(prop["agreeing"]))
    for loser in prop["losers"]:
        say(f"    beats   {shown(loser['value'])} from {_origin(loser)}")
    _say_rest(prop["loser_count"] - len(prop["losers"]))
    reasons = {loser["reason"] for loser in prop["losers"]}
    if decision := prop.get("decision"):
        say(f"    by      curation: {decision['reason']}")
    if "priority" in reasons:
        say(f"    by      {_rule(prop['rule'])}")
    if "first value" in reasons:
        say("    by      the first value (mapping file, slot, row), where no priority tells two records apart")


def _say_rest(count: int) -> None:
    if count:
        say(f"            ... and {count:,} more")


def _origin(given: Json) -> str:
    more = f" and {counted(given['records'] - 1, 'more record')}" if given["records"] > 1 else ""
    return source_and_row(given) + more


def _rule(rule: Json) -> str:
    return f"{rule['text']} ({at(rule)})"
