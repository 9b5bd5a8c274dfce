"""DuckDB's functions in Spark SQL. One that is not listed here, for the kinds of its arguments, is refused.

Logarithms, powers and trigonometry are left out on purpose: Java's last digit may differ from the C library's.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from biotope.engine.spark import floats, regex, times
from biotope.engine.spark.casts import as_json, as_text, or_error
from biotope.engine.spark.terms import Refusal, Term, each, item_of, kind_of, let, name, parts_of, text, variable

Body = str | Callable[..., str]  # a template with {0}, {1}..., or a function of the arguments' Terms

_SPACES = text(" \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000")
_FIELDS = {
    "year": "year({0})",
    "quarter": "quarter({0})",
    "month": "month({0})",
    "day dayofmonth": "day({0})",
    "hour": "hour({0})",
    "minute": "minute({0})",
    "second": "second({0})",
    "dayofweek weekday dow": "(dayofweek({0}) - 1)",
    "isodow": "(weekday({0}) + 1)",
    "dayofyear doy": "dayofyear({0})",
    "week weekofyear": "weekofyear({0})",
    "isoyear": "extract(YEAROFWEEK FROM {0})",
    "decade": "(year({0}) div 10)",
    "epoch": "(unix_micros(timestamp({0})) / 1E6D)",
}
_COUNTED = {  # how many of a unit have begun
    "year": "year({0})",
    "month": "(year({0}) * 12 + month({0}))",
    "day": "unix_date(date({0}))",
    **{
        unit: f"floor(unix_seconds(timestamp({{0}})) / {size})"
        for unit, size in (("hour", 3600), ("minute", 60), ("second", 1))
    },
}


@dataclass(frozen=True)
class Rule:
    """`takes` names each argument's kind, to which it is cast; the last may end in `*`. All `same` share one type."""

    takes: tuple[str, ...]
    body: Body

    def apply(self, arguments: Sequence[Term]) -> str:
        body = self.body
        if not isinstance(body, str):
            return body(*arguments)

        def bound(done: list[str]) -> str:
            if len(done) == len(arguments):
                return body.format(*done, all=", ".join(done))
            sql, repeats = arguments[len(done)].sql, body.count(f"{{{len(done)}}}") > 1
            return let(sql, lambda value: bound([*done, value])) if repeats else bound([*done, sql])

        return bound([]) if "{0}" in body else body.format(all=", ".join(term.sql for term in arguments))


def _unit(term: Term, known: Sequence[str]) -> str:
    unit = term.fixed("the unit").lower().removesuffix("s")
    if unit not in known:
        raise Refusal(f"of the unit '{unit}'")
    return unit


def _date_part(unit: Term, moment: Term) -> str:
    fields = {each_name: body for names, body in _FIELDS.items() for each_name in names.split()}
    return fields[_unit(unit, list(fields))].format(moment.sql)


def _date_diff(unit: Term, start: Term, end: Term) -> str:
    count = _COUNTED[_unit(unit, list(_COUNTED))]
    return f"({count.format(end.sql)} - {count.format(start.sql)})"


def _date_trunc(unit: Term, moment: Term) -> str:
    return f"date_trunc('{_unit(unit, [*_COUNTED, 'quarter', 'week'])}', {moment.sql})"


def _strptime(value: Term, layout: Term, *, lenient: bool = False) -> str:
    def parsed(sql: str) -> str:
        moment = times.strptime(sql, layout.fixed("the format"))
        return moment if lenient else or_error(moment, sql, f"a time of the format {layout.value}")

    return let(value.sql, parsed)


def _pattern(pattern: Term, options: Term | None = None) -> regex.Pattern:
    return regex.translate(pattern.fixed("the pattern"), options.fixed("the options") if options else "")


def _full_match(value: Term, *pattern: Term) -> str:
    whole = rf"\A{_pattern(*pattern).java}\z"
    return f"rlike({value.sql}, {text(whole)})"


def _replace(value: Term, pattern: Term, rewrite: Term, options: Term | None = None) -> str:
    found, new = _pattern(pattern, options), rewrite.fixed("the replacement")
    if options and "g" in options.value:
        java, new = found.repeated(), regex.replacement(new, found.groups)
    else:
        java, new = rf"\A((?s:.*?))({found.java})", "$1" + regex.replacement(new, found.groups, first=2)
    return f"regexp_replace({value.sql}, {text(java)}, {text(new)})"


def _extract(value: Term, pattern: Term, group: Term | None = None, options: Term | None = None) -> str:
    found, number = _pattern(pattern, options), int(group.fixed("the group")) if group else 0
    if number > found.groups:
        return f"left({value.sql}, 0)"
    return f"regexp_extract({value.sql}, {text(found.java)}, {number})"


def _extract_all(value: Term, pattern: Term, group: Term | None = None) -> str:
    found, number = _pattern(pattern), int(group.fixed("the group")) if group else 0
    if number and re.search(r"\||\)[?*{]", pattern.value):  # Spark gives '' where DuckDB gives null
        raise Refusal("a group may take no part in a match")
    return f"regexp_extract_all({value.sql}, {text(found.repeated())}, {number})"


def _split(value: Term, separator: Term) -> str:
    if not (mark := separator.fixed("the separator")):
        raise Refusal("the separator is empty")
    return f"split({value.sql}, {text(re.escape(mark))}, -1)"


@cache
def _wide_capitals() -> tuple[str, str]:
    """The letters whose capital Java writes as several, and the one letter that DuckDB has for each."""
    letters = [letter for letter in map(chr, range(0xFFFF)) if len(letter.upper()) > 1]
    capitals = ["ẞ" if c == "ß" else c.title() if len(c.title()) == 1 else c for c in letters]
    return text("".join(letters)), text("".join(capitals))


def _upper(value: Term) -> str:
    def one(letter: str) -> str:
        return f"if(length(upper({letter})) = 1, upper({letter}), translate({letter}, {', '.join(_wide_capitals())}))"

    def whole(x: str) -> str:
        by_letter = each(f"regexp_extract_all({x}, '(?s).', 0)", one)
        return f"if(length(upper({x})) = length({x}), upper({x}), array_join({by_letter}, ''))"

    return let(value.sql, whole)


def _printf(layout: Term, *values: Term) -> str:
    def piece(code: str, value: Term) -> str:
        if (code == "%s" and value.kind == "text") or (code == "%d" and value.kind == "integer"):
            return as_text(value)
        if re.fullmatch(r"%0?[1-9][0-9]?d", code) and value.kind == "integer":
            return let(value.sql, lambda n: f"if({n} IS NULL, NULL, format_string('{code}', bigint({n})))")
        if re.fullmatch(r"%\.([1-9]|1[0-6])e", code) and value.type.id == "double":
            return floats.as_scientific(value.sql, int(code[2:-1]))
        raise Refusal(f"of {code} for a {value.type}")

    return _filled(re.split(r"(%[^a-zA-Z%]*.?)", layout.fixed("the format")), values, piece)


def _format(layout: Term, *values: Term) -> str:
    def piece(code: str, value: Term) -> str:
        if code != "{}" or value.kind not in ("text", "integer"):
            raise Refusal(f"of {code} for a {value.type}")
        return as_text(value)

    return _filled(re.split(r"(\{[^}]*\}?|\})", layout.fixed("the format")), values, piece)


def _filled(parts: Sequence[str], values: Sequence[Term], piece: Callable[[str, Term], str]) -> str:
    """`parts` are text, a placeholder, text, and so on."""
    if len(parts) != 2 * len(values) + 1:
        raise Refusal("the format does not have one placeholder for each value")
    pieces = (piece(part, values[at // 2]) if at % 2 else text(part) for at, part in enumerate(parts))
    return f"concat({', '.join(pieces)})"


def _round(number: Term, digits: Term | None = None) -> str:
    places = int(digits.fixed("the number of digits")) if digits else 0
    if number.kind != "float":
        return f"round({number.sql}, {places})"
    if number.type.id != "double" or not 0 <= places <= 22:
        raise Refusal(f"it rounds {number.type} to {places} digits")
    return floats.rounded(number.sql, places)


def _member(struct: Term, member: Term) -> str:
    wanted = member.fixed("the member's name").lower()
    return f"{struct.sql}.{name(next(n for n, _ in parts_of(struct.type) if n.lower() == wanted))}"


def _joined(items: Term, separator: Term) -> str:
    texts = each(items.sql, lambda item: as_text(Term(item, item_of(items.type))))
    return let(texts, lambda x: f"if(size({x}) > 0 AND array_max({x}) IS NULL, NULL, array_join({x}, {separator.sql}))")


def _sorted(items: Term, order: Term | None = None, nulls: Term | None = None, *, descending: bool = False) -> str:
    descending = order.fixed("the order").upper().startswith("DESC") if order else descending
    if nulls and nulls.fixed("the order").upper() != "NULLS LAST":
        raise Refusal("nulls come first")
    if kind_of(item_of(items.type)) in ("list", "struct", "map", "other"):
        raise Refusal(f"it sorts {items.type}")
    return f"sort_array({items.sql}, FALSE)" if descending else f"array_sort({items.sql})"


def _position(items: Term, wanted: Term) -> str:
    def found(value: str) -> str:
        return f"nullif(array_position({each(items.sql, lambda item: f'{item} <=> {value}')}, TRUE), 0)"

    return let(wanted.sql, found)


def _slice(function: str, size: str) -> str:
    """From and to, both counted from 1 or from the end, and both included."""
    start = f"greatest(if({{1}} < 0, {size}({{0}}) + {{1}} + 1, {{1}}), 1)"
    end = f"least(if({{2}} < 0, {size}({{0}}) + {{2}} + 1, {{2}}), {size}({{0}}))"
    return f"if({{1}} + {{2}} IS NULL, NULL, {function}({{0}}, {start}, greatest({end} - {start} + 1, 0)))"


def _range(start: Term, stop: Term) -> str:
    item = variable()
    return let(
        stop.sql,
        lambda end: (
            f"filter(sequence({start.sql}, if({end} < {start.sql}, {start.sql}, {end})), {item} -> {item} < {end})"
        ),
    )


_START = "if({1} < 0, length({0}) + {1} + 1, {1})"
_FROM, _TO = f"greatest({_START} + least({{2}}, 0), 1)", f"{_START} + greatest({{2}}, 0)"
_TABLE: list[tuple[str, str, Body]] = [
    ("coalesce ifnull", "same*", "coalesce({all}, NULL)"),
    ("nullif", "same same", "if({0} = {1}, NULL, {0})"),
    ("least", "same same*", "least({all})"),
    ("greatest", "same same*", "greatest({all})"),
    ("hash", "any*", "shiftrightunsigned(xxhash64({all}), 1)"),  # not for users: any spread of values will do
    # Text
    ("length len char_length character_length", "text", "length({0})"),
    ("strlen", "text", "octet_length({0})"),
    ("bit_length", "text", "bit_length({0})"),
    ("ascii", "text", "ascii({0})"),
    ("unicode ord", "text", "if({0} = '', -1, ascii({0}))"),
    ("lower lcase", "text", "lower(replace(replace({0}, 'İ', 'i'), 'Σ', 'σ'))"),
    ("upper ucase", "text", _upper),
    ("trim", "text", f"btrim({{0}}, {_SPACES})"),
    ("trim", "text text", "btrim({0}, {1})"),
    ("ltrim", "text", f"trim(LEADING {_SPACES} FROM {{0}})"),
    ("ltrim", "text text", "trim(LEADING {1} FROM {0})"),
    ("rtrim", "text", f"trim(TRAILING {_SPACES} FROM {{0}})"),
    ("rtrim", "text text", "trim(TRAILING {1} FROM {0})"),
    ("contains", "text text", "contains({0}, {1})"),
    ("starts_with prefix", "text text", "startswith({0}, {1})"),
    ("ends_with suffix", "text text", "endswith({0}, {1})"),
    ("instr strpos position", "text text", "instr({0}, {1})"),
    ("left", "text integer", "left({0}, if({1} < 0, length({0}) + {1}, {1}))"),
    ("right", "text integer", "if({1} IS NULL, NULL, right({0}, if({1} < 0, length({0}) + {1}, {1})))"),
    ("substr substring", "text integer", "substr({0}, {1})"),
    ("substr substring", "text integer integer", f"if({{2}} IS NULL, NULL, substr({{0}}, {_FROM}, {_TO} - {_FROM}))"),
    (
        "list_extract array_extract",
        "text integer",
        "if(abs({1}) BETWEEN 1 AND length({0}), substr({0}, {1}, 1), left({0}, {1} * 0))",
    ),
    ("list_slice array_slice", "text integer integer", _slice("substr", "length")),
    ("replace", "text text text", "replace({all})"),
    ("translate", "text text text", "translate({all})"),
    ("repeat", "text integer", "repeat({all})"),
    ("lpad", "text integer text", "lpad({all})"),
    ("rpad", "text integer text", "rpad({all})"),
    ("concat", "written*", "concat_ws('', {all})"),
    ("concat_ws", "text written*", "concat_ws({all})"),
    ("string_split str_split split string_to_array", "text text", _split),
    (
        "split_part",
        "text text integer",
        lambda x, mark, n: (
            f"coalesce(try_element_at({_split(x, mark)}, nullif(int({n.sql}), 0)), left({x.sql}, {n.sql} * 0))"
        ),
    ),
    ("md5", "text", "md5({0})"),
    ("sha1", "text", "sha1({0})"),
    ("sha256", "text", "sha2({0}, 256)"),
    ("hex to_hex", "text", "hex({0})"),
    ("printf", "text any*", _printf),
    ("format", "text any*", _format),
    ("to_json", "any", as_json),
    # Regular expressions
    *(
        entry
        for options in ("", " text")
        for entry in (
            ("regexp_matches", f"text text{options}", lambda x, *p: f"rlike({x.sql}, {text(_pattern(*p).java)})"),
            ("regexp_full_match", f"text text{options}", _full_match),
            ("regexp_replace", f"text text text{options}", _replace),
            ("regexp_extract", f"text text integer{options}", _extract),
            (
                "string_split_regex str_split_regex regexp_split_to_array",
                f"text text{options}",
                lambda x, *p: f"split({x.sql}, {text(_pattern(*p).repeated())}, -1)",
            ),
        )
    ),
    ("regexp_extract", "text text", _extract),
    ("regexp_extract_all", "text text", _extract_all),
    ("regexp_extract_all", "text text integer", _extract_all),
    # Numbers
    ("abs", "number", "abs({0})"),
    ("sign", "number", "if(isnan({0}), 0, signum({0}))"),
    ("sqrt", "double", "sqrt({0})"),
    ("isnan", "double", "if({0} IS NULL, NULL, isnan({0}))"),
    ("isinf", "double", "(abs({0}) = double('inf'))"),
    ("isfinite", "double", "(abs({0}) < double('inf'))"),
    ("round", "number", _round),
    ("round", "number integer", _round),
    ("floor", "decimal", "floor({0})"),
    ("floor", "double", "if(rint({0}) > {0}, rint({0}) - 1, rint({0}))"),
    ("ceil ceiling", "decimal", "ceil({0})"),
    ("ceil ceiling", "double", "if(rint({0}) < {0}, -(-rint({0}) - 1), rint({0}))"),
    ("trunc", "float", "if(abs({0}) < 1E18D, signum({0}) * floor(abs({0})), {0})"),
    ("trunc", "number", "({0} - {0} % 1)"),
    # Dates and times
    *((names, "moment", body) for names, body in _FIELDS.items()),
    ("dayname", "moment", "date_format({0}, 'EEEE')"),
    ("monthname", "moment", "date_format({0}, 'MMMM')"),
    ("last_day", "moment", "last_day({0})"),
    ("date", "moment", "date({0})"),
    ("make_date", "integer integer integer", "make_date({all})"),
    ("date_part datepart", "text moment", _date_part),
    ("date_diff datediff", "text moment moment", _date_diff),
    ("date_trunc datetrunc", "text moment", _date_trunc),
    ("strftime", "moment text", lambda x, layout: let(x.sql, lambda v: times.strftime(v, layout.fixed("the format")))),
    ("strptime", "text text", _strptime),
    ("try_strptime", "text text", lambda value, layout: _strptime(value, layout, lenient=True)),
    # Lists and structs
    ("list_value", "same*", "array({all})"),
    ("range", "integer integer", _range),
    ("length len array_length", "list", "size({0})"),
    ("list_extract array_extract", "list integer", "try_element_at({0}, nullif(int({1}), 0))"),
    ("list_slice array_slice", "list integer integer", _slice("slice", "size")),
    ("list_first", "list", "try_element_at({0}, 1)"),
    ("list_last", "list", "try_element_at({0}, -1)"),
    ("list_any_value", "list", "try_element_at(array_compact({0}), 1)"),
    ("list_count", "list", "size(array_compact({0}))"),
    ("list_unique", "list", "size(array_distinct(array_compact({0})))"),
    ("list_min", "list", "array_min({0})"),
    ("list_max", "list", "array_max({0})"),
    ("list_reverse", "list", "reverse({0})"),
    ("list_distinct array_distinct", "list", "array_distinct(array_compact({0}))"),
    *(("list_sort array_sort", f"list{' text' * count}", _sorted) for count in range(3)),
    ("list_reverse_sort array_reverse_sort", "list", lambda items: _sorted(items, descending=True)),
    ("flatten", "list", "flatten(array_compact({0}))"),
    ("list_concat", "same same", "coalesce(concat({0}, {1}), {0}, {1})"),
    (
        "list_contains list_has array_contains array_has contains",
        "items item",
        "(size({0}) > 0 AND array_contains(array_compact({0}), {1}))",
    ),
    ("list_position array_position", "items item", _position),
    ("list_append", "items item", "coalesce(array_append({0}, {1}), array({1}))"),
    ("list_prepend", "item items", "coalesce(array_prepend({1}, {0}), array({0}))"),
    ("list_has_any array_has_any", "same same", "arrays_overlap(array_compact({0}), array_compact({1}))"),
    ("list_has_all array_has_all", "same same", "(size(array_except(array_compact({1}), {0})) = 0)"),
    ("array_to_string", "list text", _joined),
    ("map_entries", "map", "map_entries({0})"),
    ("struct_extract", "struct text", _member),
]

RULES: dict[str, list[Rule]] = {}
for _names, _takes, _body in _TABLE:
    for _name in _names.split():
        RULES.setdefault(_name, []).append(Rule(tuple(_takes.split()), _body))

# {tail} is FILTER and OVER. Spark's own collect_list drops nulls, and its min_by does not.
AGGREGATES = {
    **{same: f"{same}({{distinct}}{{0}}){{tail}}" for same in ("count", "min", "max", "sum", "bool_or", "bool_and")},
    "count_if": "sum(int({0})){tail}",
    "any_value": "any_value({0}, TRUE){tail}",
    **dict.fromkeys(("arg_min", "min_by"), "min_by({0}, CASE WHEN {0} IS NOT NULL THEN {1} END){tail}"),
    **dict.fromkeys(("arg_max", "max_by"), "max_by({0}, CASE WHEN {0} IS NOT NULL THEN {1} END){tail}"),
    "arg_min_null": "min_by({0}, {1}){tail}",
    "list": "nullif(collect_list({distinct}named_struct('v', {0})){tail}.v, array())",
    **{same: f"{same}(){{tail}}" for same in ("row_number", "rank", "dense_rank")},
}
