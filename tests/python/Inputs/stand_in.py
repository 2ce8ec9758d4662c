"""A GPU of the stand-in for Level Zero, whose memory the host can read."""

import ctypes
import math

import torch

ze = ctypes.CDLL("libze_loader.so.1")
device, context, _queue = (ctypes.c_void_p() for _ in range(3))
ze.zeDeviceGet(None, ctypes.byref(ctypes.c_uint32(1)), ctypes.byref(device))
ze.zeContextCreate(None, None, ctypes.byref(context))
_on_first_compute_engine = (ctypes.c_uint32 * 10)(0, 0, 0, 0, 1)
ze.zeCommandListCreateImmediate(context, device, _on_first_compute_engine, ctypes.byref(_queue))
queue = _queue.value


def load(bundle):
    return bundle.load("ze", context.value, device.value)


def empty(*shape, dtype=torch.float16):
    memory, count = ctypes.c_void_p(), math.prod(shape) * dtype.itemsize
    ze.zeMemAllocDevice(context, None, ctypes.c_size_t(count), ctypes.c_size_t(64), device, ctypes.byref(memory))
    return torch.frombuffer((ctypes.c_uint8 * count).from_address(memory.value), dtype=dtype).view(shape)


def copy(values):
    return empty(*values.shape, dtype=values.dtype).copy_(values.detach())
