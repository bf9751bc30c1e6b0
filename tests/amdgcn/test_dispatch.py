"""The LLVM IR, compiled for this machine, gives the interpreter's results when launched from the metadata alone.

The hardware's registers become variables, and work-items run one at a time. So this checks how the code reads
its packet, ids, arguments and variables; it says nothing of LDS, of other lanes or of llc's instructions for AMD.
"""

import ctypes
import itertools
import re
import struct
from pathlib import Path

import numpy as np
from objects import HERE, ObjectTest, output_of

RECORD = struct.pack("<b7xqq", -3, 1 << 40, -77)


def for_this_machine(text):
    text = re.sub(r"target triple.*|declare .*@llvm\.amdgcn.*|amdgpu_kernel|\"target-cpu\"=\S+", "", text)
    registers = set(re.findall(r"call (.*) @llvm\.amdgcn\.(.*)\(\)", text))
    text = re.sub(r"call (.*) @llvm\.amdgcn\.(.*)\(\)", r"load \1, ptr @\2", text)
    text = re.sub(r'(void @"report")\(.*\) #', r"\1() #", text)
    return text + "".join(f"@{name} = global {kind} zeroinitializer\n" for kind, name in registers)


class Dispatch(ObjectTest):
    def launch(self, library, kernel, grid, group, offset):
        out = np.zeros(32 * np.prod(grid), np.int64)
        dimensions, (grid, group) = len(grid), ((*sizes, 1, 1)[:3] for sizes in (grid, group))
        values = {"small": struct.pack("b", -5), "out": struct.pack("Q", out.ctypes.data), "r": RECORD,
                  "last": struct.pack("h", 37)}
        for axis, at in zip("xyz", (*offset, 0, 0), strict=False):
            values[f"hidden_global_offset_{axis}"] = struct.pack("Q", at)
        kernarg = ctypes.create_string_buffer(kernel[".kernarg_segment_size"])
        for arg in kernel[".args"]:
            kernarg[arg[".offset"]:arg[".offset"] + arg[".size"]] = values[arg.get(".name", arg[".value_kind"])]
        packet = ctypes.create_string_buffer(struct.pack("<HH3H2x3I40x", 2, dimensions, *group, *grid))

        hidden_at = kernel[".args"][-3][".offset"]
        for name, address in (("dispatch", ctypes.addressof(packet)), ("kernarg.segment", ctypes.addressof(kernarg)),
                              ("implicitarg", ctypes.addressof(kernarg) + hidden_at)):
            ctypes.c_uint64.in_dll(library, f"{name}.ptr").value = address
        for item in itertools.product(*map(range, grid)):
            for axis, at, size in zip("xyz", item, group, strict=True):
                ctypes.c_uint32.in_dll(library, f"workgroup.id.{axis}").value = at // size
                ctypes.c_uint32.in_dll(library, f"workitem.id.{axis}").value = at % size
            library.report()
        return out

    def interpret(self, grid, group, offset):
        np.save("r.npy", np.frombuffer(RECORD, np.uint8))
        size = 32 * np.prod(grid)
        grid, group, offset = (",".join(map(str, sizes)) for sizes in (grid, group, offset))
        self.halyard("run", "report.brig", "--grid", grid, "--local", group, "--offset", offset, "small=-5",
                     f"out=out:{size}:out.npy", "r=r.npy", "last=37", HALYARD_DEVICE="interp")
        return np.load("out.npy")

    def test_launches(self):
        self.halyard("compile", HERE / "dispatch.cl", "-cl-std=CL3.0", "-o", "report.brig")
        for name, options, launches in [
            ("any", [], [((11, 7, 5), (4, 3, 2), (100, 2000, 1 << 33)), ((700,), (300,), (9,)),
                         ((6, 4), (3, 4), (0, 1))]),
            ("required", ["--local", "5,2,3"], [((12, 3, 7), (5, 2, 3), (1, 2, 3))]),
        ]:
            kernel = self.finalize("report.brig", "gfx90a", *options).kernels["report"]
            self.halyard("finalize", "report.brig", "--target", "amdgcn-gfx90a", "-o", "report.ll", *options)
            Path("host.ll").write_text(for_this_machine(Path("report.ll").read_text()))
            output_of("clang-19", "-w", "-shared", "-fPIC", "host.ll", "-o", f"{name}.so")
            for launch in launches:
                with self.subTest(launch):
                    np.testing.assert_array_equal(self.launch(ctypes.CDLL(f"./{name}.so"), kernel, *launch),
                                                  self.interpret(*launch))
