"""The BFS baseline (thesis, section 3.3.1): all patterns of a partition are mined level by level."""

from collections.abc import Iterator

import numpy as np

from mrfsm.arrays.ragged import Ragged
from mrfsm.mining.gaps.candidates import join_overlapping_patterns
from mrfsm.mining.gaps.miner import GapMiner
from mrfsm.mining.matching.matcher import count_in_partition
from mrfsm.mining.matching.trie import Trie
from mrfsm.mining.partitions import Partitions
from mrfsm.model.job_config import Bucket
from mrfsm.model.patterns import Patterns, SearchBatch, sort_in_search_order


class BreadthFirstMiner(GapMiner):
    is_shardable, requires_spans = False, True

    def search_partitions(self, partitions: Partitions, bucket: Bucket) -> Iterator[SearchBatch]:
        for index in np.flatnonzero(partitions.members.get_lengths()).tolist():
            pivot, levels = partitions.first_pivot + index, list[Patterns]()
            partition = partitions._replace(first_pivot=pivot, members=partitions.members.slice(index, index + 1))
            tokens = np.abs(partitions.tokens.take(partition.members.values).values)
            candidates = Ragged.from_singletons(np.unique(self.ancestors.take(tokens).values))
            while candidates.row_count and len(levels) < self.parameters.max_length:
                trie = Trie.from_patterns(candidates)
                supports = count_in_partition(partition, trie, self.parameters, self.ancestors)
                frequent = Patterns(candidates, supports).filter(supports >= self.parameters.min_support)
                levels.append(frequent.filter(frequent.compute_pivots() == pivot))
                (candidates,) = join_overlapping_patterns(frequent.items)
                yield SearchBatch.from_patterns(Patterns.create_empty())
            yield SearchBatch.from_patterns(sort_in_search_order(Patterns.concatenate(levels)))
