"""A handler for Inference Endpoints, whose default rejects pairs. It requires only torch and transformers."""

import json
import sys
import unicodedata
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import transformers
from safetensors.torch import load_file

INPUT_FORMATS = '{"text": premise, "text_pair": hypothesis}, "premise [SEP] hypothesis", or a list of those'


def _load_with_transformers_4(directory: Path) -> tuple[Any, Any]:
    """Returns the model and the tokenizer. The Endpoints' toolkit cannot run with transformers 5.

    The model's code imports three names that transformers 4 and its huggingface_hub lack, which this adds.
    Inference needs neither the validation of `strict` nor the functions of `initialization`.
    """
    sys.modules["huggingface_hub.dataclasses"] = _create_module("dataclasses", strict=lambda cls: cls)
    sys.modules["esim_code"] = _create_module("esim_code", __path__=[str(directory)])
    # Importing the pipelines replaces the transformers module, so the global of this file may be an earlier one.
    vars(sys.modules["transformers"]).update(PreTrainedConfig=transformers.PretrainedConfig, initialization=None)
    modeling = import_module("esim_code.modeling_esim")

    def read_json(name: str) -> dict[str, Any]:
        return json.loads((directory / name).read_text(encoding="utf-8"))

    with import_module("transformers.modeling_utils").no_init_weights():
        model = modeling.ESIMForSequenceClassification(modeling.ESIMConfig(**read_json("config.json")))
    model.load_state_dict(load_file(directory / "model.safetensors"))
    options = {name: read_json("tokenizer_config.json")[name] for name in ("pad_token", "model_input_names")}
    return model.eval(), transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(directory / "tokenizer.json"), **options
    )


def _create_module(name: str, **attributes: Any) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(attributes)
    return module


class EndpointHandler:
    def __init__(self, path: str = ".") -> None:
        # The remote code is in the same repository as this handler, which the owner has chosen to deploy.
        if transformers.__version__.startswith("4."):
            model, tokenizer = _load_with_transformers_4(Path(path))
        else:
            model = transformers.AutoModelForSequenceClassification.from_pretrained(path, trust_remote_code=True)
            tokenizer = transformers.AutoTokenizer.from_pretrained(path, trust_remote_code=True)
        self.classify: Any = transformers.pipeline(
            "text-classification", model, tokenizer=tokenizer, top_k=None, batch_size=32
        )

    def __call__(self, data: dict[str, Any]) -> list[Any]:
        """Returns the labels and scores of a pair, the most likely first, or a list of those for a list of pairs."""
        inputs: Any = data.get("inputs")
        is_single_pair = not isinstance(inputs, list | tuple) or _is_two_sentences(inputs)
        pairs = [_parse_pair(item) for item in ([inputs] if is_single_pair else inputs)]
        top_k = (data.get("parameters") or {}).get("top_k")
        results = [scores[:top_k] for scores in self.classify(pairs)] if pairs else []
        return results[0] if is_single_pair else results


def _is_two_sentences(items: Any) -> bool:
    return (
        len(items) == 2 and all(isinstance(item, str) for item in items) and not all("[SEP]" in item for item in items)
    )


def _has_content(text: str) -> bool:
    """Whether `text` has a letter, a number, punctuation or a symbol, other than the replacement character."""
    return any(unicodedata.category(character)[0] in "LNPS" for character in text.replace("\ufffd", ""))


def _parse_pair(item: Any) -> dict[str, str]:
    match item.split("[SEP]", 1) if isinstance(item, str) else item:
        case (
            {"text": str(first), "text_pair": str(second)}
            | {"premise": str(first), "hypothesis": str(second)}
            | [str(first), str(second)]
        ) if _has_content(first) and _has_content(second):
            return {"text": first.strip(), "text_pair": second.strip()}
    raise ValueError(f"inputs has {item!r:.60}, but must be {INPUT_FORMATS}. Neither sentence may be empty.")
