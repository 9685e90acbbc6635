"""Everything that is wrong with a folder of data, and what it holds."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tbsr.acoustic.tree import POSITIONS
from tbsr.corpus.audio.reading import read_blocks, sample_rate
from tbsr.corpus.inputs import check_folder, read_data_dir
from tbsr.corpus.utterance import Utterance, check_utterance
from tbsr.errors import AudioError, Complain, FileError, TbsrError, reporting
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.lang.arpa import read_arpa
from tbsr.lang.lexicon import Lexicon
from tbsr.lang.lexicon_setup import LexiconSetup, set_up_lexicon
from tbsr.lang.ngram import compile_model, sentence_costs
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import PrepareSettings
from tbsr.text.orthography import Words
from tbsr.text.words import fold


@dataclass
class Findings:
    problems: list[TbsrError] = field(default_factory=list)
    utterances: list[Utterance] = field(default_factory=list)
    seconds: float = 0.0
    lexicon_setup: LexiconSetup | None = None
    said: Counter[str] = field(default_factory=Counter)  # folded
    oov: Counter[str] = field(default_factory=Counter)  # not in the lexicon
    unlisted: Counter[str] = field(default_factory=Counter)  # in the lexicon, not in the model
    perplexity: float | None = None


def validate(
    data: Path,
    lexicon: Path | None,
    rules: Path | None,
    lm: Path | None,
    settings: PrepareSettings,
    workers: Workers,
    allow_pipes: bool = False,
    tiers: Sequence[str] = (),
) -> Findings:
    """Read all that training would, audio included, and go on past every mistake."""
    check_folder(data)
    found = Findings()
    complain, model = found.problems.append, None
    with reporting(complain):
        found.utterances = read_data_dir(
            data, need_text=True, allow_pipes=allow_pipes, tiers=tiers, complain=complain
        )
    transcripts, sound = [u.words or () for u in found.utterances], len(found.problems)
    with reporting(complain):
        model = read_arpa(lm, complain) if lm else None
    with reporting(complain):
        sound_lm = lm if len(found.problems) == sound else None  # mistakes are listed once
        files = lexicon, rules, (), sound_lm
        found.lexicon_setup = set_up_lexicon(transcripts, settings, *files, complain)
    if found.lexicon_setup and found.utterances:
        orthography, entries, *_ = found.lexicon_setup
        transcripts = [*map(orthography.spoken, transcripts)]
        found.said = Counter(fold(word) for words in transcripts for word in words)
        found.oov = Counter({w: n for w, n in found.said.items() if not entries.find(w)})
        if found.oov == found.said:
            problem = "no word of the transcripts has a pronunciation; check them and --lexicon"
            complain(FileError(lexicon or data, None, problem))
        elif lm and model:
            with reporting(complain):
                words, ngrams = compile_model(lm, *model, entries)
                numbers = {fold(word): number for number, word in enumerate(words)}
                lacking = {w: n for w, n in found.said.items() if w not in numbers}
                found.unlisted = Counter(lacking) - found.oov
                sentences = (
                    [numbers.get(fold(word)) for word in sentence] for sentence in transcripts
                )
                costs = [
                    cost for sentence in sentences for cost in sentence_costs(ngrams, sentence)
                ]
                found.perplexity = math.exp(sum(costs) / len(costs)) if costs else None
    found.seconds = _check_audio(found, transcripts, workers, complain)
    return found


def _check_audio(
    found: Findings, transcripts: Sequence[Words], workers: Workers, complain: Complain
) -> float:
    """The seconds that can be read."""
    lexicon, total = found.lexicon_setup.lexicon if found.lexicon_setup else Lexicon((), {}), 0.0
    results = workers.map(_measure, found.utterances, "audio")
    for u, words, result in zip(found.utterances, transcripts, results, strict=True):
        with reporting(complain):
            if isinstance(result, AudioError):
                raise TbsrError(f"{u.origin}: {result}" if u.origin else str(result))
            seconds, silent = result
            total += seconds
            check_utterance(u, seconds)
            ways = (lexicon.entries.get(lexicon.find(word) or "", ()) for word in words)
            phones = sum(min((len(way.phones) for way in variants), default=1) for variants in ways)
            if words and silent:
                raise u.error("has words, but its audio is silent; check the recording")
            if phones * POSITIONS > seconds * FRAMES_PER_SECOND:
                problem = f"has {len(words)} words, too many for its {seconds:.2f} s"
                raise u.error(f"{problem}; check that the text belongs to the audio")
    return total


def _measure(utterance: Utterance) -> tuple[float, bool] | AudioError:
    """Its length in seconds, and whether all its samples are alike."""
    try:
        rate, count, levels = sample_rate(utterance), 0, set()
        for block in filter(len, read_blocks(utterance, rate)):
            count += len(block)
            levels |= {float(block.min()), float(block.max())}
    except AudioError as error:
        return error
    return count / rate, len(levels) <= 1
