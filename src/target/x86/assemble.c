#include "target/x86/assemble.h"

#include <string.h>

enum { LINE = 64, MAX_ALIGNED_LOOP = 8 * LINE, SHORT_JUMP = 2 };

enum mark_kind { MARK_LABEL, MARK_JUMP, MARK_ALIGN, MARK_CONSTANT };

/* Something at an offset in `bytes` whose size or content is known only in the end. */
struct x86_mark {
    uint32_t offset, address;
    uint32_t target; /* a label, or the offset of a constant */
    uint8_t kind, size;
    uint8_t detail; /* a jump's condition, or how far before the mark a constant's displacement starts */
};

static void add_mark(struct x86_assembler *as, enum mark_kind kind, uint32_t target, unsigned size,
                     unsigned detail)
{
    VEC_PUSH(as->arena, as->marks,
             {as->bytes.count, 0, target, (uint8_t)kind, (uint8_t)size, (uint8_t)detail});
}

uint32_t x86_new_label(struct x86_assembler *as)
{
    VEC_PUSH(as->arena, as->labels, 0);
    return as->labels.count - 1;
}

void x86_bind(struct x86_assembler *as, uint32_t label)
{
    add_mark(as, MARK_LABEL, label, 0, 0);
}

void x86_jump(struct x86_assembler *as, unsigned condition, uint32_t label)
{
    add_mark(as, MARK_JUMP, label, condition == X86_ALWAYS ? 5 : 6, condition);
}

void x86_align_loop(struct x86_assembler *as, uint32_t end_label)
{
    add_mark(as, MARK_ALIGN, end_label, LINE - 1, 0);
}

void x86_put(struct x86_assembler *as, const struct x86_inst *inst)
{
    VEC_RESERVE(as->arena, as->bytes, as->bytes.count + X86_MAX_INST_SIZE);
    unsigned displacement_at = 0,
             size = x86_encode(inst, as->bytes.items + as->bytes.count, &displacement_at);
    as->bytes.count += size;
    if (inst->has_address && inst->address.base == X86_RIP)
        add_mark(as, MARK_CONSTANT, (uint32_t)inst->address.displacement, 0, size - displacement_at);
}

void x86_put_bytes(struct x86_assembler *as, const void *bytes, unsigned size)
{
    VEC_RESERVE(as->arena, as->bytes, as->bytes.count + size);
    memcpy(as->bytes.items + as->bytes.count, bytes, size);
    as->bytes.count += size;
}

uint32_t x86_add_constant(struct x86_assembler *as, const void *bytes, unsigned size)
{
    uint32_t offset = (uint32_t)round_up(as->constants.count, size);
    VEC_RESERVE(as->arena, as->constants, offset + size);
    memset(as->constants.items + as->constants.count, 0, offset - as->constants.count);
    memcpy(as->constants.items + offset, bytes, size);
    as->constants.count = offset + size;
    return offset;
}

static unsigned loop_padding(uint32_t address, uint32_t loop_size)
{
    bool saves_line = divide_up(address % LINE + loop_size, LINE) > divide_up(loop_size, LINE);
    return saves_line && loop_size <= MAX_ALIGNED_LOOP ? -address % LINE : 0;
}

/* Gives each mark its address, and returns the size of all. Until the last time, padding is taken to be
 * as large as it can be, so that a distance can only shrink. */
static uint32_t lay_out(struct x86_assembler *as, bool is_last)
{
    uint32_t added = 0;
    VEC_FOR_EACH (mark, as->marks) {
        if (mark->kind == MARK_ALIGN && is_last) {
            uint32_t loop_size = as->labels.items[mark->target] - mark->address - mark->size;
            mark->size = (uint8_t)loop_padding(mark->offset + added, loop_size);
        }
        mark->address = mark->offset + added;
        if (mark->kind == MARK_LABEL)
            as->labels.items[mark->target] = mark->address;
        added += mark->size;
    }
    return as->bytes.count + added;
}

static int32_t jump_distance(const struct x86_assembler *as, const struct x86_mark *jump)
{
    return (int32_t)(as->labels.items[jump->target] - jump->address - jump->size);
}

static void shorten_jumps(struct x86_assembler *as)
{
    VEC_FOR_EACH (mark, as->marks)
        if (mark->kind == MARK_JUMP && jump_distance(as, mark) == (int8_t)jump_distance(as, mark))
            mark->size = SHORT_JUMP;
}

static void write_word(uint8_t *out, uint32_t word)
{
    for (unsigned i = 0; i < 4; i++)
        out[i] = (uint8_t)(word >> 8 * i);
}

static void write_jump(const struct x86_assembler *as, const struct x86_mark *jump, uint8_t *out)
{
    bool always = jump->detail == X86_ALWAYS;
    if (jump->size == SHORT_JUMP) {
        out[0] = always ? 0xeb : 0x70 | jump->detail;
        out[1] = (uint8_t)jump_distance(as, jump);
        return;
    }
    *out++ = always ? 0xe9 : 0x0f;
    if (!always)
        *out++ = 0x80 | jump->detail;
    write_word(out, (uint32_t)jump_distance(as, jump));
}

static void write_padding(uint8_t *out, unsigned size)
{
    static const uint8_t nops[][9] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
    };
    while (size) {
        unsigned part = MIN(size, (unsigned)COUNT_OF(nops));
        memcpy(out, nops[part - 1], part);
        out += part;
        size -= part;
    }
}

void x86_finish(struct x86_assembler *as, struct native_code *code)
{
    for (unsigned round = 0; round < 2; round++) {
        lay_out(as, false);
        shorten_jumps(as);
    }
    lay_out(as, false);
    code->text_size = lay_out(as, true);
    uint32_t constants_at = as->constants.count ? (uint32_t)round_up(code->text_size, LINE) : code->text_size;
    code->size = constants_at + as->constants.count;

    uint8_t *out = arena_alloc(as->arena, code->size + LINE, 1);
    out += -(uintptr_t)out % LINE;
    code->bytes = out;
    uint32_t copied = 0;
    VEC_FOR_EACH (mark, as->marks) {
        uint8_t *at = out + mark->address;
        memcpy(at - (mark->offset - copied), as->bytes.items + copied, mark->offset - copied);
        copied = mark->offset;
        if (mark->kind == MARK_JUMP)
            write_jump(as, mark, at);
        else if (mark->kind == MARK_ALIGN)
            write_padding(at, mark->size);
        else if (mark->kind == MARK_CONSTANT)
            write_word(at - mark->detail, constants_at + mark->target - mark->address);
    }
    uint32_t rest = as->bytes.count - copied;
    memcpy(out + code->text_size - rest, as->bytes.items + copied, rest);
    memset(out + code->text_size, 0xcc, constants_at - code->text_size);
    if (as->constants.count)
        memcpy(out + constants_at, as->constants.items, as->constants.count);
}
