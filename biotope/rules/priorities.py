"""Read and check the priorities: whom to believe, by class and by field."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from biotope.core.errors import Findings, nearest
from biotope.core.project import Project
from biotope.model.schema import WILDCARD, Ranking
from biotope.rules.classes import Class, Model, fold
from biotope.rules.properties_file import PropertiesEntry, hint_for_item, read_entries


@dataclass
class Priorities:
    model: Model
    file: str | None = None  # None in a project without priorities, where the first value wins
    entries: dict[Class, dict[str, Ranking]] = field(default_factory=dict)  # by folded field; "" for the whole class

    def ranking(self, label: str, name: str = "") -> Ranking | None:
        """The entry that holds for a field, or for the class as a whole."""
        tables = (self.entries[ancestor] for ancestor in self.model.lineage(label) if ancestor in self.entries)
        return next(filter(None, (table.get(fold(name)) or table.get("") for table in tables)), None)

    def line_for(self, label: str, name: str) -> str:
        """The entry that would rank every source of a field.

        A class may not differ from its ancestor, so related classes all get one line, on the highest that needs it.
        """
        model, ranking = self.model, self.ranking(label, name)
        lineage, mapped_by = model.lineage(label), model.mapped_by[fold(name)]
        top = [lineage[0], *(each for each in lineage if fold(name) in each.mapped)][-1]
        spelled = ranking.entry.partition(".")[0] if ranking else top.name
        below = model.below(model.classes[fold(spelled)])
        ranking = ranking or next(filter(None, (self.ranking(each.label, name) for each in below)), None)
        listed = ranking.sources if ranking else ()
        parts = {part for each in below for part in model.united(each)}
        added = dict.fromkeys(source for each, source in mapped_by if each in parts and source not in listed)
        at = listed.index(WILDCARD) if WILDCARD in listed else len(listed)
        entry = re.sub(r"[ :=\\]", r"\\\g<0>", f"{spelled}.{name}")
        return f"{entry} = {', '.join([*listed[:at], *added, *listed[at:]])}"


def read_priorities(
    project: Project, files: Iterable[Path], model: Model, sources: Collection[str], findings: Findings
) -> Priorities:
    priorities = Priorities(model)
    for path in files:
        priorities.file = priorities.file or project.shown(path)
        for entry in read_entries(project, path, findings):
            # With a file unread, its classes and its sources would all be reported as unknown.
            unknown = findings if model.complete else Findings()
            _check_sources(entry, sources, unknown)
            if of_class := _class_of(entry, model, unknown):
                ranking = Ranking(entry.name, entry.items, entry.place)
                first = priorities.entries.setdefault(of_class, {}).setdefault(fold(entry.part), ranking)
                if first.sources != ranking.sources:
                    findings.error(
                        f"{entry.name} is also ranked at {first.place}, as {first}. Keep one.",
                        entry.place,
                        code="conflicting_priorities",
                        entries=[str(ranking), str(first)],
                        other=str(first.place),
                    )
    _check_inheritance(priorities, findings)
    return priorities


def _check_sources(entry: PropertiesEntry, sources: Collection[str], findings: Findings) -> None:
    if not entry.items:
        findings.error(f"{entry.name} lists no source.", entry.place, code="priority_without_sources", entry=entry.name)
    for source, times in Counter(entry.items).items():
        if source != WILDCARD and source not in sources:
            findings.error(
                f"{entry.name}: unknown source '{source}'. {hint_for_item(source, sources)}",
                entry.place,
                code="unknown_source",
                source=source,
                known=list(sources),
            )
        elif times > 1:
            findings.error(
                f"{entry.name} lists '{source}' twice. Keep one.",
                entry.place,
                code="source_listed_twice",
                entry=entry.name,
                source=source,
            )


def _class_of(entry: PropertiesEntry, model: Model, findings: Findings) -> Class | None:
    of_class = model.get(entry.of_class)
    if not of_class:
        findings.error(
            f"unknown class '{entry.of_class}'. {nearest(entry.of_class, model.names)}",
            entry.place,
            code="unknown_class",
            class_name=entry.of_class,
        )
    elif entry.part and model.lacks(of_class, entry.part):
        hint = nearest(entry.part, model.fields(of_class).values())
        findings.error(
            f"{entry.name}: {entry.of_class} has no field '{entry.part}'. {hint}",
            entry.place,
            code="unknown_class_field",
            class_name=entry.of_class,
            field=entry.part,
        )
    elif entry.part and model.is_collection(of_class, entry.part):
        findings.error(
            f"{entry.name} is a collection, whose members unite and are not ranked.",
            entry.place,
            code="priority_on_collection",
            entry=entry.name,
        )
    else:
        return of_class
    return None


def _check_inheritance(priorities: Priorities, findings: Findings) -> None:
    """A class may not rank a field otherwise than its ancestor; nor may two ancestors of a mapped class differ."""
    model = priorities.model
    reported: set[frozenset[Ranking]] = set()
    for of_class in model.classes.values():
        tables = [
            priorities.entries[ancestor] for ancestor in model.lineage(of_class.label) if ancestor in priorities.entries
        ]
        own = priorities.entries.get(of_class, {})
        pairs = list(combinations(tables, 2)) if of_class.is_mapped else [(own, table) for table in tables]
        for one, other in pairs:
            for name in {**one, **other}:
                near, far = one.get(name) or one.get(""), other.get(name) or other.get("")
                if near and far and near.sources != far.sources and frozenset((near, far)) not in reported:
                    reported.add(frozenset((near, far)))
                    findings.error(
                        f"`{near}` and `{far}` ({far.place}) both hold for {of_class.name}, and rank"
                        f" {'one field' if name else 'its fields'} differently. Give them one order, or remove one.",
                        near.place,
                        code="conflicting_priorities",
                        entries=[str(near), str(far)],
                        other=str(far.place),
                    )
