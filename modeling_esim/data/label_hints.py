"""The --label_map that an error or a report proposes."""

import re
import shlex
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from ..formats.numbers import parse_number
from .labels import LabelledPairs, get_label_key

MAX_LABELS_SHOWN = 20
MIN_SIMILARITY = 0.7  # "entails" is this close to "entailment", and "harmless" is less close to "harmful"


def parse_negation(label: str) -> str | None:
    """Returns "entailment" for "not_entailment" or "Non-entailment"."""
    match = re.fullmatch(r"(?:no[nt][-_ ]?|no[-_ ])(.+)", get_label_key(label))
    return match[1] if match else None


def format_label_map(data: LabelledPairs, renamings: Mapping[str, str]) -> str:
    """Returns the flag that renames the labels of `data`, quoted for a shell.

    It replaces the user's --label_map, so it repeats those entries, and it starts from the labels in the file.
    """
    new_names = {get_label_key(old): new for old, new in renamings.items()}
    entries = {old: new_names.get(get_label_key(new), new) for old, new in data.label_map.items()}
    mapped_keys = set(map(get_label_key, data.label_map.values())) - data.unmapped_keys
    entries |= {old: new for old, new in renamings.items() if get_label_key(old) not in mapped_keys}
    text = ",".join("=".join(re.sub("[,=]", r"\\\g<0>", label) for label in entry) for entry in entries.items())
    return f"--label_map{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def format_label_hint(data: LabelledPairs, labels: Sequence[str], names: Sequence[str], *, can_merge: bool) -> str:
    """Says how to map the `labels` of `data` to a model's `names`. With `can_merge`, not_NAME is a valid target."""
    known = {get_label_key(name): name for name in names}
    unknown = [label for label in labels if get_label_key(label) not in known]
    renamings = {label: name for label in unknown if (name := _find_nearest_name(label, names, can_merge=can_merge))}
    if can_merge and len(labels) == 2 and len(names) > 2 and "entailment" in known:
        # In a two-class file, "neutral" or any name of its own stands for all but entailment.
        targets = [get_label_key(renamings.get(label, label)) for label in labels]
        positives = [label for label, target in zip(labels, targets, strict=True) if target == "entailment"]
        if "contradiction" not in targets and (len(positives) == 1 or not known.keys() & targets):
            return " ".join(_format_two_class_hint(data, labels, label) for label in positives or labels)
    if len(renamings) == len(unknown):
        return f"If they mean the same, add {format_label_map(data, renamings)}"
    unused = [name for name in names if get_label_key(name) not in map(get_label_key, labels)]
    if len(unknown) == len(unused) and all(parse_number(label) is not None for label in unknown):
        example = format_label_map(data, dict(zip(unknown, unused, strict=True)))
        return f"Data sets number those in different orders. Give yours, as in {example}"
    return f"Rename these with --label_map OLD=NEW,OLD=NEW, where a NEW of - skips the rows: {format_labels(unknown)}."


def format_labels(labels: Sequence[str]) -> str:
    return ", ".join(labels[:MAX_LABELS_SHOWN]) + ", ..." * (len(labels) > MAX_LABELS_SHOWN)


def _format_two_class_hint(data: LabelledPairs, labels: Sequence[str], positive: str) -> str:
    renamings = {label: "entailment" if label == positive else "not_entailment" for label in labels}
    return f"If {positive!r} means entailment, add {format_label_map(data, renamings)} to score two classes."


def _find_nearest_name(label: str, names: Sequence[str], *, can_merge: bool) -> str | None:
    """Matches abbreviations and misspellings. Another first letter ("unrelated") or digit means another class."""
    if (negated := parse_negation(label)) and (name := _find_nearest_name(negated, names, can_merge=False)):
        negations = [other for other in names if parse_negation(other) == get_label_key(name)]
        return next(iter(negations), f"not_{name}" if can_merge else None)
    label = get_label_key(label)
    candidates = {
        get_label_key(name): name
        for name in names
        if get_label_key(name)[:1] == label[0] and re.findall(r"\d+", name) == re.findall(r"\d+", label)
    }
    matches = [name for name in candidates if name.startswith(label) and not parse_negation(name)]
    matches = matches or get_close_matches(label, candidates, cutoff=MIN_SIMILARITY)
    return candidates[matches[0]] if len(matches) == 1 and parse_number(label) is None else None
