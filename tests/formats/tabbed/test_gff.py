import pytest


def features(*attributes):
    return "".join(f"c1\tlab\tgene\t1\t9\t.\t+\t.\t{each}\n" for each in attributes)


def filled(rows):
    return [{tag: value for tag, value in row["attributes"].items() if value is not None} for row in rows]


def test_gff3_attributes(data):
    text = features(
        "ID=a%3Bb+c;Name=x,y;Note=1%2C2,3;name=lower",
        " ID = g2; Alias=;tag=p,q;tag=r;a%20b=caf%C3%A9 ;",
        "ID=50% %E9%3D=;xID=other;tag=s",
        ".",
    )
    assert filled(data.added("t.gff3", text)) == [
        {"ID": "a;b+c", "Name": "x,y", "Note": ["1,2", "3"], "name_": "lower"},
        {"ID": " g2", "tag": ["p", "q", "r"], "a b": "café "},
        {"ID": "50% %E9==", "xID": "other", "tag": ["s"]},
        {},
    ]
    assert filled(data.read(limit=1).rows) == filled(data.rows())[:1]


@pytest.mark.parametrize("name", ["t.gtf", "t.gff"])
def test_gtf_attributes(data, name):
    text = features(
        'gene_id "a b";  level 2; tag "x,y"; tag "z";',
        r'gene_id "a; \"b\" 5%3B"; note ""; level 3 # a remark',
        'gene_id "c";level 1',
    )
    assert filled(data.added(name, text)) == [
        {"gene_id": "a b", "level": "2", "tag": ["x,y", "z"]},
        {"gene_id": 'a; "b" 5%3B', "level": "3"},
        {"gene_id": "c", "level": "1"},
    ]


def test_features_end_at_the_sequences(data):
    data.write("t.gff3", features("ID=a") + "##FASTA\n>c1\nACGT\n" + features("ID=b"))
    assert "t.gff3:5: the records end at line 2" in data.add().text
    assert filled(data.rows()) == [{"ID": "a"}]
    data.write("t.gff3", features("ID=a") + "##FASTA\n>c1\n" + "ACGT" * 100_000)
    assert filled(data.rows()) == [{"ID": "a"}]


def test_a_tag_that_begins_to_repeat_stops_only_a_build_that_uses_it(project):
    mapping = "entities:\n  gene: {record_set: t, id: attributes.ID, properties: {name: attributes.%s}}"
    project.source("d", {"t.gff3": features("ID=a;Name=x;tag=p")}, mapping % "Name")
    project.write("data/d/t.gff3", features("ID=a;Name=x", "ID=b;tag=p;tag=q"))
    project.build()
    project.write("mappings/d.mapping.yaml", project.read("mappings/d.mapping.yaml").replace(".Name", ".tag"))
    assert "line 2: tag repeats" in project.build(code=1).text
    project.run("add", "data/d", "--rebake")
    project.build()
    assert project.nodes()["b"] == ("gene", {"name": ["p", "q"]})


def test_members_that_a_person_renamed_or_typed(data):
    data.added("t.gff3", features("ID=a;size=07"))
    manifest = data.manifest
    identifier, size = manifest["recordSet"][0]["field"][-1]["subField"]
    identifier["name"], size["dataType"] = "feature", "sc:Float"
    data.write("t.gff3", features("ID=a;size=7.5"))
    data.save(manifest)
    assert filled(data.rows()) == [{"ID": "a", "feature": "a", "size": 7.5}]


@pytest.mark.parametrize(("name", "count"), [("FBgn0031208.gff", 27), ("gencode-v19.gtf", 21)])
def test_public_files_agree_with_gffutils(data, shared, name, count):
    gffutils = pytest.importorskip("gffutils")
    path = shared / "corpus/formats/gff" / name
    rows = data.added(f"t{path.suffix}", path.read_bytes())
    tidy = data.project.write(name, path.read_bytes().replace(b";  ", b"; "))  # gffutils misreads two spaces
    assert len(rows) == count
    for row, tags, theirs in zip(rows, filled(rows), gffutils.DataIterator(str(tidy)), strict=True):
        ours = row["seqid"], row["source"], row["type"], row["start"], row["end"], row["strand"]
        assert ours == (theirs.seqid, theirs.source, theirs.featuretype, theirs.start, theirs.end, theirs.strand)
        joined = {tag: value if isinstance(value, str) else ",".join(value) for tag, value in tags.items()}
        assert joined == {tag.strip(): ",".join(values) for tag, values in theirs.attributes.items() if values}
