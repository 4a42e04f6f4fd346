"""DeBERTa-v3's attention for unpadded batches, with the same result in less time."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel


class UnpaddedAttention(nn.Module):
    """transformers multiplies each token by all 512 relative positions. This uses only those that the batch has."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.attention = attention

    def forward(
        self, hidden_states: Tensor, *args: Any, relative_pos: Tensor, rel_embeddings: Tensor, **kwargs: Any
    ) -> tuple[Tensor, None]:
        attention, (batch_size, length, _) = self.attention, hidden_states.shape
        heads, span = (attention.num_attention_heads, attention.attention_head_size), attention.pos_ebd_size
        scale = (3 * heads[1]) ** -0.5
        projections = (attention.query_proj, attention.key_proj, attention.value_proj)
        query, key, value = (projection(hidden_states).unflatten(2, heads) for projection in projections)

        def score_positions(states: Tensor, projection: nn.Module, distances: Tensor) -> Tensor:
            """[batch, heads, token of `states`, other token]. Tensor cores need a multiple of 8 columns."""
            table = (projection(rel_embeddings) * scale).unflatten(1, heads)
            indices = F.pad((distances + span).clamp(0, 2 * span - 1), (0, -length % 8))
            positions = table[indices].transpose(1, 2).flatten(0, 1)
            scores = torch.bmm(states.flatten(1, 2).transpose(0, 1), positions.mT)
            return scores.view(length, heads[0], batch_size, -1).permute(2, 1, 0, 3)[..., :length]

        distances = relative_pos.view(length, length)
        bias = query.new_empty(batch_size, heads[0], length, length + -length % 8)[..., :length]
        by_query = score_positions(query, attention.key_proj, distances)
        torch.add(by_query, score_positions(key, attention.query_proj, -distances).mT, out=bias)
        query, key, value = (states.transpose(1, 2) for states in (query, key, value))
        return F.scaled_dot_product_attention(query, key, value, bias, scale=scale).transpose(1, 2).flatten(2), None


def replace_attention(model: PreTrainedModel) -> None:
    """Does nothing unless `model` has DeBERTa-v3's attention. It must then get no padding."""
    config = model.config
    if config.model_type != "deberta-v2" or not (config.relative_attention and getattr(config, "share_att_key", False)):
        return
    if sorted(config.pos_att_type or ()) == ["c2p", "p2c"]:
        for layer in model.base_model.get_submodule("encoder.layer").children():
            layer.set_submodule("attention.self", UnpaddedAttention(layer.get_submodule("attention.self")))
