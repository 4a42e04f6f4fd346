"""These tests require CUDA. test_equations.py runs the same static shapes and `torch.lstm` calls on a CPU."""

import pytest
import torch
from helpers import CONVERGING_TRAINING_FLAGS, build_tiny_model, collate, generate_toy_rows, sample_pairs
from torch.testing import assert_close

from modeling_esim import ESIMForSequenceClassification, Predictor
from modeling_esim.train.optimizer import RowwiseAdamW

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def build_inputs(device):
    inputs = {**collate(sample_pairs(9), "left"), "labels": torch.arange(9) % 3}
    return {name: value.to(device) for name, value in inputs.items()}


@pytest.mark.filterwarnings("error:RNN module weights")
@pytest.mark.parametrize("fields", [{}, {"share_encoder": False}, {"variant": "hybrid", "word_shortcut": True}])
def test_logits_and_gradients_match_the_cpu(fields):
    results = []
    for device in ("cpu", "cuda"):
        model = build_tiny_model(**fields).double().to(device)
        inputs = build_inputs(device)
        output = model(**inputs, split_heights=inputs["input_ids"] * inputs["token_type_ids"])  # hypotheses are parsed
        results.append([output.logits, *torch.autograd.grad(output.loss, list(model.parameters()))])
    assert_close(*results, check_device=False)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_training_step_does_not_synchronize(dtype):
    model, inputs = build_tiny_model(dropout=0.1).cuda().train(), build_inputs("cuda")
    embedding_matrix, *other_parameters = model.parameters()
    optimizer = RowwiseAdamW(
        [{"params": [embedding_matrix], "rowwise": True}, {"params": other_parameters}], fused=True
    )
    torch.cuda.set_sync_debug_mode("error")
    try:
        with torch.autocast("cuda", dtype):
            loss = model(**inputs).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10)
        optimizer.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


def test_save_pretrained_keeps_every_tensor(tmp_path):
    model = build_tiny_model().cuda()
    model(**build_inputs("cuda"))
    model.save_pretrained(tmp_path)
    loaded = ESIMForSequenceClassification.from_pretrained(tmp_path)
    assert_close(loaded.state_dict(), model.state_dict(), check_device=False, atol=0, rtol=0)


@pytest.mark.parametrize("precision", ["--bf16", "--fp16", "--bf16 --variant tree"])
def test_mixed_precision_training_converges(precision, run_training, toy_files):
    flags = [*CONVERGING_TRAINING_FLAGS, *precision.split(), "--use_cpu", "false"]
    assert run_training(*flags, "--validation_file", toy_files["validation"])["eval_accuracy"] > 0.9


@pytest.mark.parametrize("flags", ["--bf16 false", "--fp16 --gradient_accumulation_steps 2"])
def test_cuda_graphs_train_like_eager_steps(flags, run_training):
    flags = [*flags.split(), "--use_cpu", "false", "--dropout", 0, "--learning_rate", 1e-2, "--num_train_epochs", 2]
    graphed, eager = (run_training(*flags, "--cuda_graphs", value, output_name=value) for value in ("true", "false"))
    assert graphed["eval_loss"] < 1.05
    assert graphed["train_loss"] == pytest.approx(eager["train_loss"], abs=0.01)


def test_predictor_matches_the_cpu(toy_model):
    pairs = [(row["premise"], row["hypothesis"]) for row in generate_toy_rows(50)]
    assert_close(*(Predictor(toy_model, device=device).scores(pairs) for device in ("cuda", "cpu")), atol=1e-2, rtol=0)
