"""The two corpora of a comparison: the group and the baseline. The input is read once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, cast

from mrfsm.driver.context import ExecutionContext
from mrfsm.driver.corpus import Corpus, commit_outputs, compute_vocabulary, create_corpus
from mrfsm.driver.encoding import EncodedInput, encode_input
from mrfsm.driver.run import open_run
from mrfsm.errors import DryRun, InputError
from mrfsm.jobs.side import SideConfig, SideJob
from mrfsm.mining.ranking import add_missing_items
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.query.comparison import ComparisonOptions
from mrfsm.readers.item_metadata import ItemMetadata


class SideReading(NamedTuple):
    """How one group of input files is read."""

    query: Query
    display_name: str | None = None  # of a temporary file


@contextmanager
def open_sides(
    inputs: Sequence[str],
    query: Query,
    options: ComparisonOptions,
    monitor: Monitor,
    metadata: ItemMetadata | None = None,
    readings: Sequence[SideReading] = (),
) -> Iterator[tuple[Corpus, Corpus]]:
    """Like `open_corpus`. Both vocabularies have the same items, at different ranks.

    `readings` has an element for `inputs`, and one for --baseline if it is set. By default, `query` reads both.
    """
    baseline_inputs = list(cast(Sequence[str], options.baseline))
    if "-" in inputs and "-" in baseline_inputs:
        raise InputError("only one of INPUT and --baseline can be standard input", "pass a file for the other")
    with open_run([inputs, baseline_inputs], query, monitor) as (context, source_groups):
        metadata, readings = metadata or ItemMetadata.read(query), readings or [SideReading(query)] * 2

        def encode_group(index: int, comparison: ComparisonOptions | None = None) -> EncodedInput:
            sources, (side_query, display_name) = source_groups[index], readings[index]
            return encode_input(context, sources, side_query, metadata.attributes, False, display_name, comparison)

        if options.condition is None:
            with suppress(DryRun):  # The baseline is checked too, and then raises it again.
                encoded = encode_group(0)
            encoded_baseline = encode_group(1)
            sides = [encoded, encoded_baseline]
        else:
            encoded = encode_group(0, options)
            configs = [SideConfig(options.side_option, flag, query.collapse_repeats) for flag in (False, True)]
            sides = [_select_side(context, encoded, config) for config in configs]
        vocabularies = [compute_vocabulary(context, side, query, metadata.hierarchy) for side in sides]
        _reject_empty_side([vocabulary.stats.sequence_count for vocabulary in vocabularies], options)
        allows_itemsets = any(side.allows_itemsets for side in sides)
        group, baseline = (
            create_corpus(
                context,
                side._replace(allows_itemsets=allows_itemsets),
                add_missing_items(vocabulary, other, metadata.hierarchy),
                query,
                metadata,
            )
            for side, vocabulary, other in zip(sides, vocabularies, vocabularies[::-1], strict=True)
        )
        stats = baseline.vocabulary.stats
        monitor.counters.update({"baseline sequences": stats.sequence_count, "baseline items": stats.event_count})
        monitor.counters["baseline support"] = query.compute_min_support(stats.max_support)
        with commit_outputs(group):
            yield group, baseline


def _select_side(context: ExecutionContext, encoded: EncodedInput, config: SideConfig) -> EncodedInput:
    def select_blocks(blocks: object) -> object:
        return context.run_job(SideJob, blocks, config)

    stream = encoded.stream and encoded.stream.map_blocks(select_blocks)
    return encoded._replace(blocks=stream.blocks if stream else select_blocks(encoded.blocks), stream=stream)


def _reject_empty_side(sequence_counts: Sequence[int], options: ComparisonOptions) -> None:
    if all(sequence_counts):
        return
    side, name = "baseline" if sequence_counts[0] else "group", options.side_option
    if name == "baseline":
        raise InputError(
            f"{'--baseline' if sequence_counts[0] else 'INPUT'} has no sequences, so there is nothing to compare"
        )
    flag = f"--{name.replace('_', '-')} {getattr(options, name)}"
    raise InputError(
        f"{flag} leaves the {side} empty, so there is nothing to compare", "check it with mrfsm stats --where"
    )
