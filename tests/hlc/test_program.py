"""halyard-hlc's interface, its messages, and the forms of HSAIL that the finalizer's speed depends on."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import HLC, CompilerTest, run_hlc
from sources import KERNELS, build_options, crowded_kernel


def kernel(body: str, parameters: str = "global int *p, int n") -> str:
    return f"kernel void k({parameters})\n{{\n{body}\n}}\n"


class Interface(CompilerTest):
    def test_writes_brig(self) -> None:
        self.assertEqual(run_hlc(kernel(""), emit="brig").stdout[:8], b"HSA BRIG")

    def test_empty_source_and_byte_order_mark(self) -> None:
        self.assertNotIn("kernel", self.compile(""))
        self.assertIn("prog kernel &k(", self.compile("\ufeff" + kernel("")))

    def test_macros(self) -> None:
        self.assertRegex(self.compile(kernel("*p = A + B;"), "-D", "A=40", "-DB=2"), r"st_global\S* 42,")
        self.compile("#if defined __NVPTX__ || !defined __IMAGE_SUPPORT__ || !cl_khr_fp64\n#error\n#endif")

    def test_bad_options(self) -> None:
        for option in ("-load", "-cl-std=CL9.9", "-I", "@file", "other.cl"):
            self.assertIn(f"build option '{option}'", self.refusal("", option, status=2))

    def test_warnings(self) -> None:
        source = kernel("n == 1;")
        self.assertIn(b"input.cl:3:3: warning:", run_hlc(source).stderr)
        self.assertEqual(run_hlc(source, "-w").stderr, b"")
        self.assertIn("input.cl:3:3: error:", self.refusal(source, "-Werror"))

    def test_lists_included_files(self) -> None:
        with tempfile.TemporaryDirectory(suffix=' a\\"b') as folder, tempfile.TemporaryFile() as listing:
            Path(folder, "near.h").write_text("#include <far.h>")
            Path(folder, "sub").mkdir()
            Path(folder, "sub/far.h").write_text(kernel(""))
            command = [
                "sh",
                "-c",
                '"$@" 3>&1 >/dev/null',
                "sh",
                HLC,
                "--name",
                f"{folder}/a.cl",
                "--",
                "-I",
                f"{folder}/sub",
            ]
            subprocess.run(command, input=b'#include "near.h"', stdout=listing, check=True)
            listing.seek(0)
            self.assertEqual(listing.read().decode(), f"{folder}/near.h\n{folder}/sub/far.h\n")

    def test_own_overloads_leave_the_builtins(self) -> None:
        overload = "__attribute__((overloadable)) int max(int a, int b, int c) { return max(a, max(b, c)); }\n"
        self.assertIn("max_s32", self.compile(overload + kernel("*p = max(n, *p, 3);")))
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "own.h").write_text(overload)
            self.assertIn("max_s32", self.compile('#include "own.h"\n' + kernel("*p = max(n, *p, 3);"), "-I", folder))

    def test_reference_assembler_accepts_the_test_kernels(self) -> None:
        for path in KERNELS.glob("*.cl"):
            self.compile(path.read_text(), f"-I{KERNELS}", *build_options(path.read_text()))
        self.assertRegex(self.compile(crowded_kernel()[0]), r"ld_spill.*\n    cvt_b1_u32")

    def test_reference_assembler_accepts_an_object(self) -> None:
        source = """typedef struct { int a[3]; } S; S größe(S s, local char *l); extern constant int far[];
            constant int *constant near = far + 1;
            float4 look(read_only image2d_t image) { return read_imagef(image, (int2)get_global_id(0)); }
            kernel void k(S s, local char *l) { printf("%d", größe(s, l).a[*near]); }"""
        text = self.compile(source, unit="object")
        self.assertIn("decl prog function &function..gr.c3.b6.c3.9fe(", text)
        self.assertIn("prog function &function..k(", text)

    def test_partial_groups_follow_the_language(self) -> None:
        allowed = [("-cl-std=CL2.0",), ("-cl-std=CL3.0",), ("-cl-std=CLC++",)]
        for options in [*allowed, (), ("-cl-std=CLC++", "-cl-uniform-work-group-size")]:
            self.assertEqual("halyard.partial_groups" in self.compile(kernel(""), *options), options in allowed)

    def test_a_constructor_that_cannot_run_is_refused(self) -> None:
        source = "struct A { int id; A() : id(get_global_id(0)) {} } a;" + kernel("*p = a.id;")
        self.assertIn("constructor of a program-scope object", self.refusal(source, "-cl-std=CLC++2021"))

    def test_any_name(self) -> None:
        long_name = "x" * 2000
        names = ("größe", "a$b", "__hsa_k", "barrier_", "ret", long_name)
        text = self.compile("".join(f"kernel void {name}(int {name}, int spill) {{}}" for name in names))
        self.assertIn("prog kernel &ret(", text)
        for spelling in (r"gr\303\266\303\237e", "a$b", "__hsa_k", long_name):
            self.assertIn(f'pragma "halyard.name", "{spelling}";', text)

    def test_attributes(self) -> None:
        text = self.compile("__attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(uint4))) " + kernel(""))
        self.assertIn('"halyard.attributes", "reqd_work_group_size(8,4,1) vec_type_hint(uint4)"', text)
        self.assertIn("requiredworkgroupsize 8,4,1;", text)

    def test_argument_descriptions(self) -> None:
        text = self.compile("typedef float real;" + kernel("", "const global real *restrict a, local int *b, uchar3 c"))
        self.assertIn('"global", "a", "real*", "float*", 3;', text)
        self.assertIn('"value", "c", "uchar3", "uchar3", 0;', text)
        self.assertIn("kernarg_u32 %b,", text)
        self.assertIn("align(4) kernarg_u8 %c[4])", text)


class Errors(CompilerTest):
    def test_syntax(self) -> None:
        self.assertRegex(self.refusal(kernel("*p = m;")), r"input.cl:3:6: error: .*'m'\n\*p = m;\n     \^")

    def test_recursion(self) -> None:
        source = "int g(int);\nint f(int n) { return g(n); }\nint g(int n) { return f(n); }\n" + kernel("*p = f(n);")
        self.assertIn("input.cl:3:23: error: recursive call to 'f'", self.refusal(source))

    def test_undefined_names(self) -> None:
        self.assertIn(
            "input.cl:3:6: error: function 'f' is not defined", self.refusal("int f(int);" + kernel("*p = f(n);"))
        )
        self.assertRegex(self.refusal("extern constant int c;" + kernel("*p = c;")), "input.cl:3:.*'c' is declared but")

    def test_unsupported(self) -> None:
        self.assertRegex(self.refusal(kernel('__asm volatile("nop");')), "input.cl:3:.*inline assembly")

    def test_variables_keep_their_names(self) -> None:
        helper = "void f(int n) { volatile char a[1L << 32]; a[n] = 1; }"
        for source in helper + kernel("f(n);"), kernel("local volatile char a[1L << 32]; a[n] = 1;"):
            self.assertIn("variable 'a' is too large", self.refusal(source))
        helper = "void f(int i) { volatile char a[9], n[9]; a[i] = n[i]; }"
        text = self.compile(helper + kernel("f(n); f(*p);"))
        self.assertIn("private_u8 %a[9]", text)
        self.assertEqual(len(set(re.findall(r"private_u8 (%[an](?:\.\d+)?)\[", text)) - {"%n"}), 4)


class Forms(CompilerTest):
    def opcodes(self, source: str) -> list[str]:
        lines = re.findall(r"^    ([a-z]\S*)[ ;]", self.compile(source).split("{")[1], re.MULTILINE)
        return [word for word in lines if not re.match("pragma|loc|ld_kernarg", word)]

    def test_indices_stay_narrow(self) -> None:
        opcodes = self.opcodes(kernel("for (int i = get_global_id(0); i < n; i++) p[2 * i + 1] = i;"))
        self.assertEqual(
            [name for name in opcodes if "64" in name], ["cvt_u32_u64", "cvt_s64_s32", "shl_u64", "add_u64"]
        )

    def test_local_addresses_have_32_bits(self) -> None:
        opcodes = self.opcodes(kernel("p[get_local_id(0) * 3 + n] = 1;", "local int *p, int n"))
        self.assertEqual([name for name in opcodes if "64" in name], [])

    def test_no_wrap_hints(self) -> None:
        self.assertRegex(self.compile(kernel("*p = n + 1;")), r'"halyard.hint", 1;\n    add_u32')
        self.assertNotIn("halyard.hint", self.compile(kernel("*p = n + 1U;")))

    def test_builtins_that_are_few_opcodes(self) -> None:
        for call, expected in (
            ("mul_hi(n, m)", ["mulhi_s32"]),
            ("clamp(n, m, 9)", ["max_s32", "min_s32"]),
            ("mad24(n, m, 1)", ["mul_u32", "add_u32"]),
            ("as_int(pow(x, 2.0f))", ["mul_f32"]),
            ("convert_int_sat_rte(x)", ["cvt_neari_sat_s32_f32"]),
            ("as_int(rsqrt(x * x + 1))", ["mad_f32", "nrsqrt_f32"]),
        ):
            opcodes = self.opcodes(kernel(f"*p = {call};", "global int *p, int n, int m, float x"))
            self.assertEqual(opcodes[:-2], expected, call)

    def test_exponentials_have_no_branch_or_table(self) -> None:
        text = self.compile(kernel("*p = pow(exp(x), log(x));", "global float *p, float x"))
        self.assertNotRegex(text, "cbr|ld_global")

    def test_small_arrays_become_registers(self) -> None:
        body = """float a[8][8] = {0};
            for (int k = 0; k < n; k++)
                for (int i = 0; i < 8; i++) for (int j = 0; j < 8; j++) a[i][j] += p[k + i] * p[k * n + j];
            for (int i = 0; i < 8; i++) for (int j = 0; j < 8; j++) p[i * n + j] = a[i][j];"""
        text = self.compile(kernel(body, "global float *p, int n"))
        self.assertNotIn("private", text)
        self.assertEqual(text.count("mad_f32"), 64)

    def test_struct_argument_is_read_in_place(self) -> None:
        text = self.compile("typedef struct { int a[99]; } S;" + kernel("*p = s.a[n];", "global int *p, S s, int n"))
        self.assertNotIn("private", text)

    def test_hidden_arguments_only_where_used(self) -> None:
        self.assertNotRegex(self.compile(kernel("*p = get_local_id(0);")), "global_offset|printf_buffer|workgroup")

    def test_restrict_gives_alias_classes(self) -> None:
        text = self.compile(kernel("a[n] = b[n];", "global int *restrict a, global int *restrict b, int n"))
        self.assertEqual(len(set(re.findall(r"equiv\(\d+\)", text))), 2)

    def test_restrict_does_not_pass_a_barrier(self) -> None:
        source = kernel("*a = n; barrier(CLK_LOCAL_MEM_FENCE); *p = *a;", "local int *restrict a, global int *p, int n")
        self.assertRegex(
            " ".join(self.opcodes(source)), "st_group.* memfence_screl_wg barrier memfence_scacq_wg ld_group"
        )

    def test_volatile(self) -> None:
        text = self.compile(kernel("*c = *p;", "volatile global int *p, volatile global char *c"))
        self.assertRegex(text, r'(?s)atomic_ld_global_rlx.*"halyard.hint", 4;\n    st_global')

    def test_endless_loop_stays(self) -> None:
        self.assertRegex(self.compile(kernel("while (n) {} *p = 1;")), r"(?s)(@L\d+):.*br\S* .*\1;")


if __name__ == "__main__":
    unittest.main()
