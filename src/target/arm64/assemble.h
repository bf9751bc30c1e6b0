/* A stream of AArch64 instructions with labels and constants. */
#pragma once

#include "target/arm64/machine.h"

struct arm64_assembler {
    struct arena *arena;
    bool is_far; /* nothing counts on a distance of less than a megabyte */
    VEC(uint32_t) words;
    VEC(struct arm64_reference) references;
    VEC(uint32_t) labels; /* the words that they stand at */
    VEC(uint8_t) constants;
    struct arm64_inst pairable; /* the last word, if another access may join it */
};

#define PUT(as, ...) arm64_put(as, (struct arm64_inst){.op = __VA_ARGS__})
void arm64_put(struct arm64_assembler *as, struct arm64_inst inst);

/* These three take any amount, and change no flags. The first two may overwrite ADDRESS_REG. */
void arm64_put_access(struct arm64_assembler *as, struct arm64_inst access);
void arm64_put_sum(struct arm64_assembler *as, uint8_t to, uint8_t from, int64_t amount);
void arm64_put_integer(struct arm64_assembler *as, uint8_t to, uint64_t bits);

uint32_t arm64_new_label(struct arm64_assembler *as);
void arm64_bind(struct arm64_assembler *as, uint32_t label);
void arm64_jump(struct arm64_assembler *as, uint32_t label);
void arm64_branch(struct arm64_assembler *as, unsigned condition, uint32_t label);

/* Returns its offset, for arm64_load_vector. That may overwrite ADDRESS_REG and TEMPORARY_REG. */
uint32_t arm64_add_vector(struct arm64_assembler *as, const uint8_t bytes[16]);
void arm64_load_vector(struct arm64_assembler *as, uint8_t to, uint32_t offset);

/* Sets the bytes and their sizes. False if there are too many, unless it `is_far`. */
bool arm64_finish(struct arm64_assembler *as, struct native_code *code);
