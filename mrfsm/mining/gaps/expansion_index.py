"""PSM's index of right-expansions: if `S` has no frequent one at some distance from the pivot, neither has `xS`.

Left-grown patterns are numbered in visiting order. All right-expansions of one are visited before the next.
"""

from typing import NamedTuple

import numpy as np

from mrfsm.jit.compiler import Array, Record, allocate_struct_array, inline, make_struct_dtype
from mrfsm.mining.search.pattern_growth import get_length
from mrfsm.mining.search.workspace import SearchWorkspace

_LEVEL_COUNT = 16
_MAX_INDEXED_LENGTH = 1 << 16  # longer patterns are expanded without consulting the index
_SERIALS_DTYPE = make_struct_dtype(current=np.int64, parent=np.int64)


class ExpansionIndex(NamedTuple):
    serials: Record  # of the current left-grown pattern, and of its parent or 0
    level_serials: Array  # by distance from the pivot: the last pattern with a frequent right-expansion there
    path_serials: Array  # by length: the left-grown ancestors of the current pattern

    @classmethod
    def allocate(cls) -> ExpansionIndex:
        serials = allocate_struct_array(1, _SERIALS_DTYPE, zeroed=True)[0]
        return cls(serials, np.zeros(_LEVEL_COUNT, np.int64), np.empty(_MAX_INDEXED_LENGTH + 1, np.int64))


@inline
def assign_serial(expansions: ExpansionIndex, workspace: SearchWorkspace, index: int) -> None:
    """Call this before the left-grown node `index` is expanded."""
    serials, path_serials, node = expansions.serials, expansions.path_serials, workspace.nodes[index]
    serials.current, serials.parent = serials.current + 1, 0
    if get_length(node) < len(path_serials):
        path_serials[get_length(node)] = serials.current
        # The root's right-expansions may belong to another shard, and are then missing from the index.
        if index > 0 and (node.parent > 0 or workspace.state.shard_count == 1):
            serials.parent = path_serials[get_length(node) - 1]


@inline
def can_expand_right(expansions: ExpansionIndex, workspace: SearchWorkspace, node: Record) -> bool:
    return bool(expansions.level_serials[_get_level(workspace, node)] >= expansions.serials.parent)


@inline
def record_right_expansion(expansions: ExpansionIndex, workspace: SearchWorkspace, node: Record) -> None:
    expansions.level_serials[_get_level(workspace, node)] = expansions.serials.current


@inline
def _get_level(workspace: SearchWorkspace, node: Record) -> int:
    return int(min(node.path_end - workspace.nodes[0].path_end, _LEVEL_COUNT - 1))
