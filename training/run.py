"""`esim train`, as a script for `accelerate launch`."""

import sys

from modeling_esim.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
