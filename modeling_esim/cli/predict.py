"""`esim predict`"""

import json
from argparse import Namespace
from typing import Any

from ..errors import InputError
from ..formats.invalid_rows import InvalidRows
from ..inference.streaming import iter_predictions
from . import load_predictor, read_options
from .rows import open_input, print_scores, report_progress, write_predictions


def run(args: Namespace) -> None:
    if args.input and args.premise is None:
        _predict_file(args)
    elif args.hypothesis is not None and not (args.input or args.output):
        _predict_pair(args)
    else:
        raise InputError(
            'Give two sentences, as in esim predict "PREMISE" "HYPOTHESIS", or --input FILE [--output FILE].'
        )


def _get_options(args: Namespace) -> dict[str, Any]:
    return {"threshold": args.threshold, "positive_label": args.positive_label}


def _predict_pair(args: Namespace) -> None:
    (result,) = load_predictor(args).predict([(args.premise, args.hypothesis)], ["The pair"], **_get_options(args))
    if args.json:
        print(json.dumps(result))
        return
    print(result["prediction"])
    print_scores(result["scores"])


def _predict_file(args: Namespace) -> None:
    rows, column_types = open_input(args, read_options(args))
    predictor, invalid_rows = load_predictor(args), InvalidRows(args.skip_invalid_rows)
    results = report_progress(iter_predictions(predictor, rows, invalid_rows, **_get_options(args)), invalid_rows)
    write_predictions(results, predictor.labels, column_types, args.output)
