#include <halyard/kernel.h>
#include <halyard/tensor.h>

/* One step of heat flow. Each cell but those on the rim becomes the mean of its four neighbours. */
kernel void relax(hy_tensor_arg(float, 2) next, hy_tensor_arg(const float, 2) now)
{
    int x = hy_global_idx().x + 1, y = hy_global_idx().y + 1;
    if (hy_inside(now, y + 1, x + 1)) {
        float across = hy_at(now, y, x - 1) + hy_at(now, y, x + 1);
        float down = hy_at(now, y - 1, x) + hy_at(now, y + 1, x);
        hy_at(next, y, x) = 0.25f * (across + down);
    }
}
