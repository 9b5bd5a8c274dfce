"""Delimited files in the shapes in which publishers ship them. The values are made up."""

import pytest

from biotope.formats.delimited.tidy import Tidier

ROWS = "g1\t1.5\tup\ng2\t2.5\tdown\ng3\t3.5\tup\n"
TABLE = [
    {"gene": "g1", "fold": 1.5, "way": "up"},
    {"gene": "g2", "fold": 2.5, "way": "down"},
    {"gene": "g3", "fold": 3.5, "way": "up"},
]
HEADER = "gene\tfold\tway\n"
CSV = (HEADER + ROWS).replace("\t", ",")

SHAPES = {
    "! lines around a matrix": f'!title\t"Moss"\n\n!source\t"dry"\t"wet"\n!begin\n{HEADER}{ROWS}!end\n',
    "% lines": f"% made by a script\n% v2\n{HEADER}{ROWS}",
    "the header among comments": f"# Fields:\n# {HEADER}#\n{ROWS}",
    "a header after ##": f"## A list\n\n##{HEADER}{ROWS}## End\n",
    "a rule under the header": f"#{HEADER}#----\t----\t---\n{ROWS}",
    "types under the header": f"{HEADER}#types\tnumeric\tcategorical\n{ROWS}",
    "comments that describe columns": f"#Gene id\tFold\tWay\n#STRING\tNUMBER\tSTRING\n#1\t1\t1\n{HEADER}{ROWS}",
    "a wide footer": f"{HEADER}{ROWS}# began\tat nine\tand ended\n",
    "a wider footer": f"{CSV}# one, two, three, four\n",
    "footnotes": f'{CSV},,\n"Source: our survey, 2026",,\nCounts are of adults only.,,\n',
    "short footnotes": f"{CSV}\n* below the limit\n",
    "a count of rows": f"{HEADER}{ROWS}(3 rows)\n",
    "single spaces": (HEADER + ROWS).replace("\t", " "),
    "aligned spaces": "  gene  fold   way\n    g1   1.5    up \n    g2   2.5  down\n    g3   3.5    up\n",
    "spaces around bars": (HEADER + ROWS).replace("\t", " | "),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_table_is_found_without_flags(data, shape):
    assert data.added("t.txt", SHAPES[shape]) == TABLE
    assert data.read(limit=100).rows == TABLE


@pytest.mark.parametrize(
    "content",
    [
        '"fold" "way"\n"g1" 1.5 "up"\n"g2" 2.5 "down"\n"g3" 3.5 "up"\n',
        '"fold","way"\n"g1",1.5,"up"\n"g2",2.5,"down"\n"g3",3.5,"up"\n',
        f"fold\tway\n{ROWS}",
    ],
)
def test_row_names_as_r_writes_them(data, content):
    assert [list(row.values()) for row in data.added("t.txt", content)] == [list(row.values()) for row in TABLE]
    assert list(data.rows()[0]) == ["column_1", "fold", "way"]


def test_row_names_beside_one_column(data):
    rows = [{"column_1": "ash", "way": "up"}, {"column_1": "elm", "way": "down"}]
    assert data.added("t.txt", '"way"\n"ash"\t"up"\n"elm"\t"down"\n') == rows
    data.write("t.txt", "way\nash\tup\nelm\tdown\n")
    assert "--skip-rows 1 --columns name,way" in data.add("--force").err
    assert "2 rows" in data.add("--force", "--skip-rows", "1", "--columns", "name,way").out


@pytest.mark.parametrize(
    "content",
    [
        "ABX1\tCDY2\nEFZ\tGHW12\n",
        "ash\tnear\telm\noak\tnear\tyew\n",
        "http://x.example/a\tash\nhttp://x.example/b\telm\n",
        "P31946\tName\tABX\nP31946\tGene\t7529\nQ04917\tGene\t55\n",
    ],
)
def test_a_header_that_blends_in_with_the_rows_is_pointed_out(data, content):
    data.write("t.tsv", content)
    assert "t.tsv:1: the header looks like data" in data.add().err


def test_a_header_that_lacks_its_last_name_is_not_shifted(data):
    data.write("t.tsv", "gene\tfold\ng1\t1.5\t3\ng2\t2.5\t4\n")
    assert "--header and --columns" in data.add(code=1).err
    assert data.added("t.tsv", "gene\tfold\n1\tg1\t1.5\n2\tg2\t2.5\n")[0] == {"column_1": 1, "gene": "g1", "fold": 1.5}


def test_unquoted_decimal_commas_are_no_row_names(data):
    data.write("t.csv", "site,depth\na,1,5\nb,2,5\n")
    assert "--header and --columns" in data.add(code=1).err


@pytest.mark.parametrize(
    "content",
    [
        "CID100000085\tC0000729\tAbdominal cramps\nCID100000085\tC0000737\tabdominal pain\n",
        "A0A023\tR-DME-373753\tNephrin family\tIEA\nQ9Y6K9\tR-HSA-1169091\tSignalling\tTAS\n",
        "hsa:10327\tpath:hsa00010\nhsa:124\tpath:hsa00010\n",
        "C0000005|ENG|P||L0000005|\nC0000039|FRE|S|x|L0000039|\n",
        "!gaf-version: 2.2\nMGI\tMGI:1918911\tAbx1\t\tGO:0003674\nMGI\tMGI:1914086\tCdy\tNOT\tGO:0005575\n",
        "#Format: tax_id GeneID (tab is the separator)\n9606\t1\tA1BG\n9606\t2\tA2M\n",
        "chr1\t100\t200\nchr1\t300\t450\nchr2\t20\t80\n",
        "9606.P001 9606.P002 173\n9606.P001 9606.P003 900\n",
    ],
)
def test_a_first_row_of_data_is_refused_until_a_flag_settles_it(data, content):
    data.write("t.txt", content)
    rows = sum(line[0] not in "#!" for line in content.splitlines())
    assert "pass --no-header" in data.add(code=1).err
    assert f"{rows} rows" in data.add("--no-header").out
    assert f"{rows - 1} row" in data.add("--header").out


@pytest.mark.parametrize(
    "content",
    [
        "protein1,protein2\nP12345,Q12345\nP54321,Q54321\n",
        "p1,p2\ng1,g2\ng3,g4\n",
        "land,2019,2020\nperu,1200,1300\nchile,1400,1500\n",
        ",0,1\n0,5,6\n1,7,8\n",
        "probe,GSM1001,GSM1002\n100_at,1.5,2.5\n101_at,2.5,3.5\n",
        "id,S001,S002\nS001,S003,S004\nS002,S004,S005\n",
        "site,2020-01-01,2020-02-01\nnorth,5,6\nsouth,7,8\n",
        "CD4,CD8\n1.5,2.5\n2.5,3.5\n",
    ],
)
def test_names_with_digits_are_still_a_header(data, content):
    data.write("t.csv", content)
    said = data.add()
    assert "2 rows" in said.out and "looks like data" not in said.err


def test_a_manifest_keeps_its_header_through_rebaking(data):
    data.write("t.tsv", "A001\tB001\nA002\tB002\n")
    data.add("--header")
    manifest = data.manifest
    del manifest["distribution"][0]["csvw:dialect"]["csvw:header"]  # as release 1.0 wrote it
    data.save(manifest)
    assert "looks like data" in data.add("--rebake").err
    assert data.rows() == [{"A001": "A002", "B001": "B002"}]


@pytest.mark.parametrize("flags", [["--skip-rows", "2"], ["--comment", "!"], []])
@pytest.mark.parametrize("lines", [1, 3])
def test_a_longer_or_shorter_preamble_changes_nothing(data, flags, lines):
    rows = data.added("t.tsv", f"!v1\n!made in May\n{ROWS}", "--no-header", *flags)
    data.write("t.tsv", "!v2\n" * lines + ROWS)
    assert data.rows() == rows and len(rows) == 3


def test_names_from_a_flag(data):
    assert data.added("t.csv", CSV, "--header", "--columns", "a,b,c")[0] == {"a": "g1", "b": 1.5, "c": "up"}
    assert "also pass --header" in data.add("--columns", "a,b,c").err
    assert data.added("t.csv", "a|1|\nb|2|\n", "--columns", "x,n") == [{"x": "a", "n": 1}, {"x": "b", "n": 2}]
    assert "--columns names 3" in data.add("--columns", "x,n,o", "--separator", ";", code=1).err
    data.add("--columns", "x,X", code=2)


def test_nulls_are_counted_by_column(data):
    data.write("t.csv", "id,parent,n\na,0,0\nb,0,7\n")
    assert "'0' read as null: 2 in 'parent', 1 in 'n'" in data.add("--null-value", "0").out
    assert "'0' read as null: 2 in 'parent'\n" in data.add("--force", "--null-in", "Parent=0").out
    assert data.rows()[0] == {"id": "a", "parent": None, "n": 0}
    assert "Did you mean 'parent'" in data.add("--null-in", "parnet=0", code=1).err


@pytest.mark.parametrize(
    ("odd", "said"),
    [("# a remark", "skipped a comment"), ("gene,fold,way", "repeat of the header"), ("# one, two, three, four", "")],
)
def test_an_odd_line_is_skipped_by_the_engine(data, monkeypatch, odd, said):
    if said:
        monkeypatch.delattr(Tidier, "copy")
    data.write("t.csv", CSV + "g4,0.5,up\n" * 300 + f"{odd}\n" + "g5,0.5,\n" * 300)
    warned = data.add().err
    assert "t.csv:305: skipped" in warned and said in warned
    assert len(rows := data.rows()) == 603 and rows[-1]["way"] is None


def test_backslash_quotes_far_into_a_file(data):
    rows = data.added("t.csv", '"id","v"\n' + '"a","x"\n' * 300 + '"b","5\\" of C:\\dir, \\\\"\n')
    assert rows[-1] == {"id": "b", "v": '5" of C:\\dir, \\'}


@pytest.mark.parametrize(
    ("name", "cells", "said", "unsaid"),
    [
        ("n", ["1", "2", "Never smoker"], "'Never smoker' is no number", "--null-value"),
        ("n", ["1", "2", "118|110"], "`split` it at '|'", "--null-value"),
        ("v", ["x", "\\N", "y"], "--null-value '\\N'", "stays text"),
        ("strand", ["+", "-", "+"], "3 rows", "--null-value"),
        ("v", ["ABX1", "2-Sep", "CDY"], "t.tsv:3: 'v' has 1 date among names", "--null-value"),
        ("v", ["ABX1", "02/09/2024", "CDY"], "1 date among names", "stays text"),
        ("v", ["ABX1", "01. Mrz", "CDY"], "1 date among names", "stays text"),
        ("died", ["NA", "02/09/2024", "NA"], "--null-value NA", "among names"),
        ("ec", ["1.1.1.1", "2.7.11.1", "7.6.2.-", "3.1.4.11"], "4 rows", "warning"),
        ("n", ["1.5", "1.2.3", "2"], "'1.2.3' is no plain number", "among names"),
        ("icd9", ["250.1", "250.20", "8.5"], "looks like a code", "--null-value"),
        ("dose", ["1.5", "1.50", "2"], "are read as one number", "stays text"),
        ("dose", ["1.5", "1.20", "2"], "so one such as 1.10 is 1.1", "warning"),
        ("dose", ["1.25", "1.0", "2"], "3 rows", "1.10"),
        ("x", ["1956", "7157,672"], "t.tsv:3: 'x': '7157,672' is read with a decimal comma", "stays text"),
        ("x", ["0,125", "7157,672"], "decimal commas", "warning"),
        ("x", ["7157,672", "1956", "25,5290"], "a list of ids", "decimal commas"),
        ("pmids", ["12,15", "7", "3,4"], "a list of ids", "decimal commas"),
        ("dose", ["1,5", "7", "3,25"], "decimal commas", "warning"),
    ],
)
def test_advice_fits_the_cause(data, name, cells, said, unsaid):
    data.write("t.tsv", f"id\t{name}\n" + "".join(f"r{n}\t{cell}\n" for n, cell in enumerate(cells)))
    text = data.add().text
    assert said in text and unsaid not in text


def test_a_guessed_encoding_shows_a_word(data):
    data.write("t.csv", "id,name\na,Sjögren\n".encode() + b"b,5 \xb5g\n")
    assert "t.csv:2: the text is not all UTF-8, and is read as Windows-1252, which gives 'SjÃ¶gren'" in data.add().err
    assert not data.add("--encoding", "windows-1252").err
