from xml.etree import ElementTree

from biotope.formats.xml import document


def test_the_shape_is_that_of_all_records(data):
    data.write(
        "t.xml",
        """<?xml version="1.0" encoding="ISO-8859-2"?>
        <!DOCTYPE set PUBLIC "-//X//DTD//EN" "absent.dtd">
        <set xmlns:p="urn:p"><made>today</made>
          <p:a id="007" xml:lang="pl"><title>Łódź</title><ID>x</ID><by>Ann</by><tag/></p:a>
          <a><title>The <i>eve</i> gene</title><by><last>Lee</last></by><tag>k</tag><tag>l</tag></a>
        </set>""".encode("iso-8859-2"),
    )
    said = data.add().err
    assert "are left out: made" in said
    assert "'@id' has the name of another field, and is called 'id_2'" in said
    assert data.rows() == [
        {"id_2": "007", "lang": "pl", "title": "Łódź", "ID": "x", "by": {"text": "Ann", "last": None}, "tag": None},
        {
            **dict.fromkeys(["id_2", "lang", "ID"]),
            "title": "The eve gene",
            "by": {"text": None, "last": "Lee"},
            "tag": ["k", "l"],
        },
    ]


def test_a_record_path_is_suggested_checked_and_kept(data):
    data.write("t.xml", '<db><list n="2"><d>1</d><d>2</d></list><other><d>3</d></other></db>')
    assert "--record list/d" in data.add().err
    assert "Did you mean 'list/d'?" in data.add("--record", "d", code=1).err
    for path, texts in {"list/d": "12", "/db/list/d": "12", "//d": "123"}.items():
        data.add("--record", path)
        assert data.rows() == [{"text": text} for text in texts]
    data.add("--rebake")
    assert len(data.rows()) == 3


def test_rows_of_several_kinds_are_told_apart(data):
    rows = data.added("t.xml", '<r><a n="1"/><b n="2"/><a n="3"/><b n="4"/></r>')
    assert [(row["element"], row["n"]) for row in rows] == [("a", "1"), ("b", "2"), ("a", "3"), ("b", "4")]


def test_records_span_batches(data, monkeypatch):
    monkeypatch.setattr(document, "_BATCH_BYTES", 1)
    records = "".join(f"<a><n>{n}</n><pad>{'é' * 200}</pad></a>\r\n" for n in range(1000))
    rows = data.added("t.xml", f"<r>{records}<a><n>x</n><n>y</n></a></r>")
    assert [row["n"] for row in rows] == [*([str(n)] for n in range(1000)), ["x", "y"]]


def test_a_fault_is_named_with_its_line(data, monkeypatch):
    monkeypatch.setattr(document, "MAX_RECORD_BYTES", 1 << 20)
    faults = {
        "a.xml": ("<r>\n<a>1</a>\n<a>", "3: not readable as XML: it ends before"),
        "b.xml": ("<r>\n<a></b></r>", "2: not readable as XML: mismatched tag"),
        "c.xml": ('<!DOCTYPE r [\n<!ENTITY e "urn:e">]><r><a>&e;</a></r>', "2: it declares the entity 'e'"),
        "d.xml": ('<!DOCTYPE r SYSTEM "r.dtd">\n<r><a n="&alpha;"/></r>', "2: it uses an entity"),
        "e.xml": ("<a>" * 300, "1: nested deeper than the limit of 256"),
        "f.xml": ("<a>" * 40 + "</a>" * 40, "1: a record is nested deeper than the limit of 32"),
        "g.xml": (f"<r>\n<all>{('<a>' + 'x' * 999 + '</a>') * 1200}</all></r>", "2: <all> is larger than the limit"),
        "h.xml": ('<?xml version="1.0" encoding="none"?><r/>', "1: not readable as XML: it declares the unknown"),
    }
    for name, (content, _) in faults.items():
        data.write(name, content)
    data.write("t.xml", "<r><a>1</a></r>")
    said = " ".join(data.add(code=1).err.split())
    assert [name for name, (_, message) in faults.items() if f"{name}:{message}" not in said] == []
    assert "--record all/a" in said
    assert data.rows() == [{"text": "1"}]


def test_a_uniprot_entry_is_read_as_elementtree_reads_it(data, shared):
    text = (shared / "corpus/formats/uniprot/7227_testing_sprot.xml").read_text()
    (row,) = data.added("t.xml", text)
    entry = ElementTree.fromstring(text.replace("xsi:", "")).find("entry")
    names = [name for gene in row["gene"] for name in gene["name"]]
    assert names == [name.attrib | {"text": name.text} for name in entry.findall("gene/name")]
    assert row["sequence"]["text"] == entry.findtext("sequence").strip()
    assert set(row) == {*entry.attrib, *(child.tag for child in entry)}


def test_items_give_a_table_for_each_class(data):
    gene = (
        '<item id="1" class="" implements="urn:model#Gene"><collection name="in"><reference ref_id="2"/></collection>'
    )
    data.write("t.xml", f'<items>{gene}</item><item id="2" class="Set"><collection name="of"/></item></items>')
    data.add("--format", "items")
    assert (data.rows("t_Gene"), data.rows("t_Set")) == ([{"id": "1", "in": ["2"]}], [{"id": "2", "of": None}])
    data.write("t.xml", f'<items>{gene}</item>\n<item id="3" class="Gene"><attribute name="in"/></item></items>')
    assert "t.xml:2: not readable as Items XML: the attribute 'in' of Gene" in data.add("--rebake", code=1).err


def test_a_union_has_the_shape_of_all_its_files(data):
    data.write("a.xml", "<r>\n<a><n>1</n><t>x</t></a>\n<a><n>2</n></a></r>")
    data.write("b.xml", '<r><a><n>3</n><n>4</n><t k="v">y</t></a><a><z>1</z></a></r>')
    data.add("--union")
    assert data.rows("d") == [
        {"n": ["1"], "t": {"text": "x", "k": None}, "z": None},
        {"n": ["2"], "t": None, "z": None},
        {"n": ["3", "4"], "t": {"text": "y", "k": "v"}, "z": None},
        {"n": None, "t": None, "z": "1"},
    ]
    assert [row["z"] for row in data.rows("d", ["z"])] == [None, None, None, "1"]


def test_a_union_of_items_has_the_classes_of_all_its_files(data):
    data.write("a.xml", '<items><item id="1" class="Gene"/></items>')
    data.write("b.xml", '<items><item id="2" class="Protein"/></items>')
    data.add("--union", "--format", "items")
    assert (data.rows("d_Gene"), data.rows("d_Protein")) == ([{"id": "1"}], [{"id": "2"}])
