"""Updating a model's network from its replay buffer."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from stable_baselines3.common.utils import update_learning_rate

from gym_gcp.agents.lomac.averaging import AVERAGED_EVERY, WeightAverage
from gym_gcp.agents.lomac.logs import record_update
from gym_gcp.agents.lomac.losses import Batch, new_batch
from gym_gcp.agents.lomac.pipeline import Pipeline

if TYPE_CHECKING:
    from gym_gcp.agents.lomac.algorithm import LOMAC


def update_network(model: LOMAC, pipeline: Pipeline, gradient_steps: int, batch_size: int) -> None:
    """Make the updates. After the last of a run, the network takes the average of its weights, if one was kept."""
    policy, replay, settings, generator = model.policy, model.replay_buffer, model.settings, model._generator
    policy.set_training_mode(True)
    parameters = [parameter for group in policy.optimizer.param_groups for parameter in group["params"]]
    if known := policy.q_net.known_return:
        known.split = known.split._replace(gamma=model.gamma)

    def draw() -> Batch:
        sample = replay.sample(batch_size, model.importance_exponent, generator, model.n_steps, model.gamma)
        own = np.random.default_rng(generator.integers(2**63)) if pipeline.ahead else generator
        return new_batch(policy.q_net, sample, settings, own)

    for _ in range(gradient_steps if replay.size() else 0):
        rate = model._scheduled_rate()
        update_learning_rate(policy.optimizer, rate)
        batch, loss, errors = pipeline.evaluate(draw)
        if not np.isfinite(errors).all():
            raise FloatingPointError("training diverged: lower the learning rate")
        _descend(model, loss, parameters, rate)
        kept = replay.still_holds(batch.sample)
        replay.update_priorities(batch.sample.slots[kept], errors[kept], model.priority_exponent)
        model._n_updates += 1
        record_update(model.logger, errors, batch.sample.weights, rate, model._n_updates)
        _follow_weights(model)
    if model._average and model.num_timesteps >= model._total_timesteps:
        model._average.apply()


def _descend(model: LOMAC, loss: torch.Tensor, parameters: list[torch.Tensor], rate: float) -> None:
    model.policy.optimizer.zero_grad()
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(parameters, model.max_grad_norm, foreach=loss.is_cpu or None)
    if model.weight_decay:
        with torch.no_grad():
            torch._foreach_mul_([own for own in parameters if own.grad is not None], 1 - rate * model.weight_decay)
    model.policy.optimizer.step()


def _follow_weights(model: LOMAC) -> None:
    if model._average and model._n_updates % AVERAGED_EVERY == 0:
        model._average.add()
    elif not model._average and model.num_timesteps > model._average_from:
        model._average = WeightAverage(model.policy.q_net)
