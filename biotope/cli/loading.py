"""The command that loads tables under a data dictionary."""

import typer

commands = typer.Typer()
