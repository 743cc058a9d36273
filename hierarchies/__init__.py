"""The hierarchies that come with mrfsm, by name."""

from pathlib import Path

BUNDLED = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.tsv"))}
