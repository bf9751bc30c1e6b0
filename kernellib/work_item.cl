/* Work-item queries, barriers and fences. */
#include "kernellib.h"

#define QUERY(name, type, x, y, z, otherwise)                                               \
    type name##_x(void) PURE_INSTRUCTION(x);                                                \
    type name##_y(void) PURE_INSTRUCTION(y);                                                \
    type name##_z(void) PURE_INSTRUCTION(z);                                                \
    static size_t name(uint d)                                                              \
    {                                                                                       \
        return d == 0 ? name##_x() : d == 1 ? name##_y() : d == 2 ? name##_z() : otherwise; \
    }

#define DISPATCH_QUERY(builtin, opcode, otherwise)                                       \
    QUERY(opcode, uint, #opcode "_u32:0", #opcode "_u32:1", #opcode "_u32:2", otherwise) \
    BUILTIN size_t builtin(uint d)                                                       \
    {                                                                                    \
        return opcode(d);                                                                \
    }

DISPATCH_QUERY(get_global_size, gridsize, 1)
DISPATCH_QUERY(get_local_size, currentworkgroupsize, 1)
DISPATCH_QUERY(get_enqueued_local_size, workgroupsize, 1)
DISPATCH_QUERY(get_num_groups, gridgroups, 1)
DISPATCH_QUERY(get_local_id, workitemid, 0)
DISPATCH_QUERY(get_group_id, workgroupid, 0)

#define OFFSET_AT(byte) "ld_kernarg_align(8)_u64:[%global..offset][" #byte "]"

QUERY(absolute_id, uint, "workitemabsid_u32:0", "workitemabsid_u32:1", "workitemabsid_u32:2", 0)
QUERY(global_offset, ulong, OFFSET_AT(0), OFFSET_AT(8), OFFSET_AT(16), 0)

BUILTIN size_t get_global_offset(uint d)
{
    return global_offset(d);
}

BUILTIN size_t get_global_id(uint d)
{
    return absolute_id(d) + global_offset(d);
}

BUILTIN size_t get_global_linear_id(void)
{
    return (absolute_id(2) * gridsize(1) + absolute_id(1)) * gridsize(0) + absolute_id(0);
}

BUILTIN size_t get_local_linear_id(void)
{
    return (uint)((workitemid(2) * currentworkgroupsize(1) + workitemid(1)) * currentworkgroupsize(0) +
                  workitemid(0));
}

uint dimension_count(void) PURE_INSTRUCTION("dim_u32");

BUILTIN uint get_work_dim(void)
{
    return dimension_count();
}

void release_to_group(void) INSTRUCTION("memfence_screl_wg");
void acquire_from_group(void) INSTRUCTION("memfence_scacq_wg");
void wait_for_group(void) INSTRUCTION("barrier");
void fence_group(void) INSTRUCTION("memfence_scar_wg");
void fence_agent(void) INSTRUCTION("memfence_scar_agent");

/* HSAIL's fences cover both segments, whatever the flags. */
BUILTIN void barrier(cl_mem_fence_flags flags __attribute__((unused)))
{
    release_to_group();
    wait_for_group();
    acquire_from_group();
}

/* Programs rely on a global fence to order what other groups see, as it does on GPUs. */
BUILTIN void mem_fence(cl_mem_fence_flags flags)
{
    if (flags & CLK_GLOBAL_MEM_FENCE)
        fence_agent();
    else
        fence_group();
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags)
{
    mem_fence(flags);
}

BUILTIN void write_mem_fence(cl_mem_fence_flags flags)
{
    mem_fence(flags);
}
