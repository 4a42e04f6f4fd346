"""`esim demo`"""

import os
from argparse import Namespace

from ..errors import reraise_as_input_error
from ..inference.predictor import Predictor


def run(args: Namespace) -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # parts of Gradio ignore the Blocks' analytics_enabled
    from ..serving.demo import LAUNCH_OPTIONS, build_demo

    demo = build_demo(Predictor(args.model))
    # Explicit arguments override Gradio's environment variables, which could publish the page.
    options = {"server_name": "127.0.0.1", "server_port": args.port, "share": False, "ssr_mode": False}
    with reraise_as_input_error("Cannot start the demo"):
        url = demo.launch(**options, **LAUNCH_OPTIONS, quiet=True, prevent_thread_lock=True)[1]
    print(url, flush=True)
    demo.block_thread()
