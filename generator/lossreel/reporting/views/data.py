"""View models of the data."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lossreel.datasets.axis_limits import Interval
from lossreel.datasets.dataset import Dataset, SyntheticDataset, TabularDataset
from lossreel.datasets.projection import InputProjection
from lossreel.datasets.samples import Samples
from lossreel.datasets.scaling import ROBUST_CLIP, ColumnScaling, round_statistics
from lossreel.plotting.points import locate_points
from lossreel.reporting.views.base import define_view_model


@define_view_model
class ColumnScalingView:
    method: str
    center: float
    scale: float
    shift: float
    is_median_dominant: bool  # the interquartile range is 0, so "robust" divides by another measure of spread
    tex: str  # the formula in terms of the raw value v, with its constants


@define_view_model
class PlaneView:
    """How the figures show the inputs."""

    kind: str
    dimension: int
    is_slice: bool
    axis_names: tuple[str, ...]
    log_axis_names: tuple[str, ...]
    variance_fraction: float
    out_of_range_count: int
    clipped_target_count: int  # outside the range of the color map


@define_view_model
class DataView:
    task: str
    classes: int
    column_count: int
    features: tuple[str, ...]
    neighbour_accuracy: float | None
    neighbour_score: float
    neighbour_class_scores: tuple[float, ...]
    neighbour_rmse: float | None
    input_tex: Sequence[str]
    row_count: int
    has_test_split: bool
    is_reference_ring: bool
    noise: float | None
    mean: Sequence[float] | None
    std: Sequence[float] | None
    scaling: Sequence[ColumnScalingView]
    robust_clip: int
    target_mean: float | None
    target_std: float | None
    plane: PlaneView


@define_view_model
class PointsView:
    xy: NDArray[np.float64]
    labels: NDArray[np.int64] | None
    targets: NDArray[np.float64] | None
    class_names: tuple[str, ...]
    axis_names: tuple[str, ...]
    label_name: str
    left_out: int
    constant_column_count: int

    def __len__(self) -> int:
        return len(self.xy)


def build_data_view(
    data: Dataset, xlim: Interval | None = None, ylim: Interval | None = None, samples: Samples | None = None
) -> DataView:
    """Describe `data`. `samples`, by default its reference samples, are those pictured within `xlim` and `ylim`."""
    baseline, training = data.neighbor_baseline, data.reference_samples
    is_file, is_target_scaled = isinstance(data, TabularDataset), data.target_scaling.method != "none"
    return DataView(
        task=data.task,
        classes=data.classes,
        column_count=data.column_count,
        features=data.features,
        neighbour_accuracy=baseline.score if data.classes else None,
        neighbour_score=baseline.score,
        neighbour_class_scores=baseline.class_scores,
        neighbour_rmse=baseline.rmse,
        input_tex=data.input_tex,
        row_count=len(data.samples) if isinstance(data, TabularDataset) else data.training_count,
        has_test_split=data.has_test_split,
        is_reference_ring=data.is_reference_ring,
        noise=data.noise if isinstance(data, SyntheticDataset) else None,
        mean=training.X.mean(0).tolist() if is_file else None,
        std=training.X.std(0).tolist() if is_file else None,
        scaling=list(map(_build_scaling_view, data.scaling.columns, training.X.T, strict=True)),
        robust_clip=ROBUST_CLIP,
        target_mean=data.target_scaling.center if is_target_scaled else None,
        target_std=data.target_scaling.scale if is_target_scaled else None,
        plane=build_plane_view(data.projection, samples or training, xlim, ylim),
    )


def build_plane_view(
    projection: InputProjection, samples: Samples, xlim: Interval | None = None, ylim: Interval | None = None
) -> PlaneView:
    """Describe the figures that show `samples` through `projection`, within `xlim` and `ylim`."""
    points = locate_points(samples, projection, projection.fit_axis_limits(samples, xlim, ylim))
    axes = zip(projection.axis_names, projection.axis_scales, strict=True)
    return PlaneView(
        kind=projection.kind,
        dimension=projection.dimension,
        is_slice=projection.is_slice,
        axis_names=projection.axis_names,
        log_axis_names=tuple(name for name, scale in axes if scale == "log"),
        variance_fraction=projection.variance_fraction,
        out_of_range_count=points.out_of_range_count,
        clipped_target_count=sum(points.clipped_counts),
    )


def build_points_view(samples: Samples) -> PointsView:
    return PointsView(
        xy=samples.X,
        labels=samples.y if samples.class_names else None,
        targets=None if samples.class_names else samples.y,
        class_names=samples.class_names,
        axis_names=samples.feature_names,
        label_name=samples.target_name,
        left_out=samples.dropped_row_count,
        constant_column_count=samples.constant_column_count,
    )


def _build_scaling_view(column: ColumnScaling, values: NDArray[np.float64]) -> ColumnScalingView:
    # Four significant digits of the scale, which is all that "robust" and "log" have.
    center, scale = round_statistics(column.center, column.scale)
    value = "v"
    if column.method == "log":
        value = rf"\log_{{10}}(v + {_format_tex_number(column.shift)})" if column.shift else r"\log_{10} v"
    tex = f"({value} {'+' if center < 0 else '-'} {_format_tex_number(abs(center))}) / {_format_tex_number(scale)}"
    if column.method == "robust":
        tex = rf"\mathrm{{clip}}({tex})"
    return ColumnScalingView(
        method=column.method,
        center=column.center,
        scale=column.scale,
        shift=column.shift,
        is_median_dominant=column.method == "robust" and not np.ptp(np.quantile(values, (0.25, 0.75))),
        tex="v" if column.method == "none" else tex,
    )


def _format_tex_number(value: float) -> str:
    mantissa, _, exponent = repr(value).removesuffix(".0").partition("e")
    return rf"({mantissa} \times 10^{{{int(exponent)}}})" if exponent else mantissa
