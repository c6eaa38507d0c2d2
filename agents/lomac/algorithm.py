"""``LOMAC``: deep Q-learning on the one-way chain, as a Stable-Baselines3 algorithm."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import GymEnv, MaybeCallback, RolloutReturn

from gym_gcp._utils.arrays import Array
from gym_gcp._utils.checks import check_choice, check_flag, check_integer
from gym_gcp._utils.interrupts import Interrupted, deferred_interrupt
from gym_gcp.agents import model_files
from gym_gcp.agents.decoding.methods import color_with
from gym_gcp.agents.lomac import logs
from gym_gcp.agents.lomac import model_files as lomac_files
from gym_gcp.agents.lomac.averaging import WeightAverage
from gym_gcp.agents.lomac.episode_log import EpisodeLog
from gym_gcp.agents.lomac.memory import check_memory
from gym_gcp.agents.lomac.pipeline import Pipeline
from gym_gcp.agents.lomac.policy import Exploration, PseudonodePolicy
from gym_gcp.agents.lomac.rewards import RewardFit
from gym_gcp.agents.lomac.rollouts import Rollouts
from gym_gcp.agents.lomac.schedule import WarmupDecay
from gym_gcp.agents.lomac.settings import FINE_TUNING, TRANSITIONS_PER_UPDATE, Settings, check_view, resolve
from gym_gcp.agents.lomac.updates import update_network
from gym_gcp.agents.networks.architecture import Architecture, find_class
from gym_gcp.agents.replay.buffer import PrioritizedReplay
from gym_gcp.agents.torch_runtime import find_device, one_thread
from gym_gcp.agents.views.catalog import VIEWS, check_observation_keys, views_for
from gym_gcp.agents.views.states import CHANGED_OBSERVATION
from gym_gcp.envs.partial_coloring import COLOR, NUM_ATTRIBUTES
from gym_gcp.graphs.seen import inherit_seen, seen_notes
from gym_gcp.wrappers.methods import as_method


class LOMAC(OffPolicyAlgorithm):
    """The LOMAC agent: a graph network that learns by prioritized Q-learning which vertex to color next.

    It is a Stable-Baselines3 algorithm, and the arguments that SB3's DQN has mean the same here. Its weights do not
    depend on the size of the graph.

    The default, ``view="class"``, is our extension of the paper's agent. It plays one color class at a time on
    engineered features, and computes returns of its own, so it refuses an environment whose reward has been changed.
    ``policy_kwargs={"view": "graph"}`` reads the environment's six attributes and learns from the environment's reward.

    Args:
        policy: ``"PseudonodePolicy"``, that class, or a subclass of it.
        env: An environment, an id or an SB3 ``VecEnv``. ``None`` gives a model that only predicts. On
            ``GraphColoring-Conventional-v0`` the agent chooses colors, and always learns from the reward.
        preset: ``"default"``, or ``"paper"`` for the paper's Algorithm 1 and Table 3. Other arguments override it.
        policy_kwargs: The network and its optimizer. ``view`` is ``"class"`` or ``"graph"``. ``encoder_class`` is any
            PyTorch Geometric model, and ``encoder_kwargs`` its arguments. The arguments of the default encoder,
            `PseudonodeEncoder`, may stand at the top level. The others are ``optimizer_class``, ``optimizer_kwargs``,
            ``dueling``, the class view's ``color_weight`` and ``compact``, and the graph view's ``known_return``,
            ``temperature``, ``dueling_mean``, ``scaling`` and ``colored_rows``, which the manual explains.
        stats_window_size: The number of recent episodes that the logged means are taken over.
        tensorboard_log: A folder for TensorBoard's curves.
        verbose: 1 prints the logged values as training goes on.
        seed: The seed of the weights, the graphs and the exploration.
        device: ``"cpu"``, ``"cuda"``, or ``"auto"`` for CUDA where there is one.
        **settings: Any field of `Settings`, such as ``learning_rate``, ``gamma`` or ``batch_size``.

    Attributes:
        interrupted: Whether Ctrl-C ended the last `learn` call.
        notes: JSON values that are saved with the model, such as the recipe that trained it. Under ``"seen"`` are
            digests of the graphs that it was trained and validated on, by which `benchmark` knows them.

    Raises:
        ValueError: If an argument is unknown or out of range, if the environment is of another kind, or if one update
            would not fit in memory.

    Example:
        >>> import gymnasium as gym, networkx as nx
        >>> from torch_geometric.nn.models import GIN
        >>> from gym_gcp.agents import LOMAC
        >>> network = {"encoder_class": GIN, "encoder_kwargs": {"hidden_channels": 32, "num_layers": 3}}
        >>> model = LOMAC("PseudonodePolicy", gym.make("GraphColoring-OneWay-v0"), policy_kwargs=network, seed=0)
        >>> model.learn(100).color(nx.cycle_graph(9)).num_colors
        3
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = {"PseudonodePolicy": PseudonodePolicy}
    policy: PseudonodePolicy
    replay_buffer: PrioritizedReplay  # type: ignore[assignment]
    _last_obs: Any

    target_update_interval: int
    exploration_fraction: float
    exploration_initial_eps: float
    exploration_final_eps: float
    weight_decay: float
    averaging: float
    n_steps: int
    backups: int
    max_grad_norm: float
    priority_exponent: float
    importance_exponent: float
    mask_actions: bool
    batches_ahead: int | None
    mixed_precision: bool

    def __init__(
        self,
        policy: str | type[PseudonodePolicy],
        env: GymEnv | str | None,
        *,
        preset: str = "default",
        policy_kwargs: dict[str, Any] | None = None,
        stats_window_size: int = 100,
        tensorboard_log: str | os.PathLike[str] | None = None,
        verbose: int = 0,
        seed: int | None = None,
        device: torch.device | str = "auto",
        **settings: Any,
    ) -> None:
        if isinstance(policy, str) and ":" not in policy:
            policy = self.policy_aliases[check_choice("policy", policy, self.policy_aliases)]  # type: ignore[assignment]
        super().__init__(
            find_class("policy", policy, PseudonodePolicy),
            env,  # type: ignore[arg-type]
            learning_rate=0.0,
            stats_window_size=check_integer("stats_window_size", stats_window_size, 1),
            tensorboard_log=None if tensorboard_log is None else os.fspath(tensorboard_log),
            verbose=int(verbose),
            device=find_device(device),
            support_multi_env=True,
            seed=None if seed is None else check_integer("seed", seed, 0, 2**32 - 1),
            sde_support=False,
        )
        if env is None:
            self.observation_space, self.action_space, self.n_envs = _SMALLEST_SPACE, spaces.Discrete(1), 1
        vertices, edges = self._check_env()
        views = list(VIEWS.values()) if env is None else views_for(self.observation_space.keys())  # type: ignore[attr-defined]
        self._given_settings, self.policy_kwargs = resolve(preset, settings, policy_kwargs or {}, views, vertices)
        self.interrupted = False
        self.notes: dict[str, Any] = {}
        self._episode_log = EpisodeLog(stats_window_size)
        self.exploration_rate = 0.0
        self._lifetime_steps = 0  # unlike num_timesteps, never reset: the schedules follow it
        self._exploration_steps: int | None = None
        self._generator = np.random.default_rng(self.seed)
        self._stop = threading.Event()
        self._log_schedule = logs.LogSchedule()
        self._pipeline: Pipeline | None = None
        self._average: WeightAverage | None = None
        self._average_from = math.inf
        self._force_reset, self._in_mid_step, self._reward_fit = True, False, RewardFit()
        if stock := self.policy_class is PseudonodePolicy:  # the largest of the paper's networks must not even be built
            network = {key: value for key, value in self.policy_kwargs.items() if not key.startswith("optimizer_")}
            check_memory(Architecture.from_kwargs(network), self._given_settings, vertices, edges, self.device)
        self._setup_model()
        if stock:  # with every default written out, so that a saved model does not change with later defaults
            optimizer = {key: value for key, value in self.policy_kwargs.items() if key not in network}
            self.policy_kwargs = self.policy.architecture.to_kwargs() | optimizer
        else:
            check_memory(self.policy.architecture, self._given_settings, vertices, edges, self.device)

    def _check_env(self) -> tuple[int, int]:
        """Return the environment's capacity in vertices and edges."""
        parts = getattr(self.observation_space, "spaces", {})
        views_for(parts)
        if self._vec_normalize_env is not None:
            raise ValueError("LOMAC scales its own input: remove VecNormalize")
        if parts["vertices"].low[0, COLOR] >= 0:
            raise ValueError(CHANGED_OBSERVATION)
        return parts["vertices"].shape[0], parts["edges"].shape[0]

    def _setup_model(self) -> None:
        chosen = self._given_settings
        for entry in fields(chosen):
            setattr(self, entry.name, getattr(chosen, entry.name))
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        policy: Any = self.policy_class(
            self.observation_space, self.action_space, self.lr_schedule, **self.policy_kwargs
        )
        self.policy = policy.to(self.device)
        check_view(chosen, self.policy.q_net.view)
        self._fit_to_env()
        self.replay_buffer = PrioritizedReplay(self.buffer_size)

    def _fit_to_env(self) -> None:
        chosen = self._given_settings
        if self.env is not None:
            check_observation_keys(self.policy.q_net.view, getattr(self.observation_space, "spaces", {}))
        self.train_freq = chosen.train_freq or max(1, round(TRANSITIONS_PER_UPDATE / self.n_envs))
        if isinstance(chosen.train_freq, tuple) and chosen.train_freq[1] == "episode" and self.n_envs > 1:
            raise ValueError("a train_freq in episodes needs a single environment, as in SB3")
        if chosen.gradient_steps is None:
            self.gradient_steps = max(1, round(self.n_envs / TRANSITIONS_PER_UPDATE))
        self._convert_train_freq()

    def _setup_lr_schedule(self) -> None:
        self.lr_schedule = lambda _: self._scheduled_rate()

    def _scheduled_rate(self) -> float:
        rate: Any = self.learning_rate
        if isinstance(rate, WarmupDecay):
            return rate(self._n_updates + 1 if rate.unit == "updates" else self._lifetime_steps)
        return float(rate)

    @property
    def settings(self) -> Settings:
        """The hyperparameters now in force. Those left to follow the number of environments are ``None``."""
        current = {entry.name: getattr(self, entry.name) for entry in fields(Settings)}
        given = self._given_settings
        current.update(train_freq=given.train_freq, gradient_steps=given.gradient_steps)
        return Settings(**current)

    def set_env(self, env: GymEnv, force_reset: bool = True) -> None:
        """Train on another environment, of any capacity and number of copies. The replay buffer stays.

        Args:
            env: The environment.
            force_reset: ``False`` makes the next ``learn(..., reset_num_timesteps=False)`` go on from the model's last
                observation without a reset, as in SB3. The environment must then be in that state.

        Raises:
            ValueError: If the environment does not suit the model, which then keeps its old one.
        """
        before = vars(self).copy()
        try:
            wrapped = self._wrap_env(env, self.verbose)
            self.observation_space, self.action_space = wrapped.observation_space, wrapped.action_space
            self.n_envs = wrapped.num_envs
            super().set_env(wrapped, force_reset=force_reset)
            check_memory(self.policy.architecture, self.settings, *self._check_env(), self.device)
            self._fit_to_env()
            self._force_reset = check_flag("force_reset", force_reset)
        except ValueError:
            vars(self).update(before)
            raise

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | Literal["auto"] | None = "auto",
        tb_log_name: str = "LOMAC",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """Train the model. Each call starts new episodes.

        Args:
            total_timesteps: The environment steps to play, over all copies of the environment.
            callback: An SB3 callback, or a list of them.
            log_interval: The episodes between two records in the log, or ``None`` for only a last one. ``"auto"``
                spreads 50 records over the call, or one for every 4,000 steps if that is more.
            tb_log_name: The name of the run in TensorBoard.
            reset_num_timesteps: Whether ``num_timesteps`` and the log start from 0 again. The learning rate and the
                exploration always go on from where they were.
            progress_bar: Whether to show one.

        Returns:
            The model itself.

        Raises:
            Interrupted: After Ctrl-C, once the current step is done. The model keeps all that it has learned, and is
                the exception's ``result``.
            ValueError: If a wrapper has changed the observations, or has changed a reward that the view does not read.
            FloatingPointError: If training diverges.
        """
        if self.env is None:
            raise ValueError("this model has no environment: pass env= to load(), or call set_env()")
        total_timesteps = check_integer("total_timesteps", int(total_timesteps), 0)
        self._log_schedule = logs.LogSchedule(log_interval, total_timesteps)
        episodes: Any = self._log_schedule.episodes
        with one_thread(), deferred_interrupt() as self._stop, self._open_pipeline():
            try:
                super().learn(total_timesteps, callback, episodes, tb_log_name, reset_num_timesteps, progress_bar)
            finally:
                self._average, self._average_from = None, math.inf
            self.policy.set_training_mode(False)
            self.dump_logs()
        self.interrupted = self._stop.is_set()
        if self.interrupted:
            raise Interrupted(self)
        return self

    @property
    def stop_requested(self) -> bool:
        """Whether Ctrl-C is ending the present `learn` call, so that a callback should start no long work."""
        return self._stop.is_set()

    def _observation_to_continue(self) -> dict[str, Array] | None:
        """Return the environments' present observation, unless a callback has stopped us before we saw it."""
        if self._last_obs is None or self._in_mid_step:
            return None
        return {key: np.ascontiguousarray(self._last_obs[key]) for key in self.policy.q_net.view.observation_keys()}

    def _setup_learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        reset_num_timesteps: bool = True,
        tb_log_name: str = "LOMAC",
        progress_bar: bool = False,
    ) -> tuple[int, BaseCallback]:
        if self._exploration_steps is None and total_timesteps:
            self._exploration_steps = max(1, round(self.exploration_fraction * total_timesteps))
        # Between two calls the environment may have been used for something else, such as an evaluation.
        self._last_obs = None if self._force_reset else self._observation_to_continue()
        self._force_reset, self._in_mid_step = True, False
        if self._last_obs and self._last_obs["vertices"].shape[:2] != (self.n_envs, self._check_env()[0]):
            raise ValueError("force_reset=False needs an environment like the one that the model last played")
        result = super()._setup_learn(total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar)
        logs.record_start(self)
        self._average_from = self._total_timesteps - self.averaging * total_timesteps if self.averaging else math.inf
        self._rollouts = Rollouts(self, self.env)  # type: ignore[arg-type]
        return result

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> RolloutReturn:
        if self._stop.is_set():
            return RolloutReturn(0, 0, continue_training=False)
        return super().collect_rollouts(*args, **kwargs)

    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> tuple[Array, Array]:
        done = min(1.0, self._lifetime_steps / (self._exploration_steps or 1))
        self.exploration_rate = (1 - done) * self.exploration_initial_eps + done * self.exploration_final_eps
        rate = 1.0 if self._lifetime_steps < learning_starts else self.exploration_rate
        exploration = Exploration(rate, self._generator, self.policy.architecture.temperature)
        states, num_actions = self.replay_buffer.current_states(), self._last_obs["action_mask"].shape[1]
        choice = self.policy.choose(states, exploration, self.mask_actions, num_actions)
        self._decided, self._in_mid_step = choice.decided, True
        actions = self.policy.with_own_predict(choice, self._last_obs)
        return actions, actions

    def _store_transition(
        self,
        replay_buffer: Any,
        buffer_action: Array,
        new_obs: Any,
        reward: Array,
        dones: Array,
        infos: list[dict[str, Any]],
    ) -> None:
        self._rollouts.add_step(buffer_action, new_obs, reward, dones, infos)
        self._last_obs, self._in_mid_step = new_obs, False

    def _on_step(self) -> None:
        self._lifetime_steps += self.n_envs
        if self._lifetime_steps % self.target_update_interval < self.n_envs:
            self.policy.update_target(self.tau)
        if self._log_schedule.is_due(self):
            self.dump_logs()

    @contextmanager
    def _open_pipeline(self) -> Iterator[Pipeline]:
        """Give the pipeline of the running `learn` call, or else a new one that lasts for this block."""
        if self._pipeline:
            yield self._pipeline
            return
        ahead = self.settings.batches_ahead_on(self.device)
        self._pipeline = pipeline = Pipeline(self.policy.q_net_target, ahead, self.mixed_precision)
        try:
            yield pipeline
        finally:
            self._pipeline = None
            pipeline.close()

    def train(self, gradient_steps: int, batch_size: int = 64) -> None:
        """Update the network from the replay buffer. `learn` calls this between steps.

        Args:
            gradient_steps: The number of updates.
            batch_size: The transitions in each.

        Raises:
            FloatingPointError: If training diverges.
        """
        with self._open_pipeline() as pipeline:
            update_network(self, pipeline, gradient_steps, batch_size)

    def recent_episodes(self) -> dict[str, float]:
        """Return means over the last ``stats_window_size`` training episodes. Truncated ones have no colors."""
        return self._episode_log.means()

    def dump_logs(self) -> None:
        logs.record_episodes(self)
        super().dump_logs()

    def predict(
        self, observation: Any, state: Any = None, episode_start: Array | None = None, deterministic: bool = False
    ) -> tuple[Array, Any]:
        """Choose an uncolored vertex.

        Args:
            observation: One observation of the environment or a batch of them, of any capacity.
            state: Passed through, as by every SB3 model that is not recurrent.
            episode_start: Only recurrent models read it.
            deterministic: ``False`` plays a random action with the probability ``exploration_rate``.

        Returns:
            The action or the batch of actions, and ``state``.

        Raises:
            ValueError: If the observation is not the environment's own.

        Example:
            >>> import gymnasium as gym
            >>> from gym_gcp.agents import LOMAC
            >>> observation, _ = gym.make("GraphColoring-OneWay-v0").reset(seed=0)
            >>> action, _ = LOMAC.pretrained().predict(observation, deterministic=True)
            >>> int(observation["action_mask"][action])
            1
        """
        if deterministic:
            return self.policy.predict(observation, state, episode_start, deterministic)
        return self.policy.act(observation, Exploration(self.exploration_rate, self._generator)), state

    def q_values(self, observation: Any) -> Array:
        """Return the Q-value of each vertex. The largest is the action that `predict` chooses.

        With ``view="graph"`` a Q-value predicts the environment's return. With ``view="class"`` it is the first head
        plus, in the endgame, ``color_weight`` times the second, and a vertex that is forced is the only action.

        Args:
            observation: One observation of the environment or a batch of them, as arrays or tensors.

        Returns:
            An array of the shape of ``action_mask``. It is minus infinity where the vertex is not an action.

        Raises:
            ValueError: If the observation is not the environment's own.

        Example:
            >>> import gymnasium as gym
            >>> from gym_gcp.agents import LOMAC
            >>> observation, _ = gym.make("GraphColoring-OneWay-v0").reset(seed=0)
            >>> LOMAC.pretrained().q_values(observation).shape
            (40,)
        """
        return self.policy.q_values(observation)

    def color(self, graph: Any, *, samples: int = 1, seed: int | None = 0, reductions: bool = True) -> Any:
        """Color a graph of any size, or a list of graphs as one batch.

        Args:
            graph: Anything that `as_graph` converts, a list of such graphs, or a `GraphSet`.
            samples: The number of passes, of which the best is kept. The first is greedy and the others are noisy.
            seed: The seed of that noise.
            reductions: Whether the parts of the graph that need no choice are taken away first. With ``False`` the
                result is that of playing the environment with ``color_rule="first_fit"``.

        Returns:
            A verified `Coloring`, or a list of them.

        Raises:
            Interrupted: After Ctrl-C, once the pass is done. Its ``result`` is what would have been returned.

        Example:
            >>> import networkx as nx
            >>> from gym_gcp.agents import LOMAC
            >>> [result.num_colors for result in LOMAC.pretrained().color([nx.petersen_graph(), nx.wheel_graph(8)])]
            [3, 4]
        """
        self.policy.set_training_mode(False)
        player = as_method(self) if self.policy.has_own_predict else self.policy.q_net
        return color_with(player, graph, samples, seed, check_flag("reductions", reductions))

    def save(self, path: model_files.Location, exclude: Any = None, include: Any = None) -> None:
        """Write the model in one step, with its optimizer and schedules. The file holds no code.

        Args:
            path: A path, which gets ``.zip`` if it has no suffix, or an open binary file. A ``.safetensors`` path gets
                the weights only.
            exclude: ``["replay_buffer"]``, which is left out anyway, or nothing.
            include: ``["replay_buffer"]`` adds the replay buffer.

        Raises:
            OSError: If the file cannot be written. An earlier file of that name then stays whole.
        """
        lomac_files.save(self, path, set(include or ()), set(exclude or ()))

    @classmethod
    def load(
        cls,
        path: model_files.Location,
        env: GymEnv | str | None = None,
        device: torch.device | str = "auto",
        custom_objects: dict[str, Any] | None = None,
        print_system_info: bool = False,
        force_reset: bool = True,
        **overrides: Any,
    ) -> Self:
        """Open a saved model, without running any code from the file.

        Args:
            path: The file, with or without its ``.zip``, or an open binary file.
            env: An environment of any capacity to go on learning in.
            device: Where the model runs.
            custom_objects: The same as ``overrides``, as a dict.
            print_system_info: Whether to print the versions in use now, and those that saved the model.
            force_reset: As in `set_env`.
            **overrides: Constructor arguments to change, and the classes that the file can only name:
                ``encoder_class``, ``policy_class``, and an ``optimizer_class`` from outside ``torch.optim``. Any
                of the ``encoder_kwargs`` that were not plain values must be given again too.

        Returns:
            The model.

        Raises:
            FileNotFoundError: If there is no such file.
            ValueError: If the file is damaged, or if a class that it names is missing or is another one.

        Example:
            >>> from gym_gcp.agents import LOMAC
            >>> LOMAC.pretrained().save("model")
            >>> LOMAC.load("model", "GraphColoring-OneWay-v0", batch_size=8).batch_size
            8
        """
        model = lomac_files.load(cls, path, env, device, print_system_info, **(custom_objects or {}) | overrides)
        model._force_reset = check_flag("force_reset", force_reset)
        return model

    @classmethod
    def pretrained(cls, env: GymEnv | str | None = None, device: torch.device | str = "auto", **overrides: Any) -> Self:
        """Return the model that ships with the package.

        Args:
            env: An environment, if the model is to go on learning. It then explores at the rate 0.05 from the start,
                and learns at the constant rate 2e-4.
            device: Where the model runs.
            **overrides: Constructor arguments to change, as in `load`.

        Returns:
            The model.
        """
        return cls.load(model_files.PRETRAINED, env, device, **FINE_TUNING | overrides)

    def save_replay_buffer(self, path: model_files.Location) -> None:
        """Write the replay buffer alone, in the format of model files.

        Args:
            path: A path or an open binary file.

        Raises:
            OSError: If the file cannot be written.
        """
        model_files.write_archive(path, {"notes": seen_notes(self.notes)}, {"replay": self.replay_buffer.export()})

    def load_replay_buffer(self, path: model_files.Location, truncate_last_traj: bool = True) -> None:
        """Replace the replay buffer with a saved one.

        Args:
            path: A file from `save_replay_buffer`, or a model that was saved with its buffer.
            truncate_last_traj: As in DQN, only a hindsight replay buffer would read it.

        Raises:
            ValueError: If the file is damaged or has no buffer.
        """
        with model_files.opened(path) as (header, groups):
            lomac_files.restore_replay(self, groups["replay"])
            inherit_seen(self.notes, header.get("notes", {}), ["train"])

    def set_parameters(
        self, load_path_or_dict: Any, exact_match: bool = True, device: torch.device | str = "auto"
    ) -> None:
        """Take over the weights and the optimizer's state of another model.

        Args:
            load_path_or_dict: A saved model, or what ``get_parameters`` returned. Only a saved model also brings its
                record of the graphs that it has seen.
            exact_match: Whether every weight must be there.
            device: Where a saved model is opened.

        Raises:
            ValueError: If the weights do not fit this network.
        """
        if not isinstance(load_path_or_dict, dict):
            own = {"policy_class": type(self.policy), "policy_kwargs": self.policy_kwargs}
            with torch.random.fork_rng(devices=[]):
                other = self.load(load_path_or_dict, None, device, own, seed=None)
            inherit_seen(self.notes, other.notes)
            load_path_or_dict = other.get_parameters()
        super().set_parameters(load_path_or_dict, exact_match, device)

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []


_SMALLEST_SPACE = spaces.Dict(
    vertices=spaces.Box(-1, 1, (1, NUM_ATTRIBUTES)),
    action_mask=spaces.MultiBinary(1),
    chain=spaces.Box(0, 1, (2,), np.int32),
    edges=spaces.Box(-1, 0, (1, 2), np.int32),
)
"""What stands in for the observation space of a model without an environment."""
