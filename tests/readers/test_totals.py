"""Totals and subtotals are known by their arithmetic, and rows that add up by chance stay."""

import random
from itertools import accumulate

import pytest

from lakewash.readers import encoding
from lakewash.readers.layout.amounts import Columns


def table(*lines):
    return "\n".join(lines) + "\n"


def totals(loaded):
    return [text for _, rule, text in loaded.skipped if rule == "total_skipped"]


@pytest.mark.parametrize(
    "text",
    [
        # The totals are the lines that start with >.
        "day;what;eur 2024-05-01;in;12,10 2024-05-02;in;7,35 >Closing_sum;;19,45",
        "land;cars;vans A;14;230 B;9;118 C;31;402 D;22;75 >Ruritania;76;825",
        "land;eur A;1.204,17 B;833,90 C;96,04 >;2.134,11",
        "land;eur A;1,204.17 B;(833.90) C;$96.04 >Total;466.31",
        "land;kg;price A;140;1,20 B;237;1,90 >TOTAL;377;1,55",
        "land;share A;33,33 B;33,33 C;33,33 >Total;100,00",
        "zona;kg A;1 B;2 >Subtotal;3 C;4 D;5 >Subtotal;9 >Total;12",
        "zona;kg A;11 B;23 >Subtotal;34 C;5 D;8 >Subtotal;13 >Total;94",
        "zona;kg A;1 B;2 C;3 >Total;6",
        "zona;n;kg A;10;100 B;20;200 C;30;300 >;60;600",
        "what;eur A;-220,55 B;-41,10 C;-7,25 >Net;-268,90",
        "zona;kg A;100 B;50 >Total_N;150 C;30 D;20 >Total_S;50",
        "year;zona;kg 2023;A;14 2023;B;23 >2023;Total;37 2024;A;18 2024;B;25 >2024;Total;43",
        "zona;kg A;7 B;7 C;20 >Subtotal;34 D;5 E;8 >Subtotal;13",
        "zona;kg A;1 B;2 C;3 D;7 >Total;13",
        "area;code;eur Pay;10;400 ;11;70 >Total_Pay;;470 Rent;20;90 >Total_Rent;;90 Tax;30;0 >Total_Tax;;0 >ALL_TOTAL;;560",
        "area;code;eur Pay;10;412 Pay;11;73 >;;485 Rent;20;91 Rent;21;36 >;;127 >;;612",
        "land;people A;4121 B;877 C;1530 >Europe;6528 D;9014 E;266 >Asia;9280 >World;15808",
        "zona;kg A;11 B;23 >Subtotal;34 C;5 D;8 >Subtotal;13 >Total_N;47 E;6 F;9 >Subtotal;15 >Total_S;15 >Total;62",
        "zona;kg A;11 B;23 >Subtotal;34 alone;70 C;5 D;8 >Subtotal;13 >Total;117",
        "zona;kg A;11 B;23 Subtotal;35 C;5 D;8 >Subtotal;13 >Total;47",
        "day;kg 2024-05-01;11 2024-05-02;six 2024-05-03;8 >Total;25",
        "shop;eur >All_shops;6412 A;2051 B;733 C;3140 D;488",
        "shop;eur >Total;60 A;10 B;20 C;30",
        "land;people >World;15808 >Europe;6528 A;4121 B;877 C;1530 >Asia;9280 D;9014 E;266",
    ],
)
def test_rows_that_add_up_the_others_are_set_aside(file, text):
    lines = [line.replace("_", " ") for line in text.split()]
    loaded = file(table(*(line.lstrip(">") for line in lines)))
    expected = [line[1:] for line in lines if line.startswith(">")]
    assert totals(loaded) == expected
    assert loaded.frame.height == len(lines) - 1 - len(expected)


def fibonacci(first, second, count):
    numbers = [first, second]
    while len(numbers) < count:
        numbers.append(numbers[-1] + numbers[-2])
    return numbers


@pytest.mark.parametrize(
    "numbers",
    [
        [1, 2, 3],
        [1000, 2000, 3000],
        ["9.99", "19.98", "29.97"],
        [1, 2, 3] * 30,
        [0] * 20,
        [1, 1, 1, 1, 4],
        [50_012, -50_012, 73_001, 73_001],
        fibonacci(1, 2, 30),
        fibonacci(10_946, 17_711, 9),
        [1, *(2**power for power in range(24))],
        list(accumulate([10_007, 3, 10_007, 58, 911])),
    ],
)
def test_a_series_loses_no_row(file, numbers):
    for rows in (numbers, numbers[::-1]):
        assert file(table("name;n", *(f"row {chr(65 + at % 26)};{n}" for at, n in enumerate(rows)))).skipped == []


@pytest.mark.parametrize(
    "text",
    [
        "item;n;eur;tax A;1;10,33;2,17 B;2;20,66;4,34 C;3;30,99;6,50",
        "day;what;eur 2024-05-01;bill;1234,56 2024-05-02;bill;259,27 2024-05-03;paid;1493,83",
        "name;town;n Ana;Lugo;10 Eva;Vigo;20 Paz;;30",
        "n;question;points 1;sum_it;5 1;sum_it;5 2;the_total;7 2;the_total;7 3;sum_up;4 3;sum_up;4",
        "brand;litres Total;45 Total;45",
        "brand;litres BP;40 Esso;35 Shell;50 Total;85",
        "name;a;b Ana;0;0 Eva;0;0 ;0;0",
        "id;place 3;yard 4;shed 7;",
    ],
)
def test_rows_that_could_be_data_are_kept(file, text):
    assert file(table(*(line.replace("_", " ") for line in text.split()))).skipped == []


@pytest.mark.parametrize("last", ["Total;;99", "Total north;;99", "Total;Lugo;2", "Paz;;30"])
def test_a_doubtful_total_is_kept_for_the_user_to_decide(file, last):
    loaded = file(table("name;town;n", "Ana;Lugo;10", "Eva;Vigo;20", last))
    doubt = loaded.found["ambiguous_total"]
    assert (loaded.frame.height, doubt.level, doubt.examples) == (3, "decide", (last,))


def test_random_tables_lose_no_row(file):
    for seed in range(30):
        chance = random.Random(seed)
        low, high = chance.choice([(0, 3), (1, 20), (-9, 9), (-500, 500)])
        names = ["Ana", "Eva", "Paz", "Luz", *chance.choice([[], [""], ["Total"], ["Total Gas"]])]
        rows = [f"{chance.choice(names)};{chance.randint(low, high)}" for _ in range(chance.choice([30, 400, 2000]))]
        assert file(table("name;n", *rows), header_row=1).skipped == [], seed


@pytest.mark.parametrize("label", ["Total {};", ";", "Region {};"])
@pytest.mark.parametrize(("groups", "size"), [(150, 12), (3, 700), (1, 60_000)])
def test_totals_in_a_large_file_are_found_on_their_lines(file, monkeypatch, label, groups, size):
    monkeypatch.setattr(encoding, "CHUNK", 40_999)
    chance, lines, expected = random.Random(1), ["name;note;eur"], []
    for group in range(groups):
        amounts = [chance.randint(100, 99_999) for _ in range(size)]
        for amount in amounts:
            note = '"two\nlines"' if amount % 50 == 0 else "x" * 30
            lines += f"Ana;{note};{amount}".split("\n")
        lines.append(f"{label.format(chr(65 + group % 26))};{sum(amounts)}")
        expected.append((f"line {len(lines)}", "total_skipped", lines[-1]))
    loaded = file(table(*lines))
    assert (loaded.skipped, loaded.frame.height) == (expected, groups * size)


def test_a_large_file_with_no_sign_of_a_total_is_not_added_up(file, monkeypatch):
    heights, read_frame = [], Columns.read_frame

    def counting(columns, rows, around=None):
        heights.append(rows.collect().height)
        return read_frame(columns, rows, around)

    monkeypatch.setattr(Columns, "read_frame", counting)
    file(table("id;eur", *(f"{n};{n * 37 % 1000}" for n in range(5000))))
    assert max(heights) <= 560


@pytest.mark.parametrize("is_first", [True, False])
def test_one_large_amount_at_an_end_of_a_very_large_file_does_not_have_it_added_up(file, monkeypatch, is_first):
    heights, sum_amounts, read_rows = [], Columns.sum_amounts, Columns.read_rows

    def counting(method):
        return lambda columns, rows, *rest, **options: (
            heights.append(rows.collect().height) or method(columns, rows, *rest, **options)
        )

    monkeypatch.setattr(Columns, "read_rows", counting(read_rows))
    monkeypatch.setattr(Columns, "sum_amounts", counting(sum_amounts))
    rows = [f"Shop;{n * 37 % 1000 + 11}" for n in range(160_000)]
    rows.insert(0 if is_first else len(rows), "Shop;987654")
    assert file(table("shop;eur", *rows)).frame.height == 160_001
    assert max(heights) < 60_000


def test_a_small_total_of_a_very_large_ledger_whose_middle_cancels_its_ends_is_found(file):
    chance = random.Random(2)
    gains = [chance.randint(100, 99_999) for _ in range(60_000)]
    amounts = [*gains[:30_000], *(-gain for gain in gains[7:]), *gains[30_000:]]
    total = f"Net;;{sum(amounts)}"
    loaded = file(table("account;note;eur", *(f"Cash;seen;{amount}" for amount in amounts), total))
    assert totals(loaded) == [total]


@pytest.mark.parametrize(
    "lines",
    [
        ["who;eur", "Ana;7,25", ";7,25"],
        ["n;price", "1;$40", "2;€40", "3;¥40"],
        ["n;who;town", "1;Paz;Tui", "2;Luz;Foz", "3;Sol;"],
        ["n;who;town", "1;Paz;Tui", "2;Luz;Foz", "3;;"],
    ],
)
def test_a_repeated_number_or_a_row_number_is_no_reason_to_ask(file, lines):
    loaded = file(table(*lines))
    assert (loaded.skipped, list(loaded.found)) == ([], [])


def test_a_total_above_the_rows_of_a_large_file_is_set_aside(file):
    amounts = [random.Random(seed).randint(100, 99_999) for seed in range(2000)]
    total = f"All shops;{sum(amounts)}"
    loaded = file(table("shop;eur", total, *(f"Shop;{amount}" for amount in amounts)))
    assert (loaded.skipped, loaded.frame.height) == ([("line 2", "total_skipped", total)], 2000)


def test_a_first_row_that_adds_up_the_rest_but_could_be_data_is_kept_and_reported(file):
    first = "2024-05-01;bill;1493,83"
    loaded = file(table("day;what;eur", first, "2024-05-02;paid;1234,56", "2024-05-03;paid;259,27"))
    assert (loaded.frame.height, loaded.found["ambiguous_total"].examples) == (3, (first,))
