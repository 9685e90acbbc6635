"""Made-up speech, and the containers that it is stored in."""

from fractions import Fraction

import av
import numpy as np

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.utterance import Utterance

RATE = 16000


def babble(seconds, seed=0, rate=RATE):
    """Syllables of a buzz whose pitch wanders, with some breath. No two parts are alike."""
    random, time = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate

    def wandering(low, high, per_second):
        knots = np.arange(seconds * per_second + 2) / per_second
        return np.interp(time, knots, random.uniform(low, high, len(knots)))

    phase = 2 * np.pi * np.cumsum(wandering(100, 220, 5)) / rate
    buzz = sum(np.sin(n * phase) / n for n in range(1, 18))
    loudness = wandering(0.05, 1, 8) ** 3 * (np.sin(2 * np.pi * time + seed) < 0.9)
    return (0.2 * loudness * (buzz + 0.05 * random.normal(size=len(time)))).astype(np.float32)


def hiss(like, level, seed=9):
    return level * np.random.default_rng(seed).normal(size=np.shape(like)).astype(np.float32)


def read(source, start=0.0, end=None, channel=None):
    return read_audio(Utterance("u", str(source), "s", start, end, channel=channel), RATE)


def likeness(one, other):
    length = min(len(one), len(other))
    return np.corrcoef(one[:length], other[:length])[0, 1]


def time_of(part, samples):
    """Where the part is heard, in seconds."""
    size = 2 * len(samples)
    match = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(part, size).conj())
    return match.argmax() / RATE


def write_media(path, codec, *tracks, rate=RATE, retime=None, video=None, default=0, **options):
    """`retime` gives a packet's new time, or None to drop it. `video` is when pictures start."""
    with av.open(path, "w", options=options) as container:
        packets, layouts = [], ["mono" if track.ndim == 1 else "stereo" for track in tracks]
        streams = [container.add_stream(codec, rate, layout=layout) for layout in layouts]
        for number, stream in enumerate(streams):
            stream.disposition = int(number == default)
        if video is not None:
            picture_codec = "libvpx" if path.suffix == ".webm" else "mpeg4"
            pictures = container.add_stream(picture_codec, 10, width=32, height=32)
            for number in range(20):
                picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
                picture.pts, picture.time_base = round(10 * video) + number, Fraction(1, 10)
                packets += pictures.encode(picture)
            packets += pictures.encode(None)
        for stream, track, layout in zip(streams, tracks, layouts, strict=True):
            frame = av.AudioFrame.from_ndarray(np.atleast_2d(track), format="fltp", layout=layout)
            frame.rate, frame.pts = rate, 0
            for packet in [*stream.encode(frame), *stream.encode(None)]:
                time = float(packet.pts * packet.time_base)
                if (time := retime(time) if retime else time) is not None:
                    packet.pts = packet.dts = round(time / packet.time_base)
                    packets.append(packet)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path
