"""Random expressions through the CLI, compared with the brute-force reference."""

from functools import partial
from math import inf

import pytest

from mrfsm.mining.hackle import candidates
from tests.support import reference, reference_expressions
from tests.support.cli import run_cli, run_expecting_error, run_mine, run_mine_as_itemsets, write_file
from tests.support.random_case import INNER_ITEMS, LEAF_ITEMS, RandomCase

MAX_ATTEMPT_COUNT = 200
ALGORITHMS = ["auto", "desq-dfs", "desq-count"]
INPUT_TYPES = [(False, None), (True, None), (False, "together"), (True, "together")]


def create_generator(case, dialect, attributes=None):
    names = LEAF_ITEMS[:3] + INNER_ITEMS * bool(case.parents)
    return reference_expressions.ExpressionGenerator(case.rng, dialect, names, case.parents, attributes)


def add_attributes(case):
    rng, items = case.rng, LEAF_ITEMS + INNER_ITEMS
    categories = {item: rng.choice("xy") for item in rng.sample(items, 8)}
    prices = {item: rng.randint(1, 15) for item in rng.sample(items, 8)}
    rows = "".join(f"{i},{categories.get(i, '')},{prices.get(i, '')}\n" for i in categories | prices)
    case.arguments += ["--advanced", "--attributes", write_file("items.csv", "item,kind,price\n" + rows)]
    return {"kind": categories, "price": prices}


def sample_expressions(generate):
    """Return (arguments, expected patterns) of the first random expression with a nonempty result.

    If an earlier one has an empty result, the first of those is returned too.
    """
    empty_samples = []
    for _ in range(MAX_ATTEMPT_COUNT):
        arguments, expected = sample = generate()
        if expected:
            return [*empty_samples[:1], sample]
        empty_samples.append(sample)
    pytest.fail(f"all {MAX_ATTEMPT_COUNT} expressions have an empty result; the last is {arguments}")


def generate_regex(case, frequent_patterns):
    text, evaluate = create_generator(case, "regex").generate_expression(case.rng.choice([2, 2, 3]))
    return ["--regex", text], reference_expressions.filter_by_regex(frequent_patterns, evaluate)


def generate_pattern(case, dialect, attributes):
    text, evaluate = create_generator(case, dialect, attributes).generate_expression(case.rng.choice([2, 2, 3]))
    from_start, to_end = case.rng.random() < 0.25, case.rng.random() < 0.25
    constraints = case.options["support"], case.constraints["length"], from_start, to_end
    expected = reference_expressions.mine_patterns(case.database, evaluate, *constraints)
    return ["-p", "^" * from_start + text + "$" * to_end], expected


def assert_matches_reference(case, generate, algorithms):
    for expression_arguments, expected in sample_expressions(generate):
        for algorithm in algorithms:
            arguments = [*case.arguments, *expression_arguments, "--algorithm", algorithm]
            assert run_mine_as_itemsets(arguments) == expected, arguments


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("hierarchy", "events"), INPUT_TYPES)
@pytest.mark.parametrize("dialect", ["basic", "advanced"])
def test_random_pattern_expression(dialect, hierarchy, events, seed):
    case = RandomCase(seed, hierarchy, events).choose_constraint("length", 2, 3, inf, inf)
    attributes = add_attributes(case) if dialect == "advanced" else None
    assert_matches_reference(case, partial(generate_pattern, case, dialect, attributes), ALGORITHMS)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("hierarchy", "events"), [*INPUT_TYPES, (False, "input")])
def test_random_regex(hierarchy, events, seed):
    case = RandomCase(seed, hierarchy, events).choose_constraint("gap", 0, 1, 2, inf).choose_constraint("length", 3, 4)
    if events and seed % 2:
        case.choose_constraint("time_gap", 1, 3, inf).choose_constraint("window", 2, 5, inf)
    assert_matches_reference(case, partial(generate_regex, case, case.compute_expected()), ALGORITHMS)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("hierarchy", [False, True])
@pytest.mark.parametrize("small_thresholds", [False, True])
def test_re_hackle_with_random_regex(small_thresholds, hierarchy, seed, monkeypatch):
    if small_thresholds:  # so that a small input exercises regrouping, both categories of join, and batching
        monkeypatch.setattr(candidates, "MAX_DIRECT_CANDIDATES", [0, 4, 20][seed % 3])
        monkeypatch.setattr(candidates, "PAIR_PRUNING_THRESHOLD", [0, 1000][seed % 2])
        monkeypatch.setattr(candidates, "MAX_BATCH_ITEMS", 300)
    case = RandomCase(seed, hierarchy).choose_constraint("gap", 0).choose_constraint("length", 3, 5, inf, inf)
    assert_matches_reference(case, partial(generate_regex, case, case.compute_expected()), ["re-hackle"])


@pytest.mark.parametrize("regex", [". . . . .", "a . (a|b) .{1,2} b? .", ". (a b|c)* . .{2} a"])
@pytest.mark.parametrize("max_direct_candidates", [0, 9, 30])
def test_re_hackle_regroups_long_concatenations(regex, max_direct_candidates, monkeypatch):
    rows = ["abacbbabcaba", "abacbbabcaab", "cabcababbcab", "bcabcababbca", "aabbabcabaca"]
    write_file("in", "".join(" ".join(row) + "\n" for row in rows))
    query = ["in", "-s", 2, "-g", 0, "--regex", regex.replace(". .", ". [a|b|c] [c|.|a a a a]")]
    expected = run_mine(query)
    monkeypatch.setattr(candidates, "MAX_DIRECT_CANDIDATES", max_direct_candidates)
    assert expected
    assert run_mine([*query, "--algorithm", "re-hackle"]) == expected


def test_re_hackle_reproduces_the_example_of_its_paper():
    write_file(
        "in",
        "".join(" ".join(row) + "\n" for row in ["CCADCABC", "ECBDACC", "ACCBACFBAC", "CCBAC"]),
    )
    regex = "C((C(A|B C)D)|(A|B|C)*)C"
    result = run_cli(f"mine in -s 2 -g 0 --regex '{regex}' --algorithm re-hackle -v")
    assert sorted(result.stdout.splitlines()) == ["C B A C\t2", "C C\t4", "C C B A C\t2"]
    # The paper's fourth generation: ACCB, BACC, CBAC and CCBA. Its first is the f-list here.
    assert "generation 3: nodes 1, candidates 4, frequent 2" in result.stderr
    assert "re-hackle: scans 5," in result.stderr


def test_re_hackle_prunes_the_siblings_of_an_empty_node():
    write_file("in", "a b c d e f g\n" * 2)
    result = run_cli("mine in -s 2 -g 0 --regex '.* g a' --algorithm re-hackle -v")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "re-hackle: scans 1," in result.stderr


def test_re_hackle_counts_inner_sequences_toward_max_patterns():
    write_file("in", "a b c d e f g\n" * 2)
    query = "in -s 2 -g 0 --regex '. .+ g' --algorithm re-hackle --max-patterns"
    assert len(run_mine(f"{query} 100")) == 5
    assert "more than 5 patterns" in run_expecting_error(f"mine {query} 5", exit_code=1)


@pytest.mark.parametrize(
    ("pattern", "constraints"),
    [
        ("[.*(.^)]+", {}),
        ("[.*(.^)]{2,3}", {"min_length": 2, "length": 3}),
        ("(.^){2,3}", {"gap": 0, "min_length": 2, "length": 3}),
        ("(.^)[.{0,2}(.^)]+", {"gap": 2, "min_length": 2}),
        ("[(.^) .?]{0,2} (.^)", {"gap": 1, "length": 3}),
    ],
)
@pytest.mark.parametrize("events", [None, "together"])
def test_gap_expression_matches_gap_mining(pattern, constraints, events):
    case = RandomCase(3, hierarchy=True, events=events)
    expected = reference.mine_patterns(case.database, case.options["support"], case.parents, **constraints)
    assert expected
    for algorithm in ALGORITHMS:
        assert run_mine_as_itemsets([*case.arguments, "-p", pattern, "--algorithm", algorithm]) == expected


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "re-hackle"])
def test_length_constraints_and_top_k(algorithm):
    write_file("in", "a b c d\na b c\na b\n")
    expression_options = "-g 0 --regex 'a? .+'" if algorithm == "re-hackle" else "-p '(a? .+)'"
    query = f"in {expression_options} --algorithm {algorithm}"
    assert run_mine(f"{query} --min-length 2 --top 2") == {"a b": 3, "b c": 2, "a b c": 2}
    assert run_mine(f"{query} -s 2 -l 1") == {"a": 3, "b": 3, "c": 2}
    assert run_mine(f"{query.replace('a? .+', '.{3}')} -s 1 -l 2") == {}
