"""Commands that look at a built graph."""

import typer

commands = typer.Typer()
