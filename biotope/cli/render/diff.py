"""Print the result of `biotope.diff`, for a terminal or as Markdown."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from biotope.cli.render.output import escaped, say
from biotope.cli.render.wording import Json, name, section, shown, some

_Table = tuple[str, Sequence[str], list[Sequence[object]]]  # title, header, rows


def say_diff(result: Json) -> None:
    for line in _totals(result):
        say(line)
    for table in _tables(result):
        section(*table)


def say_markdown(result: Json) -> None:
    """Text for release notes."""
    say("## Changes\n")
    for line in _totals(result):
        say(f"- {line}")
    for title, header, rows in _tables(result):
        if rows:
            rules = ["---:" if type(cell) is int else "---" for cell in rows[0]]
            say(f"\n### {title}\n")
            for cells in (header, rules, *([_markdown(cell) for cell in row] for row in rows)):
                say(f"| {' | '.join(cells)} |")


def change_note(entry: Json) -> str:
    """A label's new, lost and retyped properties, and an example of each kind of change, each on a line."""
    notes = [
        f"property {how}: {', '.join(map(name, names))}"
        for how in ("added", "removed", "retyped")
        if (names := entry[f"properties_{how}"])
    ]
    return "\n".join(notes + [f"{how}: {some([name(ids[0])], entry[how])}" for how, ids in entry["examples"].items()])


def metric_lines(result: Json) -> list[str]:
    return [
        f"{figure.capitalize()} went from {result[figure]['before']:,} to {result[figure]['now']:,}."
        for figure in ("orphans", "conflicts")
        if result[figure]["before"] != result[figure]["now"]
    ]


def _totals(result: Json) -> list[str]:
    counts = {part: [f"{n:,} {change}" for change, n in result[part].items() if n] for part in ("nodes", "edges")}
    lines = [f"{part.capitalize()}: {', '.join(listed) or 'no change'}." for part, listed in counts.items()]
    return (lines if any(counts.values()) else ["No node or edge changed."]) + metric_lines(result)


def _tables(result: Json) -> Iterator[_Table]:
    for part, entries in result["labels"].items():
        figures = ("before", "now", *result[part])
        rows: list[Sequence[object]] = [(e["label"], *(e[f] for f in figures), change_note(e)) for e in entries]
        yield part.capitalize(), ("label", *figures, "note"), rows
    moves = result["moves"]
    rows = [[name(move[key]) for key in ("id", "old", "new")] for move in moves["examples"]]
    if more := moves["count"] - len(rows):
        rows.append((f"and {more:,} more", "", ""))
    yield "Ids that moved to another node", ("id", "was in", "now in"), rows
    yield "Changed values", ("property", "values", "source", "example"), list(map(_value_row, result["values"]))
    yield "Inputs", ("dataset", "version", "licence", "files"), list(map(_input_row, result["inputs"] or ()))


def _value_row(entry: Json) -> Sequence[object]:
    example = entry["example"]
    element = " -> ".join(name(end) for end in (example["id"], example["target"]) if end is not None)
    old, new = (_value(example[side], is_list=entry["is_list"]) for side in ("old", "new"))
    return (
        f"{entry['label']}.{name(entry['property'])}",
        entry["count"],
        _old_to_new(entry["old_source"], entry["new_source"]),
        f"{element}: {old} -> {new}",
    )


def _value(text: str | None, *, is_list: bool) -> str:
    """A value from its text, which for a list is JSON. The old value of a list may have had another type."""
    if is_list and text:
        with suppress(ValueError):
            return shown(json.loads(text))
    return shown(text)


def _input_row(entry: Json) -> Sequence[object]:
    old, new = entry["old"], entry["new"]
    if not (old and new):
        only = old or new
        return only["name"], only["version"], only["license"], "added" if new else "removed"
    files = [file for file in old["files"] + new["files"] if file not in old["files"] or file not in new["files"]]
    paths = list(dict.fromkeys(file["path"] for file in files))
    changed = f"changed: {some(paths[:3], len(paths))}" if paths else ""
    return new["name"], *(_old_to_new(old[key], new[key]) for key in ("version", "license")), changed


def _old_to_new(old: str | None, new: str | None) -> str:
    return new or "" if old == new else f"{old or 'none'} -> {new or 'none'}"


def _markdown(cell: object) -> str:
    """A cell's text, so that Markdown shows it as it is."""
    text = "" if cell is None else f"{cell:,}" if type(cell) is int else escaped(str(cell))
    return re.sub(r"[\\`*\[\]<|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text).replace("\n", "; ")
