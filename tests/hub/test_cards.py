from pathlib import Path

from helpers import check_widget, generate_toy_rows, write_rows
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

from modeling_esim.hub.cards import write_card

MARKUP = ["<script>alert(1)</script>", "$x$ | *y*", "--- {{ 7*7 }}"]


def test_card_has_measured_results_and_widget_outputs(toy_model, toy_files, run_cli):
    card = ModelCard.load(Path(toy_model, "README.md"))
    assert (card.data.pipeline_tag, card.data.library_name, card.data.license) == (
        "text-classification",
        "transformers",
        "unknown",
    )
    (accuracy,) = (
        result.metric_value
        for result in card.data.eval_results
        if (result.dataset_split, result.metric_type) == ("test", "accuracy")
    )
    assert f"{accuracy:.2%}" in run_cli("evaluate", "--model", toy_model, "--input", toy_files["test"]).out
    check_widget(card, toy_model)
    assert "| learning_rate | 0.01 |" in card.text and "train.jsonl" not in card.content


def test_user_text_is_escaped_and_edited_card_is_preserved(run_training, tmp_path):
    rows = [{**row, "label": MARKUP[index % 3]} for index, row in enumerate(generate_toy_rows(30))]
    data, example = ["--train_file", write_rows(tmp_path / "rows.jsonl", rows)], f"{MARKUP[0]}\n---\n [SEP] {MARKUP[2]}"
    run_training("--license", "mit", "--widget_examples", example, data=data)
    path = tmp_path / "out/README.md"
    card = ModelCard.load(path)
    assert card.data.license == "mit" and card.data.widget[0]["text"] == " ".join(example.split())
    check_widget(card, tmp_path / "out")
    texts = [
        child.content
        for token in MarkdownIt().parse(card.text)
        for child in token.children or ()
        if child.type == "text"
    ]
    assert all(any(label in text for text in texts) and label not in card.text for label in MARKUP)

    run_training("--overwrite_output_dir", data=data)
    assert ModelCard.load(path).data.license == "unknown"
    path.write_text(edited := path.read_text("utf-8").replace("## Use", "## My use"), "utf-8")
    run_training("--overwrite_output_dir", data=data)
    assert path.read_text("utf-8") == edited


def test_card_signed_by_an_earlier_release_is_replaced_unless_edited(tmp_path):
    signed = "# ESIM\n\n<!-- Generated. Once you edit this card, it is left alone. e7770cc98f6fc5e7 -->\n"
    for content, is_replaced in ((signed, True), (signed.replace("ESIM", "Mine"), False)):
        (tmp_path / "README.md").write_text(content)
        assert write_card(tmp_path, "new") == is_replaced
        assert (tmp_path / "README.md").read_text() == ("new" if is_replaced else content)
