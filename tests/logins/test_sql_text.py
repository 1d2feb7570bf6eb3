"""What takes a token's place in SQL text."""

import pytest

from spark_huggingface._sql import hide_tokens
from spark_huggingface._stand_ins import CATALOG_CLASS, StandIns

VIEW = "create or replace temp view v using HuggingFace\noptions "
SETTINGS = {"spark.sql.catalog.hf": CATALOG_CLASS, "spark.sql.catalog.other": "com.example.Catalog"}


def hide(statement):
    """The statement with STAND_IN in the place of each stand-in, and the tokens that they stand for."""
    tokens = {}
    hidden = hide_tokens(statement, StandIns(tokens, SETTINGS.get), is_recorded=True)
    for name in tokens:
        hidden = hidden.replace(name, "STAND_IN")
    return hidden, list(tokens.values())


@pytest.mark.parametrize(
    "statement",
    [
        VIEW + "(path 'a/(b)', token 'hf_x', split 'test')",
        VIEW + "(TOKEN = 'hf_x')",
        VIEW + "('token'='hf_x', `token` 'hf_x')",
        VIEW + "(path 'a/b', -- it's mine\n token 'hf_x')",
        "/* dbt */ CREATE VIEW v (id INT COMMENT 'x') USING huggingface PARTITIONED BY (id) OPTIONS (token 'hf_x')",
        "CREATE TABLE IF NOT EXISTS `hf`.a.b USING parquet TBLPROPERTIES ('token' = 'hf_x') AS SELECT * FROM other.t",
        "CREATE TABLE a.b OPTIONS (token 'hf_x') AS SELECT 1",
        "INSERT INTO hf.a.b WITH (token = 'hf_x') SELECT * FROM other.t WITH (token 'theirs')",
        "SELECT * FROM (SELECT * FROM hf.a.b WITH (token 'hf_x'))",
        "ALTER TABLE hf.a.b SET TBLPROPERTIES (token 'hf_x')",
        "SET spark.sql.catalog.hf.token=hf_x",
        "-- mine\nset `spark.sql.catalog.later.TOKEN` = hf_x",
    ],
)
def test_a_token_is_replaced_however_it_is_given(statement):
    assert hide(statement) == (statement.replace("hf_x", "STAND_IN"), ["hf_x"])


@pytest.mark.parametrize(
    "statement",
    [
        f"""{VIEW}(filters "token 'x'", config 'token', split 'y', token 'false')""",
        "CREATE TABLE hf.a.b USING huggingface OPTIONS (private false) AS SELECT * FROM t WHERE (token = 'hf_x')",
        "CREATE VIEW v USING other OPTIONS (token 'hf_x')",
        "CREATE TABLE other.t OPTIONS (token 'hf_x')",
        "CREATE TABLE hf.a.b (token STRING, id INT)",
        "SELECT 'CREATE USING huggingface OPTIONS (token x)'",
        "SET spark.sql.catalog.other.token=hf_x",
        "SET spark.sql.catalog.hf.token",
    ],
)
def test_other_text_stays_as_it_is(statement):
    assert hide(statement) == (statement, [])


@pytest.mark.parametrize(
    "statement", [VIEW + "(token ?)", VIEW + "(token 'hf_' 'x')", "SET spark.sql.catalog.hf.token=${env:SECRET}"]
)
def test_a_token_that_cannot_be_replaced_is_refused(statement):
    with pytest.raises(ValueError, match="HF_TOKEN_EXPOSED"):
        hide(statement)
