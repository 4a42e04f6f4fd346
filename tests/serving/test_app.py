"""The routes, in process. The expected formats are those of docs/openapi.json in text-embeddings-inference 1.6."""

import asyncio
import json
import re
import shutil
import threading
from pathlib import Path

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient

from modeling_esim import Predictor
from modeling_esim.serving.app import create_app
from modeling_esim.serving.batcher import WORKER_COUNT
from modeling_esim.serving.limits import Limits

PAIR = ["A dog runs.", "An animal moves."]
JSON_HEADERS = {"Content-Type": "application/json"}
LIMITS = Limits(payload_limit=100_000, max_client_batch_size=8, max_concurrent_requests=12)
TEI_ERROR_TYPES = {"Unhealthy", "Backend", "Overloaded", "Validation", "Tokenizer"}
TEI_INFO_TYPES = {
    **dict.fromkeys(["model_id", "model_dtype", "version"], str),
    **dict.fromkeys(["max_concurrent_requests", "max_input_length", "max_batch_tokens"], int),
    **dict.fromkeys(["max_client_batch_size", "tokenization_workers"], int),
    "model_type": dict,
    "auto_truncate": bool,
}
JOBS = [
    ("/verify", "verify_claims", {"claims": "It opens at 9. It is new.", "documents": ["😀 Hi. It opens at 9."]}),
    ("/verify", "verify_claims", {"claims": ["It opens. It is new."], "documents": "", "split_claims": True}),
    ("/classify", "classify_texts", {"texts": ["He scored a goal."], "labels": {"food": None, "a": "sports"}}),
    ("/classify", "classify_texts", {"texts": "He scored.", "labels": ["food", "sports"], "multi_label": True}),
    ("/rank", "rank_candidates", {"query": PAIR[0], "candidates": ["A cat sleeps.", PAIR[1]], "top_k": 1}),
]


@pytest.fixture(scope="module")
def predictor():
    return Predictor()


@pytest.fixture(scope="module")
def client(predictor):
    with TestClient(create_app(predictor, "bundled", LIMITS)) as client:
        yield client


@pytest.fixture
def copy_checkpoint(tmp_path):
    """Returns the directory of a tiny model whose config has the given fields."""

    def copy(**config_fields):
        path = shutil.copytree(Path(__file__).parents[1] / "checkpoints/sequential", tmp_path / "model") / "config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | config_fields))
        return path.parent

    return copy


def get_scores(predictions):
    return {prediction["label"]: prediction["score"] for prediction in predictions}


def check_error(response, status, cause):
    assert (response.status_code, set(response.json())) == (status, {"error", "error_type"}), response.text
    assert cause in response.json()["error"] and response.json()["error_type"] in TEI_ERROR_TYPES


def test_predict_returns_sorted_labels_for_a_pair_and_for_a_batch(client, predictor):
    pairs = [PAIR, ["A dog runs.", "The dog is asleep."]]
    expected = [pytest.approx(result["scores"], abs=1e-5) for result in predictor.predict(pairs)]
    options = {"truncate": None, "truncation_direction": "Right", "raw_scores": False, "unknown_field": 1}
    single = client.post("/predict", json={"inputs": PAIR, **options}).json()
    batch = client.post("/predict", json={"inputs": pairs}).json()
    assert [get_scores(single), *map(get_scores, batch)] == [expected[0], *expected]
    assert [set(item) for item in single] == [{"score", "label"}] * 3
    assert [item["score"] for item in batch[1]] == sorted(get_scores(batch[1]).values(), reverse=True)
    assert len(client.post("/predict", json={"inputs": [PAIR]}).json()) == 1
    assert client.post("/predict", json={"inputs": []}).json() == []


@pytest.mark.parametrize(
    ("problem_type", "activate"),
    [
        ("single_label_classification", lambda logits: np.exp(logits) / np.exp(logits).sum()),
        ("multi_label_classification", lambda logits: 1 / (1 + np.exp(-logits))),
        ("regression", np.array),
    ],
)
def test_raw_scores_are_logits(problem_type, activate, copy_checkpoint):
    predictor = Predictor(copy_checkpoint(problem_type=problem_type))
    response = TestClient(create_app(predictor, "", LIMITS)).post("/predict", json={"inputs": PAIR, "raw_scores": True})
    logits = np.array([get_scores(response.json())[label] for label in predictor.labels])
    np.testing.assert_allclose(logits, predictor.compute_logits([PAIR])[0], atol=1e-6)
    assert np.exp(logits).sum() != pytest.approx(1)  # as log-probabilities would
    np.testing.assert_allclose(activate(logits), predictor.scores([PAIR])[0], atol=1e-6)


def test_truncation_applies_to_its_own_request(copy_checkpoint):
    directory = copy_checkpoint(max_pair_length=12)
    predictor = Predictor(directory)
    client = TestClient(create_app(predictor, "", LIMITS))
    long_text = "a big dog runs . " * 200 + "the cat never sleeps"
    pairs = [[long_text, "the dog"], ["a cat", long_text], [long_text, long_text], ["a cat", "the dog"]]

    def request_scores(inputs, **options):
        results = client.post("/predict", json={"inputs": inputs, "truncate": True, **options}).json()
        return [[get_scores(result)[label] for label in predictor.labels] for result in results]

    np.testing.assert_allclose(request_scores(pairs), Predictor(directory, truncate=True).scores(pairs), atol=1e-5)
    expected = predictor.scores([("dog runs . the cat never sleeps", "the dog")])
    np.testing.assert_allclose(request_scores(pairs[:1], truncation_direction="Left"), expected, atol=1e-5)
    check_error(client.post("/predict", json={"inputs": pairs}), 422, "inputs[0] has")


def test_info_has_the_required_fields(client, predictor):
    info = client.get("/info").json()
    assert {name: type(info[name]) for name in TEI_INFO_TYPES} == TEI_INFO_TYPES
    assert info["model_type"]["classifier"] == {
        "id2label": {str(index): label for index, label in enumerate(predictor.labels)},
        "label2id": {label: index for index, label in enumerate(predictor.labels)},
    }
    assert (info["max_client_batch_size"], info["max_input_length"]) == (8, 8192)


@pytest.mark.parametrize(("path", "method", "arguments"), JOBS)
def test_job_route_equals_predictor_method(path, method, arguments, client, predictor):
    assert client.post(path, json=arguments).json() == getattr(predictor, method)(**arguments)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/predict", {}, 422, "inputs is required"),
        ("/predict", [], 422, "The body is []"),
        ("/predict", {"inputs": "A dog runs."}, 422, "[premise, hypothesis]"),
        ("/predict", {"inputs": [PAIR, ["A dog runs."]]}, 422, "[premise, hypothesis]"),
        ("/predict", {"inputs": ["A dog runs.", 1]}, 422, "[premise, hypothesis]"),
        ("/predict", {"inputs": [PAIR, ["A dog runs.", " "]]}, 422, "inputs[1] has an empty sentence"),
        ("/predict", {"inputs": ["A \ud83d", "B"]}, 422, "\\ud83d"),
        ("/predict", {"inputs": ["A \ud83d", "B"], "truncate": True}, 422, "\\ud83d"),
        ("/predict", {"inputs": ["dog " * 9000, "B"]}, 422, 'send "truncate": true'),
        ("/predict", {"inputs": PAIR, "truncation_direction": "Up"}, 422, "truncation_direction is 'Up'"),
        ("/predict", {"inputs": [PAIR] * 9}, 413, "9 pairs, but max_client_batch_size is 8"),
        ("/predict", {"inputs": ["a" * 100_000, "B"]}, 413, "100,000 bytes"),
        ("/verify", {"claims": "The dog runs. " * 9, "documents": "A."}, 413, "9 pairs"),
        ("/verify", {"claims": "A.", "documents": "A.", "threshold": float("nan")}, 422, "threshold"),
        ("/verify", {"claims": "A \ud83d", "documents": "A."}, 422, "\\ud83d"),
        ("/classify", {"texts": ["A."] * 3, "labels": ["a", "b", "c"]}, 413, "9 pairs"),
        ("/classify", {"texts": [], "labels": ["a", "b"], "template": "a" * 60_000}, 413, "payload_limit"),
        ("/classify", {"texts": ["A."], "labels": []}, 422, "labels is empty"),
        ("/classify", {"texts": ["A."], "labels": "a"}, 422, "a list of labels"),
        ("/classify", {"texts": ["A.", 1], "labels": ["a"]}, 422, "texts[1] is 1"),
        ("/rank", {"query": "A.", "candidates": ["B."] * 9}, 413, "9 pairs"),
        ("/rank", {"query": "a " * 30_000, "candidates": ["B.", "C."]}, 413, "payload_limit"),
        ("/rank", {"query": "A.", "candidates": ["B."], "topk": 1}, 422, "topk"),
        ("/embed", {}, 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_request_gets_its_cause(path, body, status, cause, client):
    check_error(client.post(path, content=json.dumps(body), headers=JSON_HEADERS), status, cause)


def test_invalid_body_gets_its_cause(client):
    check_error(client.post("/predict", content='{"inputs": ', headers=JSON_HEADERS), 422, "not valid JSON")
    for content in (b'"\xff"', "[" * 50_000):
        check_error(client.post("/predict", content=content, headers=JSON_HEADERS), 400, "parsing the body")
    chunks = (b" " * 10_000 for _ in range(11))  # sent without Content-Length
    check_error(client.post("/predict", content=chunks, headers=JSON_HEADERS), 413, "100,000 bytes")
    # A page of another origin can send these without a CORS preflight.
    for headers in ({}, {"Content-Type": "text/plain"}):
        check_error(client.post("/predict", content=json.dumps({"inputs": PAIR}), headers=headers), 415, "Content-Type")


def test_api_key_protects_every_model_route(predictor):
    client = TestClient(create_app(predictor, "", LIMITS, api_key="secret"))
    paths = client.get("/openapi.json").json()["paths"]
    assert client.get("/health").status_code == 200 and paths.pop("/health")
    assert set(paths) == {"/predict", "/verify", "/classify", "/rank", "/info"}
    for path, operations in paths.items():
        ((method, operation),) = operations.items()
        assert operation["security"]
        for value in (b"", b"Bearer wrong", b"secret", b"Bearer s\xc3\xa9cret"):
            check_error(client.request(method, path, content="{", headers={"Authorization": value}), 401, "API key")
    assert client.post("/predict", json={"inputs": PAIR}, headers={"Authorization": "Bearer secret"}).is_success
    asset_urls = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert asset_urls and all(url.startswith("/docs/") and client.get(url).is_success for url in asset_urls)


def test_concurrent_requests_share_batches_and_fail_alone(predictor, monkeypatch):
    pairs = [[f"{count} dogs run.", "Dogs move."] for count in range(LIMITS.max_concurrent_requests)]
    expected, score_pairs = predictor.predict(pairs), predictor.compute_logits
    pairs[4][1], pairs[9][1] = "", "crash"
    batch_sizes, resume = [], threading.Event()

    def score_after_resume(batch, locations):
        batch_sizes.append(len(batch))
        assert resume.wait(30)
        if any("crash" in pair for pair in batch):
            raise RuntimeError("/private/path")
        return score_pairs(batch, locations)

    async def send_requests():
        transport = httpx.ASGITransport(create_app(predictor, "", LIMITS), raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client, asyncio.timeout(30):
            tasks = []
            for pair in pairs:
                tasks.append(asyncio.create_task(client.post("/predict", json={"inputs": pair})))
                while len(batch_sizes) < min(len(tasks), WORKER_COUNT):  # each worker blocks on one request
                    await asyncio.sleep(0.001)
            rejected = await asyncio.create_task(client.post("/rank", json=JOBS[-1][2]))
            assert (await client.get("/health")).status_code == 200
            resume.set()
            return rejected, await asyncio.gather(*tasks), await client.post("/predict", json={"inputs": PAIR})

    monkeypatch.setattr(predictor, "compute_logits", score_after_resume)
    rejected, responses, later = asyncio.run(send_requests())
    check_error(rejected, 429, "max_concurrent_requests")
    assert later.status_code == 200 and max(batch_sizes) == LIMITS.max_client_batch_size
    check_error(responses[4], 422, "inputs has an empty sentence")
    check_error(responses[9], 500, "log")
    assert "private" not in responses[9].text
    for index in set(range(len(pairs))) - {4, 9}:
        assert get_scores(responses[index].json()) == pytest.approx(expected[index]["scores"], abs=1e-5)
