"""Reads the outputs of the dispatch solver into NumPy."""

from dispatch_tools.snapshot import Snapshot
from dispatch_tools.table import read_table

__all__ = ["Snapshot", "read_table"]
