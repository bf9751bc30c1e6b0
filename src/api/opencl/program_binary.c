#include "api/opencl/program_binary.h"

enum { BUNDLE_VERSION = 1 };

/* Then, to the end, each module after its size in 64 bits. */
struct bundle_header {
    char magic[8];
    uint32_t version, type;
};

static const struct bundle_header CURRENT = {{'H', 'Y', 'B', 'U', 'N', 'D', 'L', 'E'}, BUNDLE_VERSION, 0};
static const char MODULE_NAME[] = "<binary>";

static bool read_header(const struct text *binary, struct bundle_header *header)
{
    if (binary->length < sizeof *header)
        return false;
    memcpy(header, binary->chars, sizeof *header);
    return memcmp(header->magic, CURRENT.magic, sizeof header->magic) == 0;
}

cl_program_binary_type binary_type(const struct text *binary)
{
    struct bundle_header header;
    if (read_header(binary, &header))
        return header.type;
    return binary->length ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE : CL_PROGRAM_BINARY_TYPE_NONE;
}

static bool is_known(struct bundle_header header)
{
    return header.version == BUNDLE_VERSION && (header.type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                                                header.type == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
                                                header.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

/* Returns the number of modules, or 0 if the binary is not sound. `modules` may be NULL. */
static uint32_t list_modules(const struct text *binary, struct hyrt_module *modules)
{
    struct bundle_header header;
    uint32_t count = 0;

    if (!read_header(binary, &header)) {
        if (modules)
            *modules = (struct hyrt_module){MODULE_NAME, text_string(binary), binary->length};
        return 1;
    }
    for (uint64_t at = sizeof header, size = 0; at < binary->length; at += size, count++) {
        if (binary->length - at < sizeof size)
            return 0;
        memcpy(&size, binary->chars + at, sizeof size);
        at += sizeof size;
        if (size > binary->length - at)
            return 0;
        if (modules)
            modules[count] = (struct hyrt_module){MODULE_NAME, binary->chars + at, size};
    }
    return is_known(header) ? count : 0;
}

cl_int binary_modules(const struct text *binary, struct hyrt_module **modules, uint32_t *count)
{
    *count = list_modules(binary, NULL);
    *modules = *count ? calloc(*count, sizeof **modules) : NULL;
    if (!*modules)
        return *count ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_BINARY;
    list_modules(binary, *modules);
    return CL_SUCCESS;
}

cl_int binary_bundle(struct text *bundle, cl_program_binary_type type, const struct text *parts,
                     size_t part_count)
{
    struct bundle_header header = CURRENT;

    header.type = (uint32_t)type;
    text_append(bundle, &header, sizeof header);
    for (const struct text *part = parts; part < parts + part_count; part++) {
        size_t start = read_header(part, &header) ? sizeof header : 0;
        if (!start)
            text_append(bundle, &(uint64_t){part->length}, sizeof(uint64_t));
        text_append(bundle, text_string(part) + start, part->length - start);
    }
    return bundle->failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}
