"""What was written into a manifest, as JSON and as text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from biotope.core.errors import counted

if TYPE_CHECKING:
    from biotope.core.project import Project
    from biotope.sources.add import Added


def download_step(name: str, done: int, size: int | None) -> str:
    return f"{name}, {done / 1e6:,.1f}{f' of {size / 1e6:,.1f}' if size else ''} MB"


def added_json(project: Project, added: Added) -> dict[str, Any]:
    from biotope.sources.reasons import why_unread

    tables = [(entry, table) for entry in added.entries for table in entry.tables]
    others = [entry for entry in added.entries if not entry.tables and not entry.is_archive]
    return {
        "manifest": project.shown(added.manifest),
        "written": bool(added.entries),
        "record_sets": [
            {
                "name": name,
                "file": entry.path,
                "files": len(entry.files),
                "rows": table.rows,
                "rows_before": entry.rows_before.get(table.table.name),
                "fields": list(table.columns),
                "notes": table.notes,
            }
            for name, (entry, table) in zip(added.record_sets, tables, strict=False)
        ],
        "other_files": [entry.path for entry in others],
        "reasons": {entry.path: why_unread(entry) for entry in others},
    }


def added_lines(result: dict[str, Any]) -> list[str]:
    if not result["written"]:
        return [f"{result['manifest']} exists, and is left as it is. To describe the files again, pass --rebake."]
    lines = [f"Wrote {result['manifest']}, with {counted(len(result['record_sets']), 'record set')}."]
    for table in result["record_sets"]:
        was = "" if table["rows_before"] in (None, table["rows"]) else f" (was {table['rows_before']:,})"
        size = f"{counted(table['rows'], 'row')}{was}, {counted(len(table['fields']), 'field')}"
        where = counted(table["files"], "file") if table["file"] == "." else table["file"]
        lines.append(f"  {table['name']} ({where}): {'; '.join([size, *table['notes']])}")
    by_reason: dict[str, list[str]] = {}
    for file, reason in result["reasons"].items():
        by_reason.setdefault(reason, []).append(file)
    for reason, files in by_reason.items():
        more = f" and {len(files) - 10:,} more" if len(files) > 10 else ""
        lines.append(f"  Listed without a record set: {', '.join(files[:10])}{more}: {reason}")
    return lines
