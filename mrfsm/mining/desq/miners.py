"""DESQ (thesis, chapter 7), partitioned by pivot: mining the outputs of a pattern expression."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from mrfsm.arrays.ragged import Ragged
from mrfsm.jit.compiler import Array
from mrfsm.mining.base import Miner
from mrfsm.mining.desq.dfs import Simulation, mine_outputs
from mrfsm.mining.desq.pivots import find_step_ranges
from mrfsm.mining.desq.rewrite import DesqRewriteInput, write_step_ranges
from mrfsm.mining.desq.transducer import Transducer
from mrfsm.mining.partitions import Partitions, RewriteBuffer, Rewrites
from mrfsm.mining.search.driver import run_search
from mrfsm.mining.search.workspace import SearchWorkspace
from mrfsm.mining.search_parameters import SearchParameters
from mrfsm.mining.steps import expand_block
from mrfsm.model.job_config import Bucket, MiningConfig
from mrfsm.model.patterns import Patterns, SearchBatch, sort_in_search_order
from mrfsm.model.sequences import SequenceBlock


class _DesqMiner(Miner):
    @cached_property
    def transducer(self) -> Transducer:
        assert self.config.automaton is not None
        return Transducer.from_automaton(self.config.automaton, self.ancestors, self.parameters.max_frequent_rank)

    def _mine_outputs(
        self, partitions: Partitions, parameters: SearchParameters, bucket: Bucket | None
    ) -> Iterator[SearchBatch]:
        """Without a `bucket`, report every output of each partition, with any pivot."""
        simulation = Simulation.from_transducer(self.transducer, requires_pivot=bucket is not None)

        def call_kernel(workspace: SearchWorkspace) -> None:
            nonlocal simulation
            simulation = simulation.grow_dfa_if_full()
            mine_outputs(partitions, simulation, workspace)

        shard = (bucket.shard, bucket.shard_count) if bucket else (0, 1)
        return run_search(SearchWorkspace.allocate(partitions, parameters, self.ancestors, shard), call_kernel)


class DesqDfs(_DesqMiner):
    """Shuffles step ranges of the sequences, and runs pattern growth in each partition."""

    def __init__(self, config: MiningConfig) -> None:
        super().__init__(config)
        self.parameters = self.parameters._replace(top_k=config.top_k or 0)

    def rewrite_block(self, block: SequenceBlock) -> Iterator[tuple[Bucket, Rewrites] | None]:
        steps = expand_block(block, Ragged.from_singletons(self.vocabulary.lookup_ranks(block.names)))
        buffer = RewriteBuffer.allocate(steps.entry_count + steps.step_count, len(steps.sequence_starts))
        for step_ranges in find_step_ranges(self.transducer, steps, self.parameters.max_frequent_rank):
            source = DesqRewriteInput(steps, step_ranges, self.transducer.min_outputs, self._class_representatives)
            yield from self.fill_buckets(buffer, partial(write_step_ranges, source, buffer))

    def search_partitions(self, partitions: Partitions, bucket: Bucket) -> Iterator[SearchBatch]:
        return self._mine_outputs(partitions, self.parameters, bucket)

    @cached_property
    def _class_representatives(self) -> Array:
        classes, min_outputs = self.transducer.automaton.item_classes, self.transducer.min_outputs
        # Prefer the highest minimum output, and then the lowest rank, which serializes to the fewest bytes.
        keys = min_outputs[1:].astype(np.int64) << 32 | np.arange(len(classes) - 1, 0, -1)
        max_keys = np.zeros(classes.max() + 1, np.int64)
        np.maximum.at(max_keys, classes[1:], keys)
        return (len(classes) - max_keys.astype(np.int32))[classes]


class DesqCount(_DesqMiner):
    """Shuffles every output of every sequence, and sums their weights (thesis, section 7.3.2).

    With the expression of a gap query, this is LASH's semi-naive baseline (5.2.2).
    """

    is_shardable = False

    def generate_outputs(self, block: SequenceBlock) -> Iterator[SearchBatch]:
        """Yield the distinct outputs of each sequence, in sequence order."""
        partitions = Partitions.create_per_row(self.vocabulary.encode_block(block))
        return self._mine_outputs(partitions, self.parameters._replace(min_support=1), None)

    def rewrite_block(self, block: SequenceBlock) -> Iterator[tuple[Bucket, Rewrites] | None]:
        for outputs, *_ in self.generate_outputs(block):
            yield None
            if outputs.size:
                for bucket, part in self.group_by_bucket(outputs.merge_duplicates(np.add)):
                    pivots, rewrite_counts = np.array([[bucket.first_pivot], [part.size]], np.int32)
                    yield bucket, Rewrites(pivots, rewrite_counts, part.items, part.supports.astype(np.int32))

    def search_partitions(self, partitions: Partitions, bucket: Bucket) -> Iterator[SearchBatch]:
        outputs = Patterns(partitions.tokens.slice(0, partitions.tokens.row_count), partitions.weights)
        patterns = outputs.merge_duplicates(np.add)
        patterns = patterns.filter(patterns.supports >= self.parameters.min_support)
        yield SearchBatch.from_patterns(sort_in_search_order(patterns))


class NaiveMiner(DesqCount):
    """LASH's naive baseline (thesis, section 5.2.1), which also shuffles the outputs with infrequent items."""

    def __init__(self, config: MiningConfig) -> None:
        super().__init__(config)
        self.parameters = self.parameters._replace(max_frequent_rank=self.vocabulary.count_frequent_items(1))
