"""Appending to a temporary file."""

import os

import numpy as np
import pytest

from mrfsm.storage.temporary_file import TemporaryFile


@pytest.mark.parametrize("max_write_bytes", [1, 7, 10_000])
def test_writelines_resumes_after_short_writes(max_write_bytes, monkeypatch):
    def write_prefix(descriptor, buffers, offset):
        return os.pwrite(descriptor, b"".join(buffers)[:max_write_bytes], offset)

    monkeypatch.setattr(os, "pwritev", write_prefix)
    arrays = [np.arange(index % 4, dtype=np.int16) + index for index in range(40)]

    with TemporaryFile() as file:
        assert file.write(b"head") == 4
        file.writelines(arrays)

        assert os.pread(file.descriptor, 1000, 0) == b"head" + np.concatenate(arrays).tobytes()
