"""Aligning a user's recordings, and writing a model that has them as templates."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.aligned_phones import count_pronunciations
from tbsr.acoustic.aligner import MISFIT, warn_of_oov
from tbsr.acoustic.fmllr import Prior, widened
from tbsr.acoustic.tree import FIRST_SPOKEN
from tbsr.acoustic.viterbi import Alignment
from tbsr.corpus.audio.reading import read_blocks
from tbsr.corpus.utterance import Utterance, save_utterances
from tbsr.decode.lattices.lattice import Weights
from tbsr.enrol.accent import class_offsets, shifted
from tbsr.enrol.banking import extended_index
from tbsr.enrol.vocabulary import extended_lexicon
from tbsr.errors import FileError, TbsrError
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames, join
from tbsr.lang.language import build_language
from tbsr.lang.lexicon import Lexicon, save_lexicon
from tbsr.lang.pronunciation_probs import endings_of
from tbsr.lang.swapping import lexicon_for, with_new_words
from tbsr.lang.word_list import read_word_list
from tbsr.metric.sparse import SparseMetric
from tbsr.model.acoustics import load_aligner, load_hmm
from tbsr.model.assembly import Components
from tbsr.model.languages import load_letter_text, save_open_vocabulary, save_search_network
from tbsr.model.manifest import Model, write_manifest
from tbsr.model.parts import Locator, Part, in_folder
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats
from tbsr.runtime.files import write_json
from tbsr.runtime.outputs import check_new_folder, new_folder
from tbsr.runtime.parallel import Workers
from tbsr.templates.database import Templates, cut_templates
from tbsr.text.orthography import save_orthography

log = logging.getLogger(__name__)

#: A network's weight is multiplied by the old templates' share of the speech, to this power.
NETWORK_DECAY = 0.4


class _Speech(NamedTuple):
    """The utterances that could be aligned, with their frames in the common space."""

    utterances: list[Utterance]
    frames: Frames
    alignment: Alignment
    transforms: Sequence[Floats]  # of their speakers, if the model adapts


def enrol(
    model: Path,
    utterances: Sequence[Utterance],
    out: Path,
    workers: Workers,
    lexicon: Path | None = None,
    encoder: str | None = None,
) -> None:
    """Write a new model at `out`, which appears whole or not at all. The old one is only read."""
    old = Model(model)
    out = out.resolve()
    if out.is_relative_to(model.resolve()):
        raise FileError(out, None, "the old model is never changed; give --out a place outside it")
    check_new_folder(out)
    components = Components(old.find, old.settings, whole_words=True)
    given, listed = None, read_word_list(lexicon) if lexicon else []
    if lexicon and not listed:
        given = lexicon_for(lexicon, components.inventory, components.pron_counts)
    orthography = components.orthography.keeping(given.spoken_words() if given else ())
    utterances = [replace(u, words=orthography.clean(u.words or ())) for u in utterances]
    said = [orthography.spoken(u.words or ()) for u in utterances]
    extended, wanted = extended_lexicon(components, given, said, orthography.spoken(listed))
    speech = _align(components, utterances, extended, encoder, workers)
    with new_folder(out) as folder:
        find = in_folder(folder)
        _write_templates(components, speech, _write_hmm(components, speech, find), find, workers)
        _write_language(components, speech, extended, wanted, find)
        save_orthography(find(Part.ORTHOGRAPHY), orthography)
        for name in old.files:
            if not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(model / name, folder / name)
        old.check_unchanged()
        write_manifest(folder, old.settings, _weights(old, speech))


def _weights(old: Model, speech: _Speech) -> Weights:
    """A network learns nothing from the new speech, so the templates get more say."""
    if old.settings.project.kind != "network":
        return old.weights
    before = len(arrays.load(old.find(Part.TEMPLATES), Templates).frames)
    share = before / (before + len(speech.frames.values))
    return old.weights._replace(hmm_weight=old.weights.hmm_weight * share**NETWORK_DECAY)


def _align(
    components: Components,
    utterances: Sequence[Utterance],
    lexicon: Lexicon,
    encoder: str | None,
    workers: Workers,
) -> _Speech:
    features = components.front_end(encoder).extract(utterances, read_blocks, workers)
    warn_of_oov(utterances, lexicon)
    aligner = load_aligner(components.find, components.settings, lexicon)
    results, transforms = aligner.align(utterances, features.segments, workers)
    kept, problems = [], []
    for utterance, problem, result in zip(utterances, features.problems, results, strict=True):
        if result and utterance.words:
            kept.append((utterance, *result))
        else:
            reason = MISFIT if utterance.words else "its transcript is empty"
            problems.append(problem or f"{utterance.id}: {reason}")
    if not any(path.classes(aligner.hmm.tying).max() >= FIRST_SPOKEN for *_, path in kept):
        reason = problems[0] if problems else "none has a pronunciation; give some with --lexicon"
        raise TbsrError(f"no word could be enrolled: {reason}")
    if problems:
        log.warning("leaving out %d utterances:\n  %s", len(problems), "\n  ".join(problems))
    aligned, values, alignments = zip(*kept, strict=True)
    frames = join(values, [*map(len, values)], values[0].shape[1])
    alignment = Alignment._make(map(np.concatenate, zip(*alignments, strict=True)))
    return _Speech(list(aligned), frames, alignment, transforms)


def _write_hmm(components: Components, speech: _Speech, find: Locator) -> Floats:
    """Move the GMMs toward the speakers, and return its classes' offsets."""
    likeliest = load_hmm(components.find, "ml")
    classes = speech.alignment.classes(likeliest.tying).astype(np.int64)
    offsets = class_offsets(speech.frames.values, classes, likeliest.mixtures)
    for kind, hmm in (("ml", likeliest), ("mce", load_hmm(components.find, "mce"))):
        arrays.save(find(Part.MIXTURES) / kind, shifted(hmm.mixtures, offsets))
    prior = arrays.load(components.find(Part.FMLLR_PRIOR), Prior)
    arrays.save(find(Part.FMLLR_PRIOR), widened(prior, speech.transforms))
    return offsets


def _write_templates(
    components: Components, speech: _Speech, offsets: Floats, find: Locator, workers: Workers
) -> None:
    decoder, rate = components.decoder(), components.rate
    frames = decoder.reduction.apply_all(speech.frames, workers)
    new = cut_templates(frames, speech.alignment, decoder.tying, speech.utterances, rate)
    seconds = len(frames.values) / FRAMES_PER_SECOND
    log.info("adding %d templates from %.0f seconds of speech", len(new.lengths), seconds)
    templates = decoder.templates.append(new, len(components.training))
    matrices = arrays.load(components.find(Part.METRIC), SparseMetric).matrices()
    moves, sharpen = offsets @ decoder.reduction.matrix, components.settings.segment.sharpen
    index = extended_index(decoder.index, templates, matrices, moves, sharpen, workers)
    arrays.save(find(Part.INDEX), index)
    arrays.save(find(Part.TEMPLATES), templates)
    save_utterances(find(Part.UTTERANCES), [*components.training, *speech.utterances])


def _write_language(
    components: Components, speech: _Speech, lexicon: Lexicon, wanted: Sequence[str], find: Locator
) -> None:
    place = speech.alignment, speech.frames.offsets, load_hmm(components.find, "ml").tying
    pron_counts = components.pron_counts + count_pronunciations(*place, speech.utterances, lexicon)
    words, ngrams = with_new_words(
        components.language.words, components.language.network.ngrams, wanted
    )
    network = build_language(words, ngrams, endings_of(words, lexicon, pron_counts)).network
    arrays.save(find(Part.NGRAMS), ngrams)
    save_search_network(find, network, pron_counts)
    write_json(find(Part.WORDS), words)
    save_lexicon(find(Part.LEXICON), lexicon)
    if (letters := components.find(Part.OPEN_VOCABULARY)).exists():
        speller = replace(components.speller, lexicon=lexicon, pron_counts=pron_counts)
        said = [components.orthography.spoken(u.words or ()) for u in speech.utterances]
        unsaid = {*wanted} - {lexicon.find(word) for sentence in said for word in sentence}
        spelt = speller.language([*said, sorted(unsaid)], load_letter_text(letters))
        save_open_vocabulary(find(Part.OPEN_VOCABULARY), *spelt)
