/* Build with -cl-std=CL2.0 */
#include "expect.h"

static int bump(int *p)
{
    return p ? ++*p : -1;
}

kernel void generic_pointers(global int *out, global char *g, local char *l)
{
    int own = 10;
    int *places[] = {(global int *)g, (local int *)l, &own, 0};

    *(local int *)l = 5;
    EXPECT(bump((global int *)g) == 1 && bump((local int *)l) == 6 && bump(&own) == 11);
    EXPECT(bump(places[HIDE(int, 0)]) == 2 && bump(places[HIDE(int, 1)]) == 7);
    EXPECT(bump(places[HIDE(int, 2)]) == 12 && bump(places[HIDE(int, 3)]) == -1);
    EXPECT(bump(HIDE(int, 1) ? &own : (int *)(local int *)l) == 13);
}
