"""Faults, output directories and packed environments, with Hadoop's jobs in the JVM of its client."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from mrfsm.jobs import task
from mrfsm.jobs.base import BlockProtocol
from mrfsm.jobs.encode import EncodeJob
from mrfsm.storage.stores import get_store
from tests.cluster.helpers import (
    ENVIRONMENT_ARCHIVE,
    find_streaming_jar,
    get_local_jobconf,
    get_part_lines,
    read_files,
    run_hadoop,
    set_site_properties,
)
from tests.cluster.test_queries import QUERIES
from tests.support.cli import get_stdout, run_cli, run_cli_process, run_expecting_error, write_file


def test_overwrite_and_recovery_from_a_corrupt_work_directory(hdfs_directory, write_mrjob_conf):
    write_mrjob_conf(yarn=False)
    query = f"mine {write_file('a.txt', 'a b')} -r hadoop --work-dir {hdfs_directory}/work"
    output_uri, store = f"{hdfs_directory}/it's out", get_store(hdfs_directory)
    query += f" -o {shlex.quote(output_uri)} --summary summary.json"
    get_stdout(f"{query} -s 2")
    assert read_files(output_uri) == {"_SUCCESS": b""}
    assert "--overwrite" in run_expecting_error(f"{query} -s 1")

    (part,) = [file for file in store.list_files(f"{hdfs_directory}/work") if "-encode/part" in file.uri]
    line = store.read(part)
    store.remove(part.uri)
    store.write(part.uri, line[:30] + (b"A" if line[30:31] != b"A" else b"B") + line[31:])
    assert "is not a block" in run_expecting_error(f"{query} -s 1 --overwrite", exit_code=1)
    assert read_files(output_uri) == {"_SUCCESS": b""}

    get_stdout(f"{query} -s 1 --overwrite")
    assert get_part_lines(read_files(output_uri)) == ["a\t1", "a b\t1", "b\t1"]
    counts = json.loads(Path("summary.json").read_text())["counts"]
    assert counts["patterns"] == counts["patterns_found"] == 3 and counts["bytes_shuffled"] > 0


@pytest.mark.parametrize("runner", ["hadoop", "spark"])
def test_invalid_input_gives_the_local_error_message(runner, write_mrjob_conf):
    write_mrjob_conf(yarn=False)
    query = f"mine {write_file('a.txt', b'a b' + bytes([10, 255]))} -s 1"
    assert "a.txt, line 2" in run_expecting_error(query)
    assert run_cli(f"{query} -r {runner}") == run_cli(query)


def test_pattern_limit_gives_the_local_error_message(write_mrjob_conf):
    write_mrjob_conf(yarn=False)
    query = f"mine {write_file('a.txt', 'a b c d e f')} -s 1 -g 1 --maximal --max-patterns 10"
    assert "--max-patterns" in run_expecting_error(query, exit_code=1)
    assert run_cli(f"{query} -r hadoop") == run_cli(query)


def test_reducer_locates_an_ambiguous_date(write_mrjob_conf):
    write_mrjob_conf(yarn=False)
    write_file("a.csv", "id,page,at\n1,a,2024-01-01\n1,b,03/04/2024\n")
    query = "mine a.csv --sequence id --item page --time at -s 1"
    assert "a.csv, line 3" in run_expecting_error(query)
    assert run_cli(f"{query} -r hadoop") == run_cli(query)


@pytest.mark.parametrize("runner", ["hadoop", "spark"])
def test_different_build_on_the_nodes_is_rejected(runner, write_mrjob_conf, monkeypatch):
    write_mrjob_conf(yarn=False)
    monkeypatch.setattr(task, "get_build_id", lambda: "0.0.1")
    assert "but the driver has 0.0.1" in run_expecting_error(f"mine {write_file('a.txt', 'a')} -s 1 -r {runner}")


def test_error_of_a_failed_task_is_reported(write_mrjob_conf):
    write_mrjob_conf(yarn=False, cmdenv={"MRFSM_CACHE": "/dev/null/kernels"})
    message = run_expecting_error(f"mine {write_file('a.txt', 'a')} -s 1 -r hadoop", exit_code=1)
    assert "a task of the encode and f-list job failed" in message and "/dev/null/kernels" in message


def test_missing_python_on_the_nodes_is_reported(write_mrjob_conf):
    write_mrjob_conf(yarn=False)
    message = run_expecting_error(f"mine {write_file('a.txt', 'a')} -s 1 -r hadoop --python-bin /no/python", 1)
    assert "the encode and f-list job failed" in message and "/no/python on the nodes" in message


@pytest.mark.parametrize(("runner", "is_final"), [("hadoop", False), ("hadoop", True), ("spark", False)])
def test_line_length_limit_of_the_cluster_loses_no_block(runner, is_final, write_mrjob_conf, monkeypatch):
    write_mrjob_conf(yarn=False)
    set_site_properties(monkeypatch, {"mapreduce.input.linerecordreader.line.maxlength": 5000}, is_final)
    write_file("in/a.txt", "".join(f"a b {hash(str(index))}\n" for index in range(8000))), write_file("in/b.txt", "a b")
    query = f"mine in -s 3 -r {runner}"
    if is_final:
        assert "that were written" in run_expecting_error(query, exit_code=1)
    else:
        assert "a b\t8001" in get_stdout(query).splitlines()


def test_viewfs_holds_the_input_the_scratch_and_the_output(hdfs_directory, write_mrjob_conf, monkeypatch, tmp_path):
    write_mrjob_conf(jobconf=get_local_jobconf(tmp_path))
    get_store(hdfs_directory).write(f"{hdfs_directory}/data/a.txt", b"a b")
    links = {"link./mount": f"{hdfs_directory}/data", "linkFallback": hdfs_directory}
    properties = {f"fs.viewfs.mounttable.table.{name}": uri for name, uri in links.items()}
    set_site_properties(monkeypatch, properties | {"fs.defaultFS": "viewfs://table"})
    result = run_cli_process("mine viewfs://table/mount/a.txt -s 1 -r hadoop -o viewfs://table/mount/out")
    assert result == (0, "", "")
    assert get_part_lines(read_files(f"{hdfs_directory}/data/out")) == ["a\t1", "a b\t1", "b\t1"]


def test_hadoop_assigns_keys_to_reducers_round_robin(hdfs_directory, tmp_path):
    lines = b"".join(BlockProtocol.encode_key(key) + b"\t-\n" for key in range(1000))
    get_store(hdfs_directory).write(f"{hdfs_directory}/in", lines)
    settings = [f"-D{name}={value}" for name, value in get_local_jobconf(tmp_path).items()]
    job = f"-numReduceTasks 16 -mapper cat -reducer cat -input {hdfs_directory}/in"
    run_hadoop("jar", find_streaming_jar(), *settings, *job.split(), "-output", f"{hdfs_directory}/out")
    parts = [text.splitlines() for text in read_files(f"{hdfs_directory}/out").values() if text]
    remainders = [{BlockProtocol.decode_key(line[:4]) % 16 for line in part} for part in parts]
    assert sorted(map(list, remainders)) == [[remainder] for remainder in range(16)]


def test_packed_environment_compiles_no_kernel(data_directory):
    subprocess.run(["tar", "-xzf", ENVIRONMENT_ARCHIVE, "--one-top-level=env"], check=True)
    kernels = set(Path("env").rglob("*.kernel"))
    for query in (template.format(data_directory, data_directory) for template in QUERIES.values()):
        command = ["env/bin/python", "-m", "mrfsm", *shlex.split(query)]
        assert subprocess.check_output(command, env={}).decode() == get_stdout(query)
    assert set(Path("env").rglob("*.kernel")) == kernels != set()


def test_tasks_in_a_packed_environment_find_the_ca_file():
    subprocess.run(["tar", "-xzf", ENVIRONMENT_ARCHIVE, "--one-top-level=env"], check=True)
    script = write_file("task.py", task.create_task_script([EncodeJob], [], str(Path("failures").resolve())))
    probe = f"import runpy, ssl; runpy.run_path({script!r}); print(ssl.get_default_verify_paths()[0])"
    ca_file = subprocess.check_output(["env/bin/python", "-c", probe], env={}, text=True).strip()
    assert Path(ca_file) == Path("env/ssl/cacert.pem").resolve()


def test_local_job_runner_ignores_files_in_the_working_directory(write_mrjob_conf):
    write_mrjob_conf(yarn=False)
    write_file("task.py", "raise SystemExit(1)"), write_file("config", "unrelated"), write_file("in.txt", "a b\n")
    assert get_stdout("mine in.txt -s 1 -l 1 -r hadoop") == "a\t1\nb\t1\n"
