"""The driver's side of the failure reports that `jobs.task` writes."""

import json
from contextlib import suppress

from mrfsm.arrays.serialization import CorruptBlockError
from mrfsm.errors import InputError, MrfsmError, OverlapExceededError, QuadraticRewritesError, TooManyPatternsError
from mrfsm.storage.stores import get_store

# A retried task would raise these again. A corrupt block is not among them: an attempt's input may have been cut.
NON_RETRYABLE_ERRORS = (InputError, OverlapExceededError, QuadraticRewritesError, TooManyPatternsError)
_ERROR_TYPES = {error_type.__name__: error_type for error_type in (*NON_RETRYABLE_ERRORS, CorruptBlockError)}


def read_task_errors(failure_directory: str) -> list[MrfsmError]:
    """Return the errors that can be read now, the non-retryable ones first."""
    errors, store = list[MrfsmError](), get_store(failure_directory)
    # The next poll repeats a failed request.
    with suppress(MrfsmError):
        for file in store.list_files(failure_directory):
            with suppress(ValueError):  # The report is still being written.
                report = json.loads(store.read(file))
                errors.append(_ERROR_TYPES.get(report["kind"], MrfsmError)(report["message"]))
    return sorted(errors, key=lambda error: not isinstance(error, NON_RETRYABLE_ERRORS))
