"""Seeded values, judged by libraries that were written apart from lakewash."""

import random
from decimal import Decimal
from string import ascii_uppercase, digits

import phonenumbers
import polars as pl
import pytest
from engines import Polars
from hypothesis import given
from hypothesis import strategies as st
from stdnum import iban
from stdnum.br import cnpj, cpf
from stdnum.es import nif
from stdnum.pt import nif as portuguese_nif
from tools import texts

import lakewash as lw
from lakewash.plan import Column
from lakewash.rules.kinds import KINDS, kind_of

SYMBOLS = {"9": digits, "A": ascii_uppercase, "?": digits + ascii_uppercase}
ORACLES = {
    "spanish_id": (nif.is_valid, ["99999999A", "A9999999A", "A99999999"], 2000),
    "portuguese_nif": (portuguese_nif.is_valid, ["999999999"], 500),
    "cpf": (cpf.is_valid, ["99999999999"], 3000),
    "cnpj": (cnpj.is_valid, ["99999999999999", "????????????99"], 2000),
    "iban": (
        lambda code: iban.is_valid(code, check_country=False),
        ["ES" + "9" * 22, "GB99AAAA" + "9" * 14, "ES" + "9" * 21],
        2000,
    ),
}


@pytest.mark.parametrize("name", ORACLES)
def test_ids_agree_with_stdnum(engine, name):
    oracle, layouts, count = ORACLES[name]
    draw = random.Random(1).choice
    codes = ["".join(draw(SYMBOLS.get(char, char)) for char in layout) for layout in layouts for _ in range(count)]
    expected = [oracle(code) for code in codes]
    assert sum(expected) > 10
    assert engine.evaluate(texts(code=codes), lambda code: kind_of(name).read(code, Column()).valid) == expected


@pytest.mark.parametrize("country", ["ES", "PT", "BR", "GB", "US"])
def test_phones_agree_with_libphonenumber(country):
    kinds = (phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE)
    numbers = [phonenumbers.example_number_for_type(country, kind) for kind in kinds]
    styles = (phonenumbers.PhoneNumberFormat.NATIONAL, phonenumbers.PhoneNumberFormat.INTERNATIONAL)
    typed = [phonenumbers.format_number(number, style) for number in numbers for style in styles]
    read = Polars().evaluate(
        texts(phone=typed), lambda text: kind_of("phone").read(text, Column(country=country)).value
    )
    assert read == [
        phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) for number in numbers for _ in styles
    ]


@given(
    st.lists(st.decimals(-(10**12), 10**12, places=2), min_size=1, max_size=8),
    st.sampled_from([(".", ","), (",", "."), (" ", ","), ("'", "."), ("", ","), ("\u00a0", ",")]),
    st.sampled_from(["{}", "{} €", "${}"]),
)
def test_any_amount_as_written_is_read_exactly(amounts, marks, dress):
    written = [
        dress.format(f"{amount:,}".translate(str.maketrans({",": marks[0], ".": marks[1]}))) for amount in amounts
    ]
    assert lw.clean(texts(importe=written)).data["importe"].cast(pl.Decimal(38, 2)).to_list() == [
        *map(Decimal, amounts)
    ]


@given(
    st.lists(
        st.tuples(st.dates(), st.sampled_from(["{d}/{m}/{y}", "{y}-{m:02}-{d:02}", "{d:02}.{m:02}.{y}"])),
        min_size=1,
        max_size=8,
    )
)
def test_any_mix_of_day_first_dates_is_read(pairs):
    written = [layout.format(y=f"{day.year:04}", m=day.month, d=day.day) for day, layout in pairs]
    assert lw.clean(texts(fecha=written)).data["fecha"].to_list() == [day for day, _ in pairs]


USUAL_FORMS = {kind.types[0]: kind.usual(Column(type=kind.types[0])) for kind in KINDS}


@pytest.mark.parametrize("type_name", [name for name, pattern in USUAL_FORMS.items() if pattern])
@given(data=st.data())
def test_a_kinds_usual_form_needs_no_tidying(type_name, data):
    frame = texts(a=[data.draw(st.from_regex(USUAL_FORMS[type_name], fullmatch=True))])
    assert lw.clean(frame, lw.Plan(version=1, columns={"a": Column()})).data["a"].equals(frame["a"])
