/* The high-level compiler: OpenCL C in, HSAIL text out. main.c lists the stages. */
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "hsail/language.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

/* LLVM's address spaces, as clang numbers them for our triple; the last is our own. */
enum address_space {
    SPACE_PRIVATE = 0, /* and generic, where the language has that */
    SPACE_GLOBAL = 1,
    SPACE_LOCAL = 3,
    SPACE_CONSTANT = 4,
    SPACE_KERNARG = 101,
};

/* A call to an undefined function "hsail.OPCODE" or "hsail.OPCODE:LAST_OPERAND" is that instruction. */
#define INSTRUCTION_PREFIX "hsail."

/* A call to "division.OPCODE", such as "division.rem_u32", is a division whose divisor may be zero. */
#define DIVISION_PREFIX "division."

/* A call to this, with a string, is a compile error unless the optimiser removes it. */
#define STATIC_ERROR "__hy_static_error"

/* From LLVM's objects to anything; zeroed, it is empty. */
struct map {
    struct map_entry *entries;
    uint32_t count, capacity;
};

struct header {
    const char *name, *text;
    size_t size;
};

struct language {
    const char *name; /* as in -cl-std= */
    bool has_generic_space, has_partial_groups, is_cxx;
};

struct options {
    const char *name; /* of the source, for messages */
    bool emits_text;
    bool has_uniform_groups; /* the user promises so */
    bool adds_no_reads;      /* that the source does not make, for the sake of race checks */
    bool is_object;          /* other modules will be linked with this one */
    bool allows_draft;       /* clang's bitcode may stand for an object with many functions */
    bool reads_draft;        /* the input is that bitcode */
    VEC(struct header) headers;
    const char *overlay; /* the option that shows them to clang; NULL if there are none */
    const struct language *language;
    VEC(const char *) clang_args; /* what the build options become */
};

/* Each may call only those after it. */
enum { HALF_LIBRARY, KERNELLIB, LIBCLC, LIBRARY_COUNT };

struct hlc {
    struct arena arena;
    struct diag diag;
    struct options options;
    const char *include_folder; /* it holds halyard/, our own headers */
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMModuleRef module;
    struct map exports;                     /* an object's functions and variables that others may use */
    LLVMModuleRef libraries[LIBRARY_COUNT]; /* not yet linked; NULL if not needed */
    bool writes_elements;                   /* of a vector that other work-items may reach */
};

/* Every stage that returns false has said why in `diag`. */

/* Limits the memory of this process and of clang, and lets neither outlive the program that waits for them.
 */
void confine_process(void);

bool parse_options(struct hlc *hlc, int argc, char **argv);

/* Cuts the texts of the headers off the end of the input. */
bool take_headers(struct hlc *hlc, struct text *input);

struct clang_job {
    int pid;
    int source, bitcode, log, includes; /* descriptors of files in memory */
    bool has_full_header;
};

bool clang_start(struct hlc *hlc, const struct text *source, struct clang_job *job);

/* Sets `module`, and appends the paths of the user's included files, one a line. */
bool clang_finish(struct hlc *hlc, struct clang_job *job, struct text *includes);

const char *beside_program(struct hlc *hlc, const char *name);
bool is_own_header(const struct hlc *hlc, const char *path);
bool open_libraries(struct hlc *hlc);
bool open_half_library(struct hlc *hlc); /* if the module may need it */
bool is_in_a_library(const struct hlc *hlc, const char *name);
bool link_libraries(struct hlc *hlc);

void find_exports(struct hlc *hlc);
bool is_exported(const struct hlc *hlc, LLVMValueRef value);
bool is_imported(const struct hlc *hlc, LLVMValueRef value);

/* A struct is passed as the address of a copy, which the caller makes. */
void copy_passed_structs(struct hlc *hlc, LLVMValueRef caller);

void rename_builtins(struct hlc *hlc);
bool evaluate_constructors(struct hlc *hlc);
bool check_calls(struct hlc *hlc);
void define_conversions(struct hlc *hlc);
bool lower_printf(struct hlc *hlc);
void hide_divisions(struct hlc *hlc);
void reveal_safe_divisions(struct hlc *hlc);
bool run_passes(struct hlc *hlc, const char *passes);
bool optimize(struct hlc *hlc);
bool write_module(struct hlc *hlc, struct text *out);

/* elements.c, in this order. */
void mark_element_accesses(struct hlc *hlc);
bool narrow_element_accesses(struct hlc *hlc);
void join_element_accesses(struct hlc *hlc);

/* image.c */
void lower_samplers(struct hlc *hlc);
const char *handle_type(struct hlc *hlc, LLVMValueRef kernel, unsigned index); /* "roimg", "samp"; or NULL */
bool needs_image_extension(struct hlc *hlc);
void write_samplers(struct hlc *hlc, struct text *out);

/* llvm.c: what the C API makes long-winded. */

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are names to declare */
#define FOR_EACH_FUNCTION(function, module)                              \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
         function = LLVMGetNextFunction(function))
#define FOR_EACH_GLOBAL(global, module) \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))

/* The body may erase the instruction that it is given. */
#define FOR_EACH_INSTRUCTION(inst, function)                                                           \
    for (LLVMValueRef inst = first_instruction(function), after_##inst = next_instruction(inst); inst; \
         inst = after_##inst, after_##inst = next_instruction(inst))
/* NOLINTEND(bugprone-macro-parentheses) */

LLVMValueRef first_instruction(LLVMValueRef function);
LLVMValueRef next_instruction(LLVMValueRef inst); /* across blocks; NULL after NULL */

const char *name_of(LLVMValueRef value);
const char *after_prefix(const char *string, const char *prefix); /* NULL if it starts otherwise */

/* These pass over our own headers, to the line of the user's that called into them. */
struct source_loc loc_of(struct hlc *hlc, LLVMValueRef value);
void note_callers(struct hlc *hlc, LLVMValueRef inst); /* a note for each call that led there */

const char *string_at(struct hlc *hlc, LLVMValueRef pointer); /* NULL unless it is a string constant */
LLVMValueRef callee_of(LLVMValueRef inst);                    /* NULL unless it calls a function by name */
LLVMOpcode opcode_of(LLVMValueRef value); /* of an instruction or constant expression; otherwise 0 */
bool is_pointer(LLVMTypeRef type);
bool is_vector(LLVMTypeRef type);
LLVMTypeRef element_type(LLVMTypeRef type); /* of a vector; any other type is its own */
unsigned lane_count(LLVMTypeRef type);
bool is_kernel(LLVMValueRef function);

/* An operand of the function's metadata of this kind, or NULL. */
LLVMValueRef function_metadata(LLVMValueRef function, const char *kind, unsigned index);
const char *kernel_arg_info(struct hlc *hlc, LLVMValueRef kernel, const char *kind, unsigned index);
LLVMTypeRef by_value_type(LLVMValueRef function, unsigned index); /* of a struct argument; otherwise NULL */
unsigned by_value_alignment(LLVMValueRef function, unsigned index);
const char *struct_arg_name(struct hlc *hlc, LLVMValueRef kernel, unsigned index); /* of its constant */

unsigned attribute_kind(const char *name);
void add_attribute(LLVMValueRef function, const char *name);
bool is_pure(LLVMValueRef function); /* it touches no memory */

/* These build at the builder's place. A function that is not there yet is declared. */
LLVMValueRef build_call(struct hlc *hlc, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                        unsigned count);
LLVMValueRef build_pure_call(struct hlc *hlc, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                             unsigned count);
/* A private copy of `original`, made before the instruction, for a struct argument of the function. */
LLVMValueRef build_struct_copy(struct hlc *hlc, LLVMValueRef function, unsigned index, LLVMValueRef original,
                               LLVMValueRef before);
LLVMValueRef build_get_lane(struct hlc *hlc, LLVMValueRef value, unsigned lane);
LLVMValueRef build_set_lane(struct hlc *hlc, LLVMValueRef whole, unsigned lane, LLVMValueRef element);
LLVMValueRef const_u32(struct hlc *hlc, uint64_t value);
void build_before(struct hlc *hlc, LLVMValueRef inst);
void build_in_new_block(struct hlc *hlc, LLVMValueRef function);
void replace_instruction(LLVMValueRef inst, LLVMValueRef value);

void *map_get(const struct map *map, const void *key);
void map_put(struct arena *arena, struct map *map, const void *key, void *value);
