"""A web page with a tab that compares two sentences, and a tab for each job that the model can do."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..data.encoding import TRUNCATION_HINT
from ..data.examples import select_examples
from ..errors import InputError, require_extra
from ..inference.predictor import Predictor
from ..jobs.scoring import ENTAILMENT_NAMES, find_label_index, find_positive_index

with require_extra("demo"):
    import gradio as gr

    from . import demo_results

CSS = """
.result { overflow-wrap: anywhere; }
.result .scores > div { display: flex; gap: 0.75rem; align-items: center; padding: 0.25rem 0; }
.result .scores [role=rowheader] { flex: 1; }
.result .scores meter { width: 30%; }
.result .scores [role=cell] { min-width: 3.5rem; text-align: end; }
.result .document { white-space: pre-wrap; max-height: 30rem; overflow-y: auto; }
.result mark { background: #fde68a; color: black; }
@media (max-width: 30rem) {
  .tab-container button { padding: 0 0.5rem !important; }
  .result img { zoom: 0.5; }
}
"""
LAUNCH_OPTIONS: dict[str, Any] = {
    # Gradio's default theme fetches its fonts from Google.
    "theme": gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
    "css": CSS,
    "footer_links": [],
}
# The first field of an example is the caption of its button.
VERIFY_EXAMPLES = [
    (
        "A museum guide",
        "The museum opened in 1962. It has a large collection of maps. Entry is free on Sundays.",
        "The museum has many maps. It opened in 1985.",
    ),
    (
        "A delivery notice",
        "Your parcel left our warehouse on Monday. A courier will deliver it to your home on Thursday.",
        "The parcel will be delivered on Thursday.",
    ),
]
CLASSIFY_EXAMPLES = [
    ("A headline", "The striker scored two goals in the final.", "politics\nsports\ncooking"),
    ("A request", "Will it rain in Lisbon tomorrow?", "music\nweather\nbanking"),
]
RANK_EXAMPLES = [
    ("A photo caption", "A dog runs on the beach.", "A cat sleeps indoors.\nAn animal is outside.\nA dog has a ball."),
    ("A support ticket", "I cannot log in to my account.", "My order is late.\nI have a problem with my account."),
]


def build_demo(predictor: Predictor) -> gr.Blocks:
    add_tab = partial(_add_tab, predictor)
    with gr.Blocks(title="ESIM", analytics_enabled=False) as demo:
        gr.Markdown("# ESIM")
        add_tab(
            "Compare",
            "How do two sentences relate, and which words did the model align?",
            {"Premise": 1, "Hypothesis": 1},
            demo_results.compare_pair,
            [(premise, premise, hypothesis) for premise, hypothesis in select_examples(predictor.tokenizer)],
        )
        if find_label_index(predictor.labels, ENTAILMENT_NAMES) is not None and not predictor.info.is_regression:
            add_tab(
                "Verify",
                "Does a document support each sentence of the claims?",
                {"Document": 5, "Claims": 2},
                demo_results.verify_claims,
                VERIFY_EXAMPLES,
            )
            add_tab(
                "Classify",
                "Which of your labels fits a text?",
                {"Text": 2, "Labels, one per line": 3},
                demo_results.classify_text,
                CLASSIFY_EXAMPLES,
            )
        if find_positive_index(predictor.labels) is not None:
            add_tab(
                "Rank",
                "Which candidates match a query best?",
                {"Query": 1, "Candidates, one per line": 3},
                demo_results.rank_candidates,
                RANK_EXAMPLES,
            )
    return demo


def _add_tab(
    predictor: Predictor,
    title: str,
    description: str,
    line_counts: dict[str, int],
    render_result: Callable[[Predictor, str, str], str],
    examples: Sequence[tuple[str, str, str]],
) -> None:
    """`line_counts` has the label and the height of each of the two text boxes."""

    def run(first_text: str | None, second_text: str | None) -> str:
        try:
            return render_result(predictor, first_text or "", second_text or "")
        except InputError as error:  # it replaces the previous result, which would no longer match the inputs
            return demo_results.TEMPLATES.render_message(str(error).replace(TRUNCATION_HINT, "Shorten it."))

    with gr.Tab(title):
        gr.Markdown(description)
        text_boxes = [gr.Textbox(label=label, lines=count, max_lines=10) for label, count in line_counts.items()]
        button = gr.Button(title, variant="primary")
        result = gr.HTML(elem_classes="result", padding=False, render=False)
        gr.Examples(
            [list(inputs) for _, *inputs in examples],
            text_boxes,
            result,
            run,
            example_labels=[caption for caption, *_ in examples],
            cache_examples=False,
            run_on_click=True,
        )
        result.render()
        gr.on([button.click, *(box.submit for box in text_boxes)], run, text_boxes, result, api_name=title.lower())
