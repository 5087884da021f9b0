#include "archive/manifest.h"

#include <ctype.h>
#include <inttypes.h>

#define MAGIC "perfsym-bundle "
#define FORMAT_VERSION "1"
#define CHECKSUM "checksum "

enum column {
	COLUMN_ROLE,
	COLUMN_MEMBER,
	COLUMN_HASH,
	COLUMN_BUILD_ID,
	COLUMN_INODE,
	COLUMN_GENERATION,
	COLUMN_BASE,
	COLUMN_PATH,
	COLUMN_COUNT,
};

static const char *const role_names[BUNDLED_ROLE_COUNT] = {
	[BUNDLED_CAPTURE_FILE] = "capture", [BUNDLED_CODE] = "code",
	[BUNDLED_DEBUG] = "debug",	    [BUNDLED_COMPANION] = "companion",
	[BUNDLED_KALLSYMS] = "kallsyms",    [BUNDLED_SOURCE] = "source",
	[BUNDLED_PLACEMENT] = "placement",  [BUNDLED_LEFT_OUT] = "left-out",
	[BUNDLED_WRONG_ID] = "wrong-id",    [BUNDLED_ORIGINAL] = "original",
};

static void append_escaped(struct text *out, const char *string)
{
	for (; *string; string++) {
		if ((uint8_t)*string < ' ' || *string == '%')
			text_printf(out, "%%%02x", (uint8_t)*string);
		else
			text_putc(out, *string);
	}
}

void manifest_format(const bundled_files *files, struct text *out)
{
	char hex[BUILD_ID_HEX_SIZE];

	text_puts(out, MAGIC FORMAT_VERSION "\n");
	vec_for_each(file, files) {
		text_printf(out, "%s\t", role_names[file->role]);
		append_escaped(out, file->member_name);
		text_printf(out, "\t%016" PRIx64 "\t%s\t%" PRIx64 "\t%" PRIx64 "\t%" PRIx64 "\t",
			    file->hash, build_id_hex(&file->build_id, hex), file->inode,
			    file->generation, file->base);
		append_escaped(out, file->path);
		text_putc(out, '\n');
	}
	text_printf(out, CHECKSUM "%016" PRIx64 "\n", hash_bytes(out->data, out->len, 0));
}

static const char *unescape(char *string)
{
	char *to = string;

	for (const char *from = string; *from; to++) {
		bool is_escape =
			from[0] == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2]);

		if (is_escape)
			*to = (char)strtoul((char[]){ from[1], from[2], 0 }, NULL, 16);
		else
			*to = *from;
		from += is_escape ? 3 : 1;
	}
	*to = '\0';
	return string;
}

static bool parse_number(const char *digits, uint64_t *ret)
{
	char *end;

	*ret = strtoull(digits, &end, 16);
	return end != digits && !*end;
}

/* Leaves the role at BUNDLED_ROLE_COUNT if it is unknown. */
static bool parse_line(char *line, struct bundled_file *file)
{
	char *columns[COLUMN_COUNT];

	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		columns[i] = strsep(&line, "\t");
		if (!columns[i])
			return false;
	}
	while (file->role < BUNDLED_ROLE_COUNT &&
	       !equals(role_names[file->role], columns[COLUMN_ROLE]))
		file->role++;
	file->member_name = unescape(columns[COLUMN_MEMBER]);
	file->path = unescape(columns[COLUMN_PATH]);
	file->build_id =
		build_id_from_hex(columns[COLUMN_BUILD_ID], strlen(columns[COLUMN_BUILD_ID]));
	return parse_number(columns[COLUMN_HASH], &file->hash) &&
	       parse_number(columns[COLUMN_INODE], &file->inode) &&
	       parse_number(columns[COLUMN_GENERATION], &file->generation) &&
	       parse_number(columns[COLUMN_BASE], &file->base);
}

/* Cuts off the last line. */
static bool has_right_checksum(char *text)
{
	char *last = strstr(text, "\n" CHECKSUM);

	if (!last || strtoull(last + 1 + strlen(CHECKSUM), NULL, 16) !=
			     hash_bytes(text, (size_t)(last + 1 - text), 0))
		return false;
	*last = '\0';
	return true;
}

struct error *manifest_parse(char *text, bundled_files *files, bool *is_unharmed_ret)
{
	*is_unharmed_ret = has_right_checksum(text);

	char *line = strsep(&text, "\n");
	if (!starts_with(line, MAGIC))
		return error_new(ERROR_FORMAT,
				 "not a bundle: its " MANIFEST_NAME " is another program's");
	if (!equals(line, MAGIC FORMAT_VERSION))
		return error_new(
			ERROR_FORMAT,
			"it is a bundle of version %.8s, and this perfsym reads only version " FORMAT_VERSION,
			line + strlen(MAGIC));
	for (size_t number = 2; *is_unharmed_ret && (line = strsep(&text, "\n")); number++) {
		struct bundled_file file = { 0 };

		if (!parse_line(line, &file))
			return error_new(ERROR_FORMAT,
					 "line %zu of its " MANIFEST_NAME " is damaged", number);
		if (file.role != BUNDLED_ROLE_COUNT && !vec_push(files, file))
			return error_no_memory();
	}
	return NULL;
}

static bool has_hash(const bundled_files *files, enum bundled_role role, uint64_t hash)
{
	vec_for_each(file, files) {
		if (file->role == role && file->hash == hash)
			return true;
	}
	return false;
}

/* Whether both are made from one recording, and `old` has none of its dumps. */
static bool has_same_original(const bundled_files *old, const bundled_files *new)
{
	vec_for_each(file, old) {
		if (file->role == BUNDLED_ORIGINAL)
			return has_hash(new, BUNDLED_ORIGINAL, file->hash) ||
			       has_hash(new, BUNDLED_CAPTURE_FILE, file->hash);
	}
	return false;
}

/* The lists of a kernel and of a JIT compiler change for as long as those run. */
static bool has_later_list(const bundled_files *files, const struct bundled_file *old)
{
	if (old->role != BUNDLED_KALLSYMS && !ends_with(old->path, ".map") &&
	    !ends_with(old->path, ".dump"))
		return false;
	vec_for_each(file, files) {
		if (file->role == old->role && equals(file->path, old->path))
			return true;
	}
	return false;
}

const struct bundled_file *manifest_find_lost(const bundled_files *old, const bundled_files *new,
					      bool has_whole_stacks)
{
	vec_for_each(file, old) {
		if (!*file->member_name || has_hash(new, file->role, file->hash))
			continue;
		if (file->role == BUNDLED_CAPTURE_FILE
			    ? !has_whole_stacks || !has_same_original(old, new)
			    : !has_later_list(new, file))
			return file;
	}
	return NULL;
}
