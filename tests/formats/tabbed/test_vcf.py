import gzip

HEADER = """##fileformat=VCFv{}
##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth, Type=Flag">
##INFO=<ID=AF,Number=A,Type=Float,Description="">
##INFO=<ID=DB,Number=0,Type=Flag,Description="">
##INFO=<Type=String,ID=S,Number=1>
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tanna
"""


def calls(*infos, version="4.3"):
    return HEADER.format(version) + "".join(f"1\t0\t.\tA\tC,*\t1e3\tq;s\t{info}\tGT\t1\n" for info in infos)


def test_info_is_typed_by_the_header(data):
    table = data.added("t.vcf", calls("DP=3;AF=.,0.5;DB;S=a%3Bb,%253B%AB;NEW=x;SEEN", "AF=.;DP=.", "."))
    assert (table[0]["anna"], table[0]["ALT"]) == ("1", "C,*")
    full, missing, empty = data.rows("t_variants")
    assert list(full.values())[:-1] == ["1", 0, None, "A", ["C", "*"], 1000, ["q", "s"]]
    assert full["info"] == {"DP": 3, "AF": [None, 0.5], "DB": True, "S": "a;b,%3B%AB", "NEW": "x", "SEEN": True}
    assert missing["info"] == empty["info"] == dict.fromkeys(full["info"]) | {"DB": False, "SEEN": False}


def test_a_tag_that_breaks_its_header_stays_text(data):
    data.write("t.vcf", calls("DP=3;S=%3B", "DP=1.5;AF=0.5,x", version="4.2"))
    assert "t.vcf:8: 'DP' stays text" in data.add().text
    infos = [row["info"] for row in data.rows("t_variants")]
    assert [(info["DP"], info["AF"], info["S"]) for info in infos] == [("3", None, "%3B"), ("1.5", ["0.5", "x"], None)]


def test_a_manifest_of_release_1_keeps_its_plain_table(data):
    data.write("t.vcf", calls("DP=3"))
    data.add("--format", "delimited")
    manifest = data.manifest
    del manifest["distribution"][0]["biotope:format"]
    data.save(manifest)
    before = data.rows()
    data.add("--rebake")
    assert ([each["name"] for each in data.manifest["recordSet"]], data.rows()) == (["t"], before)


def test_clinvar(data, shared):
    packed = (shared / "corpus/formats/vcf/clinvar-test.vcf.gz").read_bytes()
    data.added("t.vcf.gz", packed)
    rows = data.rows("t_variants")
    lines = [line.split("\t") for line in gzip.decompress(packed).decode().splitlines() if line[0] != "#"]
    for row, cells in zip(rows, lines, strict=True):
        theirs = dict(pair.split("=", 1) for pair in cells[7].split(";"))
        assert {tag for tag, value in row["info"].items() if value is not None} <= theirs.keys()
        assert (row["pos"], row["info"]["ALLELEID"]) == (int(cells[1]), int(theirs["ALLELEID"]))
    diseases = [{x for each in row["info"]["CLNDISDB"] or () for x in (each or "").split("|")} for row in rows]
    mondo = [each for of_row in diseases for each in of_row if each.startswith("MONDO:")]
    assert (len(rows), len(mondo), len(set(mondo))) == (2000, 873, 5)


def test_the_mark_for_no_value_draws_no_warning(data):
    data.write("t.vcf", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n1\t5\t.\tA\tC\t.\t.\t.\n")
    assert "warning" not in data.add().err
