"""`esim evaluate`"""

import json
import sys
from argparse import Namespace
from dataclasses import replace

from ..data.labels import LabelledPairs
from ..evaluation.report import evaluate_pairs
from ..evaluation.text import format_report
from ..formats.files import get_source_name, read_file
from . import load_predictor, read_options


def run(args: Namespace) -> None:
    options = replace(read_options(args), ignore_parses=False)  # bracket F1 needs the parses in any case
    data = LabelledPairs.read(read_file(args.input, options), get_source_name(args.input), by=args.by)
    predictor = load_predictor(args)
    report = evaluate_pairs(
        predictor,
        data,
        use_parses=not args.ignore_parses,
        by_group=bool(args.by),
        positive_label=args.positive_label,
        threshold=args.threshold,
        min_precision=args.min_precision,
    )
    if data.invalid_rows.count:
        print(data.invalid_rows.format_summary(), file=sys.stderr)
    print(json.dumps(report) if args.json else format_report(report, args.by))
