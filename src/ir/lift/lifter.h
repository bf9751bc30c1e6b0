/* What the parts of the lifter share. Registers become variables, and ir_build_ssa does the rest. */
#pragma once

#include "ir/build.h"
#include "ir/lift.h"

/* The null address of the group and private segments. No variable can be there. */
#define SEGMENT_NULL UINT32_MAX

/* A number for each directive that has been given one. */
struct entry_map {
    struct entry_slot *slots;
    uint32_t size, count;
};

/* One inlined copy of a kernel's or function's body. */
struct frame {
    const struct frame *caller;
    const struct brig_module *module;
    const BrigDirectiveExecutable *code;
    ir_index_vec registers[4]; /* by kind, then number: 1 + its variable */
    struct entry_map locals;   /* a label's block; a private, spill or arg variable's object */
    const BrigDirectiveModule *header;
    uint32_t return_block;
    bool has_loc; /* a `loc` directive is in force */
};

/* Where an object lies. Those in private memory get a place only if they cannot become variables. */
struct storage {
    ir_ref address;
    uint32_t alignment;
    uint8_t cell_size; /* of every access so far */
    bool needs_memory;
    uint64_t sampler; /* the handle, if it is a constant sampler */
};

struct lifter {
    struct ir_builder b;
    struct arena *arena;
    struct diag *diag;
    const struct hsail_program *program;
    const struct hsail_kernel *source;
    struct ir_kernel *kernel;
    struct frame *frame;
    const BrigInstBase *inst; /* being lifted, with the hints that came before it */
    unsigned hints;
    uint32_t variable_count;
    struct entry_map shared_objects; /* of the other segments */
    VEC(struct storage) storage;     /* by object */
    bool failed;
};

/* A value of up to 128 bits; `high` is IR_NONE in a smaller one. */
struct pair {
    ir_ref low, high;
};

/* operand.c */
uint32_t *entry_map_at(struct arena *arena, struct entry_map *map, const void *entry);
void lift_error(struct lifter *l, const char *format, ...) PRINTF_LIKE(2, 3);
void lift_unsupported(struct lifter *l, const char *what);
uint32_t new_variables(struct lifter *l, uint32_t count);
ir_type register_type(BrigType16_t type);
bool type_is_signed(BrigType16_t type);
bool type_is_float(BrigType16_t type);
const BrigBase *operand_at(const struct lifter *l, unsigned index);
unsigned element_count(const struct lifter *l, const BrigBase *operand);
const BrigBase *element_at(const struct lifter *l, const BrigBase *operand, unsigned index);
uint64_t immediate_word(const struct lifter *l, const BrigBase *operand, unsigned word);
struct pair read_operand(struct lifter *l, const BrigBase *operand, BrigType16_t type);
void write_operand(struct lifter *l, const BrigBase *operand, struct pair value);
ir_ref read_source(struct lifter *l, unsigned index, BrigType16_t type);
void write_result(struct lifter *l, ir_ref value);

/* Each returns false if the current instruction is not one of its own. */
bool lift_integer(struct lifter *l);
bool lift_float(struct lifter *l);
bool lift_move(struct lifter *l);
bool lift_memory(struct lifter *l);
bool lift_dispatch(struct lifter *l);
bool lift_cross_lane(struct lifter *l);
bool lift_image(struct lifter *l);
void lift_compare(struct lifter *l);
void lift_conversion(struct lifter *l);

/* float.c. An f16 is computed as an f32. */
ir_ref read_real(struct lifter *l, unsigned index, BrigType16_t type, bool flushes);
ir_ref flush_subnormal(struct ir_builder *b, ir_ref x, BrigType16_t type);
ir_ref bits_of_real(struct ir_builder *b, ir_ref x);
enum ir_rounding float_rounding(const struct lifter *l, BrigRound8_t round);

/* convert.c */
ir_ref number_of_bool(struct ir_builder *b, ir_ref condition, BrigType16_t type, uint64_t truth);
ir_ref convert_real(struct ir_builder *b, ir_ref x, BrigType16_t type, enum ir_rounding rounding);

/* native.c */
ir_ref native_function(struct ir_builder *b, BrigOpcode16_t opcode, ir_ref x);

/* storage.c */
uint32_t object_of(struct lifter *l, uint32_t code_offset);
ir_ref address_of_object(struct lifter *l, uint32_t object);
void note_access(struct lifter *l, uint32_t object, bool is_indexed, uint64_t offset, unsigned size);
void place_private_objects(struct lifter *l);

/* survey.c */
void survey_kernel(const struct ir_func *fn);
