"""A stored file that is damaged gives a clear error, or else what it held. ``--thorough`` tries more."""

import json
import math
import random
import zipfile
from pathlib import Path

import gymnasium as gym
import pytest
import safetensors.numpy
from graphs.io.fuzzer import zipped
from helpers import ONE_WAY
from stable_baselines3 import A2C

from gym_gcp._utils.versioned_files import read_arrays
from gym_gcp.agents import LOMAC, model_files, train_search
from gym_gcp.agents.baselines.trainer import train_baseline
from gym_gcp.agents.validation.best_file import save_atomically, wearing_weights
from gym_gcp.benchmarks import benchmark, read_results
from gym_gcp.benchmarks.running.folders import write_record
from gym_gcp.solvers.selection.selector import Selector

TESTS = Path(__file__).parent
ENTRIES = ("architecture", "settings", "counters", "generator", "notes", "design", "recipe", "streams")
OLD_MODEL = TESTS / "agents/model_files/format_1/graph_view.zip"
OLD_SELECTOR = TESTS / "solvers/selection/format_1/selector.safetensors"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flat(arrays):
    return {name: array.tobytes() for name, array in arrays.items()}


def model_content(path):
    with model_files.opened(path) as (header, groups):
        return [header.get(name) for name in ENTRIES], {name: flat(arrays) for name, arrays in groups.items()}


def checkpoint():
    LOMAC("PseudonodePolicy", ONE_WAY, buffer_size=64, policy_kwargs={"hops": 1}).save("a", include=["replay_buffer"])
    return Path("a.zip"), model_content


def baseline():
    train_baseline("sat_drl", path := Path("a.safetensors"), ["er:n=8,p=0.4"], 1, device="cpu")
    return path, model_content


def selector():
    Selector.load(OLD_SELECTOR).save(path := Path("a.safetensors"))
    return path, lambda own: vars(loaded := Selector.load(own)) | {"arrays": flat(loaded.arrays)}


def best_of_sb3():
    model = A2C("MultiInputPolicy", gym.make(ONE_WAY, graphs="er:n=6,p=0.3"), device="cpu")
    save_atomically(model, path := Path("a.zip"))

    def content(own):
        with wearing_weights(model, own) as timesteps:
            return timesteps, model.policy.parameters_to_vector().tobytes()

    return path, content


def damaged(content, generator):
    """Flip a bit, zero a block or cut the end off. Headers and directories, at the two ends, are hit most."""
    size, kind = len(content), generator.random()
    place = generator.choice([generator.randrange(size), generator.randrange(900), size - generator.randrange(1, 400)])
    new = bytes([content[place] ^ 1 << generator.randrange(8)]) if kind < 0.8 else bytes(min(512, size - place))
    return content[:place] + (new + content[place + len(new) :] if kind < 0.9 else b"")


@pytest.mark.parametrize("write", [checkpoint, lambda: (OLD_MODEL, model_content), baseline, selector, best_of_sb3])
def test_a_binary_file_is_refused_or_unchanged(write, thorough):
    (source, read), generator, refused = write(), random.Random(0), 0
    content, expected, path = source.read_bytes(), read(source), Path(f"damaged{source.suffix}")
    for _ in range(count := 10_000 if thorough else 200):
        path.write_bytes(damaged(content, generator))
        try:
            assert read(path) == expected
        except ValueError as error:
            assert str(error).startswith(f"{path} is corrupt")
            refused += 1
        path.unlink()
    assert refused > count // 2


@pytest.mark.parametrize("offset", [33, 46], ids=["the length of its comment", "its name"])
def test_a_damaged_directory_entry_drops_no_part_of_a_model(offset):
    content = bytearray((path := checkpoint()[0]).read_bytes())
    content[content.rindex(b"observation.safetensors") - 46 + offset] ^= 4
    path.write_bytes(content)
    with pytest.raises(ValueError, match=r"a\.zip is corrupt"):
        LOMAC.load(path)


@pytest.mark.parametrize(
    ("table", "name", "value", "message"),
    [
        ("policy_kwargs", "hops", "x", "hops must be an integer"),
        ("settings", "gamma", 10**400, "gamma must be a number"),
        ("counters", "updates", [1], "updates must be a number"),
        ("generator", "uinteger", -1, "corrupt"),
    ],
    ids=["text", "huge", "list", "negative"],
)
def test_an_edited_model_is_refused(table, name, value, message):
    with zipfile.ZipFile(path := checkpoint()[0]) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    header = json.loads(parts["model.json"])
    header[table][name] = value
    path.write_bytes(zipped(parts | {"model.json": json.dumps(header)}))
    with pytest.raises(ValueError, match=rf"(?=a\.zip is corrupt).*{message}"):
        LOMAC.load(path)


@pytest.mark.parametrize("name", ["children", "feature"])
def test_a_selector_without_checksums_has_every_link_checked(name):
    header, arrays = read_arrays(OLD_SELECTOR)
    arrays[name][-1] = 10**6
    safetensors.numpy.save_file(arrays, "old.safetensors", {"gym-gcp": json.dumps(header)})
    with pytest.raises(ValueError, match=f"its array {name} has an index that is out of range"):
        Selector.load("old.safetensors")


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"center": [math.nan] * 27}, "sharpness"),
        ({"problems": [[0, 1.0, 0]] * 16}, "colors"),
        ({"problems": [[3, "1", 0]] * 16}, "share"),
        ({"problems": [[3, 1.0, -8]] * 16}, "trials"),
        ({"generations": -1}, "generations"),
        ({"seconds": 10**400}, "seconds"),
    ],
)
def test_a_rule_with_a_damaged_record_is_not_resumed(change, name):
    train_search(path := Path("rule.json"), "gnm:n=60,m=140", 3, steps=1, effort=5)
    content = json.loads(path.read_bytes())
    path.write_text(text := json.dumps(content | {"training": content["training"] | change}))
    with pytest.raises(ValueError, match=rf"rule\.json cannot be resumed.*{name} must be"):
        train_search(path, steps=2, time_limit=5, resume=True)
    assert path.read_text() == text


def test_a_benchmark_s_folder(monkeypatch):
    monkeypatch.setattr(
        "gym_gcp.benchmarks.reporting.files._rendered", lambda _: dict.fromkeys(["svg", "pdf", "png"], b"")
    )
    methods = {"a0": "greedy", "a1": "rlf", "dsatur": "dsatur"}
    results = benchmark("karate", methods=methods, pool={"A": "a?"}, anytime=True, out="out", workers=0)
    for entry in ("settings", "hardware", "versions", "digests", "pools", "reference", "offered_terms", "finished"):
        write_record(Path("out"), results.record | {entry: [1]})
        with pytest.raises(ValueError, match=r"cannot read the benchmark in out: .*\[1\]"):
            read_results("out")
    write_record(Path("out"), results.record)
    whole = (journal := Path("out/journal.jsonl")).read_text()
    for text in (whole + "[1.5, {}]\n", whole.replace('"group": "karate"', '"group": 0'), "\0" + whole):
        journal.write_text(text)
        with pytest.raises(ValueError, match=r"journal\.jsonl is damaged"):
            read_results("out")
    journal.write_text(whole.replace('"status"', '"statuz"'))
    write_record(Path("out"), results.record | {"finished": False})
    with pytest.raises(ValueError, match="a job has no entry 'status'"):
        benchmark("karate", methods=methods, anytime=True, out="out", workers=0)

    journal.unlink()
    rows = (runs := Path("out/results.csv")).read_bytes().splitlines(keepends=True)
    runs.write_bytes(b"".join(rows[:-1]))
    with pytest.raises(ValueError, match=r"has runs that results\.csv lacks"):
        read_results("out")
    benchmark("karate", methods=methods, workers=0).save("out")
    assert len(results.history) == 3 and read_results("out").history.empty
