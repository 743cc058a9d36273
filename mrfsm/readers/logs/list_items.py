"""Rows whose items are lists, or lists of lists. Each member of a list is an event."""

import numpy as np

from mrfsm import limits
from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError
from mrfsm.jit.compiler import Array
from mrfsm.model.job_config import EventLogSchema
from mrfsm.query import InputOptions
from mrfsm.readers.tables.rows import RowBatch


def get_itemset_indexes(rows: RowBatch, options: InputOptions, schema: EventLogSchema) -> Array | None:
    item = options.item[0]
    indexes = rows.itemset_indexes.get(item)
    for name, other_indexes in rows.itemset_indexes.items():
        if indexes is None or not np.array_equal(indexes, other_indexes):
            reason = f"the inner lists of {item!r} and {name!r} differ in length, at or after this row"
            raise InputError(reason, "give them the same structure", rows.locate(0))
    if indexes is not None and schema.has_list_items and not schema.has_itemset_lists:
        reason = f"{item!r} has lists of lists at or after this row, but flat lists in the first rows"
        raise InputError(reason, "use lists of lists in every row", rows.locate(0))
    return indexes


def flatten_lists(
    rows: RowBatch, options: InputOptions, schema: EventLogSchema
) -> tuple[dict[str, StringColumn], Array | None]:
    """Return the columns with a row for each member of the item lists, and each member's row."""
    item = options.item[0]
    starts = rows.list_offsets.get(item)
    if starts is None and schema.has_list_items:
        if (is_nonempty := rows.columns[item].get_lengths() > 0).any():
            location = rows.locate(int(is_nonempty.argmax()))
            raise InputError(f"{item!r} is a list in other rows", "use a list in every row", location)
        return rows.columns, np.arange(len(is_nonempty))
    for name, other_starts in rows.list_offsets.items():
        if starts is None or schema.has_list_items is False:
            raise InputError(
                f"{name!r} contains a list",
                "lists require the first --item to be a list in every row",
                rows.locate(int(np.diff(other_starts).argmax())),
            )
        if len(mismatches := np.flatnonzero(np.diff(other_starts) != np.diff(starts))):
            location = rows.locate(int(mismatches[0]))
            raise InputError(f"the lists {item!r} and {name!r} differ in length", location=location)
    if starts is None:
        return rows.columns, None
    if options.time:
        raise InputError(f"each list in {item!r} is a complete, ordered sequence", "remove --time")
    if (lengths := np.diff(starts)).max(initial=0) > limits.MAX_SEQUENCE_LENGTH:
        reason = f"the list has {lengths.max():,} items (limit: {limits.MAX_SEQUENCE_LENGTH:,} items)"
        raise InputError(reason, "split the list", rows.locate(int(lengths.argmax())))
    member_rows = Ragged(rows.columns[item].begins, starts).get_row_indexes()
    return {
        name: column if name in rows.list_offsets else column.take(member_rows) for name, column in rows.columns.items()
    }, member_rows
