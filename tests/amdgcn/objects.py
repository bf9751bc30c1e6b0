"""Makes AMD code objects with the command, and reads them with LLVM's tools."""

import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from harness import CommandTest

try:
    import yaml
except ImportError:
    print("skipped: python3-yaml is not installed")
    sys.exit(77)

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
WAVE_SIZES = {"gfx803": 64, "gfx90a": 64, "gfx1100": 32}
HEADER = "module &m:1:0:$full:$large:$default;\n"

for tool in "llc-19", "ld.lld-19", "llvm-readobj-19", "llvm-objdump-19", "clang-19":
    if not shutil.which(tool):
        print(f"skipped: {tool} is not installed")
        sys.exit(77)

# LLVM marks a name such as y, which would otherwise be a boolean.
yaml.SafeLoader.add_constructor("!str", yaml.SafeLoader.construct_scalar)


def output_of(*words):
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def metadata_in(report):
    return yaml.safe_load(re.search(r"---\n.*?\n\.\.\.", report, re.DOTALL)[0])


def kernels_in(metadata):
    return {kernel[".name"]: kernel for kernel in metadata["amdhsa.kernels"]}


class CodeObject:
    def __init__(self, path):
        self.path = path
        self.bytes = Path(path).read_bytes()
        self.report = output_of("llvm-readobj-19", "--notes", "--dyn-syms", "-h", "-l", "-r", path)
        self.metadata = metadata_in(self.report)
        self.kernels = kernels_in(self.metadata)
        pattern = r"Name: (\S+) \(\d+\)\s+Value: (\w+)\s+Size: (\d+)\s+Binding: Global.*\s+Type: (\w+)"
        self.symbols = {name: SimpleNamespace(address=int(value, 16), size=int(size), type=kind)
                        for name, value, size, kind in re.findall(pattern, self.report)}

    def read(self, address, size):
        pattern = r"PT_LOAD.*\s+Offset: (\w+)\s+VirtualAddress: (\w+)\s+.*\s+FileSize: (\d+)"
        for segment in re.findall(pattern, self.report):
            offset, start, length = (int(number, 0) for number in segment)
            if start <= address and address + size <= start + length:
                return self.bytes[offset + address - start:][:size]
        raise ValueError(f"the file has no {size} bytes for {address:#x}")

    def descriptor(self, name):
        """By the table "Code Object V3 Kernel Descriptor" of LLVM's AMDGPUUsage."""
        address = self.symbols[f"{name}.kd"].address
        group, private, kernarg, entry, first, second, properties = struct.unpack("<III4xq24xIIH6x",
                                                                                  self.read(address, 64))
        return SimpleNamespace(
            group=group, private=private, kernarg=kernarg, entry=address + entry, roundings=first >> 12 & 15,
            subnormals=first >> 16 & 15, is_ieee=first >> 23 & 1, has_scratch=second & 1, group_ids=second >> 7 & 7,
            item_ids=1 + (second >> 11 & 3), has_packet=properties >> 1 & 1, has_queue=properties >> 2 & 1,
            has_kernarg=properties >> 3 & 1, has_flat_scratch=properties >> 5 & 1,
            wave_size=32 if properties >> 10 & 1 else 64)

    def code(self):
        """By kernel: its instructions, one to a line."""
        listing = re.sub(r" *//.*", "", output_of("llvm-objdump-19", "-d", self.path)).replace("\t", "")
        return dict(re.findall(r"<(\S+)>:\n(.*?\n)(?=\n|\Z)", listing, re.DOTALL))


class ObjectTest(CommandTest):
    def halyard(self, *words, status=0, **variables):
        result = super().halyard(words, status, **variables)
        if not status:
            self.assertEqual(result.stderr, "")
        return result

    def finalize(self, source, processor, *options):
        self.halyard("finalize", source, "--target", f"amdgcn-{processor}", "-o", f"{processor}.co", *options)
        return CodeObject(f"{processor}.co")
