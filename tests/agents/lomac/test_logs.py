import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import SESSION_START_INFO_TAG, parse_session_start_info_plugin_data

from gym_gcp.agents import LOMAC
from gym_gcp.wrappers import make_sb3_vec


def logged(folder, **arguments):
    envs = make_sb3_vec(num_envs=4, graphs="er:n=10,p=0.4")
    model = LOMAC("PseudonodePolicy", envs, seed=3, tensorboard_log=folder, batch_size=8, learning_starts=100)
    model.learn(1000, **arguments)
    return EventAccumulator(str(folder / "LOMAC_1")).Reload()


def test_a_short_run_has_curves_and_hyperparameters(tmp_path):
    events = logged(tmp_path)
    assert len(events.Scalars("rollout/colors")) >= 45 and len(events.Scalars("train/loss")) >= 40
    values = parse_session_start_info_plugin_data(events.PluginTagToContent("hparams")[SESSION_START_INFO_TAG]).hparams
    numbers = [values[name].number_value for name in ("batch_size", "seed", "envs", "learning_rate.peak")]
    assert (numbers, values["policy_kwargs.view"].string_value) == ([8, 3, 4, 1e-3], "class")


@pytest.mark.parametrize(("interval", "records"), [(30, 4), (None, 1)])
def test_an_interval_in_episodes_is_honored(tmp_path, interval, records):
    assert len(logged(tmp_path, log_interval=interval).Scalars("rollout/colors")) == records
