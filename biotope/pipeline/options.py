"""What a build is asked to do."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from biotope.core.project import Project
from biotope.model.schema import OnConflict, Orphans


@dataclass(frozen=True)
class Options:
    """The choices that shape the graph, as against how it is computed or where it goes."""

    orphans: Orphans
    on_conflict: OnConflict
    mappings_dir: Path
    alignment: Path | None

    def settings_files(self, project: Project) -> list[Path]:
        """The files, other than manifests and data, that the graph depends on. Some may not exist."""
        return [
            project.intent_file,
            self.alignment or project.alignment,
            *project.mapping_files(self.mappings_dir),
            *sorted(project.schemas.glob("*")),
        ]
