"""A trained recogniser: the pipeline's decoding steps, in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tbsr.acoustic.aligner import MISFIT, warn_of_oov
from tbsr.corpus.audio.in_memory import array_reader
from tbsr.corpus.audio.reading import Reader, read_blocks
from tbsr.corpus.utterance import Utterance, whole_file
from tbsr.decode import phoneloop
from tbsr.decode.decoder import Decoder
from tbsr.decode.hypothesis import BestPath, LatticeReader, aligned_spans
from tbsr.decode.lattices.lattice import Weights, fixed_weights
from tbsr.decode.lattices.rescoring import Rescorer
from tbsr.enrol.vocabulary import extended_lexicon
from tbsr.errors import AudioError, FileError, TbsrError
from tbsr.explain.explanation import Explanation
from tbsr.frontend.extraction import FrontEnd
from tbsr.model.acoustics import load_aligner
from tbsr.model.assembly import Components
from tbsr.model.manifest import Model, ReplacedError
from tbsr.runtime.parallel import Workers, local_workers
from tbsr.settings.config import changed
from tbsr.settings.sections import Settings
from tbsr.text.arguments import as_path, as_strings, as_words
from tbsr.transcript import Transcript

File = str | PathLike[str]


@dataclass(frozen=True, repr=False, eq=False)
class Recognizer:
    """It never changes, so any number of threads may call it at once.

    Audio is a file's path, or else an array of samples with its `rate`: one channel, or a column
    or row for each. What cannot be read or aligned raises `tbsr.TbsrError`.
    """

    components: Components
    front_end: FrontEnd
    decoder: Decoder
    weights: Weights
    rescorer: Rescorer | None
    unspaced: bool = False  # whether what it recognises is written without spaces

    @classmethod
    def load(
        cls,
        path: File,
        rescore_lm: File | None = None,
        *,
        lm: File | None = None,
        lexicon: File | None = None,
        unit: Literal["word", "phone"] = "word",
        encoder: File | None = None,
        settings: str | Sequence[str] = (),
    ) -> "Recognizer":
        """Memory-map a model folder.

        `lm` and `lexicon` take the place of the model's own, and `rescore_lm` is a larger language
        model to rescore with. With `unit` "phone" it recognises phones, and needs none of them.
        `encoder` says where the model's pretrained encoder is, if that has moved. `settings`
        change those of decoding, as in ``"select.beam=300"``.
        """
        folder = as_path("the model", path)
        optional = {"lm": lm, "lexicon": lexicon, "rescore_lm": rescore_lm, "encoder": encoder}
        lm_file, lexicon_file, rescore_file, _ = (
            None if file is None or (isinstance(file, str) and not file) else as_path(name, file)
            for name, file in optional.items()
        )
        assignments = as_strings("settings", settings)
        if not isinstance(unit, str) or unit not in ("word", "phone"):
            raise TbsrError(f"the unit cannot be {unit!r}; choose word or phone")
        if unit == "phone" and (lm or lexicon or rescore_lm):
            raise TbsrError("phones need no lexicon or language model; leave those out")

        def assemble(model: Model) -> "Recognizer":
            chosen = _decoding_settings(model, assignments)
            components = Components(model.find, chosen, lm_file, lexicon_file, bool(rescore_file))
            decoder, weights = components.decoder(), fixed_weights(chosen.search, model.weights)
            if unit == "phone":
                decoder = phoneloop.phone_decoder(decoder, components.inventory)
                weights = phoneloop.WEIGHTS._replace(hmm_weight=weights.hmm_weight)
            rescorer = Rescorer(rescore_file, decoder.language.words) if rescore_file else None
            front_end = components.front_end(fspath(encoder) if encoder else None)
            unspaced = unit == "word" and components.orthography.unspaced
            model.check_unchanged()
            return cls(components, front_end, decoder, weights, rescorer, unspaced)

        try:
            return assemble(Model(folder))
        except ReplacedError:  # by its experiment, just now
            return assemble(Model(folder))
        except OSError as error:
            problem = f"{error.strerror}; check the path"
            raise FileError(error.filename or folder, None, problem) from None

    def transcribe(
        self, audio: File | ArrayLike, rate: int | None = None, *, alternatives: bool = False
    ) -> Transcript:
        """The words in a recording of any length. N-best lists need `alternatives`."""
        if not isinstance(alternatives, int | np.bool_ | None):
            raise TbsrError("alternatives is either True or False")
        utterance, read = _source(audio, rate)
        with local_workers() as workers:
            return _only(self.transcribe_all([utterance], workers, alternatives, read))

    def align(
        self, audio: File | ArrayLike, rate: int | None = None, *, text: str | Sequence[str]
    ) -> Transcript:
        """When each word of the text was said, and each of its phones."""
        utterance, read = _source(audio, rate)
        utterance = replace(utterance, words=as_words("text", text))
        with local_workers(1) as workers:
            return _only(self.align_all([utterance], workers, read))

    def explain(
        self,
        audio: File | ArrayLike,
        rate: int | None = None,
        *,
        reference: str | Sequence[str] | None = None,
    ) -> Explanation:
        """The templates behind what `transcribe` finds, and why it is not the reference."""
        from tbsr.explain.explaining import check_length, explain
        from tbsr.explain.readings import Explainer

        utterance, read = _source(audio, rate)
        words = None if reference is None else as_words("reference", reference)
        explainer = Explainer.of(self.components, self.decoder, self.weights)
        blocks = [np.empty(0, np.float32)]
        for block in read(utterance, explainer.rate):
            blocks.append(block)
            check_length(sum(map(len, blocks)) / explainer.rate)
        samples = np.concatenate(blocks)
        said = None if words is None else self.components.orthography.spoken(words)
        with local_workers(1) as workers:
            features = self.front_end.extract([utterance], read, workers)
            frames = list(self.decoder.adapt(features.segments, [""], workers).frames)
            samples /= np.abs(samples).max(initial=1)
            return explain(explainer, utterance.id, samples, frames, said)

    def transcribe_all(
        self,
        utterances: Sequence[Utterance],
        workers: Workers,
        alternatives: bool = False,
        read: Reader = read_blocks,
    ) -> Iterator[Transcript]:
        """The transcripts in order: after adapting to all speakers, each as soon as it is ready."""
        features = self.front_end.extract(utterances, read, workers)
        segments = self.decoder.adapt(features.segments, [u.speaker for u in utterances], workers)
        reader = LatticeReader(
            self.weights, self.decoder.language.words, alternatives, self.unspaced
        )

        def decode(segment: int) -> BestPath:
            lattice = self.decoder.decode(segments.frames[segment], self.weights)
            return reader.best_path(self.rescorer.rescore(lattice) if self.rescorer else lattice)

        results = segments.each(workers.map(decode, range(len(segments.frames)), "decoding"))
        for found in zip(utterances, features.durations, results, features.problems, strict=True):
            yield Transcript(**vars(reader.hypothesis(*found)))

    def align_all(
        self, utterances: Sequence[Utterance], workers: Workers, read: Reader = read_blocks
    ) -> Iterator[Transcript]:
        """Align each utterance with its words, after adapting to its speaker."""
        components, orthography = self.components, self.components.orthography
        utterances = [replace(u, words=orthography.clean(u.words or ())) for u in utterances]
        said = [orthography.spoken(u.words or ()) for u in utterances]
        features = self.front_end.extract(utterances, read, workers)
        lexicon = extended_lexicon(components, None, said)[0]
        warn_of_oov(utterances, lexicon)
        aligner = load_aligner(components.find, components.settings, lexicon)
        results, _ = aligner.align(utterances, features.segments, workers)
        found = zip(utterances, features.durations, results, features.problems, strict=True)
        for utterance, duration, result, problem in found:
            if result:
                names = utterance.words or (), components.inventory.plain
                spans = aligned_spans(result[1], aligner.hmm.tying, *names)
                yield Transcript(utterance, duration, *spans, unspaced=orthography.unspaced)
            else:
                problem = problem or (f"{utterance.id}: {MISFIT}" if utterance.words else None)
                yield Transcript(utterance, duration, [], problem=problem)


def _decoding_settings(model: Model, assignments: Sequence[str]) -> Settings:
    new = changed(model.settings, assignments)
    if new != replace(model.settings, select=new.select, graph=new.graph, search=new.search):
        raise TbsrError("only the settings of select, graph and search can change after training")
    return new


def _source(audio: File | ArrayLike, rate: int | None) -> tuple[Utterance, Reader]:
    if isinstance(audio, str | PathLike):
        if rate is not None:
            raise TbsrError("a file has a sampling rate of its own; leave out the rate")
        return whole_file(as_path("the audio", audio)), read_blocks
    return Utterance("audio", "", "audio"), array_reader(audio, rate)


def _only(transcripts: Iterator[Transcript]) -> Transcript:
    (transcript,) = transcripts
    if transcript.problem:
        raise AudioError(transcript.problem)
    return transcript
