"""`mrfsm warmup`: small queries that together call every kernel that a task can need."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from mrfsm.analysis.match import MatchResult
from mrfsm.analysis.rules import create_rule_table, find_rules
from mrfsm.analysis.significance import compute_fisher_tails
from mrfsm.analysis.variants import create_variant_table, find_variants
from mrfsm.arrays.hash_index import HashIndex
from mrfsm.arrays.ragged import Ragged
from mrfsm.driver import mining
from mrfsm.driver.corpus import open_corpus
from mrfsm.mining.durations.histograms import Histograms
from mrfsm.mining.durations.quantiles import select_percentiles
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.query.rules import RuleOptions
from mrfsm.readers.pattern_file import SavedPatterns
from mrfsm.storage.text_summary import summarize_text
from mrfsm.writers.result_table import ResultTable

_FILES = {
    "a.txt": "a b c a b\nb a c c\na b c\nc a b d\n",
    "a.spmf": "1 2 -1 3 -1 1 -1 -2\n1 2 -1 3 -1 -2\n2 -1 1 3 -1 -2\n",
    "long.txt": "a b " * 200 + "\n" + "a b " * 200,
    "a.fa": ">one\nABCAB\n>two\nABC\n",
    "a.csv": 'id,item,time\n1,a,1\n1,"b",2.5\n1,c,2.5\n2,a,1\n2,b,2\n2,c,2\n',
    "dates.csv": "id,item,time\n1,a,2020-01-13 10:00\n2,a,2020-01-13 11:00\n",
    "parents.tsv": "a\tA\nb\tA\nb\tB\n1\tA\n",
}
_EVENT_LOG_OPTIONS = {"sequence": "id", "item": "item", "time": "time"}
_QUERIES: list[tuple[str, dict[str, Any]]] = [
    ("a.txt", {}),
    ("a.txt", {"closed": True}),
    ("a.txt", {"gap": 0, "length": 3}),
    ("long.txt", {"gap": 0, "closed": True}),
    ("a.txt", {"gap": 1, "length": 3, "closed": True, "hierarchy": "parents.tsv"}),
    ("a.txt", {"gap": 1, "regex": "a .+"}),
    ("a.txt", {"gap": 1, "regex": "a .+", "closed": True}),
    ("a.txt", {"gap": 0, "regex": "a b+ .", "algorithm": "re-hackle"}),
    ("a.txt", {"gap": 1, "algorithm": "bfs"}),
    ("a.txt", {"gap": 1, "count": "occurrences"}),
    ("a.txt", {"gap": 1, "algorithm": "dfs"}),
    ("a.txt", {"pattern": "(a) .* (.)+", "algorithm": "desq-dfs"}),
    ("a.txt", {"pattern": "(a) .* (.)", "algorithm": "desq-count"}),
    ("a.txt", {"format": "prose", "length": 1}),
    ("a.spmf", {"maximal": True, "hierarchy": "parents.tsv"}),
    ("a.fa", {"gap": 0, "output_format": "csv"}),
    ("a.csv", _EVENT_LOG_OPTIONS | {"window": 2, "session_gap": 5, "label": "item", "output_format": "jsonl"}),
    ("dates.csv", _EVENT_LOG_OPTIONS | {"time_gap": "1h", "having": "item=a"}),
]


def compile_all_kernels() -> None:
    summarize_text(bytes(1 << 20))  # A short text needs no kernel.
    HashIndex(Ragged.from_strings("abc"), expected_distinct_count=0)  # Only a large input would resize the table.
    with tempfile.TemporaryDirectory(prefix="mrfsm-") as directory_name:
        directory = Path(directory_name)
        for name, content in _FILES.items():
            (directory / name).write_text(content)
        for name, options in _QUERIES:
            if "hierarchy" in options:
                options = options | {"hierarchy": directory / options["hierarchy"]}
            query, monitor = Query(support=2, output=directory / "output", **options), Monitor()
            with open_corpus([str(directory / name)], query, monitor) as corpus:
                ResultTable.from_sorted_patterns(mining.mine_patterns(corpus, corpus.query)).write(query)
        _compile_analysis_kernels(directory)
        for match_query in (Query(), Query(pattern="(.) .* (.)")):
            with open_corpus([str(directory / "a.txt")], match_query, Monitor(), include_ids=True) as corpus:
                saved = SavedPatterns(Ragged.from_lists([[1, 2]]), Ragged.from_strings([]), False)
                MatchResult(saved, corpus).create_match_table(example_count=1).write(query)


def _compile_analysis_kernels(directory: Path) -> None:
    compute_fisher_tails(np.ones(1), 1, np.ones(1), 1)
    histograms = Histograms(np.zeros(1, np.int64), Ragged.from_singletons(np.ones(1)), np.ones(1, np.int32))
    select_percentiles(lambda: [histograms], [np.array([50])])  # Only spilled histograms need its kernels.
    query = Query(support=1, gap=1, durations=True, output=directory / "output")
    with open_corpus([str(directory / "a.spmf")], query, Monitor()) as corpus:
        create_rule_table(find_rules(corpus, RuleOptions(significant=True, alpha=1)), corpus, [], "p_value").write(
            query
        )
        create_variant_table(find_variants(corpus), corpus, []).write(query)
