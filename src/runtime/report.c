#include "runtime/report.h"

const char *hyrt_status_text(enum hyrt_status status)
{
#define X(id, text) [id] = (text),
    static const char *const texts[] = {HYRT_STATUSES(X)};
#undef X
    return (size_t)status < COUNT_OF(texts) ? texts[status] : "unknown status";
}

enum hyrt_status report(struct diag *log, enum hyrt_status status, const char *format, ...)
{
    if (log) {
        va_list arguments;
        va_start(arguments, format);
        diag_verror(log, NO_LOC, format, arguments);
        va_end(arguments);
    }
    return status;
}

void report_messages(struct diag *log, struct diag *messages)
{
    if (log && *diag_string(messages)) {
        text_puts(&log->log, diag_string(messages));
        log->error_count += messages->error_count;
    }
    diag_free(messages);
}
