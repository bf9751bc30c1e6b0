/* Only devices that share the host's addresses have shared virtual memory, so mapping and migrating move
 * nothing. Blocks from clSVMAlloc are published, for those that can reach no other memory. */
#include "api/opencl/svm.h"

#include "api/opencl/memory.h"
#include "api/opencl/queue.h"

#include <search.h>

struct block {
    uintptr_t start;
    size_t size;
    struct hyrt_buffer *buffer;
};

/* Ranges that overlap are equal, so a single byte finds its block. */
static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    if (a->start < b->start)
        return b->start - a->start < a->size ? 0 : -1;
    return a->start - b->start < b->size ? 0 : 1;
}

/* Needs the context's lock. */
static struct block *find_block(cl_context context, const void *pointer)
{
    struct block byte = {.start = (uintptr_t)pointer, .size = 1};
    struct block **node = (struct block **)tfind(&byte, &context->shared_blocks, compare_blocks);
    return node ? *node : NULL;
}

size_t svm_bytes_from(cl_context context, const void *pointer)
{
    pthread_mutex_lock(&context->lock);
    const struct block *block = find_block(context, pointer);
    size_t size = block ? block->start + block->size - (uintptr_t)pointer : 0;
    pthread_mutex_unlock(&context->lock);
    return size;
}

static bool are_svm_flags(cl_svm_mem_flags flags, cl_device_svm_capabilities capabilities)
{
    const cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    cl_svm_mem_flags allowed = access | CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER && capabilities & CL_DEVICE_SVM_ATOMICS)
        allowed |= CL_MEM_SVM_ATOMICS;
    return capabilities && !(flags & ~allowed) && __builtin_popcountll(flags & access) <= 1;
}

static bool record_block(cl_context context, struct block found)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return false;
    *block = found;
    pthread_mutex_lock(&context->lock);
    bool is_recorded = tsearch(block, &context->shared_blocks, compare_blocks);
    pthread_mutex_unlock(&context->lock);
    if (!is_recorded)
        free(block);
    return is_recorded;
}

void *icdSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    if (!object_is(context, OBJECT_CONTEXT) || !are_svm_flags(flags, context_svm(context)) ||
        !context_can_allocate(context, size) || (alignment && !is_power_of_two(alignment)))
        return NULL;
    size_t boundary = MAX(alignment, HYRT_BUFFER_ALIGNMENT);
    struct hyrt_buffer *buffer =
        hyrt_buffer_publish(hyrt_buffer_create(size + boundary - HYRT_BUFFER_ALIGNMENT));
    if (!buffer)
        return NULL;
    char *start = hyrt_buffer_memory(buffer);
    start += -(uintptr_t)start & (boundary - 1);
    if (!record_block(context, (struct block){(uintptr_t)start, size, buffer})) {
        hyrt_buffer_release(buffer);
        return NULL;
    }
    object_hold(context);
    return start;
}

void icdSVMFree(cl_context context, void *pointer)
{
    if (!object_is(context, OBJECT_CONTEXT) || !pointer)
        return;
    pthread_mutex_lock(&context->lock);
    struct block *block = find_block(context, pointer);
    bool is_start = block && block->start == (uintptr_t)pointer;
    if (is_start)
        tdelete(block, &context->shared_blocks, compare_blocks);
    pthread_mutex_unlock(&context->lock);
    if (!is_start) {
        context_report(context, "error: the pointer to free is not from clSVMAlloc, or was freed before\n");
        return;
    }
    hyrt_buffer_release(block->buffer);
    free(block);
    object_drop(context);
}

static bool has_svm(cl_command_queue queue)
{
    return object_is(queue, OBJECT_QUEUE) && device_svm(queue->device);
}

static cl_int refusal_of(cl_command_queue queue)
{
    return object_is(queue, OBJECT_QUEUE) ? CL_INVALID_OPERATION : CL_INVALID_COMMAND_QUEUE;
}

typedef void free_function(cl_command_queue queue, cl_uint count, void **pointers, void *data);

struct freeing {
    cl_command_queue queue;
    free_function *function;
    void *data;
    cl_uint count;
    void *pointers[];
};

static void free_pointers(void *context)
{
    struct freeing *freeing = context;
    if (freeing->function)
        freeing->function(freeing->queue, freeing->count, freeing->pointers, freeing->data);
    else
        for (cl_uint i = 0; i < freeing->count; i++)
            icdSVMFree(freeing->queue->context, freeing->pointers[i]);
}

cl_int icdEnqueueSVMFree(cl_command_queue queue, cl_uint count, void **pointers, free_function *function,
                         void *data, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (!has_svm(queue))
        return refusal_of(queue);
    if (!count != !pointers)
        return CL_INVALID_VALUE;
    struct freeing *freeing = malloc(sizeof *freeing + count * sizeof *pointers);
    if (!freeing)
        return CL_OUT_OF_HOST_MEMORY;
    *freeing = (struct freeing){queue, function, data, count};
    for (cl_uint i = 0; i < count; i++)
        freeing->pointers[i] = pointers[i];

    return command_call(&COMMAND(queue, CL_COMMAND_SVM_FREE, wait_count, waits, event), free_pointers, free,
                        freeing, NULL, 0);
}

cl_int icdEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size,
                           cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (!has_svm(queue))
        return refusal_of(queue);
    if (!to || !from)
        return CL_INVALID_VALUE;
    if ((uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size)
        return CL_MEM_COPY_OVERLAP;

    struct command command = COMMAND(queue, CL_COMMAND_SVM_MEMCPY, wait_count, waits, event);
    struct hyrt_place target = {.host = to}, source = {.host = (void *)from};
    command.is_blocking = blocking;
    cl_int error = command_begin(&command);
    if (error)
        return error;
    return command_end(
        &command, hyrt_enqueue_copy(queue->packets, &target, &source, (size_t[]){size, 1, 1}, command.task));
}

cl_int icdEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_size,
                            size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (!has_svm(queue))
        return refusal_of(queue);
    if (!to || !is_valid_fill(pattern, pattern_size, (uintptr_t)to, size))
        return CL_INVALID_VALUE;

    struct command command = COMMAND(queue, CL_COMMAND_SVM_MEMFILL, wait_count, waits, event);
    cl_int error = command_begin(&command);
    if (error)
        return error;
    return command_end(&command, hyrt_enqueue_fill(queue->packets, &(struct hyrt_place){.host = to}, size,
                                                   pattern, pattern_size, command.task));
}

static cl_int mark_if_valid(struct command *command, bool is_valid)
{
    if (!has_svm(command->queue))
        return refusal_of(command->queue);
    return is_valid ? command_mark(command) : CL_INVALID_VALUE;
}

cl_int icdEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                        size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct command command = COMMAND(queue, CL_COMMAND_SVM_MAP, wait_count, waits, event);
    command.is_blocking = blocking;
    return mark_if_valid(&command, pointer && size && are_map_flags(flags));
}

cl_int icdEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count, const cl_event *waits,
                          cl_event *event)
{
    return mark_if_valid(&COMMAND(queue, CL_COMMAND_SVM_UNMAP, wait_count, waits, event), pointer);
}

cl_int icdEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
                               const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                               const cl_event *waits, cl_event *event)
{
    if (!has_svm(queue))
        return refusal_of(queue);
    if (!count || !pointers || !are_migration_flags(flags))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        size_t room = svm_bytes_from(queue->context, pointers[i]);
        if (!pointers[i] || (sizes && room && sizes[i] > room))
            return CL_INVALID_VALUE;
    }
    return command_mark(&COMMAND(queue, CL_COMMAND_SVM_MIGRATE_MEM, wait_count, waits, event));
}
