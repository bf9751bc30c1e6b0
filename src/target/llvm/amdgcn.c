/* What a kernel asks of the hardware: its ids, its dispatch packet, its segments and the other lanes. */
#include "target/llvm/amdgcn.h"

#include <assert.h>
#include <hsa/hsa.h>
#include <string.h>

enum { WIDEST_ACCESS = 16 };

/* What the hardware puts in registers before a wavefront starts. Each costs one or two unless it is waived.
 */
enum input {
    ITEM_ID,
    GROUP_ID = ITEM_ID + 3,
    PACKET = GROUP_ID + 3,
    PACKET_ID,
    HIDDEN_ARGUMENTS,
    QUEUE, /* where GCN 3 finds the apertures, and the trap handler its signal */
    INPUT_COUNT
};

static const struct {
    const char *waiver, *intrinsic, *type;
} inputs[INPUT_COUNT] = {
    {"workitem-id-x", "workitem.id.x", "i32"},
    {"workitem-id-y", "workitem.id.y", "i32"},
    {"workitem-id-z", "workitem.id.z", "i32"},
    {"workgroup-id-x", "workgroup.id.x", "i32"},
    {"workgroup-id-y", "workgroup.id.y", "i32"},
    {"workgroup-id-z", "workgroup.id.z", "i32"},
    {"dispatch-ptr", "dispatch.ptr", "ptr addrspace(4)"},
    {"dispatch-id", "dispatch.id", "i64"},
    {"implicitarg-ptr", "implicitarg.ptr", "ptr addrspace(4)"},
    {"queue-ptr", "queue.ptr", "ptr addrspace(4)"},
};

struct state {
    uint32_t kernel_count;
    const struct amdgcn_kernel *kernel;
    struct llvm_value group, private; /* pointers to the segments */
    bool uses[INPUT_COUNT];
};

static struct state *state_of(const struct llvm_writer *w)
{
    return w->context;
}

bool amdgcn_find_processor(const char *name, struct amdgcn_processor *processor)
{
    static const char *const names[] = {
        "gfx801",  "gfx802",  "gfx803",  "gfx805",  "gfx810",  "gfx900",  "gfx902",  "gfx904",  "gfx906",
        "gfx908",  "gfx909",  "gfx90a",  "gfx90c",  "gfx940",  "gfx941",  "gfx942",  "gfx1010", "gfx1011",
        "gfx1012", "gfx1013", "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036",
        "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) {
            bool is_rdna = name[strlen("gfx")] == '1';
            *processor = (struct amdgcn_processor){names[i], is_rdna ? 32 : 64};
            return true;
        }
    return false;
}

static struct llvm_value word(struct llvm_writer *w, uint32_t value)
{
    return llvm_constant(w, IR_I32, value);
}

static struct llvm_value input(struct llvm_writer *w, unsigned which)
{
    state_of(w)->uses[which] = true;
    return llvm_call(w, inputs[which].type, arena_printf(w->arena, "llvm.amdgcn.%s", inputs[which].intrinsic),
                     0, NULL);
}

static struct llvm_value byte_at(struct llvm_writer *w, struct llvm_value pointer, struct llvm_value offset)
{
    return llvm_emit(w, pointer.type, "getelementptr i8, %s, %s", pointer.typed, offset.typed);
}

/* ---- The dispatch ---- */

/* Scalar loads take whole words. */
static struct llvm_value packet_word(struct llvm_writer *w, ir_type type, size_t offset)
{
    struct llvm_value at = byte_at(w, input(w, PACKET), llvm_constant(w, IR_I64, offset));
    const char *name = llvm_type(w, type);
    return llvm_emit(w, name, "load %s, %s, align 4, !invariant.load !{}", name, at.typed);
}

static struct llvm_value packet_bits(struct llvm_writer *w, size_t offset, unsigned width)
{
    struct llvm_value whole = packet_word(w, IR_I32, offset / 4 * 4);
    struct llvm_value low = llvm_binary(w, "lshr", whole, word(w, (uint32_t)offset % 4 * 8));
    return llvm_binary(w, "and", low, word(w, (uint32_t)low_bits(width)));
}

#define IN_PACKET(name) offsetof(hsa_kernel_dispatch_packet_t, name)
#define IN_LAUNCH(name) offsetof(struct gpu_launch, name)

static struct llvm_value grid_size(struct llvm_writer *w, unsigned d)
{
    return packet_word(w, IR_I32, IN_PACKET(grid_size_x) + sizeof(uint32_t) * d);
}

static struct llvm_value group_size(struct llvm_writer *w, unsigned d)
{
    uint32_t required = state_of(w)->kernel->shape.group[d];
    return required ? word(w, required)
                    : packet_bits(w, IN_PACKET(workgroup_size_x) + sizeof(uint16_t) * d, 16);
}

static struct llvm_value group_count(struct llvm_writer *w, unsigned d)
{
    struct llvm_value last = llvm_binary(w, "sub", grid_size(w, d), word(w, 1));
    return llvm_binary(w, "add", llvm_binary(w, "udiv", last, group_size(w, d)), word(w, 1));
}

/* The hardware makes partial groups by itself. */
static struct llvm_value extent(struct llvm_writer *w, unsigned d)
{
    struct llvm_value size = group_size(w, d), first = llvm_binary(w, "mul", input(w, GROUP_ID + d), size);
    struct llvm_value rest = llvm_binary(w, "sub", grid_size(w, d), first);
    return LLVM_CALL(w, "i32", "llvm.umin.i32", size, rest);
}

static struct llvm_value flat_id(struct llvm_writer *w)
{
    struct llvm_value id = input(w, ITEM_ID + 2);
    for (unsigned d = 2; d-- > 0;) {
        id = llvm_binary(w, "mul", id, extent(w, d));
        id = llvm_binary(w, "add", id, input(w, ITEM_ID + d));
    }
    return id;
}

/* No host passes a struct gpu_launch, so each field is worked out. */
static struct llvm_value write_field(struct llvm_writer *w, size_t offset)
{
    bool is_triple = offset >= IN_LAUNCH(grid) && offset < IN_LAUNCH(dimensions);
    unsigned d = is_triple ? (unsigned)((offset - IN_LAUNCH(grid)) / sizeof(uint32_t) % 3) : 0;
    switch (offset - sizeof(uint32_t) * d) {
    case IN_LAUNCH(data):
        return llvm_cast(w, "ptrtoint", llvm_value(w, "ptr addrspace(1)", AMDGCN_DATA), "i64");
    case IN_LAUNCH(fault): return llvm_constant(w, IR_I64, 0); /* see is_fault */
    case IN_LAUNCH(packet_id): return input(w, PACKET_ID);
    case IN_LAUNCH(completion_signal): return packet_word(w, IR_I64, IN_PACKET(completion_signal));
    case IN_LAUNCH(grid): return grid_size(w, d);
    case IN_LAUNCH(group): return group_size(w, d);
    case IN_LAUNCH(group_count): return group_count(w, d);
    case IN_LAUNCH(first_group): return word(w, 0);
    case IN_LAUNCH(extent): return extent(w, d);
    case IN_LAUNCH(dimensions):
        return packet_bits(w, IN_PACKET(setup), HSA_KERNEL_DISPATCH_PACKET_SETUP_WIDTH_DIMENSIONS);
    case IN_LAUNCH(group_size): return packet_word(w, IR_I32, IN_PACKET(group_segment_size));
    default: assert(offset == IN_LAUNCH(unit_count)); return word(w, 1);
    }
}

static struct llvm_value kernarg_segment(struct llvm_writer *w)
{
    return llvm_call(w, "ptr addrspace(4)", "llvm.amdgcn.kernarg.segment.ptr", 0, NULL);
}

static struct llvm_value flat_address(struct llvm_writer *w, struct llvm_value pointer)
{
    state_of(w)->uses[QUEUE] = true;
    return llvm_cast(w, "ptrtoint", llvm_cast(w, "addrspacecast", pointer, "ptr"), "i64");
}

static struct llvm_value write_query(struct llvm_writer *w, unsigned query)
{
    switch (query) {
    case IR_Q_LOCAL_ID: return flat_id(w);
    case IR_Q_KERNARG_BASE: return llvm_cast(w, "ptrtoint", kernarg_segment(w), "i64");
    case IR_Q_GROUP_BASE: return flat_address(w, state_of(w)->group);
    case IR_Q_PRIVATE_BASE: return flat_address(w, state_of(w)->private);
    default:
        if (query >= IR_Q_SLICE_ORIGIN)
            return input(w, ITEM_ID + query - IR_Q_SLICE_ORIGIN);
        assert(query - IR_Q_GROUP_ID < 3);
        return input(w, GROUP_ID + query - IR_Q_GROUP_ID);
    }
}

/* ---- Memory ---- */

static bool is_argument(const struct llvm_writer *w, const struct ir_inst *access)
{
    const struct ir_inst *base = ir_at(w->fn, access->args[0]);
    return access->access.space == IR_SPACE_CONSTANT && base->op == OP_QUERY &&
           base->imm == IR_Q_KERNARG_BASE;
}

/* LLVM's optimiser drops the hidden arguments unless they are reached by their own pointer. */
static struct llvm_value argument_at(struct llvm_writer *w, uint64_t offset)
{
    int32_t hidden_at = w->fn->kernel->global_offset_at;
    if (hidden_at >= 0 && offset >= (uint64_t)hidden_at)
        return byte_at(w, input(w, HIDDEN_ARGUMENTS), llvm_constant(w, IR_I64, offset - (uint64_t)hidden_at));
    return byte_at(w, kernarg_segment(w), llvm_constant(w, IR_I64, offset));
}

static struct llvm_value write_address(struct llvm_writer *w, const struct ir_inst *inst)
{
    const struct state *state = state_of(w);
    enum ir_space space = inst->access.space;
    if (is_argument(w, inst))
        return argument_at(w, inst->imm);
    if (space == IR_SPACE_PRIVATE)
        return byte_at(w, byte_at(w, state->private, llvm_arg(w, inst, 0)),
                       llvm_constant(w, IR_I32, inst->imm));
    if (space != IR_SPACE_GROUP && space != IR_SPACE_SCRATCH)
        return llvm_address(w, inst);

    /* By way of an integer, since dynamic group memory lies past the end of the variable. */
    struct llvm_value start = llvm_cast(w, "ptrtoint", state->group, "i32");
    struct llvm_value sum = llvm_binary(w, "add", start, llvm_arg(w, inst, 0));
    uint64_t offset = inst->imm + (space == IR_SPACE_SCRATCH ? amdgcn_scratch_at(state->kernel->program) : 0);
    return byte_at(w, llvm_cast(w, "inttoptr", sum, state->group.type), llvm_constant(w, IR_I32, offset));
}

/* The more alignment llc is told of, the more accesses it joins. */
static struct llvm_value write_transfer(struct llvm_writer *w, struct ir_inst inst)
{
    inst.access.alignment = MAX(inst.access.alignment, inst.access.vector_alignment);
    if (is_argument(w, &inst))
        inst.access.alignment = (uint8_t)(1 << __builtin_ctzll(inst.imm | WIDEST_ACCESS));
    return llvm_write_memory(w, &inst);
}

/* The report of a failure, which has nowhere to go but the queue's error state. */
static bool is_fault(const struct llvm_writer *w, const struct ir_inst *atomic)
{
    const struct ir_inst *address = ir_at(w->fn, atomic->args[0]);
    return address->op == OP_FIELD && address->imm == IN_LAUNCH(fault);
}

/* ---- Other work-items ---- */

static void write_meeting(struct llvm_writer *w, enum ir_scope scope, const char *intrinsic)
{
    llvm_do(w, "fence %srelease", llvm_sync_scope(w, scope));
    llvm_call(w, "void", intrinsic, 0, NULL);
    llvm_do(w, "fence %sacquire", llvm_sync_scope(w, scope));
}

static struct llvm_value write_cross_lane(struct llvm_writer *w, const struct ir_inst *inst)
{
    if (inst->access.is_volatile)
        write_meeting(w, IR_SCOPE_WAVE, "llvm.amdgcn.wave.barrier");
    if (inst->op == OP_SHUFFLE) {
        struct llvm_value byte = llvm_binary(w, "shl", llvm_arg(w, inst, 1), word(w, 2));
        return LLVM_CALL(w, "i32", "llvm.amdgcn.ds.bpermute", byte, llvm_arg(w, inst, 0));
    }
    const char *mask = state_of(w)->kernel->processor.wave_size == 64 ? "i64" : "i32";
    struct llvm_value lanes =
        LLVM_CALL(w, mask, llvm_intrinsic(w, "amdgcn.ballot", mask), llvm_arg(w, inst, 0));
    return llvm_cast(w, "zext", lanes, "i64");
}

static bool write_instruction(struct llvm_writer *w, const struct ir_inst *inst, struct llvm_value *result)
{
    switch (inst->op) {
    case OP_QUERY: *result = write_query(w, (unsigned)inst->imm); return true;
    case OP_FIELD: *result = write_field(w, inst->imm); return true;
    case OP_CLOCK: *result = llvm_call(w, "i64", "llvm.readsteadycounter", 0, NULL); return true;
    case OP_LOAD:
    case OP_STORE: *result = write_transfer(w, *inst); return true;
    case OP_BARRIER: write_meeting(w, IR_SCOPE_GROUP, "llvm.amdgcn.s.barrier"); return true;
    case OP_BALLOT:
    case OP_SHUFFLE: *result = write_cross_lane(w, inst); return true;
    case OP_ATOMIC:
        if (!is_fault(w, inst))
            return false;
        state_of(w)->uses[QUEUE] = true;
        llvm_call(w, "void", "llvm.trap", 0, NULL);
        return true;
    default: return false;
    }
}

/* ---- The module ---- */

static const struct llvm_dialect dialect = {
    .spaces = {[IR_SPACE_FLAT] = {0, 64, true},
               [IR_SPACE_GLOBAL] = {1, 64, false},
               [IR_SPACE_CONSTANT] = {4, 64, false},
               [IR_SPACE_GROUP] = {3, 32, false},
               [IR_SPACE_PRIVATE] = {5, 32, true},
               [IR_SPACE_SCRATCH] = {3, 32, false}},
    .scopes = {[IR_SCOPE_WAVE] = "wavefront", [IR_SCOPE_GROUP] = "workgroup", [IR_SCOPE_AGENT] = "agent"},
    .write = write_instruction,
    .address = write_address,
};

struct llvm_writer amdgcn_begin_module(struct arena *arena, struct text *out)
{
    text_puts(out, "target triple = \"" AMDGCN_TRIPLE "\"\n\n"
                   "!llvm.module.flags = !{!0}\n"
                   "!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 400}\n");
    return (struct llvm_writer){
        .arena = arena, .dialect = &dialect, .out = out, .context = ARENA_NEW(arena, struct state)};
}

/* A kernel's only variable in LDS is given address 0. */
static struct llvm_value define_group_segment(struct llvm_writer *w, const struct amdgcn_kernel *kernel)
{
    const char *type = llvm_pointer_type(w, IR_SPACE_GROUP);
    uint32_t size = amdgcn_fixed_group_size(kernel->program);
    if (!size)
        return llvm_value(w, type, "null");
    const char *symbol = llvm_symbol(w, arena_printf(w->arena, "%s group", kernel->abi->name));
    text_printf(w->out, "\n%s = internal addrspace(3) global [%u x i8] poison, align %d\n", symbol, size,
                WIDEST_ACCESS);
    return llvm_value(w, type, symbol);
}

static void write_attributes(struct llvm_writer *w, const struct state *state)
{
    const struct amdgcn_kernel *kernel = state->kernel;
    const struct controls *controls = &kernel->abi->controls;
    const uint16_t *group = kernel->shape.group;
    uint64_t items = group[0] ? (uint64_t)group[0] * group[1] * group[2] : GPU_MAX_GROUP_ITEMS;
    if (!group[0] && controls_have(controls, BRIG_CONTROL_MAXFLATWORKGROUPSIZE))
        items = MIN(items, controls->values[BRIG_CONTROL_MAXFLATWORKGROUPSIZE][0]);
    text_printf(w->out,
                "attributes #%u = { convergent nounwind null_pointer_is_valid \"target-cpu\"=\"%s\"\n"
                "  \"denormal-fp-math\"=\"ieee,ieee\" \"amdgpu-flat-work-group-size\"=\"1,%u\"\n"
                "  \"amdgpu-implicitarg-num-bytes\"=\"%d\" \"amdgpu-no-lds-kernel-id\"",
                state->kernel_count, kernel->processor.name, (unsigned)items,
                state->uses[HIDDEN_ARGUMENTS] ? AMDGCN_GLOBAL_OFFSET_BYTES : 0);
    for (unsigned i = 0; i < INPUT_COUNT; i++)
        if (!state->uses[i])
            text_printf(w->out, " \"amdgpu-no-%s\"", inputs[i].waiver);
    text_puts(w->out, " }\n");
}

void amdgcn_write_kernel(struct llvm_writer *w, const struct amdgcn_kernel *kernel)
{
    const struct ir_kernel *facts = kernel->program.fn->kernel;
    struct state *state = state_of(w);
    *state = (struct state){
        .kernel_count = state->kernel_count + 1, .kernel = kernel, .group = define_group_segment(w, kernel)};
    llvm_begin_function(w, amdgcn_kernel_head(w, kernel, state->kernel_count));
    state->private =
        llvm_emit(w, llvm_pointer_type(w, IR_SPACE_PRIVATE), "alloca [%u x i8], align %u, addrspace(5)",
                  MAX(facts->private_size, 1), MAX(facts->private_alignment, WIDEST_ACCESS));
    state->uses[HIDDEN_ARGUMENTS] = facts->global_offset_at >= 0;
    llvm_write_body(w, kernel->program.fn);
    llvm_end_function(w);
    write_attributes(w, state);
}
