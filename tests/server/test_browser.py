"""A biologist's jobs in Chromium, on public data: with a mouse, on a phone, and by keyboard alone.

With BIOTOPE_SCREENSHOTS naming a folder, each screen is saved there, light and dark.
"""

# ruff: noqa: F811

import csv
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest
from browser import chromium, cut_off, open_page, settled  # noqa: F401
from public_data import copy_tree
from serving import serving
from synthea import cells_of, declared, read

pytestmark = pytest.mark.slow
CASE = Path(__file__).parents[1] / "end_to_end/cases/real/biomed_by_key"
WIDTHS = {"desktop": {"width": 1280, "height": 900}, "phone": {"width": 390, "height": 800}}
SAVED = """-- The diseases that a gene is associated with.
-- $symbol: such as TP53
SELECT d.id, d.name FROM gene g JOIN gene_associated_with_disease e ON e.source = g.id JOIN disease d ON d.id = e.target
WHERE g.symbol = $symbol ORDER BY d.name
"""
MOST_TABS = 45


def run(folder, *arguments):
    subprocess.run([sys.executable, "-m", "biotope", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def biomed(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("biomed")
    copy_tree(CASE, folder)
    for name in ("hpo", "biomed-links/hetionet", "biomed-links/opentargets"):
        copy_tree(shared / "corpus/real" / name, folder / "data" / Path(name).name)
        run(folder, "add", f"data/{Path(name).name}")
    (folder / "schemas/prefixes.yaml").write_text("- {prefix: OMIM, uri_prefix: 'https://omim.org/entry/'}\n")
    (folder / "queries").mkdir()
    (folder / "queries/diseases_of_a_gene.sql").write_text(SAVED)
    run(folder, "build")
    with serving(folder / "build") as client:
        yield folder, client.url


@pytest.fixture(scope="module")
def clinic(shared, tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("synthea"), shared / "corpus/clinical/synthea"
    (folder / "project.yaml").write_text("name: synthea\n")
    rows = {path.stem: read(path) for path in sorted(tables.glob("*.csv"))}
    fields = [declared(*field, cells) | {"coding_name": ""} for field, cells in cells_of(rows).items()]
    with (folder / "dictionary.csv").open("w", newline="") as file:
        csv.writer(file).writerows([fields[0], *(field.values() for field in fields)])
    flags = ["--dictionary", "dictionary.csv", "--allow-reserved-names", "--scaffold", "--dashboard"]
    run(folder, "load", tables, "--name", "synthea", *flags)
    run(folder, "build")
    with serving(folder / "build") as client:
        yield folder, client.url, rows


class Reader:
    """Uses a page with the pointer, or else with nothing but the keyboard."""

    def __init__(self, open_page, address, way):
        self.page = settled(open_page(address, viewport=WIDTHS.get(way, WIDTHS["desktop"])))
        self.page.set_default_timeout(20_000)
        self.way, self.keyboard = way, self.page.keyboard

    def reach(self, control):
        if self.way != "keyboard":
            return control.click()
        has_focus = control.element_handle().evaluate
        is_ahead = has_focus("(it) => it.compareDocumentPosition(document.activeElement) & 2")
        for _ in range(MOST_TABS):
            if has_focus("(it) => it === document.activeElement"):
                return None
            self.keyboard.press("Tab" if is_ahead else "Shift+Tab")
        return pytest.fail(f"{control} is more than {MOST_TABS} Tabs away")

    def press(self, role, name, then=None):
        self.reach(self.page.get_by_role(role, name=name, exact=isinstance(name, str)).first)
        if self.way == "keyboard":
            self.keyboard.press("Enter")
        settled(self.page, then)
        assert self.way != "keyboard" or self.page.evaluate("() => document.activeElement !== document.body")

    def enter(self, label, text):
        self.reach(self.page.get_by_label(label).first)
        self.keyboard.press("Control+a")
        self.keyboard.type(text[:2])
        self.keyboard.insert_text(text[2:])

    def pick(self, label, text):
        """Type, and take the first suggestion."""
        self.enter(label, text)
        option = self.page.get_by_role("listbox").get_by_role("option").first
        option.wait_for()
        self.look("suggestions")
        if self.way != "keyboard":
            return option.click()
        self.keyboard.press("ArrowDown")
        return self.keyboard.press("Enter")

    def find(self, text, title):
        self.pick("Search names", text)
        settled(self.page, title)

    def download(self, name):
        with self.page.expect_download() as started:
            self.press("button", name)
        return read(started.value.path())

    def sees(self, *texts):
        for text in texts:
            self.page.locator("main").get_by_text(text).first.wait_for()

    def look(self, screen):
        """Nothing is cut off at the side."""
        assert cut_off(self.page) == [], screen
        if (folder := os.environ.get("BIOTOPE_SCREENSHOTS")) and self.way != "keyboard":
            for scheme in ("dark", "light"):
                self.page.emulate_media(color_scheme=scheme)
                clip = {"x": 0, "y": 0, "width": WIDTHS[self.way]["width"], "height": 2400}
                self.page.screenshot(path=Path(folder, f"{screen}-{self.way}-{scheme}.png"), full_page=True, clip=clip)


@pytest.mark.parametrize("way", ["desktop", "phone", "keyboard"])
def test_a_biologists_jobs(biomed, open_page, way):
    reader = Reader(open_page, biomed[1], way)
    page = reader.page
    reader.sees("54,522")
    reader.look("overview")

    reader.enter("Search names", "myc")
    reader.keyboard.press("Enter")
    assert settled(page, "Results for “myc”").locator(".hit a").first.inner_text() == "MYC"
    reader.look("search")
    reader.find("KIAA1024L", "MINAR2")  # by the symbol that lost
    reader.sees("Not kept: KIAA1024L", "data/hetionet/nodes.tsv.gz, row 165", "the same entrez")
    reader.look("gene")

    reader.find("OMIM:151623", "Li-Fraumeni syndrome")
    assert page.locator(".title a").first.get_attribute("href") == "https://omim.org/entry/151623"
    reader.press("button", "Next")
    reader.sees("11–13 of 13")
    reader.press("button", "Show the neighbours of TP53")
    page.locator(".picture").get_by_text("Adrenocortical carcinoma, pediatric").wait_for()
    reader.look("disease")
    reader.press("link", "TP53", then="TP53")
    page.go_back()
    settled(page, "Li-Fraumeni syndrome").reload()
    reader.sees("11–13 of 13", "Adrenocortical carcinoma, pediatric")
    reader.press("link", "Evidence", then="TP53 → Li-Fraumeni syndrome")
    reader.sees("genes_to_phenotype.txt.gz")
    reader.look("edge")

    reader.press("link", "Paths", then="Find a path")
    reader.pick("From:", "TP53")
    reader.pick("To:", "CFTR")
    reader.press("button", "Find a path")
    reader.sees("4 steps")
    reader.look("path")

    reader.press("link", "Lists", then="Look up a list")
    reader.enter("Names or ids", "tp53\nGene::1080\nLi-Fraumeni syndrome\nKIAA1024L\nNOSUCH1")
    reader.press("button", "Look up")
    assert page.locator(".tile b").all_inner_texts() == ["3", "1", "1"]
    reader.look("list")
    reader.reach(page.get_by_label("Li-Fraumeni syndrome is OMIM:151623"))
    reader.keyboard.press("Space")
    nodes = reader.download("The nodes")
    assert [row["symbol"] or row["name"] for row in nodes] == ["TP53", "CFTR", "Li-Fraumeni syndrome", "MINAR2"]

    reader.press("link", "Queries", then="Ask in SQL")
    reader.enter("SQL", "SELECT symbl FROM gene")
    reader.press("button", "Run")
    reader.sees('"symbl" not found')
    reader.look("bad-query")
    reader.press("link", "diseases of a gene", then="diseases of a gene")
    reader.enter("symbol", "MINAR2")
    reader.press("button", "Run")
    assert [row["id"] for row in reader.download("Download CSV")] == ["OMIM:620238"]
    reader.look("saved-query")

    reader.press("link", "Data quality", then="Data quality")
    reader.sees("1–25 of 295")
    reader.look("conflicts")
    reader.enter("Filter", "kiaa1024l")
    reader.sees("1–1 of 1")

    page.goto(f"{biomed[1]}#/node?id=BRCA1")
    reader.sees("Did you mean")
    reader.look("unknown")
    reader.press("link", "JSON API", then="JSON API")
    reader.look("api")


def test_the_one_file_report_finds_every_node(biomed, open_page):
    run(biomed[0], "view", "--html", "report.html")
    reader = Reader(open_page, biomed[0] / "report.html", "desktop")
    for text, title in (("myc", "MYC"), ("KIAA1024L", "MINAR2"), ("Gene::7157", "TP53")):
        reader.find(text, title)
    reader.sees("27 edges from here", "DISEASES")
    reader.look("report")
    reader.press("link", "Data quality", then="Data quality")
    reader.sees("1–25 of 295")


@pytest.mark.parametrize("way", ["desktop", "phone", "keyboard"])
def test_a_patients_record(clinic, open_page, way):
    _, url, rows = clinic
    condition = rows["conditions"][0]
    patient = next(row for row in rows["patients"] if row["Id"] == condition["PATIENT"])
    name = f"{patient['FIRST']} {patient['LAST']}"
    reader = Reader(open_page, url, way)
    reader.look("synthea-overview")
    reader.find(name, name)
    reader.sees(patient["BIRTHDATE"], "← conditions patient")
    reader.look("synthea-patient")
    reader.find(condition["DESCRIPTION"], condition["DESCRIPTION"])
    reader.press("link", "Evidence")
    reader.sees("conditions.csv")

    reader.press("link", "Paths", then="Find a path")
    reader.pick("From:", name)
    reader.pick("To:", "conditions:1")
    reader.press("button", "Find a path")
    reader.sees("1 step")
    reader.press("link", "Lists", then="Look up a list")
    reader.enter("Names or ids", patient["Id"])
    reader.press("button", "Look up")
    assert "conditions:1" in [row["neighbour"] for row in reader.download("Their neighbours")]
    reader.press("link", "Queries", then="Ask in SQL")
    reader.enter("SQL", "SELECT id FROM patients")
    reader.press("button", "Run")
    reader.sees(f"{len(rows['patients'])} rows")


def test_no_box_of_a_large_diagram_meets_another_or_a_line_in_any_font(clinic, open_page):
    page = Reader(open_page, clinic[1], "desktop").page
    crossings = """() => {
        const boxes = [...document.querySelectorAll(".box")]
            .map((box) => ["left", "top", "width", "height"].map((key) => parseFloat(box.style[key])));
        const points = [...document.querySelectorAll(".sheet path")].flatMap((path) =>
            Array.from({ length: 100 }, (_, n) => path.getPointAtLength((path.getTotalLength() * n) / 100)));
        return points.filter(({ x, y }) =>
            boxes.some(([l, t, w, h]) => x > l + 2 && x < l + w - 2 && y > t + 2 && y < t + h - 2)).length;
    }"""
    assert page.locator(".box").count() == len(clinic[2])
    assert page.evaluate(crossings) == 0
    for font in ("serif", "monospace", "sans-serif"):
        page.evaluate("(font) => document.body.style.fontFamily = font", font)
        texts = page.locator(".box span").evaluate_all("(all) => all.map((it) => it.getBoundingClientRect().toJSON())")
        for a, b in combinations(texts, 2):
            assert (
                min(a["right"], b["right"]) <= max(a["left"], b["left"])
                or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"]) + 1
            )


@pytest.mark.parametrize("way", WIDTHS)
def test_the_dashboard(clinic, open_page, way):
    reader = Reader(open_page, clinic[0] / "dashboards/synthea.html", way)
    reader.look("dashboard")
    most = max(float(row["HEALTHCARE_EXPENSES"]) for row in clinic[2]["patients"])
    reader.enter("Search fields", "patients.HEALTHCARE_EXPENSES")
    reader.sees("1–1 of 1", f"{most:,}")
    reader.enter("Search fields", "patients.")
    reader.sees("GENDER")
    reader.look("dashboard-patients")
