/* Failing with a message, where the caller may have given no log. */
#pragma once

#include "runtime/runtime.h"

/* Returns `status`, for `return report(...)`. */
enum hyrt_status report(struct diag *log, enum hyrt_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Moves all messages to the end of `log`. */
void report_messages(struct diag *log, struct diag *messages);
