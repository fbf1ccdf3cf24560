"""Models to and from a file. docs/model-file.md describes the format."""

from rarebird.store._file import FORMAT_VERSION, load_model, model_file, save_model, write_model

__all__ = ["FORMAT_VERSION", "load_model", "model_file", "save_model", "write_model"]
