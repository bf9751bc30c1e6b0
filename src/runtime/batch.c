#include "runtime/batch.h"

#include "base/array.h"
#include "runtime/address_book.h"
#include "runtime/report.h"
#include "runtime/twin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint64_t), IMAGE_LIMIT = 512 /* of a launch */ };

/* A use that has been made ready. Its buffer is a root, and is retained. */
struct claim {
    struct use use;
    struct mirror *mirror;
};

/* The launch that is being added. */
struct addition {
    struct batch *batch;
    const struct kernel *kernel;
    const struct command *command;
    size_t first_claim;
    uint32_t image_count;
    struct diag *log;
};

/* ---- Claims ---- */

static bool needs_twin(const struct claim *claim)
{
    return !claim->mirror->block.is_shared && !claim->use.buffer->is_roaming;
}

static bool overlaps(const struct use *use, const char *start, size_t size)
{
    uintptr_t base = (uintptr_t)use->buffer->memory;
    return base + use->begin < (uintptr_t)start + size && (uintptr_t)start < base + use->end;
}

/* Two roots over the same memory have separate copies, which meet only on the host, between batches. */
static bool clashes(const struct addition *addition, const struct claim *claim)
{
    const struct use *use = &claim->use;
    for (size_t i = 0; i < addition->first_claim; i++) {
        const struct claim *other = &addition->batch->claims[i];
        if (other->use.buffer != use->buffer && (other->use.access | use->access) & HYRT_WRITE &&
            (needs_twin(claim) || needs_twin(other)) &&
            overlaps(&other->use, use->buffer->memory + use->begin, use->end - use->begin))
            return true;
    }
    return false;
}

static bool is_covered(const struct batch *batch, const struct use *use)
{
    for (size_t i = 0; i < batch->claim_count; i++) {
        const struct use *old = &batch->claims[i].use;
        if (old->buffer == use->buffer && old->begin <= use->begin && old->end >= use->end &&
            !(use->access & ~old->access))
            return true;
    }
    return false;
}

static enum hyrt_status make_ready(struct batch *batch, const struct claim *claim, struct diag *log)
{
    struct use reading = claim->use;
    reading.access = HYRT_READ;
    if (!needs_twin(claim))
        return residence_fetch(&reading, batch->shared->agent, log);
    if (!batch->holds_twin_lock)
        pthread_mutex_lock(&batch->shared->twin_lock);
    batch->holds_twin_lock = true;
    return twin_send(claim->mirror, &reading, log);
}

/* Makes the bytes ready, and turns an address near them into the device's. */
static enum hyrt_status claim(struct addition *addition, struct use use, uint64_t *address)
{
    struct batch *batch = addition->batch;
    struct hyrt_buffer *root = use.buffer = use.buffer->root;
    struct claim made = {.use = use};
    if (!root->size)
        return HYRT_OK;
    enum hyrt_status status = residence_attach(root, batch->shared->agent, &made.mirror, addition->log);
    if (status)
        return status;
    *address += made.mirror->block.address - (uintptr_t)root->memory;
    if (use.begin == use.end)
        return HYRT_OK;
    if (clashes(addition, &made))
        return HYRT_OVER_LIMIT;
    if (is_covered(batch, &use))
        return HYRT_OK;
    status = ARRAY_RESERVE(&batch->claims, &batch->claim_capacity, batch->claim_count + 1)
                 ? make_ready(batch, &made, addition->log)
                 : HYRT_NO_MEMORY;
    if (!status) {
        hyrt_buffer_retain(root);
        batch->claims[batch->claim_count++] = made;
    }
    return status;
}

static enum hyrt_status claim_all(struct addition *addition, struct hyrt_buffer *buffer, unsigned access,
                                  uint64_t *address)
{
    return claim(addition, use_of(&(struct hyrt_use){buffer, .access = access}), address);
}

static void drop_claims(struct batch *batch, size_t first)
{
    if (!first && batch->holds_twin_lock) {
        pthread_mutex_unlock(&batch->shared->twin_lock);
        batch->holds_twin_lock = false;
    }
    while (batch->claim_count > first)
        hyrt_buffer_release(batch->claims[--batch->claim_count].use.buffer);
}

/* ---- Arguments ---- */

/* The batch's own buffers are written by the host just before a launch, of which they begin as a part. */
static enum hyrt_status begin_own(struct hyrt_buffer **own, size_t size, size_t offset, size_t written,
                                  struct diag *log)
{
    if (!*own)
        *own = hyrt_buffer_let_roam(hyrt_buffer_create(size), false);
    return *own ? hyrt_buffer_fetch(&(struct hyrt_use){*own, offset, written, HYRT_WRITE}, log)
                : HYRT_NO_MEMORY;
}

static enum hyrt_status lend_printf_buffer(struct addition *addition, uint64_t *address)
{
    struct batch *batch = addition->batch;
    enum hyrt_status status =
        begin_own(&batch->printed, PRINTF_BUFFER_SIZE, 0, PRINTF_HEADER_SIZE, addition->log);
    if (status)
        return status;
    printf_buffer_init(batch->printed->memory, PRINTF_BUFFER_SIZE);
    *address = (uintptr_t)batch->printed->memory;
    return claim_all(addition, batch->printed, HYRT_READ | HYRT_WRITE, address);
}

static const struct use *use_at(const struct command *command, uint32_t slot)
{
    for (uint32_t i = 0; command && i < command->use_count; i++)
        if (command->uses[i].slot == slot)
            return &command->uses[i];
    return NULL;
}

/* An address that came with no buffer. One that is not known stays as it is. */
static enum hyrt_status translate_bare(struct addition *addition, const struct kernel_arg *formal,
                                       unsigned access, uint64_t *address)
{
    const struct hyrt_agent *agent = addition->batch->shared->agent;
    struct hyrt_buffer *root = *address ? address_book_find(*address) : NULL;
    if (root) {
        enum hyrt_status status = claim_all(addition, root, access, address);
        hyrt_buffer_release(root);
        return status;
    }
    if (!*address || formal->kind == ARG_VALUE || agent->features & HYRT_SYSTEM_MEMORY)
        return HYRT_OK;
    return report(addition->log, HYRT_BAD_ARGUMENT,
                  "argument '%s' of kernel '%s' is %#" PRIx64 ", which is not in memory that %s can reach",
                  formal->name, addition->kernel->face.name, *address, agent->id);
}

/* The kernel gets a copy of the descriptor, with the device's address for the texels. */
static enum hyrt_status translate_image(struct addition *addition, const struct kernel_arg *formal,
                                        uint64_t *handle)
{
    struct batch *batch = addition->batch;
    struct image_descriptor image;
    if (addition->image_count == IMAGE_LIMIT)
        return report(addition->log, HYRT_OVER_LIMIT, "a launch on a GPU may have %d images", IMAGE_LIMIT);
    memcpy(&image, (const void *)(uintptr_t)*handle, sizeof image);
    const struct use *use = use_at(addition->command, formal->offset);
    size_t offset = addition->image_count++ * sizeof image;
    enum hyrt_status status =
        use ? claim(addition, *use, &image.data)
            : translate_bare(addition, formal, argument_access(addition->kernel, formal, formal->offset),
                             &image.data);
    if (!status)
        status =
            begin_own(&batch->descriptors, IMAGE_LIMIT * sizeof image, offset, sizeof image, addition->log);
    if (status)
        return status;
    *handle = (uintptr_t)memcpy(batch->descriptors->memory + offset, &image, sizeof image);
    return claim(addition, (struct use){batch->descriptors, offset, offset + sizeof image, HYRT_READ, 0},
                 handle);
}

static enum hyrt_status translate_word(struct addition *addition, const struct kernel_arg *formal,
                                       uint32_t slot, uint64_t *word)
{
    const struct command *command = addition->command;
    if (formal->kind == ARG_IMAGE)
        return *word ? translate_image(addition, formal, word) : HYRT_OK;
    if (formal->kind == ARG_PRINTF_BUFFER && command)
        return lend_printf_buffer(addition, word);
    if (formal->kind == ARG_SAMPLER || formal->kind == ARG_GLOBAL_OFFSET)
        return HYRT_OK;
    const struct use *use = use_at(command, slot);
    if (use)
        return claim(addition, *use, word);
    if (formal->kind == ARG_VALUE && command && addition->kernel->face.abi->is_described)
        return HYRT_OK;
    return translate_bare(addition, formal, argument_access(addition->kernel, formal, slot), word);
}

static enum hyrt_status translate_kernarg(struct addition *addition, struct launch *launch)
{
    const struct kernel_abi *abi = addition->kernel->face.abi;
    struct batch *batch = addition->batch;
    if (!abi->kernarg_size)
        return HYRT_OK;
    /* An earlier kernel may be about to write a user's arguments. */
    for (size_t i = 0; !addition->command && i < batch->claim_count; i++)
        if (batch->claims[i].use.access & HYRT_WRITE &&
            overlaps(&batch->claims[i].use, launch->kernarg, abi->kernarg_size))
            return HYRT_OVER_LIMIT;
    if (!batch->kernarg && !(batch->kernarg = malloc(batch->shared->agent->max_kernarg_size)))
        return HYRT_NO_MEMORY;
    launch->kernarg = memcpy(batch->kernarg, launch->kernarg, abi->kernarg_size);

    for (const struct kernel_arg *formal = abi->args; formal < abi->args + abi->arg_count; formal++)
        for (uint32_t slot = (uint32_t)round_up(formal->offset, WORD);
             slot + WORD <= formal->offset + formal->size; slot += WORD) {
            uint64_t word;
            memcpy(&word, batch->kernarg + slot, WORD);
            enum hyrt_status status = translate_word(addition, formal, slot, &word);
            if (status)
                return status;
            memcpy(batch->kernarg + slot, &word, WORD);
        }
    return HYRT_OK;
}

static enum hyrt_status translate_data(struct addition *addition, struct launch *launch)
{
    const struct hyrt_executable *executable = addition->kernel->face.executable;
    const struct gpu_demands *demands = &addition->kernel->survey.demands;
    unsigned access = HYRT_READ | (demands->writes_data || demands->writes_elsewhere ? HYRT_WRITE : 0);
    uint64_t address = (uintptr_t)launch->data;
    enum hyrt_status status =
        executable->data_buffer ? claim_all(addition, executable->data_buffer, access, &address) : HYRT_OK;
    launch->data = (void *)(uintptr_t)address;
    for (uint32_t i = 0; i < executable->import_count && !status; i++)
        status = claim_all(addition, executable->imports[i], access, &address);
    return status;
}

static void attach_quietly(struct hyrt_buffer *root, const void *agent)
{
    struct mirror *mirror;
    if (root->size)
        residence_attach(root, agent, &mirror, NULL);
}

enum hyrt_status batch_add(struct batch *batch, const struct kernel *kernel, struct launch *launch,
                           const struct command *command, uint64_t *finalize_ns, struct diag *log)
{
    const struct hyrt_agent *agent = batch->shared->agent;
    struct addition addition = {batch, kernel, command, .first_claim = batch->claim_count, .log = log};
    enum hyrt_status status = batch->stream ? HYRT_OK : agent->ops->gpu->open_stream(agent, &batch->stream);
    if (status) {
        batch->stream = NULL;
        return report(log, status, "cannot start work on %s: %s", agent->id, hyrt_status_text(status));
    }
    /* Its kernels may follow pointers that no argument shows. */
    if ((agent->features & (HYRT_HOST_ADDRESSES | HYRT_SYSTEM_MEMORY)) == HYRT_HOST_ADDRESSES)
        address_book_visit(&batch->shared->attached_until, attach_quietly, agent);

    status = translate_kernarg(&addition, launch);
    if (!status)
        status = translate_data(&addition, launch);
    if (!status)
        status = agent->ops->gpu->record(batch->stream, kernel, launch, finalize_ns, log);
    if (status) {
        drop_claims(batch, addition.first_claim);
        return status;
    }
    batch->has_printed = command && command->printf_argument;
    batch->is_closed = ++batch->launch_count == GPU_BATCH_LIMIT || batch->has_printed || addition.image_count;
    return HYRT_OK;
}

/* ---- Running ---- */

/* The device's clock is tied to the host's at the end of the batch. With no clock, the first launch is given
 * all of the time. */
static void convert_times(struct batch *batch, uint64_t start, uint64_t end)
{
    uint64_t last = batch->outcomes[batch->launch_count - 1].end_ns, previous = start;
    for (struct gpu_outcome *outcome = batch->outcomes; outcome < batch->outcomes + batch->launch_count;
         outcome++) {
        uint64_t room = end - previous;
        outcome->start_ns = last ? end - MIN(last - MIN(outcome->start_ns, last), room) : previous;
        room = end - outcome->start_ns;
        previous = outcome->end_ns = end - MIN(last - MIN(outcome->end_ns, last), room);
    }
}

static enum hyrt_status settle(struct batch *batch, const struct claim *claim, enum hyrt_status status,
                               struct diag *log)
{
    if (!(claim->use.access & HYRT_WRITE))
        return status;
    if (needs_twin(claim)) {
        if (status)
            twin_forget(claim->mirror);
        return status ? status : twin_merge(claim->mirror, &claim->use, log);
    }
    struct use writing = claim->use;
    writing.access = HYRT_WRITE;
    enum hyrt_status noted = residence_fetch(&writing, batch->shared->agent, log);
    return status ? status : noted;
}

static enum hyrt_status fetch_printed(struct hyrt_buffer *printed, struct diag *log)
{
    struct hyrt_use part = {printed, 0, PRINTF_HEADER_SIZE, HYRT_READ};
    enum hyrt_status status = hyrt_buffer_fetch(&part, log);
    part.size = printf_buffer_used(printed->memory, printed->size);
    return status ? status : hyrt_buffer_fetch(&part, log);
}

enum hyrt_status batch_run(struct batch *batch, struct diag *log)
{
    const struct hyrt_agent *agent = batch->shared->agent;
    memset(batch->outcomes, 0, batch->launch_count * sizeof *batch->outcomes);
    uint64_t start = hyrt_now();
    enum hyrt_status status = agent->ops->gpu->run(batch->stream, batch->outcomes, log);
    convert_times(batch, start, hyrt_now());
    if (status && !log->error_count)
        report(log, status, "work on %s has failed: %s", agent->id, hyrt_status_text(status));

    for (size_t i = 0; i < batch->claim_count; i++)
        status = settle(batch, &batch->claims[i], status, log);
    drop_claims(batch, 0);
    if (!status && batch->has_printed)
        status = fetch_printed(batch->printed, log);
    batch->has_printed &= !status;
    batch->launch_count = 0;
    batch->is_closed = false;
    return status;
}

const void *batch_printed(const struct batch *batch)
{
    return batch->has_printed ? batch->printed->memory : NULL;
}
