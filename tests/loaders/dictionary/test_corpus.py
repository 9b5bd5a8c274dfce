"""Public data: Synthea's tables, and dictionaries exported from a synthetic biobank."""

import csv
import json
from collections import Counter

import duckdb
import pytest
from synthea import read

from biotope.loaders.dictionary.model import SQL_TYPES


def write(project, name, rows):
    with project.write(name, "").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def sql(query):
    with duckdb.connect("data/public.duckdb") as connection:
        return connection.execute(query).fetchall()


def correct(project, tables):
    """Write a second delivery, which corrects a patient, adds another, repeats the rest, and has a new field."""
    first, *others = tables["patients"]
    delivered = [first | {"CITY": "Corrected"}, *others, first | {"Id": "newcomer"}]
    write(project, "second/patients.csv", delivered)
    encounter, *earlier = ({**row, "WARD": ""} for row in tables["encounters"])
    encounter |= {"PATIENT": "newcomer", "WARD": "east"}
    write(project, "second/encounters.csv", [encounter])
    tables |= {"patients": delivered, "encounters": [encounter, *earlier]}


def cell_of(row, field):
    """A drafted field's text, or None. Its title is that of its column, where the two differ."""
    cell = row[field["title"] or field["name"]]
    return None if cell in ("", *field["null_values"].split("|")) else cell


def fill_server(postgres, tables, fields):
    """Make the tables in PostgreSQL, with the dictionary's types, keys and references."""
    import psycopg

    types = SQL_TYPES | {"float": "FLOAT8"}
    with psycopg.connect(postgres.location) as connection:
        for entity, rows in tables.items():
            own = [field for field in fields if field["entity"] == entity]
            columns = (f'"{f["name"]}" {types[f["type"]]}{" PRIMARY KEY" * bool(f["primary_key_type"])}' for f in own)
            connection.execute(f"CREATE TABLE {entity} ({', '.join(columns)}) WITH (autovacuum_enabled = false)")
            with connection.cursor().copy(f"COPY {entity} FROM STDIN (FREEZE)") as copy:
                for row in rows:
                    copy.write_row([cell_of(row, field) for field in own])
        for field in fields:
            if parent := field["referenced_entity_field"].partition(":")[0]:
                connection.execute(
                    f'ALTER TABLE {field["entity"]} ADD FOREIGN KEY ("{field["name"]}") REFERENCES {parent}'
                )


def test_synthea_and_its_corrections_give_one_graph_from_files_and_from_postgresql(project, shared, postgres):
    folder = shared / "corpus/clinical/synthea"
    tables = {path.stem: read(path) for path in sorted(folder.glob("*.csv"))}
    project.run("load", folder, "--name", "public", "--draft-dictionary", "dictionary.csv")
    load = ["--name", "public", "--dictionary", "dictionary.csv"]
    project.run("load", folder, *load)

    correct(project, tables)
    fields = read(project.root / "dictionary.csv")
    fields.append(dict.fromkeys(fields[0], "") | {"entity": "encounters", "name": "WARD", "type": "string"})
    write(project, "dictionary.csv", fields)
    upserted = project.run("load", "second", *load, "--mode", "upsert", "--scaffold", "--json").json["entities"]
    counts = {each["name"]: (each["added"], each["changed"], each["equal"]) for each in upserted}
    assert (counts["patients"], counts["encounters"]) == ((1, 1, len(tables["patients"]) - 2), (0, 1, 0))
    project.build("--orphans", "fail")

    nodes = project.nodes()
    assert Counter(label for label, _ in nodes.values()) == {entity: len(rows) for entity, rows in tables.items()}
    references = [field for field in fields if field["referenced_entity_field"]]
    assert len(references) == 35
    assert Counter(label for _, label, _, _ in project.edges()) == {
        f"{f['entity']}_{f['name']}".lower(): sum(bool(cell_of(row, f)) for row in tables[f["entity"]])
        for f in references
    }
    for row in tables["patients"]:
        stored = nodes[f"patients:{row['Id']}"][1]
        assert (stored.get("ZIP", ""), stored["BIRTHDATE"]) == (row["ZIP"], row["BIRTHDATE"])
        assert stored["LAT"] == float(row["LAT"])
    assert "second/patients.csv row 1" in project.run("explain", f"patients:{tables['patients'][0]['Id']}").out

    edges = project.edges()
    fill_server(postgres, tables, fields)
    (snapshot,) = project.run("add", postgres.location, "--json").json["datasets"]
    mapping = "mappings/public.mapping.yaml"
    project.write(mapping, project.read(mapping).replace(".biotope/datasets/public.jsonld", snapshot["manifest"]))
    project.build("--orphans", "fail")
    assert project.nodes() == nodes
    assert project.edges() == edges


def test_a_table_of_eleven_thousand_fields_loads_split(project, shared):
    (dictionary,) = (shared / "corpus/dnanexus/full").glob("*.data_dictionary.csv")
    (entities,) = dictionary.parent.glob("*.entity_dictionary.csv")
    fields = read(dictionary)
    assert len(fields) == 11_425

    def cell(kind, number):
        return f"{1900 + number}-01-01" if kind.startswith("date") else str(number)

    # The export's own codings are not public, so each gets codes that fit its type; every tenth gets many.
    kinds = {field["coding_name"]: field["type"] for field in fields if field["coding_name"]}
    codes = [
        {"coding_name": name, "code": cell(kind, number), "meaning": f"Code {number}"}
        for position, (name, kind) in enumerate(kinds.items())
        for number in range(3 if position % 10 else 60)
    ]
    write(project, "codings.csv", codes)
    for entity in {field["entity"] for field in fields}:
        own = [field for field in fields if field["entity"] == entity]
        write(project, f"in/{entity}.csv", [{f["name"]: cell(f["type"], number) for f in own} for number in range(3)])

    files = ["--dictionary", dictionary, "--entities", entities, "--codings", "codings.csv"]
    result = project.run("load", "in", "--name", "public", *files, "--json").json

    participant = next(entity for entity in result["entities"] if entity["name"] == "participant")
    assert participant["tables"] == [f"participant-{number}" for number in range(1, 30)]
    assert sql("SELECT max(column_count) FROM duckdb_tables()") == [(400,)]
    wide = [field for field in fields if field["entity"] == "participant"]
    assert [column[:2] for column in sql("DESCRIBE participant")][:-1] == sorted(
        ((f["name"], SQL_TYPES[f["type"]] + "[]" * bool(f["is_multi_select"])) for f in wide),
        key=lambda column: column[0] != "eid",
    )
    first, *_, last = (f["name"] for f in wide if f["type"] == "integer" and not f["is_multi_select"])
    assert sql(f"SELECT eid, {first}, {last} FROM participant") == [("0", 0, 0), ("1", 1, 1), ("2", 2, 2)]


@pytest.fixture
def coded(project, shared):
    """The export has no key, and lists the ancestors of each diagnosis. Here it gets a key and loses those."""
    folder = shared / "corpus/dnanexus/small"
    fields, exported = read(folder / "data_dictionary.csv"), read(folder / "participant_export.csv")
    key = dict.fromkeys(fields[0], "") | {"entity": "participant", "name": "eid", "type": "integer"}
    write(project, "dictionary.csv", [key | {"primary_key_type": "global"}, *fields])
    parents = {
        r["code"]: r["parent_code"] for r in read(folder / "codings.csv") if r["coding_name"] == "data_coding_19"
    }
    lists = [json.loads(row["participant.p41202"] or "[]") for row in exported]
    leaves = ["|".join(code for code in codes if code not in map(parents.get, codes)) for codes in lists]
    write(
        project, "in/participant.csv", [{"eid": n, **exported[n], "participant.p41202": leaves[n]} for n in range(100)]
    )
    return folder / "codings.csv", lists


def test_the_coded_set_gets_the_ancestors_that_its_export_lists(project, coded):
    codings, lists = coded
    project.run("load", "in", "--name", "public", "--dictionary", "dictionary.csv", "--codings", codings)
    assert sql("SELECT p41202_ancestors FROM participant") == [(sorted(codes) or None,) for codes in lists]
    assert sql("SELECT count(*), count(DISTINCT coding_name) FROM dx_codings") == [(19_174, 7)]
