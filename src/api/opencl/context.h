#pragma once

#include "api/opencl/platform.h"

#include <pthread.h>
#include <sys/queue.h>

typedef void context_notify(const char *message, const void *details, size_t details_size, void *data);

struct _cl_context {
    struct object object;
    cl_device_id devices[MAX_DEVICES];
    cl_uint device_count;
    cl_context_properties properties[5]; /* as given: each of the two at most once, and a 0 */
    size_t property_count;
    context_notify *notify;
    void *notify_data;

    pthread_mutex_t lock; /* of what follows, and of the buffers' mappings and callbacks */
    LIST_HEAD(, _cl_mem) buffers;
    void *shared_blocks;                    /* what clSVMAlloc gave out, as a tree of <search.h> */
    struct context_destructor *destructors; /* the latest first */
};

/* The device's place in context->devices, or -1. */
int context_device_index(cl_context context, cl_device_id device);

/* Whether a buffer of this size is allowed on one of its devices. */
bool context_can_allocate(cl_context context, size_t size);

/* What at least one of its devices has. */
bool context_has_images(cl_context context);
cl_device_svm_capabilities context_svm(cl_context context);

/* Gives the application the words behind an error code, if it has asked for them. */
void context_report(cl_context context, const char *message);
