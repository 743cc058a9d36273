"""Times every command, format and Python entry point on a small and a large input. Rows are counted in the output."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from event_files import DESQ_DICTIONARY, DESQ_SEQUENCES, INPUT_FILES, TREEBANK
from measure import (
    DATA_DIRECTORY,
    MRFSM_PATH,
    Measurement,
    generate_sequences,
    generate_word_hierarchy,
    measure_mrfsm,
    measure_process,
    print_header,
    print_row,
    write_alternate_lines,
)

from mrfsm.cli.main import run_mrfsm
from mrfsm.readers.registry import INPUT_FORMATS
from mrfsm.writers.registry import OUTPUT_FORMATS

XES_PEERS = {
    "pm4py's Python parser": "import pm4py, sys; pm4py.read_xes(sys.argv[1], variant='iterparse')",
    "rustxes": "import rustxes, sys; rustxes.import_xes(sys.argv[1])",
}
_SMALL_SIZE = 10_000

type Row = tuple[str, int | None, Measurement]


def run_commands(run_count: int) -> None:
    def measure_commands(item_count: int) -> Iterator[Row]:
        commands = _list_commands(item_count)
        assert {command.split()[0] for command in commands.values()} == set(run_mrfsm.commands)
        for name, arguments in commands.items():
            command = [MRFSM_PATH, *shlex.split(arguments)]
            output = subprocess.check_output(command, cwd=DATA_DIRECTORY)
            yield name, output.count(b"\n") or None, measure_process(command, run_count)

    _print_table("Command", measure_commands, 10**7)


def run_input_formats(run_count: int, peer_python: Path) -> None:
    def measure_formats(event_count: int) -> Iterator[Row]:
        assert INPUT_FILES.keys() >= INPUT_FORMATS.keys()
        for name, file in INPUT_FILES.items():
            measurement, counts = measure_mrfsm(f"mine {file.ensure(event_count)} -s 5 -g 0 -l 3", run_count)
            yield name, counts["patterns"], measurement
        for peer, program in XES_PEERS.items():
            command = [str(peer_python.absolute()), "-c", program, INPUT_FILES["xes"].ensure(event_count)]
            yield f"xes, only read by {peer}", None, measure_process(command, run_count)

    _print_table("Input", measure_formats, 10**6)


def run_output_formats(run_count: int) -> None:
    def measure_formats(item_count: int) -> Iterator[Row]:
        options = {name: f"--output-format {name} -o result" for name in OUTPUT_FORMATS}
        options |= {f"text, {suffix}": f"-o result.txt.{suffix}" for suffix in ("gz", "zst", "bz2")}
        for name, output in options.items():
            measurement, counts = measure_mrfsm(f"mine {_get_query(item_count)} {output}", run_count)
            yield name, counts["patterns"], measurement

    _print_table("Output", measure_formats, 10**7)


def run_python(run_count: int) -> None:
    def measure_calls(event_count: int) -> Iterator[Row]:
        for name, expression in _list_python_calls(event_count).items():
            command = [sys.executable, "-c", f"import mrfsm; query = dict(support=5, gap=1, length=5); {expression}"]
            row_count = int(subprocess.check_output(command, cwd=DATA_DIRECTORY))
            yield name, row_count, measure_process(command, run_count)

    _print_table("Python", measure_calls, 10**6)


def _get_query(item_count: int) -> str:
    return f"{generate_sequences('text', item_count)} -s 10 -g 1 -l 5"


def _list_commands(item_count: int) -> dict[str, str]:
    text, query = generate_sequences("text", item_count), _get_query(item_count)
    measure_mrfsm(f"mine {query} -o patterns.jsonl", 0)
    odd_lines, even_lines = (write_alternate_lines(text, start) for start in (0, 1))
    event_count = item_count // 10
    log = INPUT_FILES["csv"].ensure(event_count)
    return {
        "`mine`": f"mine {query}",
        "`match` of that result": f"match patterns.jsonl {text} -g 1",
        "`rules`": f"rules {query}",
        "`compare` of odd and even lines": f"compare {odd_lines} --baseline {even_lines} -s 10 -g 1 -l 5 --alpha 1",
        "`variants`": f"variants {text}",
        "`stats`": f"stats {text}",
        "`explain`, of a fixed size": "explain '(.)[.{0,2}(.)]{1,3}' 'a b c d e f'",
        "`hierarchy check`, of a fixed size": f"hierarchy check {generate_word_hierarchy()}",
        "`hierarchy from-paths`, of a tenth": f"hierarchy from-paths {log}",
        "`hierarchy from-table`, of a tenth": f"hierarchy from-table {log.split()[0]} user page",
        "`import conllu`, of a tenth": f"import conllu {TREEBANK.ensure(event_count)} -o imported",
        "`import desq`, of a tenth": f"import desq {DESQ_SEQUENCES.ensure(event_count)} -o imported"
        f" --dictionary {DESQ_DICTIONARY.ensure(0)}",
        "`warmup`, with cached kernels": "warmup",
    }


def _list_python_calls(event_count: int) -> dict[str, str]:
    text = generate_sequences("text", event_count)
    odd_lines, even_lines = (write_alternate_lines(text, start) for start in (0, 1))
    lists, result = f"[line.split() for line in open({text!r})]", f"mrfsm.mine({text!r}, **query)"
    table, columns = INPUT_FILES["parquet"].ensure(event_count).split()[0], "sequence='user', item='page', time='at'"
    calls = {
        "`mine` of a path, iterated": f"list({result})",
        "`to_arrow`": f"{result}.to_arrow()",
        "`to_pandas`": f"{result}.to_pandas()",
        "`mine` of lists": f"mrfsm.mine({lists}, **query)",
        "`mine` of a DataFrame": f"mrfsm.mine(__import__('pandas').read_parquet({table!r}), {columns}, **query)",
        "`mine`, then `match`": f"mrfsm.match({result}, {text!r}, gap=1)",
        "`rules`": f"mrfsm.rules({text!r}, **query)",
        "`compare`": f"mrfsm.compare({odd_lines!r}, baseline={even_lines!r}, alpha=1, **query)",
        "`variants`": f"mrfsm.variants({text!r})",
        "`stats`": f"mrfsm.stats({text!r}).top_items",
        "`PatternFeatures.fit_transform`": f"mrfsm.PatternFeatures(**query).fit_transform({lists}).indptr[1:]",
    }
    return {name: f"print(len({call}))" for name, call in calls.items()}


def _print_table(title: str, measure: Callable[[int], Iterable[Row]], large_size: int) -> None:
    print_header(title, f"Rows at {_SMALL_SIZE:,} items", "Seconds", f"Rows at {large_size:,}", "Seconds", "MB")
    for small, large in zip(list(measure(_SMALL_SIZE)), measure(large_size), strict=True):
        cells = [("" if count is None else f"{count:,}", f"{time.seconds:.2f}") for _, count, time in (small, large)]
        print_row(small[0], *cells[0], *cells[1], f"{large[2].megabytes:.0f}")
