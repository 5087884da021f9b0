/*
 * A perf map has no code, so nothing shows whether a step along a frame pointer there has skipped
 * frames. But where a JIT compiler keeps no frame pointers, many such steps fail outright.
 */
#pragma once

#include "replay/batch.h"

/* Counts the samples, in order. Those through code that has proved so are no longer complete. */
void judge_frame_pointers(struct batch *batch);
