/* Stands before the C library's sources of memory and threads, to count what is held and to refuse requests.
 */
#pragma once

#include <stdbool.h>

/* Requests are numbered from 0, starting now. Those from `first` to `last` fail. */
void supply_refuse(long first, long last);

/* Ends the refusals. False if the first was never reached. */
bool supply_restore(void);

struct holdings {
    long blocks, mapped_pages;
};

/* Once all other threads are asleep, and so have released what they were going to. */
struct holdings supply_holdings(void);
