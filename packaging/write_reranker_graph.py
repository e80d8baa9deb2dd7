"""Writes the reranker's network as an ONNX graph with no weights.

The app joins it with the publisher's `model.safetensors`. ONNX Runtime then folds the steps that
depend on the weights alone, which quantizes them.
"""

from pathlib import Path

import onnx

import ideamine

FILE = Path(ideamine.__file__).parent / "search" / "reranker.onnx"

# From the model's config.json. It is a BERT with one output.
_LAYERS = 6
_HEADS = 12
_WIDTH = 384
_INNER_WIDTH = 1536
_VOCABULARY = 30522
_POSITIONS = 512

# Weights get 7 bits, since on a processor without VNNI, sums of 8-bit products overflow.
_SIGNATURE = """
<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
reranker (int64[1, tokens] input_ids, int64[1, tokens] token_type_ids) => (float[1, 1] logits)
<float largest = {63}, int64[1] zero = {0}, int64[1] one = {1}>
"""


class _Graph:
    """Each method adds steps, and returns the name of their result."""

    def __init__(self) -> None:
        self.steps: list[str] = []
        self.weights: list[onnx.TensorProto] = []

    def step(self, operator: str, *inputs: str) -> str:
        result = f"v{len(self.steps)}"
        arguments = ", ".join(f'"{name}"' if name else "" for name in inputs)
        self.steps.append(f"{result} = {operator}({arguments})")
        return result

    def weight(self, name: str, *shape: int) -> str:
        tensor = onnx.TensorProto(name=name, dims=shape, data_type=onnx.TensorProto.FLOAT)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="model.safetensors")
        self.weights.append(tensor)
        return name

    def dense(self, values: str, name: str, inputs: int = _WIDTH, outputs: int = _WIDTH) -> str:
        """The matrix becomes int8, with a scale for each of its columns."""
        matrix = self.step("Transpose", self.weight(f"{name}.weight", outputs, inputs))
        peaks = self.step("ReduceMax<axes=[0], keepdims=0>", self.step("Abs", matrix))
        scales = self.step("Div", peaks, "largest")
        rounded = self.step("Round", self.step("Div", matrix, scales))
        matrix = self.step(f"Cast<to={onnx.TensorProto.INT8}>", rounded)
        bias = self.weight(f"{name}.bias", outputs)
        return self.step("com.microsoft.DynamicQuantizeMatMul", values, matrix, scales, "", bias)

    def add_and_normalize(self, first: str, second: str, name: str) -> str:
        weights = [self.weight(f"{name}.LayerNorm.{part}", _WIDTH) for part in ("weight", "bias")]
        total = self.step("Add", first, second)
        return self.step("LayerNormalization<epsilon=1e-12>", total, *weights)

    def embeddings(self) -> str:
        name = "bert.embeddings"
        table = self.weight(f"{name}.word_embeddings.weight", _VOCABULARY, _WIDTH)
        table = self.step(f"Cast<to={onnx.TensorProto.FLOAT16}>", table)
        rows = self.step("Gather", table, "input_ids")
        words = self.step(f"Cast<to={onnx.TensorProto.FLOAT}>", rows)
        types = self.weight(f"{name}.token_type_embeddings.weight", 2, _WIDTH)
        tokens = self.step("Add", words, self.step("Gather", types, "token_type_ids"))
        positions = self.weight(f"{name}.position_embeddings.weight", _POSITIONS, _WIDTH)
        length = self.step("Shape<start=1>", "input_ids")
        return self.add_and_normalize(tokens, self.step("Slice", positions, "zero", length), name)

    def layer(self, tokens: str, number: int) -> str:
        name = f"bert.encoder.layer.{number}"
        # Only the first token is classified, so the last layer need not compute the others.
        kept = self.step("Slice", tokens, "zero", "one", "one") if number == _LAYERS - 1 else tokens
        attention = self.step(
            f"com.microsoft.MultiHeadAttention<num_heads={_HEADS}>",
            self.dense(kept, f"{name}.attention.self.query"),
            self.dense(tokens, f"{name}.attention.self.key"),
            self.dense(tokens, f"{name}.attention.self.value"),
        )
        attention = self.dense(attention, f"{name}.attention.output.dense")
        attended = self.add_and_normalize(attention, kept, f"{name}.attention.output")
        inner = self.dense(attended, f"{name}.intermediate.dense", outputs=_INNER_WIDTH)
        inner = self.step("com.microsoft.Gelu", inner)
        outer = self.dense(inner, f"{name}.output.dense", inputs=_INNER_WIDTH)
        return self.add_and_normalize(outer, attended, f"{name}.output")

    def linear(self, values: str, name: str, outputs: int) -> str:
        matrix = self.weight(f"{name}.weight", outputs, _WIDTH)
        return self.step("Gemm<transB=1>", values, matrix, self.weight(f"{name}.bias", outputs))


def content() -> bytes:
    graph = _Graph()
    tokens = graph.embeddings()
    for number in range(_LAYERS):
        tokens = graph.layer(tokens, number)
    pooled = graph.linear(graph.step("Flatten", tokens), "bert.pooler.dense", _WIDTH)
    logits = graph.linear(graph.step("Tanh", pooled), "classifier", 1)
    steps = "\n".join([*graph.steps, f"logits = Identity({logits})"])
    model = onnx.parser.parse_model(f"{_SIGNATURE} {{ {steps} }}")
    model.graph.initializer.extend(graph.weights)
    return bytes(model.SerializeToString())


if __name__ == "__main__":
    FILE.write_bytes(content())
