import json
import re
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
import yaml
from helpers import generate_toy_rows, write_rows
from transformers import AutoTokenizer, BertConfig, BertModel, LlamaConfig, LlamaForCausalLM

from modeling_esim import Predictor
from modeling_esim.cli import main
from modeling_esim.distillation.candidates import Candidate, load_word_lists
from modeling_esim.distillation.device import SharedDevice
from modeling_esim.distillation.facts import FactEditor
from modeling_esim.distillation.roles import make_role_pairs
from modeling_esim.distillation.teachers import NLITeacher, SentenceEncoder
from modeling_esim.distillation.worker import correct_probabilities
from modeling_esim.distillation.zero_shot import contrast_tones
from modeling_esim.resumable import lock_output_directory

SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
EXCLUDED_PREMISE = "A big dog runs."
PARAGRAPHS = [
    f"The courier gave Maria {count} kg of flour on Monday, in the morning. Delivery number {count} was not late."
    for count in range(2, 30)
]


@pytest.fixture(scope="module")
def augment_flags(toy_model, toy_files, tmp_path_factory):
    """With the toy model as the teacher, and random weights for the other models."""
    directory, tokenizer = tmp_path_factory.mktemp("augment"), AutoTokenizer.from_pretrained(toy_model)
    tokenizer.eos_token = tokenizer.sep_token
    torch.manual_seed(0)
    models = {"sentence_encoder": (BertModel, BertConfig), "generator": (LlamaForCausalLM, LlamaConfig)}
    flags = ["--teacher", toy_model, "--train_file", toy_files["train"], "--premises_per_shard", "60", "--use_cpu"]
    for name, (model_class, config_class) in models.items():
        model_class(config_class(**SIZES, vocab_size=len(tokenizer))).save_pretrained(directory / name)
        tokenizer.save_pretrained(directory / name)
        flags += [f"--{name}", str(directory / name)]
    (directory / "text.txt").write_text("\n".join(PARAGRAPHS), encoding="utf-8-sig")
    excluded = write_rows(directory / "test.jsonl", [{"premise": "a BIG dog runs", "hypothesis": "It moves."}])
    return [*flags, "--text_file", str(directory / "text.txt"), "--exclude_file", excluded]


@pytest.fixture(scope="module")
def augmented_dir(augment_flags, tmp_path_factory):
    directory = tmp_path_factory.mktemp("shards")
    assert main(["augment", *augment_flags, "--output_dir", str(directory)]) == 0
    return directory


def read_rows(directory, name="*"):
    return pq.read_table(sorted(directory.glob(f"pairs-{name}.parquet"))).to_pylist()


def test_shards_have_each_kind_with_probabilities(augmented_dir):
    rows = read_rows(augmented_dir)
    kinds = {"labelled", "edited", "number", "unit", "date", "name", "roles", "passage", "unrelated", "topic", "tone"}
    assert {row["kind"] for row in rows} >= kinds
    assert all((row["label"] is not None) == (row["kind"] == "labelled") for row in rows)
    assert [sum(row["teacher_scores"].values()) for row in rows] == pytest.approx([1] * len(rows), abs=1e-4)
    assert not any("\ufeff" in row["premise"] for row in rows)


def test_extra_topic_texts_add_topic_pairs(augment_flags, tmp_path):
    flags = [flag for index, flag in enumerate(augment_flags) if "--generator" not in (flag, augment_flags[index - 1])]
    assert main(["augment", *flags, "--extra_topic_texts", "200", "--output_dir", str(tmp_path)]) == 0
    texts = {row["premise"] for row in read_rows(tmp_path) if row["kind"] == "topic"}
    assert 150 < len(texts) <= 216  # --premises_per_shard 60 gives 16, and some texts repeat
    assert EXCLUDED_PREMISE not in texts


def test_the_sentence_encoder_embeds_a_text_of_one_character(augment_flags):
    encoder = SentenceEncoder(augment_flags[augment_flags.index("--sentence_encoder") + 1], SharedDevice("cpu"))
    assert encoder.embed_texts(["a", "a dog"]).norm(dim=1).tolist() == pytest.approx([1, 1], abs=0.01)


def test_labelled_pairs_have_the_teachers_scores(augmented_dir, toy_model):
    rows = read_rows(augmented_dir, "labelled-0")
    expected = Predictor(toy_model, device="cpu").scores([(row["premise"], row["hypothesis"]) for row in rows])
    assert np.array([list(row["teacher_scores"].values()) for row in rows]) == pytest.approx(expected, abs=0.03)


def test_no_pair_has_an_excluded_premise(augmented_dir):
    assert EXCLUDED_PREMISE in {row["premise"] for row in generate_toy_rows(600, seed=600)}
    assert EXCLUDED_PREMISE not in {row["premise"] for row in read_rows(augmented_dir)}


def test_a_repeated_run_writes_the_same_missing_shard(augmented_dir, augment_flags, run_cli):
    expected = read_rows(augmented_dir, "new-00000")
    (augmented_dir / "pairs-new-00000.parquet").unlink()
    printed = run_cli("augment", *augment_flags, "--output_dir", augmented_dir)
    assert re.findall(r"Shard (\S+):", printed.err) == ["new-00000"]
    assert read_rows(augmented_dir, "new-00000") == expected


def test_teachers_score_only_pairs_that_are_written(augmented_dir, augment_flags, run_cli, monkeypatch):
    pair_counts, compute = [], NLITeacher.compute_log_probabilities
    monkeypatch.setattr(
        NLITeacher,
        "compute_log_probabilities",
        lambda teacher, pairs: pair_counts.append(len(pairs)) or compute(teacher, pairs),
    )
    for path in augmented_dir.glob("pairs-*.parquet"):
        path.unlink()
    run_cli("augment", *augment_flags, "--output_dir", augmented_dir)
    rows = read_rows(augmented_dir)
    assert sum(pair_counts) == sum(row["kind"] not in ("topic", "unrelated") for row in rows)
    assert all(row["teacher_scores"]["neutral"] > 0.9 for row in rows if row["kind"] == "unrelated")


@pytest.mark.parametrize("flag", ["--train_file", "--text_file", "--exclude_file"])
def test_piped_input_equals_the_file(flag, augmented_dir, augment_flags, run_cli, tmp_path):
    flags, index = list(augment_flags), augment_flags.index(flag) + 1
    with subprocess.Popen(["cat", flags[index]], stdout=subprocess.PIPE) as process:
        flags[index] = f"/dev/fd/{process.stdout.fileno()}"
        run_cli("augment", *flags, "--max_minutes", 0, "--output_dir", tmp_path)
    for name in ("corpus.json", "augment_settings.json"):
        assert (tmp_path / name).read_bytes() == (augmented_dir / name).read_bytes()


def test_nothing_is_written_to_a_locked_directory(augment_flags, run_cli_expect_error, tmp_path):
    with lock_output_directory(tmp_path):
        assert "Another run" in run_cli_expect_error("augment", *augment_flags, "--output_dir", tmp_path)
    assert not list(tmp_path.iterdir())


def test_workers_share_shards_of_plain_text(augment_flags, run_cli, tmp_path):
    names = ("--teacher", "--sentence_encoder", "--text_file")
    flags = [argument for name in names for argument in (name, augment_flags[augment_flags.index(name) + 1])]
    run_cli(
        "augment", *flags, "--premises_per_shard", 20, "--num_shards", 2, "--num_workers", 2, "--output_dir", tmp_path
    )
    assert read_rows(tmp_path, "new-00000") != read_rows(tmp_path, "new-00001")


def test_other_settings_and_other_directories_are_rejected(
    augmented_dir, augment_flags, run_cli_expect_error, tmp_path
):
    assert "--seed was 42 and is now 1" in run_cli_expect_error(
        "augment", *augment_flags, "--output_dir", augmented_dir, "--seed", 1
    )
    (tmp_path / "corpus.json").write_text("mine")
    assert "is not empty" in run_cli_expect_error("augment", *augment_flags, "--output_dir", tmp_path)
    assert (tmp_path / "corpus.json").read_text() == "mine"


def test_training_on_shards_learns_from_the_weighted_kinds(augmented_dir, augment_flags, toy_files, run_cli, tmp_path):
    rows = read_rows(augmented_dir)
    weights = [f"{kind}={4 * (kind == 'labelled')}" for kind in {row["kind"] for row in rows}]
    flags = ["--augmented_dir", augmented_dir, "--kind_weights", *weights, "--validation_file", toy_files["validation"]]
    flags += ["--embeddings", augment_flags[augment_flags.index("--sentence_encoder") + 1], "--output_dir", tmp_path]
    results = json.loads(run_cli("train", *flags, "--hidden_size", 16, "--dropout", 0, "--learning_rate", 1e-2).out)
    assert results["train_samples"] == sum(row["kind"] == "labelled" for row in rows)
    assert results["eval_accuracy"] > 0.9


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--kind_weights", "tones=2"], "'tones=2'"),
        (["--kind_weights", "tone=-1"], "'tone=-1'"),
        (["--train_file", "pairs.csv"], "--train_file cannot be combined"),
    ],
)
def test_invalid_training_flags_are_rejected(flags, message, augmented_dir, toy_model, run_cli_expect_error, tmp_path):
    common = ["--augmented_dir", augmented_dir, "--model_name_or_path", toy_model, "--eval_strategy", "no"]
    assert message in run_cli_expect_error("train", *common, *flags, "--output_dir", tmp_path)


def collect_changes(kind, sentence):
    editor = FactEditor([sentence], Random(0))
    return [candidate for _ in range(200) for candidate in editor.change_value(kind, sentence, sentence)]


@pytest.mark.parametrize("kind", ["number", "unit", "date", "name"])
def test_only_a_changed_value_is_marked_as_not_entailed(kind):
    candidates = collect_changes(kind, "On Friday, Maria took 250 mg.")
    assert all(candidate.is_entailed is None for candidate in candidates if candidate.premise == candidate.hypothesis)
    changed = [candidate for candidate in candidates if candidate.is_entailed is False]
    assert len(changed) > 150
    assert all(len(set(candidate.premise.split()) ^ set(candidate.hypothesis.split())) == 2 for candidate in changed)


def test_synonyms_and_bounds_are_not_marked_as_changes():
    pairs = {frozenset(candidate[:2]) for candidate in collect_changes("unit", "Take 5 mg.")}
    assert frozenset(("Take 5 mg.", "Take 5 g.")) in pairs
    assert frozenset(("Take 5 mg.", "Take 5 milligrams.")) not in pairs
    candidates = collect_changes("number", "It costs more than 50 dollars.")
    assert {candidate.is_entailed for candidate in candidates} == {None}


@pytest.mark.parametrize(
    "sentence, is_entailed", [("Maria hired the cook.", False), ("Maria and the cook left.", None)]
)
def test_exchanged_parties_are_marked_unless_symmetric(sentence, is_entailed):
    editor = FactEditor(["We met Maria."], Random(0))
    exchanged = next(editor.exchange_values(sentence.replace("left", "agreed"), sentence.replace("left", "agreed")))
    assert (exchanged.hypothesis.split()[:2], exchanged.is_entailed) == (["The", "cook"], is_entailed)


def test_a_plain_role_sentence_entails_only_its_own_order():
    random, pattern = Random(0), re.compile(r"([A-Z]\w+) (?:was (\w+) by|(\w+)) ([A-Z]\w+)\.")

    def parse_clause(text):
        match = pattern.fullmatch(text)
        return match and ((match[4], match[2], match[1]) if match[2] else (match[1], match[3], match[4]))

    candidates = [candidate for _ in range(3000) for candidate in make_role_pairs(load_word_lists()["names"], random)]
    plain = [
        candidate for candidate in candidates if parse_clause(candidate.premise) and parse_clause(candidate.hypothesis)
    ]
    assert len(plain) > 50
    assert all(
        candidate.is_entailed == (parse_clause(candidate.premise) == parse_clause(candidate.hypothesis))
        for candidate in plain
    )


def test_constructions_correct_the_teacher():
    candidates = [Candidate("", "", "number", value) for value in (None, False, True)]
    corrected = correct_probabilities(candidates, torch.tensor([[0.6, 0.1, 0.3]] * 3))
    expected = [[0.6, 0.1, 0.3], [0.02, 0.245, 0.735], [0.98, 0.005, 0.015]]
    assert corrected.numpy() == pytest.approx(np.array(expected), abs=1e-6)


def test_the_preferred_tone_is_entailed_though_the_teacher_says_neutral():
    teacher = torch.tensor([[0.1, 0.899, 0.001], [0.001, 0.8, 0.199]]).log()
    assert contrast_tones(teacher).argmax(1).tolist() == [0, 2]


def test_word_lists_share_no_name_or_verb_with_the_behaviour_benchmark():
    benchmark = yaml.safe_load((Path(__file__).parents[2] / "benchmarks/behaviour.yaml").read_text(encoding="utf-8"))
    assert not set(re.findall(r"\w+", json.dumps(load_word_lists()))) & {*benchmark["names"], *benchmark["verbs"]}
