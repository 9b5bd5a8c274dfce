"""Read `schemas/identity.yaml`: for each class, its preferred and unique prefixes, and its ranks of links."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import AfterValidator, Field, RootModel

from biotope.core.errors import Findings, Place, nearest
from biotope.core.project import Project
from biotope.core.yamlfile import Document
from biotope.mapping.bind import Mappings
from biotope.mapping.model import StrictModel
from biotope.model.identity import Preference
from biotope.rules.classes import Class, Model
from biotope.rules.folder import read_rule_file
from biotope.rules.linkml import LinkMLSchema

FILE = "identity.yaml"


def _without_colon(prefix: str) -> str:
    if not (bare := prefix.strip().removesuffix(":")):
        raise ValueError("expected a prefix, such as MONDO.")
    return bare


Prefix = Annotated[str, AfterValidator(_without_colon)]


class ClassIdentity(StrictModel):
    """How the ids of a class and its subclasses are joined."""

    prefixes: list[Prefix] = Field(default=[], description="A node keeps its id with the first of these prefixes.")
    unique: list[Prefix] = Field(default=[], description="A node never has two ids of one of these prefixes.")
    links: list[str] = Field(default=[], description="The sources of links, the most trusted first.")


class IdentityFile(RootModel[dict[str, ClassIdentity]]):
    """Says, for each class, which id a node keeps and which links to believe."""


@dataclass(frozen=True)
class IdentityRules:
    """The entries by class. What a class's own entry lists comes before what it inherits."""

    model: Model
    linkml: LinkMLSchema | None
    entries: dict[Class, tuple[ClassIdentity, str]] = field(default_factory=dict)  # each with its name as written
    document: Document | None = None

    def _listed(self, key: str, classes: Iterable[Class]) -> dict[str, Place]:
        listed: dict[str, Place] = {}
        for entry, name in (self.entries[each] for each in classes if each in self.entries):
            for item in getattr(entry, key):
                listed.setdefault(item, self.document.place(name, key) if self.document else Place())
        return listed

    def preference(self, label: str) -> Preference | None:
        """The prefixes that identity.yaml lists for a class, or else the `id_prefixes` of its LinkML class."""
        lineage = self.model.lineage(label)
        listed = self._listed("prefixes", lineage)
        for each in lineage:
            if not listed and self.linkml and each.category:
                listed = dict.fromkeys(self.linkml.preferred_prefixes(each.category), each.place)
        return Preference(tuple(listed), next(iter(listed.values()))) if listed else None

    def unique(self, label: str) -> dict[str, Place]:
        """The unique prefixes of a class, each with its line."""
        return self._listed("unique", self.model.lineage(label))

    def unique_in_links(self, label: str) -> dict[str, Place]:
        """The same for the ids in a link, which may end up in a node of any subclass."""
        below = [each for each in self.entries if self.model.get(label) in self.model.lineage(each.label)]
        return self._listed("unique", [*self.model.lineage(label), *below])

    def link_sources(self, label: str) -> list[str]:
        return list(self._listed("links", self.model.lineage(label)))

    @property
    def all_unique(self) -> dict[str, Place]:
        return self._listed("unique", self.entries)

    @property
    def all_prefixes(self) -> dict[str, Place]:
        return self._listed("prefixes", self.entries) | self.all_unique


def read_identity(
    project: Project,
    model: Model,
    linkml: LinkMLSchema | None,
    mappings: Mappings,
    sources: Collection[str],
    findings: Findings,
) -> IdentityRules:
    if not (document := read_rule_file(project, FILE)):
        return IdentityRules(model, linkml)
    rules = IdentityRules(model, linkml, {}, document)
    if not isinstance(document.data, dict):
        document.parse(IdentityFile, findings)
        return rules
    unknown = findings if model.complete else Findings()  # an unread file's classes and sources would all be unknown
    for name in document.data:
        if name in ClassIdentity.model_fields and not model.get(name):
            findings.error(
                f"'{name}' belongs under a class, as in `disease: {{{name}: [...]}}`.",
                document.place(name),
                code="unknown_class",
                class_name=name,
            )
            continue
        entry, of_class = document.parse(ClassIdentity, findings, name), _class_named(name, document, rules, unknown)
        if entry:
            _check_lists(name, entry, document, findings)
            _check_sources(entry, document.place(name, "links"), mappings, sources, unknown)
        if entry and of_class:
            respelled = {
                key: [mappings.prefixes.respelled(f"{p}:")[:-1] for p in getattr(entry, key)]
                for key in ("prefixes", "unique")
            }
            rules.entries[of_class] = entry.model_copy(update=respelled), name
    return rules


def _class_named(name: str, document: Document, rules: IdentityRules, findings: Findings) -> Class | None:
    of_class, place = rules.model.get(name), document.place(name)
    if not of_class or of_class.is_relation:
        known = [each.label for each in rules.model.classes.values() if not each.is_relation]
        findings.error(
            f"unknown class '{name}'. {nearest(name, known)}", place, code="unknown_class", class_name=name, known=known
        )
        return None
    if of_class in rules.entries:
        first = document.place(rules.entries[of_class][1])
        findings.error(
            f"the class has an entry at {first} already. Keep one.",
            place,
            code="duplicate_key",
            key=name,
            first_line=first.line,
        )
    return of_class


def _check_lists(name: str, entry: ClassIdentity, document: Document, findings: Findings) -> None:
    for key in ClassIdentity.model_fields:
        for item in (item for item, times in Counter(getattr(entry, key)).items() if times > 1):
            findings.error(
                f"'{item}' is listed twice. Keep one.", document.place(name, key), code="invalid_value", key=key
            )


def _check_sources(
    entry: ClassIdentity, place: Place, mappings: Mappings, sources: Collection[str], findings: Findings
) -> None:
    with_links = list(dict.fromkeys(slot.mapping.source for slot in mappings.link_slots))
    for source in entry.links:
        if source not in sources:
            findings.error(
                f"unknown source '{source}'. {nearest(source, with_links or sources)}",
                place,
                code="unknown_source",
                source=source,
                known=list(sources),
            )
        elif source not in with_links:
            findings.warn(
                f"{source} has no `links`, so its rank is unused. Keys always come before links.",
                place,
                code="source_without_links",
                source=source,
            )
