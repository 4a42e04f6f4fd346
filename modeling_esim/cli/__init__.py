"""The `esim` command. Each subcommand imports what it needs only when it runs, so that --help is fast."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

from ..constants import BACKENDS, PRETRAINED
from ..errors import InputError, get_error_summary
from ..formats.options import ReadOptions
from ..serving.limits import Limits
from .job_arguments import add_classify_arguments, add_rank_arguments, add_verify_arguments

if TYPE_CHECKING:
    from ..inference.predictor import Predictor

FORMATS = "CSV, TSV, JSON Lines, JSON, Parquet or xlsx, also gzipped; - is standard input"
MODEL_HELP = "a directory, a Hub id or bundled"
JOB_READ_FLAGS = ["no_header", "encoding", "sheet", "skip_invalid_rows", "truncate"]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def build_parser() -> Parser:
    parser = Parser(prog="esim", description="Decide how two sentences relate, with ESIM.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_model_command(name: str, help_text: str) -> Parser:
        subparser = commands.add_parser(name, help=help_text, description=f"{help_text[0].upper()}{help_text[1:]}.")
        subparser.add_argument("--model", default=PRETRAINED, help=f"{MODEL_HELP} (default: bundled)")
        return subparser

    predict = add_model_command("predict", "score one pair, or every row of a file")
    predict.add_argument("premise", nargs="?")
    predict.add_argument("hypothesis", nargs="?")
    predict.add_argument("--json", action="store_true", help="print the result for one pair as JSON")
    predict.add_argument("--input", metavar="FILE", help=FORMATS)
    predict.add_argument("--output", metavar="FILE", help="its extension names the format (default: print JSON Lines)")

    evaluate = add_model_command("evaluate", "measure a model on labelled pairs")
    evaluate.add_argument("--input", metavar="FILE", required=True, help=FORMATS)
    evaluate.add_argument("--json", action="store_true", help="print the report as JSON")
    evaluate.add_argument("--by", metavar="COLUMN", help="also report on the rows of each value in that column")

    precision_help = "also report the threshold with the highest recall that reaches this precision, from 0 to 1"
    evaluate.add_argument("--min_precision", "--min-precision", type=float, metavar="P", help=precision_help)
    for subparser in (predict, evaluate):
        threshold_help = "predict the positive label if its probability is at least this (default: the top label)"
        subparser.add_argument("--threshold", type=float, help=threshold_help)
        add_positive_label_argument(subparser)

    verify = add_model_command("verify", "check claims against documents, and find the evidence")
    classify = add_model_command("classify", "assign labels that the model was not trained on")
    rank = add_model_command("rank", "order candidates by their score for a query")
    add_verify_arguments(verify)
    add_classify_arguments(classify)
    add_rank_arguments(rank)
    add_positive_label_argument(rank)
    for job in (verify, classify, rank):
        job.add_argument("--json", action="store_true", help="print the results for the arguments as JSON Lines")
        job.add_argument("--input", metavar="FILE", help=f"a .txt file with one text on each line, or {FORMATS}")
        job.add_argument("--output", metavar="FILE", help="its extension names the format (default: print JSON Lines)")
        job.add_argument("--text_column", "--text-column", metavar="COLUMN", help="the column of --input with the text")

    for subparser in (predict, evaluate, verify, classify, rank):
        add_backend_arguments(subparser)
    add_read_arguments(predict)
    add_read_arguments(evaluate)
    add_read_arguments(verify, [*JOB_READ_FLAGS, "premise_column", "hypothesis_column"])
    add_read_arguments(classify, JOB_READ_FLAGS)
    add_read_arguments(rank, JOB_READ_FLAGS)

    explain = add_model_command("explain", "draw the alignment of a pair")
    explain.add_argument("premise")
    explain.add_argument("hypothesis")
    explain.add_argument("--output", metavar="FILE", required=True, help="a .png, .svg or .html file")

    serve = add_model_command("serve", "answer HTTP requests; clients must send the key in ESIM_API_KEY if that is set")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, default=8080, help="0 selects a free port (default: %(default)s)")
    add_backend_arguments(serve)
    serve.set_defaults(truncate=False)  # each request has its own setting
    for limit in fields(Limits):
        description = f"{limit.metadata['help']} (default: %(default)s)"
        serve.add_argument(f"--{limit.name}", type=int, default=limit.default, metavar="N", help=description)

    demo = add_model_command("demo", "serve a web page on this computer")
    demo.add_argument("--port", type=int, help="default: the first free one from 7860")

    push = commands.add_parser("push", help="publish a model on the Hugging Face Hub")
    push.add_argument("--model", required=True, help=MODEL_HELP)
    push.add_argument("--repo", metavar="USER/NAME", required=True)
    push.add_argument("--revision", metavar="BRANCH", help="the branch to write to, created if needed (default: main)")
    push.add_argument("--public", action="store_true", help="a new repo is private without this")
    target_group = push.add_mutually_exclusive_group()
    target_group.add_argument("--endpoint", action="store_true", help="add the handler for Inference Endpoints")
    target_group.add_argument(
        "--space",
        nargs="?",
        const="gradio",
        choices=["gradio", "static"],
        help="publish a Space with the model inside: the demo (gradio, the default) or a page that runs in the browser",
    )

    parse = add_model_command("parse", "print the tree that a tree or hybrid model uses for each sentence")
    parse.add_argument("sentences", nargs="+", metavar="SENTENCE")

    join = commands.add_parser("join", help="join a sequential and a tree model into a hybrid")
    join.add_argument("sequential", help=MODEL_HELP)
    join.add_argument("tree", help="a directory or a Hub id, with the same tokenizer and labels")
    join.add_argument("--output", metavar="DIR", required=True, help="a new or empty directory")

    export = add_model_command("export", "write a model as an ONNX directory")
    export.add_argument("--output", metavar="DIR", required=True, help="a new or empty directory")
    export.add_argument("--int8", action="store_true", help="faster and smaller, with slightly different scores")

    commands.add_parser("augment", help="make teacher-scored training pairs from labelled pairs and plain text")
    commands.add_parser("train", help="train a model")
    for subparser in commands.choices.values():
        subparser.set_defaults(subparser=subparser)
    return parser


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Also accepts flags between positional arguments.

    `parse_intermixed_args` supports no subparsers, and in Python 3.11 drops a `--` that precedes all positional
    arguments. So it runs only on the subparser, and only if the ordinary pass leaves arguments unparsed.
    """
    args, unparsed_arguments = build_parser().parse_known_args(argv)
    if not unparsed_arguments:
        return args
    command_arguments = list(argv)
    command_arguments.remove(args.command)
    return args.subparser.parse_intermixed_args(command_arguments, argparse.Namespace(command=args.command))


def add_read_arguments(parser: Parser, names: Sequence[str] | None = None) -> None:
    """Adds a flag for each field of `ReadOptions`, or for those in `names`."""
    for option in fields(ReadOptions):
        if names is None or option.name in names:
            settings: dict[str, Any] = {"action": "store_true"} if option.type is bool else {"default": option.default}
            spellings = dict.fromkeys([f"--{option.name}", f"--{option.name.replace('_', '-')}"])
            parser.add_argument(*spellings, help=option.metadata["help"], **settings)


def add_backend_arguments(parser: Parser) -> None:
    backend_help = "the library that runs the model (default: onnx for a sequential ESIM on a CPU, otherwise torch)"
    parser.add_argument("--backend", choices=BACKENDS, help=backend_help)
    parser.add_argument("--int8", action="store_true", help="faster on a CPU, with slightly different scores")


def add_positive_label_argument(parser: Parser) -> None:
    help_text = "the positive class (default: entailment, or the positive one of two labels)"
    parser.add_argument("--positive_label", "--positive-label", metavar="LABEL", help=help_text)


def load_predictor(args: argparse.Namespace) -> "Predictor":
    """For a command with `--model`, `--truncate` and the flags of `add_backend_arguments`."""
    from ..inference.predictor import Predictor

    return Predictor(args.model, truncate=args.truncate, backend=args.backend, int8=args.int8)


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        **{name: value for name, value in vars(args).items() if name in ReadOptions.__dataclass_fields__}
    )


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    # transformers' loading reports would obscure the one-line errors.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack the characters of a label
    try:
        if argv[:1] in (["augment"], ["train"]):  # each has its own parser, which needs transformers
            import_module(f".{argv[0]}", __name__).main(argv[1:])
        else:
            args = parse_arguments(argv)
            import_module(f".{args.command}", __name__).run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    except KeyboardInterrupt:
        return 130
    except (InputError, OSError) as error:
        print(f"esim: {get_error_summary(error)}", file=sys.stderr)
        return 2
    return 0
