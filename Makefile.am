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

perfsym_SOURCES = src/cmd/main.c
perfsym_CPPFLAGS = $(command_cppflags)
perfsym_LDADD = libcommand.la libperfsym-core.la
if STATIC_EXECUTABLE
# That leaves out the formats of libarchive that would need libxml2.
perfsym_LDFLAGS = -all-static -Wl,--gc-sections
endif

libperfsym_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/lib/include
libperfsym_la_LDFLAGS = -version-info 1:0:1 -Wl,--version-script=$(srcdir)/lib/api/libperfsym.map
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
	lib/arch/arm_outlook.c \
	lib/arch/arm_outlook.h \
	lib/arch/i386.c \
	lib/arch/instruction.h \
	lib/arch/ppc64.c \
	lib/arch/register_names.c \
	lib/arch/riscv64.c \
	lib/arch/s390x.c \
	lib/arch/x86.c \
	lib/arch/x86.h \
	lib/arch/x86_64.c \
	lib/archive/bundle.c \
	lib/archive/bundle.h \
	lib/archive/bundle_writer.c \
	lib/archive/bundle_writer.h \
	lib/archive/cabinet.c \
	lib/archive/cabinet.h \
	lib/archive/libarchive.c \
	lib/archive/libarchive.h \
	lib/archive/manifest.c \
	lib/archive/manifest.h \
	lib/archive/tarball.c \
	lib/archive/tarball.h \
	lib/archive/unpacker.c \
	lib/archive/unpacker.h \
	lib/archive/zip.c \
	lib/archive/zip.h \
	lib/base/arena.c \
	lib/base/arena.h \
	lib/base/build_id.c \
	lib/base/build_id.h \
	lib/base/cursor.h \
	lib/base/decompress.c \
	lib/base/decompress.h \
	lib/base/disk_cache.c \
	lib/base/disk_cache.h \
	lib/base/encoder.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/file.c \
	lib/base/file.h \
	lib/base/hash.c \
	lib/base/hash.h \
	lib/base/intern.c \
	lib/base/intern.h \
	lib/base/lines.c \
	lib/base/lines.h \
	lib/base/numbering.c \
	lib/base/numbering.h \
	lib/base/pages.c \
	lib/base/pages.h \
	lib/base/partial_file.c \
	lib/base/partial_file.h \
	lib/base/path.c \
	lib/base/path.h \
	lib/base/pool.c \
	lib/base/pool.h \
	lib/base/protobuf.h \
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
	lib/base/words.c \
	lib/base/words.h \
	lib/binary/assembly.c \
	lib/binary/assembly.h \
	lib/binary/attempt.c \
	lib/binary/attempt.h \
	lib/binary/binary.c \
	lib/binary/binary.h \
	lib/binary/declare.c \
	lib/binary/describe.c \
	lib/capture/attr.c \
	lib/capture/attr.h \
	lib/capture/attr_name.c \
	lib/capture/attr_text.c \
	lib/capture/attr_text.h \
	lib/capture/capture.c \
	lib/capture/capture.h \
	lib/capture/chunk.c \
	lib/capture/chunk.h \
	lib/capture/data_source.c \
	lib/capture/data_source.h \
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
	lib/capture/hybrid.c \
	lib/capture/hybrid.h \
	lib/capture/info.c \
	lib/capture/info.h \
	lib/capture/input.c \
	lib/capture/input.h \
	lib/capture/merge.c \
	lib/capture/merge.h \
	lib/capture/metadata.c \
	lib/capture/metadata.h \
	lib/capture/order.c \
	lib/capture/order.h \
	lib/capture/pprof.c \
	lib/capture/pprof.h \
	lib/capture/raw_record_sink.h \
	lib/capture/record_reader.c \
	lib/capture/record_reader.h \
	lib/capture/record_text.c \
	lib/capture/record_text.h \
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
	lib/capture/stored_kind.c \
	lib/capture/stored_kind.h \
	lib/capture/stream.c \
	lib/capture/stream.h \
	lib/capture/trace_data.c \
	lib/capture/trace_data.h \
	lib/capture/trace_setup.c \
	lib/capture/tracing_data.c \
	lib/debuginfo/checksum.c \
	lib/debuginfo/checksum.h \
	lib/debuginfo/demangle.c \
	lib/debuginfo/demangle.h \
	lib/debuginfo/demangle_msvc.c \
	lib/debuginfo/demangle_other.c \
	lib/debuginfo/dwarf/dwarf.h \
	lib/debuginfo/dwarf/dwarf_call_sites.c \
	lib/debuginfo/dwarf/dwarf_declaration.c \
	lib/debuginfo/dwarf/dwarf_index.c \
	lib/debuginfo/dwarf/dwarf_index.h \
	lib/debuginfo/dwarf/dwarf_line_header.c \
	lib/debuginfo/dwarf/dwarf_lines.c \
	lib/debuginfo/dwarf/dwarf_names.c \
	lib/debuginfo/dwarf/dwarf_shared.c \
	lib/debuginfo/dwarf/dwarf_split.c \
	lib/debuginfo/dwarf/dwarf_unit.c \
	lib/debuginfo/forked_search.c \
	lib/debuginfo/forked_search.h \
	lib/debuginfo/function_name.c \
	lib/debuginfo/function_name.h \
	lib/debuginfo/go_index.c \
	lib/debuginfo/go_index.h \
	lib/debuginfo/memo_index.c \
	lib/debuginfo/memo_index.h \
	lib/debuginfo/own_index.c \
	lib/debuginfo/own_index.h \
	lib/debuginfo/pdb/pdb_index.c \
	lib/debuginfo/pdb/pdb_index.h \
	lib/debuginfo/pdb/pdb_inline.c \
	lib/debuginfo/pdb/pdb_inline.h \
	lib/debuginfo/pdb/pdb_types.c \
	lib/debuginfo/source_index.c \
	lib/debuginfo/source_index.h \
	lib/debuginfo/stored_answers.c \
	lib/debuginfo/stored_answers.h \
	lib/disasm/decoder.c \
	lib/disasm/decoder.h \
	lib/disasm/disassembler.c \
	lib/disasm/disassembler.h \
	lib/disasm/extent.c \
	lib/disasm/extent.h \
	lib/disasm/libbfd.c \
	lib/disasm/libbfd.h \
	lib/format/breakpad/breakpad.c \
	lib/format/breakpad/breakpad.h \
	lib/format/breakpad/breakpad_index.c \
	lib/format/breakpad/breakpad_source.c \
	lib/format/breakpad/breakpad_stack.c \
	lib/format/breakpad/signature.c \
	lib/format/breakpad/signature.h \
	lib/format/compressed_section.c \
	lib/format/compressed_section.h \
	lib/format/dwarf/cfi_entry.c \
	lib/format/dwarf/cfi_entry.h \
	lib/format/dwarf/cfi_table.c \
	lib/format/dwarf/cfi_table.h \
	lib/format/dwarf/die_reader.c \
	lib/format/dwarf/die_reader.h \
	lib/format/dwarf/dwarf_file.c \
	lib/format/dwarf/dwarf_file.h \
	lib/format/elf/elf.c \
	lib/format/elf/elf.h \
	lib/format/elf/elf_data.c \
	lib/format/elf/elf_dynamic.c \
	lib/format/elf/elf_extents.c \
	lib/format/elf/elf_fit.c \
	lib/format/elf/elf_layout.c \
	lib/format/elf/elf_plt.c \
	lib/format/elf/elf_sections.c \
	lib/format/elf/elf_symbols.c \
	lib/format/go/go_function.c \
	lib/format/go/go_table.c \
	lib/format/go/go_table.h \
	lib/format/image.c \
	lib/format/image.h \
	lib/format/jit/jitdump.c \
	lib/format/jit/jitdump.h \
	lib/format/jit/perf_map.c \
	lib/format/jit/perf_map.h \
	lib/format/kernel/kallsyms.c \
	lib/format/kernel/kallsyms.h \
	lib/format/mapped_range.h \
	lib/format/pe/msf.c \
	lib/format/pe/msf.h \
	lib/format/pe/pdb.c \
	lib/format/pe/pdb.h \
	lib/format/pe/pdb_frames.c \
	lib/format/pe/pdb_symbols.c \
	lib/format/pe/pe.c \
	lib/format/pe/pe.h \
	lib/format/pe/pe_functions.c \
	lib/format/pe/pe_symbols.c \
	lib/format/pe/ready_to_run.c \
	lib/format/pe/ready_to_run.h \
	lib/format/symbol_list_image.c \
	lib/format/symbol_list_image.h \
	lib/format/symtab.c \
	lib/format/symtab.h \
	lib/locate/binary_cache.c \
	lib/locate/binary_cache.h \
	lib/locate/bundle_files.c \
	lib/locate/bundled.c \
	lib/locate/by_id.c \
	lib/locate/code_file.c \
	lib/locate/companion.c \
	lib/locate/debug_file.c \
	lib/locate/debuginfod.c \
	lib/locate/download_cache.c \
	lib/locate/download_cache.h \
	lib/locate/downloader.c \
	lib/locate/downloader.h \
	lib/locate/embedded.c \
	lib/locate/evidence.c \
	lib/locate/evidence.h \
	lib/locate/file_facts.c \
	lib/locate/host.c \
	lib/locate/host.h \
	lib/locate/host_kallsyms.c \
	lib/locate/host_vdso.c \
	lib/locate/http.c \
	lib/locate/http.h \
	lib/locate/identity.h \
	lib/locate/jit_file.c \
	lib/locate/kernel.c \
	lib/locate/listing.c \
	lib/locate/locate.c \
	lib/locate/locate.h \
	lib/locate/lookup.c \
	lib/locate/lookup.h \
	lib/locate/paths.c \
	lib/locate/paths.h \
	lib/locate/pdb_file.c \
	lib/locate/perf_archive.c \
	lib/locate/perf_clock.c \
	lib/locate/process.c \
	lib/locate/process.h \
	lib/locate/recorded_id.c \
	lib/locate/search.c \
	lib/locate/search.h \
	lib/locate/source_file.c \
	lib/locate/sources.c \
	lib/locate/sources.h \
	lib/locate/stray_maps.c \
	lib/locate/symbol_file.c \
	lib/locate/symbol_store.c \
	lib/locate/symbol_store.h \
	lib/locate/vdso.c \
	lib/locate/wall_clock.c \
	lib/locate/wall_clock.h \
	lib/machine/calls.c \
	lib/machine/calls.h \
	lib/machine/data_names.c \
	lib/machine/data_names.h \
	lib/machine/dso.c \
	lib/machine/dso.h \
	lib/machine/exits.c \
	lib/machine/exits.h \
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
	lib/profile/builder.c \
	lib/profile/builder.h \
	lib/profile/cost.h \
	lib/profile/findings.c \
	lib/profile/findings.h \
	lib/profile/function.h \
	lib/profile/function_identity.c \
	lib/profile/function_label.c \
	lib/profile/merge.c \
	lib/profile/module.c \
	lib/profile/module.h \
	lib/profile/outcome.c \
	lib/profile/outcome.h \
	lib/profile/profile.c \
	lib/profile/profile.h \
	lib/profile/system_code.c \
	lib/profile/system_code.h \
	lib/query/annotation.c \
	lib/query/annotation.h \
	lib/query/chains.c \
	lib/query/chains.h \
	lib/query/change_tree.c \
	lib/query/change_tree.h \
	lib/query/comparison.c \
	lib/query/comparison.h \
	lib/query/diagnosis.c \
	lib/query/diagnosis.h \
	lib/query/difference.c \
	lib/query/difference.h \
	lib/query/filter.c \
	lib/query/filter.h \
	lib/query/filtered_profile.c \
	lib/query/filtered_profile.h \
	lib/query/functions.c \
	lib/query/functions.h \
	lib/query/growth.c \
	lib/query/growth.h \
	lib/query/keys.c \
	lib/query/keys.h \
	lib/query/lasting_name.c \
	lib/query/lasting_name.h \
	lib/query/matching.c \
	lib/query/matching.h \
	lib/query/parents.c \
	lib/query/parents.h \
	lib/query/pattern.c \
	lib/query/pattern.h \
	lib/query/peek.c \
	lib/query/peek.h \
	lib/query/places.c \
	lib/query/places.h \
	lib/query/printed_name.c \
	lib/query/printed_name.h \
	lib/query/regressions.c \
	lib/query/regressions.h \
	lib/query/rows.c \
	lib/query/rows.h \
	lib/query/selection.c \
	lib/query/selection.h \
	lib/query/stack_filter.c \
	lib/query/stack_filter.h \
	lib/query/tree.c \
	lib/query/tree.h \
	lib/query/wait_causes.c \
	lib/query/wait_causes.h \
	lib/query/waits.c \
	lib/query/waits.h \
	lib/replay/batch.c \
	lib/replay/batch.h \
	lib/replay/branches.c \
	lib/replay/branches.h \
	lib/replay/bundling.c \
	lib/replay/bundling.h \
	lib/replay/capture_summary.c \
	lib/replay/capture_summary.h \
	lib/replay/collect.c \
	lib/replay/collect.h \
	lib/replay/counter_map.c \
	lib/replay/counter_map.h \
	lib/replay/details.c \
	lib/replay/details.h \
	lib/replay/dso_task.c \
	lib/replay/dso_task.h \
	lib/replay/event_source.c \
	lib/replay/event_source.h \
	lib/replay/foresight.c \
	lib/replay/foresight.h \
	lib/replay/frame_pointers.c \
	lib/replay/frame_pointers.h \
	lib/replay/missing.c \
	lib/replay/missing.h \
	lib/replay/off_cpu.c \
	lib/replay/off_cpu.h \
	lib/replay/pipeline.c \
	lib/replay/pipeline.h \
	lib/replay/pipeline_fill.c \
	lib/replay/pipeline_next.c \
	lib/replay/pipeline_passes.c \
	lib/replay/pipeline_state.h \
	lib/replay/pprof_code.c \
	lib/replay/pprof_code.h \
	lib/replay/pprof_import.c \
	lib/replay/pprof_import.h \
	lib/replay/repeats.c \
	lib/replay/repeats.h \
	lib/replay/review.c \
	lib/replay/review.h \
	lib/replay/rewriting.c \
	lib/replay/rewriting.h \
	lib/replay/scheduler.c \
	lib/replay/scheduler.h \
	lib/replay/waiter.c \
	lib/replay/waiter.h \
	lib/replay/wakers.c \
	lib/replay/wakers.h \
	lib/replay/watchpoint.c \
	lib/replay/watchpoint.h \
	lib/stack/builder.c \
	lib/stack/builder.h \
	lib/stack/repair.c \
	lib/stack/repair.h \
	lib/stack/stitch.c \
	lib/stack/stitch.h \
	lib/stack/system_call.c \
	lib/stack/system_call.h \
	lib/stack/tail_calls.c \
	lib/stack/tail_calls.h \
	lib/trace/code.c \
	lib/trace/code.h \
	lib/trace/decoder.c \
	lib/trace/decoder.h \
	lib/trace/itrace.c \
	lib/trace/itrace.h \
	lib/trace/print_format.c \
	lib/trace/print_format.h \
	lib/trace/pt_buffer.c \
	lib/trace/pt_buffer.h \
	lib/trace/shadow.c \
	lib/trace/shadow.h \
	lib/trace/synthesis.c \
	lib/trace/synthesis.h \
	lib/trace/tracepoints.c \
	lib/trace/tracepoints.h \
	lib/trace/tracer.c \
	lib/trace/tracer.h \
	lib/unwind/cfi.c \
	lib/unwind/cfi_expression.c \
	lib/unwind/deduce.c \
	lib/unwind/exidx.c \
	lib/unwind/expression.c \
	lib/unwind/fiber.c \
	lib/unwind/fiber.h \
	lib/unwind/frame.c \
	lib/unwind/frame.h \
	lib/unwind/frame_data.c \
	lib/unwind/go.c \
	lib/unwind/known_code.c \
	lib/unwind/lookahead.c \
	lib/unwind/lookahead.h \
	lib/unwind/pdata.c \
	lib/unwind/reach.c \
	lib/unwind/reach.h \
	lib/unwind/rule.h \
	lib/unwind/rulebook.c \
	lib/unwind/rulebook.h \
	lib/unwind/scan.c \
	lib/unwind/scan.h \
	lib/unwind/sframe.c \
	lib/unwind/state.h \
	lib/unwind/symbolic.c \
	lib/unwind/symbolic.h \
	lib/unwind/walk.c \
	lib/unwind/walk.h \
	lib/unwind/wine.c

# The page and the flame graph are ordinary files, which become strings here.
page_scripts = \
	src/web/page/data.js \
	src/web/page/state.js \
	src/web/page/model.js \
	src/web/page/text.js \
	src/web/page/flame.js \
	src/web/page/timeline.js \
	src/web/page/table.js \
	src/web/page/details.js \
	src/web/page/source.js \
	src/web/page/findings.js \
	src/web/page/page.js
CLEANFILES = web_files.c

web_files.c: src/web/flame.css src/web/flame.js src/web/page/page.css src/web/page/page.html $(page_scripts) src/web/embed
	$(AM_V_GEN)(cd $(srcdir) && embed() { $(SHELL) src/web/embed "$$@"; } && \
		embed flame_css src/web/flame.css && embed flame_js src/web/flame.js && \
		embed page_css src/web/page/page.css && embed page_html src/web/page/page.html && \
		embed page_js $(page_scripts)) >$@.tmp && mv $@.tmp $@

nodist_libcommand_la_SOURCES = web_files.c
libcommand_la_CPPFLAGS = $(command_cppflags)
libcommand_la_LIBADD = $(NCURSES_LIBS)
libcommand_la_SOURCES = \
	src/cli/destination.c \
	src/cli/destination.h \
	src/cli/exit_status.h \
	src/cli/messages.c \
	src/cli/messages.h \
	src/cli/option_table.c \
	src/cli/option_table.h \
	src/cli/option_values.c \
	src/cli/option_values.h \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/output_guard.c \
	src/cli/output_guard.h \
	src/cli/perf_only.c \
	src/cli/perf_only.h \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/report_layout.c \
	src/cli/report_layout.h \
	src/cli/signals.c \
	src/cli/signals.h \
	src/cmd/annotate.c \
	src/cmd/archive.c \
	src/cmd/counter_choice.c \
	src/cmd/counter_choice.h \
	src/cmd/diff.c \
	src/cmd/doctor.c \
	src/cmd/export.c \
	src/cmd/filter_check.c \
	src/cmd/filter_check.h \
	src/cmd/function_search.c \
	src/cmd/function_search.h \
	src/cmd/gate.c \
	src/cmd/gate.h \
	src/cmd/info.c \
	src/cmd/job.c \
	src/cmd/job.h \
	src/cmd/listings.c \
	src/cmd/near_names.c \
	src/cmd/near_names.h \
	src/cmd/profiles.c \
	src/cmd/profiles.h \
	src/cmd/report.c \
	src/cmd/script.c \
	src/cmd/symbolize.c \
	src/cmd/tasks.c \
	src/cmd/trace.c \
	src/cmd/unmatched.c \
	src/cmd/unmatched.h \
	src/doctor/advice.c \
	src/doctor/doctor.h \
	src/doctor/doctor_json.c \
	src/doctor/doctor_text.c \
	src/doctor/fetch.c \
	src/doctor/fetch.h \
	src/doctor/header.c \
	src/doctor/header.h \
	src/doctor/info.h \
	src/doctor/info_json.c \
	src/doctor/info_text.c \
	src/doctor/interpreters.c \
	src/doctor/interpreters.h \
	src/doctor/package.c \
	src/doctor/package.h \
	src/doctor/stop_advice.c \
	src/doctor/wait_advice.c \
	src/doctor/wording.c \
	src/doctor/wording.h \
	src/export/export.h \
	src/export/firefox.c \
	src/export/firefox_tables.c \
	src/export/firefox_tables.h \
	src/export/flame.c \
	src/export/flame.h \
	src/export/folded.c \
	src/export/html.c \
	src/export/html.h \
	src/export/markup.c \
	src/export/markup.h \
	src/export/page_sources.c \
	src/export/page_sources.h \
	src/export/page_stacks.c \
	src/export/page_stacks.h \
	src/export/page_tables.c \
	src/export/page_tables.h \
	src/export/page_timeline.c \
	src/export/pprof.c \
	src/export/speedscope.c \
	src/export/threads.c \
	src/export/threads.h \
	src/render/annotate.h \
	src/render/annotate_json.c \
	src/render/annotate_text.c \
	src/render/branches.c \
	src/render/branches.h \
	src/render/cells.c \
	src/render/cells.h \
	src/render/command_line.c \
	src/render/command_line.h \
	src/render/diff.c \
	src/render/diff.h \
	src/render/diff_json.c \
	src/render/diff_separated.c \
	src/render/diff_text.c \
	src/render/json.c \
	src/render/json.h \
	src/render/kept_words.c \
	src/render/kept_words.h \
	src/render/label.c \
	src/render/label.h \
	src/render/name_fitter.c \
	src/render/name_fitter.h \
	src/render/quantity.c \
	src/render/quantity.h \
	src/render/report.c \
	src/render/report.h \
	src/render/report_causes.c \
	src/render/report_chains.c \
	src/render/report_hierarchy.c \
	src/render/report_json.c \
	src/render/report_page.h \
	src/render/report_peek.c \
	src/render/report_separated.c \
	src/render/report_table.c \
	src/render/report_text.c \
	src/render/report_tree.c \
	src/render/script.h \
	src/render/script_fields.c \
	src/render/script_json.c \
	src/render/script_text.c \
	src/render/separated.c \
	src/render/separated.h \
	src/render/shorten.c \
	src/render/shorten.h \
	src/render/stop_text.c \
	src/render/stop_text.h \
	src/render/style.c \
	src/render/style.h \
	src/render/symbolize.c \
	src/render/symbolize.h \
	src/render/trace.c \
	src/render/trace.h \
	src/render/utf8.c \
	src/render/utf8.h \
	src/render/warnings.c \
	src/render/warnings.h \
	src/render/writer.c \
	src/render/writer.h

if BROWSER
libcommand_la_SOURCES += \
	src/browse/browse.c \
	src/browse/browse.h \
	src/browse/browser.h \
	src/browse/command.c \
	src/browse/flame.c \
	src/browse/frame.c \
	src/browse/functions.c \
	src/browse/keys.c \
	src/browse/model.c \
	src/browse/pages.c \
	src/browse/screen.c \
	src/browse/screen.h \
	src/browse/strip.c \
	src/browse/threads.c \
	src/browse/trees.c \
	src/cmd/browse.c
else
libcommand_la_SOURCES += src/cmd/no_browser.c
endif

EXTRA_DIST = CHANGELOG.md README.md bootstrap docs lib/api/libperfsym.map src/package src/shell src/web testdata \
	tests/bench tests/check_layers.py tests/cli tests/fuzz tests/programs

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

# One file to copy to a server, and a Debian package. Each has a build of its own.

.PHONY: static deb
static:
	$(MKDIR_P) static-build
	cd static-build && $(abs_srcdir)/configure -q --enable-static-executable --disable-shared CC='$(CC)' CFLAGS='$(CFLAGS)'
	$(MAKE) $(AM_MAKEFLAGS) -C static-build perfsym$(EXEEXT)
	$(STRIP) -o perfsym-static static-build/perfsym$(EXEEXT)

deb:
	$(MKDIR_P) deb-build
	cd deb-build && $(abs_srcdir)/configure -q --prefix=/usr --libdir="/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)" \
		CC='$(CC)' CFLAGS='$(CFLAGS)'
	rm -rf deb-build/debian
	$(MAKE) $(AM_MAKEFLAGS) -C deb-build install-strip DESTDIR='$(abs_builddir)/deb-build/debian/perfsym'
	$(SHELL) $(srcdir)/src/package/make-deb deb-build $(VERSION)

clean-local:
	rm -rf static-build deb-build perfsym-static perfsym_*.deb

# Tests

TEST_EXTENSIONS = .bats
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
AM_BATS_LOG_DRIVER_FLAGS = --ignore-exit
BATS_LOG_COMPILER = bats --tap
AM_TESTS_ENVIRONMENT = PATH='$(abs_builddir)':"$$PATH" TEST_CC='$(CC)' TEST_CFLAGS='$(CFLAGS)'; \
	export PATH TEST_CC TEST_CFLAGS;

TESTS = tests/unit-tests $(cli_tests)
check_PROGRAMS = tests/unit-tests

# The longest start first.
cli_tests = \
	tests/cli/wine.bats \
	tests/cli/dwarf.bats \
	tests/cli/unwind.bats \
	tests/cli/repair.bats \
	tests/cli/page.bats \
	tests/cli/browse.bats \
	tests/cli/views.bats \
	tests/cli/annotate.bats \
	tests/cli/go.bats \
	tests/cli/perf_lines.bats \
	tests/cli/readers.bats \
	tests/cli/pprof.bats \
	tests/cli/trace.bats \
	tests/cli/events.bats \
	tests/cli/waits.bats \
	tests/cli/diff.bats \
	tests/cli/damage.bats \
	tests/cli/library.bats \
	tests/cli/reader.bats \
	tests/cli/evidence.bats \
	tests/cli/filters.bats \
	tests/cli/functions.bats \
	tests/cli/sharing.bats \
	tests/cli/output.bats \
	tests/cli/sources.bats \
	tests/cli/locate.bats \
	tests/cli/machines.bats \
	tests/cli/foreign.bats \
	tests/cli/rewrite.bats \
	tests/cli/assembly.bats \
	tests/cli/commands.bats \
	tests/cli/breakpad.bats \
	tests/cli/cache.bats \
	tests/cli/containers.bats \
	tests/cli/debuginfod.bats \
	tests/cli/dispatchers.bats \
	tests/cli/elf.bats \
	tests/cli/harness.bats \
	tests/cli/jit.bats \
	tests/cli/manual.bats \
	tests/cli/pdb.bats \
	tests/cli/pe.bats \
	tests/cli/processes.bats \
	tests/cli/symbol_stores.bats \
	tests/cli/tail_calls.bats

tests_unit_tests_CPPFLAGS = $(command_cppflags) $(CMOCKA_CFLAGS)
tests_unit_tests_LDADD = libcommand.la libperfsym-core.la $(CMOCKA_LIBS)
tests_unit_tests_SOURCES = \
	tests/unit/arch.c \
	tests/unit/base.c \
	tests/unit/demangle.c \
	tests/unit/evidence.c \
	tests/unit/expression.c \
	tests/unit/lasting_name.c \
	tests/unit/libbfd.c \
	tests/unit/main.c \
	tests/unit/order.c \
	tests/unit/output.c \
	tests/unit/query.c \
	tests/unit/space.c \
	tests/unit/symtab.c \
	tests/unit/unit.h

# Needs clang: see tests/fuzz/run.
EXTRA_PROGRAMS = tests/fuzzer
tests_fuzzer_SOURCES = \
	tests/fuzz/answers.c \
	tests/fuzz/breakpad.c \
	tests/fuzz/captures.c \
	tests/fuzz/dwarf.c \
	tests/fuzz/elf.c \
	tests/fuzz/fuzz.h \
	tests/fuzz/go.c \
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
