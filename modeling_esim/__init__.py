"""ESIM as a Hugging Face model. Importing this package registers it with transformers' Auto classes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .constants import PRETRAINED
from .registration import register_with_transformers

if TYPE_CHECKING:
    from .inference.predictor import Predictor
    from .model.configuration_esim import ESIMConfig
    from .model.modeling_esim import ESIMForSequenceClassification, ESIMModel
    from .train.collator import DataCollatorWithParses, tokenize_with_parses

__all__ = [
    "PRETRAINED",
    "DataCollatorWithParses",
    "ESIMConfig",
    "ESIMForSequenceClassification",
    "ESIMModel",
    "Predictor",
    "tokenize_with_parses",
]

__version__ = "0.5.0"

# Imported on first use: torch takes seconds to load, and not every program needs it.
_MODULES = {
    "ESIMConfig": ".model.configuration_esim",
    "ESIMModel": ".model.modeling_esim",
    "ESIMForSequenceClassification": ".model.modeling_esim",
    "Predictor": ".inference.predictor",
    "DataCollatorWithParses": ".train.collator",
    "tokenize_with_parses": ".train.collator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


register_with_transformers()
