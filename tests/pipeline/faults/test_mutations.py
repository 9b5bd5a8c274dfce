"""A mapping or project.yaml, however damaged, gives a graph or a message with its place."""

import copy
import json
import os
import random
import re

import pytest

from biotope.core.yamlfile import read_yaml

ROWS = '{"id": "a", "n": 2, "tags": ["x", "y"], "at": {"town": "Cork"}, "links": [{"to": "a", "w": 0.5}]}\n'
MAPPING = """
source: lab
ids:
  own: {field: id, transform: as_curie, args: {prefix: x, separator: ":"}}
entities:
  thing:
    record_set: t
    where: n > 1 AND id LIKE 'a%'
    id: {use: own}
    properties:
      town: at.town
      tags: {field: tags, merge: collect}
      half: {expr: "list_transform(tags, lambda t: lpad(t, n, '0'))"}
      hash: {transform: hash_id, args: {fields: [id, n], length: 8}}
      self: {entity: thing, use: own}
relations:
  link:
    record_set: t
    scan: {explode: links}
    source: {entity: thing, use: own}
    target: {entity: thing, expr: "'x:' || $item.to"}
    key: [w]
    properties: {w: $item.w, kind: {value: plain}}
"""
VALUES = [
    *(None, True, 0, -1, 2**70, 1.5, "", " ", "\0", "é" * 300, [], {}, [None], [[1]], [1, "a"], {"": ""}, {"a": None}),
    *(
        "id",
        "n",
        "tags",
        "at",
        "links",
        "own",
        "thing",
        "link",
        "t",
        "$item",
        "$row",
        "a.b",
        ".",
        "*",
        "_row",
        "same_as",
    ),
    *({"use": "own"}, {"value": []}, {"value": 2**70}, {"expr": "NULL"}, {"expr": "[]"}, {"explode": "tags"}),
]
KEYS = "id source target label field expr value split entity merge key scan where nmap deferred namespace args".split()  # noqa: SIM905
SCRAPS = [*"[]{}:,-?&*!|>'\"%@#\t\n\\(). \0", "<<: ", "*a", "&a ", "---\n", "!!int ", "!!set ", "2024-13-45", "1e999"]
SEEDS = int(os.environ.get("BIOTOPE_TEST_SEEDS", "20"))


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutated(dice, text, data):
    if dice.random() < 0.3:
        at = dice.randrange(len(text))
        return text[:at] + dice.choice(SCRAPS) + text[at + dice.choice([0, 1, 5]) :]
    data = copy.deepcopy(data)
    parent, key = dice.choice(list(places(data)))
    value = parent.pop(key)
    if isinstance(parent, list):
        parent.append(dice.choice(VALUES))
    else:
        other = dice.choice(KEYS + [name for name in VALUES if isinstance(name, str)])
        parent.update(
            dice.choice(
                [{}, {other: value}, *[{key: dice.choice(VALUES)}, {key: value, other: dice.choice(VALUES)}] * 2]
            )
        )
    return json.dumps(data, indent=1)


def test_mutated_mappings(project):
    project.source("lab", {"t.jsonl": ROWS}, MAPPING)
    project.build()
    path = project.root / "mappings/lab.mapping.yaml"
    text, data, codes = path.read_text(), read_yaml(path, "").data, set()
    for seed in range(SEEDS):
        path.write_text(mutated(random.Random(seed), text, data))
        run = project.build("--threads", "1", code=None)
        errors = [line for line in run.err.splitlines() if line.startswith("error: ")]
        assert run.code == bool(errors), (seed, run.text)
        assert all(re.match(r"error: mappings/lab\.mapping\.yaml:", line) for line in errors), (seed, run.text)
        assert "in step" not in run.err, (seed, run.text)
        codes.add(run.code)
    assert codes == {0, 1}


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (r'"\ud800"', "half a character"),
        (r'"\UFFFFFFFF"', "not readable as YAML"),
        ("0x" + "f" * 5000, "Put it in quotes"),
        ("2024-13-45", "Put it in quotes"),
        ("!!bool perhaps", "Put it in quotes"),
        ("!!set x", "not valid YAML"),
        ("x\nnotes:\n\t- a", "a tab is used to indent"),
        ("x\nnotes:\xa0a\ndata_sources: []", "no-break space"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_odd_yaml_is_named(lab, value, message):
    lab.write(".biotope/project.yaml", f"name: test\npurpose: {value}\n".encode())
    error = lab.build(code=1).err
    assert error.startswith("error: .biotope/project.yaml") and message in error


def test_a_mapping_written_as_json_keeps_its_emoji(lab, remap):
    remap("name: name", f"name: {json.dumps({'value': '🧬'})}")
    lab.build()
    assert lab.nodes()["g0"][1] == {"name": "🧬"}
