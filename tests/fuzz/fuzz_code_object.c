/* The code object loader, and the linker with several modules. Native code is read but never run.
 *
 * An input's checksum throws the dice, and is then replaced by the right one.
 */
#include "brig_mutator.h"
#include "finalize/cache.h"
#include "pipeline.h"

/* As in docs/runtime.md. */
enum { VERSION_AT = 8, CHECKSUM_AT = 16, BUILD_ID_AT = 24, HEADER_SIZE = 80 };

extern const uint64_t finalizer_build_id;

static bool open_repaired(struct arena *arena, const uint8_t *input, size_t size, struct code_object *object,
                          struct diag *log)
{
    uint8_t *bytes = arena_copy(arena, input, size);
    if (size >= HEADER_SIZE) {
        if (bytes[VERSION_AT] > 1 && bytes[BUILD_ID_AT])
            memcpy(bytes + BUILD_ID_AT, &finalizer_build_id, sizeof finalizer_build_id);
        uint64_t checksum = cache_key(bytes + BUILD_ID_AT, size - BUILD_ID_AT).low;
        memcpy(bytes + CHECKSUM_AT, &checksum, sizeof checksum);
    }
    return code_object_open(arena, "input", bytes, size, object, log);
}

static void check_rewriting(struct arena *arena, const struct code_object *object)
{
    struct text first = {0}, second = {0};
    struct diag log = {0};
    struct code_object again;
    code_object_write(object, &first);
    bool is_read = code_object_open(arena, "written", first.chars, first.length, &again, &log);
    assert(is_read);
    code_object_write(&again, &second);
    assert(first.length == second.length && memcmp(first.chars, second.chars, first.length) == 0);
    text_free(&first);
    text_free(&second);
    diag_free(&log);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    struct diag log = {0};
    struct code_object object;
    bool is_open = open_repaired(&arena, bytes, size, &object, &log);
    assert(is_open == !log.error_count);
    if (is_open && size >= HEADER_SIZE) {
        check_rewriting(&arena, &object);
        use_object(&arena, &object, dice_from(bytes + CHECKSUM_AT, sizeof(uint64_t)));
    }
    diag_free(&log);
    arena_free(&arena);
    return 0;
}

static bool mutate_a_module(uint8_t *bytes, size_t size, struct dice *dice)
{
    size_t from = one_in(dice, 2) ? 0 : roll(dice, size + 1);
    uint8_t *module = memmem(bytes + from, size - from, "HSA BRIG", strlen("HSA BRIG"));
    size_t room = module ? (size_t)(bytes + size - module) : 0;
    BrigModuleHeader header;
    if (room < sizeof header)
        return false;
    memcpy(&header, module, sizeof header);
    return header.byteCount <= room && mutate_brig(module, header.byteCount, dice);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    struct dice dice = {seed};
    if (size >= HEADER_SIZE + sizeof(struct code_settings) && one_in(&dice, 4)) {
        uint64_t value = awkward_number(&dice);
        size_t word = roll(&dice, sizeof(struct code_settings) / sizeof value);
        memcpy(bytes + HEADER_SIZE + word * sizeof value, &value, sizeof value);
        return size;
    }
    return one_in(&dice, 2) && mutate_a_module(bytes, size, &dice) ? size
                                                                   : LLVMFuzzerMutate(bytes, size, capacity);
}

/* An object with a module of each. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t capacity, unsigned seed)
{
    struct arena arena = {0};
    struct diag log = {0};
    struct text joined = {0};
    struct code_object a, b;
    if (open_repaired(&arena, first, first_size, &a, &log) && a.module_count &&
        open_repaired(&arena, second, second_size, &b, &log) && b.module_count) {
        a.modules = (const struct brig_module *[]){a.modules[seed % a.module_count], b.modules[0]};
        a.module_count = 2;
        code_object_write(&a, &joined);
    }
    size_t size = joined.length <= capacity ? joined.length : 0;
    memcpy(out, text_string(&joined), size);
    text_free(&joined);
    diag_free(&log);
    arena_free(&arena);
    return size;
}
