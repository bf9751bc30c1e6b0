#include "cli/explain.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X(id, text) text,
static const char *const subject_names[] = {SIMT_SUBJECTS(X)};
static const char *const manner_names[] = {SIMT_MANNERS(X)};
#undef X

static const char *file_of(struct source_loc loc)
{
    return loc.file ? loc.file : "";
}

static int compare_lines(struct source_loc a, struct source_loc b)
{
    int order = strcmp(file_of(a), file_of(b));
    return order ? order : (a.line > b.line) - (a.line < b.line);
}

static int compare_remarks(const void *first, const void *second)
{
    const struct simt_remark *a = first, *b = second;
    int order = compare_lines(a->loc, b->loc);
    if (order)
        return order;
    return a->subject != b->subject ? (int)a->subject - (int)b->subject : (int)a->manner - (int)b->manner;
}

/* The line's text too, if the file is still there. */
static void print_line(struct source_loc loc)
{
    struct text source = {0};
    const char *line = loc.line && file_read_to_quote(file_of(loc), &source) ? source.chars : NULL;
    for (uint32_t number = 1; line && number < loc.line; number++)
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    line = line ? line + strspn(line, " \t") : "";
    printf("%s:%u: %.*s\n", file_of(loc), loc.line, (int)strcspn(line, "\r\n"), line);
    text_free(&source);
}

static void print_widths(const struct simt_report *simt)
{
    if (simt->is_coroutine)
        puts("    barriers: the slow way, since one is under a condition that is not known to be uniform");
    for (uint32_t i = 0; i < simt->wavefronts.count; i++) {
        const struct simt_wavefront *wavefront = &simt->wavefronts.items[i];
        if (i && wavefront->across == wavefront[-1].across && wavefront->down == wavefront[-1].down)
            continue;
        printf("    width");
        if (i)
            printf(" from line %u", wavefront->start.line);
        printf(": %u (%u lane%s, %u across, %u down)\n", simt->lanes * wavefront->across * wavefront->down,
               simt->lanes, simt->lanes == 1 ? "" : "s", wavefront->across, wavefront->down);
    }
}

void print_explanation(struct finalize_report *report)
{
    struct simt_report *simt = &report->simt;
    print_widths(simt);
    printf("    spills: %u stores, %u reloads\n", report->spill_count, report->reload_count);
    if (simt->remarks.count)
        qsort(simt->remarks.items, simt->remarks.count, sizeof *simt->remarks.items, compare_remarks);

    for (uint32_t i = 0; i < simt->remarks.count; i++) {
        const struct simt_remark *remark = &simt->remarks.items[i];
        if (i && compare_remarks(remark, remark - 1) == 0)
            continue;
        if (!i || compare_lines(remark->loc, remark[-1].loc) != 0)
            print_line(remark->loc);
        bool scatters = remark->subject == SIMT_STORE && remark->manner == SIMT_GATHERED;
        printf("    %s: %s\n", subject_names[remark->subject],
               scatters ? "scattered" : manner_names[remark->manner]);
    }
}
