"""Keeping the weights that have done best on the validation graphs."""

import copy
import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gym_gcp._utils.arrays import Array
from gym_gcp.agents import model_files
from gym_gcp.agents.compact.components import components_of
from gym_gcp.agents.compact.evolution import smooth_count
from gym_gcp.agents.compact.ways import Way
from gym_gcp.agents.decoding.decoder import Shortcuts, decode
from gym_gcp.agents.model_files.networks import describe_network
from gym_gcp.agents.networks.q_network import QNetwork
from gym_gcp.graphs.graph import Graph

_CHOICE_STEPS = 150
_LOG = logging.getLogger("gym_gcp")


class Keeper:
    """Holds the best weights for each way to play, and writes them to a file whenever they play better together.

    Attributes:
        counts: For each way, the `smooth_count` of its best weights on each graph.
        seconds: For each way, how long playing the graphs takes.
        first, kept: The counts of the model at the start, and of the one in the file.
    """

    def __init__(
        self, network: QNetwork, graphs: Sequence[Graph], out: Path, notes: Mapping[str, Any] | None = None
    ) -> None:
        self._notes = dict(notes or {})
        self._network, self._graphs, self._out = copy.deepcopy(network).eval(), graphs, out
        self.seconds: dict[Way | None, float] = {}
        self.first = self.kept = self._play(self._network, None)
        self.counts = {Way.PSEUDONODES: self.first}
        if network.compact:
            self.counts = {way: self._play(self._network, way) for way in Way}
            self._surveyed = [components_of(graph) for graph in graphs]
        self._write()
        if network.compact:
            self._choose_and_keep()

    def consider(self, network: QNetwork, way: Way) -> None:
        """Take over the weights with which ``network`` plays in this way, if they are the best so far."""
        counts = self._play(network, way)
        if np.log(counts / self.counts[way]).sum() >= 0:
            return
        self.counts[way] = counts
        weights = {
            name: value
            for name, value in network.state_dict().items()
            if (not name.startswith("compact.") if way is Way.PSEUDONODES else name == f"compact.{way.key}")
        }
        self._network.load_state_dict(weights, strict=False)
        self._choose_and_keep()

    def _choose_and_keep(self) -> None:
        counts = self.counts[Way.PSEUDONODES]
        if compact := self._network.compact:
            costs, surveyed = np.log([self.counts[way] for way in Way]).T, self._surveyed
            features = np.array([own.features for components in surveyed for own in components])
            if len(features):
                compact.fit_choice(features, np.repeat(costs, list(map(len, surveyed)), axis=0), _CHOICE_STEPS)
            counts = self._play(self._network, None)
        if np.log(counts / self.kept).sum() < 0 and np.ceil(counts).sum() <= np.ceil(self.first).sum():
            self.kept = counts
            self._write()
            _LOG.warning("validation: %.3f colors, from %.3f", np.ceil(counts).mean(), np.ceil(self.first).mean())

    def _play(self, network: QNetwork, way: Way | None) -> Array:
        started, decoded = time.monotonic(), decode(network, self._graphs, shortcuts=Shortcuts(way=way))
        self.seconds[way] = time.monotonic() - started
        return np.array(list(map(smooth_count, decoded.colors, decoded.bounds, strict=True)))

    def _write(self) -> None:
        model_files.write_weights(self._out, self._network, notes=self._notes, **describe_network(self._network))
