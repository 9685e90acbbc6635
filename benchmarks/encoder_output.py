"""The WER of a CTC encoder's own output: greedy, and with a task's lexicon and language model.

    pip install flashlight-text
    python benchmarks/encoder_output.py TASK WORK [--encoder NAME]

TASK and WORK are as for little_data.py. The decoder is Flashlight's, over the words that are in
both the lexicon and the language model, spelt in letters. Its two weights are chosen on dev or,
without that, on the training speakers that tbsr would hold out.
"""

from argparse import ArgumentParser
from functools import partial
from itertools import groupby, product
from pathlib import Path

import numpy as np
import torch
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary
from little_data import record
from transformers import AutoModelForCTC, AutoProcessor

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.holdout import hold_out
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.utterance import Utterance
from tbsr.lang.arpa import read_arpa, read_vocabulary
from tbsr.lang.arpa_writer import write_arpa
from tbsr.lang.lexicon import read_lexicon
from tbsr.scoring.wer import Counts, count_errors
from tbsr.settings.sections import AlignSettings

LM_WEIGHTS, WORD_SCORES = (0.5, 1, 2, 3), (-3, -1, 1)
BEAM, BEAM_THRESHOLD = 500, 40

#: Each utterance's words, and the encoder's (frames, letters) log probabilities for it.
Heard = list[tuple[tuple[str, ...], np.ndarray]]


@torch.inference_mode()
def extract(utterances: list[Utterance], model, processor) -> Heard:
    heard, rate = [], processor.feature_extractor.sampling_rate
    for utterance in utterances:
        inputs = processor(read_audio(utterance, rate), sampling_rate=rate, return_tensors="pt")
        logits = model(inputs.input_values.to(model.device)).logits[0]
        heard.append((utterance.words, logits.log_softmax(-1).cpu().numpy()))
    return heard


def greedy(heard: Heard, tokenizer) -> Counts:
    def words(scores: np.ndarray) -> list[str]:
        ids = [n for n, _ in groupby(scores.argmax(axis=1).tolist()) if n != tokenizer.pad_token_id]
        return "".join(tokenizer.convert_ids_to_tokens(ids)).replace("|", " ").split()

    return sum((count_errors(said, words(scores)) for said, scores in heard), Counts())


class LexiconSearch:
    def __init__(self, task: Path, work: Path, tokenizer) -> None:
        lexicon, letters = read_lexicon(task / "lexicon.txt"), tokenizer.get_vocab()
        vocabulary = filter(lexicon.find, read_vocabulary(task / "lm.arpa"))
        self.words = [word for word in vocabulary if letters.keys() >= set(word.upper())]
        self.space, self.blank = letters["|"], tokenizer.pad_token_id
        plain = write_arpa(work / "lm.arpa", *read_arpa(task / "lm.arpa"))
        self.lm = KenLM(str(plain), Dictionary([*self.words, "<unk>"]))
        self.trie, start = flashlight.Trie(len(letters), self.space), self.lm.start(False)
        for number, word in enumerate(self.words):
            spelling = [*(letters[letter] for letter in word.upper()), self.space]
            self.trie.insert(spelling, number, self.lm.score(start, number)[1])
        self.trie.smear(flashlight.SmearingMode.MAX)

    def errors(self, heard: Heard, weights: tuple[float, float]) -> Counts:
        limits, criterion = (BEAM, 100, BEAM_THRESHOLD), flashlight.CriterionType.CTC
        options = flashlight.LexiconDecoderOptions(*limits, *weights, -np.inf, 0, False, criterion)
        marks = self.space, self.blank, len(self.words)
        search, total = (
            flashlight.LexiconDecoder(options, self.trie, self.lm, *marks, [], False),
            Counts(),
        )
        for said, scores in heard:
            # Every word ends in a space, so the last one needs a frame that has one.
            scores = np.vstack([scores, np.where(np.arange(scores.shape[1]) == self.space, 0, -9)])
            scores = np.ascontiguousarray(scores, np.float32)
            best = search.decode(scores.ctypes.data, *scores.shape)[0]
            total += count_errors(said, [self.words[word] for word in best.words if word >= 0])
        return total


def main() -> None:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--encoder", default="facebook/wav2vec2-base-960h")
    arguments = parser.parse_args()
    task, work, read = arguments.task, arguments.work, partial(read_data_dir, need_text=True)
    work.mkdir(parents=True, exist_ok=True)
    model = AutoModelForCTC.from_pretrained(arguments.encoder, use_safetensors=True)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    processor = AutoProcessor.from_pretrained(arguments.encoder)
    has_dev = (task / "dev").is_dir()
    own = read(task / "dev") if has_dev else hold_out(read(task / "train"), AlignSettings.held_out)
    tuning, test = (
        extract(utterances, model, processor) for utterances in (own, read(task / "test"))
    )
    search = LexiconSearch(task, work, processor.tokenizer)
    weights = min(
        product(LM_WEIGHTS, WORD_SCORES), key=lambda own: search.errors(tuning, own).errors
    )
    for name, heard in (("tuning", tuning), ("test", test)):
        results = {
            "greedy": greedy(heard, processor.tokenizer),
            "searched": search.errors(heard, weights),
        }
        for way, counts in results.items():
            print(f"own output, {way}: {counts} {name}; weights {weights}")
    for way, counts in results.items():
        record(work, "own output", way, round(counts.wer, 2))


if __name__ == "__main__":
    main()
