"""`esim join`"""

from argparse import Namespace

from ..loading import delay_progress_bars
from ..train.joining import join_checkpoints


def run(args: Namespace) -> None:
    with delay_progress_bars():
        join_checkpoints(args.sequential, args.tree, args.output)
    print(args.output)
