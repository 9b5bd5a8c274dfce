"""`biotope load`: load tables under a data dictionary."""

from __future__ import annotations

import dataclasses
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biotope.cli.options import AllowOutside, EngineName, MemoryLimit, SparkMaster, TempDir, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say, say_table
from biotope.core.errors import UsageError

if TYPE_CHECKING:
    from biotope.loaders.dictionary.draft import DraftResult
    from biotope.loaders.dictionary.ledger import Delivery
    from biotope.loaders.dictionary.load import LoadResult
    from biotope.loaders.dictionary.request import LoadRequest


def load(
    name: Annotated[str, typer.Option(help="The dataset's name.")],
    data_dir: Annotated[Path | None, typer.Argument(help="The folder with <entity>.csv for each entity.")] = None,
    dictionary: Annotated[Path | None, typer.Option(help="The data dictionary: a row for each field.")] = None,
    codings: Annotated[Path | None, typer.Option(help="The codes of coded fields.")] = None,
    entities: Annotated[Path | None, typer.Option(help="The entity dictionary: titles of entities.")] = None,
    draft_dictionary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a dictionary from the data to this file; load nothing.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --draft-dictionary replace its files.")] = False,
    database: Annotated[Path | None, typer.Option(help="A DuckDB file. Default: data/<name>.duckdb.")] = None,
    mode: Annotated[str | None, typer.Option(metavar="create|overwrite|append|upsert", help="Default: create.")] = None,
    mode_config: Annotated[
        str | None, typer.Option(metavar="JSON", help='Modes of single entities, as {"visit": "append"} or its file.')
    ] = None,
    stage_only: Annotated[bool, typer.Option("--stage-only", help="Keep the rows for a later --finalize.")] = False,
    finalize: Annotated[
        bool, typer.Option("--finalize", "--finalise", help="Move the staged rows into the final tables.")
    ] = False,
    discard_staged: Annotated[bool, typer.Option("--discard-staged", help="Drop the staged rows.")] = False,
    skip_ingestion: Annotated[
        bool, typer.Option("--skip-ingestion", help="Check the dictionaries and describe the dataset; load no rows.")
    ] = False,
    deliveries: Annotated[
        bool, typer.Option("--deliveries", help="List the files that were loaded, with their checksums and jobs.")
    ] = False,
    no_validate: Annotated[bool, typer.Option("--no-validate", help="Skip the checks on values.")] = False,
    allow_reserved_names: Annotated[
        bool, typer.Option("--allow-reserved-names", help="Let entities and fields have SQL's words as names.")
    ] = False,
    max_columns: Annotated[int, typer.Option(help="Split an entity with more columns than this (2 to 400).")] = 400,
    schema: Annotated[str | None, typer.Option(metavar="TAG", help="A tag for the dataset's manifest.")] = None,
    scaffold: Annotated[bool, typer.Option("--scaffold", help="Also write mappings/<name>.mapping.yaml.")] = False,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Also write dashboards/<name>.html.")] = False,
    dashboard_template: Annotated[
        Path | None, typer.Option(help="Write the dashboard with only the fields that this file lists.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Of all files. Default: UTF-8, UTF-16 or Windows-1252.")] = None,
    null_value: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Read TEXT in a data file as empty. Repeatable.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option("--decimal-mark", metavar=".|,", help="The decimal mark, if it is unclear.")
    ] = None,
    date_order: Annotated[str | None, typer.Option(metavar="dmy|mdy", help="How to read 01/02/2024.")] = None,
    engine: EngineName = "duckdb",
    spark_master: SparkMaster = None,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    temp_dir: TempDir = None,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Check tables against a data dictionary, and load them as a dataset.

    \b
    Example:
      biotope load data/clinic --name clinic --draft-dictionary dictionary.csv
      biotope load data/clinic --name clinic --dictionary dictionary.csv --codings codings.csv --scaffold
      biotope load data/june --name clinic --mode upsert
    """
    from biotope.core.project import Project
    from biotope.engine.base import Settings
    from biotope.loaders.dictionary.load import list_deliveries
    from biotope.loaders.dictionary.load import load as run
    from biotope.loaders.dictionary.request import LoadRequest
    from biotope.report.dashboard import write_dashboard

    if deliveries and (data_dir or dictionary or codings or mode or finalize or discard_staged or skip_ingestion):
        message = "--deliveries loads nothing. Give it only --name and --database."
        raise UsageError(message, code="conflicting_flags", flags=["--deliveries"])
    loading = (dictionary, codings, entities, mode, mode_config, scaffold, dashboard, dashboard_template, deliveries)
    if draft_dictionary and any((*loading, stage_only, finalize, discard_staged, skip_ingestion)):
        message = (
            "--draft-dictionary loads nothing. Give it only DATA_DIR, --name and flags that say how to read files."
        )
        raise UsageError(message, code="conflicting_flags", flags=["--draft-dictionary"])
    if force and not draft_dictionary:
        message = "--force goes with --draft-dictionary. To replace tables, pass --mode overwrite."
        raise UsageError(message, code="conflicting_flags", flags=["--force"])
    project = Project.find(".", allow_outside or ())
    with project.lock() as scratch, progress("Loading") as on_step:
        request = LoadRequest(
            name=name,
            data_dir=data_dir,
            dictionary=dictionary,
            codings=codings,
            entities=entities,
            database=database,
            mode=mode,
            mode_config=mode_config,
            stage_only=stage_only,
            finalize=finalize,
            discard_staged=discard_staged,
            skip_ingestion=skip_ingestion,
            validate=not no_validate,
            allow_reserved_names=allow_reserved_names,
            max_columns=max_columns,
            schema=schema,
            scaffold=scaffold,
            dashboard=dashboard or dashboard_template is not None,
            dashboard_template=dashboard_template,
            encoding=encoding,
            null_values=tuple(null_value or ()),
            decimal=decimal,
            date_order=date_order,
            engine=engine,
            spark_master=spark_master,
            settings=Settings(threads, memory_limit, temp_dir, on_step),
        )
        if deliveries:
            return _ledger(name, list_deliveries(project, request, scratch))
        if draft_dictionary:
            from biotope.loaders.dictionary.draft import draft_dictionary as draft

            return _drafted(request, draft_dictionary, draft(project, request, draft_dictionary, scratch, force=force))
        result = run(project, request, scratch)
        page = write_dashboard(project, result) if request.dashboard else None
    paths = {
        "database": result.database,
        "manifest": result.manifest,
        "mapping": result.mapping,
        "dashboard": page,
        "job": result.job,
    }
    counts = [dataclasses.asdict(entity) for entity in result.entities]
    data = {"name": result.name, "outcome": result.outcome, **paths, "entities": counts}
    return Outcome(data, result.warnings, summary=lambda: _say_result(result, paths))


def _drafted(request: LoadRequest, out: Path, draft: DraftResult) -> Outcome:
    entities = [
        {
            "name": name,
            "fields": len(fields),
            "key": next((field.name for field in fields if field.key), None),
            "references": sum(bool(field.reference) for field in fields),
            "codings": sum(bool(field.coding) for field in fields),
        }
        for name, fields in draft.entities.items()
    ]
    flags = {"--encoding": request.encoding, "--decimal-mark": request.decimal, "--date-order": request.date_order}
    given = [
        *((flag, value) for flag, value in flags.items() if value),
        *(("--null-value", v) for v in request.null_values),
    ]
    command = ["biotope", "load", str(request.data_dir), "--name", request.name, "--dictionary", str(out)]
    command += [word for pair in given for word in pair] + ["--allow-reserved-names"] * request.allow_reserved_names
    written = " and ".join(filter(None, (draft.dictionary, draft.codings)))
    data = {"name": request.name, "outcome": "drafted", "dictionary": draft.dictionary, "codings": draft.codings}
    rows = [tuple((entity | {"key": entity["key"] or ""}).values()) for entity in entities]
    return Outcome(
        data | {"entities": entities},
        draft.warnings,
        details=lambda: say_table(("entity", "fields", "key", "references", "codings"), rows),
        summary=[f"Wrote {written}. Nothing was loaded.", f"Review the draft. Next: {shlex.join(command)}"],
    )


def _ledger(name: str, deliveries: list[Delivery]) -> Outcome:
    shown = ("job", "entity", "mode", "state", "file", "sha256", "rows", "added", "changed", "equal")
    listed = [{column: getattr(delivery, column) for column in shown} for delivery in deliveries]
    rows = [tuple((entry | {"sha256": entry["sha256"][:12]}).values()) for entry in listed]
    return Outcome({"name": name, "deliveries": listed}, [], details=lambda: say_table(shown, rows))


def _say_result(result: LoadResult, paths: dict[str, str | None]) -> None:
    headline = {
        "loaded": "Loaded {}.",
        "staged": "Staged rows for {0}. Finish with: biotope load --name {0} --finalize",
        "described": "Described {}. No rows were loaded.",
        "discarded": "Discarded the staged rows of {}.",
    }
    say(headline[result.outcome].format(result.name), bold=True)
    if result.outcome == "loaded" and any(entity.mode == "upsert" for entity in result.entities):
        counts = [(e.name, e.mode, e.added, e.changed, e.equal, e.total, len(e.tables)) for e in result.entities]
        say_table(("entity", "mode", "rows added", "changed", "equal", "rows in all", "tables"), counts)
    elif result.outcome in ("loaded", "staged"):
        rows = [(entity.name, entity.mode, entity.rows, entity.total, len(entity.tables)) for entity in result.entities]
        say_table(("entity", "mode", "rows added", "rows in all", "tables"), rows)
    for label, path in paths.items():
        if path:
            say(f"{label + ':':<11}{path}")
