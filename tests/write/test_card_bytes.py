"""The card belongs to its author, and the option `card` sets its metadata."""

import json

import pytest

from support.reading import failure
from support.writing import card, ids, numbers, save

AUTHORS = b"---\r\n# caf\xe9\r\npretty_name:   Jos\xe9  # mine\r\n"
BODY = b"---\r\n# D\xe9j\xe0 vu\r\n\xff\n"


def test_the_authors_bytes_stay_in_a_repo_and_a_bucket(spark, hub, repo_id, bucket_id):
    hub.put_files(repo_id, {"README.md": AUTHORS + BODY})
    hub.put_bucket_files(bucket_id, {"README.md": AUTHORS + BODY})
    save(numbers(spark, 0, 1), repo_id)
    save(numbers(spark, 0, 1), f"buckets/{bucket_id}", config="named")

    for readme in (hub.read_file(repo_id, "README.md"), hub.read_bucket_file(bucket_id, "README.md")):
        assert readme.startswith(AUTHORS + b"configs:\r\n")
        assert readme.endswith(b"\r\n" + BODY)


def test_a_byte_order_mark_stays_where_the_card_loads_with_it(spark, hub, repo_id, bucket_id):
    readme = "\ufeff---\nlicense: mit\n---\n".encode()
    hub.put_files(repo_id, {"README.md": readme})
    hub.put_bucket_files(bucket_id, {"README.md": readme})
    for path in (repo_id, f"buckets/{bucket_id}"):
        save(numbers(spark, 0, 1), path, config="named")
        assert ids(path, "named") == [0]
    assert hub.read_file(repo_id, "README.md").startswith(readme.removesuffix(b"---\n"))


def test_the_option_sets_and_removes_keys_in_the_commit_of_the_rows(spark, hub, repo_id):
    hub.put_files(repo_id, {"README.md": "---\nlicense: other\nviewer: false\n---\nText\n"})
    before = len(hub.commits(repo_id))
    metadata = {"license": "mit", "language": ["no", "en"], "pretty_name": "a: b\n---\n# 1e3", "tags": ["1e3", "😀"]}
    save(numbers(spark, 0, 1), repo_id, card=json.dumps(metadata | {"viewer": None}))

    assert len(hub.commits(repo_id)) == before + 1
    written = card(hub, repo_id)
    assert {key: written[key] for key in written.keys() - {"configs", "dataset_info"}} == metadata
    assert ids(repo_id) == [0]


@pytest.mark.parametrize("value, cause", [('{"configs": []}', "cannot set 'configs'"), ('["mit"]', "must map keys")])
def test_the_option_takes_only_the_authors_keys(spark, repo_id, value, cause):
    assert cause in failure(lambda: save(numbers(spark, 0, 1), repo_id, card=value))
