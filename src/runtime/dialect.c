/* Only the macros go. The types stay, so that a kernel that uses one is refused alone, and not its module. */
#include "runtime/dialect.h"

#include "finalize/word_list.h"

#include <string.h>

static const struct {
    const char *macro;
    enum hyrt_feature feature;
} needs[] = {
    {"cl_khr_fp64", HYRT_DOUBLES},
    {"__opencl_c_fp64", HYRT_DOUBLES},
    {"cl_khr_int64_base_atomics", HYRT_LONG_ATOMICS},
    {"cl_khr_int64_extended_atomics", HYRT_LONG_ATOMICS},
    {"__IMAGE_SUPPORT__", HYRT_IMAGES},
    {"__opencl_c_images", HYRT_IMAGES},
    {"__opencl_c_3d_image_writes", HYRT_IMAGES},
    {"__opencl_c_read_write_images", HYRT_IMAGES},
    {"cl_khr_3d_image_writes", HYRT_IMAGES},
    {"cl_khr_depth_images", HYRT_IMAGES},
    {"cl_khr_image2d_from_buffer", HYRT_IMAGES},
    {"__opencl_c_atomic_scope_all_devices", HYRT_SYSTEM_MEMORY},
};

bool hyrt_agent_offers(const struct hyrt_agent *agent, const char *macro)
{
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (strcmp(needs[i].macro, macro) == 0)
            return agent->features & needs[i].feature;
    return true;
}

void dialect_add_options(const struct hyrt_agent *agent, struct text *options)
{
    static const char float_constants[] = "-cl-single-precision-constant";
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (!(agent->features & needs[i].feature))
            text_printf(options, "-U%s%c", needs[i].macro, '\0');
    if (!(agent->features & HYRT_DOUBLES))
        list_add(options, float_constants, strlen(float_constants));
}
