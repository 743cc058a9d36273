"""Each fast path of the event-log readers agrees with a general path or a naive reference."""

import csv
import gzip
import random
import re
from fractions import Fraction

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

from mrfsm.arrays.dictionary_column import DictionaryColumn
from mrfsm.arrays.ragged import Ragged
from mrfsm.arrays.string_column import StringColumn
from mrfsm.errors import InputError
from mrfsm.model.job_config import EventLogSchema
from mrfsm.model.sequences import FRACTION_SCALE, Times
from mrfsm.query import InputOptions
from mrfsm.query.input import Quoting
from mrfsm.readers.logs import event_order, time_parser
from mrfsm.readers.logs.events import locate_time, read_events
from mrfsm.readers.logs.iso_times import parse_iso_times
from mrfsm.readers.tables import parquet
from mrfsm.readers.tables.csv_fields import split_fields
from mrfsm.readers.tables.header import Dialect
from mrfsm.readers.text import split_words
from mrfsm.storage import chunks, text_summary
from mrfsm.storage.sources import Source
from mrfsm.storage.splits import FileRange
from tests.support.cli import run_cli, run_mine, write_file


def create_chunk(text):
    return chunks.Chunk(text.encode(), None, 0)


@pytest.mark.parametrize("field_count", [1, 2, 5])
@pytest.mark.parametrize(
    ("quoting", "values"),
    [
        (Quoting.CHECKED, ["a", "", "b" * 70]),
        (Quoting.CHECKED, [""]),
        (Quoting.CHECKED, ["a b", " a", "b\t", "", "é", "\xa0c\xa0"]),
        (Quoting.CHECKED, ["a", '""', '"a;b"', '" a\n\n;" ', '5" disk', 'a""', f'"{";" * 130}"']),
        (Quoting.CHECKED, ["", '"a""b"', '""""', '"é"";""\n"""  ', 'a"', '"b"']),
        (Quoting.NONE, ['"a', '"b"', '"', ""]),
    ],
)
def test_split_fields_matches_csv_module(field_count, quoting, values):
    rng = random.Random(field_count)
    lines = [";".join(rng.choices(values, k=field_count)) * (rng.random() < 0.8) + "\n" for _ in range(200)]
    indexes = sorted({0, field_count - 1})

    columns = split_fields(create_chunk("".join(lines)), Dialect(";", quoting), field_count, indexes)

    rows = list(csv.reader(lines, delimiter=";", quoting=csv.QUOTE_NONE if quoting == Quoting.NONE else csv.QUOTE_ALL))
    expected = [[row[index].strip() for row in rows if row] for index in indexes]
    assert [column.to_ragged().to_strings() for column in columns] == expected


@pytest.mark.parametrize("text", ["a,b\nc\n", "a,b\nc,d,e\n", "a,b\n \n", "a\nb,c,d\n", '"a,b"\n', "," * 500 + "\n"])
def test_split_fields_rejects_wrong_field_count(text):
    assert split_fields(create_chunk(text), Dialect(",", Quoting.CHECKED), 2, [0]) is None


@pytest.mark.parametrize("length", [1, 63, 64, 65, 128, 2000])
@pytest.mark.parametrize("alphabet", ["a \n", "aaaaaaaé\x08\x0e! \t\x0b\x0c\n", "a", "\n"])
def test_split_words_matches_bytes_split(length, alphabet):
    chunk = create_chunk("".join(random.Random(length).choices(alphabet, k=length - 1)) + "\n")

    words, starts = split_words([chunk])

    lines = [line.split() for line in chunk.text.split(b"\n")[:-1]]
    assert words.to_ragged().to_strings() == [word.decode() for line in lines for word in line]
    assert np.diff(starts).tolist() == list(map(len, lines))


@pytest.mark.parametrize("offset", [0, 63, 64, 127, 128, 130])
@pytest.mark.parametrize("byte", b'a\n\r\0"\x7f\x80\xff')
def test_summarize_text_finds_a_byte_at_any_offset(offset, byte, monkeypatch):
    monkeypatch.setattr(text_summary, "_MIN_KERNEL_BYTES", 0)
    text = bytearray(b"ab\n" * 44)
    text[offset] = byte

    summary = text_summary.summarize_text(bytes(text))

    assert summary == (text.count(b"\n"), byte > 127, byte == ord("\r"), byte == 0, byte == ord('"'))


@pytest.mark.parametrize("id_count", [1, 2, 3, 40])
@pytest.mark.parametrize(("integer_unit", "fraction_unit"), [(1, 0), (1, 1), (1, FRACTION_SCALE // 3), (2**60 - 1, 1)])
def test_sort_events_is_stable(id_count, integer_unit, fraction_unit, monkeypatch):
    monkeypatch.setattr(event_order, "_MAX_SHELLSORT_LENGTH", 400)
    rng = np.random.default_rng(id_count)
    codes, integers, fractions = rng.integers(0, [[id_count], [9], [3]], (3, 600))
    integers, fractions = (integers - 4) * integer_unit, fractions * fraction_unit
    ids = DictionaryColumn(Ragged.create_empty_strings(id_count), codes.astype(np.int32))

    sequences, times = event_order.sort_events(ids, integers, fractions if fraction_unit else None)

    expected = np.lexsort([fractions, integers, codes])
    assert sequences.values.tolist() == expected.tolist()
    assert np.array_equal(times, [integers[expected], fractions[expected]])


def test_exceeds_time_gap_borrows_from_integer_part():
    times = Times(np.array([0, 2, 3, 5]), np.array([3, 1, 3, 2]) * (FRACTION_SCALE // 4))
    assert event_order.exceeds_time_gap(times, Fraction(3, 2)).tolist() == [False, False, False, True]


@pytest.mark.parametrize("time", ["2024-02-29 23:59:59", "1900-12-31T00:00:00.25Z", "0001-04-30t10:20:30-04:30"])
def test_iso_times_equal_general_parser_after_any_byte_change(time):
    texts = [time[:index] + byte + time[index + 1 :] for index in range(len(time)) for byte in ["", *"01239/:-. Té"]]
    accepted_count = 0
    for text in texts:
        column = StringColumn.from_strings([time, text])
        if times := parse_iso_times(column):
            parsed = time_parser.parse_times(column)
            assert (parsed["layout"].tolist(), len(set(parsed["has_offset"]))) == ([time_parser.DATE] * 2, 1)
            assert np.array_equal(times, time_parser.unpack_times(parsed)[0])
            accepted_count += 1
    assert accepted_count > 40


def read_parquet_times(path, label_column):
    options = InputOptions(sequence=["id"], item=["item"], time=["time"])
    schema, source = EventLogSchema(label_column), Source(path.name, str(path), path.stat().st_size, "", "parquet")
    try:
        (events,) = read_events([FileRange(source)], options, schema)
    except InputError as error:
        return str(error)
    integer_parts, fractional_parts, *rest = events.times
    example = events.times.date_stats.with_offset or events.times.date_stats.without_offset
    location = example and locate_time(example, options, schema)
    return integer_parts.tolist(), fractional_parts.tolist(), rest, events.stats, location


@pytest.mark.parametrize("label_column", [None, "time"])
@pytest.mark.parametrize("last_value", [-1_234_567, None, 2**62])
@pytest.mark.parametrize(
    "time_type",
    [pyarrow.timestamp("ms"), pyarrow.timestamp("us", "UTC"), pyarrow.timestamp("ns", "Asia/Tokyo"), "int64"],
    ids=str,
)
def test_typed_parquet_times_equal_their_text(time_type, last_value, label_column, tmp_path, monkeypatch):
    path, times = tmp_path / "log.parquet", pyarrow.array([7, 1_714_521_600_123, 0, last_value], time_type)
    pyarrow.parquet.write_table(pyarrow.table({"id": ["", "1", "1", "2"], "item": list("abcd"), "time": times}), path)
    expected = read_parquet_times(path, label_column)

    monkeypatch.setattr(parquet, "SMALL_FILE_BYTES", 0)

    assert read_parquet_times(path, label_column) == expected


def test_parquet_dictionaries_are_stripped_and_can_have_nulls(monkeypatch):
    monkeypatch.setattr(parquet, "SMALL_FILE_BYTES", 0)
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 50)
    table = pyarrow.table({"id": ["u", " u", "v ", "v"] * 50, "item": ["a", " b", "a ", "b"] * 49 + [None] * 4})
    pyarrow.parquet.write_table(table, "log.parquet")
    assert parquet._list_dictionary_columns(pyarrow.parquet.ParquetFile("log.parquet")) == ["id", "item"]

    patterns = run_mine("log.parquet --sequence id --item item -s 2 -g 0 -l 2")

    assert patterns == {"a": 2, "b": 2, "a b": 2, "b a": 2}


@pytest.mark.parametrize("options", ["", "--item number", "--sequence number", "--label number", "--where number>0"])
@pytest.mark.parametrize("integer_type", ["int8", "int64"])
def test_encoded_parquet_columns_equal_their_text(options, integer_type, monkeypatch):
    rng = random.Random(1)
    columns = {
        "id": pyarrow.array(rng.choices([None, *range(-20, 20)], k=400), integer_type),
        "item": rng.choices(["é", "e\u0301", " a", "a", "", None, "b"], k=400),
        "number": rng.choices(range(3), k=400),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "log.parquet")
    arguments = f"mine log.parquet --sequence id --item item -s 3 -g 0 -l 2 {options}"
    expected = run_cli(arguments)

    monkeypatch.setattr(parquet, "SMALL_FILE_BYTES", 0)
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 50)
    result = run_cli(arguments)

    assert result.stdout == expected.stdout != ""
    assert re.findall("empty .*", result.stderr) == re.findall("empty .*", expected.stderr) != []


@pytest.mark.parametrize(
    ("name", "options", "header", "row", "invalid_row"),
    [
        ("in.csv.gz", "--sequence id --item item --time at", "id,item,at\n", "{0},{1},{2}\n", "1,a,never\n"),
        ("in.spmf.gz", "", "", "{0} -1 {1} -1 -2\n", "1 -1\n"),
    ],
)
@pytest.mark.parametrize("is_valid", [True, False])
def test_threads_of_one_task_do_not_change_the_result(name, options, header, row, invalid_row, is_valid, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 256)
    monkeypatch.setattr(chunks, "MERGED_BYTES", 1)
    rows = [row.format(index % 7, index % 5, index % 11) for index in range(200)]
    if not is_valid:
        rows[90] = rows[150] = invalid_row
    write_file(name, gzip.compress((header + "".join(rows)).encode()))

    serial, parallel = (run_cli(f"mine {name} {options} -s 3 -l 2 --workers {count}") for count in (1, 2))

    assert (parallel.exit_code, parallel.stdout) == (serial.exit_code, serial.stdout)
    assert parallel.stdout if is_valid else f"line {91 + bool(header)}:" in parallel.stderr
