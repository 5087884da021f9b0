/* The files to fetch from the recording machine, as `info` and `doctor` show them. */
#pragma once

#include "profile/module.h"
#include "render/json.h"
#include "render/style.h"

/* Nothing if there are none. */
void put_missing_files(struct writer *out, const struct style *style, const missing_files *files);

void json_missing_files(struct json *json, const missing_files *files);
