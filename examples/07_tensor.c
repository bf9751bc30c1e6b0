/* A tensor is a view of memory, here of an array on the stack. */
#include <halyard/tensor.h>
#include <stdio.h>

int main(void)
{
    float storage[6] = {0};
    hy_tensor(float) t = hy_tensor_over(storage, 2, 3);

    hy_at(t, 0, 0) = 1;
    hy_at(t, 1, 2) = 4;
    printf("%.1f %.1f\n", hy_at(t, 0, 0), hy_at(t, 1, 2));
    return 0;
}
