/* Which devices HALYARD_DEVICE shows, among two drivers that are made up here. */
#include "device/devices.h"
#include "unit.h"

#include <string.h>

static unsigned list_calls, open_calls;

static uint32_t list_green(struct gpu_candidate candidates[GPU_LIMIT], struct text *why)
{
    (void)why;
    list_calls++;
    candidates[0] = (struct gpu_candidate){"Big", GPU_DISCRETE, {7}};
    return 1;
}

static uint32_t list_red(struct gpu_candidate candidates[GPU_LIMIT], struct text *why)
{
    (void)why;
    list_calls++;
    candidates[0] = (struct gpu_candidate){"Soft", GPU_SOFTWARE, {0}};
    candidates[1] = (struct gpu_candidate){"Small", GPU_INTEGRATED, {0}};
    candidates[2] = (struct gpu_candidate){"Old", GPU_DISCRETE, {0}};
    candidates[3] = (struct gpu_candidate){"Big", GPU_DISCRETE, {7}};
    return 4;
}

static uint32_t list_nothing(struct gpu_candidate candidates[GPU_LIMIT], struct text *why)
{
    (void)candidates;
    text_puts(why, "it is not installed");
    return 0;
}

static struct hyrt_agent *open_any(uint32_t index, struct text *why)
{
    static struct hyrt_agent agents[GPU_LIMIT];
    if (index != 2)
        return &agents[open_calls++];
    text_puts(why, "it is too old");
    return NULL;
}

static const char *const present[] = {"/nowhere", "/de?", NULL}, *const absent[] = {"/nowhere", NULL};
static const struct gpu_driver green = {"green", present, list_green, open_any},
                               red = {"red", present, list_red, open_any},
                               unplugged = {"red", absent, list_red, open_any},
                               missing = {"green", present, list_nothing, open_any};

/* The ids, with the host's best called "host", and then the reasons; or else the error. */
static void expect(const char *names, const struct gpu_driver *first, const struct gpu_driver *second,
                   const char *expected)
{
    struct device_choice choice = {0};
    struct diag log = {0};
    list_calls = open_calls = 0;
    if (!choose_devices(names, (const struct gpu_driver *[]){first, second, NULL}, &choice, &log)) {
        for (uint32_t i = 0; i < choice.count; i++)
            text_printf(&log.log, "%s%s ", choice.agents[i]->ops && !names ? "host" : choice.agents[i]->id,
                        choice.agents[i]->is_software ? "*" : "");
        text_puts(&log.log, text_string(&choice.passed_over));
    }
    assert_string_equal(diag_string(&log), expected);
    diag_free(&log);
    text_free(&choice.passed_over);
}

static void real_gpus_come_first_and_once(void **state)
{
    (void)state;
    expect(NULL, &green, &red,
           "green:0 red:1 host red:2 (Old): it is too old\n"
           "red:3 (Big): it is the same GPU as green:0\n"
           "red:0 (Soft): it is software, and HALYARD_DEVICE does not name it\n");
    assert_int_equal(open_calls, 2);
}

static void a_driver_with_no_node_is_left_alone_unless_named(void **state)
{
    (void)state;
    expect(NULL, &missing, &unplugged,
           "host green: it is not installed\n"
           "red: there is no device node such as /nowhere, and HALYARD_DEVICE does not name it\n");
    assert_int_equal(list_calls, 0);
    expect("interp", &green, &red, "interp ");
    assert_int_equal(list_calls, 0);
    expect("red:0", &green, &unplugged, "red:0* ");
    assert_int_equal(list_calls, 1);
}

static void a_list_is_shown_in_its_order(void **state)
{
    (void)state;
    expect("interp,red,green,red:3,interp", &green, &red,
           "interp red:3 green:0 red:2 (Old): it is too old\n");
}

static void a_name_that_cannot_be_had_is_an_error(void **state)
{
    (void)state;
    expect("interp,red:2", &green, &red,
           "error: HALYARD_DEVICE names 'red:2', which cannot be used\nnote: red:2 (Old): it is too old\n");
    expect("red:4", &green, &red,
           "error: HALYARD_DEVICE names 'red:4', which cannot be used\nnote: the last device is red:3\n");
    expect("green", &missing, &red,
           "error: HALYARD_DEVICE names 'green', which cannot be used\nnote: green: it is not installed\n");
    static const char *const malformed[] = {"red:", "red:-1", "red:1x", "re", "cpu:0"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        struct text message = {0};
        text_printf(
            &message,
            "error: HALYARD_DEVICE names '%s', but the devices are 'cpu', 'interp', 'host', 'vulkan[:N]' and "
            "'cuda[:N]'\n",
            malformed[i]);
        expect(malformed[i], &green, &red, text_string(&message));
        text_free(&message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_gpus_come_first_and_once),
        cmocka_unit_test(a_driver_with_no_node_is_left_alone_unless_named),
        cmocka_unit_test(a_list_is_shown_in_its_order),
        cmocka_unit_test(a_name_that_cannot_be_had_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
