/* The whole life of raw memory: allocate, initialise, read, destroy, free.
 *
 * Leave out the first loop or the free, and the checked build names the line.
 */
#define HY_CHECKED
#include <halyard/pointer.h>

#include <stdio.h>

int main(void)
{
    enum { COUNT = 3 };
    hy_unsafe(int) slots = hy_unsafe_alloc(int, COUNT);
    if (hy_is_empty(slots))
        return 1;
    for (int i = 0; i < COUNT; i++)
        hy_unsafe_init(slots, i, 10 * i);

    int sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += hy_unsafe_at(slots, i);
    printf("%d\n", sum);

    for (int i = 0; i < COUNT; i++)
        hy_unsafe_destroy(int, slots, i);
    hy_unsafe_free(slots);
    return 0;
}
