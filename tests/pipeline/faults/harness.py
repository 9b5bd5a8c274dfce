"""Small projects, snapshots of folders, and commands in processes of their own, which can be killed or capped."""

import multiprocessing
import os
import resource
import sys
import tempfile
from pathlib import Path

from biotope.cli.app import main

MAPPING = """
entities:
  gene:
    record_set: genes
    id: id
    properties: {name: name}
relations:
  near:
    record_set: genes
    source: {entity: gene, field: id}
    target: {entity: gene, field: next}
"""
DEADLINE = 180  # seconds after which a process counts as hung, on a machine however busy

# Each process is forked from one that has done the imports, which take longer than a small build.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pytest",
        "filelock",
        "sqlglot.dialects.duckdb",
        "biotope.cli.app",
        "biotope.pipeline.build",
        "biotope.pipeline.compute",
    ]
)


def genes(version, count=3):
    return "id,name,next\n" + "".join(f"g{n},{version} {n},g{n + 1}\n" for n in range(count))


def contents(folder):
    """Every file's bytes, and every link's target."""
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: path.readlink() if path.is_symlink() else path.read_bytes()
        for name, path in found.items()
        if path.is_symlink() or path.is_file()
    }


def results(build_dir):
    """The files that users take from a build."""
    return {name: data for name, data in contents(build_dir).items() if name.startswith(("biocypher-out", "reports"))}


def debris(root):
    names = [
        path.relative_to(root).as_posix() for pattern in (".build*", ".biotope/tmp") for path in root.glob(pattern)
    ]
    return names + [path.name for path in root.glob("build/tmp*")]


def cap(kind, size):
    resource.setrlimit(kind, (size, size))


class Process:
    """`biotope` with these arguments, in the working folder. `prepare` is a function and its arguments, run first."""

    def __init__(self, *arguments, prepare=None):
        self._said = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed by `wait`
        given = Path.cwd(), self._said.name, prepare, list(map(str, arguments))
        self._process = _FORKS.Process(target=_run, args=given, daemon=True)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def wait(self, seconds=DEADLINE):
        """Sets `code`, which is negative for a signal and None for a hang, and `text`."""
        self._process.join(seconds)
        self.code = self._process.exitcode
        self._process.kill()
        with self._said:
            self.text = self._said.read().decode()
        assert "Traceback" not in self.text, self.text
        return self


def _run(folder, output, prepare, arguments):
    os.chdir(folder)
    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(descriptor, stream.fileno())
    if prepare:
        prepare[0](*prepare[1:])
    main(arguments)
