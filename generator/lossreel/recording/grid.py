"""The inputs at which every snapshot evaluates the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lossreel.arrays import BoolArray, FloatArray
from lossreel.datasets.axis_limits import AxisLimits
from lossreel.datasets.projection import InputProjection
from lossreel.training.history import GRID_RESOLUTION

_LINE_RESOLUTION = 1001  # finer than a pixel, so that a tree's steps need no refinement


@dataclass(frozen=True, eq=False)
class QueryGrid:
    """The sample inputs, followed by the nodes of the plot grid."""

    sample_inputs: FloatArray  # the training rows, then the test rows
    projection: InputProjection
    axis_limits: AxisLimits

    @property
    def sample_count(self) -> int:
        return len(self.sample_inputs)

    @property
    def shape(self) -> tuple[int, ...]:
        return (_LINE_RESOLUTION,) if self.projection.dimension == 1 else (GRID_RESOLUTION, GRID_RESOLUTION)

    @cached_property
    def inputs(self) -> FloatArray:
        return np.vstack([self.sample_inputs, self.build_node_inputs(self.shape[0])])

    @cached_property
    def sample_mask(self) -> BoolArray:
        """The node nearest to each sample that is within the axis limits."""
        dimension = self.projection.dimension
        coordinates = self.projection.project(self.sample_inputs)
        start, end = np.transpose([self.axis_limits.x, self.axis_limits.y[::-1]][:dimension])
        fractions = (coordinates - start) / (end - start)
        indices = np.rint(fractions[((fractions >= 0) & (fractions <= 1)).all(1)] * (self.shape[0] - 1)).astype(int)
        mask = np.zeros(self.shape, bool)
        mask[*indices.T[::-1]] = True
        return mask

    def build_node_inputs(self, resolution: int) -> FloatArray:
        """The model inputs at a grid of `resolution` nodes along each plot axis."""
        limits = self.axis_limits
        nodes = limits.get_x_grid(resolution) if self.projection.dimension == 1 else limits.grid(resolution)
        return self.projection.lift(nodes)

    def build_lattice_mask(self, stride: int) -> BoolArray:
        """Every `stride`-th node along each axis."""
        mask = np.zeros(self.shape, bool)
        mask[(slice(None, None, stride),) * mask.ndim] = True
        return mask
