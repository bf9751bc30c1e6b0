/* executor FILE-NUMBER: runs, under qemu, the code that a test on another processor sends it. The file is
 * their shared memory. Each call is answered with a byte, 1 if it went well. */
#include "call.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    uint8_t *memory = argc == 2 ? map_guarded((int)strtol(argv[1], NULL, 10)) : NULL;
    void *code = NULL;
    size_t size = 0;
    for (struct call_request request; memory && fread(&request, sizeof request, 1, stdin);) {
        if (request.code_size) {
            void *bytes = malloc(request.code_size);
            if (!bytes || !fread(bytes, request.code_size, 1, stdin))
                abort();
            if (code)
                munmap(code, size);
            code = map_code(bytes, size = request.code_size);
            free(bytes);
        }
        putchar(code && call_code(code, memory, request.spill_size));
        fflush(stdout);
    }
    return !memory;
}
