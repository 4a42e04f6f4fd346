"""`esim augment`: parses and checks its arguments, and starts the run."""

from collections.abc import Sequence
from typing import Any

from ..distillation.arguments import AugmentArguments
from ..distillation.run import augment_pairs
from ..errors import InputError
from .recipes import RecipeParser

MINIMUMS = {
    "num_shards": 0,
    "premises_per_shard": 1,
    "num_workers": 1,
    "max_train_samples": 1,
    "seed": 0,
    "extra_topic_texts": 0,
}


def main(argv: Sequence[str]) -> None:
    augment_pairs(parse_arguments(argv))


def build_parser() -> RecipeParser:
    argument_class: Any = AugmentArguments
    return RecipeParser(
        argument_class,
        prog="esim augment",
        usage="%(prog)s [RECIPE.yaml] --output_dir DIR [FLAGS]",
        description="Make teacher-scored pairs for esim train --augmented_dir. Flags override the recipe.",
        allow_abbrev=False,
    )


def parse_arguments(argv: Sequence[str]) -> AugmentArguments:
    args = AugmentArguments(**build_parser().parse_recipe_and_flags(argv))
    for name in ("output_dir", "teacher"):
        if not getattr(args, name):
            raise InputError(f"--{name} is required. See esim augment --help.")
    if not (args.train_file or args.text_file):
        raise InputError("Pass --train_file, --text_file or both as the source of premises.")
    if args.generator and not args.train_file:
        raise InputError("--generator requires --train_file, on whose labelled pairs it is fine-tuned.")
    for name, minimum in MINIMUMS.items():
        if getattr(args, name) is not None and getattr(args, name) < minimum:
            raise InputError(f"--{name} must be at least {minimum}, got {getattr(args, name)}.")
    weights = args.train_file_weights
    if weights and (len(weights) != len(args.train_file or ()) or not all(weight > 0 for weight in weights)):
        raise InputError(f"--train_file_weights must have one positive number for each --train_file, got {weights}.")
    return args
