"""Quality against time."""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import disk_full_at

from gym_gcp.benchmarks import Results, benchmark, read_results
from gym_gcp.benchmarks.reporting.results import history_frame
from gym_gcp.benchmarks.running.journal import read_journal

SPEC = "er:n=110,p=0.3"
OPTIONS = {"methods": ["greedy", "tabucol"], "count": 60, "max_checks": 10**6, "anytime": True, "workers": 0}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_mean_waits_for_every_graph_and_the_front_skips_what_is_beaten():
    steps = {
        "search": {"easy": [(1, 6), (2, 5)], "hard": [(4, 30), (8, 20)]},
        "quick": {"easy": [(0.5, 10)], "hard": [(0.6, 40)]},
        "slow": {"easy": [(9, 6)], "hard": [(9, 24)]},
        "fails": {"easy": [(0.1, 5)], "hard": []},
    }
    runs = [(graph, method, points) for method, own in steps.items() for graph, points in own.items()]
    rows = [
        {"group": "g", "graph": graph, "method": method, "seed": 0, "valid": bool(points)}
        | ({"seconds": points[-1][0], "num_colors": points[-1][1]} if points else {})
        for graph, method, points in runs
    ]
    history = history_frame([(graph, method, 0, *point) for graph, method, points in runs for point in points])
    anytime = replace(Results.from_rows(rows, [], {}), history=history).anytime
    search = anytime[anytime["method"] == "search"].set_index("seconds")
    assert search["colors"].loc[:3.99].isna().all() and set(search["colored"].loc[:3.99]) == {0.5}
    assert search.loc[[4, 8], ["colors", "excess"]].to_numpy().tolist() == [[17.5, 25], [12.5, 0]]
    others = anytime[anytime["method"] != "search"]
    assert others[["seconds", "colored"]].to_numpy().tolist() == [[0.6, 1], [9, 1], [0.1, 0.5]]
    front = anytime[anytime["on_front"]].sort_values("seconds")
    assert front[["method", "seconds"]].to_numpy().tolist() == [["quick", 0.6], ["search", 4], ["search", 8]]


def test_only_gains_that_the_verified_coloring_bears_out_are_kept():
    def boasts(graph, request):
        for count in (20, 20, 25, 15, 2):
            request.improved(count)
        return np.arange(graph.num_vertices)

    results = benchmark("myciel3", methods=[boasts, "dsatur"], anytime=True)
    assert results.history.groupby("method")["num_colors"].agg(list).to_dict() == {
        "boasts": [20, 15, 11],
        "dsatur": [4],
    }
    assert benchmark("myciel3", methods=[boasts]).history.empty


def test_the_history_survives_a_kill_and_a_full_disk():
    unbroken = benchmark(SPEC, **OPTIONS)
    assert len(unbroken.history) > len(unbroken.runs)
    arguments = [SPEC, "--method=greedy,tabucol", "--count=60", "--max-checks=1000000", "--anytime", "--workers=0"]
    journal = Path("out/journal.jsonl")
    with subprocess.Popen([sys.executable, "-m", "gym_gcp", "bench", *arguments, "--out=out"]) as process:
        while process.poll() is None and not (journal.exists() and b"history" in journal.read_bytes()):
            time.sleep(0.001)
        process.kill()
    kept = read_journal(Path("out")).done
    assert read_results("out").interrupted and len(read_results("out").history)
    with disk_full_at(journal.stat().st_size + 2000), pytest.raises(OSError, match="too large"):
        benchmark(SPEC, out="out", **OPTIONS)
    resumed = benchmark(SPEC, out="out", reference="tabucol", **OPTIONS)
    assert kept.items() < read_journal(Path("out")).done.items()
    assert resumed.history.drop(columns="seconds").equals(unbroken.history.drop(columns="seconds"))
    assert read_results("out").reference == "tabucol"
    assert Path("out/report_anytime.pdf").exists() and "Pareto front" in str(resumed)

    written = {path: path.read_bytes() for path in Path("out").iterdir()}
    with disk_full_at(len(written[Path("out/report_anytime.png")]) // 3), pytest.raises(OSError, match="too large"):
        resumed.save("out")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == written
    Path("out/run.json").unlink(), journal.unlink()
    pd.testing.assert_frame_equal(read_results("out").history, resumed.history)
