"""Errors as a Python user sees them."""


def short_error(action):
    """The text of a failure on the driver, which must be one of PySpark's errors, short, and without a Java stack."""
    try:
        action()
    except Exception as error:
        text = str(error)
        # PySpark 3.3 has its errors in `pyspark.sql.utils`.
        assert type(error).__module__.startswith(("pyspark.errors", "pyspark.sql.utils")), text
        assert len(text.splitlines()) <= 5 and "\tat " not in text, text
        return text
    raise AssertionError("it did not fail")
