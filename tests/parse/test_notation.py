import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docbeam.transforms.parse.notation import raised, struck, with_superscripts_spelt


@pytest.mark.parametrize(
    ("before", "text", "after", "written"),
    [
        ("3 × 10", "6", "", "^6"),
        ("10", "−3", "", "^-3"),
        ("40 m", "2", "", "^2"),
        ("면적은 84m", "2", "이다", "^2"),
        ("mol", "–1", "", "^-1"),
        ("(a+b)", "2", "", "^2"),
        ("x", "i+1", "", "^(i+1)"),
        ("Ca", "2+", "", "^2+"),
        ("Hartley", "12", "", "[12]"),
        ("as shown.", "3,5–7", "", "[3,5–7]"),
        ("in 2019", "4", "", "[4]"),
        ("(WHO)", "4", "", "[4]"),
        ("증가하였다", "1)", "", "[1]"),
        ("12.5", "1)", "", "[1]"),
        ("12.5", "a", "", "[a]"),
        ("shown", "[4]", "", "[4]"),
        ("", "1", "Department", "[1]"),
        ("with ", "14", "C-labelled", "14"),
        ("the 21", "st", "", "st"),
        ("Brand", "TM", "", "TM"),
        ("0.48", "**", "", "**"),
    ],
)
def test_raised_runs(before, text, after, written):
    assert raised(before, text, after) == written


def test_superscript_characters_are_written_like_raised_runs():
    assert (
        with_superscripts_spelt("3×10⁻⁶ per m², as Hartley¹² found")
        == "3×10^-6 per m^2, as Hartley[12] found"
    )


def test_spaces_stay_outside_the_strike_marks():
    assert (struck(" old fee "), struck(" ")) == (" ~~old fee~~ ", " ")


@settings(derandomize=True)
@given(
    st.text("ab 가(.1", max_size=5),
    st.integers(0, 10**6),
    st.from_regex(r"[0-9][0-9,)a-]{0,4}", fullmatch=True),
)
def test_a_raised_number_never_lengthens_the_number_before_it(before, number, text):
    assert raised(f"{before}{number}", text)[0] in "^["
