"""The options and arguments that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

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

Croissant = Annotated[str, typer.Argument(help="A manifest, or a file or folder that was added.")]
MappingName = Annotated[str, typer.Argument(help="A mapping's file, or its name in mappings/.")]
RelationName = Annotated[str, typer.Argument(help="A relation in that mapping.")]
PreviewRows = Annotated[int, typer.Option(min=0, max=10_000, help="Sample rows for each record set.")]
ToStdout = Annotated[bool, typer.Option("--stdout", help="Print it, and write nothing.")]
Force = Annotated[bool, typer.Option("--force", "-f", help="Replace the file if it exists.")]

MappingsDir = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="The folder of mappings. Default: mappings/.")
]
Alignment = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="The alignment. Default: alignment.yaml, if it exists.")
]

BuildDir = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="The build folder. Default: the project's build/.")
]
