"""A network on ONNX Runtime."""

import numpy as np
import onnxruntime

from midrib.arrays import Array
from midrib.inference.weights import Tensors
from midrib.parallel import thread_limit

_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")


def gpu_providers() -> list[str]:
    return [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]


class Runtime:
    """Callable from a picture to its strength and radius. The graph holds no weights itself."""

    def __init__(self, graph: bytes, weights: Tensors) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_limit() or 0
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it would keep a plan for every size of picture
        options.add_session_config_entry("session.force_spinning_stop", "1")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in weights.values()]
        options.add_external_initializers(list(weights), values)
        providers = [*gpu_providers(), "CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(graph, options, providers)

    def __call__(self, picture: Array) -> tuple[Array, Array]:
        inputs = {"picture": np.ascontiguousarray(picture[None])}
        strength, radius = self._session.run(["strength", "radius"], inputs)
        return strength[0], radius[0]
