#include "capture/record_text.h"

#include <inttypes.h>

#include "capture/format.h"
#include "capture/info.h"

#define OFFSET_OF_PROTECTION 64
#define NAMESPACES_PER_LINE 4

static struct record_header header_of(const struct event *event, bool big_endian)
{
	struct cursor cursor = cursor_over(event->record.bytes, big_endian);

	return read_record_header(&cursor);
}

enum record_class record_class_of(const struct event *event, bool big_endian)
{
	static const uint8_t classes[] = {
		[RECORD_MMAP] = CLASS_OF_MAPS,
		[RECORD_MMAP2] = CLASS_OF_MAPS,
		[RECORD_COMM] = CLASS_OF_TASKS,
		[RECORD_FORK] = CLASS_OF_TASKS,
		[RECORD_EXIT] = CLASS_OF_TASKS,
		[RECORD_SWITCH] = CLASS_OF_SWITCHES,
		[RECORD_SWITCH_CPU_WIDE] = CLASS_OF_SWITCHES,
		[RECORD_LOST] = CLASS_OF_LOSSES,
		[RECORD_NAMESPACES] = CLASS_OF_NAMESPACES,
		[RECORD_CGROUP] = CLASS_OF_CGROUPS,
		[RECORD_KSYMBOL] = CLASS_OF_BPF,
		[RECORD_BPF_EVENT] = CLASS_OF_BPF,
		[RECORD_TEXT_POKE] = CLASS_OF_POKES,
	};
	uint32_t type = header_of(event, big_endian).type;

	return type < ARRAY_SIZE(classes) ? classes[type] : CLASS_OF_NO_RECORD;
}

const char *misc_letters(const struct event *event, bool big_endian,
			 char buffer[static MISC_LETTERS_SIZE])
{
	struct record_header header = header_of(event, big_endian);
	enum record_class class = record_class_of(event, big_endian);
	uint32_t mode = header.misc & MISC_MODE_MASK;
	char *next = buffer;

	if (mode >= MISC_KERNEL && mode <= MISC_GUEST_USER)
		*next++ = "KUHGg"[mode - MISC_KERNEL];
	if (class == CLASS_OF_MAPS && (header.misc & MISC_MMAP_DATA))
		*next++ = 'M';
	else if (header.type == RECORD_COMM && (header.misc & MISC_COMM_EXEC))
		*next++ = 'E';
	else if (class == CLASS_OF_SWITCHES && (header.misc & MISC_SWITCH_OUT))
		next = stpcpy(next, header.misc & MISC_SWITCH_PREEMPTED ? "Sp" : "S");
	*next = '\0';
	return buffer;
}

const char *map_permissions(const struct event *event, bool big_endian, char buffer[static 5])
{
	struct cursor field = cursor_at(event->record.bytes, OFFSET_OF_PROTECTION, big_endian);
	uint32_t protection = header_of(event, big_endian).type == RECORD_MMAP2 ? cursor_u32(&field)
			      : event->map.executable				? 5
										: 1;

	for (uint32_t bit = 0; bit < 3; bit++)
		buffer[bit] = (protection & BIT(bit) ? "rwx" : "---")[bit];
	memcpy(buffer + 3, event->map.is_shared ? "s" : "p", 2);
	return buffer;
}

/* A name must not pass for another line. */
static void append_name(struct text *out, const char *name)
{
	for (; *name; name++)
		text_putc(out, (char)(*name == '\n' ? '?' : *name));
}

static void append_map(struct text *out, const struct event *event, struct record_header header,
		       bool big_endian)
{
	const struct map_event *map = &event->map;
	char hex[BUILD_ID_HEX_SIZE], permissions[5];

	text_printf(out, " %" PRId32 "/%" PRId32 ": [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		    event->pid, event->tid, map->start, map->size, map->file_offset);
	if (header.type == RECORD_MMAP2 && (header.misc & MISC_MMAP_BUILD_ID))
		text_printf(out, " <%s>", build_id_hex(&map->build_id, hex));
	else if (header.type == RECORD_MMAP2)
		text_printf(out, " %02" PRIx32 ":%02" PRIx32 " %" PRIu64 " %" PRIu64,
			    map->file.major, map->file.minor, map->file.inode,
			    map->file.generation);
	text_printf(out, "]: %s ",
		    header.type == RECORD_MMAP2 ? map_permissions(event, big_endian, permissions)
		    : map->executable		? "x"
						: "r");
	append_name(out, map->path);
}

static void append_switch(struct text *out, struct record_header header, struct cursor *body)
{
	bool is_out = header.misc & MISC_SWITCH_OUT;

	text_printf(out, " %-11s",
		    !is_out				  ? "IN"
		    : header.misc & MISC_SWITCH_PREEMPTED ? "OUT preempt"
							  : "OUT");
	if (header.type == RECORD_SWITCH)
		return;
	text_printf(out, "  %s pid/tid: %5" PRId32, is_out ? "next" : "prev", cursor_s32(body));
	text_printf(out, "/%-5" PRId32, cursor_s32(body));
}

static void append_namespaces(struct text *out, const struct event *event, struct cursor *body)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };

	cursor_skip(body, WORD_SIZE);

	uint64_t count = cursor_u64(body);
	text_printf(out, " %" PRId32 "/%" PRId32 " - nr_namespaces: %" PRIu64 "\n\t\t[", event->pid,
		    event->tid, count);
	for (uint64_t i = 0; i < count && body->left; i++) {
		text_printf(out, "%s%" PRIu64 "/%s: %" PRIu64,
			    !i			      ? ""
			    : i % NAMESPACES_PER_LINE ? ", "
						      : ", \n\t\t ",
			    i, i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", cursor_u64(body));
		text_printf(out, "/%#" PRIx64, cursor_u64(body));
	}
	text_putc(out, ']');
}

static void append_kernel_code(struct text *out, const struct event *event, uint32_t type,
			       struct cursor *body)
{
	if (type == RECORD_BPF_EVENT) {
		text_printf(out, " type %" PRIu16, cursor_u16(body));
		text_printf(out, ", flags %" PRIu16, cursor_u16(body));
		text_printf(out, ", id %" PRIu32, cursor_u32(body));
	} else if (type == RECORD_TEXT_POKE) {
		text_printf(out, " %" PRIx64, cursor_u64(body));
		text_printf(out, " old len %" PRIu16, cursor_u16(body));
		text_printf(out, " new len %" PRIu16, cursor_u16(body));
	} else {
		text_printf(out, " addr %" PRIx64, cursor_u64(body));
		text_printf(out, " len %" PRIu32, cursor_u32(body));
		text_printf(out, " type %" PRIu16, cursor_u16(body));
		text_printf(out, " flags 0x%" PRIx16 " name ", cursor_u16(body));
		append_name(out, event->kernel_symbol.name);
	}
}

void append_record(struct text *out, const struct event *event, bool big_endian)
{
	struct cursor body = cursor_over(event->record.bytes, big_endian);
	struct record_header header = read_record_header(&body);

	text_printf(out, "PERF_RECORD_%s", record_type_name(header.type));
	if (event->kind == EVENT_MAP) {
		append_map(out, event, header, big_endian);
	} else if (event->kind == EVENT_COMM) {
		text_puts(out, event->comm.exec ? " exec: " : ": ");
		append_name(out, event->comm.name);
		text_printf(out, ":%" PRId32 "/%" PRId32, event->pid, event->tid);
	} else if (event->kind == EVENT_FORK || event->kind == EVENT_EXIT) {
		text_printf(out, "(%" PRId32 ":%" PRId32 "):(%" PRId32 ":%" PRId32 ")", event->pid,
			    event->tid, event->fork.parent_pid, event->fork.parent_tid);
	} else if (event->kind == EVENT_SWITCH) {
		append_switch(out, header, &body);
	} else if (event->kind == EVENT_CGROUP) {
		text_printf(out, " cgroup: %" PRIu64 " ", event->cgroup.id);
		append_name(out, event->cgroup.path);
	} else if (header.type == RECORD_NAMESPACES) {
		append_namespaces(out, event, &body);
	} else if (header.type == RECORD_LOST) {
		cursor_skip(&body, WORD_SIZE); /* id */
		text_printf(out, " lost %" PRIu64, cursor_u64(&body));
	} else {
		append_kernel_code(out, event, header.type, &body);
	}
}
