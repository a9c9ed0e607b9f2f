"""A proposed plan never fails on the data that it was proposed from."""

import datetime as dt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tools import texts

import lakewash as lw

NAMES = [
    "x",
    "id",
    "importe",
    "fecha",
    "año",
    "pais",
    "lat",
    "telefono",
    "version",
    "pct %",
    "cantidad",
    "activo",
    "cp",
]
DATE_FORMATS = [
    "%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%d-%m-%y", "%d.%m.%Y", "%Y%m%d", "%d %b %Y", "%b %d, %Y", "%d/%m/%y",
    "%d/%m/%Y %H:%M", "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S+02:00", "%m/%d/%Y %I:%M %p",
]  # fmt: skip
NUMBER_FORMATS = ["", ".0f", ".1f", ".2f", ".3f", ",.0f", ",.2f", ",.3f", "+.0f", "05.0f", ".18e", ".5E", "g", ".25f"]
DRESSES = ["{}", "{}", "{}", "{} €", "${}", "{}%", "({})", "{}-", "+{}", "EUR {}", " {} ", "{} kg"]
MARKS = [{}, {}, {",": ".", ".": ","}, {",": " ", ".": ","}, {",": "'"}]
ODDITIES = [
    None, "", " ", "-", "- €", "?", "NA", "N/A", "None", "none", "error", "pendiente", "#DIV/0!", "ilimitado", "0", "1",
    "-0", "00", "1.0", "1.00", "1.000", "1,000", "0.000", "12E3", "1E+12", "1e400", "1e-400", "0e-50", "3-", "<5", "B-7",
    "+34612345678", "9223372036854775808", "31/02/2024", "00/00/0000", "01/13/2024", "13/01/2024", "1/1/2024 25:00",
    "45323", "45323,5", "sí", "Ã±", "\u200b7", "٣", "1" * 45,
]  # fmt: skip

numbers = st.sampled_from(
    [
        st.integers(0, 12),
        st.integers(-2000, 99_999),
        st.integers(-(10**20), 10**20),
        st.floats(-1, 1),
        st.builds(lambda digits, power: digits * 10.0**power, st.floats(1, 9), st.integers(-26, 26)),
        st.floats(0, 999),
        st.floats(-1e7, 1e7),
        st.floats(allow_nan=False, allow_infinity=False),
    ]
)


@st.composite
def number_styles(draw):
    size, digits = draw(numbers), draw(st.sampled_from(NUMBER_FORMATS))
    marks, dresses = draw(st.sampled_from(MARKS)), draw(st.lists(st.sampled_from(DRESSES), min_size=1, max_size=2))
    written = size.map(lambda number: format(number, digits).translate(str.maketrans(marks)))
    return st.builds(str.format, st.sampled_from(dresses), written)


moments = st.datetimes(dt.datetime(1890, 1, 1), dt.datetime(2090, 1, 1))
styles = st.one_of(
    number_styles(),
    number_styles(),
    st.sampled_from(DATE_FORMATS).map(lambda spelled: moments.map(lambda moment: moment.strftime(spelled))),
    st.sampled_from(
        [
            st.sampled_from(["sí", "NO", "SI", "true", "n", "y"]),
            st.from_regex(r"(\+34 ?)?6[0-9]{8}", fullmatch=True),
            st.from_regex(r"[0-9]{8}[A-Z]", fullmatch=True),
            st.from_regex(r"[a-z]{1,4}@[a-z]{2}\.es", fullmatch=True),
            st.text("0123456789.,-+ eE%/:'", max_size=8),
            st.text(max_size=5),
        ]
    ),
)


@st.composite
def tables(draw):
    """A few columns, each written in one or two styles, with a few odd values. Rows may be there many times."""
    height, columns = draw(st.integers(1, 8)), {}
    copies = draw(st.sampled_from([1, 1, 30]))
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True)):
        values = st.one_of(draw(st.lists(styles, min_size=1, max_size=2)))
        usual = draw(st.lists(values, min_size=height, max_size=height))
        columns[name] = usual * copies + draw(
            st.lists(st.sampled_from([usual[0]] * 40 + ODDITIES), min_size=2, max_size=2)
        )
    return texts(**columns)


@settings(max_examples=60)
@given(tables(), st.sampled_from([None, None, "es-ES", "en-US"]))
def test_a_proposed_plan_and_its_saved_copy_clean_their_own_data(frame, locale):
    first = lw.clean(frame, locale=locale)
    replayed = lw.clean(frame, lw.Plan.parse(first.plan.to_yaml()))
    assert replayed.data.equals(first.data)
    assert replayed.changes.equals(first.changes)


@pytest.mark.parametrize(
    "written",
    [["1.500", "2e-5"], ["3-", "007-"], ["+123456789", "-0"], ["1e400", "2"], ["1e-35", "2", "3", "4"]],
    ids=" ".join,
)
def test_rare_forms_do_not_fail_their_own_plan(written):
    done = lw.clean(texts(x=written), locale="es-ES")
    assert done.data["x"].null_count() == 0
