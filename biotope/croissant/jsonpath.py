"""The part of JSONPath that manifests use: members, positions and `[*]`."""

from __future__ import annotations

import re

from biotope.core.errors import BiotopeError

Steps = tuple[str | int | None, ...]  # None stands for every item of a list

_STEP = re.compile(r"""\[\*\]|\[(-?[0-9]{1,9})\]|\.?\['([^']*)'\]|\.?\["([^"]*)"\]|(?:^|\.)([^.\[\]*?()]+)""")


def parse(path: str) -> Steps:
    rest, steps, at = path.strip().removeprefix("$"), list[str | int | None](), 0
    while at < len(rest):
        step = _STEP.match(rest, at)
        if not step:
            message = f"the jsonPath {path} is not supported: use only members, positions and [*]"
            raise BiotopeError(message, code="invalid_json_path", path=path)
        steps.append(int(step[1]) if step[1] else step[step.lastindex] if step.lastindex else None)
        at = step.end()
    return tuple(steps)
