"""Commands that help to write mappings."""

import typer

commands = typer.Typer()
