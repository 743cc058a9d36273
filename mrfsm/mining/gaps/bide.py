"""BIDE's test of whether a pattern is closed or maximal, for queries without gap, time or length constraints.

In each sequence, the earliest and the latest occurrence of a pattern enclose all positions where an item can be
added. The item is either a new step between two of the pattern's, or refines a step: it extends the itemset, or
replaces its ancestor. Partitions contain all frequent items in this mode, so the result needs no filter job.
"""

from mrfsm.arrays.ragged import row_contains
from mrfsm.jit.compiler import Record, inline, int64
from mrfsm.mining.search.pattern_growth import allocate_epochs, count_item, reset_counters
from mrfsm.mining.search.workspace import SCRATCH, SearchWorkspace, check_capacity

_BACKSCAN = -1


@inline
def is_prunable_by_backscan(workspace: SearchWorkspace, node: Record) -> bool:
    """BackScan: whether one item can be added to the pattern and to all its extensions at equal support."""
    if not workspace.parameters.has_single_item_steps and _has_forced_refinement(workspace, node):
        return True
    return _is_extensible(workspace, node, int64(_BACKSCAN))


@inline
def is_condensed(workspace: SearchWorkspace, index: int) -> bool:
    """Whether node `index`, whose children are on the stack, is closed or, under `is_maximal`, maximal."""
    node = workspace.nodes[index]
    min_support = workspace.parameters.min_support if workspace.parameters.is_maximal else node.support
    for child in range(index + 1, workspace.state.stack_size):
        if workspace.nodes[child].support >= min_support and workspace.nodes[child].token > 0:
            return False
    return not _is_extensible(workspace, node, min_support)


@inline
def _find_itemset_end(workspace: SearchWorkspace, node: Record, begin: int) -> int:
    end = begin + 1
    while end < node.path_end and workspace.path[end] < 0:
        end += 1
    return end


@inline
def find_itemset_begin(workspace: SearchWorkspace, end: int) -> int:
    begin = end - 1
    while workspace.path[begin] < 0:
        begin -= 1
    return begin


@inline
def _bisect_entries(workspace: SearchWorkspace, entry: int, stop: int, item: int) -> int:
    """Return the last entry in `entry:stop` whose rank is at most `item`, or `entry` if there is none."""
    size = stop - entry
    while size > 1:
        half = size >> 1
        entry += half * (workspace.items[entry + half] <= item)
        size -= half
    return entry


@inline
def contains_itemset(workspace: SearchWorkspace, step: int, begin: int, end: int) -> bool:
    """Whether a step of the data contains the items `path[begin:end]`."""
    entry, stop = int64(workspace.step_starts[step]), int64(workspace.step_starts[step + 1])
    for position in range(begin, end):
        item = abs(workspace.path[position])
        entry = _bisect_entries(workspace, entry, stop, item)
        if entry == stop or workspace.items[entry] != item:
            return False
    return True


@inline
def _is_refinement(workspace: SearchWorkspace, item: int, begin: int, end: int) -> bool:
    """Whether `item` makes the pattern's step `path[begin:end]` more specific."""
    if not workspace.parameters.has_itemsets:
        return item != workspace.path[begin] and row_contains(workspace.ancestors, item, workspace.path[begin])
    is_implied = False
    for position in range(begin, end):
        is_implied |= row_contains(workspace.ancestors, abs(workspace.path[position]), item)
    return not is_implied


@inline
def _has_forced_refinement(workspace: SearchWorkspace, node: Record) -> bool:
    """Whether some item refines the last step at every posting, and pattern growth cannot add it."""
    end, step_starts = int64(node.path_end), workspace.step_starts
    begin = find_itemset_begin(workspace, end)
    first_step = workspace.steps[workspace.postings[node.postings_begin].entry]
    for entry in range(step_starts[first_step], step_starts[first_step + 1]):
        item, index = workspace.items[entry], node.postings_begin + 1
        is_forced = _is_refinement(workspace, item, begin, end)
        while is_forced and index < node.postings_end:
            step = workspace.steps[workspace.postings[index].entry]
            match = _bisect_entries(workspace, int64(step_starts[step]), int64(step_starts[step + 1]), item)
            is_forced = workspace.items[match] == item
            index += 1
        if is_forced and not (workspace.parameters.has_itemsets and _can_extend_itemset(workspace, item, begin, end)):
            return True
    return False


@inline
def _can_extend_itemset(workspace: SearchWorkspace, item: int, begin: int, end: int) -> bool:
    """Whether pattern growth can add `item`, or a descendant, to the itemset `path[begin:end]`."""
    for position in range(begin, end):
        if row_contains(workspace.ancestors, item, abs(workspace.path[position])):
            return False
    last_item = abs(workspace.path[end - 1])
    if item > last_item:
        return bool(item <= workspace.state.pivot)
    for index in range(workspace.state.alphabet_size):
        candidate = workspace.alphabet[index]
        if last_item < candidate <= workspace.state.pivot and row_contains(workspace.ancestors, candidate, item):
            return True
    return False


@inline
def _compute_periods(
    workspace: SearchWorkspace, node: Record, sequence: Record, row: int, step_count: int, is_backscan: bool
) -> None:
    """Store the periods of a sequence: the exclusive bounds on a step inserted before each pattern step, or last.

    `scratch[row + 2 * i]` is the step of pattern step i - 1 in the earliest occurrence, and the next element that of
    pattern step i in the latest. For BackScan, the latest occurrence ends where the earliest does.
    """
    step, begin = int64(sequence.first_step - 1), int64(node.path_begin)
    workspace.scratch[row] = step
    for period in range(1, step_count + 1):
        end = _find_itemset_end(workspace, node, begin)
        entry = workspace.step_starts[step + 1]
        while True:
            while workspace.items[entry] != workspace.path[begin]:
                entry += 1
            step = int64(workspace.steps[entry])
            if end == begin + 1 or contains_itemset(workspace, step, begin, end):
                break
            entry += 1
        workspace.scratch[row + 2 * period], begin = step, end
    step = step + 1 if is_backscan else int64(sequence.end_step)
    workspace.scratch[row + 2 * step_count + 1], end = step, int64(node.path_end)
    for period in range(step_count - 1, -1, -1):
        begin = find_itemset_begin(workspace, end)
        entry = workspace.step_starts[step] - 1
        while True:
            while workspace.items[entry] != workspace.path[begin]:
                entry -= 1
            step = int64(workspace.steps[entry])
            if end == begin + 1 or contains_itemset(workspace, step, begin, end):
                break
            entry -= 1
        workspace.scratch[row + 2 * period + 1], end = step, begin
    workspace.state.work_budget -= sequence.end_step - sequence.first_step


@inline
def _is_extensible(workspace: SearchWorkspace, node: Record, min_support: int) -> bool:
    """Whether some added item retains `min_support`.

    With _BACKSCAN, it must retain the whole support without moving the end of the earliest occurrences.
    """
    is_backscan, has_refinements = min_support == _BACKSCAN, not workspace.parameters.has_single_item_steps
    min_support = node.support if is_backscan else min_support
    step_count = 0
    for position in range(node.path_begin, node.path_end):
        step_count += workspace.path[position] > 0
    row_size, row_count = 2 * step_count + 2, node.postings_end - node.postings_begin
    capacity = min(row_count, workspace.state.sequence_count) * row_size
    if not check_capacity(workspace, SCRATCH, workspace.scratch, capacity):
        return True
    computed_end, end = int64(node.postings_begin), int64(node.path_end)  # periods are computed on demand
    # Even slots insert a step, odd slots refine one. The last slots are the most likely to succeed.
    for slot in range(2 * step_count, -1, -1):
        period, is_refining = slot // 2, slot % 2 == 1
        begin = find_itemset_begin(workspace, end) if is_refining else end
        if (has_refinements or not is_refining) and not (is_backscan and slot >= 2 * step_count - 1):
            base_epoch, item_count, row = allocate_epochs(workspace), int64(0), int64(0)
            max_support, remaining_support, sequence = 0, node.support, -1
            for index in range(node.postings_begin, node.postings_end):
                if workspace.postings[index].sequence == sequence:
                    continue
                sequence = workspace.postings[index].sequence
                if index >= computed_end:
                    _compute_periods(workspace, node, workspace.sequences[sequence], row, step_count, is_backscan)
                    computed_end = index + 1
                weight = workspace.sequences[sequence].weight
                entry = int64(workspace.step_starts[workspace.scratch[row + 2 * period] + 1])
                entries_end = workspace.step_starts[workspace.scratch[row + 2 * (period + is_refining) + 1]]
                row += row_size
                matched_step = int64(-1)  # the last step known to contain the itemset to refine
                while entry < entries_end:
                    item, step = workspace.items[entry], int64(workspace.steps[entry])
                    entry += 1
                    if is_refining:
                        if step != matched_step and not contains_itemset(workspace, step, begin, end):
                            entry = int64(workspace.step_starts[step + 1])
                            continue
                        matched_step = step
                        if not _is_refinement(workspace, item, begin, end):
                            continue
                    item_count = count_item(workspace, item, base_epoch + sequence, weight, item_count)
                    max_support = max(max_support, workspace.counters[item].support)
                remaining_support -= weight
                if max_support >= min_support or max_support + remaining_support < min_support:
                    break
            workspace.state.counted_item_count = item_count
            reset_counters(workspace)
            if max_support >= min_support:
                return True
        end = begin
    return False
