/* BRIG as text that assembles to the same module. Floats are written as their bits, so none is changed. */
#include "hsail/instruction.h"
#include "hsail/symbol.h"

#include <assert.h>
#include <inttypes.h>

#define INDENT "    "

struct printer {
    const struct brig_module *module;
    const BrigDirectiveModule *header;
    struct text *out;
    unsigned depth;
    struct brig_bytes source_file; /* of the last `loc` */
};

static void print_operand(struct printer *printer, uint32_t offset, bool is_typed);

static void put(struct printer *printer, const char *string)
{
    text_puts(printer->out, string);
}

static void print_name(struct printer *printer, const void *entry)
{
    struct brig_bytes name = brig_name(printer->module, entry);
    text_append(printer->out, name.chars, name.length);
}

static void print_string(struct printer *printer, struct brig_bytes string)
{
    put(printer, "\"");
    for (uint32_t i = 0; i < string.length; i++) {
        unsigned char c = (unsigned char)string.chars[i];
        if (c == '"' || c == '\\')
            text_printf(printer->out, "\\%c", c);
        else if (c == '\n')
            put(printer, "\\n");
        else if (c < ' ' || c > '~')
            text_printf(printer->out, "\\%03o", c);
        else
            text_append(printer->out, &c, 1);
    }
    put(printer, "\"");
}

static void print_literal(struct printer *printer, BrigType16_t type, const char *bytes)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, type_bytes(type));
    if (type_is_float(type))
        text_printf(printer->out, "0%c%0*" PRIx64, "HFD"[type - BRIG_TYPE_F16], 2 * (int)type_bytes(type),
                    bits);
    else if (type_is_signed(type))
        text_printf(printer->out, "%" PRId64, sign_extend(bits, hsail_type_bits(type)));
    else
        text_printf(printer->out, "%" PRIu64, bits);
}

static void print_value(struct printer *printer, BrigType16_t type, const char *bytes, bool is_typed)
{
    BrigType16_t element = type_element(type);
    if (!is_typed && element == type && !type_is_signal(type)) {
        print_literal(printer, type, bytes);
        return;
    }
    text_printf(printer->out, "%s(", hsail_type_name(type));
    for (unsigned end = type_bytes(type); end > 0; end -= type_bytes(element)) {
        print_literal(printer, element, bytes + end - type_bytes(element));
        put(printer, end > type_bytes(element) ? ", " : ")");
    }
}

static void print_constant_bytes(struct printer *printer, const BrigOperandConstantBytes *constant,
                                 bool is_typed)
{
    struct brig_bytes bytes = brig_bytes(printer->module, constant->bytes);
    BrigType16_t type = type_without_array(constant->type);
    if (!type_is_array(constant->type)) {
        print_value(printer, type, bytes.chars, is_typed);
        return;
    }
    text_printf(printer->out, "%s[](", hsail_type_name(type));
    for (uint32_t at = 0; at < bytes.length; at += type_bytes(type)) {
        put(printer, at ? ", " : "");
        print_value(printer, type, bytes.chars + at, false);
    }
    put(printer, ")");
}

static void print_handle(struct printer *printer, BrigType16_t type, const struct property *properties,
                         const void *constant)
{
    text_printf(printer->out, "%s(", hsail_type_name(type));
    for (const struct property *property = properties; property->name; property++) {
        uint64_t value = property_value(property, constant);
        const char *separator = property == properties ? "" : ", ";
        if (property->keywords)
            text_printf(printer->out, "%s%s = %s", separator, property->name,
                        property->keywords->names[value]);
        else if (value)
            text_printf(printer->out, "%s%s = %" PRIu64, separator, property->name, value);
    }
    put(printer, ")");
}

static void print_operand_list(struct printer *printer, const char *open, uint32_t offset, const char *close,
                               bool is_typed)
{
    struct brig_list list = brig_list(printer->module, offset);
    put(printer, open);
    for (uint32_t i = 0; i < list.count; i++) {
        put(printer, i ? ", " : "");
        print_operand(printer, list.offsets[i], is_typed);
    }
    put(printer, close);
}

static void print_constant_list(struct printer *printer, const BrigOperandConstantOperandList *list)
{
    if (list->type == BRIG_TYPE_NONE) {
        print_operand_list(printer, "{", list->elements, "}", true);
    } else {
        put(printer, hsail_type_name(list->type));
        print_operand_list(printer, "[](", list->elements, ")", true);
    }
}

/* `is_typed` asks for u32(1) where 1 would otherwise do. */
static void print_operand(struct printer *printer, uint32_t offset, bool is_typed)
{
    const void *operand = brig_operand(printer->module, offset);
    const BrigOperandRegister *reg = operand;
    switch (reg->base.kind) {
    case BRIG_KIND_OPERAND_REGISTER:
        text_printf(printer->out, "$%c%u", register_letter(reg->regKind), reg->regNum);
        break;
    case BRIG_KIND_OPERAND_WAVESIZE: put(printer, "WAVESIZE"); break;
    case BRIG_KIND_OPERAND_CONSTANT_BYTES: print_constant_bytes(printer, operand, is_typed); break;
    case BRIG_KIND_OPERAND_CONSTANT_OPERAND_LIST: print_constant_list(printer, operand); break;
    case BRIG_KIND_OPERAND_CONSTANT_SAMPLER:
        print_handle(printer, BRIG_TYPE_SAMP, sampler_properties, operand);
        break;
    case BRIG_KIND_OPERAND_CONSTANT_IMAGE:
        print_handle(printer, ((const BrigOperandConstantImage *)operand)->type, image_properties, operand);
        break;
    case BRIG_KIND_OPERAND_ALIGN:
        text_printf(printer->out, "align(%u)", alignment_bytes(((const BrigOperandAlign *)operand)->align));
        break;
    case BRIG_KIND_OPERAND_STRING:
        print_string(printer, brig_bytes(printer->module, ((const BrigOperandString *)operand)->string));
        break;
    case BRIG_KIND_OPERAND_CODE_REF:
        print_name(printer, brig_code(printer->module, ((const BrigOperandCodeRef *)operand)->ref));
        break;
    default:
        print_operand_list(printer, "(", ((const BrigOperandOperandList *)operand)->elements, ")", false);
    }
}

static void print_address(struct printer *printer, const BrigOperandAddress *address, BrigSegment8_t segment)
{
    int64_t offset = sign_extend(brig_u64(address->offset), address_bits(printer->header, segment));
    if (address->symbol) {
        put(printer, "[");
        print_name(printer, brig_code(printer->module, address->symbol));
        put(printer, "]");
        if (!address->reg && !offset)
            return;
    }
    put(printer, "[");
    if (address->reg)
        print_operand(printer, address->reg, false);
    if (offset || !address->reg)
        text_printf(printer->out, address->reg ? "%+" PRId64 : "%" PRId64, offset);
    put(printer, "]");
}

static void print_names(struct printer *printer, const BrigOperandCodeList *names, const char *brackets)
{
    struct brig_list list = brig_list(printer->module, names->elements);
    text_append(printer->out, &brackets[0], 1);
    for (uint32_t i = 0; i < list.count; i++) {
        put(printer, i ? ", " : "");
        print_name(printer, brig_code(printer->module, list.offsets[i]));
    }
    text_append(printer->out, &brackets[1], 1);
}

static void print_field(struct printer *printer, enum field field, unsigned value)
{
    const struct field_info *info = &field_table[field];
    text_printf(printer->out, "_%s", info->keywords ? info->keywords->names[value] : info->word);
    if (field == FIELD_WIDTH && value >= BRIG_WIDTH_WAVESIZE)
        put(printer, value == BRIG_WIDTH_ALL ? "(all)" : "(WAVESIZE)");
    else if (field == FIELD_WIDTH || field == FIELD_ALIGN)
        text_printf(printer->out, "(%u)", 1U << (value - 1));
    else if (field == FIELD_EQUIV)
        text_printf(printer->out, "(%u)", value);
}

static void print_mnemonic(struct printer *printer, const struct mnemonic *mnemonic, const struct form *form,
                           struct brig_list operands)
{
    put(printer, hsail_opcode_name(mnemonic->opcode));
    int index = vector_operand(mnemonic->opcode);
    const BrigOperandOperandList *vector =
        index < 0 ? NULL : brig_operand(printer->module, operands.offsets[index]);
    if (vector && vector->base.kind == BRIG_KIND_OPERAND_OPERAND_LIST)
        text_printf(printer->out, "_v%u", brig_list(printer->module, vector->elements).count);
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (format_has_field(mnemonic->format, field) &&
            (field_table[field].is_required || mnemonic->fields[field] != default_field(form, field)))
            print_field(printer, field, mnemonic->fields[field]);
}

static void print_instruction(struct printer *printer, const BrigInstBase *instruction)
{
    struct mnemonic mnemonic = decode_mnemonic(instruction);
    struct objection objection;
    const struct form *form = choose_form(&mnemonic, &objection);
    assert(form);
    struct brig_list operands = brig_list(printer->module, instruction->operands);
    print_mnemonic(printer, &mnemonic, form, operands);

    for (unsigned position = 0; position < operands.count; position++) {
        unsigned index = operand_at(mnemonic.opcode, position);
        struct operand_rule rule = operand_rules(&mnemonic, form)[index];
        const void *operand = brig_operand(printer->module, operands.offsets[index]);
        put(printer, position && follows_comma(mnemonic.opcode, rule) ? ", " : " ");
        if (rule.role == ROLE_ADDRESS)
            print_address(printer, operand, (BrigSegment8_t)mnemonic.fields[FIELD_SEGMENT]);
        else if (((const BrigBase *)operand)->kind == BRIG_KIND_OPERAND_CODE_LIST)
            print_names(printer, operand, rule.role == ROLE_ARGUMENTS ? "()" : "[]");
        else
            print_operand(printer, operands.offsets[index], false);
    }
}

static void print_prefix(struct printer *printer, const BrigBase *symbol)
{
    put(printer, symbol_is_definition(symbol) ? "" : "decl ");
    put(printer, symbol_linkage(symbol) == BRIG_LINKAGE_PROGRAM ? "prog " : "");
}

static void print_variable(struct printer *printer, const BrigDirectiveVariable *variable)
{
    print_prefix(printer, &variable->base);
    if (variable->allocation != usual_allocation(variable->segment))
        put(printer, "alloc(agent) ");
    if (variable->align != natural_alignment(variable->type))
        text_printf(printer->out, "align(%u) ", brig_variable_alignment(variable));
    text_printf(printer->out, "%s%s_%s%s", variable->modifier & BRIG_VARIABLE_CONST ? "const " : "",
                hsail_segment_name(variable->segment), hsail_type_name(variable->type),
                brig_name(printer->module, variable).length ? " " : "");
    print_name(printer, variable);
    if (brig_u64(variable->dim))
        text_printf(printer->out, "[%" PRIu64 "]", brig_u64(variable->dim));
    else if (type_is_array(variable->type))
        put(printer, "[]");
    if (variable->init) {
        put(printer, " = ");
        print_operand(printer, variable->init, false);
    }
}

static void print_pragma(struct printer *printer, const BrigDirectivePragma *pragma)
{
    struct brig_list operands = brig_list(printer->module, pragma->operands);
    for (uint32_t i = 0; i < operands.count; i++) {
        /* With nothing to say otherwise, a bare integer is a u64. */
        const BrigOperandConstantBytes *constant = brig_operand(printer->module, operands.offsets[i]);
        bool is_typed = constant->base.kind == BRIG_KIND_OPERAND_CONSTANT_BYTES &&
                        type_is_integer(constant->type) && constant->type != BRIG_TYPE_U64;
        put(printer, i ? ", " : "pragma ");
        print_operand(printer, operands.offsets[i], is_typed);
    }
}

static void print_loc(struct printer *printer, const BrigDirectiveLoc *loc)
{
    struct brig_bytes file = brig_bytes(printer->module, loc->filename);
    text_printf(printer->out, "loc %u", loc->line);
    if (loc->column != 1)
        text_printf(printer->out, " %u", loc->column);
    if (!brig_bytes_equal(file, printer->source_file)) {
        put(printer, " ");
        print_string(printer, file);
    }
    printer->source_file = file;
}

static void print_header(struct printer *printer, const BrigDirectiveModule *header)
{
    put(printer, "module ");
    print_name(printer, header);
    text_printf(printer->out, ":%u:%u:%s:%s:%s", header->hsailMajor, header->hsailMinor,
                profile_keywords.names[header->profile], model_keywords.names[header->machineModel],
                default_round_keywords.names[header->defaultFloatRound]);
}

static void print_control(struct printer *printer, const BrigDirectiveControl *control)
{
    put(printer, control_keywords.names[control->control]);
    print_operand_list(printer, control_table[control->control].operand_count ? " " : "", control->operands,
                       "", false);
}

/* One that ends in a semicolon, without it. */
static void print_statement(struct printer *printer, const BrigBase *entry)
{
    const void *statement = entry;
    switch (entry->kind) {
    case BRIG_KIND_DIRECTIVE_MODULE: print_header(printer, statement); break;
    case BRIG_KIND_DIRECTIVE_VARIABLE: print_variable(printer, statement); break;
    case BRIG_KIND_DIRECTIVE_PRAGMA: print_pragma(printer, statement); break;
    case BRIG_KIND_DIRECTIVE_LOC: print_loc(printer, statement); break;
    case BRIG_KIND_DIRECTIVE_CONTROL: print_control(printer, statement); break;
    case BRIG_KIND_DIRECTIVE_EXTENSION:
        put(printer, "extension ");
        print_string(printer, brig_name(printer->module, entry));
        break;
    case BRIG_KIND_DIRECTIVE_FBARRIER:
        print_prefix(printer, entry);
        put(printer, "fbarrier ");
        print_name(printer, entry);
        break;
    default: print_instruction(printer, statement);
    }
}

static void print_line(struct printer *printer, const BrigBase *entry)
{
    if (entry->kind == BRIG_KIND_NONE)
        return;
    printer->depth -= entry->kind == BRIG_KIND_DIRECTIVE_ARG_BLOCK_END;
    for (unsigned i = entry->kind == BRIG_KIND_DIRECTIVE_LABEL; i < printer->depth; i++)
        put(printer, INDENT);
    printer->depth += entry->kind == BRIG_KIND_DIRECTIVE_ARG_BLOCK_START;
    switch (entry->kind) {
    case BRIG_KIND_DIRECTIVE_ARG_BLOCK_START: put(printer, "{\n"); break;
    case BRIG_KIND_DIRECTIVE_ARG_BLOCK_END: put(printer, "}\n"); break;
    case BRIG_KIND_DIRECTIVE_LABEL:
    case BRIG_KIND_DIRECTIVE_COMMENT:
        print_name(printer, entry);
        put(printer, entry->kind == BRIG_KIND_DIRECTIVE_LABEL ? ":\n" : "\n");
        break;
    default: print_statement(printer, entry); put(printer, ";\n");
    }
}

static void print_formals(struct printer *printer, const BrigDirectiveExecutable *executable, uint32_t first,
                          uint32_t count)
{
    const char *separator = count > 1 ? "\n" INDENT : "";
    put(printer, "(");
    for (uint32_t i = 0; i < count; i++) {
        text_printf(printer->out, "%s%s", i ? "," : "", separator);
        print_variable(printer, formal_argument(executable, first + i));
    }
    put(printer, ")");
}

static void print_executable(struct printer *printer, const BrigDirectiveExecutable *executable)
{
    put(printer, "\n");
    print_prefix(printer, &executable->base);
    text_printf(printer->out, "%s ", symbol_kind_name(&executable->base));
    print_name(printer, executable);
    if (executable->base.kind != BRIG_KIND_DIRECTIVE_KERNEL)
        print_formals(printer, executable, 0, executable->outArgCount);
    print_formals(printer, executable, executable->outArgCount, executable->inArgCount);
    if (has_body(executable)) {
        put(printer, "\n{\n");
        printer->depth++;
        BRIG_FOR_EACH (entry, printer->module, executable->firstCodeBlockEntry, executable->nextModuleEntry)
            print_line(printer, entry);
        printer->depth--;
        put(printer, "}");
    }
    put(printer, ";\n");
}

void hsail_print(const struct brig_module *module, struct text *out)
{
    struct printer printer = {
        .module = module, .header = brig_header(module), .out = out, .source_file = {"", 0}};
    for (uint32_t offset = module->code_begin; offset < module->code_end;
         offset = next_in_module(module, offset)) {
        const BrigBase *entry = brig_code(module, offset);
        if (brig_is_executable(entry))
            print_executable(&printer, (const BrigDirectiveExecutable *)entry);
        else
            print_line(&printer, entry);
    }
}
