/* What a checked launch has recorded, in words. */
#include "runtime/report.h"

#include "runtime/check/parts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_LIMIT = 10 };

struct finding {
    const struct check_site *site;
    struct check_record record;
};

struct reporter {
    const struct checked_launch *checked;
    const struct dispatch *dispatch;
    const struct ir_kernel *kernel;
    struct diag diag;
    struct text words; /* of the message in hand */
};

/* ---- Names and places ---- */

static void name_memory(struct reporter *r, uint64_t bounds)
{
    static const char *const defaults[] = {"memory", "local memory", "private memory"};
    static const char *const spaces[IR_SPACE_SCRATCH] = {
        "", "", "", [IR_SPACE_GROUP] = "local ", [IR_SPACE_PRIVATE] = "private "};
    const struct ir_object *object =
        bounds < r->kernel->objects.count ? &r->kernel->objects.items[bounds] : NULL;
    if (!object)
        text_puts(&r->words, defaults[bounds - r->kernel->objects.count]);
    else if (object->argument >= 0)
        text_printf(&r->words, "argument '%s'", r->dispatch->kernel->face.abi->args[object->argument].name);
    else
        text_printf(&r->words, "%svariable '%s'", spaces[object->space], object->name);
}

static void find_ids(const struct reporter *r, uint64_t number, uint64_t ids[3])
{
    const struct launch *launch = &r->dispatch->launch;
    uint64_t group = number / group_step(launch), local = number % group_step(launch);
    for (unsigned d = 0; d < 3; d++) {
        uint64_t first = group % launch->group_count[d] * launch->group[d],
                 size = MIN(launch->group[d], launch->grid[d] - first);
        ids[d] = r->kernel->observes_group ? first + local % size : number % launch->grid[d];
        number /= launch->grid[d];
        group /= launch->group_count[d];
        local /= size;
    }
}

static void name_work_item(struct reporter *r, uint64_t number)
{
    const struct launch *launch = &r->dispatch->launch;
    uint64_t ids[3], offsets[3] = {0};
    find_ids(r, number, ids);
    if (r->kernel->global_offset_at >= 0)
        memcpy(offsets, r->checked->kernarg + r->kernel->global_offset_at, sizeof offsets);
    for (unsigned d = 0; d < MIN(launch->dimensions, 3); d++)
        text_printf(&r->words, "%s%" PRIu64, d ? ", " : "work-item (", ids[d] + offsets[d]);
    for (unsigned d = 0; d < MIN(launch->dimensions, 3); d++)
        text_printf(&r->words, "%s%" PRIu64, d ? ", " : ") of work-group (", ids[d] / launch->group[d]);
    text_puts(&r->words, ")");
}

/* Ends the message in hand, with its line of source. */
static void say(struct reporter *r, bool is_error, uint32_t number)
{
    struct source_loc loc = r->kernel->locs.items[number];
    struct text source = {0};
    if (is_error)
        diag_error(&r->diag, loc, "kernel '%s' %s", r->kernel->name, text_string(&r->words));
    else
        diag_note(&r->diag, loc, "%s", text_string(&r->words));
    if (loc.file && loc.line)
        find_source(r->dispatch->kernel->face.executable->program, loc.file, &source);
    if (source.length)
        diag_caret(&r->diag, loc, source.chars, source.length);
    text_free(&source);
    text_free(&r->words);
}

static void say_who(struct reporter *r, uint64_t work_item)
{
    text_puts(&r->words, "in ");
    name_work_item(r, work_item);
    say(r, false, 0);
}

/* ---- Each kind of finding ---- */

static void explain_refusal(struct reporter *r, const struct finding *f, const struct check_bounds *bounds)
{
    enum check_flaw flaw = r->checked->flaws[f->record.bounds];
    if (flaw)
        text_puts(&r->words, flaw == FLAW_NULL ? ", which is null" : ", which has been freed");
    else if (f->record.offset > bounds->readable || bounds->readable - f->record.offset < f->site->size)
        text_printf(&r->words, ", which has %" PRIu64 " bytes", bounds->readable);
    else if (f->site->writes && !bounds->writable)
        text_puts(&r->words, ", which is read-only");
    else
        text_printf(&r->words, ", which is not aligned to %u bytes", f->site->alignment);
}

static void describe_access(struct reporter *r, const struct finding *f)
{
    const struct check_bounds *bounds = &bounds_of(r->checked)[f->record.bounds];
    text_printf(&r->words, "%s %u byte%s at ", f->site->writes ? "writes" : "reads", f->site->size,
                f->site->size > 1 ? "s" : "");
    if (!is_unbounded(bounds)) {
        text_printf(&r->words, "offset %" PRId64 " of ", (int64_t)f->record.offset);
    } else {
        text_printf(&r->words, "address 0x%" PRIx64, bounds->low + f->record.offset);
        if (f->record.offset >= bounds->readable) {
            text_puts(&r->words, bounds->low + f->record.offset < bounds->low ? ", through a null pointer"
                                                                              : ", through a wild pointer");
            return;
        }
        text_puts(&r->words, " of ");
    }
    name_memory(r, f->record.bounds);
    if (f->site->kind == CHECK_ACCESS)
        explain_refusal(r, f, bounds);
    else
        text_puts(&r->words,
                  f->site->kind == CHECK_RACE ? ", in a data race" : ", which nothing has written yet");
}

static const struct check_site *rival_of(const struct reporter *r, const struct finding *f)
{
    uint32_t number = f->record.other & TAG_SITE_MASK;
    return f->site->kind == CHECK_RACE && number < TAG_SITE_MASK ? &r->kernel->checks->sites.items[number - 1]
                                                                 : NULL;
}

static void show_access(struct reporter *r, const struct finding *f)
{
    describe_access(r, f);
    say(r, true, f->site->loc);
    say_who(r, f->record.work_item);
    if (f->site->kind == CHECK_RACE) {
        const struct check_site *rival = rival_of(r, f);
        name_work_item(r, f->record.other >> 32);
        text_printf(&r->words, " %s, with no barrier between them",
                    !rival          ? "uses it too"
                    : rival->writes ? "writes it here"
                                    : "reads it here");
        say(r, false, rival ? rival->loc : 0);
    }
    if (f->record.count > 1)
        diag_note(&r->diag, NO_LOC, "and %" PRIu64 " more like it", f->record.count - 1);
}

static void show_barrier(struct reporter *r, const struct check_record *record)
{
    uint64_t mine = record->offset, other = record->other;
    text_puts(&r->words, "has a barrier that only some work-items of a group reach");
    say(r, true, (uint32_t)(mine ? mine : other));
    name_work_item(r, record->work_item);
    text_puts(&r->words, !mine    ? " ended without reaching it"
                         : !other ? " reached it, but another had ended"
                                  : " reached it, while another waited at this one");
    say(r, false, mine ? (uint32_t)other : 0);
}

/* ---- All of them ---- */

static bool is_same_place(const struct reporter *r, const struct check_site *a, const struct check_site *b)
{
    struct source_loc x = r->kernel->locs.items[a->loc], y = r->kernel->locs.items[b->loc];
    return x.line == y.line && x.column == y.column && a->writes == b->writes &&
           (x.file == y.file || (x.file && y.file && strcmp(x.file, y.file) == 0));
}

/* Unrolling, inlining and vectors make many sites of one access in the source. */
static bool is_repeat(const struct reporter *r, const struct finding *a, const struct finding *b)
{
    return a->site->kind == b->site->kind && a->record.bounds == b->record.bounds &&
           is_same_place(r, a->site, b->site);
}

/* False if there is no room for it. */
static bool fold_in(const struct reporter *r, struct finding found, struct finding findings[SHOWN_LIMIT],
                    unsigned *count)
{
    for (struct finding *known = findings; known < findings + *count; known++)
        if (is_repeat(r, known, &found)) {
            uint64_t both = known->record.count + found.record.count;
            if (found.record.work_item < known->record.work_item)
                *known = found;
            known->record.count = both;
            return true;
        }
    if (*count == SHOWN_LIMIT)
        return false;
    findings[(*count)++] = found;
    return true;
}

void report_findings(const struct checked_launch *checked)
{
    struct dispatch *dispatch = checked->dispatch;
    struct reporter r = {.checked = checked, .dispatch = dispatch, .kernel = kernel_of(checked)};
    const struct ir_checks *checks = r.kernel->checks;
    const struct check_record *records = (const struct check_record *)(checked->kernarg + checks->records_at);
    struct finding findings[SHOWN_LIMIT];
    unsigned count = 0;
    bool has_more = false;
    for (uint32_t i = 0; i < checks->sites.count; i++)
        if (records[i].count)
            has_more |= !fold_in(&r, (struct finding){&checks->sites.items[i], records[i]}, findings, &count);
    if (!count)
        return;

    /* Once barriers are out of step, so is the order that races are judged by. */
    bool is_out_of_step = findings->site->kind == CHECK_BARRIER;
    for (const struct finding *f = findings; f < findings + count; f++)
        if (f->site->kind == CHECK_BARRIER)
            show_barrier(&r, &f->record);
        else if (f->site->kind == CHECK_ACCESS || !is_out_of_step)
            show_access(&r, f);
    if (has_more)
        diag_note(&r.diag, NO_LOC, "only the first %d places are shown", SHOWN_LIMIT);
    fputs(diag_string(&r.diag), stderr);
    diag_free(&r.diag);
    dispatch->status =
        report(&dispatch->log, HYRT_KERNEL_FAILED,
               "kernel '%s' failed its checks; the report is on standard error", r.kernel->name);
}
