"""The `biotope` command: its list of commands, and how a failure ends."""

from __future__ import annotations

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from biotope import __version__
from biotope.cli.commands.map.declare import declare
from biotope.cli.commands.map.defer_relation import undefer_relation
from biotope.cli.commands.map.scaffold import scaffold
from biotope.cli.render.findings import finding_json, say_findings
from biotope.cli.render.output import say, say_json
from biotope.core.errors import BiotopeError, Finding, Place, UsageError

# In the order of `--help`. Each is the function of that name in the module of that name, under commands/.
COMMANDS = (
    "init",
    "add",
    "fetch",
    "propose_alignment",
    "check",
    "build",
    "view",
    "explain",
    "query",
    "load",
    "ingest",
    "map.inspect",
    "map.scaffold",
    "map.preview",
    "map.defer_relation",
)

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
map_group = typer.Typer(rich_markup_mode=None, callback=declare, invoke_without_command=True)
app.add_typer(map_group, name="map")
for path in COMMANDS:
    group, _, name = path.rpartition(".")
    (map_group if group else app).command()(getattr(import_module(f"biotope.cli.commands.{path}"), name))
map_group.command()(undefer_relation)
app.command("propose-mapping", hidden=True)(scaffold)  # its name in biotope 0.8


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
