"""The separator, the title and the decimal mark are guessed only on evidence."""

import pytest

from support.files import write_folder
from support.formats import table
from support.reading import column, failure, read


def rows_of(spark, folder, *contents, **options):
    return table(read(spark, write_folder(folder, {f"{n}.csv": text for n, text in enumerate(contents)}), **options))[1]


@pytest.mark.parametrize(
    "lines",
    [
        ["text", "Nice day", "So tired", "Yes; no; maybe", "Red; green; blue"],
        ["Review text", "Yes; no; maybe", "Red; green; blue"],
        ["Product tags", "a|b|c", "d|e|f"],
        ["Product tags", "a;b;c", "d;e;f"],
        ["Your top 3 colours", *["red;green;blue", "grey;red;pink"] * 3],
        ["text", "Fine", "Yes;no", "1;2"],
        ["Review text", "Good; cheap", "Stars; 5"],
        ["Why; or why not", "because", "no idea", "so; so"],
    ],
    ids=lambda lines: lines[-1],
)
def test_one_column_of_text_stays_one_column(spark, tmp_path, lines):
    df = read(spark, write_folder(tmp_path, {"a.csv": "\n".join(lines)}))
    assert table(df) == ([f"{lines[0]}:string"], [(line,) for line in lines[1:]])


@pytest.mark.parametrize(
    "above",
    [
        "Sales\n",
        "Sales, by region\n",
        "Sales of 2020\nExported,2021-01-02\n\n",
        "Sales,,\n,,\n",
        '"Sales, in full"\nby Ann\n',
    ],
)
def test_a_title_is_skipped_where_a_header_stands_out_below_it(spark, tmp_path, above):
    assert rows_of(spark, tmp_path, above + "a,b,c\n1,x,y\n2,z,w\n") == [(1, "x", "y"), (2, "z", "w")]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("Clients;;\nname;city;land\nAnn;Paris;FR\n", ["name", "city", "land"]),
        ("Clients of 2024\nname;city;land\nAnn;Paris;FR\n", ["name", "city", "land"]),
        ("My reviews,\ntext,label\ngood,pos\n", ["text", "label"]),
        ("Prices\nitem;price\n" + "nail;1,5\n" * 5, ["item", "price"]),
        ("Sales by year;;\nregion;2019;2020\nNorth;1,5;2,5\n", ["region", "2019", "2020"]),
        (";;;\n;Sales;;\n;id;;price\n;1;;12,50\n", ["Unnamed: 0", "id", "Unnamed: 2", "price"]),
        (",text\nfirst,word\nsecond,word\n", ["Unnamed: 0", "text"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_the_header_of_a_spreadsheet_is_found(spark, tmp_path, content, columns):
    assert read(spark, write_folder(tmp_path, {"a.csv": content})).columns == columns


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (["text\nParis, France\nRome, Italy\n"], "skiprows"),
        (["text\nParis, Texas, USA\nRome, Lazio, Italy\n"], "skiprows"),
        (["Full address\nMain Street, Springfield\nElm Street, 12\n"], "skiprows"),
        (["name;price, net\na;1,5\nb;2,5\n"], "either separator"),
        (["a;b\n1;2\n", "a;b\nx\ny\n"], "disagree"),
    ],
)
def test_what_is_ambiguous_fails_with_the_option(spark, tmp_path, contents, expected):
    assert expected in failure(lambda: rows_of(spark, tmp_path, *contents))


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (["id;price\n1;12,50\n2;1.500\n", "id;price\n3;1.500\n"], [(1, 12.5), (2, 1500.0), (3, 1500.0)]),
        (["id;price\n3;1.500\n", "id;price\n1;12,50\n"], [(3, 1500.0), (1, 12.5)]),
        (["id;price\n1;1.500\n", "id;price\n2;0.25\n"], [(1, 1.5), (2, 0.25)]),
        (["id;price\n1;12,5\n", "id;price\n2;0.25\n"], [(1, "12,5"), (2, "0.25")]),
        (["id,price\n1,0.25\n", "id;price\n2;1 234,5\n"], [(1, 0.25), (2, 1234.5)]),
        (["id;price\n1;1\u00a0234,5\n2;1\u202f000\n"], [(1, 1234.5), (2, 1000.0)]),
        (["tags;score\n1,2;2.375\n"], [("1,2", 2.375)]),
        (["tags;score\n1,2;0.25\n"], [("1,2", 0.25)]),
        (["price;ratio\n12,50;0.25\n"], [(12.5, 0.25)]),
        (["price;people\n12,50;1.234\n"], [(12.5, "1.234")]),
        (["price;people\n1.212,50;1.234\n"], [(1212.5, 1234)]),
        (["town;people\nA;12.500\nB;35\n"], [("A", "12.500"), ("B", "35")]),
        (["tags;score\n1,2;2.375\n1,2,3;1.500\n"], [("1,2", 2.375), ("1,2,3", 1.5)]),
        (["price;count\n12,5;1.200\n3;35\n"], [(12.5, 1200), (3.0, 35)]),
        (["price;weight\n12,5;1,250\nNA;\n"], [(12.5, 1.25), (None, None)]),
        (["name;note\nAnn;a,b\nBob;c,1\n"], [("Ann", "a,b"), ("Bob", "c,1")]),
    ],
)
def test_the_decimal_mark_is_settled_for_each_column_over_all_files(spark, tmp_path, contents, expected):
    assert rows_of(spark, tmp_path, *contents) == expected


def test_without_a_sample_a_number_that_has_two_readings_is_refused(spark, tmp_path):
    reader = spark.read.format("huggingface").schema("id int, price double")
    path = write_folder(tmp_path, {"a.csv": "id;price\n1;12,50\n2;1.500\n"})
    assert column(reader.load(str(path)), "price") == [12.5, 1500.0]
    write_folder(path, {"b.csv": "id;price\n3;1.500\n"})
    assert "decimal and thousands" in failure(reader.load(str(path)).collect)
    assert column(reader.options(decimal=",", thousands=".").load(str(path)), "price") == [12.5, 1500.0, 1500.0]


@pytest.mark.parametrize(
    "texts",
    [['"Open', "plain", 'a 5" disk'], ['"Open', 'he said "hi"'], ['"Open', "plain", 'inches: 5"'], ['"Open', '5"']],
    ids=["mid-field", "quotation", "end of a field", "next row"],
)
def test_a_stray_quote_does_not_merge_rows(spark, tmp_path, texts):
    path = write_folder(tmp_path, {"a.tsv": "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))})
    assert "quoting=3" in failure(lambda: read(spark, path).count())
    assert column(read(spark, path, quoting=3), "text") == texts
    assert read(spark, path, quoting=0).count() == 1


def test_a_stray_quote_that_closes_in_another_column_is_noticed(spark, tmp_path):
    path = write_folder(tmp_path, {"a.tsv": 'id\ta\tb\n0\t"Open\tx\n1\ty\t5"\n'})
    assert "quoting=3" in failure(lambda: read(spark, path).count())


def test_quoted_text_may_be_indented_with_tabs(spark, tmp_path):
    code = "def f():\n\tfirst()\n\tsecond()"
    assert column(read(spark, write_folder(tmp_path, {"a.tsv": f'id\tcode\n0\t"{code}"\n'})), "code") == [code]


def test_digits_in_a_date_column_are_no_count_of_days(spark, tmp_path):
    df = (
        spark.read.format("huggingface")
        .schema("day date")
        .load(str(write_folder(tmp_path, {"a.csv": "day\n20240131"})))
    )
    assert "'20240131'" in failure(df.collect)


def test_a_tsv_file_may_have_commas_instead(spark, tmp_path):
    path = write_folder(tmp_path, {"a.tsv": 'text,label\n"So tired, really",neg\n'})
    assert table(read(spark, path)) == (["text:string", "label:string"], [("So tired, really", "neg")])


def test_an_index_that_stops_counting_is_kept(spark, tmp_path):
    index = [*range(300), 7]
    path = write_folder(tmp_path, {"a.csv": "n,text\n" + "".join(f"{n},x\n" for n in index)})
    assert column(read(spark, path, index_col=0), "n") == index
