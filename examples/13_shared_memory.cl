/* These are laid out as the host's structs are, and the pointers in them are the host's own. */
struct node {
    int key, value;
    global struct node *less, *more;
};

struct mailbox {
    atomic_int turn;
    int key, value;
};

enum { HOST_TURN, KERNEL_TURN, CLOSED };

static int find(const global struct node *node, int key)
{
    while (node && node->key != key)
        node = key < node->key ? node->less : node->more;
    return node ? node->value : -1;
}

kernel void find_all(const global struct node *root, global int *values)
{
    values[get_global_id(0)] = find(root, get_global_id(0));
}

/* Answers the host's questions until the mailbox is closed. */
kernel void serve(const global struct node *root, global struct mailbox *box)
{
    for (;;) {
        int turn = atomic_load_explicit(&box->turn, memory_order_acquire, memory_scope_all_devices);
        if (turn == CLOSED)
            return;
        if (turn == KERNEL_TURN) {
            box->value = find(root, box->key);
            atomic_store_explicit(&box->turn, HOST_TURN, memory_order_release, memory_scope_all_devices);
        }
    }
}
