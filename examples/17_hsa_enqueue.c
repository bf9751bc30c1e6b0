/* A kernel writes a dispatch packet to a second queue, and waits for that kernel, with no help from the host.
 */
#include "hsa_helpers.h"
#include "kernels.brig.h" /* 17_hsa_enqueue.hsail, as halyard_add_kernel embeds it */

int main(void)
{
    hsa_executable_t executable = start_with(kernels_brig);
    uint32_t total = 1000;
    _Alignas(16) uint32_t *child_arguments = &total;
    _Alignas(16) struct {
        hsa_queue_t *queue;
        uint64_t child;
        uint32_t **child_arguments;
        hsa_signal_t done;
    } arguments = {new_queue(), kernel_object(executable, "&child"), &child_arguments, new_signal(1)};

    wait_for(dispatch_one(new_queue(), kernel_object(executable, "&parent"), &arguments), 0);
    printf("2 * (1000 + 0 + 1 + ... + 999) = %u\n", total);
    check(hsa_shut_down());
    return 0;
}
