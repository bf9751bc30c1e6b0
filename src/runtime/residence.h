/* Where a buffer's bytes are. Fetching and attaching may block on a device. */
#pragma once

#include "runtime/buffer.h"
#include "runtime/gpu.h"

struct mirror {
    const struct hyrt_agent *agent;
    struct gpu_block block;
    uint64_t bit; /* that stands for it among the holders of bytes */
    char *twin;   /* see twin.h */
    struct mirror *next;
};

/* False if memory ran out. */
bool residence_let_roam(struct hyrt_buffer *root, bool has_contents);

/* Does what residence_fetch does for the host, unless that takes a move or a wait; then it returns false. */
bool residence_try_home(const struct use *use);

/* Makes the bytes right where the agent's kernels see them, or for NULL on the host, and notes a write. For
 * a buffer that does not roam it does nothing. */
enum hyrt_status residence_fetch(const struct use *use, const struct hyrt_agent *agent, struct diag *log);

/* The agent's view of a root, which is made at the first call, and lasts as long as the root. */
enum hyrt_status residence_attach(struct hyrt_buffer *root, const struct hyrt_agent *agent,
                                  struct mirror **mirror, struct diag *log);

void residence_destroy(struct residence *residence);

bool gpus_are_expected(void);

/* A GPU's driver does not survive `fork`, so in the child nothing may call it. */
bool gpus_are_inherited(void);

/* Reports a failure of one of the gpu_ops that give no message. */
enum hyrt_status report_device(struct diag *log, enum hyrt_status status, const struct hyrt_agent *agent,
                               const char *action, size_t size);
