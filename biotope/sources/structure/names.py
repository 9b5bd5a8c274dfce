"""What the names of tables and columns suggest. A name only ever supports what the values show."""

from __future__ import annotations

import re
import unicodedata

_ID_ENDING = r"(uuid|guid|curie|accession|identifier|id)s?"
_ID_WORD = re.compile(rf"{_ID_ENDING}|key|[pf]k")
_CODE_WORDS = ("code", "cd", "no", "nr", "number", "ref")
_GENERIC = re.compile(rf"{_ID_ENDING}|key|pk|code|no|nr|number|index|row|rowid|name|value|type")
_AMOUNT_WORDS = ("is", "has", "n", "num", "count", "total", "per", "min", "max", "mean")
_WORD_IN_ID = re.compile(
    r".*(acid|oid|fluid|lipid|valid|grid|hybrid|paid|solid|liquid|plasmid|rapid|covid)s?|[abklm]id"
)
_PAIRS_OF_ENDS = (
    *(("source", "target"), ("src", "dst"), ("from", "to"), ("subject", "object"), ("origin", "destination")),
    *(("origin", "dest"), ("parent", "child"), ("head", "tail")),
)
_PLURALS = (("ies", "y"), ("sses", "ss"), ("uses", "us"), ("xes", "x"), ("ches", "ch"), ("shes", "sh"), ("s", ""))
_IRREGULAR = {"people": "person", "children": "child", "taxa": "taxon", "loci": "locus", "analyses": "analysis"}
_IRREGULAR |= {"diagnoses": "diagnosis"} | {word: word for word in ("species", "series", "news", "alias", "atlas")}
_IRREGULAR |= {f"{word}s": word for word in ("movie", "cookie", "house", "warehouse", "cause", "use", "spouse")}


def words(name: str) -> list[str]:
    """The words of a name, in lower-case ASCII: `PatientID2` has `patient`, `id` and `2`."""
    return re.findall("[a-z]+|[0-9]+", snake_case(name))


def snake_case(name: str) -> str:
    """`HTTPServer v2` is `http_server_v2`, and `geneIDs` is `gene_ids`."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])", "_", plain)
    return "_".join(re.findall("[a-z0-9]+", parted.lower()))


def singular(word: str) -> str:
    """The singular of an English noun, as far as its ending tells."""
    if word in _IRREGULAR or len(word) < 4 or word.endswith(("ss", "us", "is")):
        return _IRREGULAR.get(word, word)
    return next((word.removesuffix(plural) + ending for plural, ending in _PLURALS if word.endswith(plural)), word)


def noun(name: str) -> str:
    """What one row of a table is called: `LabResults` gives `lab_result`."""
    parts = snake_case(name).split("_")
    return "_".join([*parts[:-1], *map(singular, parts[-1:])])


def stem(name: str) -> list[str]:
    """The words that say what a column names: `patient` for `patient_id`, `PATIENTID`, `id_patient` and `patient2`."""
    parts = _without_side(words(name))
    kept = [word for word in parts if not _ID_WORD.fullmatch(word) and word not in _CODE_WORDS]
    return [*kept[:-1], _glued_stem(kept[-1])] if kept and kept == parts else kept


def is_id_name(name: str) -> bool:
    parts = _without_side(words(name))
    return any(_ID_WORD.fullmatch(word) for word in parts[:1] + parts[-1:]) or any(
        _glued_stem(word) != word for word in parts[-1:]
    )


def is_generic(name: str) -> bool:
    """Whether unrelated tables are likely to have a column of this name."""
    return bool(_GENERIC.fullmatch("".join(words(name))))


def is_named_after(column: str, thing: str) -> bool:
    """Whether a column's name points at a table or a prefix: `primary_payer_id` at `payers`, but not `num_payers`."""
    parts, wanted = stem(column), noun(thing).replace("_", "")
    if not parts or not wanted or parts[0] in _AMOUNT_WORDS:
        return False
    if is_id_name(column) or len(parts) == 1:
        parts[-1] = singular(parts[-1])
    endings = ("".join(parts[start:]) for start in range(len(parts)))
    return wanted in endings or (is_id_name(column) and len(wanted) > 4 and parts[-1].endswith(wanted))


def abbreviates(column: str, thing: str) -> bool:
    """Whether an id's name has some of a table's letters, in order, as `dept_id` has of `departments`."""
    short = "".join(stem(column)[-1:])
    pattern = ".*".join(short) + ".*"
    return is_id_name(column) and len(short) >= 3 and bool(re.fullmatch(pattern, "".join(words(thing))))


def are_ends(first: str, second: str) -> bool:
    """Whether two columns are named like the ends of an edge: `source` and `target`, or `gene1` and `gene2`."""
    one, other = words(first), words(second)
    if one != other and _without_side(one) == _without_side(other):
        return True
    return any({*one} ^ {*other} == {*pair} for pair in _PAIRS_OF_ENDS)


def without_end(parts: list[str]) -> list[str]:
    """The words that are left of `source_gene` once its role is taken away."""
    return [word for word in parts if not any(word in pair for pair in _PAIRS_OF_ENDS)]


def _without_side(parts: list[str]) -> list[str]:
    return parts[:-1] if len(parts) > 1 and re.fullmatch("[0-9ab]", parts[-1]) else parts


def _glued_stem(word: str) -> str:
    """`patient` for `patientid`. An ordinary word such as `fluid` stays whole."""
    glued = re.fullmatch(f"(.+?){_ID_ENDING}", word)
    return glued[1] if glued and not _WORD_IN_ID.fullmatch(word) else word
