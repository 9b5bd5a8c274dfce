"""The commands that read a graph's rows give --memory-limit to their engine, and show progress."""

import os
import pty
import subprocess
import sys


def test_the_limit_reaches_the_engine(project):
    project.source("lab", {"genes.csv": "id,name\ng1,a\n"}, "entities: {gene: {record_set: genes, id: id}}")
    project.write("names.txt", "g1\n")
    project.build()
    for command in (["view"], ["explain", "g1"], ["query", "FROM gene"], ["resolve", "names.txt"], ["expect"]):
        assert "--memory-limit 2GB" in project.run(*command, "--memory-limit", "plenty", code=2).err


def test_a_query_shows_progress_on_a_terminal_and_keeps_it_out_of_the_rows(project):
    project.source("lab", {"genes.csv": "id\ng1\n"}, "entities: {gene: {record_set: genes, id: id}}")
    project.build()
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "biotope", "query", "FROM gene", "--csv"]
    with (project.root / "rows.csv").open("w") as rows:
        subprocess.run(command, stdout=rows, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(screen, 10_000)
    os.close(screen), os.close(terminal)
    assert b"Querying" in shown
    assert project.read("rows.csv") == "id\ng1\n"
