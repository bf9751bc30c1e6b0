/* One argument of a launch, checked against the kernel's parameter. */
#include "api/native/native.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct number_type {
    const char *name; /* in OpenCL C */
    BrigType16_t brig;
    uint32_t type_class, size;
} number_types[] = {
    {"char", BRIG_TYPE_S8, HY_CLASS_SIGNED, 1},    {"uchar", BRIG_TYPE_U8, HY_CLASS_UNSIGNED, 1},
    {"short", BRIG_TYPE_S16, HY_CLASS_SIGNED, 2},  {"ushort", BRIG_TYPE_U16, HY_CLASS_UNSIGNED, 2},
    {"int", BRIG_TYPE_S32, HY_CLASS_SIGNED, 4},    {"uint", BRIG_TYPE_U32, HY_CLASS_UNSIGNED, 4},
    {"long", BRIG_TYPE_S64, HY_CLASS_SIGNED, 8},   {"ulong", BRIG_TYPE_U64, HY_CLASS_UNSIGNED, 8},
    {"float", BRIG_TYPE_F32, HY_CLASS_FLOAT, 4},   {"double", BRIG_TYPE_F64, HY_CLASS_FLOAT, 8},
    {"half", BRIG_TYPE_F16, HY_CLASS_UNSIGNED, 2}, /* the host holds its bits */
    {"bool", BRIG_TYPE_B1, HY_CLASS_UNSIGNED, 1},
};

struct binding {
    struct work *work;
    const struct hyrt_kernel *kernel;
    const struct kernel_arg *formal;
    const hy_arg *arg;
    struct hyrt_arg *value;
    void *bytes;
};

/* Such as "const_float_dense2"; NULL if the parameter is no tensor. */
static const char *tensor_type(const struct kernel_arg *formal)
{
    const char *type = formal->base_type;
    hy__skip_word(&type, "struct ");
    return hy__skip_word(&type, "hy_tensor_arg_") ? type : NULL;
}

/* A tensor's type arrives as the expansion of its macro, so that is put together again. */
static void print_tensor_type(struct text *text, const char *type)
{
    bool is_const = hy__skip_word(&type, "const_");
    text_printf(text, "hy_%stensor_arg(%s%.*s, %s)", strstr(type, "_strided") ? "strided_" : "",
                is_const ? "const " : "", (int)strcspn(type, "_"), type, type + strcspn(type, "123456"));
}

void parameter_print(struct text *text, const struct kernel_arg *formal)
{
    static const char *const spaces[] = {[ARG_VALUE] = "",
                                         [ARG_IMAGE] = "",
                                         [ARG_SAMPLER] = "",
                                         [ARG_GLOBAL] = "global ",
                                         [ARG_CONSTANT] = "constant ",
                                         [ARG_GROUP] = "local "};
    if (tensor_type(formal))
        print_tensor_type(text, tensor_type(formal));
    else
        text_printf(text, "%s%s", spaces[formal->kind], formal->type_name);
    text_printf(text, " %s", formal->name);
}

static bool refuse(const struct binding *b, const char *format, ...) PRINTF_LIKE(2, 3);
static bool refuse(const struct binding *b, const char *format, ...)
{
    struct text reason = {0};
    parameter_print(&reason, b->formal);
    text_puts(&reason, "): ");
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    call_fail(b->work->call, HY_BAD_ARGUMENT, "argument %td of kernel '%s' (%s",
              b->formal - b->kernel->abi->args + 1, b->kernel->name, text_string(&reason));
    text_free(&reason);
    return false;
}

/* ---- Values ---- */

/* NULL unless the parameter is one number. */
static const struct number_type *number_parameter(const struct kernel_arg *formal)
{
    for (size_t i = 0; formal->kind == ARG_VALUE && i < COUNT_OF(number_types); i++)
        if (number_types[i].brig == formal->variable->type)
            return &number_types[i];
    return NULL;
}

/* Plain HSAIL uses unsigned types for signed numbers too. */
static bool integer_fits(const struct binding *b, const struct number_type *type, bool is_negative)
{
    uint64_t bits = b->arg->bits;
    bool is_signed = type->type_class == HY_CLASS_SIGNED;
    if (is_negative)
        return (is_signed || !b->kernel->abi->is_described) &&
               sign_extend(bits, type->size * 8) == (int64_t)bits;
    return bits <= low_bits(type->size * 8 - is_signed);
}

static bool bind_number(const struct binding *b)
{
    const struct number_type *wanted = number_parameter(b->formal);
    const struct hy_type *given = &b->arg->type;
    bool is_float = given->type_class == HY_CLASS_FLOAT;
    bool is_negative = given->type_class == HY_CLASS_SIGNED && (int64_t)b->arg->bits < 0;
    if (!wanted || is_float != (wanted->type_class == HY_CLASS_FLOAT) ||
        (is_float && given->size != wanted->size))
        return refuse(b, "it was given a number of type %s", given->name);
    if (!is_float && !integer_fits(b, wanted, is_negative))
        return refuse(b, "%s%" PRIu64 " does not fit", is_negative ? "-" : "",
                      is_negative ? -b->arg->bits : b->arg->bits);
    b->value->bytes = &b->arg->bits; /* little endian */
    return true;
}

static bool bind_value(const struct binding *b)
{
    if (b->formal->kind != ARG_VALUE || (b->kernel->abi->is_described && number_parameter(b->formal)))
        return refuse(b, "it was given a hy_value, which is for a struct or vector");
    if (tensor_type(b->formal))
        return refuse(b, "it was given a hy_value, not a tensor");
    if (b->arg->bits != b->formal->size)
        return refuse(b, "it has %u bytes, but was given %" PRIu64, b->formal->size, b->arg->bits);
    b->value->bytes = b->arg->pointer.address;
    return true;
}

/* ---- Pointers ---- */

/* The number type that "float*", "float4*" or "float[3]*" points to, or NULL; and how many a vector holds. */
static const struct number_type *number_pointee(const char *type, size_t *lanes)
{
    for (size_t i = 0; i < COUNT_OF(number_types); i++) {
        size_t length = strlen(number_types[i].name);
        if (strncmp(type, number_types[i].name, length) != 0)
            continue;
        char *rest;
        size_t count = strtoul(type + length, &rest, 10);
        *lanes = count == 3 ? 4 : MAX(count, 1);
        if (*rest && strchr("*[ ", *rest) && *lanes <= 16 && is_power_of_two(*lanes))
            return &number_types[i];
    }
    *lanes = 1;
    return NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A module does not say what is inside a struct, so any struct of the host's may stand for one. */
static bool check_elements(const struct binding *b, const char *what, const struct hy_type *given,
                           struct hy_span span)
{
    const char *type = b->formal->base_type;
    if (!strchr(type, '*') || starts_with(type, "void*"))
        return true;
    size_t lanes;
    const struct number_type *wanted = number_pointee(type, &lanes);
    size_t size = wanted ? wanted->size * lanes : 1;
    bool is_struct = given->type_class == HY_CLASS_OTHER, matches;
    if (!wanted)
        matches = is_struct || (starts_with(type, "enum ") && given->size == sizeof(int)) ||
                  (starts_with(type, given->name) && type[strlen(given->name)] == '*');
    else if (is_struct)
        matches = lanes > 1 && given->size == size;
    else
        matches = given->type_class == wanted->type_class && given->size == wanted->size;
    if (!matches)
        return refuse(b, "it was given %s of %s", what, given->name);
    if (span.length * given->size % size)
        return refuse(b, "%zu %s are not a whole number of vectors", span.length, given->name);
    if ((uintptr_t)span.address % size)
        return refuse(b, "the buffer is not aligned to %zu bytes", size);
    return true;
}

/* Plain HSAIL has no pointer types: an unsigned number of the right size may be an address. */
static bool may_be_address(const struct binding *b, BrigType16_t type)
{
    return !b->kernel->abi->is_described && b->formal->variable->type == type;
}

static bool bind_buffer(const struct binding *b)
{
    const struct buffer *buffer = hy_target_(b->arg->pointer, b->work->call.site.checked);
    if (!buffer)
        return refuse(b, "the buffer is empty: it was moved or dropped, or could not be made");
    if (b->formal->kind != ARG_GLOBAL && b->formal->kind != ARG_CONSTANT && !may_be_address(b, BRIG_TYPE_U64))
        return refuse(b, "it was given a buffer of %s", buffer->type.name);
    b->value->buffer = buffer->view;
    return check_elements(b, "a buffer", &buffer->type, buffer->span);
}

static bool bind_local(const struct binding *b)
{
    const hy_arg *arg = b->arg;
    if (b->formal->kind != ARG_GROUP && !may_be_address(b, BRIG_TYPE_U32))
        return refuse(b, "it was given local memory");
    if (arg->bits > UINT32_MAX || arg->type.size > UINT32_MAX)
        return refuse(b, "local memory cannot hold %" PRId64 " %s", (int64_t)arg->bits, arg->type.name);
    b->value->group_size = arg->bits * arg->type.size;
    return check_elements(b, "local memory", &arg->type, (struct hy_span){NULL, arg->bits});
}

static bool bind_tensor(const struct binding *b)
{
    const hy_tensor_facts *tensor = b->arg->pointer.address;
    if (b->arg->bits != sizeof *tensor)
        return refuse(b, "the tensor was made with the headers of another release");
    const char *reason = hy_tensor_pack(tensor, b->formal->base_type, b->bytes, b->formal->size);
    if (reason)
        return refuse(b, "%s", reason);
    b->value->bytes = b->bytes;
    if (tensor->first == tensor->end)
        return true;
    b->value->buffer = buffer_hold_around(b->work, tensor->first, tensor->end);
    if (!b->value->buffer)
        return refuse(b, "the tensor is not inside a live buffer; to use your own memory, hy_wrap it");
    b->value->offset = (uintptr_t)tensor->first - (uintptr_t)hyrt_buffer_memory(b->value->buffer);
    b->value->size = (uintptr_t)tensor->end - (uintptr_t)tensor->first;
    b->value->is_read_only = starts_with(tensor_type(b->formal), "const_");
    return true;
}

bool argument_bind(struct work *work, const struct hyrt_kernel *kernel, uint32_t index, const hy_arg *arg,
                   struct hyrt_arg *value, void *bytes)
{
    const struct binding b = {work, kernel, &kernel->abi->args[index], arg, value, bytes};
    if (abi_is_handle(b.formal->kind))
        return refuse(&b, "images and samplers can be passed only through OpenCL");
    switch (arg->kind) {
    case HY_ARG_NUMBER: return bind_number(&b);
    case HY_ARG_VALUE: return bind_value(&b);
    case HY_ARG_BUFFER: return bind_buffer(&b);
    case HY_ARG_LOCAL: return bind_local(&b);
    case HY_ARG_TENSOR: return bind_tensor(&b);
    default: return refuse(&b, "it was not made by hy_arg_of");
    }
}
