"""Makes, scores and writes shards."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from random import Random

import torch
from filelock import FileLock
from torch import Tensor

from ..data.shards import get_shard_path, write_shard
from ..model.configuration_esim import NLI_LABELS
from .arguments import AugmentArguments
from .candidates import Candidate
from .corpus import Corpus, get_text_key
from .derivation import derive_pairs
from .device import SharedDevice
from .generator import Generator
from .premises import Premises
from .sentiment import compute_word_polarities, make_sentiment_pairs
from .short_texts import sample_short_texts
from .teachers import NLITeacher, SentenceEncoder
from .zero_shot import contrast_tones, make_tone_pairs, make_topic_pairs

GENERATOR_DIRECTORY = "generator"
HYPOTHESES_PER_PREMISE = 3
# The number of texts, as a multiple of --premises_per_shard.
TOPIC_RATE, TONE_RATE, SENTIMENT_RATE = 0.25, 0.2, 6
# If a pair's construction determines entailment, its probability is clamped to within this distance of 0 or 1.
MAX_CONSTRUCTION_ERROR = 0.02
UNRELATED_PROBABILITIES = (0.002, 0.968, 0.03)


class Worker:
    """Each model is loaded on first use."""

    def __init__(self, args: AugmentArguments, corpus: Corpus, device: SharedDevice) -> None:
        self.args, self.corpus, self.device = args, corpus, device

    @cached_property
    def teachers(self) -> list[NLITeacher]:
        return [NLITeacher(name, self.device) for name in self.args.teacher or ()]

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self.args.sentence_encoder, self.device)

    @cached_property
    def word_polarities(self) -> dict[str, float]:
        name = self.args.sentiment_teacher
        return compute_word_polarities(name, self.device) if name else {}

    @cached_property
    def generators(self) -> tuple[Generator, Generator] | None:
        """The original and the fine-tuned generator. The first worker fine-tunes it under a file lock."""
        if not (name := self.args.generator):
            return None
        directory = Path(str(self.args.output_dir), GENERATOR_DIRECTORY)
        with FileLock(directory.with_suffix(".lock")):
            if not (directory / "config.json").exists():
                labelled_files, random = self.corpus.labelled_files, Random(self.args.seed)
                Generator(name, self.device, torch.float32).fine_tune(labelled_files, directory, random)
                torch.cuda.empty_cache()
        return Generator(name, self.device), Generator(str(directory), self.device)

    def write_shard(self, name: str) -> int:
        """`name` is `labelled-N` for training file N, or `new-N`. Returns the number of pairs."""
        source, _, number = name.partition("-")
        if source == "labelled":
            candidates, probabilities = self._score_labelled_pairs(int(number))
        else:
            candidates, probabilities = self._make_new_pairs(Random(f"{self.args.seed} {name}"))
        is_scored = probabilities.isfinite().all(1).tolist()
        kept = [index for index in self._select_indices(candidates) if is_scored[index]]
        fields = ("premise", "hypothesis", "label", "kind")
        columns = {field: [getattr(candidates[index], field) for index in kept] for field in fields}
        scores = dict(zip(NLI_LABELS, probabilities[kept].T.numpy(), strict=True))
        write_shard(get_shard_path(str(self.args.output_dir), name), columns, scores)
        return len(kept)

    def _select_indices(self, candidates: Sequence[Candidate]) -> list[int]:
        """Omits excluded premises. Of equal pairs it keeps the last, whose construction may correct the teachers."""
        premises = {candidate.premise for candidate in candidates}
        excluded = {premise for premise in premises if get_text_key(premise) in self.corpus.excluded_keys}
        indices = {candidate[:2]: index for index, candidate in enumerate(candidates)}
        return [index for (premise, _), index in indices.items() if premise not in excluded]

    def _score_labelled_pairs(self, file_index: int) -> tuple[list[Candidate], Tensor]:
        pairs, stored_scores = self.corpus.labelled_files[file_index], self.corpus.stored_scores[file_index]
        candidates = [Candidate(*pair[:2], "labelled", label=NLI_LABELS[pair[2]]) for pair in pairs]
        probabilities = torch.tensor([scores or [0.0] * len(NLI_LABELS) for scores in stored_scores])
        if unscored := [index for index in self._select_indices(candidates) if not stored_scores[index]]:
            probabilities[unscored] = self._score_pairs([candidates[index] for index in unscored]).exp()
        return candidates, probabilities

    def _make_new_pairs(self, random: Random) -> tuple[list[Candidate], Tensor]:
        args, premise_count = self.args, self.args.premises_per_shard
        polarities, generators = self.word_polarities, self.generators
        torch.manual_seed(random.getrandbits(63))
        premises = Premises.sample(self.corpus, args.train_file_weights, premise_count, generators, random)
        passages = premises.passages + premises.prompted_passages
        texts = [pair[0] for pair in premises.labelled_pairs] + premises.generated + list(chain.from_iterable(passages))
        texts = list(dict.fromkeys(texts))
        generated = generators[1].generate_hypotheses(texts, HYPOTHESES_PER_PREMISE) if generators else []
        candidates = derive_pairs(premises, generated, self.encoder, premise_count, random)

        def sample_texts(rate: float, passages: Sequence[list[str]]) -> list[str]:
            """Mostly sentences and openings of passages."""
            pool = [text for passage in passages for text in (*passage, " ".join(passage[:2]))]
            pool = list(dict.fromkeys(pool + random.sample(texts, len(texts) // 10 if pool else len(texts))))
            return random.sample(pool, min(1 + int(rate * premise_count), len(pool)))

        topic_texts = sample_texts(TOPIC_RATE, passages)
        topic_texts += sample_short_texts(self.corpus, self.encoder.words, args.extra_topic_texts, random)
        topics, topic_scores = make_topic_pairs(topic_texts, self.encoder, random)
        tones, queries = make_tone_pairs(sample_texts(TONE_RATE, premises.prompted_passages or passages), random)

        # The teachers take most of the time, so they get only the pairs whose scores will be written.
        candidates = [candidates[index] for index in self._select_indices(candidates)]
        unrelated = [candidate for candidate in candidates if candidate.kind == "unrelated"]
        candidates = [candidate for candidate in candidates if candidate.kind != "unrelated"]
        tone_indices = self._select_indices(tones)
        tones, queries = [tones[index] for index in tone_indices], [queries[index] for index in tone_indices]
        scores, tone_scores = self._score_pairs(candidates + queries).split([len(candidates), len(queries)])
        probabilities = [
            correct_probabilities(candidates, scores.exp()),
            torch.tensor(UNRELATED_PROBABILITIES).expand(len(unrelated), -1),
            contrast_tones(tone_scores).exp(),
            topic_scores.exp(),
        ]
        candidates += unrelated + tones + topics
        if polarities:
            sentiments, sentiment_scores = make_sentiment_pairs(
                polarities, texts, SENTIMENT_RATE * premise_count, random
            )
            candidates += sentiments
            probabilities.append(sentiment_scores.exp())
        return candidates, torch.cat(probabilities)

    def _score_pairs(self, candidates: Sequence[Candidate]) -> Tensor:
        pairs = [(candidate.premise, candidate.hypothesis) for candidate in candidates]
        scores = [teacher.compute_log_probabilities(pairs) for teacher in self.teachers]
        return torch.stack(scores).mean(0).log_softmax(1)


def correct_probabilities(candidates: Sequence[Candidate], probabilities: Tensor) -> Tensor:
    """Clamps the entailment probability by `is_entailed`, and preserves the ratio of neutral to contradiction."""
    bounds = {None: (0.0, 1.0), False: (0.0, MAX_CONSTRUCTION_ERROR), True: (1 - MAX_CONSTRUCTION_ERROR, 1.0)}
    minimums, maximums = torch.tensor([bounds[candidate.is_entailed] for candidate in candidates]).T
    entailment, rest = probabilities[:, 0].clamp(minimums, maximums), probabilities[:, 1:].clamp(min=1e-12)
    return torch.column_stack([entailment, rest / rest.sum(1, keepdim=True) * (1 - entailment[:, None])])
