/* What a kernel expects of its caller: HSAIL's own rules, and the pragmas of docs/abi.md. */
#pragma once

#include "hsail/control.h"

enum { ABI_VERSION = 1, ABI_WAVE_SIZE = 16 /* unless a kernel requires another */ };

enum arg_kind {
    ARG_VALUE,    /* a scalar, vector or struct */
    ARG_GLOBAL,   /* a 64-bit address */
    ARG_CONSTANT, /* likewise, of memory that the kernel only reads */
    ARG_GROUP,    /* a 32-bit offset into the group segment, past its static part */
    ARG_IMAGE,    /* a handle (hsail/image.h); the variable's type gives its access */
    ARG_SAMPLER,  /* a handle */
    /* Hidden arguments follow all others. A kernel has only those that it uses. */
    ARG_GLOBAL_OFFSET, /* three u64, added to get_global_id */
    ARG_PRINTF_BUFFER, /* a 64-bit address */
};

static inline bool abi_is_handle(enum arg_kind kind)
{
    return kind == ARG_IMAGE || kind == ARG_SAMPLER;
}

/* As pragma "halyard.arg" spells the kind. */
const char *abi_arg_kind_word(enum arg_kind kind);

enum { ARG_IS_CONST = 1 << 0, ARG_IS_RESTRICT = 1 << 1, ARG_IS_VOLATILE = 1 << 2 };

struct kernel_arg {
    const char *name;      /* as in the source */
    const char *type_name; /* as the source spells it ("real*"), or the HSAIL type ("u64") */
    const char *base_type; /* likewise, with typedefs resolved ("float*") */
    enum arg_kind kind;
    unsigned qualifiers;
    uint32_t offset, size, alignment; /* in the kernarg segment */
    const BrigDirectiveVariable *variable;
};

struct kernel_abi {
    const char *name; /* as in the source, which may have names that HSAIL has not; no & */
    const struct kernel_arg *args;
    uint32_t arg_count;     /* with the hidden ones */
    uint32_t visible_count; /* without */
    bool is_described; /* pragmas give the kinds; otherwise (plain HSAIL) all but handles are ARG_VALUE */
    uint32_t kernarg_size, kernarg_alignment;
    /* Its control directives; once it is linked, also its callees' and the finalizer's caller's. The
     * required group and the exceptions are taken from these. */
    struct controls controls;
    uint32_t required_group[3];                        /* 0 if any will do */
    uint32_t required_wave;                            /* likewise */
    uint32_t detected_exceptions, breaking_exceptions; /* masks of BrigExceptionsMask */
    bool allows_partial_groups; /* OpenCL may launch it on a grid that its groups do not divide */
    const char *attributes;     /* as CL_KERNEL_ATTRIBUTES reports them */
};

/* Refuses a module that was written for a later version of the ABI. */
bool abi_check_version(const struct brig_module *module, struct diag *diag);

/* Adds the directives of the kernel itself, or of a function that it calls. False after an error. */
bool abi_read_controls(struct kernel_abi *abi, const struct brig_module *module,
                       const BrigDirectiveExecutable *code, struct diag *diag);

/* Sets the fields that follow from `controls`. */
void abi_apply_controls(struct kernel_abi *abi);

/* Checks the version too, but leaves it to the linker to report control directives that disagree. */
bool abi_read_kernel(struct arena *arena, const struct brig_module *module,
                     const BrigDirectiveExecutable *kernel, struct kernel_abi *abi, struct diag *diag);

/* Facts that a pragma may state about the instruction after it. */
enum {
    HINT_NO_SIGNED_WRAP = 1 << 0,
    HINT_NO_UNSIGNED_WRAP = 1 << 1,
    HINT_VOLATILE = 1 << 2, /* a narrow or misaligned ld or st, to be treated as a relaxed atomic */
};

/* The hints of this pragma, or 0 if it is some other one. */
unsigned abi_read_hints(const struct brig_module *module, const BrigDirectivePragma *pragma);

/* A signal's handle is the address of its 64-bit value. A user-mode queue's 64-bit indices lie this far
 * from the start of its hsa_queue_t. */
enum { QUEUE_WRITE_INDEX_AT = 64, QUEUE_READ_INDEX_AT = 128 };

/* The kinds of item in a printf record. */
enum printf_item { PRINTF_INTEGER = 1, PRINTF_FLOAT, PRINTF_STRING };
