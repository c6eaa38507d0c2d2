"""Imports run one way."""

import re
from pathlib import Path

import gym_gcp

LAYERS = [
    {"atomic", "checks", "compiled", "extras", "interrupts", "spreadsheets"},
    {"graphs"},
    {"solvers"},
    {"envs", "registry", "auto"},
    {"coloring"},
    {"wrappers"},
    {"agents"},
    {"benchmarks"},
    {"cli"},
]


def test_no_part_imports_a_later_one():
    rank, package = {name: index for index, layer in enumerate(LAYERS) for name in layer}, Path(gym_gcp.__file__).parent
    for entry in package.glob("[a-z]*"):
        for file in entry.glob("**/*.py") if entry.is_dir() else [entry] * (entry.suffix == ".py"):
            for name in re.findall(r"from gym_gcp\.(\w+)", file.read_text(encoding="utf-8")):
                assert rank[name] <= rank[entry.stem], f"{file} imports {name}"
