/* What a kernel asks of a GPU, and which memory it may write, so that the rest need not be brought back. */
#pragma once

#include "hsail/program.h"
#include "ir/ir.h"

enum { DEMANDS_WORD_COUNT = 64 };

struct gpu_demands {
    bool is_known;
    bool has_doubles, has_long_atomics, has_images, has_signals;
    bool may_fault;
    uint64_t written_words; /* bit n: an address that it stores to may come from kernarg bytes 8n to 8n + 7 */
    bool writes_data;       /* or from a variable of the program */
    bool writes_elsewhere;  /* or from anywhere else, such as memory */
};

struct gpu_demands find_demands(const struct hsail_program *program, const struct hsail_kernel *kernel,
                                const struct ir_func *lifted);

struct found_entry {
    const struct brig_module *module;
    const BrigBase *entry; /* NULL if there is none */
};

/* For what lifting leaves no trace of. A kernel that calls anything is taken to call every function. */
struct found_entry find_in_kernel(const struct hsail_program *program, const struct hsail_kernel *kernel,
                                  bool (*matches)(const BrigBase *entry));

bool is_signalling(const BrigBase *entry);
