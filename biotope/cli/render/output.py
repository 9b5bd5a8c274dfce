"""Print text, JSON, tables and progress."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def escaped(text: str) -> str:
    """The text with its control characters written as escapes, so that data cannot steer the terminal."""
    return text.translate(_CONTROLS)


def say(text: str = "", *, bold: bool = False) -> None:
    typer.secho(escaped(text), bold=bold or None)


def say_lines(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def say_json(value: Any) -> None:
    """Print strict JSON. It has no NaN or infinity, so these become text."""
    finite = json.loads(json.dumps(value, default=str), parse_constant=str)
    typer.echo(json.dumps(finite, indent=2, ensure_ascii=False))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. Integers are right-aligned and grouped; None is blank. Piped output is never wrapped or cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    body = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        numeric = any(type(row[index]) is int for row in body)
        table.add_column(Text(escaped(title)), justify="right" if numeric else "left", overflow="fold")
    for row in body:
        cells = ("" if cell is None else f"{cell:,}" if type(cell) is int else str(cell) for cell in row)
        table.add_row(*(Text(escaped(cell)) for cell in cells))
    console = Console()
    if not console.is_terminal:
        console.width = 100_000
    with console.capture() as captured:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress(title: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that shows the current step beside a spinner, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task(title)
        yield lambda step: display.update(task, description=f"{title}: {escaped(step)}")
