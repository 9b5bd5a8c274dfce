"""Arguments, headers and map files as people get them wrong, or merely different."""

import pytest


@pytest.fixture(autouse=True)
def tables(duck, markers):
    markers(duck)


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("name|code", "m|c", "marker.dupmap:2: a.marker has no column 'platform_id'"),
        ("name|platform_name|platform_id", "m|GBS|1", "has both 'platform_name' and 'platform_id'"),
        ("code|platform_id", "c|1", "marker.name needs a value"),
        ("m1|KASP", "m2|KASP", "Is the header missing?"),
    ],
)
def test_a_header_that_does_not_fit(project, duck, tsv, header, row, message):
    assert message in project.run("ingest", tsv("a.marker", header, row), code=1).err
    assert duck.sql("FROM marker") == []


def test_a_short_row_fails_the_file(project, duck, tsv):
    err = project.run("ingest", tsv("a.marker", "name|platform_id", "m|1", "n", "o|1"), code=1).err
    assert "a.marker:3" in err and "--pad-short-rows" not in err
    assert duck.sql("FROM marker") == []


def test_an_unused_column_is_named(project, tsv):
    run = project.run("ingest", tsv("a.marker", "NAME|Platform_Name|statsu", "m|GBS|1"))
    assert "the column 'statsu' is not loaded: marker has no place for it. Did you mean 'status'?" in run.err
    assert run.out.splitlines()[2].split() == ["a.marker", "marker", "1", "1", "0", "0", "0"]


def test_all_faults_of_the_maps_come_together(project, tsv):
    tsv("schemas/marker.nmap", "# comment", "platform_name platform_id platform name platform_id", "a||t|b|c")
    tsv("schemas/marker.dupmap", "name|name|txt")
    err = project.run("ingest", tsv("a.marker", "name", "m"), code=1).err
    assert "schemas/marker.nmap:2: found 1 field. Give these, with tabs between" in err
    assert "schemas/marker.nmap:3: the field 'output column' is empty" in err
    assert "schemas/marker.dupmap:1: unknown type 'txt'. Did you mean 'text'?" in err


def test_unknown_tables_and_columns_get_the_nearest_name(project, tsv):
    tsv("schemas/marker.nmap", "p|platform_id|platfrom|name|platform_id|", "q|status|platform|nam|platform_id|")
    err = project.run("ingest", tsv("a.marker", "name|p|q", "m|GBS|GBS"), code=1).err
    assert "marker.nmap:1: .biotope/tables.duckdb has no table 'platfrom'. Did you mean 'platform'?" in err
    assert "marker.nmap:2: the table platform has no column 'nam'. Did you mean 'name'?" in err


def test_maps_as_a_spreadsheet_saves_them(project, duck, tsv):
    nmap = '"# file, table"\t\t\r\n\t\t\t\r\n"platform_name"\tPlatform_ID \tPLATFORM\tname\tplatform_id\t\t\t'
    project.write("schemas/marker.nmap", nmap.encode("utf-16"))
    project.run("ingest", tsv("a.marker", "name|platform_name", "m|GBS"))
    assert duck.sql("SELECT platform_id FROM marker") == [(2,)]


def test_the_table_can_be_named_and_a_mended_error_file_loads(project, duck, tsv):
    run = project.run("ingest", tsv("a.marker", "name|platform_name", "m|GSB"), "--json", code=1)
    project.write("mended.csv", project.read(run.json["files"][0]["error_file"]).replace("GSB", "GBS").encode())
    assert "--table" in project.run("ingest", "mended.csv", code=1).err
    project.run("ingest", "mended.csv", "--table", "marker")
    assert duck.sql("SELECT name, platform_id FROM marker") == [("m", 2)]


def test_a_folder_from_a_subfolder(project, duck, tsv, monkeypatch):
    tsv("données [1]/a b.marker", "name|platform_id", "m|1")
    monkeypatch.chdir(project.root / "données [1]")
    project.run("ingest", ".")
    assert duck.sql("SELECT name FROM marker") == [("m",)]


def test_missing_things_are_named(project, tsv):
    file = tsv("a.marker", "name|platform_id", "m|1")
    assert "b.marker: there is no such file" in project.run("ingest", "b.marker", code=2).err
    assert "maps: there is no such folder" in project.run("ingest", file, "--maps", "maps", code=1).err
    assert "x.duckdb: there is no such database" in project.run("ingest", file, "--database", "x.duckdb", code=1).err
    assert "cannot open the database" in project.run("ingest", file, "--database", file, code=1).err
    assert not (project.root / "x.duckdb").exists()


def test_a_local_spelling_is_read_only_where_it_is_certain(project, duck, tsv):
    duck.create(t="size DECIMAL(9,3), day DATE")
    tsv("schemas/t.dupmap")
    err = project.run("ingest", tsv("a.t", "size;day", "1,234;01/02/2024"), code=1).err
    assert "a.t:2: size '1,234' is not a number" in err
    assert "day '01/02/2024' is not a date" in err
    err = project.run("ingest", tsv("a.t", "size;day", "1.234;01/02/2024", "0,5;25/02/2024", r";\N")).err
    assert "in the column 'day', '01/02/2024' is read as 2024-02-01" in err
    assert duck.sql("SELECT CAST(size AS DOUBLE), CAST(day AS TEXT) FROM t") == [
        (1234, "2024-02-01"),
        (0.5, "2024-02-25"),
        (None, None),
    ]


def test_other_columns_tell_a_notation(project, duck, tsv):
    duck.create(t="dose DOUBLE, price DOUBLE, n INTEGER, born DATE, seen DATE")
    tsv("schemas/t.dupmap")
    err = project.run("ingest", tsv("a.t", "dose;price;n;born;seen", "0,5;1.250;7;25/01/2024;01/02/2024")).err
    assert "in the column 'price', '1.250' is read as 1250" in err
    assert duck.sql("SELECT dose, price, n, month(seen) FROM t") == [(0.5, 1250, 7, 2)]


def test_no_value_changes_in_silence(project, duck, tsv):
    duck.create(t="n INTEGER, x REAL, seen TIMESTAMP, counts INTEGER[]")
    tsv("schemas/t.dupmap")
    rows = "1.000|||", "|1e99||", "|||{1,2.5}", "1|-inf|2024-01-01 10:00:00+02|{1,NULL}"
    err = project.run("ingest", tsv("a.t", "n|x|seen|counts", *rows), "--skip-bad-rows").err
    assert "a.t:2: n '1.000' is not an integer" in err
    assert "a.t:3: x '1e99' is" in err
    assert "a.t:4: counts '{1,2.5}' is not a list" in err
    assert "a.t:5: seen '2024-01-01 10:00:00+02' is stored as 2024-01-01 10:00:00" in err
    assert duck.sql("SELECT n, x, counts FROM t") == [(1, float("-inf"), [1, None])]


def test_json_that_is_no_object_is_not_overwritten(project, duck, tsv):
    duck.sql("INSERT INTO marker (name, props) VALUES ('m', '[1]')")
    tsv("schemas/kvp.map", "marker_prop|key|value|marker|marker_id|props")
    assert (
        "marker.props of marker_id 1"
        in project.run("ingest", tsv("a.marker_prop", "marker_id|props", "1|a:b"), code=1).err
    )
    assert duck.sql("SELECT props FROM marker") == [("[1]",)]


def test_no_project_is_needed_when_everything_is_named(project, duck, tsv, tmp_path, monkeypatch):
    file = project.root / tsv("a.marker", "name|platform_id", "m|1")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    project.run("ingest", file, "--maps", project.root / "schemas", "--database", duck.location)
    assert duck.sql("SELECT name FROM marker") == [("m",)]


def test_a_fraction_is_no_other_spelling_of_an_integer(project, tsv):
    err = project.run("ingest", tsv("a.marker", "name|platform_id", "m|1.5", "n|1"), code=1).err
    assert "a.marker:2: platform_id '1.5' is not an integer" in err
    assert "is read as" not in err


def test_a_database_of_a_later_biotope_is_refused(project, duck, tsv):
    duck.sql("CREATE SCHEMA _biotope; CREATE TABLE _biotope.datasets AS SELECT 99 AS format_version")
    assert "format version 99," in project.run("ingest", tsv("a.marker", "name|platform_id", "m|1"), code=1).err


def test_a_difference_that_cannot_be_seen_is_named(project, tsv):
    file = tsv("a.marker", "name|platform_name", "a|GBS ", "b|GBS\u200b", "c|Ge\u0301neo")
    err = project.run("ingest", file, code=1).err
    assert "a.marker:2: platform_name 'GBS ' matches no row of platform (platform_name has a space at one end)" in err
    assert "an invisible character" in err
    assert "an accent that is stored apart" in err


def test_an_empty_dupmap_draws_a_warning_unless_it_has_a_comment(project, tsv):
    file = tsv("a.marker", "name", "m")
    tsv("schemas/marker.dupmap")
    assert "marker.dupmap: the file is empty" in project.run("ingest", file).err
    tsv("schemas/marker.dupmap", "# every row counts")
    assert project.run("ingest", file).err == ""


def test_a_missing_database_names_those_that_were_loaded(project, tsv):
    (project.root / "data").mkdir()
    (project.root / ".biotope/tables.duckdb").rename(project.root / "data/trial.duckdb")
    assert "--database, such as data/trial.duckdb" in project.run("ingest", tsv("a.marker", "name", "m"), code=1).err
