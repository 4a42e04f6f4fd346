"""Combines the card that is being published with the README.md that the repository already has."""

import re
from typing import Any

from huggingface_hub import CardData, ModelCard, ModelCardData, RepoCard

from .signature import append_checksum, strip_valid_checksum

TRANSFORMERS_PLACEHOLDER = (
    "This is the model card of a \N{HUGGING FACE} transformers model that has been pushed on the Hub. "
    "This model card has been automatically generated."
)
SPACE_PLACEHOLDER = "Check out the configuration reference at https://huggingface.co/docs/hub/spaces-config-reference"
DEFAULT_LICENSE_ITEM = ("license", "unknown")
# These describe the uploaded files, so an earlier README.md never supplies them.
UPLOAD_KEYS = ("model-index", "sdk", "sdk_version", "python_version", "app_file")
# A generated card lists the keys that it inherited from the repository, so that the next upload inherits only those.
_INHERITED_KEYS_COMMENT = re.compile(r"\n<!-- Repository metadata: (.*) -->\n")


def merge_cards(local_card: str, remote_card: str) -> str | None:
    """Returns `local_card` with the metadata that was set in the repository, or None to keep `remote_card`."""
    generated, remote_generated = strip_valid_checksum(local_card), strip_valid_checksum(remote_card)  # None if edited
    remote = RepoCard(remote_card)
    if generated is not None and remote_generated is None and not _is_placeholder(remote.text):
        return None
    inherited = {key: value for key, value in remote.data.to_dict().items() if key not in UPLOAD_KEYS and value != []}
    if remote_generated is not None:
        key_lists = _INHERITED_KEYS_COMMENT.findall(remote_generated)
        keys = ["license", *(key for key_list in key_lists for key in key_list.split(", "))]
        inherited = {key: value for key, value in inherited.items() if key in keys}
    local = RepoCard(local_card if generated is None else _INHERITED_KEYS_COMMENT.sub("", generated))
    metadata: dict[str, Any] = local.data.to_dict()
    # Every value of an edited card is explicit. In a generated card, only a license other than the default is.
    explicit_keys = set(metadata) if generated is None else {"license"} & set(metadata)
    if DEFAULT_LICENSE_ITEM in metadata.items():
        explicit_keys.remove("license")
    inherited = {
        key: value
        for key, value in inherited.items()
        if key not in explicit_keys and (key, value) != DEFAULT_LICENSE_ITEM
    }
    if isinstance(inherited.get("tags"), list):
        inherited["tags"] = list(dict.fromkeys(inherited["tags"] + metadata.get("tags", [])))
    if not inherited:
        return local_card
    card = f"---\n{CardData(**metadata | inherited).to_yaml()}\n---\n{local.text}"
    if generated is None:
        return card
    return append_checksum(f"{card}\n<!-- Repository metadata: {', '.join(inherited)} -->\n")


def _is_placeholder(text: str) -> bool:
    """Whether `text` is empty, or a placeholder that the Hub or transformers writes into a new repository."""
    model_placeholder = ModelCard.from_template(
        ModelCardData(), model_description=TRANSFORMERS_PLACEHOLDER
    ).text.strip()
    return text.strip() in ("", model_placeholder, SPACE_PLACEHOLDER)
