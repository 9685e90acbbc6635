"""How long utterances last, found without decoding them where a header can be believed."""

from collections.abc import Sequence
from statistics import fmean

from tbsr.corpus.audio import decoders
from tbsr.corpus.audio.sources import named_errors, open_source
from tbsr.corpus.utterance import Utterance
from tbsr.errors import AudioError

#: An estimate opens about this many recordings.
SAMPLE = 60


def duration(utterance: Utterance) -> float:
    """In seconds. An unreadable recording lasts none; whatever needs its samples reports it."""
    if utterance.end is not None:
        return utterance.end - utterance.start
    try:
        return max(_recording_seconds(utterance.source) - utterance.start, 0)
    except AudioError:
        return 0


def estimate_duration(utterances: Sequence[Utterance]) -> float:
    """The seconds of them all, from the segments' times and a sample of the other recordings."""
    timed = sum(duration(u) for u in utterances if u.end is not None)
    others = [u for u in utterances if u.end is None]
    sample = others[:: max(len(others) // SAMPLE, 1)]
    return timed + (len(others) * fmean(map(duration, sample)) if others else 0)


def _recording_seconds(source: str) -> float:
    seconds = 0.0
    with named_errors(source), open_source(source) as file:
        for part in decoders.examine(file):
            if (sound := decoders.open_seekable(file, part)) is not None:
                with sound:
                    seconds += sound.frames / sound.samplerate
            else:
                blocks = decoders.read_whole(file, [part])
                seconds += sum(len(block.channels) / block.rate for block in blocks)
    return seconds
