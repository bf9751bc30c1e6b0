#include "finalize/code_object.h"

#include "base/limits.h"
#include "finalize/cache.h"

#include <string.h>

enum { FIRST_FORMAT = 1, FORMAT_VERSION = 2 };

/* A hash of the finalizer's sources, which the build defines. */
extern const uint64_t finalizer_build_id;

static const char object_magic[8] = "HYCODE\r\n", brig_magic[8] = "HSA BRIG";

/* In the first format one module follows. Now the settings do, a 64-bit count, and that many modules, each
 * after its 64-bit size. The variants come last, in a form that only the same build reads. */
struct object_header {
    char magic[8];
    uint32_t version, reserved;
    uint64_t checksum; /* of all after it */
    union {
        uint64_t brig_size; /* in the first format */
        uint64_t build_id;
    };
    char release[32], target[16]; /* padded with zeros */
};

_Static_assert(sizeof(struct code_settings) == 256, "the settings are part of the format");

/* Its code follows. */
struct variant_header {
    uint64_t frame_below, frame_above;
    uint32_t kernel, size, text_size;
    struct simt_shape shape;
};

static uint64_t object_checksum(const char *bytes, size_t size)
{
    size_t skipped = offsetof(struct object_header, build_id);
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

void code_object_write(const struct code_object *object, struct text *out)
{
    struct object_header header = {
        .version = FORMAT_VERSION, .build_id = finalizer_build_id, .release = HALYARD_VERSION};
    memcpy(header.magic, object_magic, sizeof header.magic);
    if (object->variant_count)
        strncpy(header.target, cpu_target_name(object->target), sizeof header.target - 1);

    size_t start = out->length;
    text_append(out, &header, sizeof header);
    text_append(out, &object->settings, sizeof object->settings);
    text_append(out, &(uint64_t){object->module_count}, sizeof(uint64_t));
    for (uint32_t i = 0; i < object->module_count; i++) {
        text_append(out, &(uint64_t){object->modules[i]->size}, sizeof(uint64_t));
        text_append(out, object->modules[i]->bytes, object->modules[i]->size);
    }
    for (uint32_t i = 0; i < object->variant_count; i++)
        write_variant(&object->variants[i], out);
    if (out->failed)
        return;
    header.checksum = object_checksum(out->chars + start, out->length - start);
    memcpy(out->chars + start, &header, sizeof header);
}

struct reader {
    struct arena *arena;
    const char *name, *at, *end;
    struct diag *diag;
};

static bool report_damage(const struct reader *r)
{
    return diag_error(r->diag, (struct source_loc){.file = r->name},
                      "this code object is damaged or cut short");
}

/* The next bytes; NULL after an error. */
static const char *take(struct reader *r, uint64_t size)
{
    if (size > (size_t)(r->end - r->at)) {
        report_damage(r);
        return NULL;
    }
    r->at += size;
    return r->at - size;
}

static bool read_into(struct reader *r, void *value, size_t size)
{
    const char *bytes = take(r, size);
    if (bytes)
        memcpy(value, bytes, size);
    return bytes != NULL;
}

static bool read_variants(struct reader *r, struct code_object *object)
{
    VEC(struct code_variant) variants = {0};
    while (r->at < r->end) {
        struct variant_header header;
        const char *bytes = read_into(r, &header, sizeof header) ? take(r, header.size) : NULL;
        if (!bytes)
            return false;
        if (!header.size || header.text_size > header.size)
            return report_damage(r);
        struct cpu_code code = {
            .bytes = arena_copy(r->arena, bytes, header.size),
            .size = header.size,
            .text_size = header.text_size,
            .frame_below = header.frame_below,
            .frame_above = header.frame_above,
        };
        VEC_PUSH(r->arena, variants, (struct code_variant){header.kernel, header.shape, code});
    }
    object->variants = variants.items;
    object->variant_count = variants.count;
    return true;
}

static const struct brig_module *read_module(struct reader *r, uint64_t size)
{
    const char *bytes = take(r, size);
    return bytes ? brig_open(r->arena, r->name, bytes, size, r->diag) : NULL;
}

static bool are_sound(const struct code_settings *settings)
{
    uint32_t rounding = settings->rounding;
    return settings->profile <= BRIG_PROFILE_FULL && !controls_check(&settings->controls) &&
           (rounding == BRIG_ROUND_FLOAT_DEFAULT || rounding == BRIG_ROUND_FLOAT_NEAR_EVEN ||
            rounding == BRIG_ROUND_FLOAT_ZERO);
}

static bool read_modules(struct reader *r, struct code_object *object)
{
    uint64_t count, size;
    if (!read_into(r, &object->settings, sizeof object->settings) || !read_into(r, &count, sizeof count))
        return false;
    if (!are_sound(&object->settings))
        return report_damage(r);
    VEC(const struct brig_module *) modules = {0};
    while (modules.count < count) {
        const struct brig_module *module = read_into(r, &size, sizeof size) ? read_module(r, size) : NULL;
        if (!module)
            return false;
        VEC_PUSH(r->arena, modules, module);
    }
    object->modules = modules.items;
    object->module_count = modules.count;
    return true;
}

/* Makes an object of a module, if there is one, with the module's own settings. */
static bool wrap(struct arena *arena, const struct brig_module *module, struct code_object *object)
{
    if (!module)
        return false;
    const struct brig_module **modules = ARENA_NEW(arena, const struct brig_module *);
    *modules = module;
    *object = (struct code_object){
        .modules = modules,
        .module_count = 1,
        .settings = {.profile = brig_header(module)->profile,
                     .rounding = brig_header(module)->defaultFloatRound},
    };
    return true;
}

static bool read_object(struct reader *r, struct code_object *object)
{
    const char *bytes = r->at;
    struct object_header header;
    if (!read_into(r, &header, sizeof header))
        return false;
    if (header.version < FIRST_FORMAT || header.version > FORMAT_VERSION)
        return diag_error(r->diag, (struct source_loc){.file = r->name},
                          "this code object has format version %u, but this runtime reads versions %d to %d",
                          header.version, FIRST_FORMAT, FORMAT_VERSION);
    if (header.reserved || header.checksum != object_checksum(bytes, (size_t)(r->end - bytes)) ||
        header.release[sizeof header.release - 1] || header.target[sizeof header.target - 1])
        return report_damage(r);
    if (header.version == FIRST_FORMAT)
        return wrap(r->arena, read_module(r, header.brig_size), object);
    if (!read_modules(r, object))
        return false;
    code_object_set_rounding(object, (BrigRound8_t)object->settings.rounding);
    bool is_current = header.build_id == finalizer_build_id && strcmp(header.release, HALYARD_VERSION) == 0 &&
                      cpu_target_find(header.target, &object->target);
    return !is_current || read_variants(r, object);
}

bool code_object_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                      struct code_object *object, struct diag *diag)
{
    *object = (struct code_object){0};
    name = name ? arena_string(arena, name, strlen(name)) : "module";
    if (size > MAX_MODULE_SIZE)
        return diag_error(diag, (struct source_loc){.file = name}, MODULE_TOO_LARGE);
    if (size >= sizeof object_magic && memcmp(bytes, object_magic, sizeof object_magic) == 0)
        return read_object(&(struct reader){arena, name, bytes, (const char *)bytes + size, diag}, object);
    /* Text starts with no zero bytes but in UTF-16, so what does is better explained as damaged BRIG. */
    if ((size >= sizeof brig_magic && memcmp(bytes, brig_magic, sizeof brig_magic) == 0) ||
        (size && memchr(bytes, 0, MIN(size, offsetof(BrigModuleHeader, byteCount))) &&
         !looks_like_utf16(bytes, size)))
        return wrap(arena, brig_open(arena, name, bytes, size, diag), object);
    return wrap(arena, hsail_assemble(arena, name, arena_string(arena, bytes, size), size, diag), object);
}

const struct brig_module *module_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                                      struct code_object *object, struct diag *diag)
{
    if (!code_object_open(arena, name, bytes, size, object, diag))
        return NULL;
    if (object->module_count == 1)
        return object->modules[0];
    diag_error(diag, (struct source_loc){.file = name}, "this code object holds %u modules, not one",
               object->module_count);
    return NULL;
}

/* The finalizer goes by a module's header, so that is changed; the bytes are the arena's own copy. */
void code_object_set_rounding(struct code_object *object, BrigRound8_t rounding)
{
    for (uint32_t i = 0; rounding == BRIG_ROUND_FLOAT_ZERO && i < object->module_count; i++) {
        BrigDirectiveModule *header = (BrigDirectiveModule *)brig_header(object->modules[i]);
        if (header->defaultFloatRound == BRIG_ROUND_FLOAT_DEFAULT) {
            header->defaultFloatRound = rounding;
            object->variant_count = 0;
        }
    }
}

const struct hsail_program *code_objects_link(struct arena *arena, const struct code_object *objects,
                                              uint32_t count, bool are_separate, struct diag *diag)
{
    VEC(struct hsail_input) inputs = {0};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t m = 0; m < objects[i].module_count; m++)
            VEC_PUSH(arena, inputs,
                     (struct hsail_input){objects[i].modules[m], are_separate ? i : 0,
                                          &objects[i].settings.controls});
    struct hsail_linking linking = {inputs.items, inputs.count, are_separate, LINK_OK};
    const struct hsail_program *program = hsail_link_inputs(arena, &linking, diag);
    return program && hsail_check_demands(program, diag) ? program : NULL;
}
