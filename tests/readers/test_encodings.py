"""The letters are right, or the file is refused with a message that names `--encoding`."""

from unittest.mock import Mock

import chardet
import pytest

from lakewash.errors import DataError, UsageError
from lakewash.readers.encoding import open_text

OTHERS = {
    "cp1250": ["Bielsko-Biała", "Świętokrzyskie", "Příbram"],
    "cp1251": ["Петров", "Казань"],
    "cp1253": ["Πάτρα", "Λάρισα"],
    "cp1254": ["Eskişehir", "Muğla", "Balıkesir"],
    "cp850": ["Cáceres", "Muñoz", "Gijón"],
    "mac_roman": ["Cáceres", "Muñoz", "Gijón"],
    "cp932": ["東京都", "さいたま市"],
    "cp949": ["서울특별시", "대한민국"],
    "gbk": ["北京市", "中国上海"],
}
WESTERN = [
    ["Muñoz"],
    ["Cáceres"],
    ["José"],
    ["AÑO", "DIRECCIÓN"],
    ["12,50 €"],
    ["Nº 4", "2ª planta"],
    ["João", "Conceição"],
    ["não"],
    ["Mês"],
    ["OBSERVAÇÃO"],
    ["Château"],
    ["Besançon"],
    ["Hélène", "août"],
    ["Müller", "Straße"],
    ["Name\u00a0", "North–South"],
]


def table(values):
    return "id;name\n" + "".join(f"{number};{value}\n" for number, value in enumerate(values))


@pytest.mark.parametrize("plain_rows", [0, 3000])
@pytest.mark.parametrize("encoding", OTHERS)
def test_another_encoding_is_refused_until_it_is_named(file, encoding, plain_rows):
    values = ["plain"] * plain_rows + OTHERS[encoding]
    content = table(values).encode(encoding)
    with pytest.raises(UsageError, match="--encoding"):
        file(content)
    with pytest.raises(DataError, match="--encoding"):
        file(content, encoding="cp1252")
    assert file(content, encoding=encoding).frame["name"].to_list() == values


@pytest.mark.parametrize("values", WESTERN, ids=ascii)
def test_windows_1252_with_few_accents_needs_no_option(file, values):
    assert file(table(values).encode("cp1252")).frame["name"].to_list() == values


def test_windows_1252_by_name_is_not_second_guessed(file):
    values = ["Ðóññêèé", "Êàçàíü"]
    assert file(table(values).encode("cp1252"), encoding="windows-1252").frame["name"].to_list() == values


@pytest.mark.parametrize("rows", [1, 200_000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_bad_byte_is_refused_with_its_line(file, rows, end):
    content = table(["Peñíscola"] * rows).replace("\n", end).encode() + "9;Jaén".encode("cp1252")
    with pytest.raises(UsageError, match=f"line {rows + 2:,} .*--encoding"):
        file(content)


def test_a_plan_for_windows_1252_does_not_garble_damaged_utf8(file):
    with pytest.raises(DataError, match="utf-8 text"):
        file(table(["Peñíscola"]).encode() + b"9;Ja\xe9n", encoding="cp1252")


@pytest.mark.parametrize(("encoding", "calls"), [("utf-8", 0), ("utf-16", 0), ("cp1252", 1)])
def test_chardet_is_asked_once_and_never_about_unicode(tmp_path, monkeypatch, encoding, calls):
    detect_all = Mock(wraps=chardet.detect_all)
    monkeypatch.setattr(chardet, "detect_all", detect_all)
    text = table(["Cáceres", "Muñoz", "Gijón", "Jaén", "Almería"])
    (tmp_path / "towns.csv").write_bytes(text.encode(encoding))
    assert open_text(tmp_path / "towns.csv", None).head() == text
    assert detect_all.call_count == calls
