/* Builds the words of a call of ./emulate, and runs it. The files that it names are in a folder of its own.
 */
#pragma once

#include "base/text.h"

enum { EXIT_SKIPPED = 77, MAX_WORDS = 256 };

struct emulation {
    char *folder;
    char *words[MAX_WORDS];
    unsigned word_count;
};

/* Makes the folder, and the first two words. */
struct emulation emulation_open(const char *target);
/* Removes the folder. */
void emulation_close(struct emulation *e);

/* Returns the word. */
const char *add_word(struct emulation *e, const char *format, ...) PRINTF_LIKE(2, 3);
void add_bytes(struct emulation *e, const void *bytes, size_t size);
/* "X,Y" for two dimensions. */
void add_sizes(struct emulation *e, unsigned dimensions, size_t x, size_t y, size_t z);

void write_file(const char *path, const void *bytes, size_t size);
/* The file must have this size. */
void read_file(const char *path, void *bytes, size_t size);

/* Runs a program from PATH, or by its path, and gives its exit status. */
int run_program(char *const words[]);
