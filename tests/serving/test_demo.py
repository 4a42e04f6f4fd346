"""`esim demo` in Chromium, at a phone's width."""

import os
import signal
import subprocess
import sys
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

from modeling_esim import Predictor

MARKUP = "<img src=x onerror=alert(1)> {{ 7*7 }} ${7*7} $$x^2$$ **b** `c` &amp;"


@pytest.fixture(scope="module")
def server_url(browser):
    environment = {**os.environ, "GRADIO_SERVER_NAME": "127.0.0.2", "GRADIO_ANALYTICS_ENABLED": "True"}
    command = [sys.executable, "-m", "modeling_esim", "demo"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]


@pytest.fixture(scope="module")
def open_tab(page, server_url):
    assert urlparse(server_url).hostname == "127.0.0.1"
    page.goto(server_url)

    def open_tab(title):
        page.get_by_role("tab", name=title).click()
        expect(page.get_by_role("tabpanel").get_by_role("button", name=title, exact=True)).to_be_visible()
        return page.get_by_role("tabpanel")

    return open_tab


def submit_texts(tab, *texts):
    for text_box, text in zip(tab.get_by_role("textbox").all(), texts, strict=True):
        text_box.fill(text)
    tab.locator("button.primary").click()


def get_inputs(tab):
    return [text_box.input_value() for text_box in tab.get_by_role("textbox").all()]


def check_width(tab):
    assert tab.evaluate("tab => Math.max(tab.scrollWidth, document.documentElement.scrollWidth) <= innerWidth")


def test_compare_tab(open_tab):
    tab, predictor = open_tab("Compare"), Predictor()
    for pair in [
        ("A dog runs on the beach.", "The dog is asleep."),
        ("A man is playing a guitar on a stage.", "A man is making music."),
    ]:
        tab.get_by_role("button", name=pair[0]).click()
        expect(tab.get_by_role("cell")).to_have_text(
            [f"{score:.1%}" for score in sorted(predictor.scores([pair])[0])[::-1]]
        )
        assert get_inputs(tab) == list(pair)
    assert tab.get_by_alt_text("alignment").evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
    check_width(tab)
    submit_texts(tab, "A dog runs on the beach. " * 200, MARKUP)
    expect(tab.get_by_role("status")).to_contain_text("The alignment is not shown")
    expect(tab.get_by_role("cell")).to_have_count(3)
    submit_texts(tab, "A dog runs.", "")
    expect(tab.get_by_role("status")).to_contain_text("empty sentence")
    expect(tab.get_by_role("cell")).to_have_count(0)


def test_verify_tab(open_tab):
    tab = open_tab("Verify")
    tab.get_by_role("button", name="A museum guide").click()
    expect(tab.get_by_role("listitem")).to_have_count(2)
    expect(tab.locator(".document")).to_contain_text("The museum opened in 1962.")
    evidence = f"The shop sells {MARKUP} and tea."
    submit_texts(tab, f"😀 {'W' * 200}. {MARKUP}.\n\n{evidence}", evidence)
    expect(tab.locator("mark")).to_have_text([evidence])
    expect(tab.get_by_role("listitem")).to_contain_text([evidence])
    check_width(tab)
    submit_texts(tab, " ", "A claim.")
    expect(tab.get_by_role("status")).to_contain_text("The document is empty")


@pytest.mark.parametrize(
    ("title", "example", "best"), [("Classify", "A headline", "sports"), ("Rank", "A photo", "An animal is outside.")]
)
def test_classify_and_rank_tabs(title, example, best, open_tab):
    tab = open_tab(title)
    tab.get_by_role("button", name=example).click()
    expect(tab.get_by_role("rowheader").first).to_have_text(best)
    assert best in get_inputs(tab)[1].splitlines()
    submit_texts(tab, "A dog runs.", f"\n{MARKUP}\n\n")
    expect(tab.get_by_role("rowheader")).to_have_text([MARKUP])
    check_width(tab)
    submit_texts(tab, "A dog runs.", "\n")
    expect(tab.get_by_role("status")).to_contain_text("is empty")
