"""Scores sentence pairs with any pair classifier."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..constants import DEFAULT_TEMPLATE, DEFAULT_THRESHOLD, PRETRAINED
from ..data.brackets import write_brackets
from ..data.encoding import EncodedPairs, Pair, find_indices_within_limit
from ..data.parses import Parses
from ..errors import InputError
from ..formats.rows import validate_unicode
from ..formats.text import is_blank
from ..jobs.classification import Classification, Labels, ZeroShotClassifier
from ..jobs.inputs import Texts, make_locations, read_texts
from ..jobs.ranking import CandidateRanker, RankedCandidate
from ..jobs.scoring import Scorer, apply_threshold, find_threshold_index
from ..jobs.verification import ClaimVerifier, Verification, read_claims
from ..model_names import resolve_model_name
from .backends import open_backend
from .coverage import CoverageMonitor
from .explanation import Explanation, build_alignments, find_words
from .pair_inputs import PairInputs, read_pairs
from .parsing import build_tree
from .results import Prediction

if TYPE_CHECKING:
    from .torch_backend import TorchBackend


class Predictor:
    """Scores sentence pairs with ESIM, or with any other Hugging Face pair classifier.

    Args:
        model: A directory, a Hub id or `"bundled"`. The default is the bundled checkpoint.
        device: A PyTorch device. The default is an NVIDIA, AMD or Intel GPU if there is one, and otherwise the CPU.
        dtype: The precision of a PyTorch model's weights. `"bfloat16"` makes a transformer faster on some hardware.
        truncate: Cut the longer sentence of a pair that has too many tokens. By default such a pair is an error.
        backend: `"onnx"` or `"torch"`. By default, a sequential ESIM on a CPU runs in ONNX Runtime, and everything
            else in PyTorch.
        int8: Multiply in 8-bit integers, which is faster and changes the scores slightly. Selects ONNX Runtime.

    Attributes:
        labels: The label names, in the order of the columns of `scores`.
        info: A `ModelInfo` with the problem type, the maximum length and the backend in use.
        tokenizer: The model's `tokenizers.Tokenizer`.

    Example:
        >>> from modeling_esim import Predictor
        >>> Predictor(device="cpu").labels
        ['entailment', 'neutral', 'contradiction']
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = PRETRAINED,
        *,
        device: str | None = None,
        dtype: str = "float32",
        truncate: bool = False,
        backend: str | None = None,
        int8: bool = False,
    ) -> None:
        name = resolve_model_name(model) if isinstance(model, str) else os.fspath(model)
        self._backend = open_backend(name, backend=backend, device=device, dtype=dtype, int8=int8)
        self.info, self.labels, self.tokenizer = self._backend.info, self._backend.info.labels, self._backend.tokenizer
        has_independent_outputs = self.info.problem_type in ("regression", "multi_label_classification")
        if has_independent_outputs and self.labels != self.info.output_labels:
            raise InputError(
                f"id2label of {model} repeats a name: {self.info.output_labels}. Rename it in config.json."
            )
        if truncate:
            self.tokenizer.enable_truncation(self.info.max_length)
        self._coverage = CoverageMonitor(self.tokenizer)

    def predict(
        self,
        pairs: PairInputs,
        locations: Sequence[str] | None = None,
        *,
        parses: Sequence[Parses] | None = None,
        threshold: float | None = None,
        positive_label: str | None = None,
    ) -> list[Prediction]:
        """Classifies pairs. One call with all of them is much faster than a call for each.

        Args:
            pairs: `(premise, hypothesis)` tuples, dictionaries, a DataFrame, a `datasets.Dataset` or a dictionary of
                columns. Keys and columns need usual names, such as `text` and `text_pair` or `premise` and
                `hypothesis`. A table with exactly two columns may have any names, and is then read in their order.
            locations: A name for each pair in error messages. The default is its number.
            parses: Two binary parses for each pair, of which either may be None. Only a model with trees reads them.
            threshold: Predict `positive_label` if its probability is at least this, and otherwise the most likely
                other label. By default the most likely label is predicted.
            positive_label: The label that `threshold` applies to. The default is entailment, or the positive one of
                two labels.

        Returns:
            For each pair, in order: `prediction`, the most likely label or a regression model's value, and `scores`,
            the probability of each label.

        Example:
            >>> from modeling_esim import Predictor
            >>> (result,) = Predictor().predict([("A dog runs on the beach.", "An animal is outside.")])
            >>> result["prediction"]
            'entailment'
        """
        positive_index = find_threshold_index(self.labels, threshold, positive_label)
        scores = self.scores(pairs, locations, parses=parses)
        results = list(map(self._format_prediction, scores.tolist()))
        if threshold is not None:
            indices = apply_threshold(scores, np.arange(len(self.labels)) == positive_index, threshold)
            for result, index in zip(results, indices, strict=True):
                result["prediction"] = self.labels[index]
        return results

    def scores(
        self,
        pairs: PairInputs,
        locations: Sequence[str] | None = None,
        *,
        parses: Sequence[Parses] | None = None,
    ) -> np.ndarray:
        """Scores pairs, and returns an array.

        Args:
            pairs: As in `predict`.
            locations: As in `predict`.
            parses: As in `predict`.

        Returns:
            The probabilities, `[pairs, labels]` in the order of `self.labels`. A regression model gives its raw values.

        Example:
            >>> from modeling_esim import Predictor
            >>> Predictor().scores([{"text": "A dog runs.", "text_pair": "An animal moves."}]).shape
            (1, 3)
        """
        return self.info.convert_logits(self.compute_logits(pairs, locations, parses=parses))

    def compute_logits(
        self,
        pairs: PairInputs,
        locations: Sequence[str] | None = None,
        *,
        parses: Sequence[Parses] | None = None,
    ) -> np.ndarray:
        """Returns the model's outputs before the softmax or sigmoid.

        Args:
            pairs: As in `predict`.
            locations: As in `predict`.
            parses: As in `predict`.

        Returns:
            The logits, `[pairs, outputs]` in the order of `self.info.output_labels`.

        Example:
            >>> from modeling_esim import Predictor
            >>> Predictor().compute_logits([("A dog runs.", "An animal moves.")]).shape
            (1, 3)
        """

        def get_location(index: int) -> str:
            return f"Pair {index + 1}" if locations is None or index >= len(locations) else locations[index]

        valid_pairs = read_pairs(pairs, get_location)  # `pairs` may be an iterator, so its length is known only now
        if locations is not None and len(locations) != len(valid_pairs):
            raise InputError(
                f"locations has length {len(locations)}, but must have one name for each of {len(valid_pairs)} pairs."
            )
        if parses is None or not self.info.has_trees:
            parses = [(None, None)] * len(valid_pairs)
        elif len(parses) != len(valid_pairs) or any(isinstance(item, str) or len(item) != 2 for item in parses):
            raise InputError(
                f"parses must have a (premise parse, hypothesis parse) tuple for each of {len(valid_pairs)} pairs."
            )
        if not valid_pairs:
            return np.empty((0, len(self.info.output_labels)))
        distinct: dict[tuple[Pair, Parses], int] = {}  # a pair that repeats is scored once
        inverse = [
            distinct.setdefault((pair, (first, second)), len(distinct))
            for pair, (first, second) in zip(valid_pairs, parses, strict=True)
        ]
        distinct_pairs, distinct_parses = zip(*distinct, strict=True)
        encoded = self._encode(distinct_pairs, lambda index: get_location(inverse.index(index)), distinct_parses)
        return _validate_logits(self._backend.compute_logits(encoded)[inverse], get_location)

    def verify_claims(
        self, claims: Texts, documents: Texts, *, split_claims: bool = False, threshold: float = DEFAULT_THRESHOLD
    ) -> list[Verification]:
        """Checks whether documents support claims, and finds the evidence.

        Args:
            claims: One claim or a list. A claim of several sentences gets the result of its least supported sentence.
            documents: One document or a list, of any length. Every claim is checked against all of them.
            split_claims: Return a result for each sentence of the claims, such as those of a generated answer.
            threshold: The lowest `support` for which the prediction is entailment.

        Returns:
            For each claim, in order: `claim`, `prediction` (a label of the model), `support` (from 0 to 1) and
            `evidence`. That is a list of sentences, each with `document_index`, the character offsets `start` and
            `end`, `text` and the model's `scores`.

        Example:
            >>> from modeling_esim import Predictor
            >>> (result,) = Predictor().verify_claims("The shop opens at 9.", "We sell tea. The shop opens at 9 daily.")
            >>> result["prediction"], result["evidence"][0]["start"]
            ('entailment', 13)
        """
        return ClaimVerifier(self.scorer, threshold).verify(read_claims(claims, documents, split_claims=split_claims))

    def classify_texts(
        self,
        texts: Texts,
        labels: Labels,
        template: str = DEFAULT_TEMPLATE,
        multi_label: bool = False,
        *,
        threshold: float | None = None,
    ) -> list[Classification]:
        """Assigns labels that the model was not trained on.

        Args:
            texts: One text or a list.
            labels: A list of labels, or a dictionary from each label to a description that replaces it in `template`.
            template: The hypothesis, with `{}` where the label goes.
            multi_label: Score each label on its own, so that any number of them can apply.
            threshold: With `multi_label`, the lowest score of a predicted label. The default is 0.5.

        Returns:
            For each text, in order: `prediction`, the best label, and `scores`, which sum to 1 over the labels. With
            `multi_label`, `prediction` is a list of labels, best first, and the scores are independent.

        Example:
            >>> from modeling_esim import Predictor
            >>> Predictor().classify_texts("The striker scored two goals.", ["cooking", "sports"])[0]["prediction"]
            'sports'
        """
        classifier = ZeroShotClassifier(self.scorer, labels, template, multi_label, threshold)
        texts = read_texts(texts, "texts")
        return classifier.classify(texts, make_locations("texts", len(texts)))

    def rank_candidates(
        self, query: str, candidates: Texts, top_k: int | None = None, *, positive_label: str | None = None
    ) -> list[RankedCandidate]:
        """Orders candidates by how well they match a query.

        The score is the model's for the pair `(query, candidate)`. With a three-label NLI model it combines entailment
        in both directions with word overlap, unless `positive_label` is given.

        Args:
            query: A question, or any text to match.
            candidates: The texts to order.
            top_k: How many candidates to return. The default is all.
            positive_label: The label whose probability is the score. The default is the positive one of two labels, or
                a model's only output.

        Returns:
            The best candidates first, each with its `index` in `candidates`, `text` and `score`.

        Example:
            >>> from modeling_esim import Predictor
            >>> Predictor().rank_candidates("A dog runs.", ["A cat sleeps.", "An animal moves."])[0]["index"]
            1
        """
        ranker = CandidateRanker(self.scorer, candidates, top_k, positive_label)
        return next(ranker.iter_rankings([query], ["query"]))

    @property
    def scorer(self) -> Scorer:
        """This model as the functions in `modeling_esim.jobs` take it."""
        return Scorer(
            self.labels,
            self.scores,
            lambda pairs: find_indices_within_limit(self.tokenizer, pairs, self.info.max_length),
            is_regression=self.info.is_regression,
        )

    def parse(self, sentences: Sequence[str]) -> list[str]:
        """Parses sentences with a tree or hybrid model.

        Args:
            sentences: The texts to parse, each on its own.

        Returns:
            The tree that the model uses for each sentence, in brackets over its tokens.

        Example:
            >>> from modeling_esim import Predictor
            >>> Predictor("runs/tree").parse(["dog runs"])
            ['( dog runs )']
        """
        if not self.info.has_trees:
            raise InputError("This model has no trees. Pass one that was trained with --variant tree or hybrid.")
        if isinstance(sentences, str):
            raise InputError("sentences is one string, but must be a list. Call parse([sentence]).")
        texts = [validate_unicode(text, f"Sentence {number}") for number, text in enumerate(sentences, start=1)]
        for number, text in enumerate(texts, start=1):
            if is_blank(text):
                raise InputError(f"Sentence {number} is empty.")
        if not texts:
            return []
        pairs = [(text, "") for text in texts]  # the parser reads each sentence alone, so the second has no effect
        heights = self.predict_split_heights(self._encode(pairs, lambda index: f"Sentence {index + 1}"))
        return [
            write_brackets(*build_tree(encoding, 0, text, text_heights))
            for encoding, text, text_heights in zip(self.tokenizer.encode_batch(pairs), texts, heights, strict=True)
        ]

    def explain(self, premise: str, hypothesis: str) -> Explanation:
        """Shows which words an ESIM checkpoint compares in one pair.

        Args:
            premise: The first sentence, of at most 400 words.
            hypothesis: The second sentence, of at most 400 words.

        Returns:
            An `Explanation` with the scores, alignments and trees. A notebook displays it, and `save` writes a picture.

        Example:
            >>> from modeling_esim import Predictor
            >>> Predictor().explain("A dog runs.", "It moves.").alignments[0].hypothesis
            ['⟨begin⟩', 'It', 'moves', '.', '⟨end⟩']
        """
        self.require_alignments()
        (pair,) = read_pairs([(premise, hypothesis)], lambda _: "The pair")
        encoded, encoding = self._encode([pair], lambda _: "The pair"), self.tokenizer.encode(*pair)
        words = [find_words(encoding, side, sentence) for side, sentence in enumerate(pair)]
        output = self._torch_backend.inspect_pair(encoded)
        (scores,) = self.info.convert_logits(_validate_logits(output.logits, lambda _: "The pair"))
        result = self._format_prediction(scores.tolist())
        heights = output.split_heights
        trees = [] if heights is None else [build_tree(encoding, side, pair[side], heights) for side in (0, 1)]
        return Explanation(pair, **result, alignments=build_alignments(words, output.attentions), trees=trees)

    def require_alignments(self) -> None:
        """Raises `InputError` unless `explain` works with this model."""
        if not self.info.has_alignments:
            raise InputError("This model has no alignment. Pass an ESIM checkpoint, not an export or another model.")

    def predict_split_heights(self, pairs: EncodedPairs) -> list[np.ndarray]:
        """For each pair, the height of the split after each token, in the trees that a tree or hybrid model uses."""
        return self._torch_backend.predict_split_heights(pairs)

    @cached_property
    def _torch_backend(self) -> "TorchBackend":
        """The ONNX graphs return only logits, so the first explanation builds the model in PyTorch as well."""
        from .torch_backend import TorchBackend

        backend: Any = self._backend
        return backend if isinstance(backend, TorchBackend) else TorchBackend.from_checkpoint(backend.checkpoint)

    def _encode(
        self, pairs: Sequence[Pair], get_location: Callable[[int], str], parses: Sequence[Parses] = ()
    ) -> EncodedPairs:
        encoded = EncodedPairs.encode_with_limit(self.info.max_length, self.tokenizer, pairs, get_location, parses)
        self._coverage.check_tokens(encoded.ids.tolist())
        return encoded

    def _format_prediction(self, scores: list[float]) -> Prediction:
        prediction = scores[0] if self.info.is_regression else self.labels[scores.index(max(scores))]
        return {"prediction": prediction, "scores": dict(zip(self.labels, scores, strict=True))}


def _validate_logits(logits: np.ndarray, get_location: Callable[[int], str]) -> np.ndarray:
    """Returns `logits` in float64, if all are finite."""
    if not (is_finite := np.isfinite(logits).all(1)).all():
        location = get_location(int(is_finite.argmin()))
        raise InputError(f"{location} gets NaN or infinite logits. Check the model's weights, config and dtype.")
    return logits.astype(float)
