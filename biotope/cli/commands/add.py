"""`biotope add`: describe data in a manifest."""

from __future__ import annotations

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from biotope.cli.options import AllowOutside, MemoryLimit, Threads
from biotope.cli.outcome import Outcome
from biotope.cli.render.added import added_lines, download_step
from biotope.cli.render.output import progress, say_lines
from biotope.core.errors import BiotopeError, UsageError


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
    paths: Annotated[
        list[str],
        typer.Argument(
            help="Files, folders, archives or postgresql:// URLs, each with one manifest; or URLs of files."
        ),
    ],
    into: Annotated[
        Path | None, _text("The folder to download URLs into. Its manifest records them for `fetch`.", "FOLDER")
    ] = None,
    rebake: Annotated[
        bool, typer.Option("--rebake", help="Describe the files again, keeping what you wrote into the manifest.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", "-f", help="Write the manifest anew, keeping nothing.")] = False,
    union: Annotated[
        bool, typer.Option("--union", help="Make one record set of a folder's files; columns match by name.")
    ] = False,
    table: Annotated[
        list[str] | None, _text("A table or view of a PostgreSQL database. Repeatable. Default: all tables.", "NAME")
    ] = None,
    format: Annotated[
        str | None, _text("Read the files in this format, whatever their names: built in, or a plug-in's.", "NAME")
    ] = None,
    option: Annotated[list[str] | None, _text("An option of the files' format. Repeatable.", "NAME=VALUE")] = None,
    record: Annotated[
        str | None, _text("In XML, the path of the elements that are rows, such as DisorderList/Disorder.", "PATH")
    ] = None,
    null_value: Annotated[list[str] | None, _text("A text that stands for no value, such as NA. Repeatable.")] = None,
    null_in: Annotated[list[str] | None, _text("The same, in one column only. Repeatable.", "COLUMN=TEXT")] = None,
    encoding: Annotated[str | None, _text("Needed for others than UTF-8, UTF-16 and Windows-1252.", "NAME")] = None,
    separator: Annotated[
        str | None, _text("The character between cells, or the word tab or space.", "CHARACTER")
    ] = None,
    decimal_mark: Annotated[str | None, _text("A point or a comma.", "CHARACTER")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024; text keeps it as is.")] = None,
    skip_rows: Annotated[int | None, typer.Option(min=0, help="The number of lines above the header.")] = None,
    comment: Annotated[str | None, _text("Lines that begin with this are comments.", "MARK")] = None,
    columns: Annotated[
        str | None, _text("Names for a table without a header; with --header, in place of its own.", "A,B,C")
    ] = None,
    header: Annotated[bool, typer.Option("--header", help="The first row names the columns.")] = False,
    no_header: Annotated[bool, typer.Option("--no-header", help="The first row is data.")] = False,
    pad_short_rows: Annotated[
        bool, typer.Option("--pad-short-rows", help="The cells that a row lacks at its end are null.")
    ] = False,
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
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Describe files or folders in Croissant manifests.

    \b
    Example:
      biotope add data/genes --null-value NA
      biotope add data/genes --rebake
      biotope add data/links.txt --comment '!' --columns gene,term
      biotope add data/monthly --union
      biotope add https://example.org/hp.obo --into data/hpo
      biotope add postgresql://me@localhost/clinic --table patient --table visit
    """
    from biotope.authoring.add import SEPARATOR_WORDS, add_each, check_places
    from biotope.core.project import Project
    from biotope.engine.base import Settings
    from biotope.formats.dialect import Dialect, column_nulls
    from biotope.sources.add import AddRequest

    check_places(paths, into, table or [])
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
    if header and no_header:
        raise UsageError("pass --header or --no-header, not both.", code="invalid_argument", argument="--header")
    try:
        dialect = Dialect(
            encoding=encoding,
            separator=SEPARATOR_WORDS.get(separator or "", separator),
            quoted=False if no_quotes else None,
            skip_rows=skip_rows,
            header=header if header or no_header or columns is not None else None,
            comment=comment,
            columns=() if columns is None else tuple(name.strip() for name in columns.split(",")),
            pad_short_rows=pad_short_rows or None,
            null_in=column_nulls(null_in or ()),
            decimal=decimal_mark,
            date_order=date_order and date_order.value,
            null_values=tuple(null_value or ()),
        )
    except BiotopeError as error:
        raise UsageError(error.findings) from error
    options = _format_options(option or []) | _given({"record": record})
    request = AddRequest(_given(metadata), dialect, force, rebake, format, options, union)
    project, settings = Project.find(allow_outside=allow_outside or ()), Settings(threads, memory_limit)
    with progress("Adding") as show:
        results, findings = add_each(
            project, paths, request, into, table or [], settings, show, lambda *step: show(download_step(*step))
        )
    lines = [line for result in results for line in added_lines(result)]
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
