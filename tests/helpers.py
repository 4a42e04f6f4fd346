import json
import os
import random
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from modeling_esim import ESIMConfig, ESIMForSequenceClassification, Predictor

PAD, UNK, CLS, SEP = range(4)
TRAINING = Path(__file__).parents[1] / "training"
# With these flags, a model learns the toy task.
CONVERGING_TRAINING_FLAGS = shlex.split(
    "--embedding_size 24 --hidden_size 16 --dropout 0 --learning_rate 1e-2 --num_train_epochs 6"
)
ABLATIONS = [
    {"word_shortcut": True},
    {"encoder_type": "feedforward"},
    {"composer_type": "feedforward"},
    {"pooling": "sum"},
    {"difference_and_product": False},
    {"premise_attention": False},
    {"hypothesis_attention": False},
]


def build_tiny_model(seed=0, **fields):
    """Has large weights, because the default initialization gives logits near zero, on which any two models agree."""
    torch.manual_seed(seed)
    sizes = {"vocab_size": 40, "embedding_size": 10, "hidden_size": 6, "parser_size": 5}
    config = ESIMConfig(**{**sizes, "dropout": 0, **fields})
    model = ESIMForSequenceClassification(config)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model.eval()


def sample_pairs(count, seed=0, max_length=9):
    rng = random.Random(seed)

    def sample_sentence():
        return [CLS, *(rng.randrange(4, 40) for _ in range(rng.randint(1, max_length))), SEP]

    return [(sample_sentence(), sample_sentence()) for _ in range(count)]


def collate(pairs, side="right", extra_padding=0):
    max_length = max(len(premise) + len(hypothesis) - 1 for premise, hypothesis in pairs) + extra_padding

    def pad(row):
        padding = [0] * (max_length - len(row))
        return row + padding if side == "right" else padding + row

    return {
        "input_ids": torch.tensor([pad(p + h[1:]) for p, h in pairs]),
        "attention_mask": torch.tensor([pad([1] * (len(p) + len(h) - 1)) for p, h in pairs]),
        "token_type_ids": torch.tensor([pad([0] * len(p) + [1] * (len(h) - 1)) for p, h in pairs]),
    }


def generate_toy_rows(count, seed=0):
    """A task that requires both sentences, and that a tiny model learns in seconds."""
    rng = random.Random(seed)
    animals, actions = ["dog", "cat", "bird", "horse"], ["runs", "sleeps", "eats", "jumps"]
    rows = []
    for _ in range(count):
        animal, action = rng.choice(animals), rng.choice(actions)
        label = rng.choice(["entailment", "neutral", "contradiction"])
        premise = f"A {rng.choice(['', 'big ', 'very small '])}{animal} {'perhaps ' * (label == 'neutral')}{action}."
        hypothesis = f"The {animal} {'never ' * (label == 'contradiction')}{action}."
        rows.append({"premise": premise, "hypothesis": hypothesis, "label": label})
    return rows


def build_toy_parse(sentence):
    """The subject branches to the left and the rest to the right, unlike in a balanced tree."""
    *subject, verb = sentence[:-1].split()
    return f"( {'( ' * (len(subject) - 1)}{subject[0]}{''.join(f' {word} )' for word in subject[1:])} ( {verb} . ) )"


def add_parses(row):
    return {**row, **{f"{side}_parse": build_toy_parse(row[side]) for side in ("premise", "hypothesis")}}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def check_widget(card, model_directory):
    predictor = Predictor(model_directory)
    assert card.data.widget
    for example in card.data.widget:
        (expected,) = predictor.predict([example["text"].split(" [SEP] ")])
        assert {item["label"]: item["score"] for item in example["output"]} == pytest.approx(
            expected["scores"], abs=1e-3
        )


def run_python(code):
    """Runs `code` in a new interpreter, and asserts that it succeeds."""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result


def launch_two_processes(*argv):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--config_file", TRAINING / "accelerate/multi_gpu.yaml"]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", port]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return subprocess.run(
        [sys.executable, *map(str, [*launch, *argv])], env=environment, capture_output=True, text=True, timeout=300
    )


def get_imported_modules(code):
    return set(run_python(f"{code}\nimport sys; print(*sys.modules)").stdout.splitlines()[-1].split())
