/* The timeline that HALYARD_TRACE asks for, in the Trace Event format that Perfetto opens. */
#pragma once

#include "runtime/runtime.h"

/* The time, for trace_span; or 0, at no cost, if there is no trace. */
uint64_t trace_start(void);

/* Something that began at `start` has just ended. It goes on the queue's track, or with NULL on this
 * thread's. Does nothing if `start` is 0. */
void trace_span(uint64_t start, const struct hyrt_queue *queue, const char *category, const char *name);

/* Likewise, with an end of its own. There must be a trace. */
void trace_interval(uint64_t start, uint64_t end, const struct hyrt_queue *queue, const char *category,
                    const char *name);
