/*!
[config]
name: halt-path-and-uneven-barrier
clc_version_min: 11
kernel_name: rotate_ring

[test]
name: 3 turns of 12
dimensions: 1
global_size: 12 0 0
local_size: 12 0 0
arg_out: 0 buffer int[12] 3 4 5 6 7 8 9 10 11 0 1 2
arg_in: 1 buffer int[12] 3 3 3 3 3 3 3 3 3 3 3 3
!*/

// No compiler can tell that all work-items make equally many turns, or that none halts.
kernel void rotate_ring(global int *out, global const int *turns)
{
    local int ring[12];
    int id = get_local_id(0), held = id;
    for (int turn = 0; turn < turns[id]; turn++) {
        ring[id] = held;
        barrier(CLK_LOCAL_MEM_FENCE);
        held = ring[(id + 1) % 12];
        if (held < 0)
            for (;;) { }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[id] = held;
}
