"""Turn a term, which may be any text, into a file name or a label."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable

from biotope.core.errors import Findings
from biotope.graph.tables import ElementType
from biotope.model.catalog import Catalog

_MAX_BYTES = 200  # file systems allow 255, and targets add suffixes
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # no file on Windows can have such a name


def file_stem(term: str) -> str:
    """`kegg.pathway map` becomes `kegg_pathway_map`."""
    stem = _shortened(re.sub(r"[^\w-]|^-", "_", term))
    return f"{stem}_" if not stem or _DEVICES.fullmatch(stem) else stem


def pascal_case(term: str) -> str:
    """`kegg.pathway map` becomes `KeggPathwayMap`. The result starts with a letter."""
    label = _shortened("".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", term)))
    return label if label[:1].isalpha() else f"X{label}"


def folded(name: str) -> str:
    """The name as a file system that ignores case compares it."""
    return unicodedata.normalize("NFKC", name).casefold()


def names_of(types: Iterable[ElementType], name_for: Callable[[str], str], target: str) -> dict[str, str]:
    """Each type's name in a target, by its term. Two terms that give one name are refused."""
    findings = Findings()
    first: dict[str, ElementType] = {}
    names = {}
    for element_type in types:
        name = names[element_type.term] = name_for(element_type.term)
        if (other := first.setdefault(folded(name), element_type)) is not element_type:
            findings.error(
                f"{target}: '{other.label}' (term '{other.term}') and '{element_type.label}'"
                f" (term '{element_type.term}') would both be written as {name}. Give one of them another schema_term.",
                code="export_name_clash",
                target=target,
                labels=[other.label, element_type.label],
                name=name,
            )
    findings.stop_on_errors()
    return names


def class_term(catalog: Catalog, label: str) -> str:
    """The term of an entity, or of a class that only the model names."""
    return next((node.term for node in catalog.nodes if node.label == label), label.replace("_", " "))


def _shortened(name: str) -> str:
    return name.encode()[:_MAX_BYTES].decode(errors="ignore")
