"""Two small models that read a question beside a text: one scores the text, and one marks the words that answer."""

import json
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tidegraph.ids import stable_id
from tidegraph.llm.hub import ModelFiles, open_session

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SPAN_READER = "deepset/tinyroberta-squad2"
# Raise it when `convert` writes another graph.
_CONVERSION = "int8-1"
# Tokens. The first two are what the reader was trained with.
_LONGEST_QUESTION, _LONGEST_INPUT, _LONGEST_ANSWER = 64, 384, 30
_SPANS = 8


class Span(NamedTuple):
    start: int
    end: int
    margin: float
    """The log of its odds against there being no answer in the text."""


class _Encoder:
    def __init__(self, files: ModelFiles) -> None:
        from tokenizers import Tokenizer

        config = files.locate("config.json")
        self._tokenizer = Tokenizer.from_file(str(files.locate("tokenizer.json"))).compile()
        self._session = open_session(_converted(config, files.locate("model.safetensors")))
        settings = json.loads(config.read_bytes())
        # RoBERTa counts positions from after its padding token, and has one type of token.
        self._first_position = settings["pad_token_id"] + 1 if settings["model_type"] == "roberta" else 0
        self._second_type = settings["type_vocab_size"] - 1
        self._opening, *self._between, self._closing = self._tokenizer.encode(("", ""), padding=None).ids

    def _ids(self, text: str) -> list[int]:
        """A text that spells a special token, such as "</s>", stays text."""
        encoded = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoded.ids)

    def _run(self, question: str, text: list[int]) -> tuple[NDArray[np.float32], slice]:
        """Return the output, and where the text's tokens are in the input."""
        head = [self._opening, *self._ids(question)[:_LONGEST_QUESTION], *self._between]
        ids = np.array([[*head, *text[: _LONGEST_INPUT - len(head) - 1], self._closing]], np.int64)
        places = np.arange(ids.size, dtype=np.int64)[None]
        # One text a run: int8 scales are chosen per batch, so a score would depend on its batch mates.
        inputs = {
            "word": ids,
            "position": places + self._first_position,
            "token_type": (places >= len(head)).astype(np.int64) * self._second_type,
        }
        return self._session.run(None, inputs)[0][0], slice(len(head), ids.size - 1)


class CrossEncoder(_Encoder):
    def score(self, question: str, text: str) -> float:
        """Return the log of the odds that `text` answers: from about -11 to 11."""
        return float(self._run(question, self._ids(text))[0][0])


class SpanReader(_Encoder):
    def spans(self, question: str, text: str) -> list[Span]:
        """Return the likeliest answers in `text`, best first."""
        ids = self._ids(text)
        odds, inside = self._run(question, ids)
        starts, ends = odds[inside].T
        # Each character of a token's name stands for one byte of the text.
        sizes = (len(self._tokenizer.id_to_token(token) or "") for token in ids)
        encoded, bounds = text.encode(), [0, *accumulate(sizes)]
        found = []
        for first in np.argsort(-starts)[:_SPANS]:
            last = first + int(np.argmax(ends[first : first + _LONGEST_ANSWER]))
            start, end = (len(encoded[: bounds[n]].decode(errors="ignore")) for n in (first, last + 1))
            start = end - len(text[start:end].lstrip())
            found.append(Span(start, end, float(starts[first] + ends[last] - odds[0].sum())))
        return sorted((span for span in found if span.start < span.end), key=lambda span: -span.margin)


def _converted(config: Path, weights: Path) -> Path:
    """Return the model as a graph, which is kept beside Hugging Face's cache."""
    from huggingface_hub import cached_assets_path

    state = weights.stat()
    name = stable_id(_CONVERSION, str(weights.resolve()), str(state.st_size), str(state.st_mtime_ns))
    if not (target := cached_assets_path("tidegraph") / f"{name}.onnx").exists():
        from tidegraph.llm.conversion import convert

        convert(config, weights, target)
    return target
