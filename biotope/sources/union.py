"""`add --union`: make one table of a folder's or an archive's files of one format."""

from __future__ import annotations

import fnmatch
import glob
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from biotope.core.errors import BiotopeError, Place
from biotope.formats.base import Format
from biotope.formats.file import COMPRESSIONS
from biotope.sources.survey import AddedFile


def united(singles: Sequence[AddedFile], name: str, place: Place) -> tuple[AddedFile, list[AddedFile]]:
    """One entry for the files of the commonest format, and the entries that are no part of it."""
    groups = defaultdict[tuple[Format, bool], list[AddedFile]](list)
    for single in singles:
        if single.format and single.files[0].path.stat().st_size:
            groups[single.format, bool(single.archives)].append(single)
    if not groups:
        message = "--union found no file that it can read. Name their format with --format or --separator."
        raise BiotopeError(message, place, code="nothing_to_unite")
    parts, *rivals = sorted(groups.values(), key=len, reverse=True)
    if rivals and len(rivals[0]) == len(parts):
        files = [group[0].path for group in (parts, rivals[0])]
        message = (
            f"--union needs files of one format, but there are as many like {files[0]} as like {files[1]}."
            " Put each kind in a folder of its own."
        )
        raise BiotopeError(message, place, code="several_formats", files=files)
    united_paths = {part.path for part in parts}
    others = [single for single in singles if single.path not in united_paths]
    archives = {archive.path: archive for part in parts for archive in part.archives}
    whole = replace(
        parts[0],
        files=[part.files[0] for part in parts],
        name=name,
        aliases=[],
        includes=_patterns([part.inner_path for part in parts], [other.inner_path for other in others]),
        archives=list(archives.values()),
        is_union=True,
    )
    return whole, others


def _patterns(names: Sequence[str], others: Sequence[str]) -> list[str]:
    """Patterns such as `*.csv`, which take in later files too, or names where a pattern would match `others`."""
    by_pattern = defaultdict(list)
    for name in names:
        path = PurePosixPath(name)
        ending = "".join(path.suffixes[-2:] if path.suffix.lower() in COMPRESSIONS else path.suffixes[-1:])
        by_pattern[str(PurePosixPath(glob.escape(str(path.parent)), f"*{glob.escape(ending)}"))].append(name)
    patterns: list[str] = []
    for pattern, members in by_pattern.items():
        is_too_wide = any(fnmatch.fnmatchcase(other, pattern) for other in others)
        patterns += map(glob.escape, members) if is_too_wide else [pattern]
    return sorted(patterns)
