import io
from datetime import date

import pytest


def filled(row):
    return {name: value for name, value in row.items() if value is not None}


def test_qualifiers_and_the_columns_of_version_1(data):
    line = "DB\tM1\tabx\t{}\tGO:1\tPMID:1||R:7\tIGI\ta:1,a:2|a:3\tF\t\t\tgene\ttaxon:1|taxon:2\t20250301\tDB\n"
    qualifiers = ["", "NOT", "NOT|enables", "contributes_to|not", "annotates"]
    rows = data.added("t.gaf", "!gaf-version: 1.0\n" + "".join(map(line.format, qualifiers)))
    relations = [(None, False), (None, True), ("enables", True), ("contributes_to", True), ("annotates", False)]
    assert [(row["relation"], row["negated"]) for row in rows] == relations
    expected = {"references": ["PMID:1", "R:7"], "with_from": ["a:1,a:2", "a:3"], "date": date(2025, 3, 1)}
    expected |= {"taxon": "taxon:1", "interacting_taxon": "taxon:2", "annotation_extensions": None}
    assert rows[0].items() >= expected.items()


def test_versions_of_gpad_and_gpi_give_the_same_rows(data):
    rest = "GO:1\tPMID:1\tECO:1\t\t\t{}\tMGI\t\ta=1|b=2\n"
    data.write("a1.gpa", "!gpa-version: 1.1\nMGI\tMGI:1\tNOT|RO:1\t" + rest.format("20250301"))
    data.write("a2.gpad", "!gpad-version: 2.0\nMGI:MGI:1\tNOT\tRO:1\t" + rest.format("2025-03-01"))
    product = "abx\ta gene\tp|q\tgene\ttaxon:1"
    data.write("i11.gpi", f"!gpi-version: 1.1\n!namespace: MGI\nMGI:1\t{product}\tP:1\tX:1\ta=1\n")
    data.write("i12.gpi", f"MGI\tMGI:1\t{product}\tP:1\tX:1\ta=1\n")
    data.write("i20.gpi", f"!gpi-version: 2.0\nMGI:MGI:1\t{product}\t\tP:1\t\tX:1\ta=1\n")
    data.add()
    (annotation,), (product,) = data.rows("a1"), data.rows("i11")
    assert data.rows("a2") == [annotation]
    assert [annotation[name] for name in ("db", "db_object_id", "relation", "negated")] == [
        "MGI",
        "MGI:1",
        "RO:1",
        True,
    ]
    assert [filled(*data.rows(name)) for name in ("i12", "i20")] == [product, product]
    assert (product["db"], product["parent_object_id"], product["db_xrefs"]) == ("MGI", "P:1", ["X:1"])


def test_public_files_agree_with_biopython(data, shared):
    goa = pytest.importorskip("Bio.UniProt.GOA")
    text = (shared / "corpus/formats/gaf/test-uniprot.gaf").read_text()
    data.write("products.gpi", (shared / "corpus/formats/gpi/uniprot_sars-cov-2_SNIPPET.gpi").read_bytes())
    rows = data.added("t.gaf", text)
    assert (len(rows), sum(row["negated"] for row in rows), len(data.rows("products"))) == (232, 1, 2)
    for row, theirs in zip(rows, goa.gafiterator(io.StringIO("!gaf-version: 2.1\n" + text)), strict=True):
        assert ["NOT"] * row["negated"] + [row["relation"]] == theirs["Qualifier"]
        ours = row["db_object_id"], row["go_id"], row["references"], row["with_from"] or [""], f"{row['date']:%Y%m%d}"
        assert ours == tuple(theirs[name] for name in ("DB_Object_ID", "GO_ID", "DB:Reference", "With", "Date"))
