/* A kernel here checks itself, and leaves in out[0] the line of the first check that failed, or 0. */

/* The value, in a way that the compiler cannot see through. */
#define HIDE(T, ...)                     \
    ({                                   \
        volatile T hidden = __VA_ARGS__; \
        hidden;                          \
    })

#define EXPECT(...) (out[0] = out[0] || (__VA_ARGS__) ? out[0] : __LINE__)

/* Exactly, in every bit of every element. */
#define EXPECT_BITS(T, a, b) EXPECT(all(as_##T(a) == as_##T(b)))
