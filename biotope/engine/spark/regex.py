"""From RE2's regular expressions, which DuckDB has, to Java's with the same meaning."""

from __future__ import annotations

import re
from dataclasses import dataclass

from biotope.engine.spark.terms import Refusal

_SPACE = r"\t\n\f\r "
_EDGE = r"(?<=\w)(?!\w)|(?<!\w)(?=\w)"  # Java's own \b counts accented letters
_ESCAPES = {"s": f"[{_SPACE}]", "S": f"[^{_SPACE}]", "v": r"\x0b", "b": f"(?:{_EDGE})", "B": f"(?!{_EDGE})"}
_POSIX = {"word": r"\w", "ascii": r"\p{ASCII}", "xdigit": r"\p{XDigit}"}
_ESCAPE = r"\\x\{\w+\}|\\[pP]\{[^}]*\}|\\x..|\\[pP].|\\."
_MEMBER = re.compile(rf"\[:\^?\w+:\]|{_ESCAPE}|.", re.DOTALL)
_TOKEN = re.compile(
    rf"(?P<set>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\])|(?P<escape>{_ESCAPE})|(?P<group>\((?:\?P?<\w+>|(?!\?)))"
    r"|(?P<flags>\(\?[\w-]*[:)])|(?P<count>\{\d+(?:,\d*)?\})|(?P<other>.)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Pattern:
    java: str
    groups: int
    may_be_empty: bool  # the two find different matches after an empty one

    def repeated(self) -> str:
        """For a search that goes on after the first match."""
        if self.may_be_empty:
            raise Refusal("the pattern can match an empty text")
        return self.java


def translate(pattern: str, options: str = "") -> Pattern:
    if unknown := set(options) - set("gcis"):
        raise Refusal(f"of the option '{unknown.pop()}'")
    java, plain, groups = [], [], 0
    for token in _TOKEN.finditer(pattern):
        found = token[0]
        match token.lastgroup:
            case "set":
                java.append(_set(found))
            case "escape":
                java.append(_escape(found))
            case "group":
                java.append("(")
                groups += 1
            case "flags" if set(found) & set("mU"):
                raise Refusal(f"of the flags {found}")
            case "other":
                java.append({"$": r"\z", "{": r"\{"}.get(found, found))
            case _:
                java.append(found)
        plain.append(_skeleton(found, token.lastgroup))
    try:
        may_be_empty = bool(re.fullmatch("".join(plain), ""))
    except re.error as error:
        raise Refusal(f"the pattern is not valid: {error.msg}") from error
    flags = "".join(sorted(set(options) & set("is")))
    return Pattern(f"(?du{flags}:{''.join(java)})", groups, may_be_empty)


def _skeleton(token: str, kind: str | None) -> str:
    """The token in a pattern that only tells whether a match can be empty."""
    if token in ("^", "$", r"\A", r"\z", r"\b", r"\B") or (kind == "flags" and token.endswith(")")):
        return "()"
    return "(" if kind in ("group", "flags") else token if kind == "count" or token in "|)*+?" else "x"


def _escape(escape: str) -> str:
    letter = escape[1]
    if letter in _ESCAPES:
        return _ESCAPES[letter]
    if not letter.isalnum() or letter in "dDwWAzafnrtx" or re.fullmatch(r"\\[pP]([A-Z]|\{[A-Z][a-z]?\})", escape):
        return escape
    raise Refusal(f"of {escape} in the pattern")


def _set(brackets: str) -> str:
    start = "[^" if brackets.startswith("[^") else "["
    members = []
    for member in _MEMBER.findall(brackets[len(start) : -1]):
        if member.startswith("[:"):
            name = member.strip("[:^]")
            members.append(f"[{'^' * ('^' in member)}{_POSIX.get(name) or _property(name)}]")
        else:
            members.append(_escape(member) if member[0] == "\\" else f"\\{member}" if member in "[]&^" else member)
    return f"{start}{''.join(members)}]"


def _property(name: str) -> str:
    return rf"\p{{{name.title()}}}"


def replacement(rewrite: str, groups: int, first: int = 0) -> str:
    r"""`\1` becomes `$1`. `first` is Java's number of the group that is the whole match."""

    def piece(found: re.Match[str]) -> str:
        if found[0] == "\\\\" or found[0][0] != "\\":
            return "\\" + found[0][-1]  # escaped, so that a digit is no part of a group's number
        if not found[0][1:].isdigit() or int(found[0][1]) > groups:
            raise Refusal(f"of {found[0]} in the replacement")
        return f"${int(found[0][1]) + first}"

    return re.sub(r"\\.?|[$0-9]", piece, rewrite, flags=re.DOTALL)
