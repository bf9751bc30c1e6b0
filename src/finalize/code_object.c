#include "finalize/code_object.h"

#include "finalize/cache.h"

#include <string.h>

enum { FORMAT_VERSION = 1 };

static const char object_magic[8] = "HYCODE\r\n", brig_magic[8] = "HSA BRIG";

/* The BRIG follows, and then the variants, in a form that only the same release reads. */
struct object_header {
    char magic[8];
    uint32_t version, reserved;
    uint64_t checksum; /* of all after it */
    uint64_t brig_size;
    char release[32], target[16]; /* padded with zeros */
};

/* Its code follows. */
struct variant_header {
    uint64_t frame_below, frame_above;
    uint32_t kernel, size, text_size;
    struct simt_shape shape;
};

static const char *const target_names[CPU_TARGET_COUNT] = {
    [CPU_X86_AVX2] = "x86-avx2",
    [CPU_X86_AVX512] = "x86-avx512",
};

const char *cpu_target_name(enum cpu_target target)
{
    return target_names[target];
}

bool cpu_target_find(const char *name, enum cpu_target *target)
{
    for (*target = 0; *target < CPU_TARGET_COUNT; ++*target)
        if (strcmp(name, target_names[*target]) == 0)
            return true;
    return false;
}

static uint64_t object_checksum(const char *bytes, size_t size)
{
    size_t skipped = offsetof(struct object_header, brig_size);
    return cache_key(bytes + skipped, size - skipped).low;
}

static void write_variant(const struct code_variant *variant, struct text *out)
{
    struct variant_header header;
    memset(&header, 0, sizeof header); /* with its padding */
    header.frame_below = variant->code.frame_below;
    header.frame_above = variant->code.frame_above;
    header.kernel = variant->kernel;
    header.size = variant->code.size;
    header.text_size = variant->code.text_size;
    header.shape = variant->shape;
    text_append(out, &header, sizeof header);
    text_append(out, variant->code.bytes, variant->code.size);
}

void code_object_write(const struct brig_module *module, const struct code_object *object, struct text *out)
{
    struct object_header header = {
        .version = FORMAT_VERSION, .brig_size = module->size, .release = HALYARD_VERSION};
    memcpy(header.magic, object_magic, sizeof header.magic);
    strncpy(header.target, cpu_target_name(object->target), sizeof header.target - 1);

    size_t start = out->length;
    text_append(out, &header, sizeof header);
    text_append(out, module->bytes, module->size);
    for (uint32_t i = 0; i < object->variant_count; i++)
        write_variant(&object->variants[i], out);
    if (out->failed)
        return;
    header.checksum = object_checksum(out->chars + start, out->length - start);
    memcpy(out->chars + start, &header, sizeof header);
}

static bool read_variants(struct arena *arena, const char *at, const char *end, struct code_object *object)
{
    VEC(struct code_variant) variants = {0};
    while (at < end) {
        struct variant_header header;
        if ((size_t)(end - at) < sizeof header)
            return false;
        memcpy(&header, at, sizeof header);
        at += sizeof header;
        if (!header.size || header.size > (size_t)(end - at) || header.text_size > header.size)
            return false;
        struct cpu_code code = {
            .bytes = arena_copy(arena, at, header.size),
            .size = header.size,
            .text_size = header.text_size,
            .frame_below = header.frame_below,
            .frame_above = header.frame_above,
        };
        VEC_PUSH(arena, variants, (struct code_variant){header.kernel, header.shape, code});
        at += header.size;
    }
    object->variants = variants.items;
    object->variant_count = variants.count;
    return true;
}

static bool is_intact(const struct object_header *header, const char *bytes, size_t size)
{
    return size >= sizeof *header && !header->reserved && header->checksum == object_checksum(bytes, size) &&
           header->brig_size <= size - sizeof *header && !header->release[sizeof header->release - 1] &&
           !header->target[sizeof header->target - 1];
}

static const struct brig_module *open_object(struct arena *arena, const char *name, const char *bytes,
                                             size_t size, struct code_object *object, struct diag *diag)
{
    struct source_loc loc = {.file = name};
    struct object_header header = {0};
    memcpy(&header, bytes, MIN(size, sizeof header));
    if (size >= sizeof header && header.version != FORMAT_VERSION) {
        diag_error(diag, loc, "this code object has format version %u, but this runtime reads version %d",
                   header.version, FORMAT_VERSION);
        return NULL;
    }
    bool is_sound = is_intact(&header, bytes, size);
    if (is_sound && strcmp(header.release, HALYARD_VERSION) == 0 &&
        cpu_target_find(header.target, &object->target))
        is_sound = read_variants(arena, bytes + sizeof header + header.brig_size, bytes + size, object);
    if (!is_sound) {
        diag_error(diag, loc, "this code object is damaged or cut short");
        return NULL;
    }
    return brig_open(arena, name, bytes + sizeof header, header.brig_size, diag);
}

const struct brig_module *module_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                                      struct code_object *object, struct diag *diag)
{
    *object = (struct code_object){0};
    name = name ? arena_string(arena, name, strlen(name)) : "module";
    if (size >= sizeof object_magic && memcmp(bytes, object_magic, sizeof object_magic) == 0)
        return open_object(arena, name, bytes, size, object, diag);
    /* Text has no zero bytes, so what does is better explained as damaged BRIG. */
    if ((size >= sizeof brig_magic && memcmp(bytes, brig_magic, sizeof brig_magic) == 0) ||
        (size && memchr(bytes, 0, size)))
        return brig_open(arena, name, bytes, size, diag);
    return hsail_assemble(arena, name, arena_string(arena, bytes, size), size, diag);
}
