/* A list of strings in a text, each with its final zero. */
#pragma once

#include "base/text.h"

#include <string.h>

static inline void list_add(struct text *list, const char *word, size_t length)
{
    text_append(list, word, length);
    text_append(list, "", 1);
}

static inline const char *list_first(const struct text *list)
{
    return list->length ? list->chars : NULL;
}

/* NULL after the last. */
static inline const char *list_next(const struct text *list, const char *word)
{
    word += strlen(word) + 1;
    return word < list->chars + list->length ? word : NULL;
}

static inline bool list_has(const struct text *list, const char *word, size_t length)
{
    for (const char *other = list_first(list); other; other = list_next(list, other))
        if (strncmp(other, word, length) == 0 && !other[length])
            return true;
    return false;
}
