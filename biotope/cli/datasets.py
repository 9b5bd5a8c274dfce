"""Commands that describe and fetch data."""

import typer

commands = typer.Typer()
