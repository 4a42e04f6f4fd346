"""The arguments that are specific to `esim verify`, `esim classify` or `esim rank`."""

from argparse import ArgumentParser

from ..constants import DEFAULT_TEMPLATE, DEFAULT_THRESHOLD


def add_verify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("claims", nargs="*", metavar="CLAIM", help="claims to check, in place of --input")
    parser.add_argument(
        "--documents",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="plain-text files; - is standard input (default: each row of --input has its own document)",
    )
    parser.add_argument(
        "--split_claims", "--split-claims", action="store_true", help="give each sentence of a claim its own result"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        default=DEFAULT_THRESHOLD,
        help="the lowest support that counts as entailment (default: %(default)s)",
    )


def add_classify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="texts to classify, in place of --input")
    labels = parser.add_mutually_exclusive_group(required=True)
    labels.add_argument(
        "--labels",
        nargs="+",
        action="extend",
        metavar="LABEL",
        help="several arguments, or one with commas; write LABEL=DESCRIPTION to describe a label",
    )
    labels.add_argument(
        "--labels_file",
        "--labels-file",
        metavar="FILE",
        help="a .txt file with one label on each line, or a table with the columns label and, optionally, description",
    )
    parser.add_argument(
        "--template", default=DEFAULT_TEMPLATE, help="the hypothesis, with {} for the label (default: %(default)s)"
    )
    parser.add_argument("--multi_label", "--multi-label", action="store_true", help="allow any number of labels")
    parser.add_argument(
        "--threshold",
        type=float,
        help=f"with --multi_label, the lowest score of a predicted label (default: {DEFAULT_THRESHOLD})",
    )


def add_rank_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="?", help="the query, in place of --queries")
    parser.add_argument("candidates", nargs="*", metavar="CANDIDATE", help="candidates to rank, in place of --input")
    parser.add_argument(
        "--queries", metavar="FILE", help="a .txt file with one query on each line, or a table with the column query"
    )
    parser.add_argument("--top_k", "--top-k", type=int, metavar="K", help="candidates to keep (default: all)")
