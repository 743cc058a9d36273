"""BIDE's tests (see `bide`) on the entry tables, for steps of single items: whether an item can be added to a pattern.

A *period* is the positions between the earliest occurrence of a prefix and the latest occurrence of the other items.
Only an item that enough of the pattern's sequences contain is a candidate for one. Most candidates fail at one of the
first sequences, so the periods of the others are computed on demand.
"""

from mrfsm.jit import blocks
from mrfsm.jit.blocks import BLOCK_WIDTH
from mrfsm.jit.byte_scans import find_lowest_bit
from mrfsm.jit.compiler import Record, inline, int64
from mrfsm.mining.gaps.entry_tables import (
    EntryTables,
    count_block,
    count_blocks,
    find_next_position,
    find_previous_position,
    get_block,
    get_item_set_bit,
    get_lane,
    mask_first_lanes,
)
from mrfsm.mining.search.pattern_growth import get_length
from mrfsm.mining.search.workspace import SCRATCH, SearchWorkspace, check_capacity, get_weight

# PREFIX_INSERTION is known to keep the end of the earliest occurrences, so it also fits each extension of the pattern.
NO_INSERTION, PREFIX_INSERTION, OTHER_INSERTION = range(3)


@inline
def find_insertion(
    tables: EntryTables, workspace: SearchWorkspace, node: Record, min_support: int, is_backscan: bool
) -> int:
    """Find an added item that retains `min_support` and, for BackScan, the end of the earliest occurrences.

    This overwrites `scratch` from the node's `scratch_begin`, and returns PREFIX_INSERTION if that is too small.
    """
    period_count, posting_count = get_length(node) + 1, node.postings_end - node.postings_begin
    if not check_capacity(workspace, SCRATCH, workspace.scratch, node.scratch_begin + 2 * period_count * posting_count):
        return PREFIX_INSERTION
    layout, first_posting = tables.layout, workspace.postings[node.postings_begin]
    _mask_candidates(tables, workspace, node, min_support)
    has_repeated_item = _unmask_pattern_items(tables, workspace, node)
    candidates_end, computed_count = _list_candidates(tables, workspace), int64(has_repeated_item)
    if candidates_end == layout.candidates:
        return NO_INSERTION
    if has_repeated_item:
        _compute_periods(tables, workspace, node, 0, is_backscan)
    max_loss = node.support - min_support
    # The last periods are the most likely to have an insertion.
    for period in range(period_count - 1 - is_backscan, -1, -1):
        begin, end = layout.candidates, candidates_end
        lower, upper = _get_period(tables, workspace, node, 0, period, has_repeated_item)
        if upper - lower <= end - begin and get_weight(first_posting) > max_loss:
            first_cell = layout.columns + tables.base_entries[first_posting.sequence]
            begin, end = first_cell + lower + 1, first_cell + upper
        for cell in range(begin, end):
            column = tables.cells[cell]
            if not tables.candidate_masks[get_block(column)] >> get_lane(column) & 1:
                continue
            item, index, loss = tables.items[workspace.alphabet[column]], int64(0), int64(0)
            while loss <= max_loss and index < posting_count:
                if has_repeated_item and index == computed_count:
                    _compute_periods(tables, workspace, node, index, is_backscan)
                    computed_count += 1
                posting = workspace.postings[node.postings_begin + index]
                lower, upper = _get_period(tables, workspace, node, index, period, has_repeated_item)
                loss += get_weight(posting) * (not _occurs_between(tables, posting, item, lower, upper))
                index += 1
            workspace.state.work_budget -= index
            if loss <= max_loss:
                keeps_end = is_backscan or (period < period_count - 1 and not has_repeated_item)
                return PREFIX_INSERTION if keeps_end else OTHER_INSERTION
    return NO_INSERTION


@inline
def _mask_candidates(tables: EntryTables, workspace: SearchWorkspace, node: Record, min_support: int) -> None:
    """Set `candidate_masks` to a superset of the items that have `min_support` in the node's whole sequences."""
    layout, block_count = tables.layout, count_blocks(workspace.state.alphabet_size)
    if min_support < node.support:
        for block in range(block_count):
            supports = count_block(tables, workspace, node, block * layout.block_size, node.scratch_begin, False)
            tables.candidate_masks[block] = blocks.mask_greater(supports, min_support - 1)
        return
    common_items = blocks.fill_block(tables.cells, -1)
    for index in range(int64(node.postings_begin), int64(node.postings_end)):
        item_set = blocks.load_block(tables.cells, layout.item_sets + workspace.postings[index].sequence * BLOCK_WIDTH)
        common_items = blocks.intersect_blocks(common_items, item_set)
    for block in range(block_count):
        tables.candidate_masks[block] = blocks.mask_containing(common_items, get_item_set_bit(block))


@inline
def _unmask_pattern_items(tables: EntryTables, workspace: SearchWorkspace, node: Record) -> bool:
    """Remove the pattern's items that no sequence repeats from the candidates. Return whether it has other items."""
    has_repeated_item = False
    for index in range(node.path_begin, node.path_end):
        item = tables.items[workspace.path[index]]
        tables.candidate_masks[get_block(item.column)] &= ~(int64(not item.is_repeated) << get_lane(item.column))
        has_repeated_item |= item.is_repeated
    return has_repeated_item


@inline
def _list_candidates(tables: EntryTables, workspace: SearchWorkspace) -> int:
    """Write the candidates' columns to their region of `cells`, and return its end."""
    end, column_count = int64(tables.layout.candidates), workspace.state.alphabet_size
    for block in range(count_blocks(column_count)):
        mask = tables.candidate_masks[block] & mask_first_lanes(column_count - block * BLOCK_WIDTH)
        while mask:
            tables.cells[end] = block * BLOCK_WIDTH + find_lowest_bit(mask)
            mask, end = mask & mask - 1, end + 1
    return end


@inline
def _get_last_position(tables: EntryTables, posting: Record, item: Record) -> int:
    return int64(tables.cells[posting.sequence * BLOCK_WIDTH + item.offset])


@inline
def _occurs_between(tables: EntryTables, posting: Record, item: Record, lower: int, upper: int) -> bool:
    position = _get_last_position(tables, posting, item)
    if item.is_repeated and position >= upper:
        position = find_next_position(tables, posting.sequence, lower, item.column)
    return (lower < position) & (position < upper)


@inline
def _get_periods_offset(node: Record, index: int) -> int:
    return int64(node.scratch_begin + 2 * (get_length(node) + 1) * index)


@inline
def _get_period(
    tables: EntryTables, workspace: SearchWorkspace, node: Record, index: int, period: int, has_repeated_item: bool
) -> tuple[int, int]:
    """Return the exclusive bounds of a period of the node's posting `index`."""
    if has_repeated_item:
        offset = _get_periods_offset(node, index) + 2 * period
        return int64(workspace.scratch[offset]), int64(workspace.scratch[offset + 1])
    # The pattern has one occurrence, so its items are at their last positions.
    posting, path_index = workspace.postings[node.postings_begin + index], node.path_begin + period
    has_lower, has_upper = period > 0, period < get_length(node)
    lower = _get_last_position(tables, posting, tables.items[workspace.path[path_index - has_lower]])
    upper = _get_last_position(tables, posting, tables.items[workspace.path[path_index - 1 + has_upper]])
    return lower * has_lower, upper if has_upper else _get_end_position(tables, posting)


@inline
def _get_end_position(tables: EntryTables, posting: Record) -> int:
    return int64(tables.base_entries[posting.sequence + 1] + 1 - tables.base_entries[posting.sequence])


@inline
def _compute_periods(
    tables: EntryTables, workspace: SearchWorkspace, node: Record, index: int, is_backscan: bool
) -> None:
    """Write the bounds of each period of the node's posting `index` to `scratch`."""
    posting, offset = workspace.postings[node.postings_begin + index], _get_periods_offset(node, index)
    scratch, length, position = workspace.scratch, get_length(node), int64(0)
    scratch[offset], scratch[offset + 2 * length + 1] = 0, _get_end_position(tables, posting)
    for period in range(length):
        column = tables.items[workspace.path[node.path_begin + period]].column
        scratch[offset + 2 * period + 2] = position = find_next_position(tables, posting.sequence, position, column)
    position = 1 + (position if is_backscan else _get_last_position(tables, posting, tables.items[node.token]))
    for period in range(length - 1, -1, -1):
        column = tables.items[workspace.path[node.path_begin + period]].column
        scratch[offset + 2 * period + 1] = position = find_previous_position(tables, posting.sequence, position, column)
    workspace.state.work_budget -= 2 * length
