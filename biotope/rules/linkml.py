"""Read a LinkML schema, such as the Biolink Model: its classes and predicates, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from biotope.core.errors import BiotopeError, Place
from biotope.core.project import Project
from biotope.core.yamlfile import MAX_BYTES, MAX_DEPTH
from biotope.rules.folder import readable

_ROOT_CATEGORY, _ROOT_PREDICATE = "namedthing", "relatedto"  # in Biolink, the other classes and slots are of other use
_Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


def name_key(name: str) -> str:
    """The form in which names are compared: `biolink:RNAProduct`, `RNA product` and `rna_product` are one."""
    return re.sub(r"[\W_]", "", name.rpartition(":")[2]).casefold()


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True, defer_build=True)


class Definition(_Part):
    """A class or a slot."""

    name: str
    is_a: str | None = None
    mixins: _Names = []
    mixin: bool = False
    aliases: _Names = []
    id_prefixes: _Names = []
    domain: str | None = None
    range: str | None = None
    symmetric: bool = False

    @property
    def label(self) -> str:
        """The name as a mapping spells it: `gene_product`."""
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", self.name) if " " not in self.name else self.name
        return "_".join(re.findall(r"[^\W_]+", words)).lower()


class Hierarchy(dict[str, Definition]):
    """Classes, or slots, by their `name_key`."""

    def lineage(self, start: Definition, *, with_mixins: bool = False) -> list[Definition]:
        """A definition, then its ancestors, nearest first. A parent that no file defines is left out."""
        queue, seen = [start], {name_key(start.name)}
        for current in queue:
            for key in map(name_key, [current.is_a or "", *(current.mixins if with_mixins else ())]):
                if key in self and key not in seen:
                    seen.add(key)
                    queue.append(self[key])
        return queue

    def below(self, root: str) -> Hierarchy:
        """The definition `root` and its descendants; or all, if there is no such root."""
        if root not in self:
            return self
        return Hierarchy({key: each for key, each in self.items() if any(a is self[root] for a in self.lineage(each))})

    def inherited(self, start: Definition, attribute: str) -> Any:
        """The nearest value of an attribute in a definition's lineage, or None."""
        values = (getattr(each, attribute) for each in self.lineage(start, with_mixins=attribute == "id_prefixes"))
        return next(filter(None, values), None)


@dataclass
class LinkMLSchema:
    """All LinkML files of a project, as one."""

    place: Place
    prefix: str
    classes: Hierarchy = field(default_factory=Hierarchy)
    slots: Hierarchy = field(default_factory=Hierarchy)
    prefixes: set[str] = field(default_factory=set)

    @cached_property
    def categories(self) -> Hierarchy:
        """The classes that a node may have."""
        return Hierarchy({key: each for key, each in self.classes.below(_ROOT_CATEGORY).items() if not each.mixin})

    @cached_property
    def predicates(self) -> Hierarchy:
        return self.slots.below(_ROOT_PREDICATE)

    def category_curie(self, category: Definition) -> str:
        return f"{self.prefix}:{''.join(word[0].upper() + word[1:] for word in re.findall(r'[^ _]+', category.name))}"

    def predicate_curie(self, predicate: Definition) -> str:
        return f"{self.prefix}:{predicate.name.replace(' ', '_')}"

    def kinds_of(self, category: Definition) -> Iterator[Definition]:
        """A category and its descendants."""
        return iter(self.categories.below(name_key(category.name)).values())

    def may_be(self, category: Definition, wanted: str | None) -> bool:
        """Whether a node of this category, or of one below it, is of the class or has the mixin `wanted`."""
        required = self.classes.get(name_key(wanted or ""))
        lineages = (self.classes.lineage(kind, with_mixins=True) for kind in self.kinds_of(category))
        return required is None or any(each is required for lineage in lineages for each in lineage)

    def preferred_prefixes(self, category: Definition) -> list[str]:
        return list(self.classes.inherited(category, "id_prefixes") or ())

    def allowed_prefixes(self, category: Definition) -> list[str]:
        """The prefixes of a category and of those below it. If it has none, all that the schema knows."""
        if own := self.preferred_prefixes(category):
            return list(dict.fromkeys([*own, *(each for kind in self.kinds_of(category) for each in kind.id_prefixes)]))
        return sorted(self.prefixes.union(*(each.id_prefixes for each in self.classes.values())))


def read_linkml(project: Project, paths: Iterable[Path]) -> LinkMLSchema | None:
    """The schema that those of the YAML files give which are LinkML. `imports` are not followed."""
    schema = None
    files = [(path, _load(project, path)) for path in paths if _is_linkml(project, path)]
    for path, content in sorted(files, key=lambda file: -len(file[1].get("classes") or ())):
        place = Place(project.shown(path))
        schema = schema or LinkMLSchema(place, str(content.get("default_prefix") or "biolink"))
        schema.prefixes |= set(map(str, _section(content, "prefixes", place)))
        for section, hierarchy in (("classes", schema.classes), ("slots", schema.slots)):
            for name, given in _section(content, section, place).items():
                hierarchy.setdefault(name_key(str(name)), _definition(section, str(name), given, place))
    return schema


def _is_linkml(project: Project, path: Path) -> bool:
    """Whether a YAML file has the top-level keys of a schema: `id`, and `classes` or `slots`."""
    with project.permit(path).open("rb") as stream:
        keys = set(re.findall(rb"(?m)^(?:\xef\xbb\xbf)?(id|classes|slots) *:", stream.read(MAX_BYTES)))
    return b"id" in keys and len(keys) > 1


def _load(project: Project, path: Path) -> dict[str, Any]:
    """Parse with libyaml, since the parser that keeps lines takes seconds on Biolink."""
    import yaml

    content, place = readable(project, path).read_bytes(), Place(project.shown(path))
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        depth = 0
        for event in yaml.parse(content, loader):  # the loader would overflow the stack
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise BiotopeError(f"the file has more than {MAX_DEPTH} levels.", place, code="yaml_too_large")
        loaded = yaml.load(content, loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"not valid YAML: {getattr(error, 'problem', None) or error}."
        raise BiotopeError(message, Place(place.file, mark and mark.line + 1), code="invalid_yaml") from error
    return loaded if isinstance(loaded, dict) else {}


def _section(content: dict[str, Any], name: str, place: Place) -> dict[Any, Any]:
    section = content.get(name) or {}
    if not isinstance(section, dict):
        raise BiotopeError(
            "expected names, each with its definition.", Place(place.file, path=name), code="invalid_value"
        )
    return section


def _definition(section: str, name: str, given: object, place: Place) -> Definition:
    try:
        stated = {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else {}
        return Definition.model_validate(stated | {"name": name})
    except ValidationError as error:
        fault = error.errors()[0]
        path = ".".join(map(str, (section, name, *fault["loc"])))
        raise BiotopeError(f"{fault['msg'].lower()}.", Place(place.file, path=path), code="invalid_value") from error
