/* Signals and the indices of queues: sections 6.8 and 11.3. A handle is the address of the value, so a
 * work-item's own memory stands in for a signal, and for the two ends of a queue. */
#include "check.h"

#define ON_SIGNAL(operands) "st_global_u64 %1, [$d9]; @ " operands ";"
#define SIGNAL_AFTER(operands) ON_SIGNAL(operands) " signal_ld_scacq_b64_sig64 %0, $d9;"
#define QUEUE(offset) "st_global_u64 %1, [$d9]; sub_u64 $d12, $d9, " #offset "; "
#define THEN_READ " ld_global_u64 %0, [$d9];"

/* clang-format off */
static const struct opcode_row signals[] = {
    {"signalnoret_st_screl_b64_sig64", "xxx", "1 max = max", SIGNAL_AFTER("$d9, %2")},
    {"signalnoret_add_rlx_s64_sig64", "xxx", "0xffffffff 1 = 0x100000000", SIGNAL_AFTER("$d9, %2")},
    {"signal_sub_scar_u64_sig64", "xxx", "5 7 = -2", SIGNAL_AFTER("$d12, $d9, %2")},
    {"signalnoret_and_scacq_b64_sig64", "xxx", "12 10 = 8", SIGNAL_AFTER("$d9, %2")},
    {"signalnoret_or_rlx_b64_sig64", "xxx", "12 10 = 14", SIGNAL_AFTER("$d9, %2")},
    {"signal_xor_screl_b64_sig64", "xxx", "12 10 = 6", SIGNAL_AFTER("$d12, $d9, %2")},
    {"signal_exch_scar_b64_sig64 signal_add_rlx_u64_sig64", "xxx", "3 4 = 3", ON_SIGNAL("%0, $d9, %2")},
    {"signal_cas_scar_b64_sig64", "xxxx", "3 3 9 = 9, 3 4 9 = 3", SIGNAL_AFTER("$d12, $d9, %2, %3")},
    {"signal_wait_eq_scacq_s64_sig64 signal_wait_gte_rlx_s64_sig64", "xxx", "-3 -3 = -3", ON_SIGNAL("%0, $d9, %2")},
    {"signal_wait_lt_rlx_s64_sig64 signal_wait_ne_rlx_s64_sig64", "xxx", "-3 2 = -3", ON_SIGNAL("%0, $d9, %2")},
    {"signal_waittimeout_eq_rlx_s64_sig64", "xxxx", "1 2 0 = 1, 1 2 100 = 1, 2 2 -1 = 2", ON_SIGNAL("%0, $d9, %2, %3")},
};

static const struct opcode_row queues[] = {
    {"ldqueuewriteindex_global_scacq_u64", "xx", "max = max", QUEUE(64) "@ %0, [$d12];"},
    {"ldqueuereadindex_rlx_u64", "xx", "max = max", QUEUE(120) "@ %0, [$d12-8];"},
    {"stqueuewriteindex_screl_u64", "xxx", "1 2 = 2", QUEUE(64) "@ [$d12], %2;" THEN_READ},
    {"stqueuereadindex_global_rlx_u64", "xxx", "1 2 = 2", QUEUE(128) "@ [$d12], %2;" THEN_READ},
    {"addqueuewriteindex_scar_u64", "xxx", "5 2 = 5", QUEUE(64) "@ %0, [$d12], %2;"},
    {"addqueuewriteindex_global_rlx_u64", "xxx", "5 2 = 7", QUEUE(64) "@ %0, [$d12], %2;" THEN_READ},
    {"casqueuewriteindex_scacq_u64", "xxxx", "5 5 8 = 8, 5 4 8 = 5", QUEUE(64) "@ %0, [$d12], %2, %3;" THEN_READ},
};
/* clang-format on */

int main(void)
{
    const struct CMUnitTest tests[] = {ROW_TEST(signals), ROW_TEST(queues)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
