"""Kernels in plain HSAIL that need the runtime: groups that wait for later ones, and failures."""

from pathlib import Path

import numpy as np
from harness import CommandTest

# Each group counts itself in, waits until all have, and notes the count.
RENDEZVOUS = """module &m:1:0:$full:$large:$default;
global_u32 &arrived = 0;
prog kernel &meet(kernarg_u64 %out)
{
    atomicnoret_add_global_screl_agent_u32 [&arrived], 1;
    gridsize_u32 $s1, 0;
@wait:
    atomic_ld_global_scacq_agent_b32 $s0, [&arrived];
    cmp_lt_b1_u32 $c0, $s0, $s1;
    cbr_b1 $c0, @wait;
    ld_kernarg_u64 $d0, [%out];
    workitemabsid_u64 $d1, 0;
    mad_u64 $d0, $d1, 4, $d0;
    st_global_u32 $s0, [$d0];
    ret;
};
"""

TRAP = """module &m:1:0:$full:$large:$default;
prog kernel &trap()
{
    workitemabsid_u32 $s0, 0;
    cmp_ne_b1_u32 $c0, $s0, 7;
    cbr_b1 $c0, @end;
    debugtrap_u32 42;
@end:
    ret;
};
"""

DEVICES = [{}, {"HALYARD_DEVICE": "interp"}]


class PlainHsail(CommandTest):
    def test_more_groups_than_threads_meet(self):
        Path("meet.hsail").write_text(RENDEZVOUS)
        for device in DEVICES:
            self.halyard("run meet.hsail --grid 800 --local 20 out:uint32:800:out.npy", HALYARD_THREADS="1", **device)
            np.testing.assert_array_equal(np.load("out.npy"), 800)

    def test_a_trap_fails_a_short_launch_and_a_long_one(self):
        Path("trap.hsail").write_text(TRAP)
        for device in DEVICES:
            for grid in (8, 1 << 24):
                message = "trap.hsail:7:5: error: kernel 'trap' reached debugtrap 42"
                self.halyard(f"run trap.hsail --grid {grid}", status=1, says=message, **device)
