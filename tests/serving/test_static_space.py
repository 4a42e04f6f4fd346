"""The static Space in Chromium. The CDN's files come from node_modules, and must match the page's hashes."""

import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from modeling_esim import PRETRAINED, Predictor
from modeling_esim.serving.static_space import stage_static_space

NODE_MODULES = Path(__file__).with_name("node_modules")
CDN_URL = re.compile(r"^https://cdn\.jsdelivr\.net/npm/(.+)@\d+\.\d+\.\d+/(.+)")
MARKUP = "<img src=x onerror=alert(1)>"
PAIRS = [
    ("The dog doesn\u2019t run 1,000.5 km at the café's.", "A well-known DOG never runs!"),
    (f"一个男人𠀀𠀁 😀 ΟΔΟΣ ﬁsh\u00a0a\u200bb {MARKUP}", "A [SEP] cat\tsleeps [UNK]."),
    ("A big dog runs on the beach. " * 100, "A cat sleeps."),
]

pytestmark = pytest.mark.skipif(not NODE_MODULES.is_dir(), reason="Run npm install in tests/serving")


@pytest.fixture(scope="module")
def space(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("space")
    stage_static_space(PRETRAINED, directory)
    return directory


class FileHandler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()

    def translate_path(self, path):
        return str(NODE_MODULES / path.removeprefix("/npm/")) if "/npm/" in path else super().translate_path(path)


@pytest.fixture(scope="module")
def server_url(space):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(FileHandler, directory=space)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module", autouse=True)
def redirect_cdn(page, server_url):
    """A redirect is seconds faster than a large body sent through Playwright."""

    def redirect(route):
        location = CDN_URL.sub(rf"{server_url}npm/\1/\2", route.request.url)
        route.fulfill(status=307, headers={"Location": location, "Access-Control-Allow-Origin": "*"})

    page.route(CDN_URL, redirect)


def submit_pair(page, premise, hypothesis):
    page.get_by_label("Premise").fill(premise)
    page.get_by_label("Hypothesis").fill(hypothesis)
    page.get_by_role("button", name="Compare").click()


def check_scores(page, predictor, pair):
    expect(page.locator("tr")).to_have_count(len(predictor.labels))
    scores = map(float, page.locator("td:last-child").all_text_contents())
    actual = dict(zip(page.locator("th").all_text_contents(), scores, strict=True))
    assert actual == pytest.approx(predictor.predict([pair])[0]["scores"], abs=1e-3)


def test_scores_equal_those_of_the_checkpoint(page, server_url):
    predictor = Predictor()
    page.goto(server_url)
    page.get_by_role("button", name="A dog runs on the beach.").click()
    expect(page.get_by_label("Hypothesis")).to_have_value("The dog is asleep.")
    check_scores(page, predictor, ("A dog runs on the beach.", "The dog is asleep."))
    for pair in PAIRS:
        submit_pair(page, *pair)
        check_scores(page, predictor, pair)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for premise, cause in [(" \u200b", "The premise is empty."), (". " * 9000, "at most 8192 tokens")]:
        submit_pair(page, premise, "A dog runs.")
        expect(page.get_by_role("status")).to_contain_text(cause)
        expect(page.locator("tr")).to_have_count(0)


@pytest.mark.parametrize(
    ("problem_type", "labels"),
    [(None, [MARKUP, "no", "no"]), ("multi_label_classification", "abc"), ("regression", "abc")],
)
def test_trained_tokenizer_and_other_heads(problem_type, labels, page, server_url, space):
    shutil.copy(Path(__file__).parents[1] / "checkpoints/sequential/tokenizer.json", space / "model")
    path = space / "model/config.json"
    config_fields = {"problem_type": problem_type, "id2label": dict(enumerate(labels))}
    path.write_text(json.dumps(json.loads(path.read_text()) | config_fields))
    predictor = Predictor(space / "model")
    page.goto(server_url)
    for pair in PAIRS[:2]:
        submit_pair(page, *pair)
        check_scores(page, predictor, pair)


def test_modified_library_is_rejected(page, server_url):
    source = (NODE_MODULES / "@huggingface/tokenizers/dist/tokenizers.min.mjs").read_text("utf-8")
    page.route("**/tokenizers.min.mjs", lambda route: route.fulfill(body=f"{source}\n", content_type="text/javascript"))
    page.goto(server_url)
    expect(page.get_by_role("status")).to_contain_text("failed to load")
