"""`view --html`, in a real Chromium."""

# ruff: noqa: F811

import json

import pytest
from browser import chromium, open_page, settled  # noqa: F401
from serving import serving

from biotope.report import contents

pytestmark = pytest.mark.slow
HOSTILE = "</script><img src=x onerror=alert(1)><b>bold</b>&amp;<!--"


def drawn(project, open_page):
    project.run("view", "--html", "out/report.html")
    return settled(open_page(project.root / "out/report.html"))


def first_hit(page, text, title):
    page.get_by_role("combobox").first.fill(text)
    page.get_by_role("listbox").get_by_role("option").first.click()
    return settled(page, title).inner_text("main")


def test_the_example_page(example, open_page):
    page = drawn(example, open_page)
    assert page.locator(".tile b").all_inner_texts()[:5] == ["13", "7", "3", "2", "0"]
    assert {"gene\n7 nodes", "disease\n6 nodes"} <= set(page.locator(".box.type").all_inner_texts())
    assert "clinic + genome + registry" in page.inner_text("main")

    node = first_hit(page, "cellular tumor", "TP53")
    assert "Not kept: cellular tumor antigen p53\ngenome data/genome/genes.csv, row\xa01" in node
    assert "the same symbol (TP53) Gene.key_symbol" in node
    page.get_by_role("link", name="Li-Fraumeni syndrome").click()
    assert settled(page, "Li-Fraumeni syndrome").url.endswith("#/node?id=clinic:D1")
    page.go_back()
    page.reload()
    settled(page, "TP53").get_by_role("link", name="Data quality").click()
    assert "Gene.name = registry, genome" in settled(page, "Data quality").inner_text("main")


def test_data_stays_text_and_trouble_stands_out(project, open_page):
    project.write(".biotope/project.yaml", json.dumps({"name": HOSTILE, "purpose": HOSTILE}))
    rows = [
        {"id": HOSTILE, "name": name, "n": 9007199254740993, "to": to}
        for name, to in ((HOSTILE, HOSTILE), (HOSTILE + "2", HOSTILE.upper()))
    ]
    for source, label in (("a", "<a href='x'>a</a>"), ("b", "b")):
        project.source(
            source,
            {"t.jsonl": "".join(json.dumps(row) + "\n" for row in rows)},
            f"""
            source: "{label}"
            entities:
              gene: {{record_set: t, id: id, properties: {{name: name, n: n, "<i>p</i>": name}}}}
            relations:
              binds: {{record_set: t, source: {{entity: gene, field: id}}, target: {{entity: gene, field: to}}}}
              treats: {{deferred: true, source: {{entity: drug}}, target: {{entity: gene}}}}
            """,
        )
    project.build()
    page = drawn(project, open_page)
    markup = "main :is(img, script, a[href=x], :not(.tile) > b, :not(.meter, .histogram > div) > i)"
    assert page.title() == page.inner_text("h1") == HOSTILE
    assert "<a href='x'>a</a> + b" in page.inner_text("main")
    assert "1 orphan" in page.inner_text(".tag.orphaned")
    assert "treats" in page.inner_text(".tag.deferred")
    assert page.locator(markup).count() == 0
    page.locator(".tile", has_text="Orphans").click()
    assert f"{HOSTILE.upper()} would match {HOSTILE}" in settled(page, "Data quality").inner_text("main")
    assert "9007199254740993" in first_hit(page, "bold", HOSTILE)
    assert page.locator(markup).count() == 0


def test_the_page_says_what_it_leaves_out(linked, open_page, monkeypatch):
    genes = [{"id": f"g{n}", "name": f"Gène {n}"} for n in range(30)]
    project = linked(genes, ["t"], [(gene["id"], "t") for gene in genes])
    monkeypatch.setattr(contents, "MOST_EXPLAINED", 1)
    page = drawn(project, open_page)
    assert "for 1 of the 31 nodes" in page.inner_text("footer")
    assert "does not say which rows" in first_hit(page, "gene 17", "Gène 17")
    assert "30 edges to here" in first_hit(page, "t", "t")

    monkeypatch.setattr(contents, "MOST_NODES", 10)
    assert "It holds 10 of the 31 nodes" in project.run("view", "--html", "cut.html").out
    monkeypatch.setattr(contents, "MOST_EDGES", 3)
    assert "It lacks the edges of has" in project.run("view", "--html", "cut.html").out


def test_links_curation_lookups_and_symmetry_are_shown(project, open_page):
    files = {
        "terms.csv": "id,name,kind\nA:1,asthma,r\nA:2,eczema,s\nB:1,Asthma,r\n",
        "xrefs.csv": "a,b\nA:1,B:1\nA:1,B:2\nA:2,B:2\n",
        "pairs.csv": "a,b\nA:2,A:1\n",
    }
    mapping = """
        lookups:
          organ: {values: {r: lung, s: skin}}
        entities:
          disease: {record_set: terms, id: id, properties: {name: name, organ: {field: kind, lookup: organ}}}
        relations:
          occurs_with:
            record_set: pairs
            source: {entity: disease, field: a}
            target: {entity: disease, field: b}
            symmetric: true
        links:
          xref: {entity: disease, record_set: xrefs, a: a, b: b}
        """
    project.source("lab", files, mapping)
    project.write("schemas/identity.yaml", "disease: {prefixes: [A], unique: [A]}")
    project.write("schemas/curation.yaml", "- {node: 'A:1', set: {name: bronchial asthma}, reason: the clinic's word}")
    project.build()
    with serving(project.root / "build") as client:
        for page in (settled(open_page(client.url)), drawn(project, open_page)):
            assert "A curator's decisions" in page.inner_text("main")
            node = first_hit(page, "B:1", "bronchial asthma")
            for text in (
                "Set by a curator: the clinic's word",
                "A:1 is the same as B:1",
                "Refused links",
                "↔ occurs with",
            ):
                assert text in node
            assert "Looked up in organ for “r”" in node
            page.get_by_role("link", name="Data quality").click()
            settled(page, "Data quality").get_by_role("link", name="Refused links").click()
            page.get_by_text("A:2 is the same as B:2").wait_for()
            assert not {"undefined", "null", "{"} & set(page.inner_text("main").split())
            page.close()
