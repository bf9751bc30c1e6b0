#include "api/opencl/queue.h"

#include "api/opencl/event.h"

static bool is_out_of_order(cl_command_queue queue)
{
    return queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

static void destroy_queue(void *handle)
{
    cl_command_queue queue = handle;
    if (queue->packets)
        hyrt_queue_release(queue->packets);
    object_drop(queue->context);
    free(queue);
}

/* By the standard, whether or not we offer them. */
static bool are_valid_properties(cl_command_queue_properties properties)
{
    cl_command_queue_properties allowed = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE && properties & CL_QUEUE_ON_DEVICE)
        allowed |= CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    return !(properties & ~allowed);
}

cl_command_queue icdCreateCommandQueue(cl_context context, cl_device_id device,
                                       cl_command_queue_properties properties, cl_int *error)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    int device_index = context_device_index(context, device);
    if (device_index < 0)
        return refuse(error, CL_INVALID_DEVICE);
    if (!are_valid_properties(properties))
        return refuse(error, CL_INVALID_VALUE);
    if (properties & ~(cl_command_queue_properties)SUPPORTED_QUEUE_PROPERTIES)
        return refuse(error, CL_INVALID_QUEUE_PROPERTIES);

    cl_command_queue queue = object_create(OBJECT_QUEUE, sizeof *queue, destroy_queue);
    if (!queue)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    queue->context = object_hold(context);
    queue->device = device;
    queue->device_index = device_index;
    queue->properties = properties;
    queue->packets = is_out_of_order(queue) ? hyrt_queue_create_unordered(device->agent)
                                            : hyrt_queue_create(device->agent, 0);
    if (!queue->packets) {
        destroy_queue(queue);
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    }
    return deliver(error, queue);
}

cl_command_queue icdCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *properties, cl_int *error)
{
    cl_command_queue_properties bits = 0;
    size_t count = 0;
    bool has_bits = false, has_size = false;
    for (; properties && properties[count]; count += 2) {
        bool *is_given = properties[count] == CL_QUEUE_PROPERTIES ? &has_bits
                         : properties[count] == CL_QUEUE_SIZE     ? &has_size
                                                                  : NULL;
        if (!is_given || *is_given)
            return refuse(error, CL_INVALID_VALUE);
        *is_given = true;
        if (is_given == &has_bits)
            bits = properties[count + 1];
    }
    if (has_size && !(bits & CL_QUEUE_ON_DEVICE))
        return refuse(error, CL_INVALID_VALUE);

    cl_command_queue queue = icdCreateCommandQueue(context, device, bits, error);
    if (queue && properties) {
        queue->property_list_size = (count + 1) * sizeof *properties;
        memcpy(queue->property_list, properties, queue->property_list_size);
    }
    return queue;
}

cl_int icdRetainCommandQueue(cl_command_queue queue)
{
    return object_retain(queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int icdReleaseCommandQueue(cl_command_queue queue)
{
    return object_release(queue, OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE);
}

cl_int icdGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                              void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    switch (name) {
    case CL_QUEUE_CONTEXT: return ANSWER(query, cl_context, queue->context);
    case CL_QUEUE_DEVICE: return ANSWER(query, cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(queue));
    case CL_QUEUE_PROPERTIES: return ANSWER(query, cl_command_queue_properties, queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return answer_bytes(query, queue->property_list, queue->property_list_size);
    case CL_QUEUE_DEVICE_DEFAULT: return ANSWER(query, cl_command_queue, NULL);
    case CL_QUEUE_SIZE: return CL_INVALID_COMMAND_QUEUE; /* only a queue on the device has one */
    default: return CL_INVALID_VALUE;
    }
}

/* Every command rings the doorbell as it is queued. */
cl_int icdFlush(cl_command_queue queue)
{
    return object_is(queue, OBJECT_QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

/* A command with no event has no status of its own, so the next call that waits reports its failure. */
static cl_int unreported_failure(cl_command_queue queue)
{
    if (queue->failure)
        return atomic_exchange(&queue->failure, CL_SUCCESS);
    return error_from_runtime(hyrt_queue_take_failure(queue->packets));
}

cl_int icdFinish(cl_command_queue queue)
{
    if (!object_is(queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (is_out_of_order(queue)) {
        struct hyrt_task last = {.follows_all = true};
        if (hyrt_enqueue_marker(queue->packets, &last) != HYRT_OK)
            return CL_OUT_OF_HOST_MEMORY;
        hyrt_queue_wait(queue->packets, &last);
    } else {
        hyrt_queue_wait(queue->packets, NULL);
    }
    return unreported_failure(queue);
}

cl_int command_begin(struct command *command)
{
    if (!command->wait_count && !command->waits && !command->event_out && !command->needs_event) {
        command->task = command->is_blocking ? &command->blocking_task : NULL;
        return CL_SUCCESS;
    }
    if (!command->wait_count != !command->waits)
        return CL_INVALID_EVENT_WAIT_LIST;
    cl_int error = check_events(command->queue->context, command->wait_count, command->waits);
    if (error)
        return error == CL_INVALID_EVENT ? CL_INVALID_EVENT_WAIT_LIST : error;
    command->event = event_for_command(command->queue, command->type, command->wait_count, command->waits);
    if (!command->event)
        return CL_OUT_OF_HOST_MEMORY;
    command->event->is_unobserved = !command->event_out && !command->is_blocking;
    command->task = &command->event->task;
    return CL_SUCCESS;
}

static cl_int wait_for_command(const struct command *command)
{
    hyrt_queue_wait(command->queue->packets, command->task);
    cl_int error = task_outcome(command->task);
    return error ? error : unreported_failure(command->queue);
}

cl_int command_end(struct command *command, enum hyrt_status enqueued)
{
    cl_int error = error_from_runtime(enqueued);
    if (error && command->event)
        event_abandon(command->event);
    if (!error && command->is_blocking)
        error = wait_for_command(command);
    if (!error && command->event_out)
        *command->event_out = command->event;
    else if (command->event)
        icdReleaseEvent(command->event);
    return error;
}

cl_int command_mark(struct command *command)
{
    if (!object_is(command->queue, OBJECT_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    bool is_barrier = command->type == CL_COMMAND_BARRIER;
    command->needs_event = is_barrier && is_out_of_order(command->queue);
    cl_int error = command_begin(command);
    if (error || !command->task)
        return error;
    command->task->precedes_all = is_barrier;
    command->task->follows_all = !command->wait_count && (is_barrier || command->type == CL_COMMAND_MARKER);
    return command_end(command, hyrt_enqueue_marker(command->queue->packets, command->task));
}

cl_int command_move(struct command *command, bool is_to_host, const struct hyrt_use *parts,
                    cl_uint part_count)
{
    cl_int error = command_begin(command);
    if (error)
        return error;
    return command_end(
        command, hyrt_enqueue_move(command->queue->packets, is_to_host, parts, part_count, command->task));
}

cl_int command_call(struct command *command, void (*run)(void *), void (*dispose)(void *), void *payload,
                    const struct hyrt_use *parts, cl_uint part_count)
{
    if (!payload)
        return CL_OUT_OF_HOST_MEMORY;
    command->needs_event = true;
    cl_int error = command_begin(command);
    if (error) {
        dispose(payload);
        return error;
    }
    command->event->payload = payload;
    command->event->dispose = dispose;
    return command_end(command, hyrt_enqueue_call_using(command->queue->packets, run, payload, parts,
                                                        part_count, command->task));
}

cl_int icdEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                                    cl_event *event)
{
    return command_mark(&COMMAND(queue, CL_COMMAND_MARKER, wait_count, waits, event));
}

cl_int icdEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                                     cl_event *event)
{
    return command_mark(&COMMAND(queue, CL_COMMAND_BARRIER, wait_count, waits, event));
}

cl_int icdEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    cl_int error = icdEnqueueMarkerWithWaitList(queue, 0, NULL, event);
    return error || event ? error : CL_INVALID_VALUE;
}

cl_int icdEnqueueBarrier(cl_command_queue queue)
{
    return icdEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int icdEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    if (!count || !events)
        return CL_INVALID_VALUE;
    cl_int error = icdEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return error == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : error;
}
