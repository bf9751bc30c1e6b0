#include "case.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const role_names[] = {"in", "out", "inout", "scalar", "step", "scratch", NULL};
static const char *const type_names[] = {"char", "uchar", "int", "uint", "float", "double", NULL};
static const char *const pattern_names[] = {"zero", "fill",   "iota",     "random", "offsets",
                                            "near", "sparse", "dominant", NULL};
static const size_t type_sizes[] = {1, 1, 4, 4, 4, 8};
static const int pattern_params[] = {0, 1, 0, 2, 1, 2, 3, 1};

static const char *current_path;

static char *next_word(void)
{
    return strtok(NULL, " \t");
}

static int lookup(const char *const *names, const char *word)
{
    for (int i = 0; word && names[i]; i++)
        if (!strcmp(names[i], word))
            return i;
    die("%s: unexpected '%s' in the header", current_path, word ? word : "end of line");
}

/* A number, or a sum of products such as 512*512+1. */
static double number(char *word)
{
    double sum = 0, product = 1;
    for (char *end; word; word = end + 1) {
        product *= strtod(word, &end);
        if (end == word || !strchr("*+", *end))
            break;
        if (!*end)
            return sum + product;
        if (*end == '+') {
            sum += product;
            product = 1;
        }
    }
    die("%s: expected a number in the header", current_path);
}

static size_t positive(char *word)
{
    double value = number(word);
    if (!(value >= 1 && value <= UINT32_MAX))
        die("%s: size '%s' is out of range", current_path, word);
    return value;
}

static unsigned parse_range(size_t range[3])
{
    unsigned dims = 0;
    for (char *word; dims < 3 && (word = next_word());)
        range[dims++] = positive(word);
    return dims;
}

static void parse_arg(struct arg *a, const char *role)
{
    a->role = lookup(role_names, role);
    a->type = a->role == STEP ? INT : lookup(type_names, next_word());
    a->count = a->role == STEP || a->role == SCALAR ? 1 : positive(next_word());
    a->bytes = a->count * type_sizes[a->type];
    if (a->role == SCALAR)
        a->pattern = FILL;
    if (a->role == IN || a->role == INOUT)
        a->pattern = lookup(pattern_names, next_word());
    for (int i = 0; i < pattern_params[a->pattern]; i++)
        a->param[i] = number(next_word());
}

static void parse_directive(struct bench_case *c, char *line)
{
    const char *key = strtok(line, " \t");
    if (!strcmp(key, "@global"))
        c->dims = parse_range(c->global);
    else if (!strcmp(key, "@local"))
        parse_range(c->local);
    else if (!strcmp(key, "@launches"))
        c->launches = positive(next_word());
    else if (!strcmp(key, "@tolerance"))
        c->tolerance = number(next_word());
    else if (!strcmp(key, "@slack"))
        c->slack = number(next_word());
    else if (!strcmp(key, "@outliers"))
        c->outliers = number(next_word());
    else if (!strcmp(key, "@options")) {
        const char *rest = strtok(NULL, "");
        snprintf(c->options, sizeof c->options, "%s", rest ? rest : "");
    } else if (c->arg_count < MAX_ARGS)
        parse_arg(&c->args[c->arg_count++], key + 1);
    else
        die("%s: too many arguments", current_path);
}

void case_read(struct bench_case *c, const char *path)
{
    *c = (struct bench_case){.launches = 1};
    current_path = path;
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    snprintf(c->name, sizeof c->name, "%.*s", (int)strcspn(base, "."), base);

    FILE *file = fopen(path, "r");
    size_t capacity = 0;
    if (!file || getdelim(&c->source, &capacity, '\0', file) < 0 || fseek(file, 0, SEEK_SET))
        die("cannot read %s", path);
    for (char line[256]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "#\r\n")] = '\0';
        if (!strncmp(line, "// @", 4))
            parse_directive(c, line + 3);
    }
    fclose(file);
    if (!c->dims || !case_output_bytes(c))
        die("%s: a case needs @global and at least one output", path);
}

static void store(enum type type, void *data, size_t i, double value)
{
    switch (type) {
    case CHAR: ((int8_t *)data)[i] = floor(value); break;
    case UCHAR: ((uint8_t *)data)[i] = floor(value); break;
    case INT: ((int32_t *)data)[i] = floor(value); break;
    case UINT: ((uint32_t *)data)[i] = floor(value); break;
    case FLOAT: ((float *)data)[i] = value; break;
    case DOUBLE: ((double *)data)[i] = value; break;
    }
}

static double load(enum type type, const char *data, size_t i)
{
    union {
        int32_t i;
        uint32_t u;
        float f;
        double d;
    } v;
    if (type == CHAR || type == UCHAR)
        return type == CHAR ? (int8_t)data[i] : (uint8_t)data[i];
    if (type == DOUBLE) {
        memcpy(&v.d, data + 8 * i, 8);
        return v.d;
    }
    memcpy(&v, data + 4 * i, 4);
    return type == INT ? (double)v.i : type == UINT ? (double)v.u : (double)v.f;
}

/* Uniform in [0, 1), and a pure function of its arguments. */
static double uniform(unsigned seed, size_t i)
{
    uint64_t x = (((uint64_t)seed << 32) + i + 1) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93u;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93u;
    return (int64_t)(x >> 11) * 0x1p-53;
}

/* Heavy-tailed: most gaps are short, and the longest is about 25 times the mean. */
static double gap(unsigned seed, size_t i)
{
    return pow(uniform(seed, i) + 0.002, -0.7);
}

void arg_fill(const struct arg *a, unsigned seed, void *data)
{
    const double *p = a->param;
    double total = 0, sum = 0;
    for (size_t i = 0; a->pattern == OFFSETS && i + 1 < a->count; i++)
        total += gap(seed, i);
    for (size_t i = 0; i < a->count; i++) {
        double u = uniform(seed, i), value = 0;
        switch (a->pattern) {
        case ZERO: break;
        case FILL: value = p[0]; break;
        case IOTA: value = i; break;
        case RANDOM: value = p[0] + u * (p[1] - p[0]); break;
        case OFFSETS:
            value = total ? sum / total * p[0] : 0;
            sum += gap(seed, i);
            break;
        case NEAR: value = fmod(p[0] * i / a->count + (2 * u - 1) * p[1] + p[0], p[0]); break;
        case SPARSE: value = u < p[0] ? p[1] : p[2]; break;
        case DOMINANT: value = u + (fmod(i, p[0] + 1) == 0 ? p[0] : 0); break;
        }
        store(a->type, data, i, value);
    }
}

/* Floats become NaN and integers differ by platform, so unwritten outputs never agree. */
void arg_poison(const struct arg *a, int platform, void *data)
{
    memset(data, a->type >= FLOAT ? 0xff : 0x85 + 16 * platform, a->bytes);
}

size_t case_output_bytes(const struct bench_case *c)
{
    size_t bytes = 0;
    for (const struct arg *a = c->args; a < c->args + c->arg_count; a++)
        bytes += is_output(a) ? a->bytes : 0;
    return bytes;
}

static bool buffers_agree(const struct bench_case *c, const struct arg *a, const char *x, const char *y)
{
    bool real = a->type >= FLOAT;
    if (!real && !memcmp(x, y, a->bytes))
        return true;
    double x_sum = 0, y_sum = 0;
    for (size_t i = 0; real && i < a->count; i++) {
        x_sum += fabs(load(a->type, x, i));
        y_sum += fabs(load(a->type, y, i));
    }
    if (!isfinite(x_sum + y_sum))
        return false;
    double scale = fmin(x_sum, y_sum) / a->count;
    size_t misses = 0;
    for (size_t i = 0; i < a->count; i++) {
        double u = load(a->type, x, i), v = load(a->type, y, i);
        misses += fabs(u - v) > (real ? c->tolerance * (fabs(u + v) / 2 + scale) : c->slack);
    }
    return misses <= c->outliers * a->count;
}

bool case_outputs_agree(const struct bench_case *c, const char *x, const char *y)
{
    size_t at = 0;
    for (const struct arg *a = c->args; a < c->args + c->arg_count; a++) {
        if (!is_output(a))
            continue;
        if (!buffers_agree(c, a, x + at, y + at))
            return false;
        at += a->bytes;
    }
    return true;
}
