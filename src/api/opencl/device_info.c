/* What a device tells about itself. Only what works is advertised. */
#include "api/opencl/image.h"
#include "api/opencl/queue.h"
#include "hsail/language.h"

#define EXTENSION(name, major, minor, patch) {CL_MAKE_VERSION(major, minor, patch), #name},
static const cl_name_version extensions[] = {ICD_EXTENSION, LANGUAGE_EXTENSIONS(EXTENSION)};

#define FEATURE(name) EXTENSION(name, 3, 0, 0)
static const cl_name_version features[] = {LANGUAGE_FEATURES(FEATURE)};

/* Not 2.0, which would promise pipes and enqueueing from a kernel. */
static const cl_name_version language_versions[] = {
    {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
    {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
    {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
    {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
};

enum {
    MAX_PARAMETER_SIZE = 4096,   /* well inside the kernarg segment, with its padding and hidden arguments */
    MAX_VARIABLE_SIZE = 1 << 20, /* what is promised; larger ones work too */
    DOUBLE_CONFIG = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO |
                    CL_FP_ROUND_TO_INF | CL_FP_FMA,
    SINGLE_CONFIG = DOUBLE_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};

/* The answers that are the same number for every device, or 0 for one that lacks a feature. */
#define FACT_IF(feature, name, type, value) {CL_DEVICE_##name, sizeof(type), value, feature}
#define FACT(name, type, value) {CL_DEVICE_##name, sizeof(type), value, 0}
static const struct {
    cl_device_info name;
    uint32_t size;
    uint64_t value;
    unsigned feature;
} facts[] = {
    FACT(NUMERIC_VERSION, cl_version, PLATFORM_NUMERIC_VERSION),
    FACT(CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, cl_version, CL_MAKE_VERSION(1, 0, 0)), /* 2021 does not fit */
    FACT(AVAILABLE, cl_bool, CL_TRUE),
    FACT(COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    FACT(LINKER_AVAILABLE, cl_bool, CL_TRUE),
    FACT(REFERENCE_COUNT, cl_uint, 1),
    FACT(MAX_PARAMETER_SIZE, size_t, MAX_PARAMETER_SIZE),
    FACT(MAX_CONSTANT_ARGS, cl_uint, MAX_PARAMETER_SIZE / sizeof(cl_mem)),
    FACT(MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    FACT(NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
    FACT(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool, CL_FALSE),
    FACT(EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
    FACT(QUEUE_PROPERTIES, cl_command_queue_properties, SUPPORTED_QUEUE_PROPERTIES),
    FACT(PROFILING_TIMER_RESOLUTION, size_t, 1),
    FACT(PRINTF_BUFFER_SIZE, size_t, HYRT_PRINTF_BUFFER_SIZE),
    FACT(PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),

    FACT(ADDRESS_BITS, cl_uint, 64),
    FACT(ENDIAN_LITTLE, cl_bool, CL_TRUE),
    FACT(ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
    FACT(MEM_BASE_ADDR_ALIGN, cl_uint, HYRT_BUFFER_ALIGNMENT * 8),
    FACT(MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, HYRT_BUFFER_ALIGNMENT),
    FACT(GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
    FACT(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 0), /* natural */
    FACT(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    FACT(PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 0),

    FACT_IF(HYRT_DOUBLES, DOUBLE_FP_CONFIG, cl_device_fp_config, DOUBLE_CONFIG),
    FACT(HALF_FP_CONFIG, cl_device_fp_config, DOUBLE_CONFIG),

    /* Work-items fill the vector lanes, so a kernel gains nothing from vector types of its own. */
    FACT(PREFERRED_VECTOR_WIDTH_CHAR, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_SHORT, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_INT, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_LONG, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_FLOAT, cl_uint, 1),
    FACT_IF(HYRT_DOUBLES, PREFERRED_VECTOR_WIDTH_DOUBLE, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_HALF, cl_uint, 1),

    FACT_IF(HYRT_IMAGES, IMAGE_SUPPORT, cl_bool, CL_TRUE),
    FACT_IF(HYRT_IMAGES, MAX_READ_IMAGE_ARGS, cl_uint, 128),
    FACT_IF(HYRT_IMAGES, MAX_WRITE_IMAGE_ARGS, cl_uint, 128),
    FACT_IF(HYRT_IMAGES, MAX_SAMPLERS, cl_uint, 128),
    FACT_IF(HYRT_IMAGES, IMAGE2D_MAX_WIDTH, size_t, IMAGE_MAX_SIDE),
    FACT_IF(HYRT_IMAGES, IMAGE2D_MAX_HEIGHT, size_t, IMAGE_MAX_SIDE),
    FACT_IF(HYRT_IMAGES, IMAGE3D_MAX_WIDTH, size_t, IMAGE_MAX_3D_SIDE),
    FACT_IF(HYRT_IMAGES, IMAGE3D_MAX_HEIGHT, size_t, IMAGE_MAX_3D_SIDE),
    FACT_IF(HYRT_IMAGES, IMAGE3D_MAX_DEPTH, size_t, IMAGE_MAX_3D_SIDE),
    FACT_IF(HYRT_IMAGES, IMAGE_MAX_BUFFER_SIZE, size_t, IMAGE_MAX_BUFFER_TEXELS),
    FACT_IF(HYRT_IMAGES, IMAGE_MAX_ARRAY_SIZE, size_t, IMAGE_MAX_LAYERS),
    FACT_IF(HYRT_IMAGES, MAX_READ_WRITE_IMAGE_ARGS, cl_uint, 128),
    FACT_IF(HYRT_IMAGES, IMAGE_PITCH_ALIGNMENT, cl_uint, 1),
    FACT_IF(HYRT_IMAGES, IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, 1),

    FACT(PIPE_SUPPORT, cl_bool, CL_FALSE),
    FACT(MAX_PIPE_ARGS, cl_uint, 0),
    FACT(PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0),
    FACT(PIPE_MAX_PACKET_SIZE, cl_uint, 0),

    FACT(DEVICE_ENQUEUE_CAPABILITIES, cl_device_device_enqueue_capabilities, 0),
    FACT(QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties, 0),
    FACT(QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0),
    FACT(QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0),
    FACT(MAX_ON_DEVICE_QUEUES, cl_uint, 0),
    FACT(MAX_ON_DEVICE_EVENTS, cl_uint, 0),

    FACT(PARENT_DEVICE, cl_device_id, 0),
    FACT(PARTITION_MAX_SUB_DEVICES, cl_uint, 0),
    FACT(PARTITION_PROPERTIES, cl_device_partition_property, 0),
    FACT(PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
    FACT(PARTITION_TYPE, cl_device_partition_property, 0),
};

static cl_int answer_fact(struct query query, cl_device_info name, const struct hyrt_agent *agent)
{
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (facts[i].name != name)
            continue;
        uint64_t value = facts[i].feature & ~agent->features ? 0 : facts[i].value;
        return facts[i].size == sizeof(uint32_t) ? ANSWER(query, uint32_t, value)
                                                 : ANSWER(query, uint64_t, value);
    }
    return CL_INVALID_VALUE;
}

static bool is_listed(const cl_name_version *items, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(items[i].name, name) == 0)
            return true;
    return false;
}

bool language_has(cl_device_id device, const char *name)
{
    return (is_listed(features, COUNT_OF(features), name) ||
            is_listed(extensions, COUNT_OF(extensions), name)) &&
           hyrt_agent_offers(device->agent, name);
}

static cl_int answer_offered(struct query query, cl_device_id device, const cl_name_version *items,
                             size_t count, bool as_text)
{
    cl_name_version offered[MAX(COUNT_OF(extensions), COUNT_OF(features))];
    size_t offered_count = 0;
    for (size_t i = 0; i < count; i++)
        if (hyrt_agent_offers(device->agent, items[i].name))
            offered[offered_count++] = items[i];
    return as_text ? answer_names(query, offered, offered_count)
                   : answer_bytes(query, offered, offered_count * sizeof *offered);
}

static uint64_t if_offered(cl_device_id device, const char *feature, uint64_t value)
{
    return language_has(device, feature) ? value : 0;
}

static cl_device_atomic_capabilities atomic_capabilities(cl_device_id device)
{
    return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
           if_offered(device, "__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
           if_offered(device, "__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
           if_offered(device, "__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
           if_offered(device, "__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

static cl_int answer_sub_group_sizes(struct query query)
{
    size_t sizes[MAX_WARP_SIZE / MIN_WARP_SIZE], count = 0;
    for (size_t size = MIN_WARP_SIZE; size <= MAX_WARP_SIZE; size *= 2)
        sizes[count++] = size;
    return answer_bytes(query, sizes, count * sizeof *sizes);
}

/* The answers that follow from what the compiler offers. */
static cl_int answer_about_language(struct query query, cl_device_info name, cl_device_id device)
{
    switch (name) {
    case CL_DEVICE_OPENCL_C_VERSION: return answer_string(query, "OpenCL C 1.2 " PLATFORM_NAME);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return answer_bytes(query, language_versions, sizeof language_versions);
    case CL_DEVICE_OPENCL_C_FEATURES:
        return answer_offered(query, device, features, COUNT_OF(features), false);
    case CL_DEVICE_EXTENSIONS: return answer_offered(query, device, extensions, COUNT_OF(extensions), true);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        return answer_offered(query, device, extensions, COUNT_OF(extensions), false);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
        return ANSWER(query, cl_device_atomic_capabilities, atomic_capabilities(device));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
        return ANSWER(query, cl_device_atomic_capabilities,
                      atomic_capabilities(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                          CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
        return ANSWER(query, cl_bool, language_has(device, "__opencl_c_generic_address_space"));
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
        return ANSWER(query, cl_bool, language_has(device, "__opencl_c_work_group_collective_functions"));
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
        return ANSWER(query, size_t,
                      if_offered(device, "__opencl_c_program_scope_global_variables", MAX_VARIABLE_SIZE));
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return ANSWER(query, cl_uint, device->agent->max_group_items / MIN_WARP_SIZE);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL: return answer_sub_group_sizes(query);
    default: return answer_fact(query, name, device->agent);
    }
}

static cl_int answer_name(struct query query, const struct hyrt_agent *agent)
{
    struct text name = {0};
    text_printf(&name, "%s (%s)", agent->name, agent->target);
    cl_int error = name.failed ? CL_OUT_OF_HOST_MEMORY : answer_string(query, text_string(&name));
    text_free(&name);
    return error;
}

/* Programs turn this into the name of a vector type, and the widest of those has 16 elements. */
static cl_int answer_native_width(struct query query, const struct hyrt_agent *agent, uint32_t element_size)
{
    return ANSWER(query, cl_uint, MAX(1, MIN(agent->vector_bytes / element_size, 16)));
}

cl_int icdGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(device, OBJECT_DEVICE))
        return CL_INVALID_DEVICE;
    struct query query = {capacity, value, size};
    const struct hyrt_agent *agent = device->agent;
    bool is_cpu = agent->kind == HYRT_AGENT_CPU;
    size_t item_sizes[] = {agent->max_group_items, agent->max_group_items, agent->max_group_items};

    switch (name) {
    case CL_DEVICE_NAME: return answer_name(query, agent);
    case CL_DEVICE_VENDOR: return answer_string(query, agent->vendor ? agent->vendor : PLATFORM_NAME);
    case CL_DEVICE_VENDOR_ID: return ANSWER(query, cl_uint, agent->vendor_id);
    case CL_DEVICE_SVM_CAPABILITIES: return ANSWER(query, cl_device_svm_capabilities, device_svm(device));
    case CL_DEVICE_SINGLE_FP_CONFIG:
        return ANSWER(query, cl_device_fp_config,
                      agent->features & HYRT_SUBNORMAL_FLOATS ? SINGLE_CONFIG
                                                              : SINGLE_CONFIG & ~CL_FP_DENORM);
    case CL_DEVICE_PROFILE: return answer_string(query, PLATFORM_PROFILE);
    case CL_DEVICE_VERSION: return answer_string(query, PLATFORM_VERSION);
    case CL_DRIVER_VERSION: return answer_string(query, HALYARD_VERSION);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
        return answer_string(query, "v0000-01-01-00"); /* none */
    case CL_DEVICE_IL_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS: return answer_string(query, "");
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return answer_bytes(query, NULL, 0);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return ANSWER(query, size_t, agent->wave_size);
    case CL_DEVICE_PLATFORM: return ANSWER(query, cl_platform_id, &the_platform);
    case CL_DEVICE_TYPE: return ANSWER(query, cl_device_type, device_type(device));
    case CL_DEVICE_MAX_COMPUTE_UNITS: return ANSWER(query, cl_uint, agent->unit_count);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return ANSWER(query, cl_uint, agent->clock_mhz);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return ANSWER(query, size_t, agent->max_group_items);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer_bytes(query, item_sizes, sizeof item_sizes);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return ANSWER(query, cl_ulong, agent->memory_size);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return ANSWER(query, cl_ulong, device_max_allocation(device));
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return ANSWER(query, cl_ulong, agent->cache_size);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return ANSWER(query, cl_uint, agent->cache_line_size);
    case CL_DEVICE_LOCAL_MEM_SIZE: return ANSWER(query, cl_ulong, agent->max_group_size);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return ANSWER(query, cl_device_local_mem_type, is_cpu ? CL_GLOBAL : CL_LOCAL);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(query, cl_bool, (agent->features & HYRT_SHARED_MEMORY) != 0);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return answer_native_width(query, agent, sizeof(cl_char));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return answer_native_width(query, agent, sizeof(cl_short));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: /* it is computed as float */
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return answer_native_width(query, agent, sizeof(cl_int));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: return answer_native_width(query, agent, sizeof(cl_long));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
        return agent->features & HYRT_DOUBLES ? answer_native_width(query, agent, sizeof(cl_double))
                                              : ANSWER(query, cl_uint, 0);
    default: return answer_about_language(query, name, device);
    }
}
