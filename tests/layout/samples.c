/* Prints what samples.cl should compute for 64 work-items and n = 24: a line for each group of samples. */
#include "samples.h"

#include <inttypes.h>
#include <stdio.h>

static void print_group(const char *name, void (*group)(hy_index *out, hy_index i, hy_index n))
{
    printf("%s", name);
    for (hy_index i = 0; i < 64; i++) {
        hy_index results[MOST_SAMPLES] = {0};
        group(results, i, 24);
        for (int k = 0; k < MOST_SAMPLES; k++)
            printf(" %" PRId64, results[k]);
    }
    puts("");
}

int main(void)
{
    print_group("algebra", algebra);
    print_group("views", views);
    print_group("runtime_leaves", runtime_leaves);
    print_group("unmarked_leaves", unmarked_leaves);
    return 0;
}
