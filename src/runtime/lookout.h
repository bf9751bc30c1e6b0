/* A thread that polls for the two things that nobody announces: a kernel has changed a signal, or kernels
 * that may be waiting keep every thread from other work. While neither can happen, it sleeps. */
#pragma once

#include <stdbool.h>

/* False if no thread is to be had. */
bool lookout_start(void);

/* Around a kernel that changes signals. The second looks once more, on the calling thread. */
void lookout_begin_kernel(void);
void lookout_end_kernel(void);

/* After such a kernel has gone to the pool, or a job has made it contended. */
void lookout_rouse(void);
