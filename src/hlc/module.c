/* The module's text: its variables, and each kernel's signature and pragmas (docs/abi.md). */
#include "hlc/select.h"
#include "hsail/abi.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAME = 900, MAX_ALIGNMENT = 256 };
#define MAX_VARIABLE_SIZE (UINT64_C(1) << 31)

const struct hidden_arg hidden_args[HIDDEN_ARG_COUNT] = {
    {ARG_GLOBAL_OFFSET, "%global..offset", 3},
    {ARG_PRINTF_BUFFER, "%printf..buffer", 1},
};

/* A name that HSAIL can spell stays as it is, if it is unique. Any other is told apart by its number, after
 * one dot; only our own names have two dots in a row. */
const char *legal_name(struct hlc *hlc, char sigil, const char *name, unsigned number, bool is_unique)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    size_t length = strlen(name);
    bool starts_well = length && strchr(letters, *name) && *name > '9' && !after_prefix(name, "__hsa");

    if (is_unique && starts_well && length <= MAX_NAME && strspn(name, letters) == length)
        return arena_printf(&hlc->arena, "%c%s", sigil, name);

    char *stem = arena_string(&hlc->arena, name, MIN(length, MAX_NAME));
    for (char *c = stem; *c; c++)
        if (!strchr(letters, *c))
            *c = '_';
    return arena_printf(&hlc->arena, "%c%s%s.%u", sigil, starts_well ? "" : "v", stem, number);
}

const char *arg_symbol(struct hlc *hlc, LLVMValueRef kernel, unsigned index)
{
    return legal_name(hlc, '%', kernel_arg_info(hlc, kernel, "kernel_arg_name", index), index, true);
}

static bool check_variable(struct hlc *hlc, struct source_loc loc, const char *name, uint64_t size,
                           unsigned alignment)
{
    if (size >= MAX_VARIABLE_SIZE)
        return diag_error(&hlc->diag, loc,
                          "variable '%s' is too large: %" PRIu64 " bytes; the limit is 2 GiB", name, size);
    if (alignment > MAX_ALIGNMENT)
        return diag_error(&hlc->diag, loc, "variable '%s' is aligned to %u bytes, but the limit is %d", name,
                          alignment, MAX_ALIGNMENT);
    return true;
}

/* Clang calls a local or static variable "FUNCTION.NAME", and LLVM adds suffixes such as ".i" to a private
 * one. */
static const char *source_name(struct hlc *hlc, LLVMValueRef variable)
{
    const char *name = name_of(variable), *constant_copy = after_prefix(name, "__const.");
    if (constant_copy)
        name = constant_copy;
    if (LLVMIsAGlobalVariable(variable) && strchr(name, '.'))
        name = strchr(name, '.') + 1;
    return arena_string(&hlc->arena, name, strcspn(name, "."));
}

static bool is_name_free(struct selector *s, const char *name)
{
    for (unsigned i = 0; i < LLVMCountParams(s->kernel); i++)
        if (strcmp(kernel_arg_info(s->hlc, s->kernel, "kernel_arg_name", i), name) == 0)
            return false;
    return !strstr(text_string(&s->variables), TEXT(s, " %%%s[", name));
}

struct scalar declare_variable(struct selector *s, LLVMValueRef variable, LLVMTypeRef type,
                               enum segment segment)
{
    struct scalar address = pointer(segment, (struct operand){0});
    uint64_t size = MAX(LLVMABISizeOfType(s->layout, type), 1);
    unsigned alignment = MAX(LLVMGetAlignment(variable), 1);
    const char *name = source_name(s->hlc, variable);

    s->has_failed |= !check_variable(s->hlc, s->code.loc, name, size, alignment);
    address.symbol = legal_name(s->hlc, '%', name, LLVMCountParams(s->kernel) + s->variable_count++,
                                is_name_free(s, name));
    address.symbol_size = size;
    text_printf(&s->variables, "    align(%u) %s_u8 %s[%" PRIu64 "];\n", alignment,
                segment_suffix(segment) + 1, address.symbol, size);
    return address;
}

/* Fills in one variable's first value. */
struct initializer {
    struct hlc *hlc;
    const struct map *symbols;
    const char *holder;
    uint8_t *bytes;
    struct text *addresses; /* pragmas */
};

static bool write_address(const struct initializer *init, uint64_t offset, LLVMValueRef value)
{
    struct selector s = {.hlc = init->hlc,
                         .layout = LLVMGetModuleDataLayout(init->hlc->module),
                         .code = {.arena = &init->hlc->arena, .loc = {init->hlc->options.name, 0, 0}},
                         .symbols = init->symbols};

    while (opcode_of(value) == LLVMPtrToInt && LLVMSizeOfTypeInBits(s.layout, LLVMTypeOf(value)) == 64)
        value = LLVMGetOperand(value, 0);
    while (opcode_of(value) == LLVMAddrSpaceCast)
        value = LLVMGetOperand(value, 0);
    if (!is_pointer(LLVMTypeOf(value)) || default_segment(&s, LLVMTypeOf(value)) == SEGMENT_GROUP)
        return false;

    struct scalar p = value_of(&s, value).scalars[0];
    if (p.symbol)
        text_printf(init->addresses, "pragma \"halyard.address\", %s, %" PRIu64 ", %s, %" PRIu64 ";\n",
                    init->holder, offset, p.symbol, p.offset);
    else
        memcpy(init->bytes + offset, &p.offset, sizeof p.offset);
    return !s.has_failed && !p.operand.kind;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the type */
static bool write_constant(const struct initializer *init, uint64_t offset, LLVMValueRef value)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(init->hlc->module);
    LLVMTypeRef type = LLVMTypeOf(value);

    if (LLVMIsNull(value) || LLVMIsUndef(value))
        return true;
    if (LLVMIsAConstantExpr(value) || is_pointer(type))
        return write_address(init, offset, value);
    if (LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value)) {
        uint64_t size = LLVMStoreSizeOfType(layout, type);
        for (unsigned done = 0; done < size; done += 8) {
            uint64_t bits = number_bits(init->hlc, value, done / 8);
            memcpy(init->bytes + offset + done, &bits, MIN(size - done, 8));
        }
        return true;
    }
    for (unsigned i = 0; LLVMGetAggregateElement(value, i); i++) {
        uint64_t start = LLVMGetTypeKind(type) == LLVMStructTypeKind
                             ? LLVMOffsetOfElement(layout, type, i)
                             : i * LLVMABISizeOfType(layout, LLVMGetElementType(type));
        if (!write_constant(init, offset + start, LLVMGetAggregateElement(value, i)))
            return false;
    }
    return true;
}

static bool write_variable(struct initializer init, LLVMValueRef variable, struct text *out)
{
    struct hlc *hlc = init.hlc;
    struct source_loc loc = {hlc->options.name, 0, 0};
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(hlc->module);
    uint64_t size = MAX(LLVMABISizeOfType(layout, LLVMGlobalGetValueType(variable)), 1);
    unsigned alignment = LLVMPreferredAlignmentOfGlobal(layout, variable);

    if (!check_variable(hlc, loc, source_name(hlc, variable), size, alignment))
        return false;
    init.holder = map_get(init.symbols, variable);
    bool is_blank = LLVMIsNull(LLVMGetInitializer(variable)) && !LLVMIsGlobalConstant(variable);
    init.bytes = is_blank ? NULL : arena_alloc(&hlc->arena, size, 1);
    if (!write_constant(&init, 0, LLVMGetInitializer(variable)))
        return diag_error(&hlc->diag, loc,
                          "the initial value of '%s' cannot be worked out when the program is loaded",
                          source_name(hlc, variable));

    if (is_exported(hlc, variable))
        text_printf(out, "prog align(%d) ", MAX_ALIGNMENT);
    else
        text_printf(out, "align(%u) %s", alignment, LLVMIsGlobalConstant(variable) ? "const " : "");
    text_printf(out, "global_u8 %s[%" PRIu64 "]%s", init.holder, size, is_blank ? "" : " = u8[](");
    for (uint64_t i = 0; !is_blank && i < size; i++)
        text_printf(out, "%s%s%u", i ? "," : "", i % 24 ? " " : "\n    ", init.bytes[i]);
    text_puts(out, is_blank ? ";\n" : ");\n");
    return true;
}

/* A declaration and its definition must agree, so what is linked has the largest alignment and no const. */
static const char *variable_symbol(struct hlc *hlc, LLVMValueRef variable, unsigned number, struct text *out)
{
    const char *section = LLVMGetSection(variable);

    if (is_imported(hlc, variable))
        text_printf(out, "decl prog align(%d) global_u8 %s[];\n", MAX_ALIGNMENT, linked_name(hlc, variable));
    if (is_imported(hlc, variable) || is_exported(hlc, variable))
        return linked_name(hlc, variable);
    if (LLVMIsDeclaration(variable) || LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == SPACE_LOCAL ||
        after_prefix(name_of(variable), "llvm.") || (section && strcmp(section, "llvm.metadata") == 0))
        return NULL;
    return legal_name(hlc, '&', name_of(variable), number, true);
}

static bool write_variables(struct hlc *hlc, struct map *symbols, unsigned *name_count, struct text *out)
{
    struct text addresses = {0};
    bool is_written = true;

    FOR_EACH_GLOBAL (variable, hlc->module)
        map_put(&hlc->arena, symbols, variable, (void *)variable_symbol(hlc, variable, (*name_count)++, out));
    FOR_EACH_GLOBAL (variable, hlc->module)
        if (is_written && map_get(symbols, variable) && !LLVMIsDeclaration(variable))
            is_written =
                write_variable((struct initializer){hlc, symbols, .addresses = &addresses}, variable, out);
    text_puts(out, text_string(&addresses));
    out->failed |= addresses.failed;
    text_free(&addresses);
    return is_written;
}

static enum arg_kind arg_kind_of(struct selector *s, unsigned index)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(s->kernel, index));
    const char *handle = handle_type(s->hlc, s->kernel, index);
    if (handle)
        return strcmp(handle, "samp") == 0 ? ARG_SAMPLER : ARG_IMAGE;
    if (!is_pointer(type) || by_value_type(s->kernel, index))
        return ARG_VALUE;
    unsigned space = LLVMGetPointerAddressSpace(type);
    return space == SPACE_LOCAL ? ARG_GROUP : space == SPACE_CONSTANT ? ARG_CONSTANT : ARG_GLOBAL;
}

static void write_arg(struct selector *s, unsigned index, struct text *out)
{
    const char *symbol = arg_symbol(s->hlc, s->kernel, index);
    const char *base_type = kernel_arg_info(s->hlc, s->kernel, "kernel_arg_base_type", index);
    LLVMTypeRef record = by_value_type(s->kernel, index);
    LLVMTypeRef type = record ? record : LLVMTypeOf(LLVMGetParam(s->kernel, index));
    uint64_t size = LLVMABISizeOfType(s->layout, type);
    unsigned alignment =
        record ? by_value_alignment(s->kernel, index) : LLVMABIAlignmentOfType(s->layout, type);
    bool is_float = !record && shape_of(s, type).scalars->is_float;
    const char *letter = is_float ? "f" : record || is_pointer(type) || *base_type == 'u' ? "u" : "s";

    s->has_failed |= !check_variable(s->hlc, loc_of(s->hlc, s->kernel), symbol + 1, size, alignment);
    if (handle_type(s->hlc, s->kernel, index)) {
        text_printf(out, "kernarg_%s %s", handle_type(s->hlc, s->kernel, index), symbol);
    } else if (arg_kind_of(s, index) == ARG_GROUP) {
        text_printf(out, "kernarg_u32 %s", symbol);
    } else if (record || is_vector(type) || size > 8) {
        uint64_t element_size = is_vector(type) ? LLVMABISizeOfType(s->layout, element_type(type)) : 1;
        text_printf(out, "align(%u) kernarg_%s%" PRIu64 " %s[%" PRIu64 "]", alignment, letter,
                    element_size * 8, symbol, MAX(size / element_size, 1));
    } else {
        text_printf(out, "kernarg_%s%" PRIu64 " %s", letter, size * 8, symbol);
    }
}

/* Where clang writes "uchar __attribute__((ext_vector_type(4)))*", this gives "uchar4*". */
static const char *with_vector_name(struct selector *s, const char *type)
{
    static const char attribute[] = " __attribute__((ext_vector_type(";
    const char *start = strstr(type, attribute), *end = start ? strstr(start, ")))") : NULL;
    if (!end)
        return type;
    const char *count = start + strlen(attribute);
    return TEXT(s, "%.*s%.*s%s", (int)(start - type), type, (int)(end - count), count, end + 3);
}

static void describe_arg(struct selector *s, unsigned index, struct text *out)
{
    static const char *const fields[] = {"kernel_arg_name", "kernel_arg_type", "kernel_arg_base_type"};
    const char *qualifiers = kernel_arg_info(s->hlc, s->kernel, "kernel_arg_type_qual", index);

    text_printf(out, "    pragma \"halyard.arg\", \"%s\", ", abi_arg_kind_word(arg_kind_of(s, index)));
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        print_quoted(out, with_vector_name(s, kernel_arg_info(s->hlc, s->kernel, fields[i], index)));
        text_puts(out, ", ");
    }
    text_printf(out, "%d;\n",
                (strstr(qualifiers, "const") ? ARG_IS_CONST : 0) |
                    (strstr(qualifiers, "restrict") ? ARG_IS_RESTRICT : 0) |
                    (strstr(qualifiers, "volatile") ? ARG_IS_VOLATILE : 0));
}

/* Such as "8,8,1"; NULL if the kernel has no such attribute. */
static const char *attribute_numbers(struct selector *s, const char *attribute)
{
    const char *text = NULL;
    for (unsigned i = 0; function_metadata(s->kernel, attribute, i); i++)
        text = TEXT(s, "%s%s%llu", i ? text : "", i ? "," : "",
                    LLVMConstIntGetZExtValue(function_metadata(s->kernel, attribute, i)));
    return text;
}

static const char *hinted_type(struct selector *s)
{
    static const char *const names[][4] = {{"char", "short", "int", "long"}, {"", "half", "float", "double"}};
    LLVMValueRef example = function_metadata(s->kernel, "vec_type_hint", 0);
    if (!example)
        return NULL;

    struct value shape = shape_of(s, LLVMTypeOf(example));
    bool is_unsigned =
        !shape.scalars->is_float && LLVMIsNull(function_metadata(s->kernel, "vec_type_hint", 1));
    return TEXT(s, "%s%s%.0u", is_unsigned ? "u" : "",
                names[shape.scalars->is_float][log2_floor(MAX(shape.scalars->bits / 8, 1))],
                shape.count > 1 ? shape.count : 0);
}

static void write_attributes(struct selector *s, struct text *out)
{
    enum { GROUP, WAVE };
    static const char *const names[] = {[GROUP] = "reqd_work_group_size",
                                        [WAVE] = "intel_reqd_sub_group_size",
                                        "work_group_size_hint",
                                        "vec_type_hint"};
    const char *values[COUNT_OF(names)], *all = "";

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        values[i] = i + 1 < COUNT_OF(names) ? attribute_numbers(s, names[i]) : hinted_type(s);
        if (values[i])
            all = TEXT(s, "%s %s(%s)", all, names[i], values[i]);
    }
    if (*all)
        text_printf(out, "    pragma \"halyard.attributes\", \"%s\";\n", all + 1);
    if (s->hlc->options.language->has_partial_groups && !s->hlc->options.has_uniform_groups)
        text_puts(out, "    pragma \"halyard.partial_groups\";\n");
    if (values[WAVE])
        text_printf(out, "    pragma \"halyard.wave\", %s;\n", values[WAVE]);
    if (values[GROUP])
        text_printf(out, "    requiredworkgroupsize %s;\n", values[GROUP]);
}

static bool mentions(const struct code *code, const char *symbol)
{
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (code->instructions.items[i].text && strstr(code->instructions.items[i].text, symbol))
            return true;
    return false;
}

static void write_kernel(struct selector *s, const char *symbol, struct text *out)
{
    struct text pragmas = {0};
    const char *separator = "\n    ";

    text_printf(out, "\nprog kernel %s(", symbol);
    for (unsigned i = 0; i < LLVMCountParams(s->kernel); i++, separator = ",\n    ") {
        text_puts(out, separator);
        write_arg(s, i, out);
        describe_arg(s, i, &pragmas);
    }
    for (size_t i = 0; i < COUNT_OF(hidden_args); i++) {
        if (!mentions(&s->code, hidden_args[i].symbol))
            continue;
        text_printf(out, "%skernarg_u64 %s%s", separator, hidden_args[i].symbol,
                    hidden_args[i].word_count > 1 ? TEXT(s, "[%u]", hidden_args[i].word_count) : "");
        text_printf(&pragmas, "    pragma \"halyard.arg\", \"%s\";\n",
                    abi_arg_kind_word(hidden_args[i].kind));
        separator = ",\n    ";
    }
    text_printf(out, ")\n{\n%s", text_string(&pragmas));
    if (strcmp(symbol + 1, name_of(s->kernel)) != 0) {
        text_puts(out, "    pragma \"halyard.name\", ");
        print_quoted(out, name_of(s->kernel));
        text_puts(out, ";\n");
    }
    write_attributes(s, out);
    text_puts(out, text_string(&s->variables));
    code_print(&s->code, out);
    text_puts(out, "};\n");
    out->failed |= pragmas.failed || s->variables.failed;
    text_free(&pragmas);
}

static void check_arg_types(struct selector *s)
{
    for (unsigned i = 0; i < LLVMCountParams(s->kernel); i++) {
        const char *type = kernel_arg_info(s->hlc, s->kernel, "kernel_arg_base_type", i);
        if (strcmp(kernel_arg_info(s->hlc, s->kernel, "kernel_arg_access_qual", i), "none") != 0 &&
            !handle_type(s->hlc, s->kernel, i))
            refuse(s, "kernel '%s' has an argument of type %s, but pipes are not supported",
                   name_of(s->kernel), type);
    }
}

static void check_warp_size(struct selector *s)
{
    LLVMValueRef required = function_metadata(s->kernel, "intel_reqd_sub_group_size", 0);
    uint64_t lanes = required ? LLVMConstIntGetZExtValue(required) : MIN_WARP_SIZE;
    if (lanes < MIN_WARP_SIZE || lanes > MAX_WARP_SIZE || !is_power_of_two(lanes))
        refuse(s, "kernel '%s' requires a warp of %" PRIu64 " lanes; use a power of two from %d to %d",
               name_of(s->kernel), lanes, MIN_WARP_SIZE, MAX_WARP_SIZE);
}

static struct selector selector_for(struct hlc *hlc, LLVMValueRef function, const struct map *symbols)
{
    return (struct selector){.hlc = hlc,
                             .layout = LLVMGetModuleDataLayout(hlc->module),
                             .kernel = function,
                             .code = {.arena = &hlc->arena, .loc = loc_of(hlc, function)},
                             .symbols = symbols};
}

static void declare_function(struct selector s, struct text *out)
{
    text_puts(out, "\ndecl ");
    write_signature(&s, s.kernel, out);
    text_puts(out, ";\n");
}

static void define_function(struct selector s, struct text *out)
{
    s.is_function = true;
    select_kernel(&s);
    if (!s.has_failed) {
        text_puts(out, "\n");
        write_signature(&s, s.kernel, out);
        text_printf(out, "\n{\n%s", text_string(&s.variables));
        code_print(&s.code, out);
        text_puts(out, "};\n");
    }
    out->failed |= s.variables.failed;
    text_free(&s.variables);
}

bool write_module(struct hlc *hlc, struct text *out)
{
    struct map symbols = {0};
    unsigned name_count = 0;

    text_printf(out, "module &opencl..c:1:0:$full:$large:$default;\n%spragma \"halyard.abi\", %d;\n",
                needs_image_extension(hlc) ? "extension \"IMAGE\";\n" : "", ABI_VERSION);
    write_samplers(hlc, out);
    if (!write_variables(hlc, &symbols, &name_count, out))
        return false;
    FOR_EACH_FUNCTION (function, hlc->module)
        if (is_imported(hlc, function))
            declare_function(selector_for(hlc, function, &symbols), out);
    FOR_EACH_FUNCTION (kernel, hlc->module) {
        if (!is_kernel(kernel))
            continue;
        struct selector s = selector_for(hlc, kernel, &symbols);
        check_arg_types(&s);
        check_warp_size(&s);
        select_kernel(&s);
        if (!s.has_failed)
            write_kernel(&s, legal_name(hlc, '&', name_of(kernel), name_count++, true), out);
        text_free(&s.variables);
    }
    FOR_EACH_FUNCTION (function, hlc->module) /* kernels too, as one may call another */
        if (is_exported(hlc, function) && !hlc->diag.error_count)
            define_function(selector_for(hlc, function, &symbols), out);
    return hlc->diag.error_count == 0;
}
