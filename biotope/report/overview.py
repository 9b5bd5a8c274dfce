"""The page that `view --html` writes."""

from __future__ import annotations

import json
from typing import Any

from biotope.graph.graph import Graph, reader_of
from biotope.graph.provenance import Json
from biotope.graph.sample import sample
from biotope.report.page import page

MOST_BYTES = 4_800_000
_LONGEST_TEXT, _LONGEST_VALUE, _SETS = 300, 12, 8


def overview(graph: Graph, summary: Json) -> str:
    """The page for a graph and its full summary, with as many sampled nodes as fit in MOST_BYTES."""
    notable = [hub["id"] for hub in summary["structure"]["hubs"]]
    notable += [node["id"] for cluster in summary["clusters"] for node in cluster["largest"]]
    notable += [conflict["example"]["id"] for conflict in summary["conflicts"][:20]]
    overlaps = [
        each | {"sets": each["sets"][:_SETS], "rest": sum(rest["count"] for rest in each["sets"][_SETS:])}
        for each in summary["overlaps"]
    ]
    data = _short(summary | {"overlaps": overlaps}) | {"purpose": summary["purpose"], "sample": []}
    room = MOST_BYTES - len(page(summary["name"], "overview", data).encode())
    with reader_of(graph).store() as store:
        nodes = list(sample(store, notable))
    for node in nodes:
        entry = _short(_entry(node))
        text = json.dumps(entry, ensure_ascii=False, separators=(",", ":"))
        if (size := len(text.encode()) + 5 * text.count("<") + 1) <= room:  # the page writes `<` as \u003c
            data["sample"].append(entry)
            room -= size
    return page(summary["name"], "overview", data)


def _entry(node: Json) -> Json:
    """What the page shows of a node's explanation."""

    def origin(given: Json) -> list[object]:
        return [given["source"], given["file"], given["row"]]

    def joined(join: Json) -> list[str]:
        return [join["key"], ", ".join(f"{field} = {_text(each)}" for field, each in join["values"].items())]

    def value(given: Json) -> object:
        items = given["value"]
        if isinstance(items, list) and (count := given.get("item_count", len(items))) > len(items[:_LONGEST_VALUE]):
            items = [*items[:_LONGEST_VALUE], f"… {count:,} in all"]
        return ", ".join(map(_text, items)) if isinstance(items, list) else _text(items)

    return {name: node[name] for name in ("id", "label", "name", "same_as", "id_count", "record_count", "edges")} | {
        "records": [
            [each["id"], *origin(each), [joined(join) for join in each["joined_by"]]] for each in node["records"]
        ],
        "properties": [
            [
                each["name"],
                value(each),
                list(dict.fromkeys(given["source"] for given in [each["winner"], *each["agreeing"]] if given)),
                [[value(loser), *origin(loser), loser["reason"]] for loser in each["losers"]],
                each["loser_count"],
                each["rule"] if each["losers"] else None,
            ]
            for each in node["properties"]
        ],
    }


def _text(value: object) -> str:
    """Numbers go to the page as text, since JavaScript would round a long integer."""
    return value if isinstance(value, str) else json.dumps(value)


def _short(value: Any) -> Any:
    """A JSON value with its long texts cut."""
    match value:
        case str() if len(value) > _LONGEST_TEXT:
            return value[: _LONGEST_TEXT - 1] + "…"
        case dict():
            return {name: _short(member) for name, member in value.items()}
        case list():
            return [_short(item) for item in value]
    return value
