"""The pivot sequence miner (thesis, section 3.3.2), for queries with a time constraint, with itemsets under a gap,
or that count occurrences. `anchored_search` is its special case for a gap alone.

Every visited pattern contains the pivot. The last pivot of a pattern is extended to the left, and each result to the
right with lower ranks. A left-grown posting stores both ends of its occurrence; a right-grown posting stores its last
entry and the latest first entry that leads to it.
"""

from mrfsm.jit.compiler import Record, inline, int64, kernel
from mrfsm.mining.gaps.expansion_index import ExpansionIndex, assign_serial, can_expand_right, record_right_expansion
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search import pattern_growth as growth
from mrfsm.mining.search import spans
from mrfsm.mining.search.partition_loader import STOP, UNLOADED, find_next_node, load_partition
from mrfsm.mining.search.pattern_limit import check_subpattern_count, count_unreported_pattern
from mrfsm.mining.search.workspace import FIRST_ENTRY, SPANS, SearchWorkspace, check_capacity, get_step

# In push order, so that the right-expansions are popped first.
_LEFT, _LEFT_ITEMSET, _RIGHT, _RIGHT_ITEMSET = range(4)


@kernel
def mine_pivots(partitions: Partitions, expansions: ExpansionIndex, workspace: SearchWorkspace) -> None:
    while True:
        index = find_next_node(partitions, workspace)
        if index == STOP:
            return
        if index != UNLOADED:
            _visit_node(expansions, workspace, index)
        elif load_partition(partitions, workspace):
            _set_root_to_pivot(workspace)


@inline
def _set_root_to_pivot(workspace: SearchWorkspace) -> None:
    root, pivot = workspace.nodes[0], workspace.state.pivot
    workspace.path[root.path_begin] = root.token = pivot
    root.path_end += 1
    root.grew_left = root.has_pivot = True
    end = int64(root.postings_begin)
    for entry in range(FIRST_ENTRY, root.entries_end):
        workspace.postings[end].entry = entry
        end += workspace.items[entry] == pivot
    sequence = int64(0)
    for index in range(root.postings_begin, end):
        entry = workspace.postings[index].entry
        while workspace.sequences[sequence].end_step <= get_step(workspace, entry):
            sequence += 1
        growth.add_posting(workspace, index, sequence, entry, entry)
        root.support += workspace.sequences[sequence].weight * workspace.parameters.counts_occurrences
    for sequence in range(0 if workspace.parameters.counts_occurrences else workspace.state.sequence_count):
        root.support += workspace.sequences[sequence].weight
    root.postings_end = end


@inline
def _visit_node(expansions: ExpansionIndex, workspace: SearchWorkspace, index: int) -> None:
    node = workspace.nodes[index]
    is_valid, is_redundant = growth.extend_path(workspace, index), False
    if is_valid:
        check_subpattern_count(workspace, node)
    can_grow = is_valid and growth.get_length(node) < workspace.parameters.max_length
    if can_grow and check_capacity(workspace, SPANS, workspace.spans, 2 * (node.postings_end - node.postings_begin)):
        if node.grew_left:
            assign_serial(expansions, workspace, index)
        for direction in range(_LEFT if node.grew_left else _RIGHT, _RIGHT_ITEMSET + 1):
            is_redundant |= _expand_node(expansions, workspace, index, direction)
    growth.finish_node(workspace, index, node.support * (is_valid and not is_redundant))
    count_unreported_pattern(workspace, index, is_redundant)


@inline
def _expand_node(expansions: ExpansionIndex, workspace: SearchWorkspace, index: int, direction: int) -> bool:
    """Push the children in one direction. Return whether the node is dropped as redundant."""
    node, state, parameters = workspace.nodes[index], workspace.state, workspace.parameters
    is_left, extends_itemset = direction < _RIGHT, direction in (_LEFT_ITEMSET, _RIGHT_ITEMSET)
    if extends_itemset and not parameters.has_itemsets:
        return False
    if not is_left and not can_expand_right(expansions, workspace, node):
        return False
    growth.count_items(workspace, _collect_spans(workspace, node, direction))
    # A pattern that ends in a parent of the pivot is never extended to the left, so it would miss its witness.
    can_drop = parameters.drops_redundant and (parameters.has_single_item_steps or not is_left)
    max_rank = state.pivot if is_left else state.pivot - 1
    frequent_count = growth.prune_infrequent_items(workspace, state.pivot if can_drop else max_rank)
    if frequent_count and not is_left:
        record_right_expansion(expansions, workspace, node)
    is_redundant = can_drop and frequent_count > 0 and _is_redundant(workspace, node)
    if can_drop:
        growth.prune_infrequent_items(workspace, max_rank)
    posting_mode = growth.ALL_POSTINGS if is_left else growth.choose_right_posting_mode(workspace, node)
    first_child, posting_mode = state.stack_size, growth.choose_posting_mode(workspace, node, posting_mode)
    growth.push_children(workspace, index, -1 if extends_itemset else 1, posting_mode)
    for child in range(first_child, state.stack_size):
        workspace.nodes[child].grew_left = is_left
    return is_redundant


@inline
def _is_redundant(workspace: SearchWorkspace, node: Record) -> bool:
    """Whether one of the counted items proves that the pattern is not closed, or not maximal.

    It is not needed as a witness either, since the search detects the same for each of its immediate subpatterns.
    The substrings of a long shared substring are therefore never buffered.
    """
    is_redundant = workspace.parameters.is_maximal
    for index in range(workspace.state.counted_item_count):
        is_redundant |= workspace.counters[workspace.counted_items[index]].support == node.support
    return is_redundant


@inline
def _collect_spans(workspace: SearchWorkspace, node: Record, direction: int) -> int:
    if direction == _LEFT:
        return spans.collect_left_spans(workspace, node)
    if direction == _LEFT_ITEMSET:
        return spans.collect_left_itemset_spans(workspace, node)
    if direction == _RIGHT:
        return spans.collect_right_spans(workspace, node)
    return spans.collect_right_itemset_spans(workspace, node)
