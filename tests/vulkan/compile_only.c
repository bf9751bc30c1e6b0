/* compile_only CASE BRIG: has the first Vulkan device compile a benchmark's kernel for the case's launch, as
 * it would before running it. The device need have no memory. */
#include "base/file.h"
#include "case.h"
#include "device/devices.h"
#include "device/vulkan/vulkan.h"

#include <stdio.h>

static struct vulkan_device *open_device(void)
{
    struct gpu_candidate candidates[GPU_LIMIT];
    struct text why = {0};
    struct vulkan_device *device =
        vulkan_driver.list(candidates, &why) ? vulkan_device_create(0, &why) : NULL;
    if (!device)
        die("there is no device: %s", text_string(&why));
    device->features.f32.fuses = device->features.f64.fuses = true; /* no probe can run */
    return device;
}

static enum hyrt_status compile(const struct kernel *kernel, const struct bench_case *c, struct diag *log)
{
    struct gpu_shape shape = {.is_small = true, .lacks_offset = true};
    for (unsigned d = 0; d < 3; d++)
        shape.group[d] = shape.extent[d] = (uint16_t)(d < c->dims && c->local[0] ? c->local[d] : d ? 1 : 256);
    struct hyrt_arg args[MAX_ARGS] = {0};
    for (unsigned i = 0; i < c->arg_count; i++)
        args[i].group_size = c->args[i].role == SCRATCH ? c->args[i].bytes : 0;
    uint32_t group_size = (uint32_t)hyrt_kernel_group_size(&kernel->face, args);

    enum hyrt_status status = vulkan_begin(vulkan_device_of(kernel->face.executable->agent), log);
    if (!status) {
        status = vulkan_pipeline(kernel, shape, group_size, &(VkPipeline){0}, &(uint64_t){0}, log);
        vulkan_leave();
    }
    return status;
}

/* Building would put the program's variables in the device's memory, so it is done for the host's. */
static struct hyrt_executable *build(struct vulkan_device *device, const struct hyrt_module *module,
                                     struct diag *log)
{
    static const struct device_ops ops = {.kernel_state_size = sizeof(struct vulkan_kernel)};
    struct hyrt_agent on_host = device->agent;
    on_host.ops = &ops;
    on_host.memory_size = UINT32_MAX;
    struct hyrt_executable *executable;
    if (hyrt_executable_create(&on_host, module, 1, &executable, log))
        return NULL;
    executable->agent = &device->agent;
    return executable;
}

int main(int argc, char **argv)
{
    static struct bench_case c;
    struct text brig = {0};
    if (argc != 3 || file_read(argv[2], &brig))
        die("usage: compile_only CASE BRIG");
    case_read(&c, argv[1]);
    struct vulkan_device *device = open_device();
    struct diag log = {0};
    struct hyrt_executable *executable =
        build(device, &(struct hyrt_module){argv[2], brig.chars, brig.length}, &log);
    if (!executable || compile((const struct kernel *)hyrt_executable_find(executable, c.name), &c, &log))
        die("%s", diag_string(&log));
    puts(device->agent.name);
    hyrt_executable_release(executable);
    text_free(&brig);
}
