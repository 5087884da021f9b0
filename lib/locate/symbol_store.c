#include "locate/symbol_store.h"

#include <ctype.h>
#include <dirent.h>
#include <strings.h>
#include <unistd.h>

#include "archive/cabinet.h"
#include "format/pe/pe.h"
#include "locate/downloader.h"

#define CACHE_NAME "perfsym-symbols"
#define TIME_STAMP_DIGITS 8

struct symbol_stores {
	struct downloader downloader;
	name_list folders;
	name_list caches;	   /* by server; NULL for the default */
	const char *default_cache; /* NULL if the environment names no place for it */
};

/* One way to spell a file's place in a store. */
struct spelling {
	bool has_small_name, has_small_key, is_compressed;
};

struct store_download {
	struct download download;
	struct search *search;
	const struct stored_file *file;
	bool is_compressed;
};

/* Stores that were made on Windows have any letter case, and .NET's have small letters. */
static const struct spelling spellings[] = {
	{ false, false, false }, { false, false, true }, { true, false, false },
	{ true, false, true },	 { true, true, false },
};

/* A star within the password of a URL parts nothing. NULL at the end. */
static char *take_part(char **rest)
{
	char *part = *rest, *end = part ? part + strcspn(part, "*") : NULL;
	char *host = part ? strstr(part, "://") : NULL;

	if (host && host < end) {
		host += strlen("://");

		char *at_sign = memrchr(host, '@', strcspn(host, "/"));
		end = at_sign ? at_sign + strcspn(at_sign, "*") : end;
	}
	if (end) {
		*rest = *end ? end + 1 : NULL;
		*end = '\0';
	}
	return part;
}

/* The shell does that only at the start of a word. NULL if memory ran out. */
static char *expand_home(struct arena *arena, char *path)
{
	const char *home = getenv("HOME");

	return home && starts_with(path, "~/") ? arena_printf(arena, "%s%s", home, path + 1) : path;
}

/* Paths of Windows are no use, and symsrv*NAME.dll* only says who is to read the rest. */
static bool is_folder(const char *part)
{
	return *part && part[1] != ':' && !strchr(part, '\\') && !ends_with(part, ".dll");
}

/* An element such as srv*CACHE*URL. Its folders are stores too. */
static bool add_element(struct symbol_stores *stores, char *element, const char **cache)
{
	const char *own_cache = *cache;
	bool is_cache = !strncasecmp(element, "cache*", strlen("cache*")),
	     is_chain = strchr(element, '*');

	for (char *rest = element, *part; (part = take_part(&rest));) {
		if (strstr(part, "://")) {
			if (!downloader_add_server(&stores->downloader, part, strlen(part)) ||
			    !vec_push(&stores->caches, own_cache))
				return false;
		} else if (is_folder(part) && (part != element || !is_chain)) {
			if (!(part = expand_home(&stores->downloader.arena, part)))
				return false;
			own_cache = own_cache == *cache ? part : own_cache;
			if (!vec_push(&stores->folders, part))
				return false;
		}
	}
	*cache = is_cache ? own_cache : *cache;
	return true;
}

static bool add_path(struct symbol_stores *stores, const char *path)
{
	char *elements = arena_strdup(&stores->downloader.arena, path), *rest;
	const char *cache = NULL;

	for (char *element = elements ? strtok_r(elements, ";", &rest) : NULL; element;
	     element = strtok_r(NULL, ";", &rest)) {
		if (!add_element(stores, element + strspn(element, " "), &cache))
			return false;
	}
	return elements;
}

struct error *symbol_stores_create(const struct locate_options *options, struct symbol_stores **ret)
{
	CLEANUP(text_deinit) struct text cache = { 0 };

	*ret = NULL;
	if (!options->symbol_paths.len)
		return NULL;
	*ret = malloc(sizeof(**ret));
	if (!*ret)
		return error_no_memory();
	**ret = (struct symbol_stores){ .downloader = downloader_for(options, "symbol server") };
	vec_for_each(path, &options->symbol_paths) {
		if (!add_path(*ret, *path))
			return error_no_memory();
	}
	append_user_cache(&cache, CACHE_NAME);
	if (text_string(&cache) && cache.len)
		(*ret)->default_cache = arena_strdup(&(*ret)->downloader.arena, cache.data);
	return error_unless_allocated(!cache.failed && (!cache.len || (*ret)->default_cache));
}

void symbol_stores_destroy(struct symbol_stores *stores)
{
	if (!stores)
		return;
	downloader_deinit(&stores->downloader);
	vec_free(&stores->folders);
	vec_free(&stores->caches);
	free(stores);
}

const struct downloader *symbol_stores_downloader(const struct symbol_stores *stores)
{
	return stores ? &stores->downloader : NULL;
}

static void append_in_case(struct text *out, const char *text, bool is_small)
{
	for (; *text; text++)
		text_putc(out, (char)(is_small ? tolower((uint8_t)*text) : *text));
}

static bool has_capitals(const char *text)
{
	return text[strcspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")];
}

/* False if an earlier spelling reads the same. */
static bool append_place(struct text *out, const struct stored_file *file, struct spelling spelling)
{
	const char *parts[] = { file->name, file->key, file->leaf ? file->leaf : file->name };

	for (size_t part = 0; part < ARRAY_SIZE(parts); part++) {
		text_putc(out, '/');
		append_in_case(out, parts[part],
			       part == 1 ? spelling.has_small_key : spelling.has_small_name);
	}
	if (text_string(out) && spelling.is_compressed)
		out->data[out->len - 1] = '_';
	if (file->leaf)
		return !spelling.has_small_name && !spelling.is_compressed;
	return spelling.has_small_key ? has_capitals(file->key)
				      : !spelling.has_small_name || has_capitals(file->name);
}

/* The name comes from a foreign file, and must not lead out of the store. */
static bool is_storable(const char *name)
{
	return name[strspn(name, ".")] && !strchr(name, '/');
}

static struct error *check_file(const struct store_download *wanted, int fd, bool *is_right_ret)
{
	struct image *image = NULL;
	struct error *err = error_keep_fatal(image_open(fd, &image));

	*is_right_ret = image && wanted->file->is_it(wanted->search, image);
	image_destroy(image);
	return err;
}

/* Leaves `unpacked` for the caller to commit. */
static struct error *unpack(const struct store_download *wanted, const char *cabinet,
			    struct partial_file *unpacked, bool *is_right_ret)
{
	struct error *err = partial_file_init(unpacked, wanted->download.path.data);

	*is_right_ret = false;
	if (!err)
		err = cabinet_unpack(cabinet, unpacked->temporary_path.data);
	return err ? err : check_file(wanted, unpacked->fd, is_right_ret);
}

static struct error *check(const struct download *download, struct partial_file *file, bool is_page,
			   bool *is_right_ret)
{
	const struct store_download *wanted =
		container_of(download, const struct store_download, download);
	struct partial_file unpacked;

	if (!wanted->is_compressed || is_page)
		return check_file(wanted, file->fd, is_right_ret);

	struct error *err = unpack(wanted, file->temporary_path.data, &unpacked, is_right_ret);
	partial_file_deinit(file);
	*file = unpacked;
	if (!err || err->code != ERROR_FORMAT)
		return err;
	error_free(err); /* That is the server's fault. */
	return NULL;
}

static void store_download_deinit(struct store_download *wanted)
{
	download_deinit(&wanted->download);
}

/* Fills `wanted`, and says whether the cache has the file already. */
static bool look_in_cache(struct store_download *wanted, const char *cache)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	struct stat status;
	bool is_there = false;

	text_puts(&wanted->download.path, cache);
	append_place(&wanted->download.path, wanted->file, spellings[0]);

	struct error *err = text_string(&wanted->download.path)
				    ? file_open_regular(wanted->download.path.data, &fd, &status)
				    : error_no_memory();
	search_fail(wanted->search,
		    err ? error_keep_fatal(err) : check_file(wanted, fd, &is_there));
	return is_there;
}

static void search_cabinet(struct search *search, const char *path, const struct stored_file *file)
{
	CLEANUP(store_download_deinit)
	struct store_download wanted = { .search = search, .file = file };
	CLEANUP(partial_file_deinit) struct partial_file unpacked = { .fd = -1 };
	CLEANUP(text_deinit) struct text cache = { 0 };

	append_user_cache(&cache, CACHE_NAME);
	if (!text_string(&cache) || !cache.len) {
		search_reject(search, path, VERDICT_REFUSED, "HOME names no place to unpack it to");
		return;
	}

	bool is_right = look_in_cache(&wanted, cache.data), was_there = is_right;
	struct error *err = was_there || search_is_over(search)
				    ? NULL
				    : unpack(&wanted, path, &unpacked, &is_right);
	if (!err && is_right && !was_there)
		err = partial_file_commit(&unpacked);
	if (err)
		search_note_error(search, path, err);
	else if (is_right)
		search_at(search, "%s", wanted.download.path.data);
	else
		search_reject(search, path, VERDICT_REFUSED, "it holds another file");
}

/* A store with an index2.txt has a folder for the first two letters of each name. */
static void search_spelling(struct search *search, const char *folder,
			    const struct stored_file *file, struct spelling spelling)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	CLEANUP(text_deinit) struct text place = { 0 };
	bool is_new = append_place(&place, file, spelling);

	text_printf(&path, "%s/index2.txt", folder);

	bool has_tiers = text_string(&path) && access(path.data, F_OK) == 0;
	text_clear(&path);
	if (text_string(&place))
		text_printf(&path, "%s%.*s%s", folder, has_tiers ? 3 : 0, place.data, place.data);
	if (place.failed || !text_string(&path))
		search_fail(search, error_no_memory());
	else if (!is_new || ((spelling.is_compressed || spelling.has_small_name) &&
			     access(path.data, F_OK) != 0))
		return;
	else if (spelling.is_compressed)
		search_cabinet(search, path.data, file);
	else
		search_at(search, "%s", path.data);
}

void search_store_folder(struct search *search, const char *folder, const struct stored_file *file)
{
	for (size_t i = 0;
	     is_storable(file->name) && !search_is_over(search) && i < ARRAY_SIZE(spellings); i++)
		search_spelling(search, folder, file, spellings[i]);
}

/* A server that has failed once would do so for the other spellings too. */
static bool ask_server(struct downloader *downloader, struct server *server,
		       struct store_download *wanted)
{
	enum download_result result = DOWNLOAD_ABSENT;

	for (size_t i = 0;
	     result == DOWNLOAD_ABSENT && !wanted->search->error && i < ARRAY_SIZE(spellings);
	     i++) {
		CLEANUP(text_deinit) struct text place = { 0 };

		if (!append_place(&place, wanted->file, spellings[i]))
			continue;
		text_clear(&wanted->download.request);
		download_append(&wanted->download, place.failed ? "" : place.data);
		wanted->download.request.failed |= place.failed;
		wanted->is_compressed = spellings[i].is_compressed;
		text_string(&wanted->download.request);
		search_fail(wanted->search,
			    download_from(downloader, server, &wanted->download, &result));
	}
	return result == DOWNLOAD_DONE;
}

static void search_server(struct search *search, struct symbol_stores *stores, size_t index,
			  const struct stored_file *file)
{
	struct downloader *downloader = &stores->downloader;
	const char *cache =
		stores->caches.data[index] ? stores->caches.data[index] : stores->default_cache;
	CLEANUP(store_download_deinit)
	struct store_download wanted = {
		{ .subject = file->name, .check = check }, search, file, false
	};

	pthread_mutex_lock(&downloader->lock);
	if (!cache)
		downloader->trouble = "HOME names no place for its cache";

	bool is_done = cache && (look_in_cache(&wanted, cache) ||
				 ask_server(downloader, &downloader->servers.data[index], &wanted));
	pthread_mutex_unlock(&downloader->lock);
	if (is_done)
		search_at(search, "%s", wanted.download.path.data);
}

void search_symbol_stores(struct search *search, const struct stored_file *file)
{
	struct symbol_stores *stores = search->lookup->locator->symbol_stores;

	if (!stores || !is_storable(file->name) || search->lookup->is_trial)
		return;
	vec_for_each(folder, &stores->folders) {
		search_store_folder(search, *folder, file);
		search_at(search, "%s/%s", *folder, file->leaf ? file->leaf : file->name);
	}
	for (size_t i = 0; !search_is_over(search) && i < stores->downloader.servers.len; i++)
		search_server(search, stores, i, file);
	if (!search_is_over(search) && stores->downloader.servers.len)
		downloader_explain(&stores->downloader, search);
}

static bool is_any_pe(const struct search *search, const struct image *image)
{
	(void)search;
	return pe_layout_of(image);
}

/* Counts those that may be of this size, and leaves the key of the last in `file`. */
static size_t find_keys(const char *folder, struct stored_file *file, uint64_t size, bool is_small)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	struct dirent **entries = NULL;
	size_t found = 0;

	text_printf(&path, "%s/", folder);
	append_in_case(&path, file->name, is_small);
	for (int i = 0,
		 count = text_string(&path) ? scandir(path.data, &entries, NULL, alphasort) : 0;
	     i < count; i++) {
		const char *key = entries[i]->d_name;
		size_t length = strlen(key);
		uint64_t stated = length > TIME_STAMP_DIGITS
					  ? strtoull(key + TIME_STAMP_DIGITS, NULL, 16)
					  : 0;

		if (stated && length < sizeof(file->key) && strcasecmp(key, file->key) != 0 &&
		    (!size || page_end(stated, SMALLEST_PAGE) == size ||
		     page_end(stated, LARGEST_PAGE) == size)) {
			memcpy(file->key, key, length + 1);
			found++;
		}
		free(entries[i]);
	}
	free(entries);
	return found;
}

void search_stores_by_size(struct search *search, const char *name, uint64_t size)
{
	const struct symbol_stores *stores = search->lookup->locator->symbol_stores;
	struct stored_file file = { name, "", is_any_pe, NULL };
	size_t found = 0;

	if (!stores || search_is_over(search) || !is_storable(name))
		return;
	vec_for_each(folder, &stores->folders)
		found += find_keys(*folder, &file, size, false) +
			 find_keys(*folder, &file, size, true);
	if (found > 1)
		search_reject(
			search, name, VERDICT_REFUSED,
			"the symbol stores have %zu builds of it, and nothing tells which ran",
			found);
	for (size_t i = 0; found == 1 && i < stores->folders.len; i++)
		search_store_folder(search, stores->folders.data[i], &file);
}
