"""The arguments of `esim augment`."""

from dataclasses import dataclass

from ..formats.options import ReadOptions, option


@dataclass
class AugmentArguments(ReadOptions):
    output_dir: str | None = option(None, "Where to write the shards. A repeated run writes only the missing ones.")
    train_file: list[str] | None = option(None, "Files of pairs labelled entailment, neutral or contradiction.")
    train_file_weights: list[float] | None = option(None, "Each file's share of premises (default: its row count).")
    max_train_samples: int | None = option(None, "Use only this many rows from the start of each training file.")
    rescore: bool = option(False, "Have the teachers also score the training rows that have teacher_scores.")
    text_file: list[str] | None = option(None, "Plain text, one paragraph on each line, as a source of premises.")
    exclude_file: list[str] | None = option(None, "Evaluation files. No written pair has one of their premises.")
    teacher: list[str] | None = option(None, "One or more NLI models. Their log-probabilities are averaged.")
    generator: str | None = option(None, "A causal language model, to write premises and hypotheses.")
    sentence_encoder: str = option(
        "sentence-transformers/all-MiniLM-L6-v2", "A mean-pooled encoder, to score topics and find similar words."
    )
    sentiment_teacher: str | None = option(
        None, "A classifier with the labels positive and negative. It adds 6 short pairs for each premise."
    )
    extra_topic_texts: int = option(0, "Further short texts in each shard, each with about 5 topic pairs.")
    num_shards: int = option(1, "The number of shards of new pairs, besides those of the labelled pairs.")
    premises_per_shard: int = option(40_000, "A shard has up to about 9 pairs for each premise.")
    num_workers: int = option(1, "Processes that make shards. They share the GPUs.")
    max_minutes: float | None = option(None, "Start no further shard after this many minutes.")
    use_cpu: bool = option(False, "Run on the CPU even if a GPU is available.")
    seed: int = option(42, "The random seed.")
