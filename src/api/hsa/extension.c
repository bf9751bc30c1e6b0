/* The standard extensions, and the function tables of those that we have. */
#include "api/hsa/image.h"

static const hsa_ext_finalizer_1_00_pfn_t finalizer_table = {
    hsa_ext_program_create,          hsa_ext_program_destroy,  hsa_ext_program_add_module,
    hsa_ext_program_iterate_modules, hsa_ext_program_get_info, hsa_ext_program_finalize,
};

/* All are of major version 1. */
static const struct extension {
    const char *name;
    const void *table; /* NULL if we lack it */
    uint16_t minor;
    size_t first_size, size; /* of the table in version 1.0, and now */
} extensions[HSA_EXTENSION_STD_LAST + 1] = {
    [HSA_EXTENSION_FINALIZER] = {"HSA_EXTENSION_FINALIZER", &finalizer_table, 0, sizeof finalizer_table,
                                 sizeof finalizer_table},
    [HSA_EXTENSION_IMAGES] = {"HSA_EXTENSION_IMAGES", &image_table, 1, sizeof(hsa_ext_images_1_00_pfn_t),
                              sizeof image_table},
    [HSA_EXTENSION_PERFORMANCE_COUNTERS] = {.name = "HSA_EXTENSION_PERFORMANCE_COUNTERS"},
    [HSA_EXTENSION_PROFILING_EVENTS] = {.name = "HSA_EXTENSION_PROFILING_EVENTS"},
};

static bool is_extension(uint16_t extension)
{
    return extension <= HSA_EXTENSION_STD_LAST ||
           (extension >= HSA_AMD_FIRST_EXTENSION && extension <= HSA_AMD_LAST_EXTENSION);
}

/* NULL unless we have that version. */
static const struct extension *supported(uint16_t extension, uint16_t major, uint16_t minor)
{
    const struct extension *known = extension < COUNT_OF(extensions) ? &extensions[extension] : NULL;
    return known && known->table && major == 1 && minor <= known->minor ? known : NULL;
}

static bool suits(const struct hyrt_agent *agent, size_t extension)
{
    return !agent || extension != HSA_EXTENSION_IMAGES || agent->features & HYRT_IMAGES;
}

hsa_status_t answer_extensions(const struct hyrt_agent *agent, void *value)
{
    uint8_t mask[128] = {0};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        mask[i / 8] |= (uint8_t)((extensions[i].table && suits(agent, i)) << i % 8);
    return answer_bytes(value, mask, sizeof mask);
}

hsa_status_t hsa_extension_get_name(uint16_t extension, const char **name)
{
    REQUIRE_INIT();
    REQUIRE(extension < COUNT_OF(extensions) && name, INVALID_ARGUMENT);
    *name = extensions[extension].name;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_extension_supported(uint16_t extension, uint16_t version_major,
                                            uint16_t version_minor, bool *result)
{
    REQUIRE_INIT();
    REQUIRE(is_extension(extension) && result, INVALID_ARGUMENT);
    *result = supported(extension, version_major, version_minor) != NULL;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_major_extension_supported(uint16_t extension, uint16_t version_major,
                                                  uint16_t *version_minor, bool *result)
{
    REQUIRE_INIT();
    REQUIRE(is_extension(extension) && version_minor && result, INVALID_ARGUMENT);
    const struct extension *known = supported(extension, version_major, 0);
    *result = known != NULL;
    if (known)
        *version_minor = known->minor;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_extension_supported(uint16_t extension, hsa_agent_t agent, uint16_t version_major,
                                           uint16_t version_minor, bool *result)
{
    FIND_AGENT(found, agent);
    hsa_status_t status = hsa_system_extension_supported(extension, version_major, version_minor, result);
    if (!status)
        *result &= suits(found, extension);
    return status;
}

hsa_status_t hsa_agent_major_extension_supported(uint16_t extension, hsa_agent_t agent,
                                                 uint16_t version_major, uint16_t *version_minor,
                                                 bool *result)
{
    FIND_AGENT(found, agent);
    hsa_status_t status =
        hsa_system_major_extension_supported(extension, version_major, version_minor, result);
    if (!status)
        *result &= suits(found, extension);
    return status;
}

hsa_status_t hsa_system_get_extension_table(uint16_t extension, uint16_t version_major,
                                            uint16_t version_minor, void *table)
{
    REQUIRE_INIT();
    const struct extension *known = supported(extension, version_major, version_minor);
    REQUIRE(known && table, INVALID_ARGUMENT);
    return answer_bytes(table, known->table, version_minor ? known->size : known->first_size);
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t version_major,
                                                  size_t table_length, void *table)
{
    REQUIRE_INIT();
    const struct extension *known = supported(extension, version_major, 0);
    REQUIRE(known && table, INVALID_ARGUMENT);
    return answer_bytes(table, known->table, MIN(table_length, known->size));
}
