import csv
import io
import random
from decimal import Decimal

import pytest
from datasets import ClassLabel, Features, Value

from support.files import write_folder
from support.formats import assert_same, card, config_card, table
from support.reading import failure, read

PLAIN = "a,b,c\n1,x,0.5\n2,y,1.5\n3,z,2.5\n"

FILES = {
    "quotes": 'a,b\n"x,""y""","1\r\n2"\n"x"y"z",  "q"\nc:\\d\\,5" disk\n"", é \n',
    "as Windows saves it": "\ufeffa,b\r\n\r\n1,x\r\n  \r\n2,y",
    "old line ends": "a,b\r1,x\r2,y\r",
    "short and empty rows": "a,b,c\nx,y,z\nx\n,,\n",
    "names": "a,a,a.1,,A, b ,a\n1,2,3,4,5,6,7\n",
    "numbers": "a,b,c,d,e,f,g,h\n+3, 3 ,1.,1e3,inf,1e,0x1,18446744073709551615\n-0,4,-.5,2E-2,-Infinity,1d,1_0,1\n",
    "booleans": "a,b,c,d,e\nTrue,tRUE,yes,True, True\nFALSE,,no,1, False\n",
    "nulls": "a,b,c,d\n0.5,,nan,True\nNA,,NaN,null\n#N/A,,,None\n",
    "dates": "a,b\n2020-01-02,2020-01-02 03:04:05\n",
    "row names": "a,b\nx,1,2\ny,3,4\n",
    "one column": "text\nx; y\nz|w\n",
    "one column of lists": "tags\na|b|c\nd|e|f\n",
    "a saved index": ",a\n0,x\n1,y\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_as_in_datasets(spark, tmp_path, name):
    assert_same(spark, write_folder(tmp_path, {"data.csv": FILES[name]}))


@pytest.mark.core
def test_a_repo_of_tsv_files_reads_as_in_datasets(spark, hub, repo_id):
    files = {"train-1.tsv": 'a\tb\n1\t"x\ty"\n', "train-2.tsv": "a\tb\n4\t2,x\n", "test.tsv": "a\tb\n5\tz\n"}
    hub.put_files(repo_id, files)
    assert_same(spark, repo_id)
    assert_same(spark, repo_id, split="test")


OPTIONS = [
    ("a;b\n1,5;1.000\n", {"sep": ";", "decimal": ",", "thousands": "."}),
    ('a  b\n 1 "2 3" \n', {"sep": r"\s+"}),
    ('a :: b\n1::"2"\n', {"sep": r"\s*::\s*"}),
    ('a§b\n°§"2§"\n', {"sep": "§"}),
    (PLAIN, {"header": 1}),
    (PLAIN, {"names": ["x", "y", "z"], "header": 0, "usecols": ["z", "x"]}),
    (PLAIN, {"names": ["x", "y"], "usecols": [0, 2]}),
    (PLAIN, {"usecols": [2, 0], "nrows": 2, "skiprows": [1], "chunksize": 5, "engine": "c"}),
    (PLAIN, {"index_col": "b"}),
    (PLAIN, {"index_col": False, "names": ["x", "y"]}),
    (",a\n0,x\n1,y\n", {"index_col": 0}),
    ('"x\ny"\n\n' + PLAIN, {"skiprows": 2}),
    ("a,b\n'x,y',\"z\n", {"quotechar": "'"}),
    ('a,b\n"x,y"\n', {"quoting": 3}),
    ('a,b\n"x\\"y""z",a\\,b\n', {"escapechar": "\\", "doublequote": False}),
    ('#c\na,b\nx,2#y\n"#",3\n', {"comment": "#"}),
    ('a, b\n1,  "x,y"\n', {"skipinitialspace": True}),
    ("a,b\nx,y\n\nz,w\n", {"skip_blank_lines": False}),
    ("a,b~1,x\ny~", {"lineterminator": "~"}),
    ("a,b\n?,-1.0\nx,0.5\n", {"na_values": ["?", -1]}),
    ("a,b\n?,?\nx,y\n", {"na_values": {"a": ["?"]}}),
    ("a,b\nNA,\nx,1\n", {"keep_default_na": False}),
    ("a,b\nNA,\nx,y\n", {"keep_default_na": True}),
    ("a,b\n?,\nx,1\n", {"na_filter": False, "na_values": "?"}),
    ("a\nyes\nno\n", {"true_values": ["yes"], "false_values": ["no"]}),
    ("a,b\n1,2\n3,4,5\n6,7\n", {"on_bad_lines": "skip"}),
    ("a\né€\n".encode("cp1252"), {"encoding": "cp1252"}),
    ("a,b\né,😀\n".encode("utf-16"), {"encoding": "utf-16"}),
    (b"a\nx\xffy\n", {"encoding_errors": "replace"}),
    (PLAIN, {"features": Features(c=Value("float32"), a=Value("string"))}),
    ("a,b\npos,1\nneg,2\n", {"features": Features(a=ClassLabel(names=["neg", "pos"]), b=ClassLabel(names=["1", "2"]))}),
]


@pytest.mark.parametrize(("content", "options"), OPTIONS, ids=["+".join(options) for _, options in OPTIONS])
def test_options_work_as_in_datasets(spark, tmp_path, content, options):
    assert_same(spark, write_folder(tmp_path, {"data.csv": content}), **options)


@pytest.mark.parametrize(
    "readme",
    [
        config_card(delimiter="|", column_names=["x", "y"]),
        config_card(sep="|", header=None),
        card(
            configs=[{"config_name": "default", "data_files": "*.csv", "sep": "|", "names": ["x", "y"]}],
            dataset_info={
                "features": [
                    {"name": "y", "dtype": {"class_label": {"names": ["1", "2", "3"]}}},
                    {"name": "x", "dtype": "int32"},
                ]
            },
        ),
    ],
    ids=["aliases", "no header", "dataset_info"],
)
def test_options_and_features_come_from_the_card(spark, tmp_path, readme):
    assert_same(spark, write_folder(tmp_path, {"data.csv": "1|2\n3|1\n", "README.md": readme}))


@pytest.mark.parametrize("seed", range(3))
def test_random_fields_come_back_as_they_were_written(spark, tmp_path, seed):
    generator = random.Random(seed)

    def text():
        return "x" + "".join(generator.choices(',"\n\r\t; é😀\\a', k=generator.choice([0, 3, 200])))

    def real():
        return generator.choice(
            [generator.random(), round(generator.gauss(0, 99), 3), 10 ** generator.uniform(-40, 40)]
        )

    written = [(text(), generator.getrandbits(63) - 2**62, real(), text()) for _ in range(3000)]
    out = io.StringIO()
    csv.writer(out, quoting=seed).writerows([("a", "b", "c", "d"), *written])
    assert table(read(spark, write_folder(tmp_path, {"a.csv": out.getvalue()})))[1] == written


@pytest.mark.core
def test_codes_words_and_ids_are_kept(spark, tmp_path):
    text = "zip,country,only,id,huge\n00501,NA,NA,1234567890123456789,99999999999999999999999\n10001,None,,,1\n"
    assert table(read(spark, write_folder(tmp_path, {"a.csv": text}))) == (
        ["zip:string", "country:string", "only:string", "id:bigint", "huge:decimal(38,0)"],
        [("00501", "NA", "NA", 1234567890123456789, Decimal(10**23 - 1)), ("10001", "None", None, None, Decimal(1))],
    )


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        PLAIN.replace("5\n", "5,\n"),
        "Sales of 2020\n\n" + PLAIN,
        "Sales, by region;;\n;;\n" + PLAIN.replace(",", ";"),
    ],
    ids=["semicolons", "decimal commas", "tabs", "bars", "sep line", "trailing commas", "title", "padded title"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(spark, tmp_path, content):
    assert table(read(spark, write_folder(tmp_path, {"a.csv": content}))) == (
        ["a:bigint", "b:string", "c:double"],
        [(1, "x", 0.5), (2, "y", 1.5), (3, "z", 2.5)],
    )


def test_a_comma_that_may_group_thousands_stays_text(spark, tmp_path):
    assert table(read(spark, write_folder(tmp_path, {"a.csv": "a;b\n1,500;x\n"})))[1] == [("1,500", "x")]


def test_beside_decimal_commas_points_group_thousands(spark, tmp_path):
    path = write_folder(tmp_path, {"a.csv": "price;count;day\n1.234,5;1.200;31.01.2024\n0,125;35;01.02.2024\n"})
    assert table(read(spark, path))[1] == [(1234.5, 1200, "31.01.2024"), (0.125, 35, "01.02.2024")]


def test_files_may_be_empty_or_differ_in_columns_and_types(spark, tmp_path):
    files = {"a.csv": "", "b.csv": "n,zip\n", "c.csv": "n,zip\n1,10001\n", "d.csv": "new,zip,n\nx,00501,0.5\n"}
    assert table(read(spark, write_folder(tmp_path, files))) == (
        ["n:double", "zip:string", "new:string"],
        [(1.0, "10001", None), (0.5, "00501", "x")],
    )


def test_aliases_work_as_read_options(spark, tmp_path):
    df = read(spark, write_folder(tmp_path, {"a.tsv": "1:2\n"}), delimiter=":", column_names="['x', 'y']")
    assert table(df) == (["x:bigint", "y:bigint"], [(1, 2)])


def test_the_users_schema_is_matched_by_name_or_stands_in_for_the_header(spark, tmp_path):
    reader = spark.read.format("huggingface").schema("C decimal(3,1), a string")
    assert table(reader.load(str(write_folder(tmp_path / "named", {"a.csv": PLAIN}))))[1][0] == (Decimal("0.5"), "1")
    bare = str(write_folder(tmp_path / "bare", {"a.csv": "1.5,x\n"}))
    assert "header=None" in failure(lambda: reader.load(bare).collect())
    assert table(reader.option("header", False).load(bare))[1] == [(Decimal("1.5"), "x")]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('a,b\n"1\n1",2\n3,4,5\n', {}, ["'bad.csv'", "line 4", "3 fields", "on_bad_lines=skip"]),
        ('a,b\n1,2\n3,"4\n5,6\n', {}, ["'bad.csv'", "line 3", "quoting=3"]),
        (b"a\nx\ncaf\xe9\n", {}, ["'bad.csv'", "line 3", "option encoding"]),
        ("a\n1\nx\n", {"features": '{"a": "int32"}'}, ["'bad.csv'", "line 3", "column 'a' holds 'x'"]),
        ("," * 200_000, {}, ["limit of 100000"]),
        ("", {}, ["files are empty"]),
        (PLAIN, {"usecols": "['z']"}, ["no column z", "usecols"]),
        (PLAIN, {"converters": "{}"}, ["withColumn"]),
        (PLAIN, {"header": "[0, 1]"}, ["several header rows"]),
        (PLAIN, {"encoding": "klingon"}, ["Option 'encoding'"]),
        (PLAIN, {"field": "x"}, ["Unknown option 'field'"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_input_fails_with_the_cause(spark, tmp_path, content, options, expected):
    message = failure(lambda: read(spark, write_folder(tmp_path, {"bad.csv": content}), **options).collect())
    assert all(part in message for part in expected), message
