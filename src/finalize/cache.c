/* An entry is one file, put in place by renaming, so processes need no locks. The files are spread over
 * shelves, each with its share of the size limit, so that storing one need only look at a few others. */
#include "finalize/cache.h"

#include "base/file.h"
#include "finalize/word_list.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FORMAT_VERSION = 1, SHELF_COUNT = 64, SHELF_BYTES = 4 << 20, NAME_DIGITS = 32, DISK_BLOCK = 4096 };

/* The module, the log and the list of inputs follow. */
struct entry_header {
    char magic[4];
    uint32_t version;
    uint64_t checksum; /* of all after it */
    struct cache_key key, inputs_hash;
    uint64_t module_size, log_size;
};

static const struct entry_header blank_header = {.magic = {'H', 'Y', 'C', 'E'}, .version = FORMAT_VERSION};

struct cache_key cache_key(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct cache_key){hash.low64, hash.high64};
}

static bool same_key(struct cache_key a, struct cache_key b)
{
    return a.low == b.low && a.high == b.high;
}

bool cache_is_repeatable(const char *bytes, size_t size)
{
    static const char *const fickle[] = {"__DATE__", "__TIME", "__has_include"};
    for (size_t i = 0; size && i < COUNT_OF(fickle); i++)
        if (memmem(bytes, size, fickle[i], strlen(fickle[i])))
            return false;
    return true;
}

/* False if the user has no place for a cache. */
static bool entry_path(struct cache_key key, struct text *path)
{
    const char *own = secure_getenv("HALYARD_CACHE_DIR");
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (own && *own)
        text_puts(path, own);
    else if (caches && *caches == '/')
        text_printf(path, "%s/halyard", caches);
    else if (home && *home)
        text_printf(path, "%s/.cache/halyard", home);
    else
        return false;
    text_printf(path, "/%02x/%016" PRIx64 "%016" PRIx64, (unsigned)(key.low % SHELF_COUNT), key.high,
                key.low);
    return !path->failed;
}

static uint64_t entry_checksum(const struct text *entry)
{
    size_t skipped = offsetof(struct entry_header, key);
    return cache_key(entry->chars + skipped, entry->length - skipped).low;
}

static bool is_earlier(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* False if an input is not fit to depend on. `started` may be NULL. */
static bool hash_inputs(const struct text *inputs, const struct timespec *started, struct cache_key *hash)
{
    *hash = (struct cache_key){0};
    for (const char *path = list_first(inputs); path; path = list_next(inputs, path)) {
        struct cache_key chain[2] = {*hash};
        struct stat file;
        if (stat(path, &file) == 0 && !S_ISDIR(file.st_mode)) {
            struct text contents = {0};
            bool is_fit = S_ISREG(file.st_mode) && file_read(path, &contents) == 0;
            if (is_fit && started)
                is_fit = cache_is_repeatable(contents.chars, contents.length) && stat(path, &file) == 0 &&
                         is_earlier(file.st_ctim, *started);
            chain[1] = cache_key(contents.chars, contents.length);
            text_free(&contents);
            if (!is_fit)
                return false;
        }
        *hash = cache_key(chain, sizeof chain);
    }
    return true;
}

static bool unpack(const struct text *entry, struct cache_key key, struct text *module, struct text *log)
{
    struct entry_header header;
    if (entry->length < sizeof header)
        return false;
    memcpy(&header, entry->chars, sizeof header);
    size_t size = entry->length - sizeof header;
    if (memcmp(&header, &blank_header, offsetof(struct entry_header, checksum)) != 0 ||
        header.checksum != entry_checksum(entry) || !same_key(header.key, key) || header.module_size > size ||
        header.log_size > size - header.module_size)
        return false;

    char *body = entry->chars + sizeof header;
    size_t inputs_at = header.module_size + header.log_size;
    struct cache_key hash;
    if (!hash_inputs(&(struct text){.chars = body + inputs_at, .length = size - inputs_at}, NULL, &hash) ||
        !same_key(hash, header.inputs_hash))
        return false;
    text_append(module, body, header.module_size);
    text_append(log, body + header.module_size, header.log_size);
    return true;
}

bool cache_load(struct cache_key key, struct text *module, struct text *log)
{
    struct text path = {0}, entry = {0};
    bool is_hit =
        entry_path(key, &path) && file_read(path.chars, &entry) == 0 && unpack(&entry, key, module, log);
    text_free(&entry);
    text_free(&path);
    return is_hit;
}

struct shelved {
    struct timespec used;
    uint64_t size;
    char name[NAME_DIGITS + 32]; /* with room for a temporary file's suffix */
};

static int newest_first(const void *left, const void *right)
{
    const struct shelved *a = left, *b = right;
    return is_earlier(a->used, b->used) - is_earlier(b->used, a->used);
}

/* Only files named as we name them, which includes what a killed writer has left. */
static void list_shelf(DIR *shelf, struct text *files)
{
    int fd = dirfd(shelf);
    for (const struct dirent *entry; fd >= 0 && (entry = readdir(shelf));) {
        struct shelved file = {0};
        struct stat status;
        size_t length = strlen(entry->d_name);
        if (strspn(entry->d_name, "0123456789abcdef") != NAME_DIGITS || length >= sizeof file.name ||
            fstatat(fd, entry->d_name, &status, 0))
            continue;
        file.used = is_earlier(status.st_atim, status.st_mtim) ? status.st_mtim : status.st_atim;
        file.size = round_up((uint64_t)status.st_size, DISK_BLOCK);
        memcpy(file.name, entry->d_name, length);
        text_append(files, &file, sizeof file);
    }
}

/* False if it cannot tell how full the shelf is. */
static bool make_room(const char *path, uint64_t needed)
{
    DIR *shelf = opendir(path);
    if (!shelf)
        return false;
    struct text list = {0};
    list_shelf(shelf, &list);
    struct shelved *files = (struct shelved *)list.chars;
    size_t count = list.length / sizeof *files;
    if (count)
        qsort(files, count, sizeof *files, newest_first);
    for (size_t i = 0; i < count; i++)
        if ((needed += files[i].size) > SHELF_BYTES)
            unlinkat(dirfd(shelf), files[i].name, 0);
    bool is_whole = !list.failed;
    text_free(&list);
    closedir(shelf);
    return is_whole;
}

static void make_folders(char *path)
{
    char *slash = strrchr(path, '/');
    if (mkdir(path, 0700) == 0 || errno != ENOENT || !slash || slash == path)
        return;
    *slash = '\0';
    make_folders(path);
    *slash = '/';
    mkdir(path, 0700);
}

static void shelve(char *path, const struct text *entry)
{
    char *slash = strrchr(path, '/');
    *slash = '\0';
    make_folders(path);
    if (!make_room(path, round_up(entry->length, DISK_BLOCK)))
        return;
    *slash = '/';
    (void)file_replace(path, entry->chars, entry->length);
    /* Another process may have taken the same room. */
    *slash = '\0';
    make_room(path, 0);
}

void cache_store(struct cache_key key, const struct text *module, const struct text *log,
                 const struct text *inputs, struct timespec started)
{
    struct entry_header header = blank_header;
    header.key = key;
    header.module_size = module->length;
    header.log_size = log->length;
    if (!hash_inputs(inputs, &started, &header.inputs_hash))
        return;

    struct text path = {0}, entry = {0};
    text_append(&entry, &header, sizeof header);
    text_append(&entry, text_string(module), module->length);
    text_append(&entry, text_string(log), log->length);
    text_append(&entry, text_string(inputs), inputs->length);
    if (!entry.failed && entry.length <= SHELF_BYTES && entry_path(key, &path)) {
        header.checksum = entry_checksum(&entry);
        memcpy(entry.chars, &header, sizeof header);
        shelve(path.chars, &entry);
    }
    text_free(&entry);
    text_free(&path);
}
