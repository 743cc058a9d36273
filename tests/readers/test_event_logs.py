"""Event logs: ordering, ties, sessions, formats and invalid options."""

import gzip
import json
import random
from datetime import UTC, datetime
from math import inf
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from mrfsm.driver import encoding
from mrfsm.driver.corpus import open_corpus
from mrfsm.monitor import Monitor
from mrfsm.query import Query
from mrfsm.storage import chunks, splits
from tests.support.cli import get_stdout, run_cli, run_expecting_error, run_mine, run_mine_as_itemsets, write_file
from tests.support.random_case import RandomCase

COLUMNS = "--sequence user --item page --time at"
VISITS = [("u", "cart", 20), ("v", "home", 5), ("u", "home", 10), ("v", "cart", 50)]
EXPECTED_PATTERNS = {"home": 2, "cart": 2, "home cart": 2}


def write_csv(rows, name="log.csv", header="user,page,at"):
    return write_file(name, "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)]))


def write_json_lines(rows, name="log.jsonl"):
    return write_file(name, "".join(json.dumps(row) + "\n" for row in rows))


def write_parquet(name="log.parquet", row_group_size=None, **columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), name, row_group_size=row_group_size)
    return name


def read_sequences_by_id(path, **options):
    with open_corpus([path], Query(**options), Monitor(), include_ids=True) as corpus:
        blocks = [block_ref.read() for block_ref in corpus.context.runner.fetch_dataset(corpus.blocks)]
    return {
        name: " ".join(block.names.to_strings()[item] for item in items)
        for block in blocks
        for name, items in zip(block.ids.to_strings(), block.sequences.to_lists(), strict=True)
    }


@pytest.mark.parametrize("ties", ["together", "input"])
@pytest.mark.parametrize("seed", range(25))
def test_agrees_with_brute_force(seed, ties):
    case = RandomCase(seed, hierarchy=seed % 3 == 0, events=ties).choose_gap_and_length()
    case.choose_constraint("time_gap", 0, 1, 3, inf, inf).choose_constraint("window", 2, 5, inf, inf)
    case.choose_option("condensation", None, None, "closed", "maximal")
    assert run_mine_as_itemsets(case.arguments) == case.compute_expected()


@pytest.mark.parametrize("ties", ["together", "input"])
def test_output_is_independent_of_splits_and_format(ties):
    rng = random.Random(1)
    pages = ["home", 'say "hi",\nthen\n"go"', "\n,\n", *"abcdefg"]
    rows = [(rng.randrange(5000), rng.choice(pages), rng.randrange(3)) for _ in range(40_000)]
    quoted = [(user, '"{}"'.format(page.replace('"', '""')), at) for user, page, at in rows]
    users, pages, times = zip(*rows, strict=True)
    write_csv(quoted[:9000], "parts/1.csv")
    write_json_lines([{"user": u, "page": p, "at": t} for u, p, t in rows[9000:]], "parts/2.jsonl")
    write_file("log.csv.gz", gzip.compress(Path(write_csv(quoted)).read_bytes(), 1))
    write_parquet(row_group_size=3000, user=users, page=pages, at=times, pad=[rng.random() for _ in rows])
    options = f"{COLUMNS} --ties {ties} -s 40 -g 0"
    expected = get_stdout(f"mine log.csv.gz -j 1 {options}")
    supporting_users = {user for user, page, _ in rows if page == "home"}
    assert f"home\t{len(supporting_users)}" in expected.splitlines()
    for source in ("log.csv -j 2", "log.csv -j 7", "parts -j 3", "log.parquet -j 4"):
        assert get_stdout(f"mine {source} {options}") == expected


def test_output_is_independent_of_batch_scale(monkeypatch):
    rng = random.Random(1)
    write_csv([(rng.randrange(50), rng.choice("abc"), rng.randrange(9)) for _ in range(900)])
    write_file("patterns.txt", "a b c\n")
    commands = [
        f"{command} {COLUMNS} --ties input -g 0"
        for command in ("mine log.csv -s 9", "match patterns.txt log.csv --ids")
    ]
    monkeypatch.setattr(splits, "_MIN_SPLIT_BYTES", 1)
    monkeypatch.setattr(splits, "CHUNK_BYTES", 200)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 200)
    monkeypatch.setattr(encoding, "_GROUP_BYTES", 500)
    expected = list(map(get_stdout, commands))

    monkeypatch.setattr(encoding, "_SCALE_STEP_BYTES", 100)

    assert list(map(get_stdout, commands)) == expected


def test_equal_times_follow_the_order_of_the_files():
    write_csv([("u", "p", 1)], "1.csv")
    write_csv([(1, "q", "u")], "2.csv", "at,page,user")
    options = f"{COLUMNS} -s 1 --min-length 2"
    assert run_mine(f"1.csv 2.csv {options} --ties input") == {"p q": 1}
    assert run_mine(f"2.csv 1.csv {options} --ties input") == {"q p": 1}
    assert run_mine(f"2.csv 1.csv {options}") == {"{p q}": 1}


def test_events_keep_row_order_without_a_time_column():
    patterns = run_mine(f"{write_csv(VISITS)} --sequence user --item page -s 1 --min-length 2")
    assert patterns == {"cart home": 1, "home cart": 1}


def test_session_gap_splits_sequences():
    write_csv([("u", "a", 0.1), ("u", "b", 0.4), ("u", "c", "0.700000000000000001"), ("v", "d", 0.5)])
    options = {"item": "page", "time": "at", "session_gap": 0.3}
    by_user = read_sequences_by_id("log.csv", sequence="user", **options)
    assert by_user == {"u#1": "a b", "u#2": "c", "v#1": "d"}
    assert read_sequences_by_id("log.csv", **options) == {"#1": "a b d c"}


def test_multiple_columns_form_one_id_or_item():
    write_csv([("a/b", "c", "get", "x"), ("a", "b/c", "get", "x")], header="site,user,verb,page")
    options = "--sequence site --sequence user --item verb --item page"
    assert run_mine(f"log.csv {options} -s 1") == {"get/x": 2}


def test_incomplete_rows_are_counted_in_a_warning():
    write_csv([*VISITS, ("", "x", 1), (" ", "x", 1), ("u", "x", ""), ("", "", "")])
    result = run_cli(f"mine log.csv {COLUMNS} -s 1")
    assert "x" not in result.stdout
    assert "empty 'user': 2;" in result.stderr
    assert "empty 'at': 1;" in result.stderr
    assert "dropped" in run_expecting_error(f"mine log.csv {COLUMNS} -s 1 --strict")
    assert "empty 'user': 1;" in run_cli(f"mine {write_csv([('', 'x', 1)])} {COLUMNS} -s 1").stderr


def test_lists_are_nested_whenever_itemsets_are_possible():
    command = f"mine {write_csv(VISITS)} {COLUMNS} -s 2 --min-length 2 --output-format jsonl"
    assert json.loads(get_stdout(command))["pattern"] == [["home"], ["cart"]]
    assert json.loads(get_stdout(f"{command} --ties input"))["pattern"] == ["home", "cart"]


def test_json_values_are_text_as_written():
    rows = ['"page": 7', '"Page": "7"', '"page": 7.0', '"page": "007"', '"page": true', '"x": 1']
    write_file("log.jsonl", "".join(f'{{"user": {n}, {row}}}\n\n' for n, row in enumerate(rows)))
    patterns = run_mine("log.jsonl --sequence user --item page -s 1")
    assert patterns == {"7": 2, "7.0": 1, "007": 1, "true": 1}


@pytest.mark.parametrize(("second_row", "expected"), [({"Page": "b"}, {"b": 1}), ({"page": None}, {})])
def test_json_rows_that_lack_a_key(second_row, expected):
    write_json_lines([{"user": 1, "page": "a"}, {"user": 2} | second_row])
    assert run_mine("log.jsonl --sequence user --item page -s 1") == {"a": 1} | expected


def test_parquet_types():
    timestamps = [datetime.fromtimestamp(at, UTC) for _, _, at in VISITS]
    write_parquet(
        user=[1.0, 2.0, 1.0, 2.0, float("nan")],
        page=pyarrow.array([page for _, page, _ in VISITS] + ["x"]).dictionary_encode(),
        at=pyarrow.array([*timestamps, timestamps[0]], pyarrow.timestamp("ns", "Europe/Paris")),
    )
    assert run_mine(f"log.parquet {COLUMNS} -s 1") == EXPECTED_PATTERNS
    assert run_mine(f"log.parquet {COLUMNS} -s 1 --time-gap 10s")["home cart"] == 1
    write_csv([(3, "home", "1970-01-01T01:00+01:00")])
    assert run_mine(f"log.parquet log.csv {COLUMNS} -s 3") == {"home": 3}


def test_integral_parquet_floats_are_formatted_as_integers():
    write_parquet(page=[[4006381333931.0, 1.5, 1e300, float("inf"), None]])
    assert set(run_mine("log.parquet --item page -s 1 -l 1")) == {"4006381333931", "1.5", "1e+300", "inf"}


def test_parquet_partition_directories_are_columns():
    users, pages, times = zip(*VISITS, ("a/b c", "home", 1), (None, "cart", 1), strict=True)
    table = pyarrow.table({"user": users, "page": pages, "at": times})
    pyarrow.parquet.write_to_dataset(table, "log", partition_cols=["user"])
    assert run_mine(f"log {COLUMNS} -s 2") == EXPECTED_PATTERNS | {"home": 3}
    assert run_mine(f"log {COLUMNS} -s 1 --where 'user=\"a/b c\"'") == {"home": 1}
    assert "empty 'user': 1" in run_cli(f"mine log {COLUMNS} -s 2").stderr
    assert run_mine("log --sequence user --item user -s 1 --maximal") == {"u u": 1, "v v": 1, '"a/b c"': 1}


@pytest.mark.parametrize("pages", [[["a", "b"], ["a", "b"]], [["a", None, "b"], None, [], ["a", "b"]]])
def test_list_item_column_is_a_complete_sequence(pages):
    for path in (write_parquet(page=pages), write_json_lines({"page": row} for row in pages)):
        assert run_mine(f"{path} --item page -s 1 -g 0") == {"a": 2, "b": 2, "a b": 2}
        expected = {f"{path}:1": "a b", f"{path}:{len(pages)}": "a b"}
        assert read_sequences_by_id(path, item="page") == expected
        warning = "list members dropped for an empty 'page': 2;"
        assert (warning in run_cli(f"mine {path} --item page -s 1").stderr) == (None in pages[0])


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("in.txt", "a b\n\nc\n", {}, {"in.txt:1": "a b", "in.txt:3": "c"}),
        ("in.txt", "s1 a b\ns2\ns3 c\n", {"format": "ids"}, {"s1": "a b", "s3": "c"}),
        ("in.fa", ">x y\nAB\n>empty\n>z\nC\n", {}, {"x": "A B", "z": "C"}),
        ("in.spmf", "# note\n1 -1 2 -1 -2\n-2\n3 -2\n", {}, {"in.spmf:2": "1 2", "in.spmf:4": "3"}),
        ("in.txt", "x\na x\n", {"where": "!name=x"}, {"in.txt:2": "a"}),
        ("in.csv", "a,b,c\n1,2,x\n", {"sequence": ["a", "b"], "item": "c"}, {"1/2": "x"}),
    ],
)
def test_sequence_ids(name, content, options, expected):
    assert read_sequences_by_id(write_file(name, content), **options) == expected


def test_filtered_events_cause_no_gap_and_no_warning():
    rows = [("u", "a", 1, 5), ("u", "x", 2, 1), ("", "y", "soon", 2), ("u", "ad", 3, 5)]
    write_csv([*rows, ("u", "b", 4, 4.5)], header="user,page,at,Stars")
    options = f"{COLUMNS} --where stars>=4 --where !page=ad -s 1 -g 0 --strict"
    assert run_mine(f"log.csv {options}") == {"a": 1, "b": 1, "a b": 1}


def test_conditions_on_sequence_files():
    write_file("in.spmf", "1 -1 9 2 3 -1 9 -1 4 -1 -2\n9 -1 -2\n")
    patterns = run_mine("in.spmf --where name<5 -s 100% -g 0 --maximal")
    assert patterns == {"1 {2 3} 4": 1}
    assert "'stars'" in run_expecting_error("mine in.spmf --where stars>1 -s 1")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("log.csv", "'user', 'page', 'at'"),
        ("log.csv --item page", "--sequence"),
        ("log.csv --sequence user --item url", "no column 'url'; its columns are 'user', 'page'"),
        ("log.jsonl --sequence user --item url", "no column 'url'; its columns are 'user', 'page'"),
        ("log.parquet --sequence page --item url", "no column 'url'; its columns are 'page'"),
        ("log.csv --sequence user --item page --window 5", "--time COL"),
        (f"log.csv {COLUMNS} --time-gap 5s", "--time-unit"),
        (f"log.csv {COLUMNS} --time-format nonsense", "strptime"),
        (f"log.csv {COLUMNS} --label title", "no column 'title'"),
        (f"log.csv -f parquet {COLUMNS}", "not Parquet"),
        (f"log.csv -f jsonl {COLUMNS}", "line 1: not JSON"),
        ("log.jsonl --sequence user --item page", "line 2: 'page' must be"),
        ("log.parquet --item page --time at", "remove --time"),
        (f"log.csv -f text {COLUMNS}", "no --item column"),
        ("in.txt --sequence user", "--item"),
        ("in.txt --time-gap 5m", "--time COL"),
        ("in.txt --label title", "--attributes"),
    ],
)
def test_invalid_options_are_rejected_with_a_hint(arguments, expected_message):
    write_csv(VISITS)
    write_json_lines([{"user": 1, "page": "a"}, {"user": 1, "page": {}}])
    write_parquet(page=[["a"]], at=[1])
    write_file("in.txt", "a b\n")
    assert expected_message in run_expecting_error(f"mine {arguments} -s 1")


@pytest.mark.parametrize("content", ['[{"user": 2, "page": "b"}]', "[1, 2]", "null"])
def test_non_object_line_in_a_later_json_file_is_rejected(content):
    write_json_lines([{"user": 1, "page": "a"}])
    write_file("2.jsonl", content)
    message = run_expecting_error("mine log.jsonl 2.jsonl --sequence user --item page -s 1")
    assert "2.jsonl, line 1: not a JSON object" in message


def test_list_row_ids_accept_a_file_name_that_is_not_utf8():
    path = write_json_lines([{"page": ["a"]}], "caf\udce9.jsonl")
    assert read_sequences_by_id(path, item="page") == {"caf?.jsonl:1": "a"}


def test_infinity_in_json_is_a_number():
    write_file("in.jsonl", '{"id": 1, "page": "a", "n": Infinity}\n{"id": 2, "page": "b", "n": NaN}\n')
    assert run_mine("in.jsonl --sequence id --item page --where n>1 -s 1") == {"a": 1}


@pytest.mark.parametrize(
    "template", ['{{"id": 1, "page": "a", "n": "{}"}}', '{{"id": 1, "page": [1, 2], "n": ["1", "{}"]}}']
)
def test_non_numeric_value_in_a_condition_is_located(template):
    write_file("in.jsonl", "\n".join(map(template.format, ["1", "2", "1,5"])))
    message = run_expecting_error("mine in.jsonl --sequence id --item page --where n>1 -s 1")
    assert "in.jsonl, line 3: n>1 requires numbers" in message
