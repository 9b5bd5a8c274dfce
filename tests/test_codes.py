"""Every error and warning has a code, and docs/codes.md lists them all, so that a changed code shows in review."""

import os
import re
from collections import defaultdict
from pathlib import Path

import pytest
from finding_sites import GAP, sites

ROOT = Path(__file__).parent.parent
HEAD = f"""\
# Codes

Generated from the source by `make docs`. Every error and warning has a code, which stays the same between releases,
while its message may change. `--json` gives each finding's `code` and `facts`: see [Scripting](scripting.md).

`{GAP}` stands for a part of a message that varies. A finding has the facts that apply to it, and may have more.
The code `other` marks a warning that release 1.0 stored, or an error to which a plug-in gave no code.

| Code | Severity | Facts | Messages |
|---|---|---|---|
"""


@pytest.fixture(scope="module")
def package_sites():
    return list(sites(ROOT / "biotope"))


def test_every_finding_has_a_literal_code_in_snake_case(package_sites):
    assert [site.where for site in package_sites if not site.codes] == []
    codes = {code for site in package_sites for code in site.codes}
    assert [code for code in codes if code == "other" or not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", code)] == []


def test_a_finding_without_a_literal_code_is_noticed(tmp_path):
    source = """
class Refusal(BiotopeError): ...
def check(findings, name, kind):
    message = f"no {name}."
    findings.warn(message, code="absent", name=name)
    findings.warn(message)
    findings.error(message, code=kind)
    raise Refusal(message)
    raise Refusal(findings)
"""
    (tmp_path / "module.py").write_text(source)
    coded, *uncoded = sites(tmp_path)
    assert (coded.codes, coded.severity, coded.message, coded.facts) == (("absent",), "warning", "no ….", ("name",))
    assert [site.where.rpartition(":")[2] for site in uncoded] == ["6", "7", "8"]


def cell(message):
    """A message as the text of a Markdown table's cell."""
    text = re.sub(f"{GAP}+", GAP, " ".join(message.split()))
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"([\\*<\[])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts).replace("|", r"\|")


def test_the_reference_of_codes_is_generated_from_the_source(package_sites):
    by_code = defaultdict(list)
    for site in package_sites:
        for code in site.codes:
            by_code[code].append(site)
    text = HEAD
    for code, own in sorted(by_code.items()):
        severities = sorted({word for site in own for word in site.severity.split(" or ")})
        facts = sorted({f"`{name}`" for site in own for name in site.facts})
        messages = sorted({cell(site.message) for site in own if re.search(r"\w", site.message)}) or [GAP]
        text += f"| `{code}` | {' or '.join(severities)} | {', '.join(facts)} | {'<br>'.join(messages)} |\n"
    reference = ROOT / "docs" / "codes.md"
    if os.environ.get("BIOTOPE_WRITE_DOCS"):
        reference.write_text(text)
    assert reference.read_text() == text, "run `make docs`"
