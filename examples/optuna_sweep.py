"""Search LOMAC's settings with Optuna. The validation graphs choose, and the test graphs judge. Needs `optuna`."""

import argparse
from pathlib import Path

import numpy as np
import optuna

import gym_gcp
from gym_gcp.agents import LOMAC, ValidationCallback
from gym_gcp.wrappers import make_sb3_vec

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--graphs", type=int, default=1000, help="graphs in all, of which two fifths are held back")
parser.add_argument("--trials", type=int, default=8, help="settings to try")
parser.add_argument("--steps", type=int, default=12_000, help="environment steps of each trial")
parser.add_argument("--out", type=Path, default="sweep", help="the folder for each trial's best model and curves")
args = parser.parse_args()

# For graphs of your own, write gym_gcp.GraphSet("my_graphs").
graphs = gym_gcp.GraphSet(gym_gcp.generate("er:n=40,p=0.15", args.graphs))
train, validation, test = graphs.split(validation=0.2, test=0.2)


def objective(trial: optuna.Trial) -> float:
    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 3e-4, 1e-2, log=True),
        "backups": trial.suggest_int("backups", 2, 6),
        "target_update_interval": trial.suggest_int("target_update_interval", 200, 2000, log=True),
    }
    envs = make_sb3_vec(num_envs=16, graphs=train)
    model = LOMAC("PseudonodePolicy", envs, seed=0, tensorboard_log=args.out, **settings)
    callback = ValidationCallback(validation, args.out / f"trial_{trial.number}.zip", reductions=False)
    model.learn(args.steps, callback, tb_log_name=f"trial_{trial.number}")
    return callback.best_colors


def mean_colors(model: LOMAC) -> float:
    return np.mean([result.num_colors for result in model.color(list(test), reductions=False)])


study = optuna.create_study(direction="minimize", sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=4))
study.optimize(objective, args.trials)

print(f"the best settings, with {study.best_value:.3f} colors in validation: {study.best_params}")
print(f"mean colors on {len(test)} test graphs")
print(f"DSATUR    {np.mean([gym_gcp.color(graph, 'dsatur').num_colors for graph in test]):.3f}")
print(f"untrained {mean_colors(LOMAC('PseudonodePolicy', None, seed=0)):.3f}")
print(f"trained   {mean_colors(LOMAC.load(args.out / f'trial_{study.best_trial.number}.zip')):.3f}")
