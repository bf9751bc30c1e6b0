/* coverage LOG: names each opcode of HSAIL 1.0 whose number is not on a line of the log. */
#include "base/file.h"
#include "hsail/brig.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct text log = {0};
    text_puts(&log, "\n");
    int missing = argc != 2 || file_read(argv[1], &log);
    for (unsigned opcode = 0; opcode <= BRIG_OPCODE_WAVEID; opcode++) {
        char line[16];
        snprintf(line, sizeof line, "\n%u\n", opcode);
        if (!strstr(text_string(&log), line)) {
            printf("no test runs %s\n", hsail_opcode_name((BrigOpcode16_t)opcode));
            missing = 1;
        }
    }
    text_free(&log);
    return missing;
}
