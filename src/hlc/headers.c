/* Headers that come with the source rather than from files, as clCompileProgram's do. Clang sees them
 * through an overlay on the current folder, which is searched first. */
#include "hlc/hlc.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* One that clang inherits, or -1. */
static int file_with(const char *chars, size_t size)
{
    int file = memfd_create("header", 0);
    return file >= 0 && pwrite(file, chars, size, 0) == (ssize_t)size ? file : -1;
}

/* Of two with one name, the first counts. */
static bool is_hidden(const struct hlc *hlc, const struct header *header)
{
    for (const struct header *earlier = hlc->options.headers.items; earlier < header; earlier++)
        if (strcmp(earlier->name, header->name) == 0)
            return true;
    return false;
}

static bool add_to_overlay(struct hlc *hlc, const struct header *header, struct text *overlay)
{
    char here[PATH_MAX] = ""; /* clang resolves ".." only in an absolute name */
    if (*header->name != '/' && !getcwd(here, sizeof here))
        return false;
    const char *path = arena_printf(&hlc->arena, "%s%s%s", here, strlen(here) > 1 ? "/" : "", header->name);
    int file = file_with(header->text, header->size);

    text_puts(overlay, "{type: file, name: \"");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        text_printf(overlay, *c < ' ' || *c == '"' || *c == '\\' ? "\\x%02x" : "%c", *c);
    text_printf(overlay, "\", external-contents: \"/proc/self/fd/%d\"},\n", file);
    return file >= 0;
}

static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

bool take_headers(struct hlc *hlc, struct text *input)
{
    struct text overlay = {0};
    bool is_made = true;

    if (!hlc->options.headers.count)
        return true;
    allow_many_files();
    text_puts(&overlay, "{version: 0, use-external-names: false, roots: [\n");
    for (uint32_t i = hlc->options.headers.count; is_made && i-- > 0;) {
        struct header *header = &hlc->options.headers.items[i];
        header->size = MIN(header->size, input->length);
        input->length -= header->size;
        header->text = arena_string(&hlc->arena, text_string(input) + input->length, header->size);
        is_made = is_hidden(hlc, header) || add_to_overlay(hlc, header, &overlay);
    }
    text_puts(&overlay, "]}\n");
    int file = is_made && !overlay.failed ? file_with(overlay.chars, overlay.length) : -1;
    text_free(&overlay);
    if (file < 0)
        return diag_error(&hlc->diag, NO_LOC, "cannot pass on the embedded headers: %s", strerror(errno));
    hlc->options.overlay = arena_printf(&hlc->arena, "-ivfsoverlay/proc/self/fd/%d", file);
    return true;
}
