import pytest
from datasets import ClassLabel, Features, List, Value

from support.files import write_folder
from support.formats import assert_same, table
from support.reading import column, failure, read

TEXTS = {
    "a.txt": " one \r\n\r\ntwo\rthree é\x0b\u2028😀\n\n\nfour\n\n\n\nfive\n",
    "b.txt": "",
    "c.txt": "\n\n\nlong " + "x" * 200_000 + "\r\n\r\n\r\n",
    "d.txt": "no ending",
}
SENTENCES = "-DOCSTART- -X- O\n\nEU  NNP\tB-ORG extra\nrejects VBZ O\n \n\n# NN O\r\nshort"


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, marks=pytest.mark.core),
        {"keep_linebreaks": True},
        {"sample_by": "paragraph"},
        {"sample_by": "document"},
        {"encoding": "latin-1", "features": Features(line=Value("string"))},
    ],
    ids=str,
)
def test_text_reads_as_in_datasets(spark, tmp_path, options):
    assert_same(spark, write_folder(tmp_path, TEXTS), **options)


def test_a_byte_order_mark_is_not_text(spark, tmp_path):
    assert column(read(spark, write_folder(tmp_path, {"a.txt": "\ufeffone\ntwo"})), "text") == ["one", "two"]


def test_bytes_that_are_not_text_fail_unless_told_otherwise(spark, tmp_path):
    path = write_folder(tmp_path, {"a.txt": b"fine\n" * 50_000 + b"caf\xe9\n"})
    assert "line 50001: the text is not valid UTF-8" in failure(read(spark, path).collect)
    assert read(spark, path, encoding_errors="ignore").tail(1)[0].text == "caf"


def test_the_users_schema_names_and_types_the_column(spark, tmp_path):
    df = spark.read.format("huggingface").schema("n int").load(str(write_folder(tmp_path, {"a.txt": "1\n2\n"})))
    assert table(df) == (["n:int"], [(1,), (2,)])


def test_xml_is_a_row_for_each_file(spark, tmp_path):
    path = write_folder(tmp_path, {"a.xml": "<a>\r\n</a>\n", "b.xml": "<b/>"})
    assert table(read(spark, path)) == (["xml:string"], [("<a>\n</a>\n",), ("<b/>",)])


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.conll", SENTENCES, {}),
        ("a.conll", SENTENCES, {"column_names": ["tokens", "pos", "ner"], "skip_docstart": False}),
        ("a.conllu", "# text = a b\n1\ta b\t_\n2\t\tX\n", {"column_names": ["id", "form"], "delimiter": "\t"}),
        (
            "a.conll",
            "a B\nb O\n",
            {
                "column_names": ["tokens", "tags"],
                "features": Features(tokens=List(Value("string")), tags=List(ClassLabel(names=["O", "B"]))),
            },
        ),
    ],
    ids=["tokens", "columns", "conllu", "labels"],
)
def test_conll_reads_as_in_datasets(spark, tmp_path, name, content, options):
    assert_same(spark, write_folder(tmp_path, {name: content}), **options)
