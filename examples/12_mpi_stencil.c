/* How a job outgrows one machine: mpirun -n 2 12_mpi_stencil
 *
 * Heat spreads through a plate from its hot left edge. Each rank has a band of rows, with one more above and
 * below: its halo, which the neighbours send before each step. Any number of ranks gives the same bits. */
#include <halyard/halyard.h>
#include <mpi.h>
#include <stdio.h>

enum { ROWS = 45, COLUMNS = 50, STEPS = 60 };

struct band {
    int first, rows;  /* of the plate, without the halo */
    int above, below; /* ranks */
};

static struct band band_of(int rank, int ranks)
{
    int first = ROWS * rank / ranks, end = ROWS * (rank + 1) / ranks;
    return (struct band){first, end - first, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                         rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
}

/* A rank that simply returned would leave the others waiting for it. */
static void synchronize(hy_context context)
{
    if (hy_report(hy_synchronize(context)))
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void pass_row(hy_tensor(float) cells, int sent, int to, int received, int from)
{
    MPI_Sendrecv(&hy_at(cells, sent, 0), COLUMNS, MPI_FLOAT, to, 0, &hy_at(cells, received, 0), COLUMNS,
                 MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Adds this rank's rows to a plate of zeros. */
static void simulate(struct band band, hy_tensor(float) plate)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) relax = hy_compile(context, HY_BESIDE("12_mpi_stencil.cl"), "relax");
    hy_host_buffer(float) a = hy_host_buffer_new(context, float, (band.rows + 2) * COLUMNS);
    hy_host_buffer(float) b = hy_host_buffer_new(context, float, (band.rows + 2) * COLUMNS);
    synchronize(context);

    hy_tensor(float)
        cells[2] = {hy_tensor_of(a, band.rows + 2, COLUMNS), hy_tensor_of(b, band.rows + 2, COLUMNS)};
    for (int y = 1; y <= band.rows; y++)
        hy_at(cells[0], y, 0) = hy_at(cells[1], y, 0) = (float)(100 + band.first + y);

    for (int step = 0; step < STEPS; step++) {
        hy_tensor(float) now = cells[step % 2], next = cells[(step + 1) % 2];
        pass_row(now, 1, band.above, band.rows + 1, band.below);
        pass_row(now, band.rows, band.below, 0, band.above);
        hy_launch(context, relax, hy_grid_for(COLUMNS - 2, band.rows), hy_block(16, 4), next, now);
        synchronize(context);
    }
    hy_tensor_copy(hy_slice(plate, 0, band.first, band.first + band.rows),
                   hy_slice(cells[STEPS % 2], 0, 1, band.rows + 1));
}

static void print_summary(hy_tensor(float) plate)
{
    uint32_t checksum = 0;
    for (int y = 0; y < ROWS; y++) {
        for (int x = 0; x < COLUMNS; x++) {
            uint32_t bits;
            memcpy(&bits, &hy_at(plate, y, x), sizeof bits);
            checksum = checksum * 31 + bits;
        }
    }
    printf("%.4f in the middle row; checksum %08x\n", hy_at(plate, ROWS / 2, 3), checksum);
}

int main(int argc, char **argv)
{
    static float mine[ROWS * COLUMNS], all[ROWS * COLUMNS];
    int rank, ranks, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading); /* Halyard's threads never call MPI */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > ROWS) {
        fprintf(stderr, "%d ranks are more than the plate has rows\n", ranks);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }

    simulate(band_of(rank, ranks), hy_tensor_over(mine, ROWS, COLUMNS));
    MPI_Reduce(mine, all, ROWS * COLUMNS, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        print_summary(hy_tensor_over(all, ROWS, COLUMNS));
    MPI_Finalize();
    return 0;
}
