"""Turns trained parts into one ONNX graph. Every part maps one float32 input to one output."""

import logging
import warnings
from collections.abc import Sequence

import onnx
import torch
from onnx import TensorProto, compose, helper
from torch import Tensor, nn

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


def side_by_side(*parts: onnx.ModelProto) -> onnx.ModelProto:
    """Gives every part the same input, and joins their outputs along the last axis."""
    nodes, constants, outputs = [], [], []
    for position, part in enumerate(parts):
        graph = _fed_from(INPUT, part, prefix=f"{position}/")
        nodes += graph.node
        constants += graph.initializer
        outputs.append(graph.output[0].name)
    return from_nodes([*nodes, helper.make_node("Concat", outputs, [OUTPUT], axis=-1)], constants)


def chain(first: onnx.ModelProto, second: onnx.ModelProto) -> onnx.ModelProto:
    """Feeds the output of `first` to `second`."""
    head = _fed_from(INPUT, first, prefix="first/")
    tail = _fed_from(head.output[0].name, second, prefix="second/")
    result = helper.make_node("Identity", [tail.output[0].name], [OUTPUT])
    return from_nodes([*head.node, *tail.node, result], [*head.initializer, *tail.initializer])


def warm_up() -> None:
    """Pays for the imports behind torch's first optimizer and first export: several seconds."""
    layer, example = nn.Linear(2, 2), torch.zeros(2, 2)
    layer(example).sum().backward()
    torch.optim.Adam(layer.parameters()).step()
    from_torch(layer, example)


def _fed_from(source: str, part: onnx.ModelProto, prefix: str) -> onnx.GraphProto:
    """A copy of the part's graph that reads `source`, with every other name made unique."""
    graph = compose.add_prefix_graph(part.graph, prefix)
    for node in graph.node:
        node.input[:] = [source if name == prefix + INPUT else name for name in node.input]
    return graph
