"""Dates and times to and from text. Patterns pick the parts, since Spark's parsers take other spellings."""

from __future__ import annotations

import re
from collections.abc import Callable

from biotope.engine.spark.terms import Refusal, let, matches, refused, text

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_ISO = (
    r"\s*(?!0+[-/])(\d{1,4})(?:-(?=\d+-)|/(?=\d+/))(\d\d?)[-/](\d\d?)"
    r"(?:[T ](?!24)(\d\d?):(\d\d?)(?::(\d\d?(?:\.\d{1,6})?)(?:(?<=\.\d{6})\d+)?)?"
    r"(?:Z|(?<=:\d\d:\d\d|\.\d{1,20}) UTC|([+-])(\d\d)(?::?(\d\d))?)?)? *"
)
_NO_DATE = r"\s*[\d/-]+[T ][\d:.]+UTC *"
_NO_MOMENT = rf"{_NO_DATE}|\s*\d+[/-]\d+[/-]\d+ +"
_WORDS = r"(?i)\s*(-?inf(inity)?|epoch)\s*"
_MAY_BE_A_DATE = rf"(?s)\s*-?\d+([-/\\ ])(0?\d|1[0-2])\1([0-2]?\d|3[01])(?:[T\s].*)?|{_WORDS}"
_READ = {
    "Y": r"\d{1,4}+",
    **dict.fromkeys("ymdHIMS", r"\d\d?+"),
    "f": r"\d{1,6}+",
    "p": "[ap]m",
    "b": "|".join(month[:3] for month in _MONTHS),
    "B": "|".join(_MONTHS),
    "a": "|".join(day[:3] for day in _DAYS),
    "A": "|".join(_DAYS),
    "z": r"[+-]\d\d(?::?\d\d)?",
}
_WRITE = {
    "Y": "yyyy",
    "y": "yy",
    "m": "MM",
    "d": "dd",
    "H": "HH",
    "I": "hh",
    "M": "mm",
    "S": "ss",
    "f": "SSSSSS",
    "p": "a",
    "b": "MMM",
    "B": "MMMM",
    "a": "EEE",
    "A": "EEEE",
    "j": "DDD",
    "-m": "M",
    "-d": "d",
    "-H": "H",
}


def _part(value: str, pattern: str) -> Callable[[int], str]:
    whole = text(rf"\A(?:{pattern})\z")
    return lambda group: f"regexp_extract({value}, {whole}, {group})"


def _moment(parts: list[str]) -> str:
    """Null for a date or time that does not exist. Spark would take a 60th second."""
    seconds = f"CAST({parts[5]} AS DECIMAL(8,6))"
    return f"try_make_timestamp_ntz({', '.join(parts[:5])}, if({seconds} < 60, {seconds}, NULL))"


def _in_utc(moment: str, sign: str, hours: str, minutes: str) -> str:
    return (
        f"timestampadd(MINUTE, if({sign} = '-', 1, -1) * (int('0' || {hours}) * 60 + int('0' || {minutes})), {moment})"
    )


def from_iso(value: str, target: str, *, zoned: bool) -> str:
    """A TIMESTAMP_NTZ, or null. Unless `zoned`, an offset is ignored. `value` must be cheap to repeat."""
    part = _part(value, _ISO)
    moment = _moment([*(f"int('0' || {part(group)})" for group in range(1, 6)), f"'0' || {part(6)}"])
    if zoned:
        moment = _in_utc(moment, part(7), part(8), part(9))
    misspelled = _NO_DATE if target == "DATE" else _NO_MOMENT
    return (
        f"CASE WHEN {matches(value, misspelled)} THEN NULL WHEN {matches(value, _ISO)} THEN {moment}"
        f" WHEN {matches(value, _MAY_BE_A_DATE)} THEN {refused('CAST(', value, f' AS {target})')} END"
    )


def strptime(value: str, layout: str) -> str:
    """A TIMESTAMP_NTZ, or null. `value` must be cheap to repeat."""
    pattern, codes = r"(?i)\s*", list[str]()
    for code, space, other in re.findall(r"%-?([^%])|(\s+)|%?(.)", layout.strip()):
        if code and (code not in _READ or code in codes):
            raise Refusal(f"of %{code} in the format")
        codes += code
        pattern += f"({_READ[code]})" if code else r"\s+" if space else re.escape(other)
    pattern += r"\s*"
    found = {code: _part(value, pattern)(group) for group, code in enumerate(codes, 1)}
    parts = dict.fromkeys("md", "1") | dict.fromkeys("HMS", "0") | {"Y": "1900"}
    parts |= {code: f"int({found[code]})" for code in parts if code in found}
    if "y" in found:
        parts["Y"] = f"((int({found['y']}) + 31) % 100 + 1969)"
    if month := found.get("b") or found.get("B"):
        parts["m"] = f"find_in_set(lower(left({month}, 3)), '{','.join(name[:3] for name in _MONTHS)}')"
    if "I" in found:
        parts["H"] = f"if(int({found['I']}) BETWEEN 1 AND 12, int({found['I']}), NULL)"
    if "p" in found:
        parts["H"] = let(parts["H"], lambda h: f"if({h} <= 12, {h} % 12 + if(lower({found['p']}) = 'pm', 12, 0), NULL)")
    if "f" in found:
        parts["S"] = f"concat({parts['S']}, '.', {found['f']})"
    moment = _moment([parts[code] for code in "YmdHMS"])
    if zone := found.get("z"):
        moment = _in_utc(moment, f"left({zone}, 1)", f"substr({zone}, 2, 2)", f"ltrim(':', substr({zone}, 4))")
    stop = refused("strptime(", value, f", '{layout}')")
    return f"CASE WHEN {matches(value, pattern)} THEN {moment} WHEN {matches(value, _WORDS)} THEN {stop} END"


def strftime(moment: str, layout: str) -> str:
    pieces = ["''"]
    for code, other in re.findall(r"%(-?[^%])|%?(%|[^%]+)", layout):
        if code and code not in _WRITE:
            raise Refusal(f"of %{code} in the format")
        pieces.append(f"date_format({moment}, '{_WRITE[code]}')" if code else text(other))
    return f"CASE WHEN {moment} IS NOT NULL THEN concat({', '.join(pieces)}) END"


def as_text(moment: str, suffix: str = "") -> str:
    """The two engines write the years 1 to 9999 alike."""
    return let(
        moment,
        lambda value: (
            f"if(year({value}) NOT BETWEEN 1 AND 9999, {refused('the text of ', f'string({value})', '')},"
            f" concat(string({value}), '{suffix}'))"
        ),
    )
