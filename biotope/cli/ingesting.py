"""The command that loads files through name and duplicate maps."""

import typer

commands = typer.Typer()
