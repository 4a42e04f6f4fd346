"""Uploads a model or a Space to the Hub."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from logging import getLogger
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from huggingface_hub import CommitOperationAdd, HfApi, RepoCard, get_token, logging
from huggingface_hub.errors import HfHubHTTPError, RemoteEntryNotFoundError, RevisionNotFoundError
from transformers.utils import SAFE_WEIGHTS_NAME, cached_file

from ..errors import InputError
from ..loading import delay_progress_bars, load_esim
from ..model_names import resolve_model_name
from .cards import CARD_FILE, CardMetadata, make_card, set_usage_source
from .repo_card import merge_cards

logger = getLogger(__name__)

ENDPOINT_FILES = [Path(__file__).parent / "endpoint" / name for name in ("handler.py", "requirements.txt")]
IMAGE_LINK = re.compile(r"!\[[^\]]*\]\(([\w.-]+\.(?:png|jpe?g|svg))\)")  # to a file in the card's directory


@dataclass
class HubTarget:
    repo: str
    private: bool = True  # applies only if the repository is created
    token: str | None = None
    revision: str | None = None


@delay_progress_bars()
def stage_model_files(model_name: str, directory: Path) -> None:
    """Writes the model, its tokenizer, its card and the installed model code. Other files of the model are omitted."""
    model, tokenizer = load_esim(model_name)
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)

    def copy_if_present(file: str) -> bool:
        if path := cached_file(resolve_model_name(model_name), file, _raise_exceptions_for_missing_entries=False):
            shutil.copyfile(path, directory / file)
        return bool(path)

    copy_if_present(SAFE_WEIGHTS_NAME)  # the weights keep their precision on disk
    if not copy_if_present(CARD_FILE):
        (directory / CARD_FILE).write_text(make_card(model, tokenizer, CardMetadata()), "utf-8")
    for image_name in IMAGE_LINK.findall((directory / CARD_FILE).read_text("utf-8", "replace")):
        copy_if_present(image_name)


def publish_model(model_name: str, target: HubTarget, *, endpoint: bool = False) -> str:
    """Returns the repository's URL."""
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        stage_model_files(model_name, directory)
        for path in ENDPOINT_FILES if endpoint else ():
            shutil.copy(path, directory)
        return _upload_directory(directory, target, "model")


def publish_space(model_name: str, target: HubTarget, stage_space: Callable[[str, Path], None]) -> str:
    """Uploads the files that `stage_space(model_name, directory)` writes, and returns the Space's URL."""
    with TemporaryDirectory() as directory:
        stage_space(model_name, Path(directory))
        return _upload_directory(Path(directory), target, "space")


def _upload_directory(directory: Path, target: HubTarget, repo_type: str) -> str:
    """Makes one commit, so that the repository never has an incomplete model."""
    if not (target.token or get_token()):
        raise InputError("There is no Hub token. Run hf auth login, or set HF_TOKEN.")
    if (revision := target.revision) == "":  # an unset shell variable must not select the main branch
        raise InputError("The revision is empty. Give a branch name, or omit the flag to publish to main.")
    api, card_path = HfApi(token=target.token), directory / CARD_FILE
    sdk = RepoCard.load(card_path).data["sdk"] if repo_type == "space" else None
    with _translate_hub_errors(target.repo):
        url = api.create_repo(target.repo, private=target.private, repo_type=repo_type, exist_ok=True, space_sdk=sdk)
        if revision and not revision.startswith("refs/pr/"):
            api.create_branch(url.repo_id, branch=revision, repo_type=repo_type, exist_ok=True)
        card = set_usage_source(card_path.read_text("utf-8-sig"), url.repo_id, revision)
        if merged_card := merge_cards(card, _download_card(api, url.repo_id, repo_type, revision)):
            card_path.write_text(merged_card, "utf-8", newline="\n")
        else:
            card_path.unlink()
        files = [path for path in sorted(directory.rglob("*")) if path.is_file()]
        operations = [CommitOperationAdd(path.relative_to(directory).as_posix(), path) for path in files]
        api.create_commit(url.repo_id, operations, commit_message="Upload ESIM", repo_type=repo_type, revision=revision)
    if not merged_card:
        logger.warning(f"{CARD_FILE} in {url.repo_id} was edited, so it was kept. It may describe an earlier upload.")
    return f"{url}/tree/{quote(revision, safe='')}" if revision else str(url)


def format_push_command(model_directory: str, target: HubTarget) -> str:
    """The shell command that publishes `model_directory` to `target`. It omits the token."""
    arguments = ["esim", "push", "--model", model_directory, "--repo", target.repo]
    if target.revision is not None:
        arguments += ["--revision", target.revision]
    return shlex.join(arguments if target.private else [*arguments, "--public"])


def _download_card(api: HfApi, repo: str, repo_type: str, revision: str | None) -> str:
    """An empty string if the repository has no card."""
    with TemporaryDirectory() as cache_directory:
        try:
            path = api.hf_hub_download(
                repo, CARD_FILE, repo_type=repo_type, revision=revision, cache_dir=cache_directory
            )
        except (RemoteEntryNotFoundError, RevisionNotFoundError):
            return ""
        return Path(str(path)).read_text("utf-8-sig", "replace")


@contextmanager
def _translate_hub_errors(repo: str) -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # huggingface_hub logs each retry
    try:
        yield
    except Exception as error:
        cause = str(error) or type(error).__name__
        if isinstance(error, HfHubHTTPError):
            status = error.response.status_code
            reason = error.server_message or error.response.reason_phrase
            cause = f"the Hub answered {status} ({reason})"
            cause += ". Check that your token may write to it" if status in (401, 403) else ""
        # The Hub's reasons for rejecting a card follow the first line.
        raise InputError(f"Cannot publish to {repo}: {' '.join(cause.split()).rstrip('.')}.") from error
    finally:
        logging.set_verbosity(verbosity)
