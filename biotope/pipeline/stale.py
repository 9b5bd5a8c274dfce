"""Tell whether the mappings and rules are still those that the stored graph was built from."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from biotope.core.errors import Finding, Place
from biotope.core.project import Project

BUILT_FROM = "built_from.json"
_LARGEST = 10_000_000  # bytes


def fingerprints(project: Project) -> dict[str, str]:
    """By content, so that a copied project or a reverted edit counts as unchanged."""
    rules = [path for pattern in ("*.properties", "*.xml", "model.yaml") for path in project.schemas.glob(pattern)]
    return {
        project.shown(path): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in [*project.mapping_files(), *sorted(rules), project.alignment]
        if path.is_file() and path.resolve().is_relative_to(project.root) and path.stat().st_size <= _LARGEST
    }


def write_fingerprints(build_dir: Path, found: dict[str, str]) -> None:
    (build_dir / BUILT_FROM).write_text(json.dumps(found, indent=1), "utf-8")


def staleness(project: Project, build_dir: Path) -> list[Finding]:
    """One warning, or none. A build that recorded nothing gives none."""
    path = build_dir / BUILT_FROM
    try:
        before, now = dict(json.loads(path.read_bytes() if path.is_file() else b"")), fingerprints(project)
    except (OSError, ValueError, TypeError, RecursionError):
        return []
    changed = [str(name) for name in now | before if now.get(name) != before.get(name)]
    if not changed:
        return []
    named = ", ".join(changed[:3]) + (f" and {len(changed) - 3} more" if len(changed) > 3 else "")
    return [Finding(f"the graph was built before {named} changed. Run `biotope build`.", Place(), "warning")]
