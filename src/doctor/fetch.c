#include "doctor/fetch.h"

static const char *remark_on(const struct missing_file *file)
{
	static const char *const remarks[CODE_FILELESS + 1] = {
		[CODE_VDSO] =
			"is in no file; perf keeps a copy in ~/.debug, which --buildid-dir takes",
		[CODE_KERNEL] = "copy it as root, before a reboot, for --kallsyms",
		[CODE_MODULE] = "copy it as root, before a reboot, for --kallsyms",
		[CODE_ANONYMOUS] = "if the program wrote one",
	};

	return remarks[file->kind];
}

/* The kernel's id would say nothing about a list of its symbols. */
static const char *id_of(const struct missing_file *file, char hex[static BUILD_ID_HEX_SIZE])
{
	return file->build_id.size && !is_kernel_code(file->kind)
		       ? build_id_hex(&file->build_id, hex)
		       : NULL;
}

void put_missing_files(struct writer *out, const struct style *style, const missing_files *files)
{
	char hex[BUILD_ID_HEX_SIZE];

	if (!files->len)
		return;
	put_title(out, style, "\nFiles to fetch from the recording machine");
	vec_for_each(file, files) {
		put(out, "  ");
		put_safe(out, file->path);
		begin_color(out, style, COLOR_DIM);
		if (remark_on(file))
			put_format(out, "  (%s)", remark_on(file));
		else if (id_of(file, hex))
			put_format(out, "  (build id %s)", hex);
		end_color(out, style, COLOR_DIM);
		put_char(out, '\n');
	}
	put(out, "\n  ");
	put_paragraph(
		out, style, 2,
		"Put them in a folder and pass --debug-dir DIR. Or run perfsym archive or perf archive there, and fetch its one file.");
}

void json_missing_files(struct json *json, const missing_files *files)
{
	char hex[BUILD_ID_HEX_SIZE];

	json_open(json, "fetch", '[');
	vec_for_each(file, files) {
		json_break(json);
		json_open(json, NULL, '{');
		json_string(json, "path", file->path);
		json_string(json, "dso", file->dso);
		json_string(json, "build_id", id_of(file, hex));
		json_close(json, '}');
	}
	json_close(json, ']');
}
