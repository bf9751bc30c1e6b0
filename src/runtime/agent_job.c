/* Agent dispatch packets: host functions, copies and fills. */
#include "runtime/queue.h"

#include <stdalign.h>
#include <string.h>

/* A transfer of up to SHORT_PIECES takes less time than it does to share it out. */
enum { PIECE_BYTES = 16 << 10, SHORT_PIECES = 16 };

struct transfer {
    size_t size;
    struct side {
        char *start;
        size_t row_pitch, slice_pitch;
    } to, from;
    size_t row_size, row_count; /* of a fill, row_size is the pattern's */
    char pattern[];
};

static char *row_start(const struct transfer *transfer, const struct side *side, size_t row)
{
    return side->start + row / transfer->row_count * side->slice_pitch +
           row % transfer->row_count * side->row_pitch;
}

/* Bytes are numbered as if rows were packed. */
static void copy_bytes(const struct transfer *transfer, size_t at, size_t end)
{
    size_t column = at % transfer->row_size;
    for (size_t row = at / transfer->row_size; at < end; row++, column = 0) {
        size_t size = MIN(transfer->row_size - column, end - at);
        memmove(row_start(transfer, &transfer->to, row) + column,
                row_start(transfer, &transfer->from, row) + column, size);
        at += size;
    }
}

static void fill_bytes(const struct transfer *transfer, size_t at, size_t end)
{
    char *start = transfer->to.start + at;
    size_t size = end - at, period = transfer->row_size;
    if (memcmp(transfer->pattern, transfer->pattern + 1, period - 1) == 0) {
        memset(start, transfer->pattern[0], size);
        return;
    }
    size_t filled = MIN(period, size);
    for (size_t i = 0; i < filled; i++)
        start[i] = transfer->pattern[(at + i) % period];
    /* The source doubles for as long as it stays in the nearest cache. */
    for (size_t source_size = filled; filled < size;) {
        size_t more = MIN(source_size, size - filled);
        memcpy(start + filled, start, more);
        filled += more;
        if (source_size < PIECE_BYTES / 2)
            source_size = filled;
    }
}

static void run_transfer(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    (void)unit;
    const struct aql_agent *packet = &((struct agent_job *)job)->packet;
    const struct transfer *transfer = packet->args[0];
    size_t end = MIN((first + count) * PIECE_BYTES, transfer->size);
    (packet->function == AQL_COPY ? copy_bytes : fill_bytes)(transfer, first * PIECE_BYTES, end);
}

static void run_call(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    (void)first, (void)count, (void)unit;
    const struct aql_agent *packet = &((struct agent_job *)job)->packet;
    ((void (*)(void *))packet->args[0])(packet->args[1]);
}

bool agent_job_start(struct agent_job *agent_job)
{
    const struct aql_agent *packet = &agent_job->packet;
    struct job *job = &agent_job->dispatch.job;
    if (packet->function < AQL_CALL || packet->function > AQL_FILL || !packet->args[0]) {
        agent_job->dispatch.status = HYRT_BAD_PACKET;
        return false;
    }
    if (packet->function == AQL_CALL) {
        job->run = run_call;
        job->count = 1;
        return pool_post(job);
    }
    job->run = run_transfer;
    job->count = divide_up(((const struct transfer *)packet->args[0])->size, PIECE_BYTES);
    if (job->count > SHORT_PIECES)
        return pool_post(job);
    if (job->count)
        run_transfer(job, 0, job->count, 0);
    return false;
}

static struct command *create_command(enum aql_function function, uint32_t buffer_limit, size_t payload_size)
{
    struct command *command = command_create(buffer_limit, payload_size, alignof(struct transfer));
    if (command)
        command->packet.agent = (struct aql_agent){
            .header = AQL_AGENT_DISPATCH, .function = function, .args = {command->payload}};
    return command;
}

static struct side side_of(const struct hyrt_place *place, const size_t extent[3])
{
    char *memory = place->buffer ? place->buffer->memory : place->host;
    return (struct side){memory ? memory + place->offset : NULL, extent[1] > 1 ? place->row_pitch : 0,
                         extent[2] > 1 ? place->slice_pitch : 0};
}

/* What lies between the rows of a target must be kept. */
static void use_place(struct command *command, const struct hyrt_place *place, const size_t extent[3],
                      unsigned access)
{
    size_t size = extent[0] * extent[1] * extent[2];
    if (!place->buffer || !size)
        return;
    size_t span = extent[0] + (extent[1] - 1) * place->row_pitch + (extent[2] - 1) * place->slice_pitch;
    command_use(command, &(struct hyrt_use){place->buffer, place->offset, span,
                                            span == size ? access : access | HYRT_READ});
}

enum hyrt_status hyrt_enqueue_copy(struct hyrt_queue *queue, const struct hyrt_place *to,
                                   const struct hyrt_place *from, const size_t extent[3],
                                   struct hyrt_task *task)
{
    struct command *command = create_command(AQL_COPY, 2, sizeof(struct transfer));
    if (command) {
        struct transfer *transfer = command->payload;
        *transfer = (struct transfer){.row_size = extent[0], .row_count = extent[1]};
        transfer->to = side_of(to, extent);
        transfer->from = side_of(from, extent);
        use_place(command, from, extent, HYRT_READ);
        use_place(command, to, extent, HYRT_WRITE);
        if (memcmp(&transfer->to, &transfer->from, sizeof(struct side)) != 0)
            transfer->size = extent[0] * extent[1] * extent[2];
    }
    return command_submit(queue, command, task);
}

enum hyrt_status hyrt_enqueue_fill(struct hyrt_queue *queue, const struct hyrt_place *to, size_t size,
                                   const void *pattern, size_t pattern_size, struct hyrt_task *task)
{
    if (!pattern_size || size % pattern_size)
        return HYRT_BAD_ARGUMENT;
    struct command *command = create_command(AQL_FILL, 1, sizeof(struct transfer) + pattern_size);
    if (command) {
        struct transfer *transfer = command->payload;
        *transfer = (struct transfer){.size = size, .row_size = pattern_size};
        transfer->to = side_of(to, (size_t[]){size, 1, 1});
        use_place(command, to, (size_t[]){size, 1, 1}, HYRT_WRITE);
        memcpy(transfer->pattern, pattern, pattern_size);
    }
    return command_submit(queue, command, task);
}

enum hyrt_status hyrt_enqueue_call_using(struct hyrt_queue *queue, void (*function)(void *context),
                                         void *context, const struct hyrt_use *parts, uint32_t part_count,
                                         struct hyrt_task *task)
{
    struct command *command = create_command(AQL_CALL, part_count, 0);
    if (command) {
        command->packet.agent.args[0] = (void *)function;
        command->packet.agent.args[1] = context;
        for (uint32_t i = 0; i < part_count; i++)
            command_use(command, &parts[i]);
    }
    return command_submit(queue, command, task);
}

enum hyrt_status hyrt_enqueue_call(struct hyrt_queue *queue, void (*function)(void *context), void *context,
                                   struct hyrt_task *task)
{
    return hyrt_enqueue_call_using(queue, function, context, NULL, 0, task);
}
