"""Seeded random projects that use every rule of merging, with the graph that each must give.

made = random_project(seed)
made.write(folder)       # ready for `biotope build *made.arguments`, or `biotope.build(**made.options)`
made.expected()          # failures, nodes, edges, conflicts, orphaned
"""

import csv
import json
import random
from dataclasses import dataclass, replace

from oracle import Claim, Rules, expect, lineage, look_up

PARENTS = {"feature": ["bio_entity"], "gene": ["feature", "marker"], "protein": ["bio_entity"]}
BIO_FIELDS = ["accession", "gene_symbol", "name", "length", "tags", "organism", "parent"]
FIELDS = {
    "feature": BIO_FIELDS,
    "gene": BIO_FIELDS,
    "protein": BIO_FIELDS[:-1],
    "organism": ["taxon", "name", "ancestor"],
    "locus": ["code", "band"],
    "binds": ["score", "method", "tags"],
    "found_in": ["score", "method"],
}
REFERENCES = {"organism": "organism", "ancestor": "organism", "parent": "feature"}
ENDS = {"binds": ("gene", "feature"), "found_in": ("feature", "organism")}
INTEGERS = {"length", "taxon", "score"}
KEYS = [
    ("bio_entity", ["accession"]),
    ("feature", ["accession"]),
    ("marker", ["gene_symbol"]),
    ("gene", ["gene_symbol", "length"]),
    ("feature", ["gene_symbol", "organism"]),
    ("feature", ["name", "parent"]),
    ("gene", ["organism", "parent"]),
    ("organism", ["taxon"]),
    ("organism", ["name", "ancestor"]),
]
# Ids begin with a letter for their family, so that few projects put one id under unrelated classes.
FAMILY = {"feature": "f", "gene": "f", "protein": "p", "organism": "o", "locus": "l"}


@dataclass
class Slot:
    label: str
    properties: list
    rows: list
    listed_at: int | None = None  # its place in a list of slots
    label_column: bool = False  # then a row's `kind` may name a subclass
    lookup: dict | None = None  # for the target: see `oracle.look_up`
    other_fields: bool = False

    @property
    def table(self):
        return f"{self.label}{self.listed_at or ''}"

    def ends_of(self, row):
        """The ids of each claim that a row makes."""
        if self.lookup:
            return [(row["source"], target) for target in look_up(self.lookup, row["target"])]
        return [tuple(row[end] for end in self.ends)]

    @property
    def ends(self):
        return ["source", "target"] if self.label in ENDS else ["id"]


@dataclass
class Mapping:
    name: str
    source: str
    slots: list


@dataclass
class RandomProject:
    mappings: list
    rules: Rules
    has_prefix_map: bool = False  # then the files spell their ids in several ways

    @property
    def options(self):
        return {"orphans": self.rules.orphans, "on_conflict": self.rules.on_conflict}

    @property
    def arguments(self):
        return ["--orphans", self.rules.orphans, "--on-conflict", self.rules.on_conflict]

    def reordered(self, seed):
        """The same project with its sources in another order. The files of one source keep theirs."""
        sources = list(dict.fromkeys(mapping.source for mapping in self.mappings))
        order = random.Random(seed).sample(sources, len(sources))
        order = order[::-1] if order == sources else order
        return replace(self, mappings=sorted(self.mappings, key=lambda mapping: order.index(mapping.source)))

    def claims(self):
        return [
            Claim(
                (i, j, k),
                mapping.name,
                mapping.source,
                "gene" if row.get("kind") else slot.label,
                ends,
                {prop: row[prop] for prop in slot.properties},
                slot.listed_at or 0,
            )
            for i, mapping in enumerate(self.mappings)
            for j, slot in enumerate(mapping.slots)
            for k, row in enumerate(slot.rows)
            for ends in slot.ends_of(row)
        ]

    def expected(self):
        return expect(self.rules, self.claims())

    def write(self, folder):
        for old in folder.glob("mappings/*.yaml"):
            old.unlink()
        stems = {mapping.name: f"m{index}_{mapping.name}" for index, mapping in enumerate(self.mappings)}
        _save(folder / ".biotope/project.yaml", {"name": "random"})
        _save(folder / "schemas/model.yaml", {"classes": {name: {"is_a": up} for name, up in PARENTS.items()}})
        for mapping in self.mappings:
            _write_data(folder, mapping, self.has_prefix_map)
            _save(folder / f"mappings/{stems[mapping.name]}.mapping.yaml", _document(mapping, self.rules))
        _write_rules(folder / "schemas", self.rules)
        if self.has_prefix_map:
            entries = [{"prefix": p, "prefix_synonyms": [f"{p}_v*"], "uri_prefix": f"urn:{p}/"} for p in "abcdx"]
            _save(folder / "schemas/prefixes.yaml", entries)
        if self.rules.alignments:
            equivalences = [
                {
                    "a": {"mapping": stems[a[0]], "node_type": a[1]},
                    "b": {"mapping": stems[b[0]], "node_type": b[1]},
                    "join_on": {"a": a[2], "b": b[2]},
                }
                for a, b in self.rules.alignments
            ]
            _save(folder / "alignment.yaml", {"mappings": [], "equivalences": equivalences})
        return folder


def _save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))


def _misspelt(id_, number):
    prefix, _, local = id_.partition(":")
    spellings = (id_, f"{prefix.upper()}:{local}", f"{prefix}_v2:{local}", f"urn:{prefix}/{local}")
    return spellings[number % 4] if len(prefix) == 1 else id_


def _tables(mapping, misspell):
    """The name, columns and rows of each of a mapping's files."""
    for slot in mapping.slots:
        ids = {*(slot.ends[:1] if slot.lookup else slot.ends), *REFERENCES} if misspell else ()
        rows = [
            {column: _misspelt(value, n) if value and column in ids else value for column, value in row.items()}
            for n, row in enumerate(slot.rows)
        ]
        yield slot.table, slot.ends + slot.properties + ["kind"] * slot.label_column, rows
        if slot.lookup:
            columns = ["symbol", "previous", "id"]
            yield f"{slot.table}_names", columns, [dict(zip(columns, row, strict=True)) for row in slot.lookup["rows"]]


def _write_data(folder, mapping, misspell):
    files, record_sets = [], []
    for table, columns, rows in _tables(mapping, misspell):
        name = f"{table}.csv"
        path = folder / "data" / mapping.name / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(rows)
        files.append({"@type": "cr:FileObject", "@id": name, "contentUrl": name, "encodingFormat": "text/csv"})
        fields = [
            {
                "name": column,
                "dataType": "cr:Int64" if column in INTEGERS else "sc:Text",
                "source": {"fileObject": {"@id": name}, "extract": {"column": column}},
            }
            for column in columns
        ]
        record_sets.append({"@type": "cr:RecordSet", "name": table, "field": fields})
    manifest = {"@type": "sc:Dataset", "name": mapping.name, "distribution": files, "recordSet": record_sets}
    _save(folder / f".biotope/datasets/data/{mapping.name}.jsonld", manifest)


def _selector(prop, rules):
    if prop in rules.aggregates:
        return {"field": prop, "merge": rules.aggregates[prop]}
    if prop in REFERENCES:
        return {"entity": REFERENCES[prop], "field": prop}
    return {"field": prop, "merge": "collect"} if prop == "tags" else prop


def _document(mapping, rules):
    entities, relations, lookups = {}, {}, {}
    for slot in mapping.slots:
        bound = {"record_set": slot.table, "properties": {prop: _selector(prop, rules) for prop in slot.properties}}
        if slot.other_fields:
            named = {prop: selector for prop, selector in bound["properties"].items() if selector != prop}
            bound |= {"properties": named, "other_fields": True}
        if slot.label in ENDS:
            *classes, key = rules.relations[slot.label]
            ends = {end: {"entity": name, "field": end} for end, name in zip(slot.ends, classes, strict=True)}
            if slot.lookup:
                ends["target"]["lookup"] = slot.table
                table = {"record_set": f"{slot.table}_names", "key": ["symbol", "previous"], "value": "id"}
                lookups[slot.table] = table | {policy: slot.lookup[policy] for policy in ("missing", "ambiguous")}
            bound |= ends | ({} if key is None else {"key": key})
            bound |= {"symmetric": True} if slot.label in rules.symmetric else {}
        else:
            bound |= {"id": "id"} | ({"label": "kind"} if slot.label_column else {})
        section = relations if slot.label in ENDS else entities
        section[slot.label] = bound if slot.listed_at is None else [*section.get(slot.label, ()), bound]
    for name in ("gene", "feature", "organism"):
        entities.setdefault(name, {"scan": "row"})
    manifest = f".biotope/datasets/data/{mapping.name}.jsonld"
    slots = {"entities": entities, "relations": relations} | ({"lookups": lookups} if lookups else {})
    return {"croissant": manifest, "source": mapping.source} | slots


def _camel(name):
    return name.title().replace("_", "")


def _write_rules(folder, rules):
    """Source `b` selects its keys from the central file; the others define theirs inline."""
    central = ""
    for source, keys in rules.keys.items():
        text = "".join(f"{_camel(name)}.key{n} = {', '.join(fields)}\n" for n, (name, fields) in enumerate(keys))
        if source == "b":
            central = text
            chosen = {name: [f"key{n}" for n, (other, _) in enumerate(keys) if other == name] for name, _ in keys}
            text = "".join(f"{_camel(name)} = {', '.join(names)}\n" for name, names in chosen.items())
        _save(folder / f"{source}_keys.properties", text)
    _save(folder / "random_keyDefs.properties", central)
    if rules.priorities is not None:
        lines = [
            f"{_camel(name)}{f'.{prop}' if prop else ''} = {', '.join(sources)}\n"
            for (name, prop), sources in rules.priorities.items()
        ]
        _save(folder / "random_priorities.properties", "".join(lines))


class _Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def some(self, items, probability):
        return [item for item in items if self.chance(probability)]


def _value(dice, prop, spread):
    if dice.chance(0.2):
        return None
    number = dice.randrange(spread if prop in ("accession", "code", "gene_symbol", "taxon") else 2)
    return number if prop in INTEGERS else f"{dice.choice('vvvvvV')}{number}"


def _mappings(dice):
    names = ["a", "b", "c", "d"][: dice.randint(2, 4)]
    spread, size = dice.choice([3, 6, 12]), dice.choice([2, 4, 7])
    mappings = []
    for name in names:
        labels = dice.some(["feature", "gene", "organism"], 0.65) + dice.some(["protein", "locus"], 0.2) or ["gene"]
        dice.shuffle(labels)
        prefix, slots = dice.choice([name, name, "x"]), []
        for label in labels:
            family = "f" if label == "protein" and dice.chance(0.15) else FAMILY[label]
            rows = [{"id": f"{prefix}:{family}{dice.randrange(12)}"} for _ in range(dice.randint(1, size))]
            slots.append(Slot(label, dice.some(FIELDS[label], 0.8), rows))
        slots += [
            Slot(label, FIELDS[label], [{} for _ in range(dice.randint(1, 2 * size))]) for label in dice.some(ENDS, 0.5)
        ]
        mappings.append(Mapping(name, "a" if name == "d" and dice.chance(0.5) else name, slots))
    _fill(dice, [slot for mapping in mappings for slot in mapping.slots], spread)
    return mappings


def _fill(dice, slots, spread):
    dangling = dice.choice([0, 0.15])

    def pointer(name):
        ids = [row["id"] for slot in slots if FAMILY.get(slot.label) == FAMILY[name] for row in slot.rows]
        return dice.choice(ids) if ids and not dice.chance(dangling) else f"gone:{FAMILY[name]}{dice.randrange(2)}"

    for slot in slots:
        for row in slot.rows:
            if slot.label in ENDS:
                row.update(zip(slot.ends, map(pointer, ENDS[slot.label]), strict=True))
            for prop in slot.properties:
                value = _value(dice, prop, spread)
                row[prop] = pointer(REFERENCES[prop]) if value and prop in REFERENCES else value


def _priorities(dice, sources, fields):
    def ranking():
        order = dice.sample(sources, len(sources))
        if dice.chance(0.35):
            order = order[dice.randint(1, len(order) - 1) :]
            if dice.chance(0.8):
                order.insert(dice.randint(0, len(order)), "*")
        return tuple(order)

    entries = {}
    for name in (dice.choice(["bio_entity", "bio_entity", "feature", "gene"]), "organism", "binds", "found_in"):
        if name in fields:
            ranked = dice.some([None], 0.85) + dice.some(sorted(fields[name] - {"tags"}), 0.25)
            entries |= {(name, prop): ranking() for prop in ranked}
    if ("bio_entity", None) in entries and "gene" in fields and dice.chance(0.15):
        entries["gene", None] = entries["bio_entity", None] if dice.chance(0.5) else ranking()
    return entries


def _alignments(dice, mappings):
    def sides(labels, props):
        return [
            (mapping.name, slot.label, prop)
            for mapping in mappings
            for slot in mapping.slots
            for prop in slot.properties
            if slot.label in labels and prop in props
        ]

    firsts = sides({"gene"}, {"accession", "gene_symbol"})
    pairs = [(a, b) for a in firsts for b in sides({"locus", "gene"}, {"code", "accession"}) if a[0] != b[0]]
    return [dice.choice(pairs)] if pairs and dice.chance(0.5) else []


def random_project(seed):
    dice = _Dice(seed)
    mappings = _mappings(dice)
    rules = Rules(parents=PARENTS, references=REFERENCES, collected=frozenset({"tags"}))
    fields = {}
    for slot in (slot for mapping in mappings for slot in mapping.slots):
        for name in lineage(rules, slot.label):
            fields.setdefault(name, set()).update(slot.properties)
    sources = sorted({mapping.source for mapping in mappings})
    usable = [(name, props) for name, props in KEYS if fields.get(name, set()) >= set(props)]
    rules.keys = {source: dice.some(usable, 0.35) for source in dice.some(sources, 0.8)}
    rules.relations = {name: (*ends, dice.choice([None, [], ["method"]])) for name, ends in ENDS.items()}
    rules.priorities = _priorities(dice, sources, fields) if dice.chance(0.75) else None
    rules.alignments = _alignments(dice, mappings)
    rules.orphans = dice.choice(["drop", "drop", "drop", "keep", "keep", "stub", "stub", "fail"])
    rules.on_conflict = dice.choice(["fail", "fail", "warn"])
    return RandomProject(mappings, rules)


def with_additions(made, seed):
    """The project with a prefix map, lists of slots, labels from a column, lookups, aggregates and symmetry."""
    dice, rules = _Dice(seed), made.rules
    for mapping in made.mappings:
        for slot in mapping.slots:
            slot.other_fields = dice.chance(0.5)
            if slot.label == "feature" and dice.chance(0.7):
                slot.label_column = True
                for row in dice.some(slot.rows[1:], 0.5):
                    row["kind"] = dice.choice(["biolink:Gene", "gene"])
            if slot.label in ENDS and dice.chance(0.6):
                _add_lookup(dice, slot)
        mapping.slots = [part for slot in mapping.slots for part in _as_list(dice, slot)]
    rules.aggregates = {"score": dice.choice(["count", "sum", "min", "max"])}
    if dice.chance(0.7):
        rules.symmetric = frozenset({"binds"})
        rules.relations["binds"] = ("feature", "feature", rules.relations["binds"][2])
    return replace(made, has_prefix_map=True)


def _add_lookup(dice, slot):
    names = [f"name{number}" for number in range(len(slot.rows) + 2)]
    rows = [(dice.choice(names), dice.choice([*names, None]), row["target"]) for row in slot.rows]
    slot.lookup = {"rows": rows, "missing": dice.choice(["drop", "keep"]), "ambiguous": dice.choice(["drop", "all"])}
    for row in slot.rows:
        row["target"] = dice.choice(names)


def _as_list(dice, slot):
    if len(slot.rows) < 2 or dice.chance(0.6):
        return [slot]
    cut = dice.randrange(1, len(slot.rows))
    return [replace(slot, rows=rows, listed_at=n) for n, rows in enumerate((slot.rows[:cut], slot.rows[cut:]))]


def buildable_project(seed):
    """The first project from this seed on that must not fail. Different seeds give different projects."""
    made = (random_project(f"{seed}/{attempt}") for attempt in range(100))
    return next(project for project in made if not project.expected().failures)
