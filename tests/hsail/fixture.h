/* An arena and a log for each test, and the sample modules. */
#pragma once

#include "base/file.h"
#include "hsail/brig.h"
#include "unit.h"

#define HEADER "module &m:1:0:$full:$large:$default;\n"
#define HSAIL_TEST(test) cmocka_unit_test_teardown(test, clean_up)

static struct arena arena;
static struct diag diag;

static const char *const samples[] = {"modules/opcodes.hsail", "modules/directives.hsail",
                                      "modules/small.hsail"};

static inline int clean_up(void **state)
{
    (void)state;
    arena_free(&arena);
    diag_free(&diag);
    return 0;
}

/* Moves the text into the arena. */
static inline struct brig_bytes keep(struct text *text)
{
    assert_false(text->failed);
    struct brig_bytes bytes = {arena_string(&arena, text->chars, text->length), (uint32_t)text->length};
    text_free(text);
    return bytes;
}

static inline struct brig_bytes read_whole(const char *path)
{
    struct text text = {0};
    assert_int_equal(file_read(path, &text), 0);
    return keep(&text);
}

static inline const struct brig_module *accepted(const struct brig_module *module)
{
    assert_string_equal(diag_string(&diag), "");
    assert_non_null(module);
    return module;
}

static inline const struct brig_module *assemble(const char *text)
{
    return accepted(hsail_assemble(&arena, "m.hsail", text, strlen(text), &diag));
}

static inline const struct brig_module *assemble_file(const char *path)
{
    return assemble(read_whole(path).chars);
}

static inline const char *printed(const struct brig_module *module)
{
    struct text text = {0};
    hsail_print(module, &text);
    return keep(&text).chars;
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in:\n%s", part, text);
}

/* The first code entry of the kind. */
static inline const void *first_entry(const struct brig_module *module, BrigKind16_t kind)
{
    const BrigBase *entry = brig_code(module, module->code_begin);
    for (; entry->kind != kind; entry = brig_next(entry))
        assert_true(brig_code_offset(module, brig_next(entry)) < module->code_end);
    return entry;
}

/* xorshift64: the same numbers on every host. */
static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}
