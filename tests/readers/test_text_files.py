"""Text files beyond tidy CSV: rare separators, fixed widths, odd quotes, and rows that differ from their header."""

import pytest

from lakewash.errors import DataError
from lakewash.readers import encoding as decoding

TABLE = [("id", "room", "hour"), ("1", "blue", "09:30"), ("2", "red", "10:15"), ("3", "green", "11:00")]
STATION = """\
Hill station, north side
year  mm   tmax   rain  taken by
            degC    mm
2001   1    6.5   40.1  Ana Gil
2001   2  -17.5         Luis
2001  12    9.5    ---  María de la Paz
2002   1    8.0  110.0  Eva
"""


def lines(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("written", "separator"), [*((mark, mark) for mark in ["::", "#", "~", "||", "|~|", "¦"]), (" ", "spaces")]
)
def test_rare_separators(file, written, separator):
    loaded = file(lines(TABLE, written))
    assert (loaded.table, loaded.read["separator"]) == (TABLE, separator)


@pytest.mark.parametrize(
    ("text", "names", "last"),
    [
        ("id#kg\n1#2,5\n2#3,5\n", ("id", "kg"), ("2", "3,5")),
        ("1::Up (2009)::a|b\n2::Go, Now::c\n3::It::d|e|f\n", ("column_1", "column_2", "column_3"), ("3", "It", "d|e|f")),
        ('id::note\n1::"a::b"\n2::"c\nd"\n', ("id", "note"), ("2", "c\nd")),
        ("# made by the probe\n# x y\n0.5 12\n1.25 -3\n2 40\n", ("x", "y"), ("2", "40")),
        ("Log of the probe\n0.5 12 1\n1.25 -3 0\n2 40 1\n", ("column_1", "column_2", "column_3"), ("2", "40", "1")),
        ("a b\n1,5 2,5\n13,5 4,5\n6,5 7,25\n", ("a", "b"), ("6,5", "7,25")),
        ('"who" "kg"\n"Ana Gil" 2\n"Eva" 3\n', ("who", "kg"), ("Eva", "3")),
        ('"a" "b"\n"1" 2.5 3\n"2" 4 5\n', ("column_1", "a", "b"), ("2", "4", "5")),
        ("1984\n1.25,10.50\n2.25,20.50\n3.25,30.50\n", ("column_1", "column_2"), ("3.25", "30.50")),
        ("n,file\n1,'a, b.wav'\n2,'it''s.wav'\n", ("n", "file"), ("2", "it's.wav")),
        ("n,who\n1,'Red'\n2,O'Hara\n3,'t Hooft\n", ("n", "who"), ("3", "'t Hooft")),
        ("n,who\n1,Ana\n2,Eva\n3,'Red'\n", ("n", "who"), ("3", "'Red'")),
        ('n,said\n1,"no"\n2,"a "big, red" one"\n', ("n", "said"), ("2", 'a "big, red" one')),
        ('n\twho\n1\tAna\n2\t"Big" Joe\n', ("n", "who"), ("2", '"Big" Joe')),
        ("id,precio,zona\n1,11.5,norte,0\n2,9.25,sur,0\n", ("id", "precio", "zona", "column_4"), ("2", "9.25", "sur", "0")),
        ("s1\ts2\nabc\t1\t2\nxyz\t3\t7\n", ("column_1", "s1", "s2"), ("xyz", "3", "7")),
        ("a;b;c;d\n1;x;;y\n2;x\n3;y;z\n4;;z\n", ("a", "b", "c", "d"), ("4", None, "z", None)),
    ],
)  # fmt: skip
def test_what_the_file_shows_is_read(file, text, names, last):
    table = file(text).table
    assert (table[0], table[-1]) == (names, last)


@pytest.mark.parametrize(
    "text",
    [
        "id,amount\n1,12,50\n2,7,25\n3,9,10\n",
        "id,name\n1,Gil, Ana\n2,Paz, Eva\n3,Sol, Luz\n",
        "id;first;middle;last\n1;Ana;Gil\n2;Eva;Luz;Paz\n3;Tom;Lee\n4;Bo;Berg\n5;Jo;An;Li\n",
    ],
)
def test_rows_that_may_be_shifted_are_rejected(file, text):
    assert file(text).found["malformed_row"].count == 3


@pytest.mark.parametrize(
    "text",
    [
        "Full Name\nAna Gil\nEva Paz\nTom Lee\n",
        "Customer Street Address\n12 Main Road\n345 High Road\n7 Elm Road\n",
        "Dirección\nCalle Mayor 12 28013 Madrid\nCalle Real 3 27001 Lugo\nCalle Sol 45 36201 Vigo\n",
        "Mobile Phone Number\n600 123 456\n611 234 567\n622 345 678\n",
        "Importe Neto\n1 234,50\n12 300,00\n5 000,25\n",
        "Created At\n2024-03-09 01:35:00\n2024-03-10 09:13:00\n2024-03-27 10:52:00\n",
        "Product Long Description\nbolt 7.5 mm\ncable 1.6 m\npipe 8.2 in\n",
        "hh:mm\n09:30\n10:15\n11:00\n",
        "mac\n87:89:30:9b:57:df\n9c:9a:d9:4d:85:53\na4:0a:77:65:b2:63\n",
        "flat\nApt #1\nApt #12\nUnit #3\n",
        "link\nhttps://a.example/x\nhttps://b.example/y\nhttps://c.example/z\n",
        "name\nAna  Gil\nEva  Paz\nTom  Lee\nSol  Rey\n",
    ],
)
def test_one_column_stays_one_column(file, text):
    loaded = file(text)
    assert loaded.table == [(line,) for line in text.splitlines()]
    assert "ambiguous_separator" not in loaded.found


@pytest.mark.parametrize("text", ["who kg\nAna 2.5\nLuis 3.5\nEva 14.5\n", '"a,b,c"\n"1,x,y"\n"2,z,w"\n"3,u,v"\n'])
def test_one_column_that_plainly_has_more_needs_a_decision(file, text):
    assert file(text).found["ambiguous_separator"].level == "decide"
    assert "ambiguous_separator" not in file(text, separator="none").found


def test_fixed_width(file):
    loaded = file(STATION)
    assert loaded.table == [
        ("year", "mm", "tmax degC", "rain mm", "taken by"),
        ("2001", "1", "6.5", "40.1", "Ana Gil"),
        ("2001", "2", "-17.5", None, "Luis"),
        ("2001", "12", "9.5", "---", "María de la Paz"),
        ("2002", "1", "8.0", "110.0", "Eva"),
    ]
    assert loaded.skipped == [("line 1", "title_skipped", "Hill station, north side")]

    late = "2002   2    7.0   12.5  Tom\n" * 12 + "2002 1234567.0    1.0  Tom\n"
    assert file(STATION + late, **loaded.read).frame["_unparsed"].drop_nulls().to_list() == [late.splitlines()[-1]]
    with pytest.raises(DataError, match=r"read\.widths"):
        file(STATION.replace("\n", "\n   "), **loaded.read)


@pytest.mark.parametrize("side", ["<", ">"])
def test_fixed_width_numbers_may_grow_into_their_padding(file, side):
    rows = [(str(n), str(n * 7 % 1000), f"2024-01-{n % 9 + 10}") for n in (*range(6000), 123456789)]
    lines = ["".join(f"{cell:{side}14}" for cell in row) for row in [("sale", "client", "day"), *rows]]
    assert file("\n".join(lines) + "\n").frame.rows() == rows


def test_stated_widths_cut_through_words(file):
    assert file("20240301AB  7\n20240302XYZ12\n", widths=[8, 3, 2]).table[1:] == [
        ("20240301", "AB", "7"),
        ("20240302", "XYZ", "12"),
    ]


@pytest.mark.parametrize("row", ["{}::ñ{}::{}", "{} ñ_{}  {}", "{:>5}  ñ{:<6}{:>6}"])
def test_whole_blocks_are_split_as_single_lines_are(file, monkeypatch, row):
    monkeypatch.setattr(decoding, "CHUNK", 4099)
    text = "".join(row.format(n, n % 7, n * 7 % 101) + "\r\n" for n in range(400))
    fast = file(text).table
    monkeypatch.setattr("lakewash.readers.delimited._read_tidy", lambda *_, **__: None)
    assert (file(text).table, len(fast), len(fast[0])) == (fast, 401, 3)


@pytest.mark.parametrize("at", [0, 1, 200, 398])
@pytest.mark.parametrize(
    "odd", ["1,2,3,\n4,5\n", "1,2\n3,4,5,6\n", "1,2,3,,,\n\n", "1\n2,3,4,5,6\n", "1,2\r,3\n", "1,2,3\r\r\n", "\n\n"]
)
def test_a_long_line_does_not_hide_a_short_one(file, monkeypatch, odd, at):
    monkeypatch.setattr(decoding, "CHUNK", 499)
    rows = [f"{n},{n % 7},{n * 7 % 101}\n" for n in range(400)]
    text = "".join(["id,kind,size\n", *rows[:at], odd, *rows[at:]])
    fast = file(text)
    monkeypatch.setattr("lakewash.readers.delimited._read_tidy", lambda *_, **__: None)
    slow = file(text)
    assert (fast.table, fast.found) == (slow.table, slow.found)


def test_a_plan_for_another_dialect_stops_the_run(file):
    with pytest.raises(DataError, match='separator: "::"'):
        file(lines(TABLE, "::"), separator=",")
    with pytest.raises(DataError, match='separator: ","'):
        file(lines(TABLE, ","), separator="spaces")
    with pytest.raises(DataError, match="double quotes"):
        file('n,who\n1,"Ana"\n2,"Eva"\n', quote="'")


def test_comments_are_skipped_and_stored(file):
    loaded = file("# by hand, in May\nid,kg\n1,20\n# scale reset, twice, at noon\n2,35\n")
    assert loaded.table == [("id", "kg"), ("1", "20"), ("2", "35")]
    assert loaded.skipped[1] == ("line 4", "comment_skipped", "# scale reset, twice, at noon")
