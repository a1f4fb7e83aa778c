import re

import pytest

from lossreel import limits
from lossreel.datasets.samples import ALL_COLUMNS
from lossreel.errors import InputError

HEADER = "x,y,kind\n"
BODY = "1.5,-2,b\n3,4.25,a\n5,6,b\n"
CLEAN = HEADER + BODY
EXPECTED_X = [[1.5, -2], [3, 4.25], [5, 6]]
WIDE = "id,Bill Length,depth,kind\n7,1.5,-2,b\n8,3,4.25,a\n9,5,6,b\n"

SERIALIZATIONS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Shift JIS": ("測定の結果\n" + CLEAN).encode("cp932"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "Markdown": "| x | y | kind |\n|---|--:|:--|\n| 1.5 | -2 | b |\n| 3 | 4.25 | a |\n| 5 | 6 | b |",
    "aligned": "   x     y  kind\n 1.5    -2     b\n   3  4.25     a\n   5     6     b\n",
    "savetxt": "# " + CLEAN.replace(",", " "),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "title": "Results of 2024\n" + CLEAN,
    "padded title": "Results,,\nYear,2024,\nBy,Ann,\n" + CLEAN,
    "title as wide as the table": "Results, site A, spring\n\n" + CLEAN,
    "title over spaces": "My own data\n" + CLEAN.replace(",", " "),
    "comments": "# made by hand\n" + CLEAN + "# the end\n",
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "trailing separators": HEADER + BODY.replace("\n", ",\n"),
    "pandas index": ",x,y,kind\n0,1.5,-2,b\n1,3,4.25,a\n2,5,6,b\n",
    "R row names": '"x" "y" "kind"\n"1" 1.5 -2 "b"\n"2" 3 4.25 "a"\n"3" 5 6 "b"\n',
    "label first": "kind,x,y\nb,1.5,-2\na,3,4.25\nb,5,6\n",
    "typeset minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("serialization", SERIALIZATIONS)
def test_every_serialization_gives_the_same_samples(read_table, serialization):
    samples = read_table(SERIALIZATIONS[serialization])
    assert (samples.X.tolist(), samples.y.tolist(), samples.class_names) == (EXPECTED_X, [1, 0, 1], ("a", "b"))
    assert (samples.feature_names, samples.target_name, samples.dropped_row_count) == (("x", "y"), "kind", 0)


@pytest.mark.parametrize(
    "text", [BODY, "Results\n" + BODY, BODY.replace(",", " "), BODY.replace(",", ";").replace(".", ",")]
)
def test_missing_header_gives_default_names(read_table, text):
    samples = read_table(text)
    assert (samples.X.tolist(), samples.feature_names, samples.target_name) == (EXPECTED_X, ("x1", "x2"), "label")


def test_aligned_names_may_hold_single_spaces(read_table):
    samples = read_table("bill length  bill depth  kind\n1.5  2  Iris setosa\n3.5  4  Iris virginica\n")
    assert samples.feature_names == ("bill length", "bill depth")
    assert samples.class_names == ("Iris setosa", "Iris virginica")


def test_two_aligned_names_may_hold_single_spaces(read_table):
    samples = read_table("bill length  kind of bird\n1.5  Iris setosa\n3.5  Iris virginica\n")
    assert (samples.feature_names, samples.target_name) == (("bill length",), "kind of bird")
    assert samples.class_names == ("Iris setosa", "Iris virginica")


@pytest.mark.parametrize(
    "text", ["x y  kind\n1.5 -2  b\n3 4.25  a\n5 6  b\n", "kind x  y\nb 1.5  -2\na 3  4.25\nb 5  6\n"]
)
def test_one_run_of_spaces_does_not_join_the_columns_of_a_wider_table(read_table, text):
    samples = read_table(text)
    assert (samples.X.tolist(), samples.feature_names) == (EXPECTED_X, ("x", "y"))


@pytest.mark.parametrize(
    ("text", "columns", "label"),
    [
        (WIDE, (" bill  LENGTH", "Depth "), "KIND"),
        (WIDE, (2, "3"), 4),
        ("kind,x,y\n1,1.5,-2\n0,3,4.25\n1,5,6\n", ("x", "y"), None),
        ("kind,x,y\n1,1.5,-2\n0,3,4.25\n1,5,6\n", None, "kind"),
        ("x,y,kind,note\n1.5,-2,b,ok\n3,4.25,a,\n5,6,b,ok\n", None, "kind"),
        ("2,1,kind\n-2,1.5,b\n4.25,3,a\n6,5,b\n", ("1", "2"), "kind"),
        ("x,x,kind\n" + BODY, None, None),
        ("x,y,b\n" + BODY, None, None),
    ],
)
def test_columns_are_chosen_or_inferred(read_table, text, columns, label):
    samples = read_table(text, columns, label)
    assert (samples.X.tolist(), samples.y.tolist()) == (EXPECTED_X, [1, 0, 1])


@pytest.mark.parametrize(
    ("text", "columns", "label", "message"),
    [
        (WIDE, None, None, "'id', 'Bill Length', 'depth', 'kind'.*--columns.*--label"),
        (WIDE, None, "kind", "--columns"),
        (WIDE, ("id", "depth"), None, "--label"),
        (WIDE, ("id", "dept"), "kind", "did you mean 'depth'"),
        (WIDE, (0, 1), 4, "positions go from 1 to 4"),
        (WIDE, (2, "3"), "depth", "'depth' is selected twice"),
        (BODY, ("x", "y"), 3, "no header"),
        ("x,x,kind\n" + BODY, ("x", 2), 3, "by position: 1 or 2"),
        ("x\n0.5\n1.5\n", None, None, "need two columns"),
    ],
)
def test_ambiguous_selection_is_rejected(read_table, text, columns, label, message):
    with pytest.raises(InputError, match=message):
        read_table(text, columns, label)


@pytest.mark.parametrize("header", [HEADER, ""])
def test_rows_with_missing_values_are_dropped_and_counted(read_table, header):
    samples = read_table(header + ",,a\nNA,NA,b\n1,,a\n" + BODY + "1,2,\n1,2,NA\nNaN,2,c\n")
    assert (samples.X.tolist(), samples.class_names, samples.dropped_row_count) == (EXPECTED_X, ("a", "b"), 6)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["1", "-1"], ("-1", "1")),
        (["1", "1.0", "1,0", "2"], ("1", "2")),
        (["None", "null", "Mild"], ("Mild", "None", "null")),
        (["007", "7"], ("007", "7")),
        (["9007199254740993", "9007199254740992"], ("9007199254740992", "9007199254740993")),
        (["<b>{{ x }}</b>", '"a|""b""\nc"'], ("<b>{{ x }}</b>", 'a|"b"\nc')),
    ],
)
def test_labels_keep_their_names(read_table, labels, names):
    text = "x;y;kind\n" + "".join(f"{row};{-row};{label}\n" for row, label in enumerate(labels))
    assert read_table(text).class_names == names


@pytest.mark.parametrize(
    ("rows", "xy"),
    [
        ('"1,234.5",1,a\n"2,000",2,b', [[1234.5, 1], [2000, 2]]),
        ('"1,234",0.5,a\n"2,000",2,b', [[1234, 0.5], [2000, 2]]),
        ('"1,234","0,5",a\n"2,000",2,b', [[1.234, 0.5], [2, 2]]),
        ("1.234,5;1;a\n2.000;2;b", [[1234.5, 1], [2000, 2]]),
        ("52.000;0,5;a\n950;2;b", [[52000, 0.5], [950, 2]]),
        ("1,234;1;a\n2,5;2;b", [[1.234, 1], [2.5, 2]]),
        ("1.234;5.678;a\n2.345;6.789;b", [[1.234, 5.678], [2.345, 6.789]]),
        ("1 234,5;1;a\n2'000;2;b", [[1234.5, 1], [2000, 2]]),
        ("150000,1e-3,a\n0,.002,b", [[150000, 0.001], [0, 0.002]]),
    ],
)
def test_decimal_marks_and_thousands(read_table, rows, xy):
    assert read_table(rows).X.tolist() == xy


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (HEADER + "NA,1,a\n", "no rows.*leaving out 1"),
        (HEADER + "1,2,a\n", "one row"),
        (HEADER + "1,2,a\n3,4,a\n", "one class"),
        (HEADER + "1,2,a\n3,2,b\n", "'y' is constant"),
        (CLEAN + "1e300,1,a\n", "'x' has values too large"),
        (CLEAN + "1,inf,a\n", "line 5, column 'y': 'inf' is not a finite"),
        (CLEAN + '1,2,"two\nlines"\n\n1,oops,a\n', "line 8, column 'y': 'oops' is not a number"),
        (CLEAN + "1_0,2,a\n", "line 5, column 'x'"),
        (CLEAN + "1,2,#REF!\n", "line 5, column 'kind'"),
        (CLEAN + '"1,5",2,a\n7.5,2,a\n', "line 5.*another decimal mark"),
        (HEADER + '"1,234",1,a\n"2,345",2,b\n', "line 2.*could mean 1.234 or 1234"),
        ("x;y;kind\n52.000;31;a\n950;45;b\n", "line 2.*could mean 52 or 52000"),
        (HEADER + "oops,oops,c\n" + BODY, "line 2, column 'x'"),
        ((HEADER + "foo,bar,c\n" + BODY).replace("\n", "\n\n"), "line 3, column 'x'"),
        (HEADER + "1,5,2,5,a\n3,5,4,5,b\n", "line 1 has 3 names.*decimal commas"),
        ("oops,2,a\n" + BODY, "line 1, column 'x1'"),
        ("1.5kg,2kg,a\n" + BODY, "line 1, column 'x1'"),
        ("-,-,a\n" + BODY, "line 1, column 'x1'"),
        ("1.5,2\n" + BODY, "line 1 has 2 cells"),
        ("1.5 2 a\n" + BODY, "line 1 has 1 cell"),
        ("2019,2020,kind\n" + BODY * 2, "line 1 could be a header or a point"),
        ("0,1,2\n0.5,1.5,2\n1.5,2.5,1\n", "line 1 could be a header or a point"),
        (CLEAN + "1,5,2,a\n", "line 5 has 4 cells"),
        (CLEAN + "#12,2\n", "line 5 has 2 cells"),
        (CLEAN + "Source: us\n", "line 5 has 1 cell"),
        (CLEAN + "Total,8.25,\n", "line 5, column 'x'"),
        (CLEAN + "9.5,8.25,Total\n", "line 5 looks like a summary"),
        (CLEAN + CLEAN, "line 5, column 'x'"),
        (CLEAN + '1,2,"a\n3,4,b\n', "line 5 has a misplaced quote"),
        (CLEAN + "1,2," + "a" * 501, "limit of 500 characters"),
        ("".join(f"{row}.5,{row},{row}\n" for row in range(13)), "limit of 12 classes"),
    ],
)
def test_invalid_file_error_names_the_cause(read_table, text, message):
    with pytest.raises(InputError, match=message):
        read_table(text)


def test_row_limit_excludes_dropped_rows(read_table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POINTS", 3)
    assert len(read_table(CLEAN + "NA,1,a\n")) == 3
    with pytest.raises(InputError, match="limit of 3"):
        read_table(CLEAN + "1,1,a\n")


@pytest.mark.parametrize(
    ("piece", "count", "message"),
    [
        (',"\n"', 2**19, "characters"),
        ("\n", 2**21, "lines"),
        ("x", 2**21, "characters"),
        ("1,", 20_000, "columns"),
    ],
)
def test_oversized_tables_are_rejected(read_table, piece, count, message):
    with pytest.raises(InputError, match=message):
        read_table(CLEAN + piece * count)


def test_line_numbers_are_correct_across_blocks(read_table):
    with pytest.raises(InputError, match="line 30002,"):
        read_table((HEADER + BODY * 10_000 + "1,oops,a").replace("\n", "\r\n"))


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    ("header", "row_names"), [(",0,1,2", "0123"), (",0,1,2", "7395"), (",0,1,2", "wxyz"), (",0.5,1.5,2.5", "0123")]
)
def test_header_of_integers_above_row_index_is_recognized(read_table, task, header, row_names):
    rows = [f"{name},{row + 0.5},{row * row},{row % 2}" for row, name in enumerate(row_names)]
    samples = read_table("\n".join([header, *rows]), task=task)
    assert (samples.X.tolist(), samples.dropped_row_count) == ([[0.5, 0], [1.5, 1], [2.5, 4], [3.5, 9]], 0)


@pytest.mark.parametrize(
    "content",
    [
        "450,550,650\n0.5,1.1,.3\n0.1,2.2,.4\n0.3,4.1,.1\n",
        "2020,2021\n" + "".join(f"{2015.5 + row},{2018.25 + row}\n" for row in range(8)),
        "0,1,2,3\n" + "".join(f"{row},{row % 3},{row % 5},{row % 7}\n" for row in range(20)),
        ",2020,2021\n7,1,2\n3,2,5\n9,4,4\n",
        ",0.5,1.5\n7,.4,.55\n2,.3,.1\n5,.9,.2\n",
        "450.5,550.5\n0.5,1.1\n0.1,2.2\n0.3,4.1\n",
        "2020,2021\n1500,1200\n1860,1510\n2250,1790\n",
        "0,1,2\n4,1,5\n2,3,3\n1,0,1\n",
    ],
)
def test_header_of_integers_is_not_read_as_a_regression_point(read_table, content):
    with pytest.raises(InputError, match="line 1 could be a header or a point"):
        read_table(content, ALL_COLUMNS, task="regression")


@pytest.mark.parametrize(
    "content",
    [
        "1,2\n2,4\n3,6\n",
        "5,3\n4.1,2.1\n4.4,2.3\n4.6,2.6\n5.2,3.2\n5.5,3.4\n",
        "1990,1995\n1992,1999\n1991,1996\n",
        "0,3\n" + "".join(f"{row}.5,{row + 3}.25\n" for row in range(9)),
        "2104,399\n1600,329\n2400,369\n",
    ],
)
def test_first_point_of_integers_is_kept(read_table, content):
    assert len(read_table(content, task="regression")) == content.count("\n")


def test_all_columns_with_two_text_columns_names_both(read_table):
    with pytest.raises(InputError, match=r"do not hold numbers \('a', 'k'\); select the class with --label"):
        read_table("a,b,c,k\nTrue,1,2,u\nFalse,4,3,v\nTrue,5,1,u\n", ALL_COLUMNS)


@pytest.mark.parametrize(
    "content", [",3,0\n1,1,1\n2,4,0\n3,9,1\n4,16,0\n", ",0,1\n0.5,1,0\n0.7,0,1\n0.9,1,1\n1.5,0,0\n"]
)
def test_missing_value_in_first_cell_is_not_a_header(read_table, content):
    samples = read_table(content)
    assert (samples.X.shape, samples.dropped_row_count) == ((4, 2), 1)


def test_year_selects_column_of_that_name(read_table):
    samples = read_table("name,2020,2021\na,1500,1200\nb,1860,1510\nc,2250,1790\n", ["2020"], "2021", task="regression")
    assert (samples.X.ravel().tolist(), samples.y.tolist()) == ([1500, 1860, 2250], [1200, 1510, 1790])


HOUSES = ["a,50,1200", "b,62,1510", "c,75,1790", "d,81,2050"]


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ([*HOUSES, "Total,268,6550", "Average,67,1637.5"], 6),
        (["TOTAL:,268,6550", *HOUSES], 2),
        ([*HOUSES, "All,67,1637.5"], 6),
        ([*HOUSES, "Gesamt,268,6550"], 6),
        ([*HOUSES, ",268,6550"], 6),
        ([*HOUSES[:2], "小計,112,2710", *HOUSES[2:]], 4),
    ],
)
def test_summary_row_is_not_read_as_a_regression_point(read_table, rows, line):
    with pytest.raises(InputError, match=f"line {line} looks like a summary"):
        read_table("\n".join(["name,area,price", *rows]), ["area"], "price", task="regression")


def test_category_with_name_of_summary_is_data(read_table):
    rows = ["poor,1,10", *(f"average,{area},20" for area in range(2, 7)), "good,9,30"]
    assert len(read_table("\n".join(["grade,area,price", *rows]), ["area"], "price", task="regression")) == 7
