/* For test_functions.py. Each work-item writes a row of COLUMNS results of type T. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#ifdef SIZE
#define TEST __attribute__((intel_reqd_sub_group_size(SIZE))) kernel void
#else
#define TEST kernel void
#endif

#define JOIN(a, b) a##b
#define VECTOR(T, n) JOIN(T, n)

/* Groups are in a row along x, and only the last may be partial. */
static size_t item(void)
{
    size_t whole = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    return get_group_id(0) * whole + get_local_linear_id();
}

#define PUT(result) ((global T *)out)[item() * COLUMNS + column++] = (result)
#define PUT_ALL(prefix, name, x)            \
    PUT(prefix##_reduce_##name(x));         \
    PUT(prefix##_scan_inclusive_##name(x)); \
    PUT(prefix##_scan_exclusive_##name(x))
#define PUT_NON_UNIFORM(name, x)             \
    PUT_ALL(sub_group_non_uniform, name, x); \
    PUT(sub_group_clustered_reduce_##name(x, 4))

#ifdef WITH_QUERIES
/* Nothing here crosses lanes, so only the queries keep the finalizer to the sub-group's size. */
TEST queries(global uchar *out)
{
    uint column = 0;
    PUT(get_sub_group_size());
    PUT(get_max_sub_group_size());
    PUT(get_num_sub_groups());
    PUT(get_enqueued_num_sub_groups());
    PUT(get_sub_group_id());
    PUT(get_sub_group_local_id());
}
#endif

#ifdef WITH_ARITHMETIC
TEST arithmetic(global uchar *out, global const uchar *in, global const uchar *active)
{
    uint column = 0;
    T x = ((global const T *)in)[item()];
    PUT_ALL(sub_group, add, x);
    PUT_ALL(sub_group, min, x);
    PUT_ALL(sub_group, max, x);
    if (!active[item()])
        return;
    PUT_NON_UNIFORM(add, x);
    PUT_NON_UNIFORM(mul, x);
    PUT_NON_UNIFORM(min, x);
    PUT_NON_UNIFORM(max, x);
#if IS_INTEGER
    PUT_NON_UNIFORM(and, x);
    PUT_NON_UNIFORM(or, x);
    PUT_NON_UNIFORM(xor, x);
#endif
}
#endif

#ifdef WITH_MOVES
TEST moves(global uchar *out, global const uchar *in)
{
    uint column = 0, lane = get_sub_group_local_id();
    T x = ((global const T *)in)[item()];
    PUT(sub_group_broadcast((VECTOR(T, 3))(0, 0, x), 2).z);
    PUT(sub_group_non_uniform_broadcast(x, 1));
    PUT(sub_group_broadcast_first(x));
    PUT(sub_group_shuffle(x, lane / 2));
    PUT(sub_group_shuffle_xor(x, 5));
    PUT(sub_group_shuffle_up(x, 3));
    PUT(sub_group_shuffle_down(x, 3));
    PUT(sub_group_rotate(x, -3));
    PUT(sub_group_clustered_rotate(x, 1, 4));
}
#endif

#ifdef WITH_VOTES
static ulong bits(uint4 ballot)
{
    return ballot.z | ballot.w ? 0 : upsample(ballot.y, ballot.x);
}

TEST votes(global uchar *out, global const uchar *in, global const uchar *active)
{
    local int shared[256];
    uint column = 0, id = get_local_linear_id();
    int x = in[item()];

    shared[id] = x;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);
    PUT(shared[id - get_sub_group_local_id() + get_sub_group_size() - 1]);
    PUT(sub_group_all(x));
    PUT(sub_group_any(!x));
    if (!active[item()])
        return;

    uint4 ballot = sub_group_ballot(x);
    PUT(bits(ballot));
    PUT(sub_group_elect());
    PUT(sub_group_non_uniform_all(x));
    PUT(sub_group_non_uniform_any(!x));
    PUT(sub_group_non_uniform_all_equal(x));
    PUT(sub_group_inverse_ballot(ballot));
    PUT(sub_group_ballot_bit_extract(ballot.zwxy, 64 + get_sub_group_local_id()));
    PUT(sub_group_ballot_bit_count(~ballot));
    PUT(sub_group_ballot_inclusive_scan(ballot));
    PUT(sub_group_ballot_exclusive_scan(ballot));
    PUT(sub_group_ballot_find_lsb(sub_group_ballot(1)));
    PUT(sub_group_ballot_find_msb(~(uint4)0));
    PUT(bits(get_sub_group_eq_mask()));
    PUT(bits(get_sub_group_lt_mask()));
    PUT(bits(get_sub_group_le_mask()));
    PUT(bits(get_sub_group_gt_mask()));
    PUT(bits(get_sub_group_ge_mask()));
    PUT_NON_UNIFORM(logical_and, x);
    PUT_NON_UNIFORM(logical_or, x);
    PUT_NON_UNIFORM(logical_xor, x);
}
#endif

#ifdef WITH_WORK_GROUPS
TEST work_groups(global uchar *out, global const uchar *in)
{
    uint column = 0;
    T x = ((global const T *)in)[item()];
    PUT_ALL(work_group, add, x);
    PUT_ALL(work_group, min, x);
    PUT_ALL(work_group, max, x);
    PUT(work_group_broadcast(x, 1));
    PUT(work_group_broadcast(x, 1, 2));
    PUT(work_group_broadcast(x, 1, 2, 3));
    PUT(work_group_all(-2 * (get_local_linear_id() != 70)));
    PUT(work_group_any(-2 * (get_local_linear_id() == 70)));
}
#endif
