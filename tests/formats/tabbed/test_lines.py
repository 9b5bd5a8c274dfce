"""What holds for every line format: the ways in which a file is saved, its faults, and the lines that are reported."""

import csv
import gzip
import io
import os
import random

import pytest

from biotope.core.errors import BiotopeError

GAF = "DB\tM1\tabx\tNOT|enables\tGO:1\tPMID:1\tIDA\t\tF\tcafé au lait\t\tgene\ttaxon:1\t20250301\tDB\t\t\n"
GFF = "c1\tlab\tgene\t1\t9\t0.5\t+\t0\t"
VCF = "##INFO=<ID=DP,Number=A,Type=Integer>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
FILES = {
    "gff3": f"##gff-version 3\n{GFF}ID=a%3B;Parent=b,c\n{GFF}ID=b\n",
    "gtf": f'{GFF}gene_id "a;b"; tag "x"; tag "y";\n',
    "gaf": f"!gaf-version: 2.2\n{GAF}{GAF}",
    "gpad": "!gpad-version: 2.0\nDB:1\tNOT\tRO:1\tGO:1\tPMID:1\tECO:1\t\t\t2025-03-01\tDB\t\t\n",
    "gpi": "!gpi-version: 1.2\nDB\t1\tabx\t\tp|q\tgene\ttaxon:1\n",
    "mitab": 'a:1\tb:"2|3"(x)' + '\tc:"d"(e)' * 13 + "\n",
    "vcf": f"{VCF}1\t5\tv\tA\tC,T\t3\tPASS\tDP=1,2;DB\n",
    "gmt": "WET\tna\ta\tb\nDRY\t\tc\n",
    "fasta": ">a first\nAC-GT\nac\n>b\nTT*\n",
}
SAVED = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "packed, with empty rows": lambda text: gzip.compress(text.replace("\n", "\n\n\t \r").encode()),
    "padded": lambda text: text.replace("\n", " \t\n").rstrip("\n").encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_alike_however_it_is_saved(data, way):
    for suffix, text in FILES.items():
        data.write(f"{suffix}.{suffix}", text)
        data.write(f"saved_{suffix}.{suffix}", SAVED[way](text))
    data.add()
    for name in (f"{suffix}_variants" if suffix == "vcf" else suffix for suffix in FILES):
        assert data.rows(f"saved_{name}") == data.rows(name) != []


def test_each_fault_has_its_line_and_cause(data):
    faults = {
        "a.gff3": (f"#\n\n{GFF}ID=a\nc1\tlab", "4: not GFF3: the line has 2 columns between tabs, not 9"),
        "b.gff3": (f"{GFF}ID=a;Par", "1: not GFF3: the last column is 'ID=a;Par'"),
        "c.gff3": (GFF.replace("9", "9.5") + ".", "1: not GFF3: end is '9.5', which is no whole number"),
        "d.gtf": (f'{GFF}gene_id "a', "1: not GTF: the last column"),
        "e.gaf": (GAF + GAF.replace("20250301", "20251301"), "2: not GAF: date is '20251301'"),
        "f.gaf": (GAF.replace("\n", "\tx\n"), "1: not GAF: the line has 18 columns between tabs, not 15 to 17"),
        "g.gaf": ("!gaf-version: 3.0\n", " version 3.0 of GAF is not read"),
        "h.mitab": (FILES["mitab"] + FILES["mitab"][:30], "2: not PSI-MITAB 2.5: the line has"),
        "i.vcf": ("1\t5\tv\tA\tC\t3\tPASS\t.\n", "1: not VCF: no line above the records has #CHROM"),
        "j.gmt": ("WET\tna\ta\nDRY a b\n", "2: not GMT"),
        "k.fa": (">a\nAC\n\nA1\n", "4: not FASTA: '1' is no residue"),
        "l.fa": ("\nACGT\n", "2: not FASTA: the first sequence has no header"),
        "m.gaf": (gzip.compress(GAF.encode() * 9)[:-20], " cannot be unpacked"),
    }
    for name, (content, _) in faults.items():
        data.write(name, content)
    data.write("t.gmt", FILES["gmt"])
    said = " ".join(data.add(code=1).text.split())
    assert [name for name, (_, message) in faults.items() if f"{name}:{message}" not in said] == [], said
    assert len(data.rows()) == 2


def test_a_file_that_is_cut_after_it_was_added(data):
    data.added("t.gaf", FILES["gaf"])
    data.write("t.gaf", FILES["gaf"][:-30])
    with pytest.raises(BiotopeError, match=r"t\.gaf:3: not GAF 2\.2"):
        data.rows(fields=["db"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("BIOTOPE_FUZZ_SEEDS", "1"))))
def test_damaged_files_give_rows_or_a_clear_error(data, seed):
    chance, marks = random.Random(seed), [*"\t\n\r\0 \"'\\;=,|:%()#!>.-é9", "%E9", "%00", "NOT", "##FASTA", "\udcff"]
    for suffix, text in FILES.items():
        for number in range(3):
            damaged = text
            for _ in range(chance.randint(1, 3)):
                at = chance.randrange(len(damaged) + 1)
                damaged = damaged[:at] + chance.choice(marks) + damaged[at + chance.choice([0, 0, 1, 1, 5, 999]) :]
            data.write(f"{suffix}{number}.{suffix}", damaged.encode(errors="surrogateescape"))
    said = data.add(code=None).text
    assert "in step" not in said
    assert "Traceback" not in said
    for record_set in data.manifest["recordSet"]:
        assert data.read(record_set["name"], limit=1).rows == data.rows(record_set["name"])[:1]


def test_hallmark_gene_sets(data, shared):
    text = (shared / "corpus/formats/gmt/h.all.v7.0.symbols.gmt").read_text()
    rows = data.added("t.gmt", text)
    assert [[row["name"], row["description"], *row["members"]] for row in rows] == [
        line.split("\t") for line in text.splitlines()
    ]
    members = [member for row in rows for member in row["members"]]
    assert (len(rows), len(set(members)), len(members)) == (50, 4384, 7322)


def test_dates_among_the_members_of_a_set(data):
    data.write("t.gmt", "WET\tna\tABX1\nDRY\tna\t2-Sep\tCDY\t1-Mar\n")
    assert "t.gmt:2: 'members' has 2 dates among names, such as '2-Sep'" in data.add().err


def test_a_title_is_no_gene_set(data):
    data.write("t.gmt", "Sets of 2025\t\t\t\n" + FILES["gmt"])
    assert "t.gmt:1: 1 set without members, such as 'Sets of 2025'" in data.add().err


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("name", ["gff3", "gtf", "gaf", "mitab", "vcf", "gmt"])
def test_the_quotes_of_a_spreadsheet_are_no_part_of_a_cell(data, name, quoting):
    text = io.StringIO()
    rows = (line.split("\t") for line in FILES[name].splitlines())
    csv.writer(text, delimiter="\t", quoting=quoting).writerows(rows)
    data.write(f"plain.{name}", FILES[name])
    data.write(f"saved.{name}", text.getvalue())
    data.add()
    table = "_variants" * (name == "vcf")
    assert data.rows(f"saved{table}") == data.rows(f"plain{table}")


def test_a_title_is_no_feature(data):
    data.write("t.gff3", "Genes of 2025" + "\t" * 8 + "\n" + FILES["gff3"])
    assert "t.gff3:1: not GFF3: type is empty" in data.add(code=1).err


def test_quotes_that_no_spreadsheet_would_add_are_text(data):
    assert data.added("t.gmt", 'WET\t"damp"\t"a\n')[0] == {"name": "WET", "description": '"damp"', "members": ['"a']}
