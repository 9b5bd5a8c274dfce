"""`schemas/targets.yaml`: a project's settings for its targets."""

from __future__ import annotations

import re
import urllib.parse
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from biotope.core.errors import BiotopeError, Findings
from biotope.core.project import Project
from biotope.core.yamlfile import read_yaml

SETTINGS_FILES = ("schemas/targets.yaml",)  # what targets read of a project; the stored graph has a copy of each
_IRI_TEXT = r"([A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*"
_IRI_REST = f"{_IRI_TEXT}(#{_IRI_TEXT})?"
_HOST = r"//[A-Za-z0-9.-]+(:[0-9]+)?"
_IRI_START = f"[A-Za-z][A-Za-z0-9+.-]*:({_HOST}(?=[/#?])|(?!//)){_IRI_REST}"
CURIE = re.compile(r"[A-Za-z][\w.-]*:[\w.-]+")
WEB_IRI = f"https?:{_HOST}(/{_IRI_REST})?"


def _absolute_iri(text: str) -> str:
    if not re.fullmatch(_IRI_START, text):
        raise ValueError(f"{text!r} is not the start of an IRI. Write it as in https://example.org/genes/")
    return text


def as_iri(uri: str) -> str | None:
    """The start of a URI, with the characters that an IRI may not hold encoded. None if it is not absolute."""
    encoded = urllib.parse.quote(uri, safe="!$&'()*+,;=:@/?#%")
    return encoded if re.fullmatch(_IRI_START, encoded) else None


def _infores(text: str) -> str:
    if not CURIE.fullmatch(text):
        raise ValueError(f"{text!r} is no CURIE. Write it as in infores:hgnc.")
    return text


Iri = Annotated[str, AfterValidator(_absolute_iri)]
Infores = Annotated[str, AfterValidator(_infores)]


class Section(BaseModel):
    """Keys that a user types. One with no value has its default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, typed: object) -> object:
        return {key: value for key, value in typed.items() if value is not None} if isinstance(typed, dict) else typed


class RdfSettings(Section):
    base: Iri | None = None
    prefixes: dict[str, Iri] = {}


class KgxSettings(Section):
    knowledge_level: str = "not_provided"
    agent_type: str = "not_provided"
    sources: dict[str, Infores] = {}


class TargetSettings(Section):
    rdf: RdfSettings = RdfSettings()
    kgx: KgxSettings = KgxSettings()


def read_settings(project: Project) -> TargetSettings:
    path = project.schemas / "targets.yaml"
    if not path.is_file():
        return TargetSettings()
    findings = Findings()
    settings = read_yaml(project.permit(path), project.shown(path)).parse(TargetSettings, findings)
    if settings is None:
        raise BiotopeError(findings)
    return settings
