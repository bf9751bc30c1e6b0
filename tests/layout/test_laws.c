/* Each operation against its defining law, by brute force, on seeded layouts. */
#include "unit.h"

#include <halyard/layout.h>
#include <string.h>

enum { TRIALS = 1500, MOST_INDICES = 1 << 16 };

static uint64_t seed;

static hy_index below(hy_index limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (hy_index)(seed >> 33) % limit;
}

static hy_tuple random_shape(int leaves)
{
    static const hy_index extents[] = {1, 2, 2, 2, 3, 4, 4, 6};
    if (leaves == 1 && below(8))
        return hy_int(extents[below(8)]);
    hy_tuple shape = hy_tuple_empty();
    for (int part; leaves; leaves -= part) {
        part = leaves > 1 ? 1 + (int)below(leaves - 1) : 1;
        shape = hy_tuple_append(shape, random_shape(part));
    }
    return shape;
}

static hy_tuple random_like(hy_tuple tuple, hy_index least, hy_index most)
{
    for (int i = 0; i < tuple.nesting.count; i++)
        tuple.leaf[i] = least + below(most - least + 1);
    return tuple;
}

/* Sometimes with leaves marked as run-time ones, which may change a result's nesting but no law. */
static hy_layout dense(int most_leaves)
{
    hy_tuple shape = random_shape(1 + (int)below(most_leaves));
    hy_layout layout = hy_layout_ordered(shape, random_like(shape, 0, 9));
    return hy_layout_runtime(layout, below(4) ? 0 : (unsigned)below(16));
}

/* Still injective, and still with a complement. */
static hy_layout gapped(int most_leaves)
{
    hy_layout layout = dense(most_leaves);
    hy_index from = layout.stride[below(layout.nesting.count)], factor = 1 + below(3);
    for (int i = 0; i < layout.nesting.count; i++)
        layout.stride[i] *= layout.stride[i] >= from ? factor : 1;
    return layout;
}

static hy_layout any(int most_leaves)
{
    hy_layout layout = gapped(most_leaves);
    return below(3) ? layout
                    : hy_layout_make(hy_layout_shape(layout), random_like(hy_layout_shape(layout), 0, 8));
}

#define EACH_COORDINATE(i, layout) \
    for (hy_index i = 0, i##_end = hy_layout_size(layout); i < i##_end; i++) /* NOLINT */

static void assert_same_function(hy_layout a, hy_layout b)
{
    assert_int_equal(a.error | b.error, HY_LAYOUT_OK);
    assert_int_equal(hy_layout_size(a), hy_layout_size(b));
    EACH_COORDINATE (i, a)
        assert_int_equal(hy_layout_at(a, i), hy_layout_at(b, i));
}

/* Whether the layout reaches each of 0 to size - 1 once. */
static bool is_permutation(hy_layout layout)
{
    static bool seen[MOST_INDICES];
    hy_index size = hy_layout_size(layout);
    assert_in_range(size, 1, MOST_INDICES);
    memset(seen, 0, (size_t)size);
    EACH_COORDINATE (i, layout) {
        hy_index index = hy_layout_at(layout, i);
        if (index >= size || seen[index])
            return false;
        seen[index] = true;
    }
    return !layout.error;
}

/* A law returns false if its input was refused or is outside its domain. */

static bool coordinates(void)
{
    hy_layout layout = gapped(4);
    hy_index largest = 0, first_size = hy_layout_size(hy_layout_mode(layout, 0));
    EACH_COORDINATE (i, layout) {
        hy_tuple natural = hy_tuple_natural(hy_layout_shape(layout), hy_int(i));
        hy_index index = 0, number = 0;
        for (int k = layout.nesting.count; k--;) {
            index += natural.leaf[k] * layout.stride[k];
            number = number * layout.shape[k] + natural.leaf[k];
        }
        assert_int_equal(number, i);
        assert_int_equal(hy_layout_at(layout, i), index);
        assert_int_equal(hy_layout_crd2idx(layout, natural), index);
        if (hy_layout_rank(layout) == 2)
            assert_int_equal(hy_layout_crd2idx(layout, HY_TUPLE(i % first_size, i / first_size)), index);
        assert_true(hy_tuple_equal(hy_layout_idx2crd(layout, index), natural));
        largest = index > largest ? index : largest;
    }
    assert_int_equal(hy_layout_cosize(layout), largest + 1);
    return true;
}

static bool ordering(void)
{
    hy_tuple shape = random_shape(4), order = random_like(shape, 0, 9);
    hy_layout layout = hy_layout_ordered(shape, order);
    assert_true(is_permutation(layout));
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            assert_true(order.leaf[i] >= order.leaf[j] || layout.stride[i] <= layout.stride[j]);
    return true;
}

static bool text_and_transposition(void)
{
    hy_layout layout = any(8), transposed = hy_layout_transpose(layout);
    assert_true(hy_layout_equal(hy_layout_parse(hy_layout_print(layout).chars, NULL), layout));
    for (int k = 0, rank = hy_layout_rank(layout); k < rank; k++)
        assert_true(hy_layout_equal(hy_layout_mode(transposed, k), hy_layout_mode(layout, rank - 1 - k)));
    return true;
}

static bool coalescing(void)
{
    hy_layout layout = any(4), flat = hy_layout_coalesce(layout), modes = hy_layout_coalesce_modes(layout);
    assert_same_function(flat, layout);
    assert_same_function(hy_layout_flatten(layout), layout);
    for (int i = 1; !layout.runtime && i < flat.nesting.count; i++)
        assert_true(flat.shape[i - 1] > 1 && flat.shape[i] > 1 &&
                    flat.stride[i] != flat.shape[i - 1] * flat.stride[i - 1]);
    for (int k = 0; k < hy_layout_rank(layout); k++)
        assert_true(hy_layout_equal(hy_layout_mode(modes, k), hy_layout_coalesce(hy_layout_mode(layout, k))));
    return true;
}

static bool composition(void)
{
    hy_layout a = any(4), b = any(2), result = hy_layout_composition(a, b);
    if (result.error || hy_layout_cosize(b) > hy_layout_size(a))
        return false;
    assert_int_equal(hy_layout_size(result), hy_layout_size(b));
    EACH_COORDINATE (i, b) {
        hy_index expected = hy_layout_at(a, hy_layout_at(b, i));
        assert_int_equal(hy_layout_crd2idx(result, hy_tuple_natural(hy_layout_shape(b), hy_int(i))),
                         expected);
    }
    return true;
}

static bool complement(void)
{
    hy_layout layout = gapped(3);
    hy_index size = 1 + below(300);
    hy_layout gaps = hy_layout_complement(layout, size), whole = HY_MODES(layout, gaps);
    hy_index period = hy_layout_size(layout) * hy_layout_size(hy_layout_complement(layout, 1));
    assert_true(is_permutation(whole));
    assert_in_range(hy_layout_size(whole), size, size + period - 1);
    EACH_COORDINATE (i, gaps)
        assert_true(!i || hy_layout_at(gaps, i - 1) < hy_layout_at(gaps, i));
    return true;
}

static bool inverses(void)
{
    hy_layout layout = any(4), right = hy_layout_right_inverse(layout), left = hy_layout_left_inverse(layout);
    assert_int_equal(right.error, HY_LAYOUT_OK);
    EACH_COORDINATE (i, right)
        assert_int_equal(hy_layout_at(layout, hy_layout_at(right, i)), i);
    if (left.error)
        return false;
    EACH_COORDINATE (i, layout) {
        assert_int_equal(hy_layout_at(left, hy_layout_at(layout, i)), i);
        assert_int_not_equal(hy_layout_at(layout, i), hy_layout_size(right)); /* or a larger one exists */
    }
    return true;
}

static bool division(void)
{
    hy_layout a = any(4), b = gapped(2), divided = hy_layout_logical_divide(a, b);
    hy_layout order = HY_MODES(b, hy_layout_complement(b, hy_layout_size(a)));
    if (divided.error || hy_layout_size(order) != hy_layout_size(a))
        return false;
    assert_int_equal(hy_layout_size(hy_layout_mode(divided, 0)), hy_layout_size(b));
    EACH_COORDINATE (i, a)
        assert_int_equal(hy_layout_at(divided, i), hy_layout_at(a, hy_layout_at(order, i)));
    assert_same_function(hy_layout_tiled_divide(a, b), divided);
    return true;
}

static bool tilers(void)
{
    hy_layout a0 = any(2), a1 = any(1), later = any(1), b0 = dense(1), b1 = dense(1);
    hy_layout a = HY_MODES(a0, a1, later), d0 = hy_layout_logical_divide(a0, b0),
              d1 = hy_layout_logical_divide(a1, b1);
    hy_tiler tiler = HY_TILER(b0, b1);
    if (d0.error || d1.error)
        return false;
    hy_layout tiles = HY_MODES(hy_layout_mode(d0, 0), hy_layout_mode(d1, 0));
    hy_layout r0 = hy_layout_mode(d0, 1), r1 = hy_layout_mode(d1, 1);
    assert_true(hy_layout_equal(hy_layout_composition_by(a, tiler), hy_layout_append(tiles, later)));
    assert_true(hy_layout_equal(hy_layout_logical_divide_by(a, tiler), HY_MODES(d0, d1, later)));
    assert_true(
        hy_layout_equal(hy_layout_zipped_divide_by(a, tiler), HY_MODES(tiles, HY_MODES(r0, r1, later))));
    assert_true(hy_layout_equal(hy_layout_tiled_divide_by(a, tiler), HY_MODES(tiles, r0, r1, later)));
    return true;
}

static bool products(void)
{
    hy_layout a = gapped(2), b = dense(2), product = hy_layout_logical_product(a, b);
    hy_layout blocked = hy_layout_blocked_product(a, b), raked = hy_layout_raked_product(a, b);
    if (product.error)
        return false;
    hy_layout gaps = hy_layout_complement(a, hy_layout_size(a) * hy_layout_cosize(b));
    hy_layout copies = hy_layout_mode(product, 1);
    assert_true(hy_layout_equal(hy_layout_mode(product, 0), a));
    EACH_COORDINATE (i, b)
        assert_int_equal(hy_layout_at(copies, i), hy_layout_at(gaps, hy_layout_at(b, i)));

    int rank = hy_layout_rank(a);
    if (rank != hy_layout_rank(b)) {
        assert_int_equal(blocked.error, HY_LAYOUT_NOT_CONGRUENT);
        return false;
    }
    for (int k = 0; k < rank; k++) {
        hy_layout inner = hy_layout_mode(a, k), outer = rank > 1 ? hy_layout_mode(copies, k) : copies;
        assert_same_function(hy_layout_mode(blocked, k), HY_MODES(inner, outer));
        assert_same_function(hy_layout_mode(raked, k), HY_MODES(outer, inner));
    }
    return true;
}

static bool tiling_to_a_shape(void)
{
    hy_index m = 1 + below(4), n = 1 + below(4), down = 1 + below(4), across = 1 + below(4);
    hy_layout whole = hy_layout_tile_to_shape(HY_ROW_MAJOR(m, n), HY_TUPLE(m * down, n * across));
    assert_true(is_permutation(whole));
    hy_index i = below(m * down), j = below(n * across);
    assert_int_equal(hy_layout_crd2idx(whole, HY_TUPLE(i, j)),
                     (j / n * down + i / m) * m * n + i % m * n + j % n);
    return true;
}

static bool slicing(void)
{
    hy_layout a = any(2), b = any(2), c = any(1), layout = HY_MODES(a, HY_MODES(b, c));
    hy_index j = below(hy_layout_size(b));
    hy_layout_view view = hy_layout_slice(layout, HY_NEST(hy_all(), HY_NEST(hy_int(j), hy_all())));
    assert_true(hy_layout_equal(view.layout, HY_MODES(a, c)));
    assert_int_equal(view.offset, hy_layout_at(b, j));
    return true;
}

static hy_index view_at(hy_layout_view view, hy_index i, hy_index j)
{
    hy_layout_view element = hy_layout_slice(view.layout, HY_TUPLE(i, j));
    assert_int_equal(element.layout.error, HY_LAYOUT_OK);
    return view.offset + element.offset;
}

/* Every element is where it should be in its tile, share and vector, and those hold nothing else. */
static bool partitions(void)
{
    hy_layout rows = any(2), columns = any(2), layout = HY_MODES(rows, columns);
    hy_index m = 1 + below(4), n = 1 + below(4), in_tiles = 0, in_shares = 0;
    hy_layout threads = below(2) ? HY_ROW_MAJOR(m, n) : HY_COL_MAJOR(m, n);
    hy_layout_vectors vectors = hy_layout_vectorize(layout, HY_TUPLE(m, n));
    if (hy_layout_tile(layout, HY_TUPLE(m, n), hy_int(0)).layout.error)
        return false;
    EACH_COORDINATE (i, rows)
        EACH_COORDINATE (j, columns) {
            hy_tuple outer = HY_TUPLE(i / m, j / n), inner = HY_TUPLE(i % m, j % n);
            hy_index index = hy_layout_crd2idx(layout, HY_TUPLE(i, j));
            hy_layout_view tile = hy_layout_tile(layout, HY_TUPLE(m, n), outer);
            hy_layout_view share = hy_layout_distribute(layout, threads, hy_layout_crd2idx(threads, inner));
            assert_int_equal(view_at(tile, i % m, j % n), index);
            assert_int_equal(view_at(share, i / m, j / n), index);
            in_tiles += i % m || j % n ? 0 : hy_layout_size(tile.layout);
            in_shares += i / m || j / n ? 0 : hy_layout_size(share.layout);
            if (!vectors.outer.error)
                assert_int_equal(hy_layout_crd2idx(vectors.outer, outer) +
                                     hy_layout_crd2idx(vectors.element, inner),
                                 index);
        }
    assert_int_equal(in_tiles, hy_layout_size(layout));
    assert_int_equal(in_shares, hy_layout_size(layout));
    assert_int_equal(!vectors.outer.error, hy_layout_size(rows) % m + hy_layout_size(columns) % n == 0);
    return true;
}

static bool swizzling(void)
{
    hy_index bits = below(4), base = below(30), shift = below(41) - 20,
             x = below(1 << 30) << 20 | below(1 << 20);
    hy_swizzle swizzle = hy_swizzle_make(bits, base, shift);
    if (swizzle.error)
        return false;
    hy_index from = shift < 0 ? base : base + shift, to = shift < 0 ? base - shift : base, expected = x;
    for (int i = 0; i < bits; i++)
        expected ^= (x >> (from + i) & 1) << (to + i);
    assert_int_equal(hy_swizzle_apply(swizzle, x), expected);
    assert_int_equal(hy_swizzle_apply(swizzle, expected), x);
    return true;
}

struct law {
    bool (*holds)(void);
};

/* Refusing everything would keep every law, so enough trials must get through. */
static void try_law(void **state)
{
    const struct law *law = *state;
    int checked = 0;
    seed = 1;
    for (int trial = 0; trial < TRIALS; trial++)
        checked += law->holds();
    assert_in_range(checked, TRIALS / 8, TRIALS);
}

#define LAW(name)                                 \
    {                                             \
        #name, try_law, NULL, NULL, &(struct law) \
        {                                         \
            name                                  \
        }                                         \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        LAW(coordinates), LAW(ordering),          LAW(text_and_transposition),
        LAW(coalescing),  LAW(composition),       LAW(complement),
        LAW(inverses),    LAW(division),          LAW(tilers),
        LAW(products),    LAW(tiling_to_a_shape), LAW(slicing),
        LAW(partitions),  LAW(swizzling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
