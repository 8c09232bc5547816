"""Runs one case of ../check/planted.h, or one that only OpenCL has, by its name. Any OpenCL platform will do."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

FOLDER = Path(__file__).resolve().parent
context = cl.create_some_context(interactive=False)
first, second = cl.CommandQueue(context), cl.CommandQueue(context)
program = cl.Program(context, '#include "planted.cl"').build(["-I", str(FOLDER), "-w"], cache_dir=False)
numbers, flags = np.arange(128, dtype=np.int32), cl.mem_flags
source = cl.Buffer(context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=numbers)
out = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=0 * numbers)
raw = cl.Buffer(context, 0, numbers.nbytes)
one = np.int32(1)


def launch(name: str, queue: cl.CommandQueue, *arguments: object, after: list[cl.Event] | None = None) -> cl.Event:
    return cl.Kernel(program, name)(queue, (128,), (64,), *arguments, wait_for=after)


match sys.argv[1]:
    case "bad_read_of_write_only" as name:
        launch(name, first, cl.Buffer(context, flags.WRITE_ONLY | flags.COPY_HOST_PTR, hostbuf=numbers), out, raw, one)
    case "bad_local_argument" as name:
        launch(name, first, out, cl.LocalMemory(256), cl.LocalMemory(256))
    case "bad_write_outside_image" as name:
        pixel = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
        launch(name, first, cl.create_image(context, flags.WRITE_ONLY, pixel, shape=(127, 1)))
    case "bad_mapped_buffer":
        mapped, _ = cl.enqueue_map_buffer(first, out, cl.map_flags.WRITE, 0, (128,), np.int32)
        launch("copy", first, source, out, raw, one).wait()
    case "bad_two_streams":
        launch("copy", first, source, out, raw, one)
        launch("copy", second, out, raw, raw, one)
    case "ok_event":
        launch("copy", second, out, raw, raw, one, after=[launch("copy", first, source, out, raw, one)])
    case name:
        launch(name, first, source, out, raw, one)
try:
    first.finish()
    second.finish()
except cl.Error as error:
    print(error)
