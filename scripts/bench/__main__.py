"""Benchmarks on seeded data, as Markdown tables. Run them on an otherwise idle machine.

make bench
make bench BENCH='peers --on my.txt 20 1 5'
make bench BENCH='features algorithms scaling'
"""

import argparse
from pathlib import Path

import algorithms
import analysis
import event_logs
import features
import interfaces
import peers
import resources
import serial_share
from measure import DATA_DIRECTORY

SUITES = {
    "features": features.run_features,
    "scaling": features.run_scaling,
    "algorithms": algorithms.run_algorithms,
    "analysis": analysis.run_analysis,
    "stream": analysis.run_stream,
    "resources": resources.run_resources,
    "logs": lambda run_count: event_logs.run_event_logs(run_count, options.peer_python),
    "serial": serial_share.run_serial_share,
    "commands": interfaces.run_commands,
    "python": interfaces.run_python,
    "outputs": interfaces.run_output_formats,
    "inputs": lambda run_count: interfaces.run_input_formats(run_count, options.peer_python),
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("suites", nargs="+", choices=["peers", *SUITES])
parser.add_argument(
    "--runs", type=int, default=3, help="report the median of this many runs; 0 reports the warm-up run"
)
parser.add_argument("--peer-python", type=Path, default=Path("build/peers/bin/python"))
parser.add_argument(
    "--on",
    nargs=4,
    action="append",
    metavar=("FILE", "SUPPORT", "GAP", "LENGTH"),
    help="compare with the peers on this text file; GAP and LENGTH may be inf",
)
parser.add_argument("--count", choices=["sequences", "occurrences"], default="sequences", help="for --on")
options = parser.parse_args()
DATA_DIRECTORY.mkdir(parents=True, exist_ok=True)
for suite in options.suites:
    if suite in SUITES:
        SUITES[suite](options.runs)
        continue
    custom_workloads = [
        peers.Workload(str(Path(path).resolve()), int(support), gap, length, options.count)
        for path, support, gap, length in options.on or []
    ]
    peers.run_peers(custom_workloads or peers.create_default_workloads(), options.peer_python, max(options.runs, 1))
