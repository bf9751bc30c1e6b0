/* Queues. An hsa_queue_t is the start of a hyrt_ring, so its indices lie where kernels look for them. A soft
 * queue is such a ring alone, with the application for its packet processor. */
#include "api/hsa/face.h"

#include <inttypes.h>
#include <stdlib.h>

struct queue_face {
    hsa_queue_t queue;
    void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data);
    void *data;
    hsa_status_t refusal; /* of the packet that stopped it, if the face refused that */
};

_Static_assert(sizeof(struct queue_face) <= sizeof((struct hyrt_ring *)0)->face, "it lives in the ring");

static _Atomic uint32_t queue_count;
static _Atomic uint64_t next_id;

static struct queue_face *face_of(struct hyrt_ring *ring)
{
    return (struct queue_face *)ring;
}

static struct hyrt_ring *ring_of(const hsa_queue_t *queue)
{
    return (struct hyrt_ring *)queue;
}

/* ---- Packets ---- */

static hsa_status_t check_signal(const struct hyrt_signal *signal, struct diag *log)
{
    if (!signal || is_signal((uintptr_t)signal))
        return HSA_STATUS_SUCCESS;
    diag_error(log, NO_LOC, "a packet names %#" PRIxPTR ", which is no signal", (uintptr_t)signal);
    return HSA_STATUS_ERROR_INVALID_SIGNAL;
}

static hsa_status_t check_dispatch(const struct aql_dispatch *packet, struct diag *log)
{
    if (!is_kernel_object((uintptr_t)packet->kernel)) {
        diag_error(log, NO_LOC, "a packet names %#" PRIxPTR ", which is no kernel of a frozen executable",
                   (uintptr_t)packet->kernel);
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    }
    uint64_t items = 1;
    for (unsigned d = 0; d < (packet->setup & AQL_DIMENSIONS_MASK); d++)
        items *= packet->group[d];
    if (items <= MAX_GROUP_ITEMS)
        return HSA_STATUS_SUCCESS;
    diag_error(log, NO_LOC, "a work-group may have %d work-items, not %" PRIu64, MAX_GROUP_ITEMS, items);
    return HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
}

static hsa_status_t check_packet(const union aql_packet *packet, struct diag *log)
{
    unsigned type = packet->header & AQL_TYPE_MASK;
    hsa_status_t status = HSA_STATUS_SUCCESS;
    if (type == AQL_KERNEL_DISPATCH) {
        status = check_dispatch(&packet->dispatch, log);
    } else if (type == AQL_BARRIER_AND || type == AQL_BARRIER_OR) {
        for (int i = 0; !status && i < AQL_BARRIER_SIGNALS; i++)
            status = check_signal(packet->barrier.signals[i], log);
    } else {
        diag_error(log, NO_LOC, "a kernel agent's queue takes no packet of type %u", type);
        status = HSA_STATUS_ERROR_INVALID_PACKET_FORMAT;
    }
    return status ? status : check_signal(packet->completion, log);
}

static bool accepts(struct hyrt_ring *ring, const union aql_packet *packet, struct diag *log)
{
    hsa_status_t status = check_packet(packet, log);
    if (status)
        face_of(ring)->refusal = status;
    return !status;
}

static hsa_status_t status_of_failure(enum hyrt_status status)
{
    switch (status) {
    case HYRT_BAD_GRID:
    case HYRT_BAD_GROUP: return HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
    case HYRT_OVER_LIMIT: return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    case HYRT_NO_MEMORY: return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    case HYRT_KERNEL_FAILED: return HSA_STATUS_ERROR_EXCEPTION;
    case HYRT_BAD_ARGUMENT: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    case HYRT_BAD_PROGRAM: return HSA_STATUS_ERROR_INVALID_ISA;
    case HYRT_DEVICE_LOST: return HSA_STATUS_ERROR_FATAL;
    default: return HSA_STATUS_ERROR_INVALID_PACKET_FORMAT;
    }
}

static void on_error(struct hyrt_ring *ring, enum hyrt_status status)
{
    struct queue_face *face = face_of(ring);
    if (face->callback)
        face->callback(face->refusal ? face->refusal : status_of_failure(status), &face->queue, face->data);
}

/* ---- Life ---- */

static void destroy_queue(void *queue)
{
    hyrt_queue_stop(queue);
    handle_destroy(&doorbell_kind, (uintptr_t)&hyrt_queue_ring(queue)->doorbell);
    hyrt_queue_release(queue);
    queue_count--;
}

static const struct handle_kind queue_kind = {destroy_queue, true}, soft_queue_kind = {.destroy = free};

static bool is_valid_shape(uint32_t size, hsa_queue_type32_t type)
{
    return is_power_of_two(size) && type <= HSA_QUEUE_TYPE_COOPERATIVE;
}

static hsa_queue_t *describe(struct hyrt_ring *ring, hsa_queue_type32_t type, uint32_t features,
                             uint64_t doorbell)
{
    hsa_queue_t *queue = &face_of(ring)->queue;
    *queue = (hsa_queue_t){.type = type,
                           .features = features,
                           .base_address = ring->packets,
                           .doorbell_signal = {doorbell},
                           .size = ring->size,
                           .id = next_id++};
    return queue;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data),
                              void *data, uint32_t private_segment_size, uint32_t group_segment_size,
                              hsa_queue_t **queue)
{
    (void)private_segment_size, (void)group_segment_size; /* hints */
    REQUIRE_INIT();
    REQUIRE(is_valid_shape(size, type) && size <= MAX_QUEUE_SIZE && queue, INVALID_ARGUMENT);
    REQUIRE(is_agent(agent), INVALID_AGENT);
    REQUIRE(type != HSA_QUEUE_TYPE_COOPERATIVE, INVALID_QUEUE_CREATION);

    size = MAX(size, MIN_QUEUE_SIZE);
    static const struct hyrt_queue_client client = {accepts, on_error};
    struct hyrt_queue *made =
        queue_count++ < MAX_QUEUES ? hyrt_queue_create_for_users(agent_find(agent), size, &client) : NULL;
    if (!made) {
        queue_count--;
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    struct hyrt_ring *ring = hyrt_queue_ring(made);
    uint64_t doorbell = (uintptr_t)&ring->doorbell;
    if (!handle_add(&doorbell_kind, doorbell, made) || !handle_add(&queue_kind, (uintptr_t)ring, made)) {
        destroy_queue(made);
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    face_of(ring)->callback = callback;
    face_of(ring)->data = data;
    *queue = describe(ring, type, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, doorbell);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_soft_queue_create(hsa_region_t region, uint32_t size, hsa_queue_type32_t type,
                                   uint32_t features, hsa_signal_t doorbell_signal, hsa_queue_t **queue)
{
    REQUIRE_INIT();
    REQUIRE(is_valid_shape(size, type) && doorbell_signal.handle && queue, INVALID_ARGUMENT);
    REQUIRE(region_allows_allocation(region), INVALID_REGION);
    size_t bytes = sizeof(struct hyrt_ring) + size * sizeof(union aql_packet);
    struct hyrt_ring *ring =
        bytes <= agent_at(0)->memory_size ? aligned_alloc(_Alignof(struct hyrt_ring), bytes) : NULL;
    REQUIRE(ring, OUT_OF_RESOURCES);
    *ring = (struct hyrt_ring){.packets = (union aql_packet *)(ring + 1), .size = size};
    for (uint32_t i = 0; i < size; i++)
        ring->packets[i].dispatch = (struct aql_dispatch){.header = AQL_INVALID};
    hsa_status_t status = handle_publish(&soft_queue_kind, ring, &(uint64_t){0});
    if (!status)
        *queue = describe(ring, type, features, doorbell_signal.handle);
    return status;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue)
{
    REQUIRE_INIT();
    REQUIRE(queue, INVALID_ARGUMENT);
    REQUIRE(handle_destroy(&queue_kind, (uintptr_t)queue) ||
                handle_destroy(&soft_queue_kind, (uintptr_t)queue),
            INVALID_QUEUE);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_inactivate(hsa_queue_t *queue)
{
    REQUIRE_INIT();
    REQUIRE(queue, INVALID_ARGUMENT);
    struct hyrt_queue *found = handle_find(&queue_kind, (uintptr_t)queue);
    REQUIRE(found || handle_find(&soft_queue_kind, (uintptr_t)queue), INVALID_QUEUE);
    if (found)
        hyrt_queue_stop(found);
    return HSA_STATUS_SUCCESS;
}

/* ---- Indices ---- */

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue)
{
    return ring_of(queue)->read_index;
}
ALIAS(hsa_queue_load_read_index_scacquire, hsa_queue_load_read_index_relaxed);
ALIAS(hsa_queue_load_read_index_acquire, hsa_queue_load_read_index_relaxed);

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue)
{
    return ring_of(queue)->write_index;
}
ALIAS(hsa_queue_load_write_index_scacquire, hsa_queue_load_write_index_relaxed);
ALIAS(hsa_queue_load_write_index_acquire, hsa_queue_load_write_index_relaxed);

void hsa_queue_store_read_index_relaxed(const hsa_queue_t *queue, uint64_t value)
{
    ring_of(queue)->read_index = value;
}
ALIAS(hsa_queue_store_read_index_screlease, hsa_queue_store_read_index_relaxed);
ALIAS(hsa_queue_store_read_index_release, hsa_queue_store_read_index_relaxed);

void hsa_queue_store_write_index_relaxed(const hsa_queue_t *queue, uint64_t value)
{
    ring_of(queue)->write_index = value;
}
ALIAS(hsa_queue_store_write_index_screlease, hsa_queue_store_write_index_relaxed);
ALIAS(hsa_queue_store_write_index_release, hsa_queue_store_write_index_relaxed);

uint64_t hsa_queue_cas_write_index_relaxed(const hsa_queue_t *queue, uint64_t expected, uint64_t value)
{
    atomic_compare_exchange_strong(&ring_of(queue)->write_index, &expected, value);
    return expected;
}
ALIAS_EVERY_ORDER(hsa_queue_cas_write_index);

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t value)
{
    return atomic_fetch_add(&ring_of(queue)->write_index, value);
}
ALIAS_EVERY_ORDER(hsa_queue_add_write_index);
