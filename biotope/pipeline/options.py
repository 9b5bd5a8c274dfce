"""What a build is asked to do."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from biotope.core.project import Project
from biotope.model.schema import OnConflict, Orphans


@dataclass(frozen=True)
class Options:
    """The choices that shape the graph, as against how it is computed or where it goes."""

    orphans: Orphans = "drop"
    on_conflict: OnConflict = "fail"
    mappings_dir: Path | None = None
    alignment: Path | None = None

    @property
    def reads_default_files(self) -> bool:
        return not (self.mappings_dir or self.alignment)

    def as_arguments(self, project: Project) -> dict[str, object]:
        """The arguments of `build` that give these options, from the project's root."""
        return {name: project.shown(value) if isinstance(value, Path) else value for name, value in vars(self).items()}

    def settings_files(self, project: Project) -> list[Path]:
        """The files, other than manifests and data, that the graph depends on. Some may not exist."""
        rules = {*project.schemas.glob("*"), *project.schemas.glob("*/*.properties")} - {*project.expectation_files}
        return [
            *project.mapping_files(self.mappings_dir),
            *sorted(path for path in rules if not path.name.endswith(".schema.json")),
            self.alignment or project.alignment,
            project.intent_file,
        ]
