import pytest


@pytest.fixture(params=["repo", "bucket"])
def path(request, repo_id):
    """The address of a repo or bucket that does not exist yet."""
    return repo_id if request.param == "repo" else f"buckets/{repo_id}"
