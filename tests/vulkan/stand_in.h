/* A libvulkan.so.1 that passes calls on to the real one, but fails them or disguises the device as it is
 * told. A program that links it gets it from dlopen too. */
#pragma once

#include "device/vulkan/loader.h"

struct stand_in {
    /* That many calls from now, one that may give this result does so. A lost device stays lost. */
    unsigned countdown;
    VkResult failure;
    const char *failed_call;

    void (*edit_properties)(VkPhysicalDeviceProperties *properties);
    bool lacks_addresses, refuses_imports, rejects_pipelines;
    bool is_discrete; /* with the memory types below */

    int object_count;     /* of the kinds that are not kept for the device's life */
    int allocation_count; /* with their buffers */
    uint32_t last_type;   /* of memory that was allocated */
    unsigned cache_hits;  /* pipeline caches that were made from what it gave out */
};

enum { TYPE_OF_DEVICE, TYPE_OF_HOST, TYPE_OF_WINDOW, TYPE_COUNT };

extern struct stand_in stand_in;
