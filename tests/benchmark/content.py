"""Generators of rows that compress about as well as the real thing."""

from functools import cache

import numpy as np
import pyarrow as pa

from benchmark.data import Data

LANGUAGES = {"en": 0.8, "zh-cn": 0.1, "fr": 0.03, "de": 0.03, "es": 0.02, "ja": 0.02}
SOURCES = [f"source-{index}" for index in range(20)]
ABILITIES = ["reasoning", "coding", "mathematics", "writing", "translation", "search", "planning", "summary"]
VOCABULARY_SIZE = 30_000
WORD_TABLE_SIZE = 1 << 20


def prose(random: np.random.Generator, count: int, mean_words: int) -> pa.StringArray:
    """Texts of varied length whose words follow Zipf's law."""
    vocabulary, by_frequency = _words()
    ends = np.cumsum(1 + random.gamma(2, mean_words / 2, count).astype(np.int64))
    words = vocabulary.take(by_frequency[random.integers(WORD_TABLE_SIZE, size=ends[-1], dtype=np.int32)])
    _, word_offsets, letters = words.buffers()
    offsets = np.frombuffer(word_offsets, np.int32)[np.concatenate([[0], ends])]
    return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), letters)


def chat(random: np.random.Generator, ids: np.ndarray) -> pa.Table:
    """The columns of BAAI/Infinity-Instruct."""
    count = len(ids)
    turn_offsets = _offsets(2 * random.geometric(0.7, count))
    turns = int(turn_offsets[-1])
    speakers = pa.array(["human", "gpt"]).take(np.arange(turns) % 2)
    messages = pa.StructArray.from_arrays([speakers, prose(random, turns, 77)], ["from", "value"])
    ability_offsets = _offsets(random.integers(1, 4, count))
    abilities = pa.ListArray.from_arrays(ability_offsets, _choose(random, ABILITIES, ability_offsets[-1]))
    return pa.table(
        {
            "id": ids,
            "conversations": pa.ListArray.from_arrays(turn_offsets, messages),
            "label": pa.StructArray.from_arrays(
                [abilities, _choose(random, ABILITIES, count)], ["ability", "category"]
            ),
            "langdetect": _choose(random, list(LANGUAGES), count, list(LANGUAGES.values())),
            "source": _choose(random, SOURCES, count),
            "reward": random.normal(size=count).round(3),
        }
    )


CHAT = Data("chat", chat, rows=600_000, files=8)


@cache
def _words() -> tuple[pa.StringArray, np.ndarray]:
    random = np.random.default_rng(0)
    letters = list("etaoinshrdlcumwfgypbvkjxqz")
    lengths = 1 + random.poisson(np.log(np.arange(VOCABULARY_SIZE) + 8) * 0.8)
    vocabulary = pa.array(["".join(random.choice(letters, length)) + " " for length in lengths])
    weights = 1 / np.arange(1, VOCABULARY_SIZE + 1) ** 1.15
    return vocabulary, random.choice(VOCABULARY_SIZE, WORD_TABLE_SIZE, p=weights / weights.sum()).astype(np.int32)


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def _choose(random: np.random.Generator, values: list[str], count: int, weights: list[float] | None = None) -> pa.Array:
    return pa.array(values).take(random.choice(len(values), count, p=weights))
