import pytest


@pytest.fixture
def genes(project):
    files = {
        "genes.csv": """
            id,symbol,aliases
            HGNC:1,MYC,MRTL
            MGI:1,Myc,Niard
            HGNC:2,AR,KD|SBMA
            HGNC:3,AREG,AR|KD
            HGNC:4,"Odd, name",=A1
            """,
        "links.csv": "a,b,score\nHGNC:1,HGNC:2,0.5\n",
    }
    mapping = """
        entities:
          gene: {record_set: genes, id: id, properties: {symbol: symbol, aliases: {expr: "split(aliases, '|')"}}}
        relations:
          binds:
            {record_set: links, source: {entity: gene, field: a}, target: {entity: gene, field: b}, properties: [score]}
        """
    project.source("lab", files, mapping)
    project.build()
    return project


def resolved(project, content, *flags):
    project.write("list.txt", content)
    results = project.run("resolve", "list.txt", "--json", *flags).json["results"]
    return {each["input"]: each["id"] or each["status"] for each in results}


def test_the_strongest_match_decides_and_a_tie_picks_none(genes):
    assert resolved(genes, "MYC\nMyc\nmyc\nAR\nsbma\nKD\nhgnc:3\nARE\nOdd, name\nAR\n") == {
        "MYC": "HGNC:1",
        "Myc": "MGI:1",
        "myc": "ambiguous",
        "AR": "HGNC:2",
        "sbma": "HGNC:2",
        "KD": "ambiguous",
        "hgnc:3": "HGNC:3",
        "ARE": "unknown",
        "Odd, name": "HGNC:4",
    }
    genes.write("list.txt", "AR\nKD\n=A1\nnone\n")
    run = genes.run("resolve", "list.txt", "--out", "m.csv", "--nodes", "n.csv", "--neighbours", "e.csv")
    assert "2 resolved, 1 ambiguous, 1 unknown." in run.out
    assert genes.read("m.csv").splitlines()[1:] == [
        "AR,resolved,HGNC:2,gene,AR,symbol",
        "KD,ambiguous,HGNC:2,gene,AR,aliases",
        "KD,ambiguous,HGNC:3,gene,AREG,aliases",
        '\'=A1,resolved,HGNC:4,gene,"Odd, name",aliases',
        "none,unknown,,,,",
    ]
    assert genes.read("n.csv").splitlines()[:2] == ["id,label,symbol,aliases", 'HGNC:2,gene,AR,"[""KD"",""SBMA""]"']
    assert genes.read("e.csv").splitlines()[1:] == ["HGNC:2,AR,binds,in,HGNC:1,gene,MYC,0.5"]


def test_a_list_as_people_save_it(genes):
    both = {"MYC": "HGNC:1", "AR": "HGNC:2"}
    for content in ("MYC\r\n\r\n AR \r\n".encode("utf-16"), '"MYC",\n"AR",\n', "MYC, AR", "MYC AR", "MYC\tAR\n"):
        assert resolved(genes, content) == both
    assert resolved(genes, "") == {}
    assert resolved(genes, "My hits\nfold;Gene\n2,5;MYC\n3;AR\n", "--column", "gene") == both
    assert "--column" in genes.run("resolve", "list.txt", code=1).err
    assert "Did you mean 'Gene'?" in genes.run("resolve", "list.txt", "--column", "genes", code=2).err
    assert "Did you mean 'gene'?" in genes.run("resolve", "list.txt", "--label", "genes", code=2).err
