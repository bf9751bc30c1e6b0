/* As much of piglit's format as tests/cases uses, so that a machine without piglit or a compiler can run
 * them. */
#include "gpu.h"

#include <stdlib.h>
#include <string.h>

struct values {
    char *bytes; /* NULL for none, or a null buffer */
    size_t size, element_size;
    uint64_t ulps;
    bool is_buffer;
};

struct test {
    const char *kernel;
    struct hyrt_range range;
    struct values in[MAX_ARGS], out[MAX_ARGS];
};

static char *next_word(char **line)
{
    return strtok_r(NULL, " []", line);
}

static uint64_t next_number(char **line)
{
    const char *word = next_word(line);
    if (!word)
        die("a case lacks a number");
    return strtoull(word, NULL, 0);
}

static void store_number(const char *type, const char *word, char *to)
{
    if (strcmp(type, "double") == 0)
        memcpy(to, &(double){strtod(word, NULL)}, sizeof(double));
    else if (strcmp(type, "float") == 0)
        memcpy(to, &(float){strtof(word, NULL)}, sizeof(float));
    else if (strcmp(type, "int") == 0 || strcmp(type, "uint") == 0)
        memcpy(to, &(uint32_t){(uint32_t)strtoll(word, NULL, 0)}, sizeof(uint32_t));
    else
        die("a case has the unknown type '%s'", type);
}

/* INDEX [buffer] TYPE[[COUNT]] (NULL | [repeat] VALUE... [tolerance N ulp]) */
static void read_values(char **line, struct values list[MAX_ARGS])
{
    struct values *values = &list[next_number(line) % MAX_ARGS];
    const char *type = next_word(line), *word;
    if ((values->is_buffer = strcmp(type, "buffer") == 0))
        type = next_word(line);
    values->element_size = strcmp(type, "double") == 0 ? 8 : 4;
    values->size = values->element_size * (values->is_buffer ? next_number(line) : 1);
    size_t given = 0;
    while ((word = next_word(line)) && strcmp(word, "NULL") != 0) {
        if (strcmp(word, "tolerance") == 0) {
            values->ulps = next_number(line);
            break;
        }
        if (strcmp(word, "repeat") == 0 || given == values->size)
            continue;
        values->bytes = values->bytes ? values->bytes : allocate(values->size);
        store_number(type, word, values->bytes + given);
        given += values->element_size;
    }
    for (size_t at = given; values->bytes && at < values->size; at++)
        values->bytes[at] = values->bytes[at - given];
}

static void read_line(char *text, struct test *test)
{
    char *line;
    const char *key = strtok_r(text, " ", &line);
    if (!key)
        return;
    if (strcmp(key, "kernel_name:") == 0)
        test->kernel = next_word(&line);
    else if (strcmp(key, "dimensions:") == 0)
        test->range.dimensions = (uint32_t)next_number(&line);
    else if (strcmp(key, "arg_in:") == 0 || strcmp(key, "arg_out:") == 0)
        read_values(&line, strcmp(key, "arg_in:") == 0 ? test->in : test->out);
    else if (strcmp(key, "global_size:") == 0 || strcmp(key, "local_size:") == 0)
        for (unsigned d = 0; d < 3; d++)
            (key[0] == 'g' ? test->range.grid : test->range.group)[d] = next_number(&line);
}

static bool is_close(const struct values *expected, const char *found)
{
    for (size_t at = 0; at < expected->size; at += expected->element_size) {
        uint64_t x = 0, y = 0;
        memcpy(&x, expected->bytes + at, expected->element_size);
        memcpy(&y, found + at, expected->element_size);
        if (MAX(x, y) - MIN(x, y) > expected->ulps)
            return false;
    }
    return true;
}

static enum hyrt_status run_test(struct program *program, const struct test *test, bool *is_right)
{
    struct hyrt_arg args[MAX_ARGS] = {0};
    char *memory[MAX_ARGS] = {0};
    for (unsigned i = 0; i < MAX_ARGS; i++) {
        const struct values *in = &test->in[i], *sized = in->bytes ? in : &test->out[i];
        if (!sized->bytes || !sized->is_buffer) {
            args[i].bytes = in->bytes;
            continue;
        }
        memory[i] = memset(allocate(sized->size), 0xa5, sized->size);
        if (in->bytes)
            memcpy(memory[i], in->bytes, in->size);
        args[i].buffer = new_buffer(sized->size);
    }
    enum hyrt_status status = HYRT_OK;
    for (unsigned i = 0; i < MAX_ARGS && !status; i++)
        if (memory[i])
            status = program_copy(program, (struct hyrt_place){.buffer = args[i].buffer},
                                  (struct hyrt_place){.host = memory[i]}, hyrt_buffer_size(args[i].buffer));
    if (!status)
        status = program_launch(program, test->kernel, &test->range, args, &(double){0});
    for (unsigned i = 0; i < MAX_ARGS; i++) {
        if (test->out[i].bytes && memory[i] && !status) {
            status = program_copy(program, (struct hyrt_place){.host = memory[i]},
                                  (struct hyrt_place){.buffer = args[i].buffer}, test->out[i].size);
            *is_right &= is_close(&test->out[i], memory[i]);
        }
        hyrt_buffer_release(args[i].buffer);
        free(memory[i]);
    }
    return status;
}

/* Reads one section, and moves to the next or to NULL. */
static void read_section(char **text, struct test *test)
{
    for (char *line; (line = strsep(text, "\n")) && strcmp(line, "[test]") != 0;)
        read_line(line, test);
}

enum verdict check_case(const struct hyrt_agent *agent, const char *folder, const char *name, char *source)
{
    char *end = strstr(source, "!*/");
    if (!end || !strstr(source, "[test]"))
        die("%s has no test", name);
    *end = 0;
    for (char *joint; (joint = strstr(source, "\\\n"));)
        memset(joint, ' ', 2);
    struct test config = {.range.dimensions = 1};
    read_section(&source, &config);

    struct program program;
    enum hyrt_status status = program_open(&program, agent, folder, name);
    bool is_right = true;
    while (source && !status) {
        struct test test = {.kernel = config.kernel, .range = config.range};
        read_section(&source, &test);
        status = run_test(&program, &test, &is_right);
        for (unsigned i = 0; i < MAX_ARGS; i++) {
            free(test.in[i].bytes);
            free(test.out[i].bytes);
        }
    }
    enum verdict verdict = program_verdict(&program, status, is_right);
    program_close(&program);
    return verdict;
}
