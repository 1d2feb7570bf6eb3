"""Xet storage: its hashes, its two file formats and the store that checks them."""
