"""A change in PySpark cannot make a hook fail a call."""

import pytest

from spark_huggingface._patching import wrap


def test_a_call_that_does_not_fit_the_hook_goes_to_the_original():
    class Settings:
        def set(self, key, scope=None):
            return key, scope

    def hook(original, settings, /, key):
        return original(settings, key.upper())

    wrap(Settings, "set", hook)

    assert Settings().set("a") == ("A", None)
    assert Settings().set("a", scope="session") == ("a", "session")


def test_a_hook_runs_the_original_once_even_if_that_raises_a_type_error():
    calls = []

    class Settings:
        def set(self, key):
            calls.append(key)
            raise TypeError(key)

    wrap(Settings, "set", lambda original, settings, key: original(settings, key))

    with pytest.raises(TypeError):
        Settings().set("a")
    assert calls == ["a"]
