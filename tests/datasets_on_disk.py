"""Fixtures for tests that add files and read their record sets."""

import itertools
import json
from dataclasses import dataclass

import pytest

from biotope.core.project import Project
from biotope.croissant.manifest import read_manifest
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.sources.records import open_records


@dataclass
class Read:
    rows: list
    warnings: str


@pytest.fixture(scope="session")
def read_records(tmp_path_factory):
    """The typed rows of a record set, as a build sees them. One engine serves all tests."""
    numbers = itertools.count()

    def read(project, path, name, fields=None, limit=None):
        manifest = read_manifest(project, path)
        record_set = manifest.record_set(name)
        fields = fields or [field.name for field in record_set.fields if not field.unsupported]
        with engine.scope():
            records = open_records(engine, project, manifest, record_set, f"r{next(numbers)}", fields, limit=limit)
            values = ", ".join(column.shape.value(column.raw) for column in records.columns.values())
            rows = engine.rows("rows", f"SELECT {values} FROM {records.relation} ORDER BY _file, _row")
        warnings = "\n".join(map(str, records.warnings))
        return Read([dict(zip(records.columns, row, strict=True)) for row in rows], warnings)

    with DuckDB(tmp_path_factory.mktemp("scratch"), Settings(threads=1)) as engine:
        yield read


class Dataset:
    """The folder `data/d` of a project, and its manifest."""

    MANIFEST = ".biotope/datasets/data/d.jsonld"

    def __init__(self, project, read_records):
        self.project, self.path, self._read = project, project.root / self.MANIFEST, read_records

    def write(self, name, content):
        return self.project.write(f"data/d/{name}", content if isinstance(content, bytes) else content.encode())

    def add(self, *options, code=0):
        return self.project.run("add", "data/d", *options, code=code)

    def read(self, name="t", fields=None, limit=None):
        return self._read(Project.find(self.project.root), self.path, name, fields, limit)

    def rows(self, name="t", fields=None):
        return self.read(name, fields).rows

    def added(self, name, content, *options):
        """The rows of a file, once it is written and added."""
        self.write(name, content)
        self.add(*options)
        return self.rows(name.partition(".")[0])

    @property
    def manifest(self):
        return json.loads(self.path.read_bytes())

    def save(self, manifest):
        self.project.write(self.MANIFEST, json.dumps(manifest, indent=1).encode())

    def describe(self, distribution, **record_sets):
        """Write a manifest by hand. A record set is given as its fields, or as its terms."""
        nodes = [
            {"@type": "cr:RecordSet", "@id": name, "name": name} | (of if isinstance(of, dict) else {"field": of})
            for name, of in record_sets.items()
        ]
        self.save({"@type": "sc:Dataset", "name": "d", "distribution": distribution, "recordSet": nodes})

    @staticmethod
    def file(name, **terms):
        return {"@type": "cr:FileObject", "@id": name, "contentUrl": name, **terms}

    @staticmethod
    def field(name, resource, data_type="sc:Text", *, extract=None, transform=(), **terms):
        source = {"fileObject": {"@id": resource}, "extract": extract or {"column": name}, "transform": [*transform]}
        return {"@type": "cr:Field", "name": name, "dataType": data_type, "source": source, **terms}


@pytest.fixture
def data(project, read_records):
    return Dataset(project, read_records)
