"""Loading a partition: its rewrites become steps of entries, without the items that are infrequent in it.

To count them, the entries are first unpacked as candidates, with one span per sequence. During loading,
`scratch[2 * sequence]` and the next element are the range of the sequence's tokens.
"""

from mrfsm.jit.compiler import Array, Record, inline, int64
from mrfsm.jit.simd import copy_range, fill_range, prefetch
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search.pattern_growth import DISCARD_SLOT, count_candidates, prune_infrequent_items, reset_counters
from mrfsm.mining.search.workspace import (
    ANCHORS,
    BATCH_ITEM_COUNT,
    BATCH_PATTERN_COUNT,
    CANDIDATES,
    ENTRIES,
    FIRST_ENTRY,
    OCCURRENCES,
    PATH,
    POSTINGS,
    SCRATCH,
    SPANS,
    STEPS,
    WHOLE_PARTITION_FACTOR,
    SearchWorkspace,
    check_capacity,
)
from mrfsm.model.vocabulary import BLANK

UNLOADED, STOP = -1, -2
_PREFETCH_DISTANCE = 16


@inline
def find_next_node(partitions: Partitions, workspace: SearchWorkspace) -> int:
    """Return the index of the node to visit, UNLOADED before a new partition, or STOP to return to Python."""
    state, starts = workspace.state, partitions.members.starts
    while state.stack_size and workspace.nodes[state.stack_size - 1].is_visited:
        state.stack_size -= 1
    factor = WHOLE_PARTITION_FACTOR if state.batches_whole_partitions and state.stack_size else 1
    state.is_batch_full = (
        state.output_count >= factor * BATCH_PATTERN_COUNT
        or workspace.output_starts[state.output_count] >= factor * BATCH_ITEM_COUNT
    )
    if state.needs_resize or state.limit_exceeded or state.work_budget < 0 or state.is_batch_full:
        return STOP
    if state.stack_size:
        return int(state.stack_size - 1)
    while state.next_partition < len(starts) - 1:
        state.sequence_count = starts[state.next_partition + 1] - starts[state.next_partition]
        if state.sequence_count:
            state.pivot = partitions.first_pivot + state.next_partition
            return UNLOADED
        state.next_partition += 1
    state.is_done = True
    return STOP


@inline
def push_root(workspace: SearchWorkspace, entries_end: int) -> Record:
    """Start the search of a loaded partition at the empty pattern."""
    state, root = workspace.state, workspace.nodes[0]
    state.next_partition += 1
    state.stack_size = 1
    state.work_budget -= entries_end
    root.support = root.token = root.parent = root.scratch_begin = root.scratch_end = 0
    root.postings_begin = root.postings_end = DISCARD_SLOT + 1
    root.path_begin = root.path_end = len(workspace.path) // 2
    root.entries_end, root.alphabet_size = entries_end, state.alphabet_size
    root.grew_left = root.has_pivot = root.is_visited = False
    return root


@inline
def check_partition_capacity(workspace: SearchWorkspace, token_count: int, max_sequence_size: int) -> bool:
    """Check all buffers, so that one resize is sufficient."""
    check_capacity(workspace, ENTRIES, workspace.items, FIRST_ENTRY + token_count + 1)
    if not (workspace.parameters.is_anchored and workspace.parameters.is_direct_indexed):
        check_capacity(workspace, STEPS, workspace.step_starts, token_count + 2)
    if workspace.parameters.is_anchored:
        check_capacity(workspace, ANCHORS, workspace.anchors, workspace.state.sequence_count + 1)
        check_capacity(workspace, OCCURRENCES, workspace.occurrences, token_count + 2)
    else:
        check_capacity(workspace, POSTINGS, workspace.postings, token_count + 2)
        check_capacity(workspace, SPANS, workspace.spans, 2 * token_count + 2)
    check_capacity(workspace, PATH, workspace.path, 2 * min(max_sequence_size, workspace.parameters.max_length) + 2)
    return not workspace.state.needs_resize


@inline
def load_partition(partitions: Partitions, workspace: SearchWorkspace) -> bool:
    """Load `next_partition` and push its root. Return False if a buffer is too small."""
    state, parameters = workspace.state, workspace.parameters
    spans_fit = check_capacity(workspace, SPANS, workspace.spans, state.sequence_count)
    if not (check_capacity(workspace, SCRATCH, workspace.scratch, 2 * state.sequence_count) and spans_fit):
        return False
    token_count, max_sequence_size = _index_sequences(partitions, workspace)
    if not (parameters.is_anchored and parameters.is_direct_indexed):
        check_capacity(workspace, CANDIDATES, workspace.candidates, token_count)
    if not check_partition_capacity(workspace, token_count, max_sequence_size):
        return False
    if parameters.is_direct_indexed:
        _unpack_items(partitions, workspace, workspace.items, int64(FIRST_ENTRY))
        push_root(workspace, FIRST_ENTRY + token_count)
        return True
    tokens_are_steps = parameters.has_single_item_steps and not parameters.has_time_constraint
    if tokens_are_steps:
        _unpack_items(partitions, workspace, workspace.candidates, int64(0))
    elif not check_partition_capacity(workspace, token_count, _unpack_steps(partitions, workspace)):
        return False
    count_candidates(workspace, True)
    state.alphabet_size = prune_infrequent_items(workspace, parameters.max_frequent_rank)
    for index in range(state.alphabet_size):
        workspace.alphabet[index] = workspace.counted_items[index]
    push_root(workspace, _write_frequent_entries(workspace, tokens_are_steps))
    reset_counters(workspace)
    return True


@inline
def _index_sequences(partitions: Partitions, workspace: SearchWorkspace) -> tuple[int, int]:
    """Store the weight and token range of each sequence. Return the total and the maximum token count."""
    starts, first_member = partitions.tokens.starts, partitions.members.starts[workspace.state.next_partition]
    rows, token_count, max_sequence_size = partitions.members.values, int64(0), int64(0)
    for index in range(workspace.state.sequence_count):
        row, span = rows[first_member + index], workspace.spans[index]
        begin, end = starts[row], starts[row + 1]
        # The rewrites of a partition come from all blocks, so they are far apart.
        upcoming_row = int64(rows[min(first_member + index + _PREFETCH_DISTANCE, len(rows) - 1)])
        prefetch(starts, upcoming_row)
        prefetch(partitions.weights, upcoming_row)
        prefetch(partitions.tokens.values, begin)
        workspace.scratch[2 * index], workspace.scratch[2 * index + 1], span.epoch = begin, end, index
        # An item of an overlap can complete an occurrence that starts before it, so overlaps are not subtracted here.
        workspace.sequences[index].weight, span.weight = partitions.weights[row], max(partitions.weights[row], 0)
        token_count += end - begin
        max_sequence_size = max(max_sequence_size, end - begin)
    return token_count, max_sequence_size


@inline
def _get_token_range(workspace: SearchWorkspace, sequence: int) -> tuple[int, int]:
    return int64(workspace.scratch[2 * sequence]), int64(workspace.scratch[2 * sequence + 1])


@inline
def _unpack_items(partitions: Partitions, workspace: SearchWorkspace, target: Array, offset: int) -> None:
    """Copy the tokens to `target[offset:]`. Each must be a step with one entry."""
    end = int64(0)
    for index in range(workspace.state.sequence_count):
        (tokens_begin, tokens_end), sequence = _get_token_range(workspace, index), workspace.sequences[index]
        size = tokens_end - tokens_begin
        copy_range(partitions.tokens.values, tokens_begin, size, target, offset + end)
        if not workspace.parameters.is_direct_indexed:
            fill_range(index, size, workspace.span_indexes, end)
        sequence.first_step, sequence.end_step = end, end + size
        end += size
    workspace.state.candidate_count = end


@inline
def _unpack_steps(partitions: Partitions, workspace: SearchWorkspace) -> int:
    """Expand the tokens to candidates, with their ancestors. Return the maximum entry count of a sequence."""
    tokens, ancestors = partitions.tokens.values, workspace.ancestors
    end = step = max_sequence_size = int64(0)
    for index in range(workspace.state.sequence_count):
        (position, tokens_end), sequence = _get_token_range(workspace, index), workspace.sequences[index]
        sequence.first_step, begin = step, end
        while position < tokens_end:
            token = tokens[position]
            position += 1
            size = ancestors.starts[token + 1] - ancestors.starts[token] if token >= 0 else 1
            if not (
                check_capacity(workspace, CANDIDATES, workspace.candidates, end + size)
                & check_capacity(workspace, ENTRIES, workspace.items, FIRST_ENTRY + end + size)
            ):
                return max_sequence_size
            if token < 0:
                workspace.candidates[end] = -token
            else:
                copy_range(ancestors.values, ancestors.starts[token], size, workspace.candidates, end)
                workspace.step_starts[step] = end
                if workspace.parameters.has_time_constraint:
                    workspace.max_next_steps[step] = step + tokens[position]
                    workspace.window_end_steps[step] = step + tokens[position + 1]
                    position += 2
                if workspace.parameters.has_min_gap:
                    workspace.min_next_steps[step] = step + tokens[position]
                    position += 1
                step += 1
            fill_range(step - 1, size, workspace.steps, FIRST_ENTRY + end)
            end += size
        fill_range(index, end - begin, workspace.span_indexes, begin)
        sequence.end_step, max_sequence_size = step, max(max_sequence_size, end - begin)
    workspace.step_starts[step] = workspace.state.candidate_count = end
    return max_sequence_size


@inline
def _write_frequent_entries(workspace: SearchWorkspace, tokens_are_steps: bool) -> int:
    """Compact the frequent candidates into entries, and return the end of the entries."""
    entry, candidate_count = int64(FIRST_ENTRY), workspace.state.candidate_count
    workspace.items[0], workspace.steps[0] = BLANK, -1
    # Maps each candidate to the first entry at or after it. It overwrites the consumed candidates, to save memory.
    entry_indexes = workspace.step_starts if tokens_are_steps else workspace.candidates
    for index in range(candidate_count):
        workspace.items[entry] = item = workspace.candidates[index]
        workspace.steps[entry] = index if tokens_are_steps else workspace.steps[FIRST_ENTRY + index]
        entry_indexes[index] = entry
        entry += workspace.counters[item].support > 0
    entry_indexes[candidate_count] = entry
    for step in range(0 if tokens_are_steps else workspace.sequences[workspace.state.sequence_count - 1].end_step + 1):
        workspace.step_starts[step] = entry_indexes[workspace.step_starts[step]]
    return entry
