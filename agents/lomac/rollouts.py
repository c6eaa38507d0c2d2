"""Following a model's episodes: what each step adds to the replay buffer, the logs and the fit of the rewards."""

from typing import TYPE_CHECKING, Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from gym_gcp._utils.arrays import Array
from gym_gcp.agents.lomac.rewards import check_rewards, reward_terms
from gym_gcp.agents.replay.buffer import Step
from gym_gcp.agents.seen_in_training import TrainingRecord
from gym_gcp.envs.partial_coloring import COLOR
from gym_gcp.graphs.graph import trusted_graph

if TYPE_CHECKING:
    from gym_gcp.agents.lomac.algorithm import LOMAC


class Rollouts:
    """Follows the episodes of one `learn` call, which begin with the model's last observation."""

    def __init__(self, model: LOMAC, envs: VecEnv) -> None:
        self._model, self._edges = model, np.zeros(model.n_envs, np.int64)
        self._record = TrainingRecord(model.notes, envs)
        model.replay_buffer.start_environments(model.n_envs)
        model._episode_log.start_environments(model.n_envs)
        for env in range(model.n_envs):
            self._begin_episode(env, model._last_obs)

    def _begin_episode(self, env: int, observation: dict[str, Array]) -> None:
        model = self._model
        start = model.policy.q_net.view.read({key: part[env : env + 1] for key, part in observation.items()})
        model.replay_buffer.begin_episode(env, start)
        graph = trusted_graph(start.indptr, start.indices[: start.indptr[-1]], range(len(start.colors)))
        model._episode_log.begin_episode(env, graph)
        self._record.begin_episode(env, graph)
        self._edges[env] = graph.num_edges

    def add_step(
        self, actions: Array, after: dict[str, Array], rewards: Array, dones: Array, infos: list[dict[str, Any]]
    ) -> None:
        """Take in a step of every environment, from the model's last observation to the one ``after`` it."""
        model, before = self._model, self._model._last_obs
        attributes, chain, terminated, finished = after["vertices"], after["chain"], dones.copy(), dones.copy()
        ended, colored_before = np.flatnonzero(dones).tolist(), before["chain"][:, 1]
        if ended:
            attributes, chain = attributes.copy(), chain.copy()
            for env in ended:
                last = infos[env]["terminal_observation"]
                attributes[env], chain[env] = last["vertices"], last["chain"]
                terminated[env], finished[env] = not infos[env].get("TimeLimit.truncated"), "num_colors" in infos[env]
        vertices, (used, colored) = model.policy.q_net.view.acted_vertices(actions, colored_before), chain.T
        colors, valid = attributes[np.arange(model.n_envs), vertices, COLOR], colored > colored_before
        model.replay_buffer.add(Step(actions, rewards, terminated, vertices, colors, colored), model._decided)
        self._follow_rewards(reward_terms(before, vertices, used, self._edges)[valid], rewards[valid])
        model._episode_log.add_step(valid)
        for env in ended:
            model._episode_log.end_episode(env, used[env] if finished[env] else None)
            self._begin_episode(env, after)

    def _follow_rewards(self, terms: Array, rewards: Array) -> None:
        network, fit = self._model.policy.q_net, self._model._reward_fit
        if not network.view.uses_rewards:
            check_rewards(terms, rewards)
        elif (known := network.known_return) and fit.add(terms, rewards):
            known.split = fit.fitted(known.split)
