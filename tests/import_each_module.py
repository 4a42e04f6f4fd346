"""Imports each module of the package with none of the others loaded. Third-party libraries load only once."""

import gc
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
# These are imported first, and must load neither torch nor transformers.
LIGHT_PACKAGES = {"formats", "data", "jobs"}

if __name__ == "__main__":
    gc.disable()  # faster, and the process is short-lived
    for path in sorted(ROOT.glob("modeling_esim/**/*.py"), key=lambda path: path.parent.name not in LIGHT_PACKAGES):
        if path.stem == "__main__":
            continue
        for name in [name for name in sys.modules if name.startswith("modeling_esim.")]:
            # model/ is slow to import, and cannot import the other packages.
            if path.parent.name == "model" or name.split(".")[1] != "model":
                del sys.modules[name]
        import_module(".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))
        if path.parent.name in LIGHT_PACKAGES:
            assert not {"torch", "transformers"} & sys.modules.keys(), f"{path} loads torch or transformers"
