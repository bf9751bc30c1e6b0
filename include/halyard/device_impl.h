/* What the macros of device.h are made of. Names that end in an underscore may change; the functions and the
 * structs that they take are the library's binary interface, for bindings to other languages. */
#pragma once

#include "pointer.h"
#include "tensor.h"

#ifdef __cplusplus
#include <initializer_list>
extern "C" {
#endif

struct hy_device;
struct hy_error;

/* A call's place in the source. */
struct hy_site {
    const char *text;    /* "file:line", which lasts as long as the work and errors of that call */
    const char *checked; /* HY_HERE */
};

enum hy_class { HY_CLASS_OTHER, HY_CLASS_SIGNED, HY_CLASS_UNSIGNED, HY_CLASS_FLOAT };

struct hy_type {
    const char *name;
    size_t size;
    uint32_t alignment;
    uint32_t type_class;
};

/* A buffer handle points to one of these. */
struct hy_span {
    void *address;
    size_t length;
};

struct hy_any_buffer {
    struct hy_pointer raw;
};

struct hy_grid_size {
    int64_t extent[3];
    bool counts_threads;
};

struct hy_block_size {
    int64_t extent[3];
};

enum hy_arg_kind { HY_ARG_NUMBER = 1, HY_ARG_VALUE, HY_ARG_BUFFER, HY_ARG_LOCAL, HY_ARG_TENSOR };

typedef struct hy_arg {
    uint32_t kind;
    struct hy_type type; /* of a number, or of local memory's elements */
    uint64_t bits;       /* an integer, extended; a float's bits; a value's size; local memory's length */
    struct hy_pointer pointer; /* a buffer; or the address of a value, or of a tensor's facts */
} hy_arg;

/* The members are those that pointer.h's macros look for. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types */
#define HY_HANDLE_MEMBERS_(kind)              \
    struct hy_pointer raw, holder_, counted_; \
    kind *self_;                              \
    char(*strength_)[1]

#define HY_HANDLE_(kind)                \
    typedef union kind kind;            \
    union kind {                        \
        HY_HANDLE_MEMBERS_(kind);       \
    };                                  \
    HY_END_(hy_end_shared_##kind, kind) \
    typedef kind hy_shared_##kind

#define HY_BUFFER_TYPES_(T, _T)                                                             \
    typedef union hy_buffer##_T hy_buffer##_T;                                              \
    typedef union hy_host_buffer##_T hy_host_buffer##_T;                                    \
    union hy_buffer##_T {                                                                   \
        HY_HANDLE_MEMBERS_(hy_buffer##_T);                                                  \
        struct hy_any_buffer must_be_a_buffer_;                                             \
        T *element_;                                                                        \
        hy_host_buffer##_T *to_host_;                                                       \
    };                                                                                      \
    union hy_host_buffer##_T {                                                              \
        HY_HANDLE_MEMBERS_(hy_host_buffer##_T);                                             \
        struct hy_any_buffer must_be_a_buffer_;                                             \
        T *element_, *item_;                                                                \
        hy_host_buffer##_T *to_host_;                                                       \
    };                                                                                      \
    HY_BUFFER_FUNCTIONS_(hy_buffer##_T, hy_as_buffer##_T, hy_end_buffer##_T)                \
    HY_BUFFER_FUNCTIONS_(hy_host_buffer##_T, hy_as_host_buffer##_T, hy_end_host_buffer##_T) \
    HY_IDENTITY_(hy_array##_T, T *)                                                         \
    HY_IDENTITY_(hy_const_array##_T, const T *)                                             \
    HY_ASSERT_PLAIN_(T)

#define HY_BUFFER_FUNCTIONS_(kind, as, end)                 \
    HY_END_(end, kind)                                      \
    HY_INLINE_ HY_MUST_USE_ kind as(struct hy_pointer hy_p) \
    {                                                       \
        return HY_MAKE_(kind, hy_p);                        \
    }

#define HY_IDENTITY_(name, type)        \
    HY_INLINE_ type name(type hy_same_) \
    {                                   \
        return hy_same_;                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HY_HANDLE_(hy_context);
HY_HANDLE_(hy_module);
HY_HANDLE_(hy_function);
HY_HANDLE_(hy_event);

HY_MUST_USE_ hy_context hy_context_open(const char *id, struct hy_site site);
HY_MUST_USE_ hy_context hy_context_new_stream(hy_context context, struct hy_site site);
HY_MUST_USE_ const struct hy_error *hy_context_synchronize(hy_context context, struct hy_site site);
void hy_context_clear_error(hy_context context, struct hy_site site);
void hy_context_check_kernels(hy_context context, int checking, struct hy_site site);
const struct hy_device *hy_context_device(hy_context context, struct hy_site site);

struct hy_pointer hy_buffer_create(hy_context context, struct hy_type type, size_t length,
                                   struct hy_site site);
struct hy_pointer hy_buffer_create_for_devices(hy_context context, struct hy_type type, size_t length,
                                               struct hy_site site);
struct hy_pointer hy_buffer_create_from(hy_context context, struct hy_type type, const void *array,
                                        size_t length, struct hy_site site);
struct hy_pointer hy_buffer_wrap(hy_context context, struct hy_type type, void *array, size_t length,
                                 void (*release)(void *data), void *data, struct hy_site site);
struct hy_pointer hy_buffer_part(hy_context context, struct hy_pointer buffer, size_t first, size_t length,
                                 struct hy_site site);
struct hy_pointer hy_buffer_retype(hy_context context, struct hy_pointer buffer, struct hy_type type,
                                   struct hy_site site);
struct hy_pointer hy_buffer_map(hy_context context, struct hy_pointer buffer, struct hy_site site);
/* For checked code: reports and aborts. */
__attribute__((noreturn)) void hy_buffer_bad_index(size_t index, size_t length, const char *site);

HY_MUST_USE_ hy_module hy_module_from_file(hy_context context, const char *path, const char *options,
                                           struct hy_site site);
HY_MUST_USE_ hy_module hy_module_from_source(hy_context context, const char *text, const char *options,
                                             struct hy_site site);
HY_MUST_USE_ hy_module hy_module_from_bytes(hy_context context, const void *bytes, size_t size,
                                            struct hy_site site);
const char *hy_module_warnings(hy_module module, struct hy_site site);
HY_MUST_USE_ hy_function hy_function_find(hy_context context, hy_module module, const char *name,
                                          struct hy_site site);
HY_MUST_USE_ hy_function hy_function_from_file(hy_context context, const char *path, const char *name,
                                               struct hy_site site);

void hy_enqueue_copy(hy_context context, struct hy_pointer to, struct hy_pointer from, struct hy_site site);
void hy_enqueue_fill(hy_context context, struct hy_pointer buffer, const void *value, struct hy_site site);
void hy_enqueue_launch(hy_context context, hy_function function, struct hy_grid_size grid,
                       struct hy_block_size block, const hy_arg *args, size_t count, struct hy_site site);
void hy_enqueue_wait(hy_context context, hy_event event, struct hy_site site);

HY_MUST_USE_ hy_event hy_event_record(hy_context context, struct hy_site site);
HY_MUST_USE_ const struct hy_error *hy_event_wait(hy_event event, struct hy_site site);
bool hy_event_is_done(hy_event event, struct hy_site site);
double hy_event_elapsed(hy_event start, hy_event end, struct hy_site site);

#ifdef __cplusplus
}
#endif

#define HY_TEXT_(text) #text
#define HY_TEXT_OF_(macro) HY_TEXT_(macro)
#define HY_SITE_ hy_site_(__FILE__ ":" HY_TEXT_OF_(__LINE__), HY_HERE)
#define HY_TYPE_(T) hy_type_(#T, sizeof(T), __alignof__(T), HY_CLASS_(T))
#define HY_BUFFER_(buffer) ((buffer).must_be_a_buffer_.raw)
#define HY_BESIDE_MARK_ "//..//"

HY_INLINE_ struct hy_site hy_site_(const char *text, const char *checked)
{
    struct hy_site site = {text, checked};
    return site;
}

HY_INLINE_ struct hy_type hy_type_(const char *name, size_t size, uint32_t alignment, uint32_t type_class)
{
    struct hy_type type = {name, size, alignment, type_class};
    return type;
}

/* What a handle points to. One that could not be made gives NULL; one that was moved or dropped is misuse. */
HY_INLINE_ void *hy_target_(struct hy_pointer handle, const char *checked)
{
    if (checked && (handle.address || handle.tag))
        hy_pointer_check(handle, 0, HY_ACCESS_USE, checked);
    return handle.address;
}

HY_INLINE_ struct hy_span hy_span_(struct hy_pointer buffer, const char *checked)
{
    struct hy_span nothing = {NULL, 0};
    return hy_target_(buffer, checked) ? *(const struct hy_span *)buffer.address : nothing;
}

HY_INLINE_ void *hy_item_(struct hy_pointer buffer, size_t index, size_t size, const char *checked)
{
    if (checked && index >= hy_span_(buffer, checked).length)
        hy_buffer_bad_index(index, hy_span_(buffer, checked).length, checked);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an empty buffer has no index */
    return (char *)((const struct hy_span *)buffer.address)->address + index * size;
}

HY_INLINE_ struct hy_grid_size hy_grid_size_(int64_t x, int64_t y, int64_t z, bool counts_threads)
{
    struct hy_grid_size grid = {{x, y, z}, counts_threads};
    return grid;
}

HY_INLINE_ struct hy_block_size hy_block_size_(int64_t x, int64_t y, int64_t z)
{
    struct hy_block_size block = {{x, y, z}};
    return block;
}

/* ---- From an expression to a hy_arg ---- */

HY_INLINE_ hy_arg hy_arg_(uint32_t kind, struct hy_type type, uint64_t bits, const void *address)
{
    hy_arg arg = {kind, type, bits, {(void *)(uintptr_t)address, 0}};
    return arg;
}

#define hy_no_arg_() hy_arg_(0, hy_type_(NULL, 0, 0, 0), 0, NULL)

/* The type, a name for it, and its class. Kernels take char to be signed. */
#define HY_NUMBER_TYPES_(X, _)                          \
    X(_, bool, boolean, HY_CLASS_UNSIGNED)              \
    X(_, char, char, HY_CLASS_SIGNED)                   \
    X(_, signed char, schar, HY_CLASS_SIGNED)           \
    X(_, unsigned char, uchar, HY_CLASS_UNSIGNED)       \
    X(_, short, short, HY_CLASS_SIGNED)                 \
    X(_, unsigned short, ushort, HY_CLASS_UNSIGNED)     \
    X(_, int, int, HY_CLASS_SIGNED)                     \
    X(_, unsigned, uint, HY_CLASS_UNSIGNED)             \
    X(_, long, long, HY_CLASS_SIGNED)                   \
    X(_, unsigned long, ulong, HY_CLASS_UNSIGNED)       \
    X(_, long long, llong, HY_CLASS_SIGNED)             \
    X(_, unsigned long long, ullong, HY_CLASS_UNSIGNED) \
    X(_, float, float, HY_CLASS_FLOAT)                  \
    X(_, double, double, HY_CLASS_FLOAT)

#define HY_NUMBER_ARG_(_, T, name, type_class)                                                       \
    HY_INLINE_ hy_arg hy_##name##_arg_(T number)                                                     \
    {                                                                                                \
        uint64_t bits = 0;                                                                           \
        if ((type_class) == HY_CLASS_FLOAT)                                                          \
            memcpy(&bits, &number, sizeof number);                                                   \
        else if ((type_class) == HY_CLASS_SIGNED && sizeof(T) == 1) /* the host's may be unsigned */ \
            bits = (uint64_t)(signed char)number;                                                    \
        else                                                                                         \
            bits = (uint64_t)number;                                                                 \
        return hy_arg_(HY_ARG_NUMBER, hy_type_(#T, sizeof(T), sizeof(T), type_class), bits, NULL);   \
    }
HY_NUMBER_TYPES_(HY_NUMBER_ARG_, ~) /* NOLINT(bugprone-signed-char-misuse,cert-str34-c) */

HY_INLINE_ hy_arg hy_buffer_arg_(struct hy_any_buffer buffer)
{
    hy_arg arg = hy_no_arg_();
    arg.kind = HY_ARG_BUFFER;
    arg.pointer = buffer.raw;
    return arg;
}

HY_INLINE_ hy_arg hy_tensor_arg_of_(const hy_tensor_facts *facts)
{
    return hy_arg_(HY_ARG_TENSOR, hy_type_(NULL, 0, 0, 0), sizeof *facts, facts);
}

HY_IDENTITY_(hy_same_arg_, hy_arg)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#ifdef __cplusplus

template <class T> constexpr uint32_t hy_class_ = HY_CLASS_OTHER;
#define HY_OVERLOADS_(_, T, name, type_class)                        \
    template <> inline constexpr uint32_t hy_class_<T> = type_class; \
    HY_INLINE_ hy_arg hy_arg_of(T number)                            \
    {                                                                \
        return hy_##name##_arg_(number);                             \
    }
HY_NUMBER_TYPES_(HY_OVERLOADS_, ~)
HY_IDENTITY_(hy_arg_of, hy_arg)
hy_arg hy_arg_of(const volatile void *must_be_a_buffer) = delete; /* it would convert to bool */

template <class Buffer>
static inline auto hy_arg_of(const Buffer &buffer) -> decltype(hy_buffer_arg_(buffer.must_be_a_buffer_))
{
    return hy_buffer_arg_({buffer.raw});
}

/* Holds the facts for as long as the argument is needed, since it is a temporary. */
struct hy_held_tensor_ {
    hy_tensor_facts facts;
    operator hy_arg() const
    {
        return hy_tensor_arg_of_(&facts);
    }
};

template <class Tensor>
static inline auto hy_arg_of(const Tensor &tensor) -> decltype(hy_held_tensor_{hy_tensor_facts_of(tensor)})
{
    return {hy_tensor_facts_of(tensor)};
}

/* A temporary lasts until the end of the statement. */
template <class T> inline const T *hy_address_of_(const T &value)
{
    return &value;
}

template <class T> inline const T *hy_first_of_(std::initializer_list<T> values)
{
    return values.begin();
}

template <class T> inline void hy_elements_must_match_(T *, T *)
{
}

#define HY_CLASS_(T) hy_class_<T>
#define HY_COPY_(value) hy_address_of_(value)
#define HY_ARRAY_(T, ...) hy_first_of_<T>({__VA_ARGS__})
#define HY_SAME_ELEMENT_(a, b) hy_elements_must_match_((HY_ELEMENT_(a) *)0, (HY_ELEMENT_(b) *)0)

#else

#define HY_CLASS_CASE_(_, T, name, type_class) T * : type_class,
#define HY_CLASS_(T) _Generic((T *)0, HY_NUMBER_TYPES_(HY_CLASS_CASE_, ~) default: HY_CLASS_OTHER)
#define HY_COPY_(value) ((__typeof__(value)[1]){value})
#define HY_ARRAY_(T, ...) ((const T[]){__VA_ARGS__})
#define HY_SAME_ELEMENT_(a, b) ((void)_Generic((a).element_, HY_ELEMENT_(b) *: 0))

/* Every branch must compile, so each is handed x only if x is of its sort. The stand-ins are never defined.
 */
extern struct hy_tensor_int hy_no_tensor_;
extern union hy_buffer_char hy_no_buffer_;
#define HY_IS_PLAIN_CASE_(_, T, name, type_class) \
    T:                                            \
    1,
#define HY_IS_PLAIN_(x) _Generic(x, HY_NUMBER_TYPES_(HY_IS_PLAIN_CASE_, ~) hy_arg: 1, default: 0)
#define HY_NUMBER_CASE_(_, T, name, type_class) \
    T:                                          \
    hy_##name##_arg_,
#define HY_PLAIN_ARG_(x) _Generic(x, HY_NUMBER_TYPES_(HY_NUMBER_CASE_, ~) hy_arg: hy_same_arg_)(x)
#define HY_IF_ __builtin_choose_expr
#define hy_arg_of(...) HY_ARG_OF_((__VA_ARGS__))
#define HY_IS_TENSOR_CASES_(name, T) struct hy_tensor_##name : 1, struct hy_tensor_const_##name : 1,
#define HY_IS_TENSOR_(x) _Generic(x, HY_ELEMENT_TYPES(HY_IS_TENSOR_CASES_) default: 0)
#define HY_TENSOR_ARG_(x) hy_tensor_arg_of_((const hy_tensor_facts[]){hy_tensor_facts_of(x)})
#define HY_ARG_OF_(x) HY_ARG_BY_SORT_(x, HY_IS_PLAIN_(x), HY_IS_TENSOR_(x))
#define HY_ARG_BY_SORT_(x, is_plain, is_tensor)                                   \
    HY_IF_(is_plain, HY_PLAIN_ARG_(HY_IF_(is_plain, x, 0)),                       \
           HY_IF_(is_tensor, HY_TENSOR_ARG_(HY_IF_(is_tensor, x, hy_no_tensor_)), \
                  hy_buffer_arg_(HY_IF_((is_plain) | (is_tensor), hy_no_buffer_, x).must_be_a_buffer_)))

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Counting a macro's arguments ---- */

#define HY_FIRST_(first, ...) first
#define HY_NUMBERED_(name, count) HY_NUMBERED_NOW_(name, count)
#define HY_NUMBERED_NOW_(name, count) name##count##_
#define HY_ARG_COUNT_(...)                                                                                \
    HY_34TH_(__VA_ARGS__, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, \
             13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define HY_34TH_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, \
                 _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, count, ...)               \
    count

#define HY_XYZ_(...) HY_NUMBERED_(HY_EXTENTS_, HY_ARG_COUNT_(__VA_ARGS__))(__VA_ARGS__)
#define HY_EXTENTS_1_(x) (int64_t)(x), 1, 1
#define HY_EXTENTS_2_(x, y) (int64_t)(x), (int64_t)(y), 1
#define HY_EXTENTS_3_(x, y, z) (int64_t)(x), (int64_t)(y), (int64_t)(z)

/* Skips the block, which is there so that the list is never empty. */
#define HY_EACH_ARG_(...) HY_NUMBERED_(HY_ARGS_, HY_ARG_COUNT_(__VA_ARGS__))(__VA_ARGS__)
#define HY_ARGS_1_(block)
#define HY_ARGS_2_(block, x) , hy_arg_of(x)
#define HY_ARGS_3_(block, x, ...) , hy_arg_of(x) HY_ARGS_2_(block, __VA_ARGS__)
#define HY_ARGS_4_(block, x, ...) , hy_arg_of(x) HY_ARGS_3_(block, __VA_ARGS__)
#define HY_ARGS_5_(block, x, ...) , hy_arg_of(x) HY_ARGS_4_(block, __VA_ARGS__)
#define HY_ARGS_6_(block, x, ...) , hy_arg_of(x) HY_ARGS_5_(block, __VA_ARGS__)
#define HY_ARGS_7_(block, x, ...) , hy_arg_of(x) HY_ARGS_6_(block, __VA_ARGS__)
#define HY_ARGS_8_(block, x, ...) , hy_arg_of(x) HY_ARGS_7_(block, __VA_ARGS__)
#define HY_ARGS_9_(block, x, ...) , hy_arg_of(x) HY_ARGS_8_(block, __VA_ARGS__)
#define HY_ARGS_10_(block, x, ...) , hy_arg_of(x) HY_ARGS_9_(block, __VA_ARGS__)
#define HY_ARGS_11_(block, x, ...) , hy_arg_of(x) HY_ARGS_10_(block, __VA_ARGS__)
#define HY_ARGS_12_(block, x, ...) , hy_arg_of(x) HY_ARGS_11_(block, __VA_ARGS__)
#define HY_ARGS_13_(block, x, ...) , hy_arg_of(x) HY_ARGS_12_(block, __VA_ARGS__)
#define HY_ARGS_14_(block, x, ...) , hy_arg_of(x) HY_ARGS_13_(block, __VA_ARGS__)
#define HY_ARGS_15_(block, x, ...) , hy_arg_of(x) HY_ARGS_14_(block, __VA_ARGS__)
#define HY_ARGS_16_(block, x, ...) , hy_arg_of(x) HY_ARGS_15_(block, __VA_ARGS__)
#define HY_ARGS_17_(block, x, ...) , hy_arg_of(x) HY_ARGS_16_(block, __VA_ARGS__)
#define HY_ARGS_18_(block, x, ...) , hy_arg_of(x) HY_ARGS_17_(block, __VA_ARGS__)
#define HY_ARGS_19_(block, x, ...) , hy_arg_of(x) HY_ARGS_18_(block, __VA_ARGS__)
#define HY_ARGS_20_(block, x, ...) , hy_arg_of(x) HY_ARGS_19_(block, __VA_ARGS__)
#define HY_ARGS_21_(block, x, ...) , hy_arg_of(x) HY_ARGS_20_(block, __VA_ARGS__)
#define HY_ARGS_22_(block, x, ...) , hy_arg_of(x) HY_ARGS_21_(block, __VA_ARGS__)
#define HY_ARGS_23_(block, x, ...) , hy_arg_of(x) HY_ARGS_22_(block, __VA_ARGS__)
#define HY_ARGS_24_(block, x, ...) , hy_arg_of(x) HY_ARGS_23_(block, __VA_ARGS__)
#define HY_ARGS_25_(block, x, ...) , hy_arg_of(x) HY_ARGS_24_(block, __VA_ARGS__)
#define HY_ARGS_26_(block, x, ...) , hy_arg_of(x) HY_ARGS_25_(block, __VA_ARGS__)
#define HY_ARGS_27_(block, x, ...) , hy_arg_of(x) HY_ARGS_26_(block, __VA_ARGS__)
#define HY_ARGS_28_(block, x, ...) , hy_arg_of(x) HY_ARGS_27_(block, __VA_ARGS__)
#define HY_ARGS_29_(block, x, ...) , hy_arg_of(x) HY_ARGS_28_(block, __VA_ARGS__)
#define HY_ARGS_30_(block, x, ...) , hy_arg_of(x) HY_ARGS_29_(block, __VA_ARGS__)
#define HY_ARGS_31_(block, x, ...) , hy_arg_of(x) HY_ARGS_30_(block, __VA_ARGS__)
#define HY_ARGS_32_(block, x, ...) , hy_arg_of(x) HY_ARGS_31_(block, __VA_ARGS__)
#define HY_ARGS_33_(block, x, ...) , hy_arg_of(x) HY_ARGS_32_(block, __VA_ARGS__)
