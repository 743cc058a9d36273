"""Every feature produces the output of a local run, byte for byte, on Hadoop Streaming and on Spark."""

import subprocess
import sys

import pytest

from mrfsm.cli.main import run_mrfsm
from mrfsm.driver import encoding, ranges
from mrfsm.jobs.base import BlockProtocol
from mrfsm.readers.registry import INPUT_FORMATS
from tests.cluster.helpers import ON_YARN, get_hdfs_uri
from tests.support.cli import get_stdout
from tests.support.small_ranges import use_small_ranges

# {} and {0} are replaced by the input directory, and {1} by its local copy.
QUERIES = {
    "gap": "mine {}/text -s 20 -g 1 -l 4",
    "closed": "mine {}/text -s 20 -g 1 -l 4 --closed",
    "hierarchy": "mine {0}/text -H {0}/parents.tsv -s 60 -g 1 -l 3",
    "long-n-grams": "mine {}/documents.txt -s 2 -g 0 --maximal --max-memory 8G",
    "reordered-n-grams": "mine {}/ascending.txt -s 2 -g 0 --closed",
    "chained-n-grams": "mine {}/copies.txt -s 2 -g 0",
    "many-items": "mine {}/wide.txt -s 1 -g 1 -l 3 --min-length 2",
    "unconstrained-closed": "mine {}/text -s 200 --closed",
    "pattern-counts": "stats {}/named.ids -f ids --pattern-counts -g 0 --timeout 10m",
    "top": "mine {}/text --top 8 -g 0 -l 3",
    "pattern": "mine {}/text -s 20 -p '(w0) .* (.) w1'",
    "regex": "mine {}/text -s 20 -g 0 --regex 'w0 .+ w1'",
    "re-hackle": "mine {}/text -s 20 -g 0 --regex 'w0 (w1|w2)' --algorithm re-hackle",
    "itemsets": "mine {}/baskets.spmf -s 20 --output-format jsonl",
    "event-log": "mine {}/log.parquet --sequence user --item page --time second -s 30 --window 5s",
    "small-files": "variants {}/small --sequence id --item page",
    "lists": "mine {}/lists.jsonl --item pages -s 2",
    "time-zone": "mine {}/zones.csv --sequence id --item page --time at --time-zone +02:00 -s 1",
    "syslog": "mine {}/syslog --sequence id --item kind --item page --time day --time at -s 1 "
    "--time-format '%b %d %H:%M %Z' --year 2024 --time-zone America/New_York --time-gap 20m "
    "--no-quotes --where kind=get",
    "parquet-labels": "mine {0}/days --sequence user --item page --time day -s 20 -l 2 --where 'day>0' "
    "-H {0}/quoted.tsv --quotes --attributes {0}/titles.csv --label title --output-format jsonl",
    "match": "match {0}/patterns.jsonl {0}/text -g 1 --examples 2",
    "match-expression": "match {0}/generated.csv {0}/text -p '(w0) .* (.) w1' --examples 1",
    "json-and-workbook": "variants {0}/events.json {0}/events.xlsx --config {1}/events.toml",
    "itemset-lists": "variants {}/itemsets.jsonl --item sequence",
    "xes": "variants {}/cases.xes.gz",
    "raw-log": "variants {}/paths.log -f log --extract line 'path=(?P<path>.*)' --item path --split '>' "
    "--collapse-repeats",
    "prose": "variants {}/book.txt -f prose",
    "fasta": "stats {}/proteins.fasta",
    "timed-spmf": "variants {}/timed.spmf --durations",
    "rules": "rules {}/text -s 200 -g 1 -l 3 --significant --alpha 1",
    "durations": "mine {}/log.csv --sequence user --item page --time second -s 30 -l 3 --min-time-gap 2 --durations",
    "variants": "variants {}/log.csv.gz --sequence user --item page --time second --where 'second<2' "
    "--having 'page!=w0' --durations",
    "compare": "compare {}/log.csv --sequence user --item page --time second --outcome page=w9 -s 60 -l 2 --top 20",
}
# These run with lowered thresholds, and must equal an undivided local run.
RANGE_QUERIES = {
    # The first overlap is too short for the longest pattern, so the search is repeated.
    "stream": "mine {}/log.csv --item page --time second --ties input --count occurrences -g 0 -s 20",
    "long-sequences": "mine {}/log.csv --sequence second --item page --count occurrences -g 2 -l 2 -s 20",
}
# The others run in the JVM of Hadoop's client. Queries of one group share their encoded input.
YARN_QUERY_NAMES = ["closed", "hierarchy", "event-log"]
HADOOP_QUERY_NAMES = [
    pytest.param(name, marks=ON_YARN if name in YARN_QUERY_NAMES else pytest.mark.xdist_group("hadoop"))
    for name in QUERIES
]


@pytest.fixture(scope="module")
def spark_work_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


def test_queries_use_every_input_format_and_every_command_with_a_runner(data_directory, monkeypatch):
    formats, plan_splits = set(), encoding.plan_splits

    def record_formats(sources, *arguments):
        formats.update(source.format for source in sources)
        return plan_splits(sources, *arguments)

    monkeypatch.setattr(encoding, "plan_splits", record_formats)
    for query in QUERIES.values():
        get_stdout(query.format(data_directory, data_directory))
    commands = {name for name, command in run_mrfsm.commands.items() if "runner" in [p.name for p in command.params]}
    assert (formats, {query.split()[0] for query in QUERIES.values()}) == (set(INPUT_FORMATS), commands)


@pytest.mark.parametrize("name", HADOOP_QUERY_NAMES)
def test_hadoop_output_equals_local_output(name, data_directory, hdfs_data_directory, write_mrjob_conf):
    write_mrjob_conf(yarn=name in YARN_QUERY_NAMES)
    options = f"-r hadoop --reducers 3 --work-dir {get_hdfs_uri('/work')}"
    actual = get_stdout(f"{QUERIES[name].format(hdfs_data_directory, data_directory)} {options}")
    # `match` identifies a sequence by its file and line.
    assert (
        actual.replace(hdfs_data_directory, str(data_directory))
        == get_stdout(QUERIES[name].format(data_directory, data_directory))
        != ""
    )


@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize("name", QUERIES)
def test_spark_output_equals_local_output(name, data_directory, spark_work_directory):
    query = QUERIES[name].format(data_directory, data_directory)
    assert get_stdout(f"{query} -r spark --work-dir {spark_work_directory}") == get_stdout(query) != ""


@pytest.mark.parametrize("runner", ["hadoop", "spark"])
@pytest.mark.parametrize("name", RANGE_QUERIES)
def test_ranges_give_the_local_output(name, runner, data_directory, write_mrjob_conf, monkeypatch):
    write_mrjob_conf(yarn=False)
    query = RANGE_QUERIES[name].format(data_directory)
    expected = get_stdout(query)
    if name == "stream":
        use_small_ranges(monkeypatch, 2000, sorts_stream=True)
        monkeypatch.setattr(ranges, "LENGTH_FACTOR", 3)
    else:
        use_small_ranges(monkeypatch, 200, max_partition_step_count=3000)
    assert get_stdout(f"{query} -r {runner}") == expected != ""


@pytest.mark.xdist_group("spark")
def test_job_exported_from_a_cluster_runs_alone(data_directory, spark_work_directory):
    query = QUERIES["gap"].format(data_directory)
    expected_count = len(
        get_stdout(f"{query} -r spark --work-dir {spark_work_directory} --export-jobs jobs").splitlines()
    )
    command = [sys.executable, "-m", "mrfsm.jobs.mine", "--no-conf", "--job-config", "jobs/4-mine/config"]
    lines = subprocess.check_output([*command, "jobs/4-mine/input"]).splitlines()
    assert sum(BlockProtocol().read(line)[1].patterns.unpack().size for line in lines) == expected_count > 0
