#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

static const char *kind_of(const struct hyrt_agent *agent)
{
    return agent->kind == HYRT_AGENT_CPU ? "CPU" : agent->is_software ? "GPU, in software" : "GPU";
}

static const char *memory_model(unsigned features)
{
    if (features & HYRT_SYSTEM_MEMORY)
        return "all of the host's memory";
    if (features & HYRT_HOST_ADDRESSES)
        return "buffers shared with the host, at the same addresses";
    if (features & HYRT_SHARED_MEMORY)
        return "buffers shared with the host, at other addresses";
    return "copies of buffers";
}

static void print_features(const char *heading, unsigned features)
{
    static const struct {
        enum hyrt_feature feature;
        const char *name;
    } names[] = {
        {HYRT_DOUBLES, "doubles"},
        {HYRT_LONG_ATOMICS, "64-bit atomics"},
        {HYRT_SUBNORMAL_FLOATS, "subnormal floats"},
        {HYRT_IMAGES, "images"},
        {HYRT_SYSTEM_MEMORY, "signals"},
    };
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (features & names[i].feature) {
            printf("%s%s", has_any ? ", " : heading, names[i].name);
            has_any = true;
        }
    if (has_any)
        putchar('\n');
}

static void print_agent(const struct hyrt_agent *agent)
{
    printf("%s: %s\n", agent->id, agent->name);
    printf("  kind            %s\n", kind_of(agent));
    printf("  target          %s\n", agent->target);
    printf("  compute units   %u\n", agent->unit_count);
    printf("  wavefront       %u work-items\n", agent->wave_size);
    printf("  work-group      up to %u work-items\n", agent->max_group_items);
    printf("  local memory    up to %u KiB\n", agent->max_group_size >> 10);
    printf("  private memory  up to %u KiB\n", agent->max_private_size >> 10);
    printf("  global memory   %" PRIu64 " MiB, in buffers of up to %" PRIu64 " MiB\n",
           agent->memory_size >> 20, agent->max_buffer_size >> 20);
    printf("  kernels see     %s\n", memory_model(agent->features));
    print_features("  has             ", agent->features);
    print_features("  lacks           ", ~agent->features);
}

void command_devices(struct invocation *call)
{
    if (*call->words)
        fail_usage("'devices' takes nothing, not '%s'", *call->words);
    const struct hyrt_agent *const *agents;
    uint32_t count;
    struct diag log = {0};
    check(hyrt_agents(&agents, &count, &log) == HYRT_OK, &log);
    for (uint32_t i = 0; i < count; i++)
        print_agent(agents[i]);

    const char *line = hyrt_agents_passed_over();
    if (*line)
        puts("not used:");
    for (const char *end; (end = strchr(line, '\n')); line = end + 1)
        printf("  %.*s\n", (int)(end - line), line);
}
