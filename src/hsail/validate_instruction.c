/* Instructions and their operands, against the opcode table. */
#include "hsail/instruction.h"
#include "hsail/validate.h"

#include <inttypes.h>

enum { MAX_CONTROL_REGISTERS = 128, MAX_REGISTER_WORDS = 2048 };

/* The instruction being checked. */
struct subject {
    struct validator *validator;
    const BrigInstBase *entry;
    struct mnemonic mnemonic;
    const struct form *form;
    unsigned vector_length; /* of the value that it loads or stores */
};

void validate_register(struct validator *validator, const BrigOperandRegister *reg)
{
    uint32_t *counts = validator->register_counts;
    if (!validator->function)
        reject(validator, reg, "there are no registers outside a kernel or function");
    if (reg->regKind > BRIG_REGISTER_KIND_QUAD)
        reject(validator, reg, "there is no kind of register numbered %u", reg->regKind);
    if (reg->regNum < counts[reg->regKind])
        return;
    counts[reg->regKind] = reg->regNum + 1U;
    if (counts[BRIG_REGISTER_KIND_CONTROL] > MAX_CONTROL_REGISTERS)
        reject(validator, reg, "the last control register is $c%d", MAX_CONTROL_REGISTERS - 1);
    uint32_t words = counts[BRIG_REGISTER_KIND_SINGLE] + 2 * counts[BRIG_REGISTER_KIND_DOUBLE] +
                     4 * counts[BRIG_REGISTER_KIND_QUAD];
    if (words > MAX_REGISTER_WORDS)
        reject(
            validator, reg,
            "counted up to their highest numbers, the $s, $d and $q registers take %u words; the limit is %d",
            words, MAX_REGISTER_WORDS);
}

static void validate_register_for(struct validator *validator, const BrigOperandRegister *reg,
                                  BrigType16_t type)
{
    validate_register(validator, reg);
    if (reg->regKind != type_register_kind(type))
        reject(validator, reg, "this operand has type %s, which needs a $%c register", hsail_type_name(type),
               register_letter(type_register_kind(type)));
}

static void validate_immediate(struct validator *validator, const BrigOperandConstantBytes *constant,
                               enum operand_role role, BrigType16_t type)
{
    if (constant->type != type_of_constant(type))
        reject(validator, constant, "this constant must have type %s", hsail_type_name(type));
    validate_constant(validator, &constant->base);
    uint64_t greatest = role == ROLE_DIMENSION ? 2
                        : role == ROLE_BYTE    ? 3
                        : type == BRIG_TYPE_B1 ? 1
                                               : UINT64_MAX;
    if (constant_bits(validator->module, constant) > greatest)
        reject(validator, constant, "this constant must be from 0 to %" PRIu64, greatest);
}

static void validate_scalar(struct validator *validator, const BrigBase *operand, enum operand_role role,
                            BrigType16_t type)
{
    bool takes_registers = role != ROLE_CONSTANT && role != ROLE_DIMENSION && role != ROLE_BYTE;
    bool takes_constants = role != ROLE_DESTINATION && role != ROLE_REGISTER;
    if (operand->kind == BRIG_KIND_OPERAND_REGISTER && takes_registers)
        validate_register_for(validator, (const BrigOperandRegister *)operand, type);
    else if (operand->kind == BRIG_KIND_OPERAND_CONSTANT_BYTES && takes_constants)
        validate_immediate(validator, (const BrigOperandConstantBytes *)operand, role, type);
    else if (operand->kind != BRIG_KIND_OPERAND_WAVESIZE || role != ROLE_SOURCE || !type_takes_integers(type))
        reject(validator, operand, "this operand must be %s of type %s",
               !takes_constants  ? "a register"
               : takes_registers ? "a register or a constant"
                                 : "a constant",
               hsail_type_name(type));
}

static void validate_distinct(struct validator *validator, struct brig_list registers)
{
    for (uint32_t i = 1; i < registers.count; i++) {
        const BrigOperandRegister *reg = brig_operand(validator->module, registers.offsets[i]);
        for (uint32_t k = 0; k < i; k++)
            if (reg->regNum ==
                ((const BrigOperandRegister *)brig_operand(validator->module, registers.offsets[k]))->regNum)
                reject(validator, reg, "a destination cannot name a register twice");
    }
}

static void validate_value(struct subject *subject, const BrigBase *operand, struct operand_rule rule)
{
    struct validator *validator = subject->validator;
    BrigType16_t type = operand_type(&subject->mnemonic, rule);
    unsigned length = operand_length(&subject->mnemonic, rule);
    bool is_vector = operand->kind == BRIG_KIND_OPERAND_OPERAND_LIST;
    if (length == 1 || (length == LENGTH_ANY && !is_vector)) {
        validate_scalar(validator, operand, rule.role, type);
        return;
    }
    struct brig_list elements =
        brig_list(validator->module, is_vector ? ((const BrigOperandOperandList *)operand)->elements : 0);
    if (length == LENGTH_ANY && (elements.count < 2 || elements.count > MAX_VECTOR))
        reject(validator, operand, "a vector has 2, 3 or 4 elements");
    if (length != LENGTH_ANY && elements.count != length)
        reject(validator, operand, "this operand must be a vector of %u", length);
    for (uint32_t i = 0; i < elements.count; i++)
        validate_scalar(validator, brig_operand(validator->module, elements.offsets[i]), rule.role, type);
    if (rule.role == ROLE_DESTINATION)
        validate_distinct(validator, elements);
    subject->vector_length = elements.count;
}

/* An access at a fixed offset must lie inside its variable. Kernel arguments are laid out in order,
 * so there one may reach its neighbours. */
static void validate_bounds(const struct subject *subject, const BrigOperandAddress *address,
                            const BrigDirectiveVariable *variable)
{
    uint64_t size = brig_variable_size(variable), offset = brig_u64(address->offset);
    unsigned accessed = type_bytes(subject->entry->type) * subject->vector_length;
    bool is_access =
        subject->mnemonic.format == BRIG_KIND_INST_MEM || subject->mnemonic.format == BRIG_KIND_INST_ATOMIC;
    if (is_access && !address->reg && size && variable->segment != BRIG_SEGMENT_KERNARG &&
        (offset > size || accessed > size - offset))
        reject(subject->validator, address,
               "%u bytes at offset %" PRIu64 " are outside '%.*s', which has %" PRIu64, accessed, offset,
               BRIG_PRINTF(brig_name(subject->validator->module, variable)), size);
}

static void validate_addressed_variable(const struct subject *subject, const BrigOperandAddress *address)
{
    struct validator *validator = subject->validator;
    const BrigDirectiveVariable *variable = brig_code(validator->module, address->symbol);
    if (variable->base.kind != BRIG_KIND_DIRECTIVE_VARIABLE)
        reject(validator, address, "an address can name only a variable");
    validate_reference(validator, address, address->symbol);
    struct brig_bytes name = brig_name(validator->module, variable);
    if (variable->segment != subject->mnemonic.fields[FIELD_SEGMENT])
        reject(validator, address, "'%.*s' is in the %s segment, but the instruction is for the %s segment",
               BRIG_PRINTF(name), hsail_segment_name(variable->segment),
               hsail_segment_name((BrigSegment8_t)subject->mnemonic.fields[FIELD_SEGMENT]));

    BrigType16_t type = subject->entry->type, held = type_without_array(variable->type);
    if ((subject->form->flags & OPAQUE_TYPES_MATCH) && type != held &&
        (type_is_opaque(type) || type_is_opaque(held)))
        reject(validator, address, "'%.*s' has type %s, and cannot be accessed as %s", BRIG_PRINTF(name),
               hsail_type_name(held), hsail_type_name(type));
    if (variable->segment == BRIG_SEGMENT_ARG && variable->linkage == BRIG_LINKAGE_FUNCTION) {
        bool is_result = address->symbol < validator->function->firstInArg;
        if (subject->entry->opcode != (is_result ? BRIG_OPCODE_ST : BRIG_OPCODE_LD))
            reject(validator, address,
                   is_result ? "the result '%.*s' can only be stored" : "the input '%.*s' can only be loaded",
                   BRIG_PRINTF(name));
    }
    validate_bounds(subject, address, variable);
}

static void validate_address(const struct subject *subject, const BrigOperandAddress *address)
{
    struct validator *validator = subject->validator;
    BrigSegment8_t segment = (BrigSegment8_t)subject->mnemonic.fields[FIELD_SEGMENT];
    if (address->base.kind != BRIG_KIND_OPERAND_ADDRESS)
        reject(validator, address, "this operand must be an address");
    if (address->symbol)
        validate_addressed_variable(subject, address);
    else if (segment == BRIG_SEGMENT_SPILL || segment == BRIG_SEGMENT_ARG)
        reject(validator, address, "an address in the %s segment must name a variable",
               hsail_segment_name(segment));

    BrigType16_t type = address_bits(validator->header, segment) == 64 ? BRIG_TYPE_U64 : BRIG_TYPE_U32;
    if (type == BRIG_TYPE_U32 && address->offset.hi)
        reject(validator, address, "this offset does not fit a 32-bit address");
    if (address->reg) {
        const BrigOperandRegister *reg = brig_operand(validator->module, address->reg);
        if (reg->base.kind != BRIG_KIND_OPERAND_REGISTER || reg->regKind != type_register_kind(type))
            reject(validator, reg, "an address in the %s segment needs a $%c register",
                   hsail_segment_name(segment), register_letter(type_register_kind(type)));
        validate_register(validator, reg);
    }
}

static BrigKind16_t kind_named_by(enum operand_role role)
{
    switch (role) {
    case ROLE_LABEL:
    case ROLE_LABELS: return BRIG_KIND_DIRECTIVE_LABEL;
    case ROLE_FUNCTION:
    case ROLE_FUNCTIONS: return BRIG_KIND_DIRECTIVE_FUNCTION;
    case ROLE_SIGNATURE: return BRIG_KIND_DIRECTIVE_SIGNATURE;
    case ROLE_ARGUMENTS: return BRIG_KIND_DIRECTIVE_VARIABLE;
    default: return BRIG_KIND_DIRECTIVE_FBARRIER;
    }
}

/* The code offsets that an operand names, be it one or a list. */
static struct brig_list targets_of(struct validator *validator, const BrigBase *operand)
{
    if (operand->kind == BRIG_KIND_OPERAND_CODE_REF)
        return (struct brig_list){&((const BrigOperandCodeRef *)operand)->ref, 1};
    return visit_list(validator, ((const BrigOperandCodeList *)operand)->elements);
}

static void validate_names(struct validator *validator, const BrigBase *operand, enum operand_role role)
{
    BrigBase wanted = {.kind = kind_named_by(role)};
    bool is_list = role == ROLE_LABELS || role == ROLE_FUNCTIONS || role == ROLE_ARGUMENTS;
    bool is_sound = operand->kind == (is_list ? BRIG_KIND_OPERAND_CODE_LIST : BRIG_KIND_OPERAND_CODE_REF);
    struct brig_list targets = is_sound ? targets_of(validator, operand) : (struct brig_list){0};
    is_sound &= targets.count || role == ROLE_ARGUMENTS;
    for (uint32_t i = 0; is_sound && i < targets.count; i++) {
        BrigKind16_t kind = ((const BrigBase *)brig_code(validator->module, targets.offsets[i]))->kind;
        is_sound = (kind == BRIG_KIND_DIRECTIVE_INDIRECT_FUNCTION ? BRIG_KIND_DIRECTIVE_FUNCTION : kind) ==
                   wanted.kind;
        if (is_sound)
            validate_reference(validator, operand, targets.offsets[i]);
    }
    if (!is_sound)
        reject(validator, operand,
               is_list ? "this operand must be a list of %ss" : "this operand must be the name of some %s",
               symbol_kind_name(&wanted));
}

static void validate_operand(struct subject *subject, const BrigBase *operand, struct operand_rule rule)
{
    if (rule.role < ROLE_ADDRESS)
        validate_value(subject, operand, rule);
    else if (rule.role == ROLE_ADDRESS)
        validate_address(subject, (const BrigOperandAddress *)operand);
    else if (rule.role == ROLE_FBARRIER_OR_REGISTER && operand->kind == BRIG_KIND_OPERAND_REGISTER)
        validate_register_for(subject->validator, (const BrigOperandRegister *)operand, rule.type);
    else
        validate_names(subject->validator, operand, rule.role);
}

static void mark_passed(struct validator *validator, const BrigBase *list)
{
    struct brig_list actuals = targets_of(validator, list);
    for (uint32_t i = 0; i < actuals.count; i++) {
        const BrigBase *actual = brig_code(validator->module, actuals.offsets[i]);
        uint8_t *marks = marks_of(validator, actual);
        if (!(*marks & MARK_IN_BLOCK) || (*marks & MARK_PASSED))
            reject(validator, list,
                   *marks & MARK_PASSED ? "'%.*s' is passed twice"
                                        : "'%.*s' is not defined in this argument block",
                   BRIG_PRINTF(brig_name(validator->module, actual)));
        *marks |= MARK_PASSED;
    }
}

static void match_arguments(struct validator *validator, const BrigBase *list,
                            const BrigDirectiveExecutable *callee, bool are_results)
{
    struct brig_list actuals = targets_of(validator, list);
    struct brig_bytes name = brig_name(validator->module, callee);
    uint32_t first = are_results ? 0 : callee->outArgCount,
             count = are_results ? callee->outArgCount : callee->inArgCount;
    if (actuals.count != count)
        reject(validator, list, "'%.*s' has %u %s%s, not %u", BRIG_PRINTF(name), count,
               are_results ? "result" : "input", count == 1 ? "" : "s", actuals.count);
    for (uint32_t i = 0; i < count; i++) {
        const BrigDirectiveVariable *actual = brig_code(validator->module, actuals.offsets[i]);
        const BrigDirectiveVariable *formal = formal_argument(callee, first + i);
        const char *difference = variable_difference(actual, formal);
        if (difference)
            reject(validator, list, "'%.*s' differs in its %s from the argument of '%.*s'",
                   BRIG_PRINTF(brig_name(validator->module, actual)), difference, BRIG_PRINTF(name));
    }
}

static void validate_call(struct validator *validator, const BrigInstBase *call, struct brig_list operands)
{
    if (!validator->block.begin || validator->block.has_call)
        reject(validator, call, "each call needs an argument block of its own, in '{' and '}'");
    validator->block.has_call = true;
    const BrigBase *results = brig_operand(validator->module, operands.offsets[CALL_RESULTS]);
    const BrigBase *inputs = brig_operand(validator->module, operands.offsets[CALL_INPUTS]);
    mark_passed(validator, results);
    mark_passed(validator, inputs);

    uint32_t named = operands.offsets[operands.count > CALL_CANDIDATES ? CALL_CANDIDATES : CALL_TARGET];
    struct brig_list callees = targets_of(validator, brig_operand(validator->module, named));
    for (uint32_t i = 0; i < callees.count; i++) {
        match_arguments(validator, results, brig_code(validator->module, callees.offsets[i]), true);
        match_arguments(validator, inputs, brig_code(validator->module, callees.offsets[i]), false);
    }
}

static void validate_format(struct validator *validator, const BrigInstBase *instruction)
{
    if (instruction->opcode >= OPCODE_COUNT)
        reject(validator, instruction, "HSAIL 1.0 has no opcode numbered %u", instruction->opcode);
    BrigKind16_t kind = instruction->base.kind, format = opcode_table[instruction->opcode].format;
    if (kind != format && !(kind == BRIG_KIND_INST_BASIC && format == BRIG_KIND_INST_MOD))
        reject(validator, instruction, "'%s' is stored in the wrong format",
               hsail_opcode_name(instruction->opcode));
    const BrigInstMemFence *fence = (const BrigInstMemFence *)instruction;
    if (kind == BRIG_KIND_INST_MEM_FENCE &&
        (fence->groupSegmentMemoryScope != fence->globalSegmentMemoryScope || fence->imageSegmentMemoryScope))
        reject(validator, instruction, "'memfence' has one scope, for the global and the group segment");
}

static void validate_mnemonic(struct subject *subject)
{
    struct validator *validator = subject->validator;
    struct objection objection;
    subject->form = choose_form(&subject->mnemonic, &objection);
    if (!subject->form || !check_modifiers(&subject->mnemonic, subject->form, validator->header, &objection))
        reject(validator, subject->entry, "%s", objection.message);
    if ((subject->form->flags & NEEDS_IMAGES) && !validator->has_images)
        reject(validator, subject->entry, "'%s' needs 'extension \"IMAGE\";'",
               hsail_opcode_name(subject->entry->opcode));
    for (enum field field = FIELD_TYPE; field < FIELD_COUNT; field++)
        if (subject->mnemonic.fields[field])
            validate_type(validator, subject->entry, subject->mnemonic.fields[field]);
}

void validate_instruction(struct validator *validator, const BrigInstBase *instruction)
{
    validate_format(validator, instruction);
    struct subject subject = {validator, instruction, decode_mnemonic(instruction), NULL, 1};
    validate_mnemonic(&subject);

    BrigOpcode16_t opcode = instruction->opcode;
    const struct operand_rule *rules = operand_rules(&subject.mnemonic, subject.form);
    struct brig_list operands = brig_list(validator->module, instruction->operands);
    if (operands.count != operand_count(rules))
        reject(validator, instruction, "this '%s' takes %u operands, not %u", hsail_opcode_name(opcode),
               operand_count(rules), operands.count);
    for (uint32_t i = 0; i < operands.count; i++)
        validate_operand(&subject, brig_operand(validator->module, operands.offsets[i]), rules[i]);

    if (is_call(opcode))
        validate_call(validator, instruction, operands);
    else if (validator->block.begin && (opcode == BRIG_OPCODE_RET || opcode == BRIG_OPCODE_ALLOCA))
        reject(validator, instruction, "'%s' cannot stand in an argument block", hsail_opcode_name(opcode));
}
