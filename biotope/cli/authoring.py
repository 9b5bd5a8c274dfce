"""Commands that help to write mappings."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.common import (
    AllowOutside,
    AsJson,
    MemoryLimit,
    Threads,
    progress,
    say,
    say_findings,
    say_json,
    say_table,
)
from biotope.core.errors import BiotopeError, Findings, UsageError, counted, nearest
from biotope.core.project import Project

commands = typer.Typer()
mapping_commands = typer.Typer(rich_markup_mode=None)
commands.add_typer(mapping_commands, name="map")

Croissant = Annotated[str, typer.Argument(help="A manifest, or a file or folder that was added.")]
MappingName = Annotated[str, typer.Argument(help="A mapping's file, or its name in mappings/.")]
RelationName = Annotated[str, typer.Argument(help="A relation in that mapping.")]
PreviewRows = Annotated[int, typer.Option(min=0, max=10_000, help="Sample rows for each record set.")]
ToStdout = Annotated[bool, typer.Option("--stdout", help="Print it, and write nothing.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace the file if it exists.")]


@mapping_commands.callback(invoke_without_command=True)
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
) -> None:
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
            raise UsageError(f"give flags after `map {context.invoked_subcommand}`, or to `map` alone.")
        return
    from biotope.mapping.intent import read_intent, update_intent

    project, findings = Project.find(".", allow_outside or ()), Findings()
    intent = update_intent(project, texts, added, cleared) if changes else read_intent(project, findings).content
    findings.stop_on_errors()
    if croissant or mapping or (sys.stdin.isatty() and not (changes or show or as_json)):
        from biotope.cli.wizard import run_wizard

        project, manifest = _dataset(croissant, allow_outside) if croissant else (project, None)
        run_wizard(project, manifest, mapping and mapping.absolute())
    elif as_json:
        say_json(intent.model_dump())
    else:
        for key, value in intent:
            title = key.removeprefix("required_").replace("_", " ")
            say(f"{title}: {', '.join(value) if isinstance(value, list) else value}".rstrip())


@mapping_commands.command()
def inspect(
    croissant: Croissant,
    record_set: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this one. Repeatable.")] = None,
    preview_rows: PreviewRows = 3,
    profile_rows: Annotated[
        int, typer.Option(min=0, max=10**15, help="Rows to measure in each record set.")
    ] = 1_000_000,
    allow_outside: AllowOutside = None,
    as_json: AsJson = False,
) -> None:
    """List a dataset's record sets and fields; where the data is at hand, also samples, nulls and uniqueness.

    \b
    Example:
      biotope map inspect data/genes
    """
    from biotope.authoring.inspect import list_record_sets
    from biotope.cli.inspecting import inspection_json, say_inspection
    from biotope.croissant.manifest import read_manifest

    project, path = _dataset(croissant, allow_outside, anywhere=True)
    manifest, findings = read_manifest(project, path), Findings()
    try:
        only = [manifest.record_set(name) for name in record_set or ()]
    except BiotopeError as error:
        raise UsageError(error.findings) from error
    with progress("Inspecting"):
        listings = list_record_sets(project, manifest, findings, samples=preview_rows, profiled=profile_rows, only=only)
    say_findings(findings)
    if as_json:
        say_json(inspection_json(manifest, listings))
    else:
        say_inspection(manifest, listings)


@commands.command("propose-mapping", hidden=True)
@mapping_commands.command()
def scaffold(
    croissant: Croissant,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", dir_okay=False, help="Default: mappings/NAME.mapping.yaml.")
    ] = None,
    stdout: ToStdout = False,
    force: Force = False,
    preview_rows: PreviewRows = 3,
    allow_outside: AllowOutside = None,
) -> None:
    """Start a mapping: an empty slot for each declared entity and relation, and the dataset's fields as comments.

    \b
    Example:
      biotope map scaffold data/genes
    """
    from biotope.authoring.inspect import list_record_sets
    from biotope.authoring.scaffold import default_path, scaffold_text, write_scaffold
    from biotope.croissant.manifest import read_manifest
    from biotope.mapping.intent import read_intent

    _one_output(out, stdout)
    project, path = _dataset(croissant, allow_outside, anywhere=stdout or bool(out))
    manifest, findings = read_manifest(project, path), Findings()
    intent = read_intent(project, findings)
    findings.stop_on_errors()
    out = out.absolute() if out else project.permit(default_path(project, path))
    listings = list_record_sets(project, manifest, findings, samples=preview_rows)
    text = scaffold_text(project, path, intent, listings, out)
    if not path.resolve().is_relative_to(project.root):
        findings.warn(f"{path} is outside the project. Copy it in, or build with --allow-outside {path.parent}")
    if not intent.entities and not intent.relations:
        findings.warn(
            "the project declares nothing, so the mapping has no slots. Write them yourself, or run"
            " `biotope map --entity NAME` and scaffold again with --force."
        )
    if stdout:
        say(text.removesuffix("\n"))
    else:
        write_scaffold(project, out, text, force=force)
        slots = len(intent.entities) + len(intent.relations)
        step = " Fill in those that it has data for. Next: biotope map preview" if slots else ""
        say(f"Wrote {project.shown(out)} with {counted(slots, 'slot')}.{step}")
    say_findings(findings)


@mapping_commands.command()
def preview(
    mapping: Annotated[str | None, typer.Argument(help="A mapping's file, or its name. Default: all.")] = None,
    rows: Annotated[int, typer.Option(min=0, max=10_000, help="Samples for each slot.")] = 3,
    allow_outside: AllowOutside = None,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    as_json: AsJson = False,
) -> None:
    """Try mappings without building: faults, schema, sample nodes and edges, and how many ends find their node.

    \b
    Example:
      biotope map preview mappings/genes.mapping.yaml --rows 5
    """
    from biotope.authoring.preview import preview as preview_project
    from biotope.cli.previewing import preview_json, say_preview
    from biotope.engine.base import Settings

    project, paths = _mappings([mapping] if mapping else [], allow_outside)
    with progress("Previewing") as on_step:
        result = preview_project(project, paths, rows, Settings(threads, memory_limit, on_step=on_step))
    if as_json:
        say_json(preview_json(result))
    else:
        say_preview(result)
    raise typer.Exit(1 if result.all_findings.errors else 0)


@mapping_commands.command()
def defer_relation(mapping: MappingName, relation: RelationName) -> None:
    """Set a relation aside: builds skip and count it.

    \b
    Example:
      biotope map defer-relation mappings/genes.mapping.yaml drug_treats_disease
    """
    _defer(mapping, relation, wanted=True)


@mapping_commands.command()
def undefer_relation(mapping: MappingName, relation: RelationName) -> None:
    """Take a deferred relation up again.

    \b
    Example:
      biotope map undefer-relation mappings/genes.mapping.yaml drug_treats_disease
    """
    _defer(mapping, relation, wanted=False)


@commands.command()
def propose_alignment(
    mappings: Annotated[
        list[str] | None, typer.Argument(help="Two or more; an earlier one gives the ids. Default: all.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", dir_okay=False, help="Default: alignment.yaml.")] = None,
    stdout: ToStdout = False,
    force: Force = False,
    allow_outside: AllowOutside = None,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON, and write nothing.")] = False,
) -> None:
    """Propose which entities of different mappings are the same, from the values that they share.

    It changes no mapping and no graph. Review the file: the next build follows alignment.yaml.

    \b
    Example:
      biotope propose-alignment mappings/genes.mapping.yaml mappings/proteins.mapping.yaml --stdout
    """
    from biotope.authoring import propose_alignment as propose
    from biotope.engine.base import Settings

    _one_output(out, stdout or as_json)
    project, paths = _mappings(mappings or [], allow_outside)
    paths, findings = paths or project.mapping_files(), Findings()
    if len(paths) < 2:
        raise UsageError("an alignment joins entities of different mappings. Give two or more.")
    out = out.absolute() if out else project.permit(project.alignment)
    if not (stdout or as_json or force):
        propose.check_free(project, out)
    with progress("Comparing") as on_step:
        found = propose.propose_alignment(project, paths, Settings(threads, memory_limit, on_step=on_step), findings)
    say_findings(findings)
    if as_json:
        say_json(found.model_dump())
    elif stdout:
        say(propose.alignment_text(found).removesuffix("\n"))
    else:
        propose.write_alignment(project, out, found)
        if rows := [(each.kind, f"{each.confidence:.2f}", each.reason) for each in found.equivalences]:
            say_table(("kind", "confidence", "reason"), rows)
        step = "the next build follows it" if out == project.alignment else "`biotope build --alignment` follows it"
        say(f"Wrote {counted(len(rows), 'proposal')} to {project.shown(out)}.{f' Review it: {step}.' * bool(rows)}")


def _names(given: list[str] | None) -> list[str]:
    """`gene,disease` is two names; a phrase with a comma in it is one."""
    lists = (text.split(",") if re.fullmatch(r"[\w-]+(, ?[\w-]+)+", text) else [text] for text in given or ())
    return [name for names in lists for name in names]


def _one_output(out: Path | None, printed: bool) -> None:
    if out and printed:
        raise UsageError("give --out or print the result, not both.")


def _defer(name: str, relation: str, *, wanted: bool) -> None:
    from biotope.authoring.defer import set_deferred

    project, (path,) = _mappings([name], None)
    changed = set_deferred(project, path, relation, wanted)
    state = ("is now" if changed else "was already") if wanted else ("is no longer" if changed else "was not")
    say(f"{relation} {state} deferred in {project.shown(path)}.")


def _with_named(project: Project, paths: Sequence[Path]) -> Project:
    """A file outside the project that the user names may be read; what it names in turn needs --allow-outside."""
    named = (path.resolve() for path in paths if not path.is_relative_to(project.root))
    return replace(project, allowed=(*project.allowed, *named))


def _dataset(argument: str, allow_outside: list[Path] | None, *, anywhere: bool = False) -> tuple[Project, Path]:
    """With `anywhere`, a manifest needs no project, and the data in its folder may be read."""
    from biotope.croissant.manifest import find_manifest

    try:
        project = Project.find(".", allow_outside or ())
    except BiotopeError:
        if not anywhere:
            raise
        allowed = (Path(argument).resolve().parent, *(path.resolve() for path in allow_outside or ()))
        project = Project(Path.cwd().resolve(), allowed)
    path = find_manifest(project, argument)
    return _with_named(project, [path]), path


def _mappings(names: Sequence[str], allow_outside: list[Path] | None) -> tuple[Project, list[Path]]:
    project = Project.find(".", allow_outside or ())
    files = project.mapping_files()
    known = {name: path for path in reversed(files) for name in (path.name, path.stem.removesuffix(".mapping"))}
    paths = []
    for name in names:
        given = (Path(os.path.abspath(folder / name)) for folder in (Path(), project.root))  # noqa: PTH100
        if not (path := next(filter(Path.is_file, given), known.get(name))):
            raise UsageError(f"there is no mapping {name}. {nearest(name, map(project.shown, files))}")
        paths.append(next((own for own in files if own.is_file() and own.samefile(path)), path))
    return _with_named(project, paths), list(dict.fromkeys(paths))
