"""`esim export`"""

import sys
from argparse import Namespace

from ..export.export import export_model


def run(args: Namespace) -> None:
    difference = export_model(args.model, args.output, int8=args.int8)
    print(
        f"Checked on sample pairs: logits differ from PyTorch's by {difference:.3%} of their standard deviation.",
        file=sys.stderr,
    )
    print(args.output)
