"""Print what `explain` and `view` say of links, refusals and curation."""

from __future__ import annotations

from biotope.cli.render.output import say
from biotope.cli.render.wording import Json, at, heading, name, section, shown, source_and_row
from biotope.core.errors import counted


def say_links(node: Json) -> None:
    for title, entries, total in (
        ("Links", [f"{_pair(link)} ({source_and_row(link)})" for link in node["links"]], node["link_count"]),
        ("Refused", list(map(_refusal, node["refused"])), node["refused_count"]),
        ("Curation", list(map(_decision, node["curation"])), 0),
    ):
        if entries:
            heading(title)
        for entry in entries:
            say(f"  {entry}")
        if total > len(entries):
            say(f"  ... and {total - len(entries):,} more. --limit lists more of them.")


def say_chain(chain: Json) -> None:
    start, end, nodes = name(chain["from"]), name(chain["to"]), chain["nodes"]
    if chain["same_node"]:
        say(f"{start} and {end} are one node, {name(nodes[0])}, in {counted(len(chain['steps']), 'step')}.", bold=True)
    else:
        say(f"{start} and {end} are not one node.", bold=True)
    for step in chain["steps"]:
        if step["kind"] == "curation":
            cause = f"curation ({at(step['decision'])}): {step['decision']['reason']}"
        elif step["kind"] == "key":
            cause = f"{step['key']}: {shown(step['value'])} ({source_and_row(step)})"
        else:
            cause = f"{'a link' if step['kind'] == 'same' else _pair(step)} ({source_and_row(step)})"
        say(f"  {name(step['from'])} -> {name(step['to'])} by {cause}")
    for line in (*map(_decision, chain["curation"]), *(f"Refused: {_refusal(link)}" for link in chain["refused"])):
        say(f"  {line}")
    if not (chain["same_node"] or chain["refused"] or chain["curation"]):
        say("No link or key match between them was refused: none joins them.")


def say_link_counts(summary: Json) -> None:
    section(
        "Links",
        ("source", "of", "accepted", "vetoes", "refused", "reasons"),
        (
            (
                *(each["source"], "links" if each["kind"] == "link" else "keys", each["accepted"], each["vetoes"]),
                sum(each["refused"].values()),
                ", ".join(f"{count:,} {reason}" for reason, count in each["refused"].items()),
            )
            for each in summary["links"]
        ),
    )
    section(
        "Dropped by curation",
        ("what", "edge records", "entry", "reason"),
        (
            (_subject(each), each["count"], at(each), each["reason"])
            for each in summary["curation"]
            if each["action"] == "drop"
        ),
    )


def _pair(link: Json) -> str:
    if link["kind"] == "key":
        return f"{name(link['a'])} by {link['key']}: {shown(link['b'])}"
    verb = {"same": "=", "replaced_by": "is replaced by", "different": "is not"}[link["kind"]]
    return f"{name(link['a'])} {verb} {name(link['b'])}"


def _refusal(link: Json) -> str:
    return f"{_pair(link)} ({source_and_row(link)})\n    {link['reason']}: {link['why']}"


def _subject(decision: Json) -> str:
    return (f" -[{decision['label']}]-> " if decision["label"] else ", ").join(map(name, decision["ids"]))


def _decision(decision: Json) -> str:
    values = "".join(f" {name(prop)} = {shown(value)}" for prop, value in decision["values"].items())
    return f"{decision['action']} {_subject(decision)}{values} ({at(decision)}): {decision['reason']}"
