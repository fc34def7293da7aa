"""Tiny ONNX encoders: a mix of each band's deviation over time, which is enough to tell the synthetic voices apart."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def write_encoder(path, *, shape=(1, "frames", 80), output="embedding", deaf=False):
    weights = np.random.default_rng(0).standard_normal((shape[-1], 64), np.float32) * (not deaf)
    nodes = [
        helper.make_node("Abs", ["feats"], ["size"]),
        helper.make_node("ReduceMean", ["size"], ["spread"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["spread", "weights"], [output]),
    ]
    tensors = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, size)]
        for name, size in (("feats", shape), (output, None))
    ]
    graph = helper.make_graph(nodes, "encoder", *tensors, [numpy_helper.from_array(weights, "weights")])
    path.write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
    )
    return path
