"""Joins the encoder and comparer graphs and a checkpoint's weights into one graph with BERT's inputs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper

from ..inference.graph_cache import load_graphs
from ..inference.graphs import EMBEDDINGS, TEMPERATURE, Architecture, Graphs
from ..inference.onnx_session import fold_constants

# The first part finds the sentences of a row as the PyTorch model does. A negative `sep_token_id` stands for None.
MODEL_TEMPLATE = """
<ir_version: 10, opset_import: ["" : 20, "com.microsoft" : 1, "esim" : 1]>
esim (int64[batch, length] input_ids, int64[batch, length] token_type_ids, int64[batch, length] attention_mask)
=> (float[batch, labels] logits)
<int64 zero = {{0}}, int64 one = {{1}}, int64[1] axes = {{1}}, int64 sep_token_id = {{{sep_token_id}}}> {{
    is_token = Cast<to = 9>(attention_mask)
    token_flags = Cast<to = 7>(is_token)
    ranks = CumSum(token_flags, one)
    lengths = ReduceSum(token_flags, axes)
    is_last = Equal(ranks, lengths)
    last_flags = Where(is_last, token_flags, zero)
    last_token_ids = Mul(input_ids, last_flags)
    last_token_id = ReduceSum(last_token_ids, axes)
    lacks_sep_token = Less(sep_token_id, zero)
    separator = Where(lacks_sep_token, last_token_id, sep_token_id)
    equals_separator = Equal(input_ids, separator)
    is_separator = And(is_token, equals_separator)
    separator_ranks = Where(is_separator, ranks, lengths)
    first_separator = ReduceMin(separator_ranks, axes)
    has_second_type = Cast<to = 9>(token_type_ids)
    second_flags = Where(has_second_type, token_flags, zero)
    second_length = ReduceSum(second_flags, axes)
    first_length = Sub(lengths, second_length)
    has_second_segment = Greater(second_length, zero)
    premise_end = Where(has_second_segment, first_length, first_separator)
    in_premise = LessOrEqual(ranks, premise_end)
    after_premise = Not(in_premise)
    is_first = Equal(ranks, one)
    in_hypothesis = Or(is_first, after_premise)

    premises, premise_lengths, premise_indices = esim.Embed(input_ids, is_token, in_premise, table, scales)
    hypotheses, hypothesis_lengths, hypothesis_indices = esim.Embed(input_ids, is_token, in_hypothesis, table, scales)
    encoded_premises = esim.encoder(premises, premise_indices, premise_lengths, {premise_weights})
    encoded_hypotheses = esim.encoder(hypotheses, hypothesis_indices, hypothesis_lengths, {hypothesis_weights})
    embeddings = Concat<axis = 0>(premises, hypotheses)
    encoded = Concat<axis = 0>(encoded_premises, encoded_hypotheses)
    pair_logits = esim.comparer(embeddings, encoded, premise_lengths, hypothesis_lengths, {comparer_weights})

    # A graph cannot raise an error for a row with one sentence.
    has_premise = Greater(premise_end, zero)
    has_hypothesis = Less(premise_end, lengths)
    is_pair = And(has_premise, has_hypothesis)
    not_a_number = Constant<value = float {{nan}}>()
    logits = Where(is_pair, pair_logits, not_a_number)
}}

<domain: "esim", opset_import: ["" : 20]>
Embed (input_ids, is_token, in_sentence, table, scales) => (embeddings, lengths, token_indices) {{
    zero = Constant<value_int = 0>()
    one = Constant<value_int = 1>()
    axes = Constant<value_ints = [1]>()
    flat_shape = Constant<value_ints = [-1]>()
    mask = And(is_token, in_sentence)
    flags = Cast<to = 7>(mask)
    lengths = ReduceSum<keepdims = 0>(flags, axes)
    flat_mask = Reshape(mask, flat_shape)
    ids = Compress(input_ids, flat_mask)
    token_count = Size(ids)
    token_indices = Range(zero, token_count, one)
    rows = Gather(table, ids)
    float_rows = Cast<to = 1>(rows)
    row_scales = Gather(scales, ids)
    embeddings = Mul(float_rows, row_scales)
}}
"""


def write_single_graph(config: Mapping[str, Any], weights: Mapping[str, np.ndarray], path: Path, *, int8: bool) -> None:
    """`weights` is the state dictionary of a sequential model with that `config`."""
    graphs = load_graphs(Architecture.from_config(config))
    encoder_tensor_names = graphs.get_encoder_tensor_names(config)
    text = MODEL_TEMPLATE.format(
        sep_token_id=-1 if config["sep_token_id"] is None else config["sep_token_id"],
        premise_weights=_quote_names(encoder_tensor_names[0]),
        hypothesis_weights=_quote_names(encoder_tensor_names[-1]),
        comparer_weights=_quote_names(graphs.weight_names["comparer"]),
    )
    model = onnx.parser.parse_model(text)
    model.functions.extend(_make_function(graphs, name, config["hidden_size"], int8) for name in graphs.weight_names)
    model = onnx.inliner.inline_local_functions(model)

    tensors = {**weights, TEMPERATURE: np.array(config["temperature"], np.float32)}
    table = tensors.pop(EMBEDDINGS)
    scales = np.maximum(np.abs(table).max(1, keepdims=True), 1e-12) / 127 if int8 else np.ones_like(table[:, :1])
    tensors |= {"table": np.round(table / scales).astype(np.int8) if int8 else table, "scales": scales}
    model.graph.initializer.extend(numpy_helper.from_array(tensor, name) for name, tensor in tensors.items())

    fold_constants(model.SerializeToString(), path)  # stores the weights reordered and quantized
    folded = onnx.load(path)
    del folded.opset_import[:]  # ONNX Runtime lists every operator set that it knows, which another version may reject
    folded.opset_import.extend(model.opset_import[: 2 if int8 else 1])
    onnx.save(folded, path)


def _quote_names(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _make_function(graphs: Graphs, name: str, hidden_size: int, int8: bool) -> onnx.FunctionProto:
    """The graph as a function of its inputs and then its weights."""
    model = onnx.load_from_string(graphs.get_model(name, hidden_size, int8=int8))
    graph = model.graph
    inputs = [*(value.name for value in graph.input), *graphs.weight_names[name]]
    constants = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in graph.initializer]
    nodes = [*constants, *graph.node]
    if nodes[-1].op_type == "If":  # the other branch needs deduplicated tokens, and would store the weights again
        graph = helper.get_node_attr_value(nodes.pop(), "else_branch")
        nodes += graph.node
    return helper.make_function("esim", name, inputs, [graph.output[0].name], nodes, model.opset_import)
