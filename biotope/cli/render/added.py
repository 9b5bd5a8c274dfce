"""What was written into a manifest, as text."""

from __future__ import annotations

from typing import Any

from biotope.core.errors import counted


def download_step(name: str, done: int, size: int | None) -> str:
    return f"{name}, {done / 1e6:,.1f}{f' of {size / 1e6:,.1f}' if size else ''} MB"


def added_lines(result: dict[str, Any]) -> list[str]:
    if not result["written"]:
        return [f"{result['manifest']} exists, and is left as it is. To describe the files again, pass --rebake."]
    how = "and described" if result["partial"] else "with"
    lines = [f"Wrote {result['manifest']}, {how} {counted(len(result['record_sets']), 'record set')}."]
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
