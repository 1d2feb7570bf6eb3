import runpy
from pathlib import Path


def test_the_example_goes_from_the_hub_to_training_batches(spark, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "to_training.py"))
    example["push_made_up_source"]()
    example["train"](spark)

    batches = [f"{kind}: ({rows}, 8, 8, 3) ({rows},)" for kind in ("mapped", "streamed") for rows in (32, 32, 16)]
    assert capsys.readouterr().out.splitlines() == ["80 rows with the labels ['red', 'green', 'blue']", *batches]
