"""Pushes to a mock Hub and loads from it. The real client reads HF_ENDPOINT on import, so it runs in subprocesses."""

import json
import os
import re
import shlex
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import run_python
from huggingface_hub import RepoCard
from mock_hub import TOKEN, MockHub

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.hub.publishing import HubTarget, format_push_command

CHECKPOINTS = Path(__file__).parents[1] / "checkpoints"
PAIR = ("A big dog runs.", "The dog never runs.")
INITIAL_CARDS = {
    "me/edited": b"---\nlicense: mit\n---\nMy own text.",
    "me/gated": b"---\nlicense: mit\nextra_gated_prompt: Ask first\n---\n",
    "me/invalid": b"---\nlicense: invalid\n---\n",
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("hub")


@pytest.fixture(scope="module")
def mock_hub(directory):
    with MockHub() as hub, pytest.MonkeyPatch.context() as monkeypatch:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        for name in list(os.environ):
            if name.startswith(("HF_", "HUGGING")) or name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        settings = {"ENDPOINT": hub.url, "TOKEN": TOKEN, "HUB_DISABLE_XET": "1", "HOME": str(directory / "home")}
        for name, value in settings.items():
            monkeypatch.setenv(f"HF_{name}", value)
        hub.files.update({repo: {"README.md": card} for repo, card in INITIAL_CARDS.items()})
        yield hub
        hub.shutdown()


@pytest.fixture(scope="module", autouse=True)
def results(mock_hub, toy_model, toy_files, directory):
    """Runs all commands in one subprocess, and returns the exit status and the standard error of each."""
    model = shutil.copytree(toy_model, directory / "model")
    push = ["push", "--model", model, "--repo"]
    train = ["train", "--train_file", toy_files["train"], "--hidden_size", 8, "--max_steps", 2, "--push_to_hub"]
    commands = {
        "toy": [*push, "me/toy"],
        "tree": ["push", "--model", CHECKPOINTS / "tree", "--repo", "me/tree", "--public", "--endpoint"],
        "bundled": ["push", "--model", PRETRAINED, "--repo", "me/bundled"],
        "trained": [*train, "--output_dir", directory / "out", "--hub_model_id", "me/trained", "--hub_token", TOKEN],
        "predict": ["predict", "--model", "me/toy", *PAIR],
        "gradio": ["push", "--model", model, "--space", "--repo", "me/gradio"],
        "static": [*push, "me/static", "--space", "static"],
        "static_tree": ["push", "--model", CHECKPOINTS / "tree", "--repo", "me/other", "--space", "static"],
        "branch": shlex.split(format_push_command(str(model), HubTarget("me/branch", False, TOKEN, "trial")))[1:],
        "empty_revision": [*push, "me/other", "--revision", ""],
        **{name: [*push, f"me/{name}"] for name in ("edited", "gated", "invalid", "forbidden", "disconnected")},
        "no_token": [*push, "me/other"],
        "no_token_after_training": [*train, "--output_dir", directory / "unpublished"],
    }
    code = f"""
import contextlib, io, json, os
from modeling_esim.cli import main
from transformers import AutoModelForSequenceClassification, AutoTokenizer
for auto_class in (AutoModelForSequenceClassification, AutoTokenizer):
    auto_class.from_pretrained({str(CHECKPOINTS / "hybrid")!r}).push_to_hub("me/hybrid")
results = {{}}
for name, argv in {[(name, list(map(str, argv))) for name, argv in commands.items()]}:
    if name == "no_token":
        del os.environ["HF_TOKEN"]
    with contextlib.redirect_stderr(io.StringIO()) as stderr:
        results[name] = main(argv), stderr.getvalue()
print(json.dumps(results))
"""
    return json.loads(run_python(code).stdout.splitlines()[-1])


def download_repo(mock_hub, repo, output_directory):
    for name, content in mock_hub.files[repo].items():
        (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (output_directory / name).write_bytes(content)


def test_valid_commands_succeed(results):
    for name in ("toy", "tree", "bundled", "trained", "predict", "gradio", "static", "branch", "edited", "gated"):
        assert results[name][0] == 0, results[name][1]


def test_new_repository_is_private_by_default(mock_hub):
    visibilities = {repo: request.get("visibility") for repo, request in mock_hub.create_requests.items()}
    assert {visibilities[f"me/{name}"] for name in ("toy", "trained", "gradio", "static")} == {"private"}
    assert visibilities["me/tree"] == "public"


def test_push_uploads_only_the_model_and_its_card(mock_hub, directory):
    assert mock_hub.files["me/bundled"]["accuracy_and_speed.png"].startswith(b"\x89PNG")
    expected = {"README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
    for repo in ("me/toy", "me/trained"):
        assert {name for name in mock_hub.files[repo] if not name.endswith(".py")} == expected
    for repo in ("me/toy", "me/trained", "me/static"):
        for secret in (TOKEN, str(directory.parent), str(Path(__file__).parents[2]), "The dog runs"):
            assert not any(secret.encode() in content for content in mock_hub.files[repo].values())
    assert not any(TOKEN.encode() in path.read_bytes() for path in (directory / "out").rglob("*.*"))


def test_pushed_models_and_the_handler_run_without_the_package(mock_hub, toy_model, directory, tmp_path):
    download_repo(mock_hub, "me/tree", tmp_path)
    usage = re.search(r"```python\n(.*?)```", mock_hub.files["me/toy"]["README.md"].decode(), re.DOTALL)[1]
    sources = {
        "me/toy": toy_model,
        "me/trained": directory / "out",
        "me/tree": CHECKPOINTS / "tree",
        "me/hybrid": CHECKPOINTS / "hybrid",
        str(directory / "out/checkpoint-2"): directory / "out/checkpoint-2",
    }
    code = f"""
import sys
sys.modules["modeling_esim"] = None
{usage}
import json, pytest
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer
scores = []
for name in {list(sources)}:
    inputs = AutoTokenizer.from_pretrained(name, trust_remote_code=True)(*{PAIR}, return_tensors="pt")
    assert AutoConfig.from_pretrained(name, trust_remote_code=True).model_type == "esim"
    assert AutoModel.from_pretrained(name, trust_remote_code=True)(**inputs).pooler_output.dim() == 2
    model = AutoModelForSequenceClassification.from_pretrained(name, trust_remote_code=True)
    scores.append(model(**inputs).logits.softmax(1)[0].tolist())

sys.path.insert(0, {str(tmp_path)!r})
from handler import EndpointHandler
handler, (premise, hypothesis) = EndpointHandler(sys.path[0]), {PAIR}
formats = [{{"text": premise, "text_pair": hypothesis}}, [premise, hypothesis], f"{{premise}} [SEP] {{hypothesis}}"]
responses = [*(handler({{"inputs": inputs}}) for inputs in formats), *handler({{"inputs": formats}})]
for invalid_inputs in (premise, None, [[premise, ""]], [premise, "\\u2060"]):
    with pytest.raises(ValueError, match="text_pair"):
        handler({{"inputs": invalid_inputs}})
print(json.dumps([scores, responses]))
"""
    lines = run_python(code).stdout.splitlines()
    scores, responses = json.loads(lines[-1])
    assert "'label'" in lines[0]
    np.testing.assert_allclose(scores, [Predictor(source).scores([PAIR])[0] for source in sources.values()], atol=1e-5)
    expected = pytest.approx(Predictor(CHECKPOINTS / "tree").predict([PAIR])[0]["scores"], abs=1e-5)
    assert [{item["label"]: item["score"] for item in response} for response in responses] == [expected] * 6


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("empty_revision", "revision is empty"),
        ("invalid", '"license" must be one of [mit]'),
        ("forbidden", "403"),
        ("disconnected", "Cannot publish to me/disconnected"),
        ("no_token", "hf auth login"),
        ("static_tree", "Only the sequential variant"),
    ],
)
def test_failed_push_exits_with_status_2(name, cause, results, mock_hub):
    status, stderr = results[name]
    assert status == 2 and stderr.count("\n") == 1 and cause in stderr, stderr
    assert "me/other" not in mock_hub.files


def test_failed_push_keeps_the_local_model(results, toy_model, directory):
    status, stderr = results["no_token_after_training"]
    assert status == 2 and "esim push --model" in stderr.splitlines()[-1]
    assert Predictor(directory / "unpublished").predict([PAIR])
    expected, actual = (
        {path.name: path.read_bytes() for path in model.glob("*.*")} for model in (Path(toy_model), directory / "model")
    )
    assert actual == expected


def test_push_keeps_an_edited_card_and_repository_metadata(results, mock_hub):
    assert "was edited, so it was kept" in results["edited"][1] and not results["gated"][1]
    assert mock_hub.files["me/edited"]["README.md"] == INITIAL_CARDS["me/edited"]
    assert "config.json" in mock_hub.files["me/edited"]
    for text in (b"license: mit", b"extra_gated_prompt: Ask first", b'MODEL = "me/gated"'):
        assert text in mock_hub.files["me/gated"]["README.md"]


def test_retry_command_keeps_the_branch_and_the_visibility(mock_hub):
    assert TOKEN not in format_push_command("model", HubTarget("me/branch", token=TOKEN))
    assert mock_hub.create_requests["me/branch"]["visibility"] == "public" and mock_hub.files["me/branch"] == {}
    assert b'trust_remote_code=True, revision="trial")' in mock_hub.files["me/branch@trial"]["README.md"]


def test_gradio_space_runs_its_own_copy_of_the_package(mock_hub, tmp_path):
    assert mock_hub.create_requests["me/gradio"]["sdk"] == "gradio"
    download_repo(mock_hub, "me/gradio", tmp_path)
    # Without an entailment label, the model can do none of the jobs.
    config_path = tmp_path / "model/config.json"
    config_path.write_text(config_path.read_text().replace('"entailment"', '"other"'))
    code = f"""
import sys
sys.path.insert(0, {str(tmp_path)!r})
import app, modeling_esim
tab_titles = [block.label for block in app.demo.blocks.values() if block.get_block_name() == "tabitem"]
print(modeling_esim.__file__, *tab_titles)
"""
    assert run_python(code).stdout.split() == [str(tmp_path / "modeling_esim/__init__.py"), "Compare"]


def test_static_space_has_its_page_and_model(mock_hub, toy_model, tmp_path):
    download_repo(mock_hub, "me/static", tmp_path)
    metadata = RepoCard.load(tmp_path / "README.md").data
    assert mock_hub.create_requests["me/static"]["sdk"] == metadata["sdk"] == "static"
    assert (tmp_path / metadata["app_file"]).is_file()
    expected = Predictor(toy_model).scores([PAIR])
    np.testing.assert_allclose(Predictor(tmp_path / "model").scores([PAIR]), expected, atol=1e-4)


def test_push_has_no_default_model(run_cli_expect_error, monkeypatch):
    monkeypatch.setattr("modeling_esim.cli.push.run", lambda args: pytest.fail(f"Would publish {args.model}"))
    assert "--model" in run_cli_expect_error("push", "--repo", "me/toy")
