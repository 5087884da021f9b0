/* The values that options take. Each function adds to what earlier uses of its option gave. */
#pragma once

#include "cli/options.h"

struct error *parse_count(const char *text, uint32_t smallest, uint32_t *ret);
struct error *parse_percent(const char *text, double *ret);

/* A percentage that may be over 100. */
struct error *parse_growth(const char *text, double *ret);

/* a,b,c. Commas inside <>, () or an event's /terms/ part nothing. */
struct error *parse_names(const char *text, bool are_events, struct arena *arena, name_list *names);

/* OLD=NEW */
struct error *parse_path_map(const char *text, struct arena *arena, struct locate_options *locate);

/* PID=FILE */
struct error *parse_perf_map(const char *text, struct locate_options *locate);

/* FILE@BASE */
struct error *parse_pe_image(const char *text, struct arena *arena, struct locate_options *locate);

/* 1,4-7 */
struct error *parse_ids(const char *text, range_list *ranges);

/* START,STOP in seconds, several parted by spaces; or 10%/2 and 0%-10%, parted by commas. */
struct error *parse_times(const char *text, struct filter *filter);

/* Those that --sort takes, parted by commas. */
void append_key_names(struct text *out);

/* And those that script -F takes. */
void append_field_names(struct text *out);

/* 100ms; with s, ms, us or ns. */
struct error *parse_duration(const char *text, uint64_t *ret);

/* Sets `*ret` to the index of `text` among the choices, which end with NULL. */
struct error *parse_choice(const char *text, const char *const *choices, uint32_t *ret);

/* Puts the name of the option before the message. Takes `err`, which may be NULL. */
struct error *explain_option(const char *name, struct error *err);

/* Whether `text` is a value for -g: caller, callee or none, or perf's longer graph,0.5,caller. */
bool parse_graph(const char *text, struct report_options *report);

/* a,b replaces the fields; +a,-b changes them. */
struct error *parse_fields(const char *text, struct script_options *script);
