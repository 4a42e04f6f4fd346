"""`esim explain`"""

from argparse import Namespace

from ..inference.explanation import get_image_format
from ..inference.predictor import Predictor
from ..outputs import check_output_file


def run(args: Namespace) -> None:
    get_image_format(args.output)  # an unknown extension fails before the model loads
    check_output_file(args.output, source=None)
    Predictor(args.model).explain(args.premise, args.hypothesis).save(args.output)
    print(args.output)
