"""Counts the last item of the longest patterns, which needs no occurrences, from bit masks of items.

The items that can follow a step are the same for every pattern that ends there. They are cached as a mask, so an
occurrence adds its weight to the supports of a whole word of items with a few vector instructions. Most patterns have
a pivot of low rank, whose partition needs only a few words.
"""

from mrfsm.jit.byte_scans import find_lowest_bit
from mrfsm.jit.compiler import Array, Record, inline, int64
from mrfsm.jit.lanes import sum_weights_by_bit
from mrfsm.jit.simd import prefetch
from mrfsm.mining.gaps.anchors import LOW_HALF, PREFETCH_DISTANCE, get_outer_step, get_window
from mrfsm.mining.search.workspace import EXTENSIONS, WINDOW_MASKS, SearchWorkspace, check_capacity

_WORD_ITEM_COUNT = 63  # so that a mask is nonnegative
_UNKNOWN = -1
# Steps with ancestors have several times as many candidates, so further words still pay.
_MAX_WORD_COUNT, _MAX_HIERARCHY_WORD_COUNT = 1, 3
# Under a higher limit, few patterns reach it.
_MAX_LENGTH = 8
_MAX_MASK_COUNT = 1 << 22
_MAX_SUPPORT = 2**16 - 1


@inline
def _get_step_count(workspace: SearchWorkspace) -> int:
    return int64(workspace.sequences[workspace.state.sequence_count - 1].end_step)


@inline
def _get_mask_count(workspace: SearchWorkspace) -> int:
    """The masks are ordered by word, direction and step. A partition that would need too many has none."""
    word_count = (workspace.state.pivot - 1) // _WORD_ITEM_COUNT + 1
    mask_count = 2 * word_count * _get_step_count(workspace)
    max_word_count = _MAX_WORD_COUNT if workspace.parameters.has_single_item_steps else _MAX_HIERARCHY_WORD_COUNT
    is_useful = word_count <= max_word_count and 2 < workspace.parameters.max_length <= _MAX_LENGTH
    return int64(mask_count * (is_useful and mask_count <= _MAX_MASK_COUNT))


@inline
def _reset_masks(workspace: SearchWorkspace) -> bool:
    """Return False if the buffer is too small."""
    if not check_capacity(workspace, WINDOW_MASKS, workspace.window_masks, _get_mask_count(workspace)):
        return False
    for index in range(_get_mask_count(workspace)):
        workspace.window_masks[index] = _UNKNOWN
    workspace.state.has_window_masks = True
    return True


@inline
def can_count_by_masks(workspace: SearchWorkspace, node: Record) -> bool:
    return bool(node.support <= _MAX_SUPPORT and _get_mask_count(workspace) > 0)


@inline
def count_by_masks(
    workspace: SearchWorkspace, node: Record, is_left: bool, max_rank: int, sums: Array, frequent_counts: Array
) -> int:
    """Write the frequent items to `counted_items` in ascending order, and return their count.

    Their supports go to the high halves of `frequent_counts`.
    """
    occurrence_count, item_count = int64(node.postings_end - node.postings_begin), int64(0)
    extensions_fit = check_capacity(workspace, EXTENSIONS, workspace.extensions, 2 * occurrence_count)
    if not ((workspace.state.has_window_masks or _reset_masks(workspace)) and extensions_fit):
        return 0
    min_support = workspace.parameters.min_support  # Under --top, it can have risen above the node's support.
    for word in range((max_rank - 1) // _WORD_ITEM_COUNT + 1 if min_support <= node.support else 0):
        _gather_masks(workspace, node, is_left, word)
        mask = sum_weights_by_bit(workspace.extensions, occurrence_count, sums, min_support)
        while mask:
            bit = find_lowest_bit(mask)
            item, mask = word * _WORD_ITEM_COUNT + bit + 1, mask & mask - 1
            workspace.counted_items[item_count], frequent_counts[item] = item, int64(sums[bit]) << 32
            item_count += item <= max_rank
    return item_count


@inline
def _gather_masks(workspace: SearchWorkspace, node: Record, is_left: bool, word: int) -> None:
    """Write a mask and a weight for each occurrence to `extensions`. An item is in one mask of each sequence."""
    first_mask, first_occurrence = (2 * word + is_left) * _get_step_count(workspace), int64(node.postings_begin)
    sequence_mask = previous_sequence = int64(0)
    ends_at_anchor = node.grew_left and not is_left
    for index in range(node.postings_end - first_occurrence):
        occurrence = workspace.occurrences[first_occurrence + index]
        anchor = workspace.anchors[occurrence >> 32]
        step = get_outer_step(anchor, occurrence, ends_at_anchor)
        upcoming = workspace.occurrences[first_occurrence + index + PREFETCH_DISTANCE]
        prefetch(workspace.window_masks, first_mask + (upcoming & LOW_HALF))
        mask = workspace.window_masks[first_mask + step]
        if mask == _UNKNOWN:
            begin, end = get_window(workspace, anchor, step, is_left)
            mask = workspace.window_masks[first_mask + step] = _compute_mask(workspace.items, begin, end, word)
        sequence_mask *= anchor.sequence == previous_sequence
        previous_sequence = anchor.sequence
        workspace.extensions[2 * index + 1] = anchor.shifted_weight >> 32
        workspace.extensions[2 * index] = mask & ~sequence_mask
        sequence_mask |= mask


@inline
def _compute_mask(items: Array, begin: int, end: int, word: int) -> int:
    mask = int64(0)
    for entry in range(begin, end):
        bit = int64(items[entry]) - word * _WORD_ITEM_COUNT - 1
        mask |= int64((bit >= 0) & (bit < _WORD_ITEM_COUNT)) << (bit & 63)
    return mask
