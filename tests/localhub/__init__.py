"""A strict stand-in for the Hugging Face Hub that runs on loopback. See CONTRIBUTING.md."""

from localhub.access import OTHER_USER, OTHER_USER_TOKEN, READ_TOKEN, TOKEN, USER
from localhub.hub import LocalHub
from localhub.network.link import Link

__all__ = ["OTHER_USER", "OTHER_USER_TOKEN", "READ_TOKEN", "TOKEN", "USER", "Link", "LocalHub"]
