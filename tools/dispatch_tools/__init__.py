"""Runs the dispatch solver, and reads its outputs into NumPy."""

from dispatch_tools.launch import ProblemError, RunError, run
from dispatch_tools.outputs import Run
from dispatch_tools.snapshot import Snapshot
from dispatch_tools.table import read_table

__all__ = ["ProblemError", "Run", "RunError", "Snapshot", "read_table", "run"]
