"""Running the encode phase, which converts input files to blocks of sequences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from mrfsm.driver.context import ExecutionContext
from mrfsm.driver.input_options import convert_constraints, resolve_time_unit, validate_input_options
from mrfsm.driver.ranges import RangeDataset, has_finite_overlap
from mrfsm.errors import InputError
from mrfsm.jobs.encode import EncodeJob
from mrfsm.model.job_config import Constraints, EncodeConfig
from mrfsm.model.vocabulary import Attributes
from mrfsm.query import InputOptions, Query, value_parsers
from mrfsm.query.comparison import ComparisonOptions
from mrfsm.query.options import iter_options
from mrfsm.readers.dispatch import assign_formats, plan_splits
from mrfsm.readers.filtering import validate_name_conditions
from mrfsm.readers.labels import get_input_label_column
from mrfsm.readers.registry import INPUT_FORMATS, TableFormat
from mrfsm.storage.sources import Source
from mrfsm.storage.splits import MAX_SMALL_TASK_COUNT, Split
lazy from mrfsm.driver.streams import parse_stream
lazy from mrfsm.jobs.gather import GatherJob
lazy from mrfsm.readers.logs.schema import choose_default_columns, infer_log_schema
lazy from mrfsm.readers.partition_pruning import prune_partitions

# The text size of a group, which one reducer sorts. The reducer needs several times that in memory.
_GROUP_BYTES, _MIN_GROUP_BYTES = 24 << 20, 256 << 10
_MAX_GROUP_COUNT = 4096
_MAX_SPLITS_PER_TASK = 8
# Each step of the batch scale needs this much input, and this much of the memory limit for each worker.
_SCALE_STEP_BYTES, _MAX_BATCH_SCALE = 512 << 20, 3
# A smaller stream is sorted by one reducer, which saves two jobs.
MIN_SORTED_STREAM_BYTES = _GROUP_BYTES


class EncodedInput(NamedTuple):
    blocks: object  # the dataset of `SequenceBlock`s
    constraints: Constraints
    time_unit: str | None = None  # of the encoded times, where it is known
    allows_itemsets: bool = False  # whether the format and the options do, whatever the data contains
    stream: RangeDataset | None = None  # if `blocks` are the ranges of one stream
    default_columns: Mapping[str, Any] = {}  # the column options that the format has set, by name
    sources: Sequence[Source] = ()


def encode_input(
    context: ExecutionContext,
    sources: Sequence[Source],
    query: Query,
    attributes: Attributes,
    include_ids: bool = False,
    display_name: str | None = None,
    comparison: ComparisonOptions | None = None,
) -> EncodedInput:
    """Messages call a temporary input `display_name`. The blocks mark the events that meet a comparison's condition."""
    if display_name:
        sources = [source._replace(name=display_name) for source in sources]
    # These apply to whole sequences, so they cannot be evaluated on the ranges of a stream.
    has_sequence_condition = bool(query.having or (comparison and comparison.side_option != "split_at"))
    has_sequence_condition |= query.collapse_repeats
    if comparison:
        query = replace(query, having=[*query.having, str(comparison.condition)])
    sources = assign_formats(sources, query)
    default_columns = _find_default_columns(sources, query)
    query = replace(query, **default_columns)
    if comparison and comparison.split_at is not None and not query.time:
        raise InputError("--split-at requires the time column of an event log", "pass --time COL")
    validate_input_options(sources, query)
    sources = prune_partitions(sources, query) if query.item and query.where else sources
    label_column = get_input_label_column(query, attributes)
    # The hierarchy and the attributes are read by the driver, and must not be part of the cache key.
    values = {name: getattr(query, name) for name, _ in iter_options(InputOptions)}
    config = EncodeConfig(
        replace(InputOptions(**values), hierarchy=(), attributes=None),
        include_ids,
        include_times=include_ids or query.has_time_constraint or query.durations,
        has_group_condition=comparison is not None,
    )
    splits = plan_splits(sources, config, context.runner.parallelism)
    if query.item:
        config = replace(config, schema=infer_log_schema(sources, query, label_column, query.counts_occurrences))
    if query.item and not config.schema.has_list_items:
        encoded = _encode_log(context, sources, splits, query, config, include_ids or has_sequence_condition)
    else:
        if not query.item:
            validate_name_conditions(query)
        constraints = convert_constraints(query)
        blocks = context.run_job(EncodeJob, context.runner.create_dataset(splits), config)
        has_itemsets = any(INPUT_FORMATS[source.format].has_itemsets for source in sources)
        encoded = EncodedInput(blocks, constraints, None, has_itemsets or config.schema.has_itemset_lists)
    return encoded._replace(default_columns=default_columns, sources=sources)


def _find_default_columns(sources: Sequence[Source], query: Query) -> dict[str, Any]:
    """The defaults of a format apply if all files have that format."""
    formats = {INPUT_FORMATS[source.format] for source in sources}
    has_defaults = len(formats) == 1 and isinstance(formats.pop(), TableFormat)
    return choose_default_columns(sources, query) if has_defaults else {}


def _encode_log(
    context: ExecutionContext,
    sources: Sequence[Source],
    splits: list[Split],
    query: Query,
    config: EncodeConfig,
    needs_whole_sequences: bool,
) -> EncodedInput:
    runner = context.runner
    time_unit = resolve_time_unit(query, config.schema.time_type) if query.time else None
    constraints, allows_itemsets = convert_constraints(query, time_unit), bool(query.time) and query.ties == "together"
    text_bytes = sum(source.estimated_text_bytes for source in sources)
    is_large_stream = not query.sequence and query.session_gap is None and text_bytes > MIN_SORTED_STREAM_BYTES
    if is_large_stream and not needs_whole_sequences and has_finite_overlap(constraints, query):
        stream = RangeDataset(constraints, query, parse_stream(context, splits, config, text_bytes))
        return EncodedInput(stream.blocks, constraints, time_unit, allows_itemsets, stream)
    scale = _choose_batch_scale(text_bytes, context.workers.memory_budget.limit_bytes / runner.parallelism)
    # Sequence ids are output in group order, which must depend neither on the worker count nor on the memory.
    if config.include_ids:
        group_count = _choose_group_count(text_bytes, 2, _GROUP_BYTES)
    else:
        group_count = _choose_group_count(text_bytes, runner.parallelism, scale * _GROUP_BYTES)
        group_count = min(_round_task_count(group_count, runner.parallelism), _MAX_GROUP_COUNT)
    session_gap = value_parsers.convert_duration(query.session_gap, time_unit)
    config = replace(
        config, session_gap=session_gap, group_count=group_count if query.sequence else 1, batch_scale=scale
    )
    # Every task writes to every group, so with many groups a task reads several splits.
    tasks = _combine_splits(splits, scale * min(group_count // 2 + 1, _MAX_SPLITS_PER_TASK), runner.parallelism)
    blocks = context.run_job(GatherJob, runner.create_dataset(tasks), config)
    return EncodedInput(blocks, constraints, time_unit, allows_itemsets)


def _combine_splits(splits: list[Split], max_splits_per_task: int, worker_count: int) -> list[Split]:
    splits_per_task = min(max_splits_per_task, len(splits) // (4 * worker_count) + 1)
    task_count = min(_round_task_count(-(-len(splits) // splits_per_task), worker_count), len(splits))
    bounds = [len(splits) * task // task_count for task in range(task_count)]
    return [Split.concatenate(splits[begin:end]) for begin, end in pairwise([*bounds, len(splits)])]


def _round_task_count(task_count: int, worker_count: int) -> int:
    """Round up, so that no worker idles in the last of several rounds."""
    return task_count + -task_count % worker_count if task_count > worker_count else task_count


def _choose_batch_scale(text_bytes: int, worker_bytes: float) -> int:
    """The shuffle has a block for each batch and group, so a large log gets larger batches and groups."""
    return int(min(text_bytes // _SCALE_STEP_BYTES + 1, max(worker_bytes / _SCALE_STEP_BYTES, 1), _MAX_BATCH_SCALE))


def _choose_group_count(text_bytes: int, worker_count: int, group_bytes: int) -> int:
    parallel_group_count = min(2 * worker_count, text_bytes // _MIN_GROUP_BYTES, MAX_SMALL_TASK_COUNT)
    return min(max(text_bytes // group_bytes + 1, parallel_group_count), _MAX_GROUP_COUNT)
