"""Finds what concerns the connector in SQL text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from spark_huggingface import _errors
from spark_huggingface._stand_ins import CATALOG_CLASS, FORMAT, StandIns

# A comment, a quoted text or name, a word, or any other character but the optional `=` after an option's name.
_PIECE = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|`[^`]*`?|\w+|[^\s=]""", re.DOTALL
)
_TOKEN_LITERAL = re.compile(r"""['"]\s*([\w.~+/=-]+)\s*['"]""")
_SET = re.compile(r"""set\s+`?(?P<key>[\w.-]+)`?\s*=\s*(?P<value>.*?)[\s;]*""", re.IGNORECASE | re.DOTALL)

_BEFORE_OPTIONS = ("options", "tblproperties", "properties", "dbproperties", "with")
_BEFORE_NAME = ("table", "view", "exists", "into", "overwrite", "from", "join", "update", "namespace", "database")


def uses_connector(statement: str) -> bool:
    """Whether it has `USING huggingface`, or sets up our catalog."""
    if FORMAT not in statement.lower():
        return False
    words = [piece[0].lower() for piece in _pieces(statement)]
    return _source(words) == FORMAT or (words[:1] == ["set"] and CATALOG_CLASS in statement)


def hide_tokens(statement: str, stand_ins: StandIns, *, is_recorded: bool) -> str:
    """The statement with stand-ins in `SET` and in lists of options or properties.

    Args:
        is_recorded: Whether Spark logs the statement with its parameters. A token that cannot be replaced is then
            refused.
    """
    if "token" not in statement.lower():
        return statement
    pieces = _pieces(statement)
    words = [piece[0].lower() for piece in pieces]
    if pieces and (setting := _SET.fullmatch(statement, pieces[0].start())):
        return _hide_in_setting(statement, setting, stand_ins)

    # From the end, so that a replacement does not move the places that are still to come.
    for at, table_at in reversed(list(_token_values(words))):
        is_whole_value = at + 1 == len(words) or words[at + 1] in (",", ")")
        literal = _TOKEN_LITERAL.fullmatch(pieces[at][0]) if is_whole_value else None
        table = None if table_at is None else pieces[table_at][0]
        if not stand_ins.is_ours(literal[1] if literal else "", _source(words), table):
            continue
        if literal:
            start, end = pieces[at].span()
            statement = f"{statement[:start]}'{stand_ins.replace(literal[1])}'{statement[end:]}"
        elif is_recorded and words[at] not in ("true", "false", "''", '""'):
            raise _exposed()
    return statement


def _hide_in_setting(statement: str, setting: re.Match[str], stand_ins: StandIns) -> str:
    token = setting["value"].strip("'\"`")
    hidden: str = stand_ins.hide_in_settings({setting["key"]: token})[setting["key"]]
    if hidden == token:
        return statement
    if not _TOKEN_LITERAL.fullmatch(f"'{token}'"):  # Such as ${name}, for which Spark would record the value.
        raise _exposed()
    return statement[: setting.start("value")] + hidden


def _pieces(statement: str) -> list[re.Match[str]]:
    return [piece for piece in _PIECE.finditer(statement) if not piece["comment"]]


def _source(words: list[str]) -> str | None:
    """The format that a CREATE or REPLACE statement names."""
    if words[:1] in (["create"], ["replace"]) and "using" in words[:-1]:
        name = words[words.index("using") + 1]
        return None if name == "(" else name.strip("`")
    return None


def _token_values(words: list[str]) -> Iterator[tuple[int, int | None]]:
    """The place of each value of an option `token`, and of the name of the table that it is given for."""
    table_at = None
    holds_options: list[bool] = []  # For each parenthesis that is open.
    for at in range(1, len(words) - 1):
        word, previous = words[at], words[at - 1]
        if word == "(":
            holds_options.append(previous in _BEFORE_OPTIONS)
        elif word == ")":
            holds_options = holds_options[:-1]
        elif holds_options[-1:] == [True]:
            if previous in ("(", ",") and word.strip("'\"`") == "token":
                yield at + 1, table_at
        elif previous in _BEFORE_NAME:
            table_at = at


def _exposed() -> ValueError:
    return _errors.coded(
        "HF_TOKEN_EXPOSED",
        "Spark would copy this token into its event log. Write it in the statement as one plain literal, which is "
        "kept out of the log, or set HF_TOKEN.",
    )
