"""Parse a user's SQL expression, and admit only what depends on the row alone."""

from __future__ import annotations

import re
from itertools import pairwise

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from biotope.core.errors import BiotopeError, nearest
from biotope.mapping.expr.size_limit import limit_size

MAX_LENGTH = 100_000

FUNCTIONS = frozenset(
    """
    abs acos array_contains array_distinct array_extract array_has array_has_all array_has_any array_intersect
    array_length array_position array_slice array_sort array_to_string ascii asin atan atan2 base64 bit_length cbrt
    ceil ceiling char_length character_length chr coalesce concat concat_ws contains cos damerau_levenshtein date
    date_add date_diff date_part date_sub date_trunc datediff datepart datetrunc day dayname dayofmonth dayofweek
    dayofyear decade degrees ends_with epoch epoch_ms even exp flatten floor format gcd greatest hamming hex hour if
    ifnull instr isfinite isinf isnan isodow isoyear jaccard jaro_similarity jaro_winkler_similarity json_array_length
    json_exists json_extract json_extract_string json_keys json_type json_valid json_value last_day lcase lcm least left
    len length levenshtein list_any_value list_append list_avg list_concat list_contains list_count list_distinct
    list_extract list_filter list_first list_has list_has_all list_has_any list_intersect list_last list_max list_median
    list_min list_position list_prepend list_reduce list_reverse list_reverse_sort list_slice list_sort list_sum
    list_transform list_unique list_value ln log log10 log2 lower lpad ltrim make_date make_timestamp md5 minute mod
    month monthname nfc_normalize nullif ord pi position pow power prefix printf quarter radians regexp_escape
    regexp_extract regexp_extract_all regexp_full_match regexp_matches regexp_replace regexp_split_to_array repeat
    replace reverse right round round_even rpad rtrim second sha1 sha256 sign sin split split_part sqrt starts_with
    str_split str_split_regex strftime string_split string_split_regex string_to_array strip_accents strlen strpos
    strptime struct_extract struct_pack substr substring suffix tan to_hex to_json to_timestamp translate trim trunc
    try try_strptime ucase unicode upper url_decode url_encode week weekday weekofyear year
    """.split()  # noqa: SIM905
)
# Words that may stand before a bracket without being a function.
_SYNTAX = frozenset(
    """
    all and any array as between by case cast decimal else escape extract for from glob if ilike in interval is like not
    numeric or struct then to try_cast varchar char when
    """.split()  # noqa: SIM905
)
_NOT_OF_THE_ROW = (
    exp.Query, exp.Table, exp.Values, exp.Window, exp.Star, exp.Columns, exp.Placeholder, exp.Parameter, exp.Unnest,
    exp.Explode, exp.PositionalColumn, exp.Alias, exp.Aliases, exp.Command, exp.CurrentDate, exp.CurrentTime,
    exp.CurrentTimestamp, exp.CurrentUser, exp.CurrentSchema, exp.CurrentCatalog, exp.CurrentRole, exp.SessionUser,
    exp.Localtime, exp.Localtimestamp,
)  # fmt: skip
_AXIS_OUTSIDE_QUOTES = re.compile(r"""'[^']*'|"[^"]*"|(?<!\w)(\$[a-z]\w*)""")
_RULE = "An expression sees one row: it cannot run a query, read a file or a setting, or depend on chance or the time."


def parse_expression(text: str) -> exp.Expr:
    """Parse and check an expression. `$item` becomes the column `"$item"`.

    The user's text is never run: only SQL that is generated from the returned tree.
    """
    if len(text) > MAX_LENGTH:
        raise BiotopeError(
            f"the expression is longer than the limit of {MAX_LENGTH:,} characters.",
            code="expression_too_large",
            limit=MAX_LENGTH,
        )
    source = _AXIS_OUTSIDE_QUOTES.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], text)
    dialect = Dialect.get_or_raise("duckdb")
    try:
        tokens = dialect.tokenize(source)
        trees = [tree for tree in dialect.parser().parse_into(exp.Condition, tokens, source) if tree]
    except ParseError as error:
        near = next((fault["highlight"] for fault in error.errors if fault.get("highlight")), text)
        raise BiotopeError(
            f"not a valid SQL expression, near '{near}'.", code="invalid_expression", near=near
        ) from error
    except (SqlglotError, RecursionError, IndexError) as error:
        raise BiotopeError(
            "not a valid SQL expression: check its quotes and brackets.", code="invalid_expression"
        ) from error
    if len(trees) != 1:
        raise BiotopeError("give exactly one SQL expression.", code="invalid_expression")
    if outside := trees[0].find(*_NOT_OF_THE_ROW):
        part = outside.sql("duckdb")[:80]
        raise BiotopeError(f"`{part}` is not allowed. {_RULE}", code="expression_not_allowed", part=part)
    for token, following in pairwise(tokens):
        is_word = token.token_type in (TokenType.IDENTIFIER, TokenType.STRING) or re.match(r"\w", token.text)
        name = token.text.lower()
        is_syntax = token.token_type != TokenType.IDENTIFIER and _SYNTAX.issuperset(name.split()[-1:])
        if is_word and following.token_type == TokenType.L_PAREN and name not in FUNCTIONS and not is_syntax:
            hint = nearest(name, FUNCTIONS)
            raise BiotopeError(
                f"the function '{token.text}' is not allowed. {hint if 'mean' in hint else _RULE}",
                code="function_not_allowed",
                function=token.text,
            )
    _check_calls(trees[0])
    try:
        limit_size(trees[0])
    except RecursionError as error:
        raise BiotopeError("the expression is nested too deeply. Simplify it.", code="expression_too_large") from error
    return trees[0]


def _check_calls(tree: exp.Expr) -> None:
    """Refuse `x.lower()` and named arguments, since `limit_size` finds arguments by their position."""
    for node in tree.walk():
        if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
            raise BiotopeError(
                "a function cannot follow a dot. Write lower(x), not x.lower().", code="expression_not_allowed"
            )
        if isinstance(node, exp.PropertyEQ | exp.Kwarg) and not isinstance(node.parent, exp.Struct):
            raise BiotopeError(
                "give a function's arguments in their order, without names.", code="expression_not_allowed"
            )
