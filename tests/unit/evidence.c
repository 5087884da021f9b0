#include "locate/evidence.h"

#include "unit.h"

#define SECONDS(count) ((count)*NS_PER_SECOND)
#define BOOT SECONDS(1000000)

static const struct image_ops any_format;
static const struct image program = { .ops = &any_format, .build_id = { 1, { 0xaa } } };
static const struct image perf_map = { .ops = &any_format, .is_generated = true };

/* Recorded from 100 to 110 seconds after the boot, and reported on at 500. */
static const struct recording original = { .created_at = BOOT + SECONDS(100),
					   .written_at = BOOT + SECONDS(110),
					   .first_sample_time = SECONDS(100),
					   .last_sample_time = SECONDS(110) };
static const struct recording copy = { .created_at = BOOT + SECONDS(400),
				       .written_at = BOOT + SECONDS(400) };
static const struct recording piped;

static const struct host_clocks same_boot = { true,	    false,	  BOOT + SECONDS(500),
					      SECONDS(500), SECONDS(500), { 0 } };
static const struct host_clocks later_boot = { true,	     true,	   BOOT + SECONDS(500),
					       SECONDS(200), SECONDS(200), { 0 } };
static const struct host_clocks elsewhere = { .now = BOOT + SECONDS(500) };

static const struct code_identity mapped = { .file = { 8, 1, 42, 7 }, .mapped_at = SECONDS(102) };

/* The times are seconds since the boot. */
static struct file_facts file_with(uint64_t inode, uint64_t born, uint64_t written)
{
	return (struct file_facts){ { 8, 1, inode, 7 },
				    true,
				    BOOT + SECONDS(born),
				    BOOT + SECONDS(written),
				    BOOT + SECONDS(written) };
}

static enum objection objection_to(struct file_facts file, const struct recording *recording,
				   struct host_clocks host)
{
	struct wall_clock clock = { recording, host };

	return weigh_evidence(&(struct claim){ .code = &mapped, .clock = &clock }, &program, &file,
			      FROM_RECORDED_PATH)
		.objection;
}

TEST(an_unchanged_file_serves_however_the_capture_came)
{
	const struct recording *recordings[] = { &original, &copy, &piped };
	const struct host_clocks hosts[] = { same_boot, later_boot, elsewhere };

	for (size_t r = 0; r < ARRAY_SIZE(recordings); r++) {
		for (size_t h = 0; h < ARRAY_SIZE(hosts); h++) {
			assert_int_equal(
				objection_to(file_with(42, 50, 50), recordings[r], hosts[h]),
				OBJECTION_NONE);
			assert_int_equal(
				objection_to(file_with(43, 50, 50), recordings[r], hosts[h]),
				OBJECTION_OTHER_INODE);
			assert_int_not_equal(
				objection_to(file_with(42, 50, 105), recordings[r], hosts[h]),
				OBJECTION_NONE);
			assert_int_not_equal(
				objection_to(file_with(42, 50, 200), recordings[r], hosts[h]),
				OBJECTION_NONE);
		}
	}
}

TEST(a_file_that_was_overwritten_before_it_ran_needs_a_clock)
{
	struct file_facts file = file_with(42, 50, 90);

	assert_int_equal(objection_to(file, &original, later_boot), OBJECTION_NONE);
	assert_int_equal(objection_to(file, &piped, same_boot), OBJECTION_NONE);
	assert_int_equal(objection_to(file, &copy, same_boot), OBJECTION_NONE);
	assert_int_equal(objection_to(file, &copy, later_boot), OBJECTION_UNDATED);
}

TEST(a_long_suspend_leaves_the_time_of_a_piped_capture_open)
{
	struct host_clocks host = same_boot;

	host.awake -= SECONDS(300);
	assert_int_equal(objection_to(file_with(42, 50, 200), &piped, host), OBJECTION_UNDATED);
}

TEST(a_build_id_is_disproved_only_by_a_file_that_was_there_in_time)
{
	struct wall_clock here = { &original, same_boot }, there = { &original, elsewhere };
	struct file_facts ran = file_with(42, 50, 50), overwritten = file_with(42, 50, 105),
			  touched = file_with(42, 50, 200);
	struct file_facts hosts_own = file_with(43, 50, 50), rebuilt = file_with(43, 200, 200);

	assert_false(disproves_build_id(&mapped, &here, &ran));
	assert_true(disproves_build_id(&mapped, &here, &overwritten));
	assert_false(disproves_build_id(&mapped, &here, &touched));
	assert_true(disproves_build_id(&mapped, &here, &hosts_own));
	assert_false(disproves_build_id(&mapped, &there, &hosts_own));
	assert_false(disproves_build_id(&mapped, &here, &rebuilt));
	hosts_own.has_stable_inode = false;
	assert_false(disproves_build_id(&mapped, &here, &hosts_own));
}

TEST(the_users_word_outweighs_times_but_not_a_build_id)
{
	struct wall_clock clock = { &original, same_boot };
	struct claim claim = { .code = &mapped, .clock = &clock };
	struct file_facts file = file_with(43, 200, 200);

	assert_int_equal(weigh_evidence(&claim, &program, &file, FROM_USER).objection,
			 OBJECTION_NONE);
	assert_int_equal(weigh_evidence(&claim, &program, &file, FROM_BESIDE_CAPTURE).objection,
			 OBJECTION_UNTIED);
	claim.wrong_id = program.build_id;
	assert_int_equal(weigh_evidence(&claim, &program, &file, FROM_USER).objection,
			 OBJECTION_WRONG_ID);
	claim = (struct claim){ &mapped, { 1, { 0xbb } }, .clock = &clock };
	assert_int_equal(weigh_evidence(&claim, &program, &file, FROM_USER).objection,
			 OBJECTION_OTHER_BUILD);
}

TEST(the_map_of_a_process_that_was_attached_to_may_be_as_old_as_the_boot)
{
	struct code_identity code = { .kind = CODE_ANONYMOUS, .mapped_at = SECONDS(102) };
	struct wall_clock clock = { &original, same_boot };
	struct claim claim = { .code = &code, .clock = &clock };
	struct file_facts file = file_with(43, 50, 50);

	assert_int_equal(weigh_evidence(&claim, &perf_map, &file, FROM_RECORDED_PATH).objection,
			 OBJECTION_EARLIER_PROCESS);
	code.predates_recording = true;
	assert_int_equal(weigh_evidence(&claim, &perf_map, &file, FROM_RECORDED_PATH).objection,
			 OBJECTION_NONE);
	file.modified_at = BOOT - SECONDS(60);
	assert_int_equal(weigh_evidence(&claim, &perf_map, &file, FROM_RECORDED_PATH).objection,
			 OBJECTION_EARLIER_PROCESS);
}

TEST(a_write_at_about_the_time_of_the_mapping_needs_a_reading_of_perfs_clock)
{
	struct file_facts before = file_with(42, 50, 102), after = before;
	struct host_clocks host = same_boot;

	before.written_at = before.modified_at -= SECONDS(1) / 4;
	after.written_at = after.modified_at += SECONDS(1) / 4;
	assert_int_equal(objection_to(before, &piped, host), OBJECTION_UNDATED);
	assert_int_equal(objection_to(after, &piped, host), OBJECTION_UNDATED);
	host.perf_clock = (struct clock_reading){ SECONDS(500), SECONDS(500) };
	assert_int_equal(objection_to(before, &piped, host), OBJECTION_NONE);
	assert_int_equal(objection_to(after, &piped, host), OBJECTION_MODIFIED);
}
