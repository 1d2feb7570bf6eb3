"""What takes a token's place in SQL text."""

from types import SimpleNamespace

import pytest

from spark_huggingface._stand_ins import hide_in_sql, tokens_of

VIEW = "create or replace temp view v using HuggingFace\noptions "


@pytest.mark.parametrize("option", ["token 'hf_x'", 'TOKEN = "hf_x"', "'token'='hf_x'", "`token` 'hf_x'"])
def test_a_token_is_replaced_however_it_is_spelt(option):
    holder = SimpleNamespace()
    hidden = hide_in_sql(holder, f"{VIEW}(path 'a/(b)', {option}, split 'test')")
    [(name, token)] = tokens_of(holder).items()
    assert token == "hf_x"
    assert hidden.startswith(f"{VIEW}(path 'a/(b)', ") and hidden.endswith(f"'{name}', split 'test')")


@pytest.mark.parametrize(
    "statement",
    [
        "-- it's mine\n/* dbt */ CREATE VIEW v USING huggingface OPTIONS (token 'hf_x')",
        "CREATE VIEW v (id INT COMMENT 'x') USING huggingface PARTITIONED BY (id) OPTIONS (token 'hf_x')",
        VIEW + "(path 'a/b', -- mine\n token 'hf_x\n')",
    ],
)
def test_comments_and_other_clauses_do_not_keep_a_token_from_being_found(statement):
    holder = SimpleNamespace()
    assert "hf_x" not in hide_in_sql(holder, statement)
    assert list(tokens_of(holder).values()) == ["hf_x"]


@pytest.mark.parametrize(
    "statement",
    [
        f"""{VIEW}(filters "token 'x'", config 'token', split 'y', token 'false')""",
        VIEW + "(token '${secret}')",
        "CREATE TABLE hf.a.b USING huggingface OPTIONS (private false) AS SELECT * FROM t WHERE (token = 'x')",
    ],
)
def test_other_text_stays_as_it_is(statement):
    assert hide_in_sql(SimpleNamespace(), statement) == statement


def test_other_statements_are_not_ours():
    assert hide_in_sql(SimpleNamespace(), "CREATE VIEW v USING other OPTIONS (token 'x')") is None
    assert hide_in_sql(SimpleNamespace(), "SELECT 'CREATE USING huggingface OPTIONS (token x)'") is None
