"""The acoustic side of a stored model, which is all that forced alignment needs."""

from typing import Literal

from tbsr.acoustic.adaptation import FmllrAdapter, LdaFmllr
from tbsr.acoustic.aligner import Aligner
from tbsr.acoustic.fmllr import Prior
from tbsr.acoustic.gmm import Mixtures
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.network_scorer import Heads, NetworkScorer
from tbsr.acoustic.tree import Tying
from tbsr.frontend.learnt_projection import LearntProjection
from tbsr.frontend.projection import Projection
from tbsr.lang.lexicon import Lexicon
from tbsr.model.parts import Locator, Part
from tbsr.runtime import arrays
from tbsr.settings.sections import Settings

#: Trained by MCE or by maximum likelihood; or for a new speaker's frames, before any fMLLR.
GmmKind = Literal["mce", "ml", "unadapted"]


def load_hmm(find: Locator, kind: GmmKind) -> GmmHmm:
    mixtures = arrays.load(find(Part.MIXTURES) / kind, Mixtures)
    return GmmHmm(arrays.load(find(Part.TYING), Tying), mixtures)


def load_scorer(find: Locator, settings: Settings) -> GmmHmm | NetworkScorer:
    hmm = load_hmm(find, settings.select.hmm)
    if settings.project.kind == "network":
        return NetworkScorer(hmm.tying, arrays.load(find(Part.HEADS), Heads))
    return hmm


def load_learnt_projection(find: Locator, settings: Settings) -> LearntProjection | None:
    if settings.project.kind == "network":
        return arrays.load(find(Part.LEARNT_PROJECTION), LearntProjection)
    return None


def load_lda_fmllr(find: Locator, settings: Settings) -> LdaFmllr:
    projection = arrays.load(find(Part.PROJECTION), Projection)
    if not settings.adapt.enabled:
        return LdaFmllr(projection, None)
    prior = arrays.load(find(Part.FMLLR_PRIOR), Prior)
    return LdaFmllr(
        projection, FmllrAdapter(load_hmm(find, "unadapted"), load_hmm(find, "ml"), prior)
    )


def load_aligner(find: Locator, settings: Settings, lexicon: Lexicon) -> Aligner:
    return Aligner(load_lda_fmllr(find, settings), load_hmm(find, "ml"), lexicon)
