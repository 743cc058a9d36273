"""The pivot sequence miner for n-grams. It visits the nodes of `psm` in the same order, but needs no spans.

An occurrence is contiguous, so one entry identifies it: that of the pattern's last pivot. Its extensions are at fixed
offsets from there, and a blank ends each rewrite. A posting's `sequence` is its epoch, and its `payload` its weight.
"""

from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import sort_range
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.jit.simd import copy_range, fill_range
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search import pattern_growth as growth
from mrfsm.mining.search.partition_loader import STOP, UNLOADED, find_next_node, push_root
from mrfsm.mining.search.workspace import (
    CANDIDATES,
    ENTRIES,
    FIRST_ENTRY,
    NODES,
    PATH,
    POSTINGS,
    SearchWorkspace,
    check_capacity,
)
from mrfsm.mining.search_parameters import UNLIMITED, SearchParameters
from mrfsm.model.patterns import PREFIX_END
from mrfsm.model.vocabulary import BLANK

# Shorter patterns start no chain. A chain stands for at most about this many items, which bounds a batch of output.
MIN_CHAIN_LENGTH, _MAX_CHAIN_ITEM_COUNT = 12, 1 << 18
_CHAIN_DTYPE = make_struct_dtype(length=np.int64, item_count=np.int64)


class NgramState(NamedTuple):
    stop_length: int  # patterns of at least this length are left to `long_ngrams`
    reaches_stop_length: Array  # by partition
    min_chain_length: int
    chain: Record  # the last row of the output: the length of its last pattern, and the items of all its patterns

    @classmethod
    def allocate(cls, partitions: Partitions, parameters: SearchParameters, stop_length: int = UNLIMITED) -> NgramState:
        return cls(
            stop_length,
            np.zeros(partitions.members.row_count, bool),
            UNLIMITED if parameters.drops_redundant else max(MIN_CHAIN_LENGTH, parameters.min_length),
            allocate_struct_array(1, _CHAIN_DTYPE, zeroed=True)[0],
        )


@kernel
def mine_ngrams(partitions: Partitions, ngrams: NgramState, workspace: SearchWorkspace) -> None:
    while True:
        index = find_next_node(partitions, workspace)
        if index == STOP:
            return
        if index == UNLOADED:
            _load_partition(partitions, workspace)
        else:
            _visit_node(ngrams, workspace, index)


@inline
def _load_partition(partitions: Partitions, workspace: SearchWorkspace) -> None:
    """Copy the rewrites to `items`, and push the pivot as the root, unless a buffer is too small."""
    state, (tokens, starts), rows = workspace.state, partitions.tokens, partitions.members.values
    first_member = partitions.members.starts[state.next_partition]
    end, max_size = int64(FIRST_ENTRY), int64(0)
    for member in range(first_member, first_member + state.sequence_count):
        begin = starts[rows[member]]
        size = starts[rows[member] + 1] - begin
        if check_capacity(workspace, ENTRIES, workspace.items, end + size + 1):
            copy_range(tokens, begin, size, workspace.items, end)
            fill_range(member, size + 1, workspace.steps, end)
            workspace.items[end + size] = BLANK
        end, max_size = end + size + 1, max(max_size, size)
    check_capacity(workspace, POSTINGS, workspace.postings, end)
    check_capacity(workspace, CANDIDATES, workspace.candidates, end)
    check_capacity(workspace, PATH, workspace.path, 2 * min(max_size, workspace.parameters.max_length) + 2)
    if not state.needs_resize:
        workspace.items[0] = BLANK
        _set_root_to_pivot(partitions, workspace, push_root(workspace, end))


@inline
def _set_root_to_pivot(partitions: Partitions, workspace: SearchWorkspace, root: Record) -> None:
    pivot, end = workspace.state.pivot, int64(root.postings_begin)
    for entry in range(FIRST_ENTRY, root.entries_end):
        workspace.postings[end].entry = entry
        end += workspace.items[entry] == pivot
    support, previous_epoch = 0, -1
    for index in range(root.postings_begin, end):
        posting = workspace.postings[index]
        member = workspace.steps[posting.entry]
        posting.payload = partitions.weights[partitions.members.values[member]]
        posting.sequence = index if workspace.parameters.counts_occurrences else member
        support += posting.payload * (posting.sequence != previous_epoch)
        previous_epoch = posting.sequence
    workspace.path[root.path_begin] = root.token = pivot
    root.support, root.postings_end, root.path_end = support, end, root.path_end + 1
    root.grew_left, root.alphabet_size = True, 1


@inline
def _visit_node(ngrams: NgramState, workspace: SearchWorkspace, index: int) -> None:
    """A node's `alphabet_size` is 0 if a subpattern with the same right end has no frequent right-expansion."""
    node, root, state, parameters = workspace.nodes[index], workspace.nodes[0], workspace.state, workspace.parameters
    growth.extend_path(workspace, index)
    is_too_long, is_redundant = growth.get_length(node) >= ngrams.stop_length, False
    ngrams.reaches_stop_length[state.next_partition - 1] |= is_too_long
    if growth.get_length(node) < parameters.max_length and not is_too_long:
        first_child, left_offset = state.stack_size, node.path_begin - root.path_begin - 1
        may_be_redundant = is_pruned = False
        if parameters.drops_redundant:
            is_redundant, may_be_redundant = _compare_neighbors(workspace, node, left_offset)
            # The same item precedes each right-expansion too, so only a length limit could make one of them closed.
            is_pruned = is_redundant and parameters.max_length == UNLIMITED
        if node.grew_left:
            is_redundant |= _count_items(workspace, node, left_offset)
            _push_children(workspace, index, True)
        first_right_child = state.stack_size
        if node.alphabet_size and not is_pruned:
            is_redundant |= _count_items(workspace, node, node.path_end - root.path_begin)
            for child in range(first_child, first_right_child):
                workspace.nodes[child].alphabet_size = state.counted_item_count
            _push_children(workspace, index, False)
        if may_be_redundant and not (is_redundant or node.grew_left):
            is_redundant = _count_items(workspace, node, left_offset)
            growth.reset_counters(workspace)
    is_chained = growth.get_length(node) >= ngrams.min_chain_length and _extend_chain(ngrams, workspace, node)
    growth.finish_node(workspace, index, node.support * (not (is_redundant or is_too_long or is_chained)))
    # Under a `stop_length` the search is linear in the rewrites, so --max-patterns need not bound it.
    is_counted = is_chained or (is_redundant and ngrams.stop_length == UNLIMITED)
    state.dropped_count += is_counted and node.is_visited and (index > 0 or state.shard == 0)


@inline
def _extend_chain(ngrams: NgramState, workspace: SearchWorkspace, node: Record) -> bool:
    """Append the node's item to the last row of the output, if that is its prefix and has its support."""
    chain, length, row = ngrams.chain, growth.get_length(node), workspace.state.output_count - 1
    # The search is depth-first, so a shorter previous pattern is the parent.
    has_prefix = row >= 0 and chain.length == length - 1 and workspace.output_supports[row] == node.support
    end = workspace.output_starts[row + 1]
    has_capacity = end + 2 <= len(workspace.output_items) and chain.item_count < _MAX_CHAIN_ITEM_COUNT
    is_chained = has_prefix and has_capacity and not (node.grew_left or workspace.state.needs_resize)
    if is_chained:
        workspace.output_items[end], workspace.output_items[end + 1] = PREFIX_END, node.token
        workspace.output_starts[row + 1] = end + 2
    chain.length, chain.item_count = length, length + chain.item_count * is_chained
    return bool(is_chained)


@inline
def _compare_neighbors(workspace: SearchWorkspace, node: Record, offset: int) -> tuple[bool, bool]:
    """Return whether all postings have the same item at `offset`, and whether any item there can be a witness.

    This usually stops at the second posting. Two sequences with one posting each and different items rule out an
    extension of equal support. Occurrences can have negative weights, so they do not.
    """
    postings, first, stop = workspace.postings, int64(node.postings_begin), int64(node.postings_end)
    item, index = workspace.items[postings[first].entry + offset], first + 1
    while index < stop and workspace.items[postings[index].entry + offset] == item:
        index += 1
    if index == stop:
        return item != BLANK, False
    sequence = postings[index].sequence
    is_single = sequence != postings[index - 1].sequence and (
        index + 1 == stop or postings[index + 1].sequence != sequence
    )
    return False, not is_single or workspace.parameters.is_maximal or workspace.parameters.counts_occurrences


@inline
def _count_items(workspace: SearchWorkspace, node: Record, offset: int) -> bool:
    """Count the frequent items at `offset` from the postings. Return whether one of them makes the node redundant."""
    state, parameters, first = workspace.state, workspace.parameters, int64(node.postings_begin)
    base_epoch, item_count = state.epoch + 1, int64(0)
    for index in range(node.postings_end - first):
        posting = workspace.postings[first + index]
        workspace.candidates[index] = item = workspace.items[posting.entry + offset]
        item_count = growth.count_item(workspace, item, base_epoch + posting.sequence, posting.payload, item_count)
    state.epoch = base_epoch + workspace.postings[node.postings_end - 1].sequence
    state.counted_item_count, state.work_budget = item_count, state.work_budget - (node.postings_end - first + 64)
    frequent_count, is_redundant = growth.prune_infrequent_items(workspace, parameters.max_frequent_rank), False
    for index in range(frequent_count * parameters.drops_redundant):
        support = workspace.counters[workspace.counted_items[index]].support
        is_redundant |= parameters.is_maximal | (support == node.support)
    return is_redundant


@inline
def _push_children(workspace: SearchWorkspace, parent: int, is_left: bool) -> None:
    """Push a child for each counted item, in descending order of rank, and reset the counters."""
    state, node = workspace.state, workspace.nodes[parent]
    item_count, end = state.counted_item_count, state.postings_end
    if item_count and check_capacity(workspace, NODES, workspace.nodes, state.stack_size + item_count):
        needs_postings = growth.get_length(node) + 1 < workspace.parameters.max_length
        # A pattern with a further pivot on the right grows from that one.
        child_count = _select_items(workspace, state.pivot + is_left)
        for index in range(child_count):
            child, item = workspace.nodes[state.stack_size + index], workspace.counted_items[child_count - 1 - index]
            counter = workspace.counters[item]
            child.token, child.parent, child.support, child.grew_left = item, parent, counter.support, is_left
            child.postings_begin = counter.write_offset = end
            end += counter.occurrence_count * needs_postings
            child.postings_end, child.alphabet_size, child.is_visited = end, node.alphabet_size, False
        if end > state.postings_end and check_capacity(workspace, POSTINGS, workspace.postings, end):
            _write_postings(workspace, int64(node.postings_begin), int64(node.postings_end))
        state.stack_size, state.postings_end = state.stack_size + child_count, end
    growth.reset_counters(workspace)


@inline
def _select_items(workspace: SearchWorkspace, stop_rank: int) -> int:
    """Move the counted items below `stop_rank` to the front, in ascending order. Return their number."""
    items, selected_count = workspace.counted_items, int64(0)
    for index in range(workspace.state.counted_item_count):
        item = items[index]
        items[index], items[selected_count] = items[selected_count], item
        selected_count += item < stop_rank
    sort_range(items, 0, selected_count)
    return selected_count


@inline
def _write_postings(workspace: SearchWorkspace, begin: int, end: int) -> None:
    for index in range(end - begin):
        counter = workspace.counters[workspace.candidates[index]]
        write_offset = counter.write_offset
        counter.write_offset = write_offset + (write_offset != growth.DISCARD_SLOT)
        workspace.postings[write_offset] = workspace.postings[begin + index]
