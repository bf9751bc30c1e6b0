/* Images made through the HSA runtime, each over memory of just the size that it asks for. */
#pragma once

#include "base/util.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#include <hsa/hsa_ext_finalize.h>
#include <hsa/hsa_ext_image.h>
#pragma GCC diagnostic pop

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, HSA_STATUS_SUCCESS)
#define FORMAT(order, type) \
    ((hsa_ext_image_format_t){HSA_EXT_IMAGE_CHANNEL_TYPE_##type, HSA_EXT_IMAGE_CHANNEL_ORDER_##order})
#define GEOMETRY(name) HSA_EXT_IMAGE_GEOMETRY_##name
#define REGION(...) (&(hsa_ext_image_region_t){__VA_ARGS__})

static hsa_agent_t agent;

static inline hsa_status_t note_agent(hsa_agent_t found, void *data)
{
    agent = found;
    return HSA_STATUS_SUCCESS;
}

static inline int start_runtime(void **state)
{
    return hsa_init() || hsa_iterate_agents(note_agent, NULL);
}

static inline int stop_runtime(void **state)
{
    return (int)hsa_shut_down();
}

struct image {
    hsa_ext_image_t handle;
    void *data;
};

/* Sizes are along the coordinates, so layers come last. */
static inline hsa_ext_image_descriptor_t shape_of(hsa_ext_image_geometry_t geometry,
                                                  hsa_ext_image_format_t format, size_t x, size_t y, size_t z)
{
    if (geometry == GEOMETRY(1DA))
        return (hsa_ext_image_descriptor_t){geometry, x, 0, 0, y, format};
    return (hsa_ext_image_descriptor_t){
        geometry, x, y, geometry == GEOMETRY(3D) ? z : 0, geometry == GEOMETRY(3D) ? 0 : z, format};
}

/* Its bytes are 0. */
static inline struct image new_image(hsa_ext_image_descriptor_t shape, hsa_access_permission_t access)
{
    hsa_ext_image_data_info_t info;
    OK(hsa_ext_image_data_get_info(agent, &shape, access, &info));
    void *data = calloc(1, info.size);
    hsa_ext_image_t handle;
    OK(hsa_ext_image_create(agent, &shape, data, access, &handle));
    return (struct image){handle, data};
}

static inline void free_image(struct image image)
{
    OK(hsa_ext_image_destroy(agent, image.handle));
    free(image.data);
}
