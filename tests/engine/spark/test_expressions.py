"""An expression has DuckDB's value on Spark, where DuckDB parses it, prints it and runs it on each partition."""

import math
import random
import struct

import pytest

from biotope.sql.quoting import literal
from biotope.values.notation import Notation

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark")]

TEXTS = [
    *(None, "", " ", "a", "hello", " padded\u00a0", "line\n", "a\rb", "\x0b", "a|b||c", 'it\'s \\ "q" `t` ${x} {0}'),
    *("Straße ΟΔΟΣ İi ǅ ᾀ ﬁ", "é😀x", "a\0b", "50%_", "abcabc", "x1y22z", "[a]&&b", "\x1f\x7f/\b"),
]
NUMERALS = [
    *(
        None,
        "",
        "0",
        "-0",
        "+7",
        " 42 ",
        "\t3\n",
        "007",
        "1.5",
        "2.5",
        "-2.5",
        "1.",
        ".5",
        "1e3",
        "1.25E1",
        "1e-1",
        "-",
    ),
    *("1e", "1d", "1f", "1,234", "1.234,5", "1 000", "−5", "٣", "inf", "-Infinity", "NaN", "1e999", "0E8", "127.5"),
    *("9223372036854775807", "9223372036854775808", "9007199254740993", "0.10000000000000001", "0.10000000000000002"),
    *("1.2345678901234567e-30", "0.30000000000000004", "true", "T", "no", "on", " true", "NA"),
]
DATES = [
    *(None, "", "2020-02-29", "2021-02-29", " 2020-1-2 ", "2020/01/02", "20-01-02", "2020-01", "2020", "2020-01-02x"),
    *("2020-01-02 10:00", "2020-01-02T23:59:59.1234567Z", "2020-01-02 10:00:60", "2020-01-02T25:00", "1500-03-01"),
    *("2020-01-02 01:00:00+02:30", "2020-01-02 23:00-05", "2020-01-02 10:00:00 UTC", "2020-01-02 10:00:00.50"),
    *("2020-01-02 10:00:00UTC", "3 jan 2021", "03  January 2021", "31/12/69 12:05 am", "1/2/68 1:5 PM", "13.1.2020"),
]


def table(engines, **columns):
    """Give both engines the relation `t`: for each name, its type and values."""
    duckdb = engines[0]
    listed = ", ".join(f"unnest(CAST({literal(values)} AS {kind}[])) AS {n}" for n, (kind, values) in columns.items())
    duckdb.store("t", f"SELECT {listed}", duckdb.scratch / "t.parquet")
    for engine in engines:
        engine.stored("t", duckdb.scratch / "t.parquet")


def differences(engines, expressions):
    """`repr` tells -0.0 from 0.0, 1 from 1.0, and takes NaN for NaN."""
    if isinstance(expressions, str):
        expressions = [part.strip() for line in expressions.split("\n") for part in line.split(" ; ") if part.strip()]
    query = f"SELECT {', '.join(expressions)} FROM t ORDER BY _n"
    expected, found = (engine.rows("compare", query) for engine in engines)
    inputs = engines[0].rows("inputs", "SELECT * FROM t ORDER BY _n")
    return [
        (expression, row, a, b)
        for row, ours, theirs in zip(inputs, expected, found, strict=True)
        for expression, a, b in zip(expressions, ours, theirs, strict=True)
        if repr(a) != repr(b)
    ]


def test_text_and_hashes(engines):
    table(engines, s=("VARCHAR", TEXTS * 3), n=("BIGINT", [2, -2, 0, 7, None, -9, 1] * 8))
    assert not differences(
        engines,
        r"""
        sha256(s) ; left(sha256(s || chr(31) || n), 16) ; md5(s) ; sha1(s) ; hex(s) ; length(s) ; strlen(s)
        ascii(s) ; unicode(s) ; upper(s) ; lower(s) ; trim(s) ; ltrim(s) ; rtrim(s, 'c ') ; trim(s, 'a' || chr(10))
        left(s, n) ; right(s, n) ; substr(s, n) ; substr(s, n, 3) ; substr(s, 3, n) ; substr(s, -3, n) ; s[n] ; s[n:4]
        s[2:n] ; instr(s, 'b') ; contains(s, '') ; starts_with(s, 'a') ; suffix(s, 'c') ; replace(s, 'a', '$1\')
        translate(s, 'aab😀' || chr(0), 'xy') ; translate(s, 'a', chr(0)) ; repeat(s, n) ; lpad(s, n::INT, '-+')
        rpad(s, 4, 'é')
        concat(s, n, NULL) ; concat_ws('-', s, n) ; string_split(s, '|') ; split_part(s, '|', n) ; nullif(s, 'a')
        s LIKE '%\%' ; s NOT LIKE 'a_b' ; s ILIKE 'STRA%' ; s LIKE '50!%%' ESCAPE '!' ; s < 'é' ; s IN ('a', NULL)
        CASE s WHEN 'a' THEN 1 WHEN '' THEN 2.5 END ; greatest(s, 'b') ; s IS NOT DISTINCT FROM NULL
        printf('%s-%03d:%d', s, n, n) ; format('{}:{}', s, n)
        s = 'it''s \ "q" `t` ${x} {0}' ; to_json(s) ; to_json([s, NULL]) ; to_json({'a"': s, 'n': [n]})
        """,
    )


def test_regular_expressions(engines):
    table(engines, s=("VARCHAR", TEXTS))
    assert not differences(
        engines,
        r"""
        regexp_matches(s, 'e$') ; regexp_matches(s, 'a.b') ; regexp_matches(s, '\s') ; regexp_matches(s, '\bx')
        regexp_matches(s, '[[:digit:]][[:^alpha:]]') ; regexp_matches(s, '[[&&]') ; regexp_matches(s, '[^]\S]')
        regexp_matches(s, 'É', 'i') ; regexp_matches(s, '\p{Lu}') ; regexp_matches(s, '{0') ; regexp_matches(s, '\x00')
        regexp_full_match(s, 'a|hello|line') ; s SIMILAR TO '(abc){2}' ; regexp_extract(s, '(?P<d>\d+)(q)?', 1)
        regexp_extract(s, '(q)?a', 1) ; regexp_extract(s, '\d\d') ; regexp_extract_all(s, '(\d)\d*', 1)
        regexp_replace(s, '(b)c', '\10$\\\0') ; regexp_replace(s, '(b)c', '<\1>', 'g') ; regexp_replace(s, '^', '>')
        regexp_replace(s, 'x*', '-') ; string_split_regex(s, '[|\d]')
        """,
    )


def test_numbers(engines):
    doubles = [
        2.5,
        -2.5,
        0.5,
        -0.3,
        0.0,
        -0.0,
        1.005,
        2.675,
        1e300,
        2.0**63,
        math.inf,
        math.nan,
        None,
        0.49999999999999994,
    ]
    table(engines, x=("DOUBLE", doubles), n=("BIGINT", [7, -7, 0, 25, -15, 0, 2**40, None, 3, 1, 0, 0, 0, 2**53 + 1]))
    assert not differences(
        engines,
        """
        x / n ; n / 2 ; n // 2 ; n % 4 ; x % n ; x // 2 ; n * 1.5 ; x * 1.1 + n ; -x ; abs(x) ; sign(x) ; sqrt(x)
        round(x) ; round(x, 2) ; round(n, -1) ; round(n * 0.25, 1) ; floor(x) ; ceil(x) ; trunc(x)
        floor(n * 0.3) ; isnan(x) ; isinf(x) ; isfinite(x) ; n >> 2 ; n & 6 ; x > n ; x = 0 ; n = '7' ; least(x, n)
        n BETWEEN 0 AND 7.5 ; TRY_CAST(x AS BIGINT) ; TRY_CAST(n AS TINYINT) ; TRY_CAST(n AS UTINYINT)
        CAST(x AS BOOLEAN)
        CAST(n * 0.5 AS BIGINT) ; TRY_CAST(x AS DECIMAL(9, 2)) ; CAST(n * 0.10 AS DOUBLE) ; CAST(n * 0.10 AS VARCHAR)
        CAST(TRY_CAST(x AS DECIMAL(2, 2)) AS VARCHAR) ; length(CAST(n AS VARCHAR)) * 1000000000 ; if(n, 1, 0)
        """,
    )


def test_the_text_and_the_rounding_of_a_double(engines):
    chance = random.Random(1)
    doubles = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(300)]
    doubles += [chance.random() * 10.0 ** chance.randint(-8, 22) for _ in range(300)]
    doubles += [2.0**power for power in range(-1074, 1024, 13)] + [float(f"1e{power}") for power in range(-8, 24)]
    doubles += [float(f"{chance.randrange(10**digits)}5e-3") for digits in range(1, 16) for _ in range(10)]
    doubles += [2e23, 2.0**-44, 2.82879384806159e17, 1.7976931348623157e308, 0.1, -0.0, 0.0, -math.inf, math.nan, None]
    table(engines, x=("DOUBLE", doubles))
    assert not differences(engines, "CAST(x AS VARCHAR) ; to_json(x) ; printf('%.16e', x) ; round(x, 2) ; round(x, 15)")


def test_numbers_from_text(engines):
    table(engines, s=("VARCHAR", NUMERALS))
    casts = [f"TRY_CAST(s AS {kind})" for kind in ("BIGINT", "TINYINT", "DOUBLE", "DECIMAL(9, 1)", "BOOLEAN")]
    spelled = [
        f"CASE WHEN {spelling.fits(kind, 's')} THEN {spelling.read(kind, 's')} END"
        for spelling, kind in [(Notation(), "integer"), (Notation(), "float"), (Notation(",", grouped=True), "float")]
    ]
    assert not differences(engines, [*casts, "TRY(CAST(s AS INTEGER))", *spelled])


def test_dates_from_text(engines):
    table(engines, s=("VARCHAR", DATES))
    assert not differences(
        engines,
        """
        TRY_CAST(s AS DATE) ; TRY_CAST(s AS TIMESTAMP) ; CAST(TRY_CAST(s AS TIMESTAMPTZ) AS VARCHAR)
        try_strptime(s, '%d %b %Y') ; try_strptime(s, '%d %B %Y') ; try_strptime(s, '%d/%m/%y %I:%M %p')
        try_strptime(s, '%d.%m.%Y') ; CAST(try_strptime(s, '%Y-%m-%d %H:%M:%S%z') AS TIMESTAMP)
        try_strptime(s, '%Y-%m-%d %H:%M:%S.%f')
        """,
    )


def test_dates(engines):
    moments = ["2021-01-03 23:59:01.25", "2020-01-31 00:00:00", "1582-10-10 12:00:00", "1969-12-31 23:59:59.5", None]
    table(engines, m=("TIMESTAMP", moments), d=("DATE", moments))
    assert not differences(
        engines,
        """
        CAST(m AS VARCHAR) ; CAST(d AS VARCHAR) ; year(d) ; quarter(d) ; month(m) ; day(d) ; hour(m) ; second(m)
        dayofweek(d) ; isodow(d) ; week(d) ; isoyear(d) ; dayofyear(d) ; decade(d) ; epoch(m) ; dayname(d) ; last_day(d)
        extract(MINUTE FROM m) ; date_trunc('month', m) ; date_trunc('week', d) ; d + 1 ; d - DATE '2020-01-01'
        date_add(d, INTERVAL 1 MONTH)
        m - INTERVAL '1 day 90 minutes' ; d < m ; d > '2020-06-01' ; make_date(year(d), 2, 3)
        date_diff('month', d, DATE '2020-02-01') ; date_diff('day', m, DATE '2020-02-01') ; date_diff('hour', d, m)
        strftime(m, '%Y-%m-%dT%H:%M:%S.%f %% %-d %b %A %I%p %j')
        """,
    )


def test_lists_and_structs(engines):
    lists = [[3, 1, None, 3], [], None, [None], [2, 5, 4]]
    table(engines, v=("BIGINT[]", lists * 3), n=("INTEGER", [3, 0, -1, None] * 3))
    assert not differences(
        engines,
        """
        len(v) ; v[n] ; v[n:] ; v[2:n] ; list_sort(v) ; list_sort(v, 'DESC') ; list_sort(list_distinct(v)) ; list_min(v)
        list_count(v) ; list_unique(v) ; list_any_value(v) ; list_last(v) ; list_reverse(v) ; list_contains(v, n)
        list_position(v, n) ; list_append(v, n) ; list_prepend(n, v)
        list_concat(v, [1]) ; v || [n] ; flatten([v, [n]]) ; v <> [2, 5, 4]
        list_has_any(v, [n, 1]) ; list_has_all(v, [n, 1]) ; array_to_string(v, ', ')
        CAST(v AS VARCHAR[]) ; range(1, n)
        list_transform(v, lambda x, i: x * i + n) ; list_filter(v, lambda n: n > 2) ; struct_pack("A b" := n)."a B"
        list_transform([{'k': v}], lambda s: list_transform(s.k, lambda s: s + 1))
        """,
    )


def test_functions_that_spark_lacks_or_computes_otherwise(engines):
    table(engines, s=("VARCHAR", TEXTS))
    assert not differences(
        engines,
        """
        levenshtein(s, 'a') ; ln(length(s) + 1) ; pow(1.1, length(s)) ; regexp_matches('a', regexp_escape(s))
        regexp_replace(s, 'a*', '-', 'g') ; CAST([s] AS TEXT) ; to_json({'a': s}) ->> '$.a' ; CAST('0x1F' AS BIGINT)
        [upper(part) FOR part IN string_split(s, '|') IF part <> ''] ; s GLOB 'a*' ; strip_accents(s)
        """,
    )
