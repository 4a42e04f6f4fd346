"""A deterministic, model-labelled behaviour benchmark, generated from behaviour.yaml. Never train on it."""

import re
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from random import Random
from typing import Any

import yaml

SPECIFICATION_PATH = Path(__file__).with_suffix(".yaml")
PAIRS_PER_TEMPLATE = 10
UNRELATED_PAIR_COUNT = 300


def build_behaviour_pairs() -> list[dict[str, str]]:
    """Returns rows with `premise`, `hypothesis`, `kind` and `expected`.

    `expected` is "non-entailment" for a changed pair, "entailment" for the unchanged pair in the next row, and
    "neutral" for the kind "unrelated".
    """
    specification = yaml.safe_load(SPECIFICATION_PATH.read_text(encoding="utf-8"))
    rows = []
    for kind, templates in specification["templates"].items():
        random = Random(kind)
        for template in templates:
            for premise, changed, unchanged in fill_template(kind, template, specification, random):
                rows += [(premise, changed, kind, "non-entailment"), (premise, unchanged, kind, "entailment")]
    sentences = [(topic, text) for topic, texts in specification["unrelated"].items() for text in texts]
    candidates = [(a, b) for (topic_a, a), (topic_b, b) in permutations(sentences, 2) if topic_a != topic_b]
    rows += [(*pair, "unrelated", "neutral") for pair in Random("unrelated").sample(candidates, UNRELATED_PAIR_COUNT)]
    return [dict(zip(("premise", "hypothesis", "kind", "expected"), row, strict=True)) for row in rows]


def fill_template(
    kind: str, template: list[Any], specification: dict[str, Any], random: Random
) -> Iterator[tuple[str, str, str]]:
    """Yields PAIRS_PER_TEMPLATE distinct (premise, changed hypothesis, unchanged hypothesis) triples."""
    marked_premise, paraphrase, *options = template
    prefix, clause, suffix = re.split(r"[<>]", marked_premise)
    premise = prefix + clause + suffix
    hypotheses = (clause + ".", paraphrase, premise)
    unchanged_pairs: set[tuple[str, str]] = set()
    while len(unchanged_pairs) < PAIRS_PER_TEMPLATE:
        hypothesis = hypotheses[len(unchanged_pairs) % len(hypotheses)]
        slots, changes = sample_slots(kind, options, specification, random)
        pair = format_sentence(premise, slots), format_sentence(hypothesis, slots)
        if pair not in unchanged_pairs:
            unchanged_pairs.add(pair)
            yield pair[0], format_sentence(hypothesis, slots | changes), pair[1]


def sample_slots(
    kind: str, options: list[Any], specification: dict[str, Any], random: Random
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the slot values of a premise, and the values that replace them in the changed hypothesis."""
    a, b, other_name = random.sample(specification["names"], 3)
    slots = {"a": a, "b": b, "n": str(random.randint(2, 30))}
    if kind == "name":
        return slots, {"a": other_name}
    if kind == "roles":
        verbs, *parties = options
        a, b = random.sample(parties[0], 2) if parties else (a, b)
        return slots | {"a": a, "b": b, "verb": random.choice(verbs)}, {"a": b, "b": a}
    (values,) = options
    original, changed = sample_numbers(values, random) if isinstance(values, str) else random.sample(values, 2)
    if kind == "date":
        slots["n"] = str(random.randint(1, 28))
    return slots | {"x": str(original)}, {"x": str(changed)}


def sample_numbers(pattern: str, random: Random) -> tuple[str, str]:
    """Fills each "#" of `pattern` with a digit from 1 to 9, then changes one digit, reorders them or resamples all."""
    digits = random.choices("123456789", k=pattern.count("#"))
    changed = digits
    while changed == digits:
        resampled, index = random.choices("123456789", k=len(digits)), random.randrange(len(digits))
        one_changed = [*digits[:index], resampled[index], *digits[index + 1 :]]
        changed = random.choice([one_changed, random.sample(digits, len(digits)), resampled])
    fields = pattern.replace("#", "{}")
    return fields.format(*digits), fields.format(*changed)


def format_sentence(template: str, slots: dict[str, str]) -> str:
    text = template.format_map(slots)
    return text[0].upper() + text[1:]
