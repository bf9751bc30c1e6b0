// Writes all that a work-item can learn of its launch. No work-item depends on another.
typedef struct {
    char tag;
    long values[2];
} record;

constant int primes[] = {2, 3, 5, 7, 11};
constant int *constant halves[] = {primes, primes + 2};

kernel void report(char small, global long *out, record r, short last)
{
    size_t item = get_global_linear_id();
    out += 32 * item;
    for (uint d = 0; d < 3; d++) {
        *out++ = get_global_id(d);
        *out++ = get_global_offset(d);
        *out++ = get_global_size(d);
        *out++ = get_local_id(d);
        *out++ = get_local_size(d);
        *out++ = get_enqueued_local_size(d);
        *out++ = get_group_id(d);
        *out++ = get_num_groups(d);
    }
    int squares[40];
    for (int i = 0; i < last; i++)
        squares[i] = i * i;
    *out++ = get_work_dim();
    *out++ = get_local_linear_id();
    *out++ = get_sub_group_local_id() % 8;
    *out++ = small + last;
    *out++ = r.tag + r.values[item % 2];
    *out++ = halves[item % 2][item % 3];
    *out++ = squares[item % last];
    *out++ = get_global_offset(item % 3);
}
