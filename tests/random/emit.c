/* Random choices, names, and the templates that instructions are written from. */
#include "generator.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

uint32_t pick(struct generator *g, uint64_t count)
{
    assert(count);
    return (uint32_t)(next_random(&g->state) % count);
}

int64_t pick_between(struct generator *g, int64_t low, int64_t high)
{
    return low + pick(g, (uint64_t)(high - low + 1));
}

bool chance(struct generator *g, unsigned percent)
{
    return pick(g, 100) < percent;
}

/* A dropped part is still generated, unseen, so that the others get the same random numbers. */
bool begin_part(struct generator *g)
{
    bool was_muted = g->scope.is_muted;
    assert(g->kernel.part_count < MAX_PARTS);
    g->scope.is_muted |= g->dropped[g->kernel.part_count++];
    return was_muted;
}

void end_part(struct generator *g, bool was_muted)
{
    g->scope.is_muted = was_muted;
}

unsigned type_bits(enum value_type type)
{
    static const unsigned bits[TYPE_COUNT] = {1, 32, 64, 32, 64};
    return bits[type];
}

static const char *register_name(struct generator *g, unsigned bits, unsigned number)
{
    return arena_printf(g->arena, "$%c%u", "csd"[bits / 32], number);
}

const char *temporary(struct generator *g, unsigned bits)
{
    unsigned first = bits == 1 ? MAX_VARIABLES : FIRST_TEMPORARY;
    return register_name(g, bits, first + g->scope.temporary[bits / 32]++);
}

const char *variable_name(struct generator *g, enum value_type type, unsigned number)
{
    return register_name(g, type_bits(type), number + (type >= TYPE_F32 ? 50 : 0));
}

const char *pick_source(struct generator *g, enum value_type type)
{
    return variable_name(g, type,
                         pick(g, g->scope.reads_uniform ? UNIFORM_VARIABLES : g->variable_count[type]));
}

const char *pick_destination(struct generator *g, enum value_type type)
{
    if (g->scope.reads_uniform && g->scope.is_uniform)
        return variable_name(g, type, pick(g, UNIFORM_VARIABLES));
    return variable_name(g, type, UNIFORM_VARIABLES + pick(g, g->variable_count[type] - UNIFORM_VARIABLES));
}

static uint64_t pick_integer(struct generator *g, unsigned bits)
{
    uint64_t any = next_random(&g->state), power = UINT64_C(1) << pick(g, bits);
    const uint64_t choices[] = {
        0,         1,         UINT64_MAX,       any % 8, any % 70,           0 - any % 70,       power,
        power - 1, 0 - power, any & 0xffffffff, any,     low_bits(bits - 1), ~low_bits(bits - 1)};
    return PICK_FROM(g, choices) & low_bits(bits);
}

const char *pick_constant(struct generator *g, enum value_type type)
{
    static const char *const plain[] = {"0.0", "-0.0", "1.0", "-1.0", "2.0",
                                        "0.5", "-2.5", "0.1", "3.0",  "1e10"};
    static const char *const odd[][2] = {
        {"0F7f800000", "0D7ff0000000000000"}, {"0Fff800000", "0Dfff0000000000000"},
        {"0F7fc00000", "0D7ff8000000000000"}, {"0F00000001", "0D0000000000000001"},
        {"0F80800000", "0D8010000000000000"}, {"0F7f7fffff", "0D7fefffffffffffff"},
        {"0F4f000000", "0D43e0000000000000"},
    };

    if (type == TYPE_B1)
        return chance(g, 50) ? "1" : "0";
    if (type < TYPE_F32) {
        uint64_t value = pick_integer(g, type_bits(type));
        return arena_printf(g->arena, value < 100 ? "%" PRIu64 : "0x%" PRIx64, value);
    }
    if (chance(g, 12))
        return PICK_FROM(g, odd)[type == TYPE_F64];
    return arena_printf(g->arena, "%s%s", PICK_FROM(g, plain), type == TYPE_F32 ? "f" : "");
}

enum value_type pick_type(struct generator *g)
{
    static const unsigned needs[TYPE_COUNT] = {
        [TYPE_I64] = HAS_I64, [TYPE_F32] = HAS_F32, [TYPE_F64] = HAS_F64};
    enum value_type type = (enum value_type)pick_between(g, TYPE_I32, TYPE_F64);
    return has(g, needs[type]) ? type : TYPE_I32;
}

unsigned new_label(struct generator *g)
{
    return g->label_count++;
}

bool mentions(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name))
        if (!isalnum((unsigned char)at[length]) && at[length] != '_' && at[length] != ':')
            return true;
    return false;
}

static const char *operand(struct generator *g, char letter, const char *temporaries[4])
{
    static const char scratch[] = "tupv", types[] = "cwxsd";
    bool is_wide = g->scope.bits == 64;

    if (strchr(scratch, letter)) {
        const unsigned bits[] = {g->scope.bits, 32, 1, g->scope.bits};
        ptrdiff_t which = strchr(scratch, letter) - scratch;
        if (!temporaries[which])
            temporaries[which] = temporary(g, bits[which]);
        return temporaries[which];
    }

    int kind = tolower(letter);
    if (kind == 'i' || kind == 'f')
        kind = (unsigned char)(kind == 'i' ? "wx" : "sd")[is_wide];
    enum value_type type = (enum value_type)(strchr(types, kind) - types);
    if (isupper(letter))
        return pick_destination(g, type);
    return chance(g, type == TYPE_B1 ? 3 : 20) ? pick_constant(g, type) : pick_source(g, type);
}

static void append_alternative(struct generator *g, const char *list, struct text *line)
{
    unsigned count = 1;
    for (const char *at = list; *at != '>'; at++)
        count += *at == '|';
    for (unsigned skip = pick(g, count); skip; skip--)
        list = strchr(list, '|') + 1;
    text_append(line, list, strcspn(list, "|>"));
}

void emit_code(struct generator *g, const char *format, ...)
{
    struct text pattern = {0}, line = {0};
    const char *temporaries[4] = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&pattern, format, arguments);
    va_end(arguments);
    text_puts(&pattern, "; ");

    for (const char *at = text_string(&pattern); *at; at++) {
        if (*at == '<') {
            if (at[2] == '>' && at[1] != '|')
                text_puts(&line, operand(g, at[1], temporaries));
            else
                append_alternative(g, at + 1, &line);
            at = strchr(at, '>');
        } else if (*at == '#') {
            text_puts(&line, g->scope.bits == 64 ? "64" : "32");
        } else if (*at == ';') {
            emit_line(g, "%s;", text_string(&line));
            line.length = 0;
            at++;
        } else {
            text_append(&line, *at == '~' ? &g->scope.sign : at, 1);
        }
    }
    text_free(&pattern);
    text_free(&line);
}

void emit_line(struct generator *g, const char *format, ...)
{
    if (g->scope.is_muted)
        return;
    va_list arguments;
    va_start(arguments, format);
    for (unsigned i = 0; i <= g->scope.depth; i++)
        text_puts(g->out, "    ");
    text_vprintf(g->out, format, arguments);
    text_puts(g->out, "\n");
    va_end(arguments);
}

void emit_label(struct generator *g, unsigned label)
{
    if (!g->scope.is_muted)
        text_printf(g->out, "@L%u:\n", label);
}

/* About the next instruction. */
void emit_hint(struct generator *g, unsigned promises)
{
    bool was_muted = begin_part(g);
    if (has(g, HAS_HINTS) && promises)
        emit_code(g, "pragma \"halyard.hint\", %u", promises);
    end_part(g, was_muted);
}

void add_to_checksum(struct generator *g, const char *value)
{
    if (value[1] == 'c')
        emit_code(g, "cvt_u32_b1 <u>, %s; mad_u32 " CHECKSUM ", " CHECKSUM ", 3, <u>", value);
    else if (value[1] == 's')
        emit_code(g, "mad_u32 " CHECKSUM ", " CHECKSUM ", 5, %s", value);
    else
        emit_code(g,
                  "expand_v2_b32_b64 ($s99, <u>), %s; mad_u32 <u>, <u>, 7, $s99; mad_u32 " CHECKSUM
                  ", " CHECKSUM ", 9, <u>",
                  value);
}
