"""Joins a sequential and a tree checkpoint into a hybrid."""

import copy

import numpy as np
import torch

from ..errors import InputError
from ..hub.cards import CardMetadata, make_card, write_card
from ..loading import get_label_names, load_esim
from ..model.configuration_esim import SUBMODEL_FIELDS
from ..model.modeling_esim import ESIMForSequenceClassification
from ..outputs import check_output_directory_empty
from .output_dir import save_model


def join_checkpoints(first: str, second: str, output_directory: str) -> None:
    check_output_directory_empty(output_directory)
    checkpoints = sorted(map(load_esim, (first, second)), key=lambda checkpoint: checkpoint[0].config.variant)
    (sequential, tokenizer), (tree, tree_tokenizer) = checkpoints
    if (variants := [model.config.variant for model in (sequential, tree)]) != ["sequential", "tree"]:
        raise InputError(
            f"A hybrid needs one sequential and one tree model, got {' and '.join(variants)}. See --variant."
        )
    is_same_tokenizer = tokenizer.backend_tokenizer.to_str() == tree_tokenizer.backend_tokenizer.to_str()
    if not is_same_tokenizer or sequential.config.vocab_size != tree.config.vocab_size:
        raise InputError(
            f"{first} and {second} have different tokenizers. Train both with the same --embeddings and rows."
        )
    labels, tree_labels = get_label_names(sequential.config), get_label_names(tree.config)
    problem_types = {model.config.problem_type or "single_label_classification" for model in (sequential, tree)}
    if sorted(labels) != sorted(tree_labels) or len(problem_types) > 1:
        raise InputError(f"{first} and {second} have different labels or tasks: {labels} and {tree_labels}.")
    hybrid = join_models(sequential, tree)
    save_model(hybrid, tokenizer, output_directory, "float32")
    metadata = CardMetadata(training="It joins two models that were trained separately.")
    write_card(output_directory, make_card(hybrid, tokenizer, metadata))


def join_models(
    sequential: ESIMForSequenceClassification, tree: ESIMForSequenceClassification
) -> ESIMForSequenceClassification:
    """Both must have the same vocabulary and the same labels, in any order."""
    config = copy.deepcopy(sequential.config)
    differing_fields = [name for name in SUBMODEL_FIELDS if getattr(tree.config, name) != getattr(config, name)]
    config.update(
        {
            "variant": "hybrid",
            "temperature": 1.0,  # each submodel's is folded into its last layer
            "parser_size": tree.config.parser_size,
            "tree_fields": {name: getattr(tree.config, name) for name in differing_fields} or None,
            "max_pair_length": min(config.max_pair_length, tree.config.max_pair_length),
        }
    )
    weights, embedding_matrices = {}, []
    label_ranks = np.argsort(get_label_names(config), kind="stable").argsort()  # a name may repeat
    for submodel_name, model in (("sequential", sequential), ("tree", tree)):
        state = model.state_dict()
        embedding_matrices.append(state.pop("esim.embeddings.weight"))
        order = np.argsort(get_label_names(model.config), kind="stable")[label_ranks].tolist()
        for name, weight in state.items():
            if ".out_proj." in name:
                weight = weight[order] / model.config.temperature
            weights[name.replace(".", f".{submodel_name}.", 1)] = weight
    hybrid = ESIMForSequenceClassification(config)
    hybrid.load_state_dict({**weights, "esim.embeddings.weight": torch.cat(embedding_matrices, dim=1)})
    return hybrid.eval()
