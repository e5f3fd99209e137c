"""A local model's files, from a folder that the user chose or from Hugging Face, and its session on the CPU."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tidegraph.schema.errors import TidegraphError


@dataclass(frozen=True)
class ModelFiles:
    repository: str
    folder: Path | None
    variable: str
    """The setting that gives `folder`."""
    otherwise: str
    """The setting that does without the model, and what it does."""

    def locate(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if self.folder is not None:
            if not (self.folder / name).is_file():
                raise TidegraphError(
                    f"{self.variable} has no {name}: copy it from {self.repository} into {self.folder}."
                )
            return self.folder / name
        if isinstance(cached := try_to_load_from_cache(self.repository, name), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repository, name))
        except Exception as error:  # The hub's client raises its own errors, its HTTP library's and OSError.
            raise TidegraphError(
                f"The model {self.repository} could not be downloaded from Hugging Face ({type(error).__name__}). "
                f"Set {self.variable} to a copy, or {self.otherwise}."
            ) from error


def open_session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Callers run texts side by side, which uses cores better.
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
