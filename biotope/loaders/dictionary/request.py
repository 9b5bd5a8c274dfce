"""What the user asks of a load, and the first phase: checking it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from biotope.core.errors import Findings, Place, UsageError, nearest
from biotope.core.project import Project
from biotope.engine.base import Settings
from biotope.engine.choose import check_engine
from biotope.formats.file import codec
from biotope.loaders.access import allowing
from biotope.loaders.dictionary.model import KEEPS_ROWS, Mode

MODES: dict[str, Mode] = {mode: mode for mode in get_args(Mode)}
MAX_COLUMNS = 400
_TEMPLATE_NAMES = ("global defaults", "custom")  # of the Data Model Loader. Both chart all fields


@dataclass(frozen=True)
class LoadRequest:
    """The arguments of `biotope load`, under their own names."""

    name: str
    data_dir: Path | None = None
    dictionary: Path | None = None
    codings: Path | None = None
    entities: Path | None = None
    database: Path | None = None
    mode: str | None = None
    mode_config: str | None = None
    stage_only: bool = False
    finalize: bool = False
    discard_staged: bool = False
    skip_ingestion: bool = False
    validate: bool = True
    allow_reserved_names: bool = False
    max_columns: int = MAX_COLUMNS
    schema: str | None = None
    scaffold: bool = False
    dashboard: bool = False
    dashboard_template: Path | None = None
    encoding: str | None = None
    null_values: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    engine: str = "duckdb"
    spark_master: str | None = None
    settings: Settings = field(default_factory=Settings)

    @property
    def template_file(self) -> Path | None:
        """The file that --dashboard-template names, unless it is the name of a template."""
        given = self.dashboard_template
        return None if given and str(given).lower() in _TEMPLATE_NAMES and not given.is_file() else given

    @property
    def files(self) -> dict[str, Path]:
        """The files that the options name, by option."""
        named = {
            "--dictionary": self.dictionary,
            "--codings": self.codings,
            "--entities": self.entities,
            "--dashboard-template": self.template_file,
        }
        return {option: path for option, path in named.items() if path}


def codings_beside(dictionary: Path) -> Path:
    """Where a drafted dictionary has its codings: `clinic.codings.csv` for `clinic.csv`."""
    return dictionary.with_name(f"{dictionary.stem}.codings{dictionary.suffix}")


def with_codings_beside(request: LoadRequest) -> LoadRequest:
    """The request with the codings that lie beside its dictionary, if it names no others."""
    if request.codings or not request.dictionary or not request.dictionary.is_file():
        return request
    beside = codings_beside(request.dictionary)
    return replace(request, codings=beside) if beside.is_file() else request


def with_named_paths(project: Project, request: LoadRequest) -> Project:
    """The project, with access to the paths that the options name."""
    return allowing(project, filter(None, (request.data_dir, request.database, *request.files.values())))


def check_request(project: Project, request: LoadRequest) -> dict[str, Mode]:
    """Report all that is wrong with the arguments. Returns the modes that --mode-config gives to entities."""
    findings = Findings()
    if not re.fullmatch(r"\w[\w.-]{0,99}", request.name):
        findings.error(
            f"--name takes up to 100 letters, digits, '_', '-' and '.', not '{request.name}'.",
            code="invalid_option",
            option="--name",
            value=request.name,
        )
    if not 2 <= request.max_columns <= MAX_COLUMNS:
        findings.error(
            f"--max-columns must be from 2 to {MAX_COLUMNS}, not {request.max_columns}.",
            code="invalid_option",
            option="--max-columns",
            value=request.max_columns,
        )
    choices = (
        ("--mode", request.mode, list(MODES)),
        ("--decimal-mark", request.decimal, [".", ","]),
        ("--date-order", request.date_order, ["dmy", "mdy"]),
    )
    for option, given, known in choices:
        if given is not None and given not in known:
            findings.error(
                f"{option} takes {' or '.join(map(repr, known))}, not '{given}'.",
                code="invalid_option",
                option=option,
                value=given,
                known=known,
            )
    with findings.catching():
        check_engine(request.engine)
    with findings.catching():
        codec(request.encoding or "utf-8")
    _check_steps(request, findings)
    _check_paths(project, request, findings)
    modes = _read_modes(project, request.mode_config, findings) if request.mode_config else {}
    if findings.errors:
        raise UsageError(findings)
    return modes


def _check_steps(request: LoadRequest, findings: Findings) -> None:
    steps = {
        "--stage-only": request.stage_only,
        "--finalize": request.finalize,
        "--discard-staged": request.discard_staged,
        "--skip-ingestion": request.skip_ingestion,
    }
    chosen = [option for option, wanted in steps.items() if wanted]
    if len(chosen) > 1:
        findings.error(f"{' and '.join(chosen)} cannot be combined.", code="conflicting_flags", flags=chosen)
    elif request.finalize or request.discard_staged:
        if request.data_dir:
            findings.error(
                f"{chosen[0]} reads no data files. Leave DATA_DIR out, or stage it first with --stage-only.",
                code="conflicting_flags",
                flags=[chosen[0], "DATA_DIR"],
            )
    elif not request.data_dir and not request.skip_ingestion and not (request.codings and request.mode in KEEPS_ROWS):
        findings.error(
            "DATA_DIR, the folder with a file for each entity, is missing.",
            code="missing_argument",
            argument="DATA_DIR",
        )
    if (request.stage_only or request.discard_staged) and (request.scaffold or request.dashboard):
        findings.error(
            f"{chosen[0]} changes no dataset. Pass --scaffold and --dashboard with --finalize.",
            code="conflicting_flags",
            flags=[chosen[0], "--scaffold" if request.scaffold else "--dashboard"],
        )


def _check_paths(project: Project, request: LoadRequest, findings: Findings) -> None:
    if request.data_dir and not request.data_dir.is_dir():
        fault = "is a file. Give its folder" if request.data_dir.exists() else "does not exist"
        findings.error(
            f"the data folder {request.data_dir} {fault}.", code="missing_folder", folder=str(request.data_dir)
        )
    for option, path in request.files.items():
        if not path.is_file():
            findings.error(
                f"{option} {path} {'is not a file' if path.exists() else 'does not exist'}.",
                code="missing_file",
                option=option,
                file=str(path),
            )
    if request.database and (re.match(r"\w\w+:", str(request.database)) or request.database.is_dir()):
        findings.error(
            "--database takes the path of a DuckDB file, not a URL or a folder.",
            code="invalid_option",
            option="--database",
        )
    for path in filter(None, (request.data_dir, request.database, *request.files.values())):
        with findings.catching():
            project.permit(path)


def _read_modes(project: Project, given: str, findings: Findings) -> dict[str, Mode]:
    """The mode of each entity that --mode-config names. `given` is the JSON itself, or its file."""
    inline = given.lstrip().startswith("{")
    place = Place("--mode-config" if inline else project.shown(Path(given)))
    try:
        content = json.loads(given if inline else Path(given).read_bytes())
    except OSError as error:
        findings.error(
            f"--mode-config cannot be read: {error.strerror}.", place, code="unreadable_file", option="--mode-config"
        )
        return {}
    except (ValueError, RecursionError) as error:
        findings.error(
            f"not valid JSON: {getattr(error, 'msg', error)}.",
            Place(place.file, getattr(error, "lineno", None)),
            code="invalid_json",
            option="--mode-config",
        )
        return {}
    if not isinstance(content, dict) or not all(isinstance(mode, str) for mode in content.values()):
        findings.error(
            'expected a mode for each entity, such as {"visit": "append"}.',
            place,
            code="invalid_option",
            option="--mode-config",
        )
        return {}
    modes = {entity.strip(): mode.strip().lower() for entity, mode in content.items()}
    for entity, mode in modes.items():
        if mode not in MODES:
            findings.error(
                f"the mode of '{entity}' cannot be '{mode}'. {nearest(mode, MODES)}",
                place,
                code="invalid_value",
                entity=entity,
                value=mode,
                known=list(MODES),
            )
    return {entity: MODES[mode] for entity, mode in modes.items() if mode in MODES}
