"""Kills, full disks and long runs. ``--thorough`` makes them longer."""

import csv
import os
import random
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import psutil
import pytest
from helpers import CONVENTIONAL, ONE_WAY, REPAIR, disk_full_at
from typer.testing import CliRunner

from gym_gcp import generate
from gym_gcp._utils.atomic import write_atomically
from gym_gcp.agents import LOMAC, WarmupDecay, train_search, tune
from gym_gcp.agents.baselines.trainer import train_baseline
from gym_gcp.agents.lomac.training import train
from gym_gcp.benchmarks import benchmark
from gym_gcp.benchmarks.running.journal import read_journal
from gym_gcp.cli import app
from gym_gcp.wrappers import make_sb3_vec

COMMAND = [sys.executable, "-m", "gym_gcp"]
KILLED_AT_SIZE = """
import resource, signal, sys
from gym_gcp.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop(1)),) * 2)
main()
"""
RECIPE = {"graphs": ["er:n=10,p=0.3"], "steps": 10**6, "agent": {"learning_starts": 0, "policy_kwargs": {"hops": 1}}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def kill_soon_after_it_changes(path, arguments, generator):
    def stamp():
        return path.exists() and path.stat().st_mtime_ns

    before = stamp()
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and stamp() == before:
            time.sleep(0.002)
        time.sleep(generator.uniform(0, 1.5))
        process.kill()


def test_training_survives_kills_and_continues_its_schedules(thorough):
    path, generator, done = Path("model.zip"), random.Random(0), 1600
    train(path, RECIPE | {"steps": done, "agent": RECIPE["agent"] | {"exploration_fraction": 1.0}})
    for _ in range(25 if thorough else 2):
        kill_soon_after_it_changes(
            path, ["train", "--resume", "--steps", "1000000", "--checkpoint-seconds", "0"], generator
        )
        saved = LOMAC.load(path)
        assert saved.num_timesteps >= done
        assert saved.replay_buffer.size() > 0
        done = saved.num_timesteps
    model = train(path, {"steps": done + 160}, resume=True)
    assert (model.num_timesteps, model._n_updates) == (done + 160, (done + 160) // 16)
    assert model.policy.optimizer.param_groups[0]["lr"] == pytest.approx(WarmupDecay()(model._n_updates))
    assert model.exploration_rate == pytest.approx(model.exploration_final_eps)


def test_a_benchmark_survives_kills(thorough):
    count, generator, kept = 3000 if thorough else 150, random.Random(0), {}
    options = {"count": count, "methods": ["greedy", "tabucol"], "max_checks": 10**6}
    arguments = ["er:n=110,p=0.3", f"--count={count}", "--method=greedy,tabucol", "--max-checks=1000000", "--out=out"]
    for _ in range(25 if thorough else 2):
        kill_soon_after_it_changes(Path("out/journal.jsonl"), ["bench", *arguments], generator)
        assert kept.items() <= (kept := read_journal(Path("out")).done).items()
    resumed, unbroken = (benchmark(arguments[0], out=out, workers=0, **options).runs for out in ("out", None))
    assert resumed[["graph", "method", "num_colors", "checks"]].equals(
        unbroken[["graph", "method", "num_colors", "checks"]]
    )
    assert len(Path("out/journal.jsonl").read_bytes().splitlines()) == 3 * count  # with an optimum for each graph


def test_a_full_disk_leaves_the_last_checkpoint():
    path = Path("model.zip")
    train(path, RECIPE | {"steps": 160})
    with disk_full_at(path.stat().st_size + 20_000), pytest.raises(OSError, match=r"model\.zip"):
        train(path, {"steps": 10**6}, resume=True, checkpoint_seconds=0)
    assert list(Path().iterdir()) == [path]
    done = LOMAC.load(path).num_timesteps
    assert done > 160
    assert train(path, {"steps": done + 16}, resume=True).num_timesteps == done + 16


@pytest.mark.parametrize(
    ("method", "name", "start"),
    [
        ("learned_search", "a.json", partial(train_search, graphs="gnm:n=60,m=140", colors=3, steps=2, effort=5)),
        ("sat_drl", "a.safetensors", partial(train_baseline, "sat_drl", graphs=["er:n=8,p=0.4"], updates=2)),
    ],
)
def test_other_trainings_survive_a_kill_in_mid_write_and_a_full_disk(method, name, start):
    start(path := Path(name))
    written = path.read_bytes()
    arguments = ["train", f"--method={method}", f"--out={path}", "--resume", "--steps=3"]
    command = [sys.executable, "-B", "-c", KILLED_AT_SIZE, str(len(written) // 2), *arguments]
    assert subprocess.run(command, capture_output=True, check=False).returncode == -signal.SIGXFSZ
    [unfinished] = Path().glob("*.partial")
    assert unfinished.stat().st_size == len(written) // 2
    with disk_full_at(len(written) // 2), pytest.raises(OSError, match=name):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert path.read_bytes() == written
    assert f"saved {path} after 3 " in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_a_full_disk_leaves_the_policy_that_is_being_tuned():
    graphs, path = generate("er:n=12,p=0.3", 4), Path("a.safetensors")
    tune(graphs, path, time_limit=0, device="cpu")
    written = path.read_bytes()
    with disk_full_at(len(written) // 2), pytest.raises(OSError, match=r"a\.safetensors"):
        tune(graphs, path, model=path, time_limit=0, device="cpu")
    assert {own.name: own.read_bytes() for own in Path().iterdir()} == {"a.1.safetensors": written}


def test_a_full_disk_leaves_the_finished_runs():
    options = {"count": 200, "methods": ["dsatur"], "workers": 0}
    benchmark("er:n=110,p=0.1", **options | {"count": 1})  # so that no kernel is compiled on the full disk
    with disk_full_at(30_000), pytest.raises(OSError, match="too large"):
        benchmark("er:n=110,p=0.1", out="out", **options)
    kept = read_journal(Path("out")).done
    benchmark("er:n=110,p=0.1", out="out", **options)
    assert 50 < len(kept) < 400
    assert kept.items() < read_journal(Path("out")).done.items()
    with Path("out/results.csv").open(encoding="utf-8-sig") as file:
        assert [row["valid"] for row in csv.DictReader(file)] == ["True"] * 200


def test_a_write_keeps_links_and_permissions_and_clears_what_a_kill_left():
    real, link = Path("m[1].zip"), Path("link.zip")
    abandoned, in_progress = Path(".m[1].zip.0123abcd.partial"), Path(".m[1].zip.ffffffff.partial")
    for path in (real, abandoned, in_progress):
        path.touch(0o600)
    link.symlink_to(real)
    os.utime(abandoned, (0, 0))
    write_atomically(link, b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o600, True)
    assert set(Path().iterdir()) == {real, link, in_progress}


def megabytes_gained(work, rounds):
    """After a first round, in which buffers fill."""
    work()
    before = psutil.Process().memory_info().rss
    for _ in range(rounds):
        work()
    return (psutil.Process().memory_info().rss - before) / 1e6


@pytest.mark.parametrize("name", [ONE_WAY, CONVENTIONAL, REPAIR])
def test_memory_is_steady_over_a_million_steps(name, thorough):
    env, envs = gym.make(name, graphs="er:n=10..40,p=0.2"), gym.make_vec(name, 100, graphs="er:n=10..40,p=0.2")
    env.reset(seed=0), envs.reset(seed=0)

    def alone():
        for _ in range(100_000 if thorough else 10_000):
            if any(env.step(env.unwrapped.action_masks().argmax())[2:4]):
                env.reset()

    def together():
        for _ in range(1000):
            envs.step(envs.action_masks().argmax(1))

    assert megabytes_gained(alone, 10) < 2
    assert megabytes_gained(together, 10) < 2


def test_memory_is_steady_in_training(thorough):
    steps, envs = 30_000 if thorough else 1000, make_sb3_vec(num_envs=16, graphs="er:n=20..60,p=0.15")
    model = LOMAC("PseudonodePolicy", envs, buffer_size=steps // 4, learning_starts=0, seed=0)
    assert megabytes_gained(lambda: model.learn(steps, reset_num_timesteps=False), 10 if thorough else 4) < 40
    assert len(model.replay_buffer.episodes.colors) < 4 * steps + 5000
