import json
import random
from datetime import datetime
from decimal import Decimal

import pytest
from datasets import ClassLabel, Features, Image, Json, List, Value

from support.files import json_lines, write_folder
from support.formats import assert_same, card, config_card, table
from support.reading import failure, read, rows

CHAT = [
    {"id": 1, "turns": [{"role": "user", "text": 'é "q" \\ \n 😀'}, {"role": "bot", "text": ""}], "score": 1},
    {"score": 0.5, "id": 2, "turns": [], "meta": {"b": True, "a": [[1], [], None]}},
    {"id": None, "turns": None, "nothing": None, "empty": []},
]
TIMES = [
    *("2020-01-02", "2020-01-02T10", "2020-01-02 10:11", "2020-01-02T10:11:12Z", "2020-01-02T10:11:12+02"),
    *("2020-01-02T10:11:12-0230", "2020-01-02T10:11:12+02:30", "1500-01-02", "2020-02-30", "2020-01-02Z"),
    *("2020-01-02T10:11:12.000", "20200102", "2020-01-02T24:00:00", "2020-01-02T10:11:60", "10:11:12"),
]

SHAPES = {
    "lines": json_lines(*CHAT) + '{"é": "é😀"}',
    "lines as Windows saves them": "\ufeff" + json_lines(*CHAT).replace("\n", "\r\n\r\n").strip(),
    "list": json.dumps(CHAT, indent=2),
    "list of strings": '["a", null, "b"]',
    "list of lists": "[[1, 2], [3]]",
    "list of anything": '["a", {"b": 1}, 2]',
    "list with NaN, a tab and a repeated key": '[{"a": 1, "b": "x\ty"}, {"a": NaN, "b": "y", "b": "z"}]',
    "one object": json.dumps({"version": 1, "data": [{"a": 1}, {"b": "x"}]}, indent=1),
    "indented objects": json.dumps({"a": {"x": 1}}, indent=1) + json.dumps({"a": {"y": 2}}, indent=1),
    "objects on one line": '{"a":1}{"a":2} {}',
    "times": json_lines({str(index): time for index, time in enumerate(TIMES)} | {"in": [{"list": "2020-01-02"}]}),
    "times among text": json_lines({"a": "2020-01-02"}, {"a": "soon"}),
    "numbers": '{"a": 1e3, "b": -0, "c": 9223372036854775807, "d": 1.0, "e": [1, 2.5], "f": "007"}',
    "mixed types": json_lines({"a": 1, "b": [1], "c": {"d": True}}, {"a": "x", "b": [{"e": 1}], "c": {"d": 2}}),
    "optional keys": json_lines({"m": [{"role": "a"}, {"role": "b", "tool": {"x": [1]}}], "empty": {}}),
    "late Json column": json_lines({"a": 1}, {"b": 2, "c": {"x": 1}}, {"c": {"y": 1}}),
    "odd names": json_lines({"": 1, "a.b": 2, "a b": {"`": 3}, "Text": "x", "text": "y", "名": 4}),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_file_reads_as_in_datasets(spark, tmp_path, name):
    assert_same(spark, write_folder(tmp_path, {"data.json": SHAPES[name]}))


@pytest.mark.core
def test_a_repo_reads_as_in_datasets(spark, hub, repo_id):
    hub.put_files(
        repo_id, {"train/a.jsonl": json_lines(*CHAT), "train/b.jsonl": json_lines(CHAT[1]), "test/a.jsonl": '{"id":7}'}
    )
    assert_same(spark, repo_id)
    assert_same(spark, repo_id, split="test")


def test_later_files_are_cast_to_the_types_of_the_first(spark, tmp_path):
    first = {"whole": 1, "text": "a", "digits": 1, "struct": {"a": 1, "b": 2}, "real": 0.5}
    second = {"real": 2, "whole": 3.0, "text": 4, "digits": "5", "struct": {"b": 3}}
    assert_same(
        spark, write_folder(tmp_path, {"a.jsonl": json_lines(first), "b.jsonl": json_lines(second), "c.jsonl": ""})
    )


@pytest.mark.parametrize(
    "data",
    [
        [{"a": 1, "b": {"x": 1}, "day": "2020-01-02", "created_at": "2020-01-02T03:04:05.678"}, {"b": {"y": "z"}}],
        ["a", "b"],
        [[1, "a"], [2, "b"]],
        {"a": [1, 2], "b": ["x", "y"]},
        {"a": {"r": 1, "s": 2}, "b": {"r": 3}},
    ],
)
def test_field_names_the_key_that_holds_the_rows(spark, tmp_path, data):
    document = json.dumps({"before": {"data": []}, "data": data, "after": [1]})
    assert_same(spark, write_folder(tmp_path, {"a.json": document}), field="data")


def test_options_come_from_the_card(spark, tmp_path):
    files = {"a.json": '{"rows": [{"a": "é"}]}'.encode("latin-1")}
    assert_same(spark, write_folder(tmp_path, files | {"README.md": config_card(field="rows", encoding="latin-1")}))


def test_without_use_json_optional_keys_make_a_struct(spark, tmp_path):
    path = write_folder(tmp_path, {"a.jsonl": json_lines({"a": {"x": 1}}, {"a": {"y": 2}})})
    write_folder(path, {"README.md": config_card(on_mixed_types=None)})
    assert_same(spark, path, chunksize=100_000, parse_agent_traces=False)


def test_declared_features_are_cast_to(spark, tmp_path):
    labels = ClassLabel(names=["neg", "pos"])
    columns = {
        "name": (labels, "pos"),
        "index": (labels, -100),
        "flag": (labels, True),
        "tags": (List(labels), ["pos", "neg"]),
        "small": (Value("int8"), 3.0),
        "quoted": (Value("int32"), "3"),
        "single": (Value("float32"), 0.1),
        "text": (Value("string"), 12),
        "object": (Value("string"), {"x": 1}),
        "day": (Value("date32"), "2020-01-02"),
        "epoch": (Value("timestamp[s]"), 1577836800),
        "bytes": (Value("binary"), "abc"),
        "image": (Image(decode=False), "a.png"),
        "any": (Json(), {"a": [1]}),
        "stored": (Json(), '{"a": 1}'),
        "struct": ({"b": Value("int16"), "a": labels}, {"a": "neg", "b": 1}),
    }
    features = Features({name: feature for name, (feature, _) in columns.items()} | {"absent": Value("bool")})
    path = write_folder(tmp_path, {"a.jsonl": json_lines({name: value for name, (_, value) in columns.items()})})
    assert_same(spark, path, features=features)


def random_value(generator, depth):
    """A maker of values that mostly share a type."""
    kind = generator.choice(["int", "float", "text", "bool", "mixed"] + ["list", "object", "object"] * (depth < 3))
    if kind == "list":
        item = random_value(generator, depth + 1)
        return lambda: [item() for _ in range(generator.randrange(3))]
    if kind == "object":
        fields = {key: random_value(generator, depth + 1) for key in generator.sample("abcde", 3)}
        presence = generator.choice([1, 1, 0.7])
        return lambda: {key: make() for key, make in fields.items() if generator.random() < presence}
    values = {"int": [1, -7], "float": [2, 0.25], "text": ["a", "é\n"], "bool": [True], "mixed": [1, "b", [2]]}[kind]
    return lambda: generator.choice([*values, None])


@pytest.mark.parametrize("seed", range(6))
def test_random_documents_read_as_in_datasets(spark, tmp_path, seed):
    generator = random.Random(seed)
    columns = {f"c{index}": random_value(generator, 0) for index in range(12)}
    documents = [{name: make() for name, make in columns.items()} for _ in range(12)]
    assert_same(
        spark, write_folder(tmp_path, {"a.json": json.dumps(documents) if seed % 2 else json_lines(*documents)})
    )


def test_values_stay_as_the_file_has_them(spark, tmp_path):
    text = '[{"real": 0.12345678901234567, "mixed": "42", "id": 18446744073709551615}, {"mixed": 1.50, "id": 1}]'
    assert table(read(spark, write_folder(tmp_path, {"a.json": text}))) == (
        ["real:double", "mixed:string", "id:decimal(20,0)"],
        [(0.12345678901234567, '"42"', Decimal(18446744073709551615)), (None, "1.50", Decimal(1))],
    )


def test_nan_is_a_number_among_numbers_and_null_elsewhere(spark, tmp_path):
    path = write_folder(tmp_path, {"a.jsonl": '{"a": NaN, "b": NaN}\n{"a": -Infinity, "b": "x"}'})
    assert rows(read(spark, path)) == [{"a": "NaN", "b": None}, {"a": float("-inf"), "b": "x"}]


def test_a_small_dataset_takes_in_late_columns_and_wider_types(spark, tmp_path):
    files = {
        "a.jsonl": json_lines({"a": 1, "b": None, "c": {"x": 1}, "d": "2020-01-02"}),
        "b.jsonl": json_lines({"a": 1.5, "b": "x", "c": {"y": 2}, "d": "never", "e": True}),
    }
    assert table(read(spark, write_folder(tmp_path, files))) == (
        ["a:double", "b:string", "c:struct<x:bigint,y:bigint>", "d:string", "e:boolean"],
        [(1.0, None, (1, None), "2020-01-02", None), (1.5, "x", (None, 2), "never", True)],
    )


def test_columns_that_the_card_lacks_are_added(spark, tmp_path):
    readme = card(dataset_info={"features": [{"name": "when", "dtype": "string"}]})
    path = write_folder(
        tmp_path, {"a.jsonl": json_lines({"extra": 1, "when": "2020-01-02T03:04:05Z"}), "README.md": readme}
    )
    assert table(read(spark, path)) == (["when:string", "extra:bigint"], [("2020-01-02T03:04:05Z", 1)])


def test_the_users_schema_is_honoured(spark, tmp_path):
    row = {"other": [1], "n": "2", "m": {"k": 1}, "s": {"a": 1, "b": 2}, "d": 1.25, "t": "2020-01-02T03:04:05.5Z"}
    schema = "n int, m map<string,int>, s struct<b:string>, d decimal(5,2), t timestamp, absent string"
    df = spark.read.format("huggingface").schema(schema).load(str(write_folder(tmp_path, {"a.jsonl": json_lines(row)})))
    when = datetime.fromtimestamp(1577934245.5)
    assert table(df)[1] == [(2, {"k": 1}, ("2",), Decimal("1.25"), when, None)]


def test_what_is_too_deep_or_keyed_by_data_is_json_text(spark, tmp_path):
    deep = "[" * 500 + "]" * 500
    path = write_folder(
        tmp_path, {"a.jsonl": "".join(f'{{"deep": {deep}, "map": {{"k{n}": 1}}}}\n' for n in range(1100))}
    )
    df = read(spark, path)
    assert df.schema["deep"].dataType.simpleString() == "array<" * 64 + "string" + ">" * 64
    assert df.select("map").tail(1)[0][0] == '{"k1099":1}'


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('{"a": 1}\n{"a": oops}\n', {}, ["line 2", "not valid"]),
        ('{"a": 1}\n{"a": 2\n{"a": 3}\n', {}, ["line 3", "starts on line 2"]),
        ('{"a": 1}\n{"a": "cut', {}, ["line 2", "never closed"]),
        ('[{"a": 1},\n{"a": 2}', {}, ["line 2", "never closed"]),
        ('{"a": 1}\n{"a": 1, "a": 2}\n', {}, ["line 2", "'a' occurs twice"]),
        ('{"a": 1}\n[2]\n', {}, ["line 2", "must be an object"]),
        ("[1]\n[2]\n", {}, ["line 2", "more JSON follows"]),
        (b'{"a": "x"}\n{"a": "caf\xe9 noir"}\n', {}, ["line 2", "option encoding"]),
        ('{"a": ' + "[" * 100_000, {}, ["limit of 1000 levels"]),
        ('{"rows": []}', {"field": "data"}, ["no key 'data'", "'rows'"]),
        ('{"a": 1.5}', {"features": '{"a": "int64"}'}, ["line 1", "column 'a' holds 1.5", "option features"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_json_fails_with_file_and_position(spark, tmp_path, content, options, expected):
    message = failure(lambda: read(spark, write_folder(tmp_path, {"bad.jsonl": content}), **options).collect())
    assert all(part in message for part in ["'bad.jsonl'", *expected]), message
