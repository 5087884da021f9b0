#include "machine/space.h"

#include "unit.h"

#define PAGES 1024

/* What each address maps to: a dso, which is never followed here, and an offset. */
struct model {
	struct dso *dso[PAGES];
	uint64_t offset[PAGES];
};

static void assert_space_is(const struct space *space, const struct model *model)
{
	for (uint64_t address = 0; address < PAGES; address++) {
		const struct mapping *mapping = space_find(space, address);

		assert_ptr_equal(mapping ? mapping->dso : NULL, model->dso[address]);
		if (mapping)
			assert_int_equal(address - mapping->start + mapping->offset,
					 model->offset[address]);
	}
}

TEST(spaces_follow_a_model_and_old_versions_never_change)
{
	static uint64_t dsos[3];
	struct model model = { 0 }, old_model = model;
	struct space *space = NULL, *old = NULL;
	uint64_t seed = 3, copied = 0;

	for (size_t step = 0; step < 5000; step++) {
		uint64_t start = next_random(&seed) % PAGES, choice = next_random(&seed) % 4;
		struct mapping mapping = {
			.start = start,
			.end = min_u64(start + next_random(&seed) % (step % 500 ? 12 : PAGES),
				       PAGES),
			.offset = start + next_random(&seed) % 2,
			.dso = choice < ARRAY_SIZE(dsos) ? (struct dso *)&dsos[choice] : NULL,
		};

		assert_true(space_map(&space, mapping, &copied));
		for (uint64_t address = start; address < mapping.end; address++) {
			model.dso[address] = mapping.dso;
			model.offset[address] = address - start + mapping.offset;
		}
		assert_space_is(space, &model);
		assert_space_is(old, &old_model);
		if (step % 5 == 0) {
			space_put(old);
			old = space_get(space);
			old_model = model;
		}
	}
	space_put(old);
	space_put(space);
}

static struct mapping page_at(uint64_t start, struct dso *dso)
{
	return (struct mapping){ start, start + 1, start, .dso = dso };
}

TEST(children_share_the_mappings_of_a_large_space)
{
	static uint64_t dsos[2];
	struct dso *old = (struct dso *)&dsos[0], *new = (struct dso *)&dsos[1];
	struct space *parent = NULL;
	uint64_t copied = 0;

	for (uint64_t start = 0; start < 2000; start += 2)
		assert_true(space_map(&parent, page_at(start, old), &copied));

	struct space *child = space_get(parent);
	copied = 0;
	assert_true(space_map(&child, page_at(501, new), &copied));
	assert_true(copied < 4000);
	assert_ptr_equal(space_find(child, 500)->dso, old);
	assert_ptr_equal(space_find(child, 501)->dso, new);
	assert_int_equal(space_find_from(child, 499)->start, 500);
	assert_int_equal(space_find_from(child, 501)->start, 501);

	assert_true(space_map(&child, page_at(500, new), &copied));
	assert_ptr_equal(space_find(child, 500)->dso, new);
	assert_ptr_equal(space_find(child, 501)->dso, new);
	assert_ptr_equal(space_find(child, 502)->dso, old);
	assert_ptr_equal(space_find(parent, 500)->dso, old);
	assert_null(space_find(parent, 501));
	space_put(parent);
	space_put(child);
}
