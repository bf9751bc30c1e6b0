/* From an optimised kernel to HSAIL instructions.
 *
 * An LLVM value is a list of scalars: the elements of a vector, the members of a struct, the 64-bit
 * parts of a wider integer. Each is translated once, in an order where definitions come first. Forms
 * that may be wanted later (the low half of a 64-bit sum, say) are emitted at once, and removed if unused.
 */
#pragma once

#include "hlc/code.h"
#include "hlc/hlc.h"
#include "hsail/abi.h"

enum segment {
    SEGMENT_NONE,
    SEGMENT_PRIVATE,
    SEGMENT_GROUP,
    SEGMENT_GLOBAL,
    SEGMENT_KERNARG,
    SEGMENT_ARG,
    SEGMENT_FLAT
};

/* What a pointer may point into. */
struct origin {
    enum segment segment;
    unsigned alias_class; /* HSAIL's equiv */
};

struct scalar {
    struct operand operand; /* a pointer may have none */
    unsigned bits;          /* of the LLVM type, or of a pointer's segment */
    bool is_float;

    /* An integer narrower than its register starts at bit `shift`, and the rest is garbage unless
     * a flag says otherwise. For 64 bits, the flags say that the value is `low`, extended. */
    unsigned shift;
    bool is_zero_extended, is_sign_extended;
    struct operand low;  /* if any: the low 32 bits of a 64-bit integer */
    struct operand high; /* if any: its high 32 bits, the low ones being zero */

    /* A pointer is symbol + operand + offset. */
    enum segment segment;
    const char *symbol;
    uint64_t offset;
    uint64_t symbol_size; /* in bytes; 0 for an argument */
    bool is_const;        /* into a variable that never changes */
};

struct value {
    struct scalar *scalars;
    unsigned count;
};

struct selector {
    struct hlc *hlc;
    LLVMTargetDataRef layout;
    LLVMValueRef kernel;
    bool is_function; /* it is written as a function for other modules to call, and need not be a kernel */
    struct code code;
    struct map values;         /* to struct value */
    struct map origins;        /* to struct origin */
    const struct map *symbols; /* of the module's variables */
    struct text variables;     /* the kernel's own, as HSAIL */
    unsigned variable_count;
    bool has_failed;
};

/* kernellib reads these by their symbols. */
enum { HIDDEN_ARG_COUNT = 2 };
extern const struct hidden_arg {
    enum arg_kind kind;
    const char *symbol;
    unsigned word_count;
} hidden_args[HIDDEN_ARG_COUNT];

/* function.c */
const char *linked_name(struct hlc *hlc, LLVMValueRef value);
void write_signature(struct selector *s, LLVMValueRef function, struct text *out);
struct value load_formal(struct selector *s, unsigned index);
void store_result(struct selector *s, LLVMValueRef value);
struct value select_external_call(struct selector *s, LLVMValueRef call);

/* module.c */
const char *legal_name(struct hlc *hlc, char sigil, const char *name, unsigned number, bool is_unique);
const char *arg_symbol(struct hlc *hlc, LLVMValueRef kernel, unsigned index);
struct scalar declare_variable(struct selector *s, LLVMValueRef variable, LLVMTypeRef type,
                               enum segment segment);

/* kernel.c */
void select_kernel(struct selector *s);
struct value select_operation(struct selector *s, LLVMValueRef operation); /* or constant expression */
void refuse(struct selector *s, const char *format, ...) PRINTF_LIKE(2, 3);

/* values.c */
#define TEXT(s, ...) arena_printf(&(s)->hlc->arena, __VA_ARGS__)

/* The instruction OPCODE with a new register of `bits` as its result. */
#define EMIT(s, bits, opcode, ...) \
    emit_opcode(s, bits, opcode, (struct operand[]){__VA_ARGS__}, COUNT_OF(((struct operand[]){__VA_ARGS__})))
struct operand emit_opcode(struct selector *s, unsigned bits, const char *opcode,
                           const struct operand *sources, size_t count);

/* These add the width of `a` to the opcode: "add_u" may become add_u64. */
struct operand unary(struct selector *s, const char *opcode, struct operand a);
struct operand binary(struct selector *s, const char *opcode, struct operand a, struct operand b);
struct operand with_constant(struct selector *s, const char *opcode, struct operand a, uint64_t b);
struct operand shifted(struct selector *s, const char *opcode, struct operand a, unsigned count);
struct operand compare(struct selector *s, const char *condition, char type, struct operand a,
                       struct operand b);
struct operand choose(struct selector *s, struct operand condition, struct operand a, struct operand b);
struct operand resized(struct selector *s, struct operand a, unsigned bits, bool is_signed);
struct operand constant(unsigned bits, uint64_t value);

struct scalar integer(struct selector *s, struct operand operand, unsigned bits); /* the low `bits` of it */
struct scalar floating(struct operand operand, unsigned bits);

/* A number in a 32- or 64-bit register. */
struct operand any_extended(struct selector *s, struct scalar x);
struct operand extended(struct selector *s, struct scalar x, bool is_signed);
struct operand low_word(struct selector *s, struct scalar x); /* of 32 bits or more */

struct operand in_register(struct selector *s, struct scalar x); /* any scalar, as a mov would take it */
struct scalar held_in(struct scalar shape, struct operand operand);

/* `bits` bits, from `offset` on, of the scalars laid end to end; zeros lie past either end. */
struct scalar bit_field(struct selector *s, struct value value, int64_t offset, unsigned bits);

/* Scalars with the widths and kinds of the type, and nothing in them. */
struct value shape_of(struct selector *s, LLVMTypeRef type);
struct value single(struct selector *s, struct scalar scalar);
struct value reinterpret(struct selector *s, struct value value, LLVMTypeRef type);
struct value value_of(struct selector *s, LLVMValueRef value);
struct scalar argument(struct selector *s, LLVMValueRef operation, unsigned index, unsigned lane);
uint64_t number_bits(struct hlc *hlc, LLVMValueRef number, unsigned part); /* 64 bits to a part */

/* origins.c */
void find_origins(struct selector *s);
struct origin origin_of(struct selector *s, LLVMValueRef pointer);
enum segment default_segment(const struct selector *s, LLVMTypeRef pointer_type);

/* pointer.c */
const char *segment_suffix(enum segment segment); /* such as "_group" */
struct scalar pointer(enum segment segment, struct operand address);
struct scalar null_pointer(struct selector *s, enum segment segment);
struct operand pointer_address(struct selector *s, struct scalar p);
struct scalar pointer_in(struct selector *s, struct scalar p, enum segment segment);
struct scalar pointer_to_integer(struct selector *s, struct scalar p);
struct scalar integer_to_pointer(struct selector *s, struct scalar x, enum segment segment);
struct scalar select_element_address(struct selector *s, LLVMValueRef gep, unsigned lane);

/* Appends "PREFIX[address]SUFFIX", with operands for the #s of those two. */
struct instruction *emit_access(struct selector *s, const char *prefix, struct scalar p, const char *suffix,
                                unsigned result_count, const struct operand *operands);

/* integer.c */
struct scalar select_integer(struct selector *s, LLVMValueRef operation, unsigned lane);
struct scalar select_integer_compare(struct selector *s, LLVMValueRef inst, unsigned lane);
struct scalar resize_integer(struct selector *s, struct scalar x, unsigned bits, bool is_signed);
const char *condition_name(LLVMIntPredicate predicate);
extern const char *const wrapping_opcodes[]; /* by LLVM's opcode, for `binary` */

/* wide.c */
struct value select_wide(struct selector *s, LLVMValueRef operation);

/* float.c */
struct scalar select_float(struct selector *s, LLVMValueRef inst, unsigned lane);

/* memory.c */
struct value load_value(struct selector *s, struct scalar address, LLVMTypeRef type); /* naturally aligned */
void store_value(struct selector *s, struct scalar address, LLVMTypeRef type,
                 struct value value); /* likewise */
struct value select_load(struct selector *s, LLVMValueRef inst);
void select_store(struct selector *s, LLVMValueRef inst);
struct value select_atomic(struct selector *s, LLVMValueRef inst);
void select_block_write(struct selector *s, LLVMValueRef call, bool is_fill);

/* call.c */
struct value select_call(struct selector *s, LLVMValueRef call);
