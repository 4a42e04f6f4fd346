"""Publishing keeps the metadata that was set in the repository."""

from huggingface_hub import CardData, RepoCard

from modeling_esim.hub.repo_card import SPACE_PLACEHOLDER, merge_cards
from modeling_esim.hub.signature import append_checksum, strip_valid_checksum


def format_card(text="", **metadata):
    return f"---\n{CardData(**metadata).to_yaml()}\n---\n{text}"


def generate_card(text="Generated", **metadata):
    return append_checksum(format_card(text, **{"license": "unknown", "tags": ["esim"], **metadata}))


def read_metadata(card):
    return RepoCard(card).data.to_dict()


def test_repository_metadata_survives_every_upload_and_generated_metadata_does_not():
    repository = {"license": "mit", "extra_gated_prompt": "Ask first", "language": ["nl"]}
    card = merge_cards(generate_card(base_model="me/first"), format_card(**repository, tags=["legal"]))
    for text in ("Second", "Third"):
        card = merge_cards(generate_card(text), card)
        assert text in strip_valid_checksum(card)
        assert read_metadata(card) == {**repository, "tags": ["legal", "esim"]}


def test_explicit_license_overrides_the_repository_and_default_license_does_not():
    card = merge_cards(generate_card(license="apache-2.0"), format_card(license="mit"))
    assert read_metadata(card)["license"] == "apache-2.0"
    assert read_metadata(merge_cards(generate_card(), card))["license"] == "apache-2.0"


def test_an_edited_card_gains_only_the_keys_that_it_lacks():
    card = format_card("My text", language=["de"])
    assert merge_cards(card, "") == merge_cards(card, generate_card()) == card
    remote_card = format_card("Old text", language=["nl"], extra_gated_prompt="Ask first", **{"model-index": [{}]})
    assert merge_cards(card, remote_card) == format_card("My text", language=["de"], extra_gated_prompt="Ask first")


def test_a_space_keeps_its_title_and_runs_the_uploaded_app():
    remote_card = format_card(SPACE_PLACEHOLDER, title="Mine", sdk_version="1.0", app_file="old.py")
    card = merge_cards(append_checksum(format_card(title="ESIM", sdk_version="6.0", app_file="app.py")), remote_card)
    assert read_metadata(card) == {"title": "Mine", "sdk_version": "6.0", "app_file": "app.py"}
