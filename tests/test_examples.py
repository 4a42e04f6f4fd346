import runpy
from pathlib import Path

import pytest
from helpers import run_python

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_example(name, capsys):
    runpy.run_path(EXAMPLES / name)
    return capsys.readouterr().out.splitlines()


def test_verification_example_finds_the_wrong_sentence(capsys):
    first, first_evidence, second, second_evidence = run_example("verify_answer.py", capsys)
    assert first.startswith("entailment") and not second.startswith("entailment")
    assert "shipping.txt" in first_evidence and "returns.txt" in second_evidence


def test_classification_example_routes_each_ticket(capsys):
    assert [line.split()[0] for line in run_example("route_tickets.py", capsys)] == ["finance", "logistics", "accounts"]


def test_ranking_example_prints_the_best_entry_first(capsys):
    assert "login page" in run_example("search_faq.py", capsys)[0]


def test_fine_tuning(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.argv", ["fine_tune.py", str(tmp_path)])
    assert float(run_example("fine_tune.py", capsys)[-1].split()[0]) > 0.8
    assert (tmp_path / "model.safetensors").exists()


def test_ray_example(tmp_path, monkeypatch):
    pytest.importorskip("ray.data")
    # Without a cluster config in the home directory, Ray queries the metadata services of cloud providers.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, keeps Ray on the loopback interface
    start_cluster = "import ray; ray.init('local', num_cpus=2, include_dashboard=False, object_store_memory=10**8)"
    output = run_python(
        f"{start_cluster}; import runpy; runpy.run_path({str(EXAMPLES / 'score_with_ray.py')!r}, run_name='__main__')"
    ).stdout
    assert "An animal is outside. entailment" in output and "The dog is asleep. contradiction" in output
