import json
import re
from pathlib import Path

import pytest
import torch
from helpers import check_widget
from huggingface_hub import ModelCard
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.hub.cards import MODEL_LINE

# The scores of the released checkpoint. No change to the code may alter them.
RELEASED_SCORES = {
    ("A man is playing a guitar on a stage.", "A man is making music."): [0.8664, 0.1235, 0.0101],
    ("Two children are walking home.", "The children are late for dinner."): [0.0189, 0.7761, 0.205],
    ("The shop closed before we arrived, so we couldn't buy bread.", "We bought bread at the shop."): [
        0.0182,
        0.0375,
        0.9444,
    ],
}


def test_checkpoint_is_float16_on_disk_and_float32_when_loaded():
    assert sum(path.stat().st_size for path in Path(PRETRAINED).iterdir()) <= 20_000_000
    assert {weight.dtype for weight in load_file(Path(PRETRAINED, "model.safetensors")).values()} == {torch.float16}
    assert AutoModelForSequenceClassification.from_pretrained(PRETRAINED).dtype == torch.float32


def test_scores_match_the_release():
    scores = Predictor(device="cpu").scores(RELEASED_SCORES).tolist()
    for actual, expected in zip(scores, RELEASED_SCORES.values(), strict=True):
        assert actual == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "premise, hypothesis",
    [
        ("Revenue rose to $4.2 billion.", "Revenue rose to $2.4 billion."),
        ("Take 5 mg twice a day.", "Take 5 g twice a day."),
        ("Alice paid Bob.", "Bob paid Alice."),
    ],
)
def test_changed_fact_is_not_entailed_and_identical_sentence_is(premise, hypothesis):
    changed, identical = Predictor(device="cpu").predict([(premise, hypothesis), (premise, premise)])
    assert changed["prediction"] != "entailment"
    assert identical["prediction"] == "entailment"


def test_unrelated_negated_hypothesis_is_neutral():
    (result,) = Predictor(device="cpu").predict([("The parcel left the warehouse on Monday.", "Penguins cannot fly.")])
    assert result["prediction"] == "neutral"


def test_zero_shot_sentiment_follows_negation():
    results = Predictor(device="cpu").classify_texts(
        ["I love it.", "This is awful.", "Not good at all."], ["positive", "negative"]
    )
    assert [result["prediction"] for result in results] == ["positive", "negative", "negative"]


def test_readme_predict_command(run_cli):
    assert run_cli("predict", *next(iter(RELEASED_SCORES))).out.startswith("entailment\n")


def test_bundled_card_matches_checkpoint(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    from bundled_card import read_figures, render_card

    card = ModelCard.load(Path(PRETRAINED, "README.md"))
    # The last line has a checksum of the widget's scores, whose last digit depends on the processor.
    expected = ModelCard(render_card(read_figures())).text.splitlines()[:-1]
    assert card.text.splitlines()[:-1] == expected, "Run benchmarks/bundled_card.py."
    assert (
        f"{AutoModelForSequenceClassification.from_pretrained(PRETRAINED).num_parameters():,} parameters" in card.text
    )
    check_widget(card, PRETRAINED)
    usage = re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]
    exec(usage.replace(MODEL_LINE, f"MODEL = {PRETRAINED!r}"), {})


def test_default_fine_tuning_on_sick(run_cli, real_data, tmp_path):
    flags = ["--train_file", real_data / "sick/train.jsonl", "--num_train_epochs", 1, "--output_dir", tmp_path]
    assert json.loads(run_cli("train", "--model_name_or_path", PRETRAINED, *flags).out)["eval_accuracy"] > 0.83


def test_accuracy_on_snli_dev_in_fp32_and_int8(run_cli, real_data, tmp_path):
    run_cli("export", "--output", tmp_path, "--int8")
    fp32, int8 = (
        json.loads(run_cli("evaluate", "--model", model, "--input", real_data / "snli/dev.jsonl", "--json").out)
        for model in (PRETRAINED, tmp_path)
    )
    assert (fp32["rows"], fp32["skipped"]) == (9842, 158)
    results = ModelCard.load(Path(PRETRAINED, "README.md")).data.eval_results
    published = {result.metric_type: result.metric_value for result in results if result.dataset_name == "SNLI dev"}
    assert published == pytest.approx(
        {name: fp32[name] for name in ("accuracy", "macro_f1", "calibration_error")}, abs=1e-3
    )
    assert int8["accuracy"] > fp32["accuracy"] - 0.003
