#include "trace/decoder.h"

#ifdef HAVE_INTEL_PT_H
#include <intel-pt.h>

/* Code that never branches by the trace, such as `1: jmp 1b`, would be followed for ever. */
#define MAX_BLIND_INSTRUCTIONS 1000000

#define EXTENDED_OPCODE 0x02

struct decoder {
	struct decoder_options options;
	struct pt_insn_decoder *instructions; /* NULL in quick mode */
	struct pt_query_decoder *queries;     /* NULL otherwise */
	int status; /* libipt's last; -pte_nosync before a synchronisation */
	uint64_t last_ip;
	uint32_t blind_count;
	uint64_t blind_since; /* a position */
	bool has_synchronised;
	bool has_met_newer_packet; /* since the last gap */
};

static int read_memory(uint8_t *buffer, size_t size, const struct pt_asid *asid, uint64_t ip,
		       void *context)
{
	struct decoder *self = context;
	size_t got = self->options.read_code(self->options.context, ip, buffer, size);

	(void)asid;
	return got ? (int)got : -pte_nomap;
}

/* They cannot be passed over: others that belong to them would be misread. */
static int note_unknown_packet(struct pt_packet_unknown *packet, const struct pt_config *config,
			       const uint8_t *position, void *context)
{
	static const uint8_t newer[] = { 0x13, 0x53, 0x63, 0x33, 0xb3 }; /* CFE, EVD, BBP, BEP */
	struct decoder *self = context;

	(void)packet;
	self->has_met_newer_packet = config->end - position >= 2 &&
				     position[0] == EXTENDED_OPCODE &&
				     memchr(newer, position[1], sizeof(newer));
	return -pte_bad_opc;
}

static void configure(struct pt_config *config, struct span bytes, struct decoder *self)
{
	const struct trace_setup *setup = self->options.setup;

	pt_config_init(config);
	config->decode.callback = note_unknown_packet;
	config->decode.context = self;
	config->begin = (uint8_t *)(uintptr_t)bytes.data; /* It only reads them. */
	config->end = config->begin + bytes.size;
	config->cpuid_0x15_eax = setup->crystal_denominator;
	config->cpuid_0x15_ebx = setup->crystal_numerator;
	config->mtc_freq = setup->mtc_frequency & 15;
	config->nom_freq = setup->nominal_frequency;
	if (setup->cpu_family) {
		config->cpu = (struct pt_cpu){ pcv_intel, setup->cpu_family, setup->cpu_model,
					       setup->cpu_stepping };
		pt_cpu_errata(&config->errata, &config->cpu);
	}
}

struct error *decoder_create(struct span bytes, struct decoder_options options,
			     struct decoder **ret)
{
	struct decoder *self = malloc(sizeof(*self));
	struct pt_config config;

	if (!self)
		return error_no_memory();
	*self = (struct decoder){ .options = options, .status = -pte_nosync };
	configure(&config, bytes, self);
	if (options.read_code)
		self->instructions = pt_insn_alloc_decoder(&config);
	else
		self->queries = pt_qry_alloc_decoder(&config);
	if (!self->instructions && !self->queries) {
		free(self);
		return error_no_memory();
	}
	if (self->instructions)
		pt_image_set_callback(pt_insn_get_image(self->instructions), read_memory, self);
	*ret = self;
	return NULL;
}

void decoder_destroy(struct decoder *self)
{
	if (!self)
		return;
	pt_insn_free_decoder(self->instructions);
	pt_qry_free_decoder(self->queries);
	free(self);
}

uint64_t decoder_tsc(const struct decoder *self)
{
	uint64_t tsc = 0;
	int status = self->instructions ? pt_insn_time(self->instructions, &tsc, NULL, NULL)
					: pt_qry_time(self->queries, &tsc, NULL, NULL);

	return status < 0 ? 0 : tsc;
}

uint64_t decoder_position(const struct decoder *self)
{
	uint64_t offset = 0;

	if (self->instructions)
		pt_insn_get_offset(self->instructions, &offset);
	else
		pt_qry_get_offset(self->queries, &offset);
	return offset;
}

static enum trace_gap gap_of(int status)
{
	if (status == -pte_nomap)
		return GAP_MISSING_CODE;
	return status == -pte_bad_opc || status == -pte_bad_packet || status == -pte_bad_context
		       ? GAP_CORRUPT
		       : GAP_MISMATCH;
}

static void synchronise(struct decoder *self, struct trace_item *item)
{
	uint64_t before = decoder_position(self);

	self->status = self->instructions ? pt_insn_sync_forward(self->instructions)
					  : pt_qry_sync_forward(self->queries, &item->ip);
	if (self->status < 0 && self->has_synchronised && decoder_position(self) == before)
		self->status = -pte_eos;
	if (self->status == -pte_nosync)
		self->status = -pte_bad_packet;
	if (self->status == -pte_eos && !self->has_synchronised)
		*item = (struct trace_item){ .kind = ITEM_GAP, .gap = GAP_CORRUPT };
	self->has_synchronised = true;
	if (self->queries && self->status >= 0 && !(self->status & pts_ip_suppressed))
		item->kind = ITEM_ADDRESS;
}

static struct trace_item item_of_transaction(const struct pt_event *event)
{
	if (event->ip_suppressed || event->status_update ||
	    !(event->variant.tsx.speculative || event->variant.tsx.aborted))
		return (struct trace_item){ .kind = ITEM_NOTHING };
	return (struct trace_item){ .kind = event->variant.tsx.aborted ? ITEM_ABORT
								       : ITEM_TRANSACTION,
				    .ip = event->variant.tsx.ip };
}

static struct trace_item item_of_event(const struct pt_event *event)
{
	uint64_t known = event->ip_suppressed ? 0 : UINT64_MAX;

	switch (event->type) {
	case ptev_enabled:
		return (struct trace_item){ .kind = ITEM_BEGIN, .ip = event->variant.enabled.ip };
	case ptev_disabled:
		return (struct trace_item){ .kind = ITEM_END,
					    .target = event->variant.disabled.ip & known };
	case ptev_async_disabled:
		return (struct trace_item){ .kind = ITEM_END,
					    .ip = event->variant.async_disabled.at,
					    .target = event->variant.async_disabled.ip & known };
	case ptev_async_branch:
		return (struct trace_item){ .kind = ITEM_INTERRUPT,
					    .ip = event->variant.async_branch.from,
					    .target = event->variant.async_branch.to & known };
	case ptev_tsx:
		return item_of_transaction(event);
	case ptev_overflow:
		return (struct trace_item){ .kind = ITEM_GAP, .gap = GAP_OVERFLOW };
	default:
		return (struct trace_item){ .kind = ITEM_NOTHING };
	}
}

static void read_event(struct decoder *self, struct trace_item *item)
{
	struct pt_event event;

	self->status = self->instructions ? pt_insn_event(self->instructions, &event, sizeof(event))
					  : pt_qry_event(self->queries, &event, sizeof(event));
	if (self->status < 0)
		return;
	*item = item_of_event(&event);
	if (item->kind == ITEM_GAP)
		item->ip = self->last_ip;
	/* Quick mode also has the address that comes with each synchronisation point. */
	if (self->queries && event.type == ptev_exec_mode && event.status_update &&
	    !event.ip_suppressed && event.variant.exec_mode.ip != self->last_ip)
		*item = (struct trace_item){ .kind = ITEM_ADDRESS,
					     .ip = event.variant.exec_mode.ip };
	item->tsc = event.has_tsc ? event.tsc : 0; /* libipt is already at the next event. */
}

static enum trace_step step_of(enum pt_insn_class kind)
{
	static const enum trace_step steps[] = {
		[ptic_call] = STEP_CALL,
		[ptic_return] = STEP_RETURN,
		[ptic_jump] = STEP_JUMP,
		[ptic_cond_jump] = STEP_CONDITIONAL_JUMP,
		[ptic_far_call] = STEP_SYSTEM_CALL,
		[ptic_far_return] = STEP_SYSTEM_RETURN,
		[ptic_far_jump] = STEP_JUMP,
	};

	return (size_t)kind < ARRAY_SIZE(steps) ? steps[kind] : STEP_INSTRUCTION;
}

/* An instruction may have run though the way on from it is unknown. */
static void read_instruction(struct decoder *self, struct trace_item *item)
{
	struct pt_insn instruction = { 0 };

	self->status = pt_insn_next(self->instructions, &instruction, sizeof(instruction));
	if (instruction.ip)
		self->last_ip = instruction.ip;
	if (self->status >= 0 ||
	    (instruction.size && self->status != -pte_nomap && self->status != -pte_bad_insn))
		*item = (struct trace_item){ .kind = ITEM_INSTRUCTION,
					     .step = step_of(instruction.iclass),
					     .size = instruction.size,
					     .ip = instruction.ip };
	if (++self->blind_count < MAX_BLIND_INSTRUCTIONS)
		return;
	if (self->blind_since == decoder_position(self))
		self->status = -pte_bad_query;
	self->blind_since = decoder_position(self);
	self->blind_count = 0;
}

/* Without the code there is no telling which kind of branch comes next, but by trying. */
static void read_branch(struct decoder *self, struct trace_item *item)
{
	int is_taken;

	self->status = pt_qry_cond_branch(self->queries, &is_taken);
	if (self->status != -pte_bad_query)
		return;
	self->status = pt_qry_indirect_branch(self->queries, &item->ip);
	if (self->status >= 0 && !(self->status & pts_ip_suppressed))
		item->kind = ITEM_ADDRESS;
}

void decoder_next(struct decoder *self, struct trace_item *ret)
{
	int status = self->status;

	*ret = (struct trace_item){ .kind = ITEM_NOTHING };
	if (status == -pte_nosync) {
		synchronise(self, ret);
	} else if (status < 0 && status != -pte_eos) {
		*ret = (struct trace_item){ .kind = ITEM_GAP,
					    .gap = self->has_met_newer_packet ? GAP_NEWER_PACKET
									      : gap_of(status),
					    .ip = self->last_ip };
		self->has_met_newer_packet = false;
		self->status = -pte_nosync;
	} else if (status >= 0 && (status & pts_event_pending)) {
		read_event(self, ret);
	} else if (status < 0 || (status & pts_eos)) {
		ret->kind = ITEM_NONE; /* Where the code would lead is no proof that it ran. */
	} else {
		(self->instructions ? read_instruction : read_branch)(self, ret);
	}
	if (ret->kind == ITEM_ADDRESS) {
		self->last_ip = ret->ip;
		ret->tsc = decoder_tsc(self);
	}
}

#else

struct error *decoder_create(struct span bytes, struct decoder_options options,
			     struct decoder **ret)
{
	(void)bytes, (void)options, (void)ret;
	return error_new(ERROR_FORMAT,
			 "this perfsym cannot decode Intel PT: it was built without libipt");
}

/* As no decoder can be made, the rest is never called on one. */

void decoder_destroy(struct decoder *self)
{
	(void)self;
}

void decoder_next(struct decoder *self, struct trace_item *ret)
{
	(void)self, (void)ret;
	__builtin_unreachable();
}

uint64_t decoder_tsc(const struct decoder *self)
{
	(void)self;
	__builtin_unreachable();
}

uint64_t decoder_position(const struct decoder *self)
{
	(void)self;
	__builtin_unreachable();
}

#endif
