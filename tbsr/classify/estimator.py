"""The scikit-learn estimator."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tbsr.classify import calibration
from tbsr.classify.decorrelation import Decorrelation, spread
from tbsr.classify.learning import learn_metric, sample
from tbsr.classify.neighbours import TIE, Neighbours, Rows, Search
from tbsr.classify.parameters import Distance, check_parameters, check_size
from tbsr.classify.repeats import without_copies
from tbsr.classify.scaling import fit_scaling
from tbsr.classify.training import VOTERS
from tbsr.metric.curves import columns
from tbsr.metric.loss import soft_minimum
from tbsr.runtime.arrays import Floats, Ints


class MCEClassifier(ClassifierMixin, BaseEstimator):
    """Nearest neighbours, by a distance that depends on the neighbour's class.

    The distance from x to a training row y of class c is ``sqrt((x - y)' L_c (x - y))``, after
    both have gone through `project`. The matrices are trained by minimum classification
    error (MCE), after Matton, Van Compernolle and Cools (2009).

    Parameters
    ----------
    n_neighbors : int, default=24
        A class's distance is a soft minimum over so many of its nearest rows, and the nearest
        class wins. At 1 that is the nearest-neighbour rule.
    distance : str, default="mce-sparse"
        "euclidean"; "mahalanobis" or "class-mahalanobis", the inverse covariance of all the rows
        or of each class; or "mce-diagonal", "mce-sparse" or "mce-full", which are trained.
    decorrelation : {"auto", "mce", "lda", "pca", None}, default="auto"
        A transform that all classes share. "mce" starts as LDA's whitening, and is trained with
        the matrices. "auto" is "mce" for a trained distance, and None for any other.
    n_components : int, default=None
        How many dimensions the decorrelation keeps. None keeps all.
    standardize : bool, default=True
        Whether each feature is first scaled to unit variance.
    unskew : bool, default=True
        With `standardize` and a trained distance: whether a feature with a long upper tail is put
        on a logarithmic scale before that.
    shrinkage : float, default=0.4
        The share by which covariances move toward a multiple of the identity.
    threshold : float or "auto", default=0.3
        For "mce-sparse": a pair of dimensions gets a weight if its correlation in the class passes
        this. "auto" tries the pairs in order of correlation, and keeps those that lower the loss.
    n_max : int, default=None
        With "auto", the most pairs in a class's matrix. None is the number of dimensions.
    pattern : {"blocks", "pairs"}, default="blocks"
        With a fixed threshold, whether dimensions that a chain of pairs links get a weight too.
    max_block : int, default=None
        With a fixed threshold, the most dimensions in a block. Stronger pairs come first.
    temperature : float, default=0.3
        Of the soft minimum in the loss, where the rows' spread is 1. At 0 only each class's
        nearest row counts, as in the paper.
    xi : float, default=30.0
        The slope of the loss's sigmoid.
    eta : float, default=None
        How sharply the nearest rival class outweighs the others. None takes it alone.
    max_iter : int, default=48
        The number of steps, each on a random batch of rows.
    learning_rate : float, default=0.08
        The size of Adam's steps.
    alpha : float, default=9.0
        The strength of the pull toward the start, which holds drift back.
    validation_fraction : float, default=0.1
        The share of each class that sits out the first two thirds of the steps, to give the
        learning curve its held-out error.
    edit : bool, default=True
        With a trained distance and ``n_neighbors=1``: whether training rows that their own
        neighbours outvote are no longer anyone's neighbour.
    random_state : int, RandomState or None, default=0
        Draws the batches and the held-out rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    scaling_ : Scaling
        What `standardize` and `unskew` do to each feature.
    components_ : ndarray of shape (n_dimensions, n_features)
        The decorrelation of the scaled features.
    matrices_ : ndarray of shape (n_classes, n_dimensions, n_dimensions)
        The positive definite L_c, in the order of ``classes_``.
    density_ : float
        The share of their weights that are not zero.
    learning_curve_ : dict of ndarray
        For each "step", the "distance" from the start, the smoothed "loss", the "training_error"
        and the "held_out_error". NaN stands for what was not measured at a step.
    support_ : ndarray of shape (n_kept,)
        The training rows that can be neighbours: all of them, but for copies and `edit`.
    temperature_ : float
        Of the soft minimum in prediction.
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from tbsr import MCEClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> MCEClassifier().fit(X, y).predict([[5.0, 3.4, 1.5, 0.2]])
    array([0])
    """

    def __init__(
        self,
        n_neighbors: int = VOTERS,
        *,
        distance: Distance = "mce-sparse",
        decorrelation: Decorrelation | Literal["auto"] = "auto",
        n_components: int | None = None,
        standardize: bool = True,
        unskew: bool = True,
        shrinkage: float = 0.4,
        threshold: float | Literal["auto"] = 0.3,
        n_max: int | None = None,
        pattern: Literal["blocks", "pairs"] = "blocks",
        max_block: int | None = None,
        temperature: float = 0.3,
        xi: float = 30.0,
        eta: float | None = None,
        max_iter: int = 48,
        learning_rate: float = 0.08,
        alpha: float = 9.0,
        validation_fraction: float = 0.1,
        edit: bool = True,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.distance = distance
        self.decorrelation = decorrelation
        self.n_components = n_components
        self.standardize = standardize
        self.unskew = unskew
        self.shrinkage = shrinkage
        self.threshold = threshold
        self.n_max = n_max
        self.pattern = pattern
        self.max_block = max_block
        self.temperature = temperature
        self.xi = xi
        self.eta = eta
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.validation_fraction = validation_fraction
        self.edit = edit
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the distances from X, of shape (n_samples, n_features), and keep its rows."""
        check_parameters(self.get_params())
        values, targets = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(targets)
        classes, labels = np.unique(targets, return_inverse=True)
        distinct = without_copies(values, labels)
        values, labels = values[distinct], labels[distinct]
        kind, (size, width) = self._decorrelation(), values.shape
        dimensions = min(width, size, self.n_components or width) if kind else width
        check_size(len(classes), width, dimensions, size)

        unskew = self.unskew and self.standardize and self.distance.startswith("mce")
        scaling = fit_scaling(values, self.standardize, unskew)
        order, random = np.argsort(labels, kind="stable"), check_random_state(self.random_state)
        rows = Rows(scaling.apply(values[order]), labels[order])
        transform, matrices, points = learn_metric(rows, kind, self, random)

        self.classes_, self.scaling_, self.components_ = classes, scaling, transform.T
        self.learning_curve_, self.n_iter_ = columns(points), max(len(points) - 1, 0)
        rows = rows._replace(values=rows.values @ transform)
        self._calibrate(rows, distinct[order], matrices, random)
        self.matrices_ = self._search.matrices
        self.density_ = np.count_nonzero(self.matrices_) / self.matrices_.size
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        """The nearest class to each row."""
        nearest = self._scores(X).argmin(axis=1)
        return self.classes_[nearest]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(n_samples, n_classes): a softmax of the distances, calibrated on the training rows."""
        scores = self._scores(X)
        return softmax(-self._slope * scores, axis=1)

    def kneighbors(
        self, X: ArrayLike, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """The distances to the nearest training rows of any class, rising, and their positions."""
        queries, kept = self.project(X), len(self.support_)
        count = min(self.n_neighbors, kept) if n_neighbors is None else n_neighbors
        check_scalar(count, "n_neighbors", (int, np.integer), min_val=1, max_val=kept)
        distances, rows = [], []
        for found in self._search.exact(queries, self._at_most(count)):
            near = found.distances.reshape(len(found.rows), -1)
            best = np.argsort(self._untied(found).reshape(near.shape), axis=1)[:, :count]
            distances.append(np.take_along_axis(near, best, axis=1))
            rows.append(
                self._positions[np.take_along_axis(found.rows.reshape(near.shape), best, 1)]
            )
        return (np.vstack(distances), np.vstack(rows)) if return_distance else np.vstack(rows)

    def project(self, X: ArrayLike) -> Floats:
        """(n_samples, n_dimensions): the rows in the space that ``matrices_`` work in."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        return self.scaling_.apply(values) @ self.components_.T

    def _decorrelation(self) -> Decorrelation:
        if self.decorrelation != "auto":
            kind = self.decorrelation
        else:
            kind = "mce" if self.distance.startswith("mce") else None
        if kind is None and self.n_components:
            raise ValueError("n_components needs a decorrelation, such as 'lda' or 'pca'")
        return kind

    def _calibrate(
        self, rows: Rows, positions: Ints, matrices: Floats, random: np.random.RandomState
    ) -> None:
        """Settle which rows are neighbours, and how their distances become a decision."""
        chosen, unit = sample(len(positions), random), spread(rows, matrices)
        (queries, labels), self._search = rows.only(chosen), Search(rows, matrices)
        count = self._at_most(self.n_neighbors if self.n_neighbors > 1 else VOTERS)
        distances = self._search.nearest(queries, count, chosen).distances
        self.temperature_ = calibration.vote_temperature(distances, labels, unit)
        if self.n_neighbors == 1:
            if self.distance.startswith("mce") and self.edit:
                kept = ~calibration.outvoted(self._search, self.temperature_)
                rows, positions = rows.only(kept), positions[kept]
                chosen = np.where(kept, np.cumsum(kept) - 1, -1)[chosen]
            distances = Search(rows, matrices).nearest(queries, 1, chosen).distances
            if self.distance.startswith("mce") and self.temperature and self.max_iter:
                factors = calibration.class_scales(distances, labels)[:, None]
                distances, matrices = distances * factors, matrices * factors[..., None] ** 2
            self._search, self.temperature_ = Search(rows, matrices), 0.0
        scores = soft_minimum(distances, self.temperature_)[0]
        self._slope = calibration.probability_slope(scores, labels, unit)
        self._positions, self.support_, self._unit = positions, np.sort(positions), unit

    def _untied(self, found: Neighbours) -> Floats:
        """The distances, with ties going to the earlier training row and not to the first class."""
        return found.distances + TIE * self._unit * self._positions[found.rows]

    def _at_most(self, count: int) -> int:
        return min(int(count), max(run.stop - run.start for run in self._search.runs))

    def _scores(self, X: ArrayLike) -> Floats:
        queries = self.project(X)
        chunks = self._search.exact(queries, self._at_most(self.n_neighbors))
        return np.vstack(
            [soft_minimum(self._untied(chunk), self.temperature_)[0] for chunk in chunks]
        )
