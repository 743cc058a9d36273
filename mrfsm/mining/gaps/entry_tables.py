"""Tables of a loaded partition, with a row for each sequence and a column for each frequent item, in order of rank.

A *position* numbers the entries of a sequence from 1. An item occurs after a position if its last position is greater,
so one comparison of blocks counts `BLOCK_WIDTH` items of a suffix. A table is stored block by block, each with all its
rows. The regions of `cells` are:

    last positions        a table at offset 0; the cell of an absent item is 0
    prefix positions      a table of the last positions before the step of the last pivot; with itemsets, up to it
    item sets             for BIDE, one block: a column sets the bit of its block, modulo 16, in its lane
    columns               by entry: the column of its item, with a block of padding at both ends
    candidates            for BIDE, a temporary list of columns
"""

from typing import NamedTuple

import numpy as np

from mrfsm.arrays.ragged import sort_range
from mrfsm.jit import blocks
from mrfsm.jit.blocks import BLOCK_WIDTH, Block
from mrfsm.jit.byte_scans import find_lowest_bit
from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, int64, make_struct_dtype
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search.workspace import FIRST_ENTRY, SearchWorkspace, get_weight
lazy from mrfsm.memory.admission import check_task_memory

# Larger tables are mostly empty, and a scan of the suffixes is cheaper. Long sequences justify extra cells, since
# the scans of a sequence grow with its pairs of entries.
CELLS_PER_ENTRY, _CELLS_PER_PAIR = 24, 4
_MIN_EXTRA_CELL_COUNT, MAX_EXTRA_CELL_COUNT = 1 << 15, 1 << 22
_MAX_CELL_COUNT = 1 << 26
_MAX_CELL_VALUE, _MAX_SUPPORT = 2**15 - 1, 2**31 - 1
# A heavier sequence has several postings, so that a run of postings can be summed in 16-bit lanes.
_RUN_LENGTH = 64
MAX_POSTING_WEIGHT = _MAX_CELL_VALUE // _RUN_LENGTH
_ITEM_SET_BITS = 16
_LANE_BITS = BLOCK_WIDTH.bit_length() - 1
_CACHE_LINE_BYTES = 64
_LAYOUT_DTYPE = make_struct_dtype(
    has_tables=np.bool_,
    cell_count=np.int64,
    block_size=np.int64,
    pivot_column=np.int64,
    total_weight=np.int64,
    prefix_positions=np.int64,  # the offsets of the regions
    item_sets=np.int64,
    columns=np.int64,
    candidates=np.int64,
)
_ITEM_DTYPE = make_struct_dtype(
    offset=np.int32,  # of its cell in the first row of a table
    column=np.int16,
    is_repeated=np.bool_,  # in some sequence
)


class EntryTables(NamedTuple):
    layout: Record
    cells_per_entry: int
    max_extra_cell_count: int
    items: Array  # by rank
    base_entries: Array  # by sequence: the entry of position 0, which is the last of the previous sequence
    supports: Array  # by column
    candidate_masks: Array  # by block of columns
    cells: Array

    @classmethod
    def allocate(cls, partitions: Partitions, max_rank: int, is_enabled: bool) -> EntryTables:
        layout = allocate_struct_array(1, _LAYOUT_DTYPE, zeroed=True)[0]
        layout.has_tables = is_enabled
        return cls(
            layout,
            CELLS_PER_ENTRY * is_enabled,
            MAX_EXTRA_CELL_COUNT * is_enabled,
            allocate_struct_array(max_rank + 1, _ITEM_DTYPE),
            np.empty(partitions.members.get_lengths().max(initial=0) + 1, np.int32),
            np.empty(max_rank + BLOCK_WIDTH, np.int32),
            np.empty(max_rank // BLOCK_WIDTH + 1, np.int64),
            np.empty(0, np.int16),
        )

    def grow_cells(self) -> EntryTables:
        """Return tables with room for `layout.cell_count` cells, and rows that are aligned to cache lines."""
        check_task_memory(int(self.layout.cell_count) * self.cells.itemsize)
        cells = np.empty(2 * self.layout.cell_count + _CACHE_LINE_BYTES, self.cells.dtype)
        return self._replace(cells=cells[-cells.ctypes.data % _CACHE_LINE_BYTES // cells.itemsize :])


@inline
def plan_tables(tables: EntryTables, workspace: SearchWorkspace) -> None:
    """Decide whether the loaded partition suits tables. If so, compute their layout and sort the alphabet."""
    layout, state, entry_count = tables.layout, workspace.state, int64(workspace.nodes[0].entries_end)
    layout.block_size, layout.pivot_column, layout.total_weight = state.sequence_count * BLOCK_WIDTH, 0, 0
    for column in range(state.alphabet_size):
        layout.pivot_column += workspace.alphabet[column] < state.pivot
    max_value, pair_count, tables.base_entries[0] = state.alphabet_size, 0, FIRST_ENTRY - 1
    for index in range(state.sequence_count):
        sequence = workspace.sequences[index]
        tables.base_entries[index + 1] = workspace.step_starts[sequence.end_step] - 1
        size = int64(tables.base_entries[index + 1] - tables.base_entries[index])
        max_value, pair_count = max(max_value, size), pair_count + size * size
        layout.total_weight += sequence.weight
    layout.prefix_positions = count_blocks(state.alphabet_size) * layout.block_size
    layout.item_sets = layout.prefix_positions + count_blocks(layout.pivot_column + 1) * layout.block_size
    layout.columns = layout.item_sets + layout.block_size * workspace.parameters.uses_bide + BLOCK_WIDTH
    layout.candidates = layout.columns + entry_count + BLOCK_WIDTH
    # One block of each region is always affordable.
    extra_cell_count = _MIN_EXTRA_CELL_COUNT + 3 * layout.block_size + _CELLS_PER_PAIR * pair_count
    extra_cell_count = min(extra_cell_count, tables.max_extra_cell_count)
    max_cell_count = min(tables.cells_per_entry * entry_count + extra_cell_count, _MAX_CELL_COUNT)
    is_dense = layout.columns + layout.total_weight // _RUN_LENGTH <= max_cell_count
    fits_lanes = max_value <= _MAX_CELL_VALUE and layout.total_weight <= _MAX_SUPPORT
    layout.has_tables, layout.cell_count = is_dense and fits_lanes, 0
    if layout.has_tables:
        layout.cell_count = layout.candidates + state.alphabet_size
        sort_range(workspace.alphabet, 0, state.alphabet_size)


@inline
def fill_tables(tables: EntryTables, workspace: SearchWorkspace) -> None:
    """The pivot must be frequent."""
    layout, cells, state, items = tables.layout, tables.cells, workspace.state, workspace.items
    for index in range(layout.columns):
        cells[index] = 0
    for column in range(state.alphabet_size):
        item = tables.items[workspace.alphabet[column]]
        item.column, item.is_repeated = column, False
        item.offset = get_block(column) * layout.block_size + get_lane(column)
    pivot, prefix_positions, item_sets, columns = state.pivot, layout.prefix_positions, layout.item_sets, layout.columns
    for sequence in range(state.sequence_count):
        row, base = sequence * BLOCK_WIDTH, int64(tables.base_entries[sequence])
        end = tables.base_entries[sequence + 1] + 1
        for entry in range(base + 1, end):
            item = tables.items[items[entry]]
            item.is_repeated |= cells[row + item.offset] != 0
            cells[row + item.offset], cells[columns + entry] = entry - base, item.column
        pivot_step = workspace.steps[base + cells[row + tables.items[pivot].offset]]
        for entry in range(base + 1, workspace.step_starts[pivot_step + workspace.parameters.has_itemsets]):
            # The cells of the other items are written to the padding, which avoids a branch.
            cell = prefix_positions + row + tables.items[items[entry]].offset
            cells[cell if items[entry] <= pivot else columns] = entry - base
        for entry in range(base + 1, end if workspace.parameters.uses_bide else 0):
            column = cells[columns + entry]
            cells[item_sets + row + get_lane(column)] |= np.int16(int64(get_item_set_bit(get_block(column))))
    state.work_budget -= layout.columns >> 4


@inline
def get_block(column: int) -> int:
    """A shift, since floor division would also handle negative values."""
    return int64(column) >> _LANE_BITS


@inline
def get_lane(column: int) -> int:
    return int64(column) & BLOCK_WIDTH - 1


@inline
def get_item_set_bit(block: int) -> int:
    return 1 << (block & _ITEM_SET_BITS - 1)


@inline
def count_blocks(column_count: int) -> int:
    return get_block(column_count + BLOCK_WIDTH - 1)


@inline
def get_table_offset(tables: EntryTables, node: Record) -> int:
    """A pattern without the pivot is extended only up to the last pivot."""
    return int(0 if node.has_pivot else tables.layout.prefix_positions)


@inline
def to_int32(mask: int) -> np.int32:
    """Reinterpret the highest lane's bit as the sign."""
    return np.int32(int64(mask))


@inline
def mask_first_lanes(count: int) -> int:
    return (1 << min(count, BLOCK_WIDTH)) - 1


@inline
def count_block(
    tables: EntryTables, workspace: SearchWorkspace, node: Record, offset: int, masks_begin: int, is_suffix: bool
) -> Block:
    """Return the supports of the items in the block at `offset`, after the postings or in their whole sequences.

    The mask of the counted items of each posting is written to `scratch[masks_begin:]`. Both are incomplete if no item
    of the block is frequent.
    """
    begin, end, supports = int64(node.postings_begin), int64(node.postings_end), blocks.fill_block(tables.supports, 0)
    min_support, uncounted_weight = workspace.parameters.min_support, int64(node.support)
    for run_begin in range(begin, end, _RUN_LENGTH):
        run_supports = blocks.fill_block(tables.cells, 0)
        for index in range(run_begin, min(run_begin + _RUN_LENGTH, end)):
            posting = workspace.postings[index]
            positions = blocks.load_block(tables.cells, offset + posting.sequence * BLOCK_WIDTH)
            position = posting.entry if is_suffix else 0
            run_supports = blocks.add_where_greater(run_supports, get_weight(posting), positions, position)
            workspace.scratch[masks_begin - begin + index] = to_int32(blocks.mask_greater(positions, position))
            uncounted_weight -= get_weight(posting)
        supports = blocks.add_narrower_block(supports, run_supports)
        if not blocks.mask_greater(supports, min_support - 1 - uncounted_weight):
            break
    workspace.state.work_budget -= end - begin
    return supports


@inline
def find_next_position(tables: EntryTables, sequence: int, position: int, column: int) -> int:
    """Return the first position of the item after `position`. There must be one."""
    offset = tables.layout.columns + tables.base_entries[sequence] + 1
    mask = blocks.mask_equal(blocks.load_block(tables.cells, offset + position), column)
    while not mask:
        position += BLOCK_WIDTH
        mask = blocks.mask_equal(blocks.load_block(tables.cells, offset + position), column)
    return position + 1 + find_lowest_bit(mask)


@inline
def find_previous_position(tables: EntryTables, sequence: int, position: int, column: int) -> int:
    """Return the last position of the item before `position`. There must be one."""
    offset, mask = tables.layout.columns + tables.base_entries[sequence], 0
    while not mask:
        position -= BLOCK_WIDTH
        mask = blocks.mask_equal(blocks.load_block(tables.cells, offset + position), column)
    return position + blocks.find_highest_bit(mask)
