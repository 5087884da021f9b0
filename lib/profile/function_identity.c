/*
 * Decides which frames are of one function.
 *
 * Each module has a variant for each declaration in it. Variants are one function if they agree in
 * name, image, parameters and the name of their source file, all of which survive a rebuild. Only
 * where one build has several such do the whole path, the line and the address count.
 */
#include "debuginfo/function_name.h"
#include "profile/profile.h"

struct variant {
	struct function function; /* the first variant of each function stands for it */
	const struct module *module;
	struct variant *first;
};

typedef VEC(struct variant *) variant_list;

/* Variants that are next to each other in the sorted list. */
struct run {
	struct variant **data;
	size_t len;
};

struct identifier {
	struct profile *profile;
	struct function_options options;
	variant_list variants;
	struct table by_declaration, images_by_build;
	struct table shared_names; /* that different images have in one capture */
	struct text scratch;
};

/* A library goes without its version. NULL if memory ran out. */
static const char *bare_name_of(const struct identifier *self, const struct module *module)
{
	const char *suffix = strstr(module->name, ".so.");

	if (is_anonymous_code(module->identity.kind))
		return intern(self->profile->strings, JIT_DSO);
	return suffix ? intern_bytes(self->profile->strings, module->name,
				     (size_t)(suffix - module->name) + strlen(".so"))
		      : module->name;
}

/* Different files that ran side by side are no builds of one image, whatever their names. */
static bool find_shared_names(struct identifier *self)
{
	CLEANUP(table_deinit) struct table firsts = { 0 };

	vec_for_each(entry, &self->profile->modules) {
		const struct module *module = *entry;
		const char *name = bare_name_of(self, module);
		uint64_t key = hash_mix((uintptr_t)name, module->capture);
		const struct module *first = table_get(&firsts, key);

		if (!name || (!first && !table_put(&firsts, key, *entry)))
			return false;
		if (first && module->identity.kind == CODE_FILE && first->build != module->build &&
		    first->identity.path != module->identity.path &&
		    !table_put_if_new(&self->shared_names, (uintptr_t)name, *entry))
			return false;
	}
	return true;
}

/* A copy under another name goes by the first's. NULL if memory ran out. */
static const char *image_of(struct identifier *self, const struct module *module)
{
	bool is_file = module->has_file && module->identity.kind == CODE_FILE;
	const char *image = is_file ? table_get(&self->images_by_build, module->build) : NULL;

	if (image)
		return image;
	image = bare_name_of(self, module);
	if (table_get(&self->shared_names, (uintptr_t)image))
		image = module->identity.path;
	return image && (!is_file ||
			 table_put(&self->images_by_build, module->build, (void *)(uintptr_t)image))
		       ? image
		       : NULL;
}

/* Instances differ in their parameters and addresses too. False if memory ran out. */
static bool merge_template(struct identifier *self, struct declaration *declaration)
{
	if (!strchr(declaration->name, '<'))
		return true;
	drop_template_arguments(declaration->name, 0, SIZE_MAX, &self->scratch);
	if (!text_string(&self->scratch))
		return false;
	if (!strstr(self->scratch.data, ELLIPSIS))
		return true; /* It is an operator. */
	declaration->name = intern(self->profile->strings, self->scratch.data);
	declaration->parameters = NULL;
	declaration->address = 0;
	return declaration->name;
}

static struct declaration declaration_at(const struct identifier *self,
					 const struct location *location,
					 const struct source_frame *frame)
{
	if (frame->function)
		return declaration_of(frame);
	if (frame->candidates || self->options.unnamed == UNNAMED_BY_IMAGE)
		return (struct declaration){ 0 };
	return (struct declaration){ .address = self->options.unnamed == UNNAMED_BY_ADDRESS
							? location_address(location)
							: declaration_of(frame).address };
}

/* Names and declarations are interned, so a named frame is known by a pointer. */
static uint64_t key_of(const struct identifier *self, const struct location *location,
		       const struct source_frame *frame)
{
	const void *named = frame->declaration ? (const void *)frame->declaration : frame->function;
	const uint64_t parts[] = {
		(uintptr_t)location->module, (uintptr_t)frame->candidates, !frame->function,
		frame->function ? (uintptr_t)named : declaration_at(self, location, frame).address
	};

	return hash_bytes(parts, sizeof(parts), 0);
}

/* NULL if memory ran out. */
static struct variant *variant_of(struct identifier *self, const struct location *location,
				  const struct source_frame *frame, const char *image)
{
	const struct module *module = location->module;
	uint64_t key = key_of(self, location, frame);
	struct variant *variant = table_get(&self->by_declaration, key);

	if (variant)
		return variant;

	struct declaration declaration = declaration_at(self, location, frame);
	if (self->options.merges_templates && declaration.name &&
	    !is_anonymous_code(module->identity.kind) && !merge_template(self, &declaration))
		return NULL;
	variant = arena_new(&self->profile->arena, struct variant);
	if (!variant)
		return NULL;
	*variant = (struct variant){ .function = { .declaration = declaration,
						   .candidates = frame->candidates,
						   .image = image,
						   .module_name = image == module->identity.path
									  ? image
									  : module->name },
				     .module = module };
	return table_put(&self->by_declaration, key, variant) && vec_push(&self->variants, variant)
		       ? variant
		       : NULL;
}

static bool add_variants(struct identifier *self, struct location *location, const char *image)
{
	const struct description *description = location->description;

	prefetch_location_after(self->profile, location);
	location->functions =
		arena_alloc(&self->profile->arena, description->count * sizeof(struct function *));
	for (uint32_t i = 0; location->functions && i < description->count; i++) {
		struct variant *variant =
			variant_of(self, location, &description->frames[i], image);

		if (!variant)
			return false;
		location->functions[i] = &variant->function;
	}
	return location->functions;
}

static bool list_variants(struct identifier *self)
{
	VEC(const char *) images = { 0 };
	bool allocated = true;

	vec_for_each(module, &self->profile->modules)
		allocated = allocated && vec_push(&images, image_of(self, *module)) &&
			    *vec_last(&images);
	vec_for_each(location, &self->profile->locations)
		allocated = allocated && images.len &&
			    add_variants(self, location, images.data[location->module->index]);
	vec_free(&images);
	return allocated;
}

/* Each comparison refines the one before it. The first two only bring equal names together. */
typedef int compare_fn(const struct variant *a, const struct variant *b);

static int by_name(const struct variant *a, const struct variant *b)
{
	int order = compare_u64((uintptr_t)a->function.declaration.name,
				(uintptr_t)b->function.declaration.name);

	return order ? order
		     : compare_u64((uintptr_t)a->function.candidates,
				   (uintptr_t)b->function.candidates);
}

static int by_image(const struct variant *a, const struct variant *b)
{
	int order = by_name(a, b);

	if (!order)
		order = compare_u64((uintptr_t)a->function.image, (uintptr_t)b->function.image);
	/* The label of code without a name is that of its very module. */
	return order || a->function.declaration.name
		       ? order
		       : compare_u64((uintptr_t)a->function.module_name,
				     (uintptr_t)b->function.module_name);
}

static const char *file_name_of(const struct variant *variant)
{
	const char *file = variant->function.declaration.file;

	return file ? source_base_name(file) : NULL;
}

static int by_lasting_marks(const struct variant *a, const struct variant *b)
{
	int order = by_image(a, b);

	if (!order)
		order = compare_strings(a->function.declaration.parameters,
					b->function.declaration.parameters);
	return order ? order : compare_strings(file_name_of(a), file_name_of(b));
}

static int by_position(const struct variant *a, const struct variant *b)
{
	const struct declaration *first = &a->function.declaration,
				 *second = &b->function.declaration;
	int order = by_lasting_marks(a, b);

	if (!order)
		order = compare_strings(first->file, second->file);
	if (!order)
		order = compare_u64(first->line, second->line);
	if (!order)
		order = compare_u64(first->address, second->address);
	/* An address without a name means nothing in another build. */
	return order || first->name || !first->address
		       ? order
		       : compare_u64(a->module->build, b->module->build);
}

static int in_full_order(const void *left, const void *right)
{
	const struct variant *a = *(const struct variant *const *)left,
			     *b = *(const struct variant *const *)right;
	int order = by_position(a, b);

	return order ? order : compare_u64(a->module->index, b->module->index);
}

/* Takes the variants that `compare` finds equal off the start of `rest`. Empty at its end. */
static struct run take_run(struct run *rest, compare_fn *compare)
{
	struct run run = { rest->data, 0 };

	while (run.len < rest->len && !compare(run.data[0], run.data[run.len]))
		run.len++;
	if (run.len)
		*rest = (struct run){ rest->data + run.len, rest->len - run.len };
	return run;
}

/* Whether any build has two of them in different places. */
static bool have_rivals(struct run run, bool *ret)
{
	CLEANUP(table_deinit) struct table by_build = { 0 };

	*ret = !run.data[0]->function.declaration.name;
	for (size_t i = 0; run.len > 1 && !*ret && i < run.len; i++) {
		struct variant *variant = run.data[i],
			       *earlier = table_get(&by_build, variant->module->build);

		if (!variant->function.declaration.line && !variant->function.declaration.address)
			continue;
		*ret = earlier && by_position(earlier, variant);
		if (!earlier && !table_put(&by_build, variant->module->build, variant))
			return false;
	}
	return true;
}

static bool are_all_clones(struct run run)
{
	for (size_t i = 0; i < run.len; i++) {
		if (!run.data[i]->function.declaration.is_clone)
			return false;
	}
	return true;
}

/* A symbol table lists the clones of a global function under their file, and it under none. */
static struct variant *find_global_original(struct run clones, struct run rest)
{
	const struct declaration *clone = &clones.data[0]->function.declaration;

	for (size_t i = 0; clone->file && are_all_clones(clones) && i < rest.len; i++) {
		const struct declaration *other = &rest.data[i]->function.declaration;

		if (!other->file && other->parameters == clone->parameters)
			return rest.data[i];
	}
	return NULL;
}

static void join(struct run run, struct variant *first)
{
	for (size_t i = 0; i < run.len; i++) {
		run.data[i]->first = first;
		first->function.is_in_several_maps |=
			is_anonymous_code(first->module->identity.kind) &&
			first->module->identity.path != run.data[i]->module->identity.path;
	}
}

static bool add_function(struct profile *profile, struct run run, bool has_twin)
{
	join(run, run.data[0]);
	run.data[0]->function.has_twin = has_twin;
	run.data[0]->function.index = (uint32_t)profile->functions.len;
	return vec_push(&profile->functions, &run.data[0]->function);
}

/* The variants have one name, in one image. */
static bool add_namesakes(struct profile *profile, struct run rest)
{
	size_t first = profile->functions.len;

	for (struct run alike; (alike = take_run(&rest, by_lasting_marks)).len;) {
		struct variant *original = find_global_original(alike, rest);
		bool has_rivals;

		if (original) {
			join(alike, original);
			continue;
		}
		if (!have_rivals(alike, &has_rivals))
			return false;
		for (uint32_t rank = 0; alike.len; rank++) {
			if (!add_function(
				    profile,
				    take_run(&alike, has_rivals ? by_position : by_lasting_marks),
				    rank))
				return false;
		}
	}
	return label_namesakes(profile->strings, &profile->functions.data[first],
			       profile->functions.len - first);
}

static bool add_functions(struct profile *profile, struct run rest)
{
	for (struct run named; (named = take_run(&rest, by_name)).len;) {
		size_t first = profile->functions.len, images = 0;

		for (struct run namesakes; (namesakes = take_run(&named, by_image)).len; images++) {
			if (!add_namesakes(profile, namesakes))
				return false;
		}
		for (size_t i = first; i < profile->functions.len; i++)
			profile->functions.data[i]->has_namesake_elsewhere =
				images > 1 && profile->functions.data[i]->declaration.name;
	}
	return true;
}

bool identify_functions(struct profile *profile, struct function_options options)
{
	struct identifier self = { .profile = profile, .options = options };
	bool allocated = find_shared_names(&self) && list_variants(&self);

	table_deinit(&self.by_declaration);
	table_deinit(&self.images_by_build);
	table_deinit(&self.shared_names);
	text_deinit(&self.scratch);
	vec_sort(&self.variants, in_full_order);
	allocated = allocated &&
		    add_functions(profile, (struct run){ self.variants.data, self.variants.len });
	vec_free(&self.variants);
	if (!allocated)
		return false;
	vec_for_each(location, &profile->locations) {
		prefetch_functions_after(profile, location);
		for (uint32_t i = 0; i < location->description->count; i++)
			location->functions[i] =
				&container_of(location->functions[i], struct variant, function)
					 ->first->function;
	}
	return true;
}
