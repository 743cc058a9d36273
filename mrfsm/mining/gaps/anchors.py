"""The occurrences of the anchored search, and the entries that can extend them.

An *anchor* is an entry of the pivot, with the weight and the bounds of its sequence. An occurrence is one integer: the
anchor that it grew from in the high half, and the step of the item added last in the low half. A candidate has an
entry in place of the step. A node's occurrences ascend.
"""

from mrfsm.jit.compiler import Record, inline, int64
from mrfsm.jit.lanes import LANE_COUNT, append_set_lanes, mask_positive_up_to
from mrfsm.jit.simd import prefetch
from mrfsm.mining.search.workspace import (
    ANCHORS,
    EXTENSIONS,
    FIRST_ENTRY,
    OCCURRENCES,
    SearchWorkspace,
    check_capacity,
    get_first_entry,
    get_step,
)

LOW_HALF = (1 << 32) - 1
PREFETCH_DISTANCE = 10  # in occurrences; within the padding of their buffer


@inline
def set_root_to_pivot(workspace: SearchWorkspace) -> bool:
    """Create the anchors, which are the root's occurrences. Return False if a buffer is too small."""
    root, pivot, items, occurrences = workspace.nodes[0], workspace.state.pivot, workspace.items, workspace.occurrences
    if not check_capacity(workspace, OCCURRENCES, occurrences, root.entries_end):
        return False
    end, workspace.state.has_window_masks = int64(root.postings_begin), False
    for entry in range(FIRST_ENTRY, root.entries_end, LANE_COUNT):
        mask = mask_positive_up_to(items, entry, pivot) ^ mask_positive_up_to(items, entry, pivot - 1)
        end = append_set_lanes(occurrences, end, entry, mask & (1 << min(root.entries_end - entry, LANE_COUNT)) - 1)
    if not check_capacity(workspace, ANCHORS, workspace.anchors, end):
        return False
    sequence_index = support = int64(0)
    for index in range(root.postings_begin, end):
        anchor, step = workspace.anchors[index], get_step(workspace, occurrences[index])
        sequence_index += workspace.sequences[sequence_index].end_step <= step  # Every rewrite contains the pivot.
        sequence = workspace.sequences[sequence_index]
        anchor.shifted_weight, anchor.sequence = sequence.weight << 32, sequence_index + 1
        anchor.step, anchor.first_step, anchor.end_step = step, sequence.first_step, sequence.end_step
        occurrences[index] = index << 32 | step
    for index in range(workspace.state.sequence_count):
        support += workspace.sequences[index].weight
    workspace.path[root.path_begin] = root.token = pivot
    root.support, root.postings_end, root.path_end, root.grew_left = support, end, root.path_end + 1, True
    return True


@inline
def get_outer_step(anchor: Record, occurrence: int, ends_at_anchor: bool) -> int:
    """`ends_at_anchor`: the occurrence grew to the left, and is now extended to the right."""
    return int64(anchor.step if ends_at_anchor else occurrence & LOW_HALF)


@inline
def get_window(workspace: SearchWorkspace, anchor: Record, step: int, is_left: bool) -> tuple[int, int]:
    """Return the range of the entries that the gap allows before or after `step`."""
    distance = workspace.parameters.max_step_distance
    if is_left:
        return get_first_entry(workspace, max(step - distance, anchor.first_step)), get_first_entry(workspace, step)
    return get_first_entry(workspace, step + 1), get_first_entry(workspace, min(step + 1 + distance, anchor.end_step))


@inline
def gather_candidates(workspace: SearchWorkspace, node: Record, is_left: bool, max_rank: int) -> int:
    """Write the entries up to `max_rank` that extend the node's occurrences to `extensions`. Return their count.

    An entry on the right is listed once, and one on the left once for each anchor.
    """
    candidate_count = previous_end = previous_occurrence = int64(0)
    ends_at_anchor = node.grew_left and not is_left
    for index in range(node.postings_begin, node.postings_end):
        occurrence = workspace.occurrences[index]
        anchor = workspace.anchors[occurrence >> 32]
        upcoming = workspace.occurrences[min(index + PREFETCH_DISTANCE, node.postings_end - 1)]
        prefetch(workspace.anchors, upcoming >> 32)
        prefetch(workspace.items, get_first_entry(workspace, upcoming & LOW_HALF))
        begin, end = get_window(workspace, anchor, get_outer_step(anchor, occurrence, ends_at_anchor), is_left)
        if is_left:
            previous_end *= (occurrence ^ previous_occurrence) >> 32 == 0
        begin, previous_end, previous_occurrence = max(begin, previous_end), end, occurrence
        if not check_capacity(workspace, EXTENSIONS, workspace.extensions, candidate_count + end - begin):
            return 0
        while True:
            mask = mask_positive_up_to(workspace.items, begin, max_rank) & (1 << min(end - begin, LANE_COUNT)) - 1
            base = occurrence & ~LOW_HALF | begin
            candidate_count, begin = (
                append_set_lanes(workspace.extensions, candidate_count, base, mask),
                begin + LANE_COUNT,
            )
            if begin >= end:
                break
    return candidate_count
