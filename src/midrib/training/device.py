"""The hardware that a run finds."""

from functools import cache

import torch
from accelerate import Accelerator


@cache
def has_bfloat16() -> bool:
    if torch.accelerator.is_available():
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(False)
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def make_accelerator() -> Accelerator:
    """With bfloat16 wherever the hardware has it, since it is several times faster."""
    on_cpu = not torch.accelerator.is_available()
    if not on_cpu:
        torch.backends.cuda.enable_cudnn_sdp(False)  # it would compile anew for each shape
    return Accelerator(cpu=on_cpu, mixed_precision="bf16" if has_bfloat16() else "no")
