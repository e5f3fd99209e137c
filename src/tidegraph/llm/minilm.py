"""The local embedding model: all-MiniLM-L6-v2 as int8 ONNX, on the CPU."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tidegraph.llm.hub import ModelFiles, open_session

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_OTHERWISE = "TIDEGRAPH_EMBEDDING_MODEL=none to search by words alone"
_START, _END = 101, 102
# The model was trained on at most 256 word pieces, and blurs whatever comes late in a longer text.
_WINDOW, _OVERLAP, _HEADING = 254, 24, 32


class MiniLM:
    def __init__(self, folder: Path | None) -> None:
        """Load the model from `folder`, or from the Hugging Face cache, downloading it (23 MB) the first time."""
        from tokenizers import Tokenizer

        files = ModelFiles(REPOSITORY, folder, "TIDEGRAPH_EMBEDDING_FOLDER", _OTHERWISE)
        self._tokenizer = Tokenizer.from_file(str(files.locate(_TOKENIZER))).compile()
        self._session = open_session(files.locate(_WEIGHTS))

    def embed(self, heading: str, text: str) -> NDArray[np.float32]:
        """Return one unit vector for each window of `text`. Together the windows cover all of it."""
        lead, body = self._pieces(heading)[:_HEADING], self._pieces(text)
        count = max(1, -(-(len(body) - _OVERLAP) // (_WINDOW - len(lead) - _OVERLAP)))
        step = max(0, -(-(len(body) - _OVERLAP) // count))
        return np.stack([self._run(lead + body[n * step : (n + 1) * step + _OVERLAP]) for n in range(count)])

    def _pieces(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None).ids)

    def _run(self, pieces: list[int]) -> NDArray[np.float32]:
        # One window a run: int8 scales are chosen per batch, so a vector would depend on its batch mates.
        ids = np.array([[_START, *pieces, _END]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
