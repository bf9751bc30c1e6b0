/* HSA's system timestamp: what `clock` gives in a kernel. It counts at a fixed rate of 1 to 400 MHz. */
#pragma once

#include <stdint.h>

/* It is x86's time-stamp counter or Arm's virtual counter, less this many low bits. */
enum { CLOCK_TSC_SHIFT = 4, CLOCK_CNTVCT_SHIFT = 2 };

uint64_t clock_ticks(void);

/* Ticks in a second. The first call may take 10 ms to measure it. */
uint64_t clock_frequency(void);
