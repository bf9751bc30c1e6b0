#include "api/hsa/face.h"

#define STATUS(name, meaning) {name, #name ": " meaning}

static const struct {
    unsigned status;
    const char *text;
} statuses[] = {
    STATUS(HSA_STATUS_SUCCESS, "success"),
    STATUS(HSA_STATUS_INFO_BREAK, "the callback ended the iteration"),
    STATUS(HSA_STATUS_ERROR, "an error occurred"),
    STATUS(HSA_STATUS_ERROR_INVALID_ARGUMENT, "an argument is invalid"),
    STATUS(HSA_STATUS_ERROR_INVALID_QUEUE_CREATION, "the agent has no such type of queue"),
    STATUS(HSA_STATUS_ERROR_INVALID_ALLOCATION, "that memory cannot be allocated"),
    STATUS(HSA_STATUS_ERROR_INVALID_AGENT, "no such agent"),
    STATUS(HSA_STATUS_ERROR_INVALID_REGION, "no such region"),
    STATUS(HSA_STATUS_ERROR_INVALID_SIGNAL, "no such signal"),
    STATUS(HSA_STATUS_ERROR_INVALID_QUEUE, "no such queue"),
    STATUS(HSA_STATUS_ERROR_OUT_OF_RESOURCES, "out of memory, or of queues"),
    STATUS(HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "the packet is malformed"),
    STATUS(HSA_STATUS_ERROR_RESOURCE_FREE, "a resource could not be freed"),
    STATUS(HSA_STATUS_ERROR_NOT_INITIALIZED, "hsa_init has not been called"),
    STATUS(HSA_STATUS_ERROR_REFCOUNT_OVERFLOW, "hsa_init has been called too often"),
    STATUS(HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "the arguments do not go together"),
    STATUS(HSA_STATUS_ERROR_INVALID_INDEX, "the index is out of range"),
    STATUS(HSA_STATUS_ERROR_INVALID_ISA, "no such instruction set"),
    STATUS(HSA_STATUS_ERROR_INVALID_ISA_NAME, "no instruction set has that name"),
    STATUS(HSA_STATUS_ERROR_INVALID_CODE_OBJECT, "the code object is unknown or damaged"),
    STATUS(HSA_STATUS_ERROR_INVALID_EXECUTABLE, "no such executable"),
    STATUS(HSA_STATUS_ERROR_FROZEN_EXECUTABLE, "the executable is frozen"),
    STATUS(HSA_STATUS_ERROR_INVALID_SYMBOL_NAME, "no symbol has that name"),
    STATUS(HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED, "the variable is already defined"),
    STATUS(HSA_STATUS_ERROR_VARIABLE_UNDEFINED, "a variable is not defined"),
    STATUS(HSA_STATUS_ERROR_EXCEPTION, "the kernel failed"),
    STATUS(HSA_STATUS_ERROR_INVALID_CODE_SYMBOL, "no such symbol of a code object"),
    STATUS(HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL, "no such symbol of an executable"),
    STATUS(HSA_STATUS_ERROR_INVALID_FILE, "the file cannot be read"),
    STATUS(HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER, "no such code object reader"),
    STATUS(HSA_STATUS_ERROR_INVALID_CACHE, "no such cache"),
    STATUS(HSA_STATUS_ERROR_INVALID_WAVEFRONT, "no such wavefront"),
    STATUS(HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP, "no such signal group"),
    STATUS(HSA_STATUS_ERROR_INVALID_RUNTIME_STATE, "the runtime is not being configured"),
    STATUS(HSA_STATUS_ERROR_FATAL, "the process cannot go on"),
    STATUS(HSA_EXT_STATUS_ERROR_INVALID_PROGRAM, "no such program"),
    STATUS(HSA_EXT_STATUS_ERROR_INVALID_MODULE, "the module is damaged or invalid"),
    STATUS(HSA_EXT_STATUS_ERROR_INCOMPATIBLE_MODULE, "the machine model or profile differs"),
    STATUS(HSA_EXT_STATUS_ERROR_MODULE_ALREADY_INCLUDED, "the program already has the module"),
    STATUS(HSA_EXT_STATUS_ERROR_SYMBOL_MISMATCH, "two declarations of a symbol disagree"),
    STATUS(HSA_EXT_STATUS_ERROR_FINALIZATION_FAILED, "the program cannot be finalized"),
    STATUS(HSA_EXT_STATUS_ERROR_DIRECTIVE_MISMATCH, "control directives disagree"),
    STATUS(HSA_EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED, "the image format is not supported"),
    STATUS(HSA_EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED, "the image size is not supported"),
    STATUS(HSA_EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED, "the image pitch is not supported"),
    STATUS(HSA_EXT_STATUS_ERROR_SAMPLER_DESCRIPTOR_UNSUPPORTED, "the sampler is not supported"),
};

hsa_status_t hsa_status_string(hsa_status_t status, const char **status_string)
{
    REQUIRE_INIT();
    REQUIRE(status_string, INVALID_ARGUMENT);
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (statuses[i].status == status) {
            *status_string = statuses[i].text;
            return HSA_STATUS_SUCCESS;
        }
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}
