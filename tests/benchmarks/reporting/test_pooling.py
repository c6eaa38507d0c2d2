"""The reference, and training seeds as one row."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from gym_gcp.benchmarks import Results, benchmark, read_results
from gym_gcp.cli import app

SPEC = "er:n=30,p=0.4"
NAMES = ("rlf", "dsatur", "a0", "a1", "a2", "b0", "b1", "b2", "b3")
COLORS = dict(zip(NAMES, np.random.default_rng(0).integers(5, 12, (len(NAMES), 6, 2)), strict=True))


@pytest.fixture
def results():
    rows = [
        {"group": "g", "graph": str(graph), "method": name, "seed": seed, "num_colors": count}
        | {"valid": True, "status": "ok", "seconds": 1.0}
        for name, counts in COLORS.items()
        for (graph, seed), count in np.ndenumerate(counts)
    ]
    return Results.from_rows(rows, [], {})


def bounds(results, method, mean="difference", margin="margin"):
    row = results.summary.set_index("method").loc[method]
    return pytest.approx((row[mean] - row[margin], row[mean] + row[margin]))


def test_a_pooled_rows_intervals_are_over_its_training_seeds(results):
    a, b = (np.array([COLORS[name].mean() for name in NAMES if name[0] == letter]) for letter in "ab")
    pooled = results.compared("rlf", {"A": "a*", "B": ["b0", "b[123]"]})
    assert pooled.summary["method"].tolist() == ["rlf", "dsatur", "A", "B"]
    assert pooled.summary["training_seeds"].tolist() == [1, 1, 3, 4]
    assert bounds(pooled, "A", "colors", "interval") == stats.ttest_1samp(a, 0).confidence_interval()
    assert bounds(pooled, "A") == stats.ttest_1samp(a - COLORS["rlf"].mean(), 0).confidence_interval()
    against_b = pooled.compared("B")
    assert bounds(against_b, "A") == stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert bounds(against_b, "rlf") == stats.ttest_1samp(COLORS["rlf"].mean() - b, 0).confidence_interval()
    assert against_b.tests[["reference", "pairs"]].to_numpy().tolist() == [["B", 6]] * 3
    assert "A pools 3 training seeds (a0, a1, a2)" in str(pooled)


def test_another_rows_intervals_are_over_graphs(results):
    ours, theirs = (COLORS[name].mean(axis=1) for name in ("a0", "b0"))
    assert bounds(results, "a0", "colors", "interval") == stats.ttest_1samp(ours, 0).confidence_interval()
    assert bounds(results.compared("b0"), "a0") == stats.ttest_rel(ours, theirs).confidence_interval()


def test_without_lomac_the_tests_are_against_the_users_first_method(results):
    assert set(results.tests["reference"]) == {"a0"}
    assert "vs DSATUR/RLF" in str(results)
    assert "vs greedy" in str(benchmark(SPEC, methods=["greedy", "largest_first"], count=2, workers=0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "lomac"}, "'lomac' is not among the methods: choose from dsatur, rlf, greedy"),
        ({"reference": "rlf", "pool": {"p": ["rlf", "greedy"]}}, "choose from dsatur, p$"),
        ({"pool": {"p": "x*"}}, "no row to pool matches"),
        ({"pool": {"p": "rlf"}}, "two rows or more"),
        ({"pool": {"p": "*", "q": "*"}}, "both of the pools"),
        ({"pool": {"dsatur": ["rlf", "greedy"]}}, "name of another row"),
        ({"pool": ["rlf", "greedy"]}, "must be a mapping"),
        ({"anytime": True, "colors": 3}, "cannot go with a fixed number"),
    ],
)
def test_a_bad_comparison_is_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        benchmark("myciel3", methods=["dsatur", "rlf", "greedy"], out=tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())


def test_a_reference_also_tests_single_graphs_and_conflicts():
    options = {"methods": ["greedy", "rlf"], "reference": "rlf", "workers": 0}
    results = benchmark("queen5_5", "queen6_6", "myciel3", **options)
    assert results.tests[["group", "method", "pairs"]].to_numpy().tolist() == [["single graphs", "greedy", 3]]
    assert "vs rlf (95%)" in str(results)
    limited = benchmark(SPEC, count=3, colors=3, **options)
    assert limited.tests["difference"].item() == pytest.approx(limited.conflicts["conflicts"].diff()[1])


def test_the_choices_are_stored_and_a_report_can_take_others(tmp_path, monkeypatch):
    monkeypatch.setattr("gym_gcp.benchmarks.reporting.files.write_report", lambda *_: None)  # charts are slow

    def run(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    options = ["--method=rlf,dsatur,greedy,largest_first", "--count=3", "--workers=0", f"--out={tmp_path}"]
    first = run("bench", SPEC, *options, "--reference=rlf", "--pool=simple=greedy,largest*")
    stored = {name: (tmp_path / name).read_bytes() for name in ("run.json", "results.csv", "journal.jsonl")}
    assert "vs simple" in run("report", str(tmp_path), "--reference=simple", "--pool=good=rlf,dsatur")
    assert pd.read_csv(tmp_path / "tests.csv")[["reference", "method"]].to_numpy().tolist() == [["simple", "good"]]
    assert {name: (tmp_path / name).read_bytes() for name in stored} == stored
    assert "vs rlf" in first == run("report", str(tmp_path))
    read_results(tmp_path).save(tmp_path / "saved")
    assert read_results(tmp_path / "saved").summary["method"].tolist() == ["rlf", "dsatur", "simple"]
