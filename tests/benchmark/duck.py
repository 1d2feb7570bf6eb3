"""DuckDB as a peer. Its `httpfs` extension fits only the build it was made for, so both come from conda-forge."""

import sys
from typing import Any

from benchmark.data import CACHE

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
PREFIX = CACHE / "duckdb"
PACKAGES = PREFIX / "lib" / f"python{PYTHON}" / "site-packages"
# It needs newer C++ and TLS libraries than those of the system, which other modules would load first.
ENVIRONMENT = {"LD_LIBRARY_PATH": str(PREFIX / "lib")}
INSTALL = f"micromamba create -p {PREFIX} -c conda-forge python={PYTHON} python-duckdb duckdb-extension-httpfs"


def is_installed() -> bool:
    return (PACKAGES / "duckdb").exists() and bool(_extensions())


def connect() -> Any:
    """A database that never downloads an extension."""
    import duckdb

    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            # Only the builds that DuckDB distributes itself are signed.
            "allow_unsigned_extensions": True,
        }
    )
    database.load_extension(_extensions()[0])
    return database


def _extensions() -> list[str]:
    return [str(path) for path in PREFIX.glob("duckdb/extensions/*/*/httpfs.duckdb_extension")]
