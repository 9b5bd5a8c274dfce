import pytest


def line(width, **cells):
    return "\t".join(({"c1": "db:A", "c2": "db:B"} | cells).get(f"c{n}", "-") for n in range(1, width + 1)) + "\n"


def test_quotes_hold_every_reserved_character(data):
    text = line(15, c1='chebi:"CHEBI:15"(a drug)|db:A2', c2="-", c3="db:A3", c8="Wu et al. (1999)", c15='a:"x|y"|b:2')
    text += line(15, c5='lab:"x|y\tz"("a \\"nice\\" (one)")|lab:HLA (class I)(gene name)|plain', c10="taxid:-2")
    first, second = data.added("t.mitab", text)
    assert (first["id_a"], first["id_b"], first["alt_ids_a"]) == ("chebi:CHEBI:15", None, ["db:A2", "db:A3"])
    assert (first["first_authors"], first["confidences"]) == (["Wu et al. (1999)"], ["a:x|y", "b:2"])
    assert (first["negated"], first["alt_ids_b"], second["taxa_a"][0]["value"]) == (False, None, "-2")
    assert [(alias["id"], alias["text"]) for alias in second["aliases_a"]] == [
        ("lab:x|y\tz", 'a "nice" (one)'),
        ("lab:HLA (class I)", "gene name"),
        ("plain", None),
    ]


@pytest.mark.parametrize(("width", "last"), [(36, "negated"), (46, "causal_statements"), (38, "title38")])
def test_versions_and_added_columns(data, width, last):
    header = "\t".join(f"title{n}" for n in range(1, width + 1)) + "\n"
    rows = data.added("t.mitab", header + line(width, c36="TRUE") + line(width))
    assert ([row["negated"] for row in rows], list(rows[0])[-1]) == ([True, False], last)


def test_public_files(data, shared):
    for path in (shared / "corpus/formats/mitab").iterdir():
        data.write(path.name, path.read_bytes())
    data.add("--format", "mitab")
    intact, innate = data.rows("10075675"), data.rows("mitab27_line_header")
    assert (len(intact), len(innate), innate[0]["stoichiometry_b"]) == (3, 2, 5)
    method = {
        "id": "psi-mi:MI:0007",
        "database": "psi-mi",
        "value": "MI:0007",
        "text": "anti tag coimmunoprecipitation",
    }
    assert innate[0]["detection_methods"] == [method]
