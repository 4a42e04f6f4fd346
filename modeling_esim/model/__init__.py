"""The model's code, which is copied into every checkpoint. Start reading at modeling_esim.py.

These files import each other only as `from .x import y`, and modeling_esim.py imports each of them directly, because
transformers finds the files to copy by that pattern.
"""
