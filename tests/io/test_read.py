"""Files as people save them give the clean file's table, or a message that names the cause."""

import datetime as dt
import gzip
from functools import partial

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import binsift as bs
from tests.helpers import two

CLEAN = pl.DataFrame(
    {
        "name": ["Zoë", "a, b", "c"],
        "amount": [1234.5, -0.25, None],
        "n": [1, 2, 3],
        "day": [dt.date(2024, 1, 2), dt.date(2024, 1, 31), dt.date(2023, 12, 1)],
    }
)
TEXT = 'name,amount,n,day\nZoë,1234.5,1,2024-01-02\n"a, b",-0.25,2,2024-01-31\nc,,3,2023-12-01\n'
GERMAN = "name;amount;n;day\nZoë;1.234,5;1;02.01.2024\na, b;-0,25;2;31.01.2024\nc;;3;01.12.2023\n"


@pytest.fixture(params=["held", "streamed"])
def read(request, tmp_path, batch_size):
    if request.param == "streamed":
        batch_size(700)

    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return bs.read(tmp_path / name, **options)

    return read


def column(read, values, **options):
    return read("x,y\n" + "".join(f'"{value}",1\n' for value in values), **options)["x"]


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        GERMAN,
        GERMAN.replace(";", "\t"),
        GERMAN.replace(";", "|"),
        "sep=;\n" + GERMAN,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\r\n"),
        TEXT.replace("\n", "\n\n,,,\n  \n"),
        TEXT.replace("\n", ",,\n"),
        TEXT.replace("amount,n,day", " amount, n, day "),
        TEXT.rstrip(),
        "\nLoans, by name\n\n" + TEXT,
        "Loans,,,\nExported,2024-02-01,,\n" + TEXT,
        "Source,bank,2024\n\n" + TEXT,
        '"Loans\nin 2024",,,\n' + TEXT,
        TEXT.replace("c,,", "c,#DIV/0!,"),
        TEXT.replace("1234.5", '"$1,234.50"').replace("-0.25", "($0.25)"),
        TEXT.replace("1234.5", "123450%").replace("-0.25", "\N{MINUS SIGN}25 %"),
        GERMAN.replace("1.234,5", "1\xa0234,5 €").replace("-0,25", "0,25-"),
        GERMAN.replace(".01.", "/01/").replace(".12.", "/12/"),
        GERMAN.replace(".01.20", "-Jan-").replace(".12.20", "-Dec-"),
    ],
)
def test_the_same_table(read, text):
    assert_frame_equal(read(text), CLEAN)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("text", [TEXT, TEXT.replace("Zoë", "Z").replace("name", "é")])
def test_another_encoding_must_be_named(read, encoding, text):
    with pytest.raises(bs.DataError, match=r"not UTF-8.*--encoding"):
        read(text.encode(encoding))
    assert read(gzip.compress(text.encode(encoding)), "t.csv.gz", encoding=encoding).equals(
        read(text)
    )


def test_a_stray_byte_far_down(read):
    with pytest.raises(bs.DataError, match="--encoding"):
        read(b"x,y\n" + b"a,1\n" * 200_000 + b"\xe9,1\n")


@pytest.mark.parametrize(
    ("values", "option", "choices"),
    [
        (["1,234", "5"], "decimal", {".": [1234, 5], ",": [1.234, 5]}),
        (
            ["01/02/2024"] * 1500,
            "date_format",
            {"%d/%m/%Y": [dt.date(2024, 2, 1)] * 1500, "%m/%d/%Y": [dt.date(2024, 1, 2)] * 1500},
        ),
    ],
)
def test_what_is_ambiguous_is_not_guessed(read, values, option, choices):
    with pytest.raises(bs.DataError, match=f"column 'x'.*{values[0]}.*two ways.*{option}="):
        column(read, values)
    for choice, expected in choices.items():
        assert column(read, values, **{option: choice}).to_list() == expected


def test_other_values_settle_it(read):
    assert column(read, ["01/02/2024"] * 1500 + ["01/13/2024"])[0] == dt.date(2024, 1, 2)
    assert column(read, ["01/02/2024"] * 1500 + ["13/01/2024"])[0] == dt.date(2024, 2, 1)
    assert read("x;y\n1.234;0,5\n").row(0) == (1234, 0.5)
    assert read("x;y\n1.234;0.5\n").row(0) == (1.234, 0.5)
    assert read('x,y\n"1,234",0.5\n').row(0) == (1234, 0.5)
    with pytest.raises(bs.DataError, match="--decimal"):
        read("x;y\n1.234;5\n")


@pytest.mark.parametrize(
    ("values", "last"),
    [
        (["2024-01-01", "2024-01-02 10:30:00"], dt.datetime(2024, 1, 2, 10, 30)),
        (["1/13/2024 9:05 PM"], dt.datetime(2024, 1, 13, 21, 5)),
        (["12-01-24", "13-01-24"], dt.date(2024, 1, 13)),
        (["2024年1月5日"], dt.date(2024, 1, 5)),
        (["March 5, 2024"], dt.date(2024, 3, 5)),
        (["1", "\N{FULLWIDTH DIGIT TWO}"], 2),
        (["$5", "€5"], "€5"),
        (["1,2", "1,2,3"], "1,2,3"),
        (["1.2.3", "1.10.2"], "1.10.2"),
        (["0", "1", "2", "3+"] * 5, "3+"),
        ([*range(1, 2000), "C1", *range(1, 2000), *(f"C{n}" for n in range(9))], "C8"),
        ([*range(1, 2000), "007"], "007"),
    ],
)
def test_types(read, values, last):
    assert column(read, values)[-1] == last


@pytest.mark.parametrize("values", [range(1, 30), range(1, 3000), [0, 1] * 1500])
@pytest.mark.parametrize("place", [0, -1])
def test_a_word_does_not_silently_turn_numbers_into_text(read, tmp_path, values, place):
    values = [*values]
    values[place] = "unknown"
    with pytest.raises(
        bs.DataError, match=r"column 'x'.*numbers.*'unknown'.*--null-values.*--text"
    ):
        column(read, values)
    assert bs.describe(tmp_path / "t.csv", nominal="x").table["kind"][0] == "levels"
    assert column(read, values, null_values="unknown").to_list() == [
        None if value == "unknown" else value for value in values
    ]
    assert column(read, values, text="x").to_list() == list(map(str, values))


@pytest.mark.parametrize("rows", [3, 3000])
def test_a_row_of_totals(read, rows):
    text = "x,y\n" + "a,1\n" * rows + f"Total,{rows}\n"
    with pytest.raises(bs.DataError, match=r"last row.*'Total'.*--skip-footer"):
        read(text)
    assert [read(text, skip_footer=n).height for n in (0, 1)] == [rows + 1, rows]
    assert read(text + "b,1\nTotal,1\n", skip_footer=0).height == rows + 3


def test_headers(read):
    assert read(",x\n0,a\n1,b\n").columns == ["", "x"]
    assert read("0,1\n1.5,2\n").columns == ["0", "1"]
    assert read("x\n1\n\n2\n")["x"].to_list() == [1, None, 2]
    assert read("x\na, b; c\nd\ne\n".replace(", ", " "))["x"].to_list() == ["a b; c", "d", "e"]
    assert read("x,,\n1,2,3\n", skip_rows=0).columns == ["x", "", "column_3"]
    assert read("x,y,\n" + "1,2,\n" * 500 + "1,2,3\n").width == 3
    with pytest.raises(bs.DataError, match=r"line 1 .*values such as 1.5.*--names"):
        read("a,1.5\nb,2\n")
    assert read("a,1.5\nb,2\n", names=["x", "y"]).rows() == [("a", 1.5), ("b", 2)]
    assert read("x,y,x,x.1,x\n1,2,3,4,5\n").columns == ["x", "y", "x.2", "x.1", "x.3"]


def test_the_files_of_a_glob_match_by_name(read, tmp_path):
    read("x,y\n1,a\n", "1.csv")
    read("y,x\nb,2\n", "2.csv")
    assert bs.read(tmp_path / "*.csv", lazy=True).collect().rows() == [(1, "a"), (2, "b")]
    read("x,z\n1,a\n", "3.csv")
    with pytest.raises(bs.DataError, match=r"only one of .*1.csv.*3.csv.* has a column 'y'"):
        bs.read(tmp_path / "*.csv")


def test_bins_that_were_fitted_under_a_name_with_blanks(tmp_path):
    frame = two(1, 2).rename({"x": " x"})
    frame.write_csv(tmp_path / "t.csv")
    binner = bs.Binner().fit(frame, "y")
    assert binner.transform(tmp_path / "t.csv").collect().equals(binner.transform(frame))


def test_excel(tmp_path):
    times = [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 9, 30), None]
    frame = CLEAN.with_columns(
        tiny=pl.Series([1.25e-12, None, 0.1]),
        at=pl.Series(times),
        code=pl.Series(["007", "1", "2"]),
    )
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("Data")
    for row in (["Loans"], [], frame.columns, frame.row(0), [], *frame[1:].rows()):
        sheet.append(row)
    sheet["E6"] = "NA"
    book.save(path)
    assert_frame_equal(bs.read(path), frame, check_exact=True)
    assert bs.describe(path).table.equals(bs.describe(frame).table)

    sheet.merge_cells("C6:C7")
    frame = frame.with_columns(n=pl.Series([1, 2, 2]))
    book.copy_worksheet(sheet).title = "Old"
    book.save(path)
    with pytest.raises(bs.DataError, match=r"2 sheets.*'Data' or 'Old'.*--sheet"):
        bs.read(path)
    assert bs.read(path, sheet="Old").equals(frame)
    with pytest.raises(bs.OptionError, match="did you mean 'Data'"):
        bs.read(path, sheet="date")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t.xlsx", {}, "cannot read .*t.xlsx"),
        ("t.dat", {}, "ends in none of.*--separator"),
        ("t.parquet", {"separator": ";"}, "separator= applies to text"),
        ("t.csv", {"sheet": "a"}, "sheet= applies to Excel"),
        ("t.csv", {"seperator": ";"}, "did you mean 'separator'"),
        ("t.csv", {"separator": "||"}, "one ASCII character"),
        ("t.csv", {"encoding": "latin-99"}, "latin-99"),
        ("t.csv", {"encoding": "ascii"}, "cannot read .*ascii"),
        ("t.csv", {"text": "nmae"}, "did you mean 'name'"),
        ("t.csv", {"names": ["a"]}, "1 names.*4 columns"),
        ("t.csv", {"skip_rows": 9}, "empty below skip_rows"),
    ],
)
def test_bad_calls(read, name, options, message):
    with pytest.raises(bs.BinsiftError, match=message):
        read(TEXT, name, **options)


def test_public_tables(data_dir):
    wine = bs.read(data_dir / "winequality-white.csv")
    assert wine.equals(
        pl.read_csv(data_dir / "winequality-white.csv", separator=";", infer_schema_length=None)
    )
    penguins = bs.read(data_dir / "penguins.csv", null_values="NA")
    assert penguins.equals(pl.read_csv(data_dir / "penguins.csv", null_values="NA"))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('w,y\n1.250,"1,2"\n2.375,"1,2,3"\n', [(1.25, "1,2"), (2.375, "1,2,3")]),
        ("w;y\n1.25;1,2\n2.375;1,2,3\n", [(1.25, "1,2"), (2.375, "1,2,3")]),
        ("Price, EUR;Weight, kg\n1,5;2,5\n3,5;4,5\n", [(1.5, 2.5), (3.5, 4.5)]),
        ('"a"\t"y"\n"1"\t5\t0\n"2"\t6\t1\n', [(1, 5, 0), (2, 6, 1)]),
        ("a,y\n5,0,\n6,1,\n", [(5, 0), (6, 1)]),
        ('a, b\n1, "x, z"\n2, "x"\n', [(1, "x, z"), (2, "x")]),
        ('a\tb\n5" pipe\t1\nfoo\t2\n', [('5" pipe', 1), ("foo", 2)]),
        ("# made by x, y, z\na,b,c\n1,2,3\n", [(1, 2, 3)]),
        ("Sales, January 2024\na,b,c\n1,2,3\n", [(1, 2, 3)]),
        ("a,b\n $-   ,0\n $1.50 ,5%\n", [(0, 0), (1.5, 0.05)]),
        ('a,b\n"1,23,456",1.2.10\n"12,234",2.1.13\n', [(123456, "1.2.10"), (12234, "2.1.13")]),
    ],
)
def test_other_layouts(read, text, rows):
    assert read(text).rows() == rows


@pytest.mark.parametrize(
    ("values", "last"),
    [
        (["31JAN2024:10:00:00"], dt.datetime(2024, 1, 31, 10)),
        (["2024-01-31 10:00:00 UTC"], dt.datetime(2024, 1, 31, 10, tzinfo=dt.UTC)),
        (["31/01/2024 10:00:00.5"], dt.datetime(2024, 1, 31, 10, 0, 0, 500_000)),
        (["01/31/2023 1:00:00 PM", "3/13/2024"], dt.datetime(2024, 3, 13)),
        (["08:37:00", "9:05"], dt.time(9, 5)),
        (["13/01/24", "14/01/24"], dt.date(2024, 1, 14)),
    ],
)
def test_other_times(read, values, last):
    assert column(read, values)[-1] == last


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([*(n / 100 for n in range(1, 20)), "15%"], {}, "but also '15%'"),
        (["24/01/31", "24/02/15"], {}, "two ways"),
        (["31-Jan-55", "03-Mar-75"], {}, "century"),
        (["01/02/2024", "03/04/2024", "13/04/2024"], {"date_format": "%m/%d/%Y"}, "'13/04/2024'"),
        (["01/02/2024"], {"date_format": "dd/mm/yyyy"}, "must have a day"),
        ([*range(50), "(50 rows)"], {}, "--skip-footer"),
        ([*range(50), "x", *range(50)], {}, "header is repeated"),
        (["a", "b", "c", "Gesamtergebnis", "Source: bank"], {}, r"skip_footer=2"),
        (["a", "b", "c", "d", ""], {}, None),
    ],
)
def test_other_doubts(read, values, options, message):
    if message is None:
        assert column(read, values)[-1] is None
        with pytest.raises(bs.DataError, match="holds sums"):
            read("x,y\na,1\nb,2\nc,3\n,6\n")
        return
    with pytest.raises(bs.BinsiftError, match=message):
        column(read, values, **options)


def test_a_quote_far_down(read):
    text = "x,y\n" + "a,1\n" * 500 + '5" pipe,2\nb,3\n'
    with pytest.raises(bs.DataError, match="--loose-quotes"):
        read(text)
    assert read(text, loose_quotes=True).tail(2).rows() == [('5" pipe', 2), ("b", 3)]


def test_a_quote_that_is_never_closed(read):
    with pytest.raises(bs.DataError, match="never closed"):
        read('x,y\n5" pipe,1\na,2\n"b,3\nc,4\n')


def test_blank_rows_of_a_wide_file(read):
    rows = [
        ",".join(f"c{n}" for n in range(3000)),
        "1," * 2999 + "1",
        "," * 2999,
        "",
        "," * 2999 + "2",
    ]
    frame = read("\n".join(rows))
    assert frame["c0", "c2999"].rows() == [(1, 1), (None, 2)]


def test_na_is_no_class_unless_it_is_said_to_be(read, tmp_path):
    text = "x,y\n" + "1,yes\n2,no\n" * 600 + "1,NA\n"
    assert bs.screen(read(text, null_values="NA"), "y").n_dropped == 1
    with pytest.raises(bs.DataError, match=r"target.*'NA'.*--null-values"):
        bs.screen(tmp_path / "t.csv", "y")
    assert bs.screen(tmp_path / "t.csv", "y", nominal="y").n_dropped == 0


def test_a_number_in_a_sheet_is_never_read_anew(tmp_path):
    book = openpyxl.Workbook()
    for row in (["w", "note"], [1.125, "1,5"], [2.375, "2,5"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert bs.read(tmp_path / "t.xlsx", decimal=",").rows() == [(1.125, 1.5), (2.375, 2.5)]


def test_columns_of_one_spelling_stay_apart(read):
    table = read("a,b\n2024-01-31 10:00,2020-05-01\n2024-02-01,2020-05-02 08:30:15\n")
    assert table.rows() == [
        (dt.datetime(2024, 1, 31, 10), dt.datetime(2020, 5, 1)),
        (dt.datetime(2024, 2, 1), dt.datetime(2020, 5, 2, 8, 30, 15)),
    ]


@pytest.mark.parametrize(
    ("last", "dtype"),
    [("007", pl.String), (" 007 ", pl.String), (" 7 ", pl.Int64), ("07.5", pl.Float64)],
)
def test_a_cell_far_down_decides_the_type(read, last, dtype):
    assert column(read, [*range(1500), last]).dtype == dtype


def test_a_percentage_is_the_float_of_its_digits(read):
    percentages = [*(f"{n}%" for n in range(1, 100)), "5.7%", "1e1%"]
    assert column(read, percentages).to_list() == [*(n / 100 for n in range(1, 100)), 0.057, 0.1]


@pytest.mark.parametrize(
    "text",
    [
        "# x,y\n1.5,a\n2.5,b\n",
        "#x,y\n1.5,a\n2.5,b\n",
        "# Made on Monday\n# x\ty\n1.5\ta\n2.5\tb\n",
        "# x y\n1.5 a\n2.5 b\n",
        "x y\n1.5 a\n2.5 b\n",
        '  x     y\n  1.5   "a"\n 2.5    b  \n',
    ],
)
def test_a_commented_header_and_blanks_between_columns(read, text):
    assert read(text, "t.txt").to_dict(as_series=False) == {"x": [1.5, 2.5], "y": ["a", "b"]}


def test_a_hash_that_belongs_to_a_name_stays(read):
    assert read("# of rooms,y\n1,2\n").columns == ["# of rooms", "y"]
    assert read("#,y\n1,2\n").columns == ["#", "y"]


@pytest.mark.parametrize("before", [0, 2000])
def test_quotes_in_separate_rows_of_a_tsv_join_no_rows(read, before):
    cells = ["plain"] * before + ['"so good', "b", 'a 5"', "d"]
    text = "text\tn\n" + "".join(f"{cell}\t1\n" for cell in cells)
    assert read(text, "t.tsv")["text"].to_list() == cells
    assert read('text\tn\n"two\nlines"\t1\nb\t2\n', "t.tsv")["text"].to_list() == [
        "two\nlines",
        "b",
    ]


def test_excel_durations(tmp_path):
    waits = [dt.timedelta(hours=5), dt.timedelta(hours=26, seconds=1), dt.timedelta(0)]
    book = openpyxl.Workbook()
    for row in [("wait", "n"), *((wait, 1) for wait in waits)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert bs.read(tmp_path / "t.xlsx")["wait"].to_list() == waits


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("A,B\nx,y\n1,0\n2,1\n", "among 'A', 'B'; line 2 has that name, so use .*skip_rows=1"),
        ("Title\n\nA,B\nx,y\n1,0\n2,1\n", "line 4 has that name, so use .*skip_rows=3"),
        ("1,0\n2,1\n3,1\n", "among '1', '0'; if the file has no header.*--names"),
        ("x:y\n1:0\n2:1\n", "among 'x:y'; if ':' parts its cells"),
    ],
)
def test_an_absent_column_shows_the_names_and_the_option(tmp_path, text, advice):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(bs.ColumnNotFoundError, match=advice):
        bs.screen(tmp_path / "t.csv", "y")


def test_other_files_are_read_as_the_fitted_one_showed(tmp_path):
    rows = ["25/12/2023;1.234,5 €;0", "13/03/2024;20,5 €;1"] * 50
    (train := tmp_path / "t.csv").write_text("\n".join(["day;price;y", *rows]))
    (later := tmp_path / "u.csv").write_text("day;price;y\n05/03/2024;1.234;0\n03/04/2024;20;1")
    meant = pl.DataFrame({"day": [dt.date(2024, 3, 5), dt.date(2024, 4, 3)], "price": [1234, 20]})
    cuts = {"day": {"bins": [dt.date(2024, 3, 20)]}, "price": {"bins": [100]}}
    binner = bs.Binner.from_json(bs.Binner(per_column=cuts).fit(train, "y").to_json())
    assert_frame_equal(binner.transform(later).collect().drop("y"), binner.transform(meant))
    assert bs.validate(train, later, "y").summary.height == 2
    # A file whose own values prove another order keeps to that.
    later.write_text("day;price;y\n03/05/2024;1.234;0\n04/23/2024;20;1")
    assert_frame_equal(binner.transform(later).collect().drop("y"), binner.transform(meant))


@pytest.mark.parametrize(
    ("before", "closing", "after"),
    [
        ("", '3\tshut"\t0', '5\t6" pipe'),
        ('# 5" pipes\n', '3\tshut"\t0', "5\ta\t1"),
        ("", '3\tshut"', "5\ta\t1"),
    ],
)
def test_other_lines_do_not_hide_a_stray_quote(read, before, closing, after):
    text = f'{before}id\ttext\ty\n1\t"open\t0\n2\tmid\t1\n{closing}\n4\tx\t1\n{after}\n'
    assert read(text, "t.tsv")["id"].to_list() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a when y\n1 2020-01-01 08:00:00 0\n2 2020-01-02 09:00:00 1\n", "more cells"),
        ("a city y\n1.5 New York 0\n2.5 San Jose 1\n", "more cells"),
        ("a b y\n1 2 0\n3 1\n5 6 1\n7 8 0\n", "fewer cells"),
        ("# a b c\n# units m s kg\n" + "1.5 2 0\n" * 9, "names 4 columns, but the rows have 3"),
    ],
)
def test_blanks_never_shift_values_to_other_columns(read, text, cause):
    with pytest.raises(bs.DataError, match=cause):
        read(text, "t.txt")


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("t.txt", '"a" "b"\n"Fiat 128" 1 2\n"Volvo" 3 4\n', ["", "a", "b"]),
        ("t.txt", "a b y\n1  0\n3 1 \n", ["a", "b", "y"]),
        ("t.csv", "loan term\n36 months\n60 months\n", ["loan term"]),
        ("t.csv", "# name,city\nAnn,Rome\nBob,Oslo\n", ["name", "city"]),
        ("t.txt", "# a b c\n1.5\t2\t3\n4\t5\t6\n", ["a", "b", "c"]),
    ],
)
def test_names_around_blanks_and_comments(read, name, text, columns):
    found = read(text, name)
    assert (found.columns, found.height) == (columns, 2)


@pytest.mark.parametrize("cell", ["²", "①", "9" * 5000], ids=["power", "circled", "long"])
def test_digits_that_are_no_integer_are_no_row_names(read, cell):
    read = partial(read, separator=" ")
    assert read(f"a b\n{cell} 5\n2 6\n", text="a").rows() == [(cell, 5), ("2", 6)]
    with pytest.raises(bs.DataError, match="more cells than the header"):
        read(f"a b\n{cell} 5 7\n2 6 8\n")
    assert read("a b\n01 5 7\n02 6 8\n").columns == ["", "a", "b"]
