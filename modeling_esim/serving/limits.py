"""How much work the server accepts. The names are those of text-embeddings-inference."""

from dataclasses import dataclass, field, fields

from ..errors import InputError


class RequestTooLargeError(InputError):
    """The server answers it with status 413."""


@dataclass(frozen=True)
class Limits:
    payload_limit: int = field(default=2_000_000, metadata={"help": "the maximum size of a request body, in bytes"})
    max_client_batch_size: int = field(default=1024, metadata={"help": "the maximum number of pairs in a request"})
    max_concurrent_requests: int = field(
        default=512, metadata={"help": "the maximum number of requests that are queued or running"}
    )

    def __post_init__(self) -> None:
        for limit in fields(self):
            if (value := getattr(self, limit.name)) < 1:
                raise InputError(f"--{limit.name} is {value}, but must be at least 1.")

    def check_pair_count(self, pair_count: int) -> None:
        if pair_count > self.max_client_batch_size:
            raise RequestTooLargeError(
                f"The request has {pair_count:,} pairs, but max_client_batch_size is {self.max_client_batch_size:,}. "
                "Split it into several requests."
            )

    def check_product(self, first_texts: list[str], second_texts: list[str], template: str = "") -> None:
        """Applies the limits to every combination of the texts, as if the client had sent those pairs."""
        self.check_pair_count(pair_count := len(first_texts) * len(second_texts))
        character_count = (
            sum(map(len, first_texts)) * len(second_texts)
            + sum(map(len, second_texts)) * len(first_texts)
            + len(template) * pair_count
        )
        if character_count > self.payload_limit:
            raise RequestTooLargeError(
                f"The {pair_count:,} pairs of the request have {character_count:,} characters, but payload_limit is "
                f"{self.payload_limit:,}. Split it into several requests."
            )
