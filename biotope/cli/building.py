"""Commands that check and build a project."""

import typer

commands = typer.Typer()
