"""From a torch network to ONNX graphs that name their weights and do not hold them."""

import logging
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper
from torch import Tensor, nn

from midrib.inference.weights import CODES, SCALES, Tensors
from midrib.nn.network import Network
from midrib.recipes import GRID


class _Maps(nn.Module):
    """Takes the weights as inputs, so that the exporter can neither fold nor rename them."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, self.names = network, list(network.state_dict())

    def forward(self, picture: Tensor, weights: list[Tensor]) -> tuple[Tensor, ...]:
        named = dict(zip(self.names, weights, strict=True))
        return self.network.maps(torch.func.functional_call(self.network, named, (picture,)))


def weights_of(network: Network) -> Tensors:
    return {name: each.cpu().contiguous().numpy() for name, each in network.state_dict().items()}


def set_weights(network: Network, weights: Tensors) -> None:
    tensors = {name: torch.tensor(each) for name, each in weights.items()}
    network.load_state_dict(network.adapted(tensors))


def trace_graph(network: Network) -> onnx.ModelProto:
    weights = {name: each.contiguous() for name, each in network.state_dict().items()}
    rows, columns = (GRID * torch.export.Dim(name, min=1) for name in ("rows", "columns"))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            _Maps(network).eval(),
            (torch.zeros(1, 4 * GRID, 6 * GRID, 3, dtype=torch.uint8), list(weights.values())),
            input_names=["picture", *weights],
            output_names=list(network.map_names),
            dynamic_shapes=({1: rows, 2: columns}, [None] * len(weights)),
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    del graph.input[1:], graph.value_info[:]
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    return model


def weight_names(graph: bytes) -> set[str]:
    slots = onnx.load_from_string(graph).graph.initializer
    return {each.name for each in slots if each.external_data}


def without_weights(graph: bytes) -> onnx.ModelProto:
    """What `serialise` was given."""
    model = onnx.load_from_string(graph)
    for slot in [each for each in model.graph.initializer if each.external_data]:
        model.graph.initializer.remove(slot)
    del model.graph.input[1:]
    return model


def matrices(model: onnx.ModelProto, stored: Tensors) -> list[str]:
    """The quantised weights of the linear layers."""
    transposed = (node.input[0] for node in model.graph.node if node.op_type == "Transpose")
    return [name for name in transposed if name + CODES in stored]


def serialise(traced: onnx.ModelProto, weights: Tensors, integers: Collection[str] = ()) -> bytes:
    """The graph for `weights`, with the products by the `integers` matrices done in 8 bits."""
    model = onnx.ModelProto()
    model.CopyFrom(traced)
    transposes = [
        n for n in model.graph.node if n.op_type == "Transpose" and n.input[0] in integers
    ]
    sources = {node.output[0]: node.input[0] for node in transposes}
    for node in transposes:
        model.graph.node.remove(node)
    for node in model.graph.node:
        if node.op_type == "MatMul" and (name := sources.get(node.input[1])):
            node.op_type, node.domain = "DynamicQuantizeMatMul", "com.microsoft"
            node.input[1:] = name + CODES, name + SCALES
    if integers:
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    used = {name for node in model.graph.node for name in node.input}
    for name, values in weights.items():
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(values.dtype))
        slot = model.graph.initializer.add(name=name, data_type=kind, dims=values.shape)
        if name not in used:  # as an input, ONNX Runtime lets a weight stay that only trains
            model.graph.input.append(helper.make_tensor_value_info(name, kind, values.shape))
        slot.data_location = TensorProto.EXTERNAL
        slot.external_data.add(key="location", value="weights")
    return bytes(model.SerializeToString())
