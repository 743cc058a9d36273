"""Prefix growth on entry tables, for partitions without a constraint or a regex.

It visits the nodes of `prefix_growth` in the same order, but scans no suffix. A posting holds a position in place of an
entry: the last of the step where the earliest occurrence ends. A node counts its first `alphabet_size` columns, and
keeps a mask for each block and posting in `scratch_begin:scratch_end`. From those, a child selects its postings when
it is visited, so the stack holds only the postings of the current path.
"""

from collections.abc import Callable

from mrfsm.jit import blocks
from mrfsm.jit.blocks import BLOCK_WIDTH
from mrfsm.jit.byte_scans import find_lowest_bit
from mrfsm.jit.compiler import Record, inline, int64, kernel
from mrfsm.mining.gaps.entry_tables import (
    MAX_POSTING_WEIGHT,
    EntryTables,
    count_block,
    count_blocks,
    fill_tables,
    find_next_position,
    get_block,
    get_lane,
    get_table_offset,
    mask_first_lanes,
    plan_tables,
)
from mrfsm.mining.gaps.insertions import NO_INSERTION, OTHER_INSERTION, PREFIX_INSERTION, find_insertion
from mrfsm.mining.gaps.itemset_extensions import count_itemset_extensions, find_itemset_position
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search import pattern_growth as growth
from mrfsm.mining.search.partition_loader import STOP, UNLOADED, find_next_node, load_partition
from mrfsm.mining.search.pattern_limit import check_subpattern_count, count_unreported_pattern
from mrfsm.mining.search.workspace import NODES, POSTINGS, SCRATCH, SearchWorkspace, check_capacity, get_weight

_VISIT_COST = 64  # in units of the work budget, which are postings here


@kernel
def mine_frequent(partitions: Partitions, tables: EntryTables, workspace: SearchWorkspace) -> bool:
    return _search_partitions(partitions, tables, workspace, _visit_frequent_node)


@kernel
def mine_condensed(partitions: Partitions, tables: EntryTables, workspace: SearchWorkspace) -> bool:
    """A kernel of its own, so that other queries need not compile BIDE."""
    return _search_partitions(partitions, tables, workspace, _visit_condensed_node)


@inline
def _search_partitions(
    partitions: Partitions,
    tables: EntryTables,
    workspace: SearchWorkspace,
    visit_node: Callable[[EntryTables, SearchWorkspace, int], None],
) -> bool:
    """Return True at a partition that has no tables, or whose tables exceed `cells`."""
    while True:
        index = find_next_node(partitions, workspace)
        if index == STOP:
            return False
        if index == UNLOADED:
            if load_partition(partitions, workspace):
                plan_tables(tables, workspace)
        elif not tables.layout.has_tables or tables.layout.cell_count > len(tables.cells):
            return True
        elif growth.extend_path(workspace, index):
            workspace.state.work_budget -= _VISIT_COST + growth.get_length(workspace.nodes[index])
            visit_node(tables, workspace, index)
        else:
            workspace.nodes[index].is_visited = True


@inline
def _visit_frequent_node(tables: EntryTables, workspace: SearchWorkspace, index: int) -> None:
    node = workspace.nodes[index]
    check_subpattern_count(workspace, node)
    if growth.get_length(node) < workspace.parameters.max_length and _write_postings(tables, workspace, index):
        _expand_node(tables, workspace, index)
    growth.finish_node(workspace, index, node.support * node.has_pivot)


@inline
def _visit_condensed_node(tables: EntryTables, workspace: SearchWorkspace, index: int) -> None:
    node, parameters, is_reported = workspace.nodes[index], workspace.parameters, False
    if _write_postings(tables, workspace, index):
        insertion = OTHER_INSERTION
        if node.has_pivot and not parameters.is_maximal:
            insertion = find_insertion(tables, workspace, node, node.support, False)
            is_reported = insertion == NO_INSERTION
        if index and insertion == OTHER_INSERTION:
            insertion = find_insertion(tables, workspace, node, node.support, True)
        if insertion != PREFIX_INSERTION:
            _expand_node(tables, workspace, index)
            if node.has_pivot and parameters.is_maximal and workspace.state.stack_size == index + 1:
                is_reported = find_insertion(tables, workspace, node, parameters.min_support, False) == NO_INSERTION
    growth.finish_node(workspace, index, node.support * is_reported)
    count_unreported_pattern(workspace, index, node.has_pivot and not is_reported)


@inline
def _write_postings(tables: EntryTables, workspace: SearchWorkspace, index: int) -> bool:
    node = workspace.nodes[index]
    return _select_postings(tables, workspace, node) if index else _prepare_root(tables, workspace, node)


@inline
def _prepare_root(tables: EntryTables, workspace: SearchWorkspace, root: Record) -> bool:
    """Fill the tables, and write postings at position 0. Return False if there is nothing to expand."""
    state, layout, end = workspace.state, tables.layout, int64(root.postings_begin)
    if layout.pivot_column == state.alphabet_size or workspace.alphabet[layout.pivot_column] != state.pivot:
        return False
    max_posting_count = state.sequence_count + layout.total_weight // MAX_POSTING_WEIGHT
    if not check_capacity(workspace, POSTINGS, workspace.postings, end + max_posting_count):
        return False
    fill_tables(tables, workspace)
    for sequence in range(state.sequence_count):
        weight = workspace.sequences[sequence].weight
        while weight > 0:
            growth.add_posting(workspace, end, sequence, 0, min(weight, MAX_POSTING_WEIGHT))
            end, weight = end + 1, weight - MAX_POSTING_WEIGHT
    root.postings_end, root.support = end, layout.total_weight
    root.alphabet_size = layout.pivot_column + (not _is_followed_by_pivot(workspace, root))
    return True


@inline
def _select_postings(tables: EntryTables, workspace: SearchWorkspace, node: Record) -> bool:
    """Return False if a resize is pending."""
    parent, item, postings = workspace.nodes[node.parent], tables.items[abs(node.token)], workspace.postings
    begin = end = int64(parent.postings_end)
    count, column, offset = begin - parent.postings_begin, int64(item.column), item.offset
    if not check_capacity(workspace, POSTINGS, postings, begin + count):
        return False
    extends_itemset, is_repeated = node.token < 0, item.is_repeated
    block = get_block(column) + count_blocks(parent.alphabet_size) * extends_itemset
    masks_begin, bits = parent.scratch_begin + block * count, 1 << get_lane(column)
    if node.has_pivot and _is_followed_by_pivot(workspace, parent):
        masks_begin, bits = parent.scratch_begin, 0
    for first in range(0, count, BLOCK_WIDTH):
        mask = blocks.mask_containing(blocks.load_block(workspace.scratch, masks_begin + first), bits)
        mask &= mask_first_lanes(count - first)
        while mask:
            posting = postings[begin - count + first + find_lowest_bit(mask)]
            mask &= mask - 1
            sequence = posting.sequence
            if not is_repeated:
                position = int64(tables.cells[offset + sequence * BLOCK_WIDTH])
            elif extends_itemset:
                position = find_itemset_position(tables, workspace, node, posting)
            else:
                position = find_next_position(tables, sequence, int64(posting.entry), column)
            growth.add_posting(workspace, end, sequence, position, get_weight(posting))
            end += 1
    for index in range(begin, begin if workspace.parameters.has_single_item_steps else end):
        base = tables.base_entries[postings[index].sequence]
        postings[index].entry = workspace.step_starts[workspace.steps[base + postings[index].entry] + 1] - 1 - base
    node.postings_begin, node.postings_end, node.scratch_begin = begin, end, parent.scratch_end
    workspace.state.work_budget -= end - begin + count // BLOCK_WIDTH
    return True


@inline
def _is_followed_by_pivot(workspace: SearchWorkspace, node: Record) -> bool:
    """Whether every posting has a later step with the pivot. The node then neither counts the pivot nor masks it."""
    return not (node.has_pivot or workspace.parameters.has_itemsets)


@inline
def _expand_node(tables: EntryTables, workspace: SearchWorkspace, index: int) -> None:
    node, layout, parameters = workspace.nodes[index], tables.layout, workspace.parameters
    column_count, posting_count = int64(node.alphabet_size), int64(node.postings_end - node.postings_begin)
    block_count, has_itemset = count_blocks(column_count), parameters.has_itemsets and index > 0
    node.scratch_end = scratch_end = node.scratch_begin + max(block_count << has_itemset, 1) * posting_count
    nodes_fit = check_capacity(workspace, NODES, workspace.nodes, index + 2 * column_count + 2)
    masks_fit = check_capacity(workspace, SCRATCH, workspace.scratch, scratch_end + BLOCK_WIDTH)
    if not (nodes_fit and masks_fit) or node.support < parameters.min_support:
        return
    if _is_followed_by_pivot(workspace, node):
        _push_child(workspace, index, workspace.state.pivot, node.support, layout.pivot_column + 1)
        if growth.get_length(node) + 1 == parameters.max_length:
            return
    for block in range(block_count):
        offset = get_table_offset(tables, node) + block * layout.block_size
        supports = count_block(tables, workspace, node, offset, node.scratch_begin + block * posting_count, True)
        blocks.store_block(tables.supports, block * BLOCK_WIDTH, supports)
    child_column_count = _push_children(tables, workspace, index, 1, 0)
    if has_itemset:
        count_itemset_extensions(tables, workspace, node, node.scratch_begin + block_count * posting_count)
        _push_children(tables, workspace, index, -1, child_column_count)


@inline
def _push_children(tables: EntryTables, workspace: SearchWorkspace, parent: int, sign: int, column_count: int) -> int:
    """Push the token `sign * item` of each frequent column. Return `column_count`, raised to include those columns."""
    parent_column_count = int64(workspace.nodes[parent].alphabet_size)
    for block in range(count_blocks(parent_column_count) - 1, -1, -1):
        first = block * BLOCK_WIDTH
        mask = blocks.mask_greater(blocks.load_block(tables.supports, first), workspace.parameters.min_support - 1)
        mask &= mask_first_lanes(parent_column_count - first)
        while mask:
            lane = blocks.find_highest_bit(mask)
            mask ^= 1 << lane
            column = first + lane
            column_count = max(column_count, column + 1)
            _push_child(workspace, parent, sign * workspace.alphabet[column], tables.supports[column], column_count)
    return column_count


@inline
def _push_child(workspace: SearchWorkspace, parent: int, token: int, support: int, column_count: int) -> None:
    child = workspace.nodes[workspace.state.stack_size]
    child.token, child.parent, child.support, child.alphabet_size = token, parent, support, column_count
    child.has_pivot = workspace.nodes[parent].has_pivot | (abs(token) == workspace.state.pivot)
    child.grew_left = child.is_visited = False
    workspace.state.stack_size += 1
