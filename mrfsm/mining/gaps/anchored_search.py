"""The pivot sequence miner for a gap alone: no time constraint, no itemsets, and supports that count sequences.

It visits the nodes of `psm` in the same order, but an occurrence is one integer (see `anchors`), and needs no span.
"""

from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import sort_range
from mrfsm.jit.compiler import Array, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.jit.lanes import BIT_COUNT
from mrfsm.mining.gaps.anchors import LOW_HALF, gather_candidates, set_root_to_pivot
from mrfsm.mining.gaps.expansion_index import ExpansionIndex, assign_serial, can_expand_right, record_right_expansion
from mrfsm.mining.gaps.window_masks import can_count_by_masks, count_by_masks
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search import pattern_growth as growth
from mrfsm.mining.search.partition_loader import STOP, UNLOADED, find_next_node, load_partition
from mrfsm.mining.search.pattern_limit import count_unreported_pattern
from mrfsm.mining.search.workspace import NODES, OCCURRENCES, SearchWorkspace, check_capacity, get_step

# `counts` has the support in its high half and the occurrence count in its low half. Sequences are numbered from 1.
_COUNTER_DTYPE = make_struct_dtype(counts=np.int64, last_sequence=np.int32, write_offset=np.int32)


class AnchoredSearch(NamedTuple):
    expansions: ExpansionIndex
    counters: Array  # by item; zero between visits
    frequent_counts: Array  # by item: the `counts` of each of `counted_items`
    bit_sums: Array  # the supports of one word of items

    @classmethod
    def allocate(cls, partitions: Partitions) -> AnchoredSearch:
        item_count = partitions.first_pivot + partitions.members.row_count
        counters = allocate_struct_array(item_count, _COUNTER_DTYPE, zeroed=True)
        return cls(ExpansionIndex.allocate(), counters, np.empty(item_count, np.int64), np.empty(BIT_COUNT, np.uint16))


@kernel
def mine_anchored(partitions: Partitions, search: AnchoredSearch, workspace: SearchWorkspace) -> None:
    while True:
        index = find_next_node(partitions, workspace)
        if index == STOP:
            return
        if index != UNLOADED:
            _visit_node(search, workspace, index)
        elif load_partition(partitions, workspace) and not set_root_to_pivot(workspace):
            workspace.state.next_partition -= 1  # It is loaded again after the resize.
            workspace.state.stack_size = 0


@inline
def _visit_node(search: AnchoredSearch, workspace: SearchWorkspace, index: int) -> None:
    node, is_redundant = workspace.nodes[index], False
    growth.extend_path(workspace, index)
    if growth.get_length(node) < workspace.parameters.max_length:
        if node.grew_left:
            assign_serial(search.expansions, workspace, index)
        # The right-expansions are pushed last, so that they are popped first.
        for direction in range(0 if node.grew_left else 1, 1 + can_expand_right(search.expansions, workspace, node)):
            is_redundant |= _expand_node(search, workspace, index, direction == 0)
    growth.finish_node(workspace, index, node.support * (not is_redundant))
    count_unreported_pattern(workspace, index, is_redundant)


@inline
def _expand_node(search: AnchoredSearch, workspace: SearchWorkspace, index: int, is_left: bool) -> bool:
    """Push the children in one direction. Return whether the node is dropped as redundant, as in `psm`."""
    node, parameters, pivot = workspace.nodes[index], workspace.parameters, workspace.state.pivot
    can_drop = parameters.drops_redundant and (parameters.has_single_item_steps or not is_left)
    max_rank = pivot if is_left or can_drop else pivot - 1
    candidate_count, is_redundant = int64(0), False
    if growth.get_length(node) + 1 == parameters.max_length and can_count_by_masks(workspace, node):
        item_count = count_by_masks(workspace, node, is_left, max_rank, search.bit_sums, search.frequent_counts)
    else:
        # Each call with a constant direction is compiled to a loop of its own.
        if is_left:
            candidate_count = gather_candidates(workspace, node, True, max_rank)
        else:
            candidate_count = gather_candidates(workspace, node, False, max_rank)
        _count_candidates(search, workspace, candidate_count)
        item_count = _find_frequent_items(search, workspace, candidate_count, max_rank)
    workspace.state.work_budget -= candidate_count + node.postings_end - node.postings_begin + 64
    if not item_count:
        return False
    for item_index in range(item_count * can_drop):
        support = search.frequent_counts[workspace.counted_items[item_index]] >> 32
        is_redundant |= parameters.is_maximal | (support == node.support)
    if not is_left:
        record_right_expansion(search.expansions, workspace, node)
        # A pattern with a further pivot on the right grows from that one.
        item_count -= workspace.counted_items[item_count - 1] == pivot
    if check_capacity(workspace, NODES, workspace.nodes, workspace.state.stack_size + item_count):
        _push_children(search, workspace, index, item_count, candidate_count, is_left)
    return is_redundant


@inline
def _count_candidates(search: AnchoredSearch, workspace: SearchWorkspace, candidate_count: int) -> None:
    for index in range(candidate_count):
        candidate = workspace.extensions[index]
        counter, anchor = search.counters[workspace.items[candidate & LOW_HALF]], workspace.anchors[candidate >> 32]
        sequence = anchor.sequence
        counter.counts += anchor.shifted_weight * (counter.last_sequence != sequence) + 1
        counter.last_sequence = sequence


@inline
def _find_frequent_items(
    search: AnchoredSearch, workspace: SearchWorkspace, candidate_count: int, max_rank: int
) -> int:
    """Write the frequent items to `counted_items` in ascending order, and reset the counters. Return their count."""
    item_count = int64(0)
    if max_rank <= candidate_count:
        for item in range(1, max_rank + 1):
            item_count = _drain_counter(search, workspace, item, item_count)
        return item_count
    for index in range(candidate_count):
        item = int64(workspace.items[workspace.extensions[index] & LOW_HALF])
        item_count = _drain_counter(search, workspace, item, item_count)
    sort_range(workspace.counted_items, 0, item_count)
    return item_count


@inline
def _drain_counter(search: AnchoredSearch, workspace: SearchWorkspace, item: int, item_count: int) -> int:
    counter = search.counters[item]
    if counter.counts >> 32 >= workspace.parameters.min_support:
        workspace.counted_items[item_count], search.frequent_counts[item] = item, counter.counts
        item_count += 1
    counter.counts = counter.last_sequence = 0
    return item_count


@inline
def _push_children(
    search: AnchoredSearch,
    workspace: SearchWorkspace,
    parent: int,
    child_count: int,
    candidate_count: int,
    is_left: bool,
) -> None:
    """Push a child for each of the first `child_count` frequent items, in descending order of rank."""
    state, first_child, end = workspace.state, workspace.state.stack_size, workspace.state.postings_end
    needs_occurrences = growth.get_length(workspace.nodes[parent]) + 1 < workspace.parameters.max_length
    for index in range(child_count):
        child, item = workspace.nodes[first_child + index], workspace.counted_items[child_count - 1 - index]
        child.token, child.parent, child.support = item, parent, search.frequent_counts[item] >> 32
        child.postings_begin = search.counters[item].write_offset = end
        end += (search.frequent_counts[item] & LOW_HALF) * needs_occurrences
        child.postings_end, child.grew_left, child.is_visited = end, is_left, False
    if end > state.postings_end and check_capacity(workspace, OCCURRENCES, workspace.occurrences, end):
        for index in range(candidate_count):
            candidate = workspace.extensions[index]
            counter = search.counters[workspace.items[candidate & LOW_HALF]]
            write_offset = counter.write_offset
            counter.write_offset = write_offset + (write_offset != growth.DISCARD_SLOT)
            workspace.occurrences[write_offset] = candidate
        for index in range(state.postings_end, end):
            candidate = workspace.occurrences[index]
            workspace.occurrences[index] = candidate & ~LOW_HALF | get_step(workspace, candidate & LOW_HALF)
    for index in range(child_count):
        search.counters[workspace.counted_items[index]].write_offset = growth.DISCARD_SLOT
    state.stack_size, state.postings_end = first_child + child_count, end
