/* Tensor code that runs unchanged as C, as C++ and in a kernel. Each scene looks at a 5 x 7 tensor whose
 * element (i, j) is 10 i + j, and notes what it sees in a row of the results. */
#pragma once

#include <halyard/tensor.h>

#ifdef __OPENCL_VERSION__
#define GLOBAL global
#else
#define GLOBAL
#endif

enum { HEIGHT = 5, WIDTH = 7, MAX_NOTES = 16 };

struct notes {
    hy_tensor(GLOBAL int) row;
    int count;
};

static inline void note(struct notes *notes, hy_index value)
{
    hy_at(notes->row, notes->count++) = (int)value;
}

static inline void note_matrix(struct notes *notes, hy_tensor(GLOBAL const int) t)
{
    note(notes, hy_dim(t, 0));
    note(notes, hy_dim(t, 1));
    for (int i = 0; i < hy_dim(t, 0); i++)
        for (int j = 0; j < hy_dim(t, 1); j++)
            note(notes, hy_at(t, i, j));
}

#define SCENE(name) static inline void name(struct notes *notes, hy_tensor(GLOBAL const int) t)

SCENE(edge_tile)
{
    hy_let corner = hy_tile(t, (2, 4), (2, 1));
    note_matrix(notes, corner);
    note(notes, hy_extent(corner, 1));
    note(notes, hy_inside(corner, 0, 2));
    note(notes, hy_inside(corner, 0, 3));
    note(notes, hy_inside(corner, -1, 0));
    note(notes, hy_size(hy_tile(t, (2, 4), (3, 0))));
}

SCENE(tile_stays_in_its_parent)
{
    note_matrix(notes, hy_tile(hy_tile(t, (3, 3), (0, 1)), (2, 2), (1, 1)));
}

SCENE(fragments)
{
    note_matrix(notes, hy_distribute(t, (2, 4), (1, 2)));
    note_matrix(notes, hy_distribute(t, (2, 4), (0, 3)));
    note(notes, hy_size(hy_distribute(t, (2, 4), (0, 4))));
}

SCENE(thread_layouts)
{
    note_matrix(notes, hy_distribute_by(t, HY_ROW_MAJOR(2, 4), 5));
    note_matrix(notes, hy_distribute_by(t, HY_COL_MAJOR(2, 4), 5));
    note(notes, hy_size(hy_distribute_by(t, HY_COL_MAJOR(2, 4), 8)));
}

SCENE(vectors)
{
    hy_vector(int, 4) row = hy_load_vector(4, hy_vectorize(t, (1, 4)), 3, 1);
    hy_vector(int, 4) square = hy_load_vector(4, hy_vectorize(t, (2, 2)), 1, 2);
    for (int i = 0; i < 4; i++)
        note(notes, (row + square)[i]);
    note_matrix(notes, hy_element(hy_vectorize(hy_distribute(t, (1, 2), (0, 1)), (1, 2)), 4, 0));
}

SCENE(stored_vectors)
{
    hy_private_tensor(row, int, 8);
    hy_tensor_fill(row, -1);
    hy_store_vector(hy_load_vector(4, hy_vectorize(t, (4, 1)), 0, 2),
                    hy_vectorize(hy_slice(row, 0, 0, 7), (4)), 1);
    for (int i = 3; i < 8; i++)
        note(notes, hy_at(row, i));
}

SCENE(slices)
{
    note_matrix(notes, hy_transpose(hy_slice(hy_slice(t, 0, 1, 3), 1, 5, 9)));
    note(notes, hy_at(hy_select(t, 1, 6), 4));
    note(notes, hy_rank(hy_select(t, 0, 1)));
    note(notes, hy_size(hy_select(t, 0, 5)));
    note(notes, &hy_at(t, 2, 3) - &hy_at(t, 0, 0));
}

SCENE(reshapes)
{
    hy_let cube = hy_reshape(hy_slice(t, 0, 1, 5), 2, 2, 7);
    note(notes, hy_at(cube, 1, 0, 3));
    note(notes, hy_at(hy_transpose(cube), 3, 0, 1));
    note(notes, hy_tensor_error(cube) != 0);
    note(notes, hy_tensor_error(hy_reshape(hy_slice(t, 1, 0, 2), 10)) != 0);
    note(notes, hy_at(hy_with_layout(t, HY_MODES(HY_COL_MAJOR(2, 2), hy_layout_leaf(3, 7))), 1, 1, 2));
    note(notes, hy_layout_cosize(hy_tensor_layout(hy_tile(t, (2, 4), (0, 1)))));
}

SCENE(copy_pads_with_zeros)
{
    hy_private_tensor(padded, float, 2, 3);
    hy_tensor_fill(padded, 9);
    hy_tensor_copy(padded, hy_tile(t, (2, 3), (1, 2)));
    for (int i = 0; i < 6; i++)
        note(notes, (int)hy_at(hy_reshape(padded, 6), i));
}

SCENE(tile_loop)
{
    hy_for_each_tile (tile, t, (3, 3)) {
        if (hy_at(tile, 0, 0) == 3)
            continue;
        if (hy_at(tile, 0, 0) == 36)
            break;
        note(notes, hy_at(tile, 0, 0));
        note(notes, hy_size(tile));
    }
    hy_for_each_tile (tile, hy_slice(t, 1, 2, 2), (3, 3))
        note(notes, hy_size(tile));
}

/* Each scene, and what it must note. */
#define SCENES(X)                                                    \
    X(edge_tile, 1, 3, 44, 45, 46, 4, 1, 0, 0, 0)                    \
    X(tile_stays_in_its_parent, 1, 1, 25)                            \
    X(fragments, 2, 2, 12, 16, 32, 36, 3, 1, 3, 23, 43, 0)           \
    X(thread_layouts, 2, 2, 11, 15, 31, 35, 2, 2, 12, 16, 32, 36, 0) \
    X(vectors, 58, 60, 70, 35, 1, 2, 41, 43)                         \
    X(stored_vectors, -1, 2, 12, 22, -1)                             \
    X(slices, 2, 2, 15, 25, 16, 26, 46, 1, 0, 17)                    \
    X(reshapes, 33, 33, 0, 1, 23, 10)                                \
    X(copy_pads_with_zeros, 26, 0, 0, 36, 0, 0)                      \
    X(tile_loop, 0, 9, 6, 3, 30, 6, 33, 6)

/* A row of the results is the number of notes, then the notes. */
static inline void play_scenes(hy_tensor(GLOBAL const int) t, hy_tensor(GLOBAL int) results)
{
    int row = 0;
#define PLAY(name, ...)                                         \
    {                                                           \
        struct notes notes = {hy_select(results, 0, row++), 1}; \
        name(&notes, t);                                        \
        hy_at(notes.row, 0) = notes.count - 1;                  \
    }
    SCENES(PLAY)
}

#ifndef __OPENCL_VERSION__
#define COUNT(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { SCENE_COUNT = 0 SCENES(COUNT) };

static inline void number_elements(hy_tensor(int) t)
{
    for (int i = 0; i < hy_dim(t, 0); i++)
        for (int j = 0; j < hy_dim(t, 1); j++)
            hy_at(t, i, j) = 10 * i + j; /* NOLINT(clang-analyzer-core.NullDereference): hy_at checks */
}

static inline bool notes_agree(const char *name, const int *row, const int *expected, int count)
{
    if (row[0] == count && memcmp(row + 1, expected, (size_t)count * sizeof *row) == 0)
        return true;
    fprintf(stderr, "%s noted", name);
    for (int i = 1; i <= row[0]; i++)
        fprintf(stderr, " %d", row[i]);
    fputs("\n", stderr);
    return false;
}

static inline bool scenes_went_well(hy_tensor(int) results)
{
    bool is_well = true;
    int row = 0;
#define CHECK(name, ...)                                                                                   \
    {                                                                                                      \
        const int expected[] = {__VA_ARGS__};                                                              \
        is_well &= notes_agree(#name, &hy_at(results, row++, 0), expected, sizeof expected / sizeof(int)); \
    }
    SCENES(CHECK)
    return is_well;
}
#endif
