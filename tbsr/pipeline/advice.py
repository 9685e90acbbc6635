"""What to try after a poor result."""

from collections.abc import Mapping
from typing import Any

from tbsr.settings.sections import Settings

#: From this WER on, correcting a draft is hardly quicker than typing.
HIGH_WER = 30


def advice(results: Mapping[str, Any], settings: Settings) -> str | None:
    """A line for a run on cepstra whose errors on the tuning set are high."""
    name = results["tuned_on"]
    if settings.features.encoder or (wer := results["sets"][name]["wer"]) < HIGH_WER:
        return None
    return (
        f"the WER of {name} is {wer:.0f}%; try --preset multilingual, whose pretrained encoder "
        'needs far less speech (and the extra "encoder")'
    )
