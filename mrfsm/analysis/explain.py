"""The output of `mrfsm explain`: an expression's automaton, matching items and generated patterns."""

import json
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mrfsm.arrays.normalization import normalize_text
from mrfsm.arrays.ragged import Ragged
from mrfsm.driver import mining
from mrfsm.driver.corpus import open_corpus
from mrfsm.errors import InputError, TooManyPatternsError
from mrfsm.expressions import parse_query_expression
from mrfsm.expressions.compiler import NO_CAPTURE_WARNING
from mrfsm.expressions.gap_conversion import convert_to_gap_query
from mrfsm.expressions.item_sets import ItemSetEvaluator
from mrfsm.expressions.printer import AutomatonPrinter
from mrfsm.expressions.syntax_tree import Item, has_capture
from mrfsm.mining.flist import ItemCounts
from mrfsm.mining.ranking import rank_items
from mrfsm.model.job_config import FListConfig
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.readers.item_metadata import ItemMetadata

_MAX_DISPLAYED_ITEMS = 8
_MAX_DISPLAYED_PATTERNS = 100
_MAX_PATTERN_COUNT = 100_000


def explain_expression(query: Query, sequences: Sequence[str], dot: bool, warn: Callable[[str], None]) -> list[str]:
    """Return the output lines. With `dot`, all lines after the automaton are comments."""
    expression = parse_query_expression(query)
    assert expression
    if not has_capture(expression.root):
        warn(NO_CAPTURE_WARNING)
    printer = AutomatonPrinter(expression, query.dialect)
    examples = [_split_sequence(sequence) for sequence in sequences]
    metadata, details = ItemMetadata.read(query), []
    if gap_query := convert_to_gap_query(expression, bool(query.hierarchy)):
        flags = zip(("-g", "--min-length", "-l"), gap_query, (math.inf, 1, math.inf), strict=True)
        arguments = " ".join(f"{flag} {value}" for flag, value, default in flags if value != default)
        details += ["", f"This is plain gap mining, {f'with {arguments}' if arguments else 'without limits'}."]
    if query.auxiliary_paths:
        details += ["", "Known items that each edge reads:", *_format_legend(printer.labels, metadata, examples)]
    for items in examples:
        details += ["", *_format_generated_patterns(query, metadata, items)]
    if dot:
        return [*printer.format_dot(), *(f"// {line}" for detail in details for line in detail.splitlines())]
    return [*printer.format_text(), *details]


def _split_sequence(sequence: str) -> list[str]:
    try:
        return [item.decode() for item in normalize_text(sequence).encode().split()]
    except UnicodeError:
        raise InputError(f"{sequence!r} is not UTF-8", "check the terminal's encoding") from None


def _format_legend(labels: dict[Item, str], metadata: ItemMetadata, examples: list[list[str]]) -> Iterator[str]:
    hierarchy, attributes, _ = metadata
    names = [item for items in examples for item in items]
    if attributes:
        names += filter(None, next(iter(attributes.values())).to_strings())
    vocabulary = rank_items([ItemCounts.create_zeroed(Ragged.from_strings(set(names)))], FListConfig(hierarchy))
    evaluator = ItemSetEvaluator(labels, vocabulary, attributes)
    width = min(40, max(map(len, labels.values()), default=0))
    for item, label in labels.items():
        ranks = np.flatnonzero(evaluator.compute_match_mask(item))
        displayed_items = _format_items(vocabulary.names.take(ranks[:_MAX_DISPLAYED_ITEMS]).to_strings()) or "(none)"
        remainder = f" and {len(ranks) - _MAX_DISPLAYED_ITEMS:,} more" * (len(ranks) > _MAX_DISPLAYED_ITEMS)
        yield f"  {label:<{width}}  {displayed_items}{remainder}"


def _format_generated_patterns(query: Query, metadata: ItemMetadata, items: list[str]) -> Iterator[str]:
    """Mine the single sequence `items`, and yield the lines that list its patterns."""
    query = replace(query, support=1, format="text", workers=1, max_patterns=_MAX_PATTERN_COUNT)
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "sequence")
        try:
            path.write_text(" ".join(items), query.encoding)
            with open_corpus([str(path)], query, Monitor(), metadata=metadata) as corpus:
                result = mining.mine_patterns(corpus, corpus.query)
        except UnicodeError:
            raise InputError(f"{_format_items(items)} cannot be encoded in {query.encoding}") from None
        except TooManyPatternsError:
            yield f"{_format_items(items)} generates more than {_MAX_PATTERN_COUNT:,} patterns and prefixes; lower -l."
            return
    names = result.item_names.names.to_strings()
    rows = (row for batch in result.iter_batches() for row in batch.items.to_lists())
    patterns = sorted((len(row), [names[rank] for rank in row]) for row in rows)
    yield f"{_format_items(items) or 'An empty sequence'} generates{':' if patterns else ' nothing.'}"
    for _, pattern in patterns[:_MAX_DISPLAYED_PATTERNS]:
        yield f"  {_format_items(pattern)}"
    if len(patterns) > _MAX_DISPLAYED_PATTERNS:
        yield f"  and {len(patterns) - _MAX_DISPLAYED_PATTERNS:,} more"


def _format_items(names: list[str]) -> str:
    return " ".join(
        name if name.isprintable() and " " not in name else json.dumps(name, ensure_ascii=False) for name in names
    )
