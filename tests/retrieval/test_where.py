"""The filter language: how values are read, and that its translation to tags means the same."""

import operator
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbeam.schemas.attributes import own_attributes, tags_of
from docbeam.schemas.errors import UsageError
from docbeam.schemas.values import AMBIGUOUS, read_value
from docbeam.schemas.where import parse_where, tag_filter

COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
signs = st.sampled_from(list(COMPARE))
numbers = st.integers(-30, 30) | st.integers(-(10**25), 10**25) | st.decimals(-2000, 2000, places=2)
days = st.dates(date(2023, 11, 1), date(2024, 2, 1))


def passes(metadata, *conditions):
    return tag_filter(parse_where(conditions)).passes(tags_of(own_attributes(metadata)))


@pytest.mark.parametrize(
    ("text", "spellings"),
    [
        ("1200", [1200, 1200.0, "1,200", " 1200.00 ", "1.2E+03"]),
        ("-0.5", [-0.5, "-.5", "−0.50"]),
        ("true", [True, "TRUE"]),
        ("2024-03-01", ["2024. 3. 1.", "2024/03/01", "2024.3.1", "2024년 3월 1일 금요일", "1-Mar-2024"]),
        ("2024-12-25", ["25/12/2024", "12/25/2024", "December 25, 2024"]),
        ("2024-03", ["2024년 3월", "2024/3", "Mar 2024"]),
        (
            "2024-03-01T14:05:00",
            ["2024-03-01 14:05", "2024. 3. 1. 오후 2:05:00", "2024-03-01T14:05:00.1+09:00"],
        ),
    ],
)
def test_spellings_of_one_value(text, spellings):
    assert {read_value(each) for each in spellings} == {read_value(text)}
    assert read_value(text).text == text


@pytest.mark.parametrize("text", ["3/1/2024", "01.03.2024", "24/03/01", "1-Mar-24", "1,5", "1.200,50"])
def test_a_value_that_reads_two_ways_has_no_order_and_is_no_bound(text):
    assert read_value(text) == (text, AMBIGUOUS, "")
    assert passes({"a": text}, f"a={text}") and not passes({"a": text}, "a>0")
    with pytest.raises(UsageError, match=text):
        parse_where([f"a>={text}"])


def test_codes_equal_only_themselves():
    assert not passes({"id": "007"}, "id=7") and passes({"id": "007"}, "id=007", "id<8")
    assert not passes({"id": 2**63 + 1}, f"id={2**63}") and not passes({"id": "12e3"}, "id=12000")
    assert not passes({"fee": "$5"}, "fee=€5") and passes({"fee": "₩1,200"}, "fee>1000")


@given(numbers, signs, numbers)
def test_numbers_compare_as_numbers(value, sign, bound):
    for other in (bound, value):
        expected = COMPARE[sign](Decimal(value), Decimal(other))
        assert passes({"n": f"{value:,}"}, f"n{sign}{other}") == expected


@given(days, st.none() | st.times(), signs, days)
def test_a_day_stands_for_all_its_times(day, time, sign, bound):
    value = datetime.combine(day, time).isoformat() if time else f"{day.year}. {day.month}. {day.day}."
    for other in (bound, day):
        assert passes({"d": value}, f"d{sign}{other}") == COMPARE[sign](day, other)
    if sign not in ("=", "!="):
        assert passes({"d": value}, f"d{sign}{bound.year}") == COMPARE[sign](day.year, bound.year)
        months = (f"{each:%Y-%m}" for each in (day, bound))
        assert passes({"d": value}, f"d{sign}{bound:%Y/%m}") == COMPARE[sign](*months)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=300),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.text(max_size=8), json_values, max_size=3))
def test_any_metadata_passes_a_condition_on_each_of_its_counted_values(metadata):
    for key, value, _ in own_attributes(metadata):
        if value and not key.endswith("!") and not value.startswith("="):
            assert passes(metadata, f"{key}={value}") and not passes(metadata, f"{key}!={value}")


def test_lists_nesting_letter_case_and_missing_keys():
    metadata = {
        " Team ": "Legal",
        "groups": ["hr", "sales"],
        "owner": {"site": "부산"},
        "none": None,
        "no": [],
    }
    assert passes(metadata, "TEAM = Legal", "groups=sales", "groups=it", "owner.site=부산", "no!=x")
    for condition in ("team=legal", "groups!=hr", "absent!=x", "none!=x", "absent<5"):
        assert not passes(metadata, condition), condition


def test_own_metadata_cannot_pass_for_what_was_read():
    assert not passes({"doc": {"year": 2020}}, "doc.year=2020")
    assert passes({"doc.year": 2020}, "own.doc.year=2020")


@pytest.mark.parametrize("where", ["a=b", ["a"], ["=b"], ["a="], ["a==b"], ["a>text"], [1], ["a>1"] * 31])
def test_faulty_conditions_are_usage_errors(where):
    with pytest.raises(UsageError):
        parse_where(where)
