"""Turns trained parts into one ONNX graph. Every part maps one float32 input to one output."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnx.parser
import torch
from numpy.typing import ArrayLike
from onnx import TensorProto, compose, helper, numpy_helper

from models.arrays import Floats
from models.checkpoint.runtime import Runtime

INPUT = "input"
OUTPUT = "output"

_OPSET = 20
_OPSETS = [helper.make_opsetid("", _OPSET), helper.make_opsetid("ai.onnx.ml", 5)]
_IR_VERSION = 10


def from_nodes(
    nodes: Sequence[onnx.NodeProto], constants: Sequence[TensorProto] = ()
) -> onnx.ModelProto:
    """The part whose nodes lead from `INPUT` to `OUTPUT`."""
    source, sink = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (INPUT, OUTPUT)
    )
    graph = helper.make_graph(nodes, "anomalyd", [source], [sink], constants)
    return helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION)


def from_text(nodes: str, **constants: ArrayLike) -> onnx.ModelProto:
    """A part written in ONNX's text syntax, from `input` to `output`."""
    tensors = []
    for name, value in constants.items():
        array = np.asarray(value)
        kind = np.int64 if array.dtype.kind == "i" else np.float32
        tensors.append(numpy_helper.from_array(array.astype(kind), name))
    return from_nodes(onnx.parser.parse_graph(f"part () => () {{ {nodes} }}").node, tensors)


def linear(weight: Floats, bias: Floats) -> onnx.ModelProto:
    return from_text("output = Gemm(input, weight, bias)", weight=weight, bias=bias)


def weighted_sum(weights: Floats) -> onnx.ModelProto:
    """[rows, len(weights)] -> [rows, 1]"""
    return linear(weights[:, None], np.zeros(1))


def rows_between(start: int, stop: int = np.iinfo(np.int64).max) -> onnx.ModelProto:
    """`input[start:stop]`"""
    return from_text("output = Slice(input, start, stop)", start=[start], stop=[stop])


def leading_columns(count: int) -> onnx.ModelProto:
    return from_text("output = Slice(input, start, stop, axis)", start=[0], stop=[count], axis=[-1])


def side_by_side(*parts: onnx.ModelProto) -> onnx.ModelProto:
    """Gives every part the same input, and joins their outputs along the last axis."""
    return _gathered(parts, "Concat", axis=-1)


def summed(*parts: onnx.ModelProto) -> onnx.ModelProto:
    """Gives every part the same input, and adds their outputs."""
    return _gathered(parts, "Sum")


def greatest(*parts: onnx.ModelProto) -> onnx.ModelProto:
    """Gives every part the same input, and takes the greatest of their outputs."""
    return _gathered(parts, "Max")


def chain(*parts: onnx.ModelProto) -> onnx.ModelProto:
    """Feeds each part's output to the next."""
    nodes, constants, source = [], [], INPUT
    for position, part in enumerate(parts):
        graph = _fed_from(source, part, prefix=f"{position}/")
        nodes += graph.node
        constants += graph.initializer
        source = graph.output[0].name
    return from_nodes([*nodes, helper.make_node("Identity", [source], [OUTPUT])], constants)


def evaluate(part: onnx.ModelProto, rows: Floats) -> Floats:
    """The part's output, exactly as it will be when served."""
    return Runtime(part.SerializeToString()).run_rows(rows)


def warm_up() -> None:
    """Pays for the imports behind torch's first optimizer, so that the first job does not."""
    weight = torch.zeros(1, requires_grad=True)
    weight.sum().backward()
    torch.optim.Adam([weight]).step()


def _gathered(parts: Sequence[onnx.ModelProto], operator: str, **settings: Any) -> onnx.ModelProto:
    graphs = [_fed_from(INPUT, part, f"{position}/") for position, part in enumerate(parts)]
    outputs = [graph.output[0].name for graph in graphs]
    nodes = [node for graph in graphs for node in graph.node]
    constants = [constant for graph in graphs for constant in graph.initializer]
    return from_nodes(
        [*nodes, helper.make_node(operator, outputs, [OUTPUT], **settings)], constants
    )


def _fed_from(source: str, part: onnx.ModelProto, prefix: str) -> onnx.GraphProto:
    """A copy of the part's graph that reads `source`, with every other name made unique."""
    graph = compose.add_prefix_graph(part.graph, prefix)
    for node in graph.node:
        node.input[:] = [source if name == prefix + INPUT else name for name in node.input]
    return graph
