"""Other processes compile ahead, with the right types, and end with the block."""

import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

from gym_gcp import auto
from gym_gcp._numba import ahead
from gym_gcp._numba.kernels import kernel
from gym_gcp.agents.decoding import decoder
from gym_gcp.agents.lomac import training
from gym_gcp.benchmarks.running import rehearsals
from gym_gcp.benchmarks.running.suites import SUITES

SAME_TYPES = """
import pkgutil, sys
import gym_gcp
from gym_gcp._numba.kernels import _KERNELS
for name in sys.argv[2:]:
    pkgutil.resolve_name(name)()
assert "torch" not in sys.modules
before = {own: len(own.signatures) for own in _KERNELS.values() if own.signatures}
graph = gym_gcp.load_dataset("queen8_8")
exec(sys.argv[1])
assert before and [own for own, count in before.items() if len(own.signatures) > count] == []
"""
TRAINING = """
import gymnasium as gym
from gym_gcp.agents import LOMAC
LOMAC("PseudonodePolicy", gym.make("GraphColoring-OneWay-v0"), learning_starts=50).learn(100).color(graph)
"""


@pytest.mark.parametrize(
    ("work", "names"),
    [
        ("gym_gcp.color(graph, max_checks=10**9)", auto.REHEARSALS),
        ("gym_gcp.color(graph, 'lomac', reductions=False)", decoder._REHEARSALS),
        ("for own in graph, gym_gcp.load_dataset('myciel5'): gym_gcp.color(own, 'lomac')", decoder._COMPACT_REHEARSALS),
        (TRAINING, training._REHEARSALS),
    ],
)
def test_a_rehearsal_compiles_what_the_method_needs(work, names):
    subprocess.run([sys.executable, "-c", SAME_TYPES, work, *names], check=True, timeout=600)


@pytest.mark.parametrize("cores", [1, 2, 8])
def test_helpers_start_at_the_first_compilation_and_end_with_the_block(tmp_path, monkeypatch, cores):
    (tmp_path / "slow.py").write_text("import time\ndef first(): time.sleep(600)\nsecond = first\n")
    started, popen, offset = [], subprocess.Popen, cores
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(ahead, "usable_cores", lambda: cores)
    monkeypatch.setattr(ahead, "_TRIED", set())
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **named: started.append(popen(*given, **named)) or started[-1]
    )
    with ahead.compiling_ahead(["slow:first", "slow:second"]):
        assert not started
        assert kernel(lambda: offset)() + kernel(lambda: -offset)() == 0
        assert [process.poll() for process in started] == [None] * min(cores - 1, 2)
    assert None not in [process.poll() for process in started]


def test_a_helper_that_cannot_start_changes_nothing(monkeypatch):
    value = 3
    monkeypatch.setattr(ahead, "usable_cores", lambda: 2)
    monkeypatch.setattr(sys, "executable", os.devnull)
    with ahead.compiling_ahead(["absent:function"]):
        assert kernel(lambda: value)() == 3


def test_nested_blocks_share_their_helpers_and_the_inner_one_goes_first(monkeypatch):
    commands, value = [], 4
    monkeypatch.setattr(ahead, "usable_cores", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: commands.append(command) or Mock())
    with ahead.compiling_ahead(["outer:one", "both:one"]), ahead.compiling_ahead(["inner:one", "both:one"]):
        assert kernel(lambda: value)() == 4
    assert [command[4:] for command in commands] == [["inner:one", "both:one", "outer:one"]]


def test_a_benchmark_s_rehearsal_plays_every_default_method(monkeypatch):
    monkeypatch.setattr(rehearsals, "color", spy := Mock(wraps=rehearsals.color))
    rehearsals.default_methods()
    assert {call.args[1] for call in spy.call_args_list} == set(SUITES["quick"].methods)
