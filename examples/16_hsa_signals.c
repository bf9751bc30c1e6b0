/* The host produces numbers while a kernel consumes them, through a small ring and two signals. */
#include "hsa_helpers.h"
#include "kernels.brig.h" /* 16_hsa_signals.hsail, as halyard_add_kernel embeds it */

enum { SLOTS = 4, COUNT = 100 };

int main(void)
{
    hsa_executable_t executable = start_with(kernels_brig);
    uint64_t ring[SLOTS], sum = 0;
    hsa_signal_t produced = new_signal(0), consumed = new_signal(0);
    _Alignas(16) struct {
        uint64_t *ring;
        hsa_signal_t produced, consumed;
        uint64_t count, *sum;
    } arguments = {ring, produced, consumed, COUNT, &sum};
    hsa_signal_t done = dispatch_one(new_queue(), kernel_object(executable, "&consume"), &arguments);

    for (hsa_signal_value_t n = 1; n <= COUNT; n++) {
        while (hsa_signal_wait_scacquire(consumed, HSA_SIGNAL_CONDITION_GTE, n - SLOTS, UINT64_MAX,
                                         HSA_WAIT_STATE_BLOCKED) < n - SLOTS)
            continue;
        ring[(n - 1) % SLOTS] = (uint64_t)(n * n);
        hsa_signal_store_screlease(produced, n);
    }
    wait_for(done, 0);
    printf("The squares up to %d add up to %llu\n", COUNT, (unsigned long long)sum);
    check(hsa_shut_down());
    return 0;
}
