"""The sections of a user's `biocypher_config.yaml`. They end up in file names and scripts, so each value is checked."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, AliasChoices, ConfigDict, Field

from biotope.core.errors import BiotopeError, Findings, nearest
from biotope.export.config import BioCypherConfig
from biotope.export.settings import Iri, Section

CSV_SPELLINGS = {
    "delimiter": "csv_column_delimiter",
    "array_delimiter": "csv_array_delimiter",
    "quote_character": "csv_string_quote_character",
}
_ONTOLOGY = "head_ontology"
_FIXED = {"offline": True, "output_directory": "biocypher-out", "schema_config_path": "config/schema_config.yaml"}
# These concern logs, caches and live databases. None changes a file that a build writes.
_HARMLESS = ["dbms", "big_data", "debug", "log_to_disk", "log_directory", "cache_directory", "uri", "multi_db"]


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"expected {wanted}, not {text!r:.60}.")
        return text

    return AfterValidator(check)


def _spellings(name: str) -> AliasChoices:
    return AliasChoices(CSV_SPELLINGS[name], name)


def _requoted(options: str) -> str:
    return shlex.join(shlex.split(options))


Name = Annotated[str, _matching(r"\w[\w.-]*", "a name of ASCII letters, digits, '_', '.' and '-'")]
Folder = Annotated[str, _matching(r"[\w./][\w./-]*|", "a path of ASCII letters, digits, '/', '_', '.' and '-'")]
Delimiter = Annotated[str, _matching(r"[,;|:~^#@\t\x1c-\x1f]|\\t", "one of , ; | : ~ ^ # @ \\t")]
LabelOrder = Literal["Ascending", "Descending", "Alphabetical", "Leaves", "None"]


class _Section(Section):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


class WriterSettings(_Section):
    """What BioCypher's writers read from the section of their dbms. None leaves the choice to the writer."""

    database_name: Name | None = None
    file_format: Annotated[Name, AfterValidator(str.lower)] | None = None
    edge_model: Name | None = None
    delimiter: Delimiter | None = Field(default=None, validation_alias=_spellings("delimiter"))
    array_delimiter: Delimiter | None = Field(default=None, validation_alias=_spellings("array_delimiter"))
    quote_character: Literal['"', "'"] = Field(default='"', validation_alias=_spellings("quote_character"))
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


class CoreSettings(_Section):
    """What a build takes from the section `biocypher`."""

    strict_mode: bool = False
    head_ontology: Ontology | None = None
    tail_ontologies: dict[str, Ontology] | None = None


_Model = TypeVar("_Model", WriterSettings, CoreSettings)


def read_section(config: BioCypherConfig, name: str, model: type[_Model]) -> _Model:
    findings, name = Findings(), config.section_of(name)
    section = config.document.parse(model, findings, name) if config.document and config.section(name) else model()
    if section is None:
        raise BiotopeError(findings)
    return section


def check_sections(config: BioCypherConfig, targets: Mapping[str, str], findings: Findings) -> None:
    """Find the wrong values, and the settings that a build passes over. `targets` has the dbms of each target."""
    with findings.catching():
        read_section(config, "biocypher", CoreSettings)
        for key, value in config.section("biocypher").items():
            if value != _FIXED.get(key, value):
                message = f"a build always works as with `{key}: {json.dumps(_FIXED[key])}`."
                findings.warn(message, config.place("biocypher", key), code="setting_ignored", key=key)
        _warn_of_unknown(config, "biocypher", [*CoreSettings.model_fields, *_FIXED, *_HARMLESS], findings)
        for target, dbms in targets.items():
            if not target.startswith("biocypher") and config.section("biocypher").get(_ONTOLOGY):
                message = f"the target {target} reads no ontology. The target biocypher:{dbms} does."
                findings.warn(message, config.place("biocypher", _ONTOLOGY), code="setting_ignored", key=_ONTOLOGY)
    for dbms in targets.values():
        with findings.catching():
            read_section(config, dbms, WriterSettings)
            _warn_of_unknown(
                config, dbms, [*WriterSettings.model_fields, *CSV_SPELLINGS.values(), *_HARMLESS], findings
            )


def _warn_of_unknown(config: BioCypherConfig, name: str, known: list[str], findings: Findings) -> None:
    name = config.section_of(name)
    for key in config.section(name):
        if key not in known:
            message = f"a build does not use this setting. {nearest(key, known)}"
            findings.warn(message, config.place(name, key), code="setting_ignored", key=key, known=known)
