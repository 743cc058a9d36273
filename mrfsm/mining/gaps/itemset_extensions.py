"""The extensions of a pattern's last itemset, for the table search.

A posting marks only the earliest step that contains the itemset. The later ones are among the steps of its last item.
"""

from mrfsm.jit.blocks import BLOCK_WIDTH
from mrfsm.jit.compiler import Record, inline, int64
from mrfsm.mining.gaps.bide import contains_itemset, find_itemset_begin
from mrfsm.mining.gaps.entry_tables import (
    EntryTables,
    count_blocks,
    find_next_position,
    get_block,
    get_lane,
    get_table_offset,
    to_int32,
)
from mrfsm.mining.search.workspace import SearchWorkspace, get_weight


@inline
def count_itemset_extensions(tables: EntryTables, workspace: SearchWorkspace, node: Record, masks_begin: int) -> None:
    """Write the support of each of the node's columns to `tables.supports`, and masks like those of `count_block`."""
    masks, supports, column_count = workspace.scratch, tables.supports, int64(node.alphabet_size)
    posting_count, item = int64(node.postings_end - node.postings_begin), tables.items[abs(node.token)]
    for column in range(column_count):
        supports[column] = 0
    for index in range(masks_begin, masks_begin + count_blocks(column_count) * posting_count):
        masks[index] = 0
    itemset_begin, table_offset = find_itemset_begin(workspace, int64(node.path_end)), get_table_offset(tables, node)
    for index in range(posting_count if item.column + 1 < column_count else 0):
        posting = workspace.postings[node.postings_begin + index]
        base, position = int64(tables.base_entries[posting.sequence]), _get_position_before(tables, workspace, posting)
        last_position = tables.cells[table_offset + posting.sequence * BLOCK_WIDTH + item.offset]
        while position < last_position:
            position = find_next_position(tables, posting.sequence, position, item.column)
            step = int64(workspace.steps[base + position])
            if not contains_itemset(workspace, step, itemset_begin, node.path_end - 1):
                continue
            for entry in range(base + position + 1, workspace.step_starts[step + 1]):
                column = int64(tables.cells[tables.layout.columns + entry])
                if column >= column_count:
                    break
                mask_index, bit = masks_begin + get_block(column) * posting_count + index, 1 << get_lane(column)
                supports[column] += get_weight(posting) * (masks[mask_index] & to_int32(bit) == 0)
                masks[mask_index] |= to_int32(bit)
        workspace.state.work_budget -= BLOCK_WIDTH


@inline
def find_itemset_position(tables: EntryTables, workspace: SearchWorkspace, node: Record, posting: Record) -> int:
    """Return the earliest position of the item by which `node` extends an itemset. `posting` is its parent's."""
    itemset_begin, column = find_itemset_begin(workspace, int64(node.path_end)), tables.items[-node.token].column
    position, is_found = _get_position_before(tables, workspace, posting), False
    while not is_found:
        position = find_next_position(tables, posting.sequence, position, column)
        step = int64(workspace.steps[tables.base_entries[posting.sequence] + position])
        is_found = contains_itemset(workspace, step, itemset_begin, node.path_end - 1)
    return position


@inline
def _get_position_before(tables: EntryTables, workspace: SearchWorkspace, posting: Record) -> int:
    """Return the position before the step of `posting`."""
    base = tables.base_entries[posting.sequence]
    return int64(workspace.step_starts[workspace.steps[base + posting.entry]] - 1 - base)
