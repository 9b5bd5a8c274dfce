from itertools import product

import pytest

from biotope.authoring.defer import set_deferred
from biotope.core.project import Project
from biotope.core.yamlfile import read_yaml

FILE = "mappings/m.mapping.yaml"
HEAD = "# top\ncroissant: 'x.jsonld'   # stays\n"
TYPED = {
    "block": 'relations:\n  r:   # x\n    # on\n    record_set:  t\n    where: "a"  # tail\n\n  # next\n  s:\n',
    "wide indent": "relations:\n    s:\n    r:\n          record_set: t\n          source:\n              field: é\n",
    "no last break": "relations:\n  r:\n    record_set: t",
    "blank": "relations:\n  r:\n  s:\n",
    "blank with comment": "relations:\n  r:  # later\n# end",
    "blank last key": "relations:\n  r:\n    scan: row\n    where:   # none\n\n  s:\n",
    "null": "relations:\n  r: ~ # later\n  s: null\n",
    "empty flow": "relations:\n  r: { }\n",
    "flow": "relations:\n  r: { record_set: t, source: {field: a} }\n",
    "flow with comma": "relations:\n  r: {\n    record_set: t,  # c\n  }\n",
    "flow with blank": "relations: {s: , r: {where: }}\n",
    "blank in flow": "relations: {r: , s: {}}\n",
    "bare in flow": "relations: {s, r}\n",
    "json": '"relations": {"r": {"record_set":"t"}}\n',
    "list": "relations:\n  r:\n    key:\n    - a\n    - b\n  s:\n",
    "folded": "relations:\n  r:\n    scan: row\n    where: >\n      a > 1\n      # text\n\n  s:\n",
    "only folded": "relations:\n  r:\n    where: |\n      a > 1",
    "two-line text": "relations:\n  r:\n    where: a > 1\n      AND b\n",
    "false": "relations:\n  r:\n    deferred: false\n    scan: row\n",
    "false last": "relations:\n  r:\n    scan: row\n    deferred: false\n",
    "no": "relations:\n  r:\n    deferred:  No  # c\n",
    "blank deferred": "relations:\n  r:\n    deferred:\n    scan: row\n",
    "false in flow": "relations:\n  r: {scan: row, deferred: false}\n",
    "commented": "relations:\n  r:\n    scan: row\n    # deferred: true\n  s:\n    # deferred: true\n",
    "alias": "relations:\n  s: &base {scan: row}\n  r: *base\n",
    "merge": "relations:\n  s: &base\n    scan: row\n  r:\n    <<: *base\n",
    "unused anchor": "relations:\n  r: &base\n    scan: row\n",
    "entity of that name": "entities:\n  r:\n    scan: row\nrelations:\n  'r':\n    scan: row\n...\n",
}
SAVED = {
    "utf-8": lambda text: text.encode(),
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}


def content(project):
    data = read_yaml(project.root / FILE, FILE).data
    slot = dict(data["relations"].pop("r") or {})
    return slot.pop("deferred", None), slot, data


@pytest.mark.parametrize(("typed", "saved"), [*product(TYPED, ["utf-8", "crlf and bom"]), ("wide indent", "utf-16")])
def test_defer_changes_one_key_and_undefer_gives_back_the_bytes(project, typed, saved):
    original = SAVED[saved](HEAD + TYPED[typed])
    path = project.write(FILE, original)
    _, *rest = content(project)
    set_deferred(Project.find(), path, "r", True)
    assert content(project) == (True, *rest)
    assert saved != "crlf and bom" or b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    set_deferred(Project.find(), path, "r", False)
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    "slot",
    [
        "\n    scan: row\n    deferred: true\n",
        "\n    deferred: true\n    scan: row\n",
        "\n    deferred: true  # no data yet\n",
        "\n    deferred: True\n",
        " {deferred: true}\n",
        " {deferred: true, scan: row}\n",
        "\n    <<: {deferred: true}\n",
    ],
)
def test_a_relation_that_was_deferred_by_hand_comes_back_too(project, slot):
    original = f"{HEAD}relations:\n  r:{slot}".encode()
    path = project.write(FILE, original)
    project.run("map", "undefer-relation", "m", "r")
    assert not content(project)[0]
    assert ("no data yet" in project.read(FILE)) == ("no data yet" in slot)
    project.run("map", "defer-relation", "m", "r")
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    "slots",
    [
        "\n    - {record_set: t}  # one\n    - record_set: u\n      deferred: false\n    - scan: row\n",
        " [{record_set: t}, {}, *base]\n",
        "\n  - *base\n  - where: >\n      a > 1\n",
    ],
)
def test_each_slot_of_a_list_is_deferred(project, slots):
    original = f"{HEAD}relations:\n  s: &base {{scan: row}}\n  r:{slots}"
    project.write(FILE, original)
    project.run("map", "defer-relation", "m", "r")
    relations = read_yaml(project.root / FILE, FILE).data["relations"]
    assert {slot["deferred"] for slot in relations["r"]} == {True}
    assert "deferred" not in relations["s"]
    assert "already" in project.run("map", "defer-relation", "m", "r").out
    project.run("map", "undefer-relation", "m", "r")
    assert project.read(FILE) == original


def test_the_usual_edit_is_one_line_and_is_made_once(project):
    project.write(FILE, "relations:\n  r:\n    scan: row\n")
    assert "was not deferred" in project.run("map", "undefer-relation", FILE, "r").out
    project.run("map", "defer-relation", FILE, "r")
    assert "already" in project.run("map", "defer-relation", FILE, "r").out
    assert project.read(FILE) == "relations:\n  r:\n    scan: row\n    deferred: true\n"


def test_what_cannot_be_done_leaves_the_file(project):
    text = "relations:\n  treats: &base {scan: row}\n  s: *base\n"
    project.write(FILE, text)
    assert "Did you mean 'treats'" in project.run("map", "defer-relation", FILE, "treat", code=2).err
    assert "no mapping" in project.run("map", "defer-relation", "other.yaml", "treats", code=2).err
    assert f"{FILE}:2" in project.run("map", "defer-relation", FILE, "treats", code=1).err
    assert project.read(FILE) == text


def test_an_edit_is_refused_while_another_command_runs(project):
    project.write(FILE, "relations:\n  r:\n")
    with Project.find().lock():
        assert "another biotope command" in project.run("map", "defer-relation", FILE, "r", code=1).err
    assert project.read(FILE) == "relations:\n  r:\n"
