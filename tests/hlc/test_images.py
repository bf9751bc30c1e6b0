"""Every image builtin that clang declares compiles to HSAIL that the reference assembler accepts."""

import os
import re
import subprocess
import unittest

from harness import CompilerTest


def declarations() -> list[tuple[str, str, list[str]]]:
    """The result type, name and parameter types of each overload."""
    enabled = "-cl-ext=-all,+cl_khr_fp16,+cl_khr_depth_images,+cl_khr_3d_image_writes"
    command = [os.environ["CLANG"], "-cl-std=CL2.0", "-cl-no-stdinc", "--target=nvptx64", "-nogpulib"]
    command += ["-Xclang", enabled, "-include", "opencl-c.h", "-E", "-P", "-x", "cl", "/dev/null"]
    header = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    plain = re.sub(r"__attribute__\(\(\w+\)\)", "", header)
    return [
        (result, name, [re.sub(r"\s+\w+(?<!_t)$", "", p.strip()) for p in parameters.split(",")])
        for result, name, parameters in re.findall(r"(\w+)\s+((?:read|write|get)_image\w*)\(([^()]*)\);", plain)
    ]


def kernel(number: int, result: str, name: str, parameters: list[str]) -> str:
    formals = "".join(f", {kind} a{i}" for i, kind in enumerate(parameters))
    call = f"{name}({', '.join(f'a{i}' for i in range(len(parameters)))})"
    use = "" if result == "void" else f"*(global {result} *)g = "
    return f"kernel void k{number}(global char *g{formals}) {{ {use}{call}; }}\n"


class Images(CompilerTest):
    def test_overloads(self) -> None:
        overloads = declarations()
        self.assertGreater(len(overloads), 200)
        source = "".join(kernel(number, *overload) for number, overload in enumerate(overloads))
        self.compile("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source, "-cl-std=CL3.0")

    def test_constants(self) -> None:
        text = self.compile("""
            constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
            kernel void k(image2d_t from, write_only image2d_depth_t to, int n) {
                float4 sum = read_imagef(from, edge, (float2)1);
                sum += read_imagef(from, CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST, (int2)0);
                write_imagef(to, (int2)n, sum.x);
                write_imagef(to, (int2)0, 0.5f);
            }""")
        self.assertIn("samp(coord = unnormalized, filter = linear, addressing = clamp_to_edge)", text)
        self.assertIn("samp(coord = unnormalized, filter = nearest, addressing = undefined)", text)

    def test_a_module_without_images_needs_no_extension(self) -> None:
        self.assertNotIn("extension", self.compile("kernel void k(global int *p) { *p = 1; }"))


if __name__ == "__main__":
    unittest.main()
