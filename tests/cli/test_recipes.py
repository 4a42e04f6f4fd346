import json
import re
import shutil
from pathlib import Path

import pytest
from accelerate.commands.config.config_args import load_config_from_file
from helpers import build_toy_parse, generate_toy_rows, write_rows

from modeling_esim import PRETRAINED
from modeling_esim.cli.augment import parse_arguments as parse_augment_arguments
from modeling_esim.cli.train import parse_arguments
from modeling_esim.errors import InputError

TRAINING = Path(__file__).parents[2] / "training"
SIDES = [(1, "premise"), (2, "hypothesis")]
TEST_FILE = "data/snli_1.0/snli_1.0_test.jsonl"


def parse_recipe(tmp_path, recipe, *flags):
    (tmp_path / "recipe.yaml").write_text(f"train_file: a.jsonl\noutput_dir: out\n{recipe}")
    return parse_arguments([str(tmp_path / "recipe.yaml"), *flags])


def test_flags_override_a_recipe(tmp_path):
    recipe = "learning_rate: 4e-4\nsave_strategy: no\nhidden_size: 5\nshare_encoder: false\nseed: 1\ntest_file: [b, c]"
    args = parse_recipe(tmp_path, recipe, "--seed", "2", "--hidden_size=7")
    assert (args.training.learning_rate, args.training.save_strategy, args.training.seed) == (4e-4, "no", 2)
    assert args.config.get_overrides() == {"hidden_size": 7, "share_encoder": False}
    assert (args.data.train_file, args.data.test_file) == (["a.jsonl"], ["b", "c"])


@pytest.mark.parametrize("recipe, cause", [("epochs: 3", "'epochs'"), ("seed: one", "seed"), ("a: [", "recipe.yaml")])
def test_an_invalid_recipe_is_rejected(recipe, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        parse_recipe(tmp_path, recipe)


@pytest.mark.parametrize("flag", ["--save_strategy=no", "--save_strategy=epoch"])
def test_a_strategy_flag_overrides_the_interval_of_a_recipe(flag, tmp_path):
    training = parse_recipe(tmp_path, "save_strategy: steps\nsave_steps: 500", flag).training
    assert (training.save_strategy, training.eval_strategy) == (flag.partition("=")[2], "epoch")


@pytest.fixture
def snli_flags(tmp_path, monkeypatch):
    """Writes files in SNLI's own format where paper_hybrid.yaml expects them, and returns flags for a tiny run."""
    monkeypatch.chdir(tmp_path)
    Path("data/snli_1.0").mkdir(parents=True)
    for seed, name in enumerate(["train", "dev", "test"]):
        rows = [
            {
                "annotator_labels": [row["label"]],
                "gold_label": row["label"] if index else "-",
                "pairID": f"{index}.jpg#0r1e",
                **{f"sentence{number}": row[side] for number, side in SIDES},
                **{f"sentence{number}_binary_parse": build_toy_parse(row[side]) for number, side in SIDES},
                **{f"sentence{number}_parse": "(ROOT (S (NP (DT A) (NN dog))))" for number, _ in SIDES},
            }
            for index, row in enumerate(generate_toy_rows(21, seed))
        ]
        write_rows(Path(f"data/snli_1.0/snli_1.0_{name}.jsonl"), rows)
    Path("glove.txt").write_text("dog 1 2 3 4\ncat 4 3 2 1\n")
    return [
        "--embeddings",
        "glove.txt",
        "--embedding_size",
        "4",
        "--hidden_size",
        "4",
        "--parser_size",
        "4",
        "--initializer_range",
        "0.5",
        "--max_steps",
        "2",
        "--output_dir",
        "out",
    ]


def test_the_papers_recipe_scores_the_test_split(snli_flags, run_cli):
    results = json.loads(
        run_cli("train", TRAINING / "recipes/paper.yaml", "--dataset_name", "data/snli_1.0", *snli_flags).out
    )
    report = json.loads(run_cli("evaluate", "--model", "out", "--input", TEST_FILE, "--json", "--backend", "torch").out)
    assert results["train_samples"] == 20 and results["test_accuracy"] == report["accuracy"]


def test_the_hybrid_recipe_trains_and_joins_both_submodels(snli_flags, run_cli, run_cli_expect_error):
    command = ["train", TRAINING / "recipes/paper_hybrid.yaml", *snli_flags]
    Path("out/checkpoint-9").mkdir(parents=True)  # of an earlier run, which a later resume must not find
    results = json.loads(run_cli(*command, "--overwrite_output_dir").out)
    assert not Path("out/checkpoint-9").exists()
    report = json.loads(run_cli("evaluate", "--model", "out", "--input", TEST_FILE, "--json").out)
    assert results["test_accuracy"] == report["accuracy"]
    run_cli("join", "out/sequential", "out/tree", "--output", "joined")
    expected = Path("joined/model.safetensors").read_bytes()
    assert Path("out/model.safetensors").read_bytes() == expected
    assert "--overwrite_output_dir" in run_cli_expect_error(*command)
    shutil.rmtree("out/tree/checkpoint-2")
    run_cli(*command, "--resume_from_checkpoint", "true")
    assert Path("out/model.safetensors").read_bytes() == expected


@pytest.mark.parametrize("path", sorted(TRAINING.glob("recipes/*.yaml")), ids=lambda path: path.name)
def test_recipes_parse_and_evaluate(path):
    assert parse_arguments([str(path), "--output_dir", "out"]).training.eval_strategy == "epoch"


def test_the_gpu_recipe_trains_on_the_output_of_its_first_stage():
    output_directory = parse_augment_arguments([str(TRAINING / "recipes/gpu/pairs.yaml")]).output_dir
    args = parse_arguments([str(TRAINING / "recipes/gpu/train.yaml"), "--output_dir", "out"])
    assert args.data.augmented_dir == [output_directory]


def test_each_command_of_the_bundled_card_reads_only_earlier_outputs(monkeypatch):
    monkeypatch.chdir(TRAINING.parent)
    card, outputs = Path(PRETRAINED, "README.md").read_text(encoding="utf-8").replace("\\\n", ""), []
    used_outputs = set()
    for command, flags in re.findall(r"^esim (train|augment) (training/.*)", card, re.MULTILINE):
        if command == "train":
            args = parse_arguments(flags.split())
            inputs = [args.model.model_name_or_path or "", *(args.data.augmented_dir or ())]
            output_directory = args.training.output_dir
        else:
            args = parse_augment_arguments(flags.split())
            inputs, output_directory = args.teacher, args.output_dir
        used_outputs |= {path for path in inputs if path.startswith("runs/")}
        assert used_outputs <= set(outputs), flags
        outputs.append(output_directory)
    assert used_outputs == set(outputs[:-1])
    assert outputs[-1] == "runs/bundled"


@pytest.mark.parametrize("name, kind", [("one_device", "NO"), ("multi_gpu", "MULTI_GPU")])
def test_accelerate_reads_its_configs(name, kind):
    assert load_config_from_file(str(TRAINING / f"accelerate/{name}.yaml")).distributed_type == kind
