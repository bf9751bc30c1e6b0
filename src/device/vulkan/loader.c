#include "device/vulkan/loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define LOADER "libvulkan.so.1"

enum { EXIT_PATIENCE_MS = 2000 };

struct vulkan_functions vk;

static const char *_Atomic refusal;
static atomic_uint threads_inside;

bool vulkan_enter(void)
{
    threads_inside++;
    if (!refusal)
        return true;
    vulkan_leave();
    return false;
}

void vulkan_leave(void)
{
    threads_inside--;
}

const char *vulkan_refusal(void)
{
    return refusal;
}

static void close_in_child(void)
{
    refusal = "a Vulkan device cannot be used after fork";
    threads_inside = 0;
}

static void close_at_exit(void)
{
    refusal = "a Vulkan device cannot be used while the process exits";
    for (unsigned ms = 0; threads_inside && ms < EXIT_PATIENCE_MS; ms++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

const char *vulkan_result_text(VkResult result)
{
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
    case VK_ERROR_TOO_MANY_OBJECTS: return "the driver has too many objects";
    case VK_ERROR_MEMORY_MAP_FAILED: return "the device's memory cannot be mapped";
    case VK_ERROR_DEVICE_LOST: return "the device has been lost";
    case VK_ERROR_INITIALIZATION_FAILED: return "no driver could start a device";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no Vulkan driver is installed";
    case VK_ERROR_LAYER_NOT_PRESENT: return "a Vulkan layer is missing";
    default: return "the driver has failed";
    }
}

/* Returns the name of a function that is missing, or NULL. */
static const char *find_functions(PFN_vkGetInstanceProcAddr find, VkInstance instance)
{
    const char *missing = NULL;
#define X(name)                                                \
    if (!(vk.name = (PFN_vk##name)find(instance, "vk" #name))) \
        missing = "vk" #name;
    VULKAN_FUNCTIONS(X)
#undef X
    vk.GetMemoryHostPointerPropertiesEXT =
        (PFN_vkGetMemoryHostPointerPropertiesEXT)find(instance, "vkGetMemoryHostPointerPropertiesEXT");
    return missing;
}

/* The library is never closed: drivers may have started threads. */
VkInstance vulkan_open_loader(struct text *why)
{
    void *library = dlopen(LOADER, RTLD_NOW | RTLD_LOCAL);
    PFN_vkGetInstanceProcAddr find =
        library ? (PFN_vkGetInstanceProcAddr)dlsym(library, "vkGetInstanceProcAddr") : NULL;
    if (!find) {
        text_printf(why, "the Vulkan loader cannot be opened (%s)", dlerror());
        return NULL;
    }
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Halyard",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance = NULL;
    VkResult result = ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &instance);
    if (result) {
        text_puts(why, vulkan_result_text(result));
        return NULL;
    }
    const char *missing = find_functions(find, instance);
    if (missing) {
        text_printf(why, LOADER " is older than Vulkan 1.2: it lacks %s", missing);
        return NULL;
    }
    /* Registered after the drivers were loaded, so that it runs before their destructors. */
    if (atexit(close_at_exit) || pthread_atfork(NULL, NULL, close_in_child)) {
        text_puts(why, vulkan_result_text(VK_ERROR_OUT_OF_HOST_MEMORY));
        return NULL;
    }
    return instance;
}
