"""The first half of every run: the input, encoded and counted on a runner."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mrfsm.driver.context import ExecutionContext
from mrfsm.driver.encoding import EncodedInput, encode_input
from mrfsm.driver.input_checks import check_input
from mrfsm.driver.ranges import RangeDataset, has_finite_overlap, has_long_sequence, split_sequences
from mrfsm.driver.run import open_run
from mrfsm.driver.run_summary import write_summary
from mrfsm.jobs.flist import FListJob
from mrfsm.mining.ranking import rank_items
from mrfsm.model.hierarchy import Hierarchy
from mrfsm.model.item_names import ItemNames
from mrfsm.model.job_config import Constraints, FListConfig
from mrfsm.model.vocabulary import Vocabulary
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.readers.item_metadata import ItemMetadata
from mrfsm.readers.labels import resolve_labels
from mrfsm.storage.input_discovery import check_unchanged

_TEXT_BYTES_PER_ITEM_GROUP = 64 << 20


@dataclass(frozen=True)
class Corpus:
    context: ExecutionContext
    query: Query
    blocks: object  # the dataset of `SequenceBlock`s
    ranges: RangeDataset | None  # if the occurrences of long sequences are counted
    vocabulary: Vocabulary
    metadata: ItemMetadata
    constraints: Constraints
    time_unit: str | None  # of the encoded times; None for positions, or for numbers without a unit
    allows_itemsets: bool  # whether the format and the options do, whatever the data contains
    commits: ExitStack  # publishes the output once the whole run has succeeded

    @property
    def monitor(self) -> Monitor:
        return self.context.monitor

    @property
    def item_names(self) -> ItemNames:
        return ItemNames.from_vocabulary(self.vocabulary, self.allows_itemsets)

    def get_counting_blocks(self, pattern_length: float) -> object:
        """Return a dataset in which the supports of patterns up to `pattern_length` are exact."""
        if self.ranges is None:
            return self.blocks
        self.ranges.cover_length(pattern_length)
        return self.ranges.blocks


@contextmanager
def open_corpus(
    inputs: Sequence[str],
    query: Query,
    monitor: Monitor,
    excluded_paths: Sequence[str] = (),
    include_ids: bool = False,
    metadata: ItemMetadata | None = None,
    display_name: str | None = None,
) -> Iterator[Corpus]:
    """Run the encode and f-list jobs, and write --summary on success.

    `excluded_paths` are skipped in input directories. Messages call a temporary input `display_name`.
    """
    with open_run([inputs], query, monitor, excluded_paths) as (context, (sources,)):
        metadata = metadata or ItemMetadata.read(query)
        encoded = encode_input(context, sources, query, metadata.attributes, include_ids, display_name)
        vocabulary = compute_vocabulary(context, encoded, query, metadata.hierarchy)
        with commit_outputs(corpus := create_corpus(context, encoded, vocabulary, query, metadata)):
            yield corpus


def compute_vocabulary(
    context: ExecutionContext, encoded: EncodedInput, query: Query, hierarchy: Hierarchy
) -> Vocabulary:
    group_count = context.runner.parallelism
    if query.runner == "local":
        text_bytes = sum(source.estimated_text_bytes for source in encoded.sources)
        group_count = min(text_bytes // _TEXT_BYTES_PER_ITEM_GROUP + 1, 4 * group_count)
    config = FListConfig(hierarchy, encoded.allows_itemsets, query.counts_occurrences, group_count)
    counts = context.collect_job(FListJob, encoded.blocks, config)
    # A cluster reads the input only in the f-list job.
    check_unchanged(encoded.sources)
    with context.monitor.measure_phase(FListJob.phase):
        vocabulary = rank_items(counts, config)
    if encoded.stream and (event_count := vocabulary.stats.event_count):
        stats = vocabulary.stats._replace(lengths=np.array([event_count]), length_counts=np.array([1]))
        return replace(vocabulary, stats=stats)
    return vocabulary


def create_corpus(
    context: ExecutionContext, encoded: EncodedInput, vocabulary: Vocabulary, query: Query, metadata: ItemMetadata
) -> Corpus:
    query = replace(query, **encoded.default_columns)
    check_input(vocabulary, metadata, query, context.monitor)
    (blocks, constraints, time_unit, allows_itemsets, ranges, *_), stats = encoded, vocabulary.stats
    if not ranges and query.counts_occurrences and has_long_sequence(stats) and has_finite_overlap(constraints, query):
        create_ranges = partial(split_sequences, context, blocks, stats.event_count)
        ranges = RangeDataset(constraints, query, create_ranges, is_encoded=True)
    # Every later task gets the vocabulary, so it retains only the row counts.
    stats = stats._replace(read_stats=stats.read_stats._replace(condition_columns={}, composite_items=None))
    vocabulary = replace(vocabulary, labels=resolve_labels(vocabulary, query, metadata.attributes), stats=stats)
    return Corpus(
        context, query, blocks, ranges, vocabulary, metadata, constraints, time_unit, allows_itemsets, ExitStack()
    )


@contextmanager
def commit_outputs(corpus: Corpus) -> Iterator[None]:
    """On success, write --summary. Both files are written before either replaces an earlier one; the summary last."""
    with ExitStack() as summary_commits, corpus.commits:
        yield
        write_summary(corpus.query, corpus.vocabulary, corpus.monitor, summary_commits)
