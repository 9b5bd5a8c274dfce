"""`project.yaml`: what the graph is for, and which entities and relations it must have."""

from __future__ import annotations

import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pydantic import ConfigDict
from ruamel.yaml import YAML

from biotope.core.errors import Findings, Place, UsageError
from biotope.core.project import Project
from biotope.core.yaml_edit import read_typed, write_typed
from biotope.core.yamlfile import Document, read_yaml
from biotope.mapping.model import NAME, StrictModel


class IntentFile(StrictModel):
    model_config = ConfigDict(extra="ignore")

    name: str
    purpose: str = ""
    required_entities: list[str] = []
    required_relations: list[str] = []
    data_sources: list[str] = []
    notes: str = ""


@dataclass(frozen=True)
class Intent:
    """The file's content, and the line on which each entity and relation is declared."""

    content: IntentFile
    entities: dict[str, Place]  # by slot name
    relations: dict[str, Place]


def slot_name(declared: str) -> str:
    """The slot that a declared name stands for: `seed lot` is `seed_lot`."""
    return re.sub(r"[^A-Za-z0-9]+", "_", declared).strip("_").lower()


def read_intent(project: Project, findings: Findings) -> Intent:
    """Read `project.yaml`. A project without the file, or with a faulty one, declares nothing."""
    with findings.catching():
        if project.intent_file.is_file():
            document = read_yaml(project.permit(project.intent_file), project.shown(project.intent_file))
            if content := document.parse(IntentFile, findings):
                entities, relations = (
                    {slot_name(name): document.place(key, index) for index, name in enumerate(getattr(content, key))}
                    for key in ("required_entities", "required_relations")
                )
                for key in ("required_entities", "required_relations"):
                    _refuse_names_with_one_slot(getattr(content, key), document, key, findings)
                return Intent(content, entities, relations)
    return Intent(IntentFile(name=project.root.name), {}, {})


def _refuse_names_with_one_slot(names: Sequence[str], document: Document, key: str, findings: Findings) -> None:
    """Refuse two names that would share a slot, as `sample (tissue)` and `Sample tissue` would.

    Names that differ only in case, spaces, `_` and `-`, as `Seed lot` and `seed_lot` do, count as one name.
    """
    first: dict[str, str] = {}
    for index, name in enumerate(names):
        other = first.setdefault(slot_name(name), name)
        if len({tuple(re.findall(r"[^\s_-]+", each.lower())) for each in (name, other)}) > 1:
            message = f"'{other}' and '{name}' would both be the slot {slot_name(name)}. Rename or remove one."
            findings.error(message, document.place(key, index), code="similar_names", names=[other, name])


def check_names(entities: Iterable[str], relations: Iterable[str]) -> None:
    """Refuse declared names that no mapping could bind."""
    findings, seen = Findings(), dict[str, tuple[str, str]]()
    for kind, name in [*(("entity", name) for name in entities), *(("relation", name) for name in relations)]:
        slot = slot_name(name)
        if not re.fullmatch(NAME, slot):
            findings.error(
                f"the {kind} '{name}' needs a name that begins with a letter from a to z, of at most 100.",
                code="invalid_name",
                name=name,
            )
        elif (other := seen.setdefault(slot.replace("_", ""), (kind, slot))) != (kind, slot):
            findings.error(
                f"the {kind} '{name}' is too like the {other[0]} '{other[1]}'. Choose another name.",
                code="similar_names",
                names=[other[1], name],
            )
    if findings.errors:
        raise UsageError(findings)


def update_intent(
    project: Project, texts: Mapping[str, str], added: Mapping[str, Sequence[str]], cleared: Collection[str] = ()
) -> IntentFile:
    """Set texts, empty lists, and add what a list lacks. The file keeps its comments and its other keys."""
    with project.lock():
        findings, path = Findings(), project.permit(project.intent_file)
        before = read_intent(project, findings).content
        findings.stop_on_errors()
        lists = {
            key: _extended(key, [] if key in cleared else getattr(before, key), added.get(key, ())) for key in added
        }
        after = before.model_copy(update={**{key: [] for key in cleared}, **lists, **texts})
        if added.get("required_entities") or added.get("required_relations"):
            check_names(after.required_entities, after.required_relations)
        if after != before:
            text, encoding = read_typed(path) if path.is_file() else ("", "utf-8")
            write_typed(path, _rewritten(text, before, after), encoding)
        return after


def _extended(key: str, present: Sequence[str], new: Sequence[str]) -> list[str]:
    identity = str if key == "data_sources" else slot_name
    names = list(present)
    for name in map(str.strip, new):
        if identity(name) not in map(identity, names):
            names.append(name)
    return names


def _rewritten(text: str, before: IntentFile, after: IntentFile) -> str:
    """The file's text with the changes made, in its own indentation and line ends."""
    yaml, stream = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    if re.search(r"^ +- ", text, re.MULTILINE):
        yaml.indent(sequence=4, offset=2)
    data = yaml.load(text.removeprefix("\ufeff").replace("\r\n", "\n")) or {"name": after.name}
    for key, value in after:
        old = getattr(before, key)
        if isinstance(value, list) and old and value[: len(old)] == old:
            data[key].extend(value[len(old) :])
        elif value != old:
            data[key] = value
    yaml.dump(data, stream)
    return "\ufeff" * text.startswith("\ufeff") + stream.getvalue().replace("\n", "\r\n" if "\r\n" in text else "\n")
