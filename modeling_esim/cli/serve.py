"""`esim serve`"""

import os
from argparse import Namespace
from dataclasses import fields
from logging import getLogger
from pathlib import Path

from ..constants import PRETRAINED
from ..errors import InputError, require_extra
from ..model_names import BUNDLED_MODEL_NAME
from ..serving.limits import Limits
from . import load_predictor

logger = getLogger(__name__)

API_KEY_VARIABLE = "ESIM_API_KEY"


def run(args: Namespace) -> None:
    with require_extra("serve"):
        from ..serving.app import create_app
        from ..serving.server import create_listener, get_url_host, is_loopback, run_server

    limits = Limits(**{limit.name: getattr(args, limit.name) for limit in fields(Limits)})
    api_key = _read_api_key()
    with create_listener(args.host, args.port) as listener:
        host, allowed_hosts = get_url_host(listener), None
        if api_key is None and is_loopback(listener):
            # Otherwise a web page could call the server through a domain that resolves to this address.
            allowed_hosts = ["localhost", host, args.host]
        elif api_key is None:
            logger.warning(f"--host is {args.host} and {API_KEY_VARIABLE} is unset, so the server accepts any client.")
        app = create_app(
            load_predictor(args),
            _get_model_id(args.model),
            limits,
            model_dtype="int8" if args.int8 else "float32",
            api_key=api_key,
            allowed_hosts=allowed_hosts,
        )
        print(f"http://{host}:{listener.getsockname()[1]}", flush=True)
        run_server(app, listener)


def _get_model_id(model_name: str) -> str:
    """Omits the parents of a directory, which clients should not see."""
    if model_name == PRETRAINED:
        return BUNDLED_MODEL_NAME
    return Path(model_name).resolve().name if Path(model_name).is_dir() else model_name


def _read_api_key() -> str | None:
    """An empty value is an error, so that an unset shell variable cannot disable authentication."""
    api_key = os.environ.get(API_KEY_VARIABLE)
    if api_key is not None and not (api_key and all("!" <= character <= "~" for character in api_key)):
        raise InputError(f"{API_KEY_VARIABLE} must be one or more visible ASCII characters, without spaces, or unset.")
    return api_key
