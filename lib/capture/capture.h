/* Reads a perf.data capture as a stream of events in time order. One thread at a time. */
#pragma once

#include "capture/info.h"
#include "capture/trace_data.h"

struct capture;

/*
 * `path` is a file, a FIFO, a `--threads` directory, or "-" for standard input. It may be
 * compressed whole, or be a bundle. Unless it `may_stream`, a pipe is copied to a file first.
 */
struct error *capture_open(const char *path, bool may_stream, struct capture **ret);

/* A second reader of a capture that does not stream, and that outlives it. */
struct error *capture_open_again(const struct capture *first, struct capture **ret);

/* No chunk may be pinned any more. Accepts NULL. */
void capture_close(struct capture *capture);

const struct capture_info *capture_info(const struct capture *capture);

/* The main one comes first. There is none if it streams. */
const capture_files *capture_stored_files(const struct capture *capture);

/*
 * The next event, or EVENT_END. Its bytes and strings are valid until the next call, unless its
 * chunks are pinned. Damage is no error: what can be read is delivered, and the rest is listed in
 * the info.
 */
struct error *capture_next(struct capture *capture, struct event *ret);

/*
 * For an event that is no sample: one with the thread, CPU and time at which its record was
 * written. Its kind is EVENT_SAMPLE, and it has a counter and a record, but nothing else.
 */
struct event capture_origin_of(const struct capture *capture, const struct event *event);

/* If it streams: waits until the pipe ends, and keeps the rest in a temporary file. */
struct error *capture_await_end(struct capture *capture);

/* How many stored bytes were read so far, out of the info's `size`. */
uint64_t capture_position(const struct capture *capture);

/*
 * Lists a counter for samples that the caller makes, whose chains are in the host's byte order.
 * NULL if memory ran out.
 */
const struct counter *capture_add_counter(struct capture *capture, struct counter counter);

/* A pass of its own over a capture that does not stream. Call trace_data_deinit() in any case. */
struct error *capture_gather_trace(const struct capture *capture, struct trace_data *trace);
