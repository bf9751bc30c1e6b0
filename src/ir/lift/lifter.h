/* What the parts of the lifter share. Registers become variables, and ir_build_ssa does the rest. */
#pragma once

#include "hsail/types.h"
#include "ir/build.h"
#include "ir/check.h"
#include "ir/launch.h"
#include "ir/lift.h"

/* The null address of the group and private segments. No variable can be there. */
#define SEGMENT_NULL UINT32_MAX

/* The variables that all of a work-item's functions share. */
enum { STACK_POINTER, DETECTED_EXCEPTIONS, FIRST_LOCAL_VARIABLE };

/* A number for each directive that has been given one. */
struct entry_map {
    struct entry_slot *slots;
    uint32_t size, count;
};

/* One copy of a kernel's or function's body. */
struct frame {
    const struct frame *caller;
    const struct brig_module *module;
    const BrigDirectiveExecutable *code;
    struct routine *routine;   /* NULL unless the function is recursive */
    ir_index_vec registers[4]; /* by kind, then number: 1 + its variable */
    struct entry_map locals;   /* a label's block; a private, spill or arg variable's object */
    const BrigDirectiveModule *header;
    uint32_t return_block;
    bool has_loc; /* a `loc` directive is in force */
};

/* Where an object lies. Those in private memory get a place only if they cannot become variables. */
struct storage {
    ir_ref address; /* in the private segment, or in the frame of `owner` */
    uint32_t alignment;
    uint8_t cell_size; /* of every access so far */
    bool needs_memory;
    bool is_shared;        /* by all functions */
    bool is_imported;      /* the program's data has only its address */
    struct routine *owner; /* each call of which has its own */
    uint32_t reference;    /* for an argument of a recursive function, the variable with its address */
    uint64_t sampler;      /* the handle, if it is a constant sampler */
};

struct lifter {
    struct ir_builder b;
    struct arena *arena;
    struct diag *diag;
    const struct hsail_program *program;
    const struct hsail_kernel *source;
    struct lift_options options;
    struct ir_kernel *kernel;
    struct frame *frame;
    const BrigInstBase *inst; /* being lifted, with the hints that came before it */
    unsigned hints;
    uint32_t variable_count;
    struct entry_map shared_objects; /* of the other segments */
    VEC(struct storage) storage;     /* by object */
    struct call_graph *call_graph;
    struct recursion *recursion; /* the innermost that is being lifted */
    VEC(struct recursion *) recursions;
    VEC(struct ir_anchor) anchors;
    bool failed;
};

/* A value of up to 128 bits; `high` is IR_NONE in a smaller one. */
struct pair {
    ir_ref low, high;
};

/* operand.c */
uint32_t *entry_map_at(struct arena *arena, struct entry_map *map, const void *entry);
void lift_error(struct lifter *l, const char *format, ...) PRINTF_LIKE(2, 3);
void lift_past_limit(struct lifter *l, int limit, const char *things);
void lift_unsupported(struct lifter *l, const char *what);
uint32_t new_variables(struct lifter *l, uint32_t count);
ir_type register_type(BrigType16_t type);
unsigned count_operands(const struct lifter *l);
const BrigBase *operand_at(const struct lifter *l, unsigned index);
unsigned element_count(const struct lifter *l, const BrigBase *operand);
const BrigBase *element_at(const struct lifter *l, const BrigBase *operand, unsigned index);
uint64_t immediate_word(const struct lifter *l, const BrigBase *operand, unsigned word);
struct pair read_operand(struct lifter *l, const BrigBase *operand, BrigType16_t type);
void write_operand(struct lifter *l, const BrigBase *operand, struct pair value);
ir_ref read_source(struct lifter *l, unsigned index, BrigType16_t type);
void write_result(struct lifter *l, ir_ref value);

/* An i32 whose value the caller fills in once it is known. */
ir_ref later_constant(struct lifter *l);

/* body.c */
void lift_body(struct lifter *l, struct frame *frame);
void jump_and_go_on_at(struct lifter *l, uint32_t target, uint32_t next);

/* Does the module have the pragma of docs/abi.md, as the compiler's do? */
bool follows_our_abi(struct lifter *l, const struct brig_module *module);

/* Ends the work-item, and makes the launch fail. `detail` is an i32. */
void fail_if(struct lifter *l, ir_ref condition, enum fault_kind kind, ir_ref detail);

/* Each returns false if the current instruction is not one of its own. */
bool lift_integer(struct lifter *l);
bool lift_float(struct lifter *l);
bool lift_move(struct lifter *l);
bool lift_packed(struct lifter *l);
bool lift_multimedia(struct lifter *l);
bool lift_memory(struct lifter *l);
bool lift_signal(struct lifter *l);
bool lift_call(struct lifter *l);
bool lift_dispatch(struct lifter *l);
bool lift_cross_lane(struct lifter *l);
bool lift_fbarrier(struct lifter *l);
bool lift_exception_flags(struct lifter *l);
bool lift_image(struct lifter *l);
bool lift_comparison(struct lifter *l);
bool lift_conversion(struct lifter *l);

/* float.c. Values are as a register holds them, but for "reals": there an f16 is an f32. */
ir_ref read_real(struct lifter *l, unsigned index, BrigType16_t type, bool flushes);
ir_ref real_of(struct ir_builder *b, ir_ref x, BrigType16_t type, bool flushes);
ir_ref flush_subnormal(struct ir_builder *b, ir_ref x, BrigType16_t type);
ir_ref bits_of_real(struct ir_builder *b, ir_ref x);
ir_ref is_signaling_nan(struct ir_builder *b, ir_ref x, BrigType16_t type);
enum ir_rounding float_rounding(const struct lifter *l, BrigRound8_t round);

/* The current instruction on these floats, and the current comparison of two values of any type. */
ir_ref float_result(struct lifter *l, BrigType16_t type, const ir_ref sources[]);
ir_ref comparison(struct lifter *l, BrigType16_t type, ir_ref x, ir_ref y);

/* rounding.c: for any rounding mode, and with exceptions. The operands are reals. */
struct float_mode {
    BrigType16_t type;
    enum ir_rounding rounding;
    bool flushes;
};

ir_ref rounded_operation(struct lifter *l, enum ir_op op, struct float_mode mode, const ir_ref x[]);
ir_ref rounded_to_narrower(struct lifter *l, ir_ref x, struct float_mode mode);
ir_ref round_directed(struct ir_builder *b, ir_ref nearest, ir_ref above, ir_ref below,
                      enum ir_rounding rounding);

/* exceptions.c. `exception` is of BrigExceptionsMask. */
bool tracks_exceptions(const struct lifter *l);
void raise_if(struct lifter *l, ir_ref condition, unsigned exception);
void raise_if_signaling(struct lifter *l, ir_ref x, BrigType16_t type);

/* convert.c */
ir_ref number_of_bool(struct ir_builder *b, ir_ref condition, BrigType16_t type, uint64_t truth);
ir_ref convert_real(struct ir_builder *b, ir_ref x, BrigType16_t type, enum ir_rounding rounding);
ir_ref integer_of_real(struct ir_builder *b, ir_ref x, BrigType16_t type, BrigRound8_t round);

/* native.c */
ir_ref native_function(struct ir_builder *b, BrigOpcode16_t opcode, ir_ref x);

/* dispatch.c */
ir_ref ballot(struct ir_builder *b, ir_ref condition);
ir_ref holds_in_any_lane(struct ir_builder *b, ir_ref condition);
ir_ref first_active_lane(struct ir_builder *b);
ir_ref shuffle(struct ir_builder *b, ir_ref value, ir_ref lane);
void meet_other_lanes(struct ir_builder *b);

/* memory.c */
struct address {
    ir_ref base;
    uint64_t offset;
    uint32_t object;
    bool is_indexed;
};

struct address read_address(struct lifter *l, unsigned index, BrigSegment8_t segment);

/* An atomic with no address yet. Its sources are the current instruction's, from number `first` on. */
struct ir_inst describe_atomic(struct lifter *l, BrigAtomicOperation8_t operation, BrigMemoryOrder8_t order,
                               BrigMemoryScope8_t scope, unsigned first);

/* storage.c */
enum { FBARRIER_SIZE = 12 };

uint32_t object_of(struct lifter *l, uint32_t code_offset);
ir_ref address_of_object(struct lifter *l, uint32_t object);
void note_access(struct lifter *l, uint32_t object, bool is_indexed, uint64_t offset, unsigned size);
void place_private_objects(struct lifter *l);

/* polling.c */
void yield_while_polling(struct ir_func *fn);

/* survey.c */
void survey_kernel(const struct ir_func *fn);
