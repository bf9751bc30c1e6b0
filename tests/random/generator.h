/* What the generator's files share.
 *
 * A statement reads and writes variables, which are registers with a value from the start, and keeps
 * all else in temporaries of its own. So any statement can be left out. A seed must mean one kernel
 * under every C compiler: never draw random numbers in two arguments of one call.
 */
#pragma once

#include "generate.h"

#include "base/text.h"

enum value_type { TYPE_B1, TYPE_I32, TYPE_I64, TYPE_F32, TYPE_F64, TYPE_COUNT };

/* Each kernel has a random subset, since a fault often shows only when something else is absent. */
enum feature {
    HAS_I64 = 1 << 0,
    HAS_F32 = 1 << 1,
    HAS_F64 = 1 << 2,
    HAS_BRANCHES = 1 << 3,
    HAS_LOOPS = 1 << 4,
    HAS_JUMPS = 1 << 5,
    HAS_RETURNS = 1 << 6,
    HAS_GOTOS = 1 << 7,
    HAS_CALLS = 1 << 8,
    HAS_GROUP_IDS = 1 << 9,
    HAS_BARRIERS = 1 << 10,
    HAS_PRIVATE = 1 << 11,
    HAS_FLAT = 1 << 12,
    HAS_ATOMICS = 1 << 13,
    HAS_CROSS_LANE = 1 << 14,
    HAS_HINTS = 1 << 15,
    HAS_PRAGMAS = 1 << 16,
    HAS_EQUIV = 1 << 17,
    HAS_RARE_OPCODES = 1 << 18,
    HAS_LATE_READS = 1 << 19, /* of kernargs, where they are used; and many variables start as constants */
    HAS_MAIL = 1 << 20,       /* which crosses each barrier that might otherwise be lost unnoticed */
    HAS_FAR_INDICES = 1 << 21,
};

enum {
    UNIFORM_VARIABLES = 2, /* the first of each type; equal in all of a group's work-items */
    MAX_VARIABLES = 48,
    FIRST_ARGUMENT_REGISTER = 100, /* $d for the input and then the outputs; $s for the known numbers */
    FIRST_TEMPORARY = 110,
    FIRST_FRESH_REGISTER = 400, /* $s that only one statement ever names */
    FRESH_CONDITIONS = 24,      /* such $c, just below the temporaries */
    MAX_DEPTH = 5,
    MAX_FUNCTIONS = 3,
    TABLE_WORDS = 24,
};

/* A register that is only ever added to, and ends in the digest. */
#define CHECKSUM "$s98"

/* A number in a register, with bounds far from where it would wrap. */
struct index {
    const char *name;
    unsigned bits;
    int64_t low, high;
};

enum segment { SEGMENT_GLOBAL, SEGMENT_GROUP, SEGMENT_PRIVATE };
enum slot_order {
    ORDER_PLAIN,
    ORDER_REVERSED,
    ORDER_TRANSPOSED,
    ORDER_SCRAMBLED,
    ORDER_ROTATED,
    ORDER_COUNT
};
enum layout { LAYOUT_RECORDS, LAYOUT_RUN_TIME_RECORDS, LAYOUT_COLUMNS };

/* Memory in which each work-item owns a slot of a few fields; or a tally, which all update. */
struct array {
    enum segment segment;
    const char *symbol; /* NULL if a parameter points to it */
    unsigned parameter;
    enum content content;
    enum slot_order order;
    enum layout layout;
    uint32_t slots, fields, field_size, misalignment;
    bool is_untyped;   /* a record is accessed in any size, at any place */
    const char *tally; /* the one atomic operation on it, or NULL */
    char tally_type;
    bool is_audited; /* the values that those operations return are checked too */
};

/* The outputs come first. */
enum {
    ARRAY_TALLY = OUTPUT_COUNT - 4,
    ARRAY_AUDIT,
    ARRAY_NATIVE,
    ARRAY_DIGEST,
    ARRAY_GROUP,
    ARRAY_DYNAMIC_GROUP,
    ARRAY_GROUP_TALLY,
    ARRAY_TREE,
    ARRAY_MAIL,
    ARRAY_EARLY_MAIL, /* is used before the others are filled, and needs no filling */
    ARRAY_PRIVATE,
    ARRAY_OTHER_PRIVATE,
    ARRAY_COUNT
};

/* A label that the statements inside a construct may jump to. */
struct exit {
    unsigned label;
    bool is_uniform; /* so only the whole group may take it */
};

/* Where a statement stands. Each statement leaves this as it found it. */
struct scope {
    unsigned depth, trips;
    bool is_uniform;       /* the whole group gets here together */
    bool is_sharing;       /* between two barriers: all read group memory and none writes it */
    bool reads_uniform;    /* operands and results must be uniform */
    bool has_variables;    /* not while they get their first values */
    bool is_muted;         /* in a dropped part */
    unsigned bits;         /* what # stands for */
    char sign;             /* and ~ */
    unsigned temporary[3]; /* the next $c, $s and $d */
    unsigned exit_count, counter_count;
    struct exit exits[2 * MAX_DEPTH + 3];
    struct counter {
        struct index index;
        bool is_uniform;
    } counters[MAX_DEPTH + 1];
};

struct generator {
    struct arena *arena;
    uint64_t state;
    const bool *dropped;
    bool is_for_gpu;
    struct random_kernel kernel;
    unsigned features;
    uint32_t item_count, group_item_count;
    struct array arrays[ARRAY_COUNT];
    unsigned label_count, fresh_register_count;
    unsigned function_count; /* that are finished, and so may be called */
    bool function_is_uniform[MAX_FUNCTIONS];
    /* The kernel or function being written. */
    struct text *out;
    bool in_kernel;
    int budget; /* statements left */
    unsigned variable_count[TYPE_COUNT];
    struct scope scope;
};

static inline bool has(const struct generator *g, unsigned features)
{
    return (g->features & features) == features;
}

static inline bool may_meet(const struct generator *g)
{
    return has(g, HAS_BARRIERS) && g->scope.is_uniform && !g->scope.is_sharing;
}

/* generate.c. The input is parameter 0. Returns the register that holds it. */
enum { FIRST_KNOWN_PARAMETER = 1 + OUTPUT_COUNT, DYNAMIC_PARAMETER = FIRST_KNOWN_PARAMETER + KNOWN_COUNT };
const char *read_parameter(struct generator *g, unsigned number);

/* emit.c */
uint32_t pick(struct generator *g, uint64_t count);
int64_t pick_between(struct generator *g, int64_t low, int64_t high);
bool chance(struct generator *g, unsigned percent);
#define PICK_FROM(g, array) ((array)[pick(g, COUNT_OF(array))])

/* Returns what end_part needs. */
bool begin_part(struct generator *g);
void end_part(struct generator *g, bool was_muted);

const char *temporary(struct generator *g, unsigned bits);
const char *variable_name(struct generator *g, enum value_type type, unsigned number);
const char *pick_source(struct generator *g, enum value_type type);
const char *pick_destination(struct generator *g, enum value_type type);
const char *pick_constant(struct generator *g, enum value_type type);
enum value_type pick_type(struct generator *g);
unsigned type_bits(enum value_type type);
unsigned new_label(struct generator *g);
bool mentions(const char *text, const char *name);

enum { NO_SIGNED_WRAP = 1, NO_UNSIGNED_WRAP = 2 };

/* Writes instructions, separated by "; ". After printf's conversions, these are replaced:
 *   <a|b|c>      one of the alternatives
 *   # and ~      the scope's width (32 or 64) and sign (s or u)
 *   <c> <w> <x>  a b1, 32-bit or 64-bit integer operand; <i> one of the scope's width
 *   <s> <d>      an f32 or f64 operand; <f> one of the scope's width
 *   <C> ... <F>  likewise, a variable to write
 *   <t> <u> <p>  temporaries of this call: of the scope's width, of 32 bits, and b1
 *   <v>          another like <t> */
void emit_code(struct generator *g, const char *format, ...) PRINTF_LIKE(2, 3);
void emit_line(struct generator *g, const char *format, ...) PRINTF_LIKE(2, 3);
void emit_label(struct generator *g, unsigned label);
void emit_hint(struct generator *g, unsigned promises);
void add_to_checksum(struct generator *g, const char *value);

/* index.c */
struct index index_constant(struct generator *g, int64_t value, unsigned bits);
struct index index_known(struct generator *g, unsigned number, unsigned bits);
struct index index_unknown(struct generator *g, int64_t value, unsigned bits); /* to the finalizer */
struct index index_add(struct generator *g, struct index a, struct index b);
struct index index_subtract(struct generator *g, struct index a, struct index b);
struct index index_multiply(struct generator *g, struct index a, struct index b);
struct index index_scale(struct generator *g, struct index a, int64_t factor);
struct index index_resize(struct generator *g, struct index a, unsigned bits);
struct index index_below(struct generator *g, struct index a, int64_t limit); /* and at least 0 */
struct index absolute_id(struct generator *g, unsigned dimension, unsigned bits);
struct index flat_absolute_id(struct generator *g, unsigned bits);
struct index flat_local_id(struct generator *g);
struct index random_index(struct generator *g, unsigned bits);
struct index random_index_below(struct generator *g, bool is_uniform, unsigned bits, int64_t limit);
unsigned pick_index_bits(struct generator *g);
const char *random_condition(struct generator *g);
const char *global_id_bits(struct generator *g, unsigned dimension); /* 64, which may all be in use */

/* An id, and how many values it has. */
struct axis {
    struct index id, size;
};

struct index row_number(struct generator *g, bool is_local); /* which neighbouring lanes share */
struct axis random_axis(struct generator *g, unsigned bits, bool is_local);

/* values.c */
void statement_arithmetic(struct generator *g);
void statement_convert(struct generator *g);
void statement_index(struct generator *g);
void statement_cross_lane(struct generator *g);
const char *bits_of_variable(struct generator *g, enum value_type type, const char *name);

/* algebra.c */
void statement_chain(struct generator *g);
void statement_probe(struct generator *g);
void statement_dot_product(struct generator *g);

/* memory.c */
void choose_arrays(struct generator *g);
uint32_t array_size(const struct array *array);
void declare_array(struct generator *g, const struct array *array);
void fill_array(struct generator *g, const struct array *array);

/* input.c */
void load_input(struct generator *g, enum value_type type, const char *destination);
struct index load_narrow_input(struct generator *g);
void load_four_bytes(struct generator *g, char sign, const char *const destinations[4]);
void load_by_row(struct generator *g, const char *destination);
void accumulate_input(struct generator *g, struct index counter);
void statement_input(struct generator *g);
void statement_input_record(struct generator *g);
void statement_permuted_input(struct generator *g);
void statement_guarded_input(struct generator *g);
void statement_wrapping_input(struct generator *g);
void statement_long_strides(struct generator *g);
void statement_walk_input(struct generator *g);
void statement_table(struct generator *g);

/* slots.c */
void store_digest(struct generator *g, const char *value);
void statement_output(struct generator *g);
void statement_store(struct generator *g);
void statement_record(struct generator *g);
void statement_own_vector(struct generator *g);
void statement_update_in_loop(struct generator *g);
void statement_single_writer(struct generator *g);
void statement_grid_stride(struct generator *g);
void statement_native(struct generator *g);
void statement_group(struct generator *g);
void statement_private(struct generator *g);
void statement_either_segment(struct generator *g);

/* tally.c */
void statement_tally(struct generator *g);

/* barriers.c */
void emit_barrier(struct generator *g);
void emit_exchange(struct generator *g, unsigned array, unsigned box);
void statement_sharing(struct generator *g);
void statement_delayed_write(struct generator *g);
void statement_pipeline(struct generator *g);
void statement_steps(struct generator *g);
void statement_tree(struct generator *g);

/* loops.c */
void statement_loop(struct generator *g);
void statement_long_loop(struct generator *g);
void statement_grid_stride_loop(struct generator *g);
void statement_barrier_loop(struct generator *g);
void emit_last_loop(struct generator *g);

/* control.c */
void emit_statements(struct generator *g, unsigned count);
void emit_body(struct generator *g);
void emit_bounds_check(struct generator *g, unsigned end);
bool choose_uniform(struct generator *g);
void add_exit(struct generator *g, unsigned label);
