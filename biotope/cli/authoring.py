"""Commands that help to write mappings."""

import typer

from biotope.cli import starting

commands = typer.Typer()
commands.add_typer(starting.commands)
