"""`esim parse`"""

from argparse import Namespace

from ..inference.predictor import Predictor


def run(args: Namespace) -> None:
    print(*Predictor(args.model).parse(args.sentences), sep="\n")
