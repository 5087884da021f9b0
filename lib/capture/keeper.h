/* How a rewriter gets the records that make no sample. */
#pragma once

#include "capture/capture.h"
#include "capture/input.h"

/* Gets each record that is no sample, in order. What follows one that it keeps goes to the spool
 * too. */
struct record_keeper {
	struct error *(*keep)(struct record_keeper *keeper, struct span record);
	struct spool kept;
};

/* `keeper` is borrowed. */
const struct input *capture_attach_keeper(struct capture *capture, struct record_keeper *keeper);
