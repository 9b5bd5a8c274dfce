"""`view --html`, in a real Chromium."""

# ruff: noqa: F811

import json

from browser import chromium, open_page  # noqa: F401

from biotope.report import overview

HOSTILE = "</script><img src=x onerror=alert(1)><b>bold</b>&amp;<!--"


def drawn(project, open_page):
    project.run("view", "--html", "out/report.html")
    page = open_page(project.root / "out/report.html")
    page.wait_for_selector("body[data-drawn]")
    return page


def data_of(text):
    return json.loads(text.split('id="data">')[1].split("</script>")[0])


def test_the_example_page(example, open_page):
    page = drawn(example, open_page)
    assert page.locator(".tile b").all_inner_texts() == ["13", "7", "3", "0", "2", "1"]
    assert page.locator(".diagram .type text").all_text_contents() in (
        ["gene", "7 nodes", "disease", "6 nodes"],
        ["disease", "6 nodes", "gene", "7 nodes"],
    )
    assert "drug_treats_disease · deferred" in page.inner_text("#types")
    assert "clinic + genome + registry" in page.text_content("#sources .plot")
    assert page.locator("#degrees .plot .bars").count() == 2
    assert "Gene.name = registry, genome" in page.inner_text("#conflicts")

    page.fill("input", "NCBIGENE:7157")
    assert page.locator(".results button").count() == 1
    node = page.inner_text(".node")
    assert "cellular tumor antigen p53 from genome, data/genome/genes.csv row 1" in node
    assert "symbol = TP53 Gene.key_symbol" in node
    page.click(".node >> text=Li-Fraumeni syndrome")
    assert page.inner_text(".node code >> nth=0") == "clinic:D1"
    page.fill("input", "nothing like this")
    assert "No node of the sample matches" in page.inner_text(".node")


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
    assert page.title() == page.inner_text("h1") == HOSTILE
    assert page.locator("main :is(img, script, a[href=x], :not(.tile) > b, :not(.meter) > i), svg a").count() == 0
    assert "<a href='x'>a</a> + b" in page.text_content("#sources .plot")
    assert "1 orphan" in page.text_content(".diagram .tag.orphaned")
    assert "treats" in page.text_content(".diagram .tag.deferred")
    assert f"{HOSTILE.upper()} → {HOSTILE}" in page.inner_text("#orphans")
    assert "9007199254740993" in page.inner_text(".node")


def test_the_sample_gives_way_to_the_size_limit(linked, monkeypatch):
    genes = [{"id": f"g{n}", "name": "<é" * 400} for n in range(300)]
    project = linked(genes, ["t"], [(gene["id"], "t") for gene in genes])
    project.run("view", "--html", "whole.html")
    assert len(data_of(project.read("whole.html"))["sample"]) == 301
    most = (project.root / "whole.html").stat().st_size - 300_000
    monkeypatch.setattr(overview, "MOST_BYTES", most)
    project.run("view", "--html", "cut.html")
    sample = data_of(project.read("cut.html"))["sample"]
    assert most - 10_000 < (project.root / "cut.html").stat().st_size <= most
    assert (sample[0]["id"], sample[0]["edges"][0]["count"]) == ("t", 300)
