"""The cells of a workbook, as the programs that write one spell them."""

import datetime
import io
import zipfile

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from biotope.core.errors import BiotopeError, Findings
from biotope.formats.file import DataFile
from biotope.formats.sheets import opened_workbook

OOXML = "http://schemas.openxmlformats.org"
MAIN, LINKS = f"{OOXML}/spreadsheetml/2006/main", f"{OOXML}/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def by_hand(rows, strings="", above="", links=LINKS):
    """A workbook whose one sheet has these `<row>` elements."""
    parts = {
        "[Content_Types].xml": f'<Types><Override PartName="/xl/workbook.xml" ContentType="{TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/strings.xml" ContentType="{TYPE}.sharedStrings+xml"/></Types>',
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{links}">'
        '<sheets><sheet name="t" sheetId="1" r:id="a"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": "<Relationships>"
        f'<Relationship Id="a" Type="{links}/worksheet" Target="t.xml"/></Relationships>',
        "xl/strings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
        "xl/t.xml": f'{above}<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData>{rows}</sheetData></worksheet>',
    }
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return saved.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "t.xlsx").write_bytes(content)
        faults = Findings()
        with opened_workbook(DataFile(path, path.name)) as book:
            rows = list(book.rows(book.sheets[0], faults))
        faults.stop_on_errors()
        return rows

    return read


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_number_formats_decide_only_dates_and_leading_zeros(read, epoch):
    cases = [
        (123, "000000", "000123"),
        (1.5, "000000", "1.5"),
        (0.25, "0%", "0.25"),
        (3, '#,##0 "days"', "3"),
        (datetime.date(2024, 2, 29), "mm-dd-yy", "2024-02-29"),
        (datetime.date(2024, 2, 29), "yyyy-mm-dd hh:mm", "2024-02-29 00:00:00"),
        (datetime.datetime(2024, 2, 29, 3, 4, 5), "d-mmm", "2024-02-29 03:04:05"),
        (datetime.time(23, 59), "h:mm", "23:59:00"),
        (datetime.timedelta(days=2, seconds=5), "[h]:mm:ss", "2 days, 0:00:05"),
        (10**10, "yyyy-mm-dd", "#VALUE!"),
    ]
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.epoch = epoch
    for column, (value, number_format, _) in enumerate(cases, 1):
        book.active.cell(1, column, value).number_format = number_format
    book.save(saved)
    assert read(saved.getvalue()) == [[text for *_, text in cases]]


def test_each_kind_of_cell(read):
    rich = '<r><t xml:space="preserve"> a </t></r><r><rPr><b/></rPr><t>b_x000D_</t></r><rPh><t>hint</t></rPh>'
    cells = {
        "<c><v>12345678901234567890</v></c>": "12345678901234567890",
        "<c><v>0.10000000000000001</v></c>": "0.1",
        "<c><v>1E-3</v></c>": "0.001",
        '<c t="b"><v>0</v></c>': "FALSE",
        '<c t="e"><f>NA()</f><v>#N/A</v></c>': "#N/A",
        '<c t="str"><f>""</f><v></v></c>': "",
        '<c t="str"><f>A1</f><v>x_x0009_</v></c>': "x\t",
        '<c t="d"><v>2024-02-29T00:00:00</v></c>': "2024-02-29",
        '<c t="s"><v>1</v></c>': " a b\r",
        f'<c t="inlineStr"><is>{rich}</is></c>': " a b\r",
    }
    assert read(by_hand(f"<row>{''.join(cells)}</row>", f"<si><t/></si><si>{rich}</si>")) == [[*cells.values()]]


def test_cells_keep_their_places(read):
    rows = (
        '<row r="2"><c r="C2"><v>3</v></c><c><v>4</v></c><c r="A2"><v>1</v></c><c r="Z2" s="0"/></row>'
        '<row><c/><c><v>2</v></c></row><row r="5"/>'
    )
    assert read(by_hand(rows)) == [[], ["1", "", "3", "4"], ["", "2"], [], []]


def test_no_row_or_string_is_cut_where_a_chunk_ends(read):
    rows = "".join(f'<row><c t="s"><v>{n}</v></c><c><v>{n}</v></c></row>' for n in range(5000))
    strings = "".join(f"<si><t>é{n}</t></si>" for n in range(5000))
    assert read(by_hand(rows, strings)) == [[f"é{n}", str(n)] for n in range(5000)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (by_hand('<row r="3"/><row r="2"/>'), "row 2 of the sheet 't' is out of order"),
        (by_hand('<row/><row><c/><c cm="1"><f>1+1</f></c></row>'), "the formula in B2 has no stored result"),
        (by_hand("", above='<!DOCTYPE worksheet [<!ENTITY a "b">]>'), "EntitiesForbidden"),
        (by_hand("<row>"), "not a readable xlsx workbook: mismatched tag"),
        (by_hand("", links="http://purl.oclc.org/ooxml/officeDocument/relationships"), "Strict Open XML"),
    ],
    ids=["order", "formula", "entity", "malformed", "strict"],
)
def test_what_would_lose_cells_is_refused(read, content, message):
    with pytest.raises(BiotopeError, match=message):
        read(content)
