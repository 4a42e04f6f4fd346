"""Error responses in the format of text-embeddings-inference."""

import json
from typing import Any, Literal

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ..data.encoding import TRUNCATION_HINT
from ..errors import InputError
from .batcher import QueueFullError
from .limits import RequestTooLargeError


class ErrorResponse(BaseModel):
    error: str
    error_type: Literal["Validation", "Overloaded", "Backend"]


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    413: {"model": ErrorResponse, "description": "The request exceeds payload_limit or max_client_batch_size"},
    422: {"model": ErrorResponse, "description": "The input is invalid, or the model cannot do this job"},
    429: {"model": ErrorResponse, "description": "The server already has max_concurrent_requests requests"},
}
_ERROR_TYPES = {429: "Overloaded", 500: "Backend"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def make_error_response(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    # json.dumps escapes a lone surrogate that the message quotes, which UTF-8 cannot encode.
    body = json.dumps({"error": message, "error_type": _ERROR_TYPES.get(status, "Validation")})
    return Response(body, status, headers or _HEADERS.get(status), "application/json")


def make_payload_error_response(payload_limit: int) -> Response:
    message = f"The request body exceeds payload_limit, which is {payload_limit:,} bytes. Split the request."
    return make_error_response(413, message)


async def handle_exception(request: Request, error: Exception) -> Response:
    match error:
        case QueueFullError():
            return make_error_response(429, str(error))
        case RequestTooLargeError():
            return make_error_response(413, str(error))
        case InputError():
            hint = 'Shorten it, or send "truncate": true.' if request.url.path == "/predict" else "Shorten it."
            return make_error_response(422, str(error).replace(TRUNCATION_HINT, hint))
        case RequestValidationError(body=bytes()):
            return make_error_response(415, "The body must be JSON, with the header Content-Type: application/json.")
        case RequestValidationError():
            return make_error_response(422, _describe_validation_error(error.errors()[0]))
        case HTTPException(status_code=413):
            return make_payload_error_response(request.app.state.limits.payload_limit)
        case HTTPException():
            return make_error_response(error.status_code, f"{error.detail}.", dict(error.headers or {}))
    return make_error_response(500, "The server failed to process the request. Its log has the cause.")


# Starlette logs an error again after the handler of `Exception` has run, so the expected errors are listed as well.
EXCEPTION_HANDLERS: dict[Any, Any] = dict.fromkeys(
    [QueueFullError, InputError, RequestValidationError, HTTPException, Exception], handle_exception
)


def _describe_validation_error(error: dict[str, Any]) -> str:
    _, *path = error["loc"]
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON: {error['ctx']['error']} at character {path[0]}."
    location = "".join(f"[{key}]" if isinstance(key, int) else f".{key:.60}" for key in path).lstrip(".") or "The body"
    if error["type"] == "missing":
        return f"{location} is required."
    return f"{location} is {error['input']!r:.60}. {error['msg']}."
