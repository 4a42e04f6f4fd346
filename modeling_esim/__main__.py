"""`python -m modeling_esim` is the `esim` command."""

import sys

from .cli import main

sys.exit(main())
