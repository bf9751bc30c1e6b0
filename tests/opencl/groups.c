/* Work-groups of awkward shapes, and groups that wait for each other. Run on every device. */
#include "fixture.h"

/* Rotates the group's values by one place in each round, and adds up what passes by. */
static const char rotate_source[] =
    "kernel void rotate_values(global int *out, local int *ring, int rounds) {\n"
    "    int size = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
    "    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + "
    "get_local_id(0);\n"
    "    int i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + "
    "get_global_id(0);\n"
    "    int value = i, sum = 0;\n"
    "    for (int round = 0; round < rounds; round++) {\n"
    "        ring[l] = value;\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        value = ring[(l + 1) % size];\n"
    "        if (value & 1)\n"
    "            sum += value;\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    out[i] = sum;\n"
    "}";

enum { ROUNDS = 19, MOST_ITEMS = 4096 };

static const size_t group_counts[] = {3, 2, 2};

/* The flat global id of a group's work-item. */
static size_t global_id(const size_t local[3], size_t group, size_t item)
{
    size_t id = 0, stride = 1;
    for (int d = 0; d < 3; d++) {
        id += (group % group_counts[d] * local[d] + item % local[d]) * stride;
        stride *= group_counts[d] * local[d];
        group /= group_counts[d];
        item /= local[d];
    }
    return id;
}

static void barriers_hold_in_a_group_of_this_shape(void **state)
{
    static cl_int seen[MOST_ITEMS];
    const size_t *local = *state;
    size_t size = local[0] * local[1] * local[2],
           groups = group_counts[0] * group_counts[1] * group_counts[2];
    size_t global[] = {local[0] * group_counts[0], local[1] * group_counts[1], local[2] * group_counts[2]};
    cl_kernel kernel = build_kernel(rotate_source, NULL, "rotate_values");
    cl_mem out = new_buffer(sizeof seen, NULL);
    set_buffer(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, size * sizeof(cl_int), NULL));
    set_int(kernel, 2, ROUNDS);
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL));
    read_buffer(out, sizeof seen, seen);
    for (size_t group = 0; group < groups; group++)
        for (size_t item = 0; item < size; item++) {
            size_t sum = 0;
            for (size_t round = 1; round <= ROUNDS; round++) {
                size_t value = global_id(local, group, (item + round) % size);
                sum += value & 1 ? value : 0;
            }
            assert_int_equal(seen[global_id(local, group, item)], sum);
        }
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

/* A chained scan: each group spins until the one before it has published its total. */
static const char chain_source[] = "kernel void chain(volatile global int *totals, global int *out) {\n"
                                   "    local int before;\n"
                                   "    int group = get_group_id(0);\n"
                                   "    if (get_local_id(0) == 0) {\n"
                                   "        int total = 0;\n"
                                   "        while (group > 0 && (total = READ(&totals[group - 1])) == 0) {}\n"
                                   "        atomic_xchg(&totals[group], total + group + 1);\n"
                                   "        before = total;\n"
                                   "    }\n"
                                   "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                   "    out[get_global_id(0)] = before;\n"
                                   "}";

static void a_group_may_spin_on_an_earlier_one(void **state)
{
    enum { GROUPS = 100, GROUP_SIZE = 24 };
    static cl_int seen[GROUPS * GROUP_SIZE];
    cl_kernel kernel = build_kernel(chain_source, *state, "chain");
    cl_mem totals = new_buffer(GROUPS * sizeof(cl_int), NULL), out = new_buffer(sizeof seen, NULL);
    set_buffer(kernel, 0, totals);
    set_buffer(kernel, 1, out);
    launch(kernel, COUNT_OF(seen), GROUP_SIZE);
    read_buffer(out, sizeof seen, seen);
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        size_t group = i / GROUP_SIZE;
        assert_int_equal(seen[i], group * (group + 1) / 2);
    }
    OK(clReleaseMemObject(totals));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

#define SHAPE(x, y, z)                                                                                       \
    {                                                                                                        \
        "barriers in " #x "x" #y "x" #z, barriers_hold_in_a_group_of_this_shape, .initial_state = (size_t[]) \
        {                                                                                                    \
            x, y, z                                                                                          \
        }                                                                                                    \
    }
#define SPIN(read) \
    {"spinning on " read, a_group_may_spin_on_an_earlier_one, .initial_state = "-DREAD(p)=" read}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHAPE(8, 8, 1), SHAPE(1, 64, 1),  SHAPE(12, 4, 1),         SHAPE(1, 1, 1),
        SHAPE(5, 3, 7), SHAPE(250, 1, 1), SPIN("atomic_add(p,0)"), SPIN("*p"),
    };
    return RUN_TESTS(tests);
}
