/* What a device tells about itself. Only what works is advertised. */
#include "api/opencl/queue.h"

static const char extensions[] = "cl_khr_icd cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_fp64 "
                                 "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
                                 "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
                                 "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

enum {
    SINGLE_CONFIG = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA,
    DOUBLE_CONFIG = SINGLE_CONFIG | CL_FP_DENORM | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF,
};

/* The answers that are the same number for every device. */
#define FACT(name, type, value) {CL_DEVICE_##name, sizeof(type), value}
static const struct {
    cl_device_info name;
    uint32_t size;
    uint64_t value;
} facts[] = {
    FACT(VENDOR_ID, cl_uint, 0),
    FACT(AVAILABLE, cl_bool, CL_TRUE),
    FACT(COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    FACT(LINKER_AVAILABLE, cl_bool, CL_FALSE),
    FACT(REFERENCE_COUNT, cl_uint, 1),
    FACT(MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    FACT(EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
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

    FACT(SINGLE_FP_CONFIG, cl_device_fp_config, SINGLE_CONFIG),
    FACT(DOUBLE_FP_CONFIG, cl_device_fp_config, DOUBLE_CONFIG),
    FACT(HALF_FP_CONFIG, cl_device_fp_config, SINGLE_CONFIG),

    /* Work-items fill the vector lanes, so a kernel gains nothing from vector types of its own. */
    FACT(PREFERRED_VECTOR_WIDTH_CHAR, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_SHORT, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_INT, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_LONG, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_FLOAT, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_DOUBLE, cl_uint, 1),
    FACT(PREFERRED_VECTOR_WIDTH_HALF, cl_uint, 1),

    FACT(IMAGE_SUPPORT, cl_bool, CL_FALSE),
    FACT(MAX_READ_IMAGE_ARGS, cl_uint, 0),
    FACT(MAX_WRITE_IMAGE_ARGS, cl_uint, 0),
    FACT(MAX_SAMPLERS, cl_uint, 0),
    FACT(IMAGE2D_MAX_WIDTH, size_t, 0),
    FACT(IMAGE2D_MAX_HEIGHT, size_t, 0),
    FACT(IMAGE3D_MAX_WIDTH, size_t, 0),
    FACT(IMAGE3D_MAX_HEIGHT, size_t, 0),
    FACT(IMAGE3D_MAX_DEPTH, size_t, 0),
    FACT(IMAGE_MAX_BUFFER_SIZE, size_t, 0),
    FACT(IMAGE_MAX_ARRAY_SIZE, size_t, 0),

    FACT(PARENT_DEVICE, cl_device_id, 0),
    FACT(PARTITION_MAX_SUB_DEVICES, cl_uint, 0),
    FACT(PARTITION_PROPERTIES, cl_device_partition_property, 0),
    FACT(PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
    FACT(PARTITION_TYPE, cl_device_partition_property, 0),
};

static cl_int answer_fact(struct query query, cl_device_info name)
{
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].name == name)
            return facts[i].size == sizeof(uint32_t) ? ANSWER(query, uint32_t, facts[i].value)
                                                     : ANSWER(query, uint64_t, facts[i].value);
    return CL_INVALID_VALUE;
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
    case CL_DEVICE_VENDOR: return answer_string(query, PLATFORM_NAME);
    case CL_DEVICE_PROFILE: return answer_string(query, PLATFORM_PROFILE);
    case CL_DEVICE_VERSION: return answer_string(query, PLATFORM_VERSION);
    case CL_DRIVER_VERSION: return answer_string(query, HALYARD_VERSION);
    case CL_DEVICE_OPENCL_C_VERSION: return answer_string(query, "OpenCL C 1.2 " PLATFORM_NAME);
    case CL_DEVICE_EXTENSIONS: return answer_string(query, extensions);
    case CL_DEVICE_BUILT_IN_KERNELS: return answer_string(query, "");
    case CL_DEVICE_PLATFORM: return ANSWER(query, cl_platform_id, &the_platform);
    case CL_DEVICE_TYPE: return ANSWER(query, cl_device_type, device_type(device));
    case CL_DEVICE_MAX_COMPUTE_UNITS: return ANSWER(query, cl_uint, agent->unit_count);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return ANSWER(query, cl_uint, agent->clock_mhz);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return ANSWER(query, size_t, agent->max_group_items);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer_bytes(query, item_sizes, sizeof item_sizes);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return ANSWER(query, size_t, agent->max_kernarg_size);
    case CL_DEVICE_MAX_CONSTANT_ARGS:
        return ANSWER(query, cl_uint, agent->max_kernarg_size / sizeof(cl_ulong));
    case CL_DEVICE_GLOBAL_MEM_SIZE: return ANSWER(query, cl_ulong, agent->memory_size);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return ANSWER(query, cl_ulong, device_max_allocation(device));
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return ANSWER(query, cl_ulong, agent->cache_size);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return ANSWER(query, cl_uint, agent->cache_line_size);
    case CL_DEVICE_LOCAL_MEM_SIZE: return ANSWER(query, cl_ulong, agent->max_group_size);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return ANSWER(query, cl_device_local_mem_type, is_cpu ? CL_GLOBAL : CL_LOCAL);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER(query, cl_bool, is_cpu);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return answer_native_width(query, agent, sizeof(cl_char));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return answer_native_width(query, agent, sizeof(cl_short));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: /* it is computed as float */
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return answer_native_width(query, agent, sizeof(cl_int));
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return answer_native_width(query, agent, sizeof(cl_long));
    default: return answer_fact(query, name);
    }
}
