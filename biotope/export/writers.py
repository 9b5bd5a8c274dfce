"""The sections of a user's `biocypher_config.yaml`. They end up in file names and scripts, so each value is checked."""

from __future__ import annotations

import re
import shlex
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field

from biotope.errors import BiotopeError, Findings
from biotope.export.config import Config
from biotope.export.settings import Iri


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"expected {wanted}, not {text!r:.60}.")
        return text

    return AfterValidator(check)


def _requoted(options: str) -> str:
    return shlex.join(shlex.split(options))


Name = Annotated[str, _matching(r"\w[\w.-]*", "a name of letters, digits, '_', '.' and '-'")]
Folder = Annotated[str, _matching(r"[\w./][\w./-]*|", "a path of letters, digits, '/', '_', '.' and '-'")]
Delimiter = Annotated[str, _matching(r"[,;|:~^#@\t\x1c-\x1f]|\\t", "one of , ; | : ~ ^ # @ \\t")]
LabelOrder = Literal["Ascending", "Descending", "Alphabetical", "Leaves", "None"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Writer(_Section):
    """What BioCypher's writers read from the section of their dbms. None leaves the choice to the writer."""

    database_name: Name | None = None
    file_format: Name | None = None
    edge_model: Name | None = None
    delimiter: Delimiter | None = Field(
        default=None, validation_alias=AliasChoices("csv_column_delimiter", "delimiter")
    )
    array_delimiter: Delimiter | None = Field(
        default=None, validation_alias=AliasChoices("csv_array_delimiter", "array_delimiter")
    )
    quote_character: Literal['"', "'"] = Field(
        default='"', validation_alias=AliasChoices("csv_string_quote_character", "quote_character")
    )
    labels_order: LabelOrder | None = None
    node_labels_order: LabelOrder | None = None
    edge_labels_order: LabelOrder | None = None
    wipe: bool | None = None
    skip_bad_relationships: bool = False
    skip_duplicate_nodes: bool = False
    import_call_additional_options: Annotated[str, AfterValidator(_requoted)] | None = None
    import_call_bin_prefix: str | None = None
    import_call_file_prefix: Folder | None = None
    user: str | None = None
    password: str | int | float | bool | None = None  # any type, so that no message quotes it
    host: str | None = None
    port: int | None = None
    rdf_namespaces: dict[Name, Iri] | None = None


class Ontology(_Section):
    url: str
    root_node: str | None = None
    head_join_node: str | None = None
    tail_join_node: str | None = None
    switch_label_and_id: bool = True
    merge_nodes: bool = True


class Core(_Section):
    """What a build takes from the section `biocypher`."""

    strict_mode: bool = False
    head_ontology: Ontology | None = None
    tail_ontologies: dict[str, Ontology] | None = None


Section = TypeVar("Section", Writer, Core)


def read_section(config: Config, name: str, model: type[Section]) -> Section:
    findings = Findings()
    section = config.document.parse(model, findings, name) if config.document and config.section(name) else model()
    if section is None:
        raise BiotopeError(findings)
    return section
