"""The `biotope` command. Command modules import the library inside their functions, so that `--help` is quick."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from biotope import __version__
from biotope.cli import authoring, building, datasets, ingesting, loading, looking, starting
from biotope.cli.common import finding_json, say, say_findings, say_json
from biotope.core.errors import BiotopeError, Finding, Place, UsageError

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (starting, datasets, authoring, building, looking, loading, ingesting):
    app.add_typer(module.commands)


def _version(wanted: bool) -> None:
    if wanted:
        say(f"biotope {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Join published datasets into one knowledge graph.

    \b
    Example:
      biotope init atlas && cd atlas
      biotope add data/genes
      biotope map scaffold data/genes
      biotope build && biotope view
    """


command = typer.main.get_command(app)


def _check_level(arguments: list[str]) -> None:
    """`biotope preview` for `biotope map preview`, and the reverse, would get a wrong suggestion or none."""
    top = getattr(command, "commands", {})
    below = top["map"].commands
    match arguments:
        case [name, *_] if name in below and name not in top:
            raise UsageError(f"no such command '{name}'. Did you mean `biotope map {name}`?")
        case ["map", name, *_] if name in top and name not in below:
            raise UsageError(f"no such command 'map {name}'. Did you mean `biotope {name}`?")


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 1 when refused or failed, and 2 for wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        _check_level(arguments)
        command(arguments, prog_name="biotope")
    except BiotopeError as error:
        findings, code = error.findings, 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        findings, code = [Finding(error.strerror or str(error), Place(str(error.filename or "")))], 1
    except MemoryError:
        findings, code = [Finding("out of memory. Close other programs, or give a lower --memory-limit.")], 1
    say_findings(findings)
    if "--json" in arguments:
        say_json({"findings": [finding_json(finding) for finding in findings]})
    sys.exit(code)
