"""`gather_ranges` against slices."""

import numpy as np
import pytest

from mrfsm.arrays.ragged import gather_ranges


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float64])
@pytest.mark.parametrize("max_length", [0, 5, 100])
def test_gather_ranges_equals_slices(dtype, max_length):
    rng, values = np.random.default_rng(max_length), np.arange(200).astype(dtype)
    begins = rng.integers(0, len(values) + 1, 100)
    ends = np.minimum(begins + rng.integers(0, max_length + 1, 100), len(values))

    rows = gather_ranges(values, begins, ends)

    assert rows.to_lists() == [values[begin:end].tolist() for begin, end in zip(begins, ends, strict=True)]
