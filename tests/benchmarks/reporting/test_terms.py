"""Every policy gets the same terms, and each table says what they were."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import first_legal
from torch_geometric.nn.models import GIN
from typer.testing import CliRunner

from gym_gcp.agents import LOMAC
from gym_gcp.agents.model_files import PRETRAINED
from gym_gcp.benchmarks import benchmark
from gym_gcp.cli import app
from gym_gcp.wrappers import as_method, make_sb3_vec


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("options", "terms"),
    [({}, "reductions and 1 sample"), ({"reductions": False, "samples": 2}, "no reductions and 2 samples")],
)
def test_every_table_states_the_terms_that_every_policy_got(options, terms):
    offered = set()

    def own(graph, request):
        offered.add((request.reductions, request.samples))
        return np.arange(graph.num_vertices)

    methods = {"lomac": "lomac", "theirs": as_method(first_legal), "eco_dqn": "eco_dqn", "<own>": own, "rlf": "rlf"}
    results = benchmark("er:n=20,p=0.15", "myciel3", methods=methods, count=2, out="out", **options)
    assert set(results.runs["status"]) == {"ok"}
    assert offered == {(options.get("reductions", True), options.get("samples", 1))}
    assert str(results).count(f"With {terms}: lomac, theirs, eco_dqn. Offered {terms}, with no report") == 2
    assert "what was used: \\<own\\>." in str(results)
    for kind in ("md", "tex", "html"):
        assert Path(f"out/report.{kind}").read_text(encoding="utf-8").count(f"With {terms}: ") == 4


def test_the_paper_s_figures_stand_beside_the_paper_s_method_only():
    results = benchmark("er:n=40,p=0.15", methods=["lomac", "lomac_paper"], count=2, out="out", workers=0)
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in str(results).splitlines()[2:6])
    assert [(row[2], row[header.index("paper")]) for row in rows] == [("lomac", ""), ("lomac_paper", "4")]
    assert "lomac is our extension" in str(results)
    beside = Path("out/report.md").read_text(encoding="utf-8").split("## Beside the paper")[1].split("##")[0]
    assert "| lomac_paper " in beside and "| lomac " not in beside


def test_each_model_has_a_row_and_the_report_names_its_file():
    shutil.copy(PRETRAINED, "a.safetensors"), shutil.copy(PRETRAINED.with_stem("paper"), "b.safetensors")
    arguments = "bench er:n=60,p=0.3 --count 2 --method lomac,lomac_paper --no-reductions --workers 0 --out out"
    models = ["--model", "a.safetensors", "--model", "b.safetensors"]
    printed = CliRunner().invoke(app, [*arguments.split(), *models], catch_exceptions=False).stdout
    colors = pd.read_csv("out/results.csv").groupby("method")["num_colors"].apply(list)
    assert colors["trained:a"] == colors["lomac"] != colors["lomac_paper"] == colors["trained:b"]
    for text in (printed, *(path.read_text(encoding="utf-8") for path in Path("out").glob("report.*"))):
        assert "The model of trained:a is a.safetensors. The model of trained:b is b.safetensors." in text
        assert "With no reductions" in text


def test_a_model_with_its_own_encoder_runs_beside_ours():
    kwargs = {"encoder_class": GIN, "encoder_kwargs": {"hidden_channels": 8, "num_layers": 1}}
    LOMAC("PseudonodePolicy", make_sb3_vec(num_envs=1), policy_kwargs=kwargs, buffer_size=100).save("gin")
    options = {"methods": ["untrained"], "model": [PRETRAINED, "gin"], "workers": 0}
    with pytest.raises(ValueError, match="GIN"):
        benchmark("queen6_6", **options)
    for encoder in (GIN, "torch_geometric.nn.models:GIN"):
        results = benchmark("queen6_6", encoder_class=encoder, **options)
        assert results.runs["status"].tolist() == ["ok"] * 4
        assert "The model of trained:gin is gin.zip, with the encoder" in str(results)


def test_models_of_one_name_are_told_apart_and_each_gets_its_controls():
    files = [shutil.copy(PRETRAINED, Path(folder, "m.safetensors")) for folder in "ab" if not Path(folder).mkdir()]
    names = benchmark("myciel3", methods=["no_peeling"], model=files, workers=0).runs["method"].tolist()
    assert names == ["no_peeling:a", "no_peeling:b", "trained:a", "trained:b"]
    assert benchmark("myciel3", methods=["trained"], model=files[0], workers=0).runs["method"].tolist() == ["trained"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": 2}, "samples applies to policies"),
        ({"reductions": False}, "reductions applies to policies"),
        ({"llm": "absent/model"}, "llm applies to"),
        ({"model": [PRETRAINED, PRETRAINED]}, "given twice"),
        ({"encoder_class": "some:Class"}, "needs a model"),
        ({"encoder_class": "some:Class", "model": PRETRAINED}, "0 of the models have an encoder"),
    ],
)
def test_an_option_that_nothing_would_use_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        benchmark("myciel3", methods=["dsatur"], **options)
