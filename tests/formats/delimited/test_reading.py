"""Delimited files as people save them."""

import bz2
import datetime
import gzip
import lzma

import pytest

CLEAN = "id,name,dose\na,Ménière,1.5\nb,Behçet’s,0.25\n"
ROWS = [{"id": "a", "name": "Ménière", "dose": 1.5}, {"id": "b", "name": "Behçet’s", "dose": 0.25}]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "semicolons": (EUROPEAN, "separated by semicolons; decimal commas"),
    "tabs": (CLEAN.replace(",", "\t"), "separated by tabs"),
    "bars": (CLEAN.replace(",", "|"), "separated by bars"),
    "sep line": ("sep=;\n" + EUROPEAN, "1 line above the header"),
    "spaces": (CLEAN.replace(",", ", "), "a space after each separator"),
    "spaces, but not before quotes": (CLEAN.replace(",", ", ").replace(" 1.5", '"1.5"'), "a space after each"),
    "bom": (CLEAN.encode("utf-8-sig"), ""),
    "utf-16": (CLEAN.encode("utf-16"), "utf-16"),
    "utf-16 without a mark": (CLEAN.encode("utf-16-le"), "utf-16"),
    "windows-1252": (CLEAN.encode("cp1252"), "windows-1252"),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "mixed line ends": (CLEAN.replace("5\n", "5\r\n", 1), ""),
    "no last line end": (CLEAN.strip(), ""),
    "title": ("Doses, 2026\n\n" + CLEAN, "2 lines above the header"),
    "padded title": ("Doses,,\n,,\n" + CLEAN, "2 lines above the header"),
    "comments": ("# v3\n# by hand, twice\n" + CLEAN.replace("\nb", "\n# then\nb") + "# end\n", "skipped a comment"),
    "hashed header": ("## v3\n#" + CLEAN, ""),
    "empty rows": (CLEAN.replace("\n", "\n,,\n\n \n"), ""),
    "trailing separators": (CLEAN.replace("\n", ",\n"), ""),
    "repeated header": (CLEAN.replace("\nb", "\nid,name,dose\nb"), "t.csv:3: skipped a repeat of the header"),
    "joined files": (CLEAN.replace("\nb", "\n\ufeffID,Name,Dose\nb"), "skipped a repeat of the header"),
    "quoted": ('"id","name","dose"\n"a","Ménière","1.5"\n"b","Behçet’s","0.25"\n', ""),
    "gzip": (gzip.compress(CLEAN.encode("utf-8-sig")), ""),
    "bz2": (bz2.compress(CLEAN.encode("cp1252")), ""),
    "xz": (lzma.compress(CLEAN.encode()), ""),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_gives_the_same_rows_however_it_was_saved(data, way):
    content, said = SAVED[way]
    data.write("t.csv", content)
    assert said in data.add().text
    assert data.rows() == ROWS
    assert data.rows(fields=["id"]) == [{"id": "a"}, {"id": "b"}]

    types = {"id": "sc:Text", "name": "sc:Text", "dose": "sc:Float"}
    data.describe([data.file("t.csv")], t=[data.field(name, "t.csv", kind) for name, kind in types.items()])
    assert data.rows() == ROWS, "without a stored dialect"


def test_the_dialect_is_stored_in_csvw_terms(data):
    data.added("t.csv", ("Doses\n" + EUROPEAN).encode("cp1252"), "--null-value", "NA")
    stored = data.manifest["distribution"][0]["csvw:dialect"]
    wanted = {"encoding": "windows-1252", "delimiter": ";", "decimalChar": ",", "skipRows": 1, "null": ["NA"]}
    assert {term: stored[f"csvw:{term}"] for term in wanted} == wanted


def test_an_accent_far_into_the_file_settles_its_encoding(data):
    rows = data.added("t.csv", ("id,name\n" + "a,plain\n" * 10_000 + "z,Ménière\n").encode("cp1252"))
    assert rows[-1] == {"id": "z", "name": "Ménière"}


def test_another_encoding_is_named(data):
    assert data.added("t.csv", "id,city\na,東京\n".encode("shift_jis"), "--encoding", "shift_jis")[0]["city"] == "東京"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-20", ""], [1, -20, None]),
        (["02139", "10001"], ["02139", "10001"]),
        (["9007199254740993", "3"], [9007199254740993, 3]),
        (["9007199254740993", "0.5"], ["9007199254740993", "0.5"]),
        (["9" * 25, "1"], ["9" * 25, "1"]),
        (["0E8", "2310009E13"], ["0E8", "2310009E13"]),
        (["1e-5", "2.5E+3", "3"], [1e-5, 2500.0, 3.0]),
        (["0.30000000000000004", "1e-400"], ["0.30000000000000004", "1e-400"]),
        (["0.30000000000000004", "1.0E-8"], [0.30000000000000004, 1e-8]),
        (["+49301234", "+1555"], ["+49301234", "+1555"]),
        (["NA", "3"], ["NA", "3"]),
        (["TRUE", "false"], [True, False]),
        (['"1,234.5"', "12"], [1234.5, 12.0]),
        (['"1,234"', '"5,678"'], ["1,234", "5,678"]),
        (["2024-02-29"], [datetime.date(2024, 2, 29)]),
        (["2024-02-29", "2023-02-29"], ["2024-02-29", "2023-02-29"]),
        (["13/02/2024", "01/02/2024"], [datetime.date(2024, 2, 13), datetime.date(2024, 2, 1)]),
        (["2/13/2024", "1/2/2024"], [datetime.date(2024, 2, 13), datetime.date(2024, 1, 2)]),
        (["01.02.2024"], [datetime.date(2024, 2, 1)]),
        (["3 Feb 2024"], [datetime.date(2024, 2, 3)]),
        (["01-02-03"], ["01-02-03"]),
        (["2020-01-03T03:04:05+02:00"], [datetime.datetime(2020, 1, 3, 1, 4, 5)]),
    ],
)
def test_a_type_is_declared_only_if_every_value_fits(data, cells, values):
    data.write("t.csv", "id,v\n" + "".join(f"r{n},{cell}\n" for n, cell in enumerate(cells)))
    data.add()
    read = data.read()
    assert [repr(row["v"]) for row in read.rows] == list(map(repr, values))
    assert not read.warnings


def test_another_column_shows_what_a_comma_means(data):
    data.write("t.csv", 'id,n,x\na,"1,234",0.5\n')
    data.add()
    assert data.rows(fields=["n"]) == [{"n": 1234}]


@pytest.mark.parametrize(
    "top", ["Doses,by hand\n\nid,v", "Doses, 2026\nid,v", "#source,HPO\nid,v", "# id,v", ",Doses\nid,v"]
)
def test_a_title_as_wide_as_the_table(data, top):
    assert data.added("t.csv", f"{top}\na,x\nb,y\n") == [{"id": "a", "v": "x"}, {"id": "b", "v": "y"}]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("id;dose, mg\na;1,5\nb;2,5\n", {"id": "a", "dose, mg": 1.5}),
        ("#id,v\n#b,two\na,one\n", {"id": "#b", "v": "two"}),
        (",v\nx,\ny,Bo\n", {"column_1": "x", "v": None}),
    ],
)
def test_headers_that_could_be_taken_for_something_else(data, content, first):
    assert data.added("t.csv", content)[0] == first


def test_a_text_file_of_one_column_is_a_table_when_told(data):
    assert data.added("t.txt", "id\na\n", "--separator", "tab") == [{"id": "a"}]


def test_each_column_of_a_wide_table_has_its_own_type(data):
    cells = ["007" if n % 70 == 69 else str(n) for n in range(220)]
    (row,) = data.added("t.csv", ",".join(f"g{n}" for n in range(220)) + "\n" + ",".join(cells))
    assert list(row.values()) == [cell if cell == "007" else int(cell) for cell in cells]


def test_null_values(data):
    data.write("t.csv", "id,n\na,1\nb,NA\nc,3\n")
    assert "t.csv:3: 'n' stays text: 'NA' is no number. If it stands for no value, pass --null-value" in data.add().err
    data.add("--null-value", "NA")
    assert [row["n"] for row in data.rows()] == [1, None, 3]


def test_day_and_month_are_never_guessed(data):
    data.write("t.csv", "id,seen\na,01/02/2024\n")
    data.write("u.csv", "id\na\n")
    said = data.add(code=1).err
    assert "data/d/t.csv:2" in said and "--date-order" in said
    assert data.rows("u") == [{"id": "a"}]
    data.add("--date-order", "mdy")
    assert data.rows()[0]["seen"] == datetime.date(2024, 1, 2)
    data.add("--date-order", "text")
    assert data.rows()[0]["seen"] == "01/02/2024"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,v\na,1\nb,2,3\nc,4\n", "t.csv:3: the row has 3 cells"),
        ("id,v\na,1,2\nb,2\nc,4\n", "t.csv:2: the row has 3 cells"),
        ('id,v,w\na,"two\nlines",1\nb,2\n', "t.csv:4: the row has 2 cells"),
        ("id,v\n" + "a,1\n" * 500 + "b\n", "t.csv:502: the row has 1 cell"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot be unpacked"),
    ],
    ids=["long", "long first", "short", "late", "cut off"],
)
def test_a_broken_file_is_named_and_the_others_are_described(data, content, said):
    data.write("t.csv", content)
    data.write("u.csv", "id\na\n")
    assert said in data.add(code=1).err
    assert data.rows("u") == [{"id": "a"}]
    data.write("t.csv", CLEAN)
    data.add()
    assert data.rows() == ROWS


@pytest.mark.parametrize(
    ("name", "content", "values"),
    [
        ("t.tsv", 'id\tv\na\t"5 inch\nb\tplain\nc\t6 inch"\n', ['"5 inch', "plain", '6 inch"']),
        ("t.tsv", 'id\tv\na\t"x, ""y"""\nb\t"two\nlines"\n', ['x, "y"', "two\nlines"]),
        ("t.tsv", 'id\tv\na\t"mild" palsy\nb\t"x"\n', ['"mild" palsy', '"x"']),
        ("t.tsv", 'id\tu\tv\na\t"5 inch\t6 inch"\n', ['6 inch"']),
        ("t.csv", 'id,v\na,"big" "small"\nb,  "x"\n', ['"big" "small"', "x"]),
        ("t.csv", 'id,v\na,5" disk\nb,"mild" palsy\nc,"open\nd,z\n', ['5" disk', '"mild" palsy', '"open', "z"]),
        ("t.csv", "id,v\na,\"dir\\\"\nb,'5 prime'\n#c,#3\n", ["dir\\", "'5 prime'", "#3"]),
        ("t.csv", "v\na|b\nc;d\n", ["a|b", "c;d"]),
        ("t.csv", "id,v\na,x;y;z\nb,p;q;r\n", ["x;y;z", "p;q;r"]),
        ("t.csv", "id,v\n", []),
    ],
)
def test_quotes_and_separators_in_values(data, name, content, values):
    assert [row["v"] for row in data.added(name, content)] == values


def test_repeated_and_missing_names_are_reported(data):
    data.write("t.csv", "k,v,V,\na,1,2,3\nb,4,5,6\n")
    said = data.add().err
    assert "column 3 repeats the name 'V'" in said and "column 4 has no name" in said
    assert data.rows()[0] == {"k": "a", "v": 1, "V_2": 2, "column_4": 3}


def test_a_manifest_may_tell_columns_apart_by_case(data):
    data.write("t.csv", "N,n\nbig,small\n")
    data.describe([data.file("t.csv")], t=[data.field("N", "t.csv"), data.field("n", "t.csv")])
    assert data.rows() == [{"N": "big", "n": "small"}]


def test_a_file_without_a_header(data):
    data.write("t.csv", "1,x\n2,y\n")
    assert "--no-header" in data.add(code=1).err
    data.add("--no-header")
    assert data.rows() == [{"column_1": 1, "column_2": "x"}, {"column_1": 2, "column_2": "y"}]


def test_a_clean_file_is_parsed_once(data, project):
    mapping = "entities:\n  x: {record_set: t, id: id, properties: {dose: dose}}\n  y: {record_set: t, id: name}\n"
    project.source("d", {"t.csv": CLEAN}, mapping)
    plan = project.build("--show-sql").text
    assert plan.count("read_csv(") == 1
    assert "data/d/t.csv" in plan
