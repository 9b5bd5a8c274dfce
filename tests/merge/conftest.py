import csv
import io
import json

import pytest

REFERENCES = {"organism": "organism", "parent": "gene"}


class Mine:
    """Writes small sources. Each table is CSV with spaces for line ends, and is named after its entity or relation."""

    def __init__(self, project):
        self.project = project

    def source(self, name, *, slots=None, top=None, **tables):
        """A table that begins with `source,target` relates genes. `slots` and `top` add to the mapping."""
        entities, relations = {}, {}
        for label, table in tables.items():
            self.project.write(f"data/{name}/{label}.csv", "\n".join(table.split(" ")) + "\n")
            columns = table.split(" ")[0].split(",")
            properties = {
                column: {"field": column, "entity": REFERENCES[column]} if column in REFERENCES else column
                for column in columns
                if column not in ("id", "source", "target")
            }
            more = (slots or {}).get(label, {})
            slot = {"record_set": label, **more, "properties": properties | more.get("properties", {})}
            if columns[0] == "source":
                relations[label] = {end: {"entity": "gene", "field": end} for end in ("source", "target")} | slot
            else:
                entities[label] = {"id": "id", **slot}
        self.project.run("add", f"data/{name}")
        mapping = {"croissant": f".biotope/datasets/data/{name}.jsonld", "entities": entities, "relations": relations}
        self.project.write(f"mappings/{name}.mapping.yaml", json.dumps(mapping | (top or {})))

    def keys(self, **texts):
        for name, text in texts.items():
            self.project.write(f"schemas/{name}_keys.properties", text)

    def priorities(self, *lines):
        self.project.write("schemas/test_priorities.properties", "\n".join(lines))

    def classes(self, **parents):
        classes = {name: {"is_a": names.split()} for name, names in parents.items()}
        self.project.write("schemas/model.yaml", json.dumps({"classes": classes}))

    def align(self, *pairs):
        """Each pair is two texts of the form `mapping.entity.property`."""
        equivalences = []
        for pair in pairs:
            sides = dict(zip("ab", (side.split(".") for side in pair), strict=True))
            ends = {name: {"mapping": side[0], "node_type": side[1]} for name, side in sides.items()}
            equivalences.append(ends | {"join_on": {name: side[2] for name, side in sides.items()}})
        self.project.write("alignment.yaml", json.dumps({"equivalences": equivalences}))

    def merged(self):
        """The last build's nodes, each with its other ids."""
        return {id_: properties.get("same_as", []) for id_, (_, properties) in self.project.nodes().items()}

    def report(self, name, *columns):
        rows = csv.DictReader(io.StringIO(self.project.read(f"build/reports/{name}.csv")))
        return [tuple(row[column] for column in columns) for row in rows]


@pytest.fixture
def mine(project):
    return Mine(project)
