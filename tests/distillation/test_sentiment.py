import re
from random import Random

import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

from modeling_esim.distillation.candidates import load_word_lists
from modeling_esim.distillation.device import SharedDevice
from modeling_esim.distillation.sentiment import compute_word_polarities, make_sentiment_pairs
from modeling_esim.errors import InputError

NEGATION = re.compile(r"\b(?:not|no|never|neither|nothing|without|hardly|far from)\b|n't")


def test_a_label_is_entailed_if_it_has_the_sign_of_the_text():
    polarities = {"superb": 1.0, "dreadful": -1.0, "parcel": 0.0}
    candidates, scores = make_sentiment_pairs(polarities, ["The parcel came today."], 500, Random(0))
    positive_labels = tuple(f" {next(iter(tones))}." for tones in load_word_lists()["tones"])
    cases = set()
    for (text, hypothesis, *_), label_index in zip(candidates, scores.argmax(1).tolist(), strict=True):
        if "but" in text or ("superb" in text) == ("dreadful" in text):
            continue
        case = "superb" in text, bool(NEGATION.search(text)), hypothesis.endswith(positive_labels)
        assert label_index == (0 if (case[0] != case[1]) == case[2] else 2), (text, hypothesis)
        cases.add(case)
    assert len(cases) == 8


def test_polarities_follow_the_order_of_the_teachers_logits(toy_model, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(toy_model)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = BertConfig(
        **sizes, vocab_size=len(tokenizer), id2label={0: "POSITIVE", 1: "NEGATIVE"}, initializer_range=1.0
    )
    torch.manual_seed(0)
    model = BertForSequenceClassification(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    polarities = compute_word_polarities(str(tmp_path), SharedDevice("cpu"))
    extremes = [min(polarities, key=polarities.get), max(polarities, key=polarities.get)]
    probabilities = model(tokenizer(extremes, return_tensors="pt").input_ids).logits.softmax(1)
    assert [polarities[word] for word in extremes] == [-1, 1]
    assert probabilities[0, 0] < probabilities[1, 0]


def test_a_teacher_without_sentiment_labels_is_rejected(toy_model):
    with pytest.raises(InputError, match="Expected positive, negative"):
        compute_word_polarities(str(toy_model), SharedDevice("cpu"))
