"""Points every Hugging Face client in this process, and in its children, at a local Hub."""

import os
from pathlib import Path

from localhub.hub import LocalHub


def point_clients_at(hub: LocalHub, home: Path) -> None:
    """Must run before `huggingface_hub` is imported. The user is logged in through `home`."""
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING_FACE_", "HUGGINGFACE_")):
            del os.environ[name]
    home.mkdir(parents=True, exist_ok=True)
    (home / "token").write_text(hub.token)
    os.environ.update(
        HF_ENDPOINT=hub.endpoint,
        HF_HOME=str(home),
        HF_UPDATE_DOWNLOAD_COUNTS="0",
        HF_HUB_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_PROGRESS_BARS="1",
        HF_DATASETS_DISABLE_PROGRESS_BARS="1",
        SPARK_LOCAL_IP="127.0.0.1",
    )
