"""A network on ONNX Runtime."""

import os
import threading
from contextlib import nullcontext
from functools import cached_property

import numpy as np
import onnxruntime

from midrib.base.arrays import Array
from midrib.base.parallel import cores, in_a_team, thread_limit
from midrib.inference.weights import Tensors

_SMALL = 40_000  # pixels; such frames of a film run faster side by side, on a core each
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")


def gpu_providers() -> list[str]:
    return [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]


class Runtime:
    """Callable from a picture to its maps. The graph holds no weights itself."""

    def __init__(self, graph: bytes, weights: Tensors) -> None:
        self._graph, self._weights = graph, weights
        self._session = self._opened(thread_limit() or _allowed_cores())
        # DirectML takes one call at a time.
        self._turn = (
            threading.Lock() if "DmlExecutionProvider" in gpu_providers() else nullcontext()
        )

    def __call__(self, picture: Array) -> tuple[Array, ...]:
        inputs = {"picture": np.ascontiguousarray(picture[None])}
        alone = picture.size <= 3 * _SMALL and in_a_team() and not gpu_providers()
        with self._turn:
            session = self._on_one_core if alone else self._session
            return tuple(each[0] for each in session.run(None, inputs))

    @cached_property
    def _on_one_core(self) -> onnxruntime.InferenceSession:
        return self._opened(1)

    def _opened(self, threads: int) -> onnxruntime.InferenceSession:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.execution_mode = onnxruntime.ExecutionMode.ORT_SEQUENTIAL  # as DirectML requires
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it would keep a plan for every size of picture
        options.add_session_config_entry("session.force_spinning_stop", "1")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in self._weights.values()]
        options.add_external_initializers(list(self._weights), values)
        providers = [*gpu_providers(), "CPUExecutionProvider"]
        return onnxruntime.InferenceSession(self._graph, options, providers)


def _allowed_cores() -> int:
    """ONNX Runtime's own choice, 0, goes by the machine and not by a job's share of it."""
    allowed = cores()
    return allowed if allowed < (os.cpu_count() or 0) else 0
