/* One integer on the heap: first the safe way, then by hand.
 *
 * `objdump --disassemble=by_hand` on the program shows all that the second costs: an allocation, a store, the
 * print and a free.
 */
#include <halyard/pointer.h>

#include <stdio.h>

static bool with_an_owner(void)
{
    hy_owned(int) answer = hy_new(int, 42);
    if (hy_is_empty(answer))
        return false;
    printf("%d\n", hy_get(answer));
    return true; /* answer is dropped here */
}

__attribute__((noinline)) static bool by_hand(void)
{
    hy_unsafe(int) slot = hy_unsafe_alloc(int, 1);
    if (hy_is_empty(slot))
        return false;
    hy_unsafe_init(slot, 0, 42);
    printf("%d\n", hy_unsafe_at(slot, 0));
    hy_unsafe_free(slot);
    return true;
}

int main(void)
{
    return with_an_owner() && by_hand() ? 0 : 1;
}
