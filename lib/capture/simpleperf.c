/* The header features that only Android's simpleperf writes: event names, and symbols. */
#include "base/protobuf.h"
#include "capture/metadata.h"

enum file_type {
	FILE_KERNEL,
	FILE_MODULE,
	FILE_ELF,
	FILE_DEX,
};

enum file_field {
	FILE_PATH = 1,
	FILE_TYPE = 2,
	FILE_CODE_ADDRESS = 3,
	FILE_SYMBOL = 4,
	FILE_ELF_DETAILS = 6,
	FILE_MODULE_DETAILS = 7,
};

enum symbol_field {
	SYMBOL_ADDRESS = 1,
	SYMBOL_SIZE = 2,
	SYMBOL_NAME = 3,
};

#define DETAILS_CODE_OFFSET 1

/* A file's entry, while it is read. */
struct entry {
	struct capture_info *info;
	struct symbol_list list;
	uint64_t type;
};

/* The first counter of this type that has no stored name, with this config if there is one. */
static struct attr *find_unnamed(const struct attr_table *table, uint64_t type, uint64_t config)
{
	struct attr *of_type = NULL;

	vec_for_each(attr, &table->attrs) {
		if ((*attr)->counter.type != type || (*attr)->name_source != NAME_DERIVED)
			continue;
		if ((*attr)->counter.config == config)
			return *attr;
		of_type = of_type ? of_type : *attr;
	}
	return of_type;
}

/* One line for each counter: "name,type,config". Trace options change the config afterwards. */
static struct error *read_event_names(struct metadata *metadata, const char *lines)
{
	struct error *err = NULL;

	while (!err && *lines) {
		struct span name = { (const uint8_t *)lines, strcspn(lines, ",\n") };
		char *end = NULL;
		uint64_t type =
			lines[name.size] == ',' ? strtoull(lines + name.size + 1, &end, 10) : 0;
		struct attr *attr = end && *end == ',' ? find_unnamed(&metadata->attrs, type,
								      strtoull(end + 1, NULL, 10))
						       : NULL;

		if (attr)
			err = attr_set_name(&metadata->attrs, attr, name, NAME_BY_CONFIG);
		lines += strcspn(lines, "\n");
		lines += *lines == '\n';
	}
	return err;
}

struct error *simpleperf_read_meta(struct metadata *metadata, struct cursor *contents)
{
	while (contents->left) {
		const char *key = cursor_string(contents), *value = cursor_string(contents);

		if (equals(key, "event_type_info"))
			return read_event_names(metadata, value);
	}
	return NULL;
}

static bool add_symbol(struct entry *entry, struct listed_symbol symbol, struct span name)
{
	if (!name.size)
		return true;
	symbol.name = arena_strndup(&entry->info->arena, (const char *)name.data, name.size);
	return symbol.name && vec_push(&entry->list.symbols, symbol);
}

static bool set_path(struct entry *entry, struct span path)
{
	entry->list.path =
		path.size ? arena_strndup(&entry->info->arena, (const char *)path.data, path.size)
			  : "";
	return entry->list.path;
}

static struct span read_terminated(struct cursor *cursor)
{
	const char *string = cursor_string(cursor);

	return (struct span){ (const uint8_t *)string, strlen(string) };
}

static bool read_plain_entry(struct entry *entry, struct cursor *bytes)
{
	bool allocated = set_path(entry, read_terminated(bytes));

	entry->type = cursor_u32(bytes);
	entry->list.code_address = cursor_u64(bytes);
	for (uint32_t count = cursor_u32(bytes); allocated && count && cursor_ok(bytes); count--) {
		struct listed_symbol symbol = { .address = cursor_u64(bytes) };

		symbol.size = cursor_u32(bytes);
		allocated = add_symbol(entry, symbol, read_terminated(bytes));
	}
	entry->list.code_offset = bytes->left >= WORD_SIZE ? cursor_u64(bytes) : UINT64_MAX;
	return allocated;
}

/* A field that is left out is zero, or empty. */
static struct proto_field find_field(struct cursor message, uint64_t id)
{
	for (struct proto_field field; next_field(&message, &field);) {
		if (field.id == id)
			return field;
	}
	return (struct proto_field){ 0 };
}

static struct span bytes_of(struct proto_field field)
{
	return cursor_span(&field.bytes, field.bytes.left);
}

static bool read_message_entry(struct entry *entry, struct cursor *message)
{
	bool allocated = set_path(entry, bytes_of(find_field(*message, FILE_PATH)));

	for (struct proto_field field; allocated && next_field(message, &field);) {
		if (field.id == FILE_TYPE)
			entry->type = field.number;
		else if (field.id == FILE_CODE_ADDRESS)
			entry->list.code_address = field.number;
		else if (field.id == FILE_ELF_DETAILS || field.id == FILE_MODULE_DETAILS)
			entry->list.code_offset =
				find_field(field.bytes, DETAILS_CODE_OFFSET).number;
		else if (field.id == FILE_SYMBOL)
			allocated = add_symbol(
				entry,
				(struct listed_symbol){
					.address = find_field(field.bytes, SYMBOL_ADDRESS).number,
					.size = find_field(field.bytes, SYMBOL_SIZE).number },
				bytes_of(find_field(field.bytes, SYMBOL_NAME)));
	}
	return allocated;
}

/* Without a place in its file, a module's symbols are those of kallsyms. */
static void set_addressing(struct symbol_list *list, uint64_t type)
{
	bool has_place =
		list->code_address || (list->code_offset && list->code_offset != UINT64_MAX);

	if (type == FILE_DEX)
		list->addressing = LISTED_BY_FILE_OFFSET;
	else if (type == FILE_ELF || (type == FILE_MODULE && has_place))
		list->addressing = LISTED_BY_LINK_TIME_ADDRESS;
	else
		list->addressing = LISTED_BY_RUN_TIME_ADDRESS;
}

static struct error *read_entries(struct capture_info *info, struct cursor *contents,
				  bool (*read_entry)(struct entry *, struct cursor *))
{
	bool allocated = true;

	while (allocated && contents->left) {
		struct cursor bytes = cursor_slice(contents, cursor_u32(contents));
		struct entry entry = { .info = info };

		allocated = vec_reserve(&info->symbol_lists, 1) && read_entry(&entry, &bytes);
		set_addressing(&entry.list, entry.type);
		if (!cursor_ok(&bytes))
			cursor_fail(contents);
		if (allocated && cursor_ok(&bytes) && entry.list.symbols.len)
			info->symbol_lists.data[info->symbol_lists.len++] = entry.list;
		else
			vec_free(&entry.list.symbols);
	}
	return error_unless_allocated(allocated);
}

struct error *simpleperf_read_files(struct metadata *metadata, struct cursor *contents)
{
	return read_entries(&metadata->info, contents, read_plain_entry);
}

struct error *simpleperf_read_file_messages(struct metadata *metadata, struct cursor *contents)
{
	return read_entries(&metadata->info, contents, read_message_entry);
}

struct span simpleperf_path_of_entry(uint64_t feature, struct span entry)
{
	struct cursor bytes = cursor_at(entry, sizeof(uint32_t), false);

	return feature == FEATURE_SIMPLEPERF_FILE ? read_terminated(&bytes)
						  : bytes_of(find_field(bytes, FILE_PATH));
}
