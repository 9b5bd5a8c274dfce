"""`biotope serve`: explore a built graph in a browser."""

from __future__ import annotations

from typing import Annotated

import typer

from biotope.cli.arguments import open_graph
from biotope.cli.options import BuildDir
from biotope.cli.outcome import Outcome
from biotope.core.errors import Finding


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. 0 takes any free one.")] = 8421,
    build_dir: BuildDir = None,
) -> Outcome:
    """Explore the graph in a browser on this machine, until Ctrl-C. It only reads, and follows each new build.

    \b
    Example:
      biotope serve --port 8080
    """
    from biotope.server import app
    from biotope.server.session import Sessions

    def warnings_now() -> list[Finding]:
        with open_graph(build_dir) as (_, warnings):
            return warnings

    with open_graph(build_dir) as (graph, warnings):
        listener = app.listen(port)
        sessions = Sessions(graph.build_dir, warnings_now)
    url = f"http://{app.LOOPBACK}:{listener.getsockname()[1]}/"
    summary = [f"Open {url} in your browser. Ctrl-C stops the server."]
    return Outcome({"url": url}, warnings, summary=summary, afterwards=lambda: app.run(sessions, listener))
