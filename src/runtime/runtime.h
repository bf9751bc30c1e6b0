/* The runtime, as the faces see it: agents, signals, memory, executables and queues.
 *
 * libhalyard.so exports these functions under a private symbol version, so this header may change
 * with any release. Every function may be called from any thread. A `log` may be NULL; otherwise it
 * gets the reason for a failure. A face links hy_base itself to free a diag or a text.
 */
#pragma once

#include "hsail/image.h"
#include "hsail/program.h"
#include "runtime/packet.h"
#include "runtime/printf.h"

#define HYRT_STATUSES(X)                                                            \
    X(HYRT_OK, "success")                                                           \
    X(HYRT_NO_MEMORY, "out of memory")                                              \
    X(HYRT_NO_DEVICE, "no such device")                                             \
    X(HYRT_NO_COMPILER, "the compiler is missing or has crashed")                   \
    X(HYRT_BAD_OPTION, "invalid build option")                                      \
    X(HYRT_BAD_SOURCE, "the source has errors")                                     \
    X(HYRT_BAD_MODULE, "the module is damaged or invalid")                          \
    X(HYRT_BAD_PROGRAM, "the modules cannot be linked, or cannot run on the agent") \
    X(HYRT_BAD_ARGUMENT, "invalid argument")                                        \
    X(HYRT_BAD_GRID, "invalid grid size")                                           \
    X(HYRT_BAD_GROUP, "invalid work-group size")                                    \
    X(HYRT_BAD_PACKET, "invalid packet")                                            \
    X(HYRT_OVER_LIMIT, "the kernel needs more than the agent has")                  \
    X(HYRT_DEPENDENCY_FAILED, "work that this depends on has failed")               \
    X(HYRT_KERNEL_FAILED, "the kernel failed")                                      \
    X(HYRT_DEVICE_LOST, "the device has been lost")

#define X(id, text) id,
enum hyrt_status { HYRT_STATUSES(X) };
#undef X

const char *hyrt_status_text(enum hyrt_status status);

/* Nanoseconds of CLOCK_MONOTONIC, the clock of every time here. */
uint64_t hyrt_now(void);

/* ---- Agents. They last as long as the process. ---- */

enum hyrt_agent_kind { HYRT_AGENT_CPU, HYRT_AGENT_GPU };

/* What an agent can do. The host's agents can do everything. */
enum hyrt_feature {
    HYRT_DOUBLES = 1 << 0,
    HYRT_LONG_ATOMICS = 1 << 1,
    HYRT_SUBNORMAL_FLOATS = 1 << 2,
    HYRT_IMAGES = 1 << 3,
    HYRT_SHARED_MEMORY = 1 << 4,  /* kernels use buffers where the host has them, with no copy */
    HYRT_HOST_ADDRESSES = 1 << 5, /* and at the host's addresses, so that buffers may hold pointers */
    HYRT_SYSTEM_MEMORY =
        1 << 6, /* they use any of the host's memory, with atomics and signals, while it does */
    HYRT_ALL_FEATURES = (1 << 7) - 1,
};

struct hyrt_agent {
    const char *id;     /* as HALYARD_DEVICE spells it: "cpu", "interp", "vulkan:0" */
    const char *name;   /* of the processor */
    const char *target; /* what runs kernels: "x86-avx512", "interpreter" */
    const char *vendor; /* of a GPU, or NULL */
    uint32_t vendor_id; /* of a GPU, as PCI or Khronos numbers it */
    enum hyrt_agent_kind kind;
    bool is_software; /* a GPU's driver that runs on the host's processor */
    unsigned features;
    uint32_t unit_count; /* threads, on a CPU */
    uint32_t wave_size;
    uint32_t vector_bytes;
    uint32_t max_group_items;                                    /* in all, and in each dimension */
    uint32_t max_group_size, max_private_size, max_kernarg_size; /* bytes */
    uint32_t clock_mhz, cache_line_size;
    uint64_t cache_size, memory_size;
    uint64_t max_buffer_size;
    const struct device_ops *ops; /* the runtime's own */
};

/* The agents that a face shows, the default first; the same list each time. A bad HALYARD_DEVICE,
 * HALYARD_CPU, HALYARD_THREADS or HALYARD_WIDTH gives HYRT_NO_DEVICE, and a count of 0. */
enum hyrt_status hyrt_agents(const struct hyrt_agent *const **agents, uint32_t *count, struct diag *log);

/* After hyrt_agents: a line for each driver or device that is not among them, with the reason. */
const char *hyrt_agents_passed_over(void);

/* ---- Signals. One is a number, and may live anywhere; in a packet, its handle is its address. ----
 *
 * Changing a signal releases the queues that wait on it, and the calling thread may go on to run their
 * short commands and `retire` functions: hold no lock that those take. */

struct hyrt_signal {
    _Atomic int64_t value; /* initialise and read it directly */
};

enum hyrt_condition { HYRT_EQUAL, HYRT_NOT_EQUAL, HYRT_LESS, HYRT_GREATER_OR_EQUAL };

#define HYRT_FOREVER UINT64_MAX

void hyrt_signal_store(struct hyrt_signal *signal, int64_t value);

/* Call it after any other sequentially consistent atomic change of the value. It does not read the
 * signal, which may be gone by then. */
void hyrt_signal_changed(const struct hyrt_signal *signal);

/* Waits until `value CONDITION operand`, or for timeout_ns. Returns the last value seen. To wait for
 * a command use hyrt_queue_wait, which is faster since the thread works too. */
int64_t hyrt_signal_wait(const struct hyrt_signal *signal, enum hyrt_condition condition, int64_t operand,
                         uint64_t timeout_ns);

struct hyrt_signal_wait {
    struct hyrt_signal *const *signals;
    const enum hyrt_condition *conditions; /* one for each, like the operands */
    const int64_t *operands;
    uint32_t count;
    uint32_t index; /* the result: which of them met its condition, or `count` */
    int64_t value;  /* and the last value seen */
};

void hyrt_signal_wait_any(struct hyrt_signal_wait *wait, uint64_t timeout_ns);

/* ---- Memory. A buffer is counted, and queued commands keep theirs alive. ---- */

struct hyrt_buffer;

enum { HYRT_BUFFER_ALIGNMENT = 128, HYRT_PRINTF_BUFFER_SIZE = PRINTF_BUFFER_SIZE };

/* These return NULL when memory runs out. The first leaves the contents unspecified. */
struct hyrt_buffer *hyrt_buffer_create(size_t size);
struct hyrt_buffer *hyrt_buffer_create_zeroed(size_t size);
struct hyrt_buffer *hyrt_buffer_wrap(void *memory, size_t size); /* the caller's memory, with no copy */
struct hyrt_buffer *hyrt_buffer_slice(struct hyrt_buffer *whole, size_t offset,
                                      size_t size); /* keeps `whole` */

/* An image, as a kernel's argument: a copy of the descriptor, with its data in `texels`, which it keeps. */
struct hyrt_buffer *hyrt_buffer_create_image(struct hyrt_buffer *texels,
                                             const struct image_descriptor *image);

/* Has destroyed(context) called, on any thread, once the last reference and command are gone and the
 * memory is no longer used. A buffer has one such function. */
void hyrt_buffer_on_destroy(struct hyrt_buffer *buffer, void (*destroyed)(void *context), void *context);

void hyrt_buffer_retain(struct hyrt_buffer *buffer);
void hyrt_buffer_release(struct hyrt_buffer *buffer); /* NULL is allowed */

/* Where the host sees it; this never changes. */
void *hyrt_buffer_memory(const struct hyrt_buffer *buffer);
size_t hyrt_buffer_size(const struct hyrt_buffer *buffer);

/* At first the host may touch a buffer's memory at any time, and it is right whenever no command that uses it
 * is running. On a GPU that works on copies, that costs a comparison before each batch and a merge after it.
 * A buffer that roams stays where it was last needed instead, and the host must fetch or move it.
 *
 * These two take a new buffer, which may be NULL, and return it. Publishing lets kernels be given its memory
 * by address alone; if memory runs out, it releases the buffer and returns NULL. No buffer may have both. */
struct hyrt_buffer *hyrt_buffer_let_roam(struct hyrt_buffer *buffer, bool has_contents);
struct hyrt_buffer *hyrt_buffer_publish(struct hyrt_buffer *buffer);

enum { HYRT_READ = 1, HYRT_WRITE = 2 /* alone: the old contents do not matter */ };

struct hyrt_use {
    struct hyrt_buffer *buffer;
    size_t offset, size; /* a size of 0 is all the rest */
    unsigned access;
};

/* Makes the bytes ready for the host, waiting for a device if need be. No command may be writing them. */
enum hyrt_status hyrt_buffer_fetch(const struct hyrt_use *part, struct diag *log);

/* ---- Compiling. ---- */

struct hyrt_source {
    const char *name; /* for messages; NULL if it has none */
    const char *text;
    size_t size;
    const char *options;          /* NULL, or build options in one string, with a shell's quoting */
    const char *const *arguments; /* NULL, or more of them, one to a string, up to a NULL */
    struct text *includes; /* if not NULL, gets the included paths, one to a line; the cache is not used */
    bool is_object;        /* it will be linked with others, whose functions and variables it may use */
    bool allows_draft;     /* a large object may come out as a draft: checked, but not yet BRIG */
    bool is_draft;         /* `text` is one, and the options are those that it was made with */
    const struct hyrt_source *headers; /* an #include finds these first, by name; the cache is not used */
    uint32_t header_count;
    const struct hyrt_agent *agent; /* NULL, or the one whose features the macros are to show */
};

/* False for the macro of an extension or feature of OpenCL C that needs what the agent lacks. */
bool hyrt_agent_offers(const struct hyrt_agent *agent, const char *macro);

/* OpenCL C to BRIG, which is appended to `brig`, through the disk cache. The log gets warnings too.
 * HYRT_BAD_SOURCE, HYRT_BAD_OPTION, HYRT_NO_COMPILER or HYRT_NO_MEMORY. */
enum hyrt_status hyrt_compile(const struct hyrt_source *source, struct text *brig, struct diag *log);

static inline bool hyrt_is_draft(const void *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "BC\xc0\xde", 4) == 0; /* LLVM's bitcode */
}

/* ---- Executables: linked modules, ready to run on one agent. Counted, like buffers. ---- */

struct hyrt_executable;

struct hyrt_module {
    const char *name;  /* for messages */
    const void *bytes; /* BRIG, a code object or HSAIL text; they are copied */
    size_t size;
};

/* It lives as long as its executable. Its address is a dispatch packet's kernel_object. */
struct hyrt_kernel {
    const char *name;
    const struct kernel_abi *abi;
    uint32_t group_size, private_size; /* static bytes */
    uint32_t wave_size;
    bool has_call_stack; /* it may need more than private_size */
    struct hyrt_executable *executable;
    const char *refusal; /* NULL; or why the agent cannot run it, as lines of a log */
};

/* HYRT_BAD_PROGRAM, with the refusal, if it has one. */
enum hyrt_status hyrt_kernel_check(const struct hyrt_kernel *kernel, struct diag *log);

/* Whether a module is sound: HYRT_OK, HYRT_BAD_MODULE or HYRT_NO_MEMORY. */
enum hyrt_status hyrt_module_check(const struct hyrt_module *module, struct diag *log);

/* Links the modules and checks every kernel; code is generated at the first launch of each shape.
 * A kernel that is beyond a GPU gets a warning and a `refusal`, unless all are: that is an error.
 * HYRT_BAD_MODULE, HYRT_BAD_PROGRAM, HYRT_NO_MEMORY or HYRT_DEVICE_LOST. */
enum hyrt_status hyrt_executable_create(const struct hyrt_agent *agent, const struct hyrt_module *modules,
                                        uint32_t module_count, struct hyrt_executable **executable,
                                        struct diag *log);

/* HSA's way: each module is a program that was finalized by itself, and has its own functions. Variables
 * that none defines are imported: the caller binds them. The data is published. */
struct hyrt_linking {
    BrigRound8_t rounding; /* for the modules that still leave it open */
    bool is_trial;         /* only check and measure: the executable gets no data, and cannot run */
};

enum hyrt_checking { HYRT_CHECK_NOTHING, HYRT_CHECK_BOUNDS, HYRT_CHECK_RACES };

/* From now on, keeps what reports need of sources and buffers. */
void hyrt_expect_checks(void);

/* As hyrt_executable_create, with at least these checks, whatever HALYARD_CHECK says. A GPU has none. */
enum hyrt_status hyrt_executable_create_checked(const struct hyrt_agent *agent,
                                                const struct hyrt_module *module, enum hyrt_checking checking,
                                                struct hyrt_executable **executable, struct diag *log);

/* As hyrt_executable_create. A message about BRIG gives the line in its disassembly. */
enum hyrt_status hyrt_executable_link(const struct hyrt_agent *agent, const struct hyrt_module *modules,
                                      uint32_t module_count, const struct hyrt_linking *linking,
                                      struct hyrt_executable **executable, struct diag *log);

/* Appends a code object of these modules, with no native code. */
void hyrt_code_object_write(const struct brig_module *const *modules, uint32_t module_count,
                            const struct code_settings *settings, struct text *out);

const struct hyrt_agent *hyrt_executable_agent(const struct hyrt_executable *executable);
const struct hsail_program *hyrt_executable_program(const struct hyrt_executable *executable);
/* Those of its first module, or code object. */
const struct code_settings *hyrt_executable_settings(const struct hyrt_executable *executable);
void *hyrt_executable_data(const struct hyrt_executable *executable);

/* Binds the imported variable at that offset of the data. HYRT_BAD_ARGUMENT if the agent cannot reach it. */
enum hyrt_status hyrt_executable_import(struct hyrt_executable *executable, uint64_t offset,
                                        const void *variable, struct diag *log);

/* The bytes that its variables take. */
size_t hyrt_executable_data_size(const struct hyrt_executable *executable);

void hyrt_executable_retain(struct hyrt_executable *executable);
void hyrt_executable_release(struct hyrt_executable *executable); /* NULL is allowed */

/* Kernel number `index`, or the one with that name. NULL if there is none. */
const struct hyrt_kernel *hyrt_executable_kernel(const struct hyrt_executable *executable, uint32_t index);
const struct hyrt_kernel *hyrt_executable_find(const struct hyrt_executable *executable, const char *name);

/* ---- Queues. Each runs its packets in order, one at a time; different queues run side by side. ---- */

struct hyrt_queue;

/* `size` is the number of packets in the ring: a power of two, or 0 for the default. NULL when memory
 * runs out. */
struct hyrt_queue *hyrt_queue_create(const struct hyrt_agent *agent, uint32_t size);

/* Its commands still run one at a time, but in the order in which their `after` signals let them. Each
 * of those must be the `done` of a task, which need not be queued. */
struct hyrt_queue *hyrt_queue_create_unordered(const struct hyrt_agent *agent);

/* Does not wait: queued commands still run, and then the queue goes. A `retire` function may call it. */
void hyrt_queue_release(struct hyrt_queue *queue);

/* What the caller knows of one command. It is optional and the caller's own: zero it, fill in the first
 * part, and keep it and its `after` signals until `retire` is called or, with none, until `done`. */
struct hyrt_task {
    /* The command starts once none of these is above 0. If one is below, it fails without running. */
    struct hyrt_signal *const *after;
    uint32_t after_count;
    bool follows_all, precedes_all; /* the earlier, and the later commands of an unordered queue */
    bool is_timed;
    struct diag *log; /* gets the reason for a failure while running; with none, standard error does */
    /* Called on any thread, perhaps inside the enqueue call, just after `done` is set and before the next
     * command starts. It may enqueue, release and set signals, but not wait for this queue. */
    void (*retire)(struct hyrt_task *task);

    struct hyrt_signal done; /* set to 1 by enqueueing; then 0, or minus the hyrt_status of a failure */
    _Atomic bool has_started;
    const struct hyrt_queue *_Atomic admitted_by; /* the unordered queue whose ring it has entered */
    uint64_t start_ns, end_ns;                    /* if is_timed */
    uint64_t finalize_ns;                         /* the part of that time that went to generating code */
};

/* Each of the hyrt_enqueue functions writes packets and rings the doorbell, so nothing needs flushing.
 * None waits, even when the ring is full. Short commands run at once on the calling thread, with their
 * `retire`, so hold no lock that it takes. On failure nothing is queued and `retire` is not called. */

/* One for each visible argument. Which fields count depends on its kind. */
struct hyrt_arg {
    /* ARG_GLOBAL, ARG_CONSTANT, ARG_IMAGE, or a 64-bit ARG_VALUE of plain HSAIL. If NULL, `bytes` is used. */
    struct hyrt_buffer *buffer;
    /* The value, of the argument's size; it is copied. NULL gives zeros, such as a null pointer. */
    const void *bytes;
    /* A tensor has both: its bytes start with an address in the buffer, and it reaches only this part. */
    size_t offset, size;
    bool is_read_only; /* whatever the kernel seems to do */
    size_t group_size; /* ARG_GROUP, or a 32-bit ARG_VALUE of plain HSAIL: bytes to set aside */
};

struct hyrt_range {
    uint32_t dimensions; /* 1 to 3; entries past these are ignored */
    uint64_t grid[3];    /* work-items, each below 2^32; the last groups may be partial; 0 runs nothing */
    uint64_t group[3];   /* all 0: the kernel's required shape, or else one that divides the grid */
    uint64_t offset[3];
};

/* Lays out the kernarg segment, hidden arguments and group memory; printf's output is written to
 * standard output before the task is done. HYRT_BAD_GRID, HYRT_BAD_GROUP, HYRT_OVER_LIMIT (group
 * memory), HYRT_BAD_ARGUMENT (a kernel of another agent), HYRT_BAD_PROGRAM (a refused one) or HYRT_NO_MEMORY.
 */
enum hyrt_status hyrt_enqueue_kernel(struct hyrt_queue *queue, const struct hyrt_kernel *kernel,
                                     const struct hyrt_range *range, const struct hyrt_arg *args,
                                     struct hyrt_task *task, struct diag *log);

/* The bytes of group memory that a launch with these arguments takes, static and dynamic. */
uint64_t hyrt_kernel_group_size(const struct hyrt_kernel *kernel, const struct hyrt_arg *args);

/* One side of a copy: `offset` bytes into a buffer or, if that is NULL, into the host's memory. */
struct hyrt_place {
    struct hyrt_buffer *buffer;
    void *host;
    size_t offset;
    size_t row_pitch, slice_pitch; /* unused where the extent is 1 */
};

/* `extent` is bytes in a row, rows and slices. The caller has checked bounds. The two sides may be the
 * same memory, which copies nothing, but may not otherwise overlap. Large ones use every core. */
enum hyrt_status hyrt_enqueue_copy(struct hyrt_queue *queue, const struct hyrt_place *to,
                                   const struct hyrt_place *from, const size_t extent[3],
                                   struct hyrt_task *task);

/* Repeats a pattern, which is copied, over `size` bytes: a multiple of pattern_size. */
enum hyrt_status hyrt_enqueue_fill(struct hyrt_queue *queue, const struct hyrt_place *to, size_t size,
                                   const void *pattern, size_t pattern_size, struct hyrt_task *task);

/* Runs a function, which may take long, on a worker or on a thread that waits for it. */
enum hyrt_status hyrt_enqueue_call(struct hyrt_queue *queue, void (*function)(void *context), void *context,
                                   struct hyrt_task *task);

/* Likewise, for one that uses buffers. */
enum hyrt_status hyrt_enqueue_call_using(struct hyrt_queue *queue, void (*function)(void *context),
                                         void *context, const struct hyrt_use *parts, uint32_t part_count,
                                         struct hyrt_task *task);

/* Makes the bytes ready on the host, as a map does, or else on the queue's agent. */
enum hyrt_status hyrt_enqueue_move(struct hyrt_queue *queue, bool is_to_host, const struct hyrt_use *parts,
                                   uint32_t part_count, struct hyrt_task *task);

/* Does nothing but be a task: a marker, a barrier or an unmap. */
enum hyrt_status hyrt_enqueue_marker(struct hyrt_queue *queue, struct hyrt_task *task);

/* Works and waits until a task of this queue is done or, given NULL, until all that is queued so far
 * has retired, except what an unordered queue is still holding back. */
void hyrt_queue_wait(struct hyrt_queue *queue, const struct hyrt_task *task);

/* The first failure, since the last call, of a command that had no task to report it to. */
enum hyrt_status hyrt_queue_take_failure(struct hyrt_queue *queue);

/* ---- User-mode queues, whose users write the packets and then change the doorbell signal. ---- */

struct hyrt_ring {
    _Alignas(64) char face[QUEUE_WRITE_INDEX_AT]; /* for what the users see; zeroed at first */
    _Atomic uint64_t write_index;
    union aql_packet *packets;
    uint32_t size;
    struct hyrt_signal doorbell;
    _Alignas(64) _Atomic uint64_t read_index;
};

_Static_assert(offsetof(struct hyrt_ring, read_index) == QUEUE_READ_INDEX_AT, "kernels know this layout");

/* Either may be NULL. They are called on any thread, perhaps the one that rings the doorbell. */
struct hyrt_queue_client {
    /* Sees each packet before its handles are followed. A refusal is HYRT_BAD_PACKET. */
    bool (*accepts)(struct hyrt_ring *ring, const union aql_packet *packet, struct diag *log);
    /* A packet has failed, standard error has the reason, and the queue has stopped for good. */
    void (*on_error)(struct hyrt_ring *ring, enum hyrt_status status);
};

/* The hyrt_enqueue functions may not feed it, and it must be stopped before it is released. */
struct hyrt_queue *hyrt_queue_create_for_users(const struct hyrt_agent *agent, uint32_t size,
                                               const struct hyrt_queue_client *client);
struct hyrt_ring *hyrt_queue_ring(struct hyrt_queue *queue);

/* No more work-groups start, and no more packets complete. It waits up to 2 s for those that have started. */
void hyrt_queue_stop(struct hyrt_queue *queue);
