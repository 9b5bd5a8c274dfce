"""`biotope map scaffold`: start a mapping."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from biotope.cli.arguments import check_one_output, find_dataset
from biotope.cli.options import AllowOutside, Croissant, Force, MemoryLimit, PreviewRows, TempDir, Threads, ToStdout
from biotope.cli.outcome import Outcome
from biotope.cli.render.output import say
from biotope.core.errors import Findings, counted


def scaffold(
    croissant: Croissant,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", dir_okay=False, help="Default: mappings/NAME.mapping.yaml.")
    ] = None,
    stdout: ToStdout = False,
    force: Force = False,
    infer: Annotated[
        bool, typer.Option("--infer", help="Fill in the slots from the data: ids, references, edges, lists and nulls.")
    ] = False,
    preview_rows: PreviewRows = 3,
    threads: Threads = None,
    memory_limit: MemoryLimit = None,
    temp_dir: TempDir = None,
    allow_outside: AllowOutside = None,
) -> Outcome:
    """Start a mapping: an empty slot for each declared entity and relation, and the dataset's fields as comments.

    \b
    Example:
      biotope map scaffold data/genes
      biotope map scaffold data/clinic --infer
    """
    from biotope.authoring.inspect import list_record_sets
    from biotope.authoring.scaffold import check_free, default_path, scaffold_text, write_scaffold
    from biotope.croissant.manifest import read_manifest
    from biotope.engine.base import Settings
    from biotope.mapping.intent import read_intent

    check_one_output(out, stdout)
    project, path = find_dataset(croissant, allow_outside, anywhere=stdout or bool(out))
    manifest, findings = read_manifest(project, path), Findings()
    intent = read_intent(project, findings)
    findings.stop_on_errors()
    out = out.absolute() if out else project.permit(default_path(project, path))
    if infer:
        from biotope.authoring.infer.mapping import infer_mapping

        if not stdout and not force:
            check_free(project, out)  # before every row is read
        inferred = infer_mapping(project, manifest, intent, out, Settings(threads, memory_limit, temp_dir), findings)
        text, slots, more = inferred.text, inferred.slots, {"doubts": inferred.doubts}
        doubts = f" It has {counted(inferred.doubts, 'doubtful choice')}, commented out." if inferred.doubts else ""
        step = f"{doubts} Review it. Next: biotope map preview"
    else:
        listings = list_record_sets(project, manifest, findings, samples=preview_rows)
        text = scaffold_text(project, path, intent, listings, out)
        slots, more = len(intent.entities) + len(intent.relations), {}
        step = " Fill in those that it has data for. Next: biotope map preview" if slots else ""
    if not path.resolve().is_relative_to(project.root):
        findings.warn(
            f"{path} is outside the project. Copy it in, or build with --allow-outside {path.parent}",
            code="outside_project",
            file=str(path),
        )
    if not slots:
        findings.warn(
            "the project declares nothing, so the mapping has no slots. Write them yourself, or run"
            " `biotope map --entity NAME` and scaffold again with --force.",
            code="nothing_declared",
        )
    data = {"mapping": None if stdout else project.shown(out), "slots": slots, "text": text, **more}
    if stdout:
        return Outcome(data, findings, details=lambda: say(text.removesuffix("\n")))
    write_scaffold(project, out, text, force=force)
    return Outcome(data, findings, summary=[f"Wrote {project.shown(out)} with {counted(slots, 'slot')}.{step}"])
