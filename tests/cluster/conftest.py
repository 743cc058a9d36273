"""Tests on real HDFS, YARN, Hadoop Streaming and Spark. `make test-cluster` starts those services."""

import bz2
import gzip
import json
import os
import random
import secrets
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.csv
import pyarrow.parquet
import pytest

from mrfsm.storage.stores import get_store
from tests.cluster.helpers import get_hdfs_uri, get_local_jobconf
from tests.readers.test_workbook import format_sheet, write_workbook
from tests.readers.test_xes import LOG as XES_LOG
from tests.support.cli import get_stdout, write_file


@pytest.fixture(scope="session")
def data_directory(tmp_path_factory):
    """A local directory of input files. The text is long enough for several mappers."""
    assert "HADOOP_CONF_DIR" in os.environ, "run these with make test-cluster"
    directory, rng = tmp_path_factory.mktemp("data"), random.Random(7)
    words, weights = [f"w{n}" for n in range(200)], [1 / n for n in range(1, 201)]

    def sample_words(max_count):
        return rng.choices(words, weights, k=rng.randint(1, max_count))

    def generate_lines(line_count):
        return "".join(" ".join(sample_words(12)) + "\r\n" for _ in range(line_count))

    write_file(directory / "text/it's $(one), [two] #3.txt", generate_lines(12_000))
    write_file(directory / "text/more.txt.gz", gzip.compress(generate_lines(1000).encode()))
    write_file(directory / "parents.tsv", "".join(f"w{n}\tP{n % 5}\n" for n in range(0, 200, 2)))
    rows = (f"u{rng.randrange(2000)},{sample_words(1)[0]},{rng.randrange(40)}\n" for _ in range(25_000))
    write_file(directory / "log.csv", "user,page,second\n" + "".join(rows))
    baskets = (
        "".join(" ".join(sorted({word[1:] for word in sample_words(3)})) + " -1 " for _ in range(4)) for _ in range(500)
    )
    write_file(directory / "baskets.spmf", "".join(f"{basket}-2\n" for basket in baskets))
    events = [(user, rng.choice("abc"), day) for user in range(100) for day in range(3)]
    table = pyarrow.table(list(zip(*events, strict=True)), ["user", "page", "day"])
    pyarrow.parquet.write_to_dataset(table, directory / "days", partition_cols=["day"])
    write_file(directory / "lists.jsonl", "".join(json.dumps({"pages": sample_words(4)}) + "\n" for _ in range(50)))
    write_file(directory / "zones.csv", "id,page,at\n1,a,2024-05-13 10:00\n1,b,2024-05-13 09:00Z\n")
    # Every parsing rule that an option or a file name selects.
    syslog = 'id\tday\tat\tkind\tpage\n1\tNov  3\t01:50 EDT\tget\t"caf\u00e9/\n'
    syslog += 'ID\tDay\tAt\tKind\tPage\n1\tNov  3\t01:10 EST\tget\t"cafe\u0301/\n'
    write_file(directory / "syslog/_host=a/1.tsv.bz2", bz2.compress(syslog.encode()))
    write_file(directory / "syslog/2.tsv._COPYING_", syslog)
    write_file(directory / "quoted.tsv", '"a"\t"A"\n"b"\t"A"\n')
    write_file(directory / "titles.csv", "page,title\na,Home\nb,Basket\n")
    write_file(directory / "events.json", json.dumps([{"id": 1, "event": [{"type": "a"}, {"type": "b"}]}]))
    write_workbook(directory / "events.xlsx", log=format_sheet([["id", "event.type"], [2, "a"], [2, "c"]]))
    write_file(directory / "events.toml", 'sequence = "id"\nitem = "event.type"\nsheet = "log"\n')
    write_file(directory / "itemsets.jsonl", '{"sequence": [[1, 2], [3]]}\n')
    write_file(directory / "cases.xes.gz", gzip.compress(XES_LOG.encode()))
    write_file(directory / "paths.log", "user=u path=a>a>b\nuser=v path=a>b\n")
    write_file(directory / "book.txt", "It's a\nbook.\n\nIt's A book.\n")
    write_file(directory / "documents.txt", (" ".join(rng.choices(words, k=5000)) + "\n") * 2)
    write_file(directory / "ascending.txt", (" ".join(f"i{index:05}" for index in range(20_000)) + "\n") * 2)
    write_file(directory / "copies.txt", (" ".join(rng.choices(words, k=300)) + "\n") * 2)
    # A bucket's ranks exceed 16 bits, which selects the other shuffle format.
    write_file(directory / "wide.txt", "".join(f"a i{index}\n" for index in range(70_000)))
    for index in range(30):
        write_file(directory / f"small/{index}.csv", f"id,page\n{index % 7},p{index % 3}\n")
    write_file(directory / "log.csv.gz", gzip.compress((directory / "log.csv").read_bytes()))
    log = pyarrow.csv.read_csv(directory / "log.csv")
    log = log.set_column(2, "second", log["second"].cast(pyarrow.timestamp("s")))
    pyarrow.parquet.write_table(log, directory / "log.parquet", compression="none", use_dictionary=False)
    write_file(directory / "proteins.fasta", ">one\nMKV\nLA\n>two\nMKA\n" * 15_000)  # several splits
    write_file(directory / "named.ids", "s1 a b\ns2 a c\n")
    write_file(directory / "timed.spmf", "<0> 1 -1 <9> 2 -1 -2\n")
    get_stdout(f"mine {directory}/text -s 20 -p '(w0) .* (.) w1' -o {directory}/generated.csv")
    get_stdout(f"mine {directory}/text -s 200 -g 1 -l 3 -o {directory}/patterns.jsonl")
    return directory


@pytest.fixture(scope="session")
def hdfs_data_directory(data_directory, worker_id):
    """A copy of `data_directory` on HDFS."""
    for path in data_directory.rglob("*.*"):
        uri = f"hdfs:///data/{worker_id}/{path.relative_to(data_directory)}"
        get_store(uri).write(uri, path.read_bytes())
    return f"hdfs:///data/{worker_id}"


@pytest.fixture
def hdfs_directory():
    return get_hdfs_uri(f"/tests/{secrets.token_hex(4)}")


@pytest.fixture(autouse=True)
def write_mrjob_conf(tmp_path, monkeypatch, worker_id):
    """A function that writes mrjob.conf. After the test, no temporary file may remain."""
    scratch_uri = get_hdfs_uri(f"/scratch/{worker_id}")

    def configure(yarn=True, **settings):
        # The tasks load the kernels that this process has compiled.
        cache_variables = {name: os.environ[name] for name in os.environ.keys() & {"MRFSM_CACHE"}}
        hadoop_settings = {} if yarn else {"jobconf": get_local_jobconf(tmp_path), "hadoop_tmp_dir": scratch_uri}
        spark_settings = {"spark.ui.enabled": "false", "spark.driver.memory": "512m"}
        for process in ("driver", "executor"):
            spark_settings[f"spark.{process}.extraJavaOptions"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        runners = {
            "hadoop": {"cmdenv": cache_variables} | hadoop_settings | settings,
            "emr": {"cmdenv": cache_variables, "check_cluster_every": 0.2} | settings,
            "spark": {"cmdenv": cache_variables, "spark_master": "local[2]", "jobconf": spark_settings} | settings,
        }
        monkeypatch.setenv("MRJOB_CONF", write_file(tmp_path / "conf", json.dumps({"runners": runners})))

    configure()
    (temporary_directory := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    yield configure
    assert list(Path(temporary_directory).iterdir()) == []
    assert get_store(scratch_uri).list_files(scratch_uri) == []
