#include "runtime/printf.h"

#include "hsail/abi.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { FIELD_LIMIT = 1 << 16 };

struct cursor {
    const char *next, *end;
};

/* The format, or one argument. */
struct item {
    enum printf_item kind;
    unsigned element_size, count;
    const char *bytes;
};

/* One %..., parsed. */
struct conversion {
    char flags[6];
    int width, precision; /* precision is -1 if not given */
    unsigned count;       /* of a vector's elements; otherwise 1 */
    unsigned bits;        /* that the length modifier names; 0 without one */
    char letter;
};

static size_t bytes_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static bool take_word(struct cursor *cursor, uint32_t *word)
{
    if (bytes_left(cursor) < sizeof *word)
        return false;
    memcpy(word, cursor->next, sizeof *word);
    cursor->next += sizeof *word;
    return true;
}

static bool take_item(struct cursor *record, struct item *item)
{
    uint32_t tag = 0;
    if (!take_word(record, &tag))
        return false;
    *item = (struct item){(enum printf_item)(tag & 15), tag >> 4 & 15, tag >> 8, record->next};
    size_t size = round_up((size_t)item->element_size * item->count, 4);
    if (!is_power_of_two(item->element_size) || size > bytes_left(record))
        return false;
    record->next += size;
    return true;
}

static bool take_char(struct cursor *format, char wanted)
{
    if (!bytes_left(format) || *format->next != wanted)
        return false;
    format->next++;
    return true;
}

static uint64_t element_bits(const struct item *item, unsigned index)
{
    uint64_t bits = 0;
    memcpy(&bits, item->bytes + (size_t)index * item->element_size, item->element_size);
    return bits;
}

static int take_decimal(struct cursor *format)
{
    int number = 0;
    for (; bytes_left(format) && *format->next >= '0' && *format->next <= '9'; format->next++)
        number = MIN(number * 10 + (*format->next - '0'), FIELD_LIMIT);
    return number;
}

/* A width or precision: digits, or a star for the next argument. */
static int take_field(struct cursor *format, struct cursor *record)
{
    struct item item;
    if (!take_char(format, '*'))
        return take_decimal(format);
    if (!take_item(record, &item) || item.kind != PRINTF_INTEGER || item.count != 1)
        return 0;
    int64_t number = sign_extend(element_bits(&item, 0), 32);
    return (int)MAX(MIN(number, FIELD_LIMIT), -FIELD_LIMIT);
}

static unsigned take_length(struct cursor *format)
{
    if (take_char(format, 'h'))
        return take_char(format, 'h') ? 8 : take_char(format, 'l') ? 32 : 16;
    if (take_char(format, 'l')) {
        take_char(format, 'l');
        return 64;
    }
    return take_char(format, 'z') || take_char(format, 't') || take_char(format, 'j') ? 64 : 0;
}

static bool take_conversion(struct cursor *format, struct cursor *record, struct conversion *c)
{
    *c = (struct conversion){0};
    for (; bytes_left(format) && *format->next && strchr("-+ #0", *format->next); format->next++)
        if (!strchr(c->flags, *format->next))
            c->flags[strlen(c->flags)] = *format->next;
    c->width = take_field(format, record);
    c->precision = take_char(format, '.') ? take_field(format, record) : -1;
    c->count = take_char(format, 'v') ? (unsigned)take_decimal(format) : 1;
    c->bits = take_length(format);
    if (!bytes_left(format))
        return false;
    c->letter = *format->next++;
    return c->letter != 0;
}

static double element_value(const struct item *item, unsigned index)
{
    union {
        uint64_t bits;
        double f64;
        float f32;
    } value = {element_bits(item, index)};

    if (item->element_size != 2)
        return item->element_size == 8 ? value.f64 : value.f32;
    unsigned exponent = value.bits >> 10 & 31, fraction = value.bits & 1023;
    double magnitude = exponent ? (double)((uint64_t)(fraction | 1024) << (exponent - 1)) : fraction;
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return (value.bits >> 15 ? -magnitude : magnitude) * 0x1p-24;
}

/* False if the argument is not of the kind that the conversion prints. */
static bool print_element(struct text *out, const struct conversion *c, const struct item *item,
                          unsigned index)
{
    char spec[16];
    bool is_integer = item->kind == PRINTF_INTEGER;

    if (item->kind == PRINTF_FLOAT && strchr("fFeEgGaA", c->letter)) {
        (void)snprintf(spec, sizeof spec, "%%%s*.*%c", c->flags, c->letter);
        text_printf(out, spec, c->width, c->precision, element_value(item, index));
    } else if (is_integer && strchr("diouxX", c->letter)) {
        unsigned bits = MIN(c->bits ? c->bits : 32, item->element_size * 8);
        uint64_t value = element_bits(item, index) & low_bits(bits);
        (void)snprintf(spec, sizeof spec, "%%%s*.*ll%c", c->flags, c->letter);
        text_printf(out, spec, c->width, c->precision,
                    strchr("di", c->letter) ? (long long)sign_extend(value, bits) : (long long)value);
    } else if (is_integer && c->letter == 'c') {
        text_printf(out, strchr(c->flags, '-') ? "%-*c" : "%*c", c->width, (int)element_bits(item, index));
    } else if (is_integer && c->letter == 'p') {
        char digits[24];
        (void)snprintf(digits, sizeof digits, "0x%llx", (unsigned long long)element_bits(item, index));
        text_printf(out, strchr(c->flags, '-') ? "%-*s" : "%*s", c->width, digits);
    } else {
        return false;
    }
    return true;
}

static bool print_argument(struct text *out, const struct conversion *c, const struct item *item)
{
    if (item->kind == PRINTF_STRING && c->letter == 's') {
        int length = c->precision < 0 ? (int)item->count : MIN(c->precision, (int)item->count);
        text_printf(out, strchr(c->flags, '-') ? "%-*.*s" : "%*.*s", c->width, length, item->bytes);
        return true;
    }
    if (item->count != c->count)
        return false;
    for (unsigned i = 0; i < c->count; i++) {
        if (i)
            text_puts(out, ",");
        if (!print_element(out, c, item, i))
            return false;
    }
    return true;
}

static bool print_record(struct text *out, struct cursor record)
{
    struct item item;
    if (!take_item(&record, &item) || item.kind != PRINTF_STRING)
        return false;

    struct cursor format = {item.bytes, item.bytes + item.count};
    while (bytes_left(&format)) {
        const char *start = format.next;
        struct conversion conversion;
        if (!take_char(&format, '%') || take_char(&format, '%')) {
            format.next = MAX(format.next, start + 1);
            text_append(out, start, 1);
        } else if (!take_conversion(&format, &record, &conversion) || !take_item(&record, &item) ||
                   !print_argument(out, &conversion, &item)) {
            text_append(out, start, (size_t)(format.next - start)); /* shows the user which one is wrong */
        }
    }
    return true;
}

static bool print_records(struct text *out, struct cursor records)
{
    for (uint32_t size = 0; bytes_left(&records); records.next += size)
        if (!take_word(&records, &size) || size > bytes_left(&records) ||
            !print_record(out, (struct cursor){records.next, records.next + size}))
            return false;
    return true;
}

static uint32_t capacity_of(size_t size)
{
    return (uint32_t)MIN(size - PRINTF_HEADER_SIZE, (size_t)1 << 30) & ~3U;
}

void printf_buffer_init(void *buffer, size_t size)
{
    uint32_t header[] = {capacity_of(size), 0};
    memcpy(buffer, header, sizeof header);
}

size_t printf_buffer_used(const void *buffer, size_t size)
{
    uint32_t header[2];
    memcpy(header, buffer, sizeof header);
    return PRINTF_HEADER_SIZE + MIN(header[1], capacity_of(size));
}

bool printf_buffer_format(const void *buffer, size_t size, struct text *out)
{
    uint32_t header[2];
    memcpy(header, buffer, sizeof header);
    uint32_t used = MIN(header[1], capacity_of(size));
    const char *records = (const char *)buffer + PRINTF_HEADER_SIZE;

    /* The host program's decimal comma would be taken for a vector's separator. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t hosts = uselocale(plain);
    bool is_whole = print_records(out, (struct cursor){records, records + used});
    uselocale(hosts);
    if (plain)
        freelocale(plain);
    return is_whole && used == header[1];
}
