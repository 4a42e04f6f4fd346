"""`esim push`"""

from argparse import Namespace

from ..hub.publishing import HubTarget, publish_model, publish_space
from ..hub.space import stage_gradio_space


def run(args: Namespace) -> None:
    target = HubTarget(args.repo, private=not args.public, revision=args.revision)
    if args.space == "static":
        from ..serving.static_space import stage_static_space  # needs the libraries of `esim export`

        print(publish_space(args.model, target, stage_static_space))
    elif args.space == "gradio":
        print(publish_space(args.model, target, stage_gradio_space))
    else:
        print(publish_model(args.model, target, endpoint=args.endpoint))
