"""Reads a command's arguments from a YAML recipe and from flags that override it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import yaml
from transformers import HfArgumentParser

from ..errors import InputError


class RecipeParser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")

    def parse_recipe_and_flags(self, argv: Sequence[str]) -> dict[str, Any]:
        """`argv` may begin with the path of a recipe."""
        flags = list(argv)
        if flags and not flags[0].startswith("-"):
            self.set_defaults(**self._read_recipe(flags.pop(0)))
        return vars(self.parse_args(flags))

    def _read_recipe(self, path: str) -> dict[str, Any]:
        """Sends the values through the parser as if they were flags, which converts and checks them."""
        try:
            # This loader leaves every value a string. YAML's own rules would make `no` false and leave `4e-4` text.
            recipe = yaml.load(Path(path).read_text(encoding="utf-8-sig"), yaml.BaseLoader) or {}
        except (OSError, UnicodeDecodeError, yaml.YAMLError) as error:
            raise InputError(f"Cannot read the recipe {path}: {' '.join(str(error).split())}") from None
        if not isinstance(recipe, dict):
            raise InputError(f"The recipe {path} must have one 'name: value' on each line.")
        defaults, values = vars(self.parse_args([])), {}
        for name, value in recipe.items():
            name = "model_name_or_path" if name == "model" and "model_name_or_path" in defaults else name  # its alias
            if name not in defaults:
                raise InputError(f"The recipe {path} sets {name!r}, which is not an argument. See {self.prog} --help.")
            if value not in ("", "null", "~"):
                arguments = (
                    value if isinstance(value, list) else [json.dumps(value) if isinstance(value, dict) else value]
                )
                values[name] = getattr(self.parse_args([f"--{name}", *map(str, arguments)]), name)
        return values
