"""The search without a gap or time constraint. Each partition goes to the table search or, failing that, to scans."""

from mrfsm.mining.gaps.entry_tables import EntryTables
from mrfsm.mining.partitions import Partitions
from mrfsm.mining.search.workspace import SearchWorkspace
from mrfsm.mining.search_parameters import SearchParameters
from mrfsm.model.automaton import NO_AUTOMATON, Automaton
lazy from mrfsm.mining.gaps.prefix_growth import PrefixGrowth, mine_prefixes
lazy from mrfsm.mining.gaps.table_search import mine_condensed, mine_frequent


class UnconstrainedSearch:
    """A `SearchKernel`. Both kernels load partitions, and return True at the first one that they cannot search."""

    def __init__(self, partitions: Partitions, parameters: SearchParameters, regex: Automaton | None) -> None:
        allows_tables = not regex and (parameters.has_single_item_steps or not parameters.uses_bide)
        self._partitions, self._regex = partitions, regex or NO_AUTOMATON
        self._context: PrefixGrowth | None = None
        self._tables = EntryTables.allocate(partitions, parameters.max_frequent_rank, allows_tables)

    def __call__(self, workspace: SearchWorkspace) -> None:
        while self._resume_kernel(workspace):
            if self._tables.layout.cell_count > len(self._tables.cells):
                self._tables = self._tables.grow_cells()

    def _resume_kernel(self, workspace: SearchWorkspace) -> bool:
        if self._tables.layout.has_tables:
            mine_with_tables = mine_condensed if workspace.parameters.uses_bide else mine_frequent
            return mine_with_tables(self._partitions, self._tables, workspace)
        self._context = self._context or PrefixGrowth.allocate(self._regex, workspace.parameters.max_frequent_rank)
        return mine_prefixes(self._partitions, self._context, self._tables, workspace)
