import pickle
import re

import gymnasium as gym
import matplotlib
import networkx as nx
import numpy as np
import pytest
from helpers import CONVENTIONAL, ONE_WAY, first_legal, play

from gym_gcp import as_graph
from gym_gcp.graphs.drawing import layout, palette

matplotlib.use("Agg")


def test_text_shows_the_path_and_the_colors():
    env = gym.make(ONE_WAY, graphs=nx.path_graph(4), render_mode="ansi", color_rule="first_fit")
    with pytest.raises(gym.error.ResetNeeded):
        env.render()
    env.reset()
    for vertex in (0, 2, 2, 1):
        env.step(vertex)
    lines = re.sub(r"\x1b.*?m", "", env.render()).splitlines()
    assert lines[:4] == ["m(2, 3): 2 colors, 3 of 4 vertices", "   2 . . . @ .", "   1 . o o . .", "   0 o . . . ."]
    assert [line.split() for line in lines[5:]] == [list("001"), list("1102"), list("2013"), list("3.2")]


@pytest.mark.parametrize("env_id", [ONE_WAY, CONVENTIONAL])
def test_a_picture_shows_each_of_30_colors_on_both_sides(env_id):
    env = gym.make(env_id, graphs=nx.complete_graph(30), render_mode="rgb_array")
    play(env, first_legal)
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((480, 960, 3), np.uint8)
    for rgb in palette(np.arange(30)) * 255:
        matches = np.abs(frame - rgb).max(2) <= 1
        assert matches[:, :480].sum() > 100
        assert matches[:, 480:].sum() > 10
    np.testing.assert_equal(pickle.loads(pickle.dumps(env)).render(), frame)


@pytest.mark.parametrize("graph", [nx.empty_graph(1), nx.star_graph(60), nx.empty_graph(9), nx.path_graph(600)])
def test_no_vertex_hides_another(graph):
    spots = layout(as_graph(graph))
    distances = np.hypot(*(spots[:, None] - spots).T) + 9 * np.eye(len(spots))
    assert distances.min() > 1.4 / np.sqrt(len(spots))


def test_record_video(tmp_path):
    env = gym.make(ONE_WAY, graphs=nx.cycle_graph(3), render_mode="rgb_array")
    with gym.wrappers.RecordVideo(env, str(tmp_path / "videos")) as recorded:
        play(recorded, first_legal)
    assert (tmp_path / "videos/rl-video-episode-0.mp4").stat().st_size > 1000


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_a_window_follows_each_step_and_closes():
    from matplotlib import pyplot

    with gym.make(ONE_WAY, graphs=nx.path_graph(2), render_mode="human") as env:
        play(env, first_legal)
        assert pyplot.gcf().axes[1].get_title() == "m(2, 2)"
    assert not pyplot.get_fignums()


def test_vector_environments_render_like_single_ones():
    envs, env = gym.make_vec(ONE_WAY, 2, render_mode="ansi"), gym.make(ONE_WAY, render_mode="ansi")
    envs.reset(seed=0), env.reset(seed=1)
    envs.step([3, 5]), env.step(5)
    assert envs.render()[1] == env.render()
