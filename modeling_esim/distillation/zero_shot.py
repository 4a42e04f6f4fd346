"""Pairs of a text and a label in a template, as a zero-shot classifier sees them."""

import re
from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor
from torch.nn import functional as F

from .candidates import Candidate, load_word_lists
from .teachers import SentenceEncoder

# The logit of entailment is linear in the cosine, so labels are ranked correctly even where none fits well.
COSINE_THRESHOLD, COSINE_SCALE = 0.16, 25.0
NEUTRAL_SHARE = 0.9  # of the probability that a topic does not fit
LABEL_PHRASINGS = ("This text is about {}.", "{} news")
KEY_PHRASE = re.compile(r"\b(?:the|a|an|of|to|my|your) ([a-z]{3,}(?: [a-z]{4,})?)\b")
TONE_NEUTRAL_LOGIT, MAX_TONE_LOGIT = 0.5, 4.0


def make_topic_pairs(texts: Sequence[str], encoder: SentenceEncoder, random: Random) -> tuple[list[Candidate], Tensor]:
    """Scores a few topics for each text by a sentence encoder, since NLI models are poor at topics.

    Returns:
        The pairs, and their log-probabilities.
    """
    word_lists = load_word_lists()
    topics = word_lists["topics"] + word_lists["requests"]
    phrases = sorted({phrase for text in texts for phrase in KEY_PHRASE.findall(text)} - set(topics))
    labels = topics + random.sample(phrases, min(len(phrases), 3 * len(topics)))
    similarities = compute_label_similarities(texts, labels, encoder)
    nearest_topics = similarities[:, : len(topics)].topk(40).indices.tolist()
    nearest_labels = similarities.topk(10).indices.tolist()
    candidates, indices = [], []
    for row, text in enumerate(texts):
        template = random.choice(word_lists["topic_templates"])
        choices = (nearest_topics[row][:4], nearest_topics[row], nearest_labels[row], range(len(topics)))
        for column in dict.fromkeys(random.choice(columns) for columns in (*choices, range(len(labels)))):
            candidates.append(Candidate(text, template.format(labels[column]), "topic"))
            indices.append((row, column))
    logits = COSINE_SCALE * (similarities[tuple(torch.tensor(indices).T)] - COSINE_THRESHOLD)
    rest = F.logsigmoid(-logits)[:, None] + torch.tensor([NEUTRAL_SHARE, 1 - NEUTRAL_SHARE]).log()
    return candidates, torch.column_stack([F.logsigmoid(logits), rest])


def compute_label_similarities(texts: Sequence[str], labels: Sequence[str], encoder: SentenceEncoder) -> Tensor:
    """[texts, labels], cosines of centred vectors. Each label has a mean of 0, so none is favoured."""
    text_vectors = encoder.embed_texts(texts)
    phrased_labels = [phrasing.format(label) for label in labels for phrasing in LABEL_PHRASINGS]
    label_vectors = encoder.embed_texts(phrased_labels).unflatten(0, (len(labels), -1)).mean(1)
    text_vectors, label_vectors = (F.normalize(vectors - vectors.mean(0)) for vectors in (text_vectors, label_vectors))
    similarities = text_vectors @ label_vectors.T
    return similarities - similarities.mean(0)


def sample_tones(random: Random) -> dict[str, str]:
    """A positive and then a negative label, each with the statement that a teacher is asked about."""
    tones = load_word_lists()["tones"]
    return random.choice(tones[:1] * 8 + tones)


def make_tone_pairs(texts: Sequence[str], random: Random) -> tuple[list[Candidate], list[Candidate]]:
    """Two opposite tones for each text, in consecutive rows.

    Returns:
        The pairs to write, and the same pairs in the wording that a teacher is given.
    """
    word_lists, candidates, queries = load_word_lists(), [], []
    for text in texts:
        template = random.choice(word_lists["tone_templates"])
        for label, statement in sample_tones(random).items():
            candidates.append(Candidate(text, template.format(label), "tone"))
            queries.append(Candidate(text, statement, "tone"))
    return candidates, queries


def contrast_tones(log_probabilities: Tensor) -> Tensor:
    """An NLI teacher calls most tones neutral, but its preference between two opposite tones is reliable."""
    margins = (log_probabilities[:, 0] - log_probabilities[:, 2]).view(-1, 2)
    return convert_tone_logits((margins - margins.flip(1)).flatten() / 6)


def convert_tone_logits(logits: Tensor) -> Tensor:
    """From a logit for each pair, positive if its tone fits the text, to `[pairs, NLI_LABELS]` log-probabilities."""
    logits = logits.clamp(-MAX_TONE_LOGIT, MAX_TONE_LOGIT)
    return torch.column_stack([logits, torch.full_like(logits, TONE_NEUTRAL_LOGIT), -logits]).log_softmax(1)
