"""What the instructions are, that llc takes all that we write, and what is refused."""

import os
import re
from pathlib import Path

from objects import HEADER, HERE, ROOT, WAVE_SIZES, ObjectTest, output_of


class Instructions(ObjectTest):
    def check(self, processor, wanted):
        """`wanted` has, for each kernel of code.hsail, the starts of instructions that come in that order."""
        code = self.finalize(HERE / "code.hsail", processor)
        listings = code.code()
        for name, instructions in wanted.items():
            with self.subTest(name):
                self.assertRegex(listings[name], "(?m)^" + "(?:.*\n)+?".join(instructions))
        self.assertNotRegex(listings["product_and_sum"], "v_(fma|mad|mac)")
        self.assertNotRegex(listings["group_atomic"] + listings["relaxed"], "buffer_")
        self.assertEqual(code.descriptor("exchange").group, 1024)
        self.assertEqual(code.descriptor("uneven_barrier").group, 12 + 8)
        self.assertGreaterEqual(code.descriptor("indexed").private, 4000)
        self.assertTrue(code.descriptor("indexed").has_scratch)
        self.assertTrue(code.descriptor("flat").has_scratch)
        self.assertFalse(code.descriptor("exchange").has_scratch)
        return code

    def test_gcn_3(self):
        code = self.check("gfx803", {
            "exchange": ["s_mov_b32 m0, -1", "ds_write_b32", "s_waitcnt.*lgkmcnt\\(0\\)", "s_barrier", "ds_read_b32"],
            "uneven_barrier": ["ds_write_b32 .* offset:12\n"],
            "group_atomic": ["ds_max_rtn_i32"],
            "relaxed": ["flat_atomic_inc"],
            "acquire": ["flat_load_dword .* glc", "s_waitcnt vmcnt\\(0\\)", "buffer_wbinvl1_vol"],
            "indexed": ["buffer_store_dword .* offen", "buffer_load_dword .* offen"],
            "flat": ["s_load_dword.* 0x4[04]\n", "flat_store_dword"],
            "lanes": ["ds_bpermute_b32"],
            "wide_wave": ["ds_bpermute_b32"],
            "quotient": ["v_div_scale_f32", "v_div_fmas_f32", "v_div_fixup_f32"],
            "trap": ["s_trap 2"]})
        self.assertTrue(code.descriptor("flat").has_queue and code.descriptor("flat").has_flat_scratch)
        self.assertTrue(code.descriptor("trap").has_queue)

    def test_cdna_2(self):
        code = self.check("gfx90a", {
            "exchange": ["ds_write_b32", "s_waitcnt.*lgkmcnt\\(0\\)", "s_barrier", "ds_read_b32"],
            "group_atomic": ["ds_max_rtn_i32"],
            "relaxed": ["global_atomic_inc"],
            "acquire": ["global_load_dword .* glc", "s_waitcnt vmcnt\\(0\\)", "buffer_wbinvl1_vol"],
            "system": ["buffer_wbl2", "global_atomic_swap", "buffer_invl2"],
            "flat": ["s_mov_b64 .*src_(shared|private)_base", "flat_store_dword"],
            "lanes": ["ds_bpermute_b32"],
            "time": ["s_memrealtime"]})
        self.assertNotIn("buffer_invl2", code.code()["acquire"])
        self.assertTrue(code.descriptor("flat").has_flat_scratch)

    def test_rdna_3(self):
        code = self.check("gfx1100", {
            "exchange": ["ds_store_b32", "s_waitcnt.*lgkmcnt\\(0\\)", "s_barrier", "buffer_gl0_inv", "ds_load_b32"],
            "group_atomic": ["ds_max_rtn_i32"],
            "relaxed": ["global_atomic_inc_u32"],
            "acquire": ["global_load_b32 .* glc", "s_waitcnt vmcnt\\(0\\)", "buffer_gl1_inv"],
            "indexed": ["scratch_store_b32", "scratch_load_b32"],
            "lanes": ["ds_bpermute_b32"],
            "wide_wave": ["ds_store_b32", "s_barrier", "ds_load_b32"],
            "time": ["s_sendmsg_rtn_b64 .*REALTIME"]})
        self.assertEqual((code.descriptor("lanes").group, code.descriptor("wide_wave").group), (0, 4096))


class Coverage(ObjectTest):
    """llc verifies what it reads. The processors take turns, and nothing may be left for a library."""

    def check_links(self, sources):
        self.assertTrue(sources)
        for number, source in enumerate(sources):
            with self.subTest(source.name):
                code = self.finalize(source, list(WAVE_SIZES)[number % len(WAVE_SIZES)])
                self.assertTrue(code.kernels)
                self.assertEqual(set(code.symbols), {name + end for name in code.kernels for end in ("", ".kd")})

    def test_cases(self):
        self.check_links(sorted(ROOT.glob("tests/cases/*.cl")))

    def test_programs_of_the_opcode_tests(self):
        caller = """prog kernel &k(kernarg_u64 %out) { workitemabsid_u32 $s0, 0;
            { arg_u32 %r; arg_u32 %a; st_arg_u32 $s0, [%a]; call &answer(%r)(%a); ld_arg_u32 $s1, [%r]; }
            ld_kernarg_u64 $d0, [%out]; st_global_u32 $s1, [$d0]; ret; };"""
        for program in ROOT.glob("tests/opcodes/programs/*.hsail"):
            if program.stem not in ("images", "fbarriers"):
                Path(program.name).write_text(HEADER + program.read_text() + caller)
        self.check_links(sorted(Path().glob("*.hsail")))

    def test_random_kernels(self):
        for seed in range(1, 19):
            Path(f"{seed}.hsail").write_text(output_of(os.environ["RANDOM_KERNELS"], "--print", str(seed)))
        self.check_links(sorted(Path().glob("*.hsail")))


class Command(ObjectTest):
    def refusal(self, name, text, *options):
        Path(name).write_text(text)
        errors = self.halyard("finalize", name, "--target", "amdgcn-gfx90a", "-o", "k.co", *options, status=1).stderr
        self.assertFalse(Path("k.co").exists())
        return errors

    def test_opencl_that_is_refused(self):
        for parameters, body, message in [
            ("int x", 'printf("%d", x);', "calls printf"),
            ("write_only image2d_t to", "write_imagef(to, 0, 1);", "takes the image 'to'"),
            ("global int *p", "local int a[16385]; a[*p] = 1; *p = a[p[1]];", "needs 65540 bytes of group memory"),
            ("global int *p", "int a[40000]; a[*p] = 1; *p = a[p[1]];", "needs 160000 bytes of private memory"),
        ]:
            with self.subTest(message):
                self.assertRegex(self.refusal("k.cl", f"\n\nkernel void k({parameters}) {{ {body} }}"),
                                 rf"k\.cl:3:.* error: kernel 'k' {message}")

    def test_hsail_that_is_refused(self):
        for text, message in [
            ("kernel &k() {\nsignalnoret_st_rlx_b64_sig64 $d0, 1; ret; };", "uses 'signalnoret'"),
            ("function &f()() {\nldqueuereadindex_global_rlx_u64 $d0, [$d1]; ret; };\n"
             "kernel &k() { { call &f()(); } ret; };", "uses 'ldqueuereadindex'"),
            ('extension "IMAGE"; kernel &k() {\nqueryimage_1d_width_u32_roimg $s0, $d0; ret; };', "uses 'queryimage'"),
            ("kernel &k() { fbarrier %f;\nwaitfbar %f; ret; };", "fine-grained barrier"),
            ('kernel &k(kernarg_u8 %a,\nalign(16) kernarg_u64 %p) { pragma "halyard.arg", "value"; '
             'pragma "halyard.arg", "global"; ret; };', "argument 'p' of kernel 'k' has an alignment"),
            ("\nkernel &k.kd() { ret; };", "'k.kd' cannot be a symbol"),
            ("\nkernel &llvm.trap() { ret; };", "'llvm.trap' cannot be a symbol"),
            ('kernel &a() { ret; };\nkernel &b() { pragma "halyard.name", "a"; ret; };', "two symbols named 'a'"),
        ]:
            with self.subTest(message):
                self.assertRegex(self.refusal("k.hsail", HEADER + text), rf"k\.hsail:3:\d+: error: .*{message}")

    def test_the_most_private_memory_fits(self):
        text = HEADER + """kernel &k() { private_u8 %%a[%d]; workitemid_u32 $s0, 0; st_private_u8 1, [%%a][$s0];
            ld_private_u8 $s0, [%%a][9]; st_global_u8 $s0, [8]; ret; };"""
        most = int(re.search(r"at most (\d+)", self.refusal("k.hsail", text % 200000))[1])
        Path("k.hsail").write_text(text % most)
        self.assertGreaterEqual(self.finalize("k.hsail", "gfx90a").descriptor("k").private, most)

    def test_an_unknown_processor_is_bad_usage(self):
        for target in "amdgcn", "amdgcn-", "amdgcn-gfx9000", "amdgcn_gfx90a":
            errors = self.halyard("finalize", HERE / "code.hsail", "--target", target, "-o", "k.co", status=2).stderr
            self.assertIn(f"'{target}' names no known GPU", errors)

    def test_only_the_text_needs_no_llvm(self):
        words = "finalize", HERE / "code.hsail", "--target", "amdgcn-gfx90a", "--kernel", "trap"
        self.halyard(*words, "-o", "k.ll", PATH=".")
        self.assertIn('define protected amdgpu_kernel void @"trap"', Path("k.ll").read_text())
        self.assertIn("llc-19", self.halyard(*words, "-o", "k.co", status=1, PATH=".").stderr)
        self.assertIn("s_trap 2", self.halyard(*words, "--show-asm").stdout)
