"""A block as steps of ranks with their time bounds: the input of the rewrites and of the matcher."""

from typing import NamedTuple

from mrfsm.arrays.ragged import Ragged
from mrfsm.jit.compiler import Array
from mrfsm.mining.gaps.time_constraints import NO_STEP_BOUNDS, StepBounds, compute_step_bounds
from mrfsm.mining.search_parameters import SearchParameters
from mrfsm.mining.steps import Steps, expand_block
from mrfsm.model.job_config import Constraints
from mrfsm.model.sequences import SequenceBlock
from mrfsm.model.vocabulary import Vocabulary


class ExpandedBlock(NamedTuple):
    """The input of the rewrite kernels."""

    parameters: SearchParameters
    ancestors: Ragged
    steps: Steps
    step_bounds: StepBounds
    weights: Array  # by sequence

    @property
    def max_token_count(self) -> int:
        return self.steps.entry_count + 4 * self.steps.step_count


class BlockExpander(NamedTuple):
    """Converts blocks to steps of ranks, for the gap miner and the matcher."""

    vocabulary: Vocabulary
    parameters: SearchParameters
    ancestors: Ragged  # by rank; only the items that can occur in a pattern
    constraints: Constraints

    def expand_block(self, block: SequenceBlock) -> ExpandedBlock:
        steps = expand_block(block, self.ancestors.take(self.vocabulary.lookup_ranks(block.names)))
        bounds = NO_STEP_BOUNDS
        if self.parameters.has_time_constraint:
            bounds = compute_step_bounds(block, steps, self.parameters.max_step_distance, self.constraints)
        return ExpandedBlock(self.parameters, self.ancestors, steps, bounds, block.get_weights())
