"""Serializes values whose type the output format lacks."""

import base64
import json
import math
from typing import Any


def is_missing(value: Any) -> bool:
    """pandas writes a missing value as NaN."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def format_value(value: Any) -> str:
    """Returns a container as JSON, bytes as Base64, and a missing value as empty text."""
    if isinstance(value, dict | list):
        return encode_json(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return "" if is_missing(value) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=format_value)


def encode_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they become null."""
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(json.loads(json.dumps(value, default=format_value), parse_constant=lambda _: None))
