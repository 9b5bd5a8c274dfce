"""`biotope serve`: explore a built graph in a browser."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import BuildDir
from biotope.cli.outcome import Outcome
from biotope.core.errors import Finding


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. 0 takes any free one.")] = 8421,
    build_dir: BuildDir = None,
    index_dir: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Keep the search index in this folder, so that the next start is quick."),
    ] = None,
    memory_limit: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Memory for each engine. Default: 600MB to index, 300MB to answer."),
    ] = None,
) -> Outcome:
    """Explore the graph in a browser on this machine, until Ctrl-C. It only reads, and follows each new build.

    \b
    Example:
      biotope serve --port 8080
    """
    from biotope.graph.graph import reader_of
    from biotope.server import app
    from biotope.server.session import Resources, Sessions

    def warnings_now() -> list[Finding]:
        with open_graph(build_dir) as (_, warnings):
            return warnings

    # An engine starts here, so that a wrong limit is refused at once.
    with open_graph(build_dir, memory_limit) as (graph, warnings), reader_of(graph).store():
        if index_dir:
            index_dir.mkdir(parents=True, exist_ok=True)
        listener = app.listen(port)
        sessions = Sessions(graph.build_dir, warnings_now, Resources(memory_limit, index_dir and index_dir.resolve()))
    url = f"http://{app.LOOPBACK}:{listener.getsockname()[1]}/"
    summary = [f"Open {url} in your browser. Ctrl-C stops the server."]
    return Outcome({"url": url}, warnings, summary=summary, afterwards=lambda: app.run(sessions, listener))
