/* Edits of HSAIL text by lines and words, which often leave it valid. Each replaces one span. */
#include "fuzz.h"
#include "hsail/keywords.h"
#include "hsail/opcodes.h"

#include <ctype.h>
#include <inttypes.h>

struct span {
    const char *begin, *end;
};

struct edit {
    struct dice dice;
    struct span whole, old;
    struct text new;
};

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || (c && strchr("_$@%&.", c));
}

static bool is_in_line(char c)
{
    return c != '\n';
}

static bool is_in_modifier(char c)
{
    return isalnum((unsigned char)c);
}

static struct span any_span(struct dice *dice, struct span whole, bool (*is_inside)(char))
{
    const char *begin = whole.begin + roll(dice, (size_t)(whole.end - whole.begin) + 1), *end = begin;
    while (begin > whole.begin && is_inside(begin[-1]))
        begin--;
    while (end < whole.end && is_inside(*end))
        end++;
    return (struct span){begin, end};
}

static void put(struct edit *edit, struct span span)
{
    text_append(&edit->new, span.begin, (size_t)(span.end - span.begin));
}

static void insert_lines(struct edit *edit, struct span source)
{
    struct span lines = any_span(&edit->dice, source, is_in_line);
    for (unsigned more = one_in(&edit->dice, 3) ? roll(&edit->dice, 12) : 0; more && lines.end < source.end;)
        more -= ++lines.end < source.end && *lines.end == '\n';
    put(edit, lines);
    text_puts(&edit->new, "\n");
    edit->old.end = edit->old.begin;
}

/* Another word that starts alike: a register of the same size, a label, a variable. */
static void replace_word(struct edit *edit)
{
    struct span old = edit->old = any_span(&edit->dice, edit->whole, is_in_word);
    if (old.begin == old.end || isdigit((unsigned char)*old.begin) || one_in(&edit->dice, 8)) {
        text_printf(&edit->new, "%" PRId64, (int64_t)awkward_number(&edit->dice));
        return;
    }
    ptrdiff_t shared = MIN(old.end - old.begin, *old.begin == '$' ? 2 : 1);
    for (unsigned tries = 0; tries < 100 && !edit->new.length; tries++) {
        struct span other = any_span(&edit->dice, edit->whole, is_in_word);
        if (other.end - other.begin >= shared && memcmp(other.begin, old.begin, (size_t)shared) == 0)
            put(edit, other);
    }
}

/* A type of the set; one that is empty allows `none` alone. */
static BrigType16_t any_type(struct dice *dice, type_set set)
{
    while (set) {
        unsigned type = roll(dice, TYPE_COUNT);
        if ((!type || type_exists(type)) && set & TYPE_BIT(type))
            return (BrigType16_t)type;
    }
    return BRIG_TYPE_NONE;
}

/* The opcode, a type or a modifier. */
static void replace_part(struct edit *edit)
{
    edit->old = any_span(&edit->dice, edit->whole, is_in_modifier);
    if (edit->old.begin > edit->whole.begin && edit->old.begin[-1] != '_')
        text_puts(&edit->new, hsail_opcode_name((BrigOpcode16_t)roll(&edit->dice, OPCODE_COUNT)));
    else if (one_in(&edit->dice, 2))
        text_puts(&edit->new, hsail_type_name(any_type(&edit->dice, ~(type_set)0)));
    else
        put(edit, any_span(&edit->dice, edit->whole, is_in_modifier));
}

/* Control flow and memory, which few edits of the seeds would add. '#' is a digit, and '@' a label. */
static void insert_statement(struct edit *edit)
{
    static const char *const forms[] = {
        "cbr_b1 $c#, @;",
        "cmp_lt_b1_u32 $c0, $s#, $s#; cbr_b1 $c0, @;",
        "br @;",
        "sbr_u32 $s# [@, @, @];",
        "ret;",
        "barrier;",
        "wavebarrier;",
        "workitemid_u32 $s#, 1;",
        "workitemabsid_u32 $s#, 0;",
        "workitemflatabsid_u64 $d#;",
        "laneid_u32 $s#;",
        "activelanecount_u32_b1 $s#, $c#;",
        "activelanepermute_b32 $s#, $s#, $s#, $s#, $c#;",
        "st_global_u32 $s#, [$d#];",
        "st_global_u64 $d#, [$d#+#];",
        "st_b128 $q#, [$d#];",
        "st_group_u8 $s#, [$s#];",
        "st_private_u16 $s#, [$s#];",
        "ld_global_s8 $s#, [$d#];",
        "ld_v2_group_u64 ($d#, $d9), [$s#];",
        "ld_private_u32 $s#, [$s#];",
        "atomic_ld_global_scacq_agent_b32 $s#, [$d#];",
        "atomic_add_group_rlx_wg_u32 $s#, [$s#], $s#;",
        "cvt_u64_u32 $d#, $s#;",
        "cmov_b32 $s#, $c#, $s#, $s#;",
    };
    edit->old.end = edit->old.begin;
    for (const char *c = PICK(&edit->dice, forms); *c; c++) {
        const char *from = any_span(&edit->dice, edit->whole, is_in_line).begin;
        const char *label = *c == '@' ? memchr(from, '@', (size_t)(edit->whole.end - from)) : NULL;
        if (*c == '#')
            text_printf(&edit->new, "%u", roll(&edit->dice, 8));
        else if (!label)
            text_append(&edit->new, c, 1);
        for (; label && label < edit->whole.end && is_in_word(*label); label++)
            text_append(&edit->new, label, 1);
    }
    text_puts(&edit->new, "\n");
}

/* Spells one of the set's values, if it has any. */
static void put_modifier(struct edit *edit, const struct keywords *keywords, uint32_t set)
{
    unsigned value = roll(&edit->dice, 32);
    while (set && !(set >> value & 1))
        value = roll(&edit->dice, 32);
    if (set && keyword_name(keywords, value))
        text_printf(&edit->new, "_%s", keyword_name(keywords, value));
}

static void put_operand(struct edit *edit, enum operand_role role, BrigType16_t type)
{
    if (role == ROLE_DIMENSION || role == ROLE_BYTE)
        text_printf(&edit->new, "%u", roll(&edit->dice, 3));
    else if (role == ROLE_CONSTANT || (role == ROLE_SOURCE && one_in(&edit->dice, 4)))
        text_printf(&edit->new, "%" PRId64, (int64_t)awkward_number(&edit->dice));
    else
        text_printf(&edit->new, "$%c%u", "csdq"[type_register_kind(type)], roll(&edit->dice, 8));
}

/* One of the opcode table's forms, which is valid if its operands are scalars. */
static void insert_instruction(struct edit *edit)
{
    struct dice *dice = &edit->dice;
    bool converts = one_in(dice, 5);
    const struct opcode_info *opcode = &opcode_table[!converts         ? roll(dice, OPCODE_COUNT)
                                                     : one_in(dice, 3) ? BRIG_OPCODE_CMP
                                                                       : BRIG_OPCODE_CVT];
    const struct form *form = &opcode->forms[roll(dice, opcode->form_count)];
    BrigType16_t type = any_type(dice, form->types), source_type = any_type(dice, form->sources);
    edit->old.end = edit->old.begin;
    text_puts(&edit->new, opcode->name);
    put_modifier(edit, &compare_keywords, form->variants);
    if (form->flags & TAKES_FTZ && one_in(dice, 3))
        text_puts(&edit->new, "_ftz");
    if (form->flags & (ROUNDS_TO_FLOAT | ROUNDS_TO_INTEGER) && one_in(dice, 2))
        put_modifier(edit, &round_keywords, UINT32_MAX);
    put_modifier(edit, &pack_keywords, form->packs);
    put_modifier(edit, &segment_keywords, form->segments & ~(1U << BRIG_SEGMENT_FLAT));
    if (type)
        text_printf(&edit->new, "_%s", hsail_type_name(type));
    if (source_type)
        text_printf(&edit->new, "_%s", hsail_type_name(source_type));

    const struct operand_rule *rules = form->operands[0].role ? form->operands : opcode->operands;
    for (unsigned i = 0; i < MAX_OPERANDS && rules[i].role; i++) {
        BrigType16_t own = rules[i].type;
        text_puts(&edit->new, i ? ", " : " ");
        put_operand(edit, rules[i].role, own == AS_SOURCE_TYPE ? source_type : own >= AS_TYPE ? type : own);
    }
    text_puts(&edit->new, ";\n");
}

static struct edit begin_edit(const uint8_t *bytes, size_t size, unsigned seed)
{
    struct edit edit = {.dice = {seed}, .whole = {(const char *)bytes, (const char *)bytes + size}};
    edit.old = any_span(&edit.dice, edit.whole, is_in_line);
    return edit;
}

/* `out` may be the text itself. */
static size_t finish_edit(struct edit *edit, uint8_t *out, size_t capacity)
{
    put(edit, (struct span){edit->old.end, edit->whole.end});
    size_t kept = MIN((size_t)(edit->old.begin - edit->whole.begin), capacity);
    size_t added = MIN(edit->new.length, capacity - kept);
    memmove(out, edit->whole.begin, kept);
    memcpy(out + kept, text_string(&edit->new), added);
    text_free(&edit->new);
    return kept + added;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    struct edit edit = begin_edit(bytes, size, seed);
    switch (roll(&edit.dice, 12)) {
    case 0:
    case 1: return LLVMFuzzerMutate(bytes, size, capacity);
    case 2: /* the line goes, or the dice change */
        if (one_in(&edit.dice, 3)) {
            edit.old.begin = edit.old.end = edit.whole.begin;
            text_printf(&edit.new, "/*%u*/", roll(&edit.dice, 1000));
        }
        break;
    case 3: insert_lines(&edit, edit.whole); break;
    case 4:
    case 5: replace_word(&edit); break;
    case 6:
    case 7: replace_part(&edit); break;
    case 8:
    case 9: insert_statement(&edit); break;
    default: insert_instruction(&edit);
    }
    return finish_edit(&edit, bytes, capacity);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t capacity, unsigned seed)
{
    struct edit edit = begin_edit(first, first_size, seed);
    insert_lines(&edit, (struct span){(const char *)second, (const char *)second + second_size});
    return finish_edit(&edit, out, capacity);
}
