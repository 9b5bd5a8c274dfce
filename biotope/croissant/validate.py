"""Check a manifest with mlcroissant, the reference validator, without the network."""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Finding, Place
from biotope.core.project import Project
from biotope.croissant import jsonld
from biotope.croissant.jsonld import Node
from biotope.croissant.writing import CONTEXT


def validate_manifest(project: Project, path: Path) -> list[Finding]:
    """The validator's errors. Its advice, such as to name a licence, is left out."""
    try:
        dataset = jsonld.load(project.permit(path), project.shown(path))
    except BiotopeError as error:
        return error.findings
    if remote := next(_remote_contexts(dataset.raw), None):
        message = (
            f"it is read, but not validated, since the context {remote} would have to be downloaded."
            " To validate it, copy that into the manifest's @context."
        )
        place = dataset.document.place_of(remote)
        return [Finding(message, place, "warning", code="remote_context", facts={"context": remote})]
    faults = [_finding(fault, dataset) for fault in _faults(dataset.raw)]
    if faults and _written_by_0_8(dataset):
        message = (
            "it is as biotope 0.8 wrote it: usable here, but not valid Croissant. `biotope add --rebake` fixes that."
        )
        return [Finding(message, Place(dataset.document.display_path), "warning", code="manifest_of_0_8")]
    return faults


def _written_by_0_8(dataset: Node) -> bool:
    context = dataset.raw.get("@context")
    return "biotope:status" in dataset.raw and isinstance(context, dict) and context.get("csvw") != CONTEXT["csvw"]


def _remote_contexts(value: Any, in_context: bool = False) -> Iterator[str]:
    """The contexts that JSON-LD would download: those given as text, or imported by another."""
    if isinstance(value, str) and in_context:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _remote_contexts(item, in_context)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _remote_contexts(item, key in ("@context", "@import"))


@contextmanager
def _quiet() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)


def _faults(dataset: dict[str, Any]) -> list[str]:
    with _quiet():
        import mlcroissant

        try:
            mlcroissant.Dataset(jsonld=dataset)
        except mlcroissant.ValidationError as error:
            errors = re.split(r"\nFound the following \d+ warning", str(error))[0]
            return [" ".join(fault.split()) for fault in errors.split("\n  -  ")[1:]] or [errors]
        except Exception as error:  # noqa: BLE001 - on odd input it raises anything, even a bare Exception
            return [f"mlcroissant cannot read it: {type(error).__name__}: {error}"]
    return []


def _finding(fault: str, dataset: Node) -> Finding:
    """A validator's fault at its line. Its text begins as in `[Metadata(x) > RecordSet(y) > Field(z)]`."""
    where = re.match(r"\[(.*?\))\] ", fault)
    names = re.findall(r"\((.*?)\)(?= >|$)", where[1]) if where else re.findall(r'"([^"]+)"', fault)
    return Finding(
        f"not valid Croissant: {fault}", dataset.document.place_of(*reversed(names)), code="invalid_croissant"
    )
