"""A double's text and its rounding, digit for digit as DuckDB has them.

Java before version 19 does not always give the shortest digits, and no version gives the exact 17. So where Java's own
text has more than 15 digits, they are worked out from the bits. A number is held as digits `d` and a power `p`, and
means 0.d times ten to the p.
"""

from __future__ import annotations

from collections.abc import Callable

from biotope.engine.spark.terms import each, let, variable

_LEAST_NORMAL = "2.2250738585072014E-308D"
_SPLITTER = 2**27 + 1


def as_text(number: str) -> str:
    """`0.0001`, `1e-05`, `1e+16`."""
    return _written(number, ("nan", "inf"), lambda size: _laid_out(_shortest(size), -4, 16, "%+03d"))


def as_json(number: str) -> str:
    """`0.000001`, `1e-7`, `1e21`."""
    return _written(number, ("NaN", "Infinity"), lambda size: _laid_out(_shortest(size), -6, 21, "%d"))


def as_scientific(number: str, decimals: int) -> str:
    """As C's `%.<decimals>e`."""

    def layout(n: str) -> str:
        fraction = f"rpad(substr({n}.d, 2), {decimals}, '0')"
        return f"concat(left({n}.d, 1), '.', {fraction}, format_string('e%+03d', {n}.p - 1))"

    def digits(size: str) -> str:
        return let(let(_exact(size), lambda exact: _rounded(exact, str(decimals + 1))), layout)

    return _written(number, ("nan", "inf"), digits, f"0.{'0' * decimals}e+00")


def rounded(number: str, places: int) -> str:
    """Halves go away from zero. Dekker's exact product tells a true half from one that the scaling made."""
    scale = 10.0**places
    high = (spread := scale * _SPLITTER) - (spread - scale)

    def result(x: str) -> str:
        size, scaled = f"abs({x})", f"(abs({x}) * {scale}D)"
        upper = f"({size} * {_SPLITTER}D - ({size} * {_SPLITTER}D - {size}))"
        lower = f"({size} - {upper})"
        error = (
            f"{upper} * {high}D - {scaled} + {upper} * {scale - high}D + {lower} * {high}D + {lower} * {scale - high}D"
        )
        whole = f"if(abs({scaled} - rint({scaled})) = 0.5D, {scaled} + if({error} < 0, -0.5D, 0.5D), rint({scaled}))"
        return f"if({scaled} < double('inf'), signum({x}) * {whole} / {scale}D, {x})"

    return let(number, result)


def _written(number: str, words: tuple[str, str], digits: Callable[[str], str], zero: str = "0.0") -> str:
    return let(
        number,
        lambda x: (
            f"concat(if(startswith(string({x}), '-'), '-', ''), CASE WHEN isnan({x}) THEN '{words[0]}'"
            f" WHEN abs({x}) = double('inf') THEN '{words[1]}' WHEN {x} = 0 THEN '{zero}'"
            f" WHEN {x} IS NOT NULL THEN {digits(f'abs({x})')} END)"
        ),
    )


def _laid_out(digits: str, low: int, high: int, exponent: str) -> str:
    def layout(n: str) -> str:
        d, p = f"{n}.d", f"{n}.p"
        return (
            f"CASE WHEN {p} <= {low} OR {p} > {high} THEN"
            f" concat(rtrim('.', concat(left({d}, 1), '.', substr({d}, 2))), format_string('e{exponent}', {p} - 1))"
            f" WHEN {p} <= 0 THEN concat('0.', repeat('0', -{p}), {d})"
            f" WHEN {p} >= length({d}) THEN concat(rpad({d}, {p}, '0'), '.0')"
            f" ELSE concat(left({d}, {p}), '.', substr({d}, {p} + 1)) END"
        )

    return let(digits, layout)


def _number(digits: str, power: str) -> str:
    return f"named_struct('d', {digits}, 'p', int({power}))"


def _shortest(size: str) -> str:
    """The fewest digits that read back as the number and, of those, the nearest."""

    def searched(exact: str) -> str:
        # Above a power of two the doubles lie twice as far apart, so the nearest digits may miss where the next hit.
        tries = each(
            f"sequence(if({size} < {_LEAST_NORMAL}, 2, 30), 34)", lambda i: _rounded(exact, f"({i} div 2)", f"{i} % 2")
        )
        return each(tries, lambda n: f"double(concat('0.', {n}.d, 'e', {n}.p)) = {size}", "filter") + "[0]"

    def chosen(java: str) -> str:
        digits = f"trim('0', replace(substring_index({java}, 'e', 1), '.', ''))"
        own = _number(digits, f"int(substring_index({java}, 'e', -1)) + 1")
        return f"if(double({java}) = {size} AND {size} >= {_LEAST_NORMAL}, {own}, {let(_exact(size), searched)})"

    return let(f"format_string('%.14e', {size})", chosen)


def _rounded(exact: str, count: str, bump: str = "0") -> str:
    whole = f"CAST(concat(left({exact}.d, {count}), '.', substr({exact}.d, {count} + 1, 18)) AS DECIMAL(37,18))"
    return let(
        f"string(bigint(bround({whole})) + {bump})",
        lambda d: _number(f"rtrim('0', {d})", f"{exact}.p + length({d}) - {count}"),
    )


def _exact(size: str) -> str:
    """The first 30 digits. The number is an integer times 2^e, and 2^-e is 5^e over 10^e."""

    def expanded(bits: str) -> str:
        whole, e = f"{bits}.d", f"{bits}.p"
        so_far, step = variable(), variable()
        factor = f"CAST(pow(if({e} < 0, 5, 2), least(10, abs({e}) - 10 * {step})) AS DECIMAL(7,0))"
        product = let(
            f"string(CAST({so_far}.d AS DECIMAL(30,0)) * {factor})",
            lambda d: _number(f"left({d}, 30)", f"{so_far}.p + length({d}) - length({so_far}.d)"),
        )
        start = _number(whole, f"length({whole}) + least({e}, 0)")
        padded = _number(f"rpad({so_far}.d, 30, '0')", f"{so_far}.p")
        return (
            f"aggregate(sequence(0, abs({e}) div 10), {start}, ({so_far}, {step}) -> {product}, {so_far} -> {padded})"
        )

    hexadecimal = f"format_string('%a', {size})"  # 0x1.8p3
    fraction = f"regexp_extract({hexadecimal}, '[.](.*)p', 1)"
    whole = f"conv(concat(substr({hexadecimal}, 3, 1), rpad({fraction}, 13, '0')), 16, 10)"
    return let(_number(whole, f"int(substring_index({hexadecimal}, 'p', -1)) - 52"), expanded)
