/* A posted job is cut into one contiguous range for each unit. A thread eats its own range from the front,
 * a bite at a time, and then those of the others. So the same pieces go to the same thread from launch to
 * launch, a thread that is late or absent delays nobody, and until ranges run out each thread writes only
 * its own cache line.
 *
 * Unit 0 is kept for the host thread that waits for the job, since a worker in its place would have to share
 * a core with it. In case none comes, a deputy looks in now and then, and stands in until one does.
 */
#include "runtime/pool.h"

#include "runtime/lookout.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEP_BITS = 22,
    BITES_PER_RANGE = 16,
    /* An ordered job has one range for all, and a bite's first piece may wait for all the bite before it. */
    ORDERED_BITES_PER_UNIT = 256,
    ORDERED_BITE_LIMIT = 16,
    RELIEF_LIMIT = 256, /* more threads for a job that polls */
    FIRST_NAP_NS = 250000,
    LONGEST_NAP_NS = 4000000,
    FORK_PATIENCE_NS = 200000000,
};

/* Steps still to be taken. It is one word, so taking some proves that their job is not over. */
union range {
    struct {
        uint64_t begin : STEP_BITS, end : STEP_BITS;
        uint64_t bite_log2 : 5;
        uint64_t generation : 15;
    };
    uint64_t word;
};

/* Where a job is posted. Boards are reused and never freed, so any thread may look at one at any time. */
struct board {
    struct board *next;
    struct job *_Atomic job; /* NULL when free */
    _Atomic uint32_t generation;
    const void *_Atomic goal;
    atomic_bool is_ordered, polls;
    uint64_t pieces_per_step;
    alignas(CACHE_LINE) _Atomic uint32_t steps_left;
    _Atomic uint32_t attended;                  /* the last generation that a thread has taken up */
    uint32_t found_waiting;                     /* the last that pool_relieve found without one */
    union range found_range;                    /* what it last saw of a job that polls */
    uint32_t relief_count;                      /* the threads that it has given to that job */
    alignas(CACHE_LINE) _Atomic uint32_t hosts; /* waiting threads at work here */
    struct seat {
        alignas(CACHE_LINE) _Atomic uint64_t range;
    } seats[];
};

static struct {
    uint32_t size;
    struct board *_Atomic boards;
    atomic_bool is_started, has_workers;
    _Atomic uint32_t deputy_is_asleep;
    _Atomic uint32_t sleepers;
    alignas(CACHE_LINE) _Atomic uint32_t epoch;
    alignas(CACHE_LINE) _Atomic uint32_t finishing; /* threads inside a job's `finish` */
    alignas(CACHE_LINE) _Atomic uint32_t is_idling;
} pool = {.size = 1};

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

void pool_set_size(uint32_t unit_count)
{
    pool.size = unit_count;
}

uint32_t pool_epoch(void)
{
    return pool.epoch;
}

/* ---- Working ---- */

/* Bites shrink towards the end of a range, so that threads end together. */
static bool take_bite(struct seat *seat, uint32_t generation, uint32_t *first, uint32_t *count)
{
    union range old = {.word = seat->range}, rest;
    do {
        if (old.begin == old.end || old.generation != (union range){.generation = generation}.generation)
            return false;
        *first = old.begin;
        *count = MIN(1U << old.bite_log2, ((uint32_t)(old.end - old.begin) + 3) / 4);
        rest = old;
        rest.begin += *count;
    } while (!atomic_compare_exchange_weak(&seat->range, &old.word, rest.word));
    return true;
}

static void run_steps(struct board *board, uint32_t first_step, uint32_t step_count, uint32_t unit)
{
    struct job *job = board->job;
    uint64_t skipped = first_step * board->pieces_per_step;
    job->run(job, job->first + skipped, MIN(step_count * board->pieces_per_step, job->count - skipped), unit);
}

static void hand_in(struct board *board, uint32_t step_count, uint64_t busy_ns)
{
    struct job *job = board->job;
    job->busy_ns += busy_ns;
    if (atomic_fetch_sub(&board->steps_left, step_count) != step_count)
        return;
    pool.finishing++;
    board->job = NULL;
    job->finish(job);
    pool.finishing--;
}

/* False if there was nothing to take. */
static bool work(struct board *board, uint32_t generation, uint32_t unit, bool is_deputy)
{
    uint32_t steps_done = 0, first, count;
    uint64_t start = 0;
    for (uint32_t i = 0; i < pool.size; i++) {
        struct seat *seat = &board->seats[(unit + i) % pool.size];
        while (!(is_deputy && board->hosts) && take_bite(seat, generation, &first, &count)) {
            if (!steps_done) {
                start = hyrt_now();
                atomic_store_explicit(&board->attended, generation, memory_order_relaxed);
            }
            run_steps(board, first, count, unit);
            steps_done += count;
        }
    }
    if (steps_done)
        hand_in(board, steps_done, hyrt_now() - start);
    return steps_done;
}

static bool work_anywhere(uint32_t unit)
{
    bool has_worked = false;
    for (struct board *board = pool.boards; board; board = board->next)
        if (board->job)
            has_worked |= work(board, board->generation, unit, unit == 0);
    return has_worked;
}

static void work_as_host(struct board *board, uint32_t generation)
{
    board->hosts++;
    work(board, generation, 0, false);
    board->hosts--;
}

void pool_help(struct job *job, wait_condition *is_too_late, const void *context)
{
    struct board *board = job->board;
    if (!board)
        return;
    uint32_t generation = board->generation;
    if (board->job == job && !is_too_late(context))
        work_as_host(board, generation);
}

void pool_help_towards(const void *goal)
{
    for (struct board *board = pool.boards; board; board = board->next) {
        uint32_t generation = board->generation;
        if (board->job && board->goal == goal)
            work_as_host(board, generation);
    }
}

/* ---- Threads ---- */

bool pool_start_thread(void *(*body)(void *), void *argument)
{
    /* The host's signals are for the host's threads; a fault is delivered wherever it happens. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    sigset_t blocked, host;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &host);
    bool is_running = pthread_create(&thread, NULL, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &host, NULL);
    if (is_running)
        pthread_detach(thread);
    return is_running;
}

static bool epoch_has_passed(const void *epoch)
{
    return pool.epoch != *(const uint32_t *)epoch;
}

static bool pool_is_busy(void)
{
    for (struct board *board = pool.boards; board; board = board->next)
        if (board->job)
            return true;
    return pool.finishing;
}

static void rouse_deputy(void)
{
    if (pool.deputy_is_asleep && atomic_exchange(&pool.deputy_is_asleep, false))
        futex_wake(&pool.deputy_is_asleep, 1);
}

static void *worker_main(void *argument)
{
    uint32_t unit = (uint32_t)(uintptr_t)argument;
    pthread_setname_np(pthread_self(), "halyard-worker");
    /* Workers start each other, as a tree, so that the first launch pays for one only. */
    for (uint32_t child = 2 * unit; child < MIN(2 * unit + 2, pool.size); child++)
        pool_start_thread(worker_main, (void *)(uintptr_t)child);

    for (;;) {
        uint32_t epoch = pool.epoch;
        rouse_deputy();
        work_anywhere(unit);
        if (spin_until(epoch_has_passed, &epoch, HYRT_FOREVER))
            continue;
        pool.sleepers++;
        futex_wait(&pool.epoch, epoch, HYRT_FOREVER);
        pool.sleepers--;
    }
    return NULL;
}

static void *deputy_main(void *unused)
{
    pthread_setname_np(pthread_self(), "halyard-deputy");
    /* Each look takes a core from a thread that works, so they get rarer while they find nothing. */
    for (uint64_t nap = FIRST_NAP_NS;;) {
        uint32_t epoch = pool.epoch;
        futex_wait(&pool.deputy_is_asleep, false, hyrt_now() + nap);
        nap = MIN(2 * nap, LONGEST_NAP_NS);

        for (uint32_t seen = pool.epoch; work_anywhere(0); seen = pool.epoch) {
            nap = FIRST_NAP_NS;
            spin_until(epoch_has_passed, &seen, HYRT_FOREVER);
        }
        if (epoch_has_passed(&epoch))
            continue;
        pool.deputy_is_asleep = true;
        if (pool_is_busy())
            pool.deputy_is_asleep = false;
        for (; pool.deputy_is_asleep; nap = FIRST_NAP_NS)
            futex_wait(&pool.deputy_is_asleep, true, HYRT_FOREVER);
    }
    return unused;
}

_Atomic uint32_t *pool_idle_flag(void)
{
    return &pool.is_idling;
}

static uint32_t steps_behind_pollers(const struct board *board)
{
    union range range = {.word = board->seats[0].range};
    return board->polls ? (uint32_t)(range.end - range.begin) : 0;
}

bool pool_is_contended(void)
{
    uint32_t job_count = 0;
    bool any_is_ordered = false;
    for (struct board *board = pool.boards; board; board = board->next)
        if (board->job) {
            job_count++;
            any_is_ordered |= board->is_ordered;
            if (steps_behind_pollers(board))
                return true;
        }
    return any_is_ordered && job_count > 1;
}

static void *relief_main(void *argument)
{
    struct board *board = argument;
    pthread_setname_np(pthread_self(), "halyard-relief");
    work(board, board->generation, 0, false);
    return NULL;
}

/* Each time that no piece has started since the last look, the extra threads double. */
static bool relieve_pollers(struct board *board)
{
    union range range = {.word = board->seats[0].range}, before = board->found_range;
    board->found_range = range;
    if (range.generation != before.generation)
        board->relief_count = 0;
    uint32_t wanted = MIN(steps_behind_pollers(board), RELIEF_LIMIT - board->relief_count);
    wanted = MIN(wanted, MAX(board->relief_count, 1));
    for (uint32_t i = 0; range.word == before.word && i < wanted; i++)
        board->relief_count += pool_start_thread(relief_main, board);
    return wanted;
}

/* A thread that takes up a job stays until no piece is left to take, so one is enough for any job to end. */
bool pool_relieve(void)
{
    bool any_is_waiting = false, is_idling = atomic_exchange(&pool.is_idling, false);
    for (struct board *board = pool.boards; board; board = board->next) {
        uint32_t generation = board->generation;
        if (is_idling && board->job)
            any_is_waiting |= relieve_pollers(board);
        if (!board->job || board->attended == generation)
            continue;
        any_is_waiting = true;
        bool is_relieved = board->found_waiting == generation && pool_start_thread(relief_main, board);
        /* Should that thread come before the pieces are dealt, another follows. */
        board->found_waiting = generation - is_relieved;
    }
    return any_is_waiting;
}

static bool start_pool(void)
{
    if (pool.is_started)
        return true;
    pthread_mutex_lock(&start_lock);
    if (!pool.has_workers)
        pool.has_workers = pool.size > 1 && pool_start_thread(worker_main, (void *)1);
    if (!pool.is_started)
        pool.is_started = pool_start_thread(deputy_main, NULL);
    pthread_mutex_unlock(&start_lock);
    return pool.is_started;
}

/* A host that has seen its work done may fork while a worker is still tidying the queue. The patience is
 * for a fork from inside `finish` itself. */
static void before_fork(void)
{
    for (uint64_t deadline = hyrt_now() + FORK_PATIENCE_NS; pool.finishing && hyrt_now() < deadline;)
        sched_yield();
    pthread_mutex_lock(&start_lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&start_lock);
}

/* The child has no workers, and must not go on with the parent's jobs. */
static void after_fork_in_child(void)
{
    for (struct board *board = pool.boards; board; board = board->next) {
        board->hosts = 0;
        for (uint32_t unit = 0; unit < pool.size; unit++)
            board->seats[unit].range = 0;
        board->job = NULL;
    }
    pool.is_started = pool.has_workers = false;
    pool.deputy_is_asleep = pool.sleepers = pool.finishing = 0;
    pthread_mutex_unlock(&start_lock);
}

__attribute__((constructor)) static void survive_fork(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* ---- Posting ---- */

static struct board *claim_board(struct job *job)
{
    for (struct board *board = pool.boards; board; board = board->next) {
        struct job *none = NULL;
        if (!board->job && atomic_compare_exchange_strong(&board->job, &none, job))
            return board;
    }
    size_t size = sizeof(struct board) + pool.size * sizeof(struct seat);
    struct board *board = aligned_alloc(CACHE_LINE, size);
    if (!board)
        return NULL;
    memset(board, 0, size);
    board->job = job;
    board->next = pool.boards;
    while (!atomic_compare_exchange_weak(&pool.boards, &board->next, board))
        continue;
    return board;
}

static void deal_ranges(struct board *board, uint32_t steps, bool is_ordered)
{
    uint32_t ranges = is_ordered ? 1 : pool.size;
    uint32_t bite = is_ordered ? MIN(steps / pool.size / ORDERED_BITES_PER_UNIT, ORDERED_BITE_LIMIT)
                               : steps / pool.size / BITES_PER_RANGE;
    if (board->polls)
        bite = 1;
    union range range = {.bite_log2 = log2_floor(MAX(bite, 1)), .generation = ++board->generation};
    for (uint32_t unit = 0; unit < ranges; unit++) {
        range.begin = range.end;
        range.end = divide_up((uint64_t)steps * (unit + 1), ranges);
        /* After the last range with work in it, the board may already be another job's. */
        if (range.begin != range.end)
            atomic_store_explicit(&board->seats[unit].range, range.word, memory_order_release);
    }
}

bool pool_try_post(struct job *job)
{
    struct board *board = start_pool() ? claim_board(job) : NULL;
    if (!board)
        return false;
    board->pieces_per_step = divide_up(job->count, low_bits(STEP_BITS));
    uint32_t steps = (uint32_t)divide_up(job->count, board->pieces_per_step);
    board->steps_left = steps;
    job->board = board;
    atomic_store_explicit(&board->goal, job->goal, memory_order_relaxed);
    atomic_store_explicit(&board->is_ordered, job->is_ordered, memory_order_relaxed);
    atomic_store_explicit(&board->polls, job->is_ordered && job->polls, memory_order_relaxed);
    deal_ranges(board, steps, job->is_ordered); /* from here on, the job may be over */

    pool.epoch++;
    if (pool.sleepers)
        futex_wake(&pool.epoch, steps);
    if (!pool.has_workers)
        rouse_deputy();
    if (pool_is_contended())
        lookout_rouse();
    return true;
}

bool pool_post(struct job *job)
{
    if (pool_try_post(job))
        return true;
    uint64_t start = hyrt_now();
    job->run(job, job->first, job->count, 0);
    job->busy_ns += hyrt_now() - start;
    return false;
}
