"""Descriptors and metadata, against each kernel's signature and against what clang makes of the same source."""

import re
from pathlib import Path

from objects import HEADER, HERE, ROOT, WAVE_SIZES, ObjectTest, kernels_in, metadata_in, output_of

OFFSETS = ["hidden_global_offset_x", "hidden_global_offset_y", "hidden_global_offset_z"]


def signature(source):
    """The name, kind, space, offset and size of each argument. The yardstick's scalars have four bytes."""
    kinds = {"__global": ("global_buffer", "global", 8), "__constant": ("global_buffer", "constant", 8),
             "__local": ("dynamic_shared_pointer", "local", 4), "int": ("by_value", None, 4),
             "uint": ("by_value", None, 4), "float": ("by_value", None, 4)}
    end = 0
    for parameter in re.search(r"__kernel void \w+\((.*?)\)", source.read_text(), re.DOTALL)[1].split(","):
        words = re.findall(r"\w+", parameter)
        kind, space, size = kinds[words[0]]
        end += -end % size + size
        yield words[-1], kind, space, end - size, size


def split_arguments(kernel):
    return ([arg for arg in kernel[".args"] if ".name" in arg], [arg for arg in kernel[".args"] if ".name" not in arg])


def clangs_kernels(source, processor):
    output_of("clang-19", "-c", "-O1", "-cl-std=CL2.0", "-cl-kernel-arg-info", "--target=amdgcn-amd-amdhsa",
              f"-mcpu={processor}", "-mcode-object-version=4", "-nogpulib", source, "-o", "clang.o")
    return kernels_in(metadata_in(output_of("llvm-readobj-19", "--notes", "clang.o")))


class Metadata(ObjectTest):
    def check_kernel(self, code, name, processor):
        kernel, descriptor = code.kernels[name], code.descriptor(name)
        self.assertEqual(code.metadata["amdhsa.target"], f"amdgcn-amd-amdhsa--{processor}")
        self.assertRegex(code.report, r"(?s)OS/ABI: AMDGPU_HSA.*ABIVersion: 2.*Type: SharedObject")
        self.assertEqual(kernel[".symbol"], f"{name}.kd")
        self.assertEqual((code.symbols[f"{name}.kd"].size, code.symbols[f"{name}.kd"].address % 64), (64, 0))
        self.assertEqual((descriptor.entry, descriptor.entry % 256), (code.symbols[name].address, 0))
        self.assertEqual(descriptor.group, kernel[".group_segment_fixed_size"])
        self.assertEqual(descriptor.private, kernel[".private_segment_fixed_size"])
        self.assertEqual(descriptor.kernarg, kernel[".kernarg_segment_size"])
        self.assertEqual((descriptor.wave_size, kernel[".wavefront_size"]), (WAVE_SIZES[processor],) * 2)
        self.assertEqual((descriptor.roundings, descriptor.subnormals, descriptor.is_ieee), (0, 15, 1))
        self.assertTrue(descriptor.has_kernarg)
        last = kernel[".args"][-1]
        self.assertEqual(descriptor.kernarg, (last[".offset"] + last[".size"] + 3) // 4 * 4)

    def compare_with_clang(self, ours, theirs):
        (own, hidden), (their_own, their_hidden) = split_arguments(ours), split_arguments(theirs)
        self.assertEqual(hidden, their_hidden[:len(hidden)])
        for arg, their_arg in zip(own, their_own, strict=True):
            self.assertEqual(arg.get(".pointee_align", 1) % their_arg.get(".pointee_align", 1), 0)
            unused = {".pointee_align": 0, ".actual_access": 0}
            self.assertEqual(arg | unused, their_arg | unused)
        for key in ".group_segment_fixed_size", ".reqd_workgroup_size", ".wavefront_size", ".symbol":
            self.assertEqual(ours.get(key), theirs.get(key), key)

    def test_the_yardstick(self):
        sources = sorted(ROOT.glob("bench/kernels/*.cl"))
        self.assertEqual(len(sources), 25)
        for number, source in enumerate(sources):
            self.halyard("compile", source, "-o", "kernel.brig")
            for index, processor in enumerate(WAVE_SIZES):
                with self.subTest(kernel=source.stem, processor=processor):
                    code = self.finalize("kernel.brig", processor)
                    self.assertEqual(set(code.symbols), {source.stem, f"{source.stem}.kd"})
                    self.check_kernel(code, source.stem, processor)
                    own, hidden = split_arguments(code.kernels[source.stem])
                    self.assertEqual([(arg[".name"], arg[".value_kind"], arg.get(".address_space"), arg[".offset"],
                                       arg[".size"]) for arg in own], list(signature(source)))
                    self.assertEqual([arg[".value_kind"] for arg in hidden],
                                     OFFSETS if "get_global_id" in source.read_text() else [])
                    if number % len(WAVE_SIZES) == index:
                        theirs = clangs_kernels(source, processor)
                        self.compare_with_clang(code.kernels[source.stem], theirs[source.stem])

    def test_every_kind_of_argument_in_a_module_of_several_kernels(self):
        code = self.finalize(HERE / "arguments.cl", "gfx90a", "-cl-std=CL2.0")
        theirs = clangs_kernels(HERE / "arguments.cl", "gfx90a")
        self.assertEqual(list(code.kernels), ["mixed", "shaped", "narrow"])
        for name, kernel in code.kernels.items():
            with self.subTest(name):
                self.check_kernel(code, name, "gfx90a")
                self.compare_with_clang(kernel, theirs[name])
        self.assertEqual(code.kernels["mixed"][".kernarg_segment_align"], 128)
        self.assertEqual([kernel[".max_flat_workgroup_size"] for kernel in code.kernels.values()], [1024, 96, 1024])
        self.assertEqual([(code.descriptor(name).item_ids, code.descriptor(name).group_ids) for name in code.kernels],
                         [(1, 0b001), (3, 0b101), (1, 0b001)])

    def test_options_choose_a_kernel_and_its_group(self):
        code = self.finalize(HERE / "arguments.cl", "gfx1100", "-cl-std=CL2.0", "--kernel", "narrow", "--local", "32,2")
        self.assertEqual(list(code.kernels), ["narrow"])
        self.assertEqual(code.kernels["narrow"][".reqd_workgroup_size"], [32, 2, 1])
        self.assertEqual(code.kernels["narrow"][".max_flat_workgroup_size"], 64)

    def test_plain_hsail_has_arguments_by_value(self):
        Path("k.hsail").write_text(HEADER + """
            prog kernel &k(kernarg_u8 %a, kernarg_u64 %p, align(32) kernarg_u16 %b[3])
            { maxflatworkgroupsize 128; ld_kernarg_u64 $d0, [%p]; st_global_u32 1, [$d0]; ret; };""")
        code = self.finalize("k.hsail", "gfx803")
        self.check_kernel(code, "k", "gfx803")
        self.assertEqual([(arg[".name"], arg[".value_kind"], arg[".offset"], arg[".size"])
                          for arg in code.kernels["k"][".args"]],
                         [("a", "by_value", 0, 1), ("p", "by_value", 8, 8), ("b", "by_value", 32, 6)])
        self.assertEqual(code.kernels["k"][".max_flat_workgroup_size"], 128)

    def test_variables_have_symbols_values_and_relocations(self):
        Path("k.hsail").write_text(HEADER + f"prog global_u32 &sparse[100] = u32[](7, {98 * '0, '}9);" + """
            prog global_u64 &link;
            pragma "halyard.address", &link, 0, &sparse, 12;
            decl prog global_u32 &hosts;
            global_u32 &hidden;
            prog kernel &k() { ld_global_u32 $s0, [&hosts]; st_global_u32 $s0, [&hidden]; ret; };
            """)
        code = self.finalize("k.hsail", "gfx90a")
        self.assertEqual({name: (symbol.type, symbol.size) for name, symbol in code.symbols.items() if name != "k"},
                         {"k.kd": ("Object", 64), "sparse": ("Object", 400), "link": ("Object", 8),
                          "hosts": ("None", 0)})
        sparse, link = code.symbols["sparse"].address, code.symbols["link"].address
        self.assertEqual(code.read(sparse, 400), b"\7" + bytes(395) + b"\x09\0\0\0")
        self.assertIn(f"0x{link:X} R_AMDGPU_RELATIVE64 - 0x{sparse + 12:X}\n", code.report)
        self.assertRegex(code.report, "R_AMDGPU_ABS64 hosts 0x0")
