"""What only a large input selects, with its thresholds lowered: combined blocks and groups of items."""

import pytest

from mrfsm.driver import corpus, encoding
from mrfsm.mining import flist, ranking
from mrfsm.model import sequences
from mrfsm.runners import local
from mrfsm.storage import splits
from tests.support.cli import get_stdout, run_mine, run_mine_as_itemsets, write_file
from tests.support.random_case import SEEDS, create_mixed_case


def lower_thresholds(monkeypatch):
    for module, name, value in [
        (splits, "_MIN_SPLIT_BYTES", 1),
        (splits, "CHUNK_BYTES", 4),
        (encoding, "_GROUP_BYTES", 16),
        (local, "_MIN_TASKS_PER_WORKER", 1),
        (corpus, "_TEXT_BYTES_PER_ITEM_GROUP", 20),
        (flist, "_MERGE_ROW_COUNT", 1),
        (ranking, "_MAX_RADIX_KEY", 4),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.mark.parametrize("seed", SEEDS)
def test_combined_blocks_give_the_same_output(seed, monkeypatch):
    case = create_mixed_case(seed)
    expected = get_stdout(["mine", *case.arguments])
    lower_thresholds(monkeypatch)
    assert get_stdout(["mine", *case.arguments]) == expected
    assert run_mine_as_itemsets(case.arguments) == case.compute_expected()


def test_partition_tasks_merge_blocks(monkeypatch):
    lower_thresholds(monkeypatch)
    concatenate_blocks, block_counts = sequences._concatenate_blocks, []
    monkeypatch.setattr(
        sequences, "_concatenate_blocks", lambda blocks: block_counts.append(len(blocks)) or concatenate_blocks(blocks)
    )
    write_file("in.txt", "a b\nb a\n" * 4)
    assert run_mine("in.txt -s 4 -g 0 -j 1") == {"a": 8, "b": 8, "a b": 4, "b a": 4}
    assert max(block_counts) > 1
