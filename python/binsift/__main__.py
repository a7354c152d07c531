"""`python -m binsift`."""

from binsift.cli import run

raise SystemExit(run())
