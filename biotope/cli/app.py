"""The `biotope` command and the list of its subcommands."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from biotope import __version__
from biotope.cli.commands.map.declare import declare
from biotope.cli.commands.map.scaffold import scaffold
from biotope.cli.failures import INTERRUPTED, report_failure
from biotope.cli.outcome import as_command
from biotope.cli.render.output import say
from biotope.core.errors import BiotopeError, UsageError
from biotope.core.limits import fit_address_space

# In the order of `--help`. Each is the function of that name in the module of that name, under commands/.
COMMANDS = (
    "init",
    "add",
    "fetch",
    "portable",
    "propose_alignment",
    "check",
    "build",
    "view",
    "explain",
    "query",
    "resolve",
    "serve",
    "diff",
    "expect",
    "export",
    "load",
    "ingest",
    "map.inspect",
    "map.scaffold",
    "map.preview",
    "map.defer_relation",
    "map.undefer_relation",
)
_OBJECTS_PER_COLLECTION = 100_000

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
map_group = typer.Typer(rich_markup_mode=None, callback=as_command(declare), invoke_without_command=True)
app.add_typer(map_group, name="map")
for path in COMMANDS:
    group, _, name = path.rpartition(".")
    function = getattr(import_module(f"biotope.cli.commands.{path}"), name)
    (map_group if group else app).command()(as_command(function))
app.command("propose-mapping", hidden=True)(as_command(scaffold))  # its name in biotope 0.8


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
    """Name the command that was meant by `biotope preview` or `biotope map check`. Typer would suggest another."""
    top = getattr(command, "commands", {})
    below = top["map"].commands
    match arguments:
        case [name, *_] if name in below and name not in top:
            typed, meant = name, f"map {name}"
        case ["map", name, *_] if name in top and name not in below:
            typed, meant = f"map {name}", name
        case _:
            return
    message = f"no such command '{typed}'. Did you mean `biotope {meant}`?"
    raise UsageError(message, code="wrong_usage", command=typed, meant=meant)


def _return_to_working_folder() -> None:
    """On some file systems, a build leaves a shell that stood in `build/` in a deleted folder. Go to the new one."""
    try:
        Path.cwd()
    except FileNotFoundError:
        try:
            os.chdir(os.environ["PWD"])
        except (KeyError, OSError):
            raise BiotopeError("the working folder is gone. Change to another.", code="missing_file") from None


def _collect_garbage_rarely() -> None:
    """Most objects belong to modules, and stay. Searching them for cycles slows the start and the end."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 1 when refused or failed, and 2 for wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if arguments is None:  # the process is biotope's own
        _collect_garbage_rarely()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    as_json = any(word.partition("=")[0] == "--json" for word in takewhile("--".__ne__, arguments))
    try:
        _check_level(arguments)
        _return_to_working_folder()
        if not {"--help", "--version"} & set(arguments):
            fit_address_space()
        status = command(arguments, prog_name="biotope", standalone_mode=False)
    except Exception as error:  # noqa: BLE001 - with --json, even a bug must end in JSON
        status = report_failure(error, as_json=as_json)
    if status == INTERRUPTED:  # Typer turns Ctrl-C into this status
        report_failure(KeyboardInterrupt(), as_json=as_json)
    sys.exit(status or 0)
