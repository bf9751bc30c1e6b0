/* Memory that the host may touch at any time, on a device that works on a copy of it.
 *
 * Nothing says when the host writes, so the mirror keeps a twin: what the device holds between batches. What
 * differs from it on the host is sent before a batch, and what differs from it on the device is merged after,
 * byte by byte. So the host and any number of devices may write different bytes at once, and memory that
 * kernels leave alone is never written. For each device, one thread at a time goes from sending to merging.
 */
#pragma once

#include "runtime/residence.h"

enum hyrt_status twin_send(struct mirror *mirror, const struct use *use, struct diag *log);
enum hyrt_status twin_merge(struct mirror *mirror, const struct use *use, struct diag *log);

/* After a failure, when the device may hold anything. */
void twin_forget(struct mirror *mirror);
