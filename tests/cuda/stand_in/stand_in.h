/* A stand-in for libcuda.so.1, for tests alone. It simulates one device: it holds callers to the driver's
 * rules, aborting if they break one, and it interprets PTX as NVIDIA's manual describes it. It says nothing
 * of speed, nor of weak memory ordering.
 *
 * STAND_IN_CUDA chooses the device: "discrete" (the default), "integrated", "coherent", "narrow" (discrete,
 * with grids of at most 3 blocks each way), "old" or "absent". If STAND_IN_PTX names a folder, each module is
 * saved there.
 */
#pragma once

/* Makes a function fail with `result` once, after `successes` more calls. NULL stands for any that may. */
void stand_in_fail(const char *symbol, unsigned successes, unsigned result);

/* Has that failure yet to happen? Asking cancels it. */
int stand_in_cancel_failure(void);

/* Of allocations, registrations, modules, streams and events. */
long stand_in_object_count(void);
