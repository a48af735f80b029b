"""Backing a data folder up to one file, and restoring it."""
