"""Every builtin that clang declares for OpenCL C 1.2 and 3.0, but for images, compiles to valid HSAIL.

They are sampled, unless ALL_OVERLOADS is set.
"""

import os
import re
import subprocess
import unittest

from harness import CompilerTest

ENABLE_HALF = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
EXTENSIONS = ["fp16", "fp64", "int64_base_atomics", "int64_extended_atomics"] + [
    f"{space}_int32_{kind}_atomics" for space in ("global", "local") for kind in ("base", "extended")
]


FEATURES = ["fp64", "generic_address_space", "atomic_order_acq_rel", "atomic_order_seq_cst"]


def declarations(language: str) -> list[tuple[str, str, list[str]]]:
    """The result type, name and parameter types of each overload."""
    enabled = "-cl-ext=-all," + ",".join(f"+cl_khr_{name}" for name in EXTENSIONS)
    enabled += "".join(f",+__opencl_c_{name}" for name in FEATURES)
    command = [
        os.environ["CLANG"],
        f"-cl-std={language}",
        "-D__opencl_c_atomic_scope_device",
        "-cl-no-stdinc",
        "--target=nvptx64",
        "-nogpulib",
        "-Xclang",
        enabled,
    ]
    command += ["-include", "opencl-c.h", "-E", "-P", "-x", "cl", "/dev/null"]
    header = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = []
    for statement in header.split(";"):
        plain = re.sub(r"__attribute__\(\(\w+\)\)", "", statement)
        match = re.fullmatch(r"\s*([\w ]+?)\s+(\w+)\s*\(([^()]*)\)", plain)
        if match and "overloadable" in statement and "image" not in plain:
            found.append((match[1], match[2], [type_of(p) for p in match[3].split(",") if p != "void"]))
    return found


def type_of(parameter: str) -> str:
    if "*" in parameter:
        return parameter[: parameter.index("*") + 1]
    words = parameter.replace("const", "").split()
    return " ".join(words[: 2 if words[0] == "unsigned" else 1])


def argument(kind: str, index: int) -> str:
    if kind == "event_t":
        return "0"
    if "*" not in kind:
        return f"*(global {kind} *)(g + {128 * index})"
    base = (
        "g"
        if "global" in kind or ("atomic" in kind and "local" not in kind)
        else "l"
        if "local" in kind
        else "c"
        if "constant" in kind
        else "p"
    )
    return f"({kind}){base}"


def kernel(number: int, result: str, name: str, parameters: list[str]) -> str:
    call = f"{name}({', '.join(argument(kind, i) for i, kind in enumerate(parameters))})"
    use = "" if result in ("void", "event_t") else f"*(global {result} *)g = "
    return f"kernel void k{number}(global char *g, local char *l, constant char *c) {{ long16 p[2]; {use}{call}; }}\n"


class Builtins(CompilerTest):
    def check(self, overloads: list[tuple[str, str, list[str]]], scalar_step: int, prefix: str, *options: str) -> None:
        kernels = []
        for number, (result, name, parameters) in enumerate(overloads):
            is_scalar = not re.search(r"\d", result + "".join(parameters))
            if "ALL_OVERLOADS" in os.environ or number % (scalar_step if is_scalar else 47) == 0:
                kernels.append(kernel(number, result, name, parameters))
        for first in range(0, len(kernels), 500):
            with self.subTest(first=first):
                self.compile(ENABLE_HALF + prefix + "".join(kernels[first : first + 500]), *options)

    def test_overloads(self) -> None:
        overloads = declarations("CL1.2")
        self.assertGreater(len(overloads), 9000)
        self.check(overloads, 3, "")

    def test_what_version_3_adds(self) -> None:
        old = {repr(overload) for overload in declarations("CL1.2")}
        added = [overload for overload in declarations("CL3.0") if repr(overload) not in old]
        self.assertGreater(len(added), 1000)
        self.check(
            added,
            7,
            "// overloadable: read the full header\n",
            "-cl-std=CL3.0",
        )


if __name__ == "__main__":
    unittest.main()
