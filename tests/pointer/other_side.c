#ifdef HY_CHECKED
#undef HY_CHECKED
#else
#define HY_CHECKED
#endif
#include "other_side.h"

hy_owned_int other_new(int value)
{
    return hy_new(int, value);
}

int other_consume(hy_owned_int given)
{
    hy_owned(int) mine = hy_move(given);
    return hy_get(mine);
}

void other_init(hy_unsafe(int) slot, int value)
{
    hy_unsafe_init(slot, 0, value);
}
