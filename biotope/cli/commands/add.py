"""`biotope add`: describe data in a manifest."""

from __future__ import annotations

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from biotope.cli.options import AllowOutside
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import progress, say_lines
from biotope.core.errors import BiotopeError, Findings, UsageError, counted

if TYPE_CHECKING:
    from biotope.core.project import Project
    from biotope.sources.add import Added


class Status(StrEnum):
    raw = "raw"
    processed = "processed"


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    text = "text"


def _text(help: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=help, metavar=metavar)


def add(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files or folders; each gets one manifest.")],
    rebake: Annotated[
        bool, typer.Option("--rebake", help="Describe the files again, keeping what you wrote into the manifest.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", "-f", help="Write the manifest anew, keeping nothing.")] = False,
    format: Annotated[
        str | None, _text("Read the files in this format, whatever their names: built in, or a plug-in's.", "NAME")
    ] = None,
    option: Annotated[list[str] | None, _text("An option of the files' format. Repeatable.", "NAME=VALUE")] = None,
    null_value: Annotated[list[str] | None, _text("A text that stands for no value, such as NA. Repeatable.")] = None,
    encoding: Annotated[str | None, _text("Needed for others than UTF-8, UTF-16 and Windows-1252.", "NAME")] = None,
    separator: Annotated[str | None, _text("The character between cells, or the word tab.", "CHARACTER")] = None,
    decimal_mark: Annotated[str | None, _text("A point or a comma.", "CHARACTER")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024; text keeps it as is.")] = None,
    skip_rows: Annotated[int | None, typer.Option(min=0, help="The number of lines above the header.")] = None,
    no_header: Annotated[bool, typer.Option("--no-header", help="The first row is data.")] = False,
    no_quotes: Annotated[bool, typer.Option("--no-quotes", help="Double quotes are text like any other.")] = False,
    name: Annotated[str | None, _text("The dataset's name. Default: its path.")] = None,
    description: Annotated[str | None, _text("What the dataset holds.")] = None,
    license: Annotated[str | None, _text("Its licence, best as a URL.")] = None,
    creator: Annotated[str | None, _text("Who made it.")] = None,
    creator_email: Annotated[str | None, _text("Their address.")] = None,
    url: Annotated[str | None, _text("Its home page.")] = None,
    citation: Annotated[str | None, _text("How to cite it.")] = None,
    version: Annotated[str | None, _text("Its version.")] = None,
    keyword: Annotated[list[str] | None, _text("Repeatable.")] = None,
    access_restrictions: Annotated[str | None, _text("Who may use it.")] = None,
    legal_obligations: Annotated[str | None, _text("What its users must do.")] = None,
    collaboration_partner: Annotated[str | None, _text("Who provided it.")] = None,
    rai: Annotated[list[str] | None, _text("A term of Croissant's responsible AI. Repeatable.", "KEY=VALUE")] = None,
    status: Annotated[Status | None, typer.Option(help="Default: processed if it has a table.")] = None,
    derived_from: Annotated[list[str] | None, _text("A dataset that it was made from. Repeatable.")] = None,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Describe files or folders in Croissant manifests.

    \b
    Example:
      biotope add data/genes --null-value NA
      biotope add data/genes --rebake
    """
    from biotope.core.project import Project
    from biotope.formats.dialect import Dialect
    from biotope.sources import add as adding

    person = _given({"name": creator, "email": creator_email})
    metadata = {
        "name": name,
        "description": description,
        "license": license,
        "creator": person and {"@type": "sc:Person", **person},
        "url": url,
        "citeAs": citation,
        "version": version,
        "keywords": keyword,
        "cr:accessRestrictions": access_restrictions,
        "cr:legalObligations": legal_obligations,
        "cr:collaborationPartner": collaboration_partner,
        "biotope:status": status and status.value,
        "prov:wasDerivedFrom": derived_from,
        **_responsible_ai(rai or []),
    }
    try:
        dialect = Dialect(
            encoding=encoding,
            separator="\t" if separator in ("tab", r"\t") else separator,
            quoted=False if no_quotes else None,
            skip_rows=skip_rows,
            header=False if no_header else None,
            decimal=decimal_mark,
            date_order=date_order and date_order.value,
            null_values=tuple(null_value or ()),
        )
    except BiotopeError as error:
        raise UsageError(error.findings) from error
    request = adding.AddRequest(_given(metadata), dialect, force, rebake, format, _format_options(option or []))
    project, findings, results = Project.find(allow_outside=allow_outside or ()), Findings(), []
    for path in paths:
        with findings.catching(), progress("Reading") as on_file:
            added = adding.add(project, path, request, on_file)
            results.append(_added_json(project, added))
            findings.extend(added.findings)
    lines = [line for result in results for line in _added_lines(result)]
    return Outcome({"datasets": results}, findings, details=lambda: say_lines(lines))


def _given(terms: dict[str, Any]) -> dict[str, Any]:
    return {term: value for term, value in terms.items() if value}


def _format_options(pairs: list[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        message = f"--option takes NAME=VALUE, not '{wrong[0]}'."
        raise UsageError(message, code="invalid_argument", argument="--option", value=wrong[0])
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def _responsible_ai(pairs: list[str]) -> dict[str, Any]:
    terms: dict[str, list[str]] = {}
    for pair in pairs:
        if not (parts := re.fullmatch(r"(?:rai:)?(\w+)=(.*)", pair, re.DOTALL)):
            message = f"--rai takes KEY=VALUE, such as dataBiases=..., not '{pair}'."
            raise UsageError(message, code="invalid_argument", argument="--rai", value=pair)
        terms.setdefault(f"rai:{parts[1]}", []).append(parts[2])
    return {term: values if len(values) > 1 else values[0] for term, values in terms.items()}


def _added_json(project: Project, added: Added) -> dict[str, Any]:
    tables = [(entry, table) for entry in added.entries for table in entry.tables]
    return {
        "manifest": project.shown(added.manifest),
        "written": bool(added.entries),
        "record_sets": [
            {"name": name, "file": entry.path, "rows": table.rows, "fields": list(table.columns), "notes": table.notes}
            for name, (entry, table) in zip(added.record_sets, tables, strict=False)
        ],
        "other_files": [entry.path for entry in added.entries if not entry.tables],
    }


def _added_lines(result: dict[str, Any]) -> list[str]:
    if not result["written"]:
        return [f"{result['manifest']} exists, and is left as it is. To describe the files again, pass --rebake."]
    lines = [f"Wrote {result['manifest']}, with {counted(len(result['record_sets']), 'record set')}."]
    for table in result["record_sets"]:
        size = f"{counted(table['rows'], 'row')}, {counted(len(table['fields']), 'field')}"
        lines.append(f"  {table['name']} ({table['file']}): {'; '.join([size, *table['notes']])}")
    if others := result["other_files"]:
        more = f" and {len(others) - 10:,} more" if len(others) > 10 else ""
        lines.append(f"  Listed without a record set: {', '.join(others[:10])}{more}")
    return lines
