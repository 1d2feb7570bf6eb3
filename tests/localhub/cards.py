"""The checks that the Hub makes on a dataset card's front matter."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from localhub.network.messages import Refusal

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_SPLIT_NAME = re.compile(r"\w+(\.\w+)*")


def card_data(text: str) -> dict[str, Any]:
    """Returns the front matter, or refuses the card."""
    match = _FRONT_MATTER.match(text)
    try:
        data = (yaml.safe_load(match[1]) if match else None) or {}
        problems = list(_problems(data))
    except yaml.YAMLError as error:
        problems = [f"Invalid YAML: {error}"]
    if problems:
        details = {"errors": [{"message": problem} for problem in problems], "warnings": []}
        raise Refusal(400, f"Invalid metadata in README.md: {'; '.join(problems)}", details=details)
    return data


def _problems(data: Any) -> Iterator[str]:
    if not isinstance(data, dict):
        yield "the metadata must be an object"
        return
    if not isinstance(data.get("dataset_info", {}), dict | list):
        yield '"dataset_info" must be an object or an array'
    if any(" " in str(name) for name in _as_list(data.get("license", []))):
        yield '"license" must be the id of a known license'
    configs = data.get("configs", [])
    if not isinstance(configs, list):
        yield '"configs" must be an array'
        return
    for index, config in enumerate(configs):
        if not isinstance(config, dict) or not isinstance(config.get("config_name"), str):
            yield f'"configs[{index}].config_name" is required and must be a string'
        elif isinstance(config.get("data_files"), list):
            for entry in config["data_files"]:
                if isinstance(entry, dict) and not _is_split_entry(entry):
                    yield f'"configs[{index}].data_files" needs a path and a split matching {_SPLIT_NAME.pattern}'


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_split_entry(entry: dict[str, Any]) -> bool:
    split = entry.get("split")
    return isinstance(split, str) and bool(_SPLIT_NAME.fullmatch(split)) and isinstance(entry.get("path"), str | list)
