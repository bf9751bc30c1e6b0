/* Code objects, and the readers that hold one's bytes. */
#include "api/hsa/code.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

hsa_status_t code_open(struct code *code, const struct hyrt_agent *agent, const void *bytes, size_t size,
                       hsa_status_t refusal)
{
    *code = (struct code){0};
    text_append(&code->bytes, bytes, size);
    REQUIRE(!code->bytes.failed, OUT_OF_RESOURCES);
    struct hyrt_module module = {"code object", bytes, size};
    struct hyrt_linking linking = {BRIG_ROUND_FLOAT_DEFAULT, .is_trial = true};
    struct diag log = {0};
    switch (hyrt_executable_link(agent, &module, 1, &linking, &code->trial, &log)) {
    case HYRT_OK: return show_log(&log, HSA_STATUS_SUCCESS);
    case HYRT_BAD_MODULE: return show_log(&log, HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
    case HYRT_BAD_PROGRAM: return show_log(&log, refusal);
    default: return show_log(&log, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
    }
}

void code_free(struct code *code)
{
    symbols_free(&code->symbols);
    hyrt_executable_release(code->trial);
    text_free(&code->bytes);
}

static void destroy_code_object(void *code)
{
    code_free(code);
    free(code);
}

static const struct handle_kind code_object_kind = {.destroy = destroy_code_object};

const struct code *code_object_find(hsa_code_object_t code_object)
{
    return handle_find(&code_object_kind, code_object.handle);
}

hsa_status_t code_object_create(const struct hyrt_agent *agent, const void *bytes, size_t size,
                                hsa_status_t refusal, hsa_code_object_t *code_object)
{
    struct code *code = malloc(sizeof *code);
    REQUIRE(code, OUT_OF_RESOURCES);
    hsa_status_t status = code_open(code, agent, bytes, size, refusal);
    if (!status &&
        !symbols_create(&code->symbols, &code_symbol_kind, code->trial, DEFINED_SYMBOLS | IMPORTED_SYMBOLS))
        status = HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    if (!status)
        return handle_publish(&code_object_kind, code, &code_object->handle);
    destroy_code_object(code);
    return status;
}

hsa_status_t hsa_code_object_serialize(hsa_code_object_t code_object,
                                       hsa_status_t (*alloc_callback)(size_t size, hsa_callback_data_t data,
                                                                      void **address),
                                       hsa_callback_data_t callback_data, const char *options,
                                       void **serialized_code_object, size_t *serialized_code_object_size)
{
    (void)options;
    REQUIRE_INIT();
    const struct code *code = code_object_find(code_object);
    REQUIRE(code, INVALID_CODE_OBJECT);
    REQUIRE(alloc_callback && serialized_code_object && serialized_code_object_size, INVALID_ARGUMENT);
    hsa_status_t status = alloc_callback(code->bytes.length, callback_data, serialized_code_object);
    if (status)
        return status;
    REQUIRE(*serialized_code_object, OUT_OF_RESOURCES);
    *serialized_code_object_size = code->bytes.length;
    return answer_bytes(*serialized_code_object, code->bytes.chars, code->bytes.length);
}

hsa_status_t hsa_code_object_deserialize(void *serialized_code_object, size_t serialized_code_object_size,
                                         const char *options, hsa_code_object_t *code_object)
{
    (void)options;
    REQUIRE_INIT();
    REQUIRE(serialized_code_object && serialized_code_object_size && code_object, INVALID_ARGUMENT);
    return code_object_create(agent_at(0), serialized_code_object, serialized_code_object_size,
                              HSA_STATUS_ERROR_INVALID_CODE_OBJECT, code_object);
}

hsa_status_t hsa_code_object_destroy(hsa_code_object_t code_object)
{
    REQUIRE_INIT();
    REQUIRE(handle_destroy(&code_object_kind, code_object.handle), INVALID_CODE_OBJECT);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_get_info(hsa_code_object_t code_object, hsa_code_object_info_t attribute,
                                      void *value)
{
    static const char version[64] = "Halyard " HALYARD_VERSION;
    REQUIRE_INIT();
    const struct code *code = code_object_find(code_object);
    REQUIRE(code, INVALID_CODE_OBJECT);
    REQUIRE(value, INVALID_ARGUMENT);
    const struct code_settings *settings = hyrt_executable_settings(code->trial);
    hsa_default_float_rounding_mode_t rounding = HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR;
    while (rounding && brig_rounding(rounding) != settings->rounding)
        rounding--;
    switch (attribute) {
    case HSA_CODE_OBJECT_INFO_VERSION: return answer_bytes(value, version, sizeof version);
    case HSA_CODE_OBJECT_INFO_TYPE:
        return ANSWER(value, hsa_code_object_type_t, HSA_CODE_OBJECT_TYPE_PROGRAM);
    case HSA_CODE_OBJECT_INFO_ISA:
        return ANSWER(value, hsa_isa_t, isa_handle(hyrt_executable_agent(code->trial)));
    case HSA_CODE_OBJECT_INFO_MACHINE_MODEL:
        return ANSWER(value, hsa_machine_model_t, HSA_MACHINE_MODEL_LARGE);
    case HSA_CODE_OBJECT_INFO_PROFILE: return ANSWER(value, hsa_profile_t, settings->profile);
    case HSA_CODE_OBJECT_INFO_DEFAULT_FLOAT_ROUNDING_MODE:
        return ANSWER(value, hsa_default_float_rounding_mode_t, rounding);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_code_object_get_symbol_from_name(hsa_code_object_t code_object, const char *module_name,
                                                  const char *symbol_name, hsa_code_symbol_t *symbol)
{
    REQUIRE_INIT();
    const struct code *code = code_object_find(code_object);
    REQUIRE(code, INVALID_CODE_OBJECT);
    REQUIRE(symbol_name && symbol, INVALID_ARGUMENT);
    for (uint32_t i = 0; i < code->symbols.count; i++)
        if (export_is_named(code->symbols.items[i].export, module_name, symbol_name)) {
            symbol->handle = (uintptr_t)&code->symbols.items[i];
            return HSA_STATUS_SUCCESS;
        }
    return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_code_object_get_symbol(hsa_code_object_t code_object, const char *symbol_name,
                                        hsa_code_symbol_t *symbol)
{
    return hsa_code_object_get_symbol_from_name(code_object, NULL, symbol_name, symbol);
}

hsa_status_t hsa_code_object_iterate_symbols(hsa_code_object_t code_object,
                                             hsa_status_t (*callback)(hsa_code_object_t code_object,
                                                                      hsa_code_symbol_t symbol, void *data),
                                             void *data)
{
    REQUIRE_INIT();
    const struct code *code = code_object_find(code_object);
    REQUIRE(code, INVALID_CODE_OBJECT);
    REQUIRE(callback, INVALID_ARGUMENT);
    hsa_status_t status = HSA_STATUS_SUCCESS;
    for (uint32_t i = 0; !status && i < code->symbols.count; i++)
        status = callback(code_object, (hsa_code_symbol_t){(uintptr_t)&code->symbols.items[i]}, data);
    return status;
}

/* ---- Readers ---- */

static void destroy_reader(void *bytes)
{
    text_free(bytes);
    free(bytes);
}

static const struct handle_kind reader_kind = {.destroy = destroy_reader};

const struct text *reader_find(hsa_code_object_reader_t reader)
{
    return handle_find(&reader_kind, reader.handle);
}

/* Takes over the bytes. */
static hsa_status_t create_reader(struct text *bytes, hsa_code_object_reader_t *reader)
{
    struct text *kept = bytes->failed ? NULL : malloc(sizeof *kept);
    if (kept)
        *kept = *bytes;
    else
        text_free(bytes);
    return handle_publish(&reader_kind, kept, &reader->handle);
}

/* The whole file, whose position stays as it is; or what is left of a pipe. */
static bool read_descriptor(int file, struct text *bytes)
{
    char chunk[16384];
    while (!bytes->failed) {
        ssize_t size = pread(file, chunk, sizeof chunk, (off_t)bytes->length);
        if (size < 0 && errno == ESPIPE)
            size = read(file, chunk, sizeof chunk);
        if (size > 0)
            text_append(bytes, chunk, (size_t)size);
        else if (size == 0 || errno != EINTR)
            return size == 0;
    }
    return true;
}

hsa_status_t hsa_code_object_reader_create_from_file(hsa_file_t file,
                                                     hsa_code_object_reader_t *code_object_reader)
{
    REQUIRE_INIT();
    REQUIRE(code_object_reader, INVALID_ARGUMENT);
    struct text bytes = {0};
    if (read_descriptor(file, &bytes))
        return create_reader(&bytes, code_object_reader);
    text_free(&bytes);
    return HSA_STATUS_ERROR_INVALID_FILE;
}

hsa_status_t hsa_code_object_reader_create_from_memory(const void *code_object, size_t size,
                                                       hsa_code_object_reader_t *code_object_reader)
{
    REQUIRE_INIT();
    REQUIRE(code_object && size && code_object_reader, INVALID_ARGUMENT);
    struct text bytes = {0};
    text_append(&bytes, code_object, size);
    return create_reader(&bytes, code_object_reader);
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t code_object_reader)
{
    REQUIRE_INIT();
    REQUIRE(handle_destroy(&reader_kind, code_object_reader.handle), INVALID_CODE_OBJECT_READER);
    return HSA_STATUS_SUCCESS;
}
