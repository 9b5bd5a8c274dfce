"""Read and check the priorities: whom to believe, by class and by field."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import combinations

from biotope.errors import Findings, nearest
from biotope.merge.classes import Class, Model, class_name, fold
from biotope.merge.properties import Entry, read_entries
from biotope.merge.schema import WILDCARD, Ranking
from biotope.project import Project

PRIORITIES_FILE = "_priorities.properties"


@dataclass
class Priorities:
    model: Model
    file: str | None = None  # None in a project without priorities, where the first value wins
    entries: dict[Class, dict[str, Ranking]] = field(default_factory=dict)  # by folded field; "" for the whole class

    def ranking(self, label: str, name: str = "") -> Ranking | None:
        """The entry that holds for a field, or for the class as a whole."""
        return next(iter(self.rankings(label, name)), None)

    def rankings(self, label: str, name: str) -> list[Ranking]:
        """The entry, if any, of the class and of each ancestor."""
        tables = (self.entries[found] for found in self.model.lineage(label) if found in self.entries)
        return [ranking for table in tables if (ranking := table.get(fold(name)) or table.get(""))]


def read_priorities(project: Project, model: Model, sources: Collection[str], findings: Findings) -> Priorities:
    priorities = Priorities(model)
    for path in sorted(project.schemas.glob(f"*{PRIORITIES_FILE}")):
        priorities.file = priorities.file or project.shown(path)
        for entry in read_entries(project, path, findings):
            _check_sources(entry, sources, findings)
            if of_class := _class_of(entry, model, findings):
                ranking = Ranking(entry.name, entry.items, entry.place)
                first = priorities.entries.setdefault(of_class, {}).setdefault(fold(entry.part), ranking)
                if first.sources != ranking.sources:
                    findings.error(f"{entry.name} is also ranked at {first.place}, as {first}. Keep one.", entry.place)
    _check_inheritance(priorities, findings)
    return priorities


def _check_sources(entry: Entry, sources: Collection[str], findings: Findings) -> None:
    if not entry.items:
        findings.error(f"{entry.name} lists no source.", entry.place)
    for source, times in Counter(entry.items).items():
        if source != WILDCARD and source not in sources:
            hint = "Separate sources with commas." if len(source.split()) > 1 else nearest(source, sources)
            findings.error(f"{entry.name}: unknown source '{source}'. {hint}", entry.place)
        elif times > 1:
            findings.error(f"{entry.name} lists '{source}' twice. Keep one.", entry.place)


def _class_of(entry: Entry, model: Model, findings: Findings) -> Class | None:
    found = model.get(entry.of_class)
    if not found:
        findings.error(f"unknown class '{entry.of_class}'. {nearest(entry.of_class, model.names)}", entry.place)
    elif entry.part and fold(entry.part) not in (known := model.fields(found)):
        hint = nearest(entry.part, known.values())
        findings.error(f"{entry.name}: {entry.of_class} has no field '{entry.part}'. {hint}", entry.place)
    elif entry.part and model.is_collection(found, entry.part):
        findings.error(f"{entry.name} is a collection, whose members unite and are not ranked.", entry.place)
    else:
        return found
    return None


def _check_inheritance(priorities: Priorities, findings: Findings) -> None:
    """No class may get two different rankings for one field from itself and its ancestors."""
    reported: set[frozenset[Ranking]] = set()
    for of_class in priorities.model.classes.values():
        tables = [priorities.entries.get(found, {}) for found in priorities.model.lineage(of_class.label)]
        for name in dict.fromkeys(name for table in tables for name in table):
            for near, far in combinations(priorities.rankings(of_class.label, name), 2):
                if near.sources != far.sources and frozenset((near, far)) not in reported:
                    reported.add(frozenset((near, far)))
                    findings.error(
                        f"`{near}` and `{far}` ({far.place}) both hold for {class_name(of_class.label)}, and rank"
                        f" {'one field' if name else 'its fields'} differently. Give them one order, or remove one.",
                        near.place,
                    )
