"""Turns trained parts into one ONNX graph. Every part maps one float32 input to one output."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnx.parser
import torch
from numpy.typing import ArrayLike
from onnx import TensorProto, compose, helper, numpy_helper
from torch import Tensor, nn

from models.arrays import Floats
from models.checkpoint.runtime import Runtime

INPUT = "input"
OUTPUT = "output"

_OPSET = 20
_OPSETS = [helper.make_opsetid("", _OPSET), helper.make_opsetid("ai.onnx.ml", 5)]
_IR_VERSION = 10


def from_torch(
    module: nn.Module, example: Tensor, dynamic_axes: Sequence[int] = (0,)
) -> onnx.ModelProto:
    """`example` needs a length of at least 2 on each dynamic axis, or that length is frozen."""
    # The exporter talks about its own internals and about packages that we do not use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            (example,),
            input_names=[INPUT],
            output_names=[OUTPUT],
            dynamic_shapes=(dict.fromkeys(dynamic_axes, torch.export.Dim.DYNAMIC),),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto.graph
    for node in graph.node:
        # Stack traces, with the trainer's file paths in them.
        del node.metadata_props[:]
    return from_nodes(graph.node, graph.initializer)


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


def leading_columns(count: int) -> onnx.ModelProto:
    return from_text("output = Slice(input, start, stop, axis)", start=[0], stop=[count], axis=[1])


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
    """Pays for the imports behind torch's first optimizer and first export: several seconds."""
    layer, example = nn.Linear(2, 2), torch.zeros(2, 2)
    layer(example).sum().backward()
    torch.optim.Adam(layer.parameters()).step()
    from_torch(layer, example)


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
