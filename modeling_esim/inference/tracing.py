"""Traces the PyTorch model into the graphs that `graphs.py` loads.

`python -m modeling_esim.inference.tracing` regenerates the packaged graphs.
"""

import io
import json
import logging
import warnings
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import onnx
import onnx.inliner
import torch
from torch import Tensor, nn
from torch.export import Dim

from ..model.bilstm import BiLSTM
from ..model.configuration_esim import ESIMConfig
from ..model.modeling_esim import ESIMForSequenceClassification
from ..model.packed_batch import PackedBatch
from ..model.packed_sequences import PackedSequences, gather_rows, lengths_to_mask
from .graphs import GRAPH_DIRECTORY, HIDDEN_SIZE_PLACEHOLDER, PACKAGED_GRAPHS, WEIGHT_NAMES_FILE, Architecture

OPSET = 20


def _add_node(operator: str, inputs: list[Tensor], shape: Sequence[Any], **attributes: Any) -> Tensor:
    """An ONNX node whose output has the dtype of its first input."""
    version = 1 if operator.startswith("esim::") else OPSET
    return torch.onnx.ops.symbolic(operator, inputs, attributes, dtype=inputs[0].dtype, shape=shape, version=version)


class _Sequences(PackedSequences):
    """Pads and unpads with one node each. For a single pair, the number of nodes is a large part of the time."""

    def __init__(self, lengths: Tensor, offset: int = 0) -> None:
        self.mask = lengths_to_mask(lengths)
        self.coordinates = self.mask.nonzero()
        offsets = lengths.cumsum(0) - lengths + offset
        super().__init__(offsets, lengths, self.mask.shape[1], *self.coordinates.unbind(1))

    def pad(self, states: Tensor) -> Tensor:
        return _add_node("Gather", [states, self._pad_indices], (*self.mask.shape, *states.shape[1:]))

    def unpad(self, padded: Tensor) -> Tensor:
        return _add_node("GatherND", [padded, self.coordinates], (self.coordinates.shape[0], *padded.shape[2:]))


def _add_bilstm_node(operator: str, lstm: BiLSTM, token_count: int, *inputs: Tensor) -> Tensor:
    """graph_files/common.onnxtxt describes the operators."""
    shape, weights = (token_count, 2 * lstm.weight_hh.shape[2]), [lstm.weight_ih, lstm.weight_hh, lstm.bias]
    return _add_node(operator, [*inputs, *weights], shape, hidden_size=HIDDEN_SIZE_PLACEHOLDER)


class _Encoder(nn.Module):
    """From the tokens of concatenated sentences, `embeddings[token_indices]`, to their encoded states."""

    def __init__(self, model: ESIMForSequenceClassification) -> None:
        super().__init__()
        self.esim = nn.ModuleDict({"encoder": model.esim.encoder})

    def forward(self, embeddings: Tensor, token_indices: Tensor, lengths: Tensor) -> Tensor:
        encoder: Any = self.esim["encoder"]
        sentences = _Sequences(lengths)
        if encoder.encoder_type == "lstm":
            encoder.lstm.forward = lambda *_: _add_bilstm_node(
                "esim::IndexedBiLSTM", encoder.lstm, token_indices.shape[0], embeddings, token_indices, lengths
            )
        return encoder(gather_rows(embeddings, token_indices), SimpleNamespace(sequences=sentences, token_ids=None))


class _Comparer(nn.Module):
    """From the embeddings and encoded states of all premises and then all hypotheses to the logits."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.esim, self.classifier = model.esim, model.classifier
        self.esim.embeddings, self.esim.encoder = None, nn.Module()
        self.temperature = nn.Parameter(torch.ones(()))

    def forward(
        self, embeddings: Tensor, encoded: Tensor, premise_lengths: Tensor, hypothesis_lengths: Tensor
    ) -> Tensor:
        esim: Any = self.esim
        premises = _Sequences(premise_lengths)
        split_index = premises.positions.shape[0]
        hypotheses = _Sequences(hypothesis_lengths, offset=split_index)
        torch._check(split_index + hypotheses.positions.shape[0] == encoded.shape[0])
        batch = PackedBatch(torch.empty(0), torch.empty(0), premise_lengths, hypothesis_lengths)  # no padded inputs
        batch.sides = premises, hypotheses

        esim.encoder.forward = lambda *_: encoded
        if esim.config.composer_type == "lstm":
            esim.composer.forward = lambda vectors, *_: _add_bilstm_node(
                "esim::PairBiLSTM", esim.composer, vectors.shape[0], vectors, premise_lengths, hypothesis_lengths
            )
        if esim.config.word_shortcut:
            esim.alignment.scores.encoded_size = encoded.shape[1]
        return self.classifier(esim._forward_packed(embeddings, batch).pooled) / self.temperature


class _WeightsAsInputs(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.call = lambda inputs, weights: torch.func.functional_call(module, weights, kwargs=inputs)

    def forward(self, inputs: dict[str, Tensor], weights: dict[str, Tensor]) -> Tensor:
        return self.call(inputs, weights)


def _trace_module(module: nn.Module, output_name: str, **inputs: Tensor) -> tuple[onnx.ModelProto, list[str]]:
    """Returns a graph for any sizes, and the names of the weights, which it reads but does not define."""
    weights = {name: weight.detach() for name, weight in module.named_parameters()}
    arguments = {"inputs": inputs, "weights": weights}
    shapes = torch.utils._pytree.tree_map(
        lambda x: [Dim.AUTO if size > 1 else Dim.STATIC for size in x.shape], arguments
    )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # they are meant for the exporter's developers
        program = torch.onnx.export(
            _WeightsAsInputs(module.eval()).eval(),
            kwargs=arguments,
            dynamic_shapes=shapes,
            input_names=[*inputs, *weights],
            output_names=[output_name],
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    del graph.input[len(inputs) :], graph.value_info[:]
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]  # stack traces, with the paths of this computer
    for node in graph.node:
        node.ClearField("name")
        if node.op_type == "Gemm" and node.input[1] != "classifier.out_proj.weight":  # too small to gain from int8
            node.domain, node.op_type = "esim", "Linear"
            del node.attribute[:]
    return model, list(weights)


def _inline_operators(model: onnx.ModelProto, precision: str) -> onnx.ModelProto:
    """Replaces the nodes of the `esim` domain by their implementation for `precision`."""
    paths = (GRAPH_DIRECTORY / f"{name}.onnxtxt" for name in ("common", precision))
    result = onnx.parser.parse_model("".join(path.read_text(encoding="utf-8") for path in paths))
    result.graph.CopyFrom(model.graph)
    return onnx.inliner.inline_local_functions(result)


def trace_graphs(architecture: Architecture) -> bytes:
    """Returns a zip archive with both graphs in both precisions."""
    with torch.random.fork_rng(devices=[]):
        config = ESIMConfig(vocab_size=2, embedding_size=11, hidden_size=13, **architecture._asdict())
        model = ESIMForSequenceClassification(config)
    lengths = torch.tensor([3, 4, 5, 3, 4])
    graphs = {
        "encoder": _trace_module(
            _Encoder(model),
            "encoded",
            embeddings=torch.ones(7, 11),
            token_indices=torch.arange(19) % 7,
            lengths=lengths,
        ),
        "comparer": _trace_module(
            _Comparer(model),
            "logits",
            embeddings=torch.ones(38, 11),
            encoded=torch.ones(38, 26),
            premise_lengths=lengths,
            hypothesis_lengths=lengths.clone(),
        ),
    }
    output = io.BytesIO()
    with ZipFile(output, "w") as archive:  # a ZipInfo has a constant date, so equal graphs give equal archives
        archive.writestr(ZipInfo(WEIGHT_NAMES_FILE), json.dumps({name: names for name, (_, names) in graphs.items()}))
        for name, (graph, _) in graphs.items():
            for precision in ("fp32", "int8"):
                content = _inline_operators(graph, precision).SerializeToString()
                archive.writestr(ZipInfo(f"{name}.{precision}.onnx"), content, ZIP_DEFLATED)
    return output.getvalue()


if __name__ == "__main__":
    for packaged_architecture, path in PACKAGED_GRAPHS.items():
        path.write_bytes(trace_graphs(packaged_architecture))
