"""The output formats, labels and compression."""

import csv
import io
import json
import re
from compression import bz2, gzip, zstd
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from mrfsm.storage import atomic_file
from mrfsm.storage.compression import CODECS, open_decompressed
from tests.support.cli import get_stdout, write_file

LOG = "user,page,at,title\nu,=a,1,Tea pot\nu,-1,1,\nu,b c,2,@x\nv,=a,1,\n"
MINE_MAXIMAL = "mine log.csv --sequence user --item page --time at -s 1 --maximal"


def test_line_formats_with_labels():
    write_file("log.csv", LOG)
    assert get_stdout(f"{MINE_MAXIMAL} --output-format spmf") == '"-1" =a -1 "b c" -1 #SUP: 1\n'
    assert get_stdout(f"{MINE_MAXIMAL} --label TITLE") == '{-1 "Tea pot"} @x\t1\n'
    assert json.loads(get_stdout(f"{MINE_MAXIMAL} --label title --output-format jsonl")) == {
        "pattern": [["-1", "=a"], ["b c"]],
        "labels": [["-1", "Tea pot"], ["@x"]],
        "support": 1,
    }


def test_equal_labels_do_not_merge_items():
    write_file("in.txt", "1 2\n2 3\n")
    write_file("items.csv", "id,title\n1,Same\n2,Same\n3,\n")
    output = get_stdout("mine in.txt -s 1 -l 1 --attributes items.csv --label title")
    assert output == "Same\t2\nSame\t1\n3\t1\n"


def test_csv_escapes_formulas_reversibly():
    items = ["=1+1", "+1", "-1", "@a", "'=b", "'tis", 'a,"b']
    write_file("in.txt", "".join(f"{item}\n" for item in items))
    header, *rows = csv.reader(io.StringIO(get_stdout("mine in.txt -s 1 --output-format csv")))
    assert header == ["pattern", "length", "support"]
    fields = ["'=1+1", "'+1", "'-1", "'@a", "''=b", "'tis", 'a,"b']
    assert sorted(rows) == sorted([field, "1", "1"] for field in fields)
    assert [re.sub(r"^'(?='*[=+@-])", "", field) for field in fields] == items


def test_parquet_stores_patterns_as_lists():
    write_file("log.csv", LOG)
    get_stdout(f"{MINE_MAXIMAL} -o out.parquet")
    assert pyarrow.parquet.read_table("out.parquet").to_pylist() == [
        {"pattern": [["-1", "=a"], ["b c"]], "length": 3, "support": 1}
    ]
    get_stdout(f"{MINE_MAXIMAL} --ties input --label title -o out.parquet")
    (row,) = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert (row["pattern"], row["labels"]) == (["=a", "-1", "b c"], ["Tea pot", "-1", "@x"])
    get_stdout(f"{MINE_MAXIMAL} -s 9 -o out.parquet")
    assert pyarrow.parquet.read_table("out.parquet").shape == (0, 3)


@pytest.mark.parametrize("format", ["txt", "jsonl", "csv", "parquet", "html"])
@pytest.mark.parametrize("compression", ["gz", "bz2", "zst"])
def test_compressed_output_decompresses_to_the_same_bytes(format, compression):
    write_file("log.csv", LOG)
    get_stdout(f"{MINE_MAXIMAL} -o out.{format}")
    get_stdout(f"{MINE_MAXIMAL} -o out.{format}.{compression}")
    with pyarrow.input_stream(f"out.{format}.{compression}") as stream:
        assert stream.read() == Path(f"out.{format}").read_bytes()


@pytest.mark.parametrize(("extension", "module"), [(".gz", gzip), (".bz2", bz2), (".zst", zstd)])
@pytest.mark.parametrize("min_support", [1, 9])
def test_compressed_members_are_readable_and_independent_of_the_workers(extension, module, min_support, monkeypatch):
    query = f"mine {write_file('in.txt', 'a b c d e f g h\n')} -s {min_support}"
    monkeypatch.setitem(CODECS, extension, CODECS[extension]._replace(chunk_bytes=100))
    expected = get_stdout(query).encode()
    get_stdout(f"{query} -j 1 -o serial{extension}")
    get_stdout(f"{query} -j 3 -o parallel{extension}")

    content = Path(f"parallel{extension}").read_bytes()
    assert content == Path(f"serial{extension}").read_bytes()
    assert content.startswith(CODECS[extension].compress(expected[:100]))
    assert module.decompress(content) == expected
    with open_decompressed(io.BytesIO(content), extension) as stream:
        assert stream.read() == expected


def test_file_is_complete_after_writeback_requests(monkeypatch):
    query = f"mine {write_file('in.txt', 'a b c d e f g h i j k l m n o\n')} -s 1"
    monkeypatch.setattr(atomic_file, "_WRITEBACK_INTERVAL_BYTES", 10_000)
    get_stdout(f"{query} -o out.txt")
    assert Path("out.txt").read_text() == get_stdout(query)
