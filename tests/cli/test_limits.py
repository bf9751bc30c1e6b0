"""Each limit of docs/limits.md is refused by name. test_compiler.py has those on the compiler's process."""

import os
import threading
from pathlib import Path

from harness import COPY, CommandTest

HEADER = "module &m:1:0:$full:$large:$default;\n"


def kernel(body, functions="", arguments=""):
    return f"{HEADER}{functions}prog kernel &k({arguments}) {{\n{body}\nret;\n}};\n"


def call_tree(depth, width, leaf=""):
    """Each function calls the one before it `width` times."""
    functions = f"function &f0()() {{ {leaf} ret; }};\n"
    for n in range(1, depth):
        functions += f"function &f{n}()() {{ {f'{{ call &f{n - 1}()(); }}' * width} ret; }};\n"
    return kernel(f"{{ call &f{depth - 1}()(); }}", functions)


def nested_branches(depth):
    store = "st_global_u32 $s0, [$d0];"
    tests = "".join(f"cmp_eq_b1_u32 $c0, $s0, {n}; cbr_b1 $c0, @l{n}; {store}\n" for n in range(depth))
    ends = "".join(f"@l{n}: {store}\n" for n in reversed(range(depth)))
    start = "ld_kernarg_u64 $d0, [%p]; ld_global_u32 $s0, [$d0];"
    return kernel(start + tests + ends, arguments="kernarg_u64 %p")


def using(segment, size):
    body = f"{segment}_u8 %a[{size}]; workitemabsid_u32 $s0, 0; st_{segment}_u8 1, [%a][$s0];"
    return kernel(body)


class Sizes(CommandTest):
    def test_files_that_are_too_large(self):
        for name, limit, says in (
            ("k.cl", 64 << 20, "64 MiB"),
            ("k.hsail", 1 << 30, "1 GiB"),
            ("k.brig", 1 << 30, "1 GiB"),
        ):
            with open(name, "wb") as file:
                file.truncate(limit + 1)
            self.halyard(f"compile {name} -o out.brig", 1, [name, f"limit of {says}"])

    def test_a_file_with_no_end(self):
        Path("k.cl").symlink_to("/dev/zero")
        self.halyard("compile k.cl -o out.brig", 1, "limit of 64 MiB")
        Path("in.npy").symlink_to("/dev/zero")
        self.halyard("run copy.hsail --grid 0 in.npy null", 1, "limit of 1 GiB for a pipe or device")

    def test_a_pipe_is_read_once(self):
        """The report, which quotes the line, must not wait for a second writer."""
        source = "kernel void k(global int *p) { p[1] = 0; }"
        os.mkfifo("k.cl")
        threading.Thread(target=Path("k.cl").write_text, args=[source], daemon=True).start()
        self.halyard("compile k.cl -o k.brig")
        self.halyard("run k.brig --check --grid 1 out:1:p.npy", 1, "k.cl:1:")
        self.assertIn("k.cl:1:", self.halyard("explain k.brig --target x86-avx2").stdout)


class Kernels(CommandTest):
    def refuses(self, text, says, targets=("x86-avx2",)):
        Path("k.hsail").write_text(text)
        self.halyard("run k.hsail --grid 1", 1, ["k.hsail:", says])
        for target in targets:
            self.halyard(f"finalize k.hsail --target {target} -o k.out", 1, ["k.hsail:", says])

    def accepts(self, text, flags=""):
        Path("k.hsail").write_text(text)
        self.halyard(f"run k.hsail --grid 1 {flags}")

    def test_inlining(self):
        self.accepts(call_tree(10, 2))
        self.refuses(call_tree(100, 2), "limit of 65536 calls")
        recursive = call_tree(100, 2, "{ call &f0()(); }")
        self.refuses(recursive, "limit of 65536 calls")
        labels = "".join(f"@l{n}: " for n in range(5000))
        self.refuses(call_tree(11, 2, labels), "limit of 4194304 statements")
        variables = "".join(
            line.format(n) for line in ("private_u32 %v{};", "st_private_u32 0, [%v{}];") for n in range(64)
        )
        self.refuses(call_tree(11, 2, variables), "limit of 65535 variables", targets=())

    def test_an_instruction_may_be_many_operations(self):
        switch = f"workitemabsid_u32 $s0, 0; sbr_u32 $s0 [{'@a, @b, ' * 2000}@a]; @a: nop; @b:"
        Path("k.hsail").write_text(call_tree(13, 2, switch))
        self.halyard("run k.hsail --grid 1", 1, "limit of 4194304 operations")

    def test_nesting(self):
        self.accepts(call_tree(255, 1))
        self.refuses(call_tree(256, 1), "nest past the limit of 256")
        self.refuses(call_tree(3000, 1), "nest past the limit of 2048")
        Path("k.hsail").write_text(nested_branches(1100))
        for target in "x86-avx2", "spirv":
            self.halyard(f"finalize k.hsail --target {target} -o k.out", 1, "nest past the limit of 1024")

    def test_memory(self):
        self.accepts(using("group", 1 << 20))
        everywhere = "x86-avx2", "ptx", "spirv"
        self.refuses(using("group", (1 << 20) + 1), "local memory, but the limit is 1048576", everywhere)
        self.refuses(using("group", 1 << 31), "limit of 16777216 bytes of group memory")
        self.refuses(using("private", (16 << 20) + 1), "limit of 16777216 bytes of private memory", everywhere)
        self.refuses(kernel("", arguments="kernarg_u8 %a[65537]"), "arguments, but the limit is 65536")
        self.refuses(kernel("", f"global_u8 &a[{1 << 41}];\n"), "limit of 1 TiB")

    def test_work_groups(self):
        self.accepts(kernel("requiredworkgroupsize 4096, 1, 1;"), "--local 4096")
        for size in "64, 64, 2", "65537, 1, 1", "2147483648, 2147483648, 4":
            self.refuses(kernel(f"requiredworkgroupsize {size};"), "the limit is 4096 work-items")
        Path("k.hsail").write_text(kernel("requiredworkgroupsize 1025, 1, 1;"))
        for target in "ptx", "spirv":
            self.halyard(f"finalize k.hsail --target {target} -o k.out", 1, "the limit is 1024 work-items")

    def test_other_kernels_of_the_program_still_run(self):
        Path("k.hsail").write_text(COPY + using("group", 2 << 20).removeprefix(HEADER))
        self.halyard("run k.hsail --kernel copy --grid 0 null null")
        self.halyard("run k.hsail --kernel k --grid 1", 1, "local memory, but the limit is 1048576")

    def test_grids(self):
        self.halyard("run copy.hsail --grid 4294967296 null null", 2, "to 4294967295")
        self.halyard("run copy.hsail --grid 4294967295,4294967295 null null", 1, "fewer than 2^63 work-items")
        self.halyard("run copy.hsail --grid 4097 --local 4097 null null", 1, "to 4096 work-items")


class Sources(CommandTest):
    def refuses(self, source, says):
        Path("k.cl").write_text(source)
        self.halyard("compile k.cl -o k.brig", 1, ["k.cl:", says])

    def test_inlining(self):
        functions = "".join(f"int f{n + 1}(int x) {{ return f{n}(f{n}(x)); }}\n" for n in range(100))
        source = f"int f0(int x) {{ return x * x + 1; }}\n{functions}kernel void k(global int *p) {{ *p = f100(*p); }}"
        self.refuses(source, "limit of 33554432 instructions")

    def test_nesting(self):
        self.refuses(f"kernel void k() {'{' * 300}{'}' * 300}", "nesting level exceeded maximum of 256")
        self.refuses('#include "k.cl"\n', "#include nested too deeply")
