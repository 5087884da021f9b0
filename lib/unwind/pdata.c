/* Compiles the unwind information of x86-64 Windows, .pdata and .xdata, to rules. */
#include "format/pe/pe.h"
#include "unwind/rulebook.h"

enum unwind_code {
	PUSH_REGISTER,
	ALLOCATE_LARGE,
	ALLOCATE_SMALL,
	SET_FRAME_REGISTER,
	SAVE_REGISTER,
	SAVE_REGISTER_FAR,
	DESCRIBE_EPILOGUE,
	SPARE_CODE,
	SAVE_VECTOR,
	SAVE_VECTOR_FAR,
	PUSH_MACHINE_FRAME,
};

#define WORD 8
#define REGISTER_COUNT 16
#define WINDOWS_RSP 4
#define MACHINE_FRAME_RSP 24
#define HAS_HANDLER (3 << 3)
#define LATEST_VERSION 2
#define VZEROUPPER "\xc5\xf8\x77"

/* The DWARF number of each register, in the order of their machine encoding. */
static const uint8_t dwarf_numbers[REGISTER_COUNT] = { 0, 2, 1,	 3,  7,	 6,  4,	 5,
						       8, 9, 10, 11, 12, 13, 14, 15 };

/* A frame, as the prologue is undone. Places count up from the stack pointer that it left. */
struct frame_shape {
	uint64_t size; /* so far */
	uint64_t places[REGISTER_COUNT];
	uint16_t saved;
	uint16_t saved_by_move; /* of those: their places count from `anchor` */
	bool has_frame_register, is_machine_frame, is_faulty;
	bool is_undescribed; /* so that only its instructions can tell */
	uint8_t frame_register;
	uint64_t anchor;       /* the stack pointer when the frame register was set */
	uint64_t frame_offset; /* the frame register minus that */
};

static void save(struct frame_shape *shape, uint32_t number, uint64_t place, bool by_move)
{
	uint16_t bit = (uint16_t)BIT(number);

	shape->places[number] = place;
	shape->saved |= bit;
	shape->saved_by_move =
		(uint16_t)(by_move ? shape->saved_by_move | bit : shape->saved_by_move & ~bit);
}

static void push(struct frame_shape *shape, uint32_t number)
{
	save(shape, number, shape->size, false);
	shape->size += WORD;
}

/* Consumes the slots that follow a code, and returns the number in them. */
static uint64_t read_operand(struct cursor *codes, uint32_t code, uint32_t info, uint32_t version)
{
	if (code == SAVE_REGISTER_FAR || code == SAVE_VECTOR_FAR || code == SPARE_CODE ||
	    (code == ALLOCATE_LARGE && info))
		return cursor_u32(codes);
	if (code == ALLOCATE_LARGE || code == SAVE_REGISTER || code == SAVE_VECTOR ||
	    (code == DESCRIBE_EPILOGUE && version == 1))
		return (uint64_t)cursor_u16(codes) * WORD;
	return code == ALLOCATE_SMALL ? (uint64_t)(info + 1) * WORD : 0;
}

static void undo(struct frame_shape *shape, uint32_t code, uint32_t info, uint64_t operand)
{
	if (code == PUSH_REGISTER) {
		push(shape, info);
	} else if (code == ALLOCATE_LARGE || code == ALLOCATE_SMALL) {
		shape->size += operand;
	} else if (code == SET_FRAME_REGISTER) {
		shape->has_frame_register = true;
		shape->anchor = shape->size;
	} else if (code == SAVE_REGISTER || code == SAVE_REGISTER_FAR) {
		save(shape, info, operand, true);
	} else if (code == PUSH_MACHINE_FRAME) {
		shape->size += info ? WORD : 0; /* an error code */
		shape->is_machine_frame = true;
	} else if (code > PUSH_MACHINE_FRAME) {
		shape->is_faulty = true;
	}
}

/* Undoes what the prologue has done by `offset`. The codes come last first. */
static void undo_prologue(struct frame_shape *shape, struct cursor info, uint64_t offset)
{
	uint32_t first = cursor_u8(&info), version = first & 7, prologue_size = cursor_u8(&info),
		 count = cursor_u8(&info);
	uint32_t frame = cursor_u8(&info);
	struct cursor codes = cursor_slice(&info, (uint64_t)count * 2);

	if (frame) {
		shape->frame_register = frame & 15;
		shape->frame_offset = (uint64_t)(frame >> 4) * 16;
	}
	while (codes.left) {
		uint32_t done_at = cursor_u8(&codes), byte = cursor_u8(&codes);
		uint64_t operand = read_operand(&codes, byte & 15, byte >> 4, version);

		if (offset >= prologue_size || done_at <= offset)
			undo(shape, byte & 15, byte >> 4, operand);
	}
	shape->is_faulty |= !cursor_ok(&codes) || !version;
	/* Assembly may leave all unwinding to a handler of its own. */
	shape->is_undescribed |= version > LATEST_VERSION || (!count && (first & HAS_HANDLER));
}

/* False if no entry holds the address. */
static bool find_shape(const struct image *image, uint64_t address, struct frame_shape *shape)
{
	struct pe_function function, parent;

	*shape = (struct frame_shape){ 0 };
	if (!pe_find_function(image, address, &function) || function.start > address)
		return false;
	for (uint64_t links = 0, offset = address - function.start;;
	     function = parent, offset = UINT64_MAX) {
		if (!(function.unwind_info & 1))
			undo_prologue(shape,
				      pe_cursor_at(pe_layout_of(image), function.unwind_info),
				      offset);
		shape->is_faulty |= ++links > PE_MAX_CHAIN;
		if (shape->is_faulty || !pe_find_parent(image, &function, &parent))
			return true;
	}
}

/* Not only a jump within the function stays in its frame, but also one to its cold part. */
static bool is_tail_call(const struct image *image, uint64_t target)
{
	struct frame_shape there;

	find_shape(image, target, &there);
	return !there.size && !there.saved;
}

/* Whether the instruction at `code`, after its prefixes, leaves the function. */
static bool is_exit(const struct image *image, struct cursor code, uint64_t address, uint32_t rex,
		    bool follows_pop)
{
	uint32_t opcode = cursor_u8(&code);

	if (opcode == 0xf2 || opcode == 0xf3)
		return cursor_u8(&code) == 0xc3;
	if (opcode == 0xe9)
		return is_tail_call(image, address + 5 + (uint64_t)(int64_t)cursor_s32(&code));
	if (opcode == 0xeb)
		return is_tail_call(image,
				    address + 2 + (uint64_t)(int64_t)(int8_t)cursor_u8(&code));
	if (opcode != 0xff)
		return opcode == 0xc3 || opcode == 0xc2;

	/* Compilers mark an indirect tail call with REX.W, to tell it from a switch. */
	uint32_t mode = cursor_u8(&code);
	return (mode & 0x38) == 0x20 && (mode == 0x25 || (rex & 8) || follows_pop);
}

/* .xdata does not describe epilogues, so they are found by their form: pops, then a way out. */
static bool find_epilogue(const struct image *image, uint64_t address, struct frame_shape *shape)
{
	struct cursor code = pe_cursor_at(pe_layout_of(image), address);
	uint64_t end = address + code.left;

	*shape = (struct frame_shape){ 0 };
	while (code.left && shape->size <= (uint64_t)REGISTER_COUNT * WORD) {
		if (accept_opcode(&code, VZEROUPPER))
			continue;

		uint32_t rex = (*code.position & 0xf0) == 0x40 ? cursor_u8(&code) : 0;
		if (!code.left || (*code.position & 0xf8) != 0x58)
			return is_exit(image, code, end - code.left, rex, shape->size);
		push(shape, (cursor_u8(&code) & 7U) | (rex & 1) << 3);
	}
	return false;
}

static struct value_rule slot_at(int64_t offset, uint32_t number)
{
	return value_at_cfa((int32_t)offset, dwarf_numbers[number]);
}

static void compile_shape(const struct frame_shape *shape, struct unwind_rule *rule)
{
	int64_t cfa = (int64_t)shape->size + WORD, anchor = (int64_t)shape->anchor;

	*rule = (struct unwind_rule){ .via = VIA_PDATA,
				      .flags = RULE_ONLY_SLOTS,
				      .return_address = slot_at(-WORD, 0) };
	rule->cfa = (struct value_rule){
		.kind = VALUE_REGISTER_PLUS,
		.base = dwarf_numbers[shape->has_frame_register ? shape->frame_register
								: WINDOWS_RSP],
		.offset = (int32_t)(shape->has_frame_register
					    ? cfa - anchor - (int64_t)shape->frame_offset
					    : cfa),
	};
	for (uint32_t number = 0; number < REGISTER_COUNT; number++) {
		if ((shape->saved & BIT(number)) && number != WINDOWS_RSP)
			rule->saved[rule->saved_count++] = slot_at(
				(int64_t)shape->places[number] +
					(shape->saved_by_move & BIT(number) ? anchor : 0) - cfa,
				number);
	}
	if (shape->is_machine_frame) {
		rule->saved[rule->saved_count++] = slot_at(MACHINE_FRAME_RSP - WORD, WINDOWS_RSP);
		rule->flags = RULE_INTERRUPTS;
	}
	if (shape->is_faulty || cfa > INT32_MAX)
		rule_set_dead_end(rule, STOP_BAD_UNWIND_INFO);
}

static bool has_pdata(const struct image *image)
{
	return pe_layout_of(image) && image->arch == &arch_x86_64 && !image->is_debug_only;
}

bool compile_pdata(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct image *image = query->image;
	struct frame_shape shape, epilogue;

	if (!has_pdata(image) || !find_shape(image, query->address, &shape) || shape.is_undescribed)
		return false;
	/* Before a return address lies no instruction. */
	compile_shape(query->is_exact && find_epilogue(image, query->address, &epilogue) ? &epilogue
											 : &shape,
		      rule);
	return true;
}

/* Compilers give no entry to a function without a frame. But neither does much assembly get one. */
bool compile_windows_leaf(const struct rule_query *query, struct unwind_rule *rule)
{
	if (!query->is_exact || !has_pdata(query->image))
		return false;
	compile_shape(&(struct frame_shape){ 0 }, rule);
	rule->flags |= RULE_IS_DEDUCED;
	rule->stop_if_wrong = STOP_NO_UNWIND_INFO;
	return true;
}
