#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

static void print_agent(const struct hyrt_agent *agent)
{
    printf("%s: %s\n", agent->id, agent->name);
    printf("  target          %s\n", agent->target);
    printf("  compute units   %u\n", agent->unit_count);
    printf("  wavefront       %u work-items\n", agent->wave_size);
    printf("  work-group      up to %u work-items\n", agent->max_group_items);
    printf("  local memory    up to %u KiB\n", agent->max_group_size >> 10);
    printf("  private memory  up to %u KiB\n", agent->max_private_size >> 10);
    printf("  global memory   %" PRIu64 " MiB\n", agent->memory_size >> 20);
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
}
