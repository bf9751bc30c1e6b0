/* Pointers that say who owns the value.
 *
 *     hy_owned(int) answer = hy_new(int, 42);    // dropped at the end of the scope
 *     hy_ref(int) view = hy_borrow(answer);
 *     printf("%d\n", hy_get(view));
 *
 * T is always one identifier. HY_POINTERS(T, destructor) makes the kinds for a type of yours.
 * With -DHY_CHECKED, misuse is reported with its file and line. Every kind has the same layout with and
 * without checks, so pointers may pass between the two sorts of code.
 *
 * Threads: the counts are atomic, so each thread may clone, upgrade and drop its own shared or weak pointer.
 * The value, and any one pointer variable, need a lock like other data.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The kinds. The three that own something declare a local variable, which is dropped at the end of its scope
 * and so must be initialised. A field, parameter or result is spelt hy_owned_T, hy_shared_T or hy_weak_T. */
#define hy_ref(T) hy_ref_##T /* borrowed, read only */
#define hy_mut(T) hy_mut_##T /* borrowed, writable */
#define hy_owned(T) HY_SCOPED_(hy_end_owned_##T) hy_owned_##T
#define hy_shared(T) HY_SCOPED_(hy_end_shared_##T) hy_shared_##T
#define hy_weak(T) HY_SCOPED_(hy_end_weak_##T) hy_weak_##T
#define hy_unsafe(T) hy_unsafe_##T

/* Initialises a pointer of any kind to point to nothing. */
/* clang-format off */
#define HY_EMPTY {{NULL, 0}}
/* clang-format on */

/* Moves a value to the heap. Without memory, the value is destroyed and the pointer is empty. */
#define hy_new(T, ...) hy_new_##T((__VA_ARGS__), HY_HERE)
#define hy_new_shared(T, ...) hy_new_shared_##T((__VA_ARGS__), HY_HERE)

/* The value, as an lvalue; const through a hy_ref or a hy_shared. */
#define hy_get(p) (*(__typeof__((p).value_))HY_ADDRESS_((p).safe_, sizeof(__typeof__(*(p).value_))))
#define hy_is_empty(p) ((p).raw.address == NULL)
#define hy_same(p, q) ((const HY_ELEMENT_(p) *)(p).raw.address == (const HY_ELEMENT_(q) *)(q).raw.address)

/* A borrow is good until the value is dropped; moving the owner does not end it. */
#define hy_borrow(p) HY_AS_(*(p).ref_, HY_LIVE_((p).safe_))
#define hy_borrow_mut(p) HY_AS_(*(p).mut_, HY_LIVE_((p).safe_))
#define hy_ref_to(T, address) hy_ref_to_##T(address)
#define hy_mut_to(T, address) hy_mut_to_##T(address)

/* Owned, shared and weak. Both leave p empty. */
#define hy_move(p) HY_AS_(*(p).self_, HY_MOVE_((p).holder_))
#define hy_drop(p) hy_pointer_drop(&(p).holder_, HY_IS_WEAK_(p), HY_HERE, HY_EVENT_("dropped"))

/* Owned. Both leave p empty: one gives the value and frees its memory, the other gives a shared pointer. */
#define hy_take(p)                                                                          \
    __extension__({                                                                         \
        HY_ELEMENT_(p) hy_taken_;                                                           \
        hy_pointer_take(HY_MOVE_((p).owned_), &hy_taken_, sizeof(HY_ELEMENT_(p)), HY_HERE); \
        hy_taken_;                                                                          \
    })
#define hy_share(p) HY_AS_(*(p).to_shared_, HY_MOVE_((p).owned_))

/* Shared and weak. An upgrade is empty once the last shared pointer is gone. */
#define hy_clone(p) HY_AS_(*(p).self_, hy_pointer_clone((p).counted_, HY_IS_WEAK_(p), HY_HERE))
#define hy_downgrade(p) HY_AS_(*(p).to_weak_, hy_pointer_clone((p).counted_, true, HY_HERE))
#define hy_upgrade(p) HY_AS_(*(p).to_shared_, hy_pointer_upgrade((p).weak_, HY_HERE))
#define hy_shared_count(p) hy_pointer_count((p).counted_, false, HY_HERE)
#define hy_weak_count(p) hy_pointer_count((p).counted_, true, HY_HERE)

/* Unsafe: slots that start uninitialised. Empty without memory, or if the alignment is not a power of two.
 * Freeing runs no destructor. */
#define hy_unsafe_alloc(T, count) hy_alloc_##T(count, 1, HY_HERE)
#define hy_unsafe_alloc_aligned(T, count, alignment) hy_alloc_##T(count, alignment, HY_HERE)
#define hy_unsafe_free(p) hy_pointer_free((p).unsafe_, HY_HERE)
#define hy_unsafe_offset(p, count) HY_AS_(*(p).self_, HY_SLOT_(p, count))

/* An initialised slot, as an lvalue. */
#define hy_unsafe_at(p, index) (*(HY_ELEMENT_(p) *)HY_ADDRESS_(HY_SLOT_(p, index), sizeof(HY_ELEMENT_(p))))

/* These begin and end the life of a slot's value. Initialising does not destroy what was there. */
#define hy_unsafe_init(p, index, ...)                                                   \
    __extension__({                                                                     \
        HY_ELEMENT_(p) hy_given_ = __VA_ARGS__;                                         \
        hy_slot_init_(HY_SLOT_(p, index), &hy_given_, sizeof(HY_ELEMENT_(p)), HY_HERE); \
    })
#define hy_unsafe_take(p, index)                                                        \
    __extension__({                                                                     \
        HY_ELEMENT_(p) hy_taken_;                                                       \
        hy_slot_take_(HY_SLOT_(p, index), &hy_taken_, sizeof(HY_ELEMENT_(p)), HY_HERE); \
        hy_taken_;                                                                      \
    })
#define hy_unsafe_destroy(T, p, index) hy_destroy_slot_##T(p, index, HY_HERE)

/* Between unsafe pointers and the rest. Only what hy_unsafe_alloc or hy_unsafe_release gave may be freed or
 * adopted. A checked build takes all slots from a raw address onwards to be initialised. */
#define hy_unsafe_cast(T, p) HY_MAKE_(hy_unsafe_##T, (p).unsafe_)
#define hy_unsafe_from(T, address) hy_from_raw_##T(address)
#define hy_unsafe_raw(p) ((HY_ELEMENT_(p) *)hy_slot_expose_((p).unsafe_, HY_HERE))
#define hy_unsafe_of(p) HY_AS_(*(p).to_unsafe_, HY_LIVE_((p).safe_))
#define hy_unsafe_release(p) HY_AS_(*(p).to_unsafe_, hy_pointer_release(HY_MOVE_((p).owned_), HY_HERE))
#define hy_unsafe_adopt(p) HY_AS_(*(p).to_owned_, hy_pointer_adopt((p).unsafe_, HY_HERE))

/* Makes the kinds for T. The destructor is a void (*)(T *), or NULL. A type that is opaque, or that points to
 * itself, uses the two halves: the first needs only T's name. */
#define HY_POINTERS(T, destructor) \
    HY_DECLARE_POINTERS(T);        \
    HY_DEFINE_POINTERS(T, destructor)
#define HY_DECLARE_POINTERS(T) HY_TYPES_(T, _##T)
#define HY_DEFINE_POINTERS(T, destructor) HY_FUNCTIONS_(T, _##T, #T, destructor)

#ifdef __cplusplus
extern "C" {
#endif

/* Prints what checked code has allocated and not yet dropped, and returns how many. Also runs at exit. */
size_t hy_report_leaks(void);

/* ---- What the macros are made of. Names that end in an underscore may change. ---- */

/* The tag names the allocation's record if checked code made it. In an empty pointer it is 0, or a text that
 * says how the pointer was emptied. */
struct hy_pointer {
    void *address;
    uint64_t tag;
};

enum hy_access { HY_ACCESS_USE, HY_ACCESS_INIT, HY_ACCESS_END, HY_ACCESS_EXPOSE };

/* A `site` is HY_HERE: "file:line" in checked code, and NULL elsewhere. */
struct hy_pointer hy_pointer_alloc(const char *type, size_t count, size_t size, size_t alignment,
                                   void (*destroy)(void *), const char *site);
struct hy_pointer hy_pointer_adopt(struct hy_pointer p, const char *site);
struct hy_pointer hy_pointer_release(struct hy_pointer p, const char *site);
struct hy_pointer hy_pointer_clone(struct hy_pointer p, bool weak, const char *site);
struct hy_pointer hy_pointer_upgrade(struct hy_pointer p, const char *site);
size_t hy_pointer_count(struct hy_pointer p, bool weak, const char *site);
void hy_pointer_drop(struct hy_pointer *p, bool weak, const char *site, const char *event);
void hy_pointer_take(struct hy_pointer p, void *value, size_t size, const char *site);
void hy_pointer_destroy(struct hy_pointer slot, size_t size, void (*destroy)(void *), const char *site);
void hy_pointer_free(struct hy_pointer p, const char *site);
/* Returns p if `size` bytes may be accessed so; otherwise reports and aborts. */
struct hy_pointer hy_pointer_check(struct hy_pointer p, size_t size, enum hy_access access, const char *site);

#ifdef __cplusplus
}
#define HY_MAKE_(type, pointer) (type{pointer})
#define HY_ASSERT_PLAIN_(T) static_assert(__is_trivially_copyable(T), "values are moved as bytes")
#else
#define HY_MAKE_(type, pointer) ((type){pointer})
#define HY_ASSERT_PLAIN_(T) _Static_assert(_Alignof(T) > 0, "the type must be complete")
#endif

#ifdef HY_CHECKED
#define HY_QUOTE_(text) #text
#define HY_LINE_(line) HY_QUOTE_(line)
#define HY_HERE __FILE__ ":" HY_LINE_(__LINE__)
#define HY_EVENT_(verb) verb " at " HY_HERE
#define HY_CHECK_(pointer, size) hy_pointer_check(pointer, size, HY_ACCESS_USE, HY_HERE)
#else
#define HY_HERE NULL
#define HY_EVENT_(verb) NULL
#define HY_CHECK_(pointer, size) (pointer)
#endif

/* The tag of memory that is not ours. */
#define HY_FOREIGN_ (UINT64_C(1) << 32)

#define HY_INLINE_ static inline __attribute__((unused))
#define HY_MUST_USE_ __attribute__((warn_unused_result))
#define HY_SCOPED_(end) __attribute__((cleanup(end), unused))
#define HY_ELEMENT_(p) __typeof__(*(p).element_)
#define HY_IS_WEAK_(p) (sizeof(__typeof__(*(p).strength_)) == 2)
#define HY_ADDRESS_(pointer, size) HY_CHECK_(pointer, size).address
#define HY_LIVE_(pointer) HY_CHECK_(pointer, 0)
#define HY_MOVE_(pointer) hy_move_(&(pointer), HY_HERE, HY_EVENT_("moved"))
#define HY_SLOT_(p, index) hy_slot_((p).unsafe_, index, sizeof(HY_ELEMENT_(p)), HY_HERE)
#ifdef __cplusplus
#define HY_AS_(like, pointer) hy_as_<__typeof__(like)>(pointer)
template <class Kind> HY_MUST_USE_ inline Kind hy_as_(hy_pointer pointer)
{
    return Kind{pointer};
}
#else
#define HY_AS_(like, pointer) HY_MAKE_(__typeof__(like), pointer)
#endif

HY_INLINE_ struct hy_pointer hy_move_(struct hy_pointer *source, const char *site, const char *event)
{
    struct hy_pointer moved = *source;
    if (site && !moved.address && moved.tag)
        hy_pointer_check(moved, 0, HY_ACCESS_USE, site);
    source->address = NULL;
    source->tag = (uintptr_t)event;
    return moved;
}

HY_INLINE_ void hy_end_(struct hy_pointer *p, bool weak)
{
    if (p->address)
        hy_pointer_drop(p, weak, NULL, NULL);
}

HY_INLINE_ struct hy_pointer hy_foreign_(const void *address)
{
    struct hy_pointer p = {(void *)(uintptr_t)address, address ? HY_FOREIGN_ : 0};
    return p;
}

HY_INLINE_ struct hy_pointer hy_slot_(struct hy_pointer p, ptrdiff_t index, size_t size, const char *site)
{
    if (!site || p.address) /* an empty pointer stays so, for the check to see */
        p.address = (char *)p.address + index * (ptrdiff_t)size;
    return p;
}

HY_INLINE_ void hy_slot_init_(struct hy_pointer slot, const void *value, size_t size, const char *site)
{
    if (site)
        hy_pointer_check(slot, size, HY_ACCESS_INIT, site);
    memcpy(slot.address, value, size);
}

HY_INLINE_ void hy_slot_take_(struct hy_pointer slot, void *value, size_t size, const char *site)
{
    if (site)
        hy_pointer_check(slot, size, HY_ACCESS_USE, site);
    memcpy(value, slot.address, size);
    if (site)
        hy_pointer_check(slot, size, HY_ACCESS_END, site);
}

HY_INLINE_ void *hy_slot_expose_(struct hy_pointer slot, const char *site)
{
    if (site && slot.address)
        hy_pointer_check(slot, 0, HY_ACCESS_EXPOSE, site);
    return slot.address;
}

/* A kind is a union that only ever holds a hy_pointer. Its other members tell the macros the related types,
 * and an operation that the kind does not have fails to compile for want of one. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define HY_TYPES_(T, _T)                                 \
    typedef union hy_ref##_T hy_ref##_T;                 \
    typedef union hy_mut##_T hy_mut##_T;                 \
    typedef union hy_owned##_T hy_owned##_T;             \
    typedef union hy_shared##_T hy_shared##_T;           \
    typedef union hy_weak##_T hy_weak##_T;               \
    typedef union hy_unsafe##_T hy_unsafe##_T;           \
    union hy_ref##_T {                                   \
        struct hy_pointer raw, safe_;                    \
        T *element_;                                     \
        const T *value_;                                 \
        hy_ref##_T *ref_;                                \
    };                                                   \
    union hy_mut##_T {                                   \
        struct hy_pointer raw, safe_;                    \
        T *element_, *value_;                            \
        HY_LENDS_(_T);                                   \
    };                                                   \
    union hy_owned##_T {                                 \
        struct hy_pointer raw, safe_, holder_, owned_;   \
        T *element_, *value_;                            \
        hy_owned##_T *self_;                             \
        hy_shared##_T *to_shared_;                       \
        char (*strength_)[1];                            \
        HY_LENDS_(_T);                                   \
    };                                                   \
    union hy_shared##_T {                                \
        struct hy_pointer raw, safe_, holder_, counted_; \
        T *element_;                                     \
        const T *value_;                                 \
        hy_shared##_T *self_;                            \
        hy_weak##_T *to_weak_;                           \
        char (*strength_)[1];                            \
        HY_LENDS_(_T);                                   \
    };                                                   \
    union hy_weak##_T {                                  \
        struct hy_pointer raw, holder_, counted_, weak_; \
        T *element_;                                     \
        hy_weak##_T *self_;                              \
        hy_shared##_T *to_shared_;                       \
        char (*strength_)[2];                            \
    };                                                   \
    union hy_unsafe##_T {                                \
        struct hy_pointer raw, unsafe_;                  \
        T *element_;                                     \
        hy_unsafe##_T *self_;                            \
        hy_owned##_T *to_owned_;                         \
    };                                                   \
    HY_END_(hy_end_owned##_T, hy_owned##_T)              \
    HY_END_(hy_end_shared##_T, hy_shared##_T)            \
    HY_END_(hy_end_weak##_T, hy_weak##_T)                \
    HY_WRAP_(hy_ref_to##_T, hy_ref##_T, const T)         \
    HY_WRAP_(hy_mut_to##_T, hy_mut##_T, T)               \
    HY_WRAP_(hy_from_raw##_T, hy_unsafe##_T, T)          \
    union hy_ref##_T

#define HY_LENDS_(_T) \
    hy_ref##_T *ref_; \
    hy_mut##_T *mut_; \
    hy_unsafe##_T *to_unsafe_

#define HY_END_(name, kind)                  \
    HY_INLINE_ void name(kind *p_)           \
    {                                        \
        hy_end_(&p_->raw, HY_IS_WEAK_(*p_)); \
    }

#define HY_WRAP_(name, kind, T)                       \
    HY_INLINE_ kind name(T *address_)                 \
    {                                                 \
        return HY_MAKE_(kind, hy_foreign_(address_)); \
    }

#define HY_FUNCTIONS_(T, _T, name, destructor)                                                      \
    HY_INLINE_ void hy_destructor##_T(void *value_)                                                 \
    {                                                                                               \
        void (*function_)(T *) = destructor;                                                        \
        if (function_)                                                                              \
            function_((T *)value_);                                                                 \
    }                                                                                               \
    HY_INLINE_ HY_MUST_USE_ hy_unsafe##_T hy_alloc##_T(size_t n_, size_t align_, const char *site_) \
    {                                                                                               \
        if (align_ && !(align_ & (align_ - 1)) && align_ < __alignof__(T))                          \
            align_ = __alignof__(T);                                                                \
        return HY_MAKE_(hy_unsafe##_T,                                                              \
                        hy_pointer_alloc(name, n_, sizeof(T), align_, hy_destructor##_T, site_));   \
    }                                                                                               \
    HY_INLINE_ HY_MUST_USE_ hy_owned##_T hy_new##_T(T value_, const char *site_)                    \
    {                                                                                               \
        struct hy_pointer cell_ = hy_alloc##_T(1, 1, site_).raw;                                    \
        if (cell_.address)                                                                          \
            hy_slot_init_(cell_, &value_, sizeof(T), site_);                                        \
        else                                                                                        \
            hy_destructor##_T(&value_);                                                             \
        return HY_MAKE_(hy_owned##_T, hy_pointer_adopt(cell_, site_));                              \
    }                                                                                               \
    HY_INLINE_ HY_MUST_USE_ hy_shared##_T hy_new_shared##_T(T value_, const char *site_)            \
    {                                                                                               \
        return HY_MAKE_(hy_shared##_T, hy_new##_T(value_, site_).raw);                              \
    }                                                                                               \
    HY_INLINE_ void hy_destroy_slot##_T(hy_unsafe##_T p_, ptrdiff_t index_, const char *site_)      \
    {                                                                                               \
        if (site_)                                                                                  \
            hy_pointer_destroy(HY_SLOT_(p_, index_), sizeof(T), hy_destructor##_T, site_);          \
        else                                                                                        \
            hy_destructor##_T(HY_SLOT_(p_, index_).address);                                        \
    }                                                                                               \
    HY_ASSERT_PLAIN_(T)
/* NOLINTEND(bugprone-macro-parentheses) */

/* bool is a macro in C, so it must not pass through HY_POINTERS. */
HY_DECLARE_POINTERS(bool);
HY_DEFINE_POINTERS(bool, NULL);
HY_POINTERS(char, NULL);
HY_POINTERS(short, NULL);
HY_POINTERS(int, NULL);
HY_POINTERS(unsigned, NULL);
HY_POINTERS(long, NULL);
HY_POINTERS(float, NULL);
HY_POINTERS(double, NULL);
HY_POINTERS(size_t, NULL);
HY_POINTERS(int8_t, NULL);
HY_POINTERS(int16_t, NULL);
HY_POINTERS(int32_t, NULL);
HY_POINTERS(int64_t, NULL);
HY_POINTERS(uint8_t, NULL);
HY_POINTERS(uint16_t, NULL);
HY_POINTERS(uint32_t, NULL);
HY_POINTERS(uint64_t, NULL);
