/* The host and a kernel share one address space, here through plain OpenCL 3.0. Nothing is copied or mapped:
 * kernels walk a tree that was built with malloc, and one of them talks with the host while it runs. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 1000 };

struct node {
    int key, value;
    struct node *less, *more;
};

struct mailbox {
    atomic_int turn;
    int key, value;
};

enum { HOST_TURN, KERNEL_TURN, CLOSED };

static void require(int is_met, const char *what)
{
    if (!is_met) {
        fprintf(stderr, "error: cannot %s\n", what);
        exit(1);
    }
}

static void insert(struct node **link, int key, int value)
{
    while (*link)
        link = key < (*link)->key ? &(*link)->less : &(*link)->more;
    *link = malloc(sizeof **link);
    require(*link != NULL, "allocate a node");
    **link = (struct node){.key = key, .value = value};
}

static void free_tree(struct node *node)
{
    if (node) {
        free_tree(node->less);
        free_tree(node->more);
        free(node);
    }
}

/* The first device, of any platform, that shares all of the host's memory and its atomics. */
static cl_device_id find_device(void)
{
    const cl_device_svm_capabilities needed = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | CL_DEVICE_SVM_ATOMICS;
    cl_platform_id platforms[16] = {0};
    clGetPlatformIDs(15, platforms, NULL);
    for (cl_platform_id *platform = platforms; *platform; platform++) {
        cl_device_id device;
        cl_device_svm_capabilities offered;
        if (clGetDeviceIDs(*platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL) == CL_SUCCESS &&
            clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, NULL) ==
                CL_SUCCESS &&
            (offered & needed) == needed)
            return device;
    }
    return NULL;
}

static cl_program build(cl_context context, cl_device_id device)
{
    const char *source = "#include \"" HY_SOURCE_FOLDER "/13_shared_memory.cl\"";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int error = clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL);
    char log[8192] = "";
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
    require(!error, "build the kernels");
    return program;
}

/* Both kernels take two ordinary pointers. */
static void start(cl_command_queue queue, cl_program program, const char *name, size_t count, void *a,
                  void *b)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    require(!clSetKernelArgSVMPointer(kernel, 0, a) && !clSetKernelArgSVMPointer(kernel, 1, b) &&
                !clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL) &&
                !clFlush(queue),
            "start a kernel");
    clReleaseKernel(kernel);
}

/* Passing the turn also publishes all that was written before, new nodes included. */
static int ask(struct mailbox *box, int key)
{
    box->key = key;
    atomic_store_explicit(&box->turn, KERNEL_TURN, memory_order_release);
    while (atomic_load_explicit(&box->turn, memory_order_acquire) != HOST_TURN)
        sched_yield();
    return box->value;
}

int main(void)
{
    cl_device_id device = find_device();
    require(device != NULL, "find an OpenCL device with fine-grained system memory");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = build(context, device);

    /* Each key's square, in a scrambled order. */
    struct node *root = NULL;
    for (int i = 0; i < KEYS; i++) {
        int key = (500 + i * 617) % KEYS;
        insert(&root, key, key * key);
    }

    int values[KEYS] = {0}, sum = 0;
    start(queue, program, "find_all", KEYS, root, values);
    require(!clFinish(queue), "search the tree");
    for (int i = 0; i < KEYS; i++)
        sum += values[i];
    printf("%d work-items searched the host's tree; their values add up to %d\n", KEYS, sum);

    struct mailbox box = {.turn = HOST_TURN};
    start(queue, program, "serve", 1, root, &box);
    printf("the running kernel finds %d at key 12\n", ask(&box, 12));
    printf("it finds %d at key 2025\n", ask(&box, 2025));
    insert(&root, 2025, 45);
    printf("the host adds that key, and it finds %d\n", ask(&box, 2025));
    atomic_store(&box.turn, CLOSED);
    require(!clFinish(queue), "stop the kernel");

    free_tree(root);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
