/* One job on every device at once. Each fills its own part of one buffer, and then the first reads it all. */
#include <halyard/halyard.h>
#include <stdio.h>

enum { N = 10000, MOST_DEVICES = 16 };

int main(void)
{
    hy_shared(hy_context) first = hy_open(NULL);
    hy_buffer(unsigned) steps = hy_buffer_new(first, unsigned, N);

    size_t count = 0;
    while (count < MOST_DEVICES && hy_device_at(count))
        count++;

    /* Dropping a context waits for its work, so these outlive the loop. */
    hy_context contexts[MOST_DEVICES];
    for (size_t i = 0; i < count; i++) {
        contexts[i] = hy_open(hy_device_at(i)->id);
        /* A function belongs to one device; buffers and events work on all. */
        hy_shared(hy_function) count_steps =
            hy_compile(contexts[i], HY_BESIDE("18_all_devices.cl"), "count_steps");
        size_t begin = N * i / count, length = N * (i + 1) / count - begin;
        hy_buffer(unsigned) part = hy_sub_buffer(contexts[i], steps, begin, length);
        hy_launch(contexts[i], count_steps, hy_grid_for(length), hy_block(64), part, begin + 1, length);

        /* The host does not wait here. An error, too, reaches the first context through the event. */
        hy_shared(hy_event) done = hy_record(contexts[i]);
        hy_wait_for(first, done);
    }

    /* The parts move to the first device by themselves. */
    hy_shared(hy_function) find_most = hy_compile(first, HY_BESIDE("18_all_devices.cl"), "find_most");
    hy_host_buffer(unsigned) most = hy_host_buffer_new(first, unsigned, 1);
    hy_launch(first, find_most, hy_grid_for(N), hy_block(64), most, steps, N);

    int failed = hy_report(hy_synchronize(first));
    for (size_t i = 0; i < count; i++)
        hy_drop(contexts[i]);
    if (failed)
        return 1;
    hy_host_buffer(unsigned) all = hy_map(first, steps);
    unsigned long total = 0;
    for (size_t i = 0; i < N; i++)
        total += hy_item(all, i);
    printf("the numbers up to %d take %lu steps, and at most %u\n", N, total, hy_item(most, 0));
    return 0;
}
