ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -iquote $(srcdir)/lib
AM_CFLAGS = -std=gnu11 -pthread -fno-semantic-interposition $(WARNING_CFLAGS) $(DEPENDENCY_CFLAGS)

bin_PROGRAMS = perfsym
lib_LTLIBRARIES = libperfsym.la
pkginclude_HEADERS = lib/include/perfsym/perf.h lib/include/perfsym/perfsym.h
pkgconfig_DATA = lib/api/perfsym.pc
noinst_LTLIBRARIES = libperfsym-core.la libcommand.la

# lib cannot see the headers of src.
command_cppflags = $(AM_CPPFLAGS) -iquote $(srcdir)/src

perfsym_SOURCES = src/main.c
perfsym_CPPFLAGS = $(command_cppflags)
perfsym_LDADD = libcommand.la libperfsym-core.la

libperfsym_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/lib/include
libperfsym_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/lib/api/libperfsym.map
libperfsym_la_LIBADD = libperfsym-core.la
EXTRA_libperfsym_la_DEPENDENCIES = lib/api/libperfsym.map
libperfsym_la_SOURCES = \
	lib/api/api.h \
	lib/api/captures.c \
	lib/api/common.c \
	lib/api/context.c \
	lib/api/context.h \
	lib/api/perf_registers.c \
	lib/api/unwinder.c

libperfsym_core_la_LIBADD = $(DEPENDENCY_LIBS)
libperfsym_core_la_SOURCES = \
	lib/arch/aarch64.c \
	lib/arch/arch.c \
	lib/arch/arch.h \
	lib/arch/arm.c \
	lib/arch/i386.c \
	lib/arch/instruction.h \
	lib/arch/ppc64.c \
	lib/arch/s390x.c \
	lib/arch/x86.c \
	lib/arch/x86.h \
	lib/arch/x86_64.c \
	lib/archive/bundle.c \
	lib/archive/bundle.h \
	lib/archive/feed.c \
	lib/archive/feed.h \
	lib/archive/manifest.c \
	lib/archive/manifest.h \
	lib/archive/packer.c \
	lib/archive/packer.h \
	lib/archive/tarball.c \
	lib/archive/tarball.h \
	lib/base/arena.c \
	lib/base/arena.h \
	lib/base/build_id.c \
	lib/base/build_id.h \
	lib/base/cursor.h \
	lib/base/decompress.c \
	lib/base/decompress.h \
	lib/base/encoder.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/file.c \
	lib/base/file.h \
	lib/base/hash.c \
	lib/base/hash.h \
	lib/base/intern.c \
	lib/base/intern.h \
	lib/base/numbering.c \
	lib/base/numbering.h \
	lib/base/pages.c \
	lib/base/pages.h \
	lib/base/pool.c \
	lib/base/pool.h \
	lib/base/sink.c \
	lib/base/sink.h \
	lib/base/sorted.c \
	lib/base/sorted.h \
	lib/base/spool.c \
	lib/base/spool.h \
	lib/base/symbol_list.h \
	lib/base/table.c \
	lib/base/table.h \
	lib/base/text.c \
	lib/base/text.h \
	lib/base/trial.c \
	lib/base/trial.h \
	lib/base/util.h \
	lib/base/vec.c \
	lib/base/vec.h \
	lib/capture/attr.c \
	lib/capture/attr.h \
	lib/capture/attr_name.c \
	lib/capture/capture.c \
	lib/capture/capture.h \
	lib/capture/chunk.c \
	lib/capture/chunk.h \
	lib/capture/decode.h \
	lib/capture/decode_sample.c \
	lib/capture/decode_sideband.c \
	lib/capture/deferred.c \
	lib/capture/deferred.h \
	lib/capture/event.h \
	lib/capture/feature.c \
	lib/capture/format.h \
	lib/capture/header.c \
	lib/capture/header.h \
	lib/capture/info.c \
	lib/capture/info.h \
	lib/capture/input.c \
	lib/capture/input.h \
	lib/capture/keeper.h \
	lib/capture/merge.c \
	lib/capture/merge.h \
	lib/capture/metadata.c \
	lib/capture/metadata.h \
	lib/capture/order.c \
	lib/capture/order.h \
	lib/capture/redaction.c \
	lib/capture/redaction.h \
	lib/capture/resync.c \
	lib/capture/resync.h \
	lib/capture/rewrite.c \
	lib/capture/rewrite.h \
	lib/capture/rewrite_header.c \
	lib/capture/rewrite_header.h \
	lib/capture/sample.c \
	lib/capture/sample.h \
	lib/capture/simpleperf.c \
	lib/capture/source.c \
	lib/capture/source.h \
	lib/capture/stored_kind.c \
	lib/capture/stored_kind.h \
	lib/capture/stream.c \
	lib/capture/stream.h \
	lib/capture/trace_data.c \
	lib/capture/trace_data.h \
	lib/capture/trace_setup.c \
	lib/capture/tracing_data.c \
	lib/image/cfi_check.c \
	lib/image/cfi_check.h \
	lib/image/cfi_table.c \
	lib/image/cfi_table.h \
	lib/image/checksum.c \
	lib/image/checksum.h \
	lib/image/demangle.c \
	lib/image/demangle.h \
	lib/image/demangle_msvc.c \
	lib/image/disassembler.c \
	lib/image/disassembler.h \
	lib/image/dwarf.h \
	lib/image/dwarf_checksum.c \
	lib/image/dwarf_file.c \
	lib/image/dwarf_file.h \
	lib/image/dwarf_index.c \
	lib/image/dwarf_index.h \
	lib/image/dwarf_names.c \
	lib/image/dwarf_split.c \
	lib/image/dwarf_unit.c \
	lib/image/elf.c \
	lib/image/elf.h \
	lib/image/elf_fit.c \
	lib/image/elf_layout.c \
	lib/image/elf_plt.c \
	lib/image/elf_sections.c \
	lib/image/elf_symbols.c \
	lib/image/extent.c \
	lib/image/extent.h \
	lib/image/image.c \
	lib/image/image.h \
	lib/image/jit.c \
	lib/image/jit.h \
	lib/image/kallsyms.c \
	lib/image/kallsyms.h \
	lib/image/libbfd.c \
	lib/image/libbfd.h \
	lib/image/lines.c \
	lib/image/lines.h \
	lib/image/listed.c \
	lib/image/listed.h \
	lib/image/mapped_range.h \
	lib/image/pdb.c \
	lib/image/pdb.h \
	lib/image/pdb_index.c \
	lib/image/pdb_inline.c \
	lib/image/pdb_inline.h \
	lib/image/pdb_symbols.c \
	lib/image/pdb_types.c \
	lib/image/pe.c \
	lib/image/pe.h \
	lib/image/pe_functions.c \
	lib/image/pe_symbols.c \
	lib/image/source.h \
	lib/image/symtab.c \
	lib/image/symtab.h \
	lib/locate/attempt.c \
	lib/locate/attempt.h \
	lib/locate/binary.c \
	lib/locate/binary.h \
	lib/locate/binary_cache.c \
	lib/locate/binary_cache.h \
	lib/locate/bundled.c \
	lib/locate/by_id.c \
	lib/locate/code_file.c \
	lib/locate/companion.c \
	lib/locate/debug_file.c \
	lib/locate/debuginfod.c \
	lib/locate/describe.c \
	lib/locate/embedded.c \
	lib/locate/evidence.c \
	lib/locate/evidence.h \
	lib/locate/file_facts.c \
	lib/locate/host.c \
	lib/locate/host.h \
	lib/locate/identity.h \
	lib/locate/jit_file.c \
	lib/locate/kernel.c \
	lib/locate/listing.c \
	lib/locate/locate.c \
	lib/locate/locate.h \
	lib/locate/lookup.c \
	lib/locate/lookup.h \
	lib/locate/pack.c \
	lib/locate/paths.c \
	lib/locate/paths.h \
	lib/locate/pdb_file.c \
	lib/locate/perf_archive.c \
	lib/locate/perf_clock.c \
	lib/locate/recorded_id.c \
	lib/locate/search.c \
	lib/locate/search.h \
	lib/locate/source_file.c \
	lib/locate/sources.c \
	lib/locate/sources.h \
	lib/locate/vdso.c \
	lib/locate/wall_clock.c \
	lib/locate/wall_clock.h \
	lib/machine/calls.c \
	lib/machine/calls.h \
	lib/machine/dso.c \
	lib/machine/dso.h \
	lib/machine/jit_player.c \
	lib/machine/jit_player.h \
	lib/machine/machine.c \
	lib/machine/machine.h \
	lib/machine/path_history.c \
	lib/machine/path_history.h \
	lib/machine/registry.c \
	lib/machine/registry.h \
	lib/machine/remap.c \
	lib/machine/remap.h \
	lib/machine/resolver.c \
	lib/machine/resolver.h \
	lib/machine/space.c \
	lib/machine/space.h \
	lib/machine/threads.c \
	lib/machine/threads.h \
	lib/machine/wine.c \
	lib/machine/wine.h \
	lib/profile/annotation.c \
	lib/profile/annotation.h \
	lib/profile/assembly.c \
	lib/profile/assembly.h \
	lib/profile/batch.c \
	lib/profile/batch.h \
	lib/profile/branches.c \
	lib/profile/branches.h \
	lib/profile/counts.c \
	lib/profile/counts.h \
	lib/profile/diagnosis.c \
	lib/profile/diagnosis.h \
	lib/profile/difference.c \
	lib/profile/difference.h \
	lib/profile/dso_task.c \
	lib/profile/dso_task.h \
	lib/profile/filter.c \
	lib/profile/filter.h \
	lib/profile/foresight.c \
	lib/profile/foresight.h \
	lib/profile/functions.c \
	lib/profile/functions.h \
	lib/profile/intake.c \
	lib/profile/intake.h \
	lib/profile/merger.c \
	lib/profile/merger.h \
	lib/profile/off_cpu.c \
	lib/profile/off_cpu.h \
	lib/profile/packing.c \
	lib/profile/packing.h \
	lib/profile/pipeline.c \
	lib/profile/pipeline.h \
	lib/profile/places.c \
	lib/profile/places.h \
	lib/profile/repair.c \
	lib/profile/repair.h \
	lib/profile/repeats.c \
	lib/profile/repeats.h \
	lib/profile/rewriting.c \
	lib/profile/rewriting.h \
	lib/profile/rows.c \
	lib/profile/rows.h \
	lib/profile/stack.c \
	lib/profile/stack.h \
	lib/profile/stitch.c \
	lib/profile/stitch.h \
	lib/profile/survey.c \
	lib/profile/survey.h \
	lib/profile/tree.c \
	lib/profile/tree.h \
	lib/profile/warnings.c \
	lib/profile/warnings.h \
	lib/trace/code.c \
	lib/trace/code.h \
	lib/trace/decoder.c \
	lib/trace/decoder.h \
	lib/trace/itrace.c \
	lib/trace/itrace.h \
	lib/trace/lane.c \
	lib/trace/lane.h \
	lib/trace/print_format.c \
	lib/trace/print_format.h \
	lib/trace/shadow.c \
	lib/trace/shadow.h \
	lib/trace/synthesis.c \
	lib/trace/synthesis.h \
	lib/trace/tracepoints.c \
	lib/trace/tracepoints.h \
	lib/trace/tracer.c \
	lib/trace/tracer.h \
	lib/unwind/cfi.c \
	lib/unwind/exidx.c \
	lib/unwind/expression.c \
	lib/unwind/frame.c \
	lib/unwind/frame.h \
	lib/unwind/known_code.c \
	lib/unwind/lookahead.c \
	lib/unwind/lookahead.h \
	lib/unwind/pdata.c \
	lib/unwind/rule.h \
	lib/unwind/rulebook.c \
	lib/unwind/rulebook.h \
	lib/unwind/sframe.c \
	lib/unwind/state.h \
	lib/unwind/walk.c \
	lib/unwind/walk.h

# The HTML report and the flame graph are ordinary files, which become strings here.
web_files = src/web/flame.css src/web/flame.js src/web/report.css src/web/report.html src/web/report.js
CLEANFILES = web_files.c

web_files.c: $(web_files) src/web/embed
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) src/web/embed $(web_files)) >$@.tmp && mv $@.tmp $@

nodist_libcommand_la_SOURCES = web_files.c
libcommand_la_CPPFLAGS = $(command_cppflags)
libcommand_la_SOURCES = \
	src/choice.c \
	src/choice.h \
	src/cmd_annotate.c \
	src/cmd_archive.c \
	src/cmd_diff.c \
	src/cmd_doctor.c \
	src/cmd_export.c \
	src/cmd_info.c \
	src/cmd_report.c \
	src/cmd_script.c \
	src/cmd_symbolize.c \
	src/cmd_trace.c \
	src/destination.c \
	src/destination.h \
	src/filter_check.c \
	src/filter_check.h \
	src/job.c \
	src/job.h \
	src/messages.c \
	src/messages.h \
	src/option_table.c \
	src/option_table.h \
	src/option_values.c \
	src/option_values.h \
	src/options.c \
	src/options.h \
	src/output/advice.c \
	src/output/annotate.h \
	src/output/annotate_json.c \
	src/output/annotate_text.c \
	src/output/branches.c \
	src/output/branches.h \
	src/output/diff.c \
	src/output/diff.h \
	src/output/doctor.c \
	src/output/doctor.h \
	src/output/doctor_json.c \
	src/output/doctor_text.c \
	src/output/export.h \
	src/output/fetch.c \
	src/output/fetch.h \
	src/output/firefox.c \
	src/output/flame.c \
	src/output/flame.h \
	src/output/folded.c \
	src/output/html.c \
	src/output/info.h \
	src/output/info_json.c \
	src/output/info_text.c \
	src/output/json.c \
	src/output/json.h \
	src/output/label.c \
	src/output/label.h \
	src/output/markup.c \
	src/output/markup.h \
	src/output/package.c \
	src/output/package.h \
	src/output/pprof.c \
	src/output/quantity.c \
	src/output/quantity.h \
	src/output/report.c \
	src/output/report.h \
	src/output/report_json.c \
	src/output/report_page.h \
	src/output/report_table.c \
	src/output/report_text.c \
	src/output/report_tree.c \
	src/output/script.h \
	src/output/script_json.c \
	src/output/script_text.c \
	src/output/shorten.c \
	src/output/shorten.h \
	src/output/speedscope.c \
	src/output/style.c \
	src/output/style.h \
	src/output/symbolize.c \
	src/output/symbolize.h \
	src/output/threads.c \
	src/output/threads.h \
	src/output/trace.c \
	src/output/trace.h \
	src/output/utf8.c \
	src/output/utf8.h \
	src/output/writer.c \
	src/output/writer.h \
	src/output_guard.c \
	src/output_guard.h \
	src/progress.c \
	src/progress.h \
	src/signals.c \
	src/signals.h

EXTRA_DIST = CHANGELOG.md README.md bootstrap docs lib/api/libperfsym.map src/shell src/web testdata \
	tests/bench tests/cli tests/fuzz tests/programs

# Those folders are copied whole, and from the build directory too.
dist-hook:
	find $(distdir)/tests \( -name '*.log' -o -name '*.trs' -o -name '*.o' -o -name .dirstamp \
		-o -name .deps -o -name __pycache__ \) -prune -exec rm -rf {} +

# The manual and the completions

man1_MANS = perfsym.1
MOSTLYCLEANFILES = perfsym.1 perfsym-completion/perfsym
doc_DATA = CHANGELOG.md README.md
manualdir = $(docdir)/docs
manual_DATA = $(srcdir)/docs/*.md docs/report.png
examplesdir = $(manualdir)/examples
examples_DATA = $(srcdir)/docs/examples/*.c
bashcompletiondir = $(datadir)/bash-completion/completions
bashcompletion_DATA = perfsym-completion/perfsym
zshcompletiondir = $(datadir)/zsh/site-functions
zshcompletion_DATA = src/shell/_perfsym

perfsym.1: perfsym$(EXEEXT) src/shell/make-manual src/shell/perfsym.1.in
	$(AM_V_GEN)$(SHELL) $(srcdir)/src/shell/make-manual ./perfsym$(EXEEXT) $(srcdir)/src/shell/perfsym.1.in >$@.new && mv $@.new $@

# bash finds it by the name of the command.
perfsym-completion/perfsym: src/shell/perfsym.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $(srcdir)/src/shell/perfsym.bash $@

# Tests

TEST_EXTENSIONS = .bats
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
AM_BATS_LOG_DRIVER_FLAGS = --ignore-exit
BATS_LOG_COMPILER = bats --tap
AM_TESTS_ENVIRONMENT = PATH='$(abs_builddir)':"$$PATH" TEST_CFLAGS='$(CFLAGS)'; export PATH TEST_CFLAGS;

TESTS = tests/unit-tests $(cli_tests)
check_PROGRAMS = tests/unit-tests

# The longest start first.
cli_tests = \
	tests/cli/wine.bats \
	tests/cli/dwarf.bats \
	tests/cli/unwind.bats \
	tests/cli/repair.bats \
	tests/cli/views.bats \
	tests/cli/annotate.bats \
	tests/cli/trace.bats \
	tests/cli/events.bats \
	tests/cli/damage.bats \
	tests/cli/library.bats \
	tests/cli/reader.bats \
	tests/cli/evidence.bats \
	tests/cli/sharing.bats \
	tests/cli/output.bats \
	tests/cli/sources.bats \
	tests/cli/locate.bats \
	tests/cli/machines.bats \
	tests/cli/foreign.bats \
	tests/cli/rewrite.bats \
	tests/cli/commands.bats \
	tests/cli/debuginfod.bats \
	tests/cli/elf.bats \
	tests/cli/harness.bats \
	tests/cli/jit.bats \
	tests/cli/pe.bats \
	tests/cli/processes.bats

tests_unit_tests_CPPFLAGS = $(command_cppflags) $(CMOCKA_CFLAGS)
tests_unit_tests_LDADD = libcommand.la libperfsym-core.la $(CMOCKA_LIBS)
tests_unit_tests_SOURCES = \
	tests/unit/arch.c \
	tests/unit/base.c \
	tests/unit/demangle.c \
	tests/unit/evidence.c \
	tests/unit/expression.c \
	tests/unit/main.c \
	tests/unit/output.c \
	tests/unit/space.c \
	tests/unit/symtab.c \
	tests/unit/unit.h

# Needs clang: see tests/fuzz/run.
EXTRA_PROGRAMS = tests/fuzzer
tests_fuzzer_SOURCES = \
	tests/fuzz/captures.c \
	tests/fuzz/dwarf.c \
	tests/fuzz/elf.c \
	tests/fuzz/fuzz.h \
	tests/fuzz/images.c \
	tests/fuzz/main.c
tests_fuzzer_CFLAGS = -std=gnu11 $(DEPENDENCY_CFLAGS)
tests_fuzzer_LDFLAGS = -Xcompiler -fsanitize=fuzzer
tests_fuzzer_LDADD = libperfsym-core.la

# BENCH_FLAGS: see tests/bench/bench.py.
BENCH_DIRECTORY = bench

.PHONY: bench
bench: perfsym$(EXEEXT)
	python3 $(srcdir)/tests/bench/bench.py perfsym$(EXEEXT) $(BENCH_DIRECTORY) $(BENCH_FLAGS)
