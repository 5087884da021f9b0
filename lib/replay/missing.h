/* The files that a pipeline has lacked. */
#pragma once

#include "profile/module.h"
#include "replay/pipeline.h"

/* By path. The pipeline is finished, and `notes_hidden_callers`. */
struct error *list_missing_files(const struct pipeline *pipeline, missing_files *files);
