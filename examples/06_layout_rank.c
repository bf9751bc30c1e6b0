/* A layout maps coordinates to places in memory. Its rank is its number of modes. */
#include <halyard/layout.h>
#include <stdio.h>

int main(void)
{
    hy_layout layout = HY_ROW_MAJOR(3, 4);

    printf("%d\n", hy_layout_rank(layout));
    return 0;
}
