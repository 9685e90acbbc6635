"""The learnt projection: a small convolutional network, whose last hidden layer gives frames."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tbsr.runtime.arrays import Floats

#: The network takes every so many frames, which is an encoder's own rate.
STRIDE = 2
#: In standard deviations. A few of an encoder's dimensions have rare, huge values.
CLIP = 6


class LearntProjection(NamedTuple):
    """A linear map, residual blocks of a depthwise convolution and two layers, and a bottleneck."""

    mean: Floats  # (inputs,)
    scale: Floats  # (inputs,)
    entry: Floats  # (inputs, W)
    taps: Floats  # (blocks, W, frames)
    up: Floats  # (blocks, W, 2 W)
    up_bias: Floats  # (blocks, 2 W)
    down: Floats  # (blocks, 2 W, W)
    bottleneck: Floats  # (W, dimensions)

    @property
    def width(self) -> int:
        return self.bottleneck.shape[1]

    def inputs(self, frames: Floats) -> Floats:
        """For every `STRIDE`th frame of a front end."""
        return ((frames - self.mean) * self.scale).clip(-CLIP, CLIP)

    def apply(self, frames: Floats) -> Floats:
        """A frame for each of a segment's, at half precision, as a front end stores them."""
        if not len(frames):
            return np.empty((0, self.width), np.float16)
        hidden = forward(self, self.inputs(frames[::STRIDE]), _convolve, np.asarray)
        return interpolated(hidden, np.arange(len(frames)) / STRIDE).astype(np.float16)


def forward(
    weights: LearntProjection,
    inputs: Any,
    convolve: Callable[[Any, Any], Any],
    dropout: Callable[[Any], Any],
) -> Any:
    """(T, dimensions). It serves NumPy's arrays in decoding, and torch's tensors in training."""
    hidden = inputs @ weights.entry
    blocks = weights.taps, weights.up, weights.up_bias, weights.down
    for taps, up, bias, down in zip(*blocks, strict=True):
        wide = _normalised(convolve(hidden, taps)) @ up + bias
        hidden = hidden + dropout(wide.clip(0) @ down)
    return _normalised(hidden) @ weights.bottleneck


def interpolated(frames: Floats, places: Floats) -> Floats:
    """The frames at fractional places. The first and last go on for ever."""
    places = places.clip(0, len(frames) - 1)
    before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
    shares = (places - before).astype(np.float32)[:, None]
    return frames[before] + shares * (frames[after] - frames[before])


def _normalised(frames: Any) -> Any:
    return frames * ((frames * frames).mean(-1, keepdims=True) + 1e-5) ** -0.5


def _convolve(frames: Floats, taps: Floats) -> Floats:
    size = taps.shape[1]
    windows = sliding_window_view(np.pad(frames, ((size // 2,) * 2, (0, 0))), size, axis=0)
    return np.einsum("twk,kw->tw", windows, np.ascontiguousarray(taps.T))
