"""Print the result of `Graph.summary`. A section with nothing to say is left out."""

from __future__ import annotations

from collections import Counter

from biotope.cli.render.diff import change_note, metric_lines
from biotope.cli.render.identity import say_link_counts
from biotope.cli.render.output import say, say_table
from biotope.cli.render.wording import Json, at, heading, name, section, shown, some
from biotope.core.errors import counted
from biotope.model.prefixes import PREFIXES_FILE

_SKIPPED = {
    "causes": "the causes of orphans",
    "overlaps": "the overlap of sources",
    "structure": "degrees, hubs, self-loops and components",
    "changes": "the comparison of each element with the previous build",
}
_SETS = 4


def say_summary(summary: Json, *, header: bool) -> None:
    metrics = summary["metrics"]
    if header:
        say(summary["name"], bold=True)
        if summary["purpose"]:
            say(summary["purpose"].strip())
    say(
        f"{counted(sum(metrics['nodes'].values()), 'node')} and {counted(sum(metrics['edges'].values()), 'edge')};"
        f" {counted(metrics['orphaned_count'], 'orphan')}, {counted(metrics['conflicts'], 'conflict')},"
        f" {counted(len(summary['deferred']), 'deferred relation')}."
    )
    for part in (_counts, _schema, _orphans, _merging, say_link_counts, _completeness, _structure, _changes):
        part(summary)
    if summary["skipped"]:
        heading("Not measured, as the graph is large")
        say(f"`biotope view --full` adds {'; '.join(_SKIPPED[part] for part in summary['skipped'])}.")


def _counts(summary: Json) -> None:
    section(
        "Nodes",
        ("label", "nodes", "sources"),
        (
            (n["label"], n["count"], ", ".join(n["sources"] + ([counted(n["stubs"], "stub")] if n["stubs"] else [])))
            for n in summary["nodes"]
        ),
    )
    section(
        "Edges",
        ("label", "edges", "orphans", "ends", "sources"),
        (
            (e["label"], e["count"], e["orphans"], ", ".join(map(" -> ".join, e["ends"])), ", ".join(e["sources"]))
            for e in summary["edges"]
        ),
    )


def _schema(summary: Json) -> None:
    deferred = {each["label"]: at(each["mapping"]) for each in summary["deferred"]}
    declares = any(entry["declared"] for entry in summary["schema"])

    def note(entry: Json) -> str:
        notes = {"unbound": ["no mapping binds it"], "empty": ["bound, but nothing was built"]}.get(entry["status"], [])
        if entry["kind"] == "relation" and entry["label"] in deferred:
            notes.append(f"deferred at {deferred[entry['label']]}")
        return "; ".join(notes + (["not in project.yaml"] if declares and not entry["declared"] else []))

    section(
        "Schema",
        ("name", "kind", "declared", "bound", "built", "note"),
        (
            (
                e["label"],
                e["kind"],
                "yes" if e["declared"] else "no",
                "yes" if e["bound"] else "no",
                e["built"],
                note(e),
            )
            for e in summary["schema"]
            if declares or note(e)  # otherwise the row only repeats the counts
        ),
    )


def _orphans(summary: Json) -> None:
    if summary["orphans"]:
        heading(
            f"Orphans ({'written' if summary['orphan_policy'] == 'keep' else 'set aside'}; see reports/orphans.csv)"
        )
    for group in summary["orphans"]:
        say(
            f"{group['relation']} from {group['source']} ({at(group['mapping'])}): {counted(group['edges'], 'edge')}"
            f" whose {group['end']} is no {group['entity']}, such as {', '.join(map(shown, group['examples']))}"
        )
        for cause in group["causes"] or ():
            example = shown(cause["example"]) + (f" -> {shown(cause['match'])}" if cause["match"] else "")
            say(f"  - {cause['text']} ({counted(cause['edges'], 'edge')}; {example})")
            if line := cause["suggested_line"]:
                say(f"    Put this in {PREFIXES_FILE}:  {line}")
        if group["causes"] and (rest := group["edges"] - sum(cause["edges"] for cause in group["causes"])):
            say(f"  - {counted(rest, 'edge')} with rarer causes")
    section(
        "Dropped for a null or blank id",
        ("label", "source", "rows", "mapping"),
        ((each["label"], each["source"], each["count"], at(each["mapping"])) for each in summary["dropped"]),
    )


def _merging(summary: Json) -> None:
    section(
        "Clusters (ids that were merged into one node)",
        ("label", "ids", "nodes", "largest"),
        (row for cluster in summary["clusters"] for row in _cluster_rows(cluster)),
    )
    for each in summary["duplicates"]:
        say(
            f"{counted(each['ids'], 'id')} of {each['source']} merge into {counted(each['nodes'], 'node')},"
            f" {each['most_ids']:,} of them into {name(each['largest'])}. See reports/duplicates.csv."
        )
    section(
        "Overlap of sources",
        ("label", "count", "of", "in"),
        (row for overlap in summary["overlaps"] or () for row in _overlap_rows(overlap)),
    )
    section(
        "Conflicts (see reports/conflicts.csv)",
        ("property", "conflicts", "settled by", "example"),
        (
            (
                f"{c['label']}.{name(c['property'])}",
                c["count"],
                at(c["rule"]) if c["rule"] else "first value",
                name(c["example"]["id"]),
            )
            for c in summary["conflicts"]
        ),
    )


def _cluster_rows(cluster: Json) -> list[tuple[object, ...]]:
    """A row for each number of ids in a node. Those from 5 on are grouped: 5-9, 10-99, 100-999..."""
    bins: Counter[str] = Counter()
    for size in cluster["sizes"]:
        ids, digits = size["ids"], len(str(size["ids"]))
        bins[str(ids) if ids < 5 else f"{max(5, 10 ** (digits - 1)):,}-{10**digits - 1:,}"] += size["nodes"]
    largest, last = cluster["largest"][0], next(reversed(bins))
    example = f"{name(largest['id'])} ({largest['ids']:,} ids)"
    return [(cluster["label"], ids, nodes, example if ids == last else None) for ids, nodes in bins.items()]


def _overlap_rows(overlap: Json) -> list[tuple[object, ...]]:
    sets, label, unit = overlap["sets"], overlap["label"], overlap["unit"]
    if len({source for each in sets for source in each["sources"]}) < 2:
        return []
    rows: list[tuple[object, ...]] = [
        (label, each["count"], unit, " + ".join(each["sources"])) for each in sets[:_SETS]
    ]
    if rest := sets[_SETS:]:
        rows.append((label, sum(each["count"] for each in rest), unit, counted(len(rest), "other set")))
    return rows


def _completeness(summary: Json) -> None:
    section(
        "Properties",
        ("label", "property", "type", "filled", "share"),
        (
            (kind["label"], name(prop["name"]), prop["type"], prop["filled"], _share(prop["filled"], kind["count"]))
            for kind in summary["nodes"] + summary["edges"]
            for prop in kind["properties"]
            if kind["count"]
        ),
    )


def _share(part: int, whole: int) -> str:
    """A percentage. It is rounded to 100% or 0% only if it is exactly that."""
    percent = round(100 * part / whole)
    if 0 < part < whole and percent in (0, 100):
        return " <1%" if percent == 0 else ">99%"
    return f"{percent:3}%"


def _structure(summary: Json) -> None:
    if not (structure := summary["structure"]) or not structure["degrees"]:
        return
    section(
        "Degrees",
        ("label", "isolated", "min", "median", "mean", "max"),
        (
            (
                d["label"],
                d["isolated"],
                d["min"],
                f"{d['median']:,.1f}".removesuffix(".0"),
                f"{d['mean']:,.1f}",
                d["max"],
            )
            for d in structure["degrees"]
        ),
    )
    section(
        "Hubs",
        ("id", "label", "degree", "name"),
        (
            (name(hub["id"]), hub["label"], hub["degree"], hub["name"] and name(hub["name"][:60]))
            for hub in structure["hubs"][:5]
        ),
    )
    heading("Connectedness")
    components, loops = structure["components"], structure["self_loops"]
    sizes = some([f"{size:,}" for size in components["largest"]], components["count"])
    say(f"{counted(components['count'], 'connected component')}; nodes in each: {sizes}.")
    where = f" ({', '.join(f'{count:,} in {label}' for label, count in loops.items())})" if loops else ""
    say(f"{counted(structure['isolated'], 'isolated node')}; {counted(sum(loops.values()), 'self-loop')}{where}.")


def _changes(summary: Json) -> None:
    if not (changes := summary["changes"]):
        return
    heading("Since the previous build")
    labels = changes["nodes"] + changes["edges"]
    figures = ("before", "now", "added", "removed", "changed") if changes["compared"] else ("before", "now")
    if labels:
        say_table(("label", *figures, "note"), [(e["label"], *(e[f] for f in figures), change_note(e)) for e in labels])
    else:
        say("No node or edge changed." if changes["compared"] else "Every label has the same count and properties.")
    for line in metric_lines(changes):
        say(line)
