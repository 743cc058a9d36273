"""SPMF and FASTA files."""

from itertools import pairwise
from unittest.mock import patch

import pytest

from mrfsm.model.job_config import EncodeConfig
from mrfsm.query import InputOptions
from mrfsm.readers import fasta
from mrfsm.storage import chunks
from mrfsm.storage.sources import Source
from mrfsm.storage.splits import FileRange
from tests.support.cli import run_expecting_error, run_mine, write_file


def test_spmf():
    write_file("in.SPMF", "% a note -1\n1 2 -1 1 -1 -2\n\n2 1 -2 3 -1 -2\n@ITEM=1=green tea\n@ITEM=-1=|\n")
    assert run_mine("in.SPMF -s 50%") == {'"green tea"': 2, "2": 2, '{2 "green tea"}': 2}
    assert "line 2" in run_expecting_error(f"mine {write_file('in.spmf', '1 -1 -2' + chr(10) + '1 2')} -s 1")


@pytest.mark.parametrize("chunk_bytes", [5, 1000])
def test_fasta_ranges_have_each_record_once(chunk_bytes, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(fasta, "_WINDOW_BYTES", 4)
    text = ";a>b\n\n>x 1>2\nMK\r\n;>note\n v*\nAC\nDE\nFG\n>empty\n \t> y\nK V\n>z\nA"
    source = Source("in.fa", write_file("in.fa", text.encode()), len(text), "")

    for offset in range(1, len(text) - 7):
        ranges = [FileRange(source, *bounds) for bounds in pairwise([0, offset, offset + 7, len(text)])]
        blocks = fasta.read_fasta(ranges, EncodeConfig(InputOptions(), include_ids=True))

        assert [
            (name, "".join(block.names.take(codes).to_strings()))
            for block in blocks
            for name, codes in zip(block.ids.to_strings(), block.sequences.to_lists(), strict=True)
        ] == [("x", "MKV*ACDEFG"), ("y", "KV"), ("z", "A")]


@pytest.mark.parametrize("chunk_bytes", [3, 1000])
def test_fasta(chunk_bytes):
    write_file("in.fasta", "; a note\n>x 1>2\nMK\r\nv\n\n>empty\n>y\nK V\n")
    with patch.object(chunks, "CHUNK_BYTES", chunk_bytes):
        assert run_mine("in.fasta -s 100% -g 0") == {"K": 2, "V": 2, "K V": 2}
        write_file("in.fa", ">x\nMK\n61 V\n")
        assert "line 3: '6' is not a residue" in run_expecting_error("mine in.fa -s 1")
        assert "'>name'" in run_expecting_error(f"mine {write_file('in.fa', 'MKV')} -s 1")
