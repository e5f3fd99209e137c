"""A BERT or RoBERTa model's safetensors, as an int8 graph that onnxruntime runs without torch."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file

INPUTS = ("word", "position", "token_type")
_FUSED = "com.microsoft"
# The oldest that has LayerNormalization, with the file format that goes with it.
_OPSET, _IR_VERSION = 17, 8


class _Graph:
    """Each method adds an operator, and returns the name of its output."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self.config = config
        self.weights = {name.removeprefix(f"{config['model_type']}."): array for name, array in weights.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def linear(self, x: str, name: str) -> str:
        return self.apply(
            "Add", self.apply("MatMul", x, self.weights[f"{name}.weight"].T), self.weights[f"{name}.bias"]
        )

    def normalized(self, x: str, skip: str, name: str) -> str:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self.config["layer_norm_eps"]
        return self.apply("SkipLayerNormalization", x, skip, scale, bias, epsilon=epsilon, domain=_FUSED)

    def embeddings(self) -> str:
        word, position, kind = map(self._looked_up, INPUTS)
        return self.normalized(self.apply("Add", word, kind), position, "embeddings")

    def layer(self, x: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        weight, bias = (np.concatenate([self.weights[f"{part}.{of}"] for part in parts]) for of in ("weight", "bias"))
        heard = self.apply("Attention", x, weight.T, bias, num_heads=self.config["num_attention_heads"], domain=_FUSED)
        x = self.normalized(self.linear(heard, f"{name}.attention.output.dense"), x, f"{name}.attention.output")
        wide = self.apply("Gelu", self.linear(x, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.normalized(self.linear(wide, f"{name}.output.dense"), x, f"{name}.output")

    def head(self, x: str) -> str:
        """Give each token's odds of starting and of ending an answer, or else one score for the whole input."""
        if "qa_outputs.weight" in self.weights:
            return self.linear(x, "qa_outputs")
        first = self.apply("Gather", x, np.array(0), axis=1)
        return self.linear(self.apply("Tanh", self.linear(first, "pooler.dense")), "classifier")

    def _looked_up(self, table: str) -> str:
        """The table of words is most of a model's size, and half precision does for it."""
        rows = self.apply("Gather", self.weights[f"embeddings.{table}_embeddings.weight"].astype(np.float16), table)
        return self.apply("Cast", rows, to=TensorProto.FLOAT)

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array.copy(), f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def convert(config: Path, safetensors: Path, target: Path) -> None:
    """Write the graph. It takes one unpadded sequence, as the ids `INPUTS`."""
    graph = _Graph(json.loads(config.read_bytes()), load_file(safetensors))
    x = graph.embeddings()
    for n in range(graph.config["num_hidden_layers"]):
        x = graph.layer(x, f"encoder.layer.{n}")
    in_layers = [node.name for node in graph.nodes]
    output = helper.make_tensor_value_info(graph.head(x), TensorProto.FLOAT, None)
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in INPUTS]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)],
        ir_version=_IR_VERSION,
    )
    with TemporaryDirectory(dir=target.parent) as folder:
        # Seven bits a weight: with eight, sums overflow on processors that lack VNNI.
        quantize_dynamic(
            model,
            written := Path(folder, target.name),
            op_types_to_quantize=["MatMul", "Attention"],
            nodes_to_quantize=in_layers,
            per_channel=True,
            reduce_range=True,
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
        written.replace(target)
