import pytest

from biotope.engine.duckdb import DuckDB
from biotope.sql.quoting import literal
from biotope.values import detect
from biotope.values.detect import DECIMAL_COMMA, Detection, TypedText
from biotope.values.notation import Notation
from biotope.values.policies import LOAD
from biotope.values.probe import TypeProbe

NUMBERS, DATES = TypedText("cell", "float"), TypedText("cell", "date")


@pytest.fixture
def probe(tmp_path):
    with DuckDB(tmp_path) as engine:
        yield lambda *texts: TypeProbe(engine, engine.table("cells", f"SELECT unnest({literal(texts)}) AS cell"))


def test_a_mistake_hides_a_notation_from_ingest_but_not_from_load(probe):
    mixed = probe("1,5", "2,25", "oops")
    assert detect.best_number_notation(mixed, LOAD, [NUMBERS], [NUMBERS]) == Detection((DECIMAL_COMMA,))
    assert not detect.exact_notations(mixed, {NUMBERS: "1,5"})
    assert detect.exact_notations(probe("1,5", None), {NUMBERS: "1,5"})[NUMBERS].notation == DECIMAL_COMMA


def test_a_tie_is_never_guessed(probe):
    numbers = probe("1,250")
    assert detect.best_number_notation(numbers, LOAD, [NUMBERS], [NUMBERS]).ambiguous
    assert not detect.exact_notations(numbers, {NUMBERS: "1,250"})
    dates = probe("01/02/2024")
    assert detect.best_date_notations(dates, LOAD, DATES, None).ambiguous
    assert detect.best_date_notations(dates, LOAD, DATES, "mdy") == Detection((Notation(date_format="%m/%d/%Y"),))
    assert not detect.exact_notations(dates, {DATES: "01/02/2024"})
    assert detect.exact_notations(probe("02/02/2024"), {DATES: "02/02/2024"})


def test_other_columns_settle_the_order_of_day_and_month_only_if_they_agree():
    either, day_first, month_first = map(detect.date_candidates, ("01/02/2024", "31/01/2024", "01/31/2024"))
    assert detect.agreed_date_order([either]) is None
    assert detect.agreed_date_order([either, day_first]) == "dmy"
    assert detect.agreed_date_order([either, day_first, month_first]) is None
