"""Type aliases of the arrays that pass between the stages, and operations that several stages share."""

from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

type FloatArray = NDArray[Any]
type IntArray = NDArray[Any]
type BoolArray = NDArray[np.bool_]
type UInt8Array = NDArray[np.uint8]


def dilate_mask(mask: BoolArray, radius: int = 1) -> BoolArray:
    """Return the mask of the elements within `radius` of `mask` along every axis."""
    dilated = mask.copy()
    for axis in range(mask.ndim):
        view = np.moveaxis(dilated, axis, 0)
        for _ in range(radius):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return dilated


def pack_colors(rgb: FloatArray, bit_count: int = 8) -> IntArray:
    """Return one integer for each color of `rgb` (..., 3), from the highest `bit_count` bits of each channel."""
    packed = np.zeros(rgb.shape[:-1], np.int32)
    for channel in range(3):
        packed <<= bit_count
        packed |= rgb[..., channel].astype(np.uint8) >> (8 - bit_count)
    return packed
