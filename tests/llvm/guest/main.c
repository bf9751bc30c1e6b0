/* GRID ARGUMENT... [next ARGUMENT...]...: launches a kernel, on Linux with no libc. ../emulate has the
 * notation.
 *
 * Each piece of memory ends at a page that cannot be touched, so an access past its end is a crash. */
#include <halyard/object.h>
#include <stdbool.h>
#include <stddef.h>

HY_OBJECT_KERNEL(chosen);

/* Both processors have Linux's generic numbers. */
enum { OPENAT = 56, CLOSE = 57, READ = 63, WRITE = 64, EXIT = 93, MMAP = 222, MPROTECT = 226 };
enum {
    AT_FDCWD = -100,
    READ_ONLY = 0,
    WRITE_ONLY = 1,
    READ_WRITE_PAGES = 3,
    PRIVATE_ANONYMOUS = 0x22,
    STDERR = 2
};
enum { PAGE = 1 << 16 /* Hexagon's */, MAX_BUFFERS = 64, LOCAL_ALIGNMENT = 128, EXIT_USAGE = 2 };

long system_call(long a, long b, long c, long d, long e, long f, long number);
_Noreturn void start(char **stack);

struct buffer {
    const char *path;
    char *bytes;
    size_t size;
};

struct call {
    struct hy_object_launch launch;
    struct buffer buffers[MAX_BUFFERS];
    unsigned buffer_count;
};

static long call3(long number, long a, long b, long c)
{
    return system_call(a, b, c, 0, 0, 0, number);
}

static _Noreturn void quit(long status)
{
    for (;;)
        call3(EXIT, status, 0, 0);
}

static _Noreturn void fail(const char *problem, const char *subject)
{
    const char *const parts[] = {"emulate: ", problem, subject, "\n"};
    for (unsigned i = 0; i < sizeof parts / sizeof *parts; i++)
        for (const char *c = parts[i]; *c; c++)
            call3(WRITE, STDERR, (long)c, 1);
    quit(EXIT_USAGE);
}

static size_t round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

static char *allocate(size_t size)
{
    enum { LAST_ERROR = -4095 };
    size_t room = round_up(size, PAGE);
    long start = system_call(0, (long)(room + PAGE + PAGE), 0, PRIVATE_ANONYMOUS, -1, 0, MMAP);
    if ((start < 0 && start >= LAST_ERROR) || call3(MPROTECT, start + PAGE, (long)room, READ_WRITE_PAGES))
        fail("out of memory", "");
    return (char *)start + PAGE + room - size; /* NOLINT(performance-no-int-to-ptr): it is an address */
}

/* What follows the prefix, or NULL. */
static const char *after(const char *prefix, const char *word)
{
    for (; *prefix; prefix++)
        if (*word++ != *prefix)
            return NULL;
    return word;
}

static uint64_t read_digits(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}

static uint64_t read_integer(const char *word)
{
    const char *digits = word + (*word == '-'), *rest = digits;
    uint64_t number = read_digits(&rest);
    if (*rest || rest == digits)
        fail("not an argument: ", word);
    return *word == '-' ? -number : number;
}

static void read_hex(const char *digits, char *to, uint32_t size)
{
    for (uint32_t i = 0; i < 2 * size; i++) {
        char c = digits[i];
        if (!(c >= '0' && c <= '9') && !(c >= 'a' && c <= 'f'))
            fail("too few hexadecimal digits in ", digits);
        to[i / 2] = (char)(to[i / 2] << 4 | (c <= '9' ? c - '0' : c - 'a' + 10));
    }
    if (digits[2 * (size_t)size])
        fail("too many digits in ", digits);
}

/* Reads or writes until the end of the bytes or of the file, and gives how many there were. Reading to NULL
 * only counts. */
static size_t transfer(const char *path, long direction, char *bytes, size_t size)
{
    static char ignored[PAGE];
    long file = call3(OPENAT, AT_FDCWD, (long)path, direction == READ ? READ_ONLY : WRITE_ONLY), moved = 1;
    size_t at = 0;
    for (; at < size && moved; at += (size_t)moved) {
        moved =
            call3(direction, file, (long)(bytes ? bytes + at : ignored), bytes ? (long)(size - at) : PAGE);
        if (moved < 0)
            fail(direction == READ ? "cannot read " : "cannot write ", path);
    }
    call3(CLOSE, file, 0, 0);
    return at;
}

static char *load_buffer(struct call *call, const char *path)
{
    if (call->buffer_count == MAX_BUFFERS)
        fail("too many buffers at ", path);
    size_t size = transfer(path, READ, NULL, SIZE_MAX);
    char *bytes = allocate(size);
    transfer(path, READ, bytes, size);
    call->buffers[call->buffer_count++] = (struct buffer){path, bytes, size};
    return bytes;
}

static void read_argument(struct call *call, const char *word, char *to, uint32_t size)
{
    uint64_t number;
    if (after("hex:", word)) {
        read_hex(after("hex:", word), to, size);
        return;
    }
    if (after("local:", word)) {
        number = round_up(call->launch.group_size, LOCAL_ALIGNMENT);
        call->launch.group_size = (uint32_t)(number + read_integer(after("local:", word)));
    } else if (after("at:", word)) {
        const char *rest = after("at:", word);
        number = read_digits(&rest);
        number += (uintptr_t)load_buffer(call, rest + (*rest == ':'));
    } else {
        number = *word == '@' ? (uintptr_t)load_buffer(call, word + 1) : read_integer(word);
    }
    for (uint32_t i = 0; i < size && i < sizeof number; i++)
        to[i] = (char)(number >> 8 * i);
}

/* Returns the words that are left. */
static char **read_arguments(struct call *call, char **words)
{
    char *arguments = allocate(round_up(hy_kernel_chosen.arguments_size, LOCAL_ALIGNMENT));
    for (uint32_t i = 0; i < hy_kernel_chosen.argument_count; i++) {
        const struct hy_object_argument *argument = &hy_kernel_chosen.arguments[i];
        bool is_given = *words && !after("next", *words);
        if (is_given)
            read_argument(call, *words++, arguments + argument->offset, argument->size);
        else if (argument->kind != HY_OBJECT_GLOBAL_OFFSET)
            fail("there is no value for ", argument->name);
    }
    if (*words && !after("next", *words))
        fail("one argument too many: ", *words);
    call->launch.arguments = arguments;
    return words + (*words != NULL);
}

/* In two ranges, as two threads would share it. */
static uint32_t run(struct hy_object_launch *launch)
{
    const struct hy_object_kernel *kernel = &hy_kernel_chosen;
    uint32_t groups = 1;
    for (int d = 0; d < 3; d++)
        groups *= (launch->grid[d] + kernel->group[d] - 1) / kernel->group[d];
    launch->frame = allocate(round_up(kernel->frame_size + launch->group_size, HY_OBJECT_FRAME_ALIGNMENT));
    uint32_t some = groups / 3, status = kernel->run(launch, 0, some);
    return status ? status : kernel->run(launch, some, groups - some);
}

/* The stack holds the number of words, and then the words. */
void start(char **stack)
{
    struct hy_object_launch launch = {
        .group_size = hy_kernel_chosen.group_size, .grid = {1, 1, 1}, .thread_count = 1};
    for (const char *sizes = stack[2]; sizes && *sizes && launch.dimensions < 3; sizes += *sizes == ',')
        launch.grid[launch.dimensions++] = (uint32_t)read_digits(&sizes);
    if (!launch.dimensions)
        fail("there is no grid", "");

    char **words = stack + 3;
    do {
        struct call call = {.launch = launch};
        words = read_arguments(&call, words);
        uint32_t status = run(&call.launch);
        if (status)
            quit(EXIT_USAGE + (long)status);
        for (unsigned i = 0; i < call.buffer_count; i++)
            transfer(call.buffers[i].path, WRITE, call.buffers[i].bytes, call.buffers[i].size);
    } while (*words);
    quit(0);
}
