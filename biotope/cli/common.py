"""What all commands share: options, output and the way that errors are shown."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from biotope.core.errors import Finding

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AllowOutside = Annotated[
    list[Path] | None,
    typer.Option(
        "--allow-outside",
        envvar="BIOTOPE_ALLOW_OUTSIDE",
        metavar="PATH",
        help="Let the project use files under PATH, which is outside it. Repeatable.",
    ),
]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads for the engine. Default: one for each core.")]
MemoryLimit = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Memory for the engine, such as 1GB; beyond it, work spills to disk.")
]
EngineName = Annotated[
    str, typer.Option("--engine", envvar="BIOTOPE_ENGINE", metavar="duckdb|spark", help="What runs the SQL.")
]
SparkMaster = Annotated[
    str | None,
    typer.Option(
        envvar="BIOTOPE_SPARK_MASTER",
        metavar="URL",
        help="A Spark master, or a Spark Connect sc:// URL. Default: local.",
    ),
]
TempDir = Annotated[Path | None, typer.Option(help="Where work spills to. Default: .biotope/tmp.")]

# Data must not steer the terminal: control characters are shown as escapes.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def say(text: str = "", *, bold: bool = False) -> None:
    typer.secho(text.translate(_CONTROLS), bold=bold or None)


def say_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2, ensure_ascii=False, default=str))


def say_findings(findings: Iterable[Finding]) -> None:
    """Warnings, then errors, on standard error. Those of one file stand together, in the order of its lines."""
    listed = list(findings)
    files = {file: number for number, file in enumerate(dict.fromkeys(found.place.file for found in listed))}
    for finding in sorted(listed, key=lambda f: (f.severity == "error", files[f.place.file], f.place.line or 0)):
        label = typer.style(f"{finding.severity}:", fg="red" if finding.severity == "error" else "yellow", bold=True)
        typer.echo(f"{label} {str(finding).translate(_CONTROLS)}", err=True)


def finding_json(finding: Finding) -> dict[str, Any]:
    place = finding.place
    return {
        "severity": finding.severity,
        "code": finding.code,
        "path": place.path,
        "message": finding.message,
        "file": place.file or None,
        "line": place.line,
        "facts": finding.facts,
    }


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Integers are right-aligned and grouped; None is blank. Piped output is never wrapped or cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    body = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        numeric = any(type(row[index]) is int for row in body)
        table.add_column(Text(title.translate(_CONTROLS)), justify="right" if numeric else "left", overflow="fold")
    for row in body:
        cells = ("" if cell is None else f"{cell:,}" if type(cell) is int else str(cell) for cell in row)
        table.add_row(*(Text(cell.translate(_CONTROLS)) for cell in cells))
    console = Console()
    if not console.is_terminal:
        console.width = 100_000
    with console.capture() as captured:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress(title: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that shows the current step beside a spinner, if standard error is a terminal."""
    import sys

    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task(title)
        yield lambda step: display.update(task, description=f"{title}: {step.translate(_CONTROLS)}")
