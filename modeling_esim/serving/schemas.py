"""The bodies of requests and responses. Those of /predict and /info are text-embeddings-inference's."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator
from pydantic_core import PydanticCustomError

from ..constants import DEFAULT_TEMPLATE, DEFAULT_THRESHOLD
from ..data.encoding import Pair

Item = TypeVar("Item")
# A body can have a million invalid items, and only the first error is reported.
List = Annotated[list[Item], Field(fail_fast=True)]


def _make_union_validator(expected: str) -> WrapValidator:
    """Replaces pydantic's errors for a union, one for each member, with one that says what is `expected`."""

    def validate(value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("union_type", f"Input should be {expected}") from None

    return WrapValidator(validate)


Texts = Annotated[
    List[str],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | list[str]),
]


class PredictRequest(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": ["A dog runs.", "An animal moves."]}]})

    inputs: Annotated[
        Pair | List[Pair], _make_union_validator("two strings, [premise, hypothesis], or a list of such pairs")
    ]
    truncate: bool | None = Field(default=False, description="Truncate a pair of more than max_input_length tokens")
    truncation_direction: Literal["Right", "Left", "right", "left"] = "Right"
    raw_scores: bool = Field(default=False, description="Return logits in place of probabilities")

    @property
    def is_batch(self) -> bool:
        return isinstance(self.inputs, list)

    @property
    def pairs(self) -> list[Pair]:
        return self.inputs if isinstance(self.inputs, list) else [self.inputs]


class Prediction(BaseModel):
    score: float
    label: str


class ClassifierModel(BaseModel):
    id2label: dict[int, str]
    label2id: dict[str, int]


class Info(BaseModel):
    model_id: str
    model_dtype: str
    model_type: dict[Literal["classifier"], ClassifierModel]
    max_input_length: int = Field(description="The maximum number of tokens in a pair")
    max_batch_tokens: int
    max_client_batch_size: int
    max_concurrent_requests: int
    payload_limit: int
    auto_truncate: bool
    tokenization_workers: int
    version: str


class JobRequest(BaseModel):
    """The fields of each subclass are the arguments of a `Predictor` method."""

    model_config = ConfigDict(extra="forbid")


class VerifyRequest(JobRequest):
    claims: Texts = Field(examples=[["The shop opens at 9."]])
    documents: Texts = Field(examples=[["We sell tea. The shop opens at 9 daily."]])
    split_claims: bool = False
    threshold: float = DEFAULT_THRESHOLD


class Evidence(BaseModel):
    document_index: int
    start: int = Field(description="In Unicode code points, as is `end`")
    end: int
    text: str
    scores: dict[str, float]


class Verification(BaseModel):
    claim: str
    prediction: str
    support: float
    evidence: list[Evidence]


class ClassifyRequest(JobRequest):
    texts: Texts = Field(examples=[["The striker scored two goals."]])
    labels: Annotated[
        List[str] | dict[str, str | None], _make_union_validator("a list of labels, or an object of their descriptions")
    ] = Field(examples=[["cooking", "sports"]])
    template: str = DEFAULT_TEMPLATE
    multi_label: bool = False
    threshold: float | None = Field(default=None, examples=[None])


class Classification(BaseModel):
    prediction: str | list[str]
    scores: dict[str, float]


class RankRequest(JobRequest):
    query: str = Field(examples=["A dog runs."])
    candidates: Texts = Field(examples=[["A cat sleeps.", "An animal moves."]])
    top_k: int | None = Field(default=None, examples=[None])
    positive_label: str | None = Field(default=None, examples=[None])


class RankedCandidate(BaseModel):
    index: int
    text: str
    score: float
