"""Prefix growth by scanning suffixes, for partitions without a gap or time constraint that have no entry tables.

One posting per sequence is sufficient: the earliest (with itemsets, each step that contains the last itemset).
A prefix without the pivot is extended only up to the last pivot of each sequence. When items become infrequent, a node
projects its suffixes onto the remaining items, so its descendants scan fewer entries.
"""

from typing import NamedTuple

import numpy as np

from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, int64, kernel, make_struct_dtype
from mrfsm.mining.gaps import regex_constraint
from mrfsm.mining.gaps.bide import is_condensed, is_prunable_by_backscan
from mrfsm.mining.gaps.entry_tables import EntryTables, plan_tables
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search import pattern_growth as growth
from mrfsm.mining.search.partition_loader import STOP, UNLOADED, find_next_node, load_partition
from mrfsm.mining.search.pattern_limit import check_subpattern_count, count_unreported_pattern
from mrfsm.mining.search.spans import collect_sequence_spans
from mrfsm.mining.search.workspace import (
    ENTRIES,
    SearchWorkspace,
    check_capacity,
    get_sequence_end,
    set_sequence_end,
)
from mrfsm.model.automaton import Automaton

# Suffixes longer than this multiple of the alphabet size consist mostly of repeated items.
_REPETITION_FACTOR = 4
_MAX_BACKSCAN_SCORE = 32
_BACKSCAN_DTYPE = make_struct_dtype(score=np.int64)  # saturating counter: successes minus failures


class PrefixGrowth(NamedTuple):
    regex: Automaton
    is_allowed: Array  # by item: whether the regex can append it to the current node
    backscan: Record

    @classmethod
    def allocate(cls, regex: Automaton, max_rank: int) -> PrefixGrowth:
        return cls(regex, np.ones(max_rank + 1, bool), allocate_struct_array(1, _BACKSCAN_DTYPE, zeroed=True)[0])


@kernel
def mine_prefixes(
    partitions: Partitions, context: PrefixGrowth, tables: EntryTables, workspace: SearchWorkspace
) -> bool:
    """Return True once a partition that suits tables is loaded."""
    while not tables.layout.has_tables:
        index = find_next_node(partitions, workspace)
        if index == STOP:
            return False
        if index != UNLOADED:
            _visit_node(context, workspace, index)
        elif load_partition(partitions, workspace):
            plan_tables(tables, workspace)
    return True


@inline
def _visit_node(context: PrefixGrowth, workspace: SearchWorkspace, index: int) -> None:
    node, parameters, state, regex = workspace.nodes[index], workspace.parameters, workspace.state, context.regex
    is_viable = growth.extend_path(workspace, index) and regex_constraint.advance_states(regex, workspace, index)
    # Without a regex, the work for prefixes that lack the pivot is bounded by that for their extensions with it.
    is_counted = is_viable and (node.has_pivot or regex_constraint.has_regex(regex))
    # A visit that was rolled back may have changed these fields.
    parent = workspace.nodes[node.parent]
    node.entries_end, node.alphabet_size = parent.entries_end, parent.alphabet_size if index else state.alphabet_size
    # While BackScan mostly succeeds, it runs before the expansion. Afterwards, most nodes do not need it.
    scans_first = parameters.uses_bide and context.backscan.score > 0
    if is_viable and scans_first and index:
        is_viable = not _run_backscan(context.backscan, workspace, node)
    if is_viable:
        check_subpattern_count(workspace, node)
    can_grow = is_viable and growth.get_length(node) < parameters.max_length
    if can_grow and regex_constraint.has_transitions(regex, workspace, node):
        _expand_node(context, workspace, index)
    is_reported = is_viable and node.has_pivot and regex_constraint.is_accepted(regex, workspace, node)
    if is_reported and parameters.uses_bide and not state.needs_resize:
        is_reported = is_condensed(workspace, index)
    has_children = state.stack_size > index + 1 and not state.needs_resize
    scans_last = parameters.uses_bide and not scans_first and index > 0 and has_children and not is_reported
    if scans_last and _run_backscan(context.backscan, workspace, node):
        state.stack_size = index + 1
    growth.finish_node(workspace, index, node.support * is_reported)
    count_unreported_pattern(workspace, index, is_counted and not is_reported)


@inline
def _run_backscan(backscan: Record, workspace: SearchWorkspace, node: Record) -> bool:
    is_prunable = is_prunable_by_backscan(workspace, node)
    backscan.score = min(max(backscan.score + (1 if is_prunable else -1), -_MAX_BACKSCAN_SCORE), _MAX_BACKSCAN_SCORE)
    return is_prunable


@inline
def _expand_node(context: PrefixGrowth, workspace: SearchWorkspace, index: int) -> None:
    node, pivot, has_itemsets = workspace.nodes[index], workspace.state.pivot, workspace.parameters.has_itemsets
    regex, has_regex = context.regex, regex_constraint.has_regex(context.regex)
    span_count = _collect_suffix_spans(workspace, node) if index else collect_sequence_spans(workspace)
    regex_constraint.clip_to_viable_steps(regex, workspace, node, span_count)
    is_clipped = not has_itemsets and _clip_repetitions(context, workspace, node, span_count)
    growth.count_items(workspace, span_count)
    regex_constraint.prune_unmatched_items(regex, workspace, node)
    alphabet_size = growth.prune_infrequent_items(workspace, pivot)
    needs_pivot = not node.has_pivot and not has_regex
    if not alphabet_size or (needs_pivot and not workspace.counters[pivot].support):
        growth.reset_counters(workspace)
        return
    needs_recount = has_itemsets or needs_pivot
    can_grow_twice = growth.get_length(node) + 1 < workspace.parameters.max_length
    needs_projection = alphabet_size < node.alphabet_size and can_grow_twice and not has_regex
    if needs_projection:
        if is_clipped:
            for span_index in range(span_count):
                workspace.spans[span_index].end = get_sequence_end(workspace.spans[span_index])
            growth.gather_candidates(workspace, int64(0), span_count)
        if not _project_suffixes(workspace, node, span_count):
            growth.reset_counters(workspace)
            return
        node.alphabet_size = alphabet_size
        if is_clipped:
            _clip_repetitions(context, workspace, node, span_count)
    elif needs_pivot:
        _clip_to_last_pivot(workspace, span_count)
    posting_mode = growth.ALL_POSTINGS if has_itemsets else growth.FIRST_POSTINGS
    posting_mode = growth.choose_posting_mode(workspace, node, posting_mode)
    total_count = _split_itemset_spans(workspace, node, span_count) if has_itemsets and index else span_count
    for extends_itemset in range(1 + (total_count > span_count)):
        first_span, stop_span = (span_count, total_count) if extends_itemset else (int64(0), span_count)
        if needs_projection or needs_recount:
            growth.gather_candidates(workspace, first_span, stop_span)
        if needs_recount:
            growth.reset_counters(workspace)
            growth.count_candidates(workspace)
            growth.prune_infrequent_items(workspace, pivot)
        growth.push_children(workspace, index, 1 - 2 * extends_itemset, posting_mode)


@inline
def _collect_suffix_spans(workspace: SearchWorkspace, node: Record) -> int:
    """One span per sequence, with the entries after its earliest occurrence."""
    parameters, span_count, sequence = workspace.parameters, int64(0), -1
    for index in range(node.postings_begin, node.postings_end):
        posting = workspace.postings[index]
        if posting.sequence != sequence:
            sequence, begin, end = posting.sequence, posting.entry + 1, get_sequence_end(posting)
            if not parameters.has_single_item_steps and not parameters.has_itemsets:
                while begin < end and workspace.steps[begin] == workspace.steps[posting.entry]:
                    begin += 1
            span_count = growth.add_span(workspace, span_count, sequence, begin, end, end)
    return span_count


@inline
def _clip_repetitions(context: PrefixGrowth, workspace: SearchWorkspace, node: Record, span_count: int) -> bool:
    """End each span once every allowed item has occurred in it. Return False if the spans are too small to gain."""
    sample_size, sample_entry_count = min(span_count, 8), 0
    for index in range(sample_size):
        sample_entry_count += workspace.spans[index].end - workspace.spans[index].begin
    allowed_count, is_allowed = int64(node.alphabet_size), context.is_allowed
    if regex_constraint.has_regex(context.regex):
        if sample_entry_count * span_count <= workspace.state.alphabet_size * sample_size * _REPETITION_FACTOR:
            return False
        allowed_count = 0
        for index in range(workspace.state.alphabet_size):
            item = workspace.alphabet[index]
            is_allowed[item] = regex_constraint.can_append_item(context.regex, workspace, node, item)
            allowed_count += is_allowed[item]
    elif sample_entry_count <= _REPETITION_FACTOR * allowed_count * sample_size:
        return False
    base_epoch = growth.allocate_epochs(workspace)
    for index in range(span_count):
        span = workspace.spans[index]
        entry, missing_count = int64(span.begin), allowed_count
        while missing_count and entry < span.end:
            counter = workspace.counters[workspace.items[entry]]
            missing_count -= (counter.last_epoch != base_epoch + span.sequence) & is_allowed[workspace.items[entry]]
            counter.last_epoch = base_epoch + span.sequence
            entry += 1
        span.end = entry
    return True


@inline
def _project_suffixes(workspace: SearchWorkspace, node: Record, span_count: int) -> bool:
    """Append the frequent candidates as entries, and move the spans to them. Return False if a resize is pending."""
    state, begin, end = workspace.state, int64(node.entries_end), int64(node.entries_end)
    if state.needs_resize or not check_capacity(workspace, ENTRIES, workspace.items, end + state.candidate_count):
        return False
    needs_steps = not workspace.parameters.has_single_item_steps or workspace.parameters.uses_bide
    pivot, last_pivot_end = state.pivot, int64(0)
    for index in range(state.candidate_count):
        span = workspace.spans[workspace.span_indexes[index]]
        workspace.items[end] = item = workspace.candidates[index]
        if needs_steps:
            workspace.steps[end] = workspace.steps[index + span.entry_offset]
        end += workspace.counters[item].support > 0
        last_pivot_end = end if item == pivot else last_pivot_end
        span.end = last_pivot_end
        set_sequence_end(span, end)
    for index in range(span_count):
        span = workspace.spans[index]
        span.begin, span.end = begin, get_sequence_end(span) if node.has_pivot else max(span.end, begin)
        begin = get_sequence_end(span)
    node.entries_end = end
    return True


@inline
def _clip_to_last_pivot(workspace: SearchWorkspace, span_count: int) -> None:
    for index in range(span_count):
        span = workspace.spans[index]
        end = get_sequence_end(span)
        while end > span.begin and workspace.items[end - 1] != workspace.state.pivot:
            end -= 1
        span.end = min(span.end, end)


@inline
def _split_itemset_spans(workspace: SearchWorkspace, node: Record, span_count: int) -> int:
    """Append spans for the items that can extend the last itemset, and return the new span count.

    Each suffix span is advanced past the step of its earliest posting.
    """
    total_count, index, item = span_count, int64(node.postings_begin), abs(node.token)
    items, steps, postings = workspace.items, workspace.steps, workspace.postings
    for span_index in range(span_count):
        span = workspace.spans[span_index]
        while postings[index].sequence < span.sequence:
            index += 1
        entry, earliest_index = int64(span.begin), index
        while index < node.postings_end and postings[index].sequence == span.sequence:
            step = steps[postings[index].entry]
            while entry < span.end and (steps[entry] < step or (steps[entry] == step and items[entry] <= item)):
                entry += 1
            begin = entry
            while entry < span.end and steps[entry] == step:
                entry += 1
            total_count = growth.add_span(workspace, total_count, span.sequence, begin, entry, get_sequence_end(span))
            if index == earliest_index:
                span.begin = entry
            index += 1
    return total_count
