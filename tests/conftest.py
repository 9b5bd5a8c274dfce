import json
import signal
import textwrap
from dataclasses import dataclass

import pytest
from postgres_server import postgres, server  # noqa: F401 - fixtures
from public_data import NO_PUBLIC_DATA, public_data

from biotope.cli.app import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Folder:
    """A project on disk, and the command line run inside it."""

    def __init__(self, root, capsys):
        self.root, self._capsys = root, capsys

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def run(self, *arguments, code=0):
        """Run `biotope` in this process, and assert its exit code unless `code` is None."""
        self._capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        result = Run(stop.value.code or 0, *self._capsys.readouterr())
        assert code is None or result.code == code, result.text
        return result

    def source(self, name, files, mapping):
        """Write `data/<name>/`, add it, and write its mapping."""
        for file, content in files.items():
            self.write(f"data/{name}/{file}", content)
        self.run("add", f"data/{name}")
        head = f"croissant: .biotope/datasets/data/{name}.jsonld\n"
        self.write(f"mappings/{name}.mapping.yaml", head + textwrap.dedent(mapping).lstrip("\n"))

    def build(self, *arguments, code=0):
        return self.run("build", "--target", "jsonl", *arguments, code=code)

    def _elements(self, kind):
        found = [json.loads(line) for line in self.read(f"build/biocypher-out/{kind}.jsonl").split("\n") if line]
        return [{**e, "properties": {k: v for k, v in e["properties"].items() if v is not None}} for e in found]

    def nodes(self):
        """The last build's nodes as {id: (label, properties)}, without null properties."""
        return {node["id"]: (node["label"], node["properties"]) for node in self._elements("nodes")}

    def edges(self):
        """The last build's edges as a sorted list of (source, label, target, properties)."""
        found = [(e["source"], e["label"], e["target"], e["properties"]) for e in self._elements("edges")]
        return sorted(found, key=lambda edge: (*edge[:3], json.dumps(edge[3], sort_keys=True)))

    def metrics(self):
        return json.loads(self.read("build/biocypher-out/build_metrics.json"))


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    """An empty project, which is also the working directory."""
    folder = Folder(tmp_path / "project", capsys)
    folder.write(".biotope/project.yaml", "name: test\n")
    monkeypatch.chdir(folder.root)
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder with the public `corpus/`."""
    return public_data()


def pytest_configure():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job would ignore Ctrl-C


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests on public data, in a browser, or of faults (kills, full disks, random edits) are slow ones."""
    for item in items:
        if {"shared", "chromium"} & set(item.fixturenames) or item.path.parent.name == "faults":
            item.add_marker("slow")


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="fail if a test was skipped, except for want of public data"
    )


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if session.config.getoption("--no-skips") and any(NO_PUBLIC_DATA not in str(each.longrepr) for each in skipped):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
