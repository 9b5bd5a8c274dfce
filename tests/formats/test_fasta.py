import hashlib
import io
import random

import pytest

from biotope.formats import fasta


def test_random_entries_agree_with_biopython_wherever_blocks_end(data, monkeypatch):
    parser = pytest.importorskip("Bio.SeqIO.FastaIO")
    monkeypatch.setattr(fasta, "_BLOCK", 23)
    chance, text = random.Random(1), ""
    for number in range(200):
        lines = ["".join(chance.choices("ACGTn-", k=chance.choice([1, 9, 22, 45, 80]))) for _ in range(number % 4 + 1)]
        text += chance.choice(["\n", "\r\n"]).join([f">s{number} a > b", *lines, ""])
    rows = data.added("t.fa", text)
    theirs = list(parser.SimpleFastaParser(io.StringIO(text)))
    assert [(f"{row['id']} {row['description']}", row["sequence"]) for row in rows] == theirs
    checksums = [(len(sequence), hashlib.md5(sequence.upper().encode()).hexdigest()) for _, sequence in theirs]
    assert [(row["length"], row["md5"]) for row in rows] == checksums
    data.write("t.fa", text + "AC?")
    assert f"t.fa:{len(text.splitlines()) + 1}: not FASTA" in data.add("--rebake", code=1).text


def test_a_long_sequence_keeps_its_length_and_checksum(data, monkeypatch):
    monkeypatch.setattr(fasta, "MAX_SEQUENCE", 5)
    long, short, empty = data.added("t.fa", ";a remark\n>long\nACGT\nac\n>short\nAC GT\n;another\n>empty\n")
    assert (long["length"], long["md5"], long["sequence"]) == (6, hashlib.md5(b"ACGTAC").hexdigest(), None)
    assert (short["sequence"], empty["length"]) == ("ACGT", 0)
    assert "t.fa:2: `sequence` is null in 1 record" in data.read().warnings
    warnings = data.read(fields=["id"]).warnings
    assert "`sequence`" not in warnings
    assert "t.fa:8: no residues follow 1 header" in warnings
