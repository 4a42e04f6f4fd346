import numpy as np
import pytest
import torch
from torch.testing import assert_close

from modeling_esim.train.optimizer import RowwiseAdamW, clip_gradients
from modeling_esim.train.sampler import LengthSampler


def train_embedding(batches, *, sparse, rowwise):
    torch.manual_seed(0)
    embedding, layer = torch.nn.Embedding(4, 3, sparse=sparse), torch.nn.Linear(3, 1)
    groups = [{"params": [embedding.weight], "rowwise": True}, {"params": layer.parameters()}]
    optimizer = (RowwiseAdamW if rowwise else torch.optim.AdamW)(groups, lr=0.1, weight_decay=0.1)
    parameters = [embedding.weight, *layer.parameters()]
    for batch in batches:
        layer(embedding(torch.tensor(batch))).square().sum().backward()
        (clip_gradients if rowwise else torch.nn.utils.clip_grad_norm_)(parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
    return parameters


@pytest.mark.parametrize("sparse", [True, False])
def test_rowwise_adamw_equals_adamw_if_every_row_is_used(sparse):
    batches = [[0, 1, 2, 3, 3], [3, 2, 1, 0, 0, 0], [1, 0, 2, 3]]
    assert_close(
        train_embedding(batches, sparse=sparse, rowwise=True), train_embedding(batches, sparse=False, rowwise=False)
    )


@pytest.mark.parametrize("sparse", [True, False])
def test_rowwise_adamw_skips_rows_without_gradient(sparse):
    before, after = (
        train_embedding(batches, sparse=sparse, rowwise=True)[0] for batches in ([[0, 1]], [[0, 1], [1, 2]])
    )
    assert (before != after).any(1).tolist() == [False, True, True, False]


@pytest.mark.parametrize("count", [3, 64, 1003])
def test_each_epoch_has_every_pair_once_in_a_new_order(count):
    sampler = LengthSampler(np.arange(count) % 17, batch_size=8, seed=1)
    first = list(sampler)
    assert sorted(first) == list(range(count))
    assert list(sampler) == first
    sampler.set_epoch(1)
    assert list(sampler) != first


def test_a_batch_holds_similar_lengths():
    lengths = np.arange(4000) % 25
    assert np.ptp(lengths[list(LengthSampler(lengths, batch_size=8, seed=0))].reshape(-1, 8), axis=1).max() <= 2
