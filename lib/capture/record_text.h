/* Records other than samples, in the form in which `perf script` shows them. */
#pragma once

#include "base/text.h"
#include "capture/event.h"

enum record_class {
	CLASS_OF_NO_RECORD,
	CLASS_OF_TASKS,
	CLASS_OF_MAPS,
	CLASS_OF_SWITCHES,
	CLASS_OF_LOSSES,
	CLASS_OF_NAMESPACES,
	CLASS_OF_CGROUPS,
	CLASS_OF_BPF,
	CLASS_OF_POKES,
};

enum record_class record_class_of(const struct event *event, bool big_endian);

/* For an event that has a class. A line break in it comes only before a tab. */
void append_record(struct text *out, const struct event *event, bool big_endian);

#define MISC_LETTERS_SIZE 4

/* The mode and flags of any event's record, a letter each. Returns the buffer. */
const char *misc_letters(const struct event *event, bool big_endian,
			 char buffer[static MISC_LETTERS_SIZE]);

/* As in /proc/PID/maps, such as "r-xp", for an EVENT_MAP. Returns the buffer. */
const char *map_permissions(const struct event *event, bool big_endian, char buffer[static 5]);
