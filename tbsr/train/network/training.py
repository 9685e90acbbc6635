"""Gradient descent on CTC and a frame-wise loss. It is the only part that needs torch.

All chance comes from seeds that name the step, and a batch always has the same shards, so the
result depends on neither the number of jobs nor interruptions.
"""

import logging
import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from tbsr.acoustic.network_scorer import BLANK, Heads
from tbsr.acoustic.tree import POSITIONS
from tbsr.frontend.learnt_projection import LearntProjection, forward
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.journal import Journal
from tbsr.runtime.parallel import Workers
from tbsr.runtime.processor import has_bfloat16
from tbsr.settings.sections import ProjectSettings
from tbsr.train.network.examples import Examples, dropout_mask
from tbsr.train.network.outputs import output_parts
from tbsr.train.network.schedule import BATCH_FRAMES, SHARDS, scaled_epochs, step_size

log = logging.getLogger(__name__)

TAPS = 11
WEIGHT_DECAY, LONGEST_GRADIENT, DROPOUT = 0.01, 2.0, 0.1
#: The weight of the frame-wise loss, beside CTC's for each label.
FRAME_LOSS = 0.3


class _State(NamedTuple):
    """Of AdamW. Each is flat."""

    weights: Floats
    exp_avg: Floats
    exp_avg_sq: Floats


def train_network(
    examples: Examples,
    phones: Sequence[str],
    dimensions: int,
    settings: ProjectSettings,
    workers: Workers,
    journal: Journal,
) -> tuple[LearntProjection, Heads]:
    network = _Network(examples, phones, dimensions, settings)
    epochs = settings.epochs or scaled_epochs(examples.size)
    steps = min(math.ceil(examples.size / BATCH_FRAMES), len(examples.utterances))
    log.info("training the network for %d epochs on the %s", epochs, network.device.type.upper())

    def epoch(state: _State, number: int) -> _State:
        weights, *moments = (torch.tensor(array, device=network.device) for array in state)
        optimiser = torch.optim.AdamW(
            [weights.requires_grad_()], weight_decay=WEIGHT_DECAY, fused=True
        )
        done = torch.tensor(float(number * steps), device=network.device)
        optimiser.state[weights] = dict(zip(_State._fields[1:], moments, strict=True), step=done)
        batches, total = examples.batches(steps, np.random.default_rng(number)), 0.0
        for step, batch in enumerate(batches, start=number * steps):
            shards = [*enumerate(filter(len, np.array_split(batch, SHARDS)), start=step * SHARDS)]
            losses, gradients = zip(
                *threads.map(partial(network.gradient, weights), shards), strict=True
            )
            weights.grad = sum(gradients[1:], gradients[0]) / len(shards)
            torch.nn.utils.clip_grad_norm_(weights, LONGEST_GRADIENT)
            optimiser.param_groups[0]["lr"] = step_size((step + 0.5) / (epochs * steps))
            optimiser.step()
            total += np.mean(losses) / steps
        log.debug("network, epoch %d: loss %.3f", number + 1, total)
        return _State(*(tensor.detach().cpu().numpy() for tensor in (weights, *moments)))

    torch.set_num_threads(1)
    torch.backends.cudnn.deterministic = True
    start = network.initial_weights()
    state = _State(start, np.zeros_like(start), np.zeros_like(start))
    with workers.local() as threads:
        state = journal.iterate("network", state, epoch, epochs, shown=True)
    *layers, head = (
        tensor.cpu().numpy()
        for tensor in network.unpacked(torch.tensor(state.weights, device=network.device))
    )
    heads = Heads(head[:-1], head[-1], examples.log_priors())
    return LearntProjection(*network.standardisation, *layers), heads


class _Network:
    """The loss, as a function of one flat vector of weights."""

    def __init__(
        self, examples: Examples, phones: Sequence[str], dimensions: int, settings: ProjectSettings
    ) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.examples, self.standardisation = examples, examples.standardisation()
        self.parts = torch.tensor(output_parts(phones), device=self.device)
        width, blocks, inputs = settings.width, settings.blocks, examples.frames.width
        #: The shape and fan-in of each of `LearntProjection`'s layers, and then of the heads.
        self.layers = [
            ((inputs, width), inputs),
            ((blocks, width, TAPS), TAPS),
            ((blocks, width, 2 * width), width),
            ((blocks, 2 * width), width),
            ((blocks, 2 * width, width), 2 * width),
            ((width, dimensions), width),
            ((dimensions + 1, len(self.parts)), dimensions),
        ]

    def initial_weights(self) -> Floats:
        random = np.random.default_rng(0)
        layers = [random.uniform(-1, 1, shape) / fan_in**0.5 for shape, fan_in in self.layers]
        return np.concatenate(layers, axis=None, dtype=np.float32)

    def unpacked(self, weights: torch.Tensor) -> list[Any]:
        shapes = [shape for shape, _ in self.layers]
        flat = weights.split([*map(math.prod, shapes)])
        *layers, head = (part.view(shape) for part, shape in zip(flat, shapes, strict=True))
        return [*layers, head @ self.parts]

    def gradient(self, weights: torch.Tensor, shard: tuple[int, Ints]) -> tuple[float, Any]:
        """The loss of some utterances, laid end to end, and its gradient. A seed comes first."""
        torch.set_num_threads(1)
        random = np.random.default_rng([1, shard[0]])
        tensor = partial(torch.as_tensor, device=self.device)
        *layers, head = self.unpacked(weights)
        projection = LearntProjection(*self.standardisation, *layers)
        drawn = [self.examples.draw(u, projection, random) for u in shard[1]]
        inputs, states, labels = map(np.concatenate, zip(*drawn, strict=True))

        def dropout(hidden: torch.Tensor) -> torch.Tensor:
            return hidden * tensor(dropout_mask(random, DROPOUT, hidden.shape))

        with torch.autocast("cpu", torch.bfloat16, has_bfloat16()):
            hidden = forward(projection, tensor(inputs), _convolve, dropout)
        logits = (hidden.float() @ head[:-1] + head[-1]).cpu()  # on a GPU, CTC would not repeat
        count, lengths = logits.shape[1] // (1 + POSITIONS), [len(one.states) for one in drawn]
        loss = functional.ctc_loss(
            torch.nn.utils.rnn.pad_sequence([*logits[:, :count].log_softmax(1).split(lengths)]),
            torch.tensor(labels),
            tuple(lengths),
            tuple(len(one.labels) for one in drawn),
            BLANK,
            reduction="sum",
            zero_infinity=True,
        ) / max(len(labels), len(inputs) / 10)
        loss += FRAME_LOSS * functional.cross_entropy(logits[:, count:], torch.tensor(states))
        return loss.item(), torch.autograd.grad(loss, weights)[0]


def _convolve(frames: torch.Tensor, taps: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", enabled=False):  # it is slower in bfloat16
        image = frames.float()[None, None].permute(0, 3, 1, 2)  # conv1d would copy it
        kernel = taps[:, None, None]
        return functional.conv2d(image, kernel, padding="same", groups=len(taps))[0, :, 0].T
