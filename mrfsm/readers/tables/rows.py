"""The batch type that every table reader yields, and column lookup by name."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mrfsm.arrays.dictionary_column import DictionaryColumn
from mrfsm.arrays.normalization import normalize_text
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError, SourceLocation
from mrfsm.jit.compiler import Array
from mrfsm.model.sequences import Times

_MAX_DISPLAYED_COLUMNS = 40


class TypedTimes(NamedTuple):
    """A column without missing values, whose times have one layout as text."""

    times: Times
    format_rows: Callable[[slice], StringColumn]


class RowBatch(NamedTuple):
    columns: dict[str, StringColumn]  # by the requested name; a missing value is empty
    locate: Callable[[int], SourceLocation]  # maps a row index to its location
    # For each list column, whose values are flattened: the offset of each row's list.
    list_offsets: dict[str, Array]
    skipped_rows: Array | None = None  # a mask of the blank rows and repeated headers
    absent_columns: Sequence[str] = ()  # JSON keys that none of these rows has
    duration_columns: Sequence[str] = ()  # in seconds
    # For each column of lists of lists: the index of each flattened value's inner list.
    itemset_indexes: Mapping[str, Array] = {}
    member_columns: Sequence[str] = ()  # the fields of a list of objects, whose members are these rows
    typed_times: TypedTimes | None = None  # the column of --time, which `columns` then lacks
    dictionary_columns: Mapping[str, DictionaryColumn] = {}  # of --sequence or --item, which `columns` then lacks
    is_ascii: bool = False  # True if the reader knows that all values are

    def format_times(self, name: str) -> RowBatch:
        """Return the batch with any `typed_times` as the text column `name`."""
        if not self.typed_times:
            return self
        return self._replace(columns=self.columns | {name: self.typed_times.format_rows(slice(None))}, typed_times=None)

    def decode_dictionaries(self) -> RowBatch:
        """Return the batch with its `dictionary_columns` in `columns`."""
        decoded_columns = {name: column.decode() for name, column in self.dictionary_columns.items()}
        return self._replace(columns=self.columns | decoded_columns, dictionary_columns={})


def fold_name(name: str) -> str:
    """Return the form in which column names are compared."""
    return normalize_text(name.strip().casefold())


def find_column_indexes(name: str, header: Sequence[str]) -> list[int]:
    """Return the exact matches of `name` or, if there are none, the case-insensitive matches."""
    exact = [index for index, column_name in enumerate(header) if column_name.strip() == name.strip()]
    return exact or [index for index, column_name in enumerate(header) if fold_name(column_name) == fold_name(name)]


def find_columns(names: Sequence[str], header: Sequence[str], file_name: str) -> dict[str, int]:
    indexes_by_name = {name: find_column_indexes(name, header) for name in names}
    for name, indexes in indexes_by_name.items():
        if not indexes:
            raise InputError(f"{file_name} has no column {name!r}", describe_columns(header))
        if len(indexes) > 1:
            raise InputError(f"{file_name} has {len(indexes)} columns named {name!r}", "rename one")
    return {name: indexes[0] for name, indexes in indexes_by_name.items()}


def describe_columns(header: Sequence[str]) -> str:
    display_names = ", ".join(repr(column_name.strip()[:80]) for column_name in header[:_MAX_DISPLAYED_COLUMNS])
    return f"its columns are {display_names}{' and more' * (len(header) > _MAX_DISPLAYED_COLUMNS)}"
