"""The transformer that the bundled model is compared with, and its int8 export."""

import json
from pathlib import Path

REFERENCE_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def export_reference_model(directory: Path) -> None:
    """Exports it with ONNX Runtime's dynamic quantisation, into a directory that `Predictor` loads."""
    import onnx
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(REFERENCE_MODEL)
    tokenizer = AutoTokenizer.from_pretrained(REFERENCE_MODEL)
    inputs = dict(
        tokenizer(
            ["A dog runs.", "No."], ["It moves.", "Yes."], padding=True, return_token_type_ids=True
        ).convert_to_tensors("pt")
    )
    shapes = {name: {0: "pairs", 1: "tokens"} for name in inputs}
    graph = torch.onnx.export(model, kwargs=inputs, dynamic_shapes=shapes, verbose=False).model_proto
    del graph.graph.value_info[:]  # the quantiser transposes weights, and would fail on their old shapes
    directory.mkdir()
    onnx.save(graph, directory / "fp32.onnx")
    quantize_dynamic(
        directory / "fp32.onnx",
        directory / "model.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,
    )
    tokenizer.save_pretrained(directory)
    config = {**model.config.to_dict(), "max_pair_length": model.config.max_position_embeddings}
    (directory / "config.json").write_text(json.dumps(config), encoding="utf-8")
