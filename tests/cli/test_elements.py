"""An assignment to some elements of a vector in memory leaves the others alone."""

import re
from pathlib import Path

import numpy as np
from harness import CommandTest

# Work-item i owns the elements 2 * (i % 4) and the next of vector i / 4. They all meet in one wavefront.
SHARING = """
#define FILL(v, T)                                              \\
    switch (i % 4) {                                            \\
    case 0: v.s0 = 2 * i; v.s1 = 2 * i; v.s1++; break;          \\
    case 1: v.s32 = (T##2)(2 * i + 1, 2 * i); break;            \\
    case 2: v.hi.lo = (T##2)(0, 1); v.s45 += (T)(2 * i); break; \\
    }                                                           \\
    if (i % 4 == 3) v[(uchar)(3 + i % 4)] = 2 * i;              \\
    if (i % 4 == 3) v[4 + i % 4] = v[3 + get_local_id(0) % 4] + 1;

#define KERNELS(T, QUALIFIER)                                              \\
    kernel void global_##T(QUALIFIER global T##8 *p) {                     \\
        int i = get_global_id(0);                                          \\
        FILL(p[i / 4], T)                                                  \\
    }                                                                      \\
    kernel void local_##T(global T##8 *p) {                                \\
        local T##8 tile[4];                                                \\
        int i = get_global_id(0);                                          \\
        FILL(tile[i / 4], T)                                               \\
        barrier(CLK_LOCAL_MEM_FENCE);                                      \\
        if (i < 4) p[i] = tile[i];                                         \\
    }
KERNELS(float, )
KERNELS(uchar, )
KERNELS(long, volatile)

void put(int4 *v, int k, int x) { (*v)[k] = x; }
kernel void generic_int(global int8 *vectors) {
    int4 *p = (int4 *)vectors;
    int i = get_global_id(0);
    int4 own = 0;
    put(&own, i % 4, 2 * i);
    put(p + i / 2, 2 * i % 4, own[i % 4]);
    put(p + i / 2, 2 * i % 4 + 1, own[i % 4] + 1);
}
"""


class Elements(CommandTest):
    def test_work_items_share_a_vector(self):
        Path("k.cl").write_text(SHARING)
        self.halyard("compile k.cl -cl-std=CL3.0 -o k.brig")
        names = [f"{space}_{kind}" for space in ("global", "local") for kind in ("float", "uchar", "long")]
        for name in [*names, "generic_int"]:
            for device, flag in ("host", ""), ("interp", ""), ("host", "--check-races"):
                with self.subTest(name=name, device=device, flag=flag):
                    line = f"run k.brig --kernel {name} {flag} --grid 16 --local 16 out:4:p.npy"
                    self.assertEqual(self.halyard(line, HALYARD_DEVICE=device).stderr, "")
                    np.testing.assert_array_equal(np.load("p.npy").ravel(), np.arange(32))

    def test_what_is_stored(self):
        whole = ["st_v4"]
        bodies = {
            "p->y = x;": ["st"],
            "p->s13 = x;": ["st", "st"],
            "((global float3 *)p)->hi = x;": ["st"],
            "p->x = x; p->y = 2; p->z = x * x; p->w = sqrt(x);": whole,
            "p += get_global_id(0); p->x += x; p->y *= x; p->z -= x; p->w += 1;": ["ld_v4", *whole],
            "p->x = x; p->y = q->x; p->z = q->y;": ["st", "ld", "st", "ld", "st"],
            "float4 t = *p; t.y = x; *p = t; q->x = 1;": ["ld_v4", *whole, "st"],
            "*p = (float4)(p->x, x, p->zw);": ["ld_v4", *whole],
        }
        head = "kernel void k{}(global float4 *p, global float4 *q, float x) {{ {} }}\n"
        sources = [head.format(number, body) for number, body in enumerate(bodies)]
        found = []
        for source in "".join(sources[:-1]), sources[-1]:
            Path("k.cl").write_text(source)
            self.halyard("compile k.cl -o k.hsail")
            found += Path("k.hsail").read_text().split("kernel &k")[1:]
        for (body, expected), text in zip(bodies.items(), found, strict=True):
            self.assertEqual(re.findall(r"\b((?:ld|st)(?:_v\d)?)_global", text), expected, body)

    def test_a_shuffle_in_a_macro_is_no_assignment_to_elements(self):
        Path("k.cl").write_text(
            "#define MIX v = __builtin_shufflevector(v, w, 1, 0, 4, 5)\n"
            "kernel void k(global int4 *p, int4 w) { local int4 v; v = w + 10; MIX; *p = v; }"
        )
        self.halyard("run k.cl --grid 1 out:1:p.npy 0,1,2,3")
        self.assertEqual(list(np.load("p.npy").ravel()), [11, 10, 0, 1])

    def test_joining_keeps_the_order_of_accesses(self):
        body = "p[0].x = p[0].x + 10; p[0][k] = 20; p[0].y += 1; p[1].x = p[0].y; p[1].y = p[1][k - 1] + 1;"
        Path("k.cl").write_text(f"kernel void k(global int4 *p, int k) {{ {body} }}")
        self.halyard("run k.cl --grid 1 out:2:p.npy 1")
        self.assertEqual(list(np.load("p.npy").ravel()), [10, 21, 0, 0, 21, 22, 0, 0])
