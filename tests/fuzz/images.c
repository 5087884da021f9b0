/* Binaries, their unwind tables, and lists of symbols. The input serves as the stack too. */
#include <unistd.h>

#include "archive/zip.h"
#include "debuginfo/demangle.h"
#include "format/dwarf/cfi_table.h"
#include "format/jit/jitdump.h"
#include "format/jit/perf_map.h"
#include "format/kernel/kallsyms.h"
#include "fuzz.h"
#include "unwind/fiber.h"
#include "unwind/rulebook.h"
#include "unwind/walk.h"

#define MOST_FRAMES 16
#define STACK_ADDRESS 0x8000
#define TABLE_ADDRESS 0x2000

struct walked_image {
	struct unwind_space space;
	struct image *image;
	bool repairs;
	struct rulebook book;
	struct code_info code;
};

/* An image that has only one table. */
struct table_image {
	struct image image;
	struct span bytes;
	enum unwind_table table; /* UNWIND_TABLE_COUNT for CFI */
	struct cfi_table cfi[CFI_SECTION_COUNT];
};

static const struct code_info *find_code(struct unwind_space *space, uint64_t address)
{
	struct walked_image *self = container_of(space, struct walked_image, space);
	struct rule_query query = { self->image->arch,
				    self->image,
				    self->image,
				    .address = address,
				    .repairs = self->repairs,
				    .follows_code = true,
				    .function = { address & ~UINT64_C(63), (address | 63) + 1 } };

	self->code.rule = NULL;
	error_free(rulebook_compile(&self->book, &query, &self->code.rule));
	return &self->code;
}

static struct call call_before(struct unwind_space *space, uint64_t address)
{
	struct walked_image *self = container_of(space, struct walked_image, space);
	const struct image *image = self->image;
	struct image_section code = image_code(image, address - 1);

	if (is_fiber_end(&self->book, image, address))
		return (struct call){ CALL_PLANTED, 0 };
	return code.bytes.size && image->arch->call_before
		       ? image->arch->call_before(code.bytes, address - code.address)
		       : (struct call){ 0 };
}

static enum likelihood leads_to(struct unwind_space *space, uint64_t return_address,
				uint64_t address)
{
	struct walked_image *self = container_of(space, struct walked_image, space);
	struct call call = call_before(space, return_address);
	uint64_t target = return_address + (uint64_t)(int64_t)call.distance;
	const struct reach *reach = NULL;

	if (call.kind == CALL_DIRECT)
		error_free(rulebook_find_reach(&self->book, self->image, target, &reach));
	return reach ? reach_leads_to(reach, (int64_t)(address - target)) : POSSIBLE;
}

/* Spread over where the seeds have their code. */
static uint64_t probe_address(size_t index)
{
	static const uint64_t starts[] = { 0, 0x1000, TABLE_ADDRESS, 0x12000 };

	return starts[index % ARRAY_SIZE(starts)] + index * 13;
}

void walk_from(struct image *image, const struct probes *probes, struct span stack, bool repairs)
{
	struct walked_image walked = { { find_code, call_before, leads_to }, image, repairs };
	frame_list frames = { 0 };
	enum stop_reason stop;

	for (size_t i = 0; image->arch && i < PROBES; i++, frames.len = 0) {
		struct unwind_state state = { image->arch,
					      { stack, STACK_ADDRESS },
					      .scans = repairs && i % 8 == 0 };

		for (uint32_t number = 0; number < ARCH_MAX_REGISTERS; number++)
			registers_set(&state.registers, number, STACK_ADDRESS + 8 * number);
		state.registers.pc = probes->addresses[i];
		if (!unwind_stack(&state, &walked.space, MOST_FRAMES, &frames, &stop) ||
		    frames.len > MOST_FRAMES)
			abort();
	}
	vec_free(&frames);
	rulebook_deinit(&walked.book);
}

static void walk(struct image *image, struct span stack)
{
	struct probes probes;

	for (size_t i = 0; i < PROBES; i++)
		probes.addresses[i] = probe_address(i);
	walk_from(image, &probes, stack, true);
}

static struct image_section find_table(const struct image *image, enum unwind_table table)
{
	const struct table_image *self = container_of(image, const struct table_image, image);

	return table == self->table ? (struct image_section){ TABLE_ADDRESS, self->bytes }
				    : (struct image_section){ 0 };
}

/* The table is its code too, so that references into that lead somewhere. */
static struct image_section find_bytes(const struct image *image, uint64_t address)
{
	const struct table_image *self = container_of(image, const struct table_image, image);

	return address - TABLE_ADDRESS < self->bytes.size ? find_table(image, self->table)
							  : (struct image_section){ 0 };
}

static struct error *open_cfi(struct image *image, enum cfi_section section, uint64_t address,
			      struct cfi_table **ret)
{
	(void)address;
	*ret = &container_of(image, struct table_image, image)->cfi[section];
	return NULL;
}

/* As with a linker's output, .eh_frame_hdr may come first. */
static void read_cfi(struct table_image *self)
{
	struct image_section whole = { TABLE_ADDRESS, self->bytes }, none = { 0 };
	uint64_t target = cfi_header_target(&self->image, whole);
	uint64_t start = target ? target : TABLE_ADDRESS;
	struct cursor rest = cursor_at(self->bytes, start - TABLE_ADDRESS, false);
	struct image_section frames = { start, cursor_span(&rest, rest.left) };

	error_free(cfi_table_open(&self->cfi[CFI_EH_FRAME], &self->image, CFI_EH_FRAME, frames,
				  whole));
	error_free(cfi_table_open(&self->cfi[CFI_DEBUG_FRAME], &self->image, CFI_DEBUG_FRAME, whole,
				  none));
}

static void walk_table(struct span input, enum unwind_table table, const char *arch_name)
{
	static const struct image_ops ops = { .find_table = find_table,
					      .find_code = find_bytes,
					      .open_cfi = open_cfi };
	const struct arch *arch = arch_from_uname(arch_name);
	struct table_image self = { { &ops, arch, .word_size = arch->word_size }, input, table };

	if (table == UNWIND_TABLE_COUNT)
		read_cfi(&self);
	walk(&self.image, input);
	for (size_t i = 0; i < CFI_SECTION_COUNT; i++)
		cfi_table_close(&self.cfi[i]);
}

void fuzz_cfi(struct span input)
{
	walk_table(input, UNWIND_TABLE_COUNT, input.size % 2 ? "aarch64" : "x86_64");
}

void fuzz_sframe(struct span input)
{
	walk_table(input, TABLE_SFRAME, "x86_64");
	walk_table(input, TABLE_SFRAME, "aarch64");
}

void fuzz_exidx(struct span input)
{
	walk_table(input, TABLE_EXIDX, "armv7l");
}

static void look_up_first_lines(struct image *image)
{
	struct probes probes;

	for (size_t i = 0; i < PROBES; i++)
		probes.addresses[i] = 0x1000 + 3 * i;
	look_up_sources(image, &probes);
}

/* Consumes the outcome of opening it, and the image. */
static void exercise(struct error *err, struct image *image, struct span input)
{
	struct symtab table = { 0 };

	error_free(err);
	if (err)
		return;
	error_free(image->ops->read_symbols(image, &table));
	if (image->ops->size_symbols)
		error_free(image->ops->size_symbols(image, &table));
	if (symtab_finish(&table))
		symtab_find(&table, probe_address(1));
	if (has_source_info(image))
		look_up_first_lines(image);
	walk(image, input);
	symtab_deinit(&table);
	image_destroy(image);
}

void fuzz_binary(struct span input)
{
	struct image *image = NULL;
	int fd = file_of(input);
	struct error *err = image_open(fd, &image);

	close(fd);
	exercise(err, image, input);
}

static struct text text_of(struct span input)
{
	struct text text = { 0 };

	text_append(&text, (const char *)input.data, input.size);
	if (!text_string(&text))
		abort();
	return text;
}

void fuzz_name(struct span input)
{
	struct text name = text_of(input), demangled = { 0 };

	demangle(name.data, &demangled);
	demangle_java(name.data, &demangled);
	demangle_ada(name.data, &demangled);
	text_deinit(&name);
	text_deinit(&demangled);
}

void fuzz_zip(struct span input)
{
	for (size_t i = 0; i < PROBES; i++)
		touch(zip_member_at(input, i * input.size / PROBES));
}

void fuzz_jit(struct span input)
{
	struct text text = text_of(input);
	struct image *image = NULL;
	struct error *err =
		(span_starts_with(input, "DTiJ") ? jitdump_image : perf_map_image)(&text, &image);

	exercise(err, image, input);
}

void fuzz_kallsyms(struct span input)
{
	static const char *const modules[] = { NULL, "module" };
	struct text text = text_of(input), formatted = { 0 };
	struct kallsyms *list = NULL;

	error_free(kallsyms_parse(&text, &list));
	for (size_t i = 0; list && i < ARRAY_SIZE(modules); i++) {
		struct image *image = NULL;
		struct kallsyms_view view = { modules[i], kallsyms_address_of(list, "_text"),
					      UINT64_MAX, 0 };
		struct error *err = kallsyms_image(list, view, &image);

		exercise(err, image, input);
	}
	if (list)
		kallsyms_format(list, &formatted);
	text_deinit(&formatted);
	kallsyms_destroy(list);
}
