"""`mrfsm match -p`: supports, sequences and examples of saved patterns under a pattern expression."""

import json
from itertools import combinations, product

import pytest

from mrfsm.mining.desq import occurrences
from mrfsm.mining.matching import matcher
from mrfsm.mining.search import driver, workspace
from tests.analysis.test_match import remove_support_option
from tests.mining.test_expression_mining import INPUT_TYPES, add_attributes, create_generator, sample_expressions
from tests.support import reference_expressions
from tests.support.cli import get_json_rows, get_stdout, parse_pattern, run_expecting_error, write_file
from tests.support.random_case import INNER_ITEMS, LEAF_ITEMS, RandomCase


def generate_outputs(case, dialect, attributes):
    """Return the arguments of a random expression, and {pattern: the indexes of the sequences that generate it}."""
    text, evaluate = create_generator(case, dialect, attributes).generate_expression(case.rng.choice([2, 2, 3]))
    anchors = {"from_start": case.rng.random() < 0.25, "to_end": case.rng.random() < 0.25}
    indexes_by_pattern = {}
    for index, sequence in enumerate(case.database):
        for pattern in reference_expressions.mine_patterns([sequence], evaluate, 1, **anchors):
            indexes_by_pattern.setdefault(pattern, []).append(index)
    return ["-p", "^" * anchors["from_start"] + text + "$" * anchors["to_end"]], indexes_by_pattern


def save_random_patterns(rng, generated_patterns):
    """Save some of `generated_patterns`, arbitrary patterns, a duplicate and an itemset. Return them all."""
    rows = sorted([sorted(step) for step in pattern] for pattern in generated_patterns)
    rows = rng.sample(rows, min(len(rows), rng.choice([3, 40])))
    alphabet = rng.sample(LEAF_ITEMS + INNER_ITEMS, rng.choice([2, 10]))
    rows += [[[item] for item in rng.choices(alphabet, k=rng.randint(1, 3))] for _ in range(15)]
    rows += [rows[0], [["a", "b"]]]
    write_file("saved.jsonl", "".join(json.dumps({"pattern": row}) + "\n" for row in rows))
    return list(map(parse_pattern, rows))


def assert_matches_reference(dialect, hierarchy, events, seed):
    case = RandomCase(seed, hierarchy, events)
    attributes = add_attributes(case) if dialect == "advanced" else None
    ids = [str(index) if events else f"in.txt:{index + 1}" for index in range(len(case.database))]
    for arguments, indexes_by_pattern in sample_expressions(lambda: generate_outputs(case, dialect, attributes)):
        patterns = save_random_patterns(case.rng, indexes_by_pattern)
        command = ["match", "saved.jsonl", *remove_support_option(case.arguments), *arguments]
        expected = [(pattern, indexes_by_pattern.get(pattern, [])) for pattern in patterns]

        assert [(parse_pattern(row["pattern"]), row["support"]) for row in get_json_rows(command)] == [
            (pattern, len(indexes)) for pattern, indexes in expected
        ], command
        for option, max_count in (["--ids"], None), (["--examples", 2], 2):
            rows = get_json_rows([*command, *option])
            assert [(parse_pattern(row["pattern"]), row["sequence"]) for row in rows] == [
                (pattern, ids[index]) for pattern, indexes in expected for index in indexes[:max_count]
            ], command
        assert [row["example"].count("[") for row in rows] == [len(row["pattern"]) for row in rows]
        assert [list(row.values()) for row in get_json_rows([*command, "--features"])] == [
            [name, *(int(index in indexes) for _, indexes in expected)] for index, name in enumerate(ids)
        ]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("hierarchy", "events"), INPUT_TYPES)
@pytest.mark.parametrize("dialect", ["basic", "advanced"])
def test_random_expression_matches_reference(dialect, hierarchy, events, seed):
    assert_matches_reference(dialect, hierarchy, events, seed)


@pytest.mark.parametrize("seed", range(6, 12))
def test_search_resumes_after_full_buffers(seed, monkeypatch):
    monkeypatch.setattr(workspace, "INITIAL_CAPACITY", 1)
    monkeypatch.setattr(driver, "WORK_BUDGET", 50)
    monkeypatch.setattr(matcher, "_BATCH_MATCH_COUNT", 1)
    monkeypatch.setattr(occurrences, "INITIAL_OUTPUT_CAPACITY", 1)
    assert_matches_reference("basic", True, "together", seed)


@pytest.mark.parametrize("seed", range(20))
def test_example_has_lexicographically_smallest_positions(seed):
    # Each position has its own leaf item, so a mined output of leaf items identifies the positions of a run.
    case = RandomCase(seed)
    classes = case.rng.choices("ab", k=7)
    parents = {f"p{position}": [name] for position, name in enumerate(classes)}
    write_file("in.txt", " ".join(parents))
    write_file("h.tsv", "".join(f"{item}\t{name}\n" for item, (name,) in parents.items()))
    factors = case.rng.choices(["(a^)", "(b^)", "(.^)", "[(a^)|b]", "[a (.^)|(.^) b]", "a", "."], k=3)
    repeats = case.rng.choices(["", "?", "*", "+"], k=3)
    text = "(.^) " + " .? ".join(map("".join, zip(factors, repeats, strict=True))) + case.rng.choice(["", "$"])
    outputs = get_json_rows(["mine", "in.txt", "-H", "h.tsv", "-s", 1, "-p", text])
    leaf_outputs = {tuple(row["pattern"]) for row in outputs}
    patterns = [" ".join(items) for length in range(1, 5) for items in product("ab", repeat=length)]
    expected = {}
    for length in range(1, 5):
        for items in filter(leaf_outputs.__contains__, combinations(parents, length)):
            expected.setdefault(" ".join(parents[item][0] for item in items), [f"[{item}]" for item in items])
    write_file("saved.txt", "\n".join(patterns))

    rows = get_json_rows(["match", "saved.txt", "in.txt", "-H", "h.tsv", "-p", text, "--examples", 1])

    assert {
        " ".join(row["pattern"]): [token for token in row["example"].split() if token.startswith("[")] for row in rows
    } == expected


@pytest.mark.parametrize(
    ("expression", "pattern", "example"),
    [
        ("the (.) of", "end", "... of the [end] of the ..."),
        ("(end) .* (of)", "end of", "[end] [of] the end ..."),
        ("(end) .+ (of)", "end of", "[end] of the end [of] the end"),
        ("(end)$", "end", "... of the [end]"),
    ],
)
def test_example_marks_the_output_steps(expression, pattern, example):
    write_file("in.txt", "end of the end of the end\n")
    command = ["match", write_file("saved.txt", pattern), "in.txt", "-p", expression, "--examples", 1]
    assert get_stdout(command) == f"{pattern}\t1\tin.txt:1\t{example}\n"


@pytest.mark.requires_jit
def test_cost_is_independent_of_other_outputs():
    # The sequence has 2**200 - 1 outputs.
    items = [f"item{index}" for index in range(200)]
    write_file("in.txt", " ".join(items))
    write_file("saved.txt", f"{' '.join(items[::2])}\nitem1 item0\n")
    for option, expected in ([], [1, 0]), (["--examples", 1], [1]):
        rows = get_json_rows(["match", "saved.txt", "in.txt", "-p", "[.* (.)]+", *option])
        assert [row["support"] for row in rows] == expected


@pytest.mark.parametrize("saved", ["unknown\n", ""])
@pytest.mark.parametrize("option", ["--ids", "--examples 1"])
def test_no_known_item_yields_no_rows(saved, option):
    write_file("in.txt", "a b\n")
    assert get_stdout(f"match {write_file('saved.txt', saved)} in.txt -p '(.)' -g inf {option}") == ""


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("-p (a) -g 1", "--gap cannot be used with --pattern: an expression states its own gaps"),
        ("-p (a) --window 2", "--window cannot be used with --pattern: it has no access to times"),
        ("-p (a) --time-gap 2", "--time-gap cannot be used with --pattern: it has no access to times"),
        ("-p (a) --min-time-gap 2", "--min-time-gap cannot be used with --pattern: it has no access to times"),
        ("-p (a) --count occurrences", "--count cannot be used with --pattern: only"),
        ("-p (a) --durations", "--durations cannot be used with --pattern: a generated pattern"),
        ("-p (a", "(a"),
        ("-p [price<5] --advanced", "pass --attributes"),
        ("-g 0 --advanced", "pass --pattern too"),
    ],
)
def test_invalid_options_are_rejected(options, expected_message):
    write_file("in.txt", "a b\n")
    assert expected_message in run_expecting_error(f"match {write_file('saved.txt', 'a')} in.txt {options}")
