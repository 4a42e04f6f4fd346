"""`esim rank`"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ..data.encoding import EncodedPairs, find_indices_within_limit
from ..errors import InputError
from ..formats.invalid_rows import InvalidRows
from ..formats.records import write_records
from ..formats.rows import Row
from ..inference.predictor import Predictor
from ..inference.streaming import Texts, map_rows, merge_columns
from ..jobs.inputs import validate_text
from ..jobs.ranking import CandidateRanker
from . import load_predictor
from .rows import check_output, make_job_options, open_input, open_list_file, report_progress

CANDIDATE_NAMES = ("candidate", "text", "question", "answer", "passage", "sentence", "document", "hypothesis")
QUERY_NAMES = ("query", "question", "text")


def run(args: Namespace) -> None:
    if (args.query is None) == (args.queries is None) or bool(args.candidates) == bool(args.input):
        raise InputError(
            'Pass a query and candidates, as in esim rank "QUERY" "CANDIDATE" ..., esim rank "QUERY" --input FILE, '
            "or esim rank --queries FILE --input FILE."
        )
    check_output(args.output, [args.queries])
    if args.input:
        _rank_file(args)
    else:
        _rank_arguments(args)


def _rank_arguments(args: Namespace) -> None:
    predictor = load_predictor(args)
    ranking = predictor.rank_candidates(args.query, args.candidates, args.top_k, positive_label=args.positive_label)
    if args.json or args.output:
        write_records(ranking, args.output)
        return
    for candidate in ranking:
        print(f"{candidate['score']:.3f}  {candidate['text']}")


def _rank_file(args: Namespace) -> None:
    rows, column_types = open_input(args, make_job_options(args, text_names=CANDIDATE_NAMES))
    predictor = load_predictor(args)
    if args.queries:
        query_rows = open_list_file("--queries", args.queries, args.encoding, QUERY_NAMES)
        valid_queries = _read_valid_rows(query_rows, predictor, args.skip_invalid_rows).values()
        queries, query_locations = [row.pair[0] for row in valid_queries], [row.location for row in valid_queries]
    else:
        validate_text(args.query, "The query")
        queries, query_locations = [args.query], ["The query"]
    # Every query ranks the same candidates, so a candidate is valid only if it fits beside the longest query.
    longest_query = max(
        zip(queries, query_locations, strict=True),
        key=lambda query: len(predictor.tokenizer.encode(query[0])),
        default=None,
    )
    candidates = list(_read_valid_rows(rows, predictor, args.skip_invalid_rows, longest_query).items())
    texts, locations = [row.pair[0] for _, row in candidates], [row.location for _, row in candidates]
    ranker = CandidateRanker(predictor.scorer, texts, args.top_k, args.positive_label, locations)

    def iter_records() -> Iterator[dict[str, Any]]:
        for query, ranking in zip(queries, ranker.iter_rankings(queries, query_locations), strict=True):
            query_columns = {"query": query} if args.queries else {}
            for rank, candidate in enumerate(ranking, start=1):
                index, row = candidates[candidate["index"]]
                yield merge_columns(
                    row.values, {**query_columns, "rank": rank, "index": index, "score": candidate["score"]}
                )

    output_columns = dict.fromkeys(["rank", "index", "score", *(["query"] if args.queries else [])])
    write_records(iter_records(), args.output, merge_columns(column_types, output_columns))


def _read_valid_rows(
    rows: Iterator[Row], predictor: Predictor, skip_invalid_rows: bool, query: tuple[str, str] | None = None
) -> dict[int, Row]:
    """Returns the rows that have a text within the token limit, by their index among all rows.

    `query` is a `(text, location)` tuple. Its tokens count towards the limit of each row.
    """
    query_text, location_prefix = (query[0], f"{query[1]} with ") if query else ("", "")
    tokenizer, max_length = predictor.tokenizer, predictor.info.max_length

    def validate_lengths(chunk: list[Row], texts: list[Texts]) -> list[Texts]:
        pairs = [(query_text, text) for (text,) in texts]
        if len(find_indices_within_limit(tokenizer, pairs, max_length)) < len(pairs):
            # Raises the error that names the row, unless --truncate is set.
            EncodedPairs.encode_with_limit(
                max_length, tokenizer, pairs, lambda index: location_prefix + chunk[index].location
            )
        return texts

    invalid_rows = InvalidRows(skip_invalid_rows)
    results = report_progress(map_rows(rows, lambda row: row.pair[:1], validate_lengths, invalid_rows), invalid_rows)
    return {index: row for index, (row, texts) in enumerate(results) if texts}
