"""The buffers of a depth-first search. They are stacks: memory grows with its depth, not its breadth.

- A *step* is one position of a sequence. It contains the items at that position and their ancestors.
- An *entry* is one item of one step. Entries are ordered by sequence, step and rank.
- A *node* is a pattern on the search stack.
- A *posting* is an occurrence of a node's pattern: the sequence, and the entry of the item added last.
- A *span* is a range of entries that can extend an occurrence. Its entries are the *candidates*.

A kernel converts a node's postings to spans; `pattern_growth` counts their items and pushes the children.
If a buffer is too small, the kernel returns, and repeats the visit after `grow_buffers`.

    items, steps          by entry: its rank and its step. Nodes append derived entries after the partition's.
    step_starts           by step: its first entry
    max_next_steps        by step: the last step that satisfies --gap and --time-gap (under a time constraint)
    window_end_steps      by step: the last step that satisfies --window (likewise)
    min_next_steps        by step: the first step that satisfies --min-time-gap (under that option)
    sequences             by sequence: its weight and its range of steps
    alphabet              the items that are frequent in the partition
    nodes, postings       the search stack, and the postings of its nodes
    spans, candidates     the spans of the current visit, and the concatenation of their items
    span_indexes          by candidate: its span
    counters              by item: the counts of the current visit
    counted_items         the items whose counters are nonzero
    path                  the tokens of the current pattern, which grows from the middle in both directions
    scratch               temporary integers; each user documents its layout
    output_*              the reported patterns: their tokens, offsets and supports
    anchors               the entries of the pivot, with their sequences (in `anchored_search`)
    occurrences           its postings
    extensions            its candidates
    window_masks          the sets of items that can precede or follow each step (in `window_masks`)
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from mrfsm import limits
from mrfsm.arrays.ragged import Ragged
from mrfsm.errors import MrfsmError
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, int64, make_struct_dtype
from mrfsm.jit.simd import VECTOR_WIDTH
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search_parameters import SearchParameters
from mrfsm.model.patterns import Patterns

# Buffers that share a capacity, and the lifetime of their content.
ENTRIES, STEPS, POSTINGS, SPANS, CANDIDATES, NODES, PATH, SCRATCH, OUTPUT_ITEMS, OUTPUT_PATTERNS = range(10)
ANCHORS, OCCURRENCES, EXTENSIONS, WINDOW_MASKS = range(10, 14)
_BUFFER_GROUPS: tuple[tuple[tuple[str, ...], Literal["visit", "partition", "search"]], ...] = (
    (("items", "steps"), "partition"),
    (("step_starts", "max_next_steps", "window_end_steps", "min_next_steps"), "partition"),
    (("postings",), "partition"),
    (("spans",), "visit"),
    (("candidates", "span_indexes"), "visit"),
    (("nodes",), "partition"),
    (("path",), "partition"),
    (("scratch",), "partition"),
    (("output_items",), "search"),
    (("output_starts", "output_supports"), "search"),
    (("anchors",), "partition"),
    (("occurrences",), "partition"),
    (("extensions",), "visit"),
    (("window_masks",), "partition"),
)
FIRST_ENTRY = 1  # entry 0 is a sentinel that belongs to no step
INITIAL_CAPACITY = 1 << 16
BATCH_PATTERN_COUNT = 1 << 18
BATCH_ITEM_COUNT = 1 << 22
# Under `batches_whole_partitions`, a batch splits a partition only at this multiple of its usual size.
WHOLE_PARTITION_FACTOR = 2

# A posting inherits the `payload` of its span. Read it through the accessors at the end of this module.
_POSTING_DTYPE = make_struct_dtype(sequence=np.int32, entry=np.int32, payload=np.int32)
_SPAN_DTYPE = make_struct_dtype(
    weight=np.int64,
    sequence=np.int32,
    begin=np.int32,
    end=np.int32,
    payload=np.int32,
    epoch=np.int32,  # consecutive spans of one epoch add to an item's support once
    entry_offset=np.int32,  # a candidate's entry minus its index in `candidates`
)
_SEQUENCE_DTYPE = make_struct_dtype(weight=np.int64, first_step=np.int32, end_step=np.int32)
_ANCHOR_DTYPE = make_struct_dtype(
    shifted_weight=np.int64, sequence=np.int32, step=np.int32, first_step=np.int32, end_step=np.int32
)
_COUNTER_DTYPE = make_struct_dtype(
    last_epoch=np.int64, support=np.int64, occurrence_count=np.int32, write_offset=np.int32
)
_NODE_DTYPE = make_struct_dtype(
    support=np.int64,
    token=np.int32,  # the item added last; negated if it extends an itemset
    parent=np.int32,
    postings_begin=np.int32,
    postings_end=np.int32,
    path_begin=np.int32,
    path_end=np.int32,
    entries_end=np.int32,  # the node and its descendants may append entries from here
    alphabet_size=np.int32,  # upper bound on the distinct items in its spans
    scratch_begin=np.int32,  # the range of `scratch` that its descendants must preserve
    scratch_end=np.int32,
    grew_left=np.bool_,
    has_pivot=np.bool_,
    is_visited=np.bool_,
)
_STATE_DTYPE = make_struct_dtype(
    next_partition=np.int64,
    pivot=np.int64,
    shard=np.int64,
    shard_count=np.int64,
    sequence_count=np.int64,
    alphabet_size=np.int64,
    stack_size=np.int64,
    postings_end=np.int64,
    candidate_count=np.int64,
    counted_item_count=np.int64,
    epoch=np.int64,  # the highest one allocated
    output_count=np.int64,
    dropped_count=np.int64,  # patterns that count toward --max-patterns, but are not reported
    max_visited_length=np.int64,
    work_budget=np.int64,
    needs_resize=np.bool_,
    limit_exceeded=np.bool_,
    is_done=np.bool_,
    batches_whole_partitions=np.bool_,
    is_batch_full=np.bool_,
    has_window_masks=np.bool_,  # whether they are those of the current partition
)


class SearchWorkspace(NamedTuple):
    parameters: SearchParameters
    ancestors: Ragged
    state: Record
    required_capacities: Array  # by buffer group
    items: Array
    steps: Array
    step_starts: Array
    max_next_steps: Array
    window_end_steps: Array
    min_next_steps: Array
    sequences: Array
    alphabet: Array
    nodes: Array
    postings: Array
    spans: Array
    candidates: Array
    span_indexes: Array
    counters: Array
    counted_items: Array
    path: Array
    scratch: Array
    output_items: Array
    output_starts: Array
    output_supports: Array
    anchors: Array
    occurrences: Array
    extensions: Array
    window_masks: Array

    @classmethod
    def allocate(
        cls, partitions: Partitions, parameters: SearchParameters, ancestors: Ragged, shard: tuple[int, int] = (0, 1)
    ) -> SearchWorkspace:
        """`shard` is the index of this search's shard and the shard count."""
        _check_entry_limit(len(partitions.tokens.values))
        state = allocate_struct_array(1, _STATE_DTYPE, zeroed=True)[0]
        state.shard, state.shard_count = shard
        item_count, sequence_count = parameters.max_frequent_rank + 2, partitions.members.get_lengths().max(initial=0)
        buffers: dict[str, Any] = {
            "required_capacities": np.zeros(len(_BUFFER_GROUPS), np.int64),
            "sequences": allocate_struct_array(int(sequence_count), _SEQUENCE_DTYPE),
            "alphabet": np.empty(item_count, np.int32),
            "nodes": allocate_struct_array(INITIAL_CAPACITY // 16 + 1, _NODE_DTYPE),
            "postings": allocate_struct_array(INITIAL_CAPACITY, _POSTING_DTYPE),
            "spans": allocate_struct_array(INITIAL_CAPACITY, _SPAN_DTYPE),
            "anchors": allocate_struct_array(INITIAL_CAPACITY, _ANCHOR_DTYPE),
            "occurrences": np.empty(INITIAL_CAPACITY, np.int64),
            "extensions": np.empty(INITIAL_CAPACITY, np.int64),
            "window_masks": np.empty(INITIAL_CAPACITY, np.int64),
            "counters": allocate_struct_array(item_count, _COUNTER_DTYPE, zeroed=True),
            "counted_items": np.empty(item_count, np.int32),
            "output_items": np.empty(BATCH_ITEM_COUNT // 4, np.int32),
            "output_starts": np.empty(BATCH_PATTERN_COUNT + 2 + VECTOR_WIDTH, np.int64),
            "output_supports": np.empty(BATCH_PATTERN_COUNT + 2 + VECTOR_WIDTH, np.int64),
        }
        for group in (ENTRIES, STEPS, CANDIDATES, PATH, SCRATCH):
            buffers |= {name: np.empty(INITIAL_CAPACITY, np.int32) for name in _BUFFER_GROUPS[group][0]}
        buffers["output_starts"][0] = 0
        return cls(parameters, ancestors, state, **buffers)

    @property
    def required_bytes(self) -> int:
        """The size of the buffers at their required capacities. A search usually fills only a part of them."""
        groups = zip(_BUFFER_GROUPS, self.required_capacities.tolist(), strict=True)
        return sum(capacity * getattr(self, name).itemsize for (names, _), capacity in groups for name in names)

    def drain_patterns(self) -> Patterns:
        pattern_count, self.state.output_count = self.state.output_count, 0
        starts = self.output_starts[: pattern_count + 1].copy()
        items = Ragged(self.output_items[: starts[-1]].copy(), starts)
        return Patterns(items, self.output_supports[:pattern_count].copy())

    def grow_buffers(self) -> SearchWorkspace:
        """Return a workspace with the capacities that the last visit required, and the same live content."""
        new_buffers: dict[str, Any] = {}
        for (names, lifetime), capacity in zip(_BUFFER_GROUPS, self.required_capacities.tolist(), strict=True):
            _check_entry_limit(capacity)
            is_live = lifetime == "search" or (lifetime == "partition" and self.state.stack_size)
            for name in names:
                if capacity > len(buffer := getattr(self, name)):
                    new_buffers[name] = np.empty(min(4 * capacity, limits.MAX_ENTRY_COUNT), buffer.dtype)
                    if is_live:
                        new_buffers[name].view(np.uint8)[: buffer.nbytes] = buffer.view(np.uint8)
        return self._replace(**new_buffers)


def _check_entry_limit(entry_count: int) -> None:
    if entry_count > limits.MAX_ENTRY_COUNT:
        raise MrfsmError(
            f"the search of a partition requires {entry_count:,} entries (limit: {limits.MAX_ENTRY_COUNT:,}); "
            "raise --support, or lower --length or --gap"
        )


@inline
def check_capacity(workspace: SearchWorkspace, group: int, buffer: Array, size: int) -> bool:
    """Return whether `buffer` fits `size` elements and vector padding. If not, request a resize of `group`."""
    if size + VECTOR_WIDTH <= len(buffer):
        return True
    workspace.required_capacities[group] = max(workspace.required_capacities[group], size + VECTOR_WIDTH)
    workspace.state.needs_resize = True
    return False


@inline
def get_step(workspace: SearchWorkspace, entry: int) -> int:
    return int64(entry - FIRST_ENTRY if workspace.parameters.is_direct_indexed else workspace.steps[entry])


@inline
def get_first_entry(workspace: SearchWorkspace, step: int) -> int:
    return int64(step + FIRST_ENTRY if workspace.parameters.is_direct_indexed else workspace.step_starts[step])


@inline
def get_min_next_step(workspace: SearchWorkspace, step: int) -> int:
    return int64(workspace.min_next_steps[step] if workspace.parameters.has_min_gap else step + 1)


@inline
def get_max_next_step(workspace: SearchWorkspace, step: int, sequence: int) -> int:
    if workspace.parameters.has_time_constraint:
        return int64(workspace.max_next_steps[step])
    return int64(min(step + workspace.parameters.max_step_distance, workspace.sequences[sequence].end_step - 1))


@inline
def get_leftmost_entry(posting: Record) -> int:
    """The payload under gap constraints, for a pattern of two or more items that grew to the right."""
    return int(posting.payload)


@inline
def get_rightmost_entry(posting: Record) -> int:
    """The payload under gap constraints, for a pattern that grew to the left."""
    return int(posting.payload)


@inline
def get_sequence_end(posting_or_span: Record) -> int:
    """The payload in prefix growth: the end of the sequence's entries."""
    return int(posting_or_span.payload)


@inline
def set_sequence_end(span: Record, end: int) -> None:
    span.payload = end


@inline
def get_weight(posting: Record) -> int:
    """The payload in the table search: the weight of the sequence."""
    return int(posting.payload)


@inline
def get_fst_state(posting: Record) -> int:
    """The payload in DESQ: the state of the transducer."""
    return int(posting.payload)
