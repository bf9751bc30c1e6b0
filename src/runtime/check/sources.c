/* The text of the last sources to have been compiled, which a module does not carry. */
#include "base/file.h"
#include "finalize/cache.h"
#include "runtime/check/parts.h"
#include "runtime/fork_guard.h"

#include <string.h>

enum { KEPT_SOURCES = 256 };

static struct {
    pthread_mutex_t lock;
    struct kept_source {
        struct cache_key module;
        struct text name, text;
    } items[KEPT_SOURCES];
    unsigned next;
} sources = {.lock = PTHREAD_MUTEX_INITIALIZER};

GUARD_AGAINST_FORK(&sources.lock, NULL);

void check_remember_source(const struct hyrt_source *source, const struct text *brig)
{
    pthread_mutex_lock(&sources.lock);
    struct kept_source *kept = &sources.items[sources.next++ % KEPT_SOURCES];
    text_free(&kept->name);
    text_free(&kept->text);
    kept->module = cache_key(brig->chars, brig->length);
    text_puts(&kept->name, source->name ? source->name : "<source>");
    text_append(&kept->text, source->text, source->size);
    pthread_mutex_unlock(&sources.lock);
}

void find_source(const struct hsail_program *program, const char *name, struct text *text)
{
    /* Linked objects may all have one name, so only a lone module's source is sure. */
    struct cache_key key = cache_key(program->modules[0]->bytes, program->modules[0]->size);
    pthread_mutex_lock(&sources.lock);
    for (const struct kept_source *kept = sources.items; kept < sources.items + KEPT_SOURCES; kept++)
        if (program->module_count == 1 && !text->length && memcmp(&kept->module, &key, sizeof key) == 0 &&
            strcmp(text_string(&kept->name), name) == 0)
            text_append(text, kept->text.chars, kept->text.length);
    pthread_mutex_unlock(&sources.lock);
    if (!text->length && !file_read_to_quote(name, text))
        text_free(text);
}
