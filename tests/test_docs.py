"""The README's and the manual's snippets run, with their budgets cut."""

import os
import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest
import typer.main
from typer.testing import CliRunner

from gym_gcp.benchmarks.running.data_sets import has_spec
from gym_gcp.cli import app

ROOT = Path(__file__).parents[1]
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
SMALL = {"color": [], "train": ["--steps", "64"], "bench": ["--max-checks", "1000", "--workers", "0"]}
NOT_RUN = {"dimacs", "color02", "citation", "policy", "shortcuts", "ablations", "paper", "paper_larger", "cuda"}
NOT_RUN |= {"conflicts", "threshold", "tuned.safetensors", "exams", "segments", "pauli", "pretrained"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("graph.csv").write_text("source,target\nAda,Bo\nBo,Cy\n")


@PAGES
def test_snippets_run(page):
    names = {}
    for code in blocks(page, "python"):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
        exec(re.sub(r"\b\d+_000\b", "64", code), names)
    for line in "".join(blocks(page, "bash")).splitlines():
        if command := re.search(r"(?:^|&& )gym-gcp (.*)", line):
            name, *arguments = shlex.split(re.sub(r"--train \d+", "--train 64", command[1]), comments=True)
            if name in SMALL and not NOT_RUN & set(arguments):
                small = ["--steps", "2"] if name == "train" and "learned_search" in arguments else SMALL[name]
                if name == "bench" and has_spec(list(takewhile(lambda word: not word.startswith("-"), arguments))):
                    small = [*small, "--count", "2"]
                result = CliRunner().invoke(app, [name, *arguments, *small], catch_exceptions=False)
                assert result.exit_code == 0, (line, result.output)
            else:  # too long, or needs downloads or a GPU: check its options only
                arguments = [os.devnull if argument == "./head" else argument for argument in arguments]
                typer.main.get_command(app).commands[name].make_context(name, arguments)


@PAGES
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
