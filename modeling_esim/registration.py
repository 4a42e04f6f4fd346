"""Registers ESIM with the Auto classes, without importing torch or transformers itself."""

import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# These model files import transformers themselves. If one is imported first, registration must wait until it has run.
TRIGGERS = (
    "transformers",
    *(f"{__package__}.model.{name}" for name in ("configuration_esim", "modeling_esim")),
)


def register_with_transformers() -> None:
    """Registers now if transformers is loaded, and otherwise as soon as it is."""
    if "transformers" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _RegisterAfterImport())


def _register() -> None:
    from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

    from .model.configuration_esim import ESIMConfig
    from .model.modeling_esim import ESIMForSequenceClassification, ESIMModel

    AutoConfig.register(ESIMConfig.model_type, ESIMConfig, exist_ok=True)
    AutoModel.register(ESIMConfig, ESIMModel, exist_ok=True)
    AutoModelForSequenceClassification.register(ESIMConfig, ESIMForSequenceClassification, exist_ok=True)


class _RegisterAfterImport(MetaPathFinder):
    """Lets the other finders locate the first trigger, and registers when that module has run."""

    def __init__(self) -> None:
        self.is_active = True

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not self.is_active or name not in TRIGGERS:
            return None
        self.is_active = False
        try:
            spec = find_spec(name)
        finally:
            self.is_active = True  # libraries call find_spec("transformers") without importing it
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            self.is_active = False
            execute(module)
            _register()

        spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
