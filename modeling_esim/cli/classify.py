"""`esim classify`"""

from argparse import Namespace
from collections.abc import Iterable
from itertools import pairwise

from ..errors import InputError
from ..formats.invalid_rows import InvalidRows
from ..formats.records import write_records
from ..formats.rows import Row
from ..formats.text import is_blank
from ..inference.streaming import Texts, map_rows
from ..jobs.classification import Classification, ZeroShotClassifier
from . import load_predictor
from .rows import (
    check_output,
    make_job_options,
    open_input,
    open_list_file,
    print_scores,
    report_progress,
    write_predictions,
)

TEXT_NAMES = ("text", "sentence", "message", "body", "content", "review", "comment", "utterance", "question", "query")


def run(args: Namespace) -> None:
    if bool(args.texts) == bool(args.input):
        raise InputError('Pass either texts, as in esim classify "TEXT" --labels A B, or --input FILE.')
    check_output(args.output, [args.labels_file])
    labels = _read_labels_file(args.labels_file, args.encoding) if args.labels_file else _parse_labels(args.labels)
    if args.input:
        _classify_file(args, labels)
    else:
        _classify_arguments(args, labels)


def _classify_arguments(args: Namespace, labels: dict[str, str]) -> None:
    predictor = load_predictor(args)
    results = predictor.classify_texts(args.texts, labels, args.template, args.multi_label, threshold=args.threshold)
    if args.json or args.output:
        write_records(({"text": text, **result} for text, result in zip(args.texts, results, strict=True)), args.output)
        return
    for result in results:
        print((", ".join(result["prediction"]) or "(no label)") if args.multi_label else result["prediction"])
        print_scores(dict(sorted(result["scores"].items(), key=lambda item: -item[1])))


def _classify_file(args: Namespace, labels: dict[str, str]) -> None:
    rows, column_types = open_input(args, make_job_options(args, text_names=TEXT_NAMES))
    classifier = ZeroShotClassifier(
        load_predictor(args).scorer, labels, args.template, args.multi_label, args.threshold
    )

    def classify_chunk(rows: list[Row], texts: list[Texts]) -> list[Classification]:
        return classifier.classify([text for (text,) in texts], [row.location for row in rows])

    invalid_rows = InvalidRows(args.skip_invalid_rows)
    results = map_rows(rows, lambda row: row.pair[:1], classify_chunk, invalid_rows)
    write_predictions(report_progress(results, invalid_rows), classifier.labels, column_types, args.output)


def _parse_labels(arguments: list[str]) -> dict[str, str]:
    if len(arguments) == 1:
        (argument,) = arguments
        arguments = [label for label in argument.split(",") if label.strip()]
        if any("=" in label and "=" not in next_label for label, next_label in pairwise(arguments)):
            raise InputError(
                f"--labels is {argument!r:.80}, in which a comma may separate labels or be part of a description. "
                "Pass each label as its own argument, or use --labels_file."
            )
    return _collect_descriptions(argument.partition("=")[::2] for argument in arguments)


def _read_labels_file(path: str, encoding: str) -> dict[str, str]:
    def read_label(row: Row) -> tuple[str, str]:
        names = (name for name in row.values if name.strip().casefold() == "description")
        return row.pair[0], next(map(row.get_text, names), "")

    rows = open_list_file("--labels_file", path, encoding, ("label", "name", "text"))
    return _collect_descriptions(item for item in map(read_label, rows) if not all(map(is_blank, item)))


def _collect_descriptions(items: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Takes `(label, description)` items. An empty description stands for none."""
    descriptions: dict[str, str] = {}
    for label, description in items:
        if descriptions.setdefault(label.strip(), description.strip()) != description.strip():
            raise InputError(f"The label {label.strip()!r} has two different descriptions. Keep one.")
    return descriptions
