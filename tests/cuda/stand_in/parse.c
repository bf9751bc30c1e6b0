/* Reads the PTX that Halyard writes, and what nvcc writes for the yardstick. Checking types is left to ptxas.
 */
#include "machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 4096 };

struct name {
    struct name *next;
    const char *text;
    struct operand meaning;
    bool is_defined;
};

/* A label may come later, and dynamic shared memory follows all that is static. */
struct later_use {
    uint32_t instruction, operand;
    const struct name *name;
};

struct parser {
    struct module *module;
    const char *at;
    char token[1024];
    uint32_t line;
    struct text *error;
    jmp_buf escape;
    struct function *function;
    struct name *globals[BUCKETS], *locals[BUCKETS];
    VEC(struct name *) dynamic_arrays;
    VEC(struct later_use) later_uses;
};

static _Noreturn void refuse(struct parser *p, const char *what)
{
    text_printf(p->error, "line %u: %s at '%s'", p->line, what, p->token);
    longjmp(p->escape, 1);
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || (c && strchr("_$%.", c));
}

static void advance(struct parser *p)
{
    while (isspace((unsigned char)*p->at) || strncmp(p->at, "//", 2) == 0) {
        p->line += *p->at == '\n';
        p->at += *p->at == '/' ? strcspn(p->at, "\n") : 1;
    }
    size_t length = 0;
    while (is_word_character(p->at[length]))
        length++;
    length += !length && *p->at;
    if (length >= sizeof p->token)
        refuse(p, "a word is too long");
    memcpy(p->token, p->at, length);
    p->token[length] = 0;
    p->at += length;
}

static bool accept(struct parser *p, const char *word)
{
    bool is_there = strcmp(p->token, word) == 0;
    if (is_there)
        advance(p);
    return is_there;
}

static void expect(struct parser *p, const char *word)
{
    if (!accept(p, word))
        refuse(p, "a syntax error");
}

static uint64_t read_number(struct parser *p)
{
    bool is_negative = accept(p, "-"), is_float = p->token[0] == '0' && strspn(p->token + 1, "fFdD");
    char *end;
    uint64_t value = is_float ? strtoull(p->token + 2, &end, 16) : strtoull(p->token, &end, 0);
    if (!isdigit((unsigned char)p->token[0]) || (*end && strcmp(end, "U") != 0))
        refuse(p, "a number is missing");
    advance(p);
    return is_negative ? -value : value;
}

static struct name *look_up(struct parser *p, const char *text)
{
    unsigned hash = 0;
    for (const char *c = text; *c; c++)
        hash = (hash * 33 + (unsigned char)*c) % BUCKETS;
    for (int pass = 0; pass < 2; pass++)
        for (struct name *name = (pass ? p->globals : p->locals)[hash]; name; name = name->next)
            if (strcmp(name->text, text) == 0)
                return name;
    struct name **bucket = &(p->function ? p->locals : p->globals)[hash];
    struct name *name = ARENA_NEW(&p->module->arena, struct name);
    *name = (struct name){.next = *bucket, .text = arena_string(&p->module->arena, text, strlen(text))};
    return *bucket = name;
}

static void define(struct name *name, uint32_t reg, uint64_t value)
{
    name->meaning = (struct operand){reg, value};
    name->is_defined = true;
}

static bool read_type(const char *word, struct type *type)
{
    if (strcmp(word, "pred") == 0)
        *type = (struct type){'p', 1};
    else if (word[0] && strchr("bsuf", word[0]) && isdigit((unsigned char)word[1]))
        *type = (struct type){word[0], (uint8_t)strtol(word + 1, NULL, 10)};
    else
        return false;
    return true;
}

/* ---- Declarations ---- */

struct variable {
    struct name *name;
    uint32_t size, alignment;
};

static struct variable read_variable(struct parser *p)
{
    struct variable variable = {.alignment = accept(p, ".align") ? (uint32_t)read_number(p) : 1};
    struct type type;
    if (!read_type(p->token + 1, &type))
        refuse(p, "a type is missing");
    advance(p);
    variable.name = look_up(p, p->token);
    variable.size = type.bits / 8U;
    variable.alignment = MAX(variable.alignment, variable.size);
    advance(p);
    if (accept(p, "[")) {
        variable.size *= p->token[0] == ']' ? 0 : (uint32_t)read_number(p);
        expect(p, "]");
    }
    return variable;
}

static struct parameter place_variable(struct parser *p, uint32_t start, uint32_t *used)
{
    struct variable variable = read_variable(p);
    struct parameter place = {(uint32_t)round_up(*used, variable.alignment), variable.size};
    define(variable.name, 0, start + place.offset);
    *used = place.offset + place.size;
    return place;
}

static void read_table(struct parser *p)
{
    struct variable variable = read_variable(p);
    uint64_t address = allocate_on_device(variable.size);
    uint8_t *bytes = memset(find_on_device(address, variable.size), 0, variable.size);
    VEC_PUSH(&p->module->arena, p->module->variables, address);
    define(variable.name, 0, address);
    expect(p, "=");
    for (uint32_t i = 0; i < variable.size && (accept(p, "{") || accept(p, ",")); i++)
        bytes[i] = (uint8_t)read_number(p);
    expect(p, "}");
}

static void read_registers(struct parser *p)
{
    do {
        advance(p);
        const char *stem = arena_printf(&p->module->arena, "%s", p->token);
        advance(p);
        if (!accept(p, "<")) {
            define(look_up(p, stem), p->function->register_count++, 0);
            continue;
        }
        for (unsigned i = 0, count = (unsigned)read_number(p); i < count; i++)
            define(look_up(p, arena_printf(&p->module->arena, "%s%u", stem, i)),
                   p->function->register_count++, 0);
        expect(p, ">");
    } while (p->token[0] == ',');
}

/* ---- Instructions ---- */

static int index_of(const char *word, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, names[i]) == 0)
            return (int)i;
    return -1;
}

static void decode_name(struct parser *p, char *name, struct instruction *inst)
{
#define X(name) #name,
    static const char *const opcodes[] = {OPCODES(X)}, *const modifiers[] = {MODIFIERS(X)};
#undef X
    _Static_assert(COUNT_OF(modifiers) <= 64, "they are bits of a word");
    int found = index_of(strsep(&name, "."), opcodes, COUNT_OF(opcodes));
    inst->opcode = (enum opcode)found;
    for (const char *word; found >= 0 && (word = strsep(&name, "."));) {
        if (read_type(word, &inst->source))
            inst->type = inst->type.kind ? inst->type : inst->source;
        else if ((found = index_of(word, modifiers, COUNT_OF(modifiers))) >= 0)
            inst->modifiers |= UINT64_C(1) << found;
    }
    if (found < 0)
        refuse(p, "an instruction is not simulated");
}

static void read_operand(struct parser *p, struct instruction *inst)
{
    if (inst->count == COUNT_OF(inst->operands))
        refuse(p, "too many operands");
    struct operand *operand = &inst->operands[inst->count];
    if (p->token[0] == '-' || isdigit((unsigned char)p->token[0])) {
        operand->value = read_number(p);
    } else {
        VEC_PUSH(&p->module->arena, p->later_uses,
                 {p->function->code.count, inst->count, look_up(p, p->token)});
        advance(p);
        if (accept(p, "+"))
            operand->value = read_number(p);
    }
    inst->count++;
}

static void read_instruction(struct parser *p)
{
    struct instruction inst = {.line = p->line};
    if (accept(p, "@")) {
        inst.is_guard_inverted = accept(p, "!");
        if (!(inst.guard = look_up(p, p->token)->meaning.reg))
            refuse(p, "a guard is no register");
        advance(p);
    }
    char name[sizeof p->token];
    memcpy(name, p->token, strlen(p->token) + 1);
    if (*p->at == ':') {
        define(look_up(p, name), 0, p->function->code.count);
        p->at++;
        advance(p);
        return;
    }
    decode_name(p, name, &inst);
    for (advance(p); !accept(p, ";"); accept(p, ",")) {
        if (accept(p, "{"))
            inst.braced = inst.count + 1;
        accept(p, "[");
        read_operand(p, &inst);
        accept(p, "]");
        accept(p, "}");
    }
    VEC_PUSH(&p->module->arena, p->function->code, inst);
}

static void read_body(struct parser *p)
{
    struct function *function = p->function;
    expect(p, "{");
    for (unsigned depth = 1; depth;) {
        if (accept(p, "{"))
            depth++;
        else if (accept(p, "}"))
            depth--;
        else if (accept(p, ".reg"))
            read_registers(p);
        else if (accept(p, ".local"))
            place_variable(p, LOCAL_START, &function->local_size);
        else if (accept(p, ".shared"))
            place_variable(p, SHARED_START, &function->static_shared_size);
        else if (accept(p, ".pragma"))
            while (p->token[0] && p->token[0] != ';')
                advance(p);
        else if (!accept(p, ";"))
            read_instruction(p);
    }
}

static void resolve_names(struct parser *p)
{
    struct function *function = p->function;
    function->static_shared_size = (uint32_t)round_up(function->static_shared_size, 16);
    VEC_FOR_EACH (array, p->dynamic_arrays)
        define(*array, 0, SHARED_START + function->static_shared_size);
    VEC_FOR_EACH (use, p->later_uses) {
        struct operand *operand = &function->code.items[use->instruction].operands[use->operand];
        if (!use->name->is_defined)
            refuse(p, arena_printf(&p->module->arena, "%s is not defined in the entry that ends",
                                   use->name->text));
        *operand = (struct operand){use->name->meaning.reg, use->name->meaning.value + operand->value};
    }
}

static void read_entry(struct parser *p)
{
    struct arena *arena = &p->module->arena;
    struct function function = {.name = arena_printf(arena, "%s", p->token),
                                .register_count = REG_FIRST_FREE,
                                .most_threads = 1024,
                                .dynamic_shared_limit = 48 << 10};
    VEC_PUSH(arena, p->module->functions, function);
    p->function = &VEC_LAST(p->module->functions);
    advance(p);
    for (expect(p, "("); !accept(p, ")"); accept(p, ",")) {
        expect(p, ".param");
        VEC_PUSH(arena, p->function->parameters, place_variable(p, 0, &p->function->parameter_size));
    }
    if (p->function->parameter_size > PARAMETER_LIMIT)
        refuse(p, "the parameters are too large");
    if (accept(p, ".reqntid"))
        p->function->required_threads = (uint32_t)read_number(p);
    else if (accept(p, ".maxntid"))
        p->function->most_threads = (uint32_t)read_number(p);
    read_body(p);
    resolve_names(p);
    memset((void *)p->locals, 0, sizeof p->locals);
    p->later_uses.count = 0;
    p->function = NULL;
}

static void read_module(void *context)
{
    static const char *const triples[] = {"tid", "ntid", "ctaid", "nctaid"};
    struct parser *p = context;
    if (setjmp(p->escape))
        return;
    for (unsigned i = 0; i < 3 * COUNT_OF(triples); i++)
        define(look_up(p, arena_printf(&p->module->arena, "%%%s.%c", triples[i / 3], "xyz"[i % 3])),
               REG_TID + i, 0);
    define(look_up(p, "%globaltimer"), REG_TIMER, 0);
    for (advance(p); p->token[0];) {
        if (accept(p, ".version") || accept(p, ".target") || accept(p, ".address_size")) {
            advance(p);
        } else if (accept(p, ".extern")) {
            expect(p, ".shared");
            VEC_PUSH(&p->module->arena, p->dynamic_arrays, read_variable(p).name);
        } else if (accept(p, ".global")) {
            read_table(p);
        } else if (!accept(p, ";")) {
            expect(p, ".visible");
            expect(p, ".entry");
            read_entry(p);
        }
    }
}

bool parse_module(struct module *module, const char *ptx, struct text *error)
{
    struct parser parser = {.module = module, .at = ptx, .line = 1, .error = error};
    return arena_try(&module->arena, read_module, &parser) && !error->length;
}
