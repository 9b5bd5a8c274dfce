"""GOBii's own maps and the tables that its loader made from them."""

import csv
import json

import pytest

from biotope.core.errors import Findings
from biotope.core.project import Project
from biotope.loaders.ingest.mapfiles import read_dupmap, read_kvp_map, read_nmap

TABLES = {
    "cv": "term TEXT NOT NULL, cvgroup_id INTEGER",
    "platform": "name TEXT",
    "project": "name TEXT",
    "mapset": "name TEXT",
    "experiment": "name TEXT, project_id INTEGER REFERENCES project",
    "dataset": "name TEXT, experiment_id INTEGER REFERENCES experiment",
    "germplasm": """name TEXT, external_code TEXT, code TEXT DEFAULT '0', species_id INTEGER REFERENCES cv,
        type_id INTEGER REFERENCES cv, status INTEGER NOT NULL, props JSONB""",
    "dnasample": """name TEXT NOT NULL, uuid TEXT NOT NULL UNIQUE, platename TEXT, num TEXT, status INTEGER NOT NULL,
        project_id INTEGER NOT NULL REFERENCES project, germplasm_id INTEGER NOT NULL REFERENCES germplasm""",
    "dnarun": """name TEXT, code TEXT, experiment_id INTEGER NOT NULL REFERENCES experiment,
        dnasample_id INTEGER NOT NULL REFERENCES dnasample, dataset_dnarun_idx JSONB, props JSONB""",
    "marker": """name TEXT NOT NULL, alts TEXT[], platform_id INTEGER NOT NULL REFERENCES platform,
        status INTEGER NOT NULL, dataset_marker_idx JSONB""",
    "linkage_group": """name VARCHAR NOT NULL, start DECIMAL(20,3) NOT NULL DEFAULT 0,
        map_id INTEGER NOT NULL REFERENCES mapset""",
    "marker_linkage_group": """marker_id INTEGER NOT NULL REFERENCES marker, start DECIMAL(13,3), stop DECIMAL(13,3),
        linkage_group_id INTEGER NOT NULL REFERENCES linkage_group""",
}


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def by_name(tables):
    """Each table's rows without their own id, and with the row that an id points at in place of the id."""

    def resolved(table, row):
        cells = {}
        for column, value in row.items():
            if (parent := column.removesuffix("_id")) in tables:
                if parent != table:
                    cells[column] = resolved(parent, next(r for r in tables[parent] if r[column] == value))
            else:
                cells[column] = json.loads(value) if column.endswith("_idx") else value or ""
        return cells

    return {table: sorted(json.dumps(resolved(table, row)) for row in rows) for table, rows in tables.items()}


def test_the_chain_gives_the_original_loaders_tables(project, db, shared):
    gobii = shared / "corpus/gobii"
    db.create(**{name: f"{name}_id SERIAL PRIMARY KEY, {columns}" for name, columns in TABLES.items()})
    seeds = []
    for name in list(TABLES)[:6]:
        rows = read(gobii / f"chain/before/{name}.tsv")
        values = ", ".join(
            "(" + ", ".join("'" + v.replace("'", "''") + "'" for v in row.values()) + ")" for row in rows
        )
        seeds.append(f"INSERT INTO {name} ({', '.join(rows[0])}) VALUES {values}")
    db.sql(";".join(seeds))
    expected = {path.stem: read(path) for path in (gobii / "chain/after").iterdir()}
    files = sorted((gobii / "chain/input").iterdir(), reverse=True)

    def load():
        run = project.run("ingest", *files, "--maps", gobii / "maps", "--database", db.location, "--json")
        return [file["loaded"] for file in sorted(run.json["files"], key=lambda file: file["file"])]

    def stored(table):
        columns = list(expected[table][0])
        rows = db.sql(f"SELECT {', '.join(f'CAST({column} AS TEXT)' for column in columns)} FROM {table}")
        return [dict(zip(columns, row, strict=True)) for row in rows]

    assert load() == [25, 25, 25, 30, 4, 30, 30]
    assert load() == [0] * 7
    assert by_name({table: stored(table) for table in expected}) == by_name(expected)


@pytest.mark.parametrize("sample", ["project1.marker", "project2.dnarun"])
def test_duplicates_within_a_file_go_as_in_the_original(project, duck, shared, sample):
    gobii, table = shared / "corpus/gobii", sample.split(".")[1]
    expected = read(gobii / f"dedup_samples/ddp_{sample}")
    duck.create(**{table: ", ".join(f"{column} TEXT" for column in expected[0])})
    project.run("ingest", gobii / "dedup_samples" / sample, "--maps", gobii / "maps")
    assert duck.sql(f"FROM {table}") == [tuple(row.values()) for row in expected]


def test_every_map_is_read(shared):
    gobii, findings = shared / "corpus/gobii", Findings()
    readers = {".nmap": read_nmap, ".dupmap": read_dupmap, ".map": read_kvp_map}
    paths = list(gobii.glob("maps*/*"))
    assert len(paths) == 30
    for path in paths:
        lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
        assert len(readers[path.suffix](Project(gobii), path, findings)) == len(lines)
    assert list(findings) == []
