/* Threads clone, upgrade and drop while the last shared pointer goes. Every value is destroyed once, after
 * all writes to it. Built with ThreadSanitizer. Half of the values are not on the ledger, whose lock could
 * hide a race. */
#include <halyard/pointer.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 4, VALUES = 2000, UPGRADES = 10 };

typedef struct {
    int written[THREADS];
} tally;

static atomic_int destroyed_whole, stale_upgrades;

static void destroy_tally(tally *t)
{
    int sum = 0;
    for (int i = 0; i < THREADS; i++)
        sum += t->written[i];
    destroyed_whole += sum == THREADS;
    *t = (tally){0};
}
HY_POINTERS(tally, destroy_tally);

static hy_shared_tally given[THREADS][VALUES];
static pthread_barrier_t together;

static void *work(void *argument)
{
    size_t me = (size_t)argument;
    for (int v = 0; v < VALUES; v++) {
        pthread_barrier_wait(&together);
        hy_weak(tally) weak = hy_downgrade(given[me][v]);
        hy_get(hy_borrow_mut(given[me][v])).written[me] = 1;
        hy_drop(given[me][v]);
        for (int i = 0; i < UPGRADES; i++) {
            hy_weak(tally) weak_too = hy_clone(weak);
            hy_shared(tally) strong = hy_upgrade(weak_too);
            hy_shared(tally) strong_too = hy_clone(strong);
            if (!hy_is_empty(strong_too) && hy_get(strong_too).written[me] != 1)
                stale_upgrades++;
        }
    }
    return NULL;
}

int main(void)
{
    for (int v = 0; v < VALUES; v++) {
        /* The function behind hy_new_shared: with a site, the value is on the ledger, whose lock is tested
         * too. */
        hy_shared(tally) value = hy_new_shared_tally((tally){0}, v % 2 ? "threads.c" : NULL);
        for (int t = 0; t < THREADS; t++)
            given[t][v] = hy_clone(value);
    }
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (size_t t = 0; t < THREADS; t++)
        if (pthread_create(&threads[t], NULL, work, (void *)t))
            return 1;
    for (size_t t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);

    printf("%d of %d destroyed whole, %d stale upgrades\n", destroyed_whole, VALUES, stale_upgrades);
    return destroyed_whole != VALUES || stale_upgrades || hy_report_leaks();
}
