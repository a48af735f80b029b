"""Moved to `assistant.private_file`."""

from assistant.private_file import check_writable, private_file

__all__ = ["check_writable", "private_file"]
