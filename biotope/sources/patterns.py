"""A manifest's regular expressions, which are written for Python, in the syntax of the engine's RE2."""

from __future__ import annotations

import re

from biotope.core.errors import BiotopeError

_PROPERTY = r"\\[pP](?:\{\^?\w+\}|[A-Z])"
_TOKEN = re.compile(rf"\[:\^?[a-z]+:\]|\[\^?\]?|{_PROPERTY}|\\.|.", re.DOTALL)
# What Python means by each class. RE2 means only the ASCII characters among them.
_CLASSES = {"w": r"\p{L}\p{N}_", "d": r"\p{Nd}", "s": r"\t-\r\x1c-\x1f\x85\p{Z}"}
# RE2 cannot negate one part of a set, as in `[^\W\d]`, so these list what is left.
_OPPOSITES = {
    "W": r"\p{C}\p{M}\p{S}\p{Z}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}"
    + "\u203f\u2040\u2054\ufe33\ufe34\ufe4d-\ufe4f\uff3f",
    "D": r"\P{Nd}",
}


def with_unicode_classes(pattern: str) -> str:
    r"""The pattern with `\w`, `\d`, `\s` and their opposites spelled out, so that `\w+` matches all of `Müller`."""
    parts, in_set = [], False
    for token in _TOKEN.findall(pattern):
        letter = token[1:] if token[0] == "\\" else ""
        if in_set:
            parts.append((_CLASSES | _OPPOSITES).get(letter, token))
            in_set = token != "]"
        elif letter.lower() in _CLASSES:
            parts.append(f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]")
        else:
            parts.append(token)
            in_set = token[0] == "[" and not token.startswith("[:")
    return "".join(parts)


def count_groups(pattern: str) -> int:
    """The number of a pattern's groups. Raises if the engine cannot run it."""
    in_python = "".join(r"\w" if re.fullmatch(_PROPERTY, token) else token for token in _TOKEN.findall(pattern))
    try:
        groups = re.compile(in_python).groups
    except (re.error, RecursionError, OverflowError) as error:
        message = f"{pattern!r} is no regular expression: {error}."
        raise BiotopeError(message, code="invalid_regex", pattern=pattern) from error
    if groups > 9 or re.search(r"\(\?<?[=!]|(?<!\\)\\[1-9]", pattern):
        message = f"{pattern!r} looks around, refers back or has over 9 groups, which is not supported."
        raise BiotopeError(message, code="invalid_regex", pattern=pattern)
    return groups
