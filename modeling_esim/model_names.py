"""The names by which a user can refer to a model."""

from pathlib import Path

from .constants import PRETRAINED

BUNDLED_MODEL_NAME = "bundled"


def resolve_model_name(name: str) -> str:
    """Replaces `"bundled"` by the bundled checkpoint's path. As with a Hub id, a local model of that name wins."""
    return PRETRAINED if name == BUNDLED_MODEL_NAME and not Path(name, "config.json").exists() else name
