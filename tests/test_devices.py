"""``device=`` and ``--device`` for coloring, benchmarks and the baselines' training."""

from contextlib import contextmanager
from functools import partial

import networkx as nx
import pytest
import torch
from stand_in import DEVICE, stand_in_device
from typer.testing import CliRunner

from gym_gcp import color, generate
from gym_gcp.agents.baselines.trainer import baseline_class, train_baseline
from gym_gcp.agents.lomac import training
from gym_gcp.benchmarks import benchmark
from gym_gcp.cli import app
from gym_gcp.registry import LEARNED_BASELINES, LOMAC_METHODS
from gym_gcp.solvers.core.result import MethodFailedError

(GRAPH,) = generate("er:n=20,p=0.4", 1)
TERMS = {"reductions": False, "max_checks": 100_000}
CONTROLS = [
    f"gym_gcp.benchmarks.running.controls:{name}"
    for name in ("untrained", "untrained_lomac_paper", "untrained_eco_dqn", "no_merging")
]


@pytest.fixture(params=[str(DEVICE), pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    return request.param


@contextmanager
def working_on(device):
    """Fail unless the device does some work, beyond being found."""
    if device == "cuda":
        before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        yield
        assert torch.cuda.memory_stats()["allocation.all.allocated"] > before + 20
        return
    with stand_in_device() as counts, pytest.MonkeyPatch.context() as patch:
        # The fused optimizer does not know the stand-in.
        patch.setattr(torch.optim.Adam, "__init__", never_fused(torch.optim.Adam.__init__))
        yield
    assert counts["operations"] > 20 and counts["to_host"]


def never_fused(init):
    return lambda self, *arguments, **options: init(self, *arguments, **options | {"fused": False})


@pytest.mark.parametrize("method", [*LOMAC_METHODS, *LEARNED_BASELINES, *CONTROLS])
def test_a_learned_method_colors_on_the_device_and_then_on_the_cpu_again(method, device):
    terms = TERMS | ({"max_checks": 2000} if method == "lomac_anytime" else {})
    with working_on(device):
        there = color(GRAPH, method, device=torch.device(device), **terms)
    assert abs(there.num_colors - color(GRAPH, method, **terms).num_colors) <= (device == "cuda")


@pytest.mark.parametrize("name", LEARNED_BASELINES)
def test_a_baseline_trains_on_the_device_and_resumes_on_either(name, device, tmp_path):
    train = partial(
        train_baseline,
        name,
        out := tmp_path / "a.safetensors",
        ["ba:n=8,m=1" if name == "sat_drl" else "er:n=14,p=0.4"],
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gym_gcp.agents.baselines.eco_dqn.BUFFER", 64)
        patch.setattr("gym_gcp.agents.baselines.mcss.ROLLOUT", 32)
        with working_on(device):
            train(1, device=device)
        train(2, resume=True, device="cpu")
        before = baseline_class(name).load(out).parameters()
        with working_on(device):
            assert train(5, resume=True, device=device) == 5
    assert not all(map(torch.equal, before, baseline_class(name).load(out).parameters(), strict=True))


def test_a_local_language_model_writes_on_the_device(device, tmp_path, monkeypatch):
    transformers, tokenizers = pytest.importorskip("transformers"), pytest.importorskip("tokenizers")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "x": 1}, "?"))
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(tmp_path)
    shape = transformers.GPT2Config(vocab_size=2, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    transformers.GPT2LMHeadModel(shape).save_pretrained(tmp_path)
    if device != "cuda":  # `generate` makes tensors in a way that the stand-in cannot see

        def end_at_once(model, input_ids, **_):
            return torch.cat([input_ids, 0 * model.transformer.wte(input_ids).argmax(2)], 1)

        monkeypatch.setattr(transformers.GPT2LMHeadModel, "generate", end_at_once)
    with working_on(device), pytest.raises(MethodFailedError, match="vertex 0 has no color"):
        color(nx.cycle_graph(4), "least_to_most", model=tmp_path, max_checks=1, device=device)


def test_the_color_command_takes_a_device(device, tmp_path):
    nx.write_edgelist(nx.petersen_graph(), file := tmp_path / "graph.edgelist", data=False)
    with working_on(device):
        arguments = ["color", str(file), "--method", "lomac", "--no-reductions", "--device", device]
        assert "# 3 colors" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_a_benchmark_gives_the_device_to_its_learned_methods_and_records_it(device, tmp_path):
    with working_on(device):
        results = benchmark("myciel3", methods=["lomac", "dsatur"], device=device, workers=0, out=tmp_path)
    assert results.runs["status"].tolist() == ["ok", "ok"]
    assert torch.device(results.record["settings"]["device"]).type == device
    with pytest.raises(ValueError, match=r"other settings \(device\)"):
        benchmark("myciel3", methods=["lomac", "dsatur"], workers=0, out=tmp_path)


def test_a_benchmark_trains_on_its_device(device, tmp_path, monkeypatch):
    train, models = training.train, []
    monkeypatch.setattr(training, "train", lambda *arguments: models.append(train(*arguments)))
    arguments = ["bench", "myciel3", "--method", "dsatur", "--train", "32", "--workers", "0", "--out", str(tmp_path)]
    with working_on(device):
        result = CliRunner().invoke(app, [*arguments, "--device", device], catch_exceptions=False)
    assert (result.exit_code, models[0].device.type) == (0, device)
    assert "crashed" not in result.stdout


@pytest.mark.parametrize(
    ("method", "device", "message"),
    [
        *((method, "cuda", "device does not apply to") for method in ("auto", "dsatur", "tabucol", "selected")),
        *((method, "nowhere", "cannot use device 'nowhere'") for method in ("lomac", "mcss")),
    ],
)
def test_a_device_that_cannot_be_used_is_refused(method, device, message):
    with pytest.raises(ValueError, match=message):
        color(nx.path_graph(3), method, device=device)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["dsatur", "plain_rule"]}, "none of these methods does"),
        ({"methods": ["lomac"], "ray": "local"}, "cannot go with ray"),
        ({"methods": ["lomac"]}, "cannot use device 'nowhere'"),
    ],
)
def test_a_benchmark_refuses_a_device_before_any_work(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        benchmark("myciel3", device="nowhere", out=tmp_path, **options)
    assert not list(tmp_path.iterdir())
