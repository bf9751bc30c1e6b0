/* Called by test_numpy.py. */
#include <halyard/dlpack.h>

/* Takes a matrix of doubles and gives back its transpose, or NULL. */
__attribute__((visibility("default"))) DLManagedTensor *transposed(DLManagedTensor *matrix);

DLManagedTensor *transposed(DLManagedTensor *matrix)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_host_buffer(double) buffer = {0};
    hy_tensor(double) t = hy_from_dlpack(context, double, matrix, &buffer);

    return hy_to_dlpack(hy_transpose(t), buffer, NULL);
}
