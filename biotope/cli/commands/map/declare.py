"""`biotope map`: declare what the graph must have."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import find_dataset
from biotope.cli.options import AllowOutside, AsJson
from biotope.cli.outcome import Outcome
from biotope.cli.prompts import is_interactive, require_prompts
from biotope.core.errors import Findings, UsageError
from biotope.core.project import Project


def declare(
    context: typer.Context,
    purpose: Annotated[str | None, typer.Option("--purpose", "-p", help="What the graph should answer.")] = None,
    entity: Annotated[list[str] | None, typer.Option("--entity", "-e", help="Add an entity. Repeatable.")] = None,
    relation: Annotated[list[str] | None, typer.Option("--relation", "-r", help="Add a relation. Repeatable.")] = None,
    source: Annotated[list[str] | None, typer.Option("--source", "-s", help="Add a data source. Repeatable.")] = None,
    notes: Annotated[str | None, typer.Option(help="Free text.")] = None,
    clear_entities: Annotated[bool, typer.Option("--clear-entities", help="Empty that list first.")] = False,
    clear_relations: Annotated[bool, typer.Option("--clear-relations", help="Empty that list first.")] = False,
    clear_sources: Annotated[bool, typer.Option("--clear-sources", help="Empty that list first.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Print what is declared.")] = False,
    croissant: Annotated[str | None, typer.Option("--croissant", "-c", help="The dataset to be asked about.")] = None,
    mapping: Annotated[Path | None, typer.Option(dir_okay=False, help="The mapping that takes the answers.")] = None,
    allow_outside: AllowOutside = None,
    as_json: AsJson = False,
) -> Outcome | None:
    """Declare what the graph must have, and write mappings.

    Without flags, on a terminal, it asks questions and fills in a mapping.

    \b
    Example:
      biotope map --entity gene --entity disease --relation "gene causes disease"
    """
    texts = {key: text for key, text in (("purpose", purpose), ("notes", notes)) if text is not None}
    added = {"required_entities": _names(entity), "required_relations": _names(relation), "data_sources": source or []}
    cleared = [key for key, clear in zip(added, (clear_entities, clear_relations, clear_sources), strict=True) if clear]
    changes = bool(texts or cleared or any(added.values()))
    if context.invoked_subcommand:
        if changes or show or croissant or mapping or allow_outside or as_json:
            raise UsageError(
                f"give flags after `map {context.invoked_subcommand}`, or to `map` alone.", code="wrong_usage"
            )
        return None
    from biotope.mapping.intent import read_intent, update_intent

    if croissant or mapping:
        require_prompts()
    project, findings = Project.find(".", allow_outside or ()), Findings()
    intent = update_intent(project, texts, added, cleared) if changes else read_intent(project, findings).content
    findings.stop_on_errors()
    if croissant or mapping or (is_interactive() and not (changes or show)):
        from biotope.cli.commands.map.wizard import run_wizard

        project, manifest = find_dataset(croissant, allow_outside) if croissant else (project, None)
        run_wizard(project, manifest, mapping and mapping.absolute())
        return None
    lines = []
    for key, value in intent:
        title = key.removeprefix("required_").replace("_", " ")
        lines.append(f"{title}: {', '.join(value) if isinstance(value, list) else value}".rstrip())
    return Outcome(intent.model_dump(), summary=lines, omit_empty_findings=True)


def _names(given: list[str] | None) -> list[str]:
    """Split lists of names: `gene,disease` is two names; a phrase with a comma in it is one."""
    lists = (text.split(",") if re.fullmatch(r"[\w-]+(, ?[\w-]+)+", text) else [text] for text in given or ())
    return [name for names in lists for name in names]
