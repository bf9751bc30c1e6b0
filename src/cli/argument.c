#include "cli/argument.h"

#include "base/file.h"
#include "base/limits.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One argument, while its word is read. */
struct binding {
    struct arena *arena;
    const struct kernel_arg *formal;
    bool is_plain;             /* of plain HSAIL, which does not say what is a pointer */
    const struct dtype *dtype; /* of the value or of what it points to; NULL for a struct, or if unknown */
    unsigned lanes;
    struct hyrt_arg *value;
    struct result *result;
};

static _Noreturn PRINTF_LIKE(2, 3) void refuse(const struct binding *binding, const char *format, ...)
{
    struct text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    fail("argument '%s' (%s%s): %s", binding->formal->name,
         binding->formal->kind == ARG_GROUP ? "local " : "", binding->formal->type_name,
         text_string(&reason));
}

static const char *after_prefix(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

/* Such as "u32", "f32x4" or "u8[12]". */
static void read_hsail_type(struct binding *binding)
{
    const char *type = binding->formal->base_type;
    uint32_t size = binding->formal->size;
    binding->dtype = type[0] == 'b' ? dtype_of('u', size) : dtype_named(type, strcspn(type, "x["));
    binding->lanes = binding->dtype ? size / binding->dtype->size : 1;
}

/* Such as "float" or "uchar4*"; a vector may also be spelt as clang does, with an attribute. */
static void read_opencl_type(struct binding *binding)
{
    const char *type = binding->formal->base_type;
    size_t length = strspn(type, "abcdefghijklmnopqrstuvwxyz");
    const char *attribute = after_prefix(type + length, " __attribute__((ext_vector_type(");
    char *rest;
    unsigned long lanes = strtoul(attribute ? attribute : type + length, &rest, 10);
    rest += strspn(rest, ")");
    bool is_number = (!*rest || strcmp(rest, "*") == 0) && lanes <= 16;
    binding->dtype = is_number ? dtype_named(type, length) : NULL;
    binding->lanes = binding->dtype ? (unsigned)MAX(lanes, 1) : 1;
}

/* In memory, a vector of three takes the room of four. */
static unsigned stored_lanes(const struct binding *binding)
{
    return binding->lanes == 3 && !binding->is_plain ? 4 : binding->lanes;
}

/* ---- Values ---- */

/* These return the end of the number, or NULL if there is none that fits the type. */
static const char *parse_float(const char *text, size_t size, void *out)
{
    char *end;
    errno = 0;
    double wide = strtod(text, &end);
    bool is_infinite = isinf(wide) && !errno;
    float single = strtof(text, NULL);
    _Float16 half = (_Float16)wide;
    memcpy(out, size == 8 ? (void *)&wide : size == 4 ? (void *)&single : (void *)&half, size);
    double stored = size == 8 ? wide : size == 4 ? single : (double)half;
    return end > text && (is_infinite || !isinf(stored)) ? end : NULL;
}

static const char *parse_integer(const char *text, const struct dtype *dtype, void *out)
{
    bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    unsigned bits = 8 * dtype->size;
    uint64_t limit = dtype->kind == 'i' ? low_bits(bits - 1) + is_negative : is_negative ? 0 : low_bits(bits);
    uint64_t value = is_negative ? -magnitude : magnitude;
    memcpy(out, &value, dtype->size);
    return isdigit((unsigned char)*text) && !errno && magnitude <= limit ? end : NULL;
}

static void bind_numbers(struct binding *binding, const char *word)
{
    const struct dtype *dtype = binding->dtype;
    if (!dtype || binding->lanes * dtype->size > binding->formal->size)
        refuse(binding, "expected a .npy file of its %u bytes, not '%s'", binding->formal->size, word);
    char *bytes = arena_alloc(binding->arena, 1, binding->formal->size);
    const char *at = word;
    for (unsigned lane = 0; lane < binding->lanes; lane++) {
        void *out = bytes + lane * dtype->size;
        at = dtype->kind == 'f' ? parse_float(at, dtype->size, out) : parse_integer(at, dtype, out);
        if (at && *at++ == (lane + 1 < binding->lanes ? ',' : '\0'))
            continue;
        if (binding->lanes > 1)
            refuse(binding, "expected %u numbers of type %s, with commas between, not '%s'", binding->lanes,
                   dtype->name, word);
        refuse(binding, "expected a number that fits %s, not '%s'", dtype->name, word);
    }
    binding->value->bytes = bytes;
}

/* ---- Arrays ---- */

static void check_dtype(const struct binding *binding, const struct dtype *given, const char *path)
{
    const struct dtype *wanted = binding->dtype;
    if (!wanted || given == wanted || (given->kind == 'b' && wanted->size == 1) ||
        (given->kind == 'c' && wanted->kind == 'f' && given->size == 2 * wanted->size))
        return;
    refuse(binding, "expected an array of %s, but %s is of %s", wanted->name, path, given->name);
}

static struct npy open_array(const struct binding *binding, const char *path, struct text *contents)
{
    struct npy npy;
    int error = file_read(path, contents);
    const char *problem = error == EFBIG ? STREAM_TOO_LARGE
                          : error        ? strerror(error)
                                         : npy_open(contents->chars, contents->length, &npy);
    if (error || problem)
        refuse(binding, "cannot read %s: %s", path, problem);
    check_dtype(binding, npy.array.dtype, path);
    return npy;
}

static void bind_value_file(struct binding *binding, const char *path)
{
    struct text contents = {0};
    struct npy npy = open_array(binding, path, &contents);
    if (npy.size != binding->formal->size)
        refuse(binding, "expected one value of %u bytes, but %s is an array of %zu", binding->formal->size,
               path, npy.size);
    void *bytes = arena_alloc(binding->arena, 1, npy.size);
    npy_read(&npy, bytes);
    binding->value->bytes = bytes;
    text_free(&contents);
}

static void *bind_buffer(struct binding *binding)
{
    size_t size;
    if (array_size(&binding->result->array, &size) && size <= default_agent()->max_buffer_size)
        binding->value->buffer = hyrt_buffer_let_roam(hyrt_buffer_create(size), true);
    if (!binding->value->buffer)
        refuse(binding, "there is not enough memory for the array");
    return hyrt_buffer_memory(binding->value->buffer);
}

static void bind_input(struct binding *binding, const char *path)
{
    struct text contents = {0};
    struct npy npy = open_array(binding, path, &contents);
    if (binding->dtype && npy.size % (stored_lanes(binding) * binding->dtype->size))
        refuse(binding, "expected %u numbers to each element, but %s holds %zu in all", stored_lanes(binding),
               path, npy.size / binding->dtype->size);
    binding->result->array = npy.array;
    npy_read(&npy, bind_buffer(binding));
    text_free(&contents);
}

static void set_result_path(struct binding *binding, const char *path)
{
    if (binding->formal->kind == ARG_CONSTANT || binding->formal->qualifiers & ARG_IS_CONST)
        refuse(binding, "the kernel only reads it, so expected FILE.npy and not an output");
    if (has_extension(path, ".png") && !array_is_picture(&binding->result->array))
        refuse(binding, "for %s, expected an array of uint8 shaped HxW, HxWx3 or HxWx4", path);
    binding->result->path = path;
}

static void bind_inout(struct binding *binding, const char *paths)
{
    const char *split = strcasestr(paths, ".npy:");
    size_t length = split ? (size_t)(split - paths) + strlen(".npy") : strlen(paths);
    bind_input(binding, arena_string(binding->arena, paths, length));
    set_result_path(binding, split ? paths + length + 1 : paths);
}

/* Returns the end of a shape such as 480x640, or NULL. It leaves room for one more axis. */
static const char *parse_shape(const char *at, struct array *array)
{
    for (; isdigit((unsigned char)*at) && array->rank < ARRAY_RANK_LIMIT - 1; at++) {
        char *end;
        array->shape[array->rank++] = strtoull(at, &end, 10);
        at = end;
        if (*at != 'x')
            return at;
    }
    return NULL;
}

static void bind_output(struct binding *binding, const char *text)
{
    struct array *array = &binding->result->array;
    size_t name_length = strcspn(text, ":");
    const struct dtype *named = text[name_length] ? dtype_named(text, name_length) : NULL;
    const char *path = parse_shape(named ? text + name_length + 1 : text, array);
    if (!path || *path++ != ':' || !*path)
        refuse(binding, "expected out:[DTYPE:]SHAPE:FILE, such as out:480x640:result.npy, not 'out:%s'",
               text);
    array->dtype = named ? named : binding->dtype;
    if (!array->dtype)
        refuse(binding, "its elements' type is not known; name one, as in out:float32:%s", text);
    check_dtype(binding, array->dtype, path);

    unsigned per_element =
        binding->dtype ? stored_lanes(binding) * binding->dtype->size / array->dtype->size : 1;
    if (per_element > 1)
        array->shape[array->rank++] = per_element;
    set_result_path(binding, path);
    void *memory = bind_buffer(binding);
    memset(memory, 0, hyrt_buffer_size(binding->value->buffer));
}

static void bind_pointer(struct binding *binding, const char *word)
{
    const char *rest;
    if ((rest = after_prefix(word, "out:")))
        bind_output(binding, rest);
    else if ((rest = after_prefix(word, "inout:")))
        bind_inout(binding, rest);
    else if (has_extension(word, ".npy"))
        bind_input(binding, word);
    else if (strcmp(word, "null") != 0)
        refuse(binding, "expected an array%s%s (FILE.npy, out:SHAPE:FILE or inout:FILE.npy), not '%s'",
               binding->dtype ? " of " : "", binding->dtype ? binding->dtype->name : "", word);
}

static void bind_local(struct binding *binding, const char *word)
{
    const char *text = after_prefix(word, "local:");
    uint32_t count = 0;
    const char *end = text ? parse_integer(text, dtype_of('u', sizeof count), &count) : NULL;
    if (!end || *end || !count)
        refuse(binding, "expected local:COUNT, a number of %s, not '%s'",
               binding->dtype ? "elements" : "bytes", word);
    binding->value->group_size =
        (size_t)count * (binding->dtype ? stored_lanes(binding) * binding->dtype->size : 1);
}

/* In plain HSAIL any 64-bit integer may be an address, and any 32-bit one an offset into group memory. */
static enum arg_kind guess_kind(const struct binding *binding, const char *word)
{
    if (!binding->dtype || binding->dtype->kind == 'f' || binding->lanes > 1)
        return ARG_VALUE;
    if (binding->formal->size == 4 && after_prefix(word, "local:"))
        return ARG_GROUP;
    bool is_pointer = strchr(word, ':') || has_extension(word, ".npy") || strcmp(word, "null") == 0;
    return binding->formal->size == 8 && is_pointer ? ARG_GLOBAL : ARG_VALUE;
}

static void bind_word(struct binding *binding, const char *word)
{
    if (abi_is_handle(binding->formal->kind))
        refuse(binding, "images and samplers can be passed only through OpenCL");
    (binding->is_plain ? read_hsail_type : read_opencl_type)(binding);
    enum arg_kind kind = binding->is_plain ? guess_kind(binding, word) : binding->formal->kind;
    if (binding->is_plain && kind != ARG_VALUE)
        binding->dtype = NULL;
    if (kind == ARG_GROUP)
        bind_local(binding, word);
    else if (kind != ARG_VALUE)
        bind_pointer(binding, word);
    else if (has_extension(word, ".npy") && !after_prefix(word, "out:") && !after_prefix(word, "inout:"))
        bind_value_file(binding, word);
    else
        bind_numbers(binding, word);
}

/* ---- Which word is whose ---- */

static const char *signature(struct arena *arena, const struct hyrt_kernel *kernel)
{
    const char *list = "";
    for (uint32_t i = 0; i < kernel->abi->visible_count; i++)
        list = arena_printf(arena, "%s%s%s %s", list, i ? ", " : "", kernel->abi->args[i].type_name,
                            kernel->abi->args[i].name);
    return arena_printf(arena, "%s(%s)", kernel->name, list);
}

/* The length of NAME in NAME=VALUE, or 0. */
static size_t name_length(const char *word)
{
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    return word[length] == '=' ? length : 0;
}

static void assign_named(struct invocation *call, const struct hyrt_kernel *kernel, const char *word,
                         const char **words)
{
    const char *name = arena_string(call->arena, word, name_length(word));
    for (uint32_t i = 0; i < kernel->abi->visible_count; i++) {
        if (strcmp(kernel->abi->args[i].name, name) != 0)
            continue;
        if (words[i])
            fail("argument '%s' is given twice", name);
        words[i] = word + strlen(name) + 1;
        return;
    }
    fail("there is no argument '%s' in %s", name, signature(call->arena, kernel));
}

static const char **assign_words(struct invocation *call, const struct hyrt_kernel *kernel)
{
    uint32_t count = kernel->abi->visible_count, next = 0;
    const char **words = ARENA_ARRAY(call->arena, const char *, count);
    VEC_FOR_EACH (word, call->operands)
        if (name_length(*word))
            assign_named(call, kernel, *word, words);
    VEC_FOR_EACH (word, call->operands) {
        if (name_length(*word))
            continue;
        while (next < count && words[next])
            next++;
        if (next == count)
            fail("'%s' is one argument too many for %s", *word, signature(call->arena, kernel));
        words[next] = *word;
    }
    return words;
}

struct arguments arguments_read(struct invocation *call, const struct hyrt_kernel *kernel)
{
    uint32_t count = kernel->abi->visible_count;
    struct arguments arguments = {ARENA_ARRAY(call->arena, struct hyrt_arg, count),
                                  ARENA_ARRAY(call->arena, struct result, count), count};
    const char **words = assign_words(call, kernel);
    for (uint32_t i = 0; i < count; i++) {
        struct binding binding = {
            .arena = call->arena,
            .formal = &kernel->abi->args[i],
            .is_plain = !kernel->abi->is_described,
            .value = &arguments.values[i],
            .result = &arguments.results[i],
        };
        if (!words[i])
            refuse(&binding, "it is missing; the kernel is %s", signature(call->arena, kernel));
        bind_word(&binding, words[i]);
        for (uint32_t other = 0; binding.result->path && other < i; other++)
            if (arguments.results[other].path &&
                strcmp(arguments.results[other].path, binding.result->path) == 0)
                refuse(&binding, "%s is already the output of '%s'", binding.result->path,
                       kernel->abi->args[other].name);
    }
    return arguments;
}

static void write_result(const struct result *result, const void *elements)
{
    struct text contents = {0};
    const char *problem = NULL;
    if (has_extension(result->path, ".png"))
        problem = picture_write(&result->array, elements, &contents);
    else
        npy_write(&result->array, elements, &contents);
    if (problem)
        fail("cannot write %s: %s", result->path, problem);
    write_or_fail(result->path, &contents);
    text_free(&contents);
}

void arguments_write(const struct arguments *arguments)
{
    for (uint32_t i = 0; i < arguments->count; i++) {
        struct hyrt_buffer *buffer = arguments->values[i].buffer;
        if (arguments->results[i].path) {
            struct diag log = {0};
            check(hyrt_buffer_fetch(&(struct hyrt_use){buffer, .access = HYRT_READ}, &log) == HYRT_OK, &log);
            write_result(&arguments->results[i], hyrt_buffer_memory(buffer));
        }
        hyrt_buffer_release(buffer);
    }
}
