/* The entry point and its control flow.
 *
 * A block has up to three labels. A loop's header takes two, since its first may hold only phis and the
 * loop's declaration. Its latch leaves by a break, so the continue target is empty, as drivers like it.
 */
#include "target/spirv/emit.h"

enum label { LABEL_START, LABEL_BODY, LABEL_CONTINUE, LABEL_COUNT };
enum { FIXED_DECLARATIONS = 256 };

static spirv_id label(uint32_t block, enum label which)
{
    return 1 + LABEL_COUNT * block + which;
}

static bool is_latch(const struct ir_block *block)
{
    return block->exit == IR_EXIT_BRANCH && block->merge == IR_NO_BLOCK;
}

static spirv_id last_label(const struct emitter *e, uint32_t number)
{
    const struct ir_block *block = ir_block_at(e->fn, number);
    if (is_latch(block))
        return label(number, LABEL_CONTINUE);
    return label(number, block->latch == IR_NO_BLOCK ? LABEL_START : LABEL_BODY);
}

/* An input that comes round a loop has no id yet. Its word holds its value, and `unfinished` its place. */
static void emit_phis(struct emitter *e, const struct ir_block *block, ir_index_vec *unfinished)
{
    VEC_FOR_EACH (ref, block->phis) {
        const struct ir_inst *phi = ir_at(e->fn, *ref);
        spirv_id first = e->ids[phi->inputs[0]];
        if (block->preds.count == 1) {
            e->ids[*ref] = first;
            continue;
        }
        const uint32_t *preds = block->preds.items;
        e->ids[*ref] =
            emit(e, SpvOpPhi, phi->type,
                 OPERANDS(first, last_label(e, preds[0]), phi->inputs[1], last_label(e, preds[1])));
        VEC_PUSH(e->m.arena, *unfinished, e->m.code.count - 2);
    }
}

static void emit_exit(struct emitter *e, uint32_t number)
{
    const struct ir_block *block = ir_block_at(e->fn, number);
    spirv_id first = label(block->succs[0], LABEL_START), second = label(block->succs[1], LABEL_START);
    if (block->exit == IR_EXIT_RETURN) {
        emit_statement(e, SpvOpReturn, NO_OPERANDS);
    } else if (block->exit == IR_EXIT_JUMP) {
        emit_statement(e, SpvOpBranch, OPERANDS(first));
    } else if (is_latch(block)) {
        spirv_id again = label(number, LABEL_CONTINUE);
        emit_statement(e, SpvOpBranchConditional, OPERANDS(e->ids[block->condition], again, second));
        emit_statement(e, SpvOpLabel, OPERANDS(again));
        emit_statement(e, SpvOpBranch, OPERANDS(first));
    } else {
        emit_statement(e, SpvOpSelectionMerge,
                       OPERANDS(label(block->merge, LABEL_START), SpvSelectionControlMaskNone));
        emit_statement(e, SpvOpBranchConditional, OPERANDS(e->ids[block->condition], first, second));
    }
}

static void emit_blocks(struct emitter *e)
{
    ir_index_vec unfinished = {0};
    for (uint32_t number = 0; number < e->fn->blocks.count; number++) {
        const struct ir_block *block = ir_block_at(e->fn, number);
        emit_statement(e, SpvOpLabel, OPERANDS(label(number, LABEL_START)));
        emit_phis(e, block, &unfinished);
        if (block->latch != IR_NO_BLOCK) {
            emit_statement(e, SpvOpLoopMerge,
                           OPERANDS(label(block->latch + 1, LABEL_START), label(block->latch, LABEL_CONTINUE),
                                    SpvLoopControlMaskNone));
            emit_statement(e, SpvOpBranch, OPERANDS(label(number, LABEL_BODY)));
            emit_statement(e, SpvOpLabel, OPERANDS(label(number, LABEL_BODY)));
        }
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(e->fn, *ref);
            bool is_inward = ir_has_flag(inst, OPF_PURE) && !ir_has_flag(inst, OPF_ITEM);
            e->ids[*ref] = is_inward ? emit_value(e, inst) : emit_outward(e, inst);
        }
        emit_exit(e, number);
    }
    VEC_FOR_EACH (at, unfinished)
        e->m.code.items[*at] = e->ids[e->m.code.items[*at]];
}

static void set_mode(struct emitter *e, struct operands operands)
{
    module_write(&e->m, &e->m.preamble, SpvOpExecutionMode, operands);
}

static void set_float_modes(struct emitter *e, spirv_id entry, struct spirv_floats floats, unsigned width)
{
    const struct {
        bool is_wanted;
        SpvCapability capability;
        SpvExecutionMode mode;
    } modes[] = {
        {floats.keeps_subnormals, SpvCapabilityDenormPreserve, SpvExecutionModeDenormPreserve},
        {floats.keeps_specials, SpvCapabilitySignedZeroInfNanPreserve,
         SpvExecutionModeSignedZeroInfNanPreserve},
        {floats.rounds_to_nearest, SpvCapabilityRoundingModeRTE, SpvExecutionModeRoundingModeRTE},
    };
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (modes[i].is_wanted) {
            module_require(&e->m, modes[i].capability);
            set_mode(e, OPERANDS(entry, modes[i].mode, width));
        }
}

static void set_group_items(struct emitter *e, spirv_id entry)
{
    bool is_known = e->options->shape.extent[0];
    set_mode(e, OPERANDS(entry, SpvExecutionModeLocalSize, is_known ? gpu_group_items(e->options->shape) : 1,
                         1, 1));
    if (is_known)
        return;
    struct spirv_module *m = &e->m;
    spirv_id word = type_id(e, IR_I32), one = word_id(e, 1);
    spirv_id triple = module_declare(m, SpvOpTypeVector, 0, OPERANDS(word, 3));
    spirv_id items = module_define(m, &m->declarations, SpvOpSpecConstant, word, OPERANDS(1));
    spirv_id size =
        module_define(m, &m->declarations, SpvOpSpecConstantComposite, triple, OPERANDS(items, one, one));
    decorate(e, OPERANDS(items, SpvDecorationSpecId, SPIRV_CONSTANT_GROUP_ITEMS));
    decorate(e, OPERANDS(size, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize));
}

static void emit_preamble(struct emitter *e, spirv_id entry)
{
    struct spirv_module *m = &e->m;
    const struct spirv_features *features = &e->options->features;
    module_require(m, SpvCapabilityShader);
    module_require(m, SpvCapabilityPhysicalStorageBufferAddresses);
    if (features->has_memory_model)
        module_require(m, SpvCapabilityVulkanMemoryModel);
    module_write_named(m, &m->preamble, SpvOpExtInstImport, OPERANDS(e->glsl), "GLSL.std.450", NO_OPERANDS);
    module_write(m, &m->preamble, SpvOpMemoryModel,
                 OPERANDS(SpvAddressingModelPhysicalStorageBuffer64,
                          features->has_memory_model ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450));
    module_write_named(m, &m->preamble, SpvOpEntryPoint, OPERANDS(SpvExecutionModelGLCompute, entry), "main",
                       (struct operands){e->variables.items, e->variables.count});
    set_group_items(e, entry);
    set_float_modes(e, entry, features->f32, 32);
    if (features->has_doubles)
        set_float_modes(e, entry, features->f64, 64);
}

struct spirv_code emit_module(struct gpu_program program, const struct spirv_options *options,
                              unsigned group_cell_size)
{
    const struct ir_func *fn = program.fn;
    struct emitter e = {.fn = fn,
                        .options = options,
                        .scratch_size = program.scratch_size,
                        .group_cell_size = group_cell_size,
                        .ids = ARENA_ARRAY(fn->arena, spirv_id, fn->insts.count)};
    uint32_t declarations = FIXED_DECLARATIONS;
    VEC_FOR_EACH (inst, fn->insts) {
        e.synchronizes |= inst->op == OP_FENCE || inst->op == OP_BARRIER;
        declarations += inst->op == OP_CONST || inst->op == OP_VCONST ? 3 : 0;
    }
    e.m = module_start(fn->arena, declarations);
    e.m.last_id = label(fn->blocks.count, LABEL_START) - 1;
    e.glsl = module_new_id(&e.m);

    spirv_id signature = module_declare(&e.m, SpvOpTypeFunction, 0, OPERANDS(type_id(&e, IR_VOID)));
    spirv_id entry = emit(&e, SpvOpFunction, IR_VOID, OPERANDS(SpvFunctionControlMaskNone, signature));
    emit_blocks(&e);
    emit_statement(&e, SpvOpFunctionEnd, NO_OPERANDS);
    emit_preamble(&e, entry);
    spirv_section all = module_finish(&e.m);
    return (struct spirv_code){all.items, all.count, e.shared_size, fn->kernel};
}
