/* guest CODE IMAGE TILES: runs at most so many tiles of the job, and leaves the results in the image's file.
 */
#include "job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void entry(uint64_t launch, uint64_t frame, uint32_t x, uint32_t y, uint32_t z, uint32_t count);

static void *map_at(uintptr_t address, const char *path, int protection)
{
    int file = open(path, O_RDWR);
    if (file < 0)
        abort();
    void *wanted = (void *)address; /* NOLINT(performance-no-int-to-ptr): both files hold addresses */
    if (mmap(wanted, (size_t)lseek(file, 0, SEEK_END), PROT_READ | protection, MAP_SHARED, file, 0) != wanted)
        abort();
    return wanted;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    entry *code = (entry *)map_at(CODE_ADDRESS, argv[1], PROT_EXEC);
    const struct job *job = map_at(IMAGE_ADDRESS, argv[2], PROT_WRITE);
    uint32_t tiles = (uint32_t)strtoul(argv[3], NULL, 10);
    for (uint32_t y = job->y, count; tiles && y < job->rows; y++, tiles -= count) {
        count = tiles < job->row_tiles ? tiles : job->row_tiles;
        code(job->launch, job->frame, 0, y, job->z, count);
    }
    return 0;
}
